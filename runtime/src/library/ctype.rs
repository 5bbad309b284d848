//! Character classes, as in the C locale.

use crate::convert::{is_space, type_name};
use crate::{Context, Result, Str, Value, View};

#[inline]
fn all_bytes(text: &[u8], class: impl Fn(&u8) -> bool) -> bool {
    !text.is_empty() && text.iter().all(class)
}

#[inline]
fn matches(cx: &Context, text: &Value, class: fn(&u8) -> bool) -> Result<bool> {
    match text.as_str() {
        Some(text) => Ok(all_bytes(text, class)),
        None => matches_non_string(cx, text, class),
    }
}

#[cold]
fn matches_non_string(cx: &Context, text: &Value, class: fn(&u8) -> bool) -> Result<bool> {
    super::deprecated(
        cx,
        format_args!("Argument of type {} will be interpreted as string in the future", type_name(text)),
    )?;
    Ok(match text.view() {
        View::Int(code @ -128..=255) => class(&(code as u8)),
        View::Int(number) => class(&b'0') && (number > 0 || class(&b'-')),
        _ => false,
    })
}

/// @php ctype_alnum(mixed $text): bool
#[inline]
pub fn ctype_alnum(cx: &Context, text: &Value) -> Result<bool> {
    matches(cx, text, u8::is_ascii_alphanumeric)
}

/// @special ctype_alnum(string $text): bool
#[inline]
pub fn ctype_alnum_str(text: &Str) -> bool {
    all_bytes(text, u8::is_ascii_alphanumeric)
}

/// @php ctype_alpha(mixed $text): bool
#[inline]
pub fn ctype_alpha(cx: &Context, text: &Value) -> Result<bool> {
    matches(cx, text, u8::is_ascii_alphabetic)
}

/// @special ctype_alpha(string $text): bool
#[inline]
pub fn ctype_alpha_str(text: &Str) -> bool {
    all_bytes(text, u8::is_ascii_alphabetic)
}

/// @php ctype_cntrl(mixed $text): bool
#[inline]
pub fn ctype_cntrl(cx: &Context, text: &Value) -> Result<bool> {
    matches(cx, text, u8::is_ascii_control)
}

/// @php ctype_digit(mixed $text): bool
#[inline]
pub fn ctype_digit(cx: &Context, text: &Value) -> Result<bool> {
    matches(cx, text, u8::is_ascii_digit)
}

/// @special ctype_digit(string $text): bool
#[inline]
pub fn ctype_digit_str(text: &Str) -> bool {
    all_bytes(text, u8::is_ascii_digit)
}

/// @php ctype_graph(mixed $text): bool
#[inline]
pub fn ctype_graph(cx: &Context, text: &Value) -> Result<bool> {
    matches(cx, text, u8::is_ascii_graphic)
}

/// @php ctype_lower(mixed $text): bool
#[inline]
pub fn ctype_lower(cx: &Context, text: &Value) -> Result<bool> {
    matches(cx, text, u8::is_ascii_lowercase)
}

/// @php ctype_print(mixed $text): bool
#[inline]
pub fn ctype_print(cx: &Context, text: &Value) -> Result<bool> {
    matches(cx, text, |byte| (b' '..=b'~').contains(byte))
}

/// @php ctype_punct(mixed $text): bool
#[inline]
pub fn ctype_punct(cx: &Context, text: &Value) -> Result<bool> {
    matches(cx, text, u8::is_ascii_punctuation)
}

/// @php ctype_space(mixed $text): bool
#[inline]
pub fn ctype_space(cx: &Context, text: &Value) -> Result<bool> {
    matches(cx, text, |&byte| is_space(byte))
}

/// @special ctype_space(string $text): bool
#[inline]
pub fn ctype_space_str(text: &Str) -> bool {
    all_bytes(text, |&byte| is_space(byte))
}

/// @php ctype_upper(mixed $text): bool
#[inline]
pub fn ctype_upper(cx: &Context, text: &Value) -> Result<bool> {
    matches(cx, text, u8::is_ascii_uppercase)
}

/// @php ctype_xdigit(mixed $text): bool
#[inline]
pub fn ctype_xdigit(cx: &Context, text: &Value) -> Result<bool> {
    matches(cx, text, u8::is_ascii_hexdigit)
}
