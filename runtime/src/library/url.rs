//! Taking URLs apart.

use std::cell::OnceCell;

use super::invalid;
use super::strings::cut;
use super::strings::wide::len_before;
use crate::{Arr, Context, Key, Result, Str, Value};

constants! {
    PHP_URL_SCHEME = 0, PHP_URL_HOST = 1, PHP_URL_PORT = 2, PHP_URL_USER = 3, PHP_URL_PASS = 4, PHP_URL_PATH = 5,
    PHP_URL_QUERY = 6, PHP_URL_FRAGMENT = 7,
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
