//! The types that calls into the runtime give, and what they let it reach.

use super::{Program, Reach};
use crate::ir::*;
use crate::syntax::Name;
use crate::types::{Classes, Range, Tags, Type};
use crate::world::Declared as When;

impl Program<'_> {
    pub(super) fn routine(&self, routine: &Routine, types: &[Type]) -> Type {
        use Routine::*;
        let classes_of = |objects: &Type| match self.known_living(objects) {
            Some(classes) => classes.into_iter().map(|class| ClassKey::Declared(self.declared(class))).collect(),
            None => Classes::Any,
        };
        match routine {
            Exit | Throw | Fail | Fatal | NoMatch | Restore | RefuseArgument(_) => Type::NEVER,
            Echo
            | Report
            | ReportAtCall
            | SetIncluder
            | RefuseOverflow { .. }
            | EndSilence
            | Chain
            | Abandon
            | DefineConstant
            | TableUnset => Type::NULL,
            Pass(_) => Type::NULL,
            Passed(_, element) => element.clone(),
            BeginSilence => Type::INT,
            Position => {
                self.instantiate_named("ClosedGeneratorException");
                Type::INT
            }
            IsAsserting | IsDeclared => Type::BOOL,
            IteratorId if types[0].may_be(Tags::OBJECT) && self.reaches(Reach::ObjectIds) => {
                Type::of(Tags::OBJECT | Tags::NULL)
            }
            IteratorId => Type::NULL,
            Includer(0) => Type::of(Tags::OBJECT | Tags::NULL),
            Includer(_) => Type::of(Tags::CLASS | Tags::NULL),
            ShareElements(_) => {
                let source = &types[types.len() - 1];
                Type::array(source.key(), source.element_slot().join(&Type::REF)).join(&Type::NULL)
            }
            NotReferable(callee, ..) => {
                match callee {
                    Callee::Method | Callee::Static => self.name_methods(&types[1]),
                    Callee::Constructor => self.name_methods(&Type::literal(&Literal::name("__construct"))),
                    _ => {}
                }
                Type::NEVER
            }
            Stash | Globals | NewTable => Type::MIXED,
            TableSlot => self.table_cell(&types[1]),
            TableBind => {
                if types[2].may_be(Tags::REF) {
                    self.let_out(&self.table_cell(&types[1]));
                }
                self.change_cells(&self.table_cell(&types[1]), |_| types[2].only(Tags::MIXED));
                Type::NULL
            }
            TableRead { .. } if types[1].texts().is_none() => Type::MIXED,
            TableRead { .. } => self.read(&self.table_cell(&types[1])),
            Extract | TableToArray => {
                self.reach(Reach::AnyVariableName);
                if matches!(routine, Extract) { Type::INT } else { Type::ARRAY }
            }
            Compact => Type::ARRAY,
            ClassName => types[0].classes.members().map_or(Type::STRING, |classes| {
                classes.iter().for_each(|&class| _ = self.reach(Reach::Mention(self.declared(class))));
                let name = |&class: &ClassKey| Type::literal(&Literal::name(&self.world[self.declared(class)].name));
                classes.iter().map(name).collect()
            }),
            Catch => self.world.builtin_class("Throwable").map_or(Type::OBJECT, |it| self.instances(&Type::OBJECT, it)),
            Spread { .. } if types[1].may_be(Tags::OBJECT) => Type::ARRAY,
            Spread { .. } => {
                let keys = types[0].key().join(&types[1].key()).join(&Type::int(Range::SIZE));
                Type::array(keys, types[0].element_slot().join(&types[1].element_slot()))
            }
            Clone => {
                if !types[1].is(Tags::NULL) {
                    self.store_in_any(&types[0], &Type::MIXED);
                }
                types[0].only(Tags::OBJECT)
            }
            MakeClosure => {
                if types[1].may_be(Tags::OBJECT)
                    && types[0].element().may_be(Tags::STRING)
                    && !types[0].element().may_be(Tags::OBJECT)
                {
                    self.reach(Reach::OverriddenMethods);
                }
                self.name_callables(&types[0]);
                Type::OBJECT
            }
            FindClass => Type::class(self.name_classes(&types[0]).join(&classes_of(&types[0]))),
            ClassOf => Type::class(classes_of(&types[0])),
            ParentOf => Type::of(Tags::CLASS),
            EnsureClass | DeclareClass => {
                self.look_up_by_name(&types[0].classes);
                Type::NULL
            }
            DeclareFunction(_) => Type::NULL,
            FindFunction(name) => {
                let names = [Some(&name.name), name.fallback.as_ref()].into_iter().flatten();
                let names: Type = names.map(|name| Type::literal(&Literal::name(name))).collect();
                self.name_functions(&names);
                names
            }
            FindConstant(name) => {
                let is_global = |name: &Name| {
                    tine_builtins::constant(name).is_some()
                        || self
                            .world
                            .global_constants_named(name)
                            .iter()
                            .any(|&id| self.world[id].declared == When::Always)
                };
                if name.fallback.as_ref().is_some_and(is_global) {
                    self.reach(Reach::AnyStaticName);
                }
                Type::MIXED
            }
            Include { .. } => {
                for (id, _) in self.world.files().filter(|(_, file)| file.is_included) {
                    self.enter_dynamically(BodyKey::File(id));
                }
                Type::MIXED
            }
        }
    }
}
