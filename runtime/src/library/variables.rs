//! Asking for and changing the types of values.

use super::bases::without_base_prefix;
use super::{invalid, strings};
use crate::convert::{self, is_space};
use crate::{Class, Context, Result, Str, Value, View};

/// @php is_null(mixed $value): bool
#[inline]
pub fn is_null(value: &Value) -> bool {
    value.is_null()
}

/// @php is_bool(mixed $value): bool
#[inline]
pub fn is_bool(value: &Value) -> bool {
    value.is_bool()
}

/// @php is_int(mixed $value): bool
/// @alias is_integer is_long
#[inline]
pub fn is_int(value: &Value) -> bool {
    value.is_int()
}

/// @php is_float(mixed $value): bool
/// @alias is_double
#[inline]
pub fn is_float(value: &Value) -> bool {
    value.is_float()
}

/// @php is_string(mixed $value): bool
#[inline]
pub fn is_string(value: &Value) -> bool {
    value.is_str()
}

/// @php is_array(mixed $value): bool
#[inline]
pub fn is_array(value: &Value) -> bool {
    value.is_arr()
}

/// @php is_object(mixed $value): bool
#[inline]
pub fn is_object(value: &Value) -> bool {
    value.is_obj()
}

/// @php is_resource(mixed $value): bool
#[inline]
pub fn is_resource(value: &Value) -> bool {
    value.as_resource().is_some_and(|resource| !resource.is_closed())
}

/// @php is_scalar(mixed $value): bool
#[inline]
pub fn is_scalar(value: &Value) -> bool {
    value.is_bool() || value.is_int() || value.is_float() || value.is_str()
}

/// @php is_numeric(mixed $value): bool
#[inline]
pub fn is_numeric(value: &Value) -> bool {
    value.is_int() || value.is_float() || value.as_str().is_some_and(|text| convert::parse_numeric(text).is_some())
}

/// @php is_iterable(mixed $value): bool
#[inline]
pub fn is_iterable(value: &Value) -> bool {
    value.is_arr() || value.as_obj().is_some_and(|object| object.class().is_traversable())
}

/// @php is_countable(mixed $value): bool
#[inline]
pub fn is_countable(value: &Value) -> bool {
    value.is_arr() || value.as_obj().is_some_and(|object| object.class().is_named("Countable"))
}

/// @php gettype(mixed $value): string
pub fn gettype(value: &Value) -> Str {
    Str::from(match value.view() {
        View::Null => "NULL",
        View::Bool(_) => "boolean",
        View::Int(_) => "integer",
        View::Float(_) => "double",
        View::Str(_) => "string",
        View::Arr(_) => "array",
        View::Obj(_) => "object",
        View::Resource(resource) if resource.is_closed() => "resource (closed)",
        View::Resource(_) => "resource",
    })
}

/// @php get_debug_type(mixed $value): string
pub fn get_debug_type(value: &Value) -> Str {
    match value.view() {
        View::Obj(object) if object.class().is(Class::ANONYMOUS) => Str::new(strings::before_nul(object.class().name)),
        View::Obj(object) => object.class().name.clone(),
        View::Resource(resource) if resource.is_closed() => "resource (closed)".into(),
        View::Resource(resource) => format!("resource ({})", resource.native().type_name()).into(),
        _ => Str::from(&*convert::type_name(value)),
    }
}

/// @php get_resource_type($resource): string
pub fn get_resource_type(cx: &Context, resource: &Value) -> Result<Str> {
    Ok(super::resource_argument(cx, 1, resource)?.native().type_name().into())
}

/// @php get_resource_id($resource): int
pub fn get_resource_id(cx: &Context, resource: &Value) -> Result<i64> {
    Ok(super::resource_argument(cx, 1, resource)?.id())
}

/// @php intval(mixed $value, int $base = 10): int
pub fn intval(cx: &Context, value: &Value, base: i64) -> Result<i64> {
    match value.as_str() {
        Some(text) if base != 10 => Ok(parse_in_base(text, (base as i32).into())),
        _ => convert::to_int(cx, value),
    }
}

/// As C's `strtol`; base 0 is taken from the prefix.
pub(super) fn parse_in_base(text: &[u8], base: i64) -> i64 {
    let (negative, text) = match strings::trim_by(text, is_space) {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] | rest => (false, rest),
    };
    let base = match (base, text) {
        (0, [b'0', b'x' | b'X', ..]) => 16,
        (0, [b'0', b'b' | b'B', ..]) => 2,
        (0, [b'0', ..]) => 8,
        (0, _) => 10,
        (2..=36, _) => base as u32,
        _ => return 0,
    };
    // Unlike `octdec`, this knows no `0o`.
    let digits = if base == 8 { text } else { without_base_prefix(text, base) };
    let digits = digits.iter().map_while(|&byte| char::from(byte).to_digit(base));
    let sign = if negative { -1 } else { 1 };
    digits.fold(0i64, |total, digit| total.saturating_mul(base.into()).saturating_add(sign * i64::from(digit)))
}

/// @php floatval(mixed $value): float
/// @alias doubleval
pub fn floatval(cx: &Context, value: &Value) -> Result<f64> {
    convert::to_float(cx, value)
}

/// @php boolval(mixed $value): bool
pub fn boolval(cx: &Context, value: &Value) -> Result<bool> {
    convert::truthy(cx, value)
}

/// @php strval(mixed $value): string
/// @effects objects
pub fn strval(cx: &Context, value: &Value) -> Result<Str> {
    convert::to_str(cx, value)
}

/// @php settype(mixed &$var, string $type): bool
/// @effects objects
/// @uses stdClass
pub fn settype(cx: &Context, var: &mut Value, name: &Str) -> Result<bool> {
    *var = match &*name.to_ascii_lowercase() {
        b"int" | b"integer" => convert::to_int(cx, var)?.into(),
        b"float" | b"double" => convert::to_float(cx, var)?.into(),
        b"string" => convert::to_str(cx, var)
            .inspect_err(|_| *var = Str::from(if var.is_arr() { "Array" } else { "" }).into())?
            .into(),
        b"bool" | b"boolean" => convert::truthy(cx, var)?.into(),
        b"array" => convert::to_array(cx, var)?.into(),
        b"object" => crate::to_object(cx, var)?.into(),
        b"null" if var.as_float().is_some_and(f64::is_nan) => convert::warn_nan(cx, "null").map(|()| Value::NULL)?,
        b"null" => Value::NULL,
        b"resource" => return Err(cx.value_error("Cannot convert to resource type")),
        _ => return Err(invalid(cx, 2, "must be a valid type")),
    };
    Ok(true)
}

constants! {
    EXTR_OVERWRITE = 0, EXTR_SKIP = 1, EXTR_PREFIX_SAME = 2, EXTR_PREFIX_ALL = 3, EXTR_PREFIX_INVALID = 4,
    EXTR_PREFIX_IF_EXISTS = 5, EXTR_IF_EXISTS = 6, EXTR_REFS = 256,
}

/// Ends the program with PHP's error unless there can be an array of `count` values.
///
/// @php __tine_check_slots(int $count): void
pub fn check_slots(cx: &Context, count: i64) -> Result<()> {
    match (count as usize).checked_mul(size_of::<Value>()) {
        None => Err(cx.fatal(format_args!("Possible integer overflow in memory allocation ({count} * 16 + 0)"))),
        Some(size) if count >= 1 << 30 => crate::alloc::exhausted(size),
        Some(_) => Ok(()),
    }
}
