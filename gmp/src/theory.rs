//! Number theory: divisors, residues, primes and counting.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};
use tine_runtime::library::{invalid, non_negative};
use tine_runtime::{Arr, Context, Obj, Result, Value, ops};

use crate::bits::random_up_to;
use crate::number::{argument, arguments, check_size, object};

/// @php gmp_gcd(GMP|string|int $num1, GMP|string|int $num2): GMP
/// @accepts $num1 mixed
/// @accepts $num2 mixed
/// @uses GMP
pub fn gmp_gcd(cx: &Context, num1: &Value, num2: &Value) -> Result<Obj> {
    let (a, b) = arguments(cx, num1, num2)?;
    object(cx, a.gcd(&b))
}

/// @php gmp_lcm(GMP|string|int $num1, GMP|string|int $num2): GMP
/// @accepts $num1 mixed
/// @accepts $num2 mixed
/// @uses GMP
pub fn gmp_lcm(cx: &Context, num1: &Value, num2: &Value) -> Result<Obj> {
    let (a, b) = arguments(cx, num1, num2)?;
    object(cx, a.lcm(&b))
}

/// @php gmp_gcdext(GMP|string|int $num1, GMP|string|int $num2): array
/// @accepts $num1 mixed
/// @accepts $num2 mixed
/// @uses GMP
pub fn gmp_gcdext(cx: &Context, num1: &Value, num2: &Value) -> Result<Arr> {
    let (a, b) = arguments(cx, num1, num2)?;
    let found = a.abs().extended_gcd(&b.abs());
    let parts = [object(cx, found.gcd)?, object(cx, found.x * a.signum())?, object(cx, found.y * b.signum())?];
    let [g, s, t] = parts;
    Ok(tine_runtime::library::record([("g", g), ("s", s), ("t", t)]))
}

/// @php gmp_invert(GMP|string|int $num1, GMP|string|int $num2): GMP|false
/// @accepts $num1 mixed
/// @accepts $num2 mixed
/// @uses GMP
pub fn gmp_invert(cx: &Context, num1: &Value, num2: &Value) -> Result<Value> {
    let (number, modulus) = arguments(cx, num1, num2)?;
    if modulus.is_zero() {
        return Err(ops::division_by_zero(cx));
    }
    number
        .mod_floor(&modulus.abs())
        .modinv(&modulus.abs())
        .map(|inverse| object(cx, inverse))
        .transpose()
        .map(Value::or_false)
}

/// Kronecker's symbol, of which Jacobi's and Legendre's are cases.
fn symbol(top: &BigInt, bottom: &BigInt) -> i64 {
    let Some(twos) = bottom.trailing_zeros() else { return top.magnitude().is_one().into() };
    if twos > 0 && top.is_even() {
        return 0;
    }
    let flips_for_two = |odd: &BigInt| odd.bit(1) != odd.bit(2);
    let mut is_negative = (top.is_negative() && bottom.is_negative()) != (twos % 2 == 1 && flips_for_two(top));
    let mut bottom = bottom.abs() >> twos;
    let mut top = top.mod_floor(&bottom);
    while let Some(twos) = top.trailing_zeros() {
        top >>= twos;
        is_negative ^= (twos % 2 == 1 && flips_for_two(&bottom)) != (top.bit(1) && bottom.bit(1));
        (top, bottom) = (bottom % &top, top);
    }
    i64::from(bottom.is_one()) * if is_negative { -1 } else { 1 }
}

/// @php gmp_kronecker(GMP|string|int $num1, GMP|string|int $num2): int
/// @alias gmp_jacobi gmp_legendre
/// @accepts $num1 mixed
/// @accepts $num2 mixed
pub fn gmp_kronecker(cx: &Context, num1: &Value, num2: &Value) -> Result<i64> {
    let (a, b) = arguments(cx, num1, num2)?;
    Ok(symbol(&a, &b))
}

