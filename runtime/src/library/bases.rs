//! Whole numbers in other bases.

use super::invalid;
use crate::convert::{Number, is_space};
use crate::{Context, Result, Str, Value};

pub(crate) const DIGITS: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";

#[inline]
pub(crate) fn to_base(mut value: u64, base: u64) -> Str {
    let mut digits = [0; 64];
    let mut start = digits.len();
    loop {
        start -= 1;
        digits[start] = DIGITS[(value % base) as usize];
        value /= base;
        if value == 0 {
            return Str::new(&digits[start..]);
        }
    }
}

/// `text` without the `0x`, `0o` or `0b` that belongs to `base`.
pub(crate) fn without_base_prefix(text: &[u8], base: u32) -> &[u8] {
    match (base, text) {
        (16, [b'0', b'x' | b'X', rest @ ..])
        | (8, [b'0', b'o' | b'O', rest @ ..])
        | (2, [b'0', b'b' | b'B', rest @ ..]) => rest,
        _ => text,
    }
}

fn from_base(cx: &Context, text: &[u8], base: u32) -> Result<Number> {
    let (mut number, mut clean) = (Number::Int(0), true);
    for &byte in without_base_prefix(super::strings::trim_by(text, is_space), base) {
        let Some(digit) = char::from(byte).to_digit(base) else {
            clean = false;
            continue;
        };
        let exact = match number {
            Number::Int(value) => value.checked_mul(base.into()).and_then(|value| value.checked_add(digit.into())),
            Number::Float(_) => None,
        };
        number = exact.map_or_else(|| Number::Float(number.to_f64() * f64::from(base) + f64::from(digit)), Number::Int);
    }
    if !clean {
        cx.deprecated("Invalid characters passed for attempted conversion, these have been ignored")?;
    }
    Ok(number)
}

/// @php base_convert(string $num, int $from_base, int $to_base): string
pub fn base_convert(cx: &Context, num: &Str, from: i64, to: i64) -> Result<Str> {
    if let Some(index) = [from, to].iter().position(|base| !(2..=36).contains(base)) {
        return Err(invalid(cx, index + 2, "must be between 2 and 36 (inclusive)"));
    }
    let mut value = match from_base(cx, num, from as u32)? {
        Number::Int(value) => return Ok(to_base(value as u64, to as u64)),
        Number::Float(value) => value,
    };
    if value.is_infinite() {
        return Err(cx.value_error(format_args!("An infinite value cannot be converted to base {to}")));
    }
    let mut digits = Str::empty();
    while value >= 1.0 {
        digits.push(DIGITS[(value % to as f64) as usize]);
        value = (value / to as f64).floor();
    }
    digits.bytes_mut().reverse();
    Ok(digits)
}

/// @php decbin(int $num): string
pub fn decbin(num: i64) -> Str {
    to_base(num as u64, 2)
}

/// @php bindec(string $binary_string): int|float
pub fn bindec(cx: &Context, digits: &Str) -> Result<Value> {
    from_base(cx, digits, 2).map(Value::from)
}

/// @php decoct(int $num): string
pub fn decoct(num: i64) -> Str {
    to_base(num as u64, 8)
}

/// @php octdec(string $octal_string): int|float
pub fn octdec(cx: &Context, digits: &Str) -> Result<Value> {
    from_base(cx, digits, 8).map(Value::from)
}

/// @php dechex(int $num): string
pub fn dechex(num: i64) -> Str {
    to_base(num as u64, 16)
}

/// @php hexdec(string $hex_string): int|float
pub fn hexdec(cx: &Context, digits: &Str) -> Result<Value> {
    from_base(cx, digits, 16).map(Value::from)
}
