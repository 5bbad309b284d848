//! The cookies of a handle, after RFC 6265, and Netscape's file of them.

use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::time::{SystemTime, UNIX_EPOCH};

use tine_http::request::has_line_break;
use tine_http::url::Url;
use tine_runtime::library::date::calendar::{MONTHS, day_number};
use tine_runtime::library::files::as_path;

const MOST_COOKIES: usize = 3000;
const LARGEST_COOKIE: usize = 5000;
const HTTP_ONLY: &str = "#HttpOnly_";

#[derive(Clone, Default)]
struct Cookie {
    name: String,
    value: Vec<u8>,
    domain: String,
    covers_subdomains: bool,
    path: String,
    is_secure: bool,
    is_http_only: bool,
    /// In Unix time; 0 for the session.
    expiry: i64,
}

#[derive(Clone, Default)]
pub struct Jar(Vec<Cookie>);

fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs() as i64)
}

pub fn is_within(host: &str, domain: &str) -> bool {
    let Some((start, end)) = host.len().checked_sub(domain.len()).and_then(|at| host.split_at_checked(at)) else {
        return false;
    };
    let is_name = || host.parse::<std::net::IpAddr>().is_err();
    !domain.is_empty() && end.eq_ignore_ascii_case(domain) && (start.is_empty() || start.ends_with('.') && is_name())
}

/// Such as `Wed, 21 Oct 2015 07:28:00 GMT` or `Wed, 21-Oct-15 07:28:00 GMT`.
fn unix_time(date: &str) -> Option<i64> {
    let words: Vec<_> = date.split([' ', ',', '-', ':']).filter(|word| !word.is_empty()).collect();
    let [_, day, month, year, hour, minute, second, ..] = words[..] else { return None };
    let month = MONTHS.iter().position(|name| name[..3].eq_ignore_ascii_case(month))? as i64 + 1;
    let [day, year, hour, minute, second] =
        [day, year, hour, minute, second].map(|it| it.parse::<u16>().ok().map(i64::from));
    let century = match year? {
        0..70 => 2000,
        70..100 => 1900,
        _ => 0,
    };
    let days = day_number(year? + century, month, day?);
    Some(((days * 24 + hour?) * 60 + minute?) * 60 + second?)
}

impl Cookie {
    fn is_live(&self, now: i64) -> bool {
        self.expiry == 0 || self.expiry > now
    }

    fn is_for(&self, url: &Url) -> bool {
        let rest = url.path().strip_prefix(&self.path);
        (url.host.eq_ignore_ascii_case(&self.domain) || self.covers_subdomains && is_within(&url.host, &self.domain))
            && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || self.path.ends_with('/'))
            && (url.is_secure || !self.is_secure)
    }

    fn from_header(url: &Url, header: &[u8]) -> Option<Cookie> {
        let (pair, attributes) = header.split_at(header.iter().position(|&byte| byte == b';').unwrap_or(header.len()));
        let (name, value) = pair.split_at(pair.iter().position(|&byte| byte == b'=')?);
        let folder = url.path().rsplit_once('/').map(|(folder, _)| folder).filter(|folder| !folder.is_empty());
        let mut cookie = Cookie {
            name: str::from_utf8(name).ok()?.trim().to_owned(),
            value: value[1..].trim_ascii().to_vec(),
            domain: url.host.to_ascii_lowercase(),
            path: folder.unwrap_or("/").to_owned(),
            ..Cookie::default()
        };
        let mut age = None;
        for attribute in String::from_utf8_lossy(attributes).split(';') {
            let (name, value) = attribute.split_once('=').map_or((attribute, ""), |(name, value)| (name, value.trim()));
            match &*name.trim().to_ascii_lowercase() {
                "domain" if let domain @ [_, ..] = value.trim_start_matches('.').as_bytes() => {
                    let domain = String::from_utf8_lossy(domain).to_ascii_lowercase();
                    let is_own = is_within(&url.host, &domain) && (domain.contains('.') || domain == cookie.domain);
                    (cookie.domain, cookie.covers_subdomains) = (is_own.then_some(domain)?, true);
                }
                "path" if value.starts_with('/') => cookie.path = value.to_owned(),
                "secure" => cookie.is_secure = url.is_secure.then_some(true)?,
                "httponly" => cookie.is_http_only = true,
                "expires" => cookie.expiry = unix_time(value).map_or(0, |time| time.max(1)),
                "max-age" => age = value.parse::<i64>().ok(),
                _ => {}
            }
        }
        cookie.expiry = age.map_or(cookie.expiry, |age| now().saturating_add(age).max(1));
        Some(cookie)
    }

    fn from_line(line: &[u8]) -> Option<Cookie> {
        let bare = line.strip_prefix(HTTP_ONLY.as_bytes());
        let mut fields = bare.unwrap_or(line).splitn(7, |&byte| byte == b'\t');
        let mut next = || str::from_utf8(fields.next()?).ok();
        Some(Cookie {
            domain: next().filter(|domain| !domain.starts_with('#'))?.trim_start_matches('.').to_ascii_lowercase(),
            covers_subdomains: next()? == "TRUE",
            path: next()?.to_owned(),
            is_secure: next()? == "TRUE",
            expiry: next()?.parse().ok()?,
            name: next()?.to_owned(),
            value: fields.next().unwrap_or_default().trim_ascii_end().to_vec(),
            is_http_only: bare.is_some(),
        })
    }
}

