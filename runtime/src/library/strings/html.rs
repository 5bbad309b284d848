//! HTML escaping, entities and tags.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::wide::len_before;
use super::{leading_digits, rewritten};
use crate::library::multibyte::utf8::first_char;
use crate::string::first_word;
use crate::{Arr, Context, Result, Str};

constants! {
    ENT_NOQUOTES = 0, ENT_COMPAT = 2, ENT_QUOTES = 3, ENT_IGNORE = 4, ENT_SUBSTITUTE = 8, ENT_DISALLOWED = 128,
    ENT_HTML401 = 0, ENT_XML1 = 16, ENT_XHTML = 32, ENT_HTML5 = 48, HTML_SPECIALCHARS = 0, HTML_ENTITIES = 1,
}

/// What a reference stands for: one character or two, or none for a surrogate.
type Meaning = [Option<char>; 2];

/// The named references of one HTML standard.
struct Entities {
    by_name: HashMap<&'static [u8], Meaning>,
    by_text: HashMap<String, &'static str>,
}

impl Entities {
    /// Reads `name=hex[+hex]` items. Where several names stand for one text, the last is the one written.
    fn parse(table: &'static str) -> Entities {
        let code = |hex: &str| u32::from_str_radix(hex, 16).ok().and_then(char::from_u32);
        let items = table.split_whitespace().filter_map(|item| item.split_once('='));
        let items = items.map(|(name, codes)| (name, codes.split('+').filter_map(code).collect::<String>()));
        Entities {
            by_name: items
                .clone()
                .map(|(name, text)| (name.as_bytes(), [0, 1].map(|index| text.chars().nth(index))))
                .collect(),
            by_text: items.map(|(name, text)| (text, name)).collect(),
        }
    }
}

static HTML4: LazyLock<Entities> = LazyLock::new(|| Entities::parse(include_str!("entities4.txt")));
static HTML5: LazyLock<Entities> = LazyLock::new(|| Entities::parse(include_str!("entities5.txt")));
static XML: LazyLock<Entities> = LazyLock::new(|| Entities::parse("quot=22 amp=26 apos=27 lt=3c gt=3e"));

#[derive(Clone, Copy, PartialEq)]
enum Charset {
    Utf8,
    Latin1,
    SingleByte(&'static encoding_rs::Encoding),
}

impl Charset {
    /// A byte that the charset leaves out is a non-character.
    fn decode(self, byte: u8) -> char {
        let Charset::SingleByte(encoding) = self else { return byte.into() };
        let character = encoding.decode_without_bom_handling(&[byte]).0.chars().next().unwrap_or_default();
        if ('\u{80}'..'\u{a0}').contains(&character) && encoding.name().starts_with("windows") {
            '\u{ffff}'
        } else {
            character
        }
    }

    /// For a single-byte charset.
    fn encode(self, character: char) -> Option<u8> {
        match u8::try_from(character) {
            Ok(byte) if self.decode(byte) == character => Some(byte),
            _ => (0x80..=0xff).find(|&byte| self.decode(byte) == character && character != '\u{ffff}'),
        }
    }
}

#[derive(Clone, Copy)]
struct Rules {
    flags: i64,
    charset: Charset,
    /// All named references, rather than the five special characters.
    all: bool,
}

impl Rules {
    fn new(cx: &Context, flags: i64, encoding: Option<&Str>, all: bool) -> Result<Rules> {
        let name = encoding.map_or(&[][..], |name| name);
        let charset = match &name.to_ascii_lowercase()[..] {
            b"" | b"utf-8" => Charset::Utf8,
            b"iso-8859-1" | b"iso8859-1" => Charset::Latin1,
            b"iso-8859-15" | b"iso8859-15" => Charset::SingleByte(encoding_rs::ISO_8859_15),
            b"iso-8859-5" | b"iso8859-5" => Charset::SingleByte(encoding_rs::ISO_8859_5),
            b"cp1251" | b"windows-1251" | b"win-1251" => Charset::SingleByte(encoding_rs::WINDOWS_1251),
            b"cp1252" | b"windows-1252" | b"1252" => Charset::SingleByte(encoding_rs::WINDOWS_1252),
            b"koi8-r" | b"koi8-ru" | b"koi8r" => Charset::SingleByte(encoding_rs::KOI8_R),
            b"cp866" | b"866" | b"ibm866" => Charset::SingleByte(encoding_rs::IBM866),
            b"macroman" => Charset::SingleByte(encoding_rs::MACINTOSH),
            b"big5" | b"950" | b"big5-hkscs" | b"gb2312" | b"936" | b"shift_jis" | b"sjis" | b"932" | b"sjis-win"
            | b"cp932" | b"euc-jp" | b"eucjp" | b"eucjp-win" => {
                return Err(cx.error(format_args!(
                    "{}(): Tine does not support the charset {}",
                    cx.function_name(),
                    name.escape_ascii()
                )));
            }
            _ => cx
                .warn_in_function(format_args!("Charset \"{}\" is not supported, assuming UTF-8", name.escape_ascii()))
                .map(|()| Charset::Utf8)?,
        };
        Ok(Rules { flags, charset, all: all && flags & ENT_HTML5 != ENT_XML1 })
    }

