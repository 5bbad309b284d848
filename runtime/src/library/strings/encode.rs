//! Hex, base64, percent and quoted-printable encodings.

#[cfg(target_arch = "x86_64")]
use super::wide;
use super::{find_byte, mapped, rewritten};
use crate::library::multibyte::utf8::{first_char, malformed_len};
use crate::library::{failed, string_argument};
use crate::string::Builder;
use crate::{Context, Result, Str, Value};

#[inline]
const fn hex_pair(byte: u8, letters: u8) -> [u8; 2] {
    const fn digit(value: u8, letters: u8) -> u8 {
        if value < 10 { b'0' + value } else { letters + value - 10 }
    }
    [digit(byte >> 4, letters), digit(byte & 15, letters)]
}

pub(crate) fn hex(bytes: &[u8]) -> Str {
    let mut out = Str::filled(0, bytes.len() * 2);
    out.bytes_mut().as_chunks_mut().0.iter_mut().zip(bytes).for_each(|(pair, &byte)| *pair = hex_pair(byte, b'a'));
    out
}

/// @php bin2hex(string $string): string
pub fn bin2hex(string: &Str) -> Str {
    hex(string)
}

/// The byte that two leading hex digits stand for.
#[inline]
fn hex_byte(digits: &[u8]) -> Option<u8> {
    static VALUES: [u16; 256] = {
        let (mut values, mut byte) = ([0x100; 256], 0);
        while byte < 128 {
            if let Some(value) = (byte as u8 as char).to_digit(16) {
                values[byte] = value as u16;
            }
            byte += 1;
        }
        values
    };
    let [high, low] = digits.first_chunk()?.map(|digit| VALUES[usize::from(digit)]);
    (high << 4 | low).try_into().ok()
}

/// @php hex2bin(string $string): string|false
pub fn hex2bin(cx: &Context, string: &Str) -> Result<Value> {
    if string.len() % 2 == 1 {
        return failed(cx, "Hexadecimal input string must have an even length");
    }
    match string.chunks_exact(2).map(hex_byte).collect::<Option<Vec<_>>>() {
        Some(bytes) => Ok(bytes[..].into()),
        None => failed(cx, "Input string must be hexadecimal string"),
    }
}

const BASE64: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// @php base64_encode(string $string): string
pub fn base64_encode(string: &Str) -> Str {
    let mut out = Builder::with_capacity(string.len().div_ceil(3) * 4);
    let rest = string.as_bytes();
    #[cfg(target_arch = "x86_64")]
    let rest = wide::base64::encode(rest, BASE64, &mut out);
    let (start, mut out) = (out.len(), out.finish());
    out.push_repeated(0, rest.len().div_ceil(3) * 4);
    let _ = base64_simd::STANDARD.encode(rest, base64_simd::Out::from_slice(&mut out.bytes_mut()[start..]));
    out
}

/// By digit; 0xff for other bytes.
const BASE64_VALUES: [u8; 128] = {
    let (mut values, mut value) = ([0xff; 128], 0);
    while value < 64 {
        values[BASE64[value] as usize] = value as u8;
        value += 1;
    }
    values
};

/// @php base64_decode(string $string, bool $strict = false): string|false
pub fn base64_decode(string: &Str, strict: bool) -> Value {
    let mut out = Builder::with_capacity(string.len() / 4 * 3 + 16);
    let rest = string.as_bytes();
    #[cfg(target_arch = "x86_64")]
    let rest = wide::base64::decode(rest, &BASE64_VALUES, &mut out);
    let (start, mut out) = (out.len(), out.finish());
    out.push_repeated(0, rest.len() / 4 * 3);
    let room = base64_simd::Out::from_slice(&mut out.bytes_mut()[start..]);
    let Ok(len) = base64_simd::STANDARD.decode(rest, room).map(|bytes| bytes.len()) else {
        return Value::or_false(decode_loose_base64(string, strict));
    };
    out.truncate(start + len);
    out.into()
}

