//! Counters, and the shares of the server's limits.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

/// A snapshot of a server's counters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    pub calls: u64,
    /// Calls that ended in an error of any kind, the next two included.
    pub errors: u64,
    pub overloads: u64,
    pub panics: u64,
    pub accepted_connections: u64,
    /// Connections over the limit, and failed handshakes.
    pub refused_connections: u64,
    pub open_connections: u64,
    /// What counts against [`Config::max_calls`](crate::Config::max_calls) now.
    pub waiting_calls: u64,
    /// What counts against [`Config::max_bytes`](crate::Config::max_bytes) now.
    pub buffered_bytes: u64,
}

/// Written by one thread only, so counting takes no locked instruction.
#[derive(Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    #[inline]
    pub fn increment(&self) {
        self.0.store(self.get() + 1, Relaxed);
    }

    #[inline]
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

/// An amount that all threads add to and take from.
#[derive(Default)]
pub(crate) struct Gauge(AtomicUsize);

impl Gauge {
    #[inline]
    pub fn get(&self) -> usize {
        self.0.load(Relaxed)
    }

    /// Replaces one holder's share.
    #[inline]
    pub fn adjust(&self, old: usize, new: usize) {
        if old != new {
            self.0.fetch_add(new.wrapping_sub(old), Relaxed);
        }
    }
}

/// One thread's counters, on cache lines of their own.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Counters {
    pub calls: Counter,
    pub errors: Counter,
    pub overloads: Counter,
    pub panics: Counter,
    pub accepted: Counter,
    pub refused: Counter,
    pub connections: Gauge,
}
