//! Character encodings, and conversion between them through UTF-8.

use std::borrow::Cow;

use super::utf8;
use crate::Str;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Encoding {
    pub(crate) name: &'static str,
    pub(crate) form: Form,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Utf8,
    /// One byte per code point, up to this one.
    Bytes(u8),
    /// Code units of this many bytes, big-endian unless `little`; without a stated order a byte order mark decides.
    Units {
        width: usize,
        little: Option<bool>,
    },
    Legacy(&'static encoding_rs::Encoding),
}

const fn units(name: &'static str, width: usize, little: Option<bool>) -> Encoding {
    Encoding { name, form: Form::Units { width, little } }
}

pub(crate) const UTF8: Encoding = Encoding { name: "UTF-8", form: Form::Utf8 };
pub(crate) const ASCII: Encoding = Encoding { name: "ASCII", form: Form::Bytes(0x7f) };

const OWN: [Encoding; 16] = [
    UTF8,
    ASCII,
    Encoding { name: "8bit", form: Form::Bytes(0xff) },
    Encoding { name: "ISO-8859-1", form: Form::Bytes(0xff) },
    units("UTF-16", 2, None),
    units("UTF-16BE", 2, Some(false)),
    units("UTF-16LE", 2, Some(true)),
    units("UCS-2", 2, None),
    units("UCS-2BE", 2, Some(false)),
    units("UCS-2LE", 2, Some(true)),
    units("UTF-32", 4, None),
    units("UTF-32BE", 4, Some(false)),
    units("UTF-32LE", 4, Some(true)),
    units("UCS-4", 4, None),
    units("UCS-4BE", 4, Some(false)),
    units("UCS-4LE", 4, Some(true)),
];

/// PHP's names for the encodings that `encoding_rs` has under the same label.
const LEGACY: &str = "Windows-1251 Windows-1252 Windows-1254 CP866 KOI8-R KOI8-U ISO-8859-2 ISO-8859-3 ISO-8859-4 \
    ISO-8859-5 ISO-8859-6 ISO-8859-7 ISO-8859-8 ISO-8859-10 ISO-8859-13 ISO-8859-14 ISO-8859-15 ISO-8859-16 SJIS EUC-JP \
    EUC-KR GB18030 GBK Big5";

impl Encoding {
    pub(crate) fn all() -> impl Iterator<Item = Encoding> {
        let legacy = |name: &'static str| {
            Some(Encoding { name, form: Form::Legacy(encoding_rs::Encoding::for_label(name.as_bytes())?) })
        };
        OWN.into_iter().chain(LEGACY.split(' ').filter_map(legacy))
    }

    pub(crate) fn named(name: &[u8]) -> Option<Encoding> {
        const ALIASES: [(&str, &str); 7] = [
            ("utf8", "UTF-8"),
            ("us-ascii", "ASCII"),
            ("binary", "8bit"),
            ("latin1", "ISO-8859-1"),
            ("iso8859-1", "ISO-8859-1"),
            ("utf16", "UTF-16"),
            ("utf32", "UTF-32"),
        ];
        let own = |name: &[u8]| OWN.into_iter().find(|encoding| name.eq_ignore_ascii_case(encoding.name.as_bytes()));
        let alias = || own(ALIASES.iter().find(|(alias, _)| name.eq_ignore_ascii_case(alias.as_bytes()))?.1.as_bytes());
        own(name).or_else(alias).or_else(|| {
            // The web treats ISO-8859-9 as Windows-1254, which PHP does not.
            let form = Form::Legacy(encoding_rs::Encoding::for_label(name).filter(|_| !name.ends_with(b"8859-9"))?);
            Encoding::all().find(|encoding| encoding.form == form)
        })
    }

    pub(crate) fn is_single_byte(self) -> bool {
        matches!(self.form, Form::Bytes(_)) || matches!(self.form, Form::Legacy(legacy) if legacy.is_single_byte())
    }

    /// The bytes of a character, if all take the same number.
    #[inline]
    pub(crate) fn fixed_width(self) -> Option<usize> {
        match self.form {
            Form::Utf8 => None,
            Form::Units { width, .. } => Some(width).filter(|_| !self.name.starts_with("UTF-16")),
            _ => self.is_single_byte().then_some(1),
        }
    }

    /// The text as UTF-8, with a malformed sequence wherever it has one.
    #[inline]
    pub(crate) fn to_utf8(self, text: &[u8]) -> Cow<'_, [u8]> {
        if matches!(self.form, Form::Utf8) { text.into() } else { self.transcoded(text).into() }
    }

    pub(super) fn transcoded(self, text: &[u8]) -> Vec<u8> {
        let mut out = Vec::with_capacity(text.len());
        let mut push = |character: Option<char>| match character {
            Some(character) => out.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            None => out.push(0xff),
        };
        match self.form {
            Form::Utf8 => utf8::chars(text).for_each(push),
            Form::Bytes(last) => text.iter().for_each(|&byte| push((byte <= last).then_some(byte.into()))),
            Form::Legacy(legacy) => {
                let (decoded, _) = legacy.decode_without_bom_handling(text);
                let is_real = |&character: &char| character != char::REPLACEMENT_CHARACTER && !self.lacks(character);
                decoded.chars().for_each(|character| push(Some(character).filter(is_real)));
            }
            Form::Units { width, little } => {
                let unit = |bytes: &[u8], little: bool| {
                    let shifted = |unit: u32, &byte: &u8| unit << 8 | u32::from(byte);
                    if little { bytes.iter().rev().fold(0, shifted) } else { bytes.iter().fold(0, shifted) }
                };
                let marked = [false, true].into_iter().find(|&order| {
                    little.is_none() && text.get(..width).is_some_and(|first| unit(first, order) == 0xfeff)
                });
                let units = text
                    .chunks_exact(width)
                    .skip(marked.iter().count())
                    .map(|bytes| unit(bytes, little.or(marked) == Some(true)));
                match width {
                    2 => char::decode_utf16(units.map(|unit| unit as u16)).for_each(|character| push(character.ok())),
                    _ => units.for_each(|unit| push(char::from_u32(unit))),
                }
                if !text.len().is_multiple_of(width) {
                    push(None);
                }
            }
        }
        out
    }

    /// The web fills the gaps of these code pages with controls.
    fn lacks(self, character: char) -> bool {
        ('\u{80}'..'\u{a0}').contains(&character) && matches!(self.name, "Windows-1251" | "Windows-1254")
    }

    /// Appends a character; false if this encoding lacks it.
    pub(crate) fn push(self, out: &mut Str, character: char) -> bool {
        match self.form {
            Form::Utf8 => out.push_char(character),
            Form::Bytes(last) if character <= last.into() => out.push(character as u8),
            Form::Bytes(_) => return false,
            Form::Units { .. } if character > '\u{ffff}' && self.name.starts_with("UCS-2") => return false,
            Form::Units { width, little } => {
                let mut push_unit = |unit: u32| match little {
                    Some(true) => out.append(&unit.to_le_bytes()[..width]),
                    _ => out.append(&unit.to_be_bytes()[4 - width..]),
                };
                match width {
                    2 => character.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| push_unit(unit.into())),
                    _ => push_unit(character.into()),
                }
            }
            Form::Legacy(_) if self.lacks(character) => return false,
            Form::Legacy(legacy) => {
                let (mut source, mut bytes) = ([0; 4], [0; 8]);
                let source = character.encode_utf8(&mut source);
                let (_, _, len) = legacy.new_encoder().encode_from_utf8_without_replacement(source, &mut bytes, true);
                out.append(&bytes[..len]);
                return len > 0;
            }
        }
        true
    }
}
