//! TL's `string` and `bytes`.

use std::borrow::{Borrow, Cow};
use std::sync::Arc;
use std::{cmp, fmt, hash, ops, str};

use bytes::Bytes;

use crate::short::Short;

/// An immutable TL string: any bytes, usually UTF-8.
///
/// It is three words wide. Short strings need no allocation, and long ones point into the input
/// when they come from [`Reader::shared`](crate::Reader::shared).
#[derive(Clone)]
pub struct ByteString(Storage);

#[derive(Clone)]
enum Storage {
    Short(Short),
    Owned(Box<[u8]>),
    Shared { buffer: Arc<Bytes>, start: u32, end: u32 },
}

const _: () = assert!(size_of::<Option<ByteString>>() == crate::short::SIZE);

impl ByteString {
    pub const fn new() -> Self {
        Self::short(Short::EMPTY)
    }

    #[inline]
    pub(crate) const fn short(short: Short) -> Self {
        Self(Storage::Short(short))
    }

    #[inline]
    pub(crate) fn as_short(&self) -> Option<&Short> {
        if let Storage::Short(short) = &self.0 { Some(short) } else { None }
    }

    /// Copies `bytes` straight to where they stay, if this string is short and they are too.
    #[inline]
    pub(crate) fn assign(&mut self, bytes: &[u8]) {
        let fits = if let Storage::Short(short) = &mut self.0 { short.assign(bytes) } else { false };
        if !fits {
            self.0 = Storage::Owned(bytes.into());
        }
    }

    pub(crate) fn share(buffer: &Arc<Bytes>, range: ops::Range<usize>) -> Self {
        match (u32::try_from(range.start), u32::try_from(range.end)) {
            (Ok(start), Ok(end)) => Self(Storage::Shared { buffer: Arc::clone(buffer), start, end }),
            _ => Self::from(&buffer[range]),
        }
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        match &self.0 {
            Storage::Short(short) => short.as_bytes(),
            Storage::Owned(bytes) => bytes,
            Storage::Shared { buffer, start, end } => &buffer[*start as usize..*end as usize],
        }
    }

    pub fn to_str(&self) -> Result<&str, str::Utf8Error> {
        str::from_utf8(self)
    }

    pub fn to_string_lossy(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self)
    }
}

impl Default for ByteString {
    #[inline]
    fn default() -> Self {
        Self::new()
    }
}

impl ops::Deref for ByteString {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl AsRef<[u8]> for ByteString {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Borrow<[u8]> for ByteString {
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl From<&[u8]> for ByteString {
    #[inline]
    fn from(bytes: &[u8]) -> Self {
        let mut string = Self::new();
        string.assign(bytes);
        string
    }
}

impl<const N: usize> From<&[u8; N]> for ByteString {
    fn from(bytes: &[u8; N]) -> Self {
        Self::from(&bytes[..])
    }
}

impl From<&str> for ByteString {
    fn from(text: &str) -> Self {
        Self::from(text.as_bytes())
    }
}

impl From<Vec<u8>> for ByteString {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Storage::Owned(bytes.into()))
    }
}

impl From<String> for ByteString {
    fn from(text: String) -> Self {
        Self::from(text.into_bytes())
    }
}

impl From<Bytes> for ByteString {
    fn from(bytes: Bytes) -> Self {
        let range = 0..bytes.len();
        Self::share(&Arc::new(bytes), range)
    }
}

impl From<ByteString> for Bytes {
    fn from(string: ByteString) -> Self {
        match string.0 {
            Storage::Shared { buffer, start, end } => buffer.slice(start as usize..end as usize),
            _ => Vec::from(string).into(),
        }
    }
}

impl From<ByteString> for Vec<u8> {
    fn from(string: ByteString) -> Self {
        match string.0 {
            Storage::Owned(bytes) => bytes.into(),
            _ => string.to_vec(),
        }
    }
}

impl<T: AsRef<[u8]> + ?Sized> PartialEq<T> for ByteString {
    fn eq(&self, other: &T) -> bool {
        self.as_bytes() == other.as_ref()
    }
}

impl Eq for ByteString {}

impl PartialOrd for ByteString {
    fn partial_cmp(&self, other: &Self) -> Option<cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for ByteString {
    fn cmp(&self, other: &Self) -> cmp::Ordering {
        self.as_bytes().cmp(other.as_bytes())
    }
}

impl hash::Hash for ByteString {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.as_bytes().hash(state);
    }
}

/// Shows bytes that are not UTF-8 as U+FFFD.
impl fmt::Display for ByteString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_string_lossy())
    }
}

impl fmt::Debug for ByteString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_str() {
            Ok(text) => fmt::Debug::fmt(text, f),
            Err(_) => write!(f, "b\"{}\"", self.escape_ascii()),
        }
    }
}
