//! Decoding, which distrusts every length.

use std::sync::Arc;

use bytes::Bytes;

use crate::codec::{Codec, Plain};
use crate::in_place::{filled, overwrite};
use crate::short::{self, Short};
use crate::{ByteString, DecodeError, DecodeErrorKind, Step, Value};

/// How deep recursive types may nest unless [`Reader::with_max_depth`] says otherwise.
pub const DEFAULT_MAX_DEPTH: u32 = 128;

/// All arrays of one input together may have one element for each of its bytes, and this many more.
/// Only elements that take no bytes, as in `vector true`, can come near that.
pub const SPARE_ELEMENTS: usize = 1 << 16;

/// A cursor over TL bytes.
///
/// Hand-written code uses [`read`](Self::read), [`read_with`](Self::read_with) and
/// [`finish`](Self::finish), which return a `Result`.
///
/// The other methods serve [`Value`] and [`Codec`] implementations, and do not return errors: the reader keeps
/// the first one, then acts as if it were empty, and `read` throws the value away. Decoders thus have no error
/// branches.
pub struct Reader<'a> {
    rest: &'a [u8],
    length: usize,
    error: Option<DecodeError>,
    elements_left: usize,
    depth: u32,
    max_depth: u32,
    source: Option<&'a Bytes>,
    /// A clone of `source`, made when the first string shares it.
    shared: Option<Arc<Bytes>>,
}

impl<'a> Reader<'a> {
    /// A reader that copies strings out of `input`.
    #[inline]
    pub fn new(input: &'a [u8]) -> Self {
        Self {
            rest: input,
            length: input.len(),
            error: None,
            elements_left: input.len() + SPARE_ELEMENTS,
            depth: 0,
            max_depth: DEFAULT_MAX_DEPTH,
            source: None,
            shared: None,
        }
    }

    /// A reader whose long strings point into `input`, and so keep all of it alive.
    #[inline]
    pub fn shared(input: &'a Bytes) -> Self {
        let mut reader = Self::new(input);
        reader.source = Some(input);
        reader
    }

    /// Sets how deep recursive types may nest. Each level takes stack.
    pub fn with_max_depth(mut self, max_depth: u32) -> Self {
        self.max_depth = max_depth;
        self
    }

    /// Reads a value in its natural form.
    #[inline]
    pub fn read<T: Value>(&mut self) -> Result<T, DecodeError> {
        self.read_with(Plain)
    }

    /// Reads a value in the form that `codec` describes.
    #[inline]
    pub fn read_with<T: Default>(&mut self, codec: impl Codec<T>) -> Result<T, DecodeError> {
        filled(move |value| {
            codec.fill(self, value);
            self.status()
        })
    }

    /// Reads a value that must take all the remaining bytes.
    #[inline]
    pub fn read_to_end<T: Default>(&mut self, codec: impl Codec<T>) -> Result<T, DecodeError> {
        filled(move |value| {
            codec.fill(self, value);
            self.finish()
        })
    }

    /// The first error, if there was one.
    #[inline]
    pub fn status(&self) -> Result<(), DecodeError> {
        if self.failed() { Err(self.first_error()) } else { Ok(()) }
    }

    #[cold]
    fn first_error(&self) -> DecodeError {
        self.error.clone().expect("the reader has failed")
    }

    /// Like [`status`](Self::status), but unread bytes are an error too.
    #[inline]
    pub fn finish(&mut self) -> Result<(), DecodeError> {
        if !self.rest.is_empty() {
            self.fail(DecodeErrorKind::TrailingBytes { count: self.rest.len() }, 0);
        }
        self.status()
    }

    /// How many bytes have been read.
    #[inline]
    pub fn offset(&self) -> usize {
        self.length - self.rest.len()
    }

    /// The unread bytes.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// The next word, left unread.
    #[inline]
    pub fn peek_nat(&self) -> Option<u32> {
        self.rest.first_chunk().copied().map(u32::from_le_bytes)
    }

    #[inline]
    pub fn failed(&self) -> bool {
        self.error.is_some()
    }

