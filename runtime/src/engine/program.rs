//! The closed world: everything that was compiled in.

use super::lookup::{Lazy, ProgramTables};
use crate::{Arr, At, Class, Context, Function, Initializer, Lent, Result, Str, Value};

/// Written as `Program { files: &[..], ..Program::empty() }`.
pub struct Program {
    /// The entry file comes first.
    pub files: &'static [File],
    /// The classes that can be found by name. It must hold those that the runtime makes by name: `stdClass`,
    /// `Closure`, `Exception`, `Error`, `TypeError`, `ValueError`, `ArgumentCountError`, `ArithmeticError`,
    /// `DivisionByZeroError` and `UnhandledMatchError`; and `Generator` if there is one.
    pub classes: &'static [&'static Class],
    /// Above every [`Class::index`].
    pub class_count: u32,
    /// The functions that can be found by name.
    pub functions: &'static [&'static Function],
    /// The constants that the compiler folded, and that can be found by name.
    pub constants: &'static [Constant],
    pub static_slots: u32,
    /// Finds a built-in function by its lower-case name.
    pub builtin: Option<FindFunction>,
    /// Finds a built-in constant.
    pub builtin_constant: Option<FindConstant>,
    /// `include_path`.
    pub include_dirs: &'static [&'static str],
    /// Settings given when it was built.
    pub ini: &'static [(&'static str, &'static str)],
    /// Built with `--kphp`: unfinished forks are abandoned when the script ends.
    pub kphp: bool,
    /// By absolute path: the contents of each embedded file, true for a compiled one, and a list of names for each
    /// folder above them.
    pub held_files: fn() -> Lent<Arr>,
    pub embeds_files: bool,
    /// Whether any object that it can make has a destructor, or is a generator with `finally`.
    pub has_destructors: bool,
    #[doc(hidden)]
    pub tables: Lazy<ProgramTables>,
}

impl Program {
    pub const fn empty() -> Program {
        Program {
            files: &[],
            classes: &[],
            class_count: 0,
            functions: &[],
            constants: &[],
            static_slots: 0,
            builtin: None,
            builtin_constant: None,
            include_dirs: &[],
            ini: &[],
            kphp: false,
            held_files: || Lent::new(Arr::new()),
            embeds_files: false,
            has_destructors: true,
            tables: Lazy::new(),
        }
    }
}

pub type FindFunction = fn(&[u8]) -> Option<&'static Function>;
pub type FindConstant = fn(&Context, &[u8]) -> Option<Value>;

/// Runs a file's top-level code: `(cx, caller, symbol table)`. Without a `return` it gives 1.
pub type FileBody = fn(&Context, At, &Value) -> Result<Value>;

pub struct File {
    /// The real, absolute path.
    pub path: &'static Str,
    /// As in [`At`]; never 0.
    pub key: u32,
    /// `None` if it is never included.
    pub body: Option<FileBody>,
}

// SAFETY: the path is an immortal literal, which is never written.
unsafe impl Sync for File {}

/// A global constant that always exists.
pub struct Constant {
    /// With its namespace.
    pub name: &'static str,
    pub init: Initializer,
}
