//! The tree of a PHP file, with names resolved and sugar removed.
//!
//! A tree that the parser accepted has passed PHP's compile-time checks: `break` has a loop, `goto` a label,
//! assignment targets are writable, and so on.

use std::rc::Rc;

use tine_diagnostics::Diagnostic;

/// An identifier, without `$` or a leading `\`, in the case it was written in.
/// A byte that is not UTF-8 stands as a private-use character; [`super::name_bytes`] gives the bytes back.
pub type Name = Rc<str>;

pub type Bytes = Rc<[u8]>;

pub type Block = Vec<Stmt>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// Identifies one function, method, closure, hook or class in the source text of a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeclarationId {
    pub file: FileId,
    pub index: u32,
}

/// Byte offsets into the file's text, and the 1-based line that PHP reports for the construct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
    pub line: u32,
}

impl Span {
    /// What it covers, whatever line it is reported on.
    pub fn origin(self) -> (FileId, u32, u32) {
        (self.file, self.start, self.end)
    }
}

#[derive(Debug, Default)]
pub struct SourceFile {
    pub strict_types: bool,
    /// Namespaces, `use` and `declare` are gone; the contents of `namespace { }` and of plain `{ }` are spliced in.
    pub statements: Block,
    /// About the top-level code only.
    pub facts: Facts,
    pub warnings: Vec<Diagnostic>,
    /// To report each time that the file is loaded.
    pub notices: Vec<Notice>,
}

/// Something that PHP says as it compiles a file or links a class.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    pub level: Level,
    pub message: String,
    pub span: Span,
}

/// PHP's `E_` constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Warning = 2,
    Notice = 8,
    CompileWarning = 128,
    UserWarning = 512,
    Deprecated = 8192,
    UserDeprecated = 16384,
}

// Names

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ClassName {
    /// Fully qualified.
    Named(Name),
    SelfClass,
    Parent,
    Static,
}

/// The name of a function or global constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GlobalName {
    /// Fully qualified; tried first.
    pub name: Name,
    /// The global name, for an unqualified name inside a namespace.
    pub fallback: Option<Name>,
}

#[derive(Clone, Debug)]
pub enum ClassRef {
    Name(ClassName, Span),
    /// An object or a class name computed at run time.
    Dynamic(Box<Expr>),
}

/// What follows `->` or `::`.
#[derive(Clone, Debug)]
pub enum Member {
    Name(Name),
    Dynamic(Box<Expr>),
}

