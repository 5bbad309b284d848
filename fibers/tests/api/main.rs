//! Every test runs on a thread of its own, and so has a scheduler of its own.

mod deadlines;
mod failures;
mod fiber;
mod forks;
mod groups;
mod io;
mod model;
mod scopes;
mod stacks;
mod sync;
mod threads;

use std::cell::RefCell;
use std::process::{Command, Output};
use std::rc::Rc;
use std::time::Duration;

use tine_fibers::{Result, park};

const MS: Duration = Duration::from_millis(1);
const HOUR: Duration = Duration::from_secs(3600);

/// Records what happened, in order.
#[derive(Clone, Default)]
struct Log(Rc<RefCell<Vec<String>>>);

impl Log {
    fn add(&self, event: impl ToString) {
        self.0.borrow_mut().push(event.to_string());
    }

    fn text(&self) -> String {
        self.0.borrow().join(" ")
    }

    fn on_drop(&self, event: &'static str) -> OnDrop<impl FnMut() + use<>> {
        let log = self.clone();
        OnDrop(move || log.add(event))
    }
}

struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

fn wait_forever() -> Result<()> {
    loop {
        park("nothing", None)?;
    }
}

/// Runs the calling test again in a child process, where `body` is called. Gives `None` in that child.
fn in_child_process(body: impl FnOnce()) -> Option<Output> {
    if std::env::var_os("TINE_TEST_CHILD").is_some() {
        set_limit(libc::RLIMIT_CORE as _, 0);
        body();
        return None;
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]).env("TINE_TEST_CHILD", "1");
    Some(command.output().unwrap())
}

/// For tests that measure or change the whole process.
fn alone(body: impl FnOnce()) {
    if let Some(output) = in_child_process(body) {
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"));
    }
}

fn set_limit(resource: u32, limit: libc::rlim_t) {
    // SAFETY: the pointer is to a valid `rlimit`.
    assert_eq!(unsafe { libc::setrlimit(resource as _, &libc::rlimit { rlim_cur: limit, rlim_max: limit }) }, 0);
}

/// A figure from `/proc/thread-self/status`.
fn status(field: &str) -> usize {
    let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}

#[macro_export]
macro_rules! assert_matches {
    ($value:expr, $pattern:pat $(if $guard:expr)?) => {
        match $value {
            $pattern $(if $guard)? => {}
            other => panic!("{other:?} does not match {}", stringify!($pattern)),
        }
    };
}
