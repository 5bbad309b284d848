//! The one value that holds all mutable PHP state.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use super::declare::KnownNames;
use super::exception::Pending;
use super::futures::Futures;
use super::isolate::Shell;
use super::limits::TimeLimit;
use super::object::OwnedTable;
use super::output::Output;
use super::position::FrameList;
use super::states::States;
use super::switch::Flow;
use crate::{At, Initializer, Program, Result, Slot, Value, new_symbols};

/// One run of a program. Fibers alias it, so it is always shared, and no borrow of a cell lasts across user code.
pub struct Context {
    pub(super) position: Cell<At>,
    pub(super) frames: FrameList,
    pub(super) pending: Cell<Pending>,
    pub(super) error_reporting: Cell<i64>,
    pub(super) precision: Cell<i32>,
    pub(super) serialize_precision: Cell<i32>,
    pub(super) output: Output,
    pub(super) declared: Box<[Cell<bool>]>,
    pub(super) known: KnownNames,
    pub(super) flow: Flow,
    pub(super) futures: RefCell<Futures>,
    pub(super) time_limit: TimeLimit,
    /// Only an isolate's context has one. It outlives the context.
    pub(super) shell: Option<&'static Shell>,
    pub(crate) passed: crate::compiled::Passed,
    program: &'static Program,
    statics: Box<[Slot]>,
    globals: Value,
    states: States,
    this: Weak<Context>,
    /// Last, so that it is dropped after everything that holds objects.
    pub(super) objects: OwnedTable,
}

impl Context {
    pub fn new(program: &'static Program) -> Rc<Context> {
        Context::in_shell(program, None)
    }

    pub(super) fn in_shell(program: &'static Program, shell: Option<&'static Shell>) -> Rc<Context> {
        Rc::new_cyclic(|this| Context {
            position: Cell::default(),
            frames: FrameList::default(),
            pending: Cell::default(),
            error_reporting: Cell::new(super::diagnostics::E_ALL),
            precision: Cell::new(14),
            serialize_precision: Cell::new(-1),
            output: Output::new(shell.is_some()),
            declared: (0..program.class_count).map(|_| Cell::new(false)).collect(),
            known: KnownNames::default(),
            flow: Flow::default(),
            futures: RefCell::default(),
            time_limit: TimeLimit::default(),
            shell,
            passed: Default::default(),
            program,
            statics: (0..program.static_slots).map(|_| Slot::new(Value::UNDEF)).collect(),
            globals: new_symbols(),
            states: States::default(),
            this: this.clone(),
            objects: OwnedTable::new(program.has_destructors),
        })
    }

    /// Drops all that is outside the heap, and leaves the values to be released with it.
    ///
    /// # Safety
    /// `heap` is the context's and the current one, and no value of it is used afterwards.
    pub(super) unsafe fn dismantle(self, heap: &crate::alloc::Heap) {
        let objects = {
            let context = self;
            context.objects.get().cancel_all_destructors();
            std::mem::forget(context.globals);
            let mut statics = context.statics.into_vec();
            // SAFETY: leaking is sound.
            unsafe { statics.set_len(0) };
            context.objects
        };
        // SAFETY: the caller's contract.
        unsafe {
            crate::resource::drop_all(heap);
            crate::reference::stop_watching_all(std::ptr::from_ref(objects.get()).addr());
            objects.abandon();
        }
    }

    /// Another owner of this context, for a fiber.
    #[inline]
    pub fn shared(&self) -> Rc<Context> {
        self.this.upgrade().expect("a context is not used while it is dropped")
    }

    #[inline]
    pub fn program(&self) -> &'static Program {
        self.program
    }

    /// The symbol table of global variables.
    #[inline]
    pub fn globals(&self) -> &Value {
        &self.globals
    }

    /// A static property, static variable, enum case or computed constant; `Undef` until it is initialised.
    #[inline(always)]
    pub fn static_slot(&self, index: u32) -> &Slot {
        &self.statics[index as usize]
    }

    /// [`Context::static_slot`], filled by `init` if it is `Undef`.
    #[inline(always)]
    pub fn lazy_slot(&self, index: u32, init: Initializer) -> Result<&Slot> {
        let slot = self.static_slot(index);
        if slot.peek().is_undef() {
            self.fill_slot(slot, init)?;
        }
        Ok(slot)
    }

    #[cold]
    fn fill_slot(&self, slot: &Slot, init: Initializer) -> Result<()> {
        let value = self.keeping_position(|| self.deeper(|| init(self)))?;
        // An autoloader that ran meanwhile may have got here first.
        if slot.peek().is_undef() {
            slot.set(value);
        }
        Ok(())
    }

    /// This context's one `T`, made on first use: how a library keeps its state.
    #[inline]
    pub fn state<T: Default + 'static>(&self) -> &T {
        self.states.get().unwrap_or_else(|| self.states.add())
    }

    /// [`Context::state`], if it has been made.
    #[inline]
    pub fn existing_state<T: 'static>(&self) -> Option<&T> {
        self.states.get()
    }

    #[inline]
    pub fn precision(&self) -> i32 {
        self.precision.get()
    }

    #[inline]
    pub fn serialize_precision(&self) -> i32 {
        self.serialize_precision.get()
    }

    /// Runs user code in the middle of an operation, whose later warnings must still name its own line.
    #[inline(always)]
    pub(crate) fn keeping_position<T>(&self, body: impl FnOnce() -> T) -> T {
        let position = self.position();
        let result = body();
        self.at(position);
        result
    }
}
