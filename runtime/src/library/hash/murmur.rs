//! MurmurHash3, piece by piece: the 32-bit form and both 128-bit ones.

use crate::Str;

/// A block is as long as the state.
pub(super) trait State: Copy {
    /// Takes in a block or, padded with zeroes, the last part of one.
    fn absorb(&mut self, block: u128, is_whole: bool);
    fn digest(self, len: u64) -> Str;
}

#[derive(Clone, Copy)]
pub(super) struct Blocks<S> {
    state: S,
    partial: u128,
    len: u64,
}

impl<S: State> Blocks<S> {
    pub(super) fn new(state: S) -> Self {
        Blocks { state, partial: 0, len: 0 }
    }

    pub(super) fn update(&mut self, mut bytes: &[u8]) {
        let size = size_of::<S>();
        while !bytes.is_empty() {
            let (filled, mut block) = (self.len as usize % size, [0; 16]);
            let len = bytes.len().min(size - filled);
            block[filled..filled + len].copy_from_slice(&bytes[..len]);
            (bytes, self.len, self.partial) =
                (&bytes[len..], self.len + len as u64, self.partial | u128::from_le_bytes(block));
            if filled + len == size {
                self.state.absorb(std::mem::take(&mut self.partial), true);
            }
        }
    }

    pub(super) fn finish(&self) -> Str {
        let mut state = self.state;
        state.absorb(self.partial, false);
        state.digest(self.len)
    }
}

impl State for [u32; 1] {
    fn absorb(&mut self, block: u128, is_whole: bool) {
        self[0] ^= (block as u32).wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        if is_whole {
            self[0] = self[0].rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64);
        }
    }

    fn digest(self, len: u64) -> Str {
        Str::new(&mixed(self[0] ^ len as u32).to_be_bytes())
    }
}

fn mixed(word: u32) -> u32 {
    let rounds = [(16, 0x85eb_ca6b), (13, 0xc2b2_ae35), (16, 1)];
    rounds.iter().fold(word, |word, &(shift, factor)| (word ^ word >> shift).wrapping_mul(factor))
}

impl State for [u32; 4] {
    fn absorb(&mut self, block: u128, is_whole: bool) {
        const FACTORS: [u32; 4] = [0x239b_961b, 0xab0e_9789, 0x38b3_4ae5, 0xa1e3_8b93];
        for (lane, addend) in [0x561c_cd1b, 0x0bca_a747, 0x96cd_1c35, 0x32ac_3b17].into_iter().enumerate() {
            let (word, next) = ((block >> (lane * 32)) as u32, (lane + 1) % 4);
            self[lane] ^= word.wrapping_mul(FACTORS[lane]).rotate_left(15 + lane as u32).wrapping_mul(FACTORS[next]);
            if is_whole {
                let turned = self[lane].rotate_left(19 - 2 * lane as u32);
                self[lane] = turned.wrapping_add(self[next]).wrapping_mul(5).wrapping_add(addend);
            }
        }
    }

    fn digest(self, len: u64) -> Str {
        let cross = |lanes: [u32; 4]| {
            let sum = lanes.into_iter().fold(0, u32::wrapping_add);
            [0, lanes[1], lanes[2], lanes[3]].map(|lane| lane.wrapping_add(sum))
        };
        Str::new(cross(cross(self.map(|lane| lane ^ len as u32)).map(mixed)).map(u32::to_be_bytes).as_flattened())
    }
}

impl State for [u64; 2] {
    fn absorb(&mut self, block: u128, is_whole: bool) {
        const FACTORS: [u64; 2] = [0x87c3_7b91_1142_53d5, 0x4cf5_ad43_2745_937f];
        for (half, (first_turn, second_turn, addend)) in
            [(31, 27, 0x52dc_e729), (33, 31, 0x3849_5ab5)].into_iter().enumerate()
        {
            let word = (block >> (half * 64)) as u64;
            self[half] ^= word.wrapping_mul(FACTORS[half]).rotate_left(first_turn).wrapping_mul(FACTORS[1 - half]);
            if is_whole {
                self[half] = self[half]
                    .rotate_left(second_turn)
                    .wrapping_add(self[1 - half])
                    .wrapping_mul(5)
                    .wrapping_add(addend);
            }
        }
    }

    fn digest(self, len: u64) -> Str {
        let cross = |[a, b]: [u64; 2]| [a.wrapping_add(b), a.wrapping_add(b).wrapping_add(b)];
        let factors = [0xff51_afd7_ed55_8ccd, 0xc4ce_b9fe_1a85_ec53, 1];
        let mix = |word: u64| factors.iter().fold(word, |word, &factor| (word ^ word >> 33).wrapping_mul(factor));
        Str::new(cross(cross(self.map(|word| word ^ len)).map(mix)).map(u64::to_be_bytes).as_flattened())
    }
}
