//! Each group times one piece of work on tine-fibers and on its peers, all on one thread.

mod echo;
mod switching;
mod waiting;

use std::time::{Duration, Instant};

use criterion::Criterion;

fn main() {
    may::config().set_workers(1);
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(700))
        .sample_size(20)
        .nresamples(2000)
        .configure_from_args();
    switching::resume_and_suspend(&mut criterion);
    switching::fork_and_wait(&mut criterion);
    switching::yield_among_many(&mut criterion);
    waiting::channel_ping_pong(&mut criterion);
    waiting::cancelled_timeout(&mut criterion);
    echo::tcp_echo(&mut criterion);
    criterion.final_summary();
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// tokio's single-threaded scheduler.
struct Tokio(tokio::runtime::Runtime);

impl Tokio {
    /// Without I/O or timers, which only slow it down where they are not needed.
    fn bare() -> Self {
        Self(tokio::runtime::Builder::new_current_thread().build().unwrap())
    }

    fn full() -> Self {
        Self(tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap())
    }

    /// Runs `work` as a task, because tokio polls its drivers each time it wakes the future given to `block_on`.
    fn run<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> T {
        self.0.block_on(self.0.spawn(work)).unwrap()
    }

    fn timed(&self, work: impl Future<Output = ()> + Send + 'static) -> Duration {
        timed(|| self.run(work))
    }
}

fn may_spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> may::coroutine::JoinHandle<T> {
    // SAFETY: the work uses no thread-local and little stack.
    unsafe { may::coroutine::spawn(work) }
}

/// Splits `total` operations among `parts` fibers, and scales the time for the rounding.
fn shared_among(parts: u64, total: u64, run: impl FnOnce(u64) -> Duration) -> Duration {
    let each = total.div_ceil(parts);
    run(each).mul_f64(total as f64 / (each * parts) as f64)
}
