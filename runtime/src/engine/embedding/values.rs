//! Values as they cross between C and PHP. They are always copied.

use std::ffi::c_char;
use std::ptr;

use crate::engine::trace;
use crate::{Context, Obj, Result, Str, Value};

/// `tine_string`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Text {
    data: *const u8,
    size: usize,
}

pub enum Argument {
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Text),
    /// A null pointer is PHP's null.
    NullableText(Text),
}

impl Argument {
    pub(super) unsafe fn value(&self, cx: &Context) -> Result<Value> {
        Ok(match *self {
            Argument::Bool(value) => value.into(),
            Argument::Int(value) => value.into(),
            Argument::Float(value) => value.into(),
            Argument::Text(Text { data, size }) | Argument::NullableText(Text { data, size }) if !data.is_null() => {
                if size > Str::MAX_LEN {
                    return Err(cx.value_error(format_args!("A string of {size} bytes is too long")));
                }
                // SAFETY: the host's promise.
                Str::new(unsafe { std::slice::from_raw_parts(data, size) }).into()
            }
            Argument::Text(Text { size: 0, .. }) => Str::empty().into(),
            Argument::NullableText(Text { size: 0, .. }) => Value::NULL,
            _ => return Err(cx.value_error("A tine_string has a size and no data")),
        })
    }
}

/// The C form of a result, whose type PHP has checked.
pub trait Returned: Sized + 'static {
    /// With the bytes that it points to.
    fn copied(value: &Value) -> (Self, Vec<u8>);
}

macro_rules! scalars {
    ($($type:ty: $read:expr;)*) => {$(
        impl Returned for $type {
            fn copied(value: &Value) -> (Self, Vec<u8>) {
                ($read(value), Vec::new())
            }
        }
    )*};
}

scalars! {
    (): |_| ();
    bool: |value: &Value| !value.is_false();
    i64: |value: &Value| value.bits() as i64;
    f64: |value: &Value| f64::from_bits(value.bits());
}

fn terminated(bytes: &[u8]) -> Vec<u8> {
    [bytes, b"\0"].concat()
}

impl Returned for Text {
    fn copied(value: &Value) -> (Self, Vec<u8>) {
        let Some(string) = value.as_str() else { return (Text { data: ptr::null(), size: 0 }, Vec::new()) };
        let bytes = terminated(string);
        (Text { data: bytes.as_ptr(), size: string.len() }, bytes)
    }
}

/// `tine_error`.
#[repr(C)]
pub struct Error {
    kind: *const c_char,
    message: *const c_char,
    file: *const c_char,
    line: i64,
    code: i64,
}

/// An [`Error`] and the strings that it points to.
#[derive(Default)]
pub(super) struct Failure(Option<Box<(Error, [Vec<u8>; 3])>>);

impl Failure {
    pub fn new(kind: &[u8], message: &[u8], place: Option<(&[u8], i64)>, code: i64) -> Failure {
        let (file, line) = place.unwrap_or_default();
        let texts = [kind, message, file].map(terminated);
        let [kind, message, file] = texts.each_ref().map(|text| text.as_ptr().cast());
        Failure(Some(Box::new((Error { kind, message, file, line, code }, texts))))
    }

    pub fn of_exception(exception: &Obj) -> Failure {
        let (file, line) = trace::place(exception);
        let message = exception.slot(trace::MESSAGE).get().into_str().unwrap_or_default();
        let code = exception.slot(trace::CODE).get().as_int().unwrap_or(0);
        Failure::new(exception.class().name, &message, Some((&file, line)), code)
    }

    pub fn for_host(&self) -> *const Error {
        self.0.as_ref().map_or(ptr::null(), |held| &held.0)
    }
}