    /// Records an error about the item that began `bytes_back` bytes ago.
    #[cold]
    pub fn fail(&mut self, kind: DecodeErrorKind, bytes_back: usize) {
        if !self.failed() {
            self.error = Some(DecodeError::new(kind, self.offset().saturating_sub(bytes_back)));
            self.rest = &[];
        }
    }

    /// Adds an outer step to the path of the error.
    #[cold]
    pub fn blame(&mut self, step: Step) {
        if let Some(error) = &mut self.error {
            error.path_mut().prepend(step);
        }
    }

    /// Puts `name` on the path of an error, unless the error is older than that field.
    #[inline]
    pub(crate) fn end_field(&mut self, name: &'static str, failed_before: bool) {
        if self.failed() && !failed_before {
            self.blame_field(name);
        }
    }

    #[cold]
    fn blame_field(&mut self, name: &'static str) {
        self.blame(Step::Field(name.into()));
    }

    #[cold]
    fn end_early(&mut self, needed: usize) {
        self.fail(DecodeErrorKind::UnexpectedEnd { needed, left: self.rest.len() }, 0);
    }

    #[cold]
    fn end_early_in(&mut self, needed: usize, name: &'static str) {
        if !self.failed() {
            self.end_early(needed);
            self.blame_field(name);
        }
    }

    #[inline]
    fn take_array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (head, rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        Some(*head)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> [u8; N] {
        self.take_array().unwrap_or_else(|| {
            self.end_early(N);
            [0; N]
        })
    }

    #[inline]
    pub(crate) fn array_field<const N: usize>(&mut self, name: &'static str) -> [u8; N] {
        self.take_array().unwrap_or_else(|| {
            self.end_early_in(N, name);
            [0; N]
        })
    }

    #[inline]
    pub fn nat(&mut self) -> u32 {
        u32::from_le_bytes(self.array())
    }

    /// The next `count` bytes as they are.
    #[inline]
    pub fn raw(&mut self, count: usize) -> &'a [u8] {
        self.rest.split_off(..count).unwrap_or_else(|| {
            self.end_early(count);
            &[]
        })
    }

