use std::cell::Cell;
use std::rc::Rc;

use tine_fibers::*;

use crate::{HOUR, Log, MS, OnDrop, assert_matches, wait_forever};

fn after_yields<T: 'static>(yields: usize, value: T) -> Future<T> {
    fork(move || (0..yields).try_for_each(|_| yield_now()).map(|()| value).unwrap()).unwrap()
}

#[test]
fn forks_start_at_once_and_then_take_turns() {
    let log = Log::default();
    for name in ["a", "b"] {
        let log = log.clone();
        fork(move || (0..3).for_each(|turn| (log.add(format!("{name}{turn}")), yield_now().unwrap()).1)).unwrap();
    }
    log.add("main");
    yield_now().unwrap();
    log.add("main");
    finish_forks().unwrap();
    assert_eq!(log.text(), "a0 b0 main a1 b1 main a2 b2");
    assert_eq!((unfinished_forks(), stacks_in_use()), (0, 0));
}

#[test]
fn a_child_returns_to_its_forker_and_may_outlive_it() {
    let parent = fork(|| {
        let me = current_fork();
        let child = after_yields(2, "child");
        assert_eq!(current_fork(), me);
        assert!(me < child.id());
        child
    });
    assert_eq!(current_fork(), None);
    assert_eq!(parent.unwrap().wait().unwrap().wait().unwrap(), "child");
}

#[test]
fn a_result_is_handed_over_once() {
    for yields in [0, 1] {
        let future = after_yields(yields, String::from("once"));
        assert_eq!(future.wait().unwrap(), "once");
        assert_matches!(future.wait(), Err(Error::Taken));
    }
}

#[test]
fn several_waiters_share_a_result() {
    let shared = Rc::new(after_yields(3, 7));
    let waiters: Vec<_> =
        (0..3).map(|_| shared.clone()).map(|it| fork(move || it.wait_cloned().unwrap()).unwrap()).collect();
    assert_eq!(wait_all(&waiters, None).unwrap(), [7, 7, 7]);
    assert_eq!(shared.wait().unwrap(), 7);
}

#[test]
fn a_wait_that_times_out_can_be_repeated_and_takes_nothing() {
    let futures = [after_yields(0, Ok(())), fork(|| sleep(HOUR)).unwrap()];
    assert_matches!(futures[1].wait_timeout(MS), Err(Error::TimedOut));
    assert_matches!(wait_all(&futures, deadline_after(MS)), Err(Error::TimedOut));
    futures[1].cancel();
    assert_matches!(&wait_all(&futures, None).unwrap()[..], [Ok(()), Err(Error::Cancelled)]);
}

#[test]
fn wait_any_and_wait_queue_follow_the_order_of_finishing() {
    let futures = [after_yields(9, 'c'), after_yields(1, 'a'), after_yields(5, 'b')];
    assert_eq!(wait_any(&futures, None).unwrap(), Some(1));
    assert_eq!(wait_any::<()>(&[], None).unwrap(), None);
    let queue: WaitQueue<_> = futures.into_iter().collect();
    let order: String = std::iter::from_fn(|| queue.next(None).unwrap()).map(|it| it.wait().unwrap()).collect();
    assert_eq!(order, "abc");
}

#[test]
fn all_consumers_of_a_wait_queue_see_it_run_dry() {
    let queue: WaitQueue<_> = [after_yields(2, ())].into_iter().collect();
    let got = scope(|scope| [(); 3].map(|()| scope.fork(|| queue.next(None).unwrap().is_some()).unwrap())).unwrap();
    assert_eq!(wait_all(&got, None).unwrap(), [true, false, false]);
}

#[test]
fn cancellation_is_sticky_except_behind_a_shield_and_does_not_reach_the_next_fork() {
    let future = fork(|| (wait_forever(), sleep(HOUR), shield(|| sleep(MS)), yield_now())).unwrap();
    future.cancel();
    assert_matches!(future.wait(), Ok((Err(Error::Cancelled), Err(Error::Cancelled), Ok(()), Err(Error::Cancelled))));
    let next = fork(|| sleep(MS)).unwrap();
    future.cancel();
    assert_matches!(next.wait(), Ok(Ok(())));
}

