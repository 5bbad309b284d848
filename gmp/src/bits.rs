//! Bits, with negative numbers in two's complement, and random numbers.

use num_bigint::{BigInt, BigUint};
use num_traits::Signed;
use tine_runtime::library::invalid;
use tine_runtime::library::random::random_bytes;
use tine_runtime::{Context, Obj, Result, Value};

use crate::number::{argument, arguments, change, check_size, object};

/// @php gmp_and(GMP|string|int $num1, GMP|string|int $num2): GMP
/// @accepts $num1 mixed
/// @accepts $num2 mixed
/// @uses GMP
pub fn gmp_and(cx: &Context, num1: &Value, num2: &Value) -> Result<Obj> {
    let (a, b) = arguments(cx, num1, num2)?;
    object(cx, &*a & &*b)
}

/// @php gmp_or(GMP|string|int $num1, GMP|string|int $num2): GMP
/// @accepts $num1 mixed
/// @accepts $num2 mixed
/// @uses GMP
pub fn gmp_or(cx: &Context, num1: &Value, num2: &Value) -> Result<Obj> {
    let (a, b) = arguments(cx, num1, num2)?;
    object(cx, &*a | &*b)
}

/// @php gmp_xor(GMP|string|int $num1, GMP|string|int $num2): GMP
/// @accepts $num1 mixed
/// @accepts $num2 mixed
/// @uses GMP
pub fn gmp_xor(cx: &Context, num1: &Value, num2: &Value) -> Result<Obj> {
    let (a, b) = arguments(cx, num1, num2)?;
    object(cx, &*a ^ &*b)
}

/// @php gmp_com(GMP|string|int $num): GMP
/// @accepts $num mixed
/// @uses GMP
pub fn gmp_com(cx: &Context, num: &Value) -> Result<Obj> {
    object(cx, !&*argument(cx, 1, num)?)
}

fn position(cx: &Context, index: i64) -> Result<u64> {
    let index = u64::try_from(index).ok().filter(|index| index / 64 < i32::MAX as u64);
    index.ok_or_else(|| invalid(cx, 2, "must be between 0 and 2147483647 * 64"))
}

/// @php gmp_setbit(GMP $num, int $index, bool $value = true): void
pub fn gmp_setbit(cx: &Context, num: &Obj, index: i64, value: bool) -> Result<()> {
    let index = position(cx, index)?;
    change(num, |number| {
        check_size(if number.bit(index) == value || index < number.bits() { 0 } else { index });
        number.set_bit(index, value);
    });
    Ok(())
}

/// @php gmp_clrbit(GMP $num, int $index): void
pub fn gmp_clrbit(cx: &Context, num: &Obj, index: i64) -> Result<()> {
    gmp_setbit(cx, num, index, false)
}

/// @php gmp_testbit(GMP|string|int $num, int $index): bool
/// @accepts $num mixed
pub fn gmp_testbit(cx: &Context, num: &Value, index: i64) -> Result<bool> {
    Ok(argument(cx, 1, num)?.bit(position(cx, index)?))
}

fn first_one(number: &BigInt, start: u64) -> i64 {
    (number >> start).trailing_zeros().map_or(-1, |zeros| (start + zeros) as i64)
}

/// @php gmp_scan0(GMP|string|int $num1, int $start): int
/// @accepts $num1 mixed
pub fn gmp_scan0(cx: &Context, num1: &Value, start: i64) -> Result<i64> {
    Ok(first_one(&!&*argument(cx, 1, num1)?, position(cx, start)?))
}

/// @php gmp_scan1(GMP|string|int $num1, int $start): int
/// @accepts $num1 mixed
pub fn gmp_scan1(cx: &Context, num1: &Value, start: i64) -> Result<i64> {
    Ok(first_one(&*argument(cx, 1, num1)?, position(cx, start)?))
}

fn ones(number: &BigInt) -> i64 {
    if number.is_negative() { -1 } else { number.magnitude().count_ones() as i64 }
}

/// @php gmp_popcount(GMP|string|int $num): int
/// @accepts $num mixed
pub fn gmp_popcount(cx: &Context, num: &Value) -> Result<i64> {
    Ok(ones(&*argument(cx, 1, num)?))
}

/// @php gmp_hamdist(GMP|string|int $num1, GMP|string|int $num2): int
/// @accepts $num1 mixed
/// @accepts $num2 mixed
pub fn gmp_hamdist(cx: &Context, num1: &Value, num2: &Value) -> Result<i64> {
    let (a, b) = arguments(cx, num1, num2)?;
    Ok(ones(&(&*a ^ &*b)))
}

fn random(cx: &Context, bits: u64) -> Result<BigInt> {
    let bytes = random_bytes(cx, (bits / 8 + 1) as i64)?;
    Ok((BigUint::from_bytes_le(&bytes) >> (8 - bits % 8)).into())
}

/// From 0 to `most`.
pub(crate) fn random_up_to(cx: &Context, most: &BigInt) -> Result<BigInt> {
    loop {
        let candidate = random(cx, most.bits())?;
        if candidate <= *most {
            return Ok(candidate);
        }
    }
}

/// @php gmp_random_bits(int $bits): GMP
/// @uses GMP
pub fn gmp_random_bits(cx: &Context, bits: i64) -> Result<Obj> {
    if !(1..=i32::MAX.into()).contains(&bits) {
        return Err(invalid(cx, 1, "must be between 1 and 2147483647"));
    }
    object(cx, random(cx, bits as u64)?)
}

/// @php gmp_random_range(GMP|string|int $min, GMP|string|int $max): GMP
/// @accepts $min mixed
/// @accepts $max mixed
/// @uses GMP
pub fn gmp_random_range(cx: &Context, min: &Value, max: &Value) -> Result<Obj> {
    let (min, max) = arguments(cx, min, max)?;
    if min >= max {
        return Err(invalid(cx, 1, "must be less than argument #2 ($maximum)"));
    }
    object(cx, random_up_to(cx, &(&*max - &*min))? + &*min)
}
