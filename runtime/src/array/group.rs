//! One cache line of a key table's index. Its tags are compared at once, so that the only branch of a lookup that is
//! hard to predict is whether the key is there.

const LANES: usize = 12;

/// Where a key belongs.
#[derive(Clone, Copy)]
pub(super) struct Probe {
    /// To be masked.
    pub(super) home: u32,
    /// Never 0.
    tag: u8,
}

impl Probe {
    #[inline(always)]
    pub(super) fn of_wide(hash: u64) -> Probe {
        Probe { home: (hash >> 32) as u32, tag: ((hash >> 56) as u8).max(1) }
    }

    #[inline(always)]
    pub(super) fn of_narrow(hash: u32) -> Probe {
        Probe { home: hash >> 8, tag: (hash as u8).max(1) }
    }

    #[inline(always)]
    fn overflow_bit(self) -> u32 {
        1 << (self.tag % 32)
    }
}

/// All zeros when empty.
#[repr(C, align(16))]
pub(super) struct Group {
    /// A tag for each lane, or 0 if it is free; then the overflow bits of the keys that found no room here.
    head: [u8; 16],
    positions: [u32; LANES],
}

/// The lanes that have some tag, lowest first.
pub(super) struct Lanes(u32);

impl Iterator for Lanes {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let lane = std::num::NonZero::new(self.0)?.trailing_zeros() as usize;
        self.0 &= self.0 - 1;
        // SAFETY: `Group::lanes` sets no higher bit.
        unsafe { std::hint::assert_unchecked(lane < LANES) };
        Some(lane)
    }
}

impl Group {
    #[inline(always)]
    fn lanes(&self, tag: u8) -> Lanes {
        Lanes(equal_bytes(&self.head, tag) & ((1 << LANES) - 1))
    }

    /// The positions of the entries that may be the key's.
    #[inline(always)]
    pub(super) fn candidates(&self, probe: Probe) -> impl Iterator<Item = usize> {
        self.lanes(probe.tag).map(|lane| self.positions[lane] as usize)
    }

    #[inline(always)]
    fn overflow(&self) -> u32 {
        u32::from_ne_bytes([self.head[12], self.head[13], self.head[14], self.head[15]])
    }

    /// Whether the key may be in a later group.
    #[inline(always)]
    pub(super) fn is_passed_by(&self, probe: Probe) -> bool {
        self.overflow() & probe.overflow_bit() != 0
    }

    /// False if it is full; it then remembers that the key went on.
    #[inline(always)]
    pub(super) fn insert(&mut self, probe: Probe, position: u32) -> bool {
        let Some(lane) = self.lanes(0).next() else {
            std::hint::cold_path();
            let overflow = self.overflow() | probe.overflow_bit();
            self.head[LANES..].copy_from_slice(&overflow.to_ne_bytes());
            return false;
        };
        self.head = with_byte(&self.head, lane, probe.tag);
        self.positions[lane] = position;
        true
    }

    /// False if the position is not here.
    #[inline(always)]
    pub(super) fn remove(&mut self, probe: Probe, position: u32) -> bool {
        let lane = self.lanes(probe.tag).find(|&lane| self.positions[lane] == position);
        lane.inspect(|&lane| self.head = with_byte(&self.head, lane, probe.tag)).is_some()
    }
}

/// A bit for each byte that equals `wanted`.
#[inline(always)]
fn equal_bytes(bytes: &[u8; 16], wanted: u8) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE2, and the load is of the 16 bytes.
    unsafe {
        use std::arch::x86_64::*;
        _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(bytes.as_ptr().cast()), _mm_set1_epi8(wanted as i8))) as u32
    }
    #[cfg(not(target_arch = "x86_64"))]
    bytes.iter().rfold(0, |bits, &byte| bits << 1 | u32::from(byte == wanted))
}

/// Flips the bits of `tag` in one byte. All 16 are written at once, since the next wide load would stall on a narrow store.
#[inline(always)]
fn with_byte(bytes: &[u8; 16], lane: usize, tag: u8) -> [u8; 16] {
    const WINDOW: [u8; 32] = {
        let mut window = [0; 32];
        window[16] = 0xff;
        window
    };
    let only = &WINDOW[16 - lane..][..16];
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE2, and each load is of 16 bytes that are there.
    unsafe {
        use std::arch::x86_64::*;
        let flipped = _mm_and_si128(_mm_loadu_si128(only.as_ptr().cast()), _mm_set1_epi8(tag as i8));
        std::mem::transmute::<__m128i, [u8; 16]>(_mm_xor_si128(_mm_loadu_si128(bytes.as_ptr().cast()), flipped))
    }
    #[cfg(not(target_arch = "x86_64"))]
    std::array::from_fn(|index| bytes[index] ^ only[index] & tag)
}
