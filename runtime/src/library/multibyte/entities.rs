//! `HTML-ENTITIES`, which mbstring treats as an encoding, from and to UTF-8.

use crate::library::strings::html::{ENT_QUOTES, html_entity_decode, htmlentities};
use crate::library::strings::leading_digits;
use crate::{Context, Str};

/// Whatever is not ASCII gets its name in HTML 4, or its number.
pub(super) fn encoded(cx: &Context, text: &Str) -> Str {
    let mut out = Str::with_capacity(text.len());
    for character in text.lossy().chars() {
        let alone = || Str::from(&*character.encode_utf8(&mut [0; 4]));
        match (!character.is_ascii()).then(|| htmlentities(cx, &alone(), 0, Some(&"UTF-8".into()), true)) {
            None => out.push_char(character),
            Some(Ok(name)) if name.is_ascii() => out.append(&name),
            Some(_) => write!(out, "&#{};", u32::from(character)),
        }
    }
    out
}

/// The other bytes are Latin-1.
pub(super) fn decoded(cx: &Context, text: &Str) -> Str {
    let meaning = |entity: &[u8]| {
        let (base, digits) = match &entity[1..entity.len() - 1] {
            [b'#', b'x' | b'X', digits @ ..] => (16, digits),
            [b'#', digits @ ..] => (10, digits),
            _ => return html_entity_decode(cx, &Str::new(entity), ENT_QUOTES, Some(&"UTF-8".into())).ok(),
        };
        let (code, len) = leading_digits(digits, base, usize::MAX);
        let character = char::from_u32(code.try_into().ok()?).filter(|_| len > 0 && len == digits.len())?;
        Some(Str::from(&*character.encode_utf8(&mut [0; 4])))
    };
    let (mut out, mut rest) = (Str::with_capacity(text.len()), &text[..]);
    while let [first, after @ ..] = rest {
        let is_inside = |byte: &&u8| *first == b'&' && (byte.is_ascii_alphanumeric() || **byte == b'#');
        let entity = rest.get(..after.iter().take_while(is_inside).count() + 2);
        let entity = entity.filter(|entity| *first == b'&' && entity.ends_with(b";"));
        rest = match entity.and_then(|entity| Some((meaning(entity)?, entity.len()))) {
            Some((character, len)) => {
                out.append(&character);
                &rest[len..]
            }
            None => {
                out.push_char((*first).into());
                after
            }
        };
    }
    out
}
