//! What the runtime knows of a class, interface, trait or enum. The compiler emits these as statics.

use std::fmt;
use std::ptr;

use super::lookup::{ClassTables, Lazy};
use crate::{At, Context, Function, Hint, Obj, Result, Str, Value};

/// The class whose code is running, which decides what is visible.
pub type Scope = Option<&'static Class>;

/// Computes a constant expression.
pub type Initializer = fn(&Context) -> Result<Value>;

/// Written as `Class { parent: Some(&BASE), ..Class::named(php_str!(b"Name"), 7) }`.
pub struct Class {
    /// An anonymous class's is `class@anonymous`, a zero byte, and anything that makes it unique.
    pub name: &'static Str,
    /// Unique in the program, and below [`Program::class_count`](crate::Program::class_count).
    pub index: u32,
    pub flags: u32,
    pub at: At,
    pub parent: Option<&'static Class>,
    /// All of them, inherited ones included; `Stringable`, `UnitEnum` and `BackedEnum` too where PHP adds them.
    pub interfaces: &'static [&'static Class],
    /// The names of the traits that it uses directly.
    pub traits: &'static [&'static str],
    pub slot_count: u32,
    /// Instance properties in the order of their declarations, with those inherited (private ones too) unless redeclared.
    pub properties: &'static [&'static Property],
    /// Own, then inherited. An inherited one is the parent's own `Property`.
    pub static_properties: &'static [&'static Property],
    /// Own, then inherited (private ones too) unless overridden.
    pub methods: &'static [&'static Function],
    /// Own, then inherited. Enum cases are among them.
    pub constants: &'static [&'static ClassConstant],
    /// Stores the defaults of all properties, inherited ones too, in a fresh object whose slots are `Undef`.
    pub init: Option<fn(&Context, &Obj) -> Result<()>>,
    /// For the class made for one closure expression: its body.
    pub closure: Option<&'static Function>,
    /// For such a class: the names of the slots after [`Class::CLOSURE_SLOTS`], if dumps should show them.
    pub captures: &'static [&'static str],
    /// Only if the program uses one of KPHP's codecs.
    pub schema: Option<&'static crate::library::kphp::schema::Schema>,
    #[doc(hidden)]
    pub tables: Lazy<ClassTables>,
}

impl Class {
    /// It declares or inherits `__destruct`.
    pub const DESTRUCTOR: u32 = 1;
    pub const INTERFACE: u32 = 1 << 1;
    pub const TRAIT: u32 = 1 << 2;
    pub const ENUM: u32 = 1 << 3;
    pub const ABSTRACT: u32 = 1 << 4;
    pub const FINAL: u32 = 1 << 5;
    pub const READONLY: u32 = 1 << 6;
    pub const ANONYMOUS: u32 = 1 << 7;
    /// Declared in the prelude.
    pub const PRELUDE: u32 = 1 << 8;
    /// It has or inherits `#[AllowDynamicProperties]`, as `stdClass` does.
    pub const DYNAMIC_PROPERTIES: u32 = 1 << 9;
    /// No instance can be part of a cycle, so the collector skips them.
    pub const ACYCLIC: u32 = 1 << 10;
    /// Exists only once [`Context::declare_class`] has run.
    pub const CONDITIONAL: u32 = 1 << 11;

    /// A closure's slot that holds `$this` or null.
    pub const CLOSURE_THIS: usize = 0;
    /// A closure's slot that holds the called class or null.
    pub const CLOSURE_CALLED: usize = 1;
    /// A closure's slot that holds the scope class or null.
    pub const CLOSURE_SCOPE: usize = 2;
    /// A closure's captures, then its static variables, start at this slot.
    pub const CLOSURE_SLOTS: usize = 3;

    pub const fn named(name: &'static Str, index: u32) -> Class {
        Class {
            name,
            index,
            flags: 0,
            at: At::INTERNAL,
            parent: None,
            interfaces: &[],
            traits: &[],
            slot_count: 0,
            properties: &[],
            static_properties: &[],
            methods: &[],
            constants: &[],
            init: None,
            closure: None,
            captures: &[],
            schema: None,
            tables: Lazy::new(),
        }
    }

