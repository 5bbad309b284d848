//! Reading responses. A read of the body that times out or would block can be repeated.

use std::fmt;
use std::io::{self, ErrorKind, Read};
use std::ops::Range;

use crate::request::Headers;

/// For the heads of one response, the interim ones included, and again for its trailers.
const LARGEST_HEAD: usize = 300 << 10;
const FIRST_BUFFER: usize = 16 << 10;
const LARGEST_READ: usize = 256 << 10;

/// What is wrong with a response.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    Empty,
    NotHttp,
    BadHead,
    LargeHead,
    BadChunk,
    /// How many bytes are missing, if that is known.
    Cut(Option<u64>),
}

impl Flaw {
    pub fn of(error: &io::Error) -> Option<Flaw> {
        error.get_ref()?.downcast_ref().copied()
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Flaw::Empty => f.write_str("Empty reply from server"),
            Flaw::NotHttp => f.write_str("The reply is not HTTP"),
            Flaw::BadHead => f.write_str("The reply has a malformed header"),
            Flaw::LargeHead => write!(f, "The reply's headers are larger than {LARGEST_HEAD} bytes"),
            Flaw::BadChunk => f.write_str("The reply has a malformed chunk"),
            Flaw::Cut(Some(missing)) => write!(f, "transfer closed with {missing} bytes remaining to read"),
            Flaw::Cut(None) => f.write_str("transfer closed with outstanding read data remaining"),
        }
    }
}

impl std::error::Error for Flaw {}

impl From<Flaw> for io::Error {
    fn from(flaw: Flaw) -> io::Error {
        io::Error::new(ErrorKind::InvalidData, flaw)
    }
}

pub struct Head {
    pub status: u16,
    pub is_http10: bool,
    /// As it came, through the empty line.
    pub raw: Vec<u8>,
    pub headers: Headers,
    pub content_length: Option<u64>,
}

impl Head {
    /// With its ending.
    pub fn status_line(&self) -> &[u8] {
        self.raw.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default()
    }

    /// Another head follows it.
    pub fn is_interim(&self) -> bool {
        self.status < 200 && self.status != 101
    }

    pub fn redirection(&self) -> Option<&[u8]> {
        self.headers.get("Location").filter(|to| !to.is_empty() && matches!(self.status, 300..=303 | 307 | 308))
    }

    fn lists(&self, name: &str, token: &str) -> bool {
        let mut tokens = self.headers.all(name).flat_map(|value| value.split(|&byte| byte == b','));
        tokens.any(|it| it.trim_ascii().eq_ignore_ascii_case(token.as_bytes()))
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Expected {
    #[default]
    Nothing,
    Bytes(u64),
    UntilClosed,
    ChunkSize,
    Chunk(u64),
    ChunkEnd,
    Trailer,
}

/// Reads the responses of one connection.
#[derive(Default)]
pub struct Reader {
    buffer: Vec<u8>,
    unread: Range<usize>,
    /// How much of that holds no line break.
    searched: usize,
    head_size: usize,
    expected: Expected,
    stays_open: bool,
}

fn number(digits: &[u8], radix: u32) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(digits).ok().filter(|it| !it.starts_with('+'))?, radix).ok()
}

fn status_in(line: &[u8]) -> Option<u16> {
    let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    words.next().filter(|version| matches!(*version, b"HTTP/1.0" | b"HTTP/1.1"))?;
    number(words.next()?, 10).filter(|status| (100..1000).contains(status)).map(|status| status as u16)
}

impl Reader {
    /// False at the end.
    fn fill(&mut self, source: &mut impl Read) -> io::Result<bool> {
        let (len, size) = (self.unread.len(), self.buffer.len());
        if self.unread.end == size && (size < LARGEST_READ || len == size) {
            self.buffer.resize((size * 2).max(FIRST_BUFFER), 0);
        }
        self.buffer.copy_within(self.unread.clone(), 0);
        self.unread = 0..len;
        self.unread.end += match source.read(&mut self.buffer[len..]) {
            // Many servers leave out TLS's goodbye. Lengths and chunks still show a body that is cut short.
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => 0,
            outcome => outcome?,
        };
        Ok(self.unread.len() > len)
    }

    fn take(&mut self, len: usize) -> &[u8] {
        self.unread.start += len;
        &self.buffer[self.unread.start - len..self.unread.start]
    }

    /// With its ending.
    fn line(&mut self, source: &mut impl Read, at_end: Flaw) -> io::Result<&[u8]> {
        loop {
            let found = memchr::memchr(b'\n', &self.buffer[self.unread.start + self.searched..self.unread.end]);
            self.searched = found.map_or(self.unread.len(), |at| self.searched + at + 1);
            if self.head_size + self.searched > LARGEST_HEAD {
                return Err(Flaw::LargeHead.into());
            } else if found.is_some() {
                let len = std::mem::take(&mut self.searched);
                self.head_size += len;
                return Ok(self.take(len));
            } else if !self.fill(source)? {
                return Err(at_end.into());
            }
        }
    }

