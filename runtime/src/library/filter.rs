//! Validating and sanitising: `filter_var`.

use std::net::IpAddr;

use super::pcre::preg_match;
use super::strings::escape::addslashes;
use super::strings::html::{ENT_NOQUOTES, ENT_QUOTES, htmlentities};
use super::strings::{rewritten, trim_by};
use super::url::Url;
use crate::convert::{Number, scan_number, to_float, to_int, to_str};
use crate::{Arr, Callable, Context, Result, Scope, Str, Value};

constants! {
    FILTER_FLAG_NONE = 0, FILTER_REQUIRE_SCALAR = 33554432, FILTER_REQUIRE_ARRAY = 16777216,
    FILTER_FORCE_ARRAY = 67108864, FILTER_NULL_ON_FAILURE = 134217728, FILTER_VALIDATE_INT = 257,
    FILTER_VALIDATE_BOOLEAN = 258, FILTER_VALIDATE_BOOL = 258, FILTER_VALIDATE_FLOAT = 259,
    FILTER_VALIDATE_REGEXP = 272, FILTER_VALIDATE_DOMAIN = 277, FILTER_VALIDATE_URL = 273, FILTER_VALIDATE_EMAIL = 274,
    FILTER_VALIDATE_IP = 275, FILTER_VALIDATE_MAC = 276, FILTER_DEFAULT = 516, FILTER_UNSAFE_RAW = 516,
    FILTER_SANITIZE_ENCODED = 514, FILTER_SANITIZE_SPECIAL_CHARS = 515, FILTER_SANITIZE_FULL_SPECIAL_CHARS = 522,
    FILTER_SANITIZE_EMAIL = 517, FILTER_SANITIZE_URL = 518, FILTER_SANITIZE_NUMBER_INT = 519,
    FILTER_SANITIZE_NUMBER_FLOAT = 520, FILTER_SANITIZE_ADD_SLASHES = 523, FILTER_CALLBACK = 1024,
    FILTER_FLAG_ALLOW_OCTAL = 1, FILTER_FLAG_ALLOW_HEX = 2, FILTER_FLAG_STRIP_LOW = 4, FILTER_FLAG_STRIP_HIGH = 8,
    FILTER_FLAG_STRIP_BACKTICK = 512, FILTER_FLAG_ENCODE_LOW = 16, FILTER_FLAG_ENCODE_HIGH = 32,
    FILTER_FLAG_ENCODE_AMP = 64, FILTER_FLAG_NO_ENCODE_QUOTES = 128, FILTER_FLAG_EMPTY_STRING_NULL = 256,
    FILTER_FLAG_ALLOW_FRACTION = 4096, FILTER_FLAG_ALLOW_THOUSAND = 8192, FILTER_FLAG_ALLOW_SCIENTIFIC = 16384,
    FILTER_FLAG_PATH_REQUIRED = 262144, FILTER_FLAG_QUERY_REQUIRED = 524288, FILTER_FLAG_IPV4 = 1048576,
    FILTER_FLAG_IPV6 = 2097152, FILTER_FLAG_NO_RES_RANGE = 4194304, FILTER_FLAG_NO_PRIV_RANGE = 8388608,
    FILTER_FLAG_HOSTNAME = 1048576, FILTER_FLAG_EMAIL_UNICODE = 1048576,
}

const FILTERS: [(&str, i64); 19] = [
    ("int", FILTER_VALIDATE_INT),
    ("boolean", FILTER_VALIDATE_BOOL),
    ("bool", FILTER_VALIDATE_BOOL),
    ("float", FILTER_VALIDATE_FLOAT),
    ("validate_regexp", FILTER_VALIDATE_REGEXP),
    ("validate_domain", FILTER_VALIDATE_DOMAIN),
    ("validate_url", FILTER_VALIDATE_URL),
    ("validate_email", FILTER_VALIDATE_EMAIL),
    ("validate_ip", FILTER_VALIDATE_IP),
    ("validate_mac", FILTER_VALIDATE_MAC),
    ("encoded", FILTER_SANITIZE_ENCODED),
    ("special_chars", FILTER_SANITIZE_SPECIAL_CHARS),
    ("full_special_chars", FILTER_SANITIZE_FULL_SPECIAL_CHARS),
    ("unsafe_raw", FILTER_UNSAFE_RAW),
    ("email", FILTER_SANITIZE_EMAIL),
    ("url", FILTER_SANITIZE_URL),
    ("number_int", FILTER_SANITIZE_NUMBER_INT),
    ("number_float", FILTER_SANITIZE_NUMBER_FLOAT),
    ("add_slashes", FILTER_SANITIZE_ADD_SLASHES),
];

