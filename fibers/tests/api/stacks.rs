use std::hint::black_box;
use std::os::unix::process::ExitStatusExt;
use std::panic::catch_unwind;

use tine_fibers::*;

use crate::{MS, alone, assert_matches, in_child_process, status, wait_forever};

fn recurse<T>(depth: usize, bottom: &dyn Fn() -> T) -> Result<T> {
    if stack_is_low() {
        return on_new_stack(|| recurse(depth, bottom))?;
    }
    let frame = black_box([depth; 128]);
    let result = if depth == 0 { Ok(bottom()) } else { recurse(depth - 1, bottom) };
    assert_eq!(black_box(&frame)[127], depth);
    result
}

fn overflow(depth: usize) -> usize {
    if depth == usize::MAX { 0 } else { black_box(overflow(black_box(depth + 1))) + 1 }
}

fn use_guard(guard: Guard) {
    configure_stacks(StackConfig { guard, ..StackConfig::default() }).unwrap();
}

fn mappings() -> usize {
    std::fs::read_to_string("/proc/self/maps").unwrap().lines().count()
}

#[test]
fn deep_recursion_can_wait_and_suspend_wherever_it_runs() {
    let in_fork = fork(|| recurse(5000, &|| (sleep(MS).unwrap(), recurse(5000, &current_fork).unwrap()).1)).unwrap();
    let id = in_fork.id();
    let fiber = Fiber::<u8, u8, _>::new(|_| recurse(5000, &|| (suspend::<u8, u8>(1).unwrap(), recurse(5000, &|| 3))));
    assert_eq!(fiber.start(0).unwrap(), Some(1));
    assert_eq!(recurse(5000, &|| in_fork.wait().unwrap().unwrap()).unwrap(), id);
    assert_eq!(fiber.resume(2).unwrap(), None);
    assert_matches!(fiber.take_return(), Ok(Ok((2, Ok(3)))));
    assert_eq!((stack_is_low(), stacks_in_use()), (false, 0));
}

#[test]
fn panics_and_drops_unwind_through_segments() {
    catch_unwind(|| recurse(5000, &|| panic!("deep"))).unwrap_err();
    Fiber::<(), (), _>::new(|()| recurse(5000, &|| suspend::<(), ()>(()))).start(()).unwrap();
    assert_eq!((stack_is_low(), stacks_in_use()), (false, 0));
}

#[test]
fn a_backtrace_goes_on_into_the_forker() {
    #[inline(never)]
    fn the_forker() -> String {
        black_box(fork(|| on_new_stack(|| std::backtrace::Backtrace::force_capture().to_string())))
            .and_then(|future| future.wait()?)
            .unwrap()
    }
    assert!(the_forker().lines().any(|line| line.ends_with("::a_backtrace_goes_on_into_the_forker")));
}

#[test]
fn running_out_of_stacks_is_an_error_that_passes() {
    configure_stacks(StackConfig { limit: 2, ..StackConfig::default() }).unwrap();
    let _both = [fork(wait_forever).unwrap(), fork(wait_forever).unwrap()];
    let fiber = Fiber::<(), ()>::new(drop);
    assert_matches!(fork(|| ()), Err(Error::OutOfStacks(_)));
    assert_matches!(on_new_stack(|| ()), Err(Error::OutOfStacks(_)));
    assert_matches!(fiber.start(()), Err(FiberError::NoStack(Error::OutOfStacks(_))));
    assert!(configure_stacks(StackConfig::default()).is_err());
    cancel_forks();
    finish_forks().unwrap();
    assert_eq!(fiber.start(()).unwrap(), None);
}

#[test]
fn the_stack_size_can_be_changed() {
    assert!(configure_stacks(StackConfig { size: 4096, ..StackConfig::default() }).is_err());
    fork(|| ()).unwrap();
    configure_stacks(StackConfig { size: 4 << 20, ..StackConfig::default() }).unwrap();
    assert_eq!(fork(|| black_box(&mut [1u8; 1 << 20])[9]).unwrap().wait().unwrap(), 1);
}

#[test]
fn mprotect_guards_stop_at_the_mapping_limit_with_a_clear_error() {
    let setting = std::fs::read_to_string("/proc/sys/vm/max_map_count").unwrap();
    let reachable = setting.trim().parse::<usize>().unwrap() < 100_000;
    alone(|| {
        let limit = if reachable { usize::MAX } else { 1000 };
        configure_stacks(StackConfig { guard: Guard::Mprotect, limit, ..StackConfig::default() }).unwrap();
        let error = std::iter::repeat_with(|| fork(wait_forever)).find_map(Result::err).unwrap();
        assert_eq!(error.to_string().contains("vm.max_map_count"), reachable, "{error}");
        assert!(mappings() >= 2 * stacks_in_use());
        black_box(vec![1u8; 64 << 20]);
        cancel_forks();
        finish_forks().unwrap();
        release_idle_stacks();
        assert!(mappings() < 500);
        fork(|| ()).unwrap();
    });
}

/// `body` must overflow a stack, and be reported with `expected`.
fn assert_overflows(guard: Guard, expected: &str, body: fn()) {
    let child = in_child_process(|| {
        use_guard(guard);
        // With a neighbour below, only the guard can stop the overflow. The slot has been given back once, too.
        let _neighbour = fork(wait_forever).unwrap();
        fork(|| ()).unwrap();
        release_idle_stacks();
        body();
    });
    let output = child.expect("the child must not survive");
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(stderr.contains(expected), "{stderr}");
    assert_eq!(output.status.signal(), Some(libc::SIGABRT));
}

fn overflow_a_fork() {
    Builder::new().name("deep").fork(|| overflow(0)).unwrap();
}

#[test]
fn the_default_guard_faults_and_names_the_fork() {
    assert_overflows(Guard::Auto, concat!("overflow in fork 3 \"deep\" (forked at ", file!()), overflow_a_fork);
}

#[test]
fn the_mprotect_guard_faults_and_names_the_fork() {
    assert_overflows(Guard::Mprotect, concat!("overflow in fork 3 \"deep\" (forked at ", file!()), overflow_a_fork);
}

#[test]
fn an_overflow_names_the_fiber() {
    assert_overflows(Guard::Auto, concat!("overflow in the Fiber created at ", file!()), || {
        Fiber::<usize, (), usize>::new(overflow).start(0).unwrap();
    });
}

#[test]
fn an_overflow_in_a_segment_is_reported() {
    assert_overflows(Guard::Auto, "overflow in a segment of the main flow", || _ = on_new_stack(|| overflow(0)));
}

#[test]
fn an_overflow_of_the_threads_own_stack_is_left_to_rust() {
    assert_overflows(Guard::Auto, "has overflowed its stack", || _ = (stack_is_low(), overflow(0)));
}

#[test]
fn stack_memory_goes_back_after_a_burst() {
    alone(|| {
        let before = status("VmRSS");
        let touch_and_wait = || recurse(16, &yield_now);
        (0..2000).for_each(|_| drop(fork(touch_and_wait).unwrap()));
        assert!(status("VmRSS") - before > 30_000);
        finish_forks().unwrap();
        let went_back = (0..10).any(|_| (sleep(600 * MS), status("VmRSS") - before < 5000).1);
        assert!(went_back);
    });
}
