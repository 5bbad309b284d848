//! Decimals of any size: `bcmath`.

pub mod number;

use num_bigint::{BigInt, BigUint, Sign};

use super::invalid;
use super::strings::before_nul;
use crate::convert::str_to_int;
use crate::{Arr, Context, Result, Str, Value, ops};

/// `digits / 10^scale`
#[derive(Clone)]
struct Decimal {
    digits: BigInt,
    scale: u32,
}

fn ten_to(exponent: u32) -> BigInt {
    BigInt::from(10).pow(exponent)
}

impl Decimal {
    fn parse(cx: &Context, position: usize, text: &[u8]) -> Result<Decimal> {
        Decimal::of(text).ok_or_else(|| invalid(cx, position, "is not well-formed"))
    }

    fn of(text: &[u8]) -> Option<Decimal> {
        let text = before_nul(text);
        let ([b'+' | b'-', size @ ..] | size) = text;
        let mut parts = size.splitn(2, |&byte| byte == b'.');
        let (whole, fraction) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let digits: Vec<u8> = [b"0", whole, fraction].concat().iter().map(|digit| digit.wrapping_sub(b'0')).collect();
        let size = BigUint::from_radix_be(&digits, 10)?;
        let sign = if text.starts_with(b"-") { Sign::Minus } else { Sign::Plus };
        Some(Decimal { digits: BigInt::from_biguint(sign, size), scale: fraction.len() as u32 })
    }

    /// The digits at another scale, cut towards zero.
    fn at(&self, scale: u32) -> BigInt {
        match scale.checked_sub(self.scale) {
            Some(more) => &self.digits * ten_to(more),
            None => &self.digits / ten_to(self.scale - scale),
        }
    }

    fn integer(&self) -> Option<BigInt> {
        Some(self.at(0)).filter(|whole| whole * ten_to(self.scale) == self.digits)
    }

    fn whole(&self, cx: &Context, position: usize) -> Result<BigInt> {
        self.integer().ok_or_else(|| invalid(cx, position, "cannot have a fractional part"))
    }

    fn is_zero(&self) -> bool {
        self.digits.sign() == Sign::NoSign
    }

    fn times(&self, other: &Decimal) -> Decimal {
        Decimal { digits: &self.digits * &other.digits, scale: self.scale + other.scale }
    }

    fn remainder(&self, cx: &Context, divisor: &Decimal) -> Result<Decimal> {
        if divisor.is_zero() { Err(ops::modulo_by_zero(cx)) } else { Ok(self.combined(divisor, |a, b| a % b)) }
    }

    /// It is exact, or for a negative exponent cut at `scale`. `None` if the exponent is too large.
    fn power(&self, cx: &Context, exponent: &BigInt, scale: u32) -> Result<Option<Decimal>> {
        let times = u32::try_from(exponent.magnitude()).ok().filter(|times| times.checked_mul(self.scale).is_some());
        let Some(times) = times else { return Ok(None) };
        let power = Decimal { digits: self.digits.pow(times), scale: self.scale * times };
        if exponent.sign() != Sign::Minus {
            return Ok(Some(power));
        }
        let inverse = Decimal { digits: 1.into(), scale: 0 }.divided(&power, scale);
        inverse.ok_or_else(|| cx.throw("DivisionByZeroError", "Negative power of zero")).map(Some)
    }

    fn root(&self, scale: u32) -> Option<Decimal> {
        (self.digits.sign() != Sign::Minus).then(|| Decimal { digits: self.at(scale * 2).sqrt(), scale })
    }

    fn text(&self, scale: u32) -> Str {
        let digits = self.at(scale);
        let size = digits.magnitude().to_string();
        let mut padded = Str::filled(b'0', (scale as usize + 1).saturating_sub(size.len()));
        padded.push_str(&size);
        let (whole, fraction) = padded.split_at(padded.len() - scale as usize);
        Str::new(
            &[&b"-"[..usize::from(digits.sign() == Sign::Minus)], whole, &b"."[..usize::from(scale > 0)], fraction]
                .concat(),
        )
    }

