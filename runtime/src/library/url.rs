//! URLs, query strings and IP addresses.

use std::cell::OnceCell;
use std::net::{IpAddr, Ipv4Addr};

use super::invalid;
use super::strings::encode::{percent_encode, push_percent_encoded, urldecode};
use super::strings::wide::len_before;
use super::strings::{before_nul, cut, find_byte};
use crate::convert::to_str;
use crate::string::Builder;
use crate::{Arr, Context, Key, Result, Scope, Str, Value, View};

constants! {
    PHP_URL_SCHEME = 0, PHP_URL_HOST = 1, PHP_URL_PORT = 2, PHP_URL_USER = 3, PHP_URL_PASS = 4, PHP_URL_PATH = 5,
    PHP_URL_QUERY = 6, PHP_URL_FRAGMENT = 7, PHP_QUERY_RFC1738 = 1, PHP_QUERY_RFC3986 = 2,
}

#[derive(Default)]
pub(crate) struct Url<'a> {
    pub(crate) scheme: Option<&'a [u8]>,
    pub(crate) host: Option<&'a [u8]>,
    pub(crate) port: Option<u16>,
    pub(crate) user: Option<&'a [u8]>,
    pub(crate) pass: Option<&'a [u8]>,
    pub(crate) path: Option<&'a [u8]>,
    pub(crate) query: Option<&'a [u8]>,
    fragment: Option<&'a [u8]>,
}

impl<'a> Url<'a> {
    /// Splits as leniently as PHP does: `host:80` has no scheme, and `mailto:x` no host.
    pub(crate) fn parse(text: &'a [u8]) -> Option<Url<'a>> {
        let mut url = Url::default();
        let (mut rest, mut has_authority) = text.strip_prefix(b"//").map_or((text, false), |rest| (rest, true));
        if let (before, Some(after)) = cut(text, b':') {
            let is_scheme =
                !before.is_empty() && before.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+.-".contains(byte));
            let digits = after.iter().take_while(|byte| byte.is_ascii_digit()).count();
            let is_port = (1..6).contains(&digits) && matches!(after.get(digits), None | Some(b'/'));
            if is_scheme && after.is_empty() {
                return Some(Url { scheme: Some(before), ..url });
            } else if is_port && !before.iter().any(|byte| matches!(byte, b'?' | b'#')) {
                url.port = Some(port(&after[..digits])?);
                has_authority = true;
            } else if is_scheme {
                url.scheme = Some(before);
                (rest, has_authority) = after.strip_prefix(b"//").map_or((after, false), |rest| (rest, true));
                if has_authority && before.eq_ignore_ascii_case(b"file") && rest.starts_with(b"/") {
                    (rest, has_authority) = (&rest[usize::from(rest.get(2) == Some(&b':'))..], false);
                }
            } else if text == b":" {
                return None;
            }
        }
        if has_authority {
            let authority;
            (authority, rest) = rest.split_at(rest.iter().position(|byte| b"/?#".contains(byte)).unwrap_or(rest.len()));
            url.read_authority(authority)?;
        }
        let was_empty = rest.is_empty();
        (rest, url.fragment) = cut(rest, b'#');
        (rest, url.query) = cut(rest, b'?');
        url.path = (!rest.is_empty() || (was_empty && !has_authority)).then_some(rest);
        Some(url)
    }

    fn read_authority(&mut self, mut authority: &'a [u8]) -> Option<()> {
        if let Some(at) = memchr::memrchr(b'@', authority) {
            let (user, pass) = cut(&authority[..at], b':');
            (self.user, self.pass, authority) = (Some(user), pass, &authority[at + 1..]);
        }
        if let Some(at) = memchr::memrchr(b':', authority).filter(|_| !matches!(authority, [b'[', .., b']'])) {
            if self.port.is_none() && at + 1 < authority.len() {
                self.port = Some(port(&authority[at + 1..])?);
            }
            authority = &authority[..at];
        }
        self.host = Some(authority);
        (!authority.is_empty()).then_some(())
    }
}

fn port(text: &[u8]) -> Option<u16> {
    let digits = text.trim_ascii_start();
    let (number, len) = super::strings::leading_digits(digits.strip_prefix(b"+").unwrap_or(digits), 10, 5);
    number.try_into().ok().filter(|_| len > 0 && text.len() <= 5)
}

/// @php parse_url(string $url, int $component = -1): array|int|string|null|false
pub fn parse_url(cx: &Context, url: &Str, component: i64) -> Result<Value> {
    let has_controls = len_before(url, |byte| (byte < 0x20) | (byte == 0x7f)) < url.len();
    let Some(url) = Url::parse(url) else { return Ok(Value::FALSE) };
    let text = |part: Option<&[u8]>| {
        let mut text = Str::new(part?);
        if has_controls {
            text.bytes_mut().iter_mut().filter(|byte| byte.is_ascii_control()).for_each(|byte| *byte = b'_');
        }
        Some(Value::from(text))
    };
    let mut parts = [
        (crate::php_str!(b"scheme"), text(url.scheme)),
        (crate::php_str!(b"host"), text(url.host)),
        (crate::php_str!(b"port"), url.port.map(|port| Value::int(port.into()))),
        (crate::php_str!(b"user"), text(url.user)),
        (crate::php_str!(b"pass"), text(url.pass)),
        (crate::php_str!(b"path"), text(url.path)),
        (crate::php_str!(b"query"), text(url.query)),
        (crate::php_str!(b"fragment"), text(url.fragment)),
    ];
    if let Ok(index) = usize::try_from(component) {
        let part = parts.into_iter().nth(index).map(|(_, part)| part.into());
        return part.ok_or_else(|| {
            invalid(cx, 2, format_args!("must be a valid URL component identifier, {component} given"))
        });
    }
    let shape = parts.iter().fold(0, |shape, (_, part)| shape << 1 | usize::from(part.is_some()));
    let template = cx.state::<PartNames>().0[shape].get_or_init(|| {
        let mut names = Arr::hash_with_capacity(8);
        parts.iter().filter(|(_, part)| part.is_some()).for_each(|(name, _)| names.insert(Key::Str(name), Value::NULL));
        names
    });
    let mut values = Arr::with_capacity(template.len());
    for (_, part) in &mut parts {
        part.take().into_iter().for_each(|part| values.push(part));
    }
    Ok(values.keyed_like(template).into())
}

/// By which parts a URL has: an array with their names as keys.
struct PartNames([OnceCell<Arr>; 256]);

impl Default for PartNames {
    fn default() -> PartNames {
        PartNames([const { OnceCell::new() }; _])
    }
}

/// @php http_build_query(array|object $data, string $numeric_prefix = "", ?string $arg_separator = null, int $encoding_type = PHP_QUERY_RFC1738): string
/// @effects objects
pub fn http_build_query(
    cx: &Context,
    scope: Scope,
    data: &Value,
    numeric_prefix: &Str,
    separator: Option<&Str>,
    encoding_type: i64,
) -> Result<Str> {
    let separator = separator.map_or(&b"&"[..], |separator| separator);
    let mut query = Query {
        cx,
        scope,
        numeric_prefix,
        separator,
        raw: encoding_type == PHP_QUERY_RFC3986,
        out: Builder::with_capacity(112),
        open: Vec::new(),
    };
    query.add(None, data)?;
    Ok(query.out.finish())
}

struct Query<'a> {
    cx: &'a Context,
    scope: Scope,
    numeric_prefix: &'a [u8],
    separator: &'a [u8],
    raw: bool,
    out: Builder,
    open: Vec<u64>,
}

