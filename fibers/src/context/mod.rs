//! Switching between stacks.
//!
//! A `Context` is a coroutine whose body is [`serve`]. `resume` enters it and `suspend` goes back to the resumer,
//! each carrying one word. `suspend` may be called on a stack that the coroutine has itself switched to; that stack
//! is then where the next `resume` continues.

#[cfg_attr(all(target_arch = "x86_64", not(feature = "portable-switch")), path = "x86_64.rs")]
#[cfg_attr(any(not(target_arch = "x86_64"), feature = "portable-switch"), path = "portable.rs")]
mod switch;

pub(crate) use switch::Context;

/// The word that crosses a switch. From the coroutine, null means that its job has ended.
pub(crate) type Message = *mut ();

/// What a message to a coroutine without a job points to. It is called with that message, and must not unwind.
pub(crate) type JobEntry = unsafe fn(Message);

extern "C" fn serve(mut job: Message, context: &Context) -> ! {
    loop {
        // SAFETY: `resume`'s callers promise a `JobEntry`, and this is the coroutine's own stack.
        unsafe {
            (*job.cast::<JobEntry>())(job);
            job = context.suspend(std::ptr::null_mut());
        }
    }
}