    fn standard(self) -> i64 {
        self.flags & ENT_HTML5
    }

    fn entities(self) -> &'static Entities {
        match self.standard() {
            ENT_HTML5 => &HTML5,
            ENT_XML1 => &XML,
            _ => &HTML4,
        }
    }

    fn skips_quote(self, byte: u8) -> bool {
        (byte == b'\'' && self.flags & 1 == 0) || (byte == b'"' && self.flags & 2 == 0)
    }

    #[inline]
    fn special(self, byte: u8) -> Option<&'static str> {
        match byte {
            b'&' => Some("&amp;"),
            b'<' => Some("&lt;"),
            b'>' => Some("&gt;"),
            _ if self.skips_quote(byte) => None,
            b'"' => Some("&quot;"),
            b'\'' if self.standard() == ENT_HTML401 || (self.all && self.standard() == ENT_XHTML) => Some("&#039;"),
            b'\'' => Some("&apos;"),
            _ => None,
        }
    }

    fn allows(self, character: char) -> bool {
        let code = u32::from(character);
        match (self.standard(), code) {
            (_, 9 | 10 | 13 | 0x20..=0x7e) | (ENT_HTML5, 12) | (ENT_HTML401, 0xa0..) => true,
            (ENT_HTML5, 0xa0..) => code & 0xfffe != 0xfffe && !(0xfdd0..=0xfdef).contains(&code),
            (ENT_XML1 | ENT_XHTML, 0x7f..) => !matches!(code, 0xfffe | 0xffff),
            _ => false,
        }
    }

    /// For a numeric one; `None` is a surrogate.
    fn allows_reference(self, character: Option<char>) -> bool {
        match self.standard() {
            ENT_HTML401 => true,
            ENT_HTML5 => character.is_none_or(|character| character != '\r' && self.allows(character)),
            _ => character.is_some_and(|character| self.allows(character)),
        }
    }

    /// The reference at the start of `text`: what it stands for, and its length.
    fn reference(self, text: &[u8]) -> Option<(Meaning, usize)> {
        let (meaning, len) = if let [_, b'#', digits @ ..] = text {
            let hex = usize::from(matches!(digits.first(), Some(b'x' | b'X')));
            let (code @ ..=0x10ffff, len @ 1..) =
                leading_digits(&digits[hex..], if hex > 0 { 16 } else { 10 }, usize::MAX)
            else {
                return None;
            };
            ([char::from_u32(code as u32), None], 2 + hex + len)
        } else {
            let name = &text[1..][..text[1..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count()];
            let entities = || if name == b"apos" && self.standard() == ENT_XHTML { &XML } else { self.entities() };
            let meaning = match name {
                b"amp" => [Some('&'), None],
                b"lt" => [Some('<'), None],
                b"gt" => [Some('>'), None],
                b"quot" => [Some('"'), None],
                _ => *entities().by_name.get(name)?,
            };
            (meaning, 1 + name.len())
        };
        (text.get(len) == Some(&b';')).then_some((meaning, len + 1))
    }

    fn first_char(self, text: &[u8]) -> Option<(char, usize)> {
        if self.charset != Charset::Utf8 {
            text.first().map(|&byte| (self.charset.decode(byte), 1))
        } else {
            first_char(text).ok().map(|first| (first, first.len_utf8()))
        }
    }

    /// The name for the one or two characters that `text` starts with, and their length.
    fn name_for(self, text: &[u8]) -> Option<(&'static str, usize)> {
        let (first, len) = self.first_char(text).filter(|_| self.all && !self.skips_quote(text[0]))?;
        let names = &self.entities().by_text;
        let pair = self.first_char(&text[len..]).filter(|_| self.standard() == ENT_HTML5);
        let pair = pair.and_then(|(second, more)| Some((*names.get(&String::from_iter([first, second]))?, len + more)));
        pair.or_else(|| Some((*names.get(&*first.encode_utf8(&mut [0; 4]))?, len)))
    }

    fn escape(self, string: &Str, double_encode: bool) -> Str {
        static NOTABLE: [bool; 256] = {
            let (mut table, mut byte) = ([true; 256], 0);
            while byte < 128 {
                table[byte] = matches!(byte as u8, b'&' | b'<' | b'>' | b'"' | b'\'');
                byte += 1;
            }
            table
        };
        let every_byte = self.flags & ENT_DISALLOWED != 0 || (self.all && self.standard() == ENT_HTML5);
        let mut valid = true;
        let escaped = rewritten(
            string,
            |byte| NOTABLE[usize::from(byte)] || every_byte,
            |out, rest| {
                if !double_encode
                    && rest[0] == b'&'
                    && let Some(([first, _], len)) = self.reference(rest)
                    && (self.flags & ENT_DISALLOWED == 0 || rest[1] != b'#' || self.allows_reference(first))
                {
                    out.append(&rest[..len]);
                    return len;
                }
                if self.all
                    && let Some((name, len)) = self.name_for(rest)
                {
                    write!(out, "&{name};");
                    return len;
                }
                if let Some(reference) = self.special(rest[0]) {
                    out.push_str(reference);
                    return 1;
                }
                let replacement = if self.charset == Charset::Utf8 { "\u{fffd}" } else { "&#xFFFD;" };
                let Some((character, len)) = self.first_char(rest) else {
                    out.push_str(if self.flags & ENT_IGNORE == 0 { replacement } else { "" });
                    valid &= self.flags & (ENT_IGNORE | ENT_SUBSTITUTE) != 0;
                    return crate::library::multibyte::utf8::malformed_len(rest);
                };
                let is_unchecked = matches!(self.charset, Charset::SingleByte(_))
                    && if self.all { character == '\u{ffff}' } else { rest[0] > b'}' };
                out.append(if self.flags & ENT_DISALLOWED == 0 || is_unchecked || self.allows(character) {
                    &rest[..len]
                } else {
                    replacement.as_bytes()
                });
                len
            },
        );
        if valid { escaped } else { Str::empty() }
    }

    fn unescape(self, string: &Str) -> Str {
        rewritten(
            string,
            |byte| byte == b'&',
            |out, rest| {
                let usual = match rest {
                    [_, b'a', b'm', b'p', b';', ..] => Some((b'&', 5)),
                    [_, b'l', b't', b';', ..] => Some((b'<', 4)),
                    [_, b'g', b't', b';', ..] => Some((b'>', 4)),
                    [_, b'q', b'u', b'o', b't', b';', ..] if !self.skips_quote(b'"') => Some((b'"', 6)),
                    _ => None,
                };
                if let Some((byte, len)) = usual {
                    out.push(byte);
                    return len;
                }
                let wanted = |character: char| {
                    let numeric_return = character == '\r' && rest[1] == b'#' && self.standard() == ENT_HTML5;
                    let is_special = matches!(character, '&' | '<' | '>' | '"' | '\'');
                    let is_decoded = if is_special { !self.skips_quote(character as u8) } else { self.all };
                    let fits = || self.charset == Charset::Utf8 || self.charset.encode(character).is_some();
                    is_decoded && self.allows(character) && fits() && !numeric_return
                };
                let found = self.reference(rest).filter(|([first, second], _)| {
                    first.is_some_and(wanted)
                        && second.is_none_or(|second| self.charset == Charset::Utf8 && self.all && self.allows(second))
                });
                let (meaning, len) = found.unwrap_or(([Some('&'), None], 1));
                for character in meaning.into_iter().flatten() {
                    match self.charset {
                        _ if character.is_ascii() => out.push(character as u8),
                        Charset::Utf8 => out.push_char(character),
                        charset => out.push(charset.encode(character).unwrap_or(b'?')),
                    }
                }
                len
            },
        )
    }
}

