//! `fork`, and waiting for forks.

use std::rc::Rc;
use std::time::{Duration, Instant};

use tine_fibers::{WaitList, Waker};

use super::diagnostics::E_WARNING;
use super::futures::{Outcome, Promise};
use super::{trace, wait_queue};
use crate::{Arr, Callable, Context, Obj, Result, Str, Value};

/// A longer timeout is no limit.
const LONGEST_TIMEOUT: f64 = 86_400.0;

/// Runs `body` on a stack of its own until it first waits or ends, and gives the id of its future.
#[inline]
pub fn fork(cx: &Context, body: impl FnOnce(&Context) -> Result<Value> + 'static) -> Result<i64> {
    let (id, shared) = (add_future(cx), cx.shared());
    let job = move || {
        begin(&shared, id);
        let result = body(&shared);
        finish(shared, id, result);
    };
    cx.switching(|| tine_fibers::fork(job).map(drop).map_err(|error| not_started(cx, id, error))).map(|()| id)
}

#[inline]
fn add_future(cx: &Context) -> i64 {
    cx.futures.borrow_mut().add(Outcome::Running(None))
}

#[cold]
fn not_started(cx: &Context, id: i64, error: tine_fibers::Error) -> crate::Throw {
    cx.futures.borrow_mut().remove(id);
    cx.interrupted(error)
}

#[inline]
fn begin(cx: &Context, id: i64) {
    cx.frames.0.set(std::ptr::null());
    cx.flow.begin(id);
    if let Some(future) = cx.futures.borrow_mut().get(id) {
        std::mem::forget(std::mem::replace(&mut future.outcome, Outcome::Running(Some(Waker::current()))));
    }
}

fn finish(cx: Rc<Context>, id: i64, result: Result<Value>) {
    match cx.settle().and(result) {
        Ok(value) => conclude(&cx, id, || Outcome::Returned(value)),
        Err(_) => fail(&cx, id),
    }
}

#[cold]
fn fail(cx: &Context, id: i64) {
    if !cx.is_over() {
        let exception = cx.catch().unwrap_or_else(|_| cx.exit_from_fork());
        conclude(cx, id, || Outcome::Threw(exception));
    }
}

/// The outcome is made in its place, since moving a fresh one stalls the processor.
#[inline(always)]
fn conclude(cx: &Context, id: i64, outcome: impl FnOnce() -> Outcome) {
    let mut futures = cx.futures.borrow_mut();
    let Some(future) = futures.get(id) else { return };
    // It was `Running`, which owns nothing.
    std::mem::forget(std::mem::replace(&mut future.outcome, outcome()));
    if let Some(waiter) = future.waiter {
        waiter.wake();
    }
    if let Some(watchers) = future.watchers.take() {
        watchers.wake_all();
    }
    if future.queue != 0 {
        wait_queue::arrive(cx, future.queue, id);
    }
}

impl Context {
    /// A future for work that needs no fork.
    pub fn add_promise(&self, promise: Rc<dyn Promise>) -> i64 {
        self.futures.borrow_mut().add(Outcome::Promised(promise))
    }

    pub fn promise(&self, id: i64) -> Option<Rc<dyn Promise>> {
        match &self.futures.borrow_mut().get(id)?.outcome {
            Outcome::Promised(promise) => Some(promise.clone()),
            _ => None,
        }
    }

    /// Ends the life of a future's id.
    #[inline]
    pub fn remove_future(&self, id: i64) {
        let (queue, promise) = self.futures.borrow_mut().remove(id).unwrap_or_default();
        if queue != 0 {
            wait_queue::tidy(self, queue);
        }
        drop(promise);
    }

    /// Whether `id` is, or was, a future.
    pub fn is_future_id(&self, id: i64) -> bool {
        self.futures.borrow().was_issued(id)
    }

    /// Warns of each exception that ended a fork and that nobody took.
    pub(super) fn report_lost_exceptions(&self) -> Result<()> {
        let ids = self.futures.borrow().ids();
        for id in ids {
            let exception = match self.futures.borrow_mut().get(id).filter(|it| !it.is_excused).map(|it| &it.outcome) {
                Some(Outcome::Threw(exception)) if !is_interruption(exception) => exception.clone(),
                _ => continue,
            };
            self.remove_future(id);
            let text = trace::throwable_text(self, &exception)?;
            let message = Str::new(&[b"Nobody waited for a fork that threw ", &text[..], b"\n  thrown"].concat());
            let (file, line) = trace::place(&exception);
            self.display(E_WARNING, &message, &file, line, None)?;
        }
        Ok(())
    }
}

