//! The table behind the integers that PHP code knows as futures.

use std::any::Any;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Instant;

use tine_fibers::{WaitList, Waker};

use crate::{Obj, Value};

/// Ids are above this, and grow by one.
const ID_BASE: i64 = 1_000_000_000;

/// Work that goes on without a fork, such as an RPC query.
pub trait Promise: Any {
    /// Waits until the outcome is there, leaving it in place.
    fn wait(&self, deadline: Option<Instant>) -> tine_fibers::Result<()>;
}

pub(super) enum Outcome {
    /// With the fork's waker, once it has started.
    Running(Option<Waker>),
    Returned(Value),
    Threw(Obj),
    Promised(Rc<dyn Promise>),
}

pub(super) struct Future {
    pub id: i64,
    pub outcome: Outcome,
    /// Who is in `wait` for it.
    pub waiter: Option<Waker>,
    /// Those in `wait_concurrently`.
    pub watchers: Option<Rc<WaitList>>,
    /// The wait queue that it is in, or 0.
    pub queue: i64,
    /// A `wait_multi` that has it threw before its turn, so its own exception is not news.
    pub is_excused: bool,
}

impl Future {
    pub fn is_running(&self) -> bool {
        matches!(self.outcome, Outcome::Running(_))
    }
}

/// A ring indexed by the id's low bits. A future that outlives a turn of the ring moves to a map.
#[derive(Default)]
pub(super) struct Futures {
    issued: i64,
    ring: Vec<Option<Future>>,
    in_ring: usize,
    stragglers: HashMap<i64, Future>,
}

impl Futures {
    #[inline(always)]
    fn place(&self, id: i64) -> usize {
        id as usize & self.ring.len().wrapping_sub(1)
    }

    #[inline(always)]
    pub fn add(&mut self, outcome: Outcome) -> i64 {
        self.issued += 1;
        let id = ID_BASE + self.issued;
        if !matches!(self.ring.get(self.place(id)), Some(None)) {
            self.make_room(id);
        }
        let place = self.place(id);
        let future = Future { id, outcome, waiter: None, watchers: None, queue: 0, is_excused: false };
        // The place is empty.
        std::mem::forget(self.ring[place].replace(future));
        self.in_ring += 1;
        id
    }

    #[cold]
    fn make_room(&mut self, id: i64) {
        if self.in_ring * 2 >= self.ring.len() {
            let larger = std::iter::repeat_with(|| None).take((self.ring.len() * 2).max(64)).collect();
            for future in std::mem::replace(&mut self.ring, larger).into_iter().flatten() {
                let place = self.place(future.id);
                self.ring[place] = Some(future);
            }
        }
        let place = self.place(id);
        if let Some(old) = self.ring[place].take() {
            self.in_ring -= 1;
            self.stragglers.insert(old.id, old);
        }
    }

    #[inline(always)]
    pub fn get(&mut self, id: i64) -> Option<&mut Future> {
        let place = self.place(id);
        match self.ring.get_mut(place) {
            Some(Some(future)) if future.id == id => Some(future),
            _ => straggler(&mut self.stragglers, id),
        }
    }

    /// Gives the queue that the future was in, and its promise, whose `Drop` may use this table.
    #[inline(always)]
    pub fn remove(&mut self, id: i64) -> Option<(i64, Option<Rc<dyn Promise>>)> {
        let parts = |future: &Future| match &future.outcome {
            Outcome::Promised(promise) => (future.queue, Some(promise.clone())),
            _ => (future.queue, None),
        };
        let place = self.place(id);
        let place = self.ring.get_mut(place)?;
        let Some(found) = place.as_ref().filter(|future| future.id == id).map(parts) else {
            std::hint::cold_path();
            return self.stragglers.remove(&id).as_ref().map(parts);
        };
        *place = None;
        self.in_ring -= 1;
        Some(found)
    }

    pub fn was_issued(&self, id: i64) -> bool {
        id > ID_BASE && id <= ID_BASE + self.issued
    }

    /// In order.
    pub fn ids(&self) -> Vec<i64> {
        let mut ids: Vec<i64> =
            self.ring.iter().flatten().chain(self.stragglers.values()).map(|future| future.id).collect();
        ids.sort_unstable();
        ids
    }
}

#[cold]
#[inline(never)]
fn straggler(stragglers: &mut HashMap<i64, Future>, id: i64) -> Option<&mut Future> {
    stragglers.get_mut(&id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_futures_survive_and_do_not_grow_the_ring() {
        let (mut futures, mut kept) = (Futures::default(), Vec::new());
        for round in 0..100_000i64 {
            let id = futures.add(Outcome::Returned(round.into()));
            if round % 1000 == 0 { kept.push(id) } else { assert!(futures.remove(id).is_some()) }
        }
        assert_eq!(futures.ring.len(), 64);
        assert_eq!(futures.ids(), kept);
        assert!(kept.iter().all(|id| futures.get(*id).is_some_and(|it| it.id == *id) && futures.remove(*id).is_some()));
        assert!(futures.get(kept[0]).is_none() && futures.was_issued(kept[0]));
    }
}
