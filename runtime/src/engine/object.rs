//! Objects, the table that numbers them, and the queue of those that wait for their destructor.
//!
//! ```text
//! count: i32 | id and flags: u32 | class | dynamic properties | table | slot 0 | slot 1 | ...
//! ```

use std::cell::{Cell, UnsafeCell};
use std::ptr::NonNull;

use super::callable::can_call;
use super::class::{scope_name, visibility_name};
use super::{collector, generator, weak};
use crate::counted::{self, Count};
use crate::{Arr, Class, Context, Function, Result, Slot, Tag, Value, alloc};

/// A counted handle of an object. Dropping one never runs user code: see [`Context::settle`].
#[repr(transparent)]
pub struct Obj(NonNull<Header>);

#[repr(C)]
struct Header {
    count: Count,
    id_and_flags: Cell<u32>,
    class: &'static Class,
    /// Keyed as an array is, so a numeric name is an int.
    dynamic: UnsafeCell<Option<Arr>>,
    /// Outlives its objects: see [`OwnedTable`].
    table: NonNull<ObjectTable>,
}

/// Its destructor has yet to run. Equal to `Class::DESTRUCTOR`.
pub(super) const DESTRUCTOR: u32 = 1;
/// A weak reference or a weak map knows it.
pub(super) const WEAKLY_HELD: u32 = 2;
/// Its slots hold a generator's state.
pub(super) const GENERATOR: u32 = 4;
const FLAG_BITS: u32 = 3;
const MAX_OBJECTS: usize = 1 << (32 - FLAG_BITS);

const fn size_with(slot_count: usize) -> usize {
    size_of::<Header>() + slot_count * size_of::<Slot>()
}

impl Obj {
    /// A new object whose slots are `slots`. Nothing else is done: see [`instantiate`](crate::instantiate).
    ///
    /// # Safety
    /// `N` is the class's slot count.
    #[inline(always)]
    pub unsafe fn with_slots<const N: usize>(cx: &Context, class: &'static Class, slots: [Value; N]) -> Obj {
        debug_assert_eq!(N, class.slot_count as usize);
        // SAFETY: the N slots are written at once.
        unsafe {
            let object = Obj::allocate(cx, class, N);
            object.0.add(1).cast::<[Value; N]>().write(slots);
            object
        }
    }

    /// A new object whose slots are `Undef`.
    pub fn blank(cx: &Context, class: &'static Class) -> Obj {
        let count = class.slot_count as usize;
        // SAFETY: all slots are written at once.
        unsafe {
            let object = Obj::allocate(cx, class, count);
            (0..count).for_each(|index| object.0.add(1).cast::<Value>().add(index).write(Value::UNDEF));
            object
        }
    }

    /// The caller fills the slots before anything else happens.
    #[inline(always)]
    unsafe fn allocate(cx: &Context, class: &'static Class, slot_count: usize) -> Obj {
        let table = cx.objects.get();
        let id = match table.first_free.get() {
            0 => table.grow(),
            id => id,
        };
        let block = alloc::allocate(size_with(slot_count)).cast::<Header>();
        table.first_free.set((table.entry(id).replace(block.as_ptr() as usize) >> 1) as u32);
        let id_and_flags = Cell::new(id << FLAG_BITS | class.flags & Class::DESTRUCTOR);
        let header = Header { count: Count::one(), id_and_flags, class, dynamic: None.into(), table: table.into() };
        // SAFETY: the block is fresh and large enough.
        unsafe { block.write(header) };
        Obj(block)
    }

    #[inline(always)]
    fn header(&self) -> &Header {
        // SAFETY: our reference keeps the block alive.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub fn count(&self) -> &Count {
        &self.header().count
    }

    /// `spl_object_id`.
    #[inline]
    pub fn id(&self) -> i64 {
        (self.header().id_and_flags.get() >> FLAG_BITS).into()
    }

