//! Source positions, and the list of frames from which traces are taken.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr;

use crate::{Context, Function, Scope};

/// A source position as one immediate: the file's key (bits 33-63), its `strict_types` (bit 32), whether it
/// [`At::is_instruction`] (bit 31), and the line.
///
/// File key 0 is code that PHP itself would have written in C: built-ins and the prelude.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
#[repr(transparent)]
pub struct At(pub u64);

impl At {
    /// The position of a call made by a built-in or by the prelude.
    pub const INTERNAL: At = At(0);

    /// `file_key` is below 2^31.
    pub const fn new(file_key: u32, strict_types: bool, line: u32) -> At {
        At((file_key as u64) << 33 | (strict_types as u64) << 32 | line as u64)
    }

    pub const fn file_key(self) -> u32 {
        (self.0 >> 33) as u32
    }

    pub const fn is_strict(self) -> bool {
        self.0 >> 32 & 1 != 0
    }

    pub const fn line(self) -> u32 {
        self.of_call().0 as u32
    }

    const INSTRUCTION: u64 = 1 << 31;

    pub const fn of_instruction(self) -> At {
        At(self.0 | At::INSTRUCTION)
    }

    pub const fn of_call(self) -> At {
        At(self.0 & !At::INSTRUCTION)
    }

    /// Whether it is that of a call of a built-in which PHP compiles to an instruction, and so shows in no trace.
    pub const fn is_instruction(self) -> bool {
        self.0 & At::INSTRUCTION != 0
    }

    pub const fn is_internal(self) -> bool {
        self.file_key() == 0
    }
}

/// One call in a trace: `function` was called at `caller`.
#[derive(Clone, Copy)]
pub struct Call {
    pub caller: At,
    pub function: &'static Function,
}

/// A call in progress, on the native stack.
///
/// ```text
/// let frame = Frame::new(cx, caller, &FUNCTION);
/// let _linked = unsafe { frame.link(cx) };
/// ```
pub struct Frame {
    call: Call,
    outer: *const Frame,
}

impl Frame {
    #[inline(always)]
    pub fn new(cx: &Context, caller: At, function: &'static Function) -> Frame {
        Frame { call: Call { caller, function }, outer: cx.frames.0.get() }
    }

    /// Makes this the innermost frame until the guard is dropped.
    ///
    /// # Safety
    /// No frame was linked or unlinked since `new`, and guards are dropped, in reverse order of linking.
    #[inline(always)]
    pub unsafe fn link<'a>(&'a self, cx: &'a Context) -> Linked<'a> {
        cx.frames.0.set(self);
        Linked { list: &cx.frames, outer: self.outer, frame: PhantomData }
    }
}

/// Unlinks a [`Frame`] when dropped.
pub struct Linked<'a> {
    list: &'a FrameList,
    outer: *const Frame,
    frame: PhantomData<&'a Frame>,
}

impl Drop for Linked<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.list.0.set(self.outer);
    }
}

/// The innermost frame of the running fiber, or null. Every frame reachable from it is alive.
pub(crate) struct FrameList(pub(super) Cell<*const Frame>);

impl Default for FrameList {
    fn default() -> Self {
        FrameList(Cell::new(ptr::null()))
    }
}

impl FrameList {
    /// Innermost first. The iterator is used up before any frame is unlinked.
    pub(super) fn calls(&self) -> impl Iterator<Item = Call> + Clone {
        self.with_addresses().map(|(_, call)| call)
    }

    /// Identifies the call that is `depth` frames out, for as long as it lasts. The top level is 0.
    pub(super) fn address(&self, depth: usize) -> usize {
        self.with_addresses().nth(depth).map_or(0, |(address, _)| address)
    }

    pub(super) fn with_addresses(&self) -> impl Iterator<Item = (usize, Call)> + Clone {
        let mut next = self.0.get();
        std::iter::from_fn(move || {
            // SAFETY: linked frames are alive, by the contract of `Frame::link`.
            let frame = unsafe { next.as_ref() }?;
            Some((std::mem::replace(&mut next, frame.outer).addr(), frame.call))
        })
    }
}

impl Context {
    /// Records the position that warnings and errors will name.
    #[inline(always)]
    pub fn at(&self, at: At) -> &Context {
        self.position.set(at);
        self
    }

    /// The position last recorded by [`Context::at`].
    #[inline]
    pub fn position(&self) -> At {
        self.position.get()
    }

    /// The position to show to the user: inside a built-in or the prelude, that of the call into it.
    pub fn user_position(&self) -> At {
        let mut positions = std::iter::once(self.position()).chain(self.frames.calls().map(|call| call.caller));
        positions.find(|at| !at.is_internal()).unwrap_or(At::INTERNAL)
    }

    /// Runs `body` as a call of `function` made at `caller`: this is how a built-in that takes `cx` is called.
    /// It also records `caller` as the position.
    #[inline(always)]
    pub fn in_frame<T>(&self, caller: At, function: &'static Function, body: impl FnOnce() -> T) -> T {
        let frame = Frame::new(self.at(caller), caller, function);
        // SAFETY: the guard is dropped on return, after those made in `body`.
        let _linked = unsafe { frame.link(self) };
        body()
    }

    /// The innermost linked call that the user can see. In a built-in that takes `cx`, it is that built-in's.
    pub fn current_call(&self) -> Option<Call> {
        let is_helper = |class: &crate::Class| class.name.as_bytes().starts_with(b"__Tine");
        self.frames
            .calls()
            .find(|call| !call.function.name.starts_with("__tine_") && !call.function.class.is_some_and(is_helper))
    }

    /// The name of [`Context::current_call`]'s function.
    pub fn function_name(&self) -> String {
        self.current_call().map_or("Unknown".into(), |call| call.function.to_string())
    }

    /// The class of the innermost linked user function: the scope of the code that called into the prelude.
    pub fn calling_scope(&self) -> Scope {
        self.frames.calls().find(|call| !call.function.is_internal())?.function.class
    }
}