#[test]
fn a_stale_waker_does_not_end_a_sleep_or_touch_the_stacks_next_user() {
    let stale = fork(Waker::current).unwrap().wait().unwrap();
    let parked = fork(|| park("a wake", None)).unwrap();
    stale.wake();
    stale.cancel();
    let (main, start) = (Waker::current(), std::time::Instant::now());
    fork(move || yield_now().map(|()| main.wake())).unwrap();
    sleep(3 * MS).unwrap();
    assert!(start.elapsed() >= 3 * MS && !parked.is_finished());
}

#[test]
fn dropped_and_forgotten_futures_let_their_forks_finish() {
    let log = Log::default();
    let inside = log.clone();
    drop(after_yields(1, OnDrop(move || sleep(MS).map(|()| inside.add("result-dropped")).unwrap())));
    let kept = log.on_drop("ran");
    std::mem::forget(fork(move || yield_now().map(|()| drop(kept))).unwrap());
    finish_forks().unwrap();
    assert_eq!((log.text().as_str(), stacks_in_use()), ("ran result-dropped", 0));
}

#[test]
fn deferred_work_follows_the_ready_fibers_and_may_wait() {
    let log = Log::default();
    for name in ["a", "b"] {
        let log = log.clone();
        fork(move || yield_now().map(|()| log.add(name))).unwrap();
    }
    let inside = log.clone();
    defer(move || (inside.add("flush"), sleep(MS).unwrap(), inside.add("flushed")).0).unwrap();
    finish_forks().unwrap();
    assert_eq!(log.text(), "a b flush");
    sleep(2 * MS).unwrap();
    assert_eq!(log.text(), "a b flush flushed");
}

#[test]
fn abandoned_forks_never_run_again_and_background_ones_go_on() {
    let (log, gate) = (Log::default(), Rc::new(WaitList::new("the gate")));
    let at_gate = |name| {
        let (gate, guard) = (gate.clone(), log.on_drop(name));
        move || gate.wait(None).map(|()| drop(guard))
    };
    let (socket, _peer) = net::UnixStream::pair().unwrap();
    let abandoned = [
        fork(at_gate("parked")).unwrap(),
        fork(yield_now).unwrap(),
        fork(|| sleep(HOUR)).unwrap(),
        fork(move || Ok(_ = std::io::read_to_string(socket))).unwrap(),
    ];
    let service = Builder::new().background().fork(at_gate("service")).unwrap();
    abandon_forks();
    assert!(abandoned.iter().all(|future| matches!(future.wait(), Err(Error::Abandoned))));
    finish_forks().unwrap();
    assert!(gate.wake_one());
    service.wait().unwrap().unwrap();
    assert_eq!(log.text(), "service");
    // Their timer and their socket no longer count as something that could wake us.
    assert_matches!(wait_forever(), Err(Error::Deadlock(report)) if report.blocked.len() == 1);
}

#[test]
fn each_fiber_has_its_own_locals_which_end_with_it() {
    fiber_local!(static VALUE: Cell<Option<Rc<u8>>> = Cell::new(None));
    let token = Rc::new(1);
    let set_and_check = |token: Rc<u8>| {
        assert!(VALUE.with(|value| value.replace(Some(token))).is_none());
        yield_now().unwrap();
        VALUE.with(|value| value.set(Some(value.take().unwrap())));
    };
    set_and_check(Rc::new(0));
    let futures = [token.clone(), token.clone()].map(|token| fork(move || set_and_check(token)).unwrap());
    Fiber::<Rc<u8>, ()>::new(set_and_check).start(token.clone()).unwrap();
    wait_all(&futures, None).unwrap();
    assert_eq!(Rc::strong_count(&token), 1);
    assert_eq!(VALUE.with(Cell::take).as_deref(), Some(&0));
}