/// @php htmlspecialchars(string $string, int $flags = ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401, ?string $encoding = null, bool $double_encode = true): string
pub fn htmlspecialchars(
    cx: &Context,
    string: &Str,
    flags: i64,
    encoding: Option<&Str>,
    double_encode: bool,
) -> Result<Str> {
    if double_encode && encoding.is_none_or(|name| name.eq_ignore_ascii_case(b"utf-8")) {
        return Ok(escape_utf8(string, flags));
    }
    Ok(Rules::new(cx, flags, encoding.filter(|_| !string.is_empty()), false)?.escape(string, double_encode))
}

/// @special htmlspecialchars(string $string, int $flags = ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401): string
pub fn escape_utf8(string: &Str, flags: i64) -> Str {
    const fn padded(reference: &[u8]) -> ([u8; 8], usize) {
        (first_word(reference).to_le_bytes(), reference.len())
    }
    /// By the lowest five bits of the character.
    static REFERENCES: [([u8; 8], usize); 32] = {
        let mut table = [padded(b""); 32];
        table[b'&' as usize % 32] = padded(b"&amp;");
        table[b'<' as usize % 32] = padded(b"&lt;");
        table[b'>' as usize % 32] = padded(b"&gt;");
        table[b'"' as usize % 32] = padded(b"&quot;");
        table[b'\'' as usize % 32] = padded(b"&#039;");
        table
    };
    let generally = || Rules { flags, charset: Charset::Utf8, all: false }.escape(string, true);
    if flags & ENT_DISALLOWED != 0 || flags & 1 != 0 && flags & ENT_HTML5 != ENT_HTML401 {
        return generally();
    }
    // A quote that stays as it is gives its place to a second ampersand.
    let special =
        [b'&', b'<', b'>', if flags & 2 == 0 { b'&' } else { b'"' }, if flags & 1 == 0 { b'&' } else { b'\'' }];
    let is_special = move |byte| super::is_any(byte, &special);
    let start = len_before(string, move |byte| is_special(byte) | !byte.is_ascii());
    if start == string.len() {
        return string.clone();
    }
    if len_before(string, |byte| !byte.is_ascii()) < string.len() && simdutf8::basic::from_utf8(string).is_err() {
        return generally();
    }
    rewritten(string, is_special, |out, rest| {
        let (reference, len) = REFERENCES[usize::from(rest[0] % 32)];
        out.append_first(reference, len);
        1
    })
}

