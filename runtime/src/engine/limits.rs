//! Ending a script that passes its limit on memory or time, and sharing the thread with other scripts.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::diagnostics::E_ERROR;
use crate::{At, Context, Throw, alloc};

/// How long a script may keep the thread, and how exact the time limit is.
const TICK: Duration = Duration::from_millis(2);
/// What shutdown functions get once a limit is passed. The time is PHP's `hard_timeout`.
const LAST_TIME: Duration = Duration::from_secs(2);
const LAST_MEMORY: usize = 16 << 20;
/// About how much of its stack a waiting fork has touched.
const STACK_MEMORY: usize = 4096;

const CALM: u8 = 0;
const DUE: u8 = 1;
/// Nobody has noticed the last tick, so the ticker sleeps until somebody does.
const DUE_AND_ASLEEP: u8 = 2;

static SIGNAL: AtomicU8 = AtomicU8::new(CALM);
static TICKER: OnceLock<Option<Thread>> = OnceLock::new();

thread_local! {
    /// For running out of memory, which happens where no context is at hand.
    static CURRENT: Cell<*const Context> = const { Cell::new(std::ptr::null()) };
}

#[derive(Default)]
pub(super) struct TimeLimit {
    allowed: Cell<Duration>,
    deadline: Cell<Option<Instant>>,
    /// On the command line only processor time counts, as in PHP. This is how much had been used at the start.
    used_before: Cell<Duration>,
    /// How often a limit has been passed.
    offences: Cell<u8>,
}

/// # Safety
/// `cx` is null, or lives until another is made current.
pub(super) unsafe fn make_current(cx: *const Context) {
    CURRENT.set(cx);
}

/// Ends the running script with a fatal error, from a place that cannot return one. Returns if there is no script.
#[cold]
pub fn abort_script(message: impl AsRef<str>) {
    // SAFETY: the contract of `make_current`.
    if let Some(cx) = unsafe { CURRENT.get().as_ref() } {
        cx.report_limit(message.as_ref());
        // A fork that is halted drops nothing.
        drop(message);
        cx.exit_from_fork();
    }
}

pub(crate) fn out_of_memory(message: String) -> ! {
    if CURRENT.get().is_null() {
        eprintln!("PHP Fatal error:  {message}");
    }
    abort_script(message);
    std::process::exit(255)
}

/// Makes [`Context::poll`] work. A process must not fork after this.
pub fn start_ticker() {
    let tick = || {
        loop {
            thread::sleep(TICK);
            if SIGNAL.compare_exchange(CALM, DUE, Relaxed, Relaxed).is_err()
                && SIGNAL.compare_exchange(DUE, DUE_AND_ASLEEP, Relaxed, Relaxed).is_ok()
            {
                while SIGNAL.load(Relaxed) == DUE_AND_ASLEEP {
                    thread::park();
                }
            }
        }
    };
    TICKER.get_or_init(|| Some(thread::Builder::new().name("tine-ticker".into()).spawn(tick).ok()?.thread().clone()));
}

/// Forgets a tick that came before the running script had the thread.
#[inline]
pub(super) fn start_turn() {
    if SIGNAL.load(Relaxed) != CALM && SIGNAL.swap(CALM, Relaxed) == DUE_AND_ASLEEP {
        TICKER.wait().iter().for_each(Thread::unpark);
    }
}

fn processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes one `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

impl Context {
    /// Loops and recursive functions call this, in a server and wherever a program limits its time. It may let other
    /// isolates run, which PHP code cannot observe, and does not return if the time is up.
    #[inline(always)]
    pub fn poll(&self, at: At) {
        if SIGNAL.load(Relaxed) != CALM {
            self.answer_tick(at);
        }
    }

    #[cold]
    #[inline(never)]
    fn answer_tick(&self, at: At) {
        if self.shell.is_some() {
            // Each fork and `Fiber` holds a count of the context.
            alloc::check_room(std::rc::Rc::strong_count(&self.shared()) * STACK_MEMORY);
            _ = self.waiting_alone(tine_fibers::yield_until_poll);
        }
        start_turn();
        if self.time_is_up() {
            self.at(at).report_time_limit();
            self.exit_from_fork();
        }
    }

    /// Gives the script this long from now, or with `None` for ever. Once a limit has been passed it does nothing.
    pub fn limit_time(&self, allowed: Option<Duration>) {
        if self.time_limit.offences.get() == 0 {
            self.time_limit.allowed.set(allowed.unwrap_or_default());
            self.set_deadline(allowed);
        }
    }

    fn set_deadline(&self, allowed: Option<Duration>) {
        self.time_limit.deadline.set(allowed.and_then(tine_fibers::deadline_after));
        if allowed.is_some() {
            start_ticker();
        }
        match self.shell {
            Some(_) => self.notify_owner(),
            None => self.time_limit.used_before.set(processor_time()),
        }
    }

    /// When the time limit runs out.
    pub fn deadline(&self) -> Option<Instant> {
        self.time_limit.deadline.get()
    }

    pub(super) fn time_is_up(&self) -> bool {
        let limit = &self.time_limit;
        self.deadline().is_some_and(|deadline| deadline <= Instant::now())
            && (self.shell.is_some()
                || limit.offences.get() > 0
                || processor_time() - limit.used_before.get() >= limit.allowed.get())
    }

    pub(super) fn report_time_limit(&self) {
        let seconds = self.time_limit.allowed.get().as_secs_f64();
        let plural = if seconds == 1.0 { "" } else { "s" };
        self.report_limit(&format!("Maximum execution time of {seconds} second{plural} exceeded"));
    }

    /// Leaves a fatal error pending. After the first, shutdown functions get a last allowance; after another, they
    /// are skipped.
    fn report_limit(&self, message: &str) {
        let offences = self.time_limit.offences.get();
        self.time_limit.offences.set(offences.saturating_add(1));
        alloc::set_limit(
            alloc::limit().max(alloc::bytes_in_use()).checked_add(LAST_MEMORY).filter(|it| *it < isize::MAX as usize),
        );
        if self.deadline().is_some() {
            self.set_deadline(Some(LAST_TIME));
        }
        if offences > 1 {
            let Some(shell) = self.shell else { std::process::exit(255) };
            shell.end(self);
            self.halt();
        }
        if offences > 0 {
            self.forget_shutdown_functions();
        }
        let _ = self.fatal_for_limit(message);
    }

    pub(super) fn fatal_for_limit(&self, message: &str) -> Throw {
        // A function that only loops or allocates links no frame, so the trace has gaps. A log is still better with it.
        let (at, trace) = (self.user_position(), self.shell.map(|_| super::trace::of_limit(self)));
        self.fatal_at(E_ERROR, &message.into(), &self.file_name(at), at.line().into(), trace)
    }
}

/// @php set_time_limit(int $seconds): bool
pub fn set_time_limit(cx: &Context, seconds: i64) -> bool {
    cx.set_ini("max_execution_time", seconds.into())
}