    fn divided(&self, divisor: &Decimal, scale: u32) -> Option<Decimal> {
        Some(Decimal { digits: self.at(scale + divisor.scale).checked_div(&divisor.digits)?, scale })
    }

    fn combined(&self, other: &Decimal, combine: fn(BigInt, BigInt) -> BigInt) -> Decimal {
        let scale = self.scale.max(other.scale);
        Decimal { digits: combine(self.at(scale), other.at(scale)), scale }
    }
}

fn chosen_scale(cx: &Context, position: usize, scale: Option<i64>) -> Result<u32> {
    let scale = scale.or_else(|| cx.ini("bcmath.scale").map(|setting| str_to_int(&setting))).unwrap_or(0);
    i32::try_from(scale)
        .ok()
        .and_then(|scale| scale.try_into().ok())
        .ok_or_else(|| invalid(cx, position, "must be between 0 and 2147483647"))
}

fn operands(cx: &Context, a: &Str, b: &Str, scale: Option<i64>) -> Result<(Decimal, Decimal, u32)> {
    let scale = chosen_scale(cx, 3, scale)?;
    Ok((Decimal::parse(cx, 1, a)?, Decimal::parse(cx, 2, b)?, scale))
}

/// @php bcscale(?int $scale = null): int
pub fn bcscale(cx: &Context, scale: Option<i64>) -> Result<i64> {
    let old = chosen_scale(cx, 1, None)?;
    cx.set_ini("bcmath.scale", i64::from(chosen_scale(cx, 1, scale)?).into());
    Ok(old.into())
}

/// @php bcadd(string $num1, string $num2, ?int $scale = null): string
pub fn bcadd(cx: &Context, a: &Str, b: &Str, scale: Option<i64>) -> Result<Str> {
    operands(cx, a, b, scale).map(|(a, b, scale)| a.combined(&b, |a, b| a + b).text(scale))
}

/// @php bcsub(string $num1, string $num2, ?int $scale = null): string
pub fn bcsub(cx: &Context, a: &Str, b: &Str, scale: Option<i64>) -> Result<Str> {
    operands(cx, a, b, scale).map(|(a, b, scale)| a.combined(&b, |a, b| a - b).text(scale))
}

/// @php bcmul(string $num1, string $num2, ?int $scale = null): string
pub fn bcmul(cx: &Context, a: &Str, b: &Str, scale: Option<i64>) -> Result<Str> {
    operands(cx, a, b, scale).map(|(a, b, scale)| a.times(&b).text(scale))
}

/// @php bcdiv(string $num1, string $num2, ?int $scale = null): string
pub fn bcdiv(cx: &Context, a: &Str, b: &Str, scale: Option<i64>) -> Result<Str> {
    let (a, b, scale) = operands(cx, a, b, scale)?;
    Ok(a.divided(&b, scale).ok_or_else(|| ops::division_by_zero(cx))?.text(scale))
}

/// @php bcmod(string $num1, string $num2, ?int $scale = null): string
pub fn bcmod(cx: &Context, a: &Str, b: &Str, scale: Option<i64>) -> Result<Str> {
    let (a, b, scale) = operands(cx, a, b, scale)?;
    Ok(a.remainder(cx, &b)?.text(scale))
}

/// @php bcdivmod(string $num1, string $num2, ?int $scale = null): array
pub fn bcdivmod(cx: &Context, a: &Str, b: &Str, scale: Option<i64>) -> Result<Arr> {
    chosen_scale(cx, 3, scale)?;
    Ok(Arr::list([bcdiv(cx, a, b, Some(0))?.into(), bcmod(cx, a, b, scale)?.into()]))
}

/// @php bccomp(string $num1, string $num2, ?int $scale = null): int
pub fn bccomp(cx: &Context, a: &Str, b: &Str, scale: Option<i64>) -> Result<i64> {
    operands(cx, a, b, scale).map(|(a, b, scale)| a.at(scale).cmp(&b.at(scale)) as i64)
}