    /// A TL string, borrowed from the input.
    #[inline]
    pub fn string(&mut self) -> &'a [u8] {
        let (header, length) = match *self.rest {
            [length @ 0..=253, ..] => (1, usize::from(length)),
            [254, a, b, c, ..] => (4, u32::from_le_bytes([a, b, c, 0]) as usize),
            [255, a, b, c, d, e, f, g, ..] => {
                let length = u64::from_le_bytes([a, b, c, d, e, f, g, 0]);
                (8, length.min(isize::MAX as u64) as usize)
            }
            _ => {
                self.end_early(if self.rest.first() == Some(&255) { 8 } else { 4 });
                return &[];
            }
        };
        if header > 1 && length < if header == 4 { 254 } else { 1 << 24 } {
            self.fail(DecodeErrorKind::LengthNotShortest { length }, 0);
        }
        let whole = self.raw((header + length).next_multiple_of(4));
        let Some(last_word) = whole.last_chunk() else { return &[] };
        let padding = whole.len() - header - length;
        if u64::from(u32::from_le_bytes(*last_word)) >> (32 - 8 * padding) != 0 {
            self.fail(DecodeErrorKind::NonZeroPadding, padding);
        }
        &whole[header..header + length]
    }

    #[inline]
    pub(crate) fn fill_string(&mut self, empty: &mut ByteString) {
        match self.rest.first_chunk().and_then(Short::from_wire) {
            Some(short) => {
                self.rest = &self.rest[short.wire_size()..];
                overwrite(empty, ByteString::short(short));
            }
            None => self.fill_long_string(empty),
        }
    }

    #[inline(never)]
    fn fill_long_string(&mut self, empty: &mut ByteString) {
        let string = self.string();
        self.keep(string, empty);
    }

    /// Copies or shares `part`, which was borrowed from this reader.
    #[inline]
    pub(crate) fn keep(&mut self, part: &'a [u8], string: &mut ByteString) {
        match self.source {
            Some(source) if part.len() > short::CAPACITY => {
                let start = part.as_ptr().addr() - source.as_ptr().addr();
                let buffer = self.shared.get_or_insert_with(|| Arc::new(source.clone()));
                *string = ByteString::share(buffer, start..start + part.len());
            }
            _ => string.assign(part),
        }
    }

    /// Reads a tag that must be `expected`.
    #[inline]
    pub fn expect_tag(&mut self, expected: u32) {
        let found = self.nat();
        if found != expected {
            self.wrong_tag(expected, found);
        }
    }

    #[cold]
    fn wrong_tag(&mut self, expected: u32, found: u32) {
        self.fail(DecodeErrorKind::WrongTag { expected, found }, 4);
    }

    /// Reads the tag of a type with two constructors, and says whether it is the `second`.
    #[inline]
    pub fn either_tag(&mut self, type_name: &'static str, first: u32, second: u32) -> bool {
        let found = self.nat();
        if found != first && found != second {
            self.unknown_tag(type_name, found);
        }
        found == second
    }

    /// Reports that the tag just read is none of a union's.
    #[cold]
    pub fn unknown_tag(&mut self, type_name: &'static str, found: u32) {
        self.fail(DecodeErrorKind::UnknownTag { type_name: type_name.into(), found }, 4);
    }

    /// Reads the next word only if it is one of `tags`: for a union with the default constructor `_`.
    pub fn tag_among(&mut self, tags: &[u32]) -> Option<u32> {
        self.peek_nat().filter(|tag| tags.contains(tag)).map(|_| self.nat())
    }

    /// Fills the field `name`.
    #[inline]
    pub fn field<T, C: Codec<T>>(&mut self, name: &'static str, value: &mut T, codec: C) {
        codec.fill_field(self, name, value);
    }

    /// Fills the field `name` if `bit` of `mask` is set.
    #[inline]
    pub fn masked<T: Default>(
        &mut self,
        name: &'static str,
        mask: u32,
        bit: u32,
        value: &mut Option<T>,
        codec: impl Codec<T>,
    ) {
        if mask >> bit & 1 != 0 {
            codec.fill_field(self, name, make_some(value));
        }
    }

    /// Reads the `#` field `name`.
    #[inline]
    pub fn nat_field(&mut self, name: &'static str) -> u32 {
        u32::from_le_bytes(self.array_field(name))
    }

    /// Goes one level into a recursive type. If this gives `true`, call [`leave`](Self::leave) afterwards;
    /// if not, the reader has failed, and the caller must not recurse.
    #[inline]
    pub fn enter(&mut self) -> bool {
        if self.depth >= self.max_depth {
            self.fail(DecodeErrorKind::TooDeep { limit: self.max_depth }, 0);
        }
        self.depth += u32::from(!self.failed());
        !self.failed()
    }

    #[inline]
    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Takes `count` elements from the budget of [`SPARE_ELEMENTS`], and says how many to read: none after an error.
    #[inline]
    pub fn claim_elements(&mut self, count: u32) -> usize {
        match self.elements_left.checked_sub(count as usize) {
            Some(left) => self.elements_left = left,
            None => self.fail(DecodeErrorKind::TooManyElements { count }, 0),
        }
        if self.failed() { 0 } else { count as usize }
    }

    /// Reads `count` elements one by one.
    pub(crate) fn elements<T: Default>(&mut self, count: u32, elements: &mut Vec<T>, codec: impl Codec<T>) {
        let count = self.claim_elements(count);
        overwrite(elements, Vec::with_capacity(count.min(self.rest.len() / 4)));
        for index in 0..count {
            codec.fill(self, elements.push_mut(T::default()));
            if self.failed() {
                return self.blame(Step::Index(index));
            }
        }
    }
}

/// Puts a default value in `empty`.
#[inline]
pub(crate) fn make_some<T: Default>(empty: &mut Option<T>) -> &mut T {
    overwrite(empty, Some(T::default()));
    empty.as_mut().expect("it has just been filled")
}