/// These end whole trees of forks on purpose.
fn is_interruption(exception: &Obj) -> bool {
    ["ForkCancelledException", "ForkTimeoutException"].iter().any(|name| exception.class().is_named(name))
}

/// KPHP's timeouts: negative or very long means none.
pub(crate) fn deadline(timeout: f64) -> Option<Instant> {
    (0.0..=LONGEST_TIMEOUT).contains(&timeout).then(|| Instant::now() + Duration::from_secs_f64(timeout))
}

/// @php wait(mixed $id, float $timeout = -1.0): mixed
/// @alias wait_synchronously
/// @effects user
pub fn wait(cx: &Context, id: &Value, timeout: f64) -> Result<Value> {
    let Some(id) = id.as_int() else { return Ok(Value::NULL) };
    loop {
        let mut futures = cx.futures.borrow_mut();
        let result = match futures.get(id).map(|future| &mut future.outcome) {
            None => return Ok(Value::NULL),
            Some(Outcome::Returned(value)) => Ok(value.take()),
            Some(Outcome::Threw(exception)) => Err(exception.clone()),
            // KPHP lets no other fork run here.
            Some(_) if timeout == 0.0 && cx.program().kphp => return Ok(Value::NULL),
            Some(_) => {
                drop(futures);
                if block(cx, id, timeout)? {
                    continue;
                }
                return Ok(Value::NULL);
            }
        };
        drop(futures);
        cx.remove_future(id);
        return result.map_err(|exception| cx.throw_object(exception));
    }
}

/// Waits as the fork's one waiter. False if it is still running.
#[inline(never)]
fn block(cx: &Context, id: i64, timeout: f64) -> Result<bool> {
    let problem = match cx.futures.borrow_mut().get(id) {
        Some(future) if !future.is_running() => Some("is an RPC query; take its result with the RPC functions"),
        Some(future) if future.waiter.is_some() => Some("is already being waited for"),
        Some(future) if future.queue != 0 => Some("is unfinished and in a wait queue"),
        Some(_) if id == cx.flow.fork.get() => Some("cannot wait for itself"),
        Some(future) => future.waiter.replace(Waker::current()).and(None),
        None => None,
    };
    if let Some(problem) = problem {
        return cx.warn_in_function(format_args!("Future {id} {problem}")).map(|()| false);
    }
    let deadline = deadline(timeout);
    let outcome = cx.waiting(|| {
        while is_running(cx, id) {
            tine_fibers::park("a fork", deadline)?;
        }
        Ok(())
    });
    if let Some(future) = cx.futures.borrow_mut().get(id) {
        future.waiter = None;
    }
    outcome.map(|_| !is_running(cx, id))
}

fn is_running(cx: &Context, id: i64) -> bool {
    cx.futures.borrow_mut().get(id).is_some_and(|future| future.is_running())
}

/// @php wait_multi(array $ids): array
/// @returns array<key($ids), mixed>
/// @effects user
pub fn wait_multi(cx: &Context, ids: &Arr) -> Result<Arr> {
    let (ids, mut results) = (ids.clone(), Arr::new());
    for (key, id) in ids.iter() {
        results.insert(key, wait(cx, &id.clone(), -1.0).inspect_err(|_| excuse(cx, &ids))?);
    }
    Ok(results)
}

#[cold]
fn excuse(cx: &Context, ids: &Arr) {
    let mut futures = cx.futures.borrow_mut();
    for id in ids.iter().filter_map(|(_, id)| id.clone().as_int()) {
        if let Some(future) = futures.get(id) {
            future.is_excused = true;
        }
    }
}

/// @php wait_concurrently(mixed $id): bool
/// @alias rpc_wait rpc_wait_concurrently
/// @effects user
pub fn wait_concurrently(cx: &Context, id: &Value) -> Result<bool> {
    let Some(id) = id.as_int() else { return Ok(false) };
    if let Some(promise) = cx.promise(id) {
        return cx.waiting(|| promise.wait(None)).map(|_| true);
    }
    let watchers = match cx.futures.borrow_mut().get(id).filter(|future| future.is_running()) {
        Some(future) => Some(future.watchers.get_or_insert_with(|| Rc::new(WaitList::new("a fork"))).clone()),
        None => None,
    };
    if let Some(watchers) = watchers {
        cx.waiting(|| watchers.wait(None))?;
    }
    Ok(cx.is_future_id(id))
}

