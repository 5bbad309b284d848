//! `Random\Randomizer`. Each function's `$source` is a built-in engine's state, or a closure that gives bytes.

use super::engines::{Engine, little_endian};
use super::{picked_keys, retry};
use crate::library::{invalid, non_empty, positive};
use crate::{Arr, Callable, Context, Result, Str, Value};

#[derive(Clone, Copy)]
struct Source<'a>(&'a Context, &'a Value);

impl Source<'_> {
    #[inline]
    fn generate(self) -> Result<(u64, usize)> {
        Engine::of(self.1).map_or_else(|| self.ask_user(), |engine| Ok(engine.borrow_mut().generate()))
    }

    fn ask_user(self) -> Result<(u64, usize)> {
        match Callable::from_value(self.0, self.1, None)?.call(self.0, [])?.as_str() {
            Some(bytes) if !bytes.is_empty() => Ok((little_endian(bytes), bytes.len().min(8))),
            _ => Err(self.0.throw("Random\\BrokenRandomEngineError", "A random engine must return a non-empty string")),
        }
    }

    /// A number of `size` bytes.
    fn word(self, size: usize) -> Result<u64> {
        let (mut word, mut filled) = self.generate()?;
        while filled < size {
            let (more, len) = self.generate()?;
            (word, filled) = (word | more << (filled * 8), filled + len);
        }
        Ok(word & u64::MAX >> (64 - size * 8))
    }

    /// A number from 0 to `last`, from draws of `size` bytes.
    fn sized_up_to(self, last: u64, size: usize) -> Result<u64> {
        let (top, mut failures) = (u64::MAX >> (64 - size * 8), 0);
        loop {
            match self.word(size)? {
                drawn if last & last.wrapping_add(1) == 0 => return Ok(drawn & last),
                drawn if drawn < top - last || drawn < top - top % (last + 1) => return Ok(drawn % (last + 1)),
                _ => retry(self.0, &mut failures)?,
            }
        }
    }

    fn up_to(self, last: u64) -> Result<u64> {
        self.sized_up_to(last, if last > u32::MAX.into() { 8 } else { 4 })
    }

    fn shuffle<T>(self, items: &mut [T]) -> Result<()> {
        (1..items.len())
            .rev()
            .try_for_each(|last| self.up_to(last as u64).map(|drawn| items.swap(last, drawn as usize)))
    }
}

/// @php __tine_random_next(mixed $source): int
/// @effects user
pub fn next_int(cx: &Context, source: &Value) -> Result<i64> {
    Ok((Source(cx, source).generate()?.0 >> 1) as i64)
}

/// @php __tine_random_fraction(mixed $source): float
/// @effects user
pub fn next_float(cx: &Context, source: &Value) -> Result<f64> {
    Ok((Source(cx, source).word(8)? >> 11) as f64 / (1u64 << 53) as f64)
}

/// @php __tine_random_int(mixed $source, int $min, int $max): int
/// @effects user
pub fn int_between(cx: &Context, source: &Value, min: i64, max: i64) -> Result<i64> {
    if max < min {
        return Err(invalid(cx, 2, "must be greater than or equal to argument #1 ($min)"));
    }
    if let Some(Engine::Twister(twister)) = Engine::of(source).map(|engine| engine.borrow_mut()).as_deref_mut()
        && twister.is_legacy
    {
        return Ok(twister.scaled(min, max));
    }
    Ok(min.wrapping_add(Source(cx, source).up_to(max.abs_diff(min))? as i64))
}

