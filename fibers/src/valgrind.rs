//! Tells valgrind where the stacks are, so that it takes a switch for what it is. Without valgrind this does nothing.

use std::ops::Range;

const RUNNING_ON_VALGRIND: usize = 0x1001;
const STACK_REGISTER: usize = 0x1501;
const STACK_DEREGISTER: usize = 0x1502;
const MAKE_MEM_DEFINED: usize = 0x4d43_0002;

pub(crate) fn is_watching() -> bool {
    request([RUNNING_ON_VALGRIND, 0, 0, 0, 0, 0]).is_some()
}

/// Makes valgrind forget the frames that have been popped there, since the next stack may start lower.
pub(crate) fn mark_zeroed(start: usize, length: usize) {
    request([MAKE_MEM_DEFINED, start, length, 0, 0, 0]);
}

/// Known to valgrind until it is dropped.
pub(crate) struct KnownStack(usize);

impl KnownStack {
    /// `None` without valgrind.
    pub fn new(stack: Range<usize>) -> Option<Self> {
        request([STACK_REGISTER, stack.start, stack.end - 1, 0, 0, 0]).map(Self)
    }
}

impl Drop for KnownStack {
    fn drop(&mut self) {
        request([STACK_DEREGISTER, self.0, 0, 0, 0, 0]);
    }
}

#[cfg(target_arch = "x86_64")]
fn request(words: [usize; 6]) -> Option<usize> {
    let mut answer = usize::MAX;
    // SAFETY: a processor turns `rdi` full circle twice and changes only flags; valgrind reads the six words.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") words.as_ptr(), inout("rdx") answer, options(nostack),
        );
    }
    Some(answer).filter(|&answer| answer != usize::MAX)
}

#[cfg(not(target_arch = "x86_64"))]
fn request(_: [usize; 6]) -> Option<usize> {
    None
}
