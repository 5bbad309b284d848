//! Making arrays from scratch.

use super::insert_by_value;
use crate::array::Bulk;
use crate::convert::{self, Number, float_repr};
use crate::library::{invalid, non_negative};
use crate::ops::number;
use crate::{Arr, Context, Result, Str, Value};

/// @php array_fill(int $start_index, int $count, mixed $value): array
/// @returns array<int,$value>
pub fn array_fill(cx: &Context, start_index: i64, count: i64, value: &Value) -> Result<Arr> {
    let count = non_negative(cx, 2, count)?;
    if count >= Arr::MAX_LEN {
        return Err(invalid(cx, 2, "is too large"));
    }
    let values: Arr = (0..count).map(|_| value.clone()).collect();
    if start_index == 0 || count == 0 {
        return Ok(values);
    }
    if start_index.checked_add(count as i64 - 1).is_none() {
        return Err(crate::next_key_occupied(cx));
    }
    Ok(values.numbered_from(start_index))
}

/// @php array_fill_keys(array $keys, mixed $value): array
/// @returns array<int|string,$value>
/// @effects objects
pub fn array_fill_keys(cx: &Context, keys: &Arr, value: &Value) -> Result<Arr> {
    let mut array = Bulk::with_capacity(keys.len());
    for key in keys.raw_slots().iter().filter(|slot| !slot.is_undef()) {
        insert_by_value(cx, &mut array, key.plain(), value.clone())?;
    }
    Ok(array.finish())
}

/// @php array_combine(array $keys, array $values): array
/// @returns array<int|string,elem($values)>
/// @effects objects
pub fn array_combine(cx: &Context, keys: &Arr, values: &Arr) -> Result<Arr> {
    if keys.len() != values.len() {
        return Err(invalid(cx, 1, "and argument #2 ($values) must have the same number of elements"));
    }
    let mut array = Bulk::with_capacity(keys.len());
    let [keys, values] = [keys, values].map(|array| array.raw_slots().iter().filter(|slot| !slot.is_undef()));
    for (key, slot) in keys.zip(values) {
        insert_by_value(cx, &mut array, key.plain(), slot.copy_slot())?;
    }
    Ok(array.finish())
}

/// One end of a range: its number, and its byte if it can stand for a character.
#[derive(Clone, Copy)]
struct End {
    number: Number,
    byte: Option<u8>,
    /// It is a string that is not a number.
    is_letter: bool,
}

fn range_end(cx: &Context, position: usize, name: &str, value: &Value) -> Result<End> {
    let Some(text) = value.as_str() else {
        let number = value.as_int().map_or_else(
            || finite(cx, position, number::to_f64(value)).map(Number::Float),
            |value| Ok(Number::Int(value)),
        )?;
        return Ok(End { number, byte: None, is_letter: false });
    };
    let warn = |problem: &str| cx.warn_in_function(format_args!("Argument #{position} (${name}) must {problem}"));
    match (convert::parse_numeric(text), text.len()) {
        (Some(number), len) => finite(cx, position, number.to_f64()).map(|_| End {
            number,
            byte: (len == 1).then(|| text[0]),
            is_letter: false,
        }),
        (None, 0) => {
            warn("not be empty, casted to 0").map(|()| End { number: Number::Int(0), byte: None, is_letter: false })
        }
        (None, len) => {
            if len > 1 {
                warn("be a single byte, subsequent bytes are ignored")?;
            }
            Ok(End { number: Number::Int(0), byte: Some(text[0]), is_letter: true })
        }
    }
}

fn finite(cx: &Context, position: usize, value: f64) -> Result<f64> {
    match value.is_finite() {
        true => Ok(value),
        false => {
            Err(invalid(cx, position, format_args!("must be a finite number, {} provided", float_repr(value.abs()))))
        }
    }
}

