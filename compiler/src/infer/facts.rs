//! What bodies learn for one another, and who must look again when it grows.

use foldhash::HashMap;

use super::Program;
use super::schedule::{Reader, Schedule};
use crate::ir::{BodyKey, ClassKey, ClosureId};
use crate::syntax::Name;
use crate::types::{Cell, Tags, Type};
use crate::world::{ClassId, FunctionId, PropertyId};

/// Something that has a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    /// The receiver, if there is one, and then the parameters.
    Input(BodyKey, u32),
    Result(BodyKey),
    /// What is stored in a property, named by its topmost declaration.
    Slot(PropertyId),
    /// What is stored in any property at all, as by `unserialize`.
    AnySlot,
    /// What code stores in properties of which neither class nor name is known: in public ones, or in the others of the
    /// classes that descend from this one.
    VisibleSlot(Option<ClassId>),
    Captured(ClosureId, u32),
    /// What any fork gives. A future is an int that code may compute, so it does not tell which fork it is.
    ForkResult,
    /// What is stored in a reference.
    Cell(Cell),
}

/// What interpreting an instruction does with facts.
pub enum Event {
    Read(Fact),
    Added(Fact, Type),
}

/// Something that the program may do.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reach {
    Body(BodyKey),
    /// The runtime calls this body, with any arguments.
    Entry(BodyKey),
    Instance(ClassKey),
    /// Looks this class up by name.
    ClassName(ClassId),
    /// A string in the code spells this class's name.
    Mention(ClassId),
    FunctionName(FunctionId),
    BuiltinName(&'static str),
    /// Calls a built-in of this crate.
    Extension(&'static str),
    /// Looks methods up by this lower-case name.
    MethodName(Name),
    AnyClassName,
    AnyInstance,
    /// Reads the defaults of the properties of a class that it looks up by name.
    AnyDefaults,
    AnyFunctionName,
    AnyMethodName,
    /// Asks which methods a class has, or what one declares.
    MethodLists,
    /// A string spells this lower-case name, of a costly method of Reflection or a private one of the prelude.
    Spelled(Name),
    /// A name may mean a method of an object's ancestor, and not the object's own.
    OverriddenMethods,
    /// Looks class constants, static properties or global constants up by name.
    AnyStaticName,
    /// Writes variables whose names are computed.
    AnyVariableName,
    /// Gets at the references that closures hold.
    AnyReference,
    /// Takes a reference to a typed property.
    TypedReferences,
    /// Asks for the defaults of parameters.
    ParameterDefaults,
    /// Writes or reads objects in this form.
    Codec(crate::kphp::schema::Codec),
    /// Makes objects of this class from that form, without their constructor.
    Decoded(crate::kphp::schema::Codec, ClassId),
    /// Makes objects of this class, and uses them before their constructor has run.
    Unconstructed(ClassId),
    /// Gives a class another name.
    ClassAliases,
    /// A string that is joined to others starts or ends the name of this function of the prelude.
    FunctionPiece(FunctionId),
    /// Reflection reads the types of parameters or properties.
    DeclaredTypes,
    /// Any property may be without a value until its use has run an initializer.
    LazyObjects,
    /// Can tell when a value is released.
    Lifetimes,
    /// The program can see the id of an object.
    ObjectIds,
    /// Releasing a value can run PHP code.
    Destructors,
    /// A warning, or output, can run PHP code.
    ErrorHandler,
}

/// Something that is known so far, and who has relied on it since it last grew.
#[derive(Default)]
struct Watched<T> {
    value: T,
    readers: Vec<Reader>,
}

impl<T> Watched<T> {
    fn watch(&mut self, schedule: &Schedule) {
        self.readers.extend(schedule.current.filter(|reader| self.readers.last() != Some(reader)));
    }

    fn change(&mut self, value: T, schedule: &mut Schedule) {
        self.value = value;
        std::mem::take(&mut self.readers).into_iter().for_each(|reader| schedule.wake(reader));
    }
}

#[derive(Default)]
pub(super) struct Facts {
    types: HashMap<Fact, Watched<Type>>,
    reached: HashMap<Reach, Watched<bool>>,
    pub reached_count: usize,
    pub schedule: Schedule,
    trace: Option<Vec<Event>>,
}

impl Program<'_> {
    pub fn fact(&self, fact: Fact) -> Type {
        let Facts { types, schedule, trace, .. } = &mut *self.facts.borrow_mut();
        if let Some(trace) = trace {
            trace.push(Event::Read(fact));
        }
        let known = types.entry(fact).or_default();
        known.watch(schedule);
        known.value.clone()
    }

    pub(super) fn add(&self, fact: Fact, ty: &Type) {
        let Facts { types, schedule, trace, .. } = &mut *self.facts.borrow_mut();
        if let Some(trace) = trace {
            trace.push(Event::Added(fact, ty.clone()));
        }
        let known = types.entry(fact).or_default();
        let wider = known.value.widen(&self.blurred(ty.clone()));
        if wider != known.value {
            known.change(wider, schedule);
        }
    }

    pub fn traced<T>(&self, interpret: impl FnOnce() -> T) -> (T, Vec<Event>) {
        self.facts.borrow_mut().trace = Some(Vec::new());
        (interpret(), self.facts.borrow_mut().trace.take().unwrap_or_default())
    }

    /// Forgets all about a PHP value if inference is off.
    pub(super) fn blurred(&self, ty: Type) -> Type {
        if self.is_inferring || !ty.may_be(Tags::MIXED) || ty.may_be(Tags::CLASS) { ty } else { ty.join(&Type::MIXED) }
    }

    pub fn reaches(&self, reach: Reach) -> bool {
        let Facts { reached, schedule, .. } = &mut *self.facts.borrow_mut();
        let known = reached.entry(reach).or_default();
        if !known.value {
            known.watch(schedule);
        }
        known.value
    }

    /// Returns whether it is news.
    pub(super) fn reach(&self, reach: Reach) -> bool {
        let Facts { reached, reached_count, schedule, .. } = &mut *self.facts.borrow_mut();
        let body = if let Reach::Body(key) = reach { Some(key) } else { None };
        let known = reached.entry(reach.clone()).or_default();
        let is_new = !known.value;
        if is_new {
            self.causes.note(reach);
            body.into_iter().for_each(|key| schedule.enqueue(key));
            known.change(true, schedule);
            *reached_count += 1;
        }
        is_new
    }

    /// All that is reached, in order.
    pub fn reached(&self) -> Vec<Reach> {
        let facts = self.facts.borrow();
        let mut all: Vec<Reach> =
            facts.reached.iter().filter(|(_, known)| known.value).map(|(reach, _)| reach.clone()).collect();
        all.sort_unstable();
        all
    }
}
