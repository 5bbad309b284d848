//! Character encodings, and conversion between them through UTF-8.

use std::borrow::Cow;
use std::sync::LazyLock;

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

const OWN: [Encoding; 17] = [
    UTF8,
    ASCII,
    Encoding { name: "7bit", form: Form::Bytes(0x7f) },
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

/// PHP's names for the encodings that `encoding_rs` has, with its label after `=` if that is another.
const LEGACY: &str = "Windows-1251 Windows-1252 Windows-1254 CP866 KOI8-R KOI8-U ISO-8859-2 ISO-8859-3 ISO-8859-4 \
    ISO-8859-5 ISO-8859-6 ISO-8859-7 ISO-8859-8 ISO-8859-9 ISO-8859-10 ISO-8859-13 ISO-8859-14 ISO-8859-15 ISO-8859-16 \
    SJIS CP932=sjis SJIS-win=sjis EUC-JP CP51932=euc-jp EUC-KR UHC=euc-kr GB18030 CP936=gbk EUC-CN=gbk BIG-5=big5";

/// Each line has an encoding and its other names, but for ISO 8859's `ISO8859-N`.
const ALIASES: &str = "UTF-8 utf8
ASCII ANSI_X3.4-1968 iso-ir-6 ANSI_X3.4-1986 ISO_646.irv:1991 US-ASCII ISO646-US us IBM367 IBM-367 cp367 csASCII
8bit binary\nUTF-16 utf16\nUTF-32 utf32
UCS-2 ISO-10646-UCS-2 UCS2 UNICODE\nUCS-2BE byte2be\nUCS-2LE byte2le
UCS-4 ISO-10646-UCS-4 UCS4\nUCS-4BE byte4be\nUCS-4LE byte4le
ISO-8859-1 latin1\nISO-8859-2 latin2\nISO-8859-3 latin3\nISO-8859-4 latin4\nISO-8859-5 cyrillic\nISO-8859-6 arabic
ISO-8859-7 greek\nISO-8859-8 hebrew\nISO-8859-9 latin5\nISO-8859-10 latin6\nISO-8859-14 latin8
Windows-1251 CP1251 CP-1251 WINDOWS-1251\nWindows-1252 cp1252\nWindows-1254 CP1254 CP-1254 WINDOWS-1254
CP866 CP-866 IBM866 IBM-866\nKOI8-R KOI8R\nKOI8-U KOI8U
SJIS x-sjis SHIFT-JIS\nCP932 MS932 Windows-31J MS_Kanji\nSJIS-win SJIS-ms SJIS-open
EUC-JP EUC EUC_JP eucJP x-euc-jp\nCP51932 cp51932\nEUC-KR EUC_KR eucKR x-euc-kr\nUHC CP949
GB18030 gb-18030 gb-18030-2000\nCP936 CP-936 GBK\nEUC-CN CN-GB EUC_CN eucCN x-euc-cn gb2312
BIG-5 CN-BIG5 BIG-FIVE BIGFIVE";

/// Where JIS X 0208 has another character than Microsoft and the web: theirs, and its own.
const JIS: [(char, char); 6] = [('～', '〜'), ('∥', '‖'), ('－', '−'), ('￠', '¢'), ('￡', '£'), ('￢', '¬')];

static ALL: LazyLock<Vec<Encoding>> = LazyLock::new(|| {
    let legacy = |entry: &'static str| {
        let (name, label) = entry.split_once('=').unwrap_or((entry, entry));
        Some(Encoding { name, form: Form::Legacy(encoding_rs::Encoding::for_label(label.as_bytes())?) })
    };
    crate::alloc::lasting(|| OWN.into_iter().chain(LEGACY.split(' ').filter_map(legacy)).collect())
});

impl Encoding {
    pub(crate) fn all() -> impl Iterator<Item = Encoding> {
        ALL.iter().copied()
    }

    pub(crate) fn named(name: &[u8]) -> Option<Encoding> {
        let is_it = |known: &str| name.eq_ignore_ascii_case(known.as_bytes());
        let by_other_name =
            |encoding: &Encoding| is_it(encoding.mime_name()) || encoding.aliases().any(|it| is_it(&it));
        Encoding::all().find(|encoding| is_it(encoding.name)).or_else(|| Encoding::all().find(by_other_name))
    }

