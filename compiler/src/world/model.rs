//! What a [`World`](super::World) holds.

use std::path::PathBuf;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use tine_diagnostics::Diagnostic;

use crate::syntax::{self, Block, ClassKind, Expr, Facts, FileId, Modifiers, Name, Notice, Span, Visibility};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);
    )*};
}

ids! {
    /// A function, method or property hook. Closures have none.
    FunctionId,
    ClassId,
    /// One declaration of an instance or static property.
    PropertyId,
    /// A class constant or enum case.
    ConstantId,
    /// One `const` statement or `define()` call.
    GlobalConstantId,
}

/// A map that keeps its insertion order.
pub type Table<V> = IndexMap<Name, V, foldhash::fast::FixedState>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Built-in classes and functions.
    Prelude,
    /// Made from a TL schema.
    Schema,
    Program,
}

#[derive(Debug)]
pub struct File {
    /// Absolute, with links resolved. A file that is not on disk has a made-up one.
    pub path: PathBuf,
    pub origin: Origin,
    pub strict_types: bool,
    pub statements: Block,
    /// About the top-level code; `facts.variables` are its variable names.
    pub facts: Facts,
    /// Why the file does not compile. It then has no statements, and including it must fail with this message:
    /// as a `ParseError` if the code is `syntax`, else as a fatal error.
    pub error: Option<Diagnostic>,
    /// To declare before the first statement runs, parents first. Their statements then do nothing.
    /// What is always declared is not listed.
    pub hoisted_functions: Vec<FunctionId>,
    pub hoisted_classes: Vec<ClassId>,
    /// Some `include` may run it, or it is the entry or one of `World::startup_files`.
    pub is_included: bool,
    /// Written by us in place of an autoloader. The files that it includes do not share its variables.
    pub is_stand_in: bool,
    /// To report before it runs, with those of the classes that PHP declares by then.
    pub notices: Vec<Notice>,
}

/// When a name starts to exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declared {
    /// From the start; its statement does nothing. No other declaration has its name. So are all that a class
    /// inherits from, and methods. An anonymous class is `Always` if all that it inherits from is.
    Always,
    /// When its file starts to run: see `File::hoisted_functions`.
    WithFile,
    /// When its statement runs.
    ByStatement,
}

#[derive(Debug)]
pub struct Function {
    /// As declared, or the alias of a trait method.
    pub name: Name,
    /// The class it belongs to. A trait method is a separate function in each class that uses the trait.
    pub class: Option<ClassId>,
    /// The trait in which it was written, for `__TRAIT__` and `__METHOD__`.
    pub from_trait: Option<ClassId>,
    /// The property, for a hook.
    pub property: Option<PropertyId>,
    /// After trait aliases; use these, not those of `syntax`.
    pub modifiers: Modifiers,
    /// The topmost method that it overrides, whose class decides protected access.
    pub prototype: Option<FunctionId>,
    pub declared: Declared,
    pub syntax: Rc<syntax::Function>,
}

impl Function {
    pub fn file(&self) -> FileId {
        self.syntax.id.file
    }
}

#[derive(Debug)]
pub struct Class {
    pub name: Name,
    pub kind: ClassKind,
    /// `is_abstract`, `is_final` (enums too) and `is_readonly`.
    pub modifiers: Modifiers,
    pub declared: Declared,
    /// Why it cannot be linked. Its tables are then empty, and declaring it must fail.
    pub error: Option<LinkError>,
    /// The same declaration, linked against other declarations of what it inherits from.
    pub twins: Vec<ClassId>,
    pub parent: Option<ClassId>,
    /// All of them, with inherited ones and the implicit `Stringable`, `UnitEnum` and `BackedEnum`.
    pub interfaces: Vec<ClassId>,
    /// Those that it uses directly.
    pub traits: Vec<ClassId>,
    /// Those that name it directly in `extends` or `implements`, or implement it implicitly.
    pub children: Vec<ClassId>,
    /// The property in each slot of an instance, parents first. A redeclaration takes over the slot;
    /// a parent's private property keeps its own. An enum has `name` and, if backed, `value`.
    pub slots: Vec<PropertyId>,
    /// Instance, static and virtual properties by name, with inherited ones. A parent's private property is here
    /// unless redeclared. An inherited static property has the parent's id, and so its storage.
    pub properties: Table<PropertyId>,
    /// With cases, and what is inherited from the parent (unless private), interfaces and traits.
    pub constants: Table<ConstantId>,
    /// By lower-case name, own ones first. With inherited ones, private and abstract (from interfaces too) included.
    pub methods: Table<FunctionId>,
    /// `#[AllowDynamicProperties]` is on it or an ancestor.
    pub allows_dynamic_properties: bool,
    /// To report when its statement runs.
    pub notices: Vec<Notice>,
    pub syntax: Rc<syntax::Class>,
}

