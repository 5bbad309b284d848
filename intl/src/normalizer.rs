//! The normal forms of Unicode.

use tine_runtime::library::invalid;
use tine_runtime::library::multibyte::case::{MB_CASE_FOLD, mb_convert_case};
use tine_runtime::{Context, Result, Str, Value};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// Unicode's `Default_Ignorable_Code_Point`.
pub(crate) fn is_ignorable(character: char) -> bool {
    matches!(
        u32::from(character),
        0xad | 0x34f | 0x61c | 0x115f..=0x1160 | 0x17b4..=0x17b5 | 0x180b..=0x180f | 0x200b..=0x200f
            | 0x202a..=0x202e | 0x2060..=0x206f | 0x3164 | 0xfe00..=0xfe0f | 0xfeff | 0xffa0 | 0xfff0..=0xfff8
            | 0x1bca0..=0x1bca3 | 0x1d173..=0x1d17a | 0xe0000..=0xe0fff
    )
}

pub(crate) fn folded(cx: &Context, text: &str) -> Result<String> {
    Ok(mb_convert_case(cx, &text.into(), MB_CASE_FOLD, Some(&"UTF-8".into()))?.lossy().into_owned())
}

/// @php normalizer_normalize(string $string, int $form = 16): string|false
/// @alias __tine_normalize
pub fn normalize(cx: &Context, string: &Str, form: i64) -> Result<Value> {
    if ![4, 8, 16, 32, 48].contains(&form) {
        return Err(invalid(cx, 2, "must be a a valid normalization form"));
    }
    let Ok(text) = str::from_utf8(string) else { return Ok(Value::FALSE) };
    if form != 48 && text.is_ascii() || form == 16 && is_nfc_quick(text.chars()) == IsNormalized::Yes {
        return Ok(string.into());
    }
    Ok(Value::from(match form {
        4 => text.nfd().collect::<String>(),
        8 => text.nfkd().collect(),
        16 => text.nfc().collect(),
        32 => text.nfkc().collect(),
        _ => {
            // Each character is mapped on its own, before any marks change places.
            let parts: String = text.chars().flat_map(|it| it.nfkd()).filter(|&it| !is_ignorable(it)).collect();
            folded(cx, &parts)?.nfkc().collect()
        }
    }))
}

/// @php normalizer_is_normalized(string $string, int $form = 16): bool
pub fn is_normalized(cx: &Context, string: &Str, form: i64) -> Result<bool> {
    Ok(normalize(cx, string, form)?.as_str() == Some(string))
}
