//! Integers as text.

/// The most digits that one word holds, and the first number that needs more.
const WORD_DIGITS: usize = 8;
const WORD_LIMIT: u64 = 100_000_000;

/// With the sign.
#[inline(always)]
pub(super) fn decimal_len(value: i64) -> usize {
    /// By the highest bit of a number: the fewest digits, and the first number with one more.
    const DIGITS: [(u8, u64); 64] = {
        let (mut table, mut bit) = ([(0, 0); 64], 0);
        while bit < 64 {
            let digits = (1u64 << bit).ilog10() + 1;
            table[bit] = (digits as u8, 10u64.saturating_pow(digits));
            bit += 1;
        }
        table
    };
    let (digits, next) = DIGITS[(value.unsigned_abs() | 1).ilog2() as usize];
    usize::from(digits) + usize::from(value.unsigned_abs() >= next) + usize::from(value < 0)
}

/// Eight digits with leading zeros, the first in the lowest byte, if the value has no more and no sign.
#[inline(always)]
pub(super) fn padded_digits(value: i64) -> Option<u64> {
    (value.cast_unsigned() < WORD_LIMIT).then(|| eight_digits(value.cast_unsigned()))
}

/// [`padded_digits`] without the zeros. `len` is the value's [`decimal_len`].
#[inline(always)]
pub(super) fn digits(value: i64, len: usize) -> Option<u64> {
    padded_digits(value).map(|padded| padded >> (8 * (WORD_DIGITS - len)))
}

/// Halves the number three times, dividing all the halves in a word at once.
#[inline(always)]
fn eight_digits(value: u64) -> u64 {
    let fours = (value / 10_000) | ((value % 10_000) << 32);
    let hundreds = (fours * 10_486) >> 20 & 0x0000_007f_0000_007f;
    let twos = hundreds | (fours - hundreds * 100) << 16;
    let tens = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
    (tens | (twos - tens * 10) << 8) + u64::from_le_bytes([b'0'; 8])
}

/// # Safety
/// `target` has room for `len` bytes, which is the value's [`decimal_len`].
#[inline(never)]
pub(super) unsafe fn write_decimal(value: i64, target: *mut u8, mut len: usize) {
    let mut rest = value.unsigned_abs();
    // SAFETY: the sign and the digits take exactly `len` bytes.
    unsafe {
        while len > WORD_DIGITS {
            len -= WORD_DIGITS;
            target.add(len).cast::<[u8; WORD_DIGITS]>().write(eight_digits(rest % WORD_LIMIT).to_le_bytes());
            rest /= WORD_LIMIT;
        }
        super::copy_bytes(&eight_digits(rest).to_le_bytes()[WORD_DIGITS - len..], target);
        if value < 0 {
            target.write(b'-');
        }
    }
}
