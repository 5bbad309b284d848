//! What bodies learn for one another, and who must look again when it grows.

use std::collections::{BTreeSet, VecDeque};

use foldhash::{HashMap, HashSet};

use super::Program;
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
    AnyFunctionName,
    AnyMethodName,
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
    /// Gives a class another name.
    ClassAliases,
    /// Can tell when a value is released.
    Lifetimes,
    /// The program can see the id of an object.
    ObjectIds,
    /// Releasing a value can run PHP code.
    Destructors,
    /// A warning, or output, can run PHP code.
    ErrorHandler,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Topic {
    Fact(Fact),
    Reach(Reach),
}

#[derive(Default)]
pub(super) struct Facts {
    types: HashMap<Fact, Type>,
    pub reached: BTreeSet<Reach>,
    readers: HashMap<Topic, BTreeSet<BodyKey>>,
    current: Option<BodyKey>,
    queue: VecDeque<BodyKey>,
    queued: HashSet<BodyKey>,
    trace: Option<Vec<Event>>,
}

impl Facts {
    /// The next body to interpret, to which all reads are then credited.
    pub fn next_body(&mut self) -> Option<BodyKey> {
        self.current = self.queue.pop_front();
        self.current.inspect(|key| _ = self.queued.remove(key))
    }

    pub fn has_work(&self) -> bool {
        !self.queue.is_empty()
    }

    pub fn enqueue(&mut self, key: BodyKey) {
        if self.queued.insert(key) {
            self.queue.push_back(key);
        }
    }

    fn watch(&mut self, topic: Topic) {
        if let Some(reader) = self.current {
            self.readers.entry(topic).or_default().insert(reader);
        }
    }

    fn changed(&mut self, topic: &Topic) {
        self.readers.remove(topic).into_iter().flatten().for_each(|reader| self.enqueue(reader));
    }
}

impl Program<'_> {
    pub fn fact(&self, fact: Fact) -> Type {
        let mut facts = self.facts.borrow_mut();
        facts.watch(Topic::Fact(fact));
        if let Some(trace) = &mut facts.trace {
            trace.push(Event::Read(fact));
        }
        facts.types.get(&fact).cloned().unwrap_or(Type::NEVER)
    }

    pub(super) fn add(&self, fact: Fact, ty: &Type) {
        let mut facts = self.facts.borrow_mut();
        if let Some(trace) = &mut facts.trace {
            trace.push(Event::Added(fact, ty.clone()));
        }
        let known = facts.types.entry(fact).or_insert(Type::NEVER);
        let wider = known.widen(&self.blurred(ty.clone()));
        if wider != *known {
            *known = wider;
            facts.changed(&Topic::Fact(fact));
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
        let mut facts = self.facts.borrow_mut();
        let is_reached = facts.reached.contains(&reach);
        if !is_reached {
            facts.watch(Topic::Reach(reach));
        }
        is_reached
    }

    /// Returns whether it is news.
    pub(super) fn reach(&self, reach: Reach) -> bool {
        let mut facts = self.facts.borrow_mut();
        let is_new = facts.reached.insert(reach.clone());
        if is_new {
            if let Reach::Body(key) = reach {
                facts.enqueue(key);
            }
            facts.changed(&Topic::Reach(reach));
        }
        is_new
    }

    /// All that is reached, in order.
    pub fn reached(&self) -> Vec<Reach> {
        self.facts.borrow().reached.iter().cloned().collect()
    }
}
