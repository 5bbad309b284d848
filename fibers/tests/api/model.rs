//! Random programs, run on the real scheduler beside a ledger of who may be woken and why.
//!
//! Each wait must end for a reason that the ledger knows, so a double or stray wake-up fails. When everything has
//! stopped, whoever is still blocked must have no reason to run, so a lost wake-up fails.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tine_fibers::*;

type Timeout = Option<u64>;

#[derive(Clone, Debug)]
enum Step {
    Fork(Vec<Step>),
    Yield,
    Sleep(u64),
    WaitFork(usize, Timeout),
    WaitList(usize, Timeout),
    WakeOne(usize),
    WakeAll(usize),
    Cancel(usize),
    /// A wake through a `Waker`, which none of these waits is asking for.
    Disturb(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Awaited {
    Fork(usize),
    List(usize),
    Time,
}

struct Entry {
    waker: Waker,
    id: Option<ForkId>,
    future: Option<Rc<Future<usize>>>,
    waiting: Option<(Awaited, Option<Instant>)>,
    cancelled: bool,
    finished: bool,
    taken: bool,
}

struct World {
    lists: [WaitList; 2],
    /// Who has begun to wait on each list and not been woken.
    queues: RefCell<[VecDeque<usize>; 2]>,
    forks: RefCell<Vec<Entry>>,
}

impl World {
    fn fork(self: &Rc<Self>, steps: Vec<Step>) {
        let (world, me) = (self.clone(), self.forks.borrow().len());
        let future = fork(move || {
            let (waker, id) = (Waker::current(), current_fork());
            let entry =
                Entry { waker, id, future: None, waiting: None, cancelled: false, finished: false, taken: false };
            world.forks.borrow_mut().push(entry);
            steps.into_iter().for_each(|step| world.perform(me, step));
            world.forks.borrow_mut()[me].finished = true;
            me
        });
        self.forks.borrow_mut()[me].future = Some(Rc::new(future.unwrap()));
    }

    fn perform(self: &Rc<Self>, me: usize, step: Step) {
        let pick = |choice: usize| choice % self.forks.borrow().len();
        let after = |micros| Instant::now() + Duration::from_micros(micros);
        match step {
            Step::Fork(steps) => self.fork(steps),
            Step::Yield => assert_eq!(yield_now().is_err(), self.forks.borrow()[me].cancelled),
            Step::Sleep(micros) => {
                let end = after(micros);
                if self.wait(me, Awaited::Time, Some(end), || sleep_until(end)).is_ok() {
                    assert!(Instant::now() >= end);
                }
            }
            Step::WaitFork(choice, timeout) => self.wait_for_fork(me, pick(choice), timeout.map(after)),
            Step::WaitList(list, timeout) => {
                let deadline = timeout.map(after);
                self.queues.borrow_mut()[list].push_back(me);
                let outcome = self.wait(me, Awaited::List(list), deadline, || self.lists[list].wait(deadline));
                let queue = &mut self.queues.borrow_mut()[list];
                assert_eq!(outcome.is_ok(), !queue.contains(&me));
                queue.retain(|&other| other != me);
            }
            Step::WakeOne(list) => {
                assert_eq!(self.lists[list].wake_one(), self.queues.borrow_mut()[list].pop_front().is_some());
            }
            Step::WakeAll(list) => {
                assert_eq!(self.lists[list].wake_all(), self.queues.borrow_mut()[list].drain(..).count());
            }
            Step::Cancel(choice) => self.cancel(pick(choice)),
            Step::Disturb(choice) => self.forks.borrow()[pick(choice)].waker.wake(),
        }
    }

    fn cancel(&self, fork: usize) {
        let entry = &mut self.forks.borrow_mut()[fork];
        entry.cancelled = true;
        entry.waker.cancel();
    }

    fn wait_for_fork(&self, me: usize, other: usize, deadline: Option<Instant>) {
        let Some(future) = self.forks.borrow()[other].future.clone() else { return };
        let outcome = self.wait(me, Awaited::Fork(other), deadline, || future.wait_deadline(deadline));
        let entry = &mut self.forks.borrow_mut()[other];
        match outcome {
            Ok(value) => assert!(value == other && entry.finished && !std::mem::replace(&mut entry.taken, true)),
            Err(Error::Taken) => assert!(entry.taken),
            Err(_) => assert!(!entry.finished),
        }
    }

    fn wait<T>(&self, me: usize, what: Awaited, deadline: Option<Instant>, wait: impl Fn() -> Result<T>) -> Result<T> {
        self.forks.borrow_mut()[me].waiting = Some((what, deadline));
        let outcome = wait();
        let entry = &mut self.forks.borrow_mut()[me];
        assert_eq!((entry.waiting.take(), entry.id), (Some((what, deadline)), current_fork()));
        match &outcome {
            Ok(_) | Err(Error::Taken) => {}
            Err(Error::Cancelled) => assert!(entry.cancelled),
            Err(Error::TimedOut) => assert!(deadline.is_some_and(|deadline| deadline <= Instant::now())),
            Err(error) => panic!("{error}"),
        }
        outcome
    }

    /// The unfinished forks, having checked that none has a reason to run.
    fn rightly_blocked(&self) -> Vec<Option<ForkId>> {
        let forks = self.forks.borrow();
        let unfinished = forks.iter().enumerate().filter(|(_, entry)| !entry.finished);
        let check = |(me, entry): (usize, &Entry)| {
            assert!(!entry.cancelled);
            match entry.waiting {
                Some((Awaited::Fork(other), None)) => assert!(!forks[other].finished),
                Some((Awaited::List(list), None)) => assert!(self.queues.borrow()[list].contains(&me)),
                waiting => panic!("fork {me} is stuck in {waiting:?}"),
            }
            entry.id
        };
        unfinished.map(check).collect()
    }
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let timeout = || proptest::option::of(prop_oneof![Just(0), 0..300u64]);
    let simple = prop_oneof![
        Just(Step::Yield),
        (0..100u64).prop_map(Step::Sleep),
        (0..64usize, timeout()).prop_map(|(fork, timeout)| Step::WaitFork(fork, timeout)),
        (0..2usize, timeout()).prop_map(|(list, timeout)| Step::WaitList(list, timeout)),
        (0..2usize).prop_map(Step::WakeOne),
        (0..2usize).prop_map(Step::WakeAll),
        (0..64usize).prop_map(Step::Cancel),
        (0..64usize).prop_map(Step::Disturb),
    ];
    let step = simple.prop_recursive(3, 24, 6, |step| proptest::collection::vec(step, 0..8).prop_map(Step::Fork));
    proptest::collection::vec(step, 0..10)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_wake_up_is_lost_or_doubled(programs in proptest::collection::vec(steps(), 1..6)) {
        let lists = [WaitList::new("list 0"), WaitList::new("list 1")];
        let world = Rc::new(World { lists, queues: RefCell::default(), forks: RefCell::default() });
        programs.into_iter().for_each(|steps| world.fork(steps));
        // Break each deadlock by cancelling one fork, so that the others go on with their programs.
        while let Err(Error::Deadlock(report)) = finish_forks() {
            let reported: Vec<_> = report.blocked[1..].iter().map(|blocked| blocked.fork).collect();
            prop_assert_eq!(&reported, &world.rightly_blocked());
            let victim = world.forks.borrow().iter().position(|entry| entry.id == reported[0]).unwrap();
            world.cancel(victim);
        }
        prop_assert_eq!((world.rightly_blocked().len(), stacks_in_use()), (0, 0));
    }
}
