//! Generators: keys, delegation and the `Generator` class, over the state machines that the compiler emits.

use std::cell::{Cell, RefCell, UnsafeCell};

use super::exception::Pending;
use super::object::{DESTRUCTOR, GENERATOR};
use super::trace;
use crate::{
    Arr, At, Class, Context, Function, Native, Obj, Resource, Result, Slot, Throw, Value, iter_key, iter_next,
    iter_start,
};

/// The body of a generator function, with its variables.
///
/// The runtime links the function's frame around `resume`, so the body links none and does not call `unwound`.
pub trait GeneratorBody: 'static {
    /// Runs to the next step, and gives what one of the methods of [`State`] has made of it. `sent` is the
    /// value of the `yield` or `yield from` where it stopped (null at the start); `Err` is a throw or the generator's
    /// destruction there, and never comes before the start. It is not called again after a return or an `Err`.
    fn resume(&mut self, cx: &Context, state: &State, sent: Result<Value>) -> Result<Value>;

    /// Shows the cycle collector each counted value held, exactly once. Leaving one out is safe.
    fn trace(&self, visit: &mut dyn FnMut(&Value));

    /// Here, and not in the runtime, so that a step is one call.
    fn step(&mut self, cx: &Context, state: &State, sent: Result<Value>) -> Result<Value> {
        state.status.set(Status::Running);
        cx.keeping_position(|| cx.in_frame(cx.position(), state.function, || self.resume(cx, state, sent)))
    }
}

// The slots that prelude/Generator.php declares: what owns the state, and a short cut to it.
const OWNER: usize = 0;
const ADDRESS: usize = 1;

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Fresh,
    Suspended,
    /// Suspended in a `yield from`.
    Delegating,
    Running,
    Returned,
    Aborted,
}

pub struct State {
    status: Cell<Status>,
    /// Whether it has gone past its first `yield`.
    advanced: Cell<bool>,
    next_key: Cell<i64>,
    /// What a finished generator last yielded. PHP keeps it, and the key, as long as the generator: destructors can tell.
    last_value: Slot,
    key: Slot,
    /// The current value or, at the end, the returned one.
    value: Slot,
    /// Under `yield from`: the inner generator, or an iterator and its position.
    delegate: Slot,
    delegate_position: Cell<i64>,
    delegated_at: Cell<At>,
    /// The chain of inner generators as last seen from here, so that a step costs the same at any depth.
    path: RefCell<Vec<Value>>,
    /// The state of the last in `path`, which keeps it alive, or else this one.
    last_leaf: Cell<*const State>,
    function: &'static Function,
    /// Borrowed mutably while the status is `Running`, and `None` once it has finished.
    body: UnsafeCell<Option<Box<dyn GeneratorBody>>>,
}

impl Native for State {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        let slots = [&self.last_value, &self.key, &self.value, &self.delegate];
        slots.into_iter().for_each(|slot| visit(slot.peek()));
        self.path.borrow().iter().for_each(&mut *visit);
        if self.status.get() != Status::Running
            // SAFETY: it is not running.
            && let Some(body) = unsafe { &*self.body.get() }
        {
            body.trace(visit);
        }
    }
}

/// A new object of `class`, the prelude's `Generator`. If `has_finally`, dropping it while it is suspended queues it
/// as a destructor would, and [`Context::settle`] resumes it with an `Err`.
pub fn new_generator(
    cx: &Context,
    class: &'static Class,
    function: &'static Function,
    has_finally: bool,
    body: Box<dyn GeneratorBody>,
) -> Obj {
    let state = State {
        status: Cell::new(Status::Fresh),
        advanced: Cell::new(false),
        next_key: Cell::new(0),
        last_value: Slot::default(),
        key: Slot::default(),
        value: Slot::default(),
        delegate: Slot::default(),
        delegate_position: Cell::new(0),
        delegated_at: Cell::new(At::INTERNAL),
        path: RefCell::default(),
        last_leaf: Cell::new(std::ptr::null()),
        function,
        body: UnsafeCell::new(Some(body)),
    };
    let generator = Obj::blank(cx, class);
    let owner = Resource::new(state);
    if let Some(state) = owner.downcast::<State>() {
        state.last_leaf.set(state);
        generator.slot(ADDRESS).set(std::ptr::from_ref(state).expose_provenance().into());
    }
    generator.slot(OWNER).set(owner.into());
    generator.set_flag(if has_finally { GENERATOR | DESTRUCTOR } else { GENERATOR });
    generator
}

