//! The operations of the IR. Brackets list the operands of each.

use std::rc::Rc;

use tine_builtins::Function as Builtin;

use super::{ClosureId, ForkId, Literal, Static, Var};
use crate::syntax::{BinaryOp, Cast, GlobalName, Name};
use crate::types::Tags;
use crate::world::{FunctionId, PropertyId};

#[derive(Clone, Debug)]
pub enum Op {
    /// `[value]`
    Copy,
    /// `[variable]`, which may be unset or a reference. Never warns.
    Probe(Probe),
    /// `[value]`: whether it has one of these tags.
    Is(Tags),
    /// `[value]`: the same, where it nearly always has.
    Expect(Tags),
    /// `[boolean, number, number]`: the first number or else the second, without a branch.
    Choose,
    /// `[value]`
    Not,
    /// `[value]`
    BitNot,
    /// `[left, right]`. Never concatenation.
    Binary(BinaryOp),
    /// `[value]`: the value after `++` or `--`.
    Step {
        increment: bool,
    },
    /// `[value]`
    Cast(Cast),
    /// `[value]`: a part of a concatenation. An integer stays one; all else becomes a string.
    Stringify,
    /// `[parts...]`
    Concat,
    /// `[values...]`
    List,
    /// `[values...]`, one for each of these distinct keys.
    Record(Rc<[Literal]>),

    /// `[container, key]`
    Element(Access),
    /// `[object, name]`
    Property(Access),
    /// `[class, name]`
    StaticProperty(Access),
    /// `[class, name]`
    ClassConstant,
    /// A global constant that exists from the start, or a default that belongs to another scope.
    Lazy(Static),
    /// `[operands of the root..., the keys that are present..., the value if the action has one]`
    Write(Write),

    /// `[subject]`, or `[reference, the subject if it is an object]`: what `foreach` walks over, which is an array
    /// itself or else an iterator.
    Iterate {
        by_reference: bool,
    },
    /// `[iterated, position]`: the next value, or nothing at the end. Changes `position`, which starts at 0, in place.
    Advance {
        by_reference: bool,
    },
    /// `[iterated, position]`
    CurrentKey,

    /// `[value, class or a value that names one]`
    InstanceOf,
    /// `[class]`: an object with its defaults, before its constructor. A literal class is known to allow it.
    Allocate,
    /// `[object, value]`: stores a default.
    Initialize(PropertyId),
    /// `[$this, called class, scope, captures...]`
    Closure(ClosureId),
    /// `[closure]`: one of the operands that it was made with.
    Captured(u32),
    /// `[the closure, in one]`: a reference to the body's static variable, which holds nothing at first.
    StaticVariable(u32),

    /// `[operands of the callee..., arguments...]`
    Call(Call),
    /// `[operands of the callee...]`: whether it takes the argument with this position and name by reference.
    TakesReference(Callee, u32, Option<Name>),
    /// `[operands of the callee...]`: throws unless there is such a method, before its arguments are evaluated.
    CheckMethod(Callee),
    /// `[the parameters of the forked body...]`: the future.
    Fork(ForkId),
    /// `[value]`: checks it against a declared type.
    Coerce(Declared),
    /// What was sent into the generator. Throws what was thrown into it.
    Resumed,
    Runtime(Routine),
    /// Something that cannot be compiled: reported if it is reachable, and an `Error` if it runs.
    Unsupported(Rc<Unsupported>),
}

