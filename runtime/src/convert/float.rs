//! Floats as text.

use std::io::Write;

use crate::Str;

/// The most significant digits that PHP prints.
const MAX_DIGITS: usize = 500;

/// Calls `take` with the significant digits of a finite, non-negative `value`, without trailing zeros, and the
/// position of the decimal point: the value is `0.DIGITS * 10^point`. With no `precision` they are the shortest that
/// read back the same. Zero is "0" with the point at 1.
pub fn with_digits<T>(value: f64, precision: Option<usize>, take: impl FnOnce(&[u8], i32) -> T) -> T {
    let mut buffer = [0; 32];
    let (len, point) = split_decimal(zmij::Buffer::new().format_finite(value).as_bytes(), &mut buffer);
    match precision {
        // Where the shortest digits are not exactly halfway, the float is on the same side as they are.
        Some(precision @ 1..15) if len > precision && buffer[precision..len] != *b"5" && value.is_normal() => {
            let is_up = buffer[precision] >= b'5';
            match buffer[..precision].iter().rposition(|&digit| digit != if is_up { b'9' } else { b'0' }) {
                Some(last) => {
                    buffer[last] += u8::from(is_up);
                    take(&buffer[..=last], point)
                }
                None => take(b"1", point + 1),
            }
        }
        // Up to 15 digits always survive the trip through a normal float, so short digits are already rounded.
        Some(precision) if len > precision || precision > 15 || value.is_subnormal() => {
            let (digits, point) = rounded_digits(value, precision);
            take(&digits, point)
        }
        _ => take(&buffer[..len], point),
    }
}

fn rounded_digits(value: f64, precision: usize) -> (Vec<u8>, i32) {
    let precision = precision.clamp(1, MAX_DIGITS);
    let mut text = Vec::with_capacity(precision + 8);
    let _ = write!(text, "{value:.*e}", precision - 1);
    let mut digits = vec![0; text.len()];
    let (len, point) = split_decimal(&text, &mut digits);
    digits.truncate(len);
    (digits, point)
}

/// Reads Rust's notation into `digits`; gives their count and the point.
fn split_decimal(text: &[u8], digits: &mut [u8]) -> (usize, i32) {
    let (mut len, mut point, mut in_fraction) = (0, 0, false);
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            b'.' => in_fraction = true,
            b'e' => {
                point += super::str_to_int(&text[at + 1..]) as i32;
                break;
            }
            b'0' if len == 0 => point -= i32::from(in_fraction),
            _ => {
                digits[len] = byte;
                len += 1;
                point += i32::from(!in_fraction);
            }
        }
    }
    match digits[..len].iter().rposition(|&digit| digit != b'0') {
        Some(last) => (last + 1, point),
        None => {
            digits[0] = b'0';
            (1, 1)
        }
    }
}

/// Appends `value` as `echo` does under the setting `precision`, where -1 means the shortest exact form.
pub fn push_float(out: &mut Str, value: f64, precision: i32) {
    push_general(out, value, precision, b'E');
}

/// [`push_float`] with a chosen exponent letter.
pub fn push_general(out: &mut Str, value: f64, precision: i32, exponent_letter: u8) {
    if let Some(text) = plain_notation(value, precision, &mut zmij::Buffer::new()) {
        return out.append(text);
    }
    if value.is_nan() {
        return out.append(b"NAN");
    }
    if value.is_sign_negative() {
        out.push(b'-');
    }
    if value.is_infinite() {
        return out.append(b"INF");
    }
    let precision = usize::try_from(precision).ok().map(|precision| precision.max(1));
    with_digits(value.abs(), precision, |digits, point| {
        if point < -3 || point > precision.unwrap_or(17) as i32 {
            out.append(&[digits[0], b'.']);
            out.append(if digits.len() > 1 { &digits[1..] } else { b"0" });
            out.append(&[exponent_letter, if point > 0 { b'+' } else { b'-' }]);
            out.push_int((point - 1).abs().into());
        } else if point <= 0 {
            out.append(&b"0.000"[..2 + point.unsigned_abs() as usize]);
            out.append(digits);
        } else if let Some((whole, fraction @ [_, ..])) = digits.split_at_checked(point as usize) {
            out.append(whole);
            out.push(b'.');
            out.append(fraction);
        } else {
            out.append(digits);
            out.push_repeated(b'0', point as usize - digits.len());
        }
    });
}

/// What [`push_float`] writes, if that is the shortest exact form and has no exponent.
#[inline(always)]
pub(crate) fn plain_notation(value: f64, precision: i32, buffer: &mut zmij::Buffer) -> Option<&[u8]> {
    let text = (1e-4..1e15).contains(&value.abs()).then(|| buffer.format_finite(value).as_bytes())?;
    let text = if value as i64 as f64 == value { &text[..text.len() - 2] } else { text };
    (precision == -1 || (text.len() as i32 <= precision && precision <= 15)).then_some(text)
}

/// The shortest exact form, as in `var_dump` and PHP's messages.
pub fn float_repr(value: f64) -> Str {
    format_float(value, -1)
}

pub fn format_float(value: f64, precision: i32) -> Str {
    let mut out = Str::with_capacity(16);
    push_float(&mut out, value, precision);
    out
}

/// Appends a finite, non-negative `value` with exactly `decimals` digits after the point, correctly rounded.
pub fn push_fixed(out: &mut Str, value: f64, decimals: usize) {
    let Some(scaled) = scaled_exactly(value, decimals) else {
        // A float has no digits past the 1074th.
        let exact = decimals.min(1074);
        write!(out, "{value:.exact$}");
        return out.push_repeated(b'0', decimals - exact);
    };
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(scaled).as_bytes();
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(decimals));
    out.append(if whole.is_empty() { b"0" } else { whole });
    if decimals > 0 {
        out.push(b'.');
        out.push_repeated(b'0', decimals - fraction.len());
        out.append(fraction);
    }
}

/// `value * 10^decimals` rounded half to even, when integer arithmetic can tell.
fn scaled_exactly(value: f64, decimals: usize) -> Option<u64> {
    let shift = 1075u32.checked_sub((value.to_bits() >> 52) as u32).filter(|shift| (1..128).contains(shift))?;
    let mantissa = value.to_bits() & ((1 << 52) - 1) | 1 << 52;
    let product = u128::from(mantissa) * u128::from(10u64.checked_pow(decimals.try_into().ok()?)?);
    let (whole, rest, half) = (product >> shift, product & ((1 << shift) - 1), 1 << (shift - 1));
    (whole + u128::from(rest > half || (rest == half && whole & 1 == 1))).try_into().ok()
}
