//! Wait queues: futures in the order in which they finish.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use tine_fibers::WaitList;

use super::fork::deadline;
use super::futures::Outcome;
use crate::{Context, Result, Value};

/// A queue with nothing left in it is forgotten, and reads as empty.
#[derive(Default)]
struct Queues {
    last_id: Cell<i64>,
    by_id: RefCell<BTreeMap<i64, Rc<Queue>>>,
}

struct Queue {
    running: Cell<usize>,
    has_had_forks: Cell<bool>,
    /// The latest last. Some may have been consumed.
    finished: RefCell<Vec<i64>>,
    waiters: WaitList,
}

fn find(cx: &Context, queue: i64) -> Option<Rc<Queue>> {
    cx.state::<Queues>().by_id.borrow().get(&queue).cloned()
}

/// A member of the queue has finished.
pub(super) fn arrive(cx: &Context, queue: i64, id: i64) {
    if let Some(queue) = cx.state::<Queues>().by_id.borrow().get(&queue) {
        queue.running.update(|running| running - 1);
        queue.finished.borrow_mut().push(id);
        queue.waiters.wake_all();
    }
}

/// A member of the queue has been consumed.
pub(super) fn tidy(cx: &Context, id: i64) {
    let mut queues = cx.state::<Queues>().by_id.borrow_mut();
    let Some(queue) = queues.get(&id) else { return };
    let mut finished = queue.finished.borrow_mut();
    while finished.pop_if(|member| cx.futures.borrow_mut().get(*member).is_none()).is_some() {}
    if finished.is_empty() && queue.running.get() == 0 {
        drop(finished);
        queues.remove(&id);
    }
}

fn push(cx: &Context, queue_id: i64, id: &Value) -> Result<()> {
    let Some(id) = id.as_int() else { return Ok(()) };
    let mut futures = cx.futures.borrow_mut();
    let was_issued = futures.was_issued(id);
    let problem = match futures.get(id) {
        None if was_issued => return Ok(()),
        None => "does not exist",
        Some(future) if future.waiter.is_some() => "is already being waited for",
        Some(future) if future.queue != 0 => "is already in a wait queue",
        Some(future) => {
            future.queue = queue_id;
            let mut queues = cx.state::<Queues>().by_id.borrow_mut();
            let queue = queues.entry(queue_id).or_insert_with(|| {
                Rc::new(Queue {
                    running: 0.into(),
                    has_had_forks: false.into(),
                    finished: RefCell::default(),
                    waiters: WaitList::new("a wait queue"),
                })
            });
            queue.running.update(|running| running + 1);
            queue.has_had_forks.update(|had| had || future.is_running());
            drop(queues);
            match &future.outcome {
                Outcome::Running(_) => {}
                Outcome::Returned(_) | Outcome::Threw(_) => arrive(cx, queue_id, id),
                Outcome::Promised(promise) => {
                    let (promise, shared) = (promise.clone(), cx.shared());
                    drop(futures);
                    let watcher = tine_fibers::Builder::new().attached().fork(move || {
                        // A failure shows when the result is taken.
                        let _ = promise.wait(None);
                        arrive(&shared, queue_id, id);
                        tidy(&shared, queue_id);
                    });
                    watcher.map_err(|error| cx.interrupted(error))?;
                }
            }
            return Ok(());
        }
    };
    drop(futures);
    cx.warn_in_function(format_args!("Future {id} {problem}"))
}

/// @php rpc_queue_push(int $queue_id, mixed $ids): int
/// @effects user
pub fn rpc_queue_push(cx: &Context, queue: i64, ids: &Value) -> Result<i64> {
    let last_id = &cx.state::<Queues>().last_id;
    let queue = if (1..=last_id.get()).contains(&queue) { queue } else { last_id.replace(last_id.get() + 1) + 1 };
    match ids.as_arr() {
        Some(ids) => ids.clone().values().try_for_each(|id| push(cx, queue, id))?,
        None => push(cx, queue, ids)?,
    }
    Ok(queue)
}

/// @php wait_queue_create(mixed $ids = []): int
/// @alias rpc_queue_create
/// @effects user
pub fn wait_queue_create(cx: &Context, ids: &Value) -> Result<i64> {
    rpc_queue_push(cx, 0, ids)
}

/// @php wait_queue_push(mixed &$queue_id, mixed $id): void
/// @after $queue_id int
/// @effects user
pub fn wait_queue_push(cx: &Context, queue: &mut Value, id: &Value) -> Result<()> {
    *queue = queue.as_int().unwrap_or(0).into();
    *queue = rpc_queue_push(cx, queue.bits() as i64, id)?.into();
    Ok(())
}

/// @php wait_queue_empty(int $queue_id): bool
/// @alias rpc_queue_empty
/// @effects user
pub fn wait_queue_empty(cx: &Context, queue: i64) -> bool {
    !cx.state::<Queues>().by_id.borrow().contains_key(&queue)
}

/// The member that finished last. It stays in the queue until its result is taken.
///
/// @php wait_queue_next(int $queue_id, float $timeout = -1.0): int|false
/// @alias rpc_queue_next
/// @effects user
pub fn wait_queue_next(cx: &Context, queue: i64, timeout: f64) -> Result<Value> {
    let deadline = deadline(timeout);
    let mut timed_out = false;
    while let Some(queue) = find(cx, queue) {
        if let Some(id) = queue.finished.borrow().last() {
            return Ok((*id).into());
        }
        if timed_out {
            break;
        }
        timed_out = cx.waiting(|| queue.waiters.wait(deadline))?.is_none();
    }
    Ok(Value::FALSE)
}

/// Other forks stand still, unless a member needs them to finish. Gives 0 when nothing is left.
///
/// @php wait_queue_next_synchronously(int $queue_id): int|false
/// @alias rpc_queue_next_synchronously
/// @effects user
pub fn wait_queue_next_synchronously(cx: &Context, id: i64) -> Result<Value> {
    let next = || wait_queue_next(cx, id, -1.0);
    match find(cx, id) {
        Some(queue) if queue.has_had_forks.get() => next(),
        Some(_) => cx.alone(next),
        None => Ok(Value::or_false((1..=cx.state::<Queues>().last_id.get()).contains(&id).then_some(0_i64))),
    }
}
