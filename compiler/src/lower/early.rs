//! PHP computes all the constants and static properties of a class for its first object. Here each waits until it is
//! read, unless the program could tell: by an autoloader that runs, a `define` that has not, or the id of an enum case.

use super::builder::Builder;
use super::classes::only_class;
use crate::ir::*;
use crate::syntax::{ClassKind, ClassName, ClassRef, Expr, ExprKind, Node};
use crate::world::{ClassId, ConstantId, Declared as When, Origin, PropertyId, World};

fn can_tell(world: &World, class: ClassId, value: Option<&Expr>) -> bool {
    let mut found = false;
    value.into_iter().for_each(|value| {
        Node::Expr(value).walk(&mut |node| {
            let Node::Expr(expr) = node else { return false };
            found |= match &expr.kind {
                ExprKind::ClassConstant { class: ClassRef::Name(name, _), .. } => {
                    let named = if let ClassName::Named(name) = name { only_class(world, name) } else { None };
                    named.filter(|&named| !world.is_subclass(class, named)).is_some_and(|named| {
                        world[named].declared != When::Always
                            || world[named].kind == ClassKind::Enum && world.facts.may_show_ids
                    })
                }
                ExprKind::Constant(name) => {
                    [&*name.name, name.global()].iter().any(|name| {
                        world.global_constants_named(name).iter().any(|&id| world[id].declared != When::Always)
                    }) && tine_builtins::constant(name.global()).is_none()
                }
                _ => false,
            };
            !found
        })
    });
    found && world[world[class].file()].origin == Origin::Program
}

fn early_constants(world: &World, class: ClassId) -> Vec<ConstantId> {
    let mut constants: Vec<ConstantId> = world[class].constants.values().copied().collect();
    constants
        .retain(|&id| !world[id].syntax.is_case && can_tell(world, world[id].class, world[id].syntax.value.as_ref()));
    // Those of a parent come first.
    constants.sort_by_key(|&id| world[id].class == class);
    constants
}

fn early_properties(world: &World, class: ClassId) -> impl Iterator<Item = PropertyId> {
    let statics = world[class].properties.values().copied().filter(|&id| world[id].modifiers.is_static);
    statics.filter(|&id| can_tell(world, world[id].class, world[id].syntax.default.as_ref()))
}

/// Whether making an object of the class takes more than its memory.
pub fn has_defaults(world: &World, class: ClassId) -> bool {
    world[class].kind != ClassKind::Enum
        && (!world[class].slots.is_empty()
            || !early_constants(world, class).is_empty()
            || early_properties(world, class).next().is_some())
}

impl Builder<'_, '_> {
    pub fn compute_constants_early(&mut self, class: ClassId) {
        for id in early_constants(self.world, class) {
            self.push(None, Op::Lazy(Static::Constant(id)), Vec::new());
        }
    }

    pub fn compute_early(&mut self, class: ClassId) {
        self.compute_constants_early(class);
        for id in early_properties(self.world, class) {
            let operands = vec![Operand::class(class), Operand::name(&self.world[id].name)];
            self.push(None, Op::StaticProperty(Access::Quiet), operands);
        }
    }
}