    /// `is_bodiless` is for the answer to `HEAD` or `CONNECT`.
    pub fn head(&mut self, mut source: impl Read, is_bodiless: bool) -> io::Result<Head> {
        if self.unread.is_empty() && !self.fill(&mut source)? {
            return Err(Flaw::Empty.into());
        }
        if !b"HTTP/".iter().zip(&self.buffer[self.unread.clone()]).all(|(wanted, found)| wanted == found) {
            return Err(Flaw::NotHttp.into());
        }
        let raw = self.line(&mut source, Flaw::BadHead)?.to_vec();
        let (status, is_http10) = (status_in(&raw).ok_or(Flaw::NotHttp)?, raw.starts_with(b"HTTP/1.0"));
        let mut head = Head { status, is_http10, raw, headers: Headers::default(), content_length: None };
        loop {
            let line = self.line(&mut source, Flaw::BadHead)?;
            head.raw.extend_from_slice(line);
            match (line, head.headers.0.last_mut()) {
                (b"\r\n" | b"\n", _) => break,
                ([b' ' | b'\t', ..], Some(folded)) => folded.extend([b" ", line.trim_ascii()].concat()),
                _ if line.contains(&b':') && !line.contains(&0) => head.headers.0.push(line.trim_ascii_end().to_vec()),
                _ => return Err(Flaw::BadHead.into()),
            }
        }
        let is_chunked = head.lists("Transfer-Encoding", "chunked");
        let lengths = head.headers.all("Content-Length").flat_map(|value| value.split(|&byte| byte == b','));
        for length in lengths.filter(|_| !is_chunked) {
            let length =
                number(length.trim_ascii(), 10).filter(|&it| head.content_length.is_none_or(|earlier| it == earlier));
            head.content_length = Some(length.ok_or(Flaw::BadHead)?);
        }
        self.expected = match head.content_length {
            _ if is_bodiless || head.is_interim() || matches!(status, 204 | 304) => Expected::Nothing,
            _ if is_chunked => Expected::ChunkSize,
            Some(0) => Expected::Nothing,
            Some(length) => Expected::Bytes(length),
            None => Expected::UntilClosed,
        };
        self.stays_open = self.expected != Expected::UntilClosed
            && !head.lists("Connection", "close")
            && (!is_http10 || head.lists("Connection", "keep-alive"));
        self.head_size = if head.is_interim() { self.head_size } else { 0 };
        Ok(head)
    }

    /// The next bytes of the body, at most `limit`; none at its end.
    pub fn body(&mut self, mut source: impl Read, limit: usize) -> io::Result<&[u8]> {
        loop {
            let (left, flaw) = match self.expected {
                Expected::Nothing => return Ok(&[]),
                Expected::Bytes(left) => (left, Some(Flaw::Cut(Some(left)))),
                Expected::Chunk(left) => (left, Some(Flaw::Cut(None))),
                Expected::UntilClosed => (u64::MAX, None),
                _ => {
                    self.pass_chunk_line(&mut source)?;
                    continue;
                }
            };
            if self.unread.is_empty() && !self.fill(&mut source)? {
                flaw.map_or(Ok(()), Err)?;
                self.expected = Expected::Nothing;
                continue;
            }
            let len = left.min(self.unread.len().min(limit) as u64);
            self.expected = match (self.expected, left - len) {
                (Expected::Bytes(_), 0) => Expected::Nothing,
                (Expected::Bytes(_), left) => Expected::Bytes(left),
                (Expected::Chunk(_), 0) => Expected::ChunkEnd,
                (Expected::Chunk(_), left) => Expected::Chunk(left),
                (other, _) => other,
            };
            return Ok(self.take(len as usize));
        }
    }

    fn pass_chunk_line(&mut self, source: &mut impl Read) -> io::Result<()> {
        let expected = self.expected;
        let line = self.line(source, Flaw::Cut(None))?.trim_ascii();
        self.expected = match (expected, line) {
            (Expected::Trailer, []) => Expected::Nothing,
            (Expected::Trailer, _) => return Ok(()),
            (Expected::ChunkEnd, []) => Expected::ChunkSize,
            (Expected::ChunkEnd, _) => return Err(Flaw::BadChunk.into()),
            _ => match number(line.split(|&byte| byte == b';').next().unwrap_or_default().trim_ascii(), 16) {
                Some(0) => Expected::Trailer,
                size => Expected::Chunk(size.ok_or(Flaw::BadChunk)?),
            },
        };
        self.head_size = 0;
        Ok(())
    }

    pub fn is_at_end(&self) -> bool {
        self.expected == Expected::Nothing
    }

    /// Whether [`Reader::body`] may have something to say without reading.
    pub fn has_unread(&self) -> bool {
        self.is_at_end() || self.unread.len() > self.searched
    }

    /// Whether the connection can carry another request.
    pub fn is_reusable(&self) -> bool {
        self.stays_open && self.is_at_end() && self.unread.is_empty()
    }
}
