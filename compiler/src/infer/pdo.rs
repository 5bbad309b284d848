//! The objects that PDO makes of classes named at run time: it fills in their properties, then calls their constructor.

use super::Program;
use crate::ir::BodyKey;
use crate::types::{Tags, Type};

impl Program<'_> {
    /// The result of `__tine_pdo_new_row`, or of `__tine_pdo_new_statement`.
    pub(super) fn made_by_pdo(&self, names: &Type, is_statement: bool) -> Type {
        let world = self.world;
        let is_a = |class, name| world.builtin_class(name).is_some_and(|base| world.is_subclass(class, base));
        let classes: Vec<_> = match self.name_classes(&names.read()).members() {
            Some(classes) => classes.iter().map(|&class| self.declared(class)).collect(),
            None => {
                let own = world.classes().map(|(id, _)| id).filter(|&id| !self.is_prelude(id) && !is_a(id, "PDO"));
                own.chain(world.builtin_class("PDOStatement").filter(|_| is_statement)).collect()
            }
        };
        let make = |class| {
            let object = self.unconstructed(class)?;
            world[class].method("__construct").inspect(|&method| self.enter_dynamically(BodyKey::Function(method)));
            if !is_statement {
                self.store_in_any(&object, &Type::of(Tags::SCALAR | Tags::RESOURCE));
            }
            Some(object)
        };
        classes.into_iter().filter(|&class| !is_statement || is_a(class, "PDOStatement")).filter_map(make).collect()
    }
}
