//! JSON.

mod decode;
mod encode;

use std::cell::Cell;

use super::shapes::Shapes;
use super::strings::is_any;
use super::strings::wide::{Text, len_before};
use super::{invalid, positive};
use crate::{Context, Result, Str, Throw, Value};

constants! {
    JSON_HEX_TAG = 1, JSON_HEX_AMP = 2, JSON_HEX_APOS = 4, JSON_HEX_QUOT = 8, JSON_FORCE_OBJECT = 16,
    JSON_NUMERIC_CHECK = 32, JSON_UNESCAPED_SLASHES = 64, JSON_PRETTY_PRINT = 128, JSON_UNESCAPED_UNICODE = 256,
    JSON_PARTIAL_OUTPUT_ON_ERROR = 512, JSON_PRESERVE_ZERO_FRACTION = 1024, JSON_UNESCAPED_LINE_TERMINATORS = 2048,
    JSON_OBJECT_AS_ARRAY = 1, JSON_BIGINT_AS_STRING = 2, JSON_INVALID_UTF8_IGNORE = 1 << 20,
    JSON_INVALID_UTF8_SUBSTITUTE = 1 << 21, JSON_THROW_ON_ERROR = 1 << 22,
    JSON_ERROR_NONE = 0, JSON_ERROR_DEPTH = 1, JSON_ERROR_STATE_MISMATCH = 2, JSON_ERROR_CTRL_CHAR = 3,
    JSON_ERROR_SYNTAX = 4, JSON_ERROR_UTF8 = 5, JSON_ERROR_RECURSION = 6, JSON_ERROR_INF_OR_NAN = 7,
    JSON_ERROR_UNSUPPORTED_TYPE = 8, JSON_ERROR_INVALID_PROPERTY_NAME = 9, JSON_ERROR_UTF16 = 10,
    JSON_ERROR_NON_BACKED_ENUM = 11,
}

/// By error code.
const MESSAGES: [&str; 12] = [
    "No error",
    "Maximum stack depth exceeded",
    "State mismatch (invalid or malformed JSON)",
    "Control character error, possibly incorrectly encoded",
    "Syntax error",
    "Malformed UTF-8 characters, possibly incorrectly encoded",
    "Recursion detected",
    "Inf and NaN cannot be JSON encoded",
    "Type is not supported",
    "The decoded property name is invalid",
    "Single unpaired UTF-16 surrogate in unicode escape",
    "Non-backed enums have no default serialization",
];

#[derive(Default)]
struct State {
    last_error: Cell<i64>,
}

/// Why encoding or decoding stopped.
enum Stop {
    Error(i64),
    Thrown(Throw),
}

impl From<Throw> for Stop {
    fn from(throw: Throw) -> Stop {
        Stop::Thrown(throw)
    }
}

type Outcome<T> = std::result::Result<T, Stop>;

/// Records or throws the error, as `flags` says.
fn report(cx: &Context, error: i64, flags: i64) -> Result<()> {
    if flags & JSON_THROW_ON_ERROR == 0 {
        cx.state::<State>().last_error.set(error);
    } else if error != JSON_ERROR_NONE {
        return Err(cx.throw_with_code("JsonException", MESSAGES[error as usize], error));
    }
    Ok(())
}

/// The result if there is one, after [`report`].
fn settle<T>(cx: &Context, outcome: Outcome<T>, flags: i64) -> Result<Option<T>> {
    match outcome {
        Ok(result) => report(cx, JSON_ERROR_NONE, flags).map(|()| Some(result)),
        Err(Stop::Error(error)) => report(cx, error, flags).map(|()| None),
        Err(Stop::Thrown(throw)) => Err(throw),
    }
}

/// The length of the run that `text` starts with in which no byte [`is_notable`].
#[inline(always)]
fn plain_run<const N: usize>(text: &(impl Text + ?Sized), special: [u8; N]) -> usize {
    len_before(text, move |byte| is_notable(byte, special))
}

/// Whether a byte is a control, non-ASCII, or one of `special`.
#[inline(always)]
fn is_notable<const N: usize>(byte: u8, special: [u8; N]) -> bool {
    ((byte as i8) < 0x20) | is_any(byte, &special)
}

/// @php json_encode(mixed $value, int $flags = 0, int $depth = 512): string|false
/// @effects objects
/// @uses JsonException
pub fn json_encode(cx: &Context, value: &Value, flags: i64, depth: i64) -> Result<Value> {
    match encode::encode(cx, value, flags, (depth as i32).into()) {
        Ok((text, error)) if flags & JSON_PARTIAL_OUTPUT_ON_ERROR != 0 => report(cx, error, 0).map(|()| text.into()),
        Ok((text, JSON_ERROR_NONE)) => settle(cx, Ok(text), flags).map(Value::or_false),
        Ok((_, error)) | Err(Stop::Error(error)) => report(cx, error, flags).map(|()| Value::FALSE),
        Err(Stop::Thrown(throw)) => Err(throw),
    }
}

fn decoded(cx: &Context, json: &Str, depth_position: usize, depth: i64, flags: i64) -> Result<Option<Value>> {
    if !json.is_empty() && positive(cx, depth_position, depth)? > i32::MAX as usize {
        return Err(invalid(cx, depth_position, "must be less than 2147483647"));
    }
    settle(cx, Shapes::with(cx, |shapes| decode::decode(cx, json, depth as usize, flags, shapes)), flags)
}

/// @php json_decode(string $json, ?bool $associative = null, int $depth = 512, int $flags = 0): mixed
/// @uses JsonException stdClass
pub fn json_decode(cx: &Context, json: &Str, associative: Option<bool>, depth: i64, flags: i64) -> Result<Value> {
    let flags = associative.map_or(flags, |associative| flags & !JSON_OBJECT_AS_ARRAY | i64::from(associative));
    decoded(cx, json, 3, depth, flags).map(Option::unwrap_or_default)
}

/// @special json_decode(string $json, true $associative, int $depth = 512, int $flags = 0): mixed
/// @returns null|bool|int|float|string|array
/// @uses JsonException
pub fn json_decode_arrays(cx: &Context, json: &Str, _associative: bool, depth: i64, flags: i64) -> Result<Value> {
    json_decode(cx, json, Some(true), depth, flags)
}

/// @php json_validate(string $json, int $depth = 512, int $flags = 0): bool
pub fn json_validate(cx: &Context, json: &Str, depth: i64, flags: i64) -> Result<bool> {
    if flags & !JSON_INVALID_UTF8_IGNORE != 0 {
        return Err(invalid(cx, 3, "must be a valid flag (allowed flags: JSON_INVALID_UTF8_IGNORE)"));
    }
    decoded(cx, json, 2, depth, flags | JSON_OBJECT_AS_ARRAY).map(|value| value.is_some())
}

/// @php json_last_error(): int
pub fn json_last_error(cx: &Context) -> i64 {
    cx.state::<State>().last_error.get()
}

/// @php json_last_error_msg(): string
pub fn json_last_error_msg(cx: &Context) -> Str {
    MESSAGES[json_last_error(cx) as usize].into()
}
