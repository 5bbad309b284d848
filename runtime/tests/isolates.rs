//! Isolates side by side on one thread.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use tine_runtime::engine::fork::usleep;
use tine_runtime::{At, Context, Host, Isolate, Native, Program, Resource, Str, Value, alloc, fork};

static EMPTY: Program = Program::empty();

#[derive(Default)]
struct Recorder(RefCell<String>);

impl Recorder {
    fn add(&self, bytes: &[u8]) {
        self.0.borrow_mut().push_str(&String::from_utf8_lossy(bytes));
    }
}

impl Host for Recorder {
    fn settings(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    fn write(&self, _: &Context, bytes: &[u8]) -> std::io::Result<()> {
        self.add(bytes);
        Ok(())
    }

    fn finish(&self, _: &Context, rest: Vec<u8>) {
        self.add(&rest);
    }

    fn report(&self, _: &Context, _: &str, message: &[u8], _: Option<(&[u8], i64)>) {
        self.add(message);
    }
}

struct Closes(Rc<Recorder>);

impl Native for Closes {}

impl Drop for Closes {
    fn drop(&mut self) {
        self.0.add(b" closed");
    }
}

/// Runs a script that also holds a resource on its stack, and gives all that the host saw.
fn run(script: fn(&Context)) -> String {
    let host = Rc::new(Recorder::default());
    // SAFETY: no value leaves the scripts.
    let isolate = unsafe { Isolate::new(&EMPTY, host.clone()) };
    let closes = Closes(host.clone());
    let body = move |cx: &Context| {
        let _resource = Resource::new(closes);
        script(cx);
        cx.shut_down();
    };
    isolate.start(body).unwrap();
    isolate.wait_until(|| false);
    drop(isolate);
    assert_eq!((tine_fibers::stacks_in_use(), alloc::bytes_in_use()), (0, 0));
    host.0.take()
}

#[test]
fn exhausted_memory_ends_only_the_isolate() {
    let seen = run(|cx| {
        cx.set_ini("memory_limit", "1M".into());
        fork(cx, |cx| usleep(cx, 60_000_000).map(Value::from)).unwrap();
        let _all: Vec<Str> = (0..2000).map(|_| Str::new(&[0; 1000])).collect();
    });
    assert!(seen.starts_with("Allowed memory size of 1048576 bytes") && seen.ends_with(" closed"), "{seen}");
}

#[test]
fn the_time_limit_ends_a_loop_and_a_wait() {
    let looping = run(|cx| {
        cx.limit_time(Some(Duration::from_millis(10)));
        loop {
            cx.poll(At::INTERNAL);
        }
    });
    let waiting = run(|cx| {
        cx.limit_time(Some(Duration::from_millis(10)));
        cx.conclude(usleep(cx, 60_000_000));
    });
    assert_eq!(
        [looping, waiting],
        ["Maximum execution time of 0.01 seconds exceeded\nStack trace:\n#0 {main} closed"; 2]
    );
}

#[test]
fn exit_in_a_fork_stops_its_parent() {
    let seen = run(|cx| {
        _ = fork(cx, |cx| Err(cx.exit(&"bye".into())));
        cx.echo(b"too late").unwrap();
    });
    assert_eq!(seen, "bye closed");
}