/// @php range(string|int|float $start, string|int|float $end, int|float $step = 1): array
/// @returns list<int|float|string>
pub fn range(cx: &Context, start: &Value, end: &Value, step: &Value) -> Result<Arr> {
    let float_step = finite(cx, 3, number::to_f64(step))?;
    let whole_step = step.as_int().or_else(|| convert::exact_int(float_step));
    check_step(cx, whole_step.unwrap_or(1))?;
    let (start, end) = (range_end(cx, 1, "start", start)?, range_end(cx, 2, "end", end)?);
    match (start.byte, end.byte, whole_step) {
        (Some(start), Some(end), Some(step)) => {
            let codes = int_range(cx, start.into(), end.into(), step)?;
            return Ok(codes.values().map(|code| Str::byte(code.bits() as u8)).collect());
        }
        _ if !start.is_letter && !end.is_letter => {}
        (Some(_), Some(_), None) => cx.warn_in_function(
            "Argument #3 ($step) must be of type int when generating an array of characters, inputs converted to 0",
        )?,
        (byte, ..) => {
            let mut names = ["#1 ($start)", "#2 ($end)"];
            names.rotate_left(byte.is_some().into());
            let [plain, letter] = names;
            cx.warn_in_function(format_args!(
                "Argument {plain} must be a single byte string if argument {letter} is a single byte string, argument {letter} converted to 0"
            ))?;
        }
    }
    match (start.number, end.number, whole_step) {
        (Number::Int(start), Number::Int(end), Some(step)) => int_range(cx, start, end, step),
        (start, end, _) => float_range(cx, start.to_f64(), end.to_f64(), float_step),
    }
}

fn check_step(cx: &Context, step: i64) -> Result<()> {
    match step {
        0 => Err(invalid(cx, 3, "cannot be 0")),
        i64::MIN => Err(invalid(cx, 3, format_args!("must be greater than {step}"))),
        _ => Ok(()),
    }
}

fn check_direction(cx: &Context, increasing: bool, negative_step: bool, step_too_long: bool) -> Result<()> {
    if increasing && negative_step {
        return Err(invalid(cx, 3, "must be greater than 0 for increasing ranges"));
    }
    if step_too_long {
        return Err(invalid(
            cx,
            3,
            "must be less than the range spanned by argument #1 ($start) and argument #2 ($end)",
        ));
    }
    Ok(())
}

/// @special range(int $start, int $end, int $step = 1): array
/// @returns list<int>
pub fn int_range(cx: &Context, start: i64, end: i64, step: i64) -> Result<Arr> {
    check_step(cx, step)?;
    let (distance, stride) = (start.abs_diff(end), step.unsigned_abs());
    check_direction(cx, start < end, step < 0, distance > 0 && stride > distance)?;
    let steps = distance / stride;
    if steps >= Arr::MAX_LEN as u64 - 1 {
        let (excess, low, high) = (steps + 1 - Arr::MAX_LEN as u64, start.min(end), start.max(end));
        return Err(cx.value_error(format_args!(
            "The supplied range exceeds the maximum array size by {excess} elements: start={low}, end={high}, \
             step={stride}. Calculated size: {steps}. Maximum size: {}.",
            Arr::MAX_LEN
        )));
    }
    let step = if start <= end { step.abs() } else { -step.abs() };
    Ok((0..steps as i64 + 1).map(|index| start.wrapping_add(index.wrapping_mul(step))).collect())
}

fn float_range(cx: &Context, start: f64, end: f64, step: f64) -> Result<Arr> {
    let (distance, stride) = ((start - end).abs(), step.abs());
    check_direction(cx, start < end, step < 0.0, distance > 0.0 && stride > distance)?;
    let count = (distance / stride + 1.0).round();
    if count >= Arr::MAX_LEN as f64 {
        let (excess, low, high) = (distance / stride + 1.0 - Arr::MAX_LEN as f64, start.min(end), start.max(end));
        // PHP prints no sign for a zero here.
        let (low, high) = (low + 0.0, high + 0.0);
        return Err(cx.value_error(format_args!(
            "The supplied range exceeds the maximum array size by {excess:.1} elements: start={low:.1}, end={high:.1}, \
             step={stride:.1}. Max size: {}",
            Arr::MAX_LEN
        )));
    }
    let values = (0..count as i64).map(|index| match index {
        0 => start,
        _ => start + index as f64 * stride.copysign(end - start),
    });
    Ok(values.take_while(|&value| if start < end { value <= end } else { value >= end }).collect())
}
