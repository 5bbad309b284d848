//! What the compiler knows of the built-in functions and constants, without linking the runtime.
//!
//! The tables are derived from the `@php` declarations in the runtime's source; see `runtime/src/library/mod.rs`.

mod table {
    include!(concat!(env!("OUT_DIR"), "/table.rs"));
}

/// Both are sorted by name.
pub use table::{CONSTANTS, FUNCTIONS};

/// Finds a function by its lower-case name.
pub fn function(name: &str) -> Option<&'static Function> {
    FUNCTIONS.binary_search_by_key(&name, |function| function.name).ok().map(|index| &FUNCTIONS[index])
}

pub fn constant(name: &str) -> Option<&'static Constant> {
    CONSTANTS.binary_search_by_key(&name, |constant| constant.name).ok().map(|index| &CONSTANTS[index])
}

/// The Rust call is `path([cx,] [scope,] arguments...)`. The caller coerces arguments and fills in defaults.
#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    /// The PHP signature after the name.
    pub signature: &'static str,
    /// The crate that has it: `tine_runtime`, or an extension.
    pub library: &'static str,
    /// The Rust function, from that crate's root.
    pub path: &'static str,
    /// The static `tine_runtime::Function` for frames, `coerce_argument` and callables.
    pub descriptor: &'static str,
    pub parameters: &'static [Parameter],
    /// A sound type of the result.
    pub returns: Type,
    /// The Rust result, inside `Result` if `fallible`.
    pub result: Form,
    pub takes_context: bool,
    /// Takes the caller's class as a `Scope`.
    pub takes_scope: bool,
    pub fallible: bool,
    pub effects: Effects,
    /// The associated constants of this type.
    pub flags: u32,
    /// Classes that it creates by name, other than `Error` and its subclasses.
    pub uses: &'static [&'static str],
    /// Cheaper functions with the same meaning. One applies when the call has exactly its parameters (or omits only
    /// those with defaults) and each argument is already of the `accepts` type, with no coercion. Take the first.
    pub specials: &'static [Function],
}

impl Function {
    /// Can tell when values are released: object ids, weak references, resources, the collector.
    pub const SEES_LIFETIMES: u32 = 1;
    pub const WRITES_PROPERTIES: u32 = 1 << 1;
    pub const ANY_CLASS: u32 = 1 << 2;
    pub const ANY_FUNCTION: u32 = 1 << 3;
    pub const ANY_METHOD: u32 = 1 << 4;
    pub const ANY_CONSTANT: u32 = 1 << 5;
    /// Its parameters by reference take plain values too.
    pub const PREFERS_REF: u32 = 1 << 6;
    /// It makes references of the elements or properties of its first argument, and keeps no hold of that itself.
    pub const SHARES_MEMBERS: u32 = 1 << 7;
    /// It looks at the methods of any class, but calls none.
    pub const LISTS_METHODS: u32 = 1 << 8;
    /// A special whose result is an `Option`: `None` leaves the call to the general function.
    pub const DECLINES: u32 = 1 << 15;

    /// Whether any of `flags` is set.
    pub fn is(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    /// The crate that has it, unless that is the runtime.
    pub fn extension(&self) -> Option<&'static str> {
        Some(self.library).filter(|&library| library != "tine_runtime")
    }

    /// Whether only the prelude may call it.
    pub fn is_internal(&self) -> bool {
        self.name.starts_with("__tine_")
    }
}

/// When it can run user code, apart from the error handler, which any fallible function may reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effects {
    None,
    /// Only when an argument holds an object, at any depth: `__toString`, `count`, `jsonSerialize` and the like.
    Objects,
    /// Callbacks, autoloading, waits, output handlers: anything may happen.
    User,
}

#[derive(Debug)]
pub struct Parameter {
    /// Without the `$`.
    pub name: &'static str,
    /// As written; empty if there is none.
    pub hint: &'static str,
    /// The hint as a type.
    pub accepts: Type,
    pub default: Option<Literal>,
    pub by_ref: bool,
    pub variadic: bool,
    pub form: Form,
    /// For a by-reference parameter, what it holds after a call that returns.
    pub after: Option<Type>,
    /// For a callback that is taken as any `Callback`: the arguments that it gets. Otherwise empty.
    pub passes: &'static [Type],
}

impl Parameter {
    /// By reference: whether an array that is passed is still one afterwards.
    pub fn keeps_arrays(&self) -> bool {
        fn has_arrays(after: &Type) -> bool {
            matches!(after, Type::Array(..)) || matches!(after, Type::Union(members) if members.iter().any(has_arrays))
        }
        self.hint.starts_with("array") || self.hint.ends_with("array") || self.after.as_ref().is_some_and(has_arrays)
    }
}

/// A Rust type in a built-in's signature: `kind`, passed as `mode`, in an `Option` if `optional`.
///
/// `None` stands for null. For `Kind::Value` it stands instead for an omitted argument: one that is by reference, or
/// whose default is [`Literal::Unknown`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    pub kind: Kind,
    pub mode: Mode,
    pub optional: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `()`: the result is null.
    Unit,
    Bool,
    Int,
    Float,
    Str,
    /// For a variadic parameter: all the arguments, named ones under string keys.
    Arr,
    Obj,
    Value,
    /// Made by `Callable::from_argument`.
    Callable,
    /// A by-reference argument that stays shared with user code during the call. Always owned.
    Ref,
    /// `[Value]`: the arguments of a variadic parameter.
    Values,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Owned,
    Borrowed,
    /// `&mut`, by reference: the caller takes the plain value out of its place, and stores it back even on a throw.
    Mutable,
}

/// A set of values, which may depend on the arguments.
///
/// Written `mixed`, `never`, `null`, `bool`, `false`, `true`, `int`, `int<0,max>`, `float`, `string`, `object`,
/// `resource`, `array`, `array<K,V>`, `list<V>`, `Class`, `A|B`, `?A`, `$parameter`, `key(T)`, `elem(T)`,
/// `result($callback)`; `size` is an int up to the longest string, and `index` one up to the longest array.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Mixed,
    Never,
    Null,
    Bool,
    False,
    True,
    /// Inclusive bounds.
    Int(i64, i64),
    Float,
    String,
    Object,
    Resource,
    /// Only in hints.
    Callable,
    /// An instance of this class or interface.
    Class(&'static str),
    /// Keys and plain values. An element is a reference only if one in an argument was.
    Array(&'static Type, &'static Type),
    Union(&'static [Type]),
    /// The argument at this index, after coercion and before the call; for a variadic parameter, any of its arguments.
    Parameter(usize),
    /// The keys of the arrays in a type; nothing for its other members.
    Key(&'static Type),
    /// The elements of the arrays in a type; nothing for its other members.
    Element(&'static Type),
    /// What the callback at this index returns; nothing if it is null.
    Result(usize),
}

#[derive(Debug)]
pub struct Constant {
    pub name: &'static str,
    pub value: Literal,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(&'static str),
    EmptyArray,
    /// A default with no PHP value: pass `None`.
    Unknown,
    /// A constant such as `STDIN`: call this built-in, which has no parameters.
    Call(&'static str),
}