    #[inline(always)]
    pub fn class(&self) -> &'static Class {
        self.header().class
    }

    #[inline(always)]
    pub fn same(&self, other: &Obj) -> bool {
        self.0 == other.0
    }

    #[inline(always)]
    pub fn slots(&self) -> &[Slot] {
        // SAFETY: that many slots follow the header.
        unsafe { std::slice::from_raw_parts(self.0.add(1).cast().as_ptr(), self.class().slot_count as usize) }
    }

    #[inline(always)]
    pub fn slot(&self, index: usize) -> &Slot {
        &self.slots()[index]
    }

    /// # Safety
    /// The class has more than `index` slots.
    #[inline(always)]
    pub unsafe fn slot_unchecked(&self, index: usize) -> &Slot {
        debug_assert!(index < self.slots().len());
        // SAFETY: the caller's contract.
        unsafe { self.0.add(1).cast::<Slot>().add(index).as_ref() }
    }

    /// The undeclared properties, keyed as an array is. The borrow must end before user code runs.
    #[inline]
    pub fn dynamic(&self) -> Option<&Arr> {
        // SAFETY: nobody holds a borrow across a write.
        unsafe { (*self.header().dynamic.get()).as_ref() }
    }

    /// Changes the undeclared properties. `change` must not reach this object.
    pub fn change_dynamic<T>(&self, change: impl FnOnce(&mut Arr) -> T) -> T {
        // SAFETY: no other borrow is live meanwhile.
        change(unsafe { (*self.header().dynamic.get()).get_or_insert_default() })
    }

    /// For when its constructor threw: PHP then never runs the destructor.
    #[inline]
    pub fn cancel_destructor(&self) {
        self.clear_flag(DESTRUCTOR);
    }

    #[inline(always)]
    pub(super) fn has_flag(&self, flags: u32) -> bool {
        self.header().id_and_flags.get() & flags != 0
    }

    #[inline]
    pub(super) fn set_flag(&self, flags: u32) {
        self.header().id_and_flags.update(|word| word | flags);
    }

    #[inline]
    pub(super) fn clear_flag(&self, flags: u32) {
        self.header().id_and_flags.update(|word| word & !flags);
    }

    #[inline(always)]
    pub(super) fn table(&self) -> &ObjectTable {
        // SAFETY: a table is leaked rather than freed before its objects.
        unsafe { self.header().table.as_ref() }
    }

    /// Releases everything that the object holds, in PHP's order.
    #[inline(always)]
    pub(super) fn empty(&self) {
        self.empty_into(drop);
    }

    #[inline(always)]
    fn empty_into(&self, mut release: impl FnMut(Value)) {
        if self.has_flag(WEAKLY_HELD) {
            weak::forget(self);
        }
        // SAFETY: no borrow is live while an object is emptied.
        if let Some(dynamic) = unsafe { (*self.header().dynamic.get()).take() } {
            release(dynamic.into());
        }
        for (index, slot) in self.slots().iter().enumerate() {
            if slot.peek().is_counted() {
                if slot.peek().is_reference() {
                    self.release_guard(index);
                }
                release(slot.replace(Value::UNDEF));
            }
        }
    }

    /// The reference in this slot, if any, is about to leave it, so its property's type no longer binds it.
    #[cold]
    pub(crate) fn release_guard(&self, index: usize) {
        if let Some(reference) = self.slot(index).peek().as_reference().filter(|it| it.is_guarded()) {
            self.class().property_at(index).inspect(|property| reference.remove_guard(property));
        }
    }

    /// `due` is set once a destructor is: the object's own, or that of something which it held.
    ///
    /// # Safety
    /// `block` is an object's, and its last reference is gone; the count still reads 1.
    #[inline(always)]
    pub(crate) unsafe fn free(block: NonNull<Count>, release: impl FnMut(Value), due: &Cell<Option<Queue>>) {
        let object = Obj(block.cast());
        if object.has_flag(DESTRUCTOR) {
            return due.set(Some(object.queue_destructor()));
        }
        let object = std::mem::ManuallyDrop::new(object);
        object.empty_into(release);
        if let Some(queue) = due.get() {
            // Its id is free only after those destructors.
            return queue.push(std::mem::ManuallyDrop::into_inner(object).into());
        }
        let (table, id) = (object.table(), object.id() as u32);
        table.entry(id).set((table.first_free.replace(id) as usize) << 1 | 1);
        // SAFETY: nothing refers to the block any more.
        unsafe { alloc::free(block.cast(), size_with(object.class().slot_count as usize)) };
    }

    #[cold]
    pub(super) fn queue_destructor(self) -> Queue {
        let queue = Queue(self.header().table);
        self.cancel_destructor();
        queue.add(Due::Destructor(self));
        queue
    }
}

impl Obj {
    pub(crate) fn is_generator(&self) -> bool {
        self.has_flag(GENERATOR)
    }

    pub(crate) fn freeze(&self, image: &mut crate::frozen::Image) -> usize {
        // SAFETY: the slots follow the header.
        let at = unsafe { image.block(self.0.as_ptr().cast(), 0, size_with(self.slots().len())) };
        if let Some(dynamic) = self.dynamic().map(|it| image.once(it.address(), |image| it.freeze(image))) {
            image.point(at + std::mem::offset_of!(Header, dynamic), dynamic);
        }
        image.slots(at + size_of::<Header>(), self.slots().iter().map(Slot::peek));
        at
    }