    pub(crate) fn aliases(self) -> impl Iterator<Item = Cow<'static, str>> {
        let listed = ALIASES.lines().find_map(|line| line.strip_prefix(self.name)?.strip_prefix(' '));
        let short = self.name.strip_prefix("ISO-").map(|rest| format!("ISO{rest}").into());
        short.into_iter().chain(listed.into_iter().flat_map(|names| names.split(' ').map(Cow::from)))
    }

    pub(crate) fn mime_name(self) -> &'static str {
        match self.name {
            "ASCII" => "US-ASCII",
            "SJIS" | "CP932" | "SJIS-win" => "Shift_JIS",
            "EUC-CN" => "CN-GB",
            "BIG-5" => "BIG5",
            name => name,
        }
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
            Form::Legacy(_) if self.name == "ISO-8859-9" => text.iter().for_each(|&byte| push(Some(turkish(byte)))),
            Form::Legacy(legacy) => {
                let (decoded, _) = legacy.decode_without_bom_handling(text);
                let is_real = |&character: &char| character != char::REPLACEMENT_CHARACTER && !self.lacks(character);
                let own = |web: char| self.variants().iter().find(|pair| pair.0 == web).map_or(web, |pair| pair.1);
                decoded.chars().for_each(|character| push(Some(character).filter(is_real).map(own)));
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

    /// The web's characters, and those that this encoding has in their place.
    fn variants(self) -> &'static [(char, char)] {
        match self.name {
            "SJIS" | "EUC-JP" => &JIS,
            "KOI8-U" => &[('ў', '╝'), ('Ў', '╬')],
            _ => &[],
        }
    }

    /// The web fills the gaps of some code pages with controls, and takes national standards with vendors' additions.
    fn lacks(self, character: char) -> bool {
        let Form::Legacy(legacy) = self.form else { return false };
        let bytes = || legacy_bytes(legacy, character).0;
        match self.name {
            _ if character.is_ascii() => false,
            "Windows-1251" | "Windows-1254" => ('\u{80}'..'\u{a0}').contains(&character),
            "CP932" | "SJIS-win" => character == '\u{80}',
            "SJIS" => matches!(bytes()[0], 0 | 0x80 | 0x87 | 0xed..),
            "EUC-JP" => matches!(bytes()[0], 0xad | 0xf9..),
            "EUC-KR" => bytes()[..2].iter().any(|&byte| byte < 0xa1),
            "EUC-CN" => !matches!(bytes(), [0xa1..=0xf7, 0xa1..=0xff, ..]),
            _ => false,
        }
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
            Form::Legacy(_) if self.name == "ISO-8859-9" => {
                let candidates = u8::try_from(character).into_iter().chain(TURKISH.map(|letter| letter.0));
                return candidates
                    .into_iter()
                    .find(|&byte| turkish(byte) == character)
                    .map(|byte| out.push(byte))
                    .is_some();
            }
            Form::Legacy(_) if self.name == "KOI8-U" && matches!(character, 'ў' | 'Ў') => return false,
            Form::Legacy(legacy) => {
                let character =
                    self.variants().iter().find(|pair| pair.1 == character).map_or(character, |pair| pair.0);
                let (bytes, len) = legacy_bytes(legacy, character);
                return (len > 0 && !self.lacks(character)).then(|| out.append(&bytes[..len])).is_some();
            }
        }
        true
    }
}

/// The bytes, and how many there are: none if it lacks the character.
fn legacy_bytes(legacy: &'static encoding_rs::Encoding, character: char) -> ([u8; 8], usize) {
    let (mut source, mut bytes) = ([0; 4], [0; 8]);
    let source = character.encode_utf8(&mut source);
    let (_, _, len) = legacy.new_encoder().encode_from_utf8_without_replacement(source, &mut bytes, true);
    (bytes, len)
}

/// Where ISO 8859-9 differs from Latin-1. The web takes its name for Windows-1254.
const TURKISH: [(u8, char); 6] = [(0xd0, 'Ğ'), (0xdd, 'İ'), (0xde, 'Ş'), (0xf0, 'ğ'), (0xfd, 'ı'), (0xfe, 'ş')];

fn turkish(byte: u8) -> char {
    TURKISH.iter().find(|letter| letter.0 == byte).map_or(byte.into(), |letter| letter.1)
}
