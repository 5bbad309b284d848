//! Operators on operands whose kinds are known.

use super::{is, tag};
use crate::ops::{self, number};
use crate::{At, Context, Lent, Part, Result, Str, Value, lend};

/// [`number::to_f64`] for a value that is nearly always an integer.
#[inline(always)]
pub fn likely_int_f64(value: &Value) -> f64 {
    if value.is_float() {
        std::hint::cold_path();
    }
    number::to_f64(value)
}

/// An integer as a float, and any other value as it is.
#[inline(always)]
pub unsafe fn widened(value: &Value) -> Lent<Value> {
    value.as_int().map_or(lend(value), |integer| number::float(integer as f64))
}

/// x86-64 has no conditional move for floats, so the optimiser would branch if it knew what the mask is.
#[inline(always)]
pub fn chosen_float(condition: bool, first: f64, second: f64) -> f64 {
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::*;
        let mut mask = _mm_castsi128_pd(_mm_cvtsi64_si128(-i64::from(condition)));
        std::arch::asm!("/* {0} */", inout(xmm_reg) mask, options(pure, nomem, nostack, preserves_flags));
        _mm_cvtsd_f64(_mm_or_pd(_mm_and_pd(mask, _mm_set1_pd(first)), _mm_andnot_pd(mask, _mm_set1_pd(second))))
    }
    #[cfg(not(target_arch = "x86_64"))]
    std::hint::select_unpredictable(condition, first, second)
}

#[inline(always)]
pub fn divide_floats(a: f64, b: f64) -> Option<f64> {
    (b != 0.0).then(|| a / b)
}

/// Throws for a division that had no result.
#[inline(always)]
pub fn quotient<T>(cx: &Context, at: At, result: Option<T>) -> Result<T> {
    result.ok_or_else(|| ops::division_by_zero(cx.at(at)))
}

#[inline(always)]
pub fn remainder(cx: &Context, at: At, a: i64, b: i64) -> Result<i64> {
    if b == 0 { Err(ops::modulo_by_zero(cx.at(at))) } else { Ok(a.wrapping_rem(b)) }
}

/// `a === b`, where `TAGS` has the tags that both can have.
#[inline(always)]
pub fn identical<const TAGS: u32>(a: &Value, b: &Value) -> bool {
    const BY_CONTENT: u32 = tag::FLOAT | tag::STRING | tag::ARRAY;
    if a.tag() != b.tag() {
        false
    } else if const { TAGS & BY_CONTENT == 0 } || !is::<BY_CONTENT>(a) {
        a.bits() == b.bits()
    } else if const { TAGS & BY_CONTENT == tag::STRING } || a.is_str() {
        unsafe { a.str_unchecked() == b.str_unchecked() }
    } else {
        unsafe { ops::identical(&lend(a), &lend(b)) }
    }
}

#[inline(always)]
pub fn is_text<const LEN: usize>(value: &Value, text: &[u8; LEN]) -> bool {
    value.as_str().is_some_and(|string| string.as_bytes() == text)
}

/// `value ** 2`. The product is correctly rounded and `pow` nearly so, so they can differ only close to a tie.
#[inline(always)]
pub fn square(value: f64) -> f64 {
    const SPLITTER: f64 = (1 << 27 | 1) as f64;
    let product = value * value;
    let high = value * SPLITTER - (value * SPLITTER - value);
    let low = value - high;
    let error = high * high - product + 2.0 * high * low + low * low;
    let is_normal = (1e-100..1e100).contains(&product);
    if is_normal && product + error * 1.125 == product { product } else { value.powf(std::hint::black_box(2.0)) }
}

/// [`square`] of a number, a bool or null.
#[inline(always)]
pub fn square_number(value: &Value) -> Lent<Value> {
    use crate::ops::number::{mul, to_f64};
    if value.is_float() { Lent::new(square(to_f64(value)).into()) } else { mul(value, value) }
}

/// A string, null or false as a string.
#[inline(always)]
pub unsafe fn string_or_empty(value: &Value) -> Lent<Str> {
    value.as_str().map_or(Lent::new(Str::empty()), |string| lend(string))
}

/// A string or an integer.
#[inline(always)]
pub fn part(value: &Value) -> Part<'_> {
    value.as_str().map_or(Part::Int(value.bits() as i64), Part::Str)
}

/// The first part of a concatenation. One that is owned grows in place, if nothing else has it.
pub trait Start {
    fn with_parts(self, parts: &[Part<'_>]) -> Str;

    #[inline(always)]
    fn with_string(self, more: &Str) -> Str
    where
        Self: Sized,
    {
        self.with_parts(&[Part::Str(more)])
    }
}

impl Start for Str {
    #[inline(always)]
    fn with_parts(self, parts: &[Part<'_>]) -> Str {
        self.appended(parts)
    }

    #[inline(always)]
    fn with_string(mut self, more: &Str) -> Str {
        #[inline(never)]
        fn joined(start: Lent<Str>, more: Lent<Str>) -> Str {
            Start::with_string(&*start, &more)
        }
        if !self.count().is_unique() {
            return unsafe { joined(lend(&self), lend(more)) };
        }
        self.append(more);
        self
    }
}

impl Start for &Str {
    #[inline(always)]
    fn with_parts(self, parts: &[Part<'_>]) -> Str {
        Str::concat(Part::Str(self), parts)
    }
}

/// A string or an integer.
impl Start for Value {
    #[inline(always)]
    fn with_parts(self, parts: &[Part<'_>]) -> Str {
        owned_string(self).with_parts(parts)
    }

    #[inline(always)]
    fn with_string(self, more: &Str) -> Str {
        owned_string(self).with_string(more)
    }
}

impl Start for &Value {
    #[inline(always)]
    fn with_parts(self, parts: &[Part<'_>]) -> Str {
        Str::concat(part(self), parts)
    }
}

#[inline(always)]
fn owned_string(value: Value) -> Str {
    value.into_str().unwrap_or_else(|integer| Str::from(Lent::new(integer).bits() as i64))
}

#[inline(always)]
pub fn append(start: impl Start, more: &Str) -> Str {
    start.with_string(more)
}

#[inline(always)]
pub fn append_all(start: impl Start, parts: &[Part<'_>]) -> Str {
    start.with_parts(parts)
}

#[inline(always)]
pub fn concat(parts: &[Part<'_>]) -> Str {
    match parts {
        [first, rest @ ..] => Str::concat(*first, rest),
        [] => Str::empty(),
    }
}