/// PHP skips whitespace and needs no padding; unless `strict`, it skips anything else too.
fn decode_loose_base64(text: &[u8], strict: bool) -> Option<Str> {
    let mut out = Builder::with_capacity(text.len() / 4 * 3 + 2);
    let (mut bits, mut digits, mut padding) = (0u32, 0usize, 0);
    for &byte in text {
        match (byte, BASE64_VALUES.get(usize::from(byte)).filter(|&&value| value < 64)) {
            (b'=', _) => padding += 1,
            (b' ' | b'\t' | b'\r' | b'\n', _) => {}
            (_, value) if strict && (value.is_none() || padding > 0) => return None,
            (_, None) => {}
            (_, Some(value)) => {
                bits = bits << 6 | u32::from(*value);
                if digits % 4 > 0 {
                    out.push((bits >> (6 - digits % 4 * 2)) as u8);
                }
                digits += 1;
            }
        }
    }
    let complete = digits % 4 != 1 && (padding == 0 || (padding <= 2 && (digits + padding).is_multiple_of(4)));
    (complete || !strict).then(|| out.finish())
}

/// Appends without a branch for each byte.
#[inline(always)]
pub(crate) fn push_percent_encoded(out: &mut Builder, text: &[u8], raw: bool) {
    /// By `raw` and byte: its form, and in the last place the length of that.
    static FORMS: [[[u8; 4]; 256]; 2] = {
        let (mut forms, mut index) = ([[[0; 4]; 256]; 2], 0);
        while index < 512 {
            let (raw, byte) = (index / 256, index as u8);
            let [high, low] = hex_pair(byte, b'A');
            forms[raw][index % 256] = match (byte, raw) {
                (b' ', 0) => [b'+', 0, 0, 1],
                (b'A'..=b'Z' | b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' | b'.', _) | (b'~', 1) => [byte, 0, 0, 1],
                _ => [b'%', high, low, 3],
            };
            index += 1;
        }
        forms
    };
    let forms = &FORMS[usize::from(raw)];
    out.append_forms(text, |byte| forms[usize::from(byte)]);
}

pub(crate) fn percent_encode(string: &Str, raw: bool) -> Str {
    let mut out = Builder::with_capacity(string.len() * 3 + 4);
    push_percent_encoded(&mut out, string, raw);
    out.finish()
}

#[inline(always)]
fn percent_decode(string: &Str, raw: bool) -> Str {
    let has_plus = !raw && find_byte(string, b'+').is_some();
    let spaced = if has_plus { &mapped(string, |byte| if byte == b'+' { b' ' } else { byte }) } else { string };
    rewritten(
        spaced,
        |byte| byte == b'%',
        #[inline(always)]
        |out, rest| {
            let (byte, len) = hex_byte(&rest[1..]).map_or((b'%', 1), |byte| (byte, 3));
            out.push(byte);
            len
        },
    )
}

/// @php urlencode(string $string): string
pub fn urlencode(string: &Str) -> Str {
    percent_encode(string, false)
}

/// @php rawurlencode(string $string): string
pub fn rawurlencode(string: &Str) -> Str {
    percent_encode(string, true)
}

/// @php urldecode(string $string): string
pub fn urldecode(string: &Str) -> Str {
    percent_decode(string, false)
}

/// @php rawurldecode(string $string): string
pub fn rawurldecode(string: &Str) -> Str {
    percent_decode(string, true)
}

/// @php quoted_printable_encode(string $string): string
pub fn quoted_printable_encode(string: &Str) -> Str {
    const LINE: usize = 75;
    let mut out = Str::with_capacity(string.len());
    let (mut rest, mut column) = (string.as_bytes(), 0);
    while let [byte, after @ ..] = rest {
        if let Some(after) = rest.strip_prefix(b"\r\n") {
            out.append(b"\r\n");
            (rest, column) = (after, 0);
            continue;
        }
        let escaped = !(b' '..=b'~').contains(byte) || *byte == b'=' || matches!(rest, [b' ', b'\r', ..]);
        let width = if escaped { 3 } else { 1 };
        // A UTF-8 sequence is not split between lines.
        let reserved = match byte {
            0x80..=0xdf => 3,
            0xe0..=0xef => 6,
            0xf0..=0xf4 => 9,
            _ => 0,
        };
        column += width;
        if column + reserved > LINE && *byte <= 0xf4 {
            out.append(b"=\r\n");
            column = width;
        }
        if escaped {
            write!(out, "={byte:02X}")
        } else {
            out.push(*byte)
        }
        rest = after;
    }
    out
}

/// @php quoted_printable_decode(string $string): string
pub fn quoted_printable_decode(string: &Str) -> Str {
    rewritten(
        &Str::new(super::before_nul(string)),
        |byte| byte == b'=',
        |out, rest| {
            if let Some(byte) = hex_byte(&rest[1..]) {
                out.push(byte);
                return 3;
            }
            match super::trim_start_by(&rest[1..], |byte| matches!(byte, b' ' | b'\t')) {
                [b'\r', b'\n', after @ ..] | [b'\r' | b'\n', after @ ..] | after @ [] => rest.len() - after.len(),
                _ => {
                    out.push(b'=');
                    1
                }
            }
        },
    )
}

/// The deprecation comes before the argument is checked.
fn latin1_argument(cx: &Context, string: &Value) -> Result<Str> {
    let name = cx.function_name();
    cx.deprecated(format_args!(
        "Function {name}() is deprecated since 8.2, visit the php.net documentation for various alternatives"
    ))?;
    string_argument(cx, 1, string)
}

/// @php utf8_encode(string $string): string
/// @accepts $string mixed
/// @effects objects
pub fn utf8_encode(cx: &Context, string: &Value) -> Result<Str> {
    latin1_argument(cx, string).map(|string| string.iter().copied().map(char::from).collect::<String>().into())
}

/// @php utf8_decode(string $string): string
/// @accepts $string mixed
/// @effects objects
pub fn utf8_decode(cx: &Context, string: &Value) -> Result<Str> {
    Ok(rewritten(
        &latin1_argument(cx, string)?,
        |byte| !byte.is_ascii(),
        |out, rest| {
            let character = first_char(rest).ok();
            out.push(character.and_then(|character| character.try_into().ok()).unwrap_or(b'?'));
            character.map_or_else(|| malformed_len(rest), char::len_utf8)
        },
    ))
}

/// @php convert_uuencode(string $string): string
pub fn convert_uuencode(string: &Str) -> Str {
    let digit = |value: usize| if value == 0 { b'`' } else { b' ' + value as u8 };
    let mut out = Str::empty();
    for line in string.chunks(45).chain([&[][..]]) {
        out.push(digit(line.len()));
        base64_encode(&line.into()).iter().for_each(|byte| out.push(digit(memchr::memchr(*byte, BASE64).unwrap_or(0))));
        out.push(b'\n');
    }
    out
}

/// @php convert_uudecode(string $string): string|false
pub fn convert_uudecode(cx: &Context, string: &Str) -> Result<Value> {
    match uudecoded(string).filter(|_| !string.is_empty()) {
        Some(decoded) => Ok(decoded.into()),
        None => failed(cx, "Argument #1 ($data) is not a valid uuencoded string"),
    }
}

/// Lines go by their stated lengths, whatever ends them, and the first that is not full is the last.
fn uudecoded(mut text: &[u8]) -> Option<Str> {
    const FULL: usize = 45;
    let value = |digit: u8| digit.wrapping_sub(b' ') & 63;
    let group = |digits: &[u8]| {
        let bits = (0..4).fold(0, |bits, at| bits << 6 | u32::from(value(digits.get(at).copied().unwrap_or(0))));
        bits.to_be_bytes()
    };
    let (mut out, mut total) = (Str::empty(), 0);
    while let Some(len @ 1..) = text.split_off_first().map(|&digit| usize::from(value(digit))) {
        let digits = if len == FULL { 60 } else { len * 133 / 100 };
        text.split_off(..digits.next_multiple_of(4))?.chunks(4).for_each(|digits| out.append(&group(digits)[1..]));
        total += len;
        if len < FULL {
            break;
        }
        text.split_off_first();
    }
    if out.len() < total {
        out.push(group(text)[1]);
        out.push_repeated(0, total - out.len());
    }
    out.truncate(total);
    Some(out)
}