#[inline(always)]
fn try_state(object: &Obj) -> Option<&State> {
    // SAFETY: only `new_generator` sets the flag, and PHP code cannot reach the slot. The collector empties it only
    // when nothing can use the object.
    object
        .has_flag(GENERATOR)
        .then(|| unsafe { &*std::ptr::with_exposed_provenance(object.slot_unchecked(ADDRESS).peek().bits() as usize) })
}

#[inline(always)]
fn state(generator: &Obj) -> &State {
    try_state(generator).expect("only new_generator makes generators")
}

/// The generator function, if `object` is a generator.
pub(super) fn function(object: &Obj) -> Option<&'static Function> {
    try_state(object).map(|state| state.function)
}

/// The ways for a body to stop. A `yield` gives its value, and the others `Undef`.
impl State {
    /// The value is a `Ref` if the function returns by reference.
    #[inline(always)]
    pub fn yields(&self, value: Value) -> Value {
        self.stop_at(self.next_key.replace(self.next_key.get().wrapping_add(1)).into(), value)
    }

    #[inline(always)]
    pub fn yields_pair(&self, (key, value): (Value, Value)) -> Value {
        if let Some(index) = key.as_int().filter(|index| *index >= self.next_key.get()) {
            self.next_key.set(index.wrapping_add(1));
        }
        self.stop_at(key, value)
    }

    #[inline(always)]
    fn stop_at(&self, key: Value, value: Value) -> Value {
        self.key.set(key);
        self.value.set(value.clone());
        self.status.set(Status::Suspended);
        value
    }

    pub fn yields_from(&self, (at, source): (Value, Value)) -> Value {
        self.delegated_at.set(At(at.bits()));
        self.delegate.set(source);
        self.status.set(Status::Delegating);
        Value::UNDEF
    }

    pub fn returns(&self, value: Value) -> Value {
        self.last_value.set(self.value.take());
        self.value.set(value);
        self.status.set(Status::Returned);
        Value::UNDEF
    }
}

impl State {
    fn is_suspended(&self) -> bool {
        matches!(self.status.get(), Status::Suspended | Status::Delegating)
    }

    #[inline(always)]
    fn is_finished(&self) -> bool {
        matches!(self.status.get(), Status::Returned | Status::Aborted)
    }

    fn inner(&self) -> Option<&Obj> {
        self.delegate.peek().as_obj().filter(|inner| inner.has_flag(GENERATOR))
    }

    /// The innermost unfinished generator that this one delegates to.
    fn leaf(&self) -> Option<Obj> {
        let mut path = self.path.borrow_mut();
        while path.pop_if(|inner| inner.as_obj().is_some_and(|inner| state(inner).is_finished())).is_some() {}
        loop {
            let last = path.last().and_then(Value::as_obj);
            match last.map_or(self, state).inner().filter(|inner| !state(inner).is_finished()).map(Value::from) {
                Some(inner) => path.push(inner),
                None => {
                    self.last_leaf.set(&raw const *last.map_or(self, state));
                    return last.cloned();
                }
            }
        }
    }

    /// Runs this generator's own body once. `Ok(None)` is a `yield` or the end; `Some` is what it delegates to.
    fn run(&self, cx: &Context, sent: Result<Value>) -> Result<Option<Value>> {
        match self.status.get() {
            Status::Running => Err(already_running(cx)),
            _ if self.is_finished() => sent.map(|_| None),
            // SAFETY: just checked.
            _ => self.after_step(unsafe { self.step(cx, sent) }.map(drop)),
        }
    }

    /// # Safety
    /// It is neither running nor finished.
    #[inline(always)]
    unsafe fn step(&self, cx: &Context, sent: Result<Value>) -> Result<Value> {
        // SAFETY: so it has a body, which nothing else borrows.
        unsafe { (*self.body.get()).as_mut().unwrap_unchecked().step(cx, self, sent) }
    }

    fn after_step(&self, outcome: Result<()>) -> Result<Option<Value>> {
        match (&outcome, self.status.get()) {
            (Err(_), _) => self.finish(Status::Aborted, Value::NULL),
            (_, Status::Returned) => self.finish(Status::Returned, self.value.take()),
            (_, Status::Delegating) => {
                self.status.set(Status::Suspended);
                return Ok(Some(self.delegate.take()));
            }
            _ => {}
        }
        outcome.map(|()| None)
    }

