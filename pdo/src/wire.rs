//! A buffered connection, and checked reading of what came through it.

use std::io::{self, ErrorKind, Read, Write};
use std::time::Duration;

use tine_connections::Connection;

const FIRST_BUFFER: usize = 8 << 10;
/// The buffer grows to this while reads fill it.
const STREAMING_BUFFER: usize = 128 << 10;

pub fn garbage() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "the server sent a malformed message")
}

pub struct Wire {
    pub connection: Connection,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    /// Asked after a timeout whether to wait again.
    is_alive: Box<dyn Fn() -> bool>,
}

impl Wire {
    pub fn new(connection: Connection) -> Wire {
        Wire { connection, buffer: vec![0; FIRST_BUFFER], start: 0, end: 0, is_alive: Box::new(|| false) }
    }

    pub(crate) fn watch(&mut self, silence: Duration, is_alive: impl Fn() -> bool + 'static) {
        self.connection.set_timeout(Some(silence));
        self.is_alive = Box::new(is_alive);
    }

    pub fn has_buffered(&self) -> bool {
        self.start < self.end
    }

    /// Whether the server has sent something that is unread, or has hung up.
    pub fn is_readable(&self) -> bool {
        self.has_buffered() || self.connection.is_readable()
    }

    pub fn send(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let sent = patiently(&self.is_alive, || (&self.connection).write(bytes))?;
            bytes = &bytes[sent..];
        }
        Ok(())
    }

    /// Sends what the socket has room for, without waiting.
    pub fn say_goodbye(&mut self, bytes: &[u8]) {
        self.connection.set_blocking(false);
        _ = self.connection.write(bytes);
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> io::Result<&[u8]> {
        if self.end - self.start < length {
            self.fill(length)?;
        }
        self.start += length;
        Ok(&self.buffer[self.start - length..self.start])
    }

    #[inline]
    pub fn take_array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        Fields(self.take(N)?).array()
    }

    /// Memory grows with what arrives, not with what the server announces.
    fn fill(&mut self, length: usize) -> io::Result<()> {
        let was_full = self.end == self.buffer.len();
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        if was_full && self.buffer.len() < STREAMING_BUFFER {
            self.buffer.resize(self.buffer.len() * 2, 0);
        } else if length.max(self.end) < STREAMING_BUFFER && self.buffer.len() > STREAMING_BUFFER {
            self.buffer.truncate(STREAMING_BUFFER);
            self.buffer.shrink_to_fit();
        }
        while self.end < length {
            if self.end == self.buffer.len() {
                self.buffer.resize(length.min(self.end * 2), 0);
            }
            self.end += patiently(&self.is_alive, || (&self.connection).read(&mut self.buffer[self.end..]))?;
        }
        Ok(())
    }
}

fn patiently(is_alive: &dyn Fn() -> bool, mut transfer: impl FnMut() -> io::Result<usize>) -> io::Result<usize> {
    loop {
        match transfer() {
            Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
            Err(error)
                if error.kind() == ErrorKind::TimedOut && tine_fibers::check_interrupt().is_ok() && is_alive() => {}
            outcome => return outcome,
        }
    }
}

/// The rest of a message.
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    #[inline]
    pub fn take(&mut self, length: usize) -> io::Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(garbage)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        self.take(N).map(|bytes| bytes.try_into().expect("N bytes"))
    }

    #[inline]
    pub fn byte(&mut self) -> io::Result<u8> {
        self.array().map(|[byte]| byte)
    }

    /// Text that a zero byte ends.
    pub fn terminated(&mut self) -> io::Result<&'a [u8]> {
        let text = self.take(memchr::memchr(0, self.0).ok_or_else(garbage)?)?;
        self.byte().map(|_| text)
    }
}

/// A decimal integer, if it fits.
#[inline]
pub fn integer(text: &[u8]) -> Option<i64> {
    let (sign, digits) = text.strip_prefix(b"-").map_or((1, text), |digits| (-1, digits));
    let step = |sum: i64, byte: &u8| {
        let digit = byte.checked_sub(b'0').filter(|digit| *digit < 10)?;
        sum.checked_mul(10)?.checked_add(sign * i64::from(digit))
    };
    digits.iter().try_fold(0, step).filter(|_| !digits.is_empty())
}

#[inline]
pub fn float(text: &[u8]) -> io::Result<f64> {
    str::from_utf8(text).ok().and_then(|text| text.parse().ok()).ok_or_else(garbage)
}
