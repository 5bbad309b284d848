use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use tine_fibers::FiberStatus::*;
use tine_fibers::*;

use crate::{Log, MS, OnDrop, assert_matches};

fn pause() -> Result<(), FiberError> {
    suspend::<(), ()>(())
}

#[test]
fn owned_values_cross_in_both_directions_from_any_depth() {
    fn descend(depth: usize, text: String) -> String {
        if depth == 0 { suspend::<String, Vec<String>>(vec![text]).unwrap() } else { descend(depth - 1, text) + "." }
    }
    let fiber = Fiber::<String, Vec<String>, String>::new(|text| descend(3, text));
    assert_eq!(fiber.status(), NotStarted);
    assert_eq!(fiber.start("in".into()).unwrap().unwrap(), ["in"]);
    let moved = Box::new(fiber);
    assert_eq!(moved.status(), Suspended);
    assert_eq!(moved.resume("back".into()).unwrap(), None);
    assert_eq!((moved.status(), stacks_in_use()), (Returned, 0));
    assert_eq!(moved.take_return().unwrap(), "back...");
}

#[test]
fn each_misuse_has_its_error() {
    let this = Rc::new(OnceCell::<Fiber<(), ()>>::new());
    let inside = Rc::downgrade(&this);
    let fiber = this.get_or_init(|| {
        Fiber::new(move |()| {
            let this = inside.upgrade().unwrap();
            assert_matches!(this.get().unwrap().resume(()), Err(FiberError::NotSuspended(Running)));
            assert_matches!(this.get().unwrap().start(()), Err(FiberError::AlreadyStarted));
            assert_matches!(suspend::<u8, ()>(()), Err(FiberError::WrongTypes));
            assert_matches!(fork(pause).unwrap().wait(), Ok(Err(FiberError::NotInFiber)));
            pause().unwrap();
        })
    });
    assert_matches!(pause(), Err(FiberError::NotInFiber));
    assert_matches!(fiber.resume(()), Err(FiberError::NotSuspended(NotStarted)));
    assert_matches!(fiber.take_return(), Err(FiberError::NotReturned(NotStarted)));
    fiber.start(()).unwrap();
    assert_matches!(fiber.start(()), Err(FiberError::AlreadyStarted));
    assert_matches!(fiber.take_return(), Err(FiberError::NotReturned(Suspended)));
    fiber.resume(()).unwrap();
    assert_matches!(fiber.throw(1), Err(FiberError::NotSuspended(Returned)));
    fiber.take_return().unwrap();
    assert_matches!(fiber.take_return(), Err(FiberError::ReturnTaken));
}

#[test]
fn a_thrown_value_comes_out_of_suspend() {
    let fiber = Fiber::<(), i32>::new(|()| {
        let Err(FiberError::Thrown(error)) = suspend::<(), i32>(0) else { panic!("nothing was thrown") };
        suspend::<(), i32>(*error.downcast().unwrap()).unwrap();
    });
    fiber.start(()).unwrap();
    assert_eq!(fiber.throw(7).unwrap(), Some(7));
}

#[test]
fn nested_fibers_know_which_is_current() {
    let outer = Fiber::<(), Option<FiberId>>::new(|()| {
        let inner = Fiber::<(), Option<FiberId>>::new(|()| suspend(current_fiber()).unwrap());
        assert_eq!(inner.start(()).unwrap(), Some(Some(inner.id())));
        suspend::<(), _>(current_fiber()).unwrap();
        assert_eq!(inner.resume(()).unwrap(), None);
    });
    assert_eq!(outer.start(()).unwrap(), Some(Some(outer.id())));
    assert_eq!(current_fiber(), None);
    assert_eq!(outer.resume(()).unwrap(), None);
}

#[test]
fn a_wait_inside_a_fiber_parks_the_whole_fork_and_another_fork_can_resume_it() {
    let log = Log::default();
    let inside = log.clone();
    let fiber = Rc::new(Fiber::<(), ()>::new(move |()| {
        for step in ["first", "second"] {
            sleep(MS).unwrap();
            inside.add(step);
            pause().unwrap();
        }
    }));
    let (shared, after) = (fiber.clone(), log.on_drop("fork-ends"));
    let starter = fork(move || (shared.start(()).unwrap(), drop(after))).unwrap();
    log.add("main");
    assert_eq!((fiber.status(), current_fiber()), (Running, None));
    starter.wait().unwrap();
    assert_eq!(fiber.resume(()).unwrap(), Some(()));
    assert_eq!(log.text(), "main first fork-ends second");
}

#[test]
fn a_panic_goes_on_in_the_resumer() {
    let fiber = Fiber::<(), ()>::new(|()| panic!("inside"));
    let panic = catch_unwind(AssertUnwindSafe(|| fiber.start(()))).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"inside"));
    assert_eq!((fiber.status(), stacks_in_use(), current_fiber()), (Panicked, 0, None));
}

#[test]
fn dropping_runs_destructors_even_those_that_wait_or_suspend() {
    let log = Log::default();
    let inside = log.clone();
    let fiber = Fiber::<(), ()>::new(move |()| {
        let _first = inside.on_drop("outer");
        let _second = OnDrop(|| {
            sleep(MS).unwrap();
            inside.add(pause().unwrap_err());
        });
        pause().unwrap();
        inside.add("unreachable");
    });
    fiber.start(()).unwrap();
    drop(fiber);
    assert_eq!(log.text(), "the fiber is being dropped outer");
    assert_eq!(stacks_in_use(), 0);
}

#[test]
fn without_unwinding_a_dropped_fiber_is_asked_to_return_and_leaked_if_it_will_not() {
    let log = Log::default();
    let inside = log.clone();
    let polite = Fiber::<(), ()>::new(move |()| inside.add(pause().unwrap_err()));
    let stubborn = Fiber::<(), ()>::new(|()| while pause().is_ok() || current_fiber().is_some() {});
    polite.start(()).unwrap();
    stubborn.start(()).unwrap();
    catch_unwind(AssertUnwindSafe(move || {
        let _dropped_by_the_panic = (polite, stubborn);
        panic!("owner");
    }))
    .unwrap_err();
    assert_eq!((log.text().as_str(), stacks_in_use()), ("the fiber is being dropped", 1));
}

#[test]
fn a_forgotten_fiber_keeps_its_stack_for_the_forks_that_borrow_from_it() {
    let log = Log::default();
    let inside = log.clone();
    let fiber = Fiber::<(), ()>::new(move |()| {
        let on_stack = [7u8; 256];
        let sum = || sleep(MS).map(|()| inside.add(on_stack.iter().map(|&byte| u32::from(byte)).sum::<u32>()));
        scope(|scope| (scope.fork(sum).unwrap(), pause())).unwrap().1.unwrap();
    });
    fiber.start(()).unwrap();
    std::mem::forget(fiber);
    (0..4).for_each(|_| drop(fork(|| std::hint::black_box([0u8; 4096]))));
    finish_forks().unwrap();
    assert_eq!(log.text(), "1792");
}
