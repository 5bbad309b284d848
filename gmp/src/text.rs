//! Numbers from and to text and bytes.

use num_bigint::{BigInt, BigUint, Sign};
use num_traits::{Signed, Zero};
use tine_runtime::convert::is_space;
use tine_runtime::library::invalid;
use tine_runtime::{Context, Obj, Result, Str, Value, constants};

use crate::number::{argument, check_size, fill, object, of_scalar, to_int};

constants! {
    GMP_MSW_FIRST = 1, GMP_LSW_FIRST = 2, GMP_LITTLE_ENDIAN = 4, GMP_BIG_ENDIAN = 8, GMP_NATIVE_ENDIAN = 16,
}

/// The version whose results these are.
///
/// @php-const
pub const GMP_VERSION: &str = "6.3.0";

const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

fn trimmed(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|&&byte| is_space(byte)).count()..]
}

/// With the base 0, a prefix decides. White space between digits is ignored.
pub(crate) fn parse(text: &[u8], base: u32) -> Option<BigInt> {
    let text = trimmed(text.split(|&byte| byte == 0).next()?);
    // PHP takes a prefix off before GMP looks for the sign, and then for its own prefixes.
    let (base, text) = match (base, text) {
        (0 | 16, [b'0', b'x' | b'X', rest @ ..]) => (16, trimmed(rest)),
        (0 | 8, [b'0', b'o' | b'O', rest @ ..]) => (8, trimmed(rest)),
        (0 | 2, [b'0', b'b' | b'B', rest @ ..]) => (2, trimmed(rest)),
        other => other,
    };
    let (sign, text) = text.strip_prefix(b"-").map_or((Sign::Plus, text), |rest| (Sign::Minus, rest));
    text.first().filter(|first| first.is_ascii_alphanumeric())?;
    let (base, text) = match (base, text) {
        (0, [b'0', b'x' | b'X', rest @ ..]) => (16, rest),
        (0, [b'0', b'b' | b'B', rest @ ..]) => (2, rest),
        (0, [b'0', ..]) => (8, text),
        (0, _) => (10, text),
        other => other,
    };
    let value = |&digit: &u8| match digit {
        b'0'..=b'9' => Some(digit - b'0'),
        b'A'..=b'Z' => Some(digit - b'A' + 10),
        b'a'..=b'z' => Some(digit - b'a' + if base > 36 { 36 } else { 10 }),
        _ => None,
    };
    let digits: Vec<u8> = text.iter().filter(|&&byte| !is_space(byte)).map(value).collect::<Option<_>>()?;
    BigInt::from_radix_be(sign, &digits, base)
}

fn initial(cx: &Context, num: &Value, base: i64) -> Result<BigInt> {
    if !matches!(base, 0 | 2..=62) {
        return Err(invalid(cx, 2, "must be 0 or between 2 and 62"));
    }
    of_scalar(num, base as u32).ok_or_else(|| invalid(cx, 1, "is not an integer string"))
}

/// @php __tine_gmp_fill(object $number, int|string $num, int $base): void
pub fn construct(cx: &Context, number: &Obj, num: &Value, base: i64) -> Result<()> {
    initial(cx, num, base).map(|value| fill(number, value))
}

/// @php gmp_init(string|int $num, int $base = 0): GMP
/// @uses GMP
pub fn gmp_init(cx: &Context, num: &Value, base: i64) -> Result<Obj> {
    object(cx, initial(cx, num, base)?)
}

/// @php gmp_intval(GMP|string|int $num): int
/// @accepts $num mixed
pub fn gmp_intval(cx: &Context, num: &Value) -> Result<i64> {
    Ok(to_int(&*argument(cx, 1, num)?))
}

/// @php gmp_strval(GMP|string|int $num, int $base = 10): string
/// @accepts $num mixed
pub fn gmp_strval(cx: &Context, num: &Value, base: i64) -> Result<Str> {
    let number = argument(cx, 1, num)?;
    if !matches!(base, 2..=62 | -36..=-2) {
        return Err(invalid(cx, 2, "must be between 2 and 62, or -2 and -36"));
    }
    let digit = |value: u8| DIGITS[usize::from(value)];
    let mut text = if number.is_negative() { vec![b'-'] } else { Vec::new() };
    text.extend(number.magnitude().to_radix_be(base.unsigned_abs() as u32).into_iter().map(digit));
    if (2..=36).contains(&base) {
        text.make_ascii_lowercase();
    }
    Ok(Str::new(&text))
}

/// How words lie in a string.
struct Layout {
    size: usize,
    is_low_word_first: bool,
    is_low_byte_first: bool,
}

impl Layout {
    fn new(cx: &Context, size: i64, flags: i64) -> Result<Layout> {
        let endian = flags & (GMP_LITTLE_ENDIAN | GMP_BIG_ENDIAN | GMP_NATIVE_ENDIAN);
        if size < 1 {
            Err(invalid(cx, 2, "must be greater than or equal to 1"))
        } else if flags & GMP_MSW_FIRST != 0 && flags & GMP_LSW_FIRST != 0 {
            Err(invalid(cx, 3, "cannot use multiple word order options"))
        } else if endian.count_ones() > 1 {
            Err(invalid(cx, 3, "cannot use multiple endian options"))
        } else {
            let is_low_byte_first =
                endian == GMP_LITTLE_ENDIAN || endian != GMP_BIG_ENDIAN && cfg!(target_endian = "little");
            Ok(Layout { size: size as usize, is_low_word_first: flags & GMP_LSW_FIRST != 0, is_low_byte_first })
        }
    }

    /// Turns this layout into the one that starts with the lowest byte, and back.
    fn exchange(&self, bytes: &mut [u8]) {
        if !self.is_low_word_first {
            bytes.reverse();
        }
        if self.is_low_word_first != self.is_low_byte_first {
            bytes.chunks_mut(self.size).for_each(<[u8]>::reverse);
        }
    }
}

/// @php gmp_import(string $data, int $word_size = 1, int $flags = GMP_MSW_FIRST | GMP_NATIVE_ENDIAN): GMP
/// @uses GMP
pub fn gmp_import(cx: &Context, data: &Str, word_size: i64, flags: i64) -> Result<Obj> {
    let (layout, mut bytes) = (Layout::new(cx, word_size, flags)?, data.to_vec());
    if !bytes.len().is_multiple_of(layout.size) {
        return Err(invalid(cx, 1, "must be a multiple of argument #2 ($word_size)"));
    }
    layout.exchange(&mut bytes);
    object(cx, BigUint::from_bytes_le(&bytes).into())
}

/// @php gmp_export(GMP|string|int $num, int $word_size = 1, int $flags = GMP_MSW_FIRST | GMP_NATIVE_ENDIAN): string
/// @accepts $num mixed
pub fn gmp_export(cx: &Context, num: &Value, word_size: i64, flags: i64) -> Result<Str> {
    let (number, layout) = (argument(cx, 1, num)?, Layout::new(cx, word_size, flags)?);
    if number.is_zero() {
        return Ok(Str::empty());
    }
    let bits = layout.size.checked_mul(8).ok_or_else(|| invalid(cx, 2, "is too large for argument #1 ($num)"))?;
    check_size(bits as u64);
    let mut bytes = number.magnitude().to_bytes_le();
    bytes.resize(bytes.len().next_multiple_of(layout.size), 0);
    layout.exchange(&mut bytes);
    Ok(Str::new(&bytes))
}
