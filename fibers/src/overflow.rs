//! Turns a fault in a stack's guard into a message that names the fiber.

use std::io::{Cursor, Write};
use std::sync::{Once, OnceLock};
use std::{mem, ptr};

use libc::{c_int, c_void, siginfo_t};

use crate::stack::{MIN_GUARD_SIZE, RED_ZONE};
use crate::thread::thread;

static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

static INSTALL: Once = Once::new();

/// For a library in a foreign process: installs no handler of `SIGSEGV`, so a stack overflow is a plain fault.
/// Call it before the first fork or fiber.
pub fn leave_signals_alone() {
    INSTALL.call_once(|| ());
}

/// The handler runs on the alternate signal stack that Rust gives its threads.
pub(crate) fn install_handler() {
    // SAFETY: all zeroes is a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` asks for.
    INSTALL.call_once(|| unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(libc::SIGSEGV, ptr::null(), &mut action);
        PREVIOUS.get_or_init(|| action);
        action.sa_sigaction = on_fault as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGSEGV, &action, ptr::null_mut());
    });
}

extern "C" fn on_fault(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let thread = thread();
    let bottom = thread.stack_limit.get().wrapping_sub(RED_ZONE);
    // SAFETY: the kernel passes a valid `siginfo_t`.
    let address = unsafe { (*info).si_addr() }.addr();
    let on_pooled_stack = thread.stack_limit.get() != thread.own_stack_limit.get();
    if on_pooled_stack && (1..=MIN_GUARD_SIZE).contains(&bottom.wrapping_sub(address)) {
        report();
    }
    let previous = PREVIOUS.get().expect("saved before the handler was installed");
    // SAFETY: the previous handler is called with the signature its flags declare.
    unsafe {
        match previous.sa_sigaction {
            libc::SIG_DFL | libc::SIG_IGN => {
                libc::sigaction(signal, previous, ptr::null_mut());
                libc::raise(signal);
            }
            handler if previous.sa_flags & libc::SA_SIGINFO != 0 => {
                mem::transmute::<usize, extern "C" fn(c_int, *mut siginfo_t, *mut c_void)>(handler)(
                    signal, info, context,
                );
            }
            handler => mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal),
        }
    }
}

/// Allocates nothing and takes no lock.
fn report() -> ! {
    let thread = thread();
    let mut buffer = [0; 512];
    let mut text = Cursor::new(&mut buffer[..]);
    _ = write!(text, "\nstack overflow in");
    // SAFETY: a running `Fiber` is borrowed by its `resume` call.
    if let Some(fiber) = unsafe { thread.fiber.get().as_ref() } {
        _ = write!(text, " the Fiber created at {}", fiber.origin);
    } else if let Some(fork) = thread.fork.get() {
        _ = write!(text, " fork {}", fork.job.get());
        if let Some(name) = fork.name.get() {
            _ = write!(text, " {name:?}");
        }
        if let Some(place) = fork.origin.get() {
            _ = write!(text, " (forked at {place})");
        }
    } else {
        _ = write!(text, " a segment of the main flow");
    }
    _ = writeln!(text, "; recurse through on_new_stack, or raise the size with configure_stacks");
    let length = text.position() as usize;
    // SAFETY: `length` bytes of the buffer were written.
    unsafe { libc::write(libc::STDERR_FILENO, buffer.as_ptr().cast(), length) };
    std::process::abort()
}