/// @php filter_list(): array
pub fn filter_list() -> Arr {
    FILTERS.iter().map(|filter| filter.0).filter(|&name| name != "bool").chain(["callback"]).collect()
}

/// @php filter_id(string $name): int|false
pub fn filter_id(name: &Str) -> Value {
    Value::or_false(
        FILTERS
            .iter()
            .chain(&[("callback", FILTER_CALLBACK)])
            .find(|filter| **name == *filter.0.as_bytes())
            .map(|filter| filter.1),
    )
}

/// @php filter_var(mixed $value, int $filter = FILTER_DEFAULT, array|int $options = 0): mixed
/// @effects user, any_function, any_method
pub fn filter_var(cx: &Context, scope: Scope, value: &Value, id: i64, options: &Value) -> Result<Value> {
    if id != FILTER_CALLBACK && FILTERS.iter().all(|filter| filter.1 != id) {
        return super::failed(cx, format_args!("Unknown filter with ID {id}"));
    }
    let flags =
        to_int(cx, options.as_arr().map_or(options, |options| options.lookup("flags").unwrap_or(&crate::NULL)))?;
    let options = options.as_arr().and_then(|options| options.lookup("options")).unwrap_or(&crate::NULL);
    let filter = Filter { cx, scope, id, flags, options };
    if value.is_arr() != filter.has(FILTER_REQUIRE_ARRAY) && !filter.has(FILTER_FORCE_ARRAY) && id != FILTER_CALLBACK {
        return Ok(filter.failure());
    }
    let result = filter.apply(value)?;
    Ok(if filter.has(FILTER_FORCE_ARRAY) && !value.is_arr() { Arr::list([result]).into() } else { result })
}

/// Plain flags name no callback, so nothing has to be kept callable by name.
///
/// @special filter_var(mixed $value, int $filter = FILTER_DEFAULT, int $options = 0): mixed
/// @effects objects
pub fn filter_with_flags(cx: &Context, value: &Value, id: i64, flags: i64) -> Result<Value> {
    filter_var(cx, None, value, id, &flags.into())
}

/// @php filter_var_array(array $array, array|int $options = FILTER_DEFAULT, bool $add_empty = true): array|false|null
/// @effects user, any_function, any_method
pub fn filter_var_array(cx: &Context, scope: Scope, array: &Arr, options: &Value, add_empty: bool) -> Result<Value> {
    let Some(rules) = options.as_arr() else {
        return filter_var(cx, scope, &array.into(), to_int(cx, options)?, &FILTER_REQUIRE_ARRAY.into());
    };
    let mut results = Arr::new();
    for (key, rule) in rules.iter() {
        if let crate::Key::Int(_) = key {
            return Err(cx.type_error("filter_var_array(): Argument #2 ($options) must contain only string keys"));
        }
        let (id, options) = rule.as_arr().map_or((Some(rule), &crate::NULL), |fields| (fields.lookup("filter"), rule));
        match array.get(key) {
            Some(value) => results.insert(
                key,
                filter_var(cx, scope, value.plain(), id.map_or(Ok(FILTER_DEFAULT), |id| to_int(cx, id))?, options)?,
            ),
            None if add_empty => results.insert(key, Value::NULL),
            None => {}
        }
    }
    Ok(results.into())
}

struct Filter<'a> {
    cx: &'a Context,
    scope: Scope,
    id: i64,
    flags: i64,
    options: &'a Value,
}

