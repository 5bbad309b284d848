//! Encoding, which refuses a value that contradicts its own masks or counts.

use crate::buffer::{put_padded, put_prefix};
use crate::codec::{Codec, Plain};
use crate::{EncodeError, EncodeErrorKind, Step, Value};

/// Enough for a small call to take one allocation.
const INITIAL_CAPACITY: usize = 256;

/// Appends TL bytes to a buffer.
///
/// Its methods do not return errors: the writer keeps the first one for [`finish`](Self::finish) or
/// [`append`](Self::append) to return.
#[derive(Default)]
pub struct Writer {
    bytes: Vec<u8>,
    error: Option<EncodeError>,
}

impl Writer {
    #[inline]
    pub fn new() -> Self {
        Self { bytes: Vec::with_capacity(INITIAL_CAPACITY), error: None }
    }

    #[inline]
    pub fn finish(self) -> Result<Vec<u8>, EncodeError> {
        self.error.map_or(Ok(self.bytes), Err)
    }

    /// Lets `write` add to the end of `buffer`. After an error or a panic the buffer holds what it held before.
    #[inline]
    pub fn append<R>(buffer: &mut Vec<u8>, write: impl FnOnce(&mut Writer) -> R) -> Result<R, EncodeError> {
        struct Loan<'a> {
            owner: &'a mut Vec<u8>,
            writer: Writer,
            keep: usize,
        }

        impl Drop for Loan<'_> {
            #[inline]
            fn drop(&mut self) {
                self.writer.bytes.truncate(self.keep);
                std::mem::swap(self.owner, &mut self.writer.bytes);
            }
        }

        let writer = Writer { bytes: std::mem::take(buffer), error: None };
        let mut loan = Loan { owner: buffer, keep: writer.bytes.len(), writer };
        let result = write(&mut loan.writer);
        if let Some(error) = loan.writer.error.take() {
            return Err(error);
        }
        loan.keep = usize::MAX;
        Ok(result)
    }

    /// Writes a value in its natural form.
    #[inline]
    pub fn write<T: Value>(&mut self, value: &T) {
        Plain.write(self, value);
    }

    /// Writes a value in the form that `codec` describes.
    #[inline]
    pub fn write_with<T>(&mut self, value: &T, codec: impl Codec<T>) {
        codec.write(self, value);
    }

    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) {
        put_prefix(&mut self.bytes, bytes, bytes.len());
    }

    #[inline]
    pub fn nat(&mut self, nat: u32) {
        self.raw(&nat.to_le_bytes());
    }

    /// Writes a TL string: length, bytes and padding.
    #[inline(never)]
    pub fn string(&mut self, string: &[u8]) {
        let length = string.len() as u64;
        let (header, header_size) = match length {
            0..254 => (length, 1),
            254..0x100_0000 => (length << 8 | 254, 4),
            _ => (length << 8 | 255, 8),
        };
        put_padded(&mut self.bytes, header.to_le_bytes(), header_size, string);
    }

    #[inline]
    pub(crate) fn buffer(&mut self) -> &mut Vec<u8> {
        &mut self.bytes
    }

    #[inline]
    pub fn failed(&self) -> bool {
        self.error.is_some()
    }

    #[cold]
    pub fn fail(&mut self, kind: EncodeErrorKind) {
        self.error.get_or_insert_with(|| EncodeError::new(kind));
    }

    #[cold]
    fn blame(&mut self, step: Step) {
        if let Some(error) = &mut self.error {
            error.path_mut().prepend(step);
        }
    }

    #[cold]
    fn blame_field(&mut self, name: &'static str) {
        self.blame(Step::Field(name.into()));
    }

    /// Writes the length of a vector.
    #[inline]
    pub fn count(&mut self, count: usize) {
        match u32::try_from(count) {
            Ok(count) => self.nat(count),
            Err(_) => self.fail(EncodeErrorKind::TooManyElements { count }),
        }
    }

    /// Writes the field `name`.
    #[inline]
    pub fn field<T, C: Codec<T>>(&mut self, name: &'static str, value: &T, codec: C) {
        let failed_before = self.failed();
        codec.write(self, value);
        if C::CAN_REFUSE && self.failed() && !failed_before {
            self.blame_field(name);
        }
    }

    /// Writes the field `name`, which must be present exactly when `bit` of `mask` is set.
    #[inline]
    pub fn masked<T>(&mut self, name: &'static str, mask: u32, bit: u32, value: &Option<T>, codec: impl Codec<T>) {
        self.flag(name, mask, bit, value.is_some());
        self.optional(name, value, codec);
    }

    /// Writes the field `name` if it is present: for a field that alone decides its bit.
    #[inline]
    pub fn optional<T>(&mut self, name: &'static str, value: &Option<T>, codec: impl Codec<T>) {
        if let Some(value) = value {
            self.field(name, value, codec);
        }
    }

    /// Checks that the field `name` is present exactly when `bit` of `mask` is set.
    #[inline]
    pub fn flag(&mut self, name: &'static str, mask: u32, bit: u32, present: bool) {
        if (mask >> bit & 1 != 0) != present {
            self.contradict(name, bit, present);
        }
    }

    /// Joins the bits `stored` in the mask `name` with those `computed` from the fields under it.
    /// A stored bit that belongs to fields (`owned`) needs those fields.
    #[inline]
    pub fn mask(&mut self, name: &'static str, stored: u32, owned: u32, computed: u32) -> u32 {
        let orphans = stored & owned & !computed;
        if orphans != 0 {
            self.contradict(name, orphans.trailing_zeros(), false);
        }
        stored | computed
    }

    #[cold]
    fn contradict(&mut self, name: &'static str, bit: u32, present: bool) {
        if !self.failed() {
            self.fail(match present {
                true => EncodeErrorKind::PresentUnderClearBit { bit },
                false => EncodeErrorKind::AbsentUnderSetBit { bit },
            });
            self.blame_field(name);
        }
    }

    /// Writes elements one by one.
    pub(crate) fn elements<T>(&mut self, elements: &[T], codec: impl Codec<T>) {
        if self.failed() {
            return;
        }
        for (index, element) in elements.iter().enumerate() {
            codec.write(self, element);
            if self.failed() {
                return self.blame(Step::Index(index));
            }
        }
    }
}
