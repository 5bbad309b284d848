//! The state of the `Random\Engine` classes. The prelude names each kind by its number.

use std::cell::RefCell;

use super::{STATE_LEN, Twister, secure_number};
use crate::library::invalid;
use crate::library::strings::encode::hex;
use crate::{Arr, Context, Native, Resource, Result, Str, Value};

const TWISTER: i64 = 0;
const PCG: i64 = 1;
const XOSHIRO: i64 = 2;

const PCG_MULTIPLIER: u128 = 2_549_297_995_355_413_924 << 64 | 4_865_540_595_714_422_341;
const PCG_INCREMENT: u128 = 6_364_136_223_846_793_005 << 64 | 1_442_695_040_888_963_407;

/// The polynomials that advance xoshiro256 by 2^128 and 2^192 steps.
const XOSHIRO_JUMPS: [[u64; 4]; 2] = [
    [0x180e_c6d3_3cfd_0aba, 0xd5a6_1266_f0c9_392c, 0xa958_2618_e03f_c9aa, 0x39ab_dc45_29b1_661c],
    [0x76e1_5d3e_fefd_cbbf, 0xc500_4e44_1c52_2fb3, 0x7771_0069_854e_e241, 0x3910_9bb0_2acb_e635],
];

pub(super) enum Engine {
    Twister(Box<Twister>),
    Pcg(u128),
    Xoshiro([u64; 4]),
    Secure,
}

impl Native for RefCell<Engine> {}

fn pcg_step(state: u128) -> u128 {
    state.wrapping_mul(PCG_MULTIPLIER).wrapping_add(PCG_INCREMENT)
}

fn xoshiro_step([a, b, c, d]: [u64; 4]) -> [u64; 4] {
    [a ^ b ^ d, a ^ b ^ c, a ^ c ^ b << 17, (b ^ d).rotate_left(45)]
}

