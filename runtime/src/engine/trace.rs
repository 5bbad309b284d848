//! Stack traces, kept raw in an exception until somebody asks, and the text of a `Throwable`.

use std::cell::RefCell;
use std::rc::Rc;

use super::recorded::{self, Record};
use crate::{Arr, At, Call, Context, Function, Key, Native, Obj, Resource, Result, Str, Value, convert};

// The slots that prelude/Throwable.php declares.
pub(crate) const MESSAGE: usize = 0;
pub(crate) const CODE: usize = 2;
const FILE: usize = 3;
const LINE: usize = 4;
const TRACE: usize = 5;
const PREVIOUS: usize = 6;
const CALLS: usize = 7;

/// A trace keeps this many of the innermost calls, which bounds the cost of reporting endless recursion.
const MAX_CALLS: usize = 200_000;

const INCLUDES: [&str; 4] = ["include", "include_once", "require", "require_once"];

/// Innermost first.
struct RawTrace {
    calls: RefCell<Vec<Call>>,
    /// Empty, or for each call its arguments or null.
    arguments: RefCell<Vec<Value>>,
}

impl Native for RawTrace {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        self.arguments.borrow().iter().for_each(visit);
    }
}

/// For each linked frame its arguments or null, as far as they are recorded.
fn arguments(cx: &Context) -> impl Iterator<Item = Value> {
    recorded::of_frames(cx).map(|record| record.map(|record| record.arguments(cx)).into())
}

/// The arguments that the trace of an error holds.
fn error_arguments(cx: &Context) -> Vec<Value> {
    let is_wanted = recorded::of_frames(cx).next().is_some() && !cx.ini_flag("zend.exception_ignore_args");
    if is_wanted { arguments(cx).take(MAX_CALLS).collect() } else { Vec::new() }
}

impl Context {
    /// Records file, line and trace in a new `Throwable`, after its defaults and before its constructor.
    pub fn init_throwable(&self, exception: &Obj) {
        set_position(self, exception, self.user_position());
        let mut calls = Vec::with_capacity(8);
        calls.extend(self.frames.calls().take(MAX_CALLS));
        let raw = RawTrace { calls: calls.into(), arguments: error_arguments(self).into() };
        exception.slot(CALLS).set(Resource::new(raw).into());
    }

    /// The path of the file of `at`.
    pub fn file_name(&self, at: At) -> Str {
        self.program().file(at.file_key()).map_or_else(|| "[no active file]".into(), |file| file.path.clone())
    }
}

fn set_position(cx: &Context, exception: &Obj, at: At) {
    exception.slot(FILE).set(cx.file_name(at).into());
    exception.slot(LINE).set(i64::from(at.line()).into());
}

/// The file and line of an exception.
pub(super) fn place(exception: &Obj) -> (Str, i64) {
    (exception.slot(FILE).get().into_str().unwrap_or_default(), exception.slot(LINE).get().as_int().unwrap_or(0))
}

/// Adds a call that linked no frame, just inside the frames that are linked now.
pub(super) fn insert_call(cx: &Context, exception: &Obj, call: Call) {
    let raw = exception.slot(CALLS).get();
    let Some(RawTrace { calls, arguments }) = raw.as_resource().and_then(Resource::downcast) else { return };
    let mut calls = calls.borrow_mut();
    if calls.len() >= MAX_CALLS {
        return;
    }
    let index = calls.len().saturating_sub(cx.frames.calls().count());
    let from_prelude = |inner: &Call| inner.function.is_internal() && inner.caller.is_internal();
    if call.function.is_internal() && !call.caller.is_internal() && calls[..index].iter().all(from_prelude) {
        set_position(cx, exception, call.caller);
    }
    calls.insert(index, call);
    if index < arguments.borrow().len() {
        arguments.borrow_mut().insert(index, Value::NULL);
    }
}

