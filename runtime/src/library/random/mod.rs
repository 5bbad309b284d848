//! Random numbers. Seeded, the Mersenne Twister gives PHP's sequence.

pub mod engines;
pub mod randomizer;

use std::cell::{RefCell, RefMut};

use super::{invalid, positive};
use crate::{Arr, Context, Result, Str, Value};

constants! {
    MT_RAND_MT19937 = 0, MT_RAND_PHP = 1,
}

const STATE_LEN: usize = 624;

/// MT19937.
struct Twister {
    state: [u32; STATE_LEN],
    next: usize,
    /// `MT_RAND_PHP`: the faulty twist and biased ranges of PHP before 7.1.
    is_legacy: bool,
}

impl Twister {
    fn seeded(seed: u32) -> Twister {
        let mut state = [seed; STATE_LEN];
        for index in 1..STATE_LEN {
            state[index] =
                (state[index - 1] ^ state[index - 1] >> 30).wrapping_mul(1_812_433_253).wrapping_add(index as u32);
        }
        Twister { state, next: STATE_LEN, is_legacy: false }
    }

    /// From the arguments of `mt_srand`.
    fn with_mode(cx: &Context, seed: Option<i64>, mode: i64) -> Result<Twister> {
        let is_legacy = mode == MT_RAND_PHP;
        if is_legacy {
            cx.deprecated("The MT_RAND_PHP variant of Mt19937 is deprecated")?;
        }
        Ok(Twister { is_legacy, ..Twister::seeded(seed.map_or_else(|| secure_number() as u32, |seed| seed as u32)) })
    }

    #[cold]
    fn scaled(&mut self, min: i64, max: i64) -> i64 {
        let fraction = f64::from(self.word() >> 1) / 2_147_483_648.0;
        min.wrapping_add(((max as f64 - min as f64 + 1.0) * fraction) as u64 as i64)
    }

    #[inline(never)]
    fn refill(&mut self) {
        let (state, is_legacy) = (&mut self.state, self.is_legacy);
        let twist = |far: u32, this: u32, next: u32| {
            far ^ (this & 1 << 31 | next & !(1 << 31)) >> 1 ^ ((if is_legacy { this } else { next } & 1) * 0x9908_b0df)
        };
        (0..227).for_each(|at| state[at] = twist(state[at + 397], state[at], state[at + 1]));
        (227..623).for_each(|at| state[at] = twist(state[at - 227], state[at], state[at + 1]));
        state[623] = twist(state[396], state[623], state[0]);
        self.next = 0;
    }

    #[inline]
    fn word(&mut self) -> u32 {
        if self.next >= STATE_LEN {
            self.refill();
        }
        let mut word = self.state[self.next];
        self.next += 1;
        word ^= word >> 11;
        word ^= word << 7 & 0x9d2c_5680;
        word ^= word << 15 & 0xefc6_0000;
        word ^ word >> 18
    }

    /// A number from 0 to `last`.
    #[inline]
    fn up_to(&mut self, last: u64) -> u64 {
        match u32::try_from(last) {
            Ok(_) => uniform(last, u32::MAX.into(), || self.word().into()),
            Err(_) => uniform(last, u64::MAX, || u64::from(self.word()) | u64::from(self.word()) << 32),
        }
    }

    fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|last| items.swap(last, self.up_to(last as u64) as usize));
    }
}

/// A number from 0 to `last`, from draws of 0 to `top`; those beyond the last whole multiple are drawn again.
#[inline(always)]
fn uniform(last: u64, top: u64, mut draw: impl FnMut() -> u64) -> u64 {
    let mut drawn = draw();
    if last & last.wrapping_add(1) == 0 {
        return drawn & last;
    }
    while drawn >= top - last && drawn >= top - top % (last + 1) {
        drawn = draw();
    }
    drawn % (last + 1)
}

pub(crate) fn secure_bytes(buffer: &mut [u8]) {
    getrandom::fill(buffer).expect("the system's random source");
}

fn secure_number() -> u64 {
    let mut bytes = [0; 8];
    secure_bytes(&mut bytes);
    u64::from_ne_bytes(bytes)
}

struct Generator(RefCell<Twister>);

impl Default for Generator {
    fn default() -> Generator {
        Generator(RefCell::new(Twister::seeded(secure_number() as u32)))
    }
}

#[inline]
fn twister(cx: &Context) -> RefMut<'_, Twister> {
    cx.state::<Generator>().0.borrow_mut()
}

/// @php mt_srand(?int $seed = null, int $mode = MT_RAND_MT19937): void
/// @alias srand
pub fn mt_srand(cx: &Context, seed: Option<i64>, mode: i64) -> Result<()> {
    let seeded = Twister::with_mode(cx, seed, mode)?;
    *twister(cx) = seeded;
    Ok(())
}

/// @php mt_getrandmax(): int
/// @alias getrandmax
pub fn mt_getrandmax() -> i64 {
    i32::MAX.into()
}

/// @special mt_rand(): int
/// @returns int<0,2147483647>
pub fn next_number(cx: &Context) -> i64 {
    (twister(cx).word() >> 1).into()
}

/// @special mt_rand(int $min, int $max): int
pub fn number_between(cx: &Context, min: i64, max: i64) -> Result<i64> {
    if max < min {
        return Err(invalid(cx, 2, "must be greater than or equal to argument #1 ($min)"));
    }
    let mut twister = twister(cx);
    Ok(if twister.is_legacy {
        twister.scaled(min, max)
    } else {
        min.wrapping_add(twister.up_to(max.abs_diff(min)) as i64)
    })
}

