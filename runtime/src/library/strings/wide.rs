//! Looking at many bytes at once. The tests given here should be comparisons, which the compiler does 16 at a time,
//! and should own what they capture, so that it stays in registers.

use std::mem::MaybeUninit;

use crate::Str;
use crate::string::{Builder, word_of};

/// Bytes to look through.
pub(crate) trait Text: AsRef<[u8]> {
    /// A text of fewer than 16 bytes, and anything after them.
    fn short(&self) -> [u8; 16];
}

impl Text for [u8] {
    #[inline(always)]
    fn short(&self) -> [u8; 16] {
        opaque(word_of(self))
    }
}

impl Text for Str {
    #[inline(always)]
    fn short(&self) -> [u8; 16] {
        self.first_window()
    }
}

/// Told that some of the bytes are zeros, the optimiser would test them one by one.
#[inline(always)]
fn opaque(word: u128) -> [u8; 16] {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: both types are 16 plain bytes, and the assembly is empty.
    unsafe {
        let mut vector = std::mem::transmute::<u128, std::arch::x86_64::__m128i>(word);
        std::arch::asm!("/* {0} */", inout(xmm_reg) vector, options(pure, nomem, nostack, preserves_flags));
        std::mem::transmute::<std::arch::x86_64::__m128i, [u8; 16]>(vector)
    }
    #[cfg(not(target_arch = "x86_64"))]
    word.to_le_bytes()
}

/// A bit for each byte that is `wanted`.
#[inline(always)]
pub(crate) fn mask(bytes: &[u8; 16], wanted: impl Fn(u8) -> bool) -> u64 {
    let mut flags = [0u8; 16];
    for at in 0..16 {
        flags[at] = u8::from(wanted(bytes[at])).wrapping_neg();
    }
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE2, and the load is of the 16 flags.
    unsafe {
        use std::arch::x86_64::*;
        _mm_movemask_epi8(_mm_loadu_si128(flags.as_ptr().cast())) as u16 as u64
    }
    #[cfg(not(target_arch = "x86_64"))]
    flags.iter().rfold(0, |bits, flag| bits << 1 | u64::from(flag & 1))
}

/// [`mask`] of up to 64 bytes from `start` on.
#[inline(always)]
fn block_mask(whole: &(impl Text + ?Sized), start: usize, wanted: impl Fn(u8) -> bool + Copy) -> u64 {
    let text = whole.as_ref();
    let rest = &text[start..];
    let of_chunks = |block: &[u8]| block.as_chunks().0.iter().rfold(0, |bits, chunk| bits << 16 | mask(chunk, wanted));
    match (rest.first_chunk::<64>(), text.last_chunk()) {
        (Some(block), _) => of_chunks(block),
        (_, Some(last)) => of_chunks(rest) | (mask(last, wanted) << 48).unbounded_shr(64 - rest.len() as u32),
        _ => mask(&whole.short(), wanted) & ((1 << rest.len()) - 1),
    }
}

/// Where the `wanted` bytes are, in order.
#[inline(always)]
pub(crate) fn positions(
    text: &(impl Text + ?Sized),
    wanted: impl Fn(u8) -> bool + Copy,
) -> impl Iterator<Item = usize> {
    let (mut end, mut bits) = (0, 0u64);
    std::iter::from_fn(
        #[inline(always)]
        move || {
            while bits == 0 {
                if end >= text.as_ref().len() {
                    return None;
                }
                (bits, end) = (block_mask(text, end, wanted), end + 64);
            }
            let found = end - 64 + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(found)
        },
    )
}

/// How many bytes come before the first that is `wanted`, which is expected soon.
#[inline(always)]
pub(crate) fn len_before(whole: &(impl Text + ?Sized), wanted: impl Fn(u8) -> bool + Copy) -> usize {
    let text = whole.as_ref();
    let within = |chunk: &[u8; 16], len: usize| (mask(chunk, wanted) | 1 << len).trailing_zeros() as usize;
    let Some(last) = text.last_chunk() else { return within(&whole.short(), text.len()) };
    for (index, chunk) in text.as_chunks().0.iter().enumerate() {
        if let bits @ 1.. = mask(chunk, wanted) {
            return index * 16 + bits.trailing_zeros() as usize;
        }
    }
    text.len() - 16 + within(last, 16)
}

/// A new string of each byte changed.
#[inline(always)]
pub(crate) fn mapped(bytes: &[u8], change: impl Fn(u8) -> u8 + Copy) -> Str {
    mapped_beside(b"", bytes, bytes, move |byte, _| change(byte))
}

