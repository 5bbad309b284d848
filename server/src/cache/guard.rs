//! Turns a write to a cached object, which faults, into a fatal error of its request.

use std::ops::Range;
use std::sync::OnceLock;
use std::{mem, ptr};

use libc::{c_int, c_void, siginfo_t};

static GUARDED: OnceLock<(Range<usize>, libc::sigaction)> = OnceLock::new();

pub fn catch_writes(view: Range<usize>) {
    // SAFETY: all zeroes is a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` asks for.
    GUARDED.get_or_init(|| unsafe {
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = mem::zeroed();
        action.sa_sigaction = on_fault as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGSEGV, &action, &mut previous);
        (view, previous)
    });
}

extern "C" fn refuse() -> ! {
    tine_runtime::engine::limits::abort_script("Cannot modify an object from the instance cache; clone it first");
    std::process::abort()
}

extern "C" fn on_fault(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let Some((view, previous)) = GUARDED.get() else { return };
    // SAFETY: the kernel passes a valid `siginfo_t` and `ucontext_t`.
    unsafe {
        if !(view.contains(&(*info).si_addr().addr())
            && continue_in(&mut *context.cast(), refuse as *const () as usize))
        {
            // The fault happens again, for the handler that was there before.
            libc::sigaction(signal, previous, ptr::null_mut());
        }
    }
}

/// Makes the interrupted code call `function`, on its own stack and below its red zone.
#[allow(unused_variables, unreachable_code)]
fn continue_in(context: &mut libc::ucontext_t, function: usize) -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        let registers = &mut context.uc_mcontext.gregs;
        registers[libc::REG_RSP as usize] = ((registers[libc::REG_RSP as usize] - 256) & !15) - 8;
        registers[libc::REG_RIP as usize] = function as _;
        return true;
    }
    #[cfg(target_arch = "aarch64")]
    {
        context.uc_mcontext.pc = function as _;
        return true;
    }
    false
}