/// As witnesses, these decide for every number of up to 81 bits.
const SMALL_PRIMES: [u32; 13] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41];

/// Miller and Rabin's test. A larger number also meets `rounds` random witnesses, and at least 16.
fn is_probably_prime(cx: &Context, number: &BigInt, rounds: i64) -> Result<bool> {
    if let Some(factor) = (2..256u32).find(|&factor| (number % factor).is_zero()) {
        return Ok(*number == factor.into());
    }
    let below: BigInt = number - 1;
    let Some(twos) = below.trailing_zeros() else { return Ok(false) };
    let odd = &below >> twos;
    let passes = |witness: BigInt| {
        let first = witness.modpow(&odd, number);
        let squares = |first| std::iter::successors(Some(first), |it: &BigInt| Some(it * it % number));
        first.is_one() || squares(first).take(twos as usize).any(|square| square == below)
    };
    if !SMALL_PRIMES.into_iter().map(BigInt::from).all(passes) {
        return Ok(false);
    }
    for _ in 0..if number.bits() > 81 { rounds.max(16) } else { 0 } {
        if !passes(random_up_to(cx, &(number - 4))? + 2) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// @php gmp_prob_prime(GMP|string|int $num, int $repetitions = 10): int
/// @accepts $num mixed
pub fn gmp_prob_prime(cx: &Context, num: &Value, repetitions: i64) -> Result<i64> {
    /// GMP calls a prime certain only below this.
    const CERTAIN: u64 = 35 << 46;
    let number = argument(cx, 1, num)?.abs();
    Ok(i64::from(is_probably_prime(cx, &number, repetitions.min(1000))?) * if number < CERTAIN.into() { 2 } else { 1 })
}

/// @php gmp_nextprime(GMP|string|int $num): GMP
/// @accepts $num mixed
/// @uses GMP
pub fn gmp_nextprime(cx: &Context, num: &Value) -> Result<Obj> {
    let mut candidate = (&*argument(cx, 1, num)? + 1u32).max(2.into());
    while !is_probably_prime(cx, &candidate, 25)? {
        candidate += 1;
    }
    object(cx, candidate)
}

/// `first * (first + 1) * ...`, by halves, which keeps the factors alike in size.
fn rising(first: &BigInt, count: u64) -> BigInt {
    match count {
        0..=16 => (0..count).map(|step| first + step).product(),
        _ => rising(first, count / 2) * rising(&(first + count / 2), count - count / 2),
    }
}

fn factorial(count: u64) -> BigInt {
    check_size(count.saturating_mul(count.checked_ilog2().unwrap_or(0).into()));
    rising(&BigInt::one(), count)
}

/// @php gmp_fact(GMP|string|int $num): GMP
/// @accepts $num mixed
/// @uses GMP
pub fn gmp_fact(cx: &Context, num: &Value) -> Result<Obj> {
    let number = argument(cx, 1, num)?;
    if number.is_negative() {
        return Err(invalid(cx, 1, "must be greater than or equal to 0"));
    }
    object(cx, factorial(number.to_u64().unwrap_or(u64::MAX)))
}

/// @php gmp_binomial(GMP|string|int $n, int $k): GMP
/// @accepts $n mixed
/// @uses GMP
pub fn gmp_binomial(cx: &Context, n: &Value, k: i64) -> Result<Obj> {
    let (n, k) = (argument(cx, 1, n)?, non_negative(cx, 2, k)? as u64);
    let top = if n.is_negative() { k - &*n - 1u32 } else { (*n).clone() };
    if top < k.into() {
        return object(cx, BigInt::ZERO);
    }
    let count = (&top - k).to_u64().map_or(k, |others| others.min(k));
    let divisor = factorial(count);
    let size = rising(&(top - count + 1u32), count) / divisor;
    object(cx, if n.is_negative() && k % 2 == 1 { -size } else { size })
}
