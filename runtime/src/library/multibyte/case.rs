//! Unicode case mapping.

use std::sync::OnceLock;

use unicode_width::UnicodeWidthChar;

use super::encoding::{Encoding, UTF8};
use super::text::mb_substr;
use super::{chosen, encoded};
use crate::library::invalid;
use crate::library::strings::basic::{strtolower, strtoupper};
use crate::{Context, Result, Str};

constants! {
    MB_CASE_UPPER = 0, MB_CASE_LOWER = 1, MB_CASE_TITLE = 2, MB_CASE_FOLD = 3,
    MB_CASE_UPPER_SIMPLE = 4, MB_CASE_LOWER_SIMPLE = 5, MB_CASE_TITLE_SIMPLE = 6, MB_CASE_FOLD_SIMPLE = 7,
}

/// The digraphs that have a title case of their own.
fn title_digraph(character: char) -> Option<char> {
    ['ǅ', 'ǈ', 'ǋ', 'ǲ'].into_iter().find(|&title| (title as u32).abs_diff(character as u32) <= 1)
}

fn is_cased(character: char) -> bool {
    character.is_lowercase() || character.is_uppercase() || title_digraph(character).is_some()
}

fn is_case_ignorable(character: char) -> bool {
    "'.:^`¨¯´·¸‘’․‧".contains(character) || character.width() == Some(0)
}

fn push_mapped(out: &mut String, character: char, mode: i64) {
    let start = out.len();
    match mode % 4 {
        MB_CASE_UPPER => out.extend(character.to_uppercase()),
        MB_CASE_LOWER => out.extend(character.to_lowercase()),
        MB_CASE_FOLD if character == 'ı' => out.push(character),
        MB_CASE_FOLD => out.extend(character.to_uppercase().flat_map(char::to_lowercase)),
        _ => {
            let mut upper = character.to_uppercase();
            out.extend(title_digraph(character).or(upper.next()));
            out.extend(upper.flat_map(char::to_lowercase));
        }
    }
    if mode >= MB_CASE_UPPER_SIMPLE && out[start..].chars().count() > 1 {
        out.truncate(start);
        out.push(if character == 'İ' && mode == MB_CASE_LOWER_SIMPLE { 'i' } else { character });
    }
}

/// Changes text of one- and two-byte characters in place; `None` if any changes its length or depends on its context.
fn change_alphabets(string: &Str, upper: bool) -> Option<Str> {
    // By case and code point; 0 where the mapping is not that simple.
    static TABLES: [OnceLock<[u16; 0x800]>; 2] = [const { OnceLock::new() }; 2];
    let simple = |character: char| {
        let mut mapped = String::new();
        push_mapped(&mut mapped, character, if upper { MB_CASE_UPPER } else { MB_CASE_LOWER });
        mapped.chars().next().filter(|mapped_to| mapped_to.len_utf8() == 2 && mapped.len() == 2 && character != 'Σ')
    };
    let table = TABLES[usize::from(upper)].get_or_init(|| {
        std::array::from_fn(|code| char::from_u32(code as u32).and_then(simple).map_or(0, |mapped| mapped as u16))
    });
    let mut changed = string.clone();
    let mut rest = changed.bytes_mut();
    loop {
        rest = match rest {
            [] => return Some(changed),
            [byte @ 0..0x80, after @ ..] => {
                *byte = if upper { byte.to_ascii_uppercase() } else { byte.to_ascii_lowercase() };
                after
            }
            [lead @ 0xc2..0xe0, last @ 0x80..0xc0, after @ ..] => {
                let code @ 1.. = table[usize::from(*lead & 0x1f) << 6 | usize::from(*last & 0x3f)] else { return None };
                (*lead, *last) = (0xc0 | (code >> 6) as u8, 0x80 | (code & 0x3f) as u8);
                after
            }
            _ => return None,
        };
    }
}

pub(super) fn change_case(cx: &Context, string: &Str, mode: i64, encoding: Encoding) -> Str {
    if encoding == UTF8 && mode % 4 != MB_CASE_TITLE && string.is_ascii() {
        return if mode % 4 == MB_CASE_UPPER { strtoupper(string) } else { strtolower(string) };
    }
    if encoding == UTF8
        && matches!(mode, MB_CASE_UPPER | MB_CASE_LOWER)
        && let Some(changed) = change_alphabets(string, mode == MB_CASE_UPPER)
    {
        return changed;
    }
    let source = encoded(cx, &encoding.to_utf8(string), UTF8);
    let source = source.lossy();
    let changed = match mode {
        MB_CASE_UPPER => source.to_uppercase(),
        MB_CASE_LOWER => source.to_lowercase(),
        _ => {
            let (mut out, mut in_word) = (String::with_capacity(source.len()), false);
            for (at, mut character) in source.char_indices() {
                let next_letter = || source[at..].chars().skip(1).find(|&next| !is_case_ignorable(next));
                if character == 'Σ' && in_word && mode == MB_CASE_TITLE && !next_letter().is_some_and(is_cased) {
                    character = 'ς';
                }
                push_mapped(&mut out, character, if in_word && mode % 4 == MB_CASE_TITLE { mode - 1 } else { mode });
                if !is_case_ignorable(character) {
                    in_word = is_cased(character);
                }
            }
            out
        }
    };
    encoded(cx, changed.as_bytes(), encoding)
}

/// @php mb_convert_case(string $string, int $mode, ?string $encoding = null): string
pub fn mb_convert_case(cx: &Context, string: &Str, mode: i64, encoding: Option<&Str>) -> Result<Str> {
    let encoding = chosen(cx, 3, encoding)?;
    match mode {
        MB_CASE_UPPER..=MB_CASE_FOLD_SIMPLE => Ok(change_case(cx, string, mode, encoding)),
        _ => Err(invalid(cx, 2, "must be one of the MB_CASE_* constants")),
    }
}

/// @php mb_strtoupper(string $string, ?string $encoding = null): string
pub fn mb_strtoupper(cx: &Context, string: &Str, encoding: Option<&Str>) -> Result<Str> {
    Ok(change_case(cx, string, MB_CASE_UPPER, chosen(cx, 2, encoding)?))
}

/// @php mb_strtolower(string $string, ?string $encoding = null): string
pub fn mb_strtolower(cx: &Context, string: &Str, encoding: Option<&Str>) -> Result<Str> {
    Ok(change_case(cx, string, MB_CASE_LOWER, chosen(cx, 2, encoding)?))
}

fn change_first(cx: &Context, string: &Str, mode: i64, name: Option<&Str>) -> Result<Str> {
    let encoding = chosen(cx, 2, name)?;
    let first = mb_substr(cx, string, 0, Some(1), name)?;
    let changed = change_case(cx, &first, mode, encoding);
    Ok(if changed == first { string.clone() } else { Str::concat2(&changed, &mb_substr(cx, string, 1, None, name)?) })
}

/// @php mb_ucfirst(string $string, ?string $encoding = null): string
pub fn mb_ucfirst(cx: &Context, string: &Str, encoding: Option<&Str>) -> Result<Str> {
    change_first(cx, string, MB_CASE_TITLE, encoding)
}

/// @php mb_lcfirst(string $string, ?string $encoding = null): string
pub fn mb_lcfirst(cx: &Context, string: &Str, encoding: Option<&Str>) -> Result<Str> {
    change_first(cx, string, MB_CASE_LOWER, encoding)
}