    /// The body is not on the stack.
    fn finish(&self, status: Status, value: Value) {
        self.status.set(status);
        // SAFETY: so nothing borrows it.
        drop(unsafe { (*self.body.get()).take() });
        self.drop_delegate();
        if status == Status::Aborted {
            self.last_value.set(self.value.take());
        }
        self.value.set(value);
    }

    fn drop_delegate(&self) {
        self.last_leaf.set(self);
        drop((self.path.take(), self.delegate.take()));
    }

    /// The generator whose body runs next, if that is known without walking the chain.
    #[inline(always)]
    fn ready_leaf(&self) -> Option<&State> {
        // SAFETY: the invariant of `last_leaf`.
        let leaf = unsafe { &*self.last_leaf.get() };
        (leaf.status.get() == Status::Suspended).then_some(leaf)
    }

    /// Runs to the next value, wherever in the chain that comes from, and gives it as [`State::current`] does.
    #[inline(always)]
    fn resume(&self, cx: &Context, sent: Result<Value>) -> Result<Value> {
        let Some(leaf) = self.ready_leaf().filter(|_| !cx.stack_is_low()) else {
            return self.resume_slowly(cx, sent, None);
        };
        // SAFETY: it is suspended.
        match unsafe { leaf.step(cx, sent) } {
            Ok(value) if !value.is_undef() => Ok(value),
            other => self.resume_after(cx, leaf, other.map(std::mem::forget)),
        }
    }

    #[cold]
    #[inline(never)]
    fn resume_after(&self, cx: &Context, leaf: &State, outcome: Result<()>) -> Result<Value> {
        match leaf.after_step(outcome) {
            Ok(source) => self.resume_slowly(cx, Ok(Value::NULL), source),
            Err(throw) => self.resume_slowly(cx, Err(throw), None),
        }
    }

    #[cold]
    #[inline(never)]
    fn resume_slowly(&self, cx: &Context, sent: Result<Value>, source: Option<Value>) -> Result<Value> {
        self.resume_chain(cx, sent, source)?;
        self.current(cx, |state| &state.value)
    }

    /// `source` is a `yield from` that the leaf has just reached.
    fn resume_chain(&self, cx: &Context, mut sent: Result<Value>, mut source: Option<Value>) -> Result<()> {
        loop {
            let inner = self.leaf();
            let leaf = inner.as_ref().map_or(self, state);
            if leaf.status.get() == Status::Running {
                return Err(already_running(cx));
            }
            if let Some(source) = source.take() {
                match leaf.delegate_to(cx, source) {
                    Ok(true) => return Ok(()),
                    outcome => sent = outcome.map(|_| Value::NULL),
                }
                continue;
            }
            if leaf.delegate.peek().is_set() {
                if let Some((inner, exception)) =
                    leaf.inner().map(state).zip(sent.is_err().then(|| cx.thrown()).flatten())
                {
                    trace::insert_delegator(cx, &exception, inner.function, leaf.function, leaf.delegated_at.get());
                }
                sent = match sent.and_then(|_| leaf.advance_delegate(cx)).transpose() {
                    None => return Ok(()),
                    Some(result) => result,
                };
                leaf.delegate.set(Value::NULL);
            }
            let outcome = cx.deeper(|| leaf.run(cx, sent));
            sent = Ok(Value::NULL);
            match outcome {
                Ok(None) if inner.is_none() || !leaf.is_finished() => return Ok(()),
                Ok(next) => source = next,
                Err(throw) if inner.is_none() => return Err(throw),
                Err(throw) => sent = Err(throw),
            }
        }
    }

    /// True if the source is a generator that already stands at a value.
    fn delegate_to(&self, cx: &Context, source: Value) -> Result<bool> {
        let is_generator = source.as_obj().is_some_and(|object| object.has_flag(GENERATOR));
        let source = if is_generator { source } else { iter_start(cx, source, None)? };
        let inner = source.as_obj().and_then(try_state);
        let status = inner.map(|inner| inner.status.get());
        let leads_here =
            |inner: &State| std::ptr::eq::<State>(&raw const *inner.leaf().as_ref().map_or(inner, state), self);
        if status == Some(Status::Running) || inner.is_some_and(leads_here) {
            return Err(cx
                .at(self.delegated_at.get())
                .error("Impossible to yield from the Generator being currently run"));
        }
        if status == Some(Status::Aborted) {
            return Err(
                cx.error("Generator passed to yield from was aborted without proper return and is unable to continue")
            );
        }
        self.delegate.set(source);
        self.delegate_position.set(0);
        self.status.set(Status::Delegating);
        Ok(matches!(status, Some(Status::Suspended | Status::Delegating)))
    }

