use std::time::{Duration, Instant};

use tine_fibers::*;

use crate::{HOUR, Log, MS, assert_matches, status, wait_forever};

#[test]
fn sleepers_wake_in_order_of_deadline_and_never_early() {
    let log = Log::default();
    // Leave heap entries behind that are earlier than the deadlines to come.
    let earlier = [(); 4].map(|()| fork(|| sleep(MS)).unwrap());
    cancel_forks();
    wait_all(&earlier, None).unwrap();
    let start = Instant::now();
    for delay in [5, 2, 4, 3] {
        let log = log.clone();
        fork(move || sleep_until(start + delay * MS).map(|()| log.add((start.elapsed() >= delay * MS) as u32 * delay)))
            .unwrap();
    }
    finish_forks().unwrap();
    assert_eq!(log.text(), "2 3 4 5");
}

#[test]
fn a_short_timeout_works_after_a_cancelled_long_one() {
    for _ in 0..200 {
        fork(yield_now).unwrap().wait_timeout(HOUR).unwrap().unwrap();
        assert_matches!(park("nothing", deadline_after(Duration::ZERO)), Err(Error::TimedOut));
    }
}

#[test]
fn extreme_durations_are_fine() {
    assert_matches!(with_timeout(MS, || sleep(Duration::MAX)), Err(Error::TimedOut));
    assert_matches!(with_timeout(Duration::MAX, || sleep(Duration::ZERO)), Ok(()));
    assert_matches!(with_timeout(HOUR * 24 * 365 * 1000, || sleep(MS)), Ok(()));
}

#[test]
fn a_deadline_bounds_a_whole_tree_but_not_services_or_what_comes_after() {
    let (grandchild, service) = with_timeout(2 * MS, || {
        let grandchild = fork(|| fork(|| with_timeout(HOUR, wait_forever)).unwrap()).unwrap().wait().unwrap();
        (grandchild, Builder::new().background().fork(|| sleep(5 * MS)).unwrap())
    });
    assert_matches!(grandchild.wait(), Ok(Err(Error::TimedOut)));
    assert_matches!(service.wait(), Ok(Ok(())));
}

#[test]
fn a_deadline_stops_a_loop_that_only_yields() {
    let outcome = with_timeout(MS, || std::iter::repeat_with(yield_now).find_map(Result::err));
    assert_matches!(outcome, Some(Error::TimedOut));
}

#[test]
fn a_suspended_fiber_keeps_its_deadline_to_itself_and_obeys_its_resumers() {
    let fiber = Fiber::<(), Result<()>>::new(|()| {
        with_timeout(MS, || {
            suspend::<(), Result<()>>(Ok(())).unwrap();
            suspend::<(), _>(sleep(HOUR)).unwrap();
        });
        suspend::<(), _>(sleep(HOUR)).unwrap();
    });
    fiber.start(()).unwrap();
    sleep(3 * MS).unwrap();
    assert_matches!(fiber.resume(()), Ok(Some(Err(Error::TimedOut))));
    assert_matches!(with_timeout(MS, || fiber.resume(())), Ok(Some(Err(Error::TimedOut))));
}

#[test]
fn an_idle_scheduler_sleeps_in_the_kernel() {
    let cpu_time = || {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the pointer is to a valid `timespec`.
        unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    };
    let (socket, _peer) = net::UnixStream::pair().unwrap();
    let before = (cpu_time(), status("voluntary_ctxt_switches"));
    sleep(100 * MS).unwrap();
    fork(move || std::io::read_to_string(socket)).unwrap();
    sleep(100 * MS).unwrap();
    assert!(cpu_time() - before.0 < 20 * MS);
    assert!(status("voluntary_ctxt_switches") - before.1 < 30);
}
