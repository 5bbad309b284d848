//! The `pcntl_` functions for signals, and for children that have ended.
//!
//! The system's handler only writes what it was told to a pipe. PHP code runs later: in `pcntl_signal_dispatch` or,
//! with asynchronous signals, after a wait and in the turns of loops, where the compiler puts a check.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::os::fd::BorrowedFd;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32};
use std::time::{Duration, Instant};

use libc::c_int;

use crate::convert::{to_int, value_name};
use crate::library::{invalid, record};
use crate::{Arr, Callable, Context, Result, Scope, Str, Value, constants};

constants! {
    SIG_DFL = 0, SIG_IGN = 1, SIG_ERR = -1, SIG_BLOCK = 0, SIG_UNBLOCK = 1, SIG_SETMASK = 2,
    SIGHUP = 1, SIGINT = 2, SIGQUIT = 3, SIGILL = 4, SIGTRAP = 5, SIGABRT = 6, SIGIOT = 6, SIGBUS = 7, SIGFPE = 8,
    SIGKILL = 9, SIGUSR1 = 10, SIGSEGV = 11, SIGUSR2 = 12, SIGPIPE = 13, SIGALRM = 14, SIGTERM = 15, SIGSTKFLT = 16,
    SIGCLD = 17, SIGCHLD = 17, SIGCONT = 18, SIGSTOP = 19, SIGTSTP = 20, SIGTTIN = 21, SIGTTOU = 22, SIGURG = 23,
    SIGXCPU = 24, SIGXFSZ = 25, SIGVTALRM = 26, SIGPROF = 27, SIGWINCH = 28, SIGPOLL = 29, SIGIO = 29, SIGPWR = 30,
    SIGSYS = 31, SIGBABY = 31, SIGRTMIN = 34, SIGRTMAX = 64, WNOHANG = 1, WUNTRACED = 2, WCONTINUED = 8,
    PCNTL_EINTR = 4, PCNTL_ECHILD = 10, PCNTL_EINVAL = 22,
}

/// The ends of the pipe, which is never closed, or -1.
static PIPE: [AtomicI32; 2] = [const { AtomicI32::new(-1) }; 2];
/// Something may be in the pipe or in the queue.
static IS_PENDING: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
struct Signals {
    /// As each was given, and what it calls.
    handlers: RefCell<BTreeMap<i64, (Value, Option<Callable>)>>,
    queue: RefCell<VecDeque<libc::siginfo_t>>,
    is_async: Cell<bool>,
    is_dispatching: Cell<bool>,
    last_error: Cell<i32>,
}

extern "C" fn note(_: c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: `write` is safe in a handler, the kernel's record is whole, and `errno` is put back.
    unsafe {
        let errno = *libc::__errno_location();
        libc::write(PIPE[1].load(Relaxed), info.cast(), size_of::<libc::siginfo_t>());
        *libc::__errno_location() = errno;
    }
    IS_PENDING.store(true, Relaxed);
}

fn install(signal: c_int, action: libc::sighandler_t) -> io::Result<()> {
    let mut ends = [0; 2];
    // SAFETY: each call gets room for what it writes, and zeroes are a valid `sigaction`.
    unsafe {
        if PIPE[0].load(Relaxed) < 0 {
            if libc::pipe2(ends.as_mut_ptr(), libc::O_NONBLOCK | libc::O_CLOEXEC) < 0 {
                return Err(io::Error::last_os_error());
            }
            PIPE.iter().zip(ends).for_each(|(end, number)| end.store(number, Relaxed));
        }
        let sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK;
        let action = libc::sigaction { sa_sigaction: action, sa_flags, ..std::mem::zeroed() };
        if libc::sigaction(signal, &action, std::ptr::null_mut()) < 0 {
            Err(io::Error::last_os_error())
        } else {
            Ok(())
        }
    }
}

/// Moves what has come from the pipe to the queue.
fn collect(signals: &Signals) {
    // SAFETY: zeroes are a valid record, and each is written and read whole.
    unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        while libc::read(PIPE[0].load(Relaxed), (&raw mut info).cast(), size_of_val(&info)) > 0 {
            signals.queue.borrow_mut().push_back(info);
        }
    }
}

fn described(info: &libc::siginfo_t) -> Arr {
    let mut fields = record(
        [("signo", info.si_signo), ("errno", info.si_errno), ("code", info.si_code)]
            .map(|(name, it)| (name, i64::from(it))),
    );
    // SAFETY: the fields that are read are those of this kind of signal.
    unsafe {
        if info.si_signo == libc::SIGCHLD {
            fields.put("status", i64::from(info.si_status()));
            fields.put("utime", info.si_utime());
            fields.put("stime", info.si_stime());
        }
        if matches!(info.si_signo.into(), SIGCHLD | SIGUSR1 | SIGUSR2 | SIGRTMIN..) {
            fields.put("pid", i64::from(info.si_pid()));
            fields.put("uid", i64::from(info.si_uid()));
        }
    }
    fields
}

/// How a wait that a signal can cut short has ended.
#[derive(PartialEq)]
pub enum Waited {
    Ready,
    TimedOut,
    Interrupted,
}