impl Jar {
    fn add(&mut self, cookie: Cookie) {
        let now = now();
        self.0.retain(|it| {
            it.is_live(now) && (&it.name, &it.domain, &it.path) != (&cookie.name, &cookie.domain, &cookie.path)
        });
        if cookie.is_live(now) && self.0.len() < MOST_COOKIES {
            self.0.push(cookie);
        }
    }

    pub fn accept(&mut self, url: &Url, header: &[u8]) {
        let is_fit = header.len() <= LARGEST_COOKIE && !has_line_break(header) && !header.contains(&b'\t');
        Cookie::from_header(url, header).filter(|_| is_fit).into_iter().for_each(|cookie| self.add(cookie));
    }

    pub fn header_for(&self, url: &Url) -> Option<Vec<u8>> {
        let now = now();
        let mut cookies: Vec<_> = self.0.iter().filter(|cookie| cookie.is_live(now) && cookie.is_for(url)).collect();
        cookies.sort_by_key(|cookie| std::cmp::Reverse(cookie.path.len()));
        let pairs: Vec<_> =
            cookies.iter().map(|cookie| [cookie.name.as_bytes(), b"=", &cookie.value].concat()).collect();
        (!pairs.is_empty()).then(|| pairs.join(&b"; "[..]))
    }

    /// A file that is not there has no cookies yet.
    pub fn load(&mut self, path: &[u8]) {
        let text = std::fs::read(as_path(path)).unwrap_or_default();
        text.split(|&byte| byte == b'\n').filter_map(Cookie::from_line).for_each(|cookie| self.add(cookie));
    }

    pub fn save(&self, path: &[u8]) -> io::Result<()> {
        let mut text = b"# Netscape HTTP Cookie File\n\n".to_vec();
        let flag = |is_set| if is_set { "TRUE" } else { "FALSE" };
        for Cookie { name, value, domain, covers_subdomains, path, is_secure, is_http_only, expiry } in &self.0 {
            let (mark, dot) = (if *is_http_only { HTTP_ONLY } else { "" }, if *covers_subdomains { "." } else { "" });
            write!(
                text,
                "{mark}{dot}{domain}\t{}\t{path}\t{}\t{expiry}\t{name}\t",
                flag(*covers_subdomains),
                flag(*is_secure)
            )?;
            text.extend(value.iter().chain(b"\n"));
        }
        std::fs::File::options()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(0o600)
            .open(as_path(path))?
            .write_all(&text)
    }
}

#[test]
fn dates_of_both_forms_are_read() {
    assert_eq!(unix_time("Wed, 21 Oct 2015 07:28:00 GMT"), Some(1_445_412_480));
    assert_eq!(unix_time("Thu, 29-feb-24 00:00:00 GMT"), Some(1_709_164_800));
    assert_eq!(unix_time("Thu, 29 Foo 2024 00:00:00 GMT"), None);
}
