use std::cell::RefCell;
use std::sync::{Arc, Barrier, mpsc};

use tine_fibers::*;

use crate::{HOUR, MS, OnDrop, alone, assert_matches, status, wait_forever};

#[test]
fn values_from_other_threads_all_arrive_in_order() {
    let (sender, receiver) = remote::channel().unwrap();
    for thread in 0..2 {
        let sender = sender.clone();
        std::thread::spawn(move || (0..5000).try_for_each(|n| sender.send((thread, n))));
    }
    drop(sender);
    let mut next = [0, 0];
    while let Ok((thread, n)) = receiver.recv() {
        assert_eq!(n, next[thread]);
        next[thread] += 1;
    }
    assert_eq!(next, [5000, 5000]);
}

#[test]
fn sending_to_a_dropped_receiver_fails() {
    let (sender, receiver) = remote::channel().unwrap();
    assert_matches!(receiver.recv_deadline(deadline_after(MS)), Err(Error::TimedOut));
    drop(receiver);
    assert_matches!(sender.send(1), Err(sync::SendError { value: 1, cause: Error::Closed }));
}

#[test]
fn blocking_jobs_run_side_by_side_and_do_not_stall_the_scheduler() {
    let barrier = Arc::new(Barrier::new(4));
    let jobs = [(); 3].map(|()| barrier.clone()).map(|barrier| fork(|| unblock(move || _ = barrier.wait())).unwrap());
    jobs[0].cancel();
    sleep(MS).unwrap();
    barrier.wait();
    assert_matches!(&wait_all(&jobs, None).unwrap()[..], [Err(Error::Cancelled), Ok(()), Ok(())]);
    assert_matches!(unblock(|| panic!("job")), Err(Error::Panicked(it)) if it.message() == "job");
}

/// Leaves forks in every kind of wait. Each sends its name when its stack is unwound.
fn leave_forks_parked(builder: Builder, dropped: &mpsc::Sender<&'static str>) {
    let (socket, peer) = net::UnixStream::pair().unwrap();
    let waits: [(_, Box<dyn FnOnce()>); 6] = [
        ("fiber", Box::new(|| _ = Fiber::<(), ()>::new(|()| wait_forever().unwrap()).start(()))),
        ("parked", Box::new(|| wait_forever().unwrap())),
        ("ready", Box::new(|| while yield_now().is_ok() {})),
        ("scope", Box::new(|| scope(|scope| drop(scope.fork(wait_forever))).unwrap())),
        ("socket", Box::new(move || drop((std::io::read_to_string(socket), peer)))),
        ("timer", Box::new(|| sleep(HOUR).unwrap())),
    ];
    for (name, wait) in waits {
        let dropped = dropped.clone();
        let guard = OnDrop(move || (sleep(HOUR).unwrap_err(), dropped.send(name).unwrap()).1);
        builder.fork(move || (guard, wait())).unwrap();
    }
}

fn dropped_with_thread() -> Builder {
    // SAFETY: these tests' forks borrow no thread-local.
    unsafe { Builder::new().drop_with_thread() }
}

fn names_dropped_by(life: fn(&mpsc::Sender<&'static str>)) -> String {
    let (dropped, names) = mpsc::channel();
    std::thread::spawn(move || life(&dropped)).join().unwrap();
    let mut names: Vec<_> = names.try_iter().collect();
    names.sort_unstable();
    names.join(" ")
}

#[test]
fn parked_forks_are_unwound_on_request_or_with_their_thread_if_they_allow_it() {
    let all = "fiber parked ready scope socket timer";
    assert_eq!(names_dropped_by(|names| (leave_forks_parked(Builder::new().background(), names), drop_forks()).0), all);
    assert_eq!(names_dropped_by(|names| leave_forks_parked(dropped_with_thread(), names)), all);
}

#[test]
fn a_thread_that_ends_never_runs_a_fork_that_may_borrow_a_destroyed_thread_local() {
    thread_local!(static GATE: Box<WaitList> = Box::new(WaitList::new("the gate")));
    let dropped = names_dropped_by(|names| {
        leave_forks_parked(Builder::new(), names);
        let names = names.clone();
        let guard = OnDrop(move || names.send("borrower").unwrap());
        fork(move || (guard, GATE.with(|gate| gate.wait(None)))).unwrap();
        dropped_with_thread().fork(|| while yield_now().is_ok() {}).unwrap();
    });
    assert_eq!(dropped, "");
}

#[test]
fn a_thread_ends_even_if_a_fork_will_not() {
    let thread = std::thread::spawn(|| {
        dropped_with_thread().fork(|| shield(|| sleep(HOUR))).unwrap();
        dropped_with_thread().fork(|| shield(|| while yield_now().is_ok() {})).unwrap();
        unfinished_forks()
    });
    assert_eq!(thread.join().unwrap(), 2);
}

#[test]
fn ended_threads_leave_no_stacks_or_descriptors_behind() {
    thread_local!(static OUTLIVES_SCHEDULER: RefCell<Option<net::UnixStream>> = RefCell::default());
    let life = |names: &_| {
        OUTLIVES_SCHEDULER.take();
        leave_forks_parked(dropped_with_thread(), names);
        let (socket, _peer) = net::UnixStream::pair().unwrap();
        with_timeout(MS, || std::io::read_to_string(&socket)).unwrap_err();
        OUTLIVES_SCHEDULER.set(Some(socket));
    };
    alone(|| {
        let usage_after_a_thread = || {
            names_dropped_by(life);
            (status("VmSize"), std::fs::read_dir("/proc/self/fd").unwrap().count())
        };
        let [first, .., last] = [(); 6].map(|()| usage_after_a_thread());
        assert!(last.0 < first.0 + 10_000 && last.1 == first.1, "{first:?} grew to {last:?}");
    });
}
