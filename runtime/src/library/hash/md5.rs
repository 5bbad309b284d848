//! MD5 (RFC 1321), arranged so that each step waits as little as it can for the one before.

const START: [u32; 4] = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];
const TURNS: [[u32; 4]; 4] = [[7, 12, 17, 22], [5, 9, 14, 20], [4, 11, 16, 23], [6, 10, 15, 21]];
/// `floor(2^32 * |sin(step + 1)|)`
#[rustfmt::skip]
const SINES: [u32; 64] = [
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
];

/// Keeps the optimiser from moving the terms of this sum behind those that wait for the previous step.
#[inline(always)]
fn settled(sum: u32) -> u32 {
    let mut sum = sum as usize;
    // SAFETY: there is no instruction.
    unsafe { std::arch::asm!("/* {0} */", inout(reg) sum, options(pure, nomem, nostack, preserves_flags)) };
    sum as u32
}

#[inline(always)]
fn step(index: usize, [a, b, c, d]: [u32; 4], words: &[[u8; 4]]) -> [u32; 4] {
    // The part of the round's function that does not depend on `b`, which is the latest, and the part that does.
    let (word, early, late) = match index / 16 {
        0 => (index, 0, d ^ b & settled(c ^ d)),
        1 => (5 * index + 1, c & !d, b & d),
        2 => (3 * index + 5, 0, b ^ settled(c ^ d)),
        _ => (7 * index, 0, c ^ (b | !d)),
    };
    let sum =
        settled(a.wrapping_add(u32::from_le_bytes(words[word % 16])).wrapping_add(SINES[index]).wrapping_add(early));
    [d, b.wrapping_add(sum.wrapping_add(late).rotate_left(TURNS[index / 16][index % 4])), b, c]
}

fn absorb(mut state: [u32; 4], blocks: &[[u8; 64]]) -> [u32; 4] {
    for block in blocks {
        let (words, mut next) = (block.as_chunks().0, state);
        macro_rules! unrolled {
            ($($first:literal)*) => {$(
                next = step($first + 3, step($first + 2, step($first + 1, step($first, next, words), words), words), words);
            )*};
        }
        unrolled!(0 4 8 12 16 20 24 28 32 36 40 44 48 52 56 60);
        state = std::array::from_fn(|word| state[word].wrapping_add(next[word]));
    }
    state
}

#[derive(Clone)]
pub(super) struct Md5 {
    state: [u32; 4],
    partial: [u8; 64],
    len: u64,
}

impl Md5 {
    pub(super) const EMPTY: Md5 = Md5 { state: START, partial: [0; 64], len: 0 };

    #[inline]
    pub(super) fn update(&mut self, mut bytes: &[u8]) {
        let filled = self.len as usize % 64;
        self.len += bytes.len() as u64;
        if filled > 0 {
            let first = bytes.split_off(..bytes.len().min(64 - filled)).unwrap_or_default();
            self.partial[filled..filled + first.len()].copy_from_slice(first);
            if filled + first.len() < 64 {
                return;
            }
            self.state = absorb(self.state, &[self.partial]);
        }
        let (blocks, rest) = bytes.as_chunks();
        (self.state, self.partial) = (absorb(self.state, blocks), [0; 64]);
        self.partial[..rest.len()].copy_from_slice(rest);
    }

    #[inline]
    pub(super) fn finish(&self) -> [[u8; 4]; 4] {
        let (filled, mut last) = (self.len as usize % 64, [self.partial, [0; 64]]);
        let count = 1 + usize::from(filled >= 56);
        last[0][filled] = 0x80;
        last[count - 1][56..].copy_from_slice(&(self.len << 3).to_le_bytes());
        absorb(self.state, &last[..count]).map(u32::to_le_bytes)
    }
}