impl Filter<'_> {
    fn has(&self, flags: i64) -> bool {
        self.flags & flags != 0
    }

    fn option(&self, name: &str) -> Option<&Value> {
        self.options.as_arr()?.lookup(name)
    }

    fn failure(&self) -> Value {
        if self.has(FILTER_NULL_ON_FAILURE) { Value::NULL } else { Value::FALSE }
    }

    fn apply(&self, value: &Value) -> Result<Value> {
        if let Some(array) = value.as_arr() {
            let mut results = Arr::new();
            for (key, value) in array.iter() {
                results.insert(key, self.cx.deeper(|| self.apply(value))?);
            }
            return Ok(results.into());
        }
        let text = value.as_obj().map_or_else(|| to_str(self.cx, value).map(Some), |object| object.to_str(self.cx))?;
        let result = text.map(|text| self.checked(&text)).transpose()?.flatten().unwrap_or_else(|| self.failure());
        Ok(self.option("default").filter(|_| result.tag() == self.failure().tag()).map_or(result, Value::clone))
    }

    /// `None` if it is not valid.
    fn checked(&self, text: &Str) -> Result<Option<Value>> {
        let bare = trim_by(text, |byte| b" \t\r\x0b\n".contains(&byte));
        let valid = match self.id {
            FILTER_VALIDATE_INT => return self.in_range(self.int(bare).map(Number::Int)),
            FILTER_VALIDATE_FLOAT => return self.in_range(self.float(bare)?.map(Number::Float)),
            FILTER_VALIDATE_BOOL => {
                return Ok(match &bare.to_ascii_lowercase()[..] {
                    b"1" | b"true" | b"on" | b"yes" => Some(Value::TRUE),
                    b"0" | b"false" | b"off" | b"no" | b"" => Some(Value::FALSE),
                    _ => None,
                });
            }
            FILTER_VALIDATE_REGEXP => {
                let missing =
                    || self.cx.value_error(format_args!("{}(): \"regexp\" option is missing", self.cx.function_name()));
                preg_match(
                    self.cx,
                    self.option("regexp").and_then(Value::as_str).ok_or_else(missing)?,
                    text,
                    None,
                    0,
                    0,
                )?
                .as_int()
                    == Some(1)
            }
            FILTER_VALIDATE_DOMAIN => is_domain(text, self.has(FILTER_FLAG_HOSTNAME)),
            FILTER_VALIDATE_URL => self.is_url(text),
            FILTER_VALIDATE_EMAIL => is_email(text, self.has(FILTER_FLAG_EMAIL_UNICODE)),
            FILTER_VALIDATE_IP => text.lossy().parse().is_ok_and(|address| self.allows(address)),
            FILTER_VALIDATE_MAC => {
                [(b':', 2, 17), (b'-', 2, 17), (b'.', 4, 14)].iter().any(|&(separator, digits, len)| {
                    text.len() == len
                        && text
                            .split(|&byte| byte == separator)
                            .all(|group| group.len() == digits && group.iter().all(u8::is_ascii_hexdigit))
                })
            }
            FILTER_CALLBACK => {
                return Callable::from_value(self.cx, self.options, self.scope)?.call(self.cx, [text.into()]).map(Some);
            }
            FILTER_UNSAFE_RAW if text.is_empty() && self.has(FILTER_FLAG_EMPTY_STRING_NULL) => {
                return Ok(Some(Value::NULL));
            }
            _ => return self.sanitised(text).map(|text| Some(text.into())),
        };
        Ok(valid.then(|| text.into()))
    }

    fn in_range(&self, number: Option<Number>) -> Result<Option<Value>> {
        for (name, beyond) in [("min_range", std::cmp::Ordering::Less), ("max_range", std::cmp::Ordering::Greater)] {
            let order = match (number, self.option(name)) {
                (Some(Number::Int(number)), Some(bound)) => number.partial_cmp(&to_int(self.cx, bound)?),
                (Some(Number::Float(number)), Some(bound)) => number.partial_cmp(&to_float(self.cx, bound)?),
                _ => None,
            };
            if order == Some(beyond) {
                return Ok(None);
            }
        }
        Ok(number.map(Value::from))
    }

    fn int(&self, text: &[u8]) -> Option<i64> {
        let (digits, base) = match text {
            [b'0'] | [b'+' | b'-', b'0'] => return Some(0),
            [b'0', b'x' | b'X', digits @ ..] if self.has(FILTER_FLAG_ALLOW_HEX) => (digits, 16),
            [b'0', b'o' | b'O', digits @ ..] | [b'0', digits @ ..] if self.has(FILTER_FLAG_ALLOW_OCTAL) => (digits, 8),
            [b'1'..=b'9', ..] | [b'+' | b'-', b'1'..=b'9', ..] => return str::from_utf8(text).ok()?.parse().ok(),
            _ => return None,
        };
        u64::from_str_radix(str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('+'))?, base)
            .ok()
            .map(|number| number as i64)
    }

    fn float(&self, text: &[u8]) -> Result<Option<f64>> {
        let point = match self.option("decimal").and_then(Value::as_str).map(Str::as_bytes) {
            None => b'.',
            Some([point]) => *point,
            Some(_) => {
                return Err(self.cx.value_error(format_args!(
                    "{}(): \"decimal\" option must be one character long",
                    self.cx.function_name()
                )));
            }
        };
        let separators = self.option("thousand").and_then(Value::as_str).map_or(&b"',."[..], |list| list);
        let (whole, rest) =
            text.split_at(text.iter().position(|&byte| byte == point || byte | 0x20 == b'e').unwrap_or(text.len()));
        let groups: Vec<_> =
            whole.split(|byte| self.has(FILTER_FLAG_ALLOW_THOUSAND) && separators.contains(byte)).collect();
        let leading = groups[0].iter().filter(|byte| byte.is_ascii_digit()).count();
        let well_grouped =
            groups.len() == 1 || ((1..=3).contains(&leading) && groups[1..].iter().all(|group| group.len() == 3));
        let plain =
            [groups.concat(), rest.iter().map(|&byte| if byte == point { b'.' } else { byte }).collect()].concat();
        let number = scan_number(&plain).filter(|(number, _)| {
            well_grouped && number.len() == plain.len() && !whole.contains(&b'.') | (groups.len() > 1)
        });
        let is_faithful =
            |value: &f64| value.is_finite() && (*value != 0.0 || !plain.iter().any(|byte| matches!(byte, b'1'..=b'9')));
        Ok(number.and_then(|(number, _)| number.parse().ok()).filter(is_faithful))
    }

    fn is_url(&self, text: &[u8]) -> bool {
        let Some(url) = Url::parse(text).filter(|_| text.iter().all(u8::is_ascii_graphic)) else { return false };
        let is_host = |host: &[u8]| match host {
            [b'[', address @ .., b']'] => String::from_utf8_lossy(address).parse::<std::net::Ipv6Addr>().is_ok(),
            _ => is_domain(host, true),
        };
        let is_credential =
            |text: &[u8]| text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-._~!$&'()*+,;=:%".contains(byte));
        let host_fits = match url.scheme.map(<[u8]>::to_ascii_lowercase).as_deref() {
            Some(b"http" | b"https") => url.host.is_some_and(is_host),
            Some(b"mailto" | b"news" | b"file") => true,
            scheme => scheme.and(url.host).is_some(),
        };
        host_fits
            && [url.user, url.pass].into_iter().flatten().all(is_credential)
            && (url.path.is_some() || !self.has(FILTER_FLAG_PATH_REQUIRED))
            && (url.query.is_some() || !self.has(FILTER_FLAG_QUERY_REQUIRED))
    }

    fn allows(&self, address: IpAddr) -> bool {
        let (family, private, reserved) = match address {
            IpAddr::V4(ip) => (
                FILTER_FLAG_IPV4,
                ip.is_private(),
                ip.is_loopback() || ip.is_link_local() || matches!(ip.octets()[0], 0 | 240..),
            ),
            IpAddr::V6(ip) => (
                FILTER_FLAG_IPV6,
                ip.is_unique_local(),
                ip.is_loopback() || ip.is_unspecified() || ip.is_unicast_link_local() || ip.to_ipv4_mapped().is_some(),
            ),
        };
        let refused =
            (private && self.has(FILTER_FLAG_NO_PRIV_RANGE)) || (reserved && self.has(FILTER_FLAG_NO_RES_RANGE));
        !refused && (self.has(family) || !self.has(FILTER_FLAG_IPV4 | FILTER_FLAG_IPV6))
    }

    fn sanitised(&self, text: &Str) -> Result<Str> {
        let keeping = |keeps: &dyn Fn(u8) -> bool| rewritten(text, |byte| !keeps(byte), |_, _| 1);
        let flagged = |byte: u8, [low, high, special]: [i64; 3], other: u8| {
            (byte < 32 && self.has(low)) || (byte >= 127 && self.has(high)) || (byte == other && self.has(special))
        };
        let escaping = |escapes: &dyn Fn(u8) -> bool, percent: bool| {
            let stripped = keeping(&|byte| {
                !flagged(byte, [FILTER_FLAG_STRIP_LOW, FILTER_FLAG_STRIP_HIGH, FILTER_FLAG_STRIP_BACKTICK], b'`')
            });
            rewritten(&stripped, escapes, |out, rest| {
                if percent {
                    write!(out, "%{:02X}", rest[0])
                } else {
                    write!(out, "&#{};", rest[0])
                }
                1
            })
        };
        let asked =
            |byte: u8| flagged(byte, [FILTER_FLAG_ENCODE_LOW, FILTER_FLAG_ENCODE_HIGH, FILTER_FLAG_ENCODE_AMP], b'&');
        Ok(match self.id {
            FILTER_SANITIZE_EMAIL => keeping(&|byte| is_atom_byte(byte) && byte != b'/' || b"@.[]".contains(&byte)),
            FILTER_SANITIZE_URL => keeping(&|byte| byte.is_ascii_graphic()),
            FILTER_SANITIZE_NUMBER_INT | FILTER_SANITIZE_NUMBER_FLOAT => keeping(&|byte| match byte {
                b'0'..=b'9' | b'+' | b'-' => true,
                _ if self.id == FILTER_SANITIZE_NUMBER_INT => false,
                b'.' => self.has(FILTER_FLAG_ALLOW_FRACTION),
                b',' => self.has(FILTER_FLAG_ALLOW_THOUSAND),
                _ => byte | 0x20 == b'e' && self.has(FILTER_FLAG_ALLOW_SCIENTIFIC),
            }),
            FILTER_SANITIZE_ADD_SLASHES => addslashes(text),
            FILTER_SANITIZE_FULL_SPECIAL_CHARS => htmlentities(
                self.cx,
                text,
                if self.has(FILTER_FLAG_NO_ENCODE_QUOTES) { ENT_NOQUOTES } else { ENT_QUOTES },
                None,
                false,
            )?,
            FILTER_SANITIZE_ENCODED => escaping(&|byte| !byte.is_ascii_alphanumeric() && !b"-._".contains(&byte), true),
            FILTER_SANITIZE_SPECIAL_CHARS => {
                escaping(&|byte| byte < 32 || b"'\"<>&".contains(&byte) || asked(byte), false)
            }
            _ => escaping(&asked, false),
        })
    }
}