fn optional_bounds(cx: &Context, min: Option<&Value>, max: Option<&Value>) -> Result<Option<(i64, i64)>> {
    match (min.and_then(Value::as_int), max.and_then(Value::as_int)) {
        (Some(_), None) | (None, Some(_)) => Err(cx.throw(
            "ArgumentCountError",
            format_args!("{}() expects exactly 2 arguments, 1 given", cx.function_name()),
        )),
        (min, max) => Ok(min.zip(max)),
    }
}

/// @php mt_rand(int $min = UNKNOWN, int $max = UNKNOWN): int
pub fn mt_rand(cx: &Context, min: Option<&Value>, max: Option<&Value>) -> Result<i64> {
    optional_bounds(cx, min, max)?.map_or_else(|| Ok(next_number(cx)), |(min, max)| number_between(cx, min, max))
}

/// @php rand(int $min = UNKNOWN, int $max = UNKNOWN): int
pub fn rand(cx: &Context, min: Option<&Value>, max: Option<&Value>) -> Result<i64> {
    optional_bounds(cx, min, max)?.map_or_else(|| Ok(next_number(cx)), |(a, b)| number_between(cx, a.min(b), a.max(b)))
}

/// @php random_int(int $min, int $max): int
pub fn random_int(cx: &Context, min: i64, max: i64) -> Result<i64> {
    if max < min {
        return Err(cx.argument_error("ValueError", 1, "must be less than or equal to argument #2 ($max)"));
    }
    Ok(min.wrapping_add(uniform(max.abs_diff(min), u64::MAX, secure_number) as i64))
}

/// @php random_bytes(int $length): string
pub fn random_bytes(cx: &Context, length: i64) -> Result<Str> {
    let mut bytes = Str::filled(0, positive(cx, 1, length)?);
    secure_bytes(bytes.bytes_mut());
    Ok(bytes)
}

/// @php shuffle(array &$array): true
/// @after $array list<elem($array)>
pub fn shuffle(cx: &Context, array: &mut Arr) -> bool {
    array.renumber();
    twister(cx).shuffle(array.raw_slots_mut());
    true
}

/// @php str_shuffle(string $string): string
pub fn str_shuffle(cx: &Context, mut string: Str) -> Str {
    twister(cx).shuffle(string.bytes_mut());
    string
}

/// @php array_rand(array $array, int $num = 1): int|array|string
/// @returns key($array)|list<key($array)>
pub fn array_rand(cx: &Context, array: &Arr, num: i64) -> Result<Value> {
    picked_keys(cx, array, num, |last| Ok(twister(cx).up_to(last)))
}

/// One key, or a list of `num`.
fn picked_keys(cx: &Context, array: &Arr, num: i64, mut up_to: impl FnMut(u64) -> Result<u64>) -> Result<Value> {
    let len = array.len();
    if len == 0 {
        return Err(invalid(cx, 1, "must not be empty"));
    }
    if !(1..=len as i64).contains(&num) {
        return Err(invalid(cx, 2, "must be between 1 and the number of elements in argument #1 ($array)"));
    }
    let mut below = |bound: usize| up_to(bound as u64 - 1).map(|drawn| drawn as usize);
    if num == 1 && len * 2 <= array.end() {
        return Ok(array.slots().nth(below(len)?).map(|(key, _)| key).into());
    }
    let mut failures = 0;
    if num == 1 {
        loop {
            let position = below(array.end())?;
            if !array.raw_slots()[position].is_undef() {
                return Ok(array.next_from(position).map(|(_, key, _)| key).into());
            }
            retry(cx, &mut failures)?;
        }
    }
    // For more than half, the ones to leave out are drawn.
    let inverted = num as usize > len / 2;
    let (mut drawn, mut left) = (vec![false; len], if inverted { len - num as usize } else { num as usize });
    while left > 0 {
        if std::mem::replace(&mut drawn[below(len)?], true) {
            retry(cx, &mut failures)?;
        } else {
            (left, failures) = (left - 1, 0);
        }
    }
    Ok(array
        .slots()
        .zip(drawn)
        .filter(|(_, drawn)| *drawn != inverted)
        .map(|((key, _), _)| key)
        .collect::<Arr>()
        .into())
}

/// Counts a draw that was of no use, and gives up on an engine that gives nothing else.
fn retry(cx: &Context, failures: &mut u32) -> Result<()> {
    *failures += 1;
    if *failures <= 50 {
        return Ok(());
    }
    Err(cx.throw("Random\\BrokenRandomEngineError", "Failed to generate an acceptable random number in 50 attempts"))
}

/// @php lcg_value(): float
pub fn lcg_value(cx: &Context) -> Result<f64> {
    cx.deprecated("Function lcg_value() is deprecated since 8.4, use \\Random\\Randomizer::getFloat() instead")?;
    Ok(((secure_number() >> 12) as f64 + 0.5) / (1u64 << 52) as f64)
}

/// @php uniqid(string $prefix = "", bool $more_entropy = false): string
pub fn uniqid(prefix: &Str, more_entropy: bool) -> Str {
    // Waiting for the next microsecond keeps successive ids apart.
    let start = super::clock::now().as_micros();
    let now = std::iter::repeat_with(super::clock::now).find(|now| now.as_micros() != start).unwrap_or_default();
    let mut id = prefix.clone();
    write!(id, "{:08x}{:05x}", now.as_secs(), now.subsec_micros());
    if more_entropy {
        write!(id, "{}.{:08}", secure_number() % 10, secure_number() % 100_000_000);
    }
    id
}
