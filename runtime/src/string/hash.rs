//! The string hash: multiply and fold, the same at compile time and at run time.

use super::{WINDOW, word_of};

const SPREAD: [u64; 2] = [0x9e37_79b9_7f4a_7c15, 0xd1b5_4a32_d192_ed03];

/// The fixed hash. Its top bit is set, so it differs from "not computed" and from the marks of array entries.
#[inline(always)]
pub(crate) const fn hash_bytes(bytes: &[u8]) -> u32 {
    marked(absorbed(bytes, 0))
}

/// [`hash_bytes`] of a short string, from its word.
#[inline(always)]
pub(super) const fn hash_word(word: u128, len: usize) -> u32 {
    marked(mixed(word, 0, start(0, len)))
}

pub(crate) const fn seeded_hash(bytes: &[u8], seed: u64) -> u64 {
    fold(absorbed(bytes, seed), SPREAD[0])
}

#[inline(always)]
const fn marked(hash: u64) -> u32 {
    hash as u32 | 1 << 31
}

#[inline(always)]
const fn start(seed: u64, len: usize) -> u64 {
    (SPREAD[0] ^ seed).rotate_left(len as u32)
}

/// A short string takes one multiplication, since a lookup has to wait for it.
#[inline(always)]
const fn absorbed(bytes: &[u8], seed: u64) -> u64 {
    let mut state = start(seed, bytes.len());
    let Some(last) = bytes.last_chunk::<WINDOW>() else { return mixed(word_of(bytes), seed, state) };
    let mut rest = bytes;
    while let Some((window, after @ [_, ..])) = rest.split_first_chunk() {
        (state, rest) = (mixed(u128::from_le_bytes(*window), seed, state), after);
    }
    mixed(u128::from_le_bytes(*last), seed, state)
}

#[inline(always)]
const fn mixed(word: u128, seed: u64, state: u64) -> u64 {
    fold(word as u64 ^ SPREAD[1] ^ seed.rotate_left(29), (word >> 64) as u64 ^ state)
}

#[inline(always)]
const fn fold(a: u64, b: u64) -> u64 {
    let product = a as u128 * b as u128;
    product as u64 ^ (product >> 64) as u64
}
