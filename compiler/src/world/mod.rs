//! The closed world: every file that the program can run, with its classes linked. Immutable once loaded.

mod autoload;
mod composer;
mod declare;
mod embedded;
mod exports;
mod inherit;
mod initializers;
mod link;
mod load;
mod loading;
mod mentions;
mod model;
mod notices;
mod paths;
mod purity;
mod roots;
mod signatures;
mod substitutes;
mod traits;

use std::borrow::Cow;
use std::ops::Index;

use foldhash::HashMap;
use tine_diagnostics::{Diagnostic, Sources};

pub use exports::{CType, Export, Library, is_c_name};
pub use load::{Project, load};
pub use model::*;
pub use notices::tentative_type;

use crate::inputs::Inputs;
pub use crate::syntax::FileId;
use crate::syntax::{ClassKind, DeclarationId, GlobalName, Name, Span};

/// Index it with any id: `world[class].parent`.
///
/// It holds the whole prelude, so a class that a built-in creates by name is always there.
#[derive(Debug, Default)]
pub struct World {
    /// A `FileId` and a `SourceId` with the same number are the same file.
    pub sources: Sources,
    pub warnings: Vec<Diagnostic>,
    pub facts: ProgramFacts,
    /// It follows KPHP where that conflicts with PHP.
    pub is_kphp: bool,
    /// The entry file runs once for each request.
    pub is_server: bool,
    /// PHP's `include_path`.
    pub include_folders: Vec<std::path::PathBuf>,
    /// To run as by `require_once` before the entry file: the autoloader for mapped classes that are not always
    /// declared, and Composer's `files` if `vendor/autoload.php` is not included.
    pub startup_files: Vec<FileId>,
    /// Every file and folder whose contents, or absence, shaped the world.
    pub inputs: Inputs,
    /// Unless the program is an executable.
    pub library: Option<Library>,
    pub exports: Vec<Export>,
    /// The contents of data files, by absolute path.
    pub embedded: std::collections::BTreeMap<std::path::PathBuf, crate::syntax::Bytes>,
    files: Vec<File>,
    functions: Vec<Function>,
    classes: Vec<Class>,
    properties: Vec<Property>,
    constants: Vec<Constant>,
    global_constants: Vec<GlobalConstant>,
    functions_by_name: HashMap<Name, Vec<FunctionId>>,
    classes_by_name: HashMap<Name, Vec<ClassId>>,
    global_constants_by_name: HashMap<Name, Vec<GlobalConstantId>>,
    /// From `class_alias` with literal names: the original, by the folded alias.
    class_aliases: HashMap<Name, Name>,
    functions_by_declaration: HashMap<DeclarationId, FunctionId>,
    classes_by_declaration: HashMap<DeclarationId, ClassId>,
    global_constants_by_span: HashMap<Span, GlobalConstantId>,
}

macro_rules! tables {
    ($($field:ident: $id:ident => $item:ident,)*) => {$(
        impl Index<$id> for World {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0 as usize]
            }
        }

        impl World {
            pub fn $field(&self) -> impl ExactSizeIterator<Item = ($id, &$item)> {
                self.$field.iter().enumerate().map(|(index, item)| ($id(index as u32), item))
            }
        }
    )*};
}

tables! {
    files: FileId => File,
    functions: FunctionId => Function,
    classes: ClassId => Class,
    properties: PropertyId => Property,
    constants: ConstantId => Constant,
    global_constants: GlobalConstantId => GlobalConstant,
}

impl World {
    pub fn entry(&self) -> FileId {
        FileId(0)
    }

    /// All declarations of a fully qualified name, in any case. Built-ins written in Rust are not here.
    pub fn functions_named(&self, name: &str) -> &[FunctionId] {
        self.functions_by_name.get(&*folded(name)).map_or(&[], Vec::as_slice)
    }

    /// All declarations of a fully qualified name, in any case, with those that cannot be linked.
    pub fn classes_named(&self, name: &str) -> &[ClassId] {
        self.classes_by_name.get(&*folded(name)).map_or(&[], Vec::as_slice)
    }

    /// The classes that a name means in code: its own or, if it has none, those to which `class_alias` gives it.
    pub fn classes_meant_by(&self, name: &str) -> &[ClassId] {
        match (self.classes_named(name), self.class_aliases.get(&*folded(name))) {
            ([], Some(original)) => self.classes_named(original),
            (own, _) => own,
        }
    }

