use std::panic::{AssertUnwindSafe, catch_unwind};

use tine_fibers::*;

use crate::{HOUR, Log, MS, OnDrop, assert_matches, wait_forever};

#[test]
fn a_scope_waits_for_forgotten_futures_late_forks_and_dropped_results() {
    let (mut total, log) = (0, Log::default());
    let slow_drop = OnDrop(|| sleep(3 * MS).map(|()| log.add("dropped")).unwrap());
    scope(|scope| {
        let add_later = || sleep(MS).map(|()| total += 1);
        std::mem::forget(scope.fork(|| sleep(MS).and_then(|()| scope.fork(add_later)).map(drop)));
        drop(scope.fork(|| yield_now().map(|()| slow_drop)));
    })
    .unwrap();
    assert_eq!((total, log.text().as_str(), stacks_in_use()), (1, "dropped", 0));
}

#[test]
fn a_panic_in_the_body_cancels_the_forks_and_waits_for_them() {
    let log = Log::default();
    let child = || {
        log.add(sleep(HOUR).unwrap_err());
        shield(|| sleep(MS)).unwrap();
        log.add("cleaned");
    };
    let outcome = catch_unwind(AssertUnwindSafe(|| scope(|scope| scope.fork(child).map(|_| panic!("body")))));
    assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&"body"));
    assert_eq!(log.text(), "the fork was cancelled cleaned");
}

#[test]
fn a_forks_panic_is_the_scopes_error_unless_a_waiter_got_it() {
    for yields in [0, 1] {
        let failing = move || (0..yields).try_for_each(|_| yield_now()).map(|()| panic!("child"));
        assert_matches!(scope(|scope| drop(scope.fork(failing))), Err(Error::Panicked(_)));
        assert_matches!(scope(|scope| scope.fork(failing).unwrap().wait()), Ok(Err(Error::Panicked(_))));
    }
}

#[test]
fn cancellation_goes_down_through_nested_scopes() {
    fn nest(depth: u32) -> Result<()> {
        if depth == 0 { wait_forever() } else { scope(|scope| drop(scope.fork(move || nest(depth - 1)))) }
    }
    let root = fork(|| nest(5)).unwrap();
    root.cancel();
    assert_matches!(root.wait(), Ok(Err(Error::Cancelled)));
    assert_eq!(stacks_in_use(), 0);
}

#[test]
fn a_deadlock_ends_a_scope_even_if_its_forks_are_shielded() {
    assert_matches!(scope(|scope| drop(scope.fork(|| shield(wait_forever)))), Err(Error::Deadlock(_)));
    assert_eq!(stacks_in_use(), 0);
}

#[test]
fn abandoning_cancels_scoped_forks() {
    let future = scope(|scope| (scope.fork(wait_forever).unwrap(), abandon_forks()).0).unwrap();
    assert_matches!(future.wait(), Ok(Err(Error::Cancelled)));
}

#[test]
fn a_services_scoped_forks_are_services_with_its_deadline() {
    let shield_wait = |child: Future<_>| shield(|| child.wait()).unwrap();
    let serve = move || with_timeout(2 * MS, || scope(|scope| shield_wait(scope.fork(wait_forever).unwrap())));
    let service = Builder::new().background().fork(serve).unwrap();
    cancel_forks();
    assert_eq!(unfinished_forks(), 0);
    assert_matches!(service.wait(), Ok(Ok(Err(Error::TimedOut))));
}
