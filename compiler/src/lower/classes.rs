//! References to classes, `$this`, and the names that depend on the enclosing class.

use super::builder::{Builder, This};
use crate::ir::*;
use crate::syntax::{self, ClassKind, ClassName, ClassRef, FunctionKind, Magic, Name};
use crate::types::Tags;
use crate::world::{ClassId, Declared as When, FunctionId, World};

/// The one usable class that has this name.
pub(super) fn only_class(world: &World, name: &str) -> Option<ClassId> {
    match *world.classes_meant_by(name) {
        [class] if world[class].error.is_none() => Some(class),
        _ => None,
    }
}

/// Whether it is one of the methods that PHP gives every enum.
pub fn is_enum_method(world: &World, function: FunctionId) -> bool {
    let class = world[function].class.map(|class| &world[class]);
    class.is_some_and(|class| class.kind == ClassKind::Enum && class.syntax.span == world[function].syntax.span)
}

const SCHEMA_HELP: &str = "the classes under VK\\TL come from a schema: name it with --tl, or as `tl` in tine.toml";

impl Builder<'_, '_> {
    pub fn this(&mut self) -> Operand {
        match self.this {
            This::Present(this) => this.into(),
            This::Absent | This::Nullable(_) => {
                let this = self.this_or_null();
                self.required(this, "Using $this when not in object context")
            }
        }
    }

    pub fn this_or_null(&self) -> Operand {
        match self.this {
            This::Absent => Operand::NULL,
            This::Present(this) | This::Nullable(this) => this.into(),
        }
    }

    /// `value`, after throwing an `Error` if it is null.
    fn required(&mut self, value: Operand, message: &str) -> Operand {
        let (missing, present) = (self.new_block(), self.new_block());
        self.branch(Op::Is(Tags::NULL), vec![value.clone()], missing, present);
        self.start(missing);
        self.fail(message);
        self.end(Terminator::Unwind);
        self.start(present);
        value
    }

    fn closure_slot(&mut self, slot: u32) -> Option<Operand> {
        let op = match self.body.key {
            BodyKey::Closure(_) => Op::Captured(slot),
            BodyKey::File(_) if self.body.is_rebindable => Op::Runtime(Routine::Includer(slot)),
            _ => return None,
        };
        Some(self.value(op, vec![self.body.receiver?.into()]))
    }

    pub fn scope_or_null(&mut self) -> Operand {
        let bound = if self.body.is_rebindable { self.closure_slot(2) } else { None };
        bound.or(self.body.scope.map(Operand::class)).unwrap_or(Operand::NULL)
    }

    pub fn called_class_or_null(&mut self) -> Operand {
        match (self.closure_slot(1), self.body.key, self.body.receiver, self.this) {
            (Some(called), ..) => called,
            (_, _, _, This::Present(this)) => self.routine(Routine::ClassOf, vec![this.into()]),
            (_, BodyKey::Function(_), Some(called), _) => called.into(),
            _ => self.scope_or_null(),
        }
    }

    /// The class, declared by the autoloaders if need be.
    pub fn class(&mut self, class: &ClassRef) -> Operand {
        self.class_or(class, |word| format!("Cannot access \"{word}\" when no class scope is active"))
    }

    /// `no_scope` words the error for a keyword that means nothing here.
    pub fn class_or(&mut self, class: &ClassRef, no_scope: fn(&str) -> String) -> Operand {
        match class {
            ClassRef::Dynamic(value) => {
                let value = self.operand(value);
                self.routine(Routine::FindClass, vec![value])
            }
            ClassRef::Name(ClassName::Named(name), span) => self.at(*span, |builder| builder.named_class(name)),
            ClassRef::Name(ClassName::Static, _) => {
                let called = self.called_class_or_null();
                self.required(called, &no_scope("static"))
            }
            ClassRef::Name(name, _) if let Some(class) = self.known_class(name) => Operand::class(class),
            ClassRef::Name(name, _) => {
                let scope = self.scope_or_null();
                let is_self = *name == ClassName::SelfClass;
                let scope = self.required(scope, &no_scope(if is_self { "self" } else { "parent" }));
                if is_self { scope } else { self.routine(Routine::ParentOf, vec![scope]) }
            }
        }
    }

    /// The class that a name means whenever it means one.
    pub fn known_class(&self, name: &ClassName) -> Option<ClassId> {
        let scope = self.body.scope.filter(|_| !self.body.is_rebindable);
        match name {
            ClassName::Named(name) => only_class(self.world, name),
            ClassName::SelfClass => scope,
            ClassName::Parent => self.world[scope?].parent,
            ClassName::Static => None,
        }
    }

