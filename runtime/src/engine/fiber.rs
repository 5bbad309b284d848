//! The native half of `Fiber`.

use std::cell::{Cell, OnceCell, UnsafeCell};
use std::mem::ManuallyDrop;

use tine_fibers::{Fiber, FiberError, FiberStatus};

use super::exception::Pending;
use crate::{Arr, At, Callable, Context, Frame, Function, Native, Obj, Resource, Result, Slot, Throw, Value};

/// Values cross in the context's `transfer` slot, which is faster than in a message.
type Coroutine = Fiber<(), (), Result<()>>;

struct State {
    callback: Callable,
    /// Leaked if it is dropped while suspended, which happens only when destructors no longer run.
    coroutine: OnceCell<ManuallyDrop<Coroutine>>,
    /// The fiber's outermost frame, which leads to those of whoever resumed it last.
    base: UnsafeCell<Frame>,
    /// `Undef` unless it has returned.
    returned: Slot,
}

impl Native for State {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        self.callback.trace(visit);
        visit(self.returned.peek());
    }
}

impl Drop for State {
    fn drop(&mut self) {
        if self.status() != FiberStatus::Suspended {
            drop(self.coroutine.take().map(ManuallyDrop::into_inner));
        }
    }
}

static BASE: Function = Function::named("__tine_fiber");

#[inline(always)]
fn state<'a>(cx: &Context, fiber: &'a Obj) -> Result<&'a State> {
    let state = fiber.slots().first().and_then(|slot| slot.peek().as_resource()?.downcast());
    state.ok_or_else(|| misuse(cx, "The fiber has not been constructed"))
}

/// The receiver empties the slot at once, so there is never anything to release.
#[inline(always)]
fn send(cx: &Context, value: Value) {
    std::mem::forget(cx.flow.transfer.replace(value));
}

#[cold]
fn misuse(cx: &Context, message: &str) -> Throw {
    cx.throw("FiberError", message)
}

impl State {
    fn status(&self) -> FiberStatus {
        self.coroutine.get().map_or(FiberStatus::NotStarted, |coroutine| coroutine.status())
    }

    /// Runs the fiber until it suspends or ends.
    #[inline(always)]
    fn enter(
        &self,
        cx: &Context,
        switch: impl FnOnce() -> std::result::Result<Option<()>, FiberError>,
    ) -> Result<Value> {
        // SAFETY: the fiber is not running, so nobody is reading its frames.
        unsafe { self.base.get().write(Frame::new(cx, At::INTERNAL, &BASE)) };
        match cx.switching_within_fork(switch) {
            Ok(Some(())) => Ok(cx.flow.transfer.take()),
            Ok(None) => self.ended(cx, None),
            Err(error) => self.ended(cx, Some(error)),
        }
    }

    #[cold]
    fn ended(&self, cx: &Context, error: Option<FiberError>) -> Result<Value> {
        match (error, self.coroutine.get()) {
            (Some(FiberError::NoStack(cause)), _) => Err(cx.interrupted(cause)),
            (None, Some(coroutine)) => coroutine.take_return().unwrap_or(Ok(())).map(Value::from),
            _ => Err(misuse(cx, "Cannot switch fibers in current execution context")),
        }
    }

    #[inline(always)]
    fn resume(&self, cx: &Context, sent: impl FnOnce() -> Result<Value>) -> Result<Value> {
        match self.coroutine.get().filter(|coroutine| coroutine.status() == FiberStatus::Suspended) {
            Some(coroutine) => {
                send(cx, sent().unwrap_or(Value::UNDEF));
                self.enter(cx, || coroutine.resume(()))
            }
            None => Err(misuse(cx, "Cannot resume a fiber that is not suspended")),
        }
    }
}