/// `start`, and then each byte changed in view of the one at its place in `others`, which is no shorter.
#[inline(always)]
pub(crate) fn mapped_beside(start: &[u8], bytes: &[u8], others: &[u8], change: impl Fn(u8, u8) -> u8 + Copy) -> Str {
    #[inline(always)]
    fn fill(room: &mut [MaybeUninit<u8>], bytes: &[u8], others: &[u8], change: impl Fn(u8, u8) -> u8) {
        let len = room.len();
        let (bytes, others) = (&bytes[..len], &others[..len]);
        if !(16..128).contains(&len) {
            return (0..len).for_each(|at| _ = room[at].write(change(bytes[at], others[at])));
        }
        // Whole vectors only: the last overlaps those before it.
        for index in 0..len.div_ceil(16) {
            let from = (index * 16).min(len - 16);
            let (mut changed, mut beside) = ([0; 16], [0; 16]);
            changed.copy_from_slice(&bytes[from..from + 16]);
            beside.copy_from_slice(&others[from..from + 16]);
            for at in 0..16 {
                changed[at] = change(changed[at], beside[at]);
            }
            room[from..from + 16].write_copy_of_slice(&changed);
        }
    }
    let mut out = Builder::with_capacity(start.len() + bytes.len());
    out.append(start);
    // SAFETY: `fill` writes all the room.
    unsafe {
        out.append_with(
            bytes.len(),
            #[inline(always)]
            move |room| {
                widely(
                    room.len(),
                    #[inline(always)]
                    move || fill(room, bytes, others, change),
                )
            },
        );
    }
    out.finish()
}

/// Runs `work`, compiled for wider vectors if `len` bytes are worth it and the processor has them.
#[inline(always)]
pub(crate) fn widely<T>(len: usize, work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if len >= 128 && is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: just detected.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// Base64 for the bulk of a long text, on processors that can permute 64 bytes. Each function gives what is left to do.
#[cfg(target_arch = "x86_64")]
pub(super) mod base64 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use crate::string::Builder;

    pub fn encode<'a>(bytes: &'a [u8], digits: &[u8; 64], out: &mut Builder) -> &'a [u8] {
        // SAFETY: the feature is detected first.
        if is_worthwhile(bytes) { unsafe { encode_blocks(bytes, digits, out) } } else { bytes }
    }

    /// Stops before the first block that has anything but digits.
    pub fn decode<'a>(text: &'a [u8], values: &[u8; 128], out: &mut Builder) -> &'a [u8] {
        // SAFETY: the feature is detected first.
        if is_worthwhile(text) { unsafe { decode_blocks(text, values, out) } } else { text }
    }

    fn is_worthwhile(input: &[u8]) -> bool {
        input.len() >= 128 && is_x86_feature_detected!("avx512vbmi")
    }

    const fn vector(bytes: &[u8; 64]) -> __m512i {
        // SAFETY: both are 64 plain bytes.
        unsafe { transmute(*bytes) }
    }

    const fn bytes_of(vector: __m512i) -> [u8; 64] {
        // SAFETY: both are 64 plain bytes.
        unsafe { transmute(vector) }
    }

    /// Turns each group of `from` bytes into one of `N`, chosen by `order`.
    const fn regrouping<const N: usize>(from: usize, order: [usize; N]) -> __m512i {
        let (mut indexes, mut at) = ([0; 64], 0);
        while at < 64 {
            indexes[at] = (at / N * from + order[at % N]) as u8;
            at += 1;
        }
        vector(&indexes)
    }

    #[target_feature(enable = "avx512vbmi")]
    fn encode_blocks<'a>(bytes: &'a [u8], digits: &[u8; 64], out: &mut Builder) -> &'a [u8] {
        // Where each digit's six bits start, in two reversed groups of three bytes.
        let starts = _mm512_set1_epi64(i64::from_le_bytes([18, 12, 6, 0, 50, 44, 38, 32]));
        let (blocks, digits) = ((bytes.len() - 16) / 48, vector(digits));
        out.append_blocks(blocks, 64, |index| {
            let block = bytes[index * 48..].first_chunk()?;
            let groups = _mm512_permutexvar_epi8(const { regrouping(3, [2, 1, 0, 0]) }, vector(block));
            Some(bytes_of(_mm512_permutexvar_epi8(_mm512_multishift_epi64_epi8(starts, groups), digits)))
        });
        &bytes[blocks * 48..]
    }

    #[target_feature(enable = "avx512vbmi")]
    fn decode_blocks<'a>(text: &'a [u8], values: &[u8; 128], out: &mut Builder) -> &'a [u8] {
        let ([low, high], blocks) = ([0, 1].map(|half| vector(&values.as_chunks().0[half])), text.as_chunks().0);
        let done = out.append_blocks(blocks.len(), 48, |index| {
            let digits = vector(&blocks[index]);
            let sixes = _mm512_permutex2var_epi8(low, digits, high);
            let twelves = _mm512_maddubs_epi16(sixes, _mm512_set1_epi16(0x0140));
            let groups = _mm512_madd_epi16(twelves, _mm512_set1_epi32(0x0001_1000));
            let packed = _mm512_permutexvar_epi8(const { regrouping(4, [2, 1, 0]) }, groups);
            (_mm512_movepi8_mask(_mm512_or_si512(sixes, digits)) == 0).then_some(bytes_of(packed))
        });
        &text[done * 64..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scans_agree_with_a_plain_loop_at_every_length() {
        let all: Vec<u8> = (0..200u32).map(|at| (at * at % 7) as u8).collect();
        for (text, byte) in (0..all.len()).flat_map(|len| [0, 3, 4].map(|byte| (&all[all.len() - len..], byte))) {
            let expected: Vec<usize> = (0..text.len()).filter(|&at| text[at] == byte).collect();
            assert_eq!(positions(text, |it| it == byte).collect::<Vec<_>>(), expected);
            assert_eq!(positions(&Str::new(text), |it| it == byte).collect::<Vec<_>>(), expected);
            assert_eq!(len_before(text, |it| it == byte), expected.first().copied().unwrap_or(text.len()));
        }
    }
}