fn split_mix(seed: u64, round: u64) -> u64 {
    let word = seed.wrapping_add(0x9e37_79b9_7f4a_7c15u64.wrapping_mul(round));
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

/// The first eight bytes or fewer, lowest first.
pub(super) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

fn joined([high, low]: [u64; 2]) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

impl Engine {
    pub(super) fn of(value: &Value) -> Option<&RefCell<Engine>> {
        value.as_resource()?.downcast()
    }

    /// Random bits, and how many bytes of them there are.
    #[inline]
    pub(super) fn generate(&mut self) -> (u64, usize) {
        match self {
            Engine::Twister(twister) => (twister.word().into(), 4),
            Engine::Pcg(state) => {
                *state = pcg_step(*state);
                (((*state >> 64) as u64 ^ *state as u64).rotate_right((*state >> 122) as u32), 8)
            }
            Engine::Xoshiro(state) => {
                let word = state[1].wrapping_mul(5).rotate_left(7).wrapping_mul(9);
                *state = xoshiro_step(*state);
                (word, 8)
            }
            Engine::Secure => (secure_number(), 8),
        }
    }

    fn into_value(self) -> Value {
        Resource::new(RefCell::new(self)).into()
    }
}

/// The words of a seed that is a string or null.
fn seed_words<const N: usize>(cx: &Context, seed: &Value) -> Result<[u64; N]> {
    match seed.as_str() {
        Some(bytes) if bytes.len() == N * 8 => Ok(std::array::from_fn(|index| little_endian(&bytes[index * 8..]))),
        Some(_) => Err(invalid(cx, 1, format_args!("must be a {} byte ({} bit) string", N * 8, N * 64))),
        None => Ok(std::array::from_fn(|_| secure_number())),
    }
}

/// @php __tine_engine(int $kind, mixed $seed, int $mode = 0): mixed
pub fn seeded(cx: &Context, kind: i64, seed: &Value, mode: i64) -> Result<Value> {
    let number = seed.as_int().map(|seed| seed as u64);
    let engine = match kind {
        TWISTER if !(0..=1).contains(&mode) => {
            return Err(invalid(cx, 2, "must be either MT_RAND_MT19937 or MT_RAND_PHP"));
        }
        TWISTER => Engine::Twister(Box::new(Twister::with_mode(cx, seed.as_int(), mode)?)),
        PCG => {
            let words = number.map_or_else(|| seed_words(cx, seed), |number| Ok([0, number]))?;
            Engine::Pcg(pcg_step(PCG_INCREMENT.wrapping_add(joined(words))))
        }
        XOSHIRO => {
            match number
                .map_or_else(|| seed_words(cx, seed), |number| Ok([1, 2, 3, 4].map(|round| split_mix(number, round))))?
            {
                [0, 0, 0, 0] => return Err(invalid(cx, 1, "must not consist entirely of NUL bytes")),
                words => Engine::Xoshiro(words),
            }
        }
        _ => Engine::Secure,
    };
    Ok(engine.into_value())
}

/// @php __tine_engine_generate(mixed $engine): string
pub fn generate(engine: &Value) -> Str {
    let (word, size) = Engine::of(engine).map_or((0, 0), |engine| engine.borrow_mut().generate());
    Str::new(&word.to_le_bytes()[..size])
}

/// `distance` is a count of steps for PCG, and 1 for xoshiro's long jump.
///
/// @php __tine_engine_jump(mixed $engine, int $distance): void
pub fn jump(cx: &Context, engine: &Value, distance: i64) -> Result<()> {
    let distance = crate::library::non_negative(cx, 1, distance)?;
    match Engine::of(engine).map(RefCell::borrow_mut).as_deref_mut() {
        Some(Engine::Pcg(state)) => {
            let (mut multiplier, mut increment) = (PCG_MULTIPLIER, PCG_INCREMENT);
            for bit in 0..usize::BITS {
                if distance >> bit & 1 == 1 {
                    *state = state.wrapping_mul(multiplier).wrapping_add(increment);
                }
                increment = increment.wrapping_mul(multiplier.wrapping_add(1));
                multiplier = multiplier.wrapping_mul(multiplier);
            }
        }
        Some(Engine::Xoshiro(state)) => {
            let mut sum = [0; 4];
            for bit in 0..256 {
                if XOSHIRO_JUMPS[distance][bit / 64] >> (bit % 64) & 1 == 1 {
                    sum = std::array::from_fn(|index| sum[index] ^ state[index]);
                }
                *state = xoshiro_step(*state);
            }
            *state = sum;
        }
        _ => {}
    }
    Ok(())
}

/// The state as PHP serialises it.
///
/// @php __tine_engine_save(mixed $engine): array
pub fn save(engine: &Value) -> Arr {
    let words = |words: &[u64]| words.iter().map(|word| hex(&word.to_le_bytes())).collect();
    match Engine::of(engine).map(RefCell::borrow).as_deref() {
        Some(Engine::Twister(twister)) => {
            let words = twister.state.iter().map(|word| Value::from(hex(&word.to_le_bytes())));
            words.chain([twister.next.into(), i64::from(twister.is_legacy).into()]).collect()
        }
        Some(&Engine::Pcg(state)) => words(&[(state >> 64) as u64, state as u64]),
        Some(Engine::Xoshiro(state)) => words(state),
        _ => Arr::new(),
    }
}

/// The first `N` of `saved`, each of `size` bytes in hexadecimal.
fn saved_words<const N: usize>(saved: &Arr, size: usize) -> Option<[u64; N]> {
    let word = |value: &Value| {
        let digits =
            value.as_str().filter(|digits| digits.len() == size * 2 && digits.iter().all(u8::is_ascii_hexdigit))?;
        Some(u64::from_str_radix(&digits.lossy(), 16).ok()?.swap_bytes() >> (64 - size * 8))
    };
    saved.values().take(N).map(word).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// The engine that `save` described, or null.
///
/// @php __tine_engine_restore(int $kind, array $saved): mixed
pub fn restore(kind: i64, saved: &Arr) -> Value {
    let number = |index: usize, max: usize| {
        usize::try_from(saved.get_int(index as i64)?.as_int()?).ok().filter(|&number| number <= max)
    };
    let twister = || {
        let state = saved_words::<STATE_LEN>(saved, 4)?.map(|word| word as u32);
        Some(Twister { state, next: number(STATE_LEN, STATE_LEN)?, is_legacy: number(STATE_LEN + 1, 1)? == 1 })
    };
    let engine = match (kind, saved.len()) {
        (TWISTER, len) if len == STATE_LEN + 2 => twister().map(Box::new).map(Engine::Twister),
        (PCG, 2) => saved_words(saved, 8).map(joined).map(Engine::Pcg),
        (XOSHIRO, 4) => saved_words(saved, 8).filter(|words| *words != [0; 4]).map(Engine::Xoshiro),
        _ => None,
    };
    engine.map(Engine::into_value).into()
}
