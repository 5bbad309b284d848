//! A context with a heap and forks of its own, of which a thread can run many: a request, or a library's instance.
//!
//! Its heap is the current one whenever one of its forks runs. When the script ends, the forks that wait are unwound,
//! native state is dropped, and the heap is released whole. A fork that passes a limit is halted where it stands.
//!
//! # Invariant
//! No PHP value of an isolate is kept outside it: in a static, a thread-local, [`worker_state`], its [`Host`], or a
//! [background](tine_fibers::Builder::background) fork (use [`attached`](tine_fibers::Builder::attached)).

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::io;
use std::ptr::{self, NonNull};
use std::rc::Rc;

use tine_fibers::Group;

use super::limits;
use super::states::States;
use super::surroundings::{self, Surroundings};
use super::switch::Stage;
use crate::alloc::{self, Heap};
use crate::{At, Context, Program, Throw};

/// What an isolate has in place of a process's streams and settings. To wait, use [`Context::waiting_alone`].
pub trait Host: Any {
    /// For `php_sapi_name`.
    fn name(&self) -> &'static str {
        "embed"
    }

    /// The `php.ini` settings, in place of the program's. The last of a name counts. Those that take effect through
    /// [`Context::set_ini`] are for the host to set.
    fn settings(&self) -> &'static [(&'static str, &'static str)];

    /// Output that has been flushed, which may be empty. An error ends the script.
    fn write(&self, cx: &Context, bytes: &[u8]) -> io::Result<()>;

    /// The last of the output. It may be called again, with what was printed afterwards.
    fn finish(&self, cx: &Context, rest: Vec<u8>);

    /// A diagnostic that no handler took, with PHP's label for it, or a line from `error_log`, labelled `Log`.
    fn report(&self, cx: &Context, label: &str, message: &[u8], place: Option<(&[u8], i64)>);

    /// What `php://input` reads.
    fn input(&self) -> &[u8] {
        &[]
    }

    /// Whether other scripts wait for the thread while this one holds it.
    fn shares_thread(&self) -> bool {
        false
    }

    /// Whether a write has failed.
    fn is_aborted(&self) -> bool {
        false
    }
}

pub(super) struct Shell {
    pub group: Group,
    heap: Heap,
    host: Rc<dyn Host>,
    /// From `Rc::into_raw`.
    context: Cell<*const Context>,
    /// The fork that runs the script has waited, and so is counted in the group.
    has_waited: Cell<bool>,
    has_halted: Cell<bool>,
    /// Set once the script has changed them.
    pub surroundings: RefCell<Option<Rc<Surroundings>>>,
    kept: RefCell<Vec<Box<dyn Any>>>,
}

/// Dropping it ends the script without running more PHP code, and may wait for its forks to unwind.
pub struct Isolate(NonNull<Shell>);

fn switch(shell: *const ()) {
    // SAFETY: a shell outlives its group's members, and the module's invariant keeps values in their heap.
    unsafe {
        let shell = shell.cast::<Shell>().as_ref();
        surroundings::switch_to(shell.and_then(|shell| shell.surroundings.borrow().clone()));
        alloc::switch_to(shell.map_or(ptr::null(), |shell| &shell.heap));
        limits::make_current(shell.map_or(ptr::null(), |shell| shell.context.get()));
    }
}

impl Isolate {
    /// # Safety
    /// The host and all that is run in the isolate keep the module's invariant, and do not keep the context.
    pub unsafe fn new(program: &'static Program, host: Rc<dyn Host>) -> Isolate {
        let place = Box::leak(Box::<Shell>::new_uninit());
        let group = Group::new(switch, place.as_ptr().cast());
        let (context, has_waited, has_halted) = (Cell::new(ptr::null()), Cell::new(false), Cell::new(false));
        let (surroundings, kept) = Default::default();
        let shell: &'static Shell =
            place.write(Shell { group, heap: Heap::new(), host, context, has_waited, has_halted, surroundings, kept });
        // SAFETY: the heap is in its box, and the context is dropped while it is current.
        unsafe {
            let outer = alloc::switch_to(&shell.heap);
            shell.context.set(Rc::into_raw(Context::in_shell(program, Some(shell))));
            alloc::switch_to(outer);
        }
        Isolate(shell.into())
    }

    fn parts(&self) -> (&Shell, &Context) {
        // SAFETY: both live until `drop`.
        unsafe { (self.0.as_ref(), &*self.0.as_ref().context.get()) }
    }

    /// Runs `body` in a fork of the isolate, at once, until it first waits or ends. If it ends the script, with
    /// [`Context::run_script`] or [`Context::shut_down`], nothing more can be started.
    pub fn start(&self, body: impl FnOnce(&Context) + 'static) -> tine_fibers::Result<()> {
        let (shell, cx) = self.parts();
        if self.is_over() {
            return Err(tine_fibers::Error::Abandoned);
        }
        limits::start_turn();
        shell.has_waited.set(false);
        // SAFETY: `drop` waits for the group to be empty.
        let started = unsafe {
            shell.group.fork(move || {
                cx.frames.0.set(ptr::null());
                cx.at(At::INTERNAL).flow.begin(0);
                body(cx);
            })
        };
        shell.has_waited.set(true);
        started.map(drop)
    }

    /// Whether the script has ended, in whatever way.
    pub fn is_over(&self) -> bool {
        self.parts().1.is_over()
    }

    /// Whether a fork was stopped where it stood, so that the Rust buffers of the built-ins on its stack are lost.
    pub fn has_halted(&self) -> bool {
        self.parts().0.has_halted.get()
    }

