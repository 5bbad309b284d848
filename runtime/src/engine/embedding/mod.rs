//! What the functions of a C library do: the other side of the header that `tine build --lib` writes.
//!
//! PHP code runs on the stacks of forks, and the host's callbacks only on the host's own stack.
//!
//! # Safety
//! Each `unsafe` function here takes its pointers from C. They are null, or valid as the header describes them.
#![allow(clippy::missing_safety_doc)]

mod mailbox;
mod thread;
mod values;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use mailbox::Mailbox;
pub use mailbox::Options;
use values::Failure;
pub use values::{Argument, Error, Returned, Text};

use crate::{Arr, At, Callable, Context, Isolate, Program, Result, Value};

/// `tine_status`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(C)]
pub enum Status {
    Ok,
    Exception,
    Exit,
    Fatal,
    Ended,
    Misuse,
}

/// What a host's pointer to an isolate points to. Other threads read only `thread`.
pub struct Instance {
    thread: u64,
    isolate: Isolate,
    mailbox: Rc<Mailbox>,
    is_busy: Cell<bool>,
    /// The bytes of the last string result.
    text: RefCell<Vec<u8>>,
    failure: RefCell<Failure>,
}

/// Makes an isolate and runs the entry file in it.
pub unsafe fn create(program: &'static Program, options: *const Options, made: *mut *mut Instance) -> Status {
    if made.is_null() {
        return Status::Misuse;
    }
    // SAFETY: the module's contract.
    let mailbox = Rc::new(Mailbox::new(program, unsafe { options.as_ref() }.copied().unwrap_or_default()));
    let instance = Box::into_raw(Box::new(Instance {
        thread: thread::add_isolate(),
        // SAFETY: only copies of values' bytes leave the isolate.
        isolate: unsafe { Isolate::new(program, mailbox.clone()) },
        mailbox,
        is_busy: Cell::new(false),
        text: RefCell::default(),
        failure: RefCell::default(),
    }));
    // SAFETY: the module's contract; the instance has just been made.
    let instance = unsafe {
        made.write(instance);
        &*instance
    };
    instance.run(Context::start_script).err().unwrap_or(Status::Ok)
}

/// Calls a PHP function. `result` may be null.
pub unsafe fn call<R: Returned, const N: usize>(
    instance: *const Instance,
    name: &'static str,
    arguments: [Argument; N],
    result: *mut R,
) -> Status {
    // SAFETY: the module's contract.
    let Some(instance) = (unsafe { idle(instance) }) else { return Status::Misuse };
    let outcome = instance.run(move |cx| {
        // SAFETY: the module's contract; this runs before the call returns.
        let arguments: Result<Arr> = arguments.iter().map(|argument| unsafe { argument.value(cx) }).collect();
        let returned: Value = Callable::function(cx, &name.into(), None)?.call_with(cx, arguments?)?;
        Ok(R::copied(&returned))
    });
    let (copy, text) = match outcome {
        Ok(returned) => returned,
        Err(status) => return status,
    };
    // The bytes stay where they are. Those of the last result may have been an argument until now.
    instance.text.replace(text);
    if !result.is_null() {
        // SAFETY: the module's contract.
        unsafe { result.write(copy) };
    }
    Status::Ok
}

/// Why the last call failed.
pub unsafe fn error(instance: *const Instance) -> *const Error {
    // SAFETY: the module's contract.
    unsafe { idle(instance) }.map_or(std::ptr::null(), |instance| instance.failure.borrow().for_host())
}

/// Ends the script as PHP does, unless it is over, and frees the isolate.
pub unsafe fn destroy(pointer: *mut Instance) -> Status {
    // SAFETY: the module's contract.
    let Some(instance) = (unsafe { idle(pointer) }) else {
        return if pointer.is_null() { Status::Ok } else { Status::Misuse };
    };
    instance.mailbox.log_fatal_errors();
    let status = instance.run(|cx| Ok(cx.shut_down())).err().filter(|&status| status == Status::Fatal);
    // SAFETY: `create` made it, and the host gives it up.
    drop(unsafe { Box::from_raw(pointer) });
    thread::remove_isolate();
    status.unwrap_or(Status::Ok)
}

unsafe fn idle<'a>(instance: *const Instance) -> Option<&'a Instance> {
    // SAFETY: the module's contract. A reference is made only on the instance's own thread.
    unsafe {
        (!instance.is_null() && (*instance).thread == thread::id() && !(*instance).is_busy.get()).then(|| &*instance)
    }
}

impl Instance {
    /// Runs `body`, and the forks that it leaves, to their end. Its result holds no PHP value.
    fn run<T: 'static>(&self, body: impl FnOnce(&Context) -> Result<T> + 'static) -> std::result::Result<T, Status> {
        if self.isolate.is_over() {
            return Err(Status::Ended);
        }
        self.is_busy.set(true);
        let outcome = RefCell::new(None);
        // A fork that is halted drops nothing, so it must own nothing.
        let place = &raw const outcome;
        let started = self.isolate.start(move |cx| {
            let finished = cx.run_for_host(body);
            // SAFETY: `run` waits until this is written, or until the script is over and so gives nothing.
            finished.into_iter().for_each(|finished| drop(unsafe { &*place }.replace(Some(finished))));
        });
        if started.is_ok() {
            self.isolate.wait_until(|| {
                self.mailbox.deliver();
                outcome.borrow().is_some()
            });
            // Requests that nobody waits for are sent now.
            _ = tine_fibers::finish_forks();
        }
        self.mailbox.deliver();
        self.is_busy.set(false);
        let (status, failure) = match (started, outcome.take()) {
            (_, Some(Ok(result))) => return Ok(result),
            (_, Some(Err(exception))) => (Status::Exception, exception),
            (Ok(()), None) => self.mailbox.ending(),
            (Err(cause), None) => (Status::Exception, Failure::new(b"Error", cause.to_string().as_bytes(), None, 0)),
        };
        self.failure.replace(failure);
        Err(status)
    }
}

impl Context {
    /// `None` if the script is over.
    fn run_for_host<T>(&self, body: impl FnOnce(&Context) -> Result<T>) -> Option<std::result::Result<T, Failure>> {
        if let Some(seconds) = self.deadline().and_then(|_| self.ini("max_execution_time")) {
            self.set_ini("max_execution_time", seconds);
        }
        let result = body(self);
        let finish = || {
            let outcome = match self.settle().and(result) {
                Ok(result) => Ok(result),
                Err(_) => Err(Failure::of_exception(&self.catch()?)),
            };
            self.at(At::INTERNAL).settle()?;
            self.finish_forks()?;
            self.report_lost_exceptions()?;
            _ = self.write_out();
            Result::Ok(outcome)
        };
        let outcome = if self.is_over() { None } else { finish().inspect_err(|_| self.end_abruptly()).ok() };
        outcome.filter(|_| !self.is_over())
    }
}