/// @php __tine_fiber_new(callable $callback): mixed
/// @effects user
/// @uses FiberError
pub fn fiber_new(cx: &Context, callback: &Callable) -> Value {
    let base = Frame::new(cx, At::INTERNAL, &BASE).into();
    let returned = Slot::new(Value::UNDEF);
    Resource::new(State { callback: callback.clone(), coroutine: OnceCell::new(), base, returned }).into()
}

/// @php __tine_fiber_start(object $fiber, array $arguments): mixed
/// @effects user
pub fn fiber_start(cx: &Context, fiber: &Obj, arguments: Arr) -> Result<Value> {
    let state = state(cx, fiber)?;
    if state.status() != FiberStatus::NotStarted {
        return Err(misuse(cx, "Cannot start a fiber that has already been started"));
    }
    let (shared, address, id) = (cx.shared(), std::ptr::from_ref(state), fiber.id());
    let body = move |()| {
        // SAFETY: the fiber runs only inside a method of its state, which never moves.
        let (cx, state) = (&*shared, unsafe { &*address });
        cx.frames.0.set(state.base.get());
        cx.flow.fiber.set(id);
        // An `@` around `start` does not reach into the fiber.
        if cx.is_silenced() {
            cx.error_reporting.set(crate::convert::str_to_int(&cx.ini("error_reporting").unwrap_or_default()));
        }
        state
            .callback
            .call_with(cx, cx.flow.transfer.take().into_arr().unwrap_or_default())
            .map(|value| state.returned.set(value))
    };
    let coroutine = state.coroutine.get_or_init(|| ManuallyDrop::new(Fiber::new(body)));
    send(cx, arguments.into());
    state.enter(cx, || coroutine.start(())).inspect_err(|_| drop(cx.flow.transfer.take()))
}

/// @php __tine_fiber_resume(object $fiber, mixed $value): mixed
/// @effects user
#[inline(always)] // As for `fiber_suspend`.
pub fn fiber_resume(cx: &Context, fiber: &Obj, value: Value) -> Result<Value> {
    state(cx, fiber)?.resume(cx, || Ok(value))
}

/// @php __tine_fiber_throw(object $fiber, Throwable $exception): mixed
/// @effects user
pub fn fiber_throw(cx: &Context, fiber: &Obj, exception: &Obj) -> Result<Value> {
    state(cx, fiber)?.resume(cx, || Err(cx.throw_object(exception.clone())))
}

/// @php __tine_fiber_suspend(mixed $value): mixed
/// @effects user
/// @uses FiberError
#[inline(always)] // A return after the switch would be mispredicted.
pub fn fiber_suspend(cx: &Context, value: Value) -> Result<Value> {
    if cx.flow.fiber.get() <= 0 {
        return Err(cannot_suspend(cx));
    }
    send(cx, value);
    let failure = cx.switching_within_fork(|| tine_fibers::suspend::<(), ()>(()).err());
    match cx.flow.transfer.take() {
        sent if failure.is_none() && !sent.is_undef() => Ok(sent),
        _ => woken_without_value(cx, failure),
    }
}

#[cold]
fn cannot_suspend(cx: &Context) -> Throw {
    misuse(
        cx,
        if cx.flow.fiber.get() == 0 {
            "Cannot suspend outside of a fiber"
        } else {
            "Cannot suspend in a force-closed fiber"
        },
    )
}

/// Whether a fiber is being woken only to tell where it is.
#[derive(Default)]
struct Questioned(Cell<bool>);

#[cold]
fn woken_without_value(cx: &Context, mut failure: Option<FiberError>) -> Result<Value> {
    while cx.existing_state::<Questioned>().is_some_and(|questioned| questioned.0.take()) {
        send(cx, own_trace(cx, |_| true).into());
        failure = cx.switching_within_fork(|| tine_fibers::suspend::<(), ()>(()).err());
        if let Some(sent) = Some(cx.flow.transfer.take()).filter(|sent| failure.is_none() && !sent.is_undef()) {
            return Ok(sent);
        }
    }
    Err(thrown_in(cx, failure))
}