    /// Waits until the script is over or `is_done`, and applies the time limit meanwhile. `is_done` is asked again
    /// whenever a fork ends, and after [`Context::notify_owner`].
    pub fn wait_until(&self, is_done: impl Fn() -> bool) {
        let (shell, cx) = self.parts();
        while !self.is_over() && !is_done() {
            let waited = tine_fibers::shield(|| shell.group.wait_for_change(cx.deadline()));
            if waited.is_ok() || self.is_over() || !cx.time_is_up() {
                continue;
            }
            if shell.group.is_held() {
                // That fork looks at the clock when it goes on.
                _ = tine_fibers::shield(tine_fibers::yield_now);
                continue;
            }
            // SAFETY: `drop` waits for the group to be empty.
            let interrupted = unsafe {
                shell.group.fork(|| {
                    cx.flow.begin(0);
                    cx.report_time_limit();
                    cx.end_abruptly();
                })
            };
            if interrupted.is_err() {
                shell.end(cx);
            }
        }
    }
}

impl Drop for Isolate {
    fn drop(&mut self) {
        let (shell, cx) = self.parts();
        if !self.is_over() {
            shell.end(cx);
        }
        while !shell.group.is_empty() {
            _ = tine_fibers::shield(|| shell.group.wait_for_change(None));
        }
        let context = shell.context.get();
        // SAFETY: no fork is left, so the other counts of the context are on stacks that never run again, or in
        // values. Those hold only `Fiber`s that are not started, which give theirs up when their state is dropped.
        unsafe {
            shell
                .group
                .within(|| {
                    let owner = std::mem::ManuallyDrop::new(Rc::from_raw(context));
                    let has_stacks = Rc::strong_count(&owner) > 1 || shell.has_halted.get();
                    limits::make_current(ptr::null());
                    alloc::set_limit(None);
                    context.read().dismantle(&shell.heap);
                    (1..Rc::strong_count(&owner)).for_each(|_| Rc::decrement_strong_count(context));
                    drop(Rc::from_raw(context.cast::<std::mem::ManuallyDrop<Context>>()));
                    has_stacks
                })
                .then(|| shell.group.discard_stacks());
            drop(Box::from_raw(self.0.as_ptr()));
        }
    }
}

impl Shell {
    /// Asked by the fork that runs the script.
    pub fn has_other_forks(&self) -> bool {
        self.group.unfinished() > usize::from(self.has_waited.get())
    }

    pub fn finish_forks(&self) -> tine_fibers::Result<()> {
        while self.has_other_forks() {
            self.group.wait_for_change(None)?;
        }
        Ok(())
    }

    /// The running fork takes over the end of the script. The others run no more PHP code.
    pub fn begin_end(&self) {
        self.group.freeze_others();
    }

    pub fn end(&self, cx: &Context) {
        if !self.group.is_empty() {
            // SAFETY: this forks nothing.
            unsafe { self.group.within(|| cx.objects.get().cancel_all_destructors()) };
        }
        cx.flow.stage.set(Stage::Over);
        self.group.cancel();
        self.group.notify();
    }
}

impl Context {
    /// The host, if this is an isolate's context.
    #[inline]
    pub fn host(&self) -> Option<&dyn Host> {
        self.shell.map(|shell| &*shell.host)
    }

    /// The host, if it is a `T`.
    pub fn host_as<T: Host>(&self) -> Option<&T> {
        (self.host()? as &dyn Any).downcast_ref()
    }

    /// Whether a fatal error, an uncaught exception or a limit has ended the script.
    pub fn has_failed(&self) -> bool {
        self.flow.has_failed.get()
    }

    /// Drops `guard` after all of the context's values, which may point into what it guards. On the command line that
    /// is never.
    pub fn keep_to_the_end(&self, guard: impl Any) {
        match self.shell {
            Some(shell) => shell.kept.borrow_mut().push(Box::new(guard)),
            None => std::mem::forget(guard),
        }
    }

    /// Has [`Isolate::wait_until`] look at its condition and at the time limit again.
    pub fn notify_owner(&self) {
        self.shell.inspect(|shell| shell.group.notify());
    }

    /// Whether an isolate's script has ended, so that what still runs is only being unwound.
    pub(super) fn is_over(&self) -> bool {
        self.flow.stage.get() == Stage::Over
    }

    /// Ends an isolate's script for the exit or fatal error that is pending.
    pub(super) fn end_abruptly(&self) {
        if !self.is_over() {
            self.shell.inspect(|shell| shell.begin_end());
            tine_fibers::shield(|| {
                self.conclude(Err(Throw));
                self.shut_down()
            });
        }
    }

    /// Stops the running fork of an isolate for good.
    #[cold]
    pub(super) fn halt(&self) -> ! {
        self.shell.inspect(|shell| shell.has_halted.set(true));
        tine_fibers::halt()
    }
}

thread_local!(static WORKER_STATES: Cell<Option<&'static States>> = const { Cell::new(None) });

/// # Safety
/// The thread has no context, and nothing else refers to a [`worker_state`].
pub(super) unsafe fn drop_worker_states() {
    // SAFETY: it is a leaked box.
    drop(WORKER_STATES.take().map(|states| unsafe { Box::from_raw(ptr::from_ref(states).cast_mut()) }));
}

/// This thread's one `T`, made on first use and outliving every context: where a library keeps what outlives a request, such as
/// a pool of connections. It must hold no PHP value.
pub fn worker_state<T: Default + 'static>() -> &'static T {
    let states = WORKER_STATES.get().unwrap_or_else(|| Box::leak(Box::default()));
    WORKER_STATES.set(Some(states));
    states.get().unwrap_or_else(|| states.add())
}
