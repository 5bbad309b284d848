//! Writing a request. Whatever its parts hold, a server reads the result as one request with these headers.

use std::io::{self, Write};

use tine_connections::Connection;

use crate::response::Reader;
use crate::url::Url;

/// Lines of the form `Name: value`, without their endings.
#[derive(Clone, Debug, Default)]
pub struct Headers(pub Vec<Vec<u8>>);

impl Headers {
    pub fn add(&mut self, name: &str, value: impl AsRef<[u8]>) {
        self.0.push([name.as_bytes(), b": ", value.as_ref()].concat());
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &[u8]> {
        self.0.iter().filter_map(|line| value_in(line, name))
    }

    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.0.iter().rev().find_map(|line| value_in(line, name))
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn remove(&mut self, names: &[&str]) {
        self.0.retain(|line| names.iter().all(|name| value_in(line, name).is_none()));
    }

    /// For a redirection to another origin.
    pub fn remove_secrets(&mut self) {
        self.remove(&["Authorization", "Cookie", "Host"]);
    }

    /// For a redirection that drops the body.
    pub fn remove_body(&mut self) {
        self.remove(&["Content-Length", "Content-Type", "Transfer-Encoding"]);
    }
}

fn value_in<'a>(line: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let (start, rest) = line.split_at_checked(name.len())?;
    rest.strip_prefix(b":").filter(|_| start.eq_ignore_ascii_case(name.as_bytes())).map(<[u8]>::trim_ascii)
}

/// The value of an `Authorization` header for `user:password`.
pub fn basic(login: &[u8]) -> String {
    format!("Basic {}", base64_simd::STANDARD.encode_to_string(login))
}

pub fn has_line_break(text: &[u8]) -> bool {
    memchr::memchr3(b'\r', b'\n', 0, text).is_some()
}

fn is_token(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(byte))
}

pub struct Request<'a> {
    pub method: &'a [u8],
    pub target: &'a str,
    pub is_http10: bool,
    /// With `Transfer-Encoding: chunked` among them, the body is sent so.
    pub headers: &'a Headers,
    pub body: &'a [u8],
}

/// A request that has been checked.
pub struct Encoded<'a> {
    pub head: Vec<u8>,
    body: &'a [u8],
    is_chunked: bool,
}

fn refusal(problem: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, problem)
}

impl<'a> Request<'a> {
    pub fn encode(&self) -> io::Result<Encoded<'a>> {
        if !is_token(self.method) || !self.target.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(refusal("The request's method or target is malformed".into()));
        }
        let version: &[u8] = if self.is_http10 { b" HTTP/1.0\r\n" } else { b" HTTP/1.1\r\n" };
        let mut head = [self.method, b" ", self.target.as_bytes(), version].concat();
        for line in &self.headers.0 {
            // The value may be a secret, so the message leaves it out.
            let name = line.split(|&byte| byte == b':').next().unwrap_or_default();
            if !is_token(name) || name.len() == line.len() {
                return Err(refusal("A header is not of the form \"Name: value\"".into()));
            } else if has_line_break(line) {
                return Err(refusal(format!("The header {} holds a line break or a null byte", name.escape_ascii())));
            }
            head.extend_from_slice(line);
            head.extend_from_slice(b"\r\n");
        }
        head.extend_from_slice(b"\r\n");
        Ok(Encoded { head, body: self.body, is_chunked: self.is_chunked()? })
    }

    /// Also checks that the headers say where the body ends.
    fn is_chunked(&self) -> io::Result<bool> {
        let (len, codings) = (self.body.len().to_string(), Vec::from_iter(self.headers.all("Transfer-Encoding")));
        let has_length = self.headers.has("Content-Length");
        match codings[..] {
            [coding] if coding.eq_ignore_ascii_case(b"chunked") && !has_length && !self.is_http10 => Ok(true),
            [_, ..] => Err(refusal("Transfer-Encoding must be chunked, in HTTP/1.1, without Content-Length".into())),
            [] if self.headers.all("Content-Length").all(|it| it == len.as_bytes()) && (has_length || len == "0") => {
                Ok(false)
            }
            [] => Err(refusal(format!("Content-Length differs from the body's {len} bytes"))),
        }
    }
}

impl Encoded<'_> {
    pub fn send(&self, mut sink: impl Write) -> io::Result<()> {
        let (before, after): (String, &[u8]) = match (self.is_chunked, self.body.len()) {
            (false, _) => Default::default(),
            (true, 0) => (String::new(), b"0\r\n\r\n"),
            (true, len) => (format!("{len:x}\r\n"), b"\r\n0\r\n\r\n"),
        };
        let parts = [&self.head, before.as_bytes(), self.body, after];
        if self.body.len() < 1 << 16 {
            sink.write_all(&parts.concat())
        } else {
            parts.iter().try_for_each(|it| sink.write_all(it))
        }
    }
}

/// Asks the proxy at the other end to pass the connection on to the URL's host. Gives the status of its answer.
pub fn tunnel(proxy: &Connection, url: &Url, authorization: Option<&[u8]>) -> io::Result<u16> {
    let (target, mut headers) = (format!("{}:{}", url.host, url.port), Headers::default());
    headers.add("Host", &target);
    authorization.inspect(|value| headers.add("Proxy-Authorization", value));
    Request { method: b"CONNECT", target: &target, is_http10: false, headers: &headers, body: b"" }
        .encode()?
        .send(proxy)?;
    Ok(Reader::default().head(proxy, true)?.status)
}
