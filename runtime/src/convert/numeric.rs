//! Numbers in strings.

use crate::Value;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Number {
    Int(i64),
    Float(f64),
}

impl Number {
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Number::Int(value) => value as f64,
            Number::Float(value) => value,
        }
    }
}

impl From<Number> for Value {
    #[inline]
    fn from(number: Number) -> Value {
        match number {
            Number::Int(value) => Value::int(value),
            Number::Float(value) => Value::float(value),
        }
    }
}

/// The number that a string starts with.
#[derive(Clone, Copy, Debug)]
pub struct NumericPrefix {
    pub number: Number,
    /// Whether only whitespace follows.
    pub whole: bool,
    /// Whether it is written as an integer but too large for one.
    pub overflowed: bool,
}

/// C's `isspace`.
#[inline]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// The value of a numeric string, which may have whitespace around it.
#[inline]
pub fn parse_numeric(bytes: &[u8]) -> Option<Number> {
    if *bytes.first()? > b'9' {
        return None;
    }
    numeric_prefix(bytes).filter(|prefix| prefix.whole).map(|prefix| prefix.number)
}

pub fn numeric_prefix(bytes: &[u8]) -> Option<NumericPrefix> {
    if let Some(value) = few_digits(bytes) {
        return Some(NumericPrefix { number: Number::Int(value), whole: true, overflowed: false });
    }
    let bytes = &bytes[bytes.iter().position(|&byte| !is_space(byte))?..];
    let (text, integral) = scan_number(bytes)?;
    let whole = bytes[text.len()..].iter().all(|&byte| is_space(byte));
    // PHP takes the smallest integer for an overflow if anything follows it.
    let fits = |value: &i64| *value != i64::MIN || text.len() == bytes.len();
    if integral && let Some(value) = text.parse().ok().filter(fits) {
        return Some(NumericPrefix { number: Number::Int(value), whole, overflowed: false });
    }
    Some(NumericPrefix { number: Number::Float(text.parse().ok()?), whole, overflowed: integral })
}

/// The decimal number at the very start of `bytes`, and whether it has neither point nor exponent.
#[inline]
pub fn scan_number(bytes: &[u8]) -> Option<(&str, bool)> {
    let after_sign = |at: usize| at + usize::from(matches!(bytes.get(at), Some(b'+' | b'-')));
    let after_digits = |at: usize| at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let start = after_sign(0);
    let integer_end = after_digits(start);
    let mut end = integer_end;
    if bytes.get(end) == Some(&b'.') {
        end = after_digits(end + 1);
    }
    if integer_end == start && end <= start + 1 {
        return None;
    }
    if matches!(bytes.get(end), Some(b'e' | b'E')) {
        let exponent = after_sign(end + 1);
        if after_digits(exponent) > exponent {
            end = after_digits(exponent);
        }
    }
    // SAFETY: only ASCII bytes were accepted.
    Some((unsafe { std::str::from_utf8_unchecked(&bytes[..end]) }, end == integer_end))
}

/// `(int)$string`
#[inline]
pub fn str_to_int(bytes: &[u8]) -> i64 {
    few_digits(bytes).unwrap_or_else(|| prefix_to_int(bytes))
}

/// The value of nothing but digits, too few to overflow.
#[inline]
fn few_digits(bytes: &[u8]) -> Option<i64> {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    if let 1..=8 = bytes.len() {
        // All at once, since a loop's end is mispredicted. The shift puts zeros before the number.
        let digits = (crate::string::first_word(bytes) ^ (EACH * u64::from(b'0'))) << (8 * (8 - bytes.len()));
        let twos = (digits.wrapping_mul(10).wrapping_add(digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (twos.wrapping_mul(100).wrapping_add(twos >> 16)) & 0x0000_ffff_0000_ffff;
        let is_valid = (digits | digits.wrapping_add(EACH * 0x76)) & (EACH * 0x80) == 0;
        return is_valid.then_some(((fours.wrapping_mul(10_000).wrapping_add(fours >> 32)) & 0xffff_ffff) as i64);
    }
    let step = |total: i64, byte: &u8| byte.is_ascii_digit().then(|| total * 10 + i64::from(byte - b'0'));
    (1..19).contains(&bytes.len()).then(|| bytes.iter().try_fold(0, step))?
}

fn prefix_to_int(bytes: &[u8]) -> i64 {
    match numeric_prefix(bytes).map(|prefix| prefix.number) {
        Some(Number::Int(value)) => value,
        Some(Number::Float(value)) if value.is_finite() => value as i64,
        _ => 0,
    }
}

/// `(float)$string`
pub fn str_to_float(bytes: &[u8]) -> f64 {
    let start = bytes.iter().take_while(|&&byte| is_space(byte)).count();
    scan_number(&bytes[start..]).and_then(|(text, _)| text.parse().ok()).unwrap_or(0.0)
}

/// Whether `value` is within the range of ints.
#[inline(always)]
pub fn fits_int(value: f64) -> bool {
    (i64::MIN as f64..-(i64::MIN as f64)).contains(&value)
}

/// The int that equals `value`, if there is one.
#[inline(always)]
pub fn exact_int(value: f64) -> Option<i64> {
    (fits_int(value) && value as i64 as f64 == value).then_some(value as i64)
}

/// `(int)$float` without its warning: modulo 2^64, and 0 for infinities and NAN.
#[inline]
pub fn wrap_to_int(value: f64) -> i64 {
    if fits_int(value) { value as i64 } else { (value % 2f64.powi(64)) as i128 as i64 }
}
