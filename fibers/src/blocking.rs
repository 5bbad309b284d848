//! A small pool of threads for work that would stall a scheduler.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::{Error, Result, remote};

const MOST_THREADS: usize = 16;
const IDLE_LIFE: Duration = Duration::from_secs(5);

type Job = Box<dyn FnOnce() + Send>;

struct Pool {
    jobs: VecDeque<Job>,
    threads: usize,
    idle: usize,
    /// A child process inherits the counts but not the threads.
    process: u32,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { jobs: VecDeque::new(), threads: 0, idle: 0, process: 0 });
static JOB_QUEUED: Condvar = Condvar::new();

/// Runs `work` on another thread and waits for it, while this thread's other fibers go on.
///
/// The process has up to 16 such threads; further work queues. If the wait is cancelled or times out, the work still
/// runs and its result is dropped. A panic in it becomes [`Error::Panicked`].
///
/// ```
/// let size = tine_fibers::unblock(|| std::fs::read("Cargo.toml"))??.len();
/// assert!(size > 0);
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn unblock<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let (sender, receiver) = remote::channel()?;
    submit(Box::new(move || _ = sender.send(catch_unwind(AssertUnwindSafe(work)).map_err(Error::panicked))))?;
    receiver.recv()?
}

fn lock() -> MutexGuard<'static, Pool> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

fn submit(job: Job) -> Result<()> {
    let process = std::process::id();
    let mut pool = lock();
    if pool.process != process {
        std::mem::forget(std::mem::replace(&mut *pool, Pool { jobs: VecDeque::new(), threads: 0, idle: 0, process }));
    }
    if pool.jobs.len() >= pool.idle && pool.threads < MOST_THREADS {
        match std::thread::Builder::new().name("tine-blocking".into()).spawn(serve) {
            Ok(_) => pool.threads += 1,
            Err(error) if pool.threads == 0 => return Err(Error::system(error)),
            Err(_) => {}
        }
    }
    pool.jobs.push_back(job);
    drop(pool);
    JOB_QUEUED.notify_one();
    Ok(())
}

fn serve() {
    loop {
        let mut pool = lock();
        pool.idle += 1;
        let waited = JOB_QUEUED.wait_timeout_while(pool, IDLE_LIFE, |pool| pool.jobs.is_empty());
        let (mut pool, _) = waited.unwrap_or_else(PoisonError::into_inner);
        pool.idle -= 1;
        let Some(job) = pool.jobs.pop_front() else {
            pool.threads -= 1;
            return;
        };
        drop(pool);
        // Dropping an unwanted result may panic too.
        drop(catch_unwind(AssertUnwindSafe(job)));
    }
}
