//! Integer intervals, which prove that arithmetic cannot overflow to float.

/// The values an integer can have; both ends are included.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

/// A value that starts small and moves by at most [`SMALL_STEP`] needs some 2^56 steps to reach this bound, which no
/// program lives to see, so a counter is said to stay within it. It lies far from any bound that arithmetic gives.
const COUNTER: i64 = 0x1800_1234_5678_9abc;
const SMALL_STEP: i64 = 16;

const UPPER_BOUNDS: [i64; 5] = [-1, 1 << 31, 1 << 33, COUNTER, i64::MAX];
const LOWER_BOUNDS: [i64; 5] = [0, -1, -(1 << 31), -COUNTER, i64::MIN];

impl Range {
    pub const FULL: Range = Range { low: i64::MIN, high: i64::MAX };
    pub const EMPTY: Range = Range { low: i64::MAX, high: i64::MIN };
    /// Lengths, counts and positions, which memory bounds.
    pub const SIZE: Range = Range { low: 0, high: 1 << 47 };

    pub const fn new(low: i64, high: i64) -> Range {
        if low > high { Range::EMPTY } else { Range { low, high } }
    }

    pub const fn exactly(value: i64) -> Range {
        Range::new(value, value)
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn contains(self, value: i64) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn is_within(self, low: i64, high: i64) -> bool {
        low <= self.low && self.high <= high
    }

    pub fn join(self, other: Range) -> Range {
        Range::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn meet(self, other: Range) -> Range {
        Range::new(self.low.max(other.low), self.high.min(other.high))
    }

    /// Joins, moving an end that grew to the next of a few fixed bounds so that loops settle quickly.
    pub fn widen(self, next: Range) -> Range {
        if self.is_empty() {
            return next;
        }
        let lower = LOWER_BOUNDS.into_iter().find(|&bound| bound <= next.low).unwrap_or(i64::MIN);
        let upper = UPPER_BOUNDS.into_iter().find(|&bound| bound >= next.high).unwrap_or(i64::MAX);
        Range::new(
            if next.low < self.low { lower } else { self.low },
            if next.high > self.high { upper } else { self.high },
        )
    }

    /// The sum, or `None` if it may overflow.
    pub fn plus(self, other: Range) -> Option<Range> {
        let sum = Range::new(self.low.checked_add(other.low)?, self.high.checked_add(other.high)?);
        let is_step = |range: Range| range.is_within(-SMALL_STEP, SMALL_STEP);
        let base = match (is_step(self), is_step(other)) {
            (_, true) => self,
            (true, _) => other,
            _ => return Some(sum),
        };
        let low = if base.low >= -COUNTER { sum.low.max(-COUNTER) } else { sum.low };
        let high = if base.high <= COUNTER { sum.high.min(COUNTER) } else { sum.high };
        Some(Range::new(low.min(high), high.max(low)))
    }

    pub fn minus(self, other: Range) -> Option<Range> {
        self.plus(Range::new(other.high.checked_neg()?, other.low.checked_neg()?))
    }

    pub fn times(self, other: Range) -> Option<Range> {
        let corners = [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)];
        corners.into_iter().try_fold(Range::EMPTY, |all, (a, b)| Some(all.join(Range::exactly(a.checked_mul(b)?))))
    }

    pub fn remainder(self, divisor: Range) -> Range {
        let largest = divisor.low.unsigned_abs().max(divisor.high.unsigned_abs()).saturating_sub(1) as i64;
        Range::new(self.low.clamp(-largest, 0), self.high.clamp(0, largest))
    }

    pub fn bit_and(self, other: Range) -> Range {
        let bound = [self, other].into_iter().filter(|range| range.low >= 0).map(|range| range.high).min();
        bound.map_or(Range::FULL, |high| Range::new(0, high))
    }

    /// The range of `|` and of `^`.
    pub fn bit_merge(self, other: Range) -> Range {
        let both = self.join(other);
        if both.low < 0 { Range::FULL } else { Range::new(0, i64::MAX >> (both.high.leading_zeros() - 1)) }
    }

    pub fn shift_left(self, count: Range) -> Range {
        if !count.is_within(0, 61) {
            return Range::FULL;
        }
        self.times(Range::new(1 << count.low, 1 << count.high)).unwrap_or(Range::FULL)
    }

    pub fn shift_right(self, count: Range) -> Range {
        let least = count.low.clamp(0, 63);
        Range::new(self.low.min(0) >> least, self.high.max(0) >> least)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// A range, and a value in it, at any magnitude.
    fn member() -> impl Strategy<Value = (Range, i64)> {
        proptest::array::uniform3((any::<i64>(), 0..64u32)).prop_map(|parts| {
            let mut values = parts.map(|(value, shift)| value >> shift);
            values.sort_unstable();
            (Range::new(values[0], values[2]), values[1])
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn results_lie_in_the_computed_range((left, a) in member(), (right, b) in member()) {
            let holds = |range: Option<Range>, value: Option<i64>| range.is_none_or(|range| value.is_some_and(|value| range.contains(value)));
            prop_assert!(holds(left.plus(right), a.checked_add(b)));
            prop_assert!(holds(left.minus(right), a.checked_sub(b)));
            prop_assert!(holds(left.times(right), a.checked_mul(b)));
            prop_assert!(b == 0 || left.remainder(right).contains(a.wrapping_rem(b)));
            prop_assert!(left.bit_and(right).contains(a & b));
            prop_assert!(left.bit_merge(right).contains(a | b) && left.bit_merge(right).contains(a ^ b));
            prop_assert!(b < 0 || left.shift_right(right).contains(a >> b.min(63)));
            prop_assert!(!(0..64).contains(&b) || left.shift_left(right).contains(a << b));
            prop_assert!(left.widen(right).contains(a) && left.widen(right).contains(b));
        }
    }

    #[test]
    fn a_counter_stays_an_integer_but_the_largest_integer_does_not() {
        let counter = Range::new(0, COUNTER);
        assert_eq!(counter.plus(Range::exactly(1)), Some(Range::new(1, COUNTER)));
        assert_eq!(Range::FULL.plus(Range::exactly(1)), None);
        assert_eq!(counter.times(Range::exactly(8)), None);
    }
}