    /// `None` if the delegate gave another value; else the value of the `yield from`.
    fn advance_delegate(&self, cx: &Context) -> Result<Option<Value>> {
        match self.inner().map(state) {
            Some(inner) if inner.status.get() == Status::Returned => {
                self.value.set(inner.last_value.get());
                return Ok(Some(inner.value.get()));
            }
            Some(_) => {
                let problem = "Generator yielded from aborted, no return value available";
                return Err(cx.at(self.delegated_at.get()).throw("ClosedGeneratorException", problem));
            }
            None => {}
        }
        let (iterator, mut position) = (self.delegate.get(), self.delegate_position.get());
        let value = iter_next(cx, &iterator, &mut position)?;
        if value.is_undef() {
            return Ok(Some(Value::NULL));
        }
        self.delegate_position.set(position);
        self.value.set(value);
        self.key.set(iter_key(cx, &iterator, position)?);
        Ok(None)
    }

    #[inline(always)]
    fn start(&self, cx: &Context) -> Result<()> {
        if self.status.get() == Status::Fresh { self.resume_chain(cx, Ok(Value::NULL), None) } else { Ok(()) }
    }

    #[inline(always)]
    fn advance(&self, cx: &Context, sent: Result<Value>) -> Result<Value> {
        self.advanced.set(true);
        self.resume(cx, sent)
    }

    /// The current key or value as it is stored, or `Undef` at the end.
    #[inline(always)]
    fn current(&self, cx: &Context, part: fn(&State) -> &Slot) -> Result<Value> {
        if self.delegate.peek().is_obj() {
            return self.current_in_chain(cx, part);
        }
        Ok(if self.is_finished() { Value::UNDEF } else { part(self).peek().clone() })
    }

    #[inline(never)]
    fn current_in_chain(&self, cx: &Context, part: fn(&State) -> &Slot) -> Result<Value> {
        let inner = self.leaf();
        let leaf = inner.as_ref().map_or(self, state);
        // Somebody else may have run the inner generator to its end.
        match leaf.inner().map(state) {
            Some(inner) if inner.status.get() == Status::Returned => leaf.value.set(inner.last_value.get()),
            Some(_) => return self.resume_chain(cx, Ok(Value::NULL), None).and_then(|()| self.current(cx, part)),
            None => {}
        }
        Ok(part(leaf).peek().clone())
    }

    fn current_or_null(&self, cx: &Context, part: fn(&State) -> &Slot) -> Result<Value> {
        self.start(cx)?;
        self.current(cx, part).map(plain_or_null)
    }
}

fn plain_or_null(value: Value) -> Value {
    if value.is_undef() { Value::NULL } else { value.into_plain() }
}

#[cold]
fn already_running(cx: &Context) -> Throw {
    cx.error("Cannot resume an already running generator")
}

pub(super) fn check_traversable(cx: &Context, generator: &Obj) -> Result<()> {
    match state(generator).is_finished() {
        true => Err(cx.throw("Exception", "Cannot traverse an already closed generator")),
        false => Ok(()),
    }
}

/// The first round of `foreach`: the value as it was yielded, or `Undef` at the end.
pub(super) fn first(cx: &Context, generator: &Obj) -> Result<Value> {
    generator_rewind(cx, generator)?;
    state(generator).current(cx, |state| &state.value)
}

/// Each later round.
#[inline(never)]
pub(super) fn following(cx: &Context, generator: &Obj) -> Result<Value> {
    state(generator).advance(cx, Ok(Value::NULL))
}

/// [`iter_next`], inline where it resumes a generator.
#[inline(always)]
pub fn next_of_generator(cx: &Context, iterator: &Value, position: &mut i64) -> Result<Value> {
    match iterator.as_obj().and_then(try_state) {
        Some(state) if *position != 0 => state.advance(cx, Ok(Value::NULL)).map(Value::into_plain),
        _ => iter_next(cx, iterator, position),
    }
}

