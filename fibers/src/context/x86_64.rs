//! A switch made of a plain jump.
//!
//! corosensei pairs `call` with `ret`. That is ideal when a coroutine suspends from its outermost function, but from
//! any deeper frame it costs two mispredicted returns. Fibers nearly always wait inside a call, and mostly inside the
//! same one as the next fiber to run, so leaving the return predictor alone makes such a switch three times faster.
//!
//! The side that is not running looks like this:
//!
//! ```text
//! | its frames     |
//! | saved rbp      |
//! | saved rbx      |
//! | resume address |  <- Context::other_side
//! ```
//!
//! All other registers are declared clobbered, so the compiler saves only those that are live. A new stack holds
//! just a resume address, that of `enter`.

use std::arch::{asm, naked_asm};
use std::cell::Cell;
use std::ops::Range;
use std::ptr;

use super::{Message, serve};

#[repr(transparent)]
pub(crate) struct Context {
    /// The coroutine's stack pointer while it is suspended, and its resumer's while it runs.
    other_side: Cell<*mut usize>,
}

impl Context {
    pub const fn new() -> Self {
        Self { other_side: Cell::new(ptr::null_mut()) }
    }

    /// # Safety
    /// `stack` must be writable, guarded, 16-byte aligned and used for nothing else. `self` must not move again.
    pub unsafe fn attach(&self, stack: Range<usize>) {
        let resume_address = ptr::with_exposed_provenance_mut::<usize>(stack.end - size_of::<usize>());
        // SAFETY: it is the top word of the stack.
        unsafe { resume_address.write(enter as *const () as usize) };
        self.other_side.set(resume_address);
    }

    /// # Safety
    /// The coroutine must be attached and suspended, and `message` must be what it expects.
    #[inline(always)]
    pub unsafe fn resume(&self, mut message: Message) -> Message {
        // SAFETY: the other side is laid out as drawn above, and is continued with rbx, rbp and rsp as it left them.
        unsafe {
            asm!(
                "push rbp",
                "push rbx",
                "lea rax, [rip + 2f]",
                "push rax",
                "mov rax, [rsi]",
                "mov [rsi], rsp",
                "mov rsp, rax",
                "pop rax",
                "jmp rax",
                "2:",
                "pop rbx",
                "pop rbp",
                inlateout("rdi") message,
                in("rsi") self,
                lateout("r12") _, lateout("r13") _, lateout("r14") _, lateout("r15") _,
                clobber_abi("sysv64"),
            );
        }
        message
    }

    /// # Safety
    /// The caller must be running inside this coroutine.
    #[inline(always)]
    pub unsafe fn suspend(&self, message: Message) -> Message {
        // SAFETY: the switch is its own inverse.
        unsafe { self.resume(message) }
    }
}

/// The bottom frame of every coroutine. The switch has left `serve`'s arguments in rdi and rsi.
#[unsafe(naked)]
unsafe extern "C" fn enter() -> ! {
    naked_asm!(
        ".cfi_startproc",
        // Lets debuggers accept a caller at a lower address.
        ".cfi_signal_frame",
        "mov rbx, rsi",
        "xor ebp, ebp",
        // Backtraces go on into the resumer, whose frame begins at `[rbx] + 24`:
        // DW_CFA_def_cfa_expression, 5 bytes: DW_OP_breg3 0, DW_OP_deref, DW_OP_plus_uconst 24.
        ".cfi_escape 0x0f, 5, 0x73, 0, 0x06, 0x23, 24",
        ".cfi_offset rbp, -8",
        ".cfi_offset rbx, -16",
        ".cfi_offset rip, -24",
        "call {serve}",
        "ud2",
        ".cfi_endproc",
        serve = sym serve,
    )
}