/// Adds the generator `outer` to the trace of an exception that `inner`, to which it delegates at `at`, has just thrown.
pub(super) fn insert_delegator(cx: &Context, exception: &Obj, inner: &Function, outer: &'static Function, at: At) {
    let raw = exception.slot(CALLS).get();
    let Some(RawTrace { calls, arguments }) = raw.as_resource().and_then(Resource::downcast) else { return };
    let mut calls = calls.borrow_mut();
    let index = calls.len().checked_sub(cx.frames.calls().count() + 1).filter(|_| calls.len() < MAX_CALLS);
    if let Some(index) = index.filter(|&index| std::ptr::eq(calls[index].function, inner)) {
        let caller = std::mem::replace(&mut calls[index].caller, at);
        calls.insert(index + 1, Call { caller, function: outer });
        if index < arguments.borrow().len() {
            arguments.borrow_mut().insert(index + 1, Value::NULL);
        }
    }
}

/// Puts `earlier` at the end of the chain of `exception`, unless that would make a cycle.
pub(super) fn set_previous(exception: &Obj, earlier: Obj) {
    let earlier_chain: Vec<Obj> = chain(&earlier).collect();
    for link in chain(exception) {
        if earlier_chain.iter().any(|other| other.same(&link)) {
            return;
        }
        if !link.slot(PREVIOUS).peek().is_set() {
            return link.slot(PREVIOUS).set(earlier.into());
        }
    }
}

/// The exception and those before it, each once.
fn chain(exception: &Obj) -> impl Iterator<Item = Obj> {
    let mut seen = std::collections::HashSet::new();
    let links = std::iter::successors(Some(exception.clone()), |link| link.slot(PREVIOUS).get().into_obj().ok());
    links.take_while(move |link| seen.insert(link.id()))
}

/// PHP's array form, without the calls inside the prelude.
pub(super) fn to_array(cx: &Context, calls: &[Call], objects: &[Value], arguments: &[Value]) -> Arr {
    let mut trace = Arr::new();
    for (index, Call { caller, function }) in calls.iter().enumerate() {
        let from_prelude = calls.get(index + 1).is_some_and(|outer| outer.function.is(Function::PRELUDE));
        // PHP's own classes have no destructors to show.
        let is_hidden = function.name.starts_with("__tine_") || function.is_internal() && function.name == "__destruct";
        let is_instruction = caller.is_instruction() && function.is(Function::BUILTIN);
        if is_hidden || is_instruction || (function.is_internal() && caller.is_internal() && from_prelude) {
            continue;
        }
        let mut entry = Arr::new();
        let is_callback = |outer: &Call| outer.function.is(Function::BUILTIN) && !outer.caller.is_instruction();
        if !caller.is_internal() && !calls.get(index + 1).is_some_and(is_callback) {
            entry.put("file", cx.file_name(*caller));
            entry.put("line", i64::from(caller.line()));
        }
        entry.put("function", function.name);
        if let Some(class) = function.class {
            entry.put("class", class.name);
            objects.get(index).filter(|object| object.is_set()).inspect(|&object| entry.put("object", object.clone()));
            entry.put("type", if function.is(Function::STATIC) { "::" } else { "->" });
        }
        arguments.get(index).filter(|list| list.is_set()).inspect(|&list| entry.put("args", list.clone()));
        // PHP shows the file of an `include` whatever the settings, but knows it only from a call made there.
        let is_include = function.class.is_none() && function.at.is_internal() && INCLUDES.contains(&function.name);
        if let Some(inner) = calls[..index].last().filter(|inner| is_include && !inner.caller.is_internal()) {
            entry.put("args", Arr::list([cx.file_name(inner.caller).into()]));
        }
        trace.push(entry.into());
    }
    trace
}

/// @php __tine_trace(object $exception): array
pub fn exception_trace(cx: &Context, exception: &Obj) -> Arr {
    if let Some(RawTrace { calls, arguments }) = exception.slot(CALLS).take().as_resource().and_then(Resource::downcast)
    {
        exception.slot(TRACE).set(to_array(cx, &calls.borrow(), &[], &arguments.borrow()).into());
    }
    exception.slot(TRACE).get().into_arr().unwrap_or_default()
}

impl Obj {
    /// Before the properties are used by name from outside: an exception's `trace` is filled in only on demand.
    pub(crate) fn settle_trace(&self, cx: &Context) -> &Obj {
        if self.class().is_throwable() {
            exception_trace(cx, self);
        }
        self
    }
}