    fn named_class(&mut self, name: &Name) -> Operand {
        match only_class(self.world, name) {
            Some(class) if self.world.is_alias(name) => {
                self.require_alias(name);
                Operand::class(class)
            }
            Some(class) => {
                let is_running = self.body.scope.is_some_and(|scope| self.world.is_subclass(scope, class));
                if self.world[class].declared != When::Always && !is_running {
                    self.perform(Routine::EnsureClass, vec![Operand::class(class)]);
                }
                Operand::class(class)
            }
            None => {
                if self.world.classes_named(name).is_empty() && self.note_missing(name).is_none() {
                    let known = self.world.classes().map(|(_, class)| &*class.name);
                    let help = tine_diagnostics::near_miss(name, known).map(|near| format!("did you mean `{near}`?"));
                    let help = help.or_else(|| name.starts_with("VK\\TL\\").then(|| SCHEMA_HELP.to_owned()));
                    self.doubt("unknown-class", format!("Class \"{name}\" not found"), help);
                }
                self.routine(Routine::FindClass, vec![Operand::name(name)])
            }
        }
    }

    /// Throws unless `class_alias` has given a class this name by now.
    fn require_alias(&mut self, name: &str) {
        self.call_builtin("__tine_require_class", vec![Operand::name(name)]);
    }

    /// The right side of `instanceof` or a class in `catch`, which loads nothing.
    pub fn class_to_test(&mut self, class: &ClassRef) -> Operand {
        match class {
            ClassRef::Dynamic(value) => self.operand(value),
            ClassRef::Name(ClassName::Named(name), _) => only_class(self.world, name)
                .filter(|_| !self.world.is_alias(name))
                .map_or(Operand::name(name), Operand::class),
            ClassRef::Name(..) => self.class(class),
        }
    }

    pub fn class_name(&mut self, class: &ClassRef) -> Operand {
        let class = match class {
            ClassRef::Dynamic(object) => self.operand(object),
            ClassRef::Name(..) => self.class_or(class, |word| format!("Cannot use \"{word}\" in the global scope")),
        };
        self.routine(Routine::ClassName, vec![class])
    }

    /// Runs a declaration. Gives the class that it has made.
    pub fn declare_class(&mut self, id: ClassId) -> Operand {
        let world = self.world;
        if world[id].twins.is_empty() {
            self.declare_as_linked(id);
            return Operand::class(id);
        }
        let (declared, done) = (self.temporary(), self.new_block());
        let is_open = |needed: &ClassId| world[*needed].declared != When::Always;
        for needed in world[id].dependencies().filter(is_open) {
            let name = Operand::name(&world[needed].name);
            self.call_builtin("class_exists", vec![name, Operand::boolean(true)]);
        }
        for &twin in &world[id].twins {
            let other = self.new_block();
            for needed in world[twin].dependencies().filter(is_open) {
                let next = self.new_block();
                self.branch(Op::Runtime(Routine::IsDeclared), vec![Operand::class(needed)], next, other);
                self.start(next);
            }
            self.declare_as_linked(twin);
            self.set(declared, Operand::class(twin));
            self.jump(done);
            self.start(other);
        }
        self.declare_as_linked(id);
        self.set(declared, Operand::class(id));
        self.fall_into(done);
        declared.into()
    }

    fn declare_as_linked(&mut self, id: ClassId) {
        let class = &self.world[id];
        match &class.error {
            Some(error) if error.missing.is_some() => {
                self.doubt("unknown-class", error.diagnostic.message.clone(), None);
                let name = Operand::name(error.missing.as_deref().unwrap_or_default());
                let loaded = self.call_builtin("class_exists", vec![name, Operand::boolean(true)]);
                self.keep_alive(loaded);
                self.fail(&error.diagnostic.message);
            }
            Some(error) => self.perform(Routine::Fatal, vec![Operand::name(&error.diagnostic.message)]),
            None if class.declared == When::Always => {}
            None => {
                let (world, syntax) = (self.world, &class.syntax);
                let inherited = syntax.parent.iter().chain(&syntax.traits).chain(&syntax.interfaces);
                inherited.filter(|(name, _)| world.is_alias(name)).for_each(|(name, _)| self.require_alias(name));
                for needed in class.dependencies().filter(|&needed| self.world[needed].declared != When::Always) {
                    self.perform(Routine::EnsureClass, vec![Operand::class(needed)]);
                }
                if !class.syntax.is_anonymous {
                    self.perform(Routine::DeclareClass, vec![Operand::class(id)]);
                }
            }
        }
    }

    pub fn magic(&mut self, magic: Magic) -> Operand {
        let world = self.world;
        let class_name = |class: Option<ClassId>| class.map_or("", |class| &world[class].name);
        let function = self.function.as_deref();
        let function_name = function.map_or("", |function| &function.name);
        let is_member =
            |function: &syntax::Function| matches!(function.kind, FunctionKind::Method | FunctionKind::Hook(_));
        match magic {
            Magic::Class => Operand::name(class_name(self.body.scope)),
            Magic::Trait => {
                let own = self.body.scope.filter(|&class| world[class].kind == ClassKind::Trait);
                Operand::name(class_name(self.from_trait.or(own)))
            }
            Magic::Method if function.is_some_and(is_member) => {
                Operand::name(&format!("{}::{function_name}", class_name(self.from_trait.or(self.body.scope))))
            }
            Magic::Function | Magic::Method => Operand::name(function_name),
            Magic::Property => match self.body.key {
                BodyKey::Function(id) => Operand::name(world[id].property.map_or("", |property| &world[property].name)),
                _ => Operand::name(""),
            },
        }
    }
}
