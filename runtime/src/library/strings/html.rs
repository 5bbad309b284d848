//! HTML escaping, entities and tags.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::{before_nul, leading_digits, rewritten};
use crate::convert::{is_space, to_str};
use crate::library::multibyte::utf8::first_char;
use crate::{Arr, Context, Result, Str, Value};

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

#[derive(Clone, Copy)]
struct Rules {
    flags: i64,
    /// ISO-8859-1 rather than UTF-8.
    latin1: bool,
    /// All named references, rather than the five special characters.
    all: bool,
}

impl Rules {
    fn new(cx: &Context, flags: i64, encoding: Option<&Str>, all: bool) -> Result<Rules> {
        let name = encoding.map_or(&[][..], |name| name);
        let latin1 = match &name.to_ascii_lowercase()[..] {
            b"" | b"utf-8" => false,
            b"iso-8859-1" | b"iso8859-1" => true,
            // Other single-byte charsets agree with it on the special characters.
            b"iso-8859-15" | b"iso-8859-5" | b"cp1251" | b"windows-1251" | b"cp1252" | b"windows-1252" | b"koi8-r"
            | b"cp866"
                if !all =>
            {
                true
            }
            b"iso-8859-15" | b"iso-8859-5" | b"cp1251" | b"windows-1251" | b"cp1252" | b"windows-1252" | b"koi8-r"
            | b"cp866" | b"big5" | b"gb2312" | b"shift_jis" | b"sjis" | b"euc-jp" | b"macroman" => {
                return Err(cx.error(format_args!(
                    "{}(): Tine does not support the charset {}",
                    cx.function_name(),
                    name.escape_ascii()
                )));
            }
            _ => cx
                .warn_in_function(format_args!("Charset \"{}\" is not supported, assuming UTF-8", name.escape_ascii()))
                .map(|()| false)?,
        };
        Ok(Rules { flags, latin1, all })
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
        if self.latin1 {
            text.first().map(|&byte| (byte.into(), 1))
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
                    && let Some((_, len)) = self.reference(rest)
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
                let replacement = if self.latin1 { "&#xFFFD;" } else { "\u{fffd}" };
                let Some((character, len)) = self.first_char(rest) else {
                    out.push_str(if self.flags & ENT_IGNORE == 0 { replacement } else { "" });
                    valid &= self.flags & (ENT_IGNORE | ENT_SUBSTITUTE) != 0;
                    return crate::library::multibyte::utf8::malformed_len(rest);
                };
                out.append(if self.flags & ENT_DISALLOWED == 0 || self.allows(character) {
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
                let wanted = |character: char| {
                    let numeric_return = character == '\r' && rest[1] == b'#' && self.standard() == ENT_HTML5;
                    let is_special = matches!(character, '&' | '<' | '>' | '"' | '\'');
                    let is_decoded = if is_special { !self.skips_quote(character as u8) } else { self.all };
                    is_decoded && self.allows(character) && (!self.latin1 || character <= '\u{ff}') && !numeric_return
                };
                let found = self.reference(rest).filter(|([first, second], _)| {
                    first.is_some_and(wanted)
                        && second.is_none_or(|second| !self.latin1 && self.all && self.allows(second))
                });
                let (meaning, len) = found.unwrap_or(([Some('&'), None], 1));
                for character in meaning.into_iter().flatten() {
                    if self.latin1 || character.is_ascii() {
                        out.push(character as u8)
                    } else {
                        out.push_char(character)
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
    Ok(Rules::new(cx, flags, encoding, false)?.escape(string, double_encode))
}

/// @special htmlspecialchars(string $string, int $flags = ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401): string
pub fn escape_utf8(string: &Str, flags: i64) -> Str {
    let rules = Rules { flags, latin1: false, all: false };
    if flags & ENT_DISALLOWED != 0 || !(string.is_ascii() || simdutf8::basic::from_utf8(string).is_ok()) {
        return rules.escape(string, true);
    }
    static SPECIAL: super::ByteSet = super::ByteSet::of(b"&<>\"'");
    rewritten(
        string,
        |byte| SPECIAL.has(byte),
        |out, rest| {
            out.append(rules.special(rest[0]).map_or(&rest[..1], str::as_bytes));
            1
        },
    )
}

/// @php htmlentities(string $string, int $flags = ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401, ?string $encoding = null, bool $double_encode = true): string
pub fn htmlentities(
    cx: &Context,
    string: &Str,
    flags: i64,
    encoding: Option<&Str>,
    double_encode: bool,
) -> Result<Str> {
    Ok(Rules::new(cx, flags, encoding, true)?.escape(string, double_encode))
}

/// @php htmlspecialchars_decode(string $string, int $flags = ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401): string
pub fn htmlspecialchars_decode(string: &Str, flags: i64) -> Str {
    Rules { flags, latin1: false, all: false }.unescape(string)
}

/// @php html_entity_decode(string $string, int $flags = ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401, ?string $encoding = null): string
pub fn html_entity_decode(cx: &Context, string: &Str, flags: i64, encoding: Option<&Str>) -> Result<Str> {
    Ok(Rules::new(cx, flags, encoding.filter(|_| string.contains(&b'&')), true)?.unescape(string))
}

/// @php get_html_translation_table(int $table = HTML_SPECIALCHARS, int $flags = ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401, string $encoding = "UTF-8"): array
pub fn get_html_translation_table(cx: &Context, table: i64, flags: i64, encoding: &Str) -> Result<Arr> {
    let rules = Rules::new(cx, flags, Some(encoding), table != HTML_SPECIALCHARS)?;
    let named = if rules.all { rules.entities() } else { &XML };
    let mut texts: Vec<&str> = named.by_text.keys().map(String::as_str).chain(["'"]).collect();
    texts.sort_unstable();
    let mut result = Arr::new();
    for text in texts {
        let latin1: Option<Vec<u8>> = text.chars().map(|character| character.try_into().ok()).collect();
        let Some(text) = (if rules.latin1 { latin1.as_deref() } else { Some(text.as_bytes()) }).map(Str::new) else {
            continue;
        };
        if !rules.skips_quote(text[0]) {
            result.insert((&text).into(), rules.escape(&text, true).into());
        }
    }
    Ok(result)
}

/// @php strip_tags(string $string, array|string|null $allowed_tags = null): string
/// @effects objects
pub fn strip_tags(cx: &Context, string: &Str, allowed_tags: &Value) -> Result<Str> {
    let mut allowed = allowed_tags.as_str().cloned().unwrap_or_default();
    for name in allowed_tags.as_arr().into_iter().flat_map(Arr::values) {
        write!(allowed, "<{}>", to_str(cx, name)?);
    }
    let allowed = super::basic::strtolower(&allowed);
    Ok(rewritten(
        string,
        |byte| matches!(byte, b'<' | 0),
        |out, rest| {
            let len = match rest {
                [0, ..] => return 1,
                [_, next, ..] if is_space(*next) => {
                    out.push(b'<');
                    return 1;
                }
                [_, b'!', b'-', b'-', ..] => super::find(&rest[2..], b"-->").map(|end| end + 5),
                _ => tag_len(rest),
            };
            let Some(len) = len else { return rest.len() };
            if allowed.is_empty() {
                return len;
            }
            let name = super::trim_start_by(&rest[1..len], |byte| byte == b'/')
                .split(|&byte| is_space(byte) || byte == b'>')
                .next();
            let name = super::trim_end_by(name.unwrap_or_default(), |byte| byte == b'/').to_ascii_lowercase();
            if super::find(&allowed, &[b"<", before_nul(&name), b">"].concat()).is_some() {
                out.append(&rest[..len]);
            }
            len
        },
    ))
}

/// The length of the tag that `text` starts with; brackets in quotes do not count.
fn tag_len(text: &[u8]) -> Option<usize> {
    let is_code = text.starts_with(b"<?") && !text[2..].starts_with(b"xml");
    let (mut quote, mut depth) = (None, 0);
    for (at, &byte) in text.iter().enumerate().skip(1) {
        match byte {
            b'"' | b'\'' if is_code && text[at - 1] == b'\\' => {}
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ if quote.is_some() => {}
            b'<' if !is_code && !text.get(at + 1).is_some_and(|&next| is_space(next)) => depth += 1,
            b'>' if depth > 0 => depth -= 1,
            b'>' if !is_code || text[at - 1] == b'?' => return Some(at + 1),
            _ => {}
        }
    }
    None
}