impl Context {
    /// Whether the program has ever set a handler.
    pub fn takes_signals(&self) -> bool {
        PIPE[0].load(Relaxed) >= 0 && self.existing_state::<Signals>().is_some()
    }

    /// [`tine_fibers::poll_descriptors`], which a signal that has a handler ends.
    pub fn poll_or_signal(&self, polled: &mut Vec<(BorrowedFd<'_>, i16)>, deadline: Option<Instant>) -> Result<Waited> {
        let takes_signals = self.takes_signals();
        if takes_signals {
            collect(self.state());
            if run_if_async(self)? {
                return Ok(Waited::Interrupted);
            }
            // SAFETY: the pipe is never closed.
            polled.push((unsafe { BorrowedFd::borrow_raw(PIPE[0].load(Relaxed)) }, libc::POLLIN));
        }
        let has_events = self.waiting(|| {
            // A loop that only ever polls must let the other forks run too.
            tine_fibers::yield_now()?;
            tine_fibers::poll_descriptors(polled, deadline)
        })?;
        Ok(match (has_events, polled.pop_if(|_| takes_signals)) {
            (None, _) => Waited::TimedOut,
            (_, Some((_, events))) if events != 0 => run_if_async(self).map(|_| Waited::Interrupted)?,
            _ => Waited::Ready,
        })
    }

    /// Gives the time that is left if a signal has ended the sleep.
    pub fn sleep(&self, duration: Duration) -> Result<Option<Duration>> {
        if !self.takes_signals() {
            return self.waiting(|| tine_fibers::sleep(duration)).map(|_| None);
        }
        let start = Instant::now();
        let waited = self.poll_or_signal(&mut Vec::new(), tine_fibers::deadline_after(duration))?;
        Ok((waited == Waited::Interrupted).then(|| duration.saturating_sub(start.elapsed())))
    }
}

/// Tells whether a handler ran.
fn dispatch(cx: &Context) -> Result<bool> {
    let (signals, mut has_run) = (cx.state::<Signals>(), false);
    if signals.is_dispatching.replace(true) {
        return Ok(false);
    }
    IS_PENDING.store(false, Relaxed);
    collect(signals);
    let outcome = signals.queue.take().into_iter().try_for_each(|info| {
        let handler = signals.handlers.borrow().get(&info.si_signo.into()).and_then(|it| it.1.clone());
        has_run |= handler.is_some();
        handler.map_or(Ok(()), |it| it.call(cx, [i64::from(info.si_signo).into(), described(&info).into()]).map(drop))
    });
    signals.is_dispatching.set(false);
    outcome.map(|()| has_run)
}

/// @php __tine_has_signals(): bool
/// @effects objects
#[inline(always)]
pub fn is_pending() -> bool {
    IS_PENDING.load(Relaxed)
}

/// Tells whether a handler ran.
///
/// @php __tine_run_signals(): bool
/// @effects user
#[cold]
pub fn run_if_async(cx: &Context) -> Result<bool> {
    if is_pending() && cx.state::<Signals>().is_async.get() { dispatch(cx) } else { Ok(false) }
}

fn signal_number(cx: &Context, signal: i64) -> Result<c_int> {
    match signal {
        ..1 => Err(invalid(cx, 1, "must be greater than or equal to 1")),
        1..=SIGRTMAX => Ok(signal as c_int),
        _ => Err(invalid(cx, 1, format_args!("must be less than {}", SIGRTMAX + 1))),
    }
}

/// @php pcntl_signal(int $signal, $handler, bool $restart_syscalls = true): bool
/// @effects user
pub fn pcntl_signal(cx: &Context, scope: Scope, signal: i64, handler: &Value, _restart: bool) -> Result<bool> {
    let number = signal_number(cx, signal)?;
    let (action, callable) = match handler.as_int() {
        Some(SIG_DFL) => (libc::SIG_DFL, None),
        Some(SIG_IGN) => (libc::SIG_IGN, None),
        Some(_) => return Err(invalid(cx, 2, "must be either SIG_DFL or SIG_IGN when an integer value is given")),
        None => {
            let problem = format!("must be of type callable|int, {} given", value_name(handler));
            let found =
                Callable::resolve(cx, handler, scope)?.map_err(|_| cx.argument_error("TypeError", 2, problem))?;
            (note as *const () as libc::sighandler_t, Some(found))
        }
    };
    if cx.host().is_some() {
        return cx.warn_in_function("In a server, signals belong to the server").map(|()| false);
    }
    if install(number, action).is_err() {
        return Err(cx.fatal(format_args!("Error installing signal handler for {signal}")));
    }
    let former = cx.state::<Signals>().handlers.borrow_mut().insert(signal, (handler.clone(), callable));
    drop(former);
    Ok(true)
}

/// @php pcntl_signal_get_handler(int $signal): mixed
pub fn pcntl_signal_get_handler(cx: &Context, signal: i64) -> Result<Value> {
    if !(1..=SIGRTMAX).contains(&signal) {
        return Err(invalid(cx, 1, format_args!("must be between 1 and {SIGRTMAX}")));
    }
    Ok(cx.state::<Signals>().handlers.borrow().get(&signal).map_or(SIG_DFL.into(), |it| it.0.clone()))
}

/// @php pcntl_signal_dispatch(): bool
/// @effects user
pub fn pcntl_signal_dispatch(cx: &Context) -> Result<bool> {
    if is_pending() { dispatch(cx).map(|_| true) } else { Ok(true) }
}

/// @php pcntl_async_signals(?bool $enable = null): bool
/// @effects user
pub fn pcntl_async_signals(cx: &Context, enable: Option<bool>) -> bool {
    let setting = &cx.state::<Signals>().is_async;
    setting.replace(enable.unwrap_or(setting.get()))
}

/// @php pcntl_alarm(int $seconds): int
/// @effects user
pub fn pcntl_alarm(seconds: i64) -> i64 {
    // SAFETY: the call takes no pointer.
    unsafe { libc::alarm(seconds as u32) }.into()
}

/// @php pcntl_sigprocmask(int $mode, array $signals, &$old_signals = null): bool
/// @effects user
pub fn pcntl_sigprocmask(cx: &Context, mode: i64, signals: &Arr, old_signals: Option<&mut Value>) -> Result<bool> {
    if !(SIG_BLOCK..=SIG_SETMASK).contains(&mode) {
        return Err(invalid(cx, 1, "must be one of SIG_BLOCK, SIG_UNBLOCK, or SIG_SETMASK"));
    }
    if signals.is_empty() && mode != SIG_SETMASK {
        return Err(invalid(cx, 2, "must not be empty"));
    }
    let numbers: Vec<i64> = signals.values().map(|signal| to_int(cx, signal)).collect::<Result<_>>()?;
    if numbers.iter().any(|number| !(1..=SIGRTMAX).contains(number)) {
        return Err(invalid(cx, 2, format_args!("signals must be between 1 and {SIGRTMAX}")));
    }
    // SAFETY: zeroes are an empty set, and the calls only use the two sets.
    let blocked: Arr = unsafe {
        let [mut new, mut old]: [libc::sigset_t; 2] = std::mem::zeroed();
        numbers.iter().for_each(|&number| _ = libc::sigaddset(&mut new, number as c_int));
        libc::pthread_sigmask(mode as c_int, &new, &mut old);
        (1..=SIGRTMAX).filter(|&number| libc::sigismember(&old, number as c_int) == 1).collect()
    };
    old_signals.into_iter().for_each(|old| *old = blocked.clone().into());
    run_if_async(cx).map(|_| true)
}

/// Other forks go on meanwhile.
///
/// @php pcntl_waitpid(int $process_id, &$status, int $flags = 0): int
/// @effects user
pub fn pcntl_waitpid(cx: &Context, process_id: i64, status: &mut Value, flags: i64) -> Result<i64> {
    let (mut raw, mut pause) = (status.as_int().unwrap_or(0) as c_int, Duration::from_micros(100));
    let found = loop {
        // SAFETY: it writes one int.
        match unsafe { libc::waitpid(process_id as c_int, &mut raw, (flags | WNOHANG) as c_int) } {
            0 if flags & WNOHANG == 0 => drop(cx.sleep(pause)?),
            found => break found,
        }
        pause = (pause * 2).min(Duration::from_millis(10));
    };
    if found < 0 {
        cx.state::<Signals>().last_error.set(io::Error::last_os_error().raw_os_error().unwrap_or(0));
    }
    *status = i64::from(raw).into();
    Ok(found.into())
}

/// @php pcntl_wait(&$status, int $flags = 0): int
/// @effects user
pub fn pcntl_wait(cx: &Context, status: &mut Value, flags: i64) -> Result<i64> {
    pcntl_waitpid(cx, -1, status, flags)
}

/// @php pcntl_wifexited(int $status): bool
pub fn pcntl_wifexited(status: i64) -> bool {
    libc::WIFEXITED(status as c_int)
}

/// @php pcntl_wifsignaled(int $status): bool
pub fn pcntl_wifsignaled(status: i64) -> bool {
    libc::WIFSIGNALED(status as c_int)
}

/// @php pcntl_wifstopped(int $status): bool
pub fn pcntl_wifstopped(status: i64) -> bool {
    libc::WIFSTOPPED(status as c_int)
}

/// @php pcntl_wexitstatus(int $status): int|false
/// @alias pcntl_wstopsig
pub fn pcntl_wexitstatus(status: i64) -> i64 {
    libc::WEXITSTATUS(status as c_int).into()
}

/// @php pcntl_wtermsig(int $status): int|false
pub fn pcntl_wtermsig(status: i64) -> i64 {
    libc::WTERMSIG(status as c_int).into()
}

/// @php pcntl_get_last_error(): int
/// @alias pcntl_errno
pub fn pcntl_get_last_error(cx: &Context) -> i64 {
    cx.state::<Signals>().last_error.get().into()
}

/// @php pcntl_strerror(int $error_code): string
pub fn pcntl_strerror(error_code: i64) -> Str {
    crate::library::posix::posix_strerror(error_code)
}
