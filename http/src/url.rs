//! `http` and `https` URLs. What is parsed holds nothing that could end a request's line.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub struct Url {
    pub is_secure: bool,
    /// `user:password`, still percent-encoded.
    pub credentials: Option<String>,
    /// IPv6 stands in brackets.
    pub host: String,
    pub port: u16,
    /// The path and the query.
    pub target: String,
}

#[derive(Debug, PartialEq)]
pub enum BadUrl {
    Scheme(String),
    Malformed,
}

/// Splits at `://`, if what stands before it is a scheme.
pub fn split_scheme(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let len = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
    Some((&text[..len], text[len..].strip_prefix(b"://").filter(|_| len > 0)?))
}

/// Percent-encodes spaces and bytes beyond ASCII, and drops the fragment.
fn printable(text: &[u8]) -> Result<String, BadUrl> {
    if text.iter().any(u8::is_ascii_control) {
        return Err(BadUrl::Malformed);
    }
    let mut out = String::with_capacity(text.len());
    for &byte in text.iter().take_while(|&&byte| byte != b'#') {
        if byte.is_ascii_graphic() { out.push(byte.into()) } else { out += &format!("%{byte:02X}") }
    }
    Ok(out)
}

impl Url {
    pub fn parse(text: &[u8]) -> Result<Url, BadUrl> {
        let (scheme, rest) = split_scheme(text).ok_or(BadUrl::Malformed)?;
        let is_secure = scheme.eq_ignore_ascii_case(b"https");
        if !is_secure && !scheme.eq_ignore_ascii_case(b"http") {
            return Err(BadUrl::Scheme(scheme.escape_ascii().to_string()));
        }
        let rest = printable(rest)?;
        let (authority, target) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let (credentials, address) =
            authority.rsplit_once('@').map_or((None, authority), |(it, rest)| (Some(it), rest));
        let (host, port) = address.rsplit_once(':').filter(|(_, port)| !port.contains(']')).unwrap_or((address, ""));
        let is_host = match host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some(address) => address.parse::<std::net::Ipv6Addr>().is_ok(),
            None => !host.is_empty() && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte)),
        };
        // Parsers disagree about where a backslash puts the host.
        if !is_host || authority.contains('\\') || port.starts_with('+') {
            return Err(BadUrl::Malformed);
        }
        Ok(Url {
            is_secure,
            credentials: credentials.map(String::from),
            host: host.to_owned(),
            port: if port.is_empty() { usual_port(is_secure) } else { port.parse().map_err(|_| BadUrl::Malformed)? },
            target: if target.starts_with('/') { target.to_owned() } else { format!("/{target}") },
        })
    }

    /// Where a `Location` header leads.
    pub fn join(&self, location: &[u8]) -> Result<Url, BadUrl> {
        if split_scheme(location).is_some() {
            return Url::parse(location).map(Url::normalized);
        } else if location.starts_with(b"//") {
            return self.join(&[self.scheme().as_bytes(), b":", location].concat());
        }
        let (location, path) = (printable(location)?, self.path());
        let target = match location.chars().next() {
            None => self.target.clone(),
            Some('/') => location,
            Some('?') => format!("{path}{location}"),
            Some(_) => format!("{}/{location}", path.rsplit_once('/').unwrap_or_default().0),
        };
        Ok(Url { target, ..self.clone() }.normalized())
    }

    /// Without `.` and `..` in its path.
    pub fn normalized(mut self) -> Url {
        let path = self.path();
        if path.contains("/.") {
            let mut kept = Vec::new();
            for segment in path.split('/').skip(1) {
                match segment {
                    "." => {}
                    ".." => _ = kept.pop(),
                    _ => kept.push(segment),
                }
            }
            kept.extend((path.ends_with("/.") || path.ends_with("/..")).then_some(""));
            self.target = format!("/{}{}", kept.join("/"), &self.target[path.len()..]);
        }
        self
    }

    pub fn scheme(&self) -> &'static str {
        if self.is_secure { "https" } else { "http" }
    }

    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }

    /// As in a `Host` header.
    pub fn authority(&self) -> String {
        if self.port == usual_port(self.is_secure) { self.host.clone() } else { format!("{}:{}", self.host, self.port) }
    }

    /// Without credentials.
    pub fn absolute(&self) -> String {
        format!("{}://{}{}", self.scheme(), self.authority(), self.target)
    }

    pub fn has_origin_of(&self, other: &Url) -> bool {
        self.is_secure == other.is_secure && self.port == other.port && self.host.eq_ignore_ascii_case(&other.host)
    }

    /// The decoded `user:password`.
    pub fn login(&self) -> Option<Vec<u8>> {
        let (user, password) = self.credentials.as_deref().map(|it| it.split_once(':').unwrap_or((it, "")))?;
        Some(tine_runtime::library::strings::encode::rawurldecode(&format!("{user}:{password}").into()).to_vec())
    }
}

fn usual_port(is_secure: bool) -> u16 {
    if is_secure { 443 } else { 80 }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let credentials = self.credentials.as_ref().map(|it| format!("{it}@")).unwrap_or_default();
        write!(f, "{}://{credentials}{}{}", self.scheme(), self.authority(), self.target)
    }
}