fn push_lines(cx: &Context, out: &mut Str, trace: &Arr) {
    for (index, entry) in trace.values().filter_map(Value::as_arr).enumerate() {
        let text = |key: &str| entry.lookup(key).and_then(Value::as_str).cloned().unwrap_or_default();
        match entry.lookup("line").and_then(Value::as_int) {
            Some(line) => write!(out, "#{index} {}({line}): ", text("file")),
            None => write!(out, "#{index} [internal function]: "),
        }
        let class = text("class");
        out.append(class.split(|byte| *byte == 0).next().unwrap_or_default());
        write!(out, "{}{}(", text("type"), text("function"));
        for (index, (name, value)) in
            entry.lookup("args").and_then(Value::as_arr).into_iter().flat_map(Arr::iter).enumerate()
        {
            out.push_str(if index > 0 { ", " } else { "" });
            if let Key::Str(name) = name {
                write!(out, "{name}: ");
            }
            out.append(&recorded::abbreviated(cx, value));
        }
        out.push_str(")\n");
    }
}

/// @php __tine_trace_text(object $exception): string
pub fn trace_text(cx: &Context, exception: &Obj) -> Str {
    text_of(cx, &exception_trace(cx, exception))
}

/// The calls in progress, for a fatal error.
pub(super) fn of_fatal_error(cx: &Context) -> Arr {
    to_array(cx, &cx.frames.calls().take(MAX_CALLS).collect::<Vec<_>>(), &[], &error_arguments(cx))
}

/// The innermost calls only, since a limit may have been met at any depth.
pub(super) fn of_limit(cx: &Context) -> Arr {
    to_array(cx, &cx.frames.calls().take(32).collect::<Vec<_>>(), &[], &[])
}

pub(super) fn text_of(cx: &Context, trace: &Arr) -> Str {
    let mut out = Str::empty();
    push_lines(cx, &mut out, trace);
    write!(out, "#{} {{main}}", trace.len());
    out
}

/// @php __tine_throwable_text(object $exception): string
/// @effects user
pub fn throwable_text(cx: &Context, exception: &Obj) -> Result<Str> {
    let mut out = Str::empty();
    for link in chain(exception).collect::<Vec<_>>().iter().rev() {
        let text = |slot| convert::to_str(cx, &link.slot(slot).get());
        if !out.is_empty() {
            out.push_str("\n\nNext ");
        }
        write!(out, "{}", link.class());
        let message = text(MESSAGE)?;
        if !message.is_empty() {
            out.push_str(": ");
            out.append(&message);
        }
        let is_argument_error = matches!(link.class().name.as_bytes(), b"TypeError" | b"ArgumentCountError");
        if is_argument_error && message.lossy().contains(", called in ") {
            out.push_str(" and defined");
        }
        write!(out, " in {}:{}\nStack trace:\n{}", text(FILE)?, text(LINE)?, trace_text(cx, link));
    }
    Ok(out)
}

/// @php debug_backtrace(int $options = 1, int $limit = 0): array
/// @returns array<int, array<string, mixed>>
/// @effects user
pub fn debug_backtrace(cx: &Context, options: i64, limit: i64) -> Arr {
    let count = |is_wanted: bool| if is_wanted { usize::MAX } else { 0 };
    let object = |record: Option<Rc<Record>>| record.map_or(Value::NULL, |record| record.object.clone());
    let objects: Vec<_> = recorded::of_frames(cx)
        .skip(1)
        .take(count(options & DEBUG_BACKTRACE_PROVIDE_OBJECT != 0))
        .map(object)
        .collect();
    let arguments: Vec<_> = arguments(cx).skip(1).take(count(options & DEBUG_BACKTRACE_IGNORE_ARGS == 0)).collect();
    let trace = to_array(cx, &cx.frames.calls().skip(1).collect::<Vec<_>>(), &objects, &arguments);
    if limit > 0 { trace.values().take(limit as usize).collect() } else { trace }
}

/// @php debug_print_backtrace(int $options = 0, int $limit = 0): void
/// @effects user
pub fn debug_print_backtrace(cx: &Context, options: i64, limit: i64) -> Result<()> {
    let mut out = Str::empty();
    push_lines(cx, &mut out, &debug_backtrace(cx, options, limit));
    cx.echo(&out)
}

/// @php-const
pub const DEBUG_BACKTRACE_PROVIDE_OBJECT: i64 = 1;
/// @php-const
pub const DEBUG_BACKTRACE_IGNORE_ARGS: i64 = 2;