fn is_domain(text: &[u8], hostname: bool) -> bool {
    let name = text.strip_suffix(b".").unwrap_or(text);
    let is_word = |label: &[u8]| {
        !matches!(label, [b'-', ..] | [.., b'-'])
            && label.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let is_label = |label: &[u8]| (1..=63).contains(&label.len()) && (!hostname || is_word(label));
    (text.is_empty() && !hostname) || (name.len() <= 253 && name.split(|&byte| byte == b'.').all(is_label))
}

fn is_atom_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"!#$%&'*+-/=?^_`{|}~".contains(&byte)
}

fn is_email(text: &[u8], unicode: bool) -> bool {
    let Some(at) = memchr::memrchr(b'@', text).filter(|&at| at <= 64 && text.len() <= 254) else { return false };
    let is_word =
        |word: &[u8]| !word.is_empty() && word.iter().all(|&byte| is_atom_byte(byte) || (unicode && byte >= 0x80));
    let local_fits = match &text[..at] {
        [b'"', quoted @ .., b'"'] => {
            let mut bytes = quoted.iter();
            std::iter::from_fn(|| {
                bytes.next().map(|&byte| {
                    if byte == b'\\' { bytes.next().is_some() } else { byte.is_ascii_graphic() && byte != b'"' }
                })
            })
            .all(|fits| fits)
        }
        dotted => dotted.split(|&byte| byte == b'.').all(is_word),
    };
    let domain_fits = match &text[at + 1..] {
        [b'[', address @ .., b']'] => {
            let bare = address.strip_prefix(b"IPv6:");
            String::from_utf8_lossy(bare.unwrap_or(address))
                .parse::<IpAddr>()
                .is_ok_and(|address| address.is_ipv6() == bare.is_some())
        }
        name => {
            is_domain(name, true)
                && memchr::memrchr(b'.', name).and_then(|dot| name.get(dot + 1)).is_some_and(u8::is_ascii_alphabetic)
        }
    };
    local_fits && domain_fits
}
