//! What the runtime knows of a function, method or closure body.

use std::fmt;

use crate::{At, Class, Context, Hint, Initializer, Result, Value};

/// The uniform way into a function: `(cx, caller, receiver, arguments)`.
///
/// `receiver` is `$this`, the called class, the closure object, or null. `arguments` has exactly one value per
/// parameter: `Undef` for an omitted optional one, a `Ref` exactly for those taken by reference, an array for the
/// variadic one; and, for [`Function::USES_FUNC_ARGS`], one more list of all that was passed, with null for
/// what a parameter has. The callee coerces
/// them, and may move them out. A function that returns by reference may give a `Ref`.
pub type Entry = fn(&Context, At, &Value, &mut [Value]) -> Result<Value>;

/// Written as `Function { parameters: &[..], entry: Some(f), ..Function::named("f") }`.
pub struct Function {
    /// As declared, with its namespace and without its class. A closure's is `{closure:main():3}`, a hook's `$x::get`.
    pub name: &'static str,
    /// The class that declares it (for a trait's method, the class that uses the trait).
    pub class: Option<&'static Class>,
    pub flags: u32,
    /// Where it is declared.
    pub at: At,
    pub parameters: &'static [Parameter],
    pub returns: Hint,
    /// `None` if it is abstract, or no dynamic call can reach it.
    pub entry: Option<Entry>,
}

impl Function {
    pub const PROTECTED: u32 = 1 << 1;
    pub const PRIVATE: u32 = 1 << 2;
    pub const STATIC: u32 = 1 << 4;
    pub const FINAL: u32 = 1 << 5;
    pub const ABSTRACT: u32 = 1 << 6;
    /// Written in Rust. The *caller* links its frame; the runtime does so before calling the entry.
    pub const BUILTIN: u32 = 1 << 8;
    /// Written in the prelude: errors are worded as for a built-in.
    pub const PRELUDE: u32 = 1 << 9;
    pub const CLOSURE: u32 = 1 << 10;
    pub const GENERATOR: u32 = 1 << 11;
    pub const RETURNS_REF: u32 = 1 << 12;
    pub const USES_FUNC_ARGS: u32 = 1 << 13;
    /// A closure body that mentions `$this`.
    pub const USES_THIS: u32 = 1 << 14;
    /// Exists only once [`Context::declare_function`] has run.
    pub const CONDITIONAL: u32 = 1 << 15;
    /// A hook that may use its property on an object other than `$this`.
    pub const VISITS_OTHERS: u32 = 1 << 20;

    pub const fn named(name: &'static str) -> Function {
        Function { name, class: None, flags: 0, at: At::INTERNAL, parameters: &[], returns: Hint::NONE, entry: None }
    }

    /// Whether any of `flags` is set.
    #[inline]
    pub const fn is(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    pub fn is_internal(&self) -> bool {
        self.is(Function::BUILTIN | Function::PRELUDE)
    }

    #[inline]
    pub fn variadic(&self) -> Option<&'static Parameter> {
        self.parameters.last().filter(|parameter| parameter.is(Parameter::VARIADIC))
    }

    /// The parameter that receives the argument at `index`.
    pub fn parameter_at(&self, index: usize) -> Option<&'static Parameter> {
        self.parameters.get(index).or(self.variadic())
    }

    pub fn required_count(&self) -> usize {
        let is_required = |parameter: &Parameter| !parameter.is(Parameter::OPTIONAL | Parameter::VARIADIC);
        self.parameters.iter().rposition(is_required).map_or(0, |last| last + 1)
    }
}

/// `name` or `Class::name`.
impl fmt::Display for Function {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.class {
            Some(class) => write!(out, "{class}::{}", self.name),
            None => out.write_str(self.name),
        }
    }
}

pub struct Parameter {
    /// Without the `$`.
    pub name: &'static str,
    pub flags: u32,
    pub hint: Hint,
    /// Only Reflection needs it.
    pub default: Option<Initializer>,
}

impl Parameter {
    pub const BY_REF: u32 = 1;
    pub const VARIADIC: u32 = 1 << 1;
    pub const OPTIONAL: u32 = 1 << 2;
    pub const PROMOTED: u32 = 1 << 3;
    /// By reference, but a plain value is accepted too.
    pub const PREFERS_REF: u32 = 1 << 4;

    pub const fn new(name: &'static str, flags: u32, hint: Hint) -> Parameter {
        Parameter { name, flags, hint, default: None }
    }

    /// Whether any of `flags` is set.
    #[inline]
    pub const fn is(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }
}
