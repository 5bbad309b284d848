//! Immortal strings in the binary's read-only data.

use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use super::{Str, WINDOW, hash_bytes};
use crate::counted::Count;

/// A `&'static Str` for a byte string literal, with its hash computed at compile time.
#[macro_export]
macro_rules! php_str {
    ($bytes:expr) => {{
        static LITERAL: $crate::Literal = $crate::php_literal!($bytes);
        LITERAL.get()
    }};
}

/// A [`Literal`], to initialise a static: `static NAME: Literal = php_literal!(b"name");`.
#[macro_export]
macro_rules! php_literal {
    ($bytes:expr) => {
        $crate::Literal::new(&const { $crate::LiteralBlock::new($bytes) })
    };
}

/// The layout of a string block, without cells, so that it can be a constant.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct LiteralBlock<const LEN: usize> {
    count: i32,
    hash: u32,
    len: u32,
    capacity: u32,
    bytes: Padded<LEN>,
}

/// At least a window long.
#[derive(Clone, Copy)]
#[repr(C)]
union Padded<const LEN: usize> {
    text: [u8; LEN],
    window: [u8; WINDOW],
}

impl<const LEN: usize> LiteralBlock<LEN> {
    pub const fn new(bytes: &[u8; LEN]) -> Self {
        let mut padded = Padded { window: [0; WINDOW] };
        padded.text = *bytes;
        LiteralBlock { count: Count::IMMORTAL, hash: hash_bytes(bytes), len: LEN as u32, capacity: 0, bytes: padded }
    }
}

/// An immortal string that can be a static, or part of one.
#[repr(transparent)]
pub struct Literal(ManuallyDrop<Str>);

// SAFETY: an immortal string is never written.
unsafe impl Sync for Literal {}

impl Literal {
    pub const fn new<const LEN: usize>(block: &'static LiteralBlock<LEN>) -> Literal {
        Literal(ManuallyDrop::new(Str(NonNull::from_ref(block).cast())))
    }

    #[inline(always)]
    pub const fn get(&self) -> &Str {
        // SAFETY: both wrappers are transparent.
        unsafe { &*std::ptr::from_ref(self).cast::<Str>() }
    }

    /// An owned handle, at no cost.
    #[inline(always)]
    pub const fn to_str(&self) -> Str {
        Str(self.get().0)
    }
}

impl std::ops::Deref for Literal {
    type Target = Str;

    #[inline(always)]
    fn deref(&self) -> &Str {
        self.get()
    }
}

static EMPTY: LiteralBlock<0> = LiteralBlock::new(b"");

static SINGLE_BYTES: [LiteralBlock<1>; 256] = {
    let mut blocks = [LiteralBlock::new(&[0]); 256];
    let mut byte = 0;
    while byte < 256 {
        blocks[byte] = LiteralBlock::new(&[byte as u8]);
        byte += 1;
    }
    blocks
};

impl Str {
    /// The block of an immortal copy.
    pub(crate) fn immortal_block(&self) -> Vec<u8> {
        let header = LiteralBlock { hash: self.hash_code(), len: self.len() as u32, ..EMPTY };
        let mut block = vec![0; size_of_val(&header)];
        crate::compiled::image::put(&mut block, 0, header);
        block.splice(super::HEADER..super::HEADER + self.len().min(WINDOW), self.iter().copied());
        block
    }

    #[inline(always)]
    pub const fn empty() -> Str {
        Literal::new(&EMPTY).to_str()
    }

    /// The immortal string of one byte.
    #[inline(always)]
    pub const fn byte(byte: u8) -> Str {
        let block = &SINGLE_BYTES[byte as usize];
        // SAFETY: that is how the table was made. Told so, the optimiser keeps `$text[$i]` in a register.
        unsafe {
            std::hint::assert_unchecked(block.len == 1);
            std::hint::assert_unchecked(block.bytes.text[0] == byte);
        }
        Literal::new(block).to_str()
    }
}