impl Query<'_> {
    fn add(&mut self, name: Option<&Str>, value: &Value) -> Result<()> {
        let text = match value.view() {
            View::Null | View::Resource(_) => return Ok(()),
            View::Obj(object) if let Some((_, backing)) = super::dump::enum_case(object) => {
                let unbacked = || {
                    self.cx
                        .value_error(format_args!("Unbacked enum {} cannot be converted to a string", object.class()))
                };
                to_str(self.cx, backing.ok_or_else(unbacked)?)?
            }
            View::Arr(_) | View::Obj(_) if self.open.contains(&value.bits()) => return Ok(()),
            View::Arr(array) => return self.add_members(name, value, array),
            View::Obj(object) => {
                return self.add_members(name, value, &object.visible_properties(self.cx, self.scope)?);
            }
            View::Bool(value) => i64::from(value).into(),
            View::Float(_) => to_str(self.cx, value)?,
            View::Int(number) => number.into(),
            View::Str(text) => text.clone(),
        };
        self.out.append_all([
            if self.out.len() == 0 { b"" } else { self.separator },
            name.map_or(b"", |name| name),
            b"=",
        ]);
        push_percent_encoded(&mut self.out, &text, self.raw);
        Ok(())
    }

    fn add_members(&mut self, parent: Option<&Str>, container: &Value, members: &Arr) -> Result<()> {
        self.open.push(container.bits());
        for (key, value) in members.iter() {
            if let (None, Key::Str(name), true) = (parent, key, value.is_int() || value.is_str()) {
                self.out.append(if self.out.len() == 0 { b"" } else { self.separator });
                push_percent_encoded(&mut self.out, name, self.raw);
                self.out.push(b'=');
                match value.as_str() {
                    Some(text) => push_percent_encoded(&mut self.out, text, self.raw),
                    None => self.out.push_int(value.bits() as i64),
                }
                continue;
            }
            let encoded = percent_encode(&key.to_str(), self.raw);
            let name = match (parent, key) {
                (Some(parent), _) => Str::from_slices(&[parent, b"%5B", &encoded, b"%5D"]),
                (None, Key::Int(_)) => Str::from_slices(&[self.numeric_prefix, &encoded]),
                (None, Key::Str(_)) => encoded,
            };
            if value.is_arr() || value.is_obj() {
                self.cx.deeper(|| self.add(Some(&name), value))
            } else {
                self.add(Some(&name), value)
            }?;
        }
        self.open.pop();
        Ok(())
    }
}