// Expressions

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Null,
    Bool(bool),
    /// A minus sign before a number is folded in.
    Int(i64),
    Float(f64),
    String(Bytes),
    /// A double-quoted string or heredoc with variables: the parts, each converted to a string and joined.
    Interpolation(Vec<Expr>),
    Array(Vec<ArrayItem>),
    /// `list(...)` or `[...]` as the target of an `Assign`, a `foreach` value or a `ListItem`. Skipped places are `None`.
    List(Vec<Option<ListItem>>),
    Constant(GlobalName),
    Magic(Magic),

    /// Never `this`. Superglobals and `GLOBALS` are variables too: see [`is_superglobal`].
    Variable(Name),
    This,
    /// `$$name`, `${expr}`.
    DynamicVariable(Box<Expr>),
    /// `index` is `None` in `$a[]`.
    Index {
        base: Box<Expr>,
        index: Option<Box<Expr>>,
    },
    Property {
        object: Box<Expr>,
        name: Member,
        nullsafe: bool,
    },
    StaticProperty {
        class: ClassRef,
        name: Member,
    },
    ClassConstant {
        class: ClassRef,
        name: Member,
    },
    /// `X::class`, where `X` is `self`, `parent`, `static` or an object. With a plain name it is already a `String`.
    ClassNameOf(ClassRef),
    /// Wraps a whole chain of `[]`, `->`, `?->` and `::` that holds a `nullsafe` link. A link whose object is null
    /// skips the rest of the nearest enclosing `NullsafeChain`, which then gives null.
    NullsafeChain(Box<Expr>),

    Call {
        callee: Callee,
        arguments: Vec<Argument>,
    },
    /// `f(...)`.
    FirstClassCallable(Callee),
    New {
        class: ClassRef,
        arguments: Vec<Argument>,
    },
    NewAnonymous {
        class: Rc<Class>,
        arguments: Vec<Argument>,
    },
    /// Arrow functions too.
    Closure(Rc<Function>),
    /// `clone $object`, or `clone($object, $properties)`.
    Clone {
        object: Box<Expr>,
        properties: Option<Box<Expr>>,
    },

    Assign {
        target: Box<Expr>,
        value: Box<Expr>,
    },
    /// `$target = &$source`.
    AssignReference {
        target: Box<Expr>,
        source: Box<Expr>,
    },
    /// `+=`, `.=` and the other arithmetic and bitwise ones.
    CompoundAssign {
        op: BinaryOp,
        target: Box<Expr>,
        value: Box<Expr>,
    },
    /// `??=`.
    CoalesceAssign {
        target: Box<Expr>,
        value: Box<Expr>,
    },
    /// `++` and `--`.
    Step {
        target: Box<Expr>,
        increment: bool,
        prefix: bool,
    },

    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `&&` and `and`.
    And(Box<Expr>, Box<Expr>),
    /// `||` and `or`.
    Or(Box<Expr>, Box<Expr>),
    Coalesce(Box<Expr>, Box<Expr>),
    /// `then` is `None` in `$a ?: $b`.
    Ternary {
        condition: Box<Expr>,
        then: Option<Box<Expr>>,
        otherwise: Box<Expr>,
    },
    Match {
        subject: Box<Expr>,
        arms: Vec<MatchArm>,
    },
    /// `$value |> $callable`. Where `callable` is a `FirstClassCallable`, it may be called directly.
    Pipe {
        value: Box<Expr>,
        callable: Box<Expr>,
    },
    Cast(Cast, Box<Expr>),
    InstanceOf {
        value: Box<Expr>,
        class: ClassRef,
    },
    /// One operand; `isset($a, $b)` is an `And`.
    Isset(Box<Expr>),
    Empty(Box<Expr>),
    /// `@`.
    Silence(Box<Expr>),

    Print(Box<Expr>),
    Exit(Option<Box<Expr>>),
    Throw(Box<Expr>),
    Include {
        path: Box<Expr>,
        required: bool,
        once: bool,
    },
    Eval(Box<Expr>),
    Yield {
        key: Option<Box<Expr>>,
        value: Option<Box<Expr>>,
    },
    YieldFrom(Box<Expr>),
}

/// The magic constants that depend on the enclosing class or function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Magic {
    Class,
    Trait,
    Function,
    Method,
    Property,
}

