//! The control-flow IR: blocks of instructions over variables, with PHP's meaning on dynamic values.
//!
//! It is not in SSA form. Inference gives each variable a type at each point, and a representation follows the type.

mod flow;
mod op;

use std::rc::Rc;

pub use flow::{Flow, VarSet};
pub use op::*;

use crate::syntax::{Bytes, Name, Span};
use crate::world::{ClassId, ConstantId, FileId, FunctionId, GlobalConstantId, PropertyId};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A PHP variable or a temporary.
    Var,
    BlockId,
    /// One closure expression, in one class that it is compiled for.
    ClosureId,
    /// One `fork(...)` expression.
    ForkId,
}

/// Something that is compiled to one Rust function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BodyKey {
    File(FileId),
    Function(FunctionId),
    /// A copy of a function, for one kind of arguments.
    Variant(FunctionId, u32),
    Closure(ClosureId),
    /// The call inside a `fork`, whose parameters are the operands of that call.
    Fork(ForkId),
    /// Gives a new object's properties their defaults.
    Defaults(ClassId),
    Initializer(Static),
}

impl BodyKey {
    /// For a variant, the function that it is a copy of.
    pub fn general(self) -> BodyKey {
        if let BodyKey::Variant(function, _) = self { BodyKey::Function(function) } else { self }
    }
}

/// A value that is computed when first needed and then kept in the context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Static {
    Constant(ConstantId),
    Property(PropertyId),
    Global(GlobalConstantId),
    /// The default of the parameter at this position, for Reflection.
    Parameter(FunctionId, u32),
    ClosureParameter(ClosureId, u32),
}

/// Each closure expression has a class of its own, so that calls of closures resolve as calls of methods do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ClassKey {
    Declared(ClassId),
    Closure(ClosureId),
}

#[derive(Clone, Debug)]
pub struct Body {
    pub key: BodyKey,
    /// The names of the PHP variables, which come first and in the order in which PHP releases them.
    pub names: Vec<Name>,
    pub variable_count: u32,
    /// `$this`, the called class, the closure object, or a file's symbol table.
    pub receiver: Option<Var>,
    pub parameters: Vec<Var>,
    /// The class whose private members the code sees.
    pub scope: Option<ClassId>,
    /// Its scope is known only at run time: a closure that `bind` may change, or a file that a method may include.
    pub is_rebindable: bool,
    /// The first is the entry.
    pub blocks: Vec<Block>,
    pub span: Span,
}

impl Body {
    /// The name of a PHP variable. Reading one follows a reference and warns if it is unset; a temporary is read as it is.
    pub fn name_of(&self, var: Var) -> Option<&Name> {
        self.names.get(var.index())
    }

    pub fn is_local(&self, var: Var) -> bool {
        var.index() < self.names.len()
    }

    pub fn inputs(&self) -> impl Iterator<Item = Var> {
        self.receiver.into_iter().chain(self.parameters.iter().copied())
    }
}

#[derive(Clone, Debug)]
pub struct Block {
    pub instructions: Vec<Instruction>,
    pub terminator: Terminator,
    /// Where an exception goes; without one it leaves the body.
    pub handler: Option<BlockId>,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    /// Always a temporary.
    pub result: Option<Var>,
    pub op: Op,
    pub operands: Vec<Operand>,
    pub span: Span,
}

/// The operands of terminators are temporaries and literals, so reading them cannot fail.
#[derive(Clone, Debug)]
pub enum Terminator {
    Jump(BlockId),
    /// The condition is a boolean, set by the last instruction of the block.
    Branch {
        condition: Var,
        then: BlockId,
        otherwise: BlockId,
    },
    Return(Operand),
    /// Passes the pending exception on.
    Unwind,
    /// Leaves a generator, which goes on at `resume`.
    Suspend {
        kind: Suspension,
        operands: Vec<Operand>,
        resume: BlockId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suspension {
    /// The parameters are ready: the call returns the generator.
    Start,
    Value,
    Pair,
    /// `[position, source]`
    From,
}

impl Terminator {
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        let targets = match *self {
            Terminator::Jump(target) | Terminator::Suspend { resume: target, .. } => [Some(target), None],
            Terminator::Branch { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Terminator::Return(_) | Terminator::Unwind => [None, None],
        };
        targets.into_iter().flatten()
    }

    pub fn reads(&self) -> Vec<Var> {
        match self {
            Terminator::Branch { condition, .. } => vec![*condition],
            Terminator::Return(operand) => operand.var().into_iter().collect(),
            Terminator::Suspend { operands, .. } => operands.iter().filter_map(Operand::var).collect(),
            Terminator::Jump(_) | Terminator::Unwind => Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Var(Var),
    Literal(Literal),
}

impl Operand {
    pub const NULL: Operand = Operand::Literal(Literal::Null);

    pub fn int(value: i64) -> Operand {
        Operand::Literal(Literal::Int(value))
    }

    pub fn boolean(value: bool) -> Operand {
        Operand::Literal(Literal::Bool(value))
    }

    pub fn class(class: ClassId) -> Operand {
        Operand::Literal(Literal::Class(class))
    }

    /// An identifier as a PHP string.
    pub fn name(name: &str) -> Operand {
        Operand::Literal(Literal::name(name))
    }

    pub fn var(&self) -> Option<Var> {
        match self {
            Operand::Var(var) => Some(*var),
            Operand::Literal(_) => None,
        }
    }

    pub fn literal(&self) -> Option<&Literal> {
        match self {
            Operand::Literal(literal) => Some(literal),
            Operand::Var(_) => None,
        }
    }

    /// The identifier that a literal string spells.
    pub fn as_name(&self) -> Option<&str> {
        match self {
            Operand::Literal(Literal::String(bytes)) => std::str::from_utf8(bytes).ok(),
            _ => None,
        }
    }
}

impl From<Var> for Operand {
    fn from(var: Var) -> Operand {
        Operand::Var(var)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Undef,
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(Bytes),
    /// Keys are distinct, and already integers where PHP would make them so.
    Array(Rc<[(Literal, Literal)]>),
    Class(ClassId),
}

impl Literal {
    pub fn name(name: &str) -> Literal {
        Literal::String(crate::syntax::name_bytes(name).as_ref().into())
    }

    /// The array key that this becomes without a warning.
    pub fn as_key(&self) -> Option<Literal> {
        match self {
            Literal::Int(_) => Some(self.clone()),
            Literal::String(bytes) => {
                let number = std::str::from_utf8(bytes).ok().and_then(|text| text.parse::<i64>().ok());
                let canonical =
                    number.filter(|&number| number != i64::MIN && number.to_string().as_bytes() == &**bytes);
                Some(canonical.map_or_else(|| self.clone(), Literal::Int))
            }
            _ => None,
        }
    }
}
