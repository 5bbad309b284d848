//! Validating and sanitising: `filter_var`.

use std::net::IpAddr;

use super::pcre::preg_match;
use super::strings::escape::addslashes;
use super::strings::html::{ENT_NOQUOTES, ENT_QUOTES, htmlentities};
use super::strings::tags::without_tags;
use super::strings::{before_nul, rewritten, trim_by};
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
    FILTER_FLAG_GLOBAL_RANGE = 536870912, FILTER_THROW_ON_FAILURE = 268435456, FILTER_SANITIZE_STRING = 513,
    FILTER_SANITIZE_STRIPPED = 513, FILTER_FLAG_HOSTNAME = 1048576, FILTER_FLAG_EMAIL_UNICODE = 1048576,
}

const FILTERS: [(&str, i64); 21] = [
    ("int", FILTER_VALIDATE_INT),
    ("boolean", FILTER_VALIDATE_BOOL),
    ("float", FILTER_VALIDATE_FLOAT),
    ("validate_regexp", FILTER_VALIDATE_REGEXP),
    ("validate_domain", FILTER_VALIDATE_DOMAIN),
    ("validate_url", FILTER_VALIDATE_URL),
    ("validate_email", FILTER_VALIDATE_EMAIL),
    ("validate_ip", FILTER_VALIDATE_IP),
    ("validate_mac", FILTER_VALIDATE_MAC),
    ("string", FILTER_SANITIZE_STRING),
    ("stripped", FILTER_SANITIZE_STRING),
    ("encoded", FILTER_SANITIZE_ENCODED),
    ("special_chars", FILTER_SANITIZE_SPECIAL_CHARS),
    ("full_special_chars", FILTER_SANITIZE_FULL_SPECIAL_CHARS),
    ("unsafe_raw", FILTER_UNSAFE_RAW),
    ("email", FILTER_SANITIZE_EMAIL),
    ("url", FILTER_SANITIZE_URL),
    ("number_int", FILTER_SANITIZE_NUMBER_INT),
    ("number_float", FILTER_SANITIZE_NUMBER_FLOAT),
    ("add_slashes", FILTER_SANITIZE_ADD_SLASHES),
    ("callback", FILTER_CALLBACK),
];

/// @php filter_list(): array
pub fn filter_list() -> Arr {
    FILTERS.iter().map(|filter| filter.0).collect()
}

/// @php filter_id(string $name): int|false
pub fn filter_id(name: &Str) -> Value {
    Value::or_false(FILTERS.iter().find(|filter| **name == *filter.0.as_bytes()).map(|filter| filter.1))
}

/// @php filter_var(mixed $value, int $filter = FILTER_DEFAULT, array|int $options = 0): mixed
/// @effects user, any_function, any_method
/// @uses Filter\FilterFailedException
pub fn filter_var(cx: &Context, scope: Scope, value: &Value, id: i64, options: &Value) -> Result<Value> {
    if !exists(id) {
        return super::failed(cx, format_args!("Unknown filter with ID {id}"));
    }
    Filter::new(cx, scope, id, options)?.run(value)
}

/// Numbers among the known ones stand for the default filter.
pub(super) fn exists(id: i64) -> bool {
    matches!(id, 256..=FILTER_VALIDATE_DOMAIN | 512..=FILTER_SANITIZE_ADD_SLASHES | FILTER_CALLBACK)
}

/// Plain flags name no callback, so nothing has to be kept callable by name.
///
/// @special filter_var(mixed $value, int $filter = FILTER_DEFAULT, int $options = 0): mixed
/// @effects objects
/// @uses Filter\FilterFailedException
pub fn filter_with_flags(cx: &Context, value: &Value, id: i64, flags: i64) -> Result<Value> {
    filter_var(cx, None, value, id, &flags.into())
}