/// Goualard's γ-section: one of the evenly spaced floats that run from the bound of greater size to the other.
///
/// @php __tine_random_float(mixed $source, float $min, float $max, bool $with_min, bool $with_max): float
/// @effects user
pub fn float_between(cx: &Context, source: &Value, min: f64, max: f64, with_min: bool, with_max: bool) -> Result<f64> {
    if let Some(index) = [min, max].iter().position(|bound| !bound.is_finite()) {
        return Err(invalid(cx, index + 1, "must be finite"));
    }
    if max < min || max == min && !(with_min && with_max) {
        let or_equal = if with_min && with_max { " or equal to" } else { "" };
        return Err(invalid(cx, 2, format_args!("must be greater than{or_equal} argument #1 ($min)")));
    }
    let is_downward = min.abs() <= max.abs();
    let gap = if is_downward { max - max.next_down() } else { min.next_up() - min };
    let span = max / gap - min / gap;
    let error = if is_downward { -min / gap - (span - max / gap) } else { max / gap - (span + min / gap) };
    let steps = span.ceil() as u64 + u64::from(span == span.ceil() && error > 0.0);
    let ((from, with_from), (to, with_to), step) =
        if is_downward { ((max, with_max), (min, with_min), -gap) } else { ((min, with_min), (max, with_max), gap) };
    let last = steps.checked_sub(u64::from(!with_from) + u64::from(!with_to)).ok_or_else(|| {
        cx.value_error(
            "The given interval is empty, there are no floats between argument #1 ($min) and argument #2 ($max)",
        )
    })?;
    let taken = Source(cx, source).sized_up_to(last, 8)? + u64::from(!with_from);
    // In quarters, so that nothing overflows.
    Ok(if taken == steps { to } else { 4.0 * (from / 4.0 + (taken >> 2) as f64 * step) + (taken & 3) as f64 * step })
}

/// @php __tine_random_bytes(mixed $source, int $length): string
/// @effects user
pub fn bytes(cx: &Context, source: &Value, length: i64) -> Result<Str> {
    let length = positive(cx, 1, length)?;
    let mut out = Str::with_capacity(length);
    while out.len() < length {
        let (word, size) = Source(cx, source).generate()?;
        out.append(&word.to_le_bytes()[..size.min(length - out.len())]);
    }
    Ok(out)
}

/// @php __tine_random_text(mixed $source, string $alphabet, int $length): string
/// @effects user
pub fn text(cx: &Context, source: &Value, alphabet: &Str, length: i64) -> Result<Str> {
    non_empty(cx, 1, alphabet)?;
    let (source, length, mut failures) = (Source(cx, source), positive(cx, 2, length)?, 0);
    let mut out = Str::with_capacity(length);
    while out.len() < length {
        if alphabet.len() > 256 {
            out.push(alphabet[source.up_to(alphabet.len() as u64 - 1)? as usize]);
            continue;
        }
        let (word, size) = source.generate()?;
        for &byte in &word.to_le_bytes()[..size] {
            match alphabet.get(usize::from(byte) & (alphabet.len().next_power_of_two() - 1)) {
                _ if out.len() == length => break,
                Some(&letter) => {
                    out.push(letter);
                    failures = 0;
                }
                None => retry(cx, &mut failures)?,
            }
        }
    }
    Ok(out)
}

/// @php __tine_random_order(mixed $source, array $array): array
/// @effects user
pub fn shuffled_array(cx: &Context, source: &Value, mut array: Arr) -> Result<Arr> {
    array.renumber();
    Source(cx, source).shuffle(array.raw_slots_mut()).map(|()| array)
}

/// @php __tine_random_byte_order(mixed $source, string $bytes): string
/// @effects user
pub fn shuffled_bytes(cx: &Context, source: &Value, mut bytes: Str) -> Result<Str> {
    Source(cx, source).shuffle(bytes.bytes_mut()).map(|()| bytes)
}

/// @php __tine_random_keys(mixed $source, array $array, int $num): array
/// @effects user
pub fn keys(cx: &Context, source: &Value, array: &Arr, num: i64) -> Result<Arr> {
    Ok(picked_keys(cx, array, num, |last| Source(cx, source).up_to(last))?
        .into_arr()
        .unwrap_or_else(|key| Arr::list([key])))
}
