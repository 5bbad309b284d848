//! The hash algorithms behind one interface.

use digest::Digest;
use xxhash_rust::{xxh3, xxh32, xxh64};

use super::md5::Md5;
use super::murmur::Blocks;
use crate::Str;

pub(super) trait Hasher {
    fn update(&mut self, bytes: &[u8]);
    fn finish(&self) -> Str;
    fn duplicate(&self) -> Box<dyn Hasher>;
}

#[derive(Clone)]
struct Running<S> {
    state: S,
    update: fn(&mut S, &[u8]),
    finish: fn(&S) -> Str,
}

impl<S: Clone + 'static> Hasher for Running<S> {
    fn update(&mut self, bytes: &[u8]) {
        (self.update)(&mut self.state, bytes);
    }

    fn finish(&self) -> Str {
        (self.finish)(&self.state)
    }

    fn duplicate(&self) -> Box<dyn Hasher> {
        Box::new(self.clone())
    }
}

fn running<S: Clone + 'static>(state: S, update: fn(&mut S, &[u8]), finish: fn(&S) -> Str) -> Box<dyn Hasher> {
    Box::new(Running { state, update, finish })
}

fn digest<D: Digest + Clone + 'static>(_seed: u64) -> Box<dyn Hasher> {
    running(D::new(), |state, bytes| state.update(bytes), |state| Str::new(&state.clone().finalize()))
}

fn tiger<const LEN: usize>(_seed: u64) -> Box<dyn Hasher> {
    running(tiger::Tiger::new(), |state, bytes| state.update(bytes), |state| Str::new(&state.clone().finalize()[..LEN]))
}

/// A checksum that folds one byte at a time into a number, and ends with `$finish`.
macro_rules! folding {
    ($start:expr, $step:expr, $finish:expr) => {
        |_| {
            running(
                $start,
                |state, bytes| *state = bytes.iter().fold(*state, |state, &byte| $step(state, byte.into())),
                |&state| Str::new(&$finish(state).to_be_bytes()),
            )
        }
    };
}

fn crc_step(state: u32, byte: u32, polynomial: u32) -> u32 {
    (0..8).fold(state ^ byte, |state, _| state >> 1 ^ (polynomial * (state & 1)))
}

fn one_at_a_time(state: u32, byte: u32) -> u32 {
    let state = state.wrapping_add(byte).wrapping_mul(1025);
    state ^ state >> 6
}

const FNV32: (u32, u32) = (0x811c_9dc5, 0x0100_0193);
const FNV64: (u64, u64) = (0xcbf2_9ce4_8422_2325, 0x0100_0000_01b3);

pub(super) struct Algorithm {
    pub(super) name: &'static str,
    /// 0 if it is not cryptographic.
    pub(super) block_size: usize,
    pub(super) start: fn(seed: u64) -> Box<dyn Hasher>,
}

const fn algorithm(name: &'static str, block_size: usize, start: fn(u64) -> Box<dyn Hasher>) -> Algorithm {
    Algorithm { name, block_size, start }
}

