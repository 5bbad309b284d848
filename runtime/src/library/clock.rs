//! The current time.

use std::time::{Duration, SystemTime};

use crate::{Arr, Value};

/// Since the Unix epoch.
pub(crate) fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// @php time(): int
/// @returns int<0,1099511627776>
pub fn time() -> i64 {
    now().as_secs() as i64
}

/// @php microtime(bool $as_float = false): string|float
pub fn microtime(as_float: bool) -> Value {
    if as_float {
        return seconds(true).into();
    }
    let now = now();
    format!("0.{:06}00 {}", now.subsec_micros(), now.as_secs()).into()
}

/// @special microtime(true $as_float): float
pub fn seconds(_as_float: bool) -> f64 {
    let now = now();
    now.as_secs() as f64 + f64::from(now.subsec_micros()) / 1e6
}

/// @php hrtime(bool $as_number = false): array|int|float|false
/// @returns int|list<int>
pub fn hrtime(as_number: bool) -> Value {
    let time = nanoseconds(true);
    if as_number {
        time.into()
    } else {
        Arr::list([(time / 1_000_000_000).into(), (time % 1_000_000_000).into()]).into()
    }
}

/// @special hrtime(true $as_number): int
/// @returns int<0,max>
pub fn nanoseconds(_as_number: bool) -> i64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is valid.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}

/// @php gettimeofday(bool $as_float = false): array|float
pub fn gettimeofday(as_float: bool) -> Value {
    if as_float {
        return seconds(true).into();
    }
    let now = now();
    super::record([
        ("sec", now.as_secs() as i64),
        ("usec", now.subsec_micros().into()),
        ("minuteswest", 0),
        ("dsttime", 0),
    ])
    .into()
}