    /// Whether any of `flags` is set.
    #[inline]
    pub const fn is(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    /// Whether it is `other`, or extends or implements it.
    #[inline]
    pub fn is_a(&self, other: &Class) -> bool {
        ptr::eq(self, other) || self.inherits(other)
    }

    fn inherits(&self, other: &Class) -> bool {
        if other.is(Class::INTERFACE) {
            self.interfaces.iter().any(|interface| ptr::eq(*interface, other))
        } else {
            self.parent.is_some_and(|parent| parent.lineage().any(|class| ptr::eq(class, other)))
        }
    }

    /// [`Class::is_a`] by name, which is cheap and loads nothing.
    pub fn is_named(&'static self, name: impl AsRef<[u8]>) -> bool {
        let mut supertypes = self.lineage().chain(self.interfaces.iter().copied());
        supertypes.any(|class| class.name.as_bytes().eq_ignore_ascii_case(name.as_ref()))
    }

    /// Itself, then its ancestors.
    pub fn lineage(&'static self) -> impl Iterator<Item = &'static Class> {
        std::iter::successors(Some(self), |class| class.parent)
    }

    /// The class that a program sees: `Closure` for every closure's class, otherwise itself.
    #[inline]
    pub fn reported(&'static self) -> &'static Class {
        if self.closure.is_some() { self.parent.unwrap_or(self) } else { self }
    }

    pub fn kind_name(&self) -> &'static str {
        match self.flags {
            flags if flags & Class::INTERFACE != 0 => "interface",
            flags if flags & Class::TRAIT != 0 => "trait",
            flags if flags & Class::ENUM != 0 => "enum",
            _ => "class",
        }
    }
}

// SAFETY: a class is immutable, its names are immortal literals that are never written, and `Lazy` is atomic.
unsafe impl Sync for Class {}

impl PartialEq for Class {
    #[inline]
    fn eq(&self, other: &Class) -> bool {
        ptr::eq(self, other)
    }
}

/// The name as messages show it: an anonymous class's ends at the zero byte.
impl fmt::Display for Class {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.name.as_bytes().split(|byte| *byte == 0).next().unwrap_or_default();
        crate::Shown(shown).fmt(out)
    }
}

impl fmt::Debug for Class {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// Written as `Property { flags: Property::PRIVATE, ..Property::new(php_str!(b"x"), &OWNER, 0) }`.
pub struct Property {
    pub name: &'static Str,
    /// The class that declares it.
    pub class: &'static Class,
    /// The object's slot or, for a static property, the context's. Unused if it is virtual.
    pub slot: u32,
    pub flags: u32,
    pub hint: Hint,
    /// A static property's first value. `None` leaves a typed one uninitialised and makes an untyped one null.
    pub init: Option<Initializer>,
    pub get: Option<&'static Function>,
    pub set: Option<&'static Function>,
}

impl Property {
    pub const PROTECTED: u32 = 1 << 1;
    pub const PRIVATE: u32 = 1 << 2;
    pub const STATIC: u32 = 1 << 4;
    pub const FINAL: u32 = 1 << 5;
    /// Implies `protected(set)`.
    pub const READONLY: u32 = 1 << 7;
    /// It has hooks and no slot.
    pub const VIRTUAL: u32 = 1 << 9;
    pub const PROTECTED_SET: u32 = 1 << 11;
    pub const PRIVATE_SET: u32 = 1 << 12;
    /// Private state of a prelude class, which nothing lists or compares.
    pub const HIDDEN: u32 = 1 << 13;
    pub const PROMOTED: u32 = 1 << 14;

    pub const fn new(name: &'static Str, class: &'static Class, slot: u32) -> Property {
        Property { name, class, slot, flags: 0, hint: Hint::NONE, init: None, get: None, set: None }
    }

    /// Whether any of `flags` is set.
    #[inline]
    pub const fn is(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }
}

// SAFETY: as for `Class`.
unsafe impl Sync for Property {}

/// `Class::$name`.
impl fmt::Display for Property {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}::${}", self.class, self.name)
    }
}

/// A class constant or an enum case.
pub struct ClassConstant {
    pub name: &'static str,
    /// The class that declares it.
    pub class: &'static Class,
    pub flags: u32,
    /// The context's slot that keeps its value once computed.
    pub slot: u32,
    pub init: Initializer,
}

impl ClassConstant {
    pub const PROTECTED: u32 = 1 << 1;
    pub const PRIVATE: u32 = 1 << 2;
    pub const FINAL: u32 = 1 << 5;
    pub const CASE: u32 = 1 << 6;
}

/// Whether code in `scope` sees a member that `owner` declares with `flags`. All members share the visibility bits.
pub(crate) fn is_visible(flags: u32, owner: &Class, scope: Scope) -> bool {
    if flags & Property::PRIVATE != 0 {
        scope.is_some_and(|scope| scope == owner)
    } else if flags & Property::PROTECTED != 0 {
        scope.is_some_and(|scope| scope.is_a(owner) || owner.is_a(scope))
    } else {
        true
    }
}

pub(crate) fn visibility_name(flags: u32) -> &'static str {
    match flags {
        _ if flags & Property::PRIVATE != 0 => "private",
        _ if flags & Property::PROTECTED != 0 => "protected",
        _ => "public",
    }
}

/// `scope Name` or `global scope`.
pub(crate) fn scope_name(scope: Scope) -> String {
    scope.map_or_else(|| "global scope".to_owned(), |class| format!("scope {class}"))
}