    /// Whether only `class_alias` makes it the name of a class.
    pub fn is_alias(&self, name: &str) -> bool {
        self.classes_named(name).is_empty() && self.class_aliases.contains_key(&*folded(name))
    }

    /// All definitions of a fully qualified name, whose namespace may be in any case.
    pub fn global_constants_named(&self, name: &str) -> &[GlobalConstantId] {
        self.global_constants_by_name.get(&*constant_key(name)).map_or(&[], Vec::as_slice)
    }

    /// The declarations of the candidate or, if it has none, of the fallback.
    pub fn resolve_function(&self, name: &GlobalName) -> &[FunctionId] {
        match (self.functions_named(&name.name), &name.fallback) {
            ([], Some(fallback)) => self.functions_named(fallback),
            (found, _) => found,
        }
    }

    /// A class of the prelude, such as `Throwable`.
    pub fn builtin_class(&self, name: &str) -> Option<ClassId> {
        self.classes_named(name).iter().copied().find(|&class| self[self[class].file()].origin == Origin::Prelude)
    }

    /// The function of a `StmtKind::Function`.
    pub fn function_declared(&self, declaration: DeclarationId) -> FunctionId {
        self.functions_by_declaration[&declaration]
    }

    /// The class of a `StmtKind::Class` or an `ExprKind::NewAnonymous`.
    pub fn class_declared(&self, declaration: DeclarationId) -> ClassId {
        self.classes_by_declaration[&declaration]
    }

    /// The constant of a `StmtKind::Const`, or of a `define()` call with a literal name.
    pub fn global_constant_at(&self, span: Span) -> Option<GlobalConstantId> {
        self.global_constants_by_span.get(&span).copied()
    }

    /// The class, then its parent, and so on.
    pub fn ancestry(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self[class].parent)
    }

    /// As `instanceof`: true for the class itself, its ancestors and its interfaces.
    pub fn is_subclass(&self, class: ClassId, of: ClassId) -> bool {
        if self[of].kind == ClassKind::Interface {
            class == of || self[class].interfaces.contains(&of)
        } else {
            self.ancestry(class).any(|ancestor| ancestor == of)
        }
    }

    /// The concrete classes that are `instanceof` it, itself included, in order of id.
    pub fn concrete_descendants(&self, class: ClassId) -> Vec<ClassId> {
        self.descendants(class).into_iter().filter(|&class| self[class].is_concrete()).collect()
    }

    /// The same, with those that are not concrete.
    pub fn descendants(&self, class: ClassId) -> std::collections::BTreeSet<ClassId> {
        let mut found = std::collections::BTreeSet::from([class]);
        let mut pending = vec![class];
        while let Some(next) = pending.pop() {
            pending.extend(self[next].children.iter().filter(|&&child| found.insert(child)));
        }
        found
    }

    /// The property that `$object->name` means in code of `scope`: the scope's own private one wins.
    /// Whether the scope may access the result is not checked.
    pub fn property_seen_from(&self, class: ClassId, name: &str, scope: Option<ClassId>) -> Option<PropertyId> {
        let own = scope.filter(|&scope| self.is_subclass(class, scope)).and_then(|scope| {
            self[scope].property(name).filter(|&id| self[id].class == scope && self[id].modifiers.is_private())
        });
        own.or_else(|| self[class].property(name))
    }

    /// The method that `$object->name()` means in code of `scope`: the scope's own private one wins.
    /// Whether the scope may call the result is not checked.
    pub fn method_seen_from(&self, class: ClassId, name: &str, scope: Option<ClassId>) -> Option<FunctionId> {
        let own = scope.filter(|&scope| self.is_subclass(class, scope)).and_then(|scope| {
            self[scope].method(name).filter(|&id| self[id].class == Some(scope) && self[id].modifiers.is_private())
        });
        own.or_else(|| self[class].method(name))
    }

    /// `f` or `Class::method`, as in PHP's messages.
    pub fn qualified_name(&self, function: FunctionId) -> String {
        match self[function].class {
            Some(class) => format!("{}::{}", crate::syntax::shown(&self[class].name), self[function].name),
            None => self[function].name.to_string(),
        }
    }
}

/// The form in which class, function and method names are compared.
pub fn folded(name: &str) -> Cow<'_, str> {
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) { name.to_ascii_lowercase().into() } else { name.into() }
}

/// The form in which the names of global constants are compared.
pub fn constant_key(name: &str) -> Cow<'_, str> {
    match name.rsplit_once('\\') {
        Some((namespace, last)) => format!("{}\\{last}", folded(namespace)).into(),
        None => name.into(),
    }
}
