//! Counters that all processes share, and their Prometheus form.

use std::fmt::{Display, Write};
use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::config::{MAX_WORKERS, Protocol};
use crate::{cache, system};

/// A worker that is leaving keeps its place while its successor starts.
pub const PLACES: usize = 2 * MAX_WORKERS;
/// The upper bounds of the histogram of durations, in microseconds.
const BOUNDS: [u64; 10] = [100, 1000, 5000, 10_000, 25_000, 100_000, 250_000, 1_000_000, 5_000_000, 30_000_000];

/// One process at a time writes it, so a change needs no locked instruction.
pub struct Counter(AtomicU64);

impl Counter {
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    pub fn add(&self, amount: i64) {
        self.set(self.get().wrapping_add_signed(amount));
    }
}

/// A worker's place. Totals go on under its successors.
#[repr(align(64))]
pub struct Place {
    /// When it last showed that it is not stuck, in [`system::milliseconds`].
    pub heartbeat: Counter,
    /// 1 while it takes new connections.
    pub is_accepting: Counter,
    /// 1 once it wants a successor.
    pub is_leaving: Counter,
    pub connections: Counter,
    pub running: Counter,
    pub memory: Counter,
    pub failures: Counter,
    pub overloads: Counter,
    /// By the first digit of the status.
    http: [Counter; 6],
    /// Results, and errors.
    rpc: [Counter; 2],
    durations: [Counter; BOUNDS.len() + 1],
    microseconds: Counter,
}

pub struct Metrics {
    pub places: [Place; PLACES],
    /// Above the index of every place that has been used.
    pub used: Counter,
    pub deaths: Counter,
}

impl Place {
    /// For RPC a status other than 0 is an error.
    pub fn count_answer(&self, protocol: Protocol, status: i32) {
        match protocol {
            Protocol::Http => self.http[(status as usize / 100).min(5)].add(1),
            Protocol::Rpc => self.rpc[usize::from(status != 0)].add(1),
            Protocol::Admin => {}
        }
    }

    pub fn count_duration(&self, duration: Duration) {
        let microseconds = duration.as_micros() as u64;
        self.durations[BOUNDS.iter().take_while(|bound| **bound < microseconds).count()].add(1);
        self.microseconds.add(microseconds as i64);
    }

    pub fn vacate(&self) {
        [&self.is_accepting, &self.is_leaving, &self.connections, &self.running, &self.memory]
            .iter()
            .for_each(|it| it.set(0));
    }
}

impl Metrics {
    pub fn new() -> io::Result<&'static Metrics> {
        // SAFETY: the memory is aligned, zeroed and never unmapped, and it holds only atomics.
        Ok(unsafe { system::map_shared(size_of::<Metrics>())?.cast().as_ref() })
    }

    pub fn used_places(&self) -> &[Place] {
        &self.places[..self.used.get() as usize]
    }

    pub fn render(&self) -> String {
        let sum = |pick: &dyn Fn(&Place) -> &Counter| self.used_places().iter().map(|it| pick(it).get()).sum::<u64>();
        let mut page = Page::default();
        page.family("http_responses_total", "counter", "HTTP responses, by class of status");
        (2..6).for_each(|class| page.sample(format_args!("{{status=\"{class}xx\"}}"), sum(&|it| &it.http[class])));
        page.family("rpc_responses_total", "counter", "RPC responses");
        page.sample("{outcome=\"result\"}", sum(&|it| &it.rpc[0]));
        page.sample("{outcome=\"error\"}", sum(&|it| &it.rpc[1]));
        page.family("request_duration_seconds", "histogram", "From the start of the script to its response");
        let mut count = 0;
        for index in 0..=BOUNDS.len() {
            count += sum(&|it| &it.durations[index]);
            let bound = BOUNDS.get(index).map_or("+Inf".into(), |bound| (*bound as f64 / 1e6).to_string());
            page.sample(format_args!("_bucket{{le=\"{bound}\"}}"), count);
        }
        page.sample("_sum", sum(&|it| &it.microseconds) as f64 / 1e6);
        page.sample("_count", count);
        let cache = cache::usage();
        for (name, help, value) in [
            ("script_failures_total", "Scripts ended by an error or a limit", sum(&|it| &it.failures)),
            ("overloads_total", "Requests refused for lack of room", sum(&|it| &it.overloads)),
            ("worker_deaths_total", "Workers that ended without being asked to", self.deaths.get()),
            ("workers", "Workers that take connections", sum(&|it| &it.is_accepting)),
            ("connections", "Open HTTP connections", sum(&|it| &it.connections)),
            ("running_requests", "Scripts that have started and not ended", sum(&|it| &it.running)),
            ("worker_memory_bytes", "Private resident memory of all workers", sum(&|it| &it.memory)),
            ("instance_cache_bytes", "Memory that the instance cache holds", cache.bytes),
            ("instance_cache_entries", "Keys in the instance cache", cache.entries),
            ("instance_cache_hits_total", "Fetches that found an object", cache.hits),
            ("instance_cache_misses_total", "Fetches that gave null", cache.misses),
        ] {
            page.family(name, if name.ends_with("_total") { "counter" } else { "gauge" }, help);
            page.sample("", value);
        }
        page.text
    }
}

#[derive(Default)]
struct Page {
    text: String,
    family: &'static str,
}

impl Page {
    fn family(&mut self, name: &'static str, kind: &str, help: &str) {
        self.family = name;
        _ = writeln!(self.text, "# HELP tine_{name} {help}.\n# TYPE tine_{name} {kind}");
    }

    fn sample(&mut self, suffix: impl Display, value: impl Display) {
        _ = writeln!(self.text, "tine_{}{suffix} {value}", self.family);
    }
}