/// @php htmlentities(string $string, int $flags = ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401, ?string $encoding = null, bool $double_encode = true): string
pub fn htmlentities(
    cx: &Context,
    string: &Str,
    flags: i64,
    encoding: Option<&Str>,
    double_encode: bool,
) -> Result<Str> {
    Ok(Rules::new(cx, flags, encoding.filter(|_| !string.is_empty()), true)?.escape(string, double_encode))
}

/// @php htmlspecialchars_decode(string $string, int $flags = ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401): string
pub fn htmlspecialchars_decode(string: &Str, flags: i64) -> Str {
    Rules { flags, charset: Charset::Utf8, all: false }.unescape(string)
}

/// @php html_entity_decode(string $string, int $flags = ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401, ?string $encoding = null): string
pub fn html_entity_decode(cx: &Context, string: &Str, flags: i64, encoding: Option<&Str>) -> Result<Str> {
    Ok(Rules { all: true, ..Rules::new(cx, flags, encoding.filter(|_| string.contains(&b'&')), true)? }
        .unescape(string))
}

/// @php get_html_translation_table(int $table = HTML_SPECIALCHARS, int $flags = ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401, string $encoding = "UTF-8"): array
pub fn get_html_translation_table(cx: &Context, table: i64, flags: i64, encoding: &Str) -> Result<Arr> {
    let rules = Rules::new(cx, flags, Some(encoding), table != HTML_SPECIALCHARS)?;
    let named = if rules.all { rules.entities() } else { &XML };
    let encoded = |text: &str| match rules.charset {
        Charset::Utf8 => Some(text.as_bytes().to_vec()),
        // PHP cuts the second character of a pair to a byte here.
        Charset::Latin1 if text.chars().next()? <= '\u{ff}' => Some(text.chars().map(|it| it as u8).collect()),
        charset => text.chars().map(|character| charset.encode(character)).collect(),
    };
    let entry = |(text, name): (&String, &&'static str)| {
        Some((encoded(text)?, Some(*name).filter(|_| text.chars().count() > 1)))
    };
    let mut texts: Vec<_> = named.by_text.iter().filter_map(entry).chain([(b"'".to_vec(), None)]).collect();
    texts.sort_unstable();
    let mut result = Arr::new();
    for (text, pair_name) in texts.into_iter().filter(|(text, _)| !rules.skips_quote(text[0])) {
        let text = Str::new(&text);
        let reference = pair_name.map_or_else(|| rules.escape(&text, true), |name| format!("&{name};").into());
        result.insert((&text).into(), reference.into());
    }
    Ok(result)
}