/// @php filter_var_array(array $array, array|int $options = FILTER_DEFAULT, bool $add_empty = true): array|false|null
/// @effects user, any_function, any_method
/// @uses Filter\FilterFailedException
pub fn filter_var_array(cx: &Context, scope: Scope, array: &Arr, options: &Value, add_empty: bool) -> Result<Value> {
    let Some(rules) = options.as_arr() else {
        return filter_var(cx, scope, &array.into(), to_int(cx, options)?, &FILTER_REQUIRE_ARRAY.into());
    };
    let mut results = Arr::new();
    for (key, rule) in rules.iter() {
        if let crate::Key::Int(_) = key {
            return Err(cx.argument_error("TypeError", 2, "must contain only string keys"));
        }
        if key.to_str().is_empty() {
            return Err(super::invalid(cx, 2, "cannot contain empty keys"));
        }
        match array.get(key) {
            Some(value) => {
                let filter = match rule.is_arr() {
                    true => Filter::new(cx, scope, FILTER_DEFAULT, rule)?,
                    false => Filter::new(cx, scope, to_int(cx, rule)?, &crate::NULL)?,
                };
                if !rule.is_arr() && !exists(filter.id) {
                    cx.warn_in_function(format_args!("Unknown filter with ID {}", filter.id))?;
                }
                if !rule.is_arr() {
                    // PHP converts the rule a second time, and so warns twice.
                    to_int(cx, rule)?;
                }
                results.insert(key, filter.run(value.plain())?)
            }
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

impl<'a> Filter<'a> {
    /// `settings` are flags, or an array that can also name another filter.
    fn new(cx: &'a Context, scope: Scope, id: i64, settings: &'a Value) -> Result<Filter<'a>> {
        let field = |name: &str| settings.as_arr()?.lookup(name);
        let id = field("filter").map_or(Ok(id), |id| to_int(cx, id))?;
        let given = if settings.is_arr() { field("flags") } else { Some(settings) };
        let mut flags = given.map_or(Ok(0), |flags| to_int(cx, flags))?;
        let takes_either = id == FILTER_CALLBACK && field("options").is_some() && given.is_none();
        if flags & (FILTER_REQUIRE_ARRAY | FILTER_FORCE_ARRAY) == 0 && !takes_either {
            flags |= FILTER_REQUIRE_SCALAR;
        }
        if flags & FILTER_NULL_ON_FAILURE != 0 && flags & FILTER_THROW_ON_FAILURE != 0 {
            let position = if cx.function_name() == "filter_input" { 4 } else { 3 };
            return Err(super::invalid(
                cx,
                position,
                "cannot use both FILTER_NULL_ON_FAILURE and FILTER_THROW_ON_FAILURE",
            ));
        }
        Ok(Filter { cx, scope, id, flags, options: field("options").unwrap_or(&crate::NULL) })
    }

    fn run(&self, value: &Value) -> Result<Value> {
        if value.is_arr() && self.has(FILTER_REQUIRE_SCALAR) {
            return self.fail(format_args!("not a scalar value (got an array)"));
        }
        if !value.is_arr() && self.has(FILTER_REQUIRE_ARRAY) {
            return self.fail(format_args!("not an array (got {})", crate::convert::type_name(value)));
        }
        let result = self.apply(value)?;
        Ok(if self.has(FILTER_FORCE_ARRAY) && !value.is_arr() { Arr::list([result]).into() } else { result })
    }

    fn fail(&self, why: std::fmt::Arguments<'_>) -> Result<Value> {
        match self.has(FILTER_THROW_ON_FAILURE) {
            true => {
                Err(self.cx.throw("Filter\\FilterFailedException", format_args!("filter validation failed: {why}")))
            }
            false => Ok(self.failure()),
        }
    }

    fn has(&self, flags: i64) -> bool {
        self.flags & flags != 0
    }

    fn option(&self, name: &str) -> Option<&Value> {
        self.options.as_arr()?.lookup(name)
    }

    fn bad_option(&self, name: &str, problem: &str) -> crate::Throw {
        self.cx.value_error(format_args!("{}(): \"{name}\" option {problem}", self.cx.function_name()))
    }

    fn character_option(&self, name: &str) -> Result<Option<u8>> {
        match self.option(name).and_then(Value::as_str).map(Str::as_bytes) {
            None => Ok(None),
            Some([character]) => Ok(Some(*character)),
            Some(_) => Err(self.bad_option(name, "must be one character long")),
        }
    }

    fn failure(&self) -> Value {
        if self.has(FILTER_NULL_ON_FAILURE) { Value::NULL } else { Value::FALSE }
    }

    fn apply(&self, value: &Value) -> Result<Value> {
        if let Some(array) = value.as_arr() {
            let mut results = array.clone();
            for (key, value) in array.iter() {
                results.insert(key, self.cx.deeper(|| self.apply(value))?);
            }
            return Ok(results.into());
        }
        let text = value.as_obj().map_or_else(|| to_str(self.cx, value).map(Some), |object| object.to_str(self.cx))?;
        let result = match text {
            None => self
                .fail(format_args!("object of type {} has no __toString() method", crate::convert::type_name(value)))?,
            Some(text) if let Some(result) = self.checked(&text)? => result,
            Some(text) if self.has(FILTER_THROW_ON_FAILURE) => {
                let name = FILTERS.iter().find(|filter| filter.1 == self.id).map_or("", |filter| filter.0);
                let message = format!("filter validation failed: filter {name} not satisfied by '");
                let message = Str::from_slices(&[message.as_bytes(), before_nul(&text), b"'"]);
                return Err(self.cx.throw_with_code("Filter\\FilterFailedException", message, 0));
            }
            Some(_) => self.failure(),
        };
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
                let missing = || self.bad_option("regexp", "is missing");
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
                let wanted = self.character_option("separator")?;
                [(b':', 2, 17), (b'-', 2, 17), (b'.', 4, 14)].iter().any(|&(separator, digits, len)| {
                    text.len() == len
                        && wanted.is_none_or(|wanted| wanted == separator)
                        && text
                            .split(|&byte| byte == separator)
                            .all(|group| group.len() == digits && group.iter().all(u8::is_ascii_hexdigit))
                })
            }
            FILTER_CALLBACK => {
                let Ok(callback) = Callable::resolve(self.cx, self.options, self.scope)? else {
                    let name = self.cx.function_name();
                    return Err(self.cx.type_error(format_args!("{name}(): Option must be a valid callback")));
                };
                return callback.call(self.cx, [text.into()]).map(Some);
            }
            _ => {
                let clean = self.sanitised(text)?;
                let is_null = match self.id {
                    FILTER_SANITIZE_STRING => clean.is_empty(),
                    FILTER_SANITIZE_ENCODED | FILTER_SANITIZE_SPECIAL_CHARS | 517..=520 | 522 | 523 => false,
                    _ => text.is_empty(),
                };
                return Ok(Some(if is_null && self.has(FILTER_FLAG_EMPTY_STRING_NULL) {
                    Value::NULL
                } else {
                    clean.into()
                }));
            }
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
        if text.is_empty() {
            return Ok(None);
        }
        let point = self.character_option("decimal")?.unwrap_or(b'.');
        let separators = self.option("thousand").and_then(Value::as_str).map_or(&b"',."[..], |list| list);
        if separators.is_empty() {
            return Err(self.bad_option("thousand", "must not be empty"));
        }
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
        let is_special = match address {
            IpAddr::V4(ip) => {
                ip.is_documentation() || matches!(ip.octets(), [100, 64..128, ..] | [192, 0, 0, _] | [198, 18 | 19, ..])
            }
            IpAddr::V6(ip) => {
                matches!(ip.segments(), [0x100, 0, 0, 0, ..] | [0x2001, ..0x200 | 0xdb8, ..] | [0x2002, ..])
            }
        };
        let refused = (private && self.has(FILTER_FLAG_NO_PRIV_RANGE))
            || (reserved && self.has(FILTER_FLAG_NO_RES_RANGE))
            || ((private || reserved || is_special) && self.has(FILTER_FLAG_GLOBAL_RANGE));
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
            FILTER_SANITIZE_STRING => {
                let is_quote = |byte: u8| matches!(byte, b'\'' | b'"') && !self.has(FILTER_FLAG_NO_ENCODE_QUOTES);
                without_tags(&escaping(&|byte| is_quote(byte) || asked(byte), false), b"", true)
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
