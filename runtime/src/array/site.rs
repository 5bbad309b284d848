//! What a place in the code remembers about the literal key that it uses, since records are mostly laid out alike.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32};

use super::shapes::Transition;

/// One that is used for writing is used with one key only. All that it holds is a guess, which is checked at each use.
#[derive(Default)]
pub struct Site {
    position: AtomicU32,
    added: AtomicPtr<Transition>,
}

impl Site {
    pub const fn new() -> Site {
        Site { position: AtomicU32::new(0), added: AtomicPtr::new(std::ptr::null_mut()) }
    }

    /// Where the key was last found.
    #[inline(always)]
    pub(super) fn position(&self) -> usize {
        self.position.load(Relaxed) as usize
    }

    #[inline(always)]
    pub(super) fn found_at(&self, position: usize) {
        self.position.store(position as u32, Relaxed);
    }

    /// What adding the key last did.
    #[inline(always)]
    pub(super) fn transition(&self) -> Option<&'static Transition> {
        // SAFETY: only `added_by` stores a pointer, of a transition that is never freed or written.
        unsafe { self.added.load(Acquire).as_ref() }
    }

    pub(super) fn added_by(&self, transition: &'static Transition) {
        self.added.store(std::ptr::from_ref(transition).cast_mut(), Release);
    }
}
