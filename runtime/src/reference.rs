//! PHP references: a counted cell that several slots share.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use crate::counted::{self, Count};
use crate::{Lent, Property, Tag, Value, alloc};

/// A shared cell. It never holds another Ref; in a symbol table it may hold Undef.
#[repr(transparent)]
pub struct Ref(NonNull<Block>);

#[repr(C)]
struct Block {
    count: Count,
    /// One more than its position in `WATCHED`, or 0.
    watched: Cell<u32>,
    guards: Link,
    value: UnsafeCell<Value>,
}

/// The start, or the rest, of a list whose nodes the block owns.
type Link = Cell<Option<NonNull<Guard>>>;

/// A typed property that shares a reference, in so many objects.
struct Guard {
    property: &'static Property,
    holders: Cell<usize>,
    next: Link,
}

/// A block, and the address of the object table of its context.
type Watched = (NonNull<Block>, usize);

thread_local! {
    /// The live references that may close a cycle of arrays.
    static WATCHED: ManuallyDrop<RefCell<Vec<Watched>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

/// The watched references of one context.
pub(crate) fn watched(owner: usize) -> Vec<Lent<Ref>> {
    WATCHED
        .with(|all| all.borrow().iter().filter(|it| it.1 == owner).map(|&(block, _)| Lent::new(Ref(block))).collect())
}

/// For a context whose references are about to go with its heap.
pub(crate) fn stop_watching_all(owner: usize) {
    for cell in watched(owner) {
        stop_watching(cell.block().watched.get());
    }
}

/// For a thread that ends.
pub(crate) fn shrink_watched() {
    WATCHED.with(|all| all.borrow_mut().shrink_to_fit());
}

#[cold]
fn stop_watching(number: u32) {
    WATCHED.with(|all| {
        let (mut all, position) = (all.borrow_mut(), number as usize - 1);
        all.swap_remove(position);
        // SAFETY: the list holds only live blocks.
        all.get(position).inspect(|(moved, _)| unsafe { moved.as_ref() }.watched.set(number));
    });
}

impl Ref {
    /// Makes it known to the cycle collector for as long as it lives. Gives how many are.
    pub(crate) fn watch(&self, owner: usize) -> usize {
        WATCHED.with(|all| {
            let mut all = all.borrow_mut();
            if !self.is_watched()
                && let Ok(number) = u32::try_from(all.len() + 1)
            {
                all.push((self.0, owner));
                self.block().watched.set(number);
            }
            all.len()
        })
    }

    pub(crate) fn is_watched(&self) -> bool {
        self.block().watched.get() != 0
    }

    #[inline]
    pub fn new(value: Value) -> Ref {
        debug_assert!(!value.is_reference());
        let block = alloc::allocate(size_of::<Block>()).cast();
        // SAFETY: the block is fresh and large enough.
        unsafe {
            block.write(Block {
                count: Count::one(),
                watched: Cell::new(0),
                guards: Cell::new(None),
                value: UnsafeCell::new(value),
            })
        };
        Ref(block)
    }

    #[inline(always)]
    fn block(&self) -> &Block {
        // SAFETY: our reference keeps the block alive.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub fn count(&self) -> &Count {
        &self.block().count
    }

    #[inline(always)]
    pub fn get(&self) -> Value {
        self.peek().clone()
    }

    /// Borrows the value. The borrow must end before anything can write the cell, so before any user code runs.
    #[inline(always)]
    pub fn peek(&self) -> &Value {
        // SAFETY: the cell is initialised, and nobody holds a borrow across a write.
        unsafe { &*self.as_ptr() }
    }

    /// The cell's address, for changes in place, under the same rule as [`Ref::peek`].
    #[inline(always)]
    pub fn as_ptr(&self) -> *mut Value {
        self.block().value.get()
    }

    /// Stores `value` without consulting the guards, and returns the old one.
    #[inline(always)]
    pub fn replace(&self, value: Value) -> Value {
        debug_assert!(!value.is_reference());
        // SAFETY: as for `peek`.
        unsafe { self.as_ptr().replace(value) }
    }

    /// Stores `value` without consulting the guards.
    #[inline(always)]
    pub fn set(&self, value: Value) {
        drop(self.replace(value));
    }

    #[inline(always)]
    pub fn is_guarded(&self) -> bool {
        self.block().guards.get().is_some()
    }

    /// Each link of the list, with the node that it leads to. The borrows end before the list next changes.
    fn links(&self) -> impl Iterator<Item = (&Link, Option<&Guard>)> {
        fn followed(link: &Link) -> (&Link, Option<&Guard>) {
            // SAFETY: a node lives until it is unlinked.
            (link, link.get().map(|node| unsafe { node.as_ref() }))
        }
        std::iter::successors(Some(followed(&self.block().guards)), |&(_, node)| Some(followed(&node?.next)))
    }

    /// The link that leads to this property's node, or else the last.
    fn link_to(&self, property: &Property) -> (&Link, Option<&Guard>) {
        let found = self.links().find(|(_, node)| node.is_none_or(|node| std::ptr::eq(node.property, property)));
        found.expect("the last link leads nowhere")
    }

    /// The typed properties whose types writes must satisfy. They may change meanwhile.
    pub fn guards(&self) -> impl Iterator<Item = &'static Property> {
        (0..).map_while(|index| Some(self.links().nth(index)?.1?.property))
    }

    /// One more slot of this property holds the reference.
    pub fn add_guard(&self, property: &'static Property) {
        match self.link_to(property) {
            _ if !property.hint.is_declared() => {}
            (_, Some(node)) => node.holders.update(|holders| holders + 1),
            (link, None) => {
                let node = alloc::allocate(size_of::<Guard>()).cast();
                // SAFETY: the block is fresh and large enough.
                unsafe { node.write(Guard { property, holders: Cell::new(1), next: Cell::new(None) }) };
                link.set(Some(node));
            }
        }
    }

    /// One fewer does.
    pub fn remove_guard(&self, property: &Property) {
        match self.link_to(property) {
            (_, Some(node)) if node.holders.get() > 1 => node.holders.update(|holders| holders - 1),
            (link, _) => unlink(link),
        }
    }

    #[inline(always)]
    pub fn same(&self, other: &Ref) -> bool {
        self.0 == other.0
    }
}

/// Frees the node that `link` leads to, if any.
#[cold]
fn unlink(link: &Link) {
    if let Some(node) = link.get() {
        // SAFETY: only `link` leads to the node, which `add_guard` has made.
        unsafe {
            link.set(node.as_ref().next.get());
            alloc::free(node.cast(), size_of::<Guard>());
        }
    }
}

/// # Safety
/// `block` is a Ref's, and its last reference is gone.
pub(crate) unsafe fn free(block: NonNull<Count>, mut release: impl FnMut(Value)) {
    // SAFETY: the caller's contract.
    unsafe {
        let contents = block.cast::<Block>().read();
        if contents.watched.get() != 0 {
            stop_watching(contents.watched.get());
        }
        while contents.guards.get().is_some() {
            unlink(&contents.guards);
        }
        alloc::free(block.cast(), size_of::<Block>());
        release(contents.value.into_inner());
    }
}

impl Clone for Ref {
    #[inline(always)]
    fn clone(&self) -> Ref {
        self.count().retain();
        Ref(self.0)
    }
}

impl Drop for Ref {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: we own one reference.
        unsafe { counted::release(Tag::Ref, self.0.cast()) };
    }
}
