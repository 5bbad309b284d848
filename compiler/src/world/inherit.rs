//! Takes over the members of a parent or interface, and checks those that are redeclared.

use super::link::{Linked, Linker, conflict, refuse};
use super::signatures::{self, Side};
use super::*;
use crate::syntax::Visibility;

fn weaker_access(member: &str, required: Visibility, owner: &str) -> String {
    let or_weaker = if required == Visibility::Public { "" } else { " or weaker" };
    format!("Access level to {member} must be {} (as in class {owner}){or_weaker}", required.keyword())
}

impl Linker<'_> {
    pub(super) fn inherit_from(&mut self, ancestor: ClassId) -> Linked {
        for (name, inherited) in self.world[ancestor].constants.clone() {
            match self.class().constant(&name) {
                _ if self.world[inherited].syntax.modifiers.is_private() => {}
                Some(own) => self.check_constant(own, inherited)?,
                None => _ = self.class_mut().constants.insert(name, inherited),
            }
        }
        for (name, inherited) in self.world[ancestor].properties.clone() {
            match self.class().property(&name) {
                Some(own) => self.check_property(own, inherited)?,
                None => _ = self.class_mut().properties.insert(name, inherited),
            }
        }
        for (name, inherited) in self.world[ancestor].methods.clone() {
            match self.class().methods.get(&name) {
                Some(&own) => self.override_method(own, inherited)?,
                None => _ = self.class_mut().methods.insert(name, inherited),
            }
        }
        Ok(())
    }

    pub(super) fn side(&self, class: ClassId) -> Side<'_> {
        Side { world: self.world, class }
    }

    fn check_constant(&self, own: ConstantId, inherited: ConstantId) -> Linked {
        let (child, parent) = (&self.world[own], &self.world[inherited]);
        let (name, owner) = (format!("{}::{}", self.name_of(child.class), child.name), self.name_of(parent.class));
        let original = format!("{owner}::{}", parent.name);
        let message = if own == inherited {
            return Ok(());
        } else if parent.syntax.modifiers.is_final {
            format!("{name} cannot override final constant {original}")
        } else if child.class != self.id {
            return refuse(
                self.syntax.span,
                format!("Class {} inherits both {name} and {original}, which is ambiguous", self.name()),
            );
        } else if child.syntax.modifiers.visibility > parent.syntax.modifiers.visibility {
            weaker_access(&name, parent.syntax.modifiers.visibility, owner)
        } else if let Some(hint) = &parent.syntax.hint
            && !child
                .syntax
                .hint
                .as_ref()
                .is_some_and(|own| self.side(child.class).is_subtype(own, self.side(parent.class), hint))
        {
            format!("Type of {name} must be compatible with {original} of type {hint}")
        } else {
            return Ok(());
        };
        conflict(child.syntax.span, parent.syntax.span, message)
    }

    fn check_property(&self, own: PropertyId, inherited: PropertyId) -> Linked {
        let (child, parent) = (&self.world[own], &self.world[inherited]);
        if own == inherited || parent.modifiers.is_private() {
            return Ok(());
        }
        let (name, owner) = (format!("{}::${}", self.name_of(child.class), child.name), self.name_of(parent.class));
        let original = format!("{owner}::${}", parent.name);
        let (is, was) = (child.modifiers, parent.modifiers);
        let (is_readable, is_writable) =
            (parent.slot.is_some() || parent.get.is_some(), parent.slot.is_some() || parent.set.is_some());
        let (is_readable, is_writable) = (is_readable || was.is_static, is_writable || was.is_static);
        let (child_side, parent_side) = (self.side(child.class), self.side(parent.class));
        let keeps_type = match (&child.syntax.hint, &parent.syntax.hint) {
            (Some(own), Some(inherited)) => {
                (!is_readable || child_side.is_subtype(own, parent_side, inherited))
                    && (!is_writable || parent_side.is_subtype(inherited, child_side, own))
            }
            (own, inherited) => own.is_none() && inherited.is_none(),
        };
        let final_hook = [(child.get, parent.get), (child.set, parent.set)].into_iter().find_map(|(own, inherited)| {
            inherited.filter(|&hook| own != inherited && self.world[hook].modifiers.is_final)
        });
        let staticness = |is_static| if is_static { "static" } else { "non static" };
        let mutability = |is_readonly| if is_readonly { "readonly" } else { "non-readonly" };

        let message = if was.is_final || was.set_visibility == Some(Visibility::Private) {
            format!("Cannot override final property {original}")
        } else if is.is_static != was.is_static {
            format!("Cannot redeclare {} {original} as {} {name}", staticness(was.is_static), staticness(is.is_static))
        } else if is.is_readonly != was.is_readonly && !was.is_abstract {
            format!(
                "Cannot redeclare {} property {original} as {} {name}",
                mutability(was.is_readonly),
                mutability(is.is_readonly)
            )
        } else if is.visibility > was.visibility {
            weaker_access(&name, was.visibility, owner)
        } else if is_writable && child.set_visibility > parent.set_visibility {
            match was.set_visibility {
                Some(level) => format!(
                    "Set access level of {name} must be {}(set) (as in class {owner}) or weaker",
                    level.keyword()
                ),
                None => format!("Set access level of {name} must be omitted (as in class {owner})"),
            }
        } else if let Some(hook) = final_hook {
            format!("Cannot override final property hook {}()", self.world.qualified_name(hook))
        } else if !keeps_type {
            let variance = if !is_writable {
                "subtype of "
            } else if !is_readable {
                "supertype of "
            } else {
                ""
            };
            match &parent.syntax.hint {
                Some(hint) => format!("Type of {name} must be {variance}{hint} (as in class {owner})"),
                None => format!("Type of {name} must be omitted to match the parent definition in class {owner}"),
            }
        } else {
            return Ok(());
        };
        conflict(child.syntax.span, parent.syntax.span, message)
    }

    fn override_method(&mut self, own: FunctionId, inherited: FunctionId) -> Linked {
        let parent = &self.world[inherited];
        let is_constructor = parent.name.eq_ignore_ascii_case("__construct");
        if own == inherited || (parent.modifiers.is_private() && !parent.modifiers.is_abstract && !is_constructor) {
            return Ok(());
        }
        let prototype = parent.prototype.unwrap_or(inherited);
        // A constructor is bound only by an abstract one.
        let contract = if is_constructor {
            self.world[prototype].modifiers.is_abstract.then_some(prototype)
        } else {
            Some(inherited)
        };
        self.check_modifiers(own, inherited)?;
        let Some(contract) = contract else { return Ok(()) };
        let (child, parent) = (&self.world[own], &self.world[contract]);
        if child.modifiers.visibility > parent.modifiers.visibility {
            let name = format!("{}()", self.world.qualified_name(own));
            let message =
                weaker_access(&name, parent.modifiers.visibility, self.name_of(parent.class.unwrap_or(self.id)));
            return conflict(child.syntax.span, parent.syntax.span, message);
        }
        self.check_signature(own, contract)?;
        self.check_tentative_type(own, contract);
        if self.world[own].class == Some(self.id) {
            self.world.functions[own.0 as usize].prototype = Some(prototype);
        }
        Ok(())
    }

    pub(super) fn check_modifiers(&self, own: FunctionId, inherited: FunctionId) -> Linked {
        let (child, parent) = (&self.world[own], &self.world[inherited]);
        let (original, class) = (self.world.qualified_name(inherited), self.name_of(child.class.unwrap_or(self.id)));
        let message = match (child.modifiers, parent.modifiers) {
            (_, was) if was.is_final => format!("Cannot override final method {original}()"),
            (is, was) if is.is_static && !was.is_static => {
                format!("Cannot make non static method {original}() static in class {class}")
            }
            (is, was) if !is.is_static && was.is_static => {
                format!("Cannot make static method {original}() non static in class {class}")
            }
            (is, was) if is.is_abstract && !was.is_abstract => {
                format!("Cannot make non abstract method {original}() abstract in class {class}")
            }
            _ => return Ok(()),
        };
        conflict(child.syntax.span, parent.syntax.span, message)
    }

    pub(super) fn check_signature(&self, own: FunctionId, inherited: FunctionId) -> Linked {
        let (child, parent) = (&self.world[own], &self.world[inherited]);
        // In a trait's method, `self` is the class that uses it.
        let scope = |method: &Function| {
            method.class.filter(|&class| self.world[class].kind != ClassKind::Trait).unwrap_or(self.id)
        };
        let is_enum_lookup = self.syntax.kind == ClassKind::Enum && child.syntax.span == self.syntax.span;
        if is_enum_lookup || signatures::is_compatible(child, self.side(scope(child)), parent, self.side(scope(parent)))
        {
            return Ok(());
        }
        let (is, was) = (signatures::describe(self.world, own), signatures::describe(self.world, inherited));
        conflict(child.syntax.span, parent.syntax.span, format!("Declaration of {is} must be compatible with {was}"))
    }
}
