use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use tine_fibers::{Group, abandon_forks, fork, yield_now};

use crate::Log;

thread_local!(static ENTERED: Cell<*const ()> = const { Cell::new(std::ptr::null()) });

#[test]
fn a_panic_leaves_the_group() {
    let group = Group::new(|data| ENTERED.set(data), std::ptr::dangling());
    // SAFETY: the body forks nothing.
    let within = || unsafe { group.within(|| std::panic::resume_unwind(Box::new(ENTERED.get().is_null()))) };
    assert_eq!(catch_unwind(AssertUnwindSafe(within)).unwrap_err().downcast_ref(), Some(&false));
    assert!(fork(|| ENTERED.get().is_null()).unwrap().wait().unwrap());
}

#[test]
fn a_member_that_is_abandoned_while_held_back_never_runs_again() {
    let (group, log) = (Group::new(|_| (), std::ptr::null()), Log::default());
    // SAFETY: both outlive the member, which is abandoned below.
    unsafe { group.fork(|| yield_now().map(|()| log.add("ran"))) }.unwrap();
    group.freeze_others();
    yield_now().unwrap();
    abandon_forks();
    group.cancel();
    yield_now().unwrap();
    assert_eq!(log.text(), "");
}
