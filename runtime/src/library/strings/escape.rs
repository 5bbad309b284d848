//! Backslash escapes and line breaks.

use super::{ByteSet, is_any, leading_digits, rewritten};
use crate::{Context, Result, Str};

/// The C escapes, from the byte 7 on.
const CONTROL_LETTERS: &[u8; 7] = b"abtnvfr";

/// Puts a backslash before the special bytes, and writes NUL as `nul`.
#[inline(always)]
pub(crate) fn backslashed(string: &Str, is_special: impl Fn(u8) -> bool + Copy, nul: &[u8]) -> Str {
    rewritten(
        string,
        is_special,
        #[inline(always)]
        |out, rest| {
            if rest[0] == 0 {
                out.append(nul)
            } else {
                out.append_first([b'\\', rest[0]], 2)
            }
            1
        },
    )
}

/// @php addslashes(string $string): string
pub fn addslashes(string: &Str) -> Str {
    backslashed(string, |byte| is_any(byte, b"'\"\\\0"), b"\\0")
}

/// @php quotemeta(string $string): string
pub fn quotemeta(string: &Str) -> Str {
    backslashed(string, |byte| is_any(byte, b".\\+*?[^$()]"), b"")
}

/// @php stripslashes(string $string): string
pub fn stripslashes(string: &Str) -> Str {
    rewritten(
        string,
        |byte| byte == b'\\',
        |out, rest| {
            let Some(&byte) = rest.get(1) else { return 1 };
            out.push(if byte == b'0' { 0 } else { byte });
            2
        },
    )
}

/// @php addcslashes(string $string, string $characters): string
pub fn addcslashes(cx: &Context, string: &Str, characters: &Str) -> Result<Str> {
    let set = ByteSet::with_ranges(cx, if string.is_empty() { b"" } else { characters })?;
    Ok(rewritten(
        string,
        |byte| set.has(byte),
        |out, rest| {
            match rest[0] {
                byte @ 7..=13 => out.append(&[b'\\', CONTROL_LETTERS[usize::from(byte - 7)]]),
                byte @ b' '..=b'~' => out.append(&[b'\\', byte]),
                byte => write!(out, "\\{byte:03o}"),
            }
            1
        },
    ))
}

/// @php stripcslashes(string $string): string
pub fn stripcslashes(string: &Str) -> Str {
    rewritten(
        string,
        |byte| byte == b'\\',
        |out, rest| {
            let (byte, len) = match rest[1..] {
                [] => (b'\\'.into(), 0),
                [b'x', digit, ..] if digit.is_ascii_hexdigit() => {
                    let (value, len) = leading_digits(&rest[2..], 16, 2);
                    (value, len + 1)
                }
                [b'0'..=b'7', ..] => leading_digits(&rest[1..], 8, 3),
                [other, ..] => (
                    CONTROL_LETTERS.iter().position(|&letter| letter == other).map_or(other.into(), |at| at as u64 + 7),
                    1,
                ),
            };
            out.push(byte as u8);
            len + 1
        },
    )
}

/// @php nl2br(string $string, bool $use_xhtml = true): string
pub fn nl2br(string: &Str, use_xhtml: bool) -> Str {
    rewritten(
        string,
        |byte| is_any(byte, b"\r\n"),
        |out, rest| {
            let len = 1 + usize::from(matches!(rest, [b'\r', b'\n', ..] | [b'\n', b'\r', ..]));
            out.push_str(if use_xhtml { "<br />" } else { "<br>" });
            out.append(&rest[..len]);
            len
        },
    )
}
