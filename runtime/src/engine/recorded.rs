//! The objects and arguments of calls in progress, for traces. Only a program that can ask for them records them.
//!
//! A function holds its record in a variable, so a frame is no larger for it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::{Rc, Weak};

use crate::{Arr, Context, Function, Key, Native, Obj, Resource, Str, Value, View, convert};

pub(super) struct Record {
    pub object: Value,
    /// With references for those that may change.
    arguments: Value,
    /// The positions of the parameters with `#[\SensitiveParameter]`, and whether each is variadic.
    secret: Arr,
}

struct Held(Rc<Record>);

impl Native for Held {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        visit(&self.0.object);
        visit(&self.0.arguments);
    }
}

/// The address of a frame and of its function; or those of a frame and null, for the built-in that it calls.
type Place = (usize, *const Function);

#[derive(Default)]
struct Records(RefCell<HashMap<Place, Weak<Record>>>);

impl Record {
    /// The arguments as they are now.
    pub fn arguments(&self, cx: &Context) -> Arr {
        let is_rest = |position: i64| {
            self.secret
                .iter()
                .any(|(first, all)| matches!(first, Key::Int(first) if first < position) && convert::to_bool(all))
        };
        let mut shown = Arr::new();
        for (position, (key, value)) in (0..).zip(self.arguments.as_arr().into_iter().flat_map(Arr::iter)) {
            let value = if value.is_undef() { Value::NULL } else { value.clone() };
            let is_secret = self.secret.get_int(position).is_some() || is_rest(position);
            shown.insert(key, if is_secret { concealed(cx, value) } else { value });
        }
        shown
    }
}

fn concealed(cx: &Context, value: Value) -> Value {
    let Some(class) = cx.find_class(b"SensitiveParameterValue") else { return Value::NULL };
    let holder = Obj::blank(cx, class);
    holder.slot(0).set(value);
    holder.into()
}

/// The record of each linked frame, innermost first; or none at all if the program keeps none.
pub(super) fn of_frames(cx: &Context) -> impl Iterator<Item = Option<Rc<Record>>> {
    let records = cx.existing_state::<Records>();
    let mut frames = cx.frames.with_addresses().peekable();
    std::iter::from_fn(move || {
        let (records, (address, call)) = (records?, frames.next()?);
        let place = match call.function.is(Function::BUILTIN) {
            true if call.caller.is_internal() => return Some(None),
            true => (frames.peek().map_or(0, |(outer, _)| *outer), std::ptr::null()),
            false => (address, std::ptr::from_ref(call.function)),
        };
        Some(records.0.borrow().get(&place).and_then(Weak::upgrade))
    })
}

/// For the frame that has called the running built-in.
fn attach(cx: &Context, record: &Rc<Record>, is_its_own: bool) {
    let frame = cx.frames.with_addresses().nth(1);
    let function = frame.filter(|_| is_its_own).map_or(std::ptr::null(), |(_, call)| call.function);
    let mut records = cx.state::<Records>().0.borrow_mut();
    if records.len() == records.capacity() {
        records.retain(|_, record| record.strong_count() > 0);
        let live = records.len();
        records.reserve(live);
    }
    records.insert((cx.frames.address(1), function), Rc::downgrade(record));
}

fn hold(cx: &Context, record: Record, is_its_own: bool) -> Value {
    let record = Rc::new(record);
    attach(cx, &record, is_its_own);
    Resource::new(Held(record)).into()
}

/// @php __tine_record_call(mixed $object, array $arguments, array $secret): mixed
/// @effects user sees_lifetimes
/// @uses SensitiveParameterValue
pub fn record_call(cx: &Context, object: &Value, arguments: &Arr, secret: &Arr) -> Value {
    hold(cx, Record { object: object.clone(), arguments: arguments.into(), secret: secret.clone() }, true)
}

/// @php __tine_record_resumption(mixed $record): void
/// @effects user
pub fn record_resumption(cx: &Context, record: &Value) {
    if let Some(Held(record)) = record.as_resource().and_then(Resource::downcast) {
        attach(cx, record, true);
    }
}

/// @php __tine_record_builtin(array $arguments): mixed
/// @effects user
pub fn record_builtin(cx: &Context, arguments: &Arr) -> Value {
    hold(cx, Record { object: Value::NULL, arguments: arguments.into(), secret: Arr::new() }, false)
}

/// A value as a line of a trace shows it.
pub(super) fn abbreviated(cx: &Context, value: &Value) -> Str {
    let mut out = Str::empty();
    match value.view() {
        View::Null => out.push_str("NULL"),
        View::Bool(truth) => write!(out, "{truth}"),
        View::Int(number) => write!(out, "{number}"),
        View::Float(number) => {
            convert::push_float(&mut out, number, cx.precision.get());
            if out.iter().all(|byte| byte.is_ascii_digit() || *byte == b'-') {
                out.push_str(".0");
            }
        }
        View::Str(text) => {
            let limit =
                cx.ini("zend.exception_string_param_max_len").map_or(15, |it| convert::str_to_int(&it)) as usize;
            out.push_str("'");
            for &byte in text.iter().take(limit) {
                match b"\n\r\t\x0c\x0b\\\x1b".iter().position(|&special| special == byte) {
                    Some(index) => out.append(&[b'\\', b"nrtfv\\e"[index]]),
                    None if (b' '..=b'~').contains(&byte) => out.append(&[byte]),
                    None => write!(out, "\\x{byte:02X}"),
                }
            }
            out.push_str(if text.len() > limit { "...'" } else { "'" });
        }
        View::Arr(_) => out.push_str("Array"),
        View::Obj(case) if case.class().is(crate::Class::ENUM) => {
            write!(out, "{}::{}", case.class(), case.slot(0).get().into_str().unwrap_or_default());
        }
        View::Obj(object) => write!(out, "Object({})", object.class()),
        View::Resource(resource) => write!(out, "Resource id #{}", resource.id()),
    }
    out
}