impl Op {
    /// The variable that this changes in place, and whether it does so without reading it.
    pub fn written_variable(&self) -> Option<(Var, bool)> {
        match self {
            Op::Write(Write { root: Root::Variable(var), keys, action }) => {
                Some((*var, keys.is_empty() && matches!(action, Action::Assign | Action::Bind | Action::Unset)))
            }
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// Its value, or null.
    Quiet,
    /// Its value; unset stays unset.
    Capture,
    /// As `isset`.
    IsSet,
    /// Whether it has no value at all, not even null.
    IsUnset,
    /// Whether it is a reference that a typed property shares.
    IsGuarded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// As on the left of `??`.
    Quiet,
    Isset,
    /// As by `list()`.
    Destructure,
    /// On the way to an update: null for whatever [`Action::Update`] has to see to, with no warning and no PHP code.
    Plain,
    /// On the way to a write: `then` is done to what is found. If `is_read`, so is what is written.
    Change {
        then: Then,
        is_read: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Then {
    Compute,
    Step,
    Element,
    Property,
}

impl Access {
    /// Whether nothing at all is a value that it gives without a word.
    pub fn is_quiet(self) -> bool {
        !matches!(self, Access::Read | Access::Plain | Access::Change { is_read: true, .. })
    }
}

#[derive(Clone, Debug)]
pub struct Write {
    pub root: Root,
    /// For each level below the root, whether it has a key; `[]` has none.
    pub keys: Vec<bool>,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    Variable(Var),
    /// `[object, name]`
    Property,
    /// `[class, name]`
    StaticProperty,
}

impl Root {
    pub fn operand_count(self) -> usize {
        if matches!(self, Root::Variable(_)) { 0 } else { 2 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Gives the value as it was stored.
    Assign,
    /// Replaces the place itself, not what it refers to.
    Bind,
    Unset,
    /// Gives a reference to the place.
    Reference,
    /// Reads the place, moving a string or an array out so that it can change without a copy.
    /// An `Assign` follows, unless nothing was moved.
    Take(Taken),
    /// A whole compound assignment, `++` or `--`, for when the place is missing or in any way unusual.
    Update(Update),
    /// Gives the place null if it is missing.
    Create(Creation),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Creation {
    /// With the warning for an unset variable or a missing key.
    Warned,
    Quiet,
    /// After reading it has thrown: quietly, and only if a key was at fault, up to that key.
    UpToFailure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    Binary(BinaryOp),
    Step { increment: bool, prefix: bool },
}

impl Action {
    pub fn has_value(self) -> bool {
        matches!(self, Action::Assign | Action::Bind | Action::Update(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Taken {
    /// For `.=`, which warns of a missing variable or property. Of an element that is no string it gives null.
    String,
    /// For a built-in's parameter by reference. Past a getter it gives a reference, to be assigned through.
    Array,
    /// The same, for a built-in that runs PHP code, which must still see the array.
    Nothing,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Callee,
    pub arguments: Arguments,
    /// The result is bound by reference, so it may be one.
    pub keeps_reference: bool,
}

#[derive(Clone, Debug)]
pub enum Callee {
    /// `[$this, for a hook]`
    Function(FunctionId),
    /// Its arguments are complete and in order. Those taken by reference are temporaries, which it changes in place.
    Builtin(&'static Builtin),
    /// `[object, name]`
    Method,
    /// `[class, name, $this or null, called class]`
    Static,
    /// `[object]`
    Constructor,
    /// `[callable]`
    Value,
}

#[derive(Clone, Debug)]
pub enum Arguments {
    /// One operand each, with its name if it has one.
    Listed(Vec<Option<Name>>),
    /// One array, whose string keys are names.
    Packed,
}

impl Arguments {
    pub fn operand_count(&self) -> usize {
        match self {
            Arguments::Listed(names) => names.len(),
            Arguments::Packed => 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declared {
    Parameter(u32),
    Result,
}

/// An operation that is one call into the runtime, whatever the types.
#[derive(Clone, Debug)]
pub enum Routine {
    /// `[value]`
    Echo,
    /// `[status]`
    Exit,
    /// The error level before `@`.
    BeginSilence,
    /// `[level]`
    EndSilence,

    /// The position of the instruction, as an integer.
    Position,

    /// `[value]`
    Throw,
    /// `[message]`: throws an `Error`.
    Fail,
    /// `[message]`
    Fatal,
    /// `[level, message]`
    Report,
    /// `[level, message]`: the same, at the line that called this body.
    ReportAtCall,
    /// Whether `assert` evaluates its arguments.
    IsAsserting,
    /// `[subject]`
    NoMatch,
    /// `[object or class, name]`: throws unless the property can hold the float that `++` or `--` has made.
    RefuseOverflow {
        increment: bool,
    },
    /// `[value]`: throws, since it is not of the type of the parameter at this position.
    RefuseArgument(u32),
    /// Takes the pending exception. One that cannot be caught goes on.
    Catch,
    /// Sets aside what is pending, for `finally`. What does not run `finally` goes on.
    Stash,
    /// `[stashed]`: makes it pending again.
    Restore,
    /// `[stashed]`: makes it the previous of the pending exception.
    Chain,
    /// `[object]`: its constructor failed, so it gets no destructor.
    Abandon,

    /// `[iterated]`: what takes up an object id while a loop runs, if the program could tell.
    IteratorId,
    /// `[value]`: the element at this index of an array that is about to be returned, without being made.
    Pass(u32),
    /// That element, which is of this type, right after the call.
    Passed(u32, crate::types::Type),

    /// `[array, iterable]`: the longer array.
    Spread {
        is_arguments: bool,
    },
    /// `[object, properties or null]`
    Clone,
    /// `[callable, $this or null, the called class to pass on or null]`: its closure.
    MakeClosure,
    /// `[operands of the callee...]`: throws, since the argument with this position and name is no variable.
    NotReferable(Callee, u32, Option<Name>),
    /// `[operands of the callee..., the arguments so far, value to spread]`: the array with references for the
    /// elements that the callee takes so, or null if there are none.
    ShareElements(Callee),

    /// `[name or object]`
    FindClass,
    /// `[object]`
    ClassOf,
    /// `[class]`
    ParentOf,
    /// `[class or object]`
    ClassName,
    /// `[class]`: runs the autoloaders unless it is declared.
    EnsureClass,
    /// `[class]`
    IsDeclared,
    /// `[class]`
    DeclareClass,
    DeclareFunction(FunctionId),
    /// The name of the function that this means now.
    FindFunction(GlobalName),
    FindConstant(GlobalName),
    /// `[name, value]`
    DefineConstant,

    Globals,
    NewTable,
    /// `[table, name]`
    TableRead {
        quiet: bool,
        /// It is read through `$GLOBALS`.
        is_global: bool,
    },
    /// `[table, name]`: the variable's reference, which holds nothing if it is unset.
    TableSlot,
    /// `[table, name, reference]`
    TableBind,
    /// `[table, name]`
    TableUnset,
    /// `[table]`
    TableToArray,
    /// `[table, names]`
    Compact,
    /// `[table, array, flags, prefix]`
    Extract,
    /// `[table, $this, called class, scope]`: leaves them for a file that is about to be included.
    SetIncluder,
    /// `[table]`: one of those three, or null.
    Includer(u32),
    /// `[path, table]`
    Include {
        required: bool,
        once: bool,
    },
}

#[derive(Debug)]
pub struct Unsupported {
    pub code: &'static str,
    pub message: String,
    pub help: Option<String>,
    /// It is only reported. The code that follows finds out for itself, as by asking the autoloaders.
    pub goes_on: bool,
}