/// The calls in a running fiber: the innermost one whose base has an address that `is_it` accepts.
fn own_trace(cx: &Context, is_it: impl Fn(usize) -> bool) -> Arr {
    let frames: Vec<_> = cx.frames.with_addresses().collect();
    let mut fibers = frames.split_inclusive(|(_, call)| std::ptr::eq(call.function, &BASE));
    let own = fibers.find(|frames| frames.last().is_some_and(|base| is_it(base.0))).unwrap_or_default();
    super::trace::to_array(cx, &own.iter().map(|frame| frame.1).collect::<Vec<_>>(), &[], &[])
}

/// @php __tine_fiber_trace(object $fiber): array
/// @effects user
pub fn fiber_trace(cx: &Context, fiber: &Obj) -> Result<Arr> {
    let state = state(cx, fiber)?;
    match state.status() {
        FiberStatus::Running => Ok(own_trace(cx, |base| base == state.base.get().addr())),
        FiberStatus::Suspended => {
            let questioned = &cx.state::<Questioned>().0;
            questioned.set(true);
            let answer = state.resume(cx, || Ok(Value::UNDEF));
            questioned.set(false);
            Ok(answer?.into_arr().unwrap_or_default())
        }
        _ => Err(cx.error("Cannot fetch information from a fiber that has not been started or is terminated")),
    }
}

/// @php __tine_fiber_callable(object $fiber): mixed
/// @effects user
pub fn fiber_callable(cx: &Context, fiber: &Obj) -> Result<Value> {
    Ok(state(cx, fiber)?.callback.to_value())
}

#[cold]
fn thrown_in(cx: &Context, error: Option<FiberError>) -> Throw {
    if error.is_some() {
        return misuse(cx, "Cannot switch fibers in current execution context");
    }
    if !cx.end_destroy() {
        return Throw;
    }
    cx.flow.fiber.update(|id| -id);
    cx.raise(Pending::Destroy)
}

/// Unwinds a suspended fiber, running its `finally` blocks.
///
/// @php __tine_fiber_close(object $fiber): void
/// @effects user
pub fn fiber_close(cx: &Context, fiber: &Obj) -> Result<()> {
    if fiber_status(cx, fiber) != 2 {
        return Ok(());
    }
    let state = state(cx, fiber)?;
    if state.resume(cx, || Err(cx.raise(Pending::Destroy))).is_err() && !cx.end_destroy() { Err(Throw) } else { Ok(()) }
}

/// 0 not started, 1 running, 2 suspended, 3 returned, 4 threw.
///
/// @php __tine_fiber_status(object $fiber): int
/// @effects user
pub fn fiber_status(cx: &Context, fiber: &Obj) -> i64 {
    let Some(state) =
        fiber.slots().first().filter(|slot| slot.peek().is_resource()).and_then(|_| state(cx, fiber).ok())
    else {
        return 0;
    };
    match state.status() {
        FiberStatus::NotStarted => 0,
        FiberStatus::Running => 1,
        FiberStatus::Suspended => 2,
        _ if state.returned.peek().is_undef() => 4,
        _ => 3,
    }
}

/// @php __tine_fiber_return(object $fiber): mixed
/// @effects user
pub fn fiber_return(cx: &Context, fiber: &Obj) -> Result<Value> {
    let reason = match fiber_status(cx, fiber) {
        0 => "has not been started",
        3 => return Ok(state(cx, fiber)?.returned.get()),
        4 => "threw an exception",
        _ => "has not returned",
    };
    Err(misuse(cx, &format!("Cannot get fiber return value: The fiber {reason}")))
}

/// @php __tine_fiber_current(): ?Fiber
/// @effects user
pub fn fiber_current(cx: &Context) -> Option<Obj> {
    cx.objects.get().get(cx.flow.fiber.get().unsigned_abs() as usize)
}