/// [`iter_key`], inline for a generator.
#[inline(always)]
pub fn key_of_generator(cx: &Context, iterator: &Value, position: i64) -> Result<Value> {
    match iterator.as_obj().and_then(try_state).and_then(State::ready_leaf) {
        Some(leaf) => Ok(leaf.key.peek().into()),
        None => iter_key(cx, iterator, position),
    }
}

/// Runs the `finally` blocks of a generator that is going away.
pub(super) fn destroy(cx: &Context, object: &Obj) -> Result<()> {
    let Some(state) = try_state(object).filter(|state| state.is_suspended()) else { return Ok(()) };
    state.drop_delegate();
    cx.settle()?;
    let outcome = state.run(cx, Err(cx.raise(Pending::Destroy)));
    if !state.is_finished() {
        state.finish(Status::Aborted, Value::NULL);
        return Err(match outcome {
            Ok(Some(_)) => {
                cx.at(state.delegated_at.get()).error("Cannot use \"yield from\" in a force-closed generator")
            }
            _ => cx.at(state.function.at).error("Cannot yield from finally in a force-closed generator"),
        });
    }
    if outcome.is_err() && !cx.end_destroy() { Err(Throw) } else { Ok(()) }
}

/// @php __tine_generator_rewind(Generator $generator): void
/// @effects user
#[inline(never)]
pub fn generator_rewind(cx: &Context, generator: &Obj) -> Result<()> {
    let state = state(generator);
    state.start(cx)?;
    match state.advanced.get() {
        true => Err(cx.throw("Exception", "Cannot rewind a generator that was already run")),
        false => Ok(()),
    }
}

/// @php __tine_generator_valid(Generator $generator): bool
/// @effects user
pub fn generator_valid(cx: &Context, generator: &Obj) -> Result<bool> {
    state(generator).current_or_null(cx, |state| &state.key)?;
    Ok(!state(generator).is_finished())
}

/// @php __tine_generator_current(Generator $generator): mixed
/// @effects user
pub fn generator_current(cx: &Context, generator: &Obj) -> Result<Value> {
    state(generator).current_or_null(cx, |state| &state.value)
}

/// @php __tine_generator_key(Generator $generator): mixed
/// @effects user
pub fn generator_key(cx: &Context, generator: &Obj) -> Result<Value> {
    state(generator).current_or_null(cx, |state| &state.key)
}

/// @php __tine_generator_next(Generator $generator): void
/// @effects user
pub fn generator_next(cx: &Context, generator: &Obj) -> Result<()> {
    generator_send(cx, generator, Value::NULL).map(drop)
}

/// @php __tine_generator_send(Generator $generator, mixed $value): mixed
/// @effects user
pub fn generator_send(cx: &Context, generator: &Obj, value: Value) -> Result<Value> {
    state(generator).start(cx)?;
    state(generator).advance(cx, Ok(value)).map(plain_or_null)
}

/// @php __tine_generator_throw(Generator $generator, Throwable $exception): mixed
/// @effects user
pub fn generator_throw(cx: &Context, generator: &Obj, exception: &Obj) -> Result<Value> {
    let started = state(generator).start(cx);
    let throw = cx.throw_object(exception.clone());
    started?;
    state(generator).advance(cx, Err(throw)).map(plain_or_null)
}

/// @php __tine_generator_return(Generator $generator): mixed
/// @effects user
pub fn generator_return(cx: &Context, generator: &Obj) -> Result<Value> {
    let state = state(generator);
    state.start(cx)?;
    match state.status.get() {
        Status::Returned => Ok(state.value.get()),
        _ => Err(cx.throw("Exception", "Cannot get return value of a generator that hasn't returned")),
    }
}

/// `leaf` is the generator that runs next, or null once this one has finished.
///
/// @php __tine_generator_details(Generator $generator): array
/// @effects user
pub fn generator_details(cx: &Context, generator: &Obj) -> Arr {
    let (state, function) = (state(generator), state(generator).function);
    crate::library::record([
        ("function", Value::from(function.name)),
        ("class", function.class.map(|class| class.name).into()),
        ("has_this", (function.class.is_some() && !function.is(Function::STATIC)).into()),
        ("file", cx.file_name(function.at).into()),
        ("leaf", (!state.is_finished()).then(|| state.leaf().unwrap_or_else(|| generator.clone())).into()),
    ])
}