    /// Gives a frozen copy its id. It has no flags, and belongs to no table.
    ///
    /// # Safety
    /// `block` is a writable copy that [`Obj::freeze`] made.
    pub(crate) unsafe fn number_frozen(block: NonNull<u8>, id: u32) {
        // SAFETY: the caller's contract. Only freeing and weak references follow the pointer to the table.
        let header = unsafe { block.cast::<Header>().as_mut() };
        header.id_and_flags.set(id << FLAG_BITS);
        header.table = NonNull::dangling();
    }
}

enum Due {
    Destructor(Obj),
    /// It was given up after a destructor became due, and so goes only when that has run.
    Release(Value),
}

/// Where releases wait for [`Context::settle`]. It is used only while its table has objects.
#[derive(Clone, Copy)]
pub(crate) struct Queue(NonNull<ObjectTable>);

impl Queue {
    #[cold]
    #[inline(never)]
    pub(crate) fn push(self, value: Value) {
        self.add(Due::Release(value));
    }

    fn add(self, due: Due) {
        // SAFETY: the table is alive, and its queue is borrowed only for single operations.
        unsafe { (*self.0.as_ref().queue.get()).push(due) };
    }
}

impl Clone for Obj {
    #[inline(always)]
    fn clone(&self) -> Obj {
        self.count().retain();
        Obj(self.0)
    }
}

impl Drop for Obj {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: we own one reference.
        unsafe { counted::release(Tag::Obj, self.0.cast()) };
    }
}

pub(super) struct ObjectTable {
    /// The id freed last, or 0.
    first_free: Cell<u32>,
    /// By id: the object's address or, shifted left and with the low bit set, the next free id. Id 0 is never used.
    entries: UnsafeCell<Vec<Cell<usize>>>,
    /// In order, and empty unless a destructor is due.
    queue: UnsafeCell<Vec<Due>>,
    /// How much of the queue comes before the result of the call that has just returned.
    before_result: Cell<usize>,
    /// False if the compiler has seen that no object can have a destructor.
    has_destructors: bool,
    pub(super) collector: collector::Pacing,
    pub(super) weak: weak::Registry,
}

impl ObjectTable {
    #[inline(always)]
    fn entries(&self) -> &[Cell<usize>] {
        // SAFETY: only `grow` changes the vector, and no borrow lasts across it.
        unsafe { &*self.entries.get() }
    }

    /// `id` came from this table.
    #[inline(always)]
    fn entry(&self, id: u32) -> &Cell<usize> {
        debug_assert!((id as usize) < self.entries().len());
        // SAFETY: the table never shrinks.
        unsafe { self.entries().get_unchecked(id as usize) }
    }

    /// Above every id.
    pub(super) fn end(&self) -> usize {
        self.entries().len()
    }

    /// The live object with this id, without counting a reference.
    pub(super) fn peek(&self, id: usize) -> Option<crate::Lent<Obj>> {
        let entry = self.entries().get(id)?.get();
        NonNull::new(entry as *mut Header).filter(|_| entry & 1 == 0).map(|block| crate::Lent::new(Obj(block)))
    }

    pub(super) fn get(&self, id: usize) -> Option<Obj> {
        self.peek(id).map(|object| Obj::clone(&object))
    }

    /// Gives the first free id when there was none: every id is live, which is the moment to look for cycles.
    #[inline(never)]
    fn grow(&self) -> u32 {
        if self.collector.is_due(self.end()) {
            collector::collect(self);
            if self.first_free.get() != 0 {
                return self.first_free.get();
            }
        }
        let (start, end) = (self.end(), self.end() + 64);
        if end > MAX_OBJECTS {
            alloc::exhausted(size_of::<Header>());
        }
        let links = (start..end).map(|id| Cell::new(if id + 1 < end { (id + 1) << 1 | 1 } else { 1 }));
        // SAFETY: no borrow of the vector is live.
        unsafe { (*self.entries.get()).extend(links) };
        self.first_free.set(start as u32);
        start as u32
    }

    fn take_queue(&self) -> Vec<Due> {
        self.before_result.set(0);
        // SAFETY: the queue is borrowed only for single operations.
        unsafe { std::mem::take(&mut *self.queue.get()) }
    }

    pub(super) fn awaiting_destructor(&self) -> impl Iterator<Item = crate::Lent<Obj>> {
        let ids = 1..if self.has_destructors { self.end() } else { 1 };
        ids.filter_map(|id| self.peek(id)).filter(|object| object.has_flag(DESTRUCTOR))
    }

    pub(super) fn cancel_all_destructors(&self) {
        self.awaiting_destructor().for_each(|object| object.cancel_destructor());
        drop(self.take_queue());
    }
}