pub(super) static ALGORITHMS: &[Algorithm] = &[
    algorithm("md2", 16, digest::<md2::Md2>),
    algorithm("md4", 64, digest::<md4::Md4>),
    algorithm("md5", 64, |_| running(Md5::EMPTY, Md5::update, |state| Str::new(state.finish().as_flattened()))),
    algorithm("sha1", 64, digest::<sha1::Sha1>),
    algorithm("sha224", 64, digest::<sha2::Sha224>),
    algorithm("sha256", 64, digest::<sha2::Sha256>),
    algorithm("sha384", 128, digest::<sha2::Sha384>),
    algorithm("sha512/224", 128, digest::<sha2::Sha512_224>),
    algorithm("sha512/256", 128, digest::<sha2::Sha512_256>),
    algorithm("sha512", 128, digest::<sha2::Sha512>),
    algorithm("sha3-224", 144, digest::<sha3::Sha3_224>),
    algorithm("sha3-256", 136, digest::<sha3::Sha3_256>),
    algorithm("sha3-384", 104, digest::<sha3::Sha3_384>),
    algorithm("sha3-512", 72, digest::<sha3::Sha3_512>),
    algorithm("ripemd128", 64, digest::<ripemd::Ripemd128>),
    algorithm("ripemd160", 64, digest::<ripemd::Ripemd160>),
    algorithm("ripemd256", 64, digest::<ripemd::Ripemd256>),
    algorithm("ripemd320", 64, digest::<ripemd::Ripemd320>),
    algorithm("whirlpool", 64, digest::<whirlpool::Whirlpool>),
    algorithm("tiger128,3", 64, tiger::<16>),
    algorithm("tiger160,3", 64, tiger::<20>),
    algorithm("tiger192,3", 64, tiger::<24>),
    algorithm("gost", 32, digest::<gost94::Gost94Test>),
    algorithm("gost-crypto", 32, digest::<gost94::Gost94CryptoPro>),
    algorithm(
        "adler32",
        0,
        folding!(
            (1u32, 0u32),
            |(a, b): (u32, u32), byte: u32| ((a + byte) % 65521, (b + a + byte) % 65521),
            |(a, b): (u32, u32)| b << 16 | a
        ),
    ),
    // The bzip2 checksum, which PHP writes low byte first.
    algorithm(
        "crc32",
        0,
        folding!(!0u32, |state, byte: u32| crc_step(state, byte.reverse_bits() >> 24, 0xedb8_8320), |state: u32| {
            !state.reverse_bits().swap_bytes()
        }),
    ),
    algorithm("crc32b", 0, |_| {
        running(crc32fast::Hasher::new(), crc32fast::Hasher::update, |state| {
            Str::new(&state.clone().finalize().to_be_bytes())
        })
    }),
    algorithm("crc32c", 0, |_| {
        running(0, |state, bytes| *state = crc32c::crc32c_append(*state, bytes), |state| Str::new(&state.to_be_bytes()))
    }),
    algorithm("fnv132", 0, folding!(FNV32.0, |state: u32, byte: u32| state.wrapping_mul(FNV32.1) ^ byte, u32::from)),
    algorithm("fnv1a32", 0, folding!(FNV32.0, |state: u32, byte: u32| (state ^ byte).wrapping_mul(FNV32.1), u32::from)),
    algorithm("fnv164", 0, folding!(FNV64.0, |state: u64, byte: u64| state.wrapping_mul(FNV64.1) ^ byte, u64::from)),
    algorithm("fnv1a64", 0, folding!(FNV64.0, |state: u64, byte: u64| (state ^ byte).wrapping_mul(FNV64.1), u64::from)),
    algorithm(
        "joaat",
        0,
        folding!(0u32, one_at_a_time, |state: u32| (state.wrapping_mul(9) ^ state.wrapping_mul(9) >> 11)
            .wrapping_mul(32769)),
    ),
    algorithm("murmur3a", 0, |seed| running(Blocks::new([seed as u32]), Blocks::update, Blocks::<[u32; 1]>::finish)),
    algorithm("murmur3c", 0, |seed| running(Blocks::new([seed as u32; 4]), Blocks::update, Blocks::<[u32; 4]>::finish)),
    algorithm("murmur3f", 0, |seed| {
        running(Blocks::new([u64::from(seed as u32); 2]), Blocks::update, Blocks::<[u64; 2]>::finish)
    }),
    algorithm("xxh32", 0, |seed| {
        running(xxh32::Xxh32::new(seed as u32), xxh32::Xxh32::update, |state| Str::new(&state.digest().to_be_bytes()))
    }),
    algorithm("xxh64", 0, |seed| {
        running(xxh64::Xxh64::new(seed), xxh64::Xxh64::update, |state| Str::new(&state.digest().to_be_bytes()))
    }),
    algorithm("xxh3", 0, |seed| {
        running(xxh3::Xxh3::with_seed(seed), xxh3::Xxh3::update, |state| Str::new(&state.digest().to_be_bytes()))
    }),
    algorithm("xxh128", 0, |seed| {
        running(xxh3::Xxh3::with_seed(seed), xxh3::Xxh3::update, |state| Str::new(&state.digest128().to_be_bytes()))
    }),
];

/// HMAC (RFC 2104) over any cryptographic algorithm.
pub(super) struct Keyed {
    inner: Box<dyn Hasher>,
    outer: Box<dyn Hasher>,
}

impl Keyed {
    pub(super) fn new(algorithm: &Algorithm, key: &[u8]) -> Keyed {
        let key =
            if key.len() > algorithm.block_size { fed((algorithm.start)(0), key).finish() } else { Str::new(key) };
        let padded = |mask: u8| {
            let mut block = [mask; 144];
            block.iter_mut().zip(key.iter()).for_each(|(byte, key)| *byte ^= key);
            fed((algorithm.start)(0), &block[..algorithm.block_size])
        };
        Keyed { inner: padded(0x36), outer: padded(0x5c) }
    }

    pub(super) fn sign(&self, message: &[u8]) -> Str {
        self.seal(&*fed(self.inner.duplicate(), message))
    }

    fn seal(&self, inner: &dyn Hasher) -> Str {
        fed(self.outer.duplicate(), &inner.finish()).finish()
    }
}

pub(super) fn fed(mut hasher: Box<dyn Hasher>, bytes: &[u8]) -> Box<dyn Hasher> {
    hasher.update(bytes);
    hasher
}

impl Hasher for Keyed {
    fn update(&mut self, bytes: &[u8]) {
        self.inner.update(bytes);
    }

    fn finish(&self) -> Str {
        self.seal(&*self.inner)
    }

    fn duplicate(&self) -> Box<dyn Hasher> {
        Box::new(Keyed { inner: self.inner.duplicate(), outer: self.outer.duplicate() })
    }
}