const MAX_INPUT_VARS: usize = 1000;
const MAX_INPUT_NESTING: usize = 64;

/// @php parse_str(string $string, &$result): void
/// @after $result array
pub fn parse_str(cx: &Context, string: &Str, result: &mut Value) -> Result<()> {
    let mut variables = Arr::new();
    let mut pairs = before_nul(string).split(|&byte| byte == b'&').filter(|pair| !pair.is_empty());
    for (name, value) in pairs.by_ref().take(MAX_INPUT_VARS).map(|pair| cut(pair, b'=')) {
        register_variable(
            &mut variables,
            &urldecode(&name.into()),
            urldecode(&value.unwrap_or_default().into()).into(),
        );
    }
    *result = variables.into();
    match pairs.next() {
        Some(_) => cx.warn(format_args!(
            "Input variables exceeded {MAX_INPUT_VARS}. To increase the limit change max_input_vars in php.ini."
        )),
        None => Ok(()),
    }
}

/// Stores `value` under a form field's name, such as `a[b][]`.
pub fn register_variable(variables: &mut Arr, name: &[u8], value: Value) {
    let name = super::strings::trim_start_by(before_nul(name), |byte| byte == b' ');
    let base_len = find_byte(name, b'[').filter(|&at| at == 0 || name[at..].contains(&b']')).unwrap_or(name.len());
    let base: Vec<u8> = name[..base_len].iter().map(|&byte| if b" .[".contains(&byte) { b'_' } else { byte }).collect();
    let (base, mut indexes, mut rest) = (Str::new(&base), Vec::new(), &name[base_len..]);
    while let Some((index, Some(after))) = rest.strip_prefix(b"[").map(|rest| cut(rest, b']')) {
        indexes.push(Str::new(index));
        rest = after;
    }
    if base.is_empty() || indexes.len() > MAX_INPUT_NESTING {
        variables.remove((&base).into());
        return;
    }
    let mut slot = variables.slot_str(&base);
    for index in &indexes {
        if !slot.is_arr() {
            *slot = Arr::new().into();
        }
        let next = slot.as_arr_mut().and_then(|array| {
            if matches!(index[..], [] | [b' ']) { array.slot_next() } else { Some(array.slot_str(index)) }
        });
        let Some(next) = next else { return };
        slot = next;
    }
    *slot = value;
}

/// @php ip2long(string $ip): int|false
pub fn ip2long(cx: &Context, ip: &Str) -> Result<Value> {
    super::files::path_argument(cx, 1, ip)?;
    Ok(Value::or_false(ip.lossy().parse::<Ipv4Addr>().ok().map(|ip| i64::from(ip.to_bits()))))
}

/// @php long2ip(int $ip): string
pub fn long2ip(ip: i64) -> Str {
    Ipv4Addr::from_bits(ip as u32).to_string().into()
}

/// @php inet_pton(string $ip): string|false
pub fn inet_pton(cx: &Context, ip: &Str) -> Result<Value> {
    super::files::path_argument(cx, 1, ip)?;
    Ok(Value::or_false(ip.lossy().parse().ok().map(|ip| match ip {
        IpAddr::V4(ip) => Str::new(&ip.octets()),
        IpAddr::V6(ip) => Str::new(&ip.octets()),
    })))
}

/// @php inet_ntop(string $ip): string|false
pub fn inet_ntop(ip: &Str) -> Value {
    let address =
        <[u8; 4]>::try_from(&ip[..]).map(IpAddr::from).or_else(|_| <[u8; 16]>::try_from(&ip[..]).map(IpAddr::from));
    Value::or_false(address.ok().map(|address| address.to_string()))
}