/// A context's table. Dropping it frees the objects that are left; if a handle has escaped, the table is leaked.
pub(super) struct OwnedTable(NonNull<ObjectTable>);

impl OwnedTable {
    #[inline(always)]
    pub(super) fn get(&self) -> &ObjectTable {
        // SAFETY: the table is freed only by our `Drop`.
        unsafe { self.0.as_ref() }
    }

    /// Frees the table and none of its objects.
    ///
    /// # Safety
    /// No object of the table is used or dropped afterwards.
    pub(super) unsafe fn abandon(self) {
        // SAFETY: the table was leaked from a box.
        drop(unsafe { Box::from_raw(std::mem::ManuallyDrop::new(self).0.as_ptr()) });
    }

    pub(super) fn new(has_destructors: bool) -> OwnedTable {
        let table = ObjectTable {
            first_free: Cell::new(0),
            entries: vec![Cell::new(1)].into(),
            queue: UnsafeCell::default(),
            before_result: Cell::new(0),
            has_destructors,
            collector: collector::Pacing::default(),
            weak: weak::Registry::default(),
        };
        OwnedTable(Box::leak(Box::new(table)).into())
    }
}

impl Drop for OwnedTable {
    fn drop(&mut self) {
        let table = self.get();
        table.cancel_all_destructors();
        (1..table.end()).filter_map(|id| table.get(id)).for_each(|object| object.empty());
        if (1..table.end()).all(|id| table.peek(id).is_none()) {
            // SAFETY: no object points to the table any more.
            drop(unsafe { Box::from_raw(self.0.as_ptr()) });
        }
    }
}

impl Context {
    /// Runs the destructors that releases have made due. An exception may be pending meanwhile: it stays so (the
    /// result is then still `Ok`), and becomes the `previous` of one that a destructor throws.
    #[inline(always)]
    pub fn settle(&self) -> Result<()> {
        if self.has_due_destructors() { self.run_destructors() } else { Ok(()) }
    }

    #[inline(always)]
    pub(super) fn has_due_destructors(&self) -> bool {
        // SAFETY: the queue is borrowed only for single operations.
        unsafe { !(*self.objects.get().queue.get()).is_empty() }
    }

    /// Gives up a value after the destructors that are due, as PHP would have run them by now.
    #[inline(always)]
    pub fn release(&self, value: Value) {
        if self.has_due_destructors() { Queue(self.objects.0).push(value) } else { drop(value) }
    }

    /// The variable that is released next is the one that the function returns.
    #[inline(always)]
    pub fn mark_result(&self) {
        let table = self.objects.get();
        // SAFETY: the queue is borrowed only for single operations.
        table.before_result.set(unsafe { (*table.queue.get()).len() });
    }

    /// Gives up the result of a call, which PHP does before the callee's variables, or with the one that it is.
    #[inline(always)]
    pub fn discard(&self, result: Value) {
        if self.has_due_destructors() { self.queue_result(result) } else { drop(result) }
    }

    #[cold]
    fn queue_result(&self, result: Value) {
        let table = self.objects.get();
        // SAFETY: the queue is borrowed only for single operations.
        let queue = unsafe { &mut *table.queue.get() };
        queue.insert(table.before_result.take().min(queue.len()), Due::Release(result));
    }

    /// Depth first: what an object releases comes before the object queued after it.
    #[cold]
    fn run_destructors(&self) -> Result<()> {
        let mut result = Ok(());
        let mut stack = Vec::new();
        loop {
            stack.extend(self.objects.get().take_queue().into_iter().rev());
            match stack.pop() {
                Some(Due::Destructor(object)) => result = self.run_destructor(&object).and(result),
                Some(Due::Release(value)) => drop(value),
                None => return result,
            }
        }
    }

    pub(super) fn run_destructor(&self, object: &Obj) -> Result<()> {
        self.aside_from_pending(|| match object.class().tables().destruct {
            Some(method) if method.is(Function::PRIVATE | Function::PROTECTED) => {
                self.destroy_if_allowed(object, method)
            }
            Some(method) => object.call_method(self, method, []).map(drop),
            None => generator::destroy(self, object),
        })
    }

    #[cold]
    fn destroy_if_allowed(&self, object: &Obj, method: &'static Function) -> Result<()> {
        let (scope, class) = (self.calling_scope(), object.class());
        let call =
            format!("Call to {} {class}::__destruct() from {}", visibility_name(method.flags), scope_name(scope));
        match scope {
            _ if self.user_position().is_internal() => self.warn(format_args!("{call} during shutdown ignored")),
            _ if can_call(method, scope) => object.call_method(self, method, []).map(drop),
            _ => Err(self.error(call)),
        }
    }
}