#[derive(Clone, Debug)]
pub enum Callee {
    /// Backticks are a call of `shell_exec`.
    Function(GlobalName),
    /// `$f(...)`.
    Value(Box<Expr>),
    Method {
        object: Box<Expr>,
        name: Member,
        nullsafe: bool,
    },
    Static {
        class: ClassRef,
        name: Member,
    },
    /// `parent::$property::get()` and `parent::$property::set($value)`.
    ParentHook {
        property: Name,
        hook: HookKind,
    },
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub name: Option<Name>,
    pub spread: bool,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub struct ArrayItem {
    pub key: Option<Expr>,
    pub value: Expr,
    pub by_reference: bool,
    pub spread: bool,
}

#[derive(Clone, Debug)]
pub struct ListItem {
    pub key: Option<Expr>,
    pub target: Expr,
    /// Also set on a nested `List` that holds a reference at any depth.
    pub by_reference: bool,
}

#[derive(Clone, Debug)]
pub struct MatchArm {
    /// Empty for `default`.
    pub conditions: Vec<Expr>,
    pub result: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Not,
    BitNot,
    Minus,
    Plus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Pow,
    Concat,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    /// Logical `xor`.
    Xor,
    Equal,
    NotEqual,
    Identical,
    NotIdentical,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Spaceship,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cast {
    Bool,
    Int,
    Float,
    String,
    Array,
    Object,
    /// `(void)`, only as a whole statement or `for` clause.
    Void,
}

// Statements

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    Expr(Expr),
    /// One operand; also inline HTML and `<?=`.
    Echo(Expr),
    If {
        condition: Expr,
        then: Block,
        otherwise: Block,
    },
    While {
        condition: Expr,
        body: Block,
    },
    DoWhile {
        body: Block,
        condition: Expr,
    },
    /// The last of `condition` decides; with none the loop is endless.
    For {
        init: Vec<Expr>,
        condition: Vec<Expr>,
        step: Vec<Expr>,
        body: Block,
    },
    Foreach(Box<Foreach>),
    Switch {
        subject: Expr,
        cases: Vec<SwitchCase>,
    },
    /// The number of enclosing loops and switches to leave, at least 1.
    Break(u32),
    Continue(u32),
    Return(Option<Expr>),
    Try {
        body: Block,
        catches: Vec<Catch>,
        finally: Option<Block>,
    },
    /// Follows each statement under `declare(ticks)`, and has its period.
    Tick(i64),
    Goto(Name),
    Label(Name),
    /// One operand.
    Unset(Expr),
    /// A `Variable` or a `DynamicVariable`.
    Global(Expr),
    Static {
        name: Name,
        initial: Option<Expr>,
    },
    /// `const NAME = value;` with the name fully qualified.
    Const {
        name: Name,
        value: Expr,
        attributes: Vec<Attribute>,
    },
    Function(Rc<Function>),
    Class(Rc<Class>),
}

#[derive(Clone, Debug)]
pub struct Foreach {
    pub subject: Expr,
    pub key: Option<Expr>,
    pub value: Expr,
    /// Also set when `value` is a `List` that holds a reference.
    pub by_reference: bool,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub struct SwitchCase {
    /// `None` for `default`.
    pub value: Option<Expr>,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub struct Catch {
    pub classes: Vec<ClassName>,
    pub variable: Option<Name>,
    pub body: Block,
    pub span: Span,
}

// Type hints

/// A union of built-in kinds, classes and intersections. `?T`, and `T $x = null`, include `Kinds::NULL`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Hint {
    pub kinds: Kinds,
    /// Alternatives; each is an intersection, usually of one class. Never `ClassName::Static`: see `Kinds::STATIC`.
    pub classes: Vec<Vec<ClassName>>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Kinds: u16 {
        const NULL = 1;
        const FALSE = 1 << 1;
        const TRUE = 1 << 2;
        const BOOL = Self::FALSE.bits() | Self::TRUE.bits();
        const INT = 1 << 3;
        const FLOAT = 1 << 4;
        const STRING = 1 << 5;
        const ARRAY = 1 << 6;
        const OBJECT = 1 << 7;
        const CALLABLE = 1 << 8;
        /// `array|Traversable`.
        const ITERABLE = 1 << 9;
        const STATIC = 1 << 10;
        /// These three stand alone.
        const MIXED = 1 << 11;
        const VOID = 1 << 12;
        const NEVER = 1 << 13;
        /// `NULL` is there only because KPHP lets every class take null.
        const KPHP_NULL = 1 << 14;
    }
}

// Declarations

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Visibility {
    #[default]
    Public,
    Protected,
    Private,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modifiers {
    pub visibility: Visibility,
    /// As written: `private(set)`.
    pub set_visibility: Option<Visibility>,
    pub is_static: bool,
    /// Also set on the methods and properties of an interface.
    pub is_abstract: bool,
    pub is_final: bool,
    /// Also set on the properties of a readonly class.
    pub is_readonly: bool,
}

/// A `/** */` comment.
#[derive(Clone, Debug)]
pub struct Doc {
    pub text: Bytes,
    pub span: Span,
    pub namespace: Rc<Namespace>,
}

/// What the names of classes mean at some place.
#[derive(Clone, Debug, Default)]
pub struct Namespace {
    pub name: String,
    /// By lower-case alias.
    pub classes: foldhash::HashMap<String, String>,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub class: Name,
    pub arguments: Vec<Argument>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HookKind {
    Get,
    Set,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Function,
    Method,
    Closure,
    Arrow,
    /// `get => e` is `return e;`, `set => e` is `$this->name = e;`, and an omitted `$value` parameter is filled in.
    Hook(HookKind),
}

#[derive(Clone, Debug)]
pub struct Function {
    pub id: DeclarationId,
    pub kind: FunctionKind,
    /// What `__FUNCTION__` gives: `App\f`, `method`, `$property::get`, `{closure:App\f():12}`.
    pub name: Name,
    /// Of a method or hook; `is_static` also for closures.
    pub modifiers: Modifiers,
    pub parameters: Vec<Parameter>,
    pub return_hint: Option<Hint>,
    pub returns_reference: bool,
    /// The `use` list; for an arrow function, every variable that it mentions besides its parameters, by value.
    /// An arrow function captures only those that are defined, without a warning.
    pub captures: Vec<Capture>,
    /// `None` if abstract.
    pub body: Option<Block>,
    pub facts: Facts,
    pub attributes: Vec<Attribute>,
    pub doc: Option<Doc>,
    /// The whole declaration.
    pub span: Span,
    pub end_line: u32,
}

/// What a body does, not counting the functions and classes declared in it, unless stated.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub is_generator: bool,
    /// `$this` is written here or in a nested closure that is not static.
    pub uses_this: bool,
    /// `static`, `self` or `parent` is used in an expression, or `get_called_class` called, here or in a nested closure.
    pub uses_class_scope: bool,
    /// Calls `func_get_args`, `func_get_arg` or `func_num_args`.
    pub uses_func_args: bool,
    /// Has `include`, `eval`, `$$name`, `extract`, `get_defined_vars`, or `compact` of something other than literals.
    pub needs_symbol_table: bool,
    pub has_goto: bool,
    /// Parameters, captures, then the other variables in order of first mention, with those of a literal `compact`
    /// and those that nested closures capture. No superglobals.
    pub variables: Vec<Name>,
    /// The names in `static` statements, in order.
    pub static_variables: Vec<Name>,
}

#[derive(Clone, Debug)]
pub struct Capture {
    pub name: Name,
    pub by_reference: bool,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Name,
    pub hint: Option<Hint>,
    /// Dropped, as PHP does, when a required parameter follows.
    pub default: Option<Expr>,
    pub by_reference: bool,
    pub variadic: bool,
    /// The property is in `Class::properties`; the constructor's body does not hold the assignment.
    pub promoted: bool,
    pub attributes: Vec<Attribute>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ClassKind {
    Class,
    Interface,
    Trait,
    Enum,
}

#[derive(Clone, Debug)]
pub struct Class {
    pub id: DeclarationId,
    pub kind: ClassKind,
    /// Fully qualified. An anonymous class has PHP's `Parent@anonymous\0file:line$n`.
    pub name: Name,
    pub is_anonymous: bool,
    /// `is_abstract`, `is_final` and `is_readonly`.
    pub modifiers: Modifiers,
    pub parent: Option<(Name, Span)>,
    /// What a class implements or an interface extends.
    pub interfaces: Vec<(Name, Span)>,
    pub traits: Vec<(Name, Span)>,
    pub trait_rules: Vec<TraitRule>,
    /// `Kinds::INT` or `Kinds::STRING` for a backed enum.
    pub backing: Option<Kinds>,
    /// With enum cases, in source order.
    pub constants: Vec<Rc<ClassConstant>>,
    /// With promoted ones, in source order.
    pub properties: Vec<Rc<Property>>,
    pub methods: Vec<Rc<Function>>,
    pub attributes: Vec<Attribute>,
    pub doc: Option<Doc>,
    pub span: Span,
    pub end_line: u32,
}

#[derive(Clone, Debug)]
pub struct TraitRule {
    pub trait_name: Option<Name>,
    pub method: Name,
    pub action: TraitAction,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TraitAction {
    InsteadOf(Vec<Name>),
    Alias { name: Option<Name>, visibility: Option<Visibility>, is_final: bool },
}

#[derive(Clone, Debug)]
pub struct ClassConstant {
    pub name: Name,
    pub is_case: bool,
    pub modifiers: Modifiers,
    pub hint: Option<Hint>,
    /// For a case its backing value, so `None` in a pure enum.
    pub value: Option<Expr>,
    pub attributes: Vec<Attribute>,
    pub doc: Option<Doc>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Property {
    pub name: Name,
    pub modifiers: Modifiers,
    pub hint: Option<Hint>,
    /// As written. Without one, a property that has no hint and is not promoted starts as null.
    pub default: Option<Expr>,
    pub promoted: bool,
    pub get: Option<Rc<Function>>,
    pub set: Option<Rc<Function>>,
    /// It has hooks and none of them mentions `$this->name`.
    pub is_virtual: bool,
    pub attributes: Vec<Attribute>,
    pub doc: Option<Doc>,
    pub span: Span,
}

/// `$_SERVER` and its like, and `$GLOBALS`.
pub fn is_superglobal(name: &str) -> bool {
    matches!(name, "GLOBALS" | "_SERVER" | "_GET" | "_POST" | "_FILES" | "_COOKIE" | "_SESSION" | "_REQUEST" | "_ENV")
}