/// @php bcpow(string $num, string $exponent, ?int $scale = null): string
pub fn bcpow(cx: &Context, num: &Str, exponent: &Str, scale: Option<i64>) -> Result<Str> {
    let (base, exponent, scale) = operands(cx, num, exponent, scale)?;
    let power = base.power(cx, &exponent.whole(cx, 2)?, scale)?;
    Ok(power.ok_or_else(|| invalid(cx, 2, "is too large"))?.text(scale))
}

/// @php bcpowmod(string $num, string $exponent, string $modulus, ?int $scale = null): string
pub fn bcpowmod(cx: &Context, num: &Str, exponent: &Str, modulus: &Str, scale: Option<i64>) -> Result<Str> {
    let scale = chosen_scale(cx, 4, scale)?;
    let (base, exponent) = (Decimal::parse(cx, 1, num)?, Decimal::parse(cx, 2, exponent)?);
    let modulus = Decimal::parse(cx, 3, modulus)?;
    Ok(modular_power(cx, &base.whole(cx, 1)?, 2, &exponent, &modulus)?.text(scale))
}

/// The exponent is the argument at `position`, and the modulus the next.
fn modular_power(
    cx: &Context,
    base: &BigInt,
    position: usize,
    exponent: &Decimal,
    modulus: &Decimal,
) -> Result<Decimal> {
    let exponent = exponent.whole(cx, position)?;
    if exponent.sign() == Sign::Minus {
        return Err(invalid(cx, position, "must be greater than or equal to 0"));
    }
    let modulus = modulus.whole(cx, position + 1)?;
    if modulus.sign() == Sign::NoSign {
        return Err(ops::modulo_by_zero(cx));
    }
    let sign = if exponent.bit(0) && base.sign() == Sign::Minus { Sign::Minus } else { Sign::Plus };
    let size = base.magnitude().modpow(exponent.magnitude(), modulus.magnitude());
    Ok(Decimal { digits: BigInt::from_biguint(sign, size), scale: 0 })
}

/// @php bcsqrt(string $num, ?int $scale = null): string
pub fn bcsqrt(cx: &Context, num: &Str, scale: Option<i64>) -> Result<Str> {
    let (scale, num) = (chosen_scale(cx, 2, scale)?, Decimal::parse(cx, 1, num)?);
    Ok(num.root(scale).ok_or_else(|| invalid(cx, 1, "must be greater than or equal to 0"))?.text(scale))
}

fn rounded(cx: &Context, num: &Str, precision: i64, mode: i64) -> Result<Str> {
    let num = Decimal::parse(cx, 1, num)?;
    let shown = chosen_scale(cx, 2, Some(precision.max(0)))?;
    Ok(round(&num, precision, mode).text(shown))
}

fn round(num: &Decimal, precision: i64, mode: i64) -> Decimal {
    let dropped = i64::from(num.scale)
        .saturating_sub(precision)
        .clamp(0, num.digits.bits() as i64 + i64::from(num.scale) + 1_000);
    let unit = ten_to(dropped as u32);
    let (kept, rest) = (&num.digits / &unit, &num.digits % &unit);
    let half = (rest.magnitude() * 2u32).cmp(unit.magnitude());
    let away =
        super::rounding::rounds_away(mode, half, kept.bit(0), rest.sign() != Sign::NoSign, rest.sign() == Sign::Minus);
    Decimal { digits: (kept + BigInt::from_biguint(rest.sign(), u8::from(away).into())) * unit, scale: num.scale }
}

/// @php bcround(string $num, int $precision = 0, RoundingMode $mode = UNKNOWN): string
pub fn bcround(cx: &Context, num: &Str, precision: i64, mode: Option<&Value>) -> Result<Str> {
    rounded(
        cx,
        num,
        precision,
        mode.and_then(super::rounding::rounding_mode).unwrap_or(super::rounding::PHP_ROUND_HALF_UP),
    )
}

/// @php bcceil(string $num): string
pub fn bcceil(cx: &Context, num: &Str) -> Result<Str> {
    rounded(cx, num, 0, super::rounding::CEILING)
}

/// @php bcfloor(string $num): string
pub fn bcfloor(cx: &Context, num: &Str) -> Result<Str> {
    rounded(cx, num, 0, super::rounding::FLOOR)
}
