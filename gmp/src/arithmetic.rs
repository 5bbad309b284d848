//! Sums, products, quotients, powers and roots.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, Zero};
use tine_runtime::library::{invalid, non_negative};
use tine_runtime::{Arr, Context, Obj, Result, Value, constants, ops};

use crate::number::{argument, arguments, object, pair, power};

constants! {
    GMP_ROUND_ZERO = 0, GMP_ROUND_PLUSINF = 1, GMP_ROUND_MINUSINF = 2,
}

/// @php gmp_add(GMP|string|int $num1, GMP|string|int $num2): GMP
/// @accepts $num1 mixed
/// @accepts $num2 mixed
/// @uses GMP
pub fn gmp_add(cx: &Context, num1: &Value, num2: &Value) -> Result<Obj> {
    let (a, b) = arguments(cx, num1, num2)?;
    object(cx, &*a + &*b)
}

/// @php gmp_sub(GMP|string|int $num1, GMP|string|int $num2): GMP
/// @accepts $num1 mixed
/// @accepts $num2 mixed
/// @uses GMP
pub fn gmp_sub(cx: &Context, num1: &Value, num2: &Value) -> Result<Obj> {
    let (a, b) = arguments(cx, num1, num2)?;
    object(cx, &*a - &*b)
}

/// @php gmp_mul(GMP|string|int $num1, GMP|string|int $num2): GMP
/// @accepts $num1 mixed
/// @accepts $num2 mixed
/// @uses GMP
pub fn gmp_mul(cx: &Context, num1: &Value, num2: &Value) -> Result<Obj> {
    let (a, b) = arguments(cx, num1, num2)?;
    object(cx, &*a * &*b)
}

/// @php gmp_cmp(GMP|string|int $num1, GMP|string|int $num2): int
/// @accepts $num1 mixed
/// @accepts $num2 mixed
pub fn gmp_cmp(cx: &Context, num1: &Value, num2: &Value) -> Result<i64> {
    let (a, b) = arguments(cx, num1, num2)?;
    Ok(a.cmp(&b) as i64)
}

/// @php gmp_neg(GMP|string|int $num): GMP
/// @accepts $num mixed
/// @uses GMP
pub fn gmp_neg(cx: &Context, num: &Value) -> Result<Obj> {
    object(cx, -&*argument(cx, 1, num)?)
}

/// @php gmp_abs(GMP|string|int $num): GMP
/// @accepts $num mixed
/// @uses GMP
pub fn gmp_abs(cx: &Context, num: &Value) -> Result<Obj> {
    object(cx, argument(cx, 1, num)?.abs())
}

/// @php gmp_sign(GMP|string|int $num): int
/// @accepts $num mixed
pub fn gmp_sign(cx: &Context, num: &Value) -> Result<i64> {
    Ok(argument(cx, 1, num)?.as_ref().cmp(&BigInt::ZERO) as i64)
}

fn divided(cx: &Context, dividend: &Value, divisor: &Value, mode: i64) -> Result<(BigInt, BigInt)> {
    let (a, b) = arguments(cx, dividend, divisor)?;
    match mode {
        _ if b.is_zero() => Err(cx.argument_error("DivisionByZeroError", 2, "Division by zero")),
        GMP_ROUND_ZERO => Ok(a.div_rem(&b)),
        GMP_ROUND_MINUSINF => Ok(a.div_mod_floor(&b)),
        GMP_ROUND_PLUSINF => {
            let (quotient, remainder) = (-&*a).div_mod_floor(&b);
            Ok((-quotient, -remainder))
        }
        _ => Err(invalid(cx, 3, "must be one of GMP_ROUND_ZERO, GMP_ROUND_PLUSINF, or GMP_ROUND_MINUSINF")),
    }
}

/// @php gmp_div_qr(GMP|string|int $num1, GMP|string|int $num2, int $rounding_mode = GMP_ROUND_ZERO): array
/// @accepts $num1 mixed
/// @accepts $num2 mixed
/// @uses GMP
pub fn gmp_div_qr(cx: &Context, num1: &Value, num2: &Value, rounding_mode: i64) -> Result<Arr> {
    pair(cx, divided(cx, num1, num2, rounding_mode)?)
}

/// @php gmp_div_q(GMP|string|int $num1, GMP|string|int $num2, int $rounding_mode = GMP_ROUND_ZERO): GMP
/// @alias gmp_div
/// @accepts $num1 mixed
/// @accepts $num2 mixed
/// @uses GMP
pub fn gmp_div_q(cx: &Context, num1: &Value, num2: &Value, rounding_mode: i64) -> Result<Obj> {
    object(cx, divided(cx, num1, num2, rounding_mode)?.0)
}

/// @php gmp_div_r(GMP|string|int $num1, GMP|string|int $num2, int $rounding_mode = GMP_ROUND_ZERO): GMP
/// @accepts $num1 mixed
/// @accepts $num2 mixed
/// @uses GMP
pub fn gmp_div_r(cx: &Context, num1: &Value, num2: &Value, rounding_mode: i64) -> Result<Obj> {
    object(cx, divided(cx, num1, num2, rounding_mode)?.1)
}

