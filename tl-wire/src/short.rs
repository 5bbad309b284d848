//! A short string kept in its wire form, so that reading and writing it are each one copy of fixed size.

pub const SIZE: usize = 24;
pub const CAPACITY: usize = SIZE - 1;

/// The length, the bytes, zeros up to a multiple of 4, and then anything.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct Short {
    length: Length,
    data: [u8; CAPACITY],
}

/// A byte from 0 to [`CAPACITY`]. Enums that hold a [`Short`] use its other values as their tag.
#[derive(Clone, Copy)]
#[repr(u8)]
#[expect(dead_code, reason = "made by transmuting")]
#[rustfmt::skip]
enum Length { L0, L1, L2, L3, L4, L5, L6, L7, L8, L9, L10, L11, L12, L13, L14, L15, L16, L17, L18, L19, L20, L21, L22, L23 }

const _: () = assert!(Length::L23 as usize == CAPACITY);

impl Short {
    pub const EMPTY: Self = Self { length: Length::L0, data: [0; CAPACITY] };

    /// Becomes `bytes` if they fit, and says whether they did.
    #[inline]
    pub fn assign(&mut self, bytes: &[u8]) -> bool {
        if bytes.len() > CAPACITY {
            return false;
        }
        // SAFETY: each number up to `CAPACITY` is a `Length`.
        let length = unsafe { std::mem::transmute::<u8, Length>(bytes.len() as u8) };
        *self = Self { length, ..Self::EMPTY };
        self.data[..bytes.len()].copy_from_slice(bytes);
        true
    }

    /// `None` if the string that `wire` starts with is too long, or its padding is not zero.
    #[inline]
    pub fn from_wire(wire: &[u8; SIZE]) -> Option<Self> {
        let length = usize::from(wire[0]);
        let last_word = u32::from_le_bytes(*wire.as_chunks().0.get(length / 4)?);
        // SAFETY: the sizes are equal, `Short` has no padding, and the line above has found `length / 4 < SIZE / 4`,
        // so the first byte is a `Length`.
        (last_word >> 8 >> (length % 4 * 8) == 0).then(|| unsafe { std::mem::transmute::<[u8; SIZE], Self>(*wire) })
    }

    /// The first [`wire_size`](Self::wire_size) bytes are the string's wire form.
    #[inline]
    pub fn wire(&self) -> &[u8; SIZE] {
        // SAFETY: `Short` is `SIZE` initialised bytes.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }

    #[inline]
    pub fn wire_size(&self) -> usize {
        (self.length as usize + 4) & !3
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.data[..self.length as usize]
    }
}
