use std::rc::Rc;

use tine_fibers::sync::Mutex;
use tine_fibers::*;

use crate::{Log, MS, OnDrop, alone, assert_matches, set_limit, wait_forever};

#[test]
fn a_panic_reaches_its_waiter_and_harms_no_other() {
    let bystander = fork(|| sleep(MS)).unwrap();
    for yields in [0, 2] {
        let failed = fork(move || (0..yields).try_for_each(|_| yield_now()).map(|()| panic!("after {yields}")));
        assert_matches!(failed.unwrap().wait(), Err(Error::Panicked(it)) if it.message() == format!("after {yields}"));
    }
    assert_matches!(bystander.wait(), Ok(Ok(())));
    assert_eq!(stacks_in_use(), 0);
}

#[test]
fn forks_may_wait_in_destructors_while_they_unwind() {
    let log = Log::default();
    let futures = ["a", "b"].map(|name| {
        let log = log.clone();
        let body = move || {
            let _waits = OnDrop(|| sleep(MS).map(|()| log.add(name)).unwrap());
            panic!("{name}");
        };
        fork(body).unwrap()
    });
    for (future, name) in futures.iter().zip(["a", "b"]) {
        assert_matches!(future.wait(), Err(Error::Panicked(it)) if it.message() == name);
    }
    assert_eq!(log.text(), "a b");
    assert!(!std::thread::panicking());
}

#[test]
fn a_deadlock_report_says_who_waits_for_what_and_the_program_can_recover() {
    let mutex = Rc::new(Mutex::new(()));
    let guard = mutex.lock().unwrap();
    let shared = mutex.clone();
    let (locker, line) = (Builder::new().name("locker").fork(move || shared.lock().is_ok()).unwrap(), line!());
    let report = locker.wait().unwrap_err().to_string();
    let start = "deadlock: every fiber is blocked\n  the main flow waits for fork 1\n  fork 1 \"locker\" (forked at ";
    assert!(report.starts_with(&format!("{start}{}:{line}:", file!())), "{report}");
    assert!(report.ends_with(") waits for a mutex"), "{report}");
    drop(guard);
    assert!(locker.wait().unwrap());
}

#[test]
fn a_cancelled_timeout_does_not_hide_a_deadlock() {
    fork(yield_now).unwrap().wait_timeout(crate::HOUR).unwrap().unwrap();
    assert_matches!(wait_forever(), Err(Error::Deadlock(_)));
}

#[test]
fn a_fork_that_ignores_cancellation_stalls_nobody() {
    let deaf = fork(|| while wait_forever().is_err() {}).unwrap();
    deaf.cancel();
    sleep(MS).unwrap();
    assert!(!deaf.is_finished());
}

#[test]
fn running_out_of_descriptors_is_an_error_that_passes() {
    alone(|| {
        set_limit(libc::RLIMIT_NOFILE as _, 32);
        let listener = net::TcpListener::bind("127.0.0.1:0").unwrap();
        let mut hoard: Vec<_> = std::iter::from_fn(|| std::fs::File::open("/dev/null").ok()).collect();
        let address = listener.local_addr().unwrap();
        assert_eq!(listener.accept().unwrap_err().raw_os_error(), Some(libc::EMFILE));
        assert_eq!(net::TcpStream::connect(address).unwrap_err().raw_os_error(), Some(libc::EMFILE));
        assert_matches!(unblock(|| ()), Err(Error::System(_)));
        sleep(MS).unwrap();
        hoard.clear();
        let _client = net::TcpStream::connect(address).unwrap();
        listener.accept().unwrap();
    });
}
