//! The string hash: multiply and fold, the same at compile time and at run time.

use super::halves;

const SPREAD: [u64; 2] = [0x9e37_79b9_7f4a_7c15, 0xd1b5_4a32_d192_ed03];

/// The fixed hash. Its top bit is set, so it differs from "not computed" and from the marks of array entries.
#[inline(always)]
pub(crate) const fn hash_bytes(bytes: &[u8]) -> u32 {
    absorbed(bytes, 0) as u32 | 1 << 31
}

pub(crate) const fn seeded_hash(bytes: &[u8], seed: u64) -> u64 {
    fold(absorbed(bytes, seed), SPREAD[0])
}

/// A short string takes one multiplication, since a lookup has to wait for it.
#[inline(always)]
const fn absorbed(bytes: &[u8], seed: u64) -> u64 {
    let len = bytes.len();
    let key = SPREAD[1] ^ seed.rotate_left(29);
    let mut state = (SPREAD[0] ^ seed).rotate_left(len as u32);
    let (first, last) = if len >= 4 && len <= 16 {
        // SAFETY: the length is right.
        unsafe { halves(bytes) }
    } else if len > 16 {
        let mut at = 0;
        while at + 16 < len {
            state = fold(word(bytes, at) ^ key, word(bytes, at + 8) ^ state);
            at += 16;
        }
        (word(bytes, len - 16), word(bytes, len - 8))
    } else if len > 0 {
        (bytes[0] as u64 | (bytes[len / 2] as u64) << 8, bytes[len - 1] as u64)
    } else {
        (0, 0)
    };
    fold(first ^ key, last ^ state)
}

#[inline(always)]
const fn word(bytes: &[u8], at: usize) -> u64 {
    match bytes.split_at(at).1.first_chunk() {
        Some(word) => u64::from_le_bytes(*word),
        None => 0,
    }
}

#[inline(always)]
const fn fold(a: u64, b: u64) -> u64 {
    let product = a as u128 * b as u128;
    product as u64 ^ (product >> 64) as u64
}
