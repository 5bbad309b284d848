//! Keeps calls in flight on fibers, and measures their rate and latency.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use hdrhistogram::Histogram;
use tine_fibers::{scope, sleep_until};

#[derive(Clone, Copy, Debug)]
pub struct Load {
    pub in_flight: usize,
    /// Calls that end within this time are not counted.
    pub warm_up: Duration,
    pub duration: Duration,
    /// Start this many calls a second, instead of each when the one before has ended. Latency then counts from when a
    /// call was due, so a stall shows in every call that it delays.
    pub rate: Option<u32>,
}

/// Counts the calls that end within a [`Load`]'s measured time.
pub struct Meter {
    from: Instant,
    until: Instant,
    nanoseconds: RefCell<Histogram<u64>>,
}

impl Load {
    /// Runs `call` from `in_flight` fibers, and gives it the fiber's number. A call that returns `false` is not counted.
    pub fn run(&self, call: impl Fn(usize) -> bool) -> tine_fibers::Result<Meter> {
        let (meter, started, made) = (self.meter(), Instant::now(), Cell::new(0));
        let keep_calling = |lane| {
            let mut start = Instant::now();
            loop {
                if let Some(rate) = self.rate {
                    start = started + Duration::from_secs_f64(made.replace(made.get() + 1) as f64 / f64::from(rate));
                    if start > Instant::now() && (meter.is_over(start) || sleep_until(start).is_err()) {
                        return;
                    }
                }
                start = if call(lane) { meter.record(start) } else { Instant::now() };
                if meter.is_over(start) {
                    return;
                }
            }
        };
        scope(|scope| (0..self.in_flight).try_for_each(|lane| scope.fork(move || keep_calling(lane)).map(drop)))??;
        Ok(meter)
    }

    /// For calls that are made some other way. The warm-up begins now.
    pub fn meter(&self) -> Meter {
        let from = Instant::now() + self.warm_up;
        let histogram = Histogram::new(3).expect("three significant digits are within the library's range");
        Meter { from, until: from + self.duration, nanoseconds: RefCell::new(histogram) }
    }
}

impl Meter {
    /// Notes a call that has just ended, and returns the time.
    #[inline]
    pub fn record(&self, start: Instant) -> Instant {
        let now = Instant::now();
        if (self.from..self.until).contains(&now) {
            let latency = (now - start).as_nanos() as u64;
            self.nanoseconds.borrow_mut().record(latency).expect("the histogram grows as needed");
        }
        now
    }

    #[inline]
    pub fn is_over(&self, now: Instant) -> bool {
        now >= self.until
    }

    pub fn calls(&self) -> u64 {
        self.nanoseconds.borrow().len()
    }

    pub fn calls_per_second(&self) -> f64 {
        self.calls() as f64 / (self.until - self.from).as_secs_f64()
    }

    /// The latency that `percent` of the calls did not exceed, in microseconds.
    pub fn microseconds(&self, percent: f64) -> f64 {
        self.nanoseconds.borrow().value_at_percentile(percent) as f64 / 1e3
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stall_shows_in_every_call_that_it_delays() {
        let load =
            Load { in_flight: 1, warm_up: Duration::ZERO, duration: Duration::from_millis(500), rate: Some(100) };
        let stalled = Cell::new(false);
        let meter =
            load.run(|_| stalled.replace(true) || tine_fibers::sleep(Duration::from_millis(200)).is_ok()).unwrap();
        assert!((21..=50).contains(&meter.calls()));
        assert!(meter.microseconds(90.0) > 100_000.0);
    }
}