/// @php gmp_divexact(GMP|string|int $num1, GMP|string|int $num2): GMP
/// @accepts $num1 mixed
/// @accepts $num2 mixed
/// @uses GMP
pub fn gmp_divexact(cx: &Context, num1: &Value, num2: &Value) -> Result<Obj> {
    gmp_div_q(cx, num1, num2, GMP_ROUND_ZERO)
}

/// @php gmp_mod(GMP|string|int $num1, GMP|string|int $num2): GMP
/// @accepts $num1 mixed
/// @accepts $num2 mixed
/// @uses GMP
pub fn gmp_mod(cx: &Context, num1: &Value, num2: &Value) -> Result<Obj> {
    let (a, b) = arguments(cx, num1, num2)?;
    if b.is_zero() {
        return Err(cx.argument_error("DivisionByZeroError", 2, "Modulo by zero"));
    }
    object(cx, a.mod_floor(&b.abs()))
}

/// @php gmp_pow(GMP|string|int $num, int $exponent): GMP
/// @accepts $num mixed
/// @uses GMP
pub fn gmp_pow(cx: &Context, num: &Value, exponent: i64) -> Result<Obj> {
    object(cx, power(&*argument(cx, 1, num)?, non_negative(cx, 2, exponent)? as u64))
}

/// @php gmp_powm(GMP|string|int $num, GMP|string|int $exponent, GMP|string|int $modulus): GMP
/// @accepts $num mixed
/// @accepts $exponent mixed
/// @accepts $modulus mixed
/// @uses GMP
pub fn gmp_powm(cx: &Context, num: &Value, exponent: &Value, modulus: &Value) -> Result<Obj> {
    let ((base, exponent), modulus) = (arguments(cx, num, exponent)?, argument(cx, 3, modulus)?);
    if exponent.is_negative() {
        Err(invalid(cx, 2, "must be greater than or equal to 0"))
    } else if modulus.is_zero() {
        Err(ops::modulo_by_zero(cx))
    } else {
        object(cx, base.modpow(&exponent, &modulus.abs()))
    }
}

/// The root, cut towards zero, and what is left.
fn root(number: &BigInt, degree: u64) -> (BigInt, BigInt) {
    let root = if degree > number.bits() { number.signum() } else { number.nth_root(degree as u32) };
    let left = number - power(&root, degree);
    (root, left)
}

fn square_root(cx: &Context, num: &Value) -> Result<(BigInt, BigInt)> {
    let number = argument(cx, 1, num)?;
    if number.is_negative() { Err(invalid(cx, 1, "must be greater than or equal to 0")) } else { Ok(root(&number, 2)) }
}

/// `least` words the bound of the degree.
fn any_root(cx: &Context, num: &Value, degree: i64, least: &str) -> Result<(BigInt, BigInt)> {
    match argument(cx, 1, num)? {
        _ if degree < 1 => Err(invalid(cx, 2, format_args!("must be greater than {least}"))),
        number if number.is_negative() && degree % 2 == 0 => {
            Err(invalid(cx, 2, "must be odd if argument #1 ($a) is negative"))
        }
        number => Ok(root(&number, degree as u64)),
    }
}

/// @php gmp_sqrt(GMP|string|int $num): GMP
/// @accepts $num mixed
/// @uses GMP
pub fn gmp_sqrt(cx: &Context, num: &Value) -> Result<Obj> {
    object(cx, square_root(cx, num)?.0)
}

/// @php gmp_sqrtrem(GMP|string|int $num): array
/// @accepts $num mixed
/// @uses GMP
pub fn gmp_sqrtrem(cx: &Context, num: &Value) -> Result<Arr> {
    pair(cx, square_root(cx, num)?)
}

/// @php gmp_root(GMP|string|int $num, int $nth): GMP
/// @accepts $num mixed
/// @uses GMP
pub fn gmp_root(cx: &Context, num: &Value, nth: i64) -> Result<Obj> {
    object(cx, any_root(cx, num, nth, "0")?.0)
}

/// @php gmp_rootrem(GMP|string|int $num, int $nth): array
/// @accepts $num mixed
/// @uses GMP
pub fn gmp_rootrem(cx: &Context, num: &Value, nth: i64) -> Result<Arr> {
    pair(cx, any_root(cx, num, nth, "or equal to 1")?)
}

/// @php gmp_perfect_square(GMP|string|int $num): bool
/// @accepts $num mixed
pub fn gmp_perfect_square(cx: &Context, num: &Value) -> Result<bool> {
    argument(cx, 1, num).map(|number| !number.is_negative() && root(&number, 2).1.is_zero())
}

/// @php gmp_perfect_power(GMP|string|int $num): bool
/// @accepts $num mixed
pub fn gmp_perfect_power(cx: &Context, num: &Value) -> Result<bool> {
    let number = argument(cx, 1, num)?;
    let is_prime = |degree: &u64| (2..=degree.isqrt()).all(|factor| !degree.is_multiple_of(&factor));
    let mut degrees = (2 + u64::from(number.is_negative())..=number.bits().max(3)).filter(is_prime);
    Ok(degrees.any(|degree| root(&number, degree).1.is_zero()))
}
