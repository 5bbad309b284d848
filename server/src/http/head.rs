//! A request's line and headers, and what they say about its body.

use std::mem::MaybeUninit;
use std::ops::Range;

use http::StatusCode;

const MAX_HEADERS: usize = 256;

#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub enum Framing {
    #[default]
    None,
    Length(usize),
    Chunked,
}

#[derive(Default)]
pub struct Head {
    bytes: Vec<u8>,
    method: Range<usize>,
    target: Range<usize>,
    /// From a target that starts with a scheme. It overrides the `Host` header.
    authority: Option<Range<usize>>,
    headers: Vec<[Range<usize>; 2]>,
    pub is_old: bool,
    pub keeps_alive: bool,
    pub expects_continue: bool,
    pub framing: Framing,
}

fn is(text: &[u8], wanted: &str) -> bool {
    text.eq_ignore_ascii_case(wanted.as_bytes())
}

/// The items of a header that is a list.
pub fn items(value: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    value.split(|&byte| byte == b',').map(<[u8]>::trim_ascii)
}

pub fn decimal(digits: &[u8]) -> Option<usize> {
    let add = |number: usize, digit: &u8| {
        digit.is_ascii_digit().then(|| number.saturating_mul(10).saturating_add(usize::from(digit - b'0')))
    };
    digits.iter().try_fold(0, add).filter(|_| !digits.is_empty())
}

impl Head {
    /// Takes the head from the start of `input` and gives its length, or `None` if it is not all there.
    pub fn parse(&mut self, input: &[u8]) -> Result<Option<usize>, StatusCode> {
        let mut room = [const { MaybeUninit::uninit() }; MAX_HEADERS];
        let mut parsed = httparse::Request::new(&mut []);
        let length = match parsed.parse_with_uninit_headers(input, &mut room) {
            Ok(httparse::Status::Complete(length)) => length,
            Ok(httparse::Status::Partial) => return Ok(None),
            Err(httparse::Error::TooManyHeaders) => return Err(StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE),
            Err(_) => return Err(StatusCode::BAD_REQUEST),
        };
        let range = |part: &[u8]| {
            let start = if part.is_empty() { 0 } else { part.as_ptr().addr() - input.as_ptr().addr() };
            start..start + part.len()
        };
        input[..length].clone_into(&mut self.bytes);
        // The parser's method may be a constant, and empty lines may come before it.
        let start = input.iter().take_while(|byte| b"\r\n".contains(byte)).count();
        self.method = start..start + parsed.method.unwrap_or_default().len();
        self.target = range(parsed.path.unwrap_or_default().as_bytes());
        self.headers.clear();
        self.headers.extend(parsed.headers.iter().map(|header| [range(header.name.as_bytes()), range(header.value)]));
        self.is_old = parsed.version == Some(0);
        self.split_target()?;
        self.read_headers()?;
        Ok(Some(length))
    }

    fn split_target(&mut self) -> Result<(), StatusCode> {
        self.authority = None;
        let target = self.target();
        if target.starts_with(b"/") || target == b"*" && self.method() == b"OPTIONS" {
            return Ok(());
        }
        let mut schemes = ["http://", "https://"].into_iter();
        let scheme = schemes.find(|scheme| target.get(..scheme.len()).is_some_and(|start| is(start, scheme)));
        let start = scheme.ok_or(StatusCode::BAD_REQUEST)?.len();
        let end = start + target[start..].iter().take_while(|byte| !b"/?".contains(byte)).count();
        self.authority = Some(self.target.start + start..self.target.start + end);
        self.target.start += end;
        Ok(())
    }

    /// Refuses whatever a proxy could frame in another way.
    fn read_headers(&mut self) -> Result<(), StatusCode> {
        let (mut framing, mut hosts, mut expects_continue) = (Framing::None, 0, false);
        let (mut closes, mut stays) = (false, !self.is_old);
        for (name, value) in self.headers() {
            if is(name, "host") {
                hosts += 1;
            } else if is(name, "connection") {
                closes |= items(value).any(|option| is(option, "close"));
                stays |= items(value).any(|option| is(option, "keep-alive"));
            } else if is(name, "content-length") {
                let length = decimal(value).filter(|_| framing == Framing::None);
                framing = Framing::Length(length.ok_or(StatusCode::BAD_REQUEST)?);
            } else if is(name, "transfer-encoding") {
                if framing != Framing::None || self.is_old {
                    return Err(StatusCode::BAD_REQUEST);
                }
                framing = is(value, "chunked").then_some(Framing::Chunked).ok_or(StatusCode::NOT_IMPLEMENTED)?;
            } else if is(name, "expect") {
                expects_continue = is(value, "100-continue") && !self.is_old;
            }
        }
        if hosts > 1 || hosts == 0 && !self.is_old {
            return Err(StatusCode::BAD_REQUEST);
        }
        (self.framing, self.expects_continue, self.keeps_alive) = (framing, expects_continue, stays && !closes);
        Ok(())
    }

    pub fn method(&self) -> &[u8] {
        &self.bytes[self.method.clone()]
    }

    /// The path and the query.
    pub fn target(&self) -> &[u8] {
        if self.target.is_empty() { b"/" } else { &self.bytes[self.target.clone()] }
    }

    pub fn path(&self) -> &[u8] {
        let target = self.target();
        &target[..memchr::memchr2(b'?', b'#', target).unwrap_or(target.len())]
    }

    pub fn query(&self) -> &[u8] {
        let query = self.target()[self.path().len()..].strip_prefix(b"?").unwrap_or_default();
        &query[..memchr::memchr(b'#', query).unwrap_or(query.len())]
    }

    pub fn host(&self) -> &[u8] {
        self.authority.clone().map_or_else(|| self.header("host").unwrap_or_default(), |range| &self.bytes[range])
    }

    pub fn headers(&self) -> impl DoubleEndedIterator<Item = (&[u8], &[u8])> {
        self.headers.iter().map(|[name, value]| (&self.bytes[name.clone()], &self.bytes[value.clone()]))
    }

    pub fn all(&self, wanted: &str) -> impl DoubleEndedIterator<Item = &[u8]> {
        self.headers().filter(move |(name, _)| is(name, wanted)).map(|(_, value)| value)
    }

    pub fn header(&self, name: &str) -> Option<&[u8]> {
        self.all(name).next()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ambiguous_framing_is_refused() {
        let status = |headers: &str| {
            let text = format!("POST / HTTP/1.1\r\nHost: a\r\n{}\r\n\r\n", headers.replace('|', "\r\n"));
            Head::default().parse(text.as_bytes()).map_or_else(|status| status.as_u16(), |_| 200)
        };
        assert_eq!(["Content-Length: 3", "Transfer-Encoding: Chunked"].map(status), [200; 2]);
        assert_eq!(status("Transfer-Encoding: gzip, chunked"), 501);
        let bad =
            ["Content-Length: +3", "Content-Length: 3|Content-Length: 3", "Content-Length : 3", "Host: b", "A: b| c"];
        assert_eq!(bad.map(status), [400; 5]);
        assert_eq!(status("Content-Length: 3|Transfer-Encoding: chunked"), 400);
    }
}
