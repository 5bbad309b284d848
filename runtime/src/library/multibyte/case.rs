//! Unicode case mapping.

use std::sync::OnceLock;

use super::encoding::{Encoding, UTF8};
use super::text::mb_substr;
use super::{chosen, encoded, utf8};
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

/// Whether a sigma after `before` and `character` is final, which is how Rust tells what Unicode says of them.
fn ends_word(before: &str, character: char) -> bool {
    format!("{before}{character}Σ").to_lowercase().ends_with('ς')
}

fn is_cased(character: char) -> bool {
    character.is_lowercase() || character.is_uppercase() || character.to_lowercase().ne([character])
}

fn is_case_ignorable(character: char) -> bool {
    match character {
        '\'' | '.' | ':' | '^' | '`' => true,
        _ if character.is_ascii()
            || character.to_lowercase().ne(character.to_uppercase()) && character != '\u{345}' =>
        {
            false
        }
        _ => ends_word("A", character) && !ends_word("", character),
    }
}

/// Greek with an iota below, whose capital is one character in a title but two in upper case.
fn with_capital_iota(character: char) -> Option<char> {
    match character {
        '\u{1f80}'..='\u{1faf}' => char::from_u32(u32::from(character) | 8),
        'ᾳ' | 'ᾼ' => Some('ᾼ'),
        'ῃ' | 'ῌ' => Some('ῌ'),
        'ῳ' | 'ῼ' => Some('ῼ'),
        _ => None,
    }
}

fn push_mapped(out: &mut String, character: char, mode: i64) {
    let start = out.len();
    match (mode % 4, character) {
        (MB_CASE_UPPER, _) => out.extend(character.to_uppercase()),
        (MB_CASE_LOWER, _) => out.extend(character.to_lowercase()),
        (MB_CASE_FOLD, 'ı') | (MB_CASE_TITLE, '\u{10d0}'..='\u{10ff}') => out.push(character),
        // Cherokee folds to its capitals.
        (MB_CASE_FOLD, '\u{13a0}'..='\u{13fd}' | '\u{ab70}'..='\u{abbf}') => out.extend(character.to_uppercase()),
        (MB_CASE_FOLD, 'ẞ') => out.push_str("ss"),
        (MB_CASE_FOLD, _) => out.extend(character.to_uppercase().flat_map(char::to_lowercase)),
        _ if let Some(title) = title_digraph(character).or(with_capital_iota(character)) => out.push(title),
        (_, 'ŉ') => out.push_str("ʼN"),
        _ => {
            let mut upper = character.to_uppercase();
            out.extend(upper.next());
            out.extend(upper.flat_map(char::to_lowercase).map(|it| if it == 'ι' { '\u{345}' } else { it }));
        }
    }
    if mode >= MB_CASE_UPPER_SIMPLE && out[start..].chars().count() > 1 {
        out.truncate(start);
        out.push(match (mode, character) {
            (MB_CASE_UPPER_SIMPLE, _) => with_capital_iota(character).unwrap_or(character),
            (MB_CASE_LOWER_SIMPLE, 'İ') => 'i',
            (MB_CASE_FOLD_SIMPLE, '\u{1fd3}') => '\u{390}',
            (MB_CASE_FOLD_SIMPLE, '\u{1fe3}') => '\u{3b0}',
            (MB_CASE_FOLD_SIMPLE, 'ﬅ') => 'ﬆ',
            (MB_CASE_FOLD_SIMPLE, _) if character != 'İ' => character.to_lowercase().next().unwrap_or(character),
            _ => character,
        });
    }
}

/// Changes UTF-8, leaving a byte 0xff for each malformed sequence.
fn mapped(text: &[u8], mode: i64) -> Vec<u8> {
    let (mut out, mut buffer, mut in_word) = (Vec::with_capacity(text.len()), String::new(), false);
    let all: Vec<Option<char>> = utf8::chars(text).collect();
    let is_notable = |character: &&Option<char>| !character.is_some_and(is_case_ignorable);
    for (at, character) in all.iter().enumerate() {
        let Some(mut character) = *character else {
            out.push(0xff);
            continue;
        };
        let is_title = mode % 4 == MB_CASE_TITLE;
        let mode = if in_word && is_title { mode - 1 } else { mode };
        if character == 'Σ' && mode == MB_CASE_LOWER {
            let [before, after] = [all[..at].iter().rfind(is_notable), all[at + 1..].iter().find(is_notable)]
                .map(|neighbour| neighbour.is_some_and(|it| it.is_some_and(is_cased)));
            character = if before && !after { 'ς' } else { character };
        }
        buffer.clear();
        push_mapped(&mut buffer, character, mode);
        out.extend(buffer.bytes());
        if is_title && !is_case_ignorable(character) {
            in_word = is_cased(character);
        }
    }
    out
}

pub(super) fn simply_folded(text: &[u8]) -> Vec<u8> {
    if text.is_ascii() { text.to_ascii_lowercase() } else { mapped(text, MB_CASE_FOLD_SIMPLE) }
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

fn change_case(cx: &Context, string: &Str, mode: i64, encoding: Encoding) -> Str {
    if encoding == UTF8 && mode % 4 != MB_CASE_TITLE && string.is_ascii() {
        return if mode % 4 == MB_CASE_UPPER { strtoupper(string) } else { strtolower(string) };
    }
    if encoding == UTF8
        && matches!(mode, MB_CASE_UPPER | MB_CASE_LOWER)
        && let Some(changed) = change_alphabets(string, mode == MB_CASE_UPPER)
    {
        return changed;
    }
    let source = encoding.to_utf8(string);
    match (mode, simdutf8::basic::from_utf8(&source)) {
        (MB_CASE_UPPER, Ok(text)) => encoded(cx, text.to_uppercase().as_bytes(), encoding),
        (MB_CASE_LOWER, Ok(text)) => encoded(cx, text.to_lowercase().as_bytes(), encoding),
        _ => encoded(cx, &mapped(&source, mode), encoding),
    }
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
    Ok(if changed == first {
        string.clone()
    } else {
        Str::from_slices(&[&changed, &mb_substr(cx, string, 1, None, name)?])
    })
}

/// @php mb_ucfirst(string $string, ?string $encoding = null): string
pub fn mb_ucfirst(cx: &Context, string: &Str, encoding: Option<&Str>) -> Result<Str> {
    change_first(cx, string, MB_CASE_TITLE, encoding)
}

/// @php mb_lcfirst(string $string, ?string $encoding = null): string
pub fn mb_lcfirst(cx: &Context, string: &Str, encoding: Option<&Str>) -> Result<Str> {
    change_first(cx, string, MB_CASE_LOWER, encoding)
}
