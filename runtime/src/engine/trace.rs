//! Stack traces, kept raw in an exception until somebody asks, and the text of a `Throwable`.

use std::cell::RefCell;

use crate::{Arr, At, Call, Context, Function, Native, Obj, Resource, Result, Str, Value, convert};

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

/// Innermost first.
struct RawTrace(RefCell<Vec<Call>>);

impl Native for RawTrace {}

impl Context {
    /// Records file, line and trace in a new `Throwable`, after its defaults and before its constructor.
    pub fn init_throwable(&self, exception: &Obj) {
        set_position(self, exception, self.user_position());
        let mut calls = Vec::with_capacity(8);
        calls.extend(self.frames.calls().take(MAX_CALLS));
        exception.slot(CALLS).set(Resource::new(RawTrace(calls.into())).into());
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
    let Some(RawTrace(calls)) = raw.as_resource().and_then(Resource::downcast) else { return };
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
fn to_array(cx: &Context, calls: &[Call]) -> Arr {
    let mut trace = Arr::new();
    for (index, Call { caller, function }) in calls.iter().enumerate() {
        let from_prelude = calls.get(index + 1).is_some_and(|outer| outer.function.is(Function::PRELUDE));
        // PHP's own classes have no destructors to show.
        let is_hidden = function.name.starts_with("__tine_") || function.is_internal() && function.name == "__destruct";
        if is_hidden || (function.is_internal() && caller.is_internal() && from_prelude) {
            continue;
        }
        let mut entry = Arr::new();
        if !caller.is_internal() {
            entry.put("file", cx.file_name(*caller));
            entry.put("line", i64::from(caller.line()));
        }
        entry.put("function", function.name);
        if let Some(class) = function.class {
            entry.put("class", class.name);
            entry.put("type", if function.is(Function::STATIC) { "::" } else { "->" });
        }
        trace.push(entry.into());
    }
    trace
}

/// @php __tine_trace(object $exception): array
pub fn exception_trace(cx: &Context, exception: &Obj) -> Arr {
    if let Some(RawTrace(calls)) = exception.slot(CALLS).take().as_resource().and_then(Resource::downcast) {
        exception.slot(TRACE).set(to_array(cx, &calls.borrow()).into());
    }
    exception.slot(TRACE).get().into_arr().unwrap_or_default()
}

fn push_lines(out: &mut Str, trace: &Arr) {
    for (index, entry) in trace.values().filter_map(Value::as_arr).enumerate() {
        let text = |key: &str| entry.lookup(key).and_then(Value::as_str).cloned().unwrap_or_default();
        match entry.lookup("line").and_then(Value::as_int) {
            Some(line) => write!(out, "#{index} {}({line}): ", text("file")),
            None => write!(out, "#{index} [internal function]: "),
        }
        let class = text("class");
        out.append(class.split(|byte| *byte == 0).next().unwrap_or_default());
        writeln!(out, "{}{}()", text("type"), text("function"));
    }
}

/// @php __tine_trace_text(object $exception): string
pub fn trace_text(cx: &Context, exception: &Obj) -> Str {
    let (mut out, trace) = (Str::empty(), exception_trace(cx, exception));
    push_lines(&mut out, &trace);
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

/// Arguments and objects are never recorded.
///
/// @php debug_backtrace(int $options = 1, int $limit = 0): array
/// @returns array<int, array<string, int|string>>
/// @effects user
pub fn debug_backtrace(cx: &Context, _options: i64, limit: i64) -> Arr {
    let trace = to_array(cx, &cx.frames.calls().skip(1).collect::<Vec<_>>());
    if limit > 0 { trace.values().take(limit as usize).collect() } else { trace }
}

/// @php debug_print_backtrace(int $options = 0, int $limit = 0): void
/// @effects user
pub fn debug_print_backtrace(cx: &Context, options: i64, limit: i64) -> Result<()> {
    let mut out = Str::empty();
    push_lines(&mut out, &debug_backtrace(cx, options, limit));
    cx.echo(&out)
}

/// @php-const
pub const DEBUG_BACKTRACE_PROVIDE_OBJECT: i64 = 1;
/// @php-const
pub const DEBUG_BACKTRACE_IGNORE_ARGS: i64 = 2;
