//! `declare(ticks=N)`.

use std::cell::{Cell, RefCell};

use crate::{Arr, Callable, Context, Result};

#[derive(Default)]
struct Ticks {
    count: Cell<i64>,
    functions: RefCell<Vec<(Callable, Arr)>>,
    /// The positions of the functions that are running, whose own statements do not call them again.
    running: RefCell<Vec<usize>>,
}

/// Follows each statement under `declare(ticks=$period)`.
///
/// @php __tine_tick(int $period): void
/// @effects user
pub fn tick(cx: &Context, period: i64) -> Result<()> {
    let Ticks { count, functions, running } = cx.state();
    count.update(|count| if count + 1 < period { count + 1 } else { 0 });
    if count.get() != 0 {
        return Ok(());
    }
    super::signals::pcntl_signal_dispatch(cx)?;
    for position in (0..).filter(|position| !running.borrow().contains(position)) {
        let Some((function, arguments)) = functions.borrow().get(position).cloned() else { break };
        running.borrow_mut().push(position);
        let outcome = function.call_with(cx, arguments);
        running.borrow_mut().retain(|other| *other != position);
        outcome?;
    }
    Ok(())
}

/// @php register_tick_function(callable $callback, mixed ...$args): bool
/// @effects user
pub fn register_tick_function(cx: &Context, callback: &Callable, arguments: &Arr) -> bool {
    cx.state::<Ticks>().functions.borrow_mut().push((callback.clone(), arguments.clone()));
    true
}

/// @php unregister_tick_function(callable $callback): void
/// @effects user
pub fn unregister_tick_function(cx: &Context, callback: &Callable) -> Result<()> {
    let Ticks { functions, running, .. } = cx.state();
    let Some(position) = functions.borrow().iter().position(|(known, _)| known.same(callback)) else { return Ok(()) };
    if running.borrow().contains(&position) {
        return Err(cx.error("Registered tick function cannot be unregistered while it is being executed"));
    }
    running.borrow_mut().iter_mut().filter(|later| **later > position).for_each(|later| *later -= 1);
    drop(functions.borrow_mut().remove(position));
    Ok(())
}