impl Class {
    pub fn file(&self) -> FileId {
        self.syntax.id.file
    }

    /// Objects of exactly this class can exist. True for enums.
    pub fn is_concrete(&self) -> bool {
        matches!(self.kind, ClassKind::Class | ClassKind::Enum) && !self.modifiers.is_abstract && self.error.is_none()
    }

    /// In any case.
    pub fn method(&self, name: &str) -> Option<FunctionId> {
        self.methods.get(&*super::folded(name)).copied()
    }

    pub fn property(&self, name: &str) -> Option<PropertyId> {
        self.properties.get(name).copied()
    }

    pub fn constant(&self, name: &str) -> Option<ConstantId> {
        self.constants.get(name).copied()
    }

    /// What must be declared, by autoloaders if need be, before this class is.
    pub fn dependencies(&self) -> impl Iterator<Item = ClassId> {
        self.parent.iter().chain(&self.traits).chain(&self.interfaces).copied()
    }
}

#[derive(Clone, Debug)]
pub struct LinkError {
    /// The message is PHP's.
    pub diagnostic: Diagnostic,
    /// The parent, interface or trait that is nowhere in the world. PHP asks the autoloaders for it and then throws
    /// an `Error`; any other failure is a fatal error.
    pub missing: Option<Name>,
}

#[derive(Debug)]
pub struct Property {
    pub name: Name,
    /// The declaring class. A trait's property is a separate one in each class that uses the trait.
    pub class: ClassId,
    pub modifiers: Modifiers,
    /// Who may write it: as written, else protected for a public readonly one, else its visibility.
    pub set_visibility: Visibility,
    /// `None` if static or virtual.
    pub slot: Option<u32>,
    /// The parent's property that it redeclares.
    pub overrides: Option<PropertyId>,
    /// Own or inherited hooks.
    pub get: Option<FunctionId>,
    pub set: Option<FunctionId>,
    pub syntax: Rc<syntax::Property>,
}

#[derive(Debug)]
pub struct Constant {
    pub name: Name,
    /// The declaring class, which `self` means in its value. A trait's constant is a separate one in each user.
    pub class: ClassId,
    pub syntax: Rc<syntax::ClassConstant>,
}

#[derive(Debug)]
pub struct GlobalConstant {
    /// Fully qualified.
    pub name: Name,
    pub value: Expr,
    pub attributes: Vec<syntax::Attribute>,
    /// The span of the `const` statement or of the `define()` call expression.
    pub span: Span,
    /// `Always` if it is the only one of its name, is at the top level of a file that always runs, its value is made
    /// only of literals and constants, and nothing that could look at it runs earlier. Else `ByStatement`.
    pub declared: Declared,
}

/// Syntactic facts about all files.
#[derive(Debug, Default)]
pub struct ProgramFacts {
    /// The names in `global` statements and in `$GLOBALS['literal']`.
    pub global_names: HashSet<Name>,
    pub uses_globals_array: bool,
    /// `global $$name`, or `$GLOBALS` other than with a literal key: any global may be reached.
    pub has_dynamic_globals: bool,
    /// Something called `bind`, `bindTo` or `call` is called as a method, outside the prelude.
    pub may_rebind_closures: bool,
    /// `set_error_handler` is called, or spelled in a string.
    pub has_error_handler: bool,
    /// `pcntl_async_signals` is called.
    pub has_async_signals: bool,
    /// Something that prints the ids of objects is called.
    pub may_show_ids: bool,
    /// `define()` is called with a computed name.
    pub has_dynamic_define: bool,
    /// The files with a string that may make a callback of `self`, `static` or `parent`.
    pub relative_callbacks: HashSet<FileId>,
    /// The names of the properties with a hook that may use the property on an object other than `$this`.
    pub visited_properties: HashSet<Name>,
    /// `DateTimeImmutable` is named, or `date_create_immutable` called.
    pub has_immutable_dates: bool,
    /// The built-ins with a parameter by reference that some string spells.
    pub spelled_builtins: HashSet<&'static str>,
    /// The file that each `include` with a constant path names, by the span of the `Include` expression.
    pub includes: HashMap<Span, FileId>,
    /// The results of pure calls, by span. The one thing that is added to a world after it is loaded.
    pub computed: std::cell::RefCell<HashMap<Span, Expr>>,
}