/// @php sched_yield(): void
/// @effects user
#[inline]
pub fn sched_yield(cx: &Context) -> Result<()> {
    cx.switching(tine_fibers::yield_now).map_err(|error| cx.interrupted(error))
}

/// @php sched_yield_sleep(float $seconds): void
/// @effects user
pub fn sched_yield_sleep(cx: &Context, seconds: f64) -> Result<()> {
    cx.sleep(Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX)).map(drop)
}

fn not_negative(cx: &Context, position: usize, amount: i64) -> Result<u64> {
    amount.try_into().map_err(|_| cx.argument_error("ValueError", position, "must be greater than or equal to 0"))
}

/// @php sleep(int $seconds): int
/// @effects user
pub fn sleep(cx: &Context, seconds: i64) -> Result<i64> {
    cx.sleep(Duration::from_secs(not_negative(cx, 1, seconds)?)).map(|left| left.unwrap_or_default().as_secs() as i64)
}

/// @php usleep(int $microseconds): void
/// @effects user
pub fn usleep(cx: &Context, microseconds: i64) -> Result<()> {
    cx.sleep(Duration::from_micros(not_negative(cx, 1, microseconds)?)).map(drop)
}

/// @php time_nanosleep(int $seconds, int $nanoseconds): array|bool
/// @effects user
pub fn time_nanosleep(cx: &Context, seconds: i64, nanoseconds: i64) -> Result<Value> {
    let (seconds, nanoseconds) = (not_negative(cx, 1, seconds)?, not_negative(cx, 2, nanoseconds)?);
    if nanoseconds > 999_999_999 {
        return Err(cx.value_error("Nanoseconds was not in the range 0 to 999 999 999 or seconds was negative"));
    }
    let parts = |left: Duration| [("seconds", left.as_secs() as i64), ("nanoseconds", left.subsec_nanos().into())];
    let left = cx.sleep(Duration::new(seconds, nanoseconds as u32))?;
    Ok(left.map_or(Value::TRUE, |left| crate::library::record(parts(left)).into()))
}

/// @php get_running_fork_id(): int
/// @effects user
pub fn get_running_fork_id(cx: &Context) -> i64 {
    cx.flow.fork.get()
}

/// @php get_fork_stat(mixed $id): array|false
/// @effects user
pub fn get_fork_stat(cx: &Context, id: &Value) -> Value {
    let Some(id) = id.as_int().filter(|id| cx.futures.borrow_mut().get(*id).is_some()) else { return Value::FALSE };
    let unfinished = if id == get_running_fork_id(cx) { "running" } else { "blocked" };
    let mut stat = Arr::new();
    stat.put("id", id);
    stat.put("state", if is_running(cx, id) { unfinished } else { "finished" });
    stat.into()
}

/// Makes the fork's present wait, and every later one, throw. False if it has finished.
///
/// @php fork_cancel(mixed $id): bool
/// @effects user
/// @uses ForkCancelledException
pub fn fork_cancel(cx: &Context, id: &Value) -> bool {
    let mut futures = cx.futures.borrow_mut();
    let Some(Outcome::Running(Some(waker))) = id.as_int().and_then(|id| futures.get(id)).map(|future| &future.outcome)
    else {
        return false;
    };
    waker.cancel();
    true
}

/// Calls `callback`; after `seconds`, waits throw in it and in all the forks that it has started.
///
/// @php fork_with_timeout(float $seconds, callable $callback): mixed
/// @returns result($callback)
/// @effects user
/// @uses ForkTimeoutException
pub fn fork_with_timeout(cx: &Context, seconds: f64, callback: &Callable) -> Result<Value> {
    match deadline(seconds) {
        Some(deadline) => tine_fibers::with_deadline(deadline, || callback.call(cx, [])),
        None => callback.call(cx, []),
    }
}

/// Calls `callback` out of reach of cancellation and timeouts, for clean-up that has to wait.
///
/// @php fork_shield(callable $callback): mixed
/// @returns result($callback)
/// @effects user
pub fn fork_shield(cx: &Context, callback: &Callable) -> Result<Value> {
    tine_fibers::shield(|| callback.call(cx, []))
}
