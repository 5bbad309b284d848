//! What each operation does to types.

use super::builtins::builtin_for;
use super::{Fact, Program, Reach, State, cells, operators};
use crate::ir::*;
use crate::lower::Closure;
use crate::syntax::{BinaryOp, ClassKind, Hint};
use crate::types::{Cell, Range, Tags, Type};

impl Program<'_> {
    /// Changes `state` as the instruction does. Gives the type of its result, which is never if it cannot finish.
    pub fn apply(&self, body: &Body, instruction: &Instruction, state: &mut State) -> Type {
        let operands = &instruction.operands;
        let mut types: Vec<Type> = operands.iter().map(|operand| self.operand(body, operand, state)).collect();
        if !cells::follows_references(&instruction.op) {
            types.iter_mut().filter(|ty| ty.may_be(Tags::REF)).for_each(|ty| *ty = self.let_out(ty));
        }
        let result = match &instruction.op {
            Op::Probe(Probe::IsGuarded) if !self.may_convert(&state.raw(&operands[0])) => Type::boolean(Some(false)),
            Op::Probe(probe) => probe_result(*probe, &self.plain(&state.raw(&operands[0]))),
            Op::Write(write) => self.write(body, write, operands, &types, state),
            Op::Call(Call { callee: Callee::Builtin(builtin), .. }) => {
                // One that gives "its argument's type" back may have moved the elements.
                let types: Vec<Type> = types.into_iter().map(Type::rearranged).collect();
                let (builtin, count) = builtin_for(builtin, &types, |index| is_default(builtin, operands, index));
                self.note_builtin(builtin, &types[..count]);
                self.note_shared_references(builtin, &types);
                self.call_back(body, builtin, &types[..count]);
                for (parameter, operand) in builtin.parameters.iter().zip(operands) {
                    if let (tine_builtins::Mode::Mutable, Some(var)) = (parameter.form.mode, operand.var()) {
                        let after =
                            parameter.after.map_or(Type::MIXED, |after| self.evaluate(&after, builtin, &types, false));
                        state.set(var, self.blurred(after));
                    }
                }
                let declared = self.evaluate(&builtin.returns, builtin, &types[..count], false);
                let awaited = || self.fact(Fact::ForkResult).join(&Type::NULL);
                match builtin.name {
                    "wait" | "wait_synchronously" => awaited(),
                    "wait_multi" => Type::array(declared.key(), awaited()),
                    "array_fill" if types[0] == Type::literal(&Literal::Int(0)) => Type::list(declared.element_slot()),
                    "pow" => self.overloaded(declared, &[&types[0].read(), &types[1].read()]),
                    "sprintf" => types[0].continued(),
                    "str_starts_with" if !types[0].may_start_with(&types[1]) => Type::boolean(Some(false)),
                    "__tine_reflect_instance" => self.made_by_reflection(&types[0]),
                    "__tine_pdo_new_row" => self.made_by_pdo(&types[0], false),
                    "__tine_pdo_new_statement" => self.made_by_pdo(&types[0], true),
                    _ => declared,
                }
            }
            op => {
                if let (Op::Advance { .. }, Some(position)) = (op, operands.last().and_then(Operand::var)) {
                    state.set(position, Type::INT);
                }
                self.result(body, op, operands, &types)
            }
        };
        let result = if matches!(instruction.op, Op::TakesReference(..) | Op::Expect(_)) {
            result
        } else {
            self.blurred(result)
        };
        if let Some(var) = instruction.result.filter(|_| !result.is_never()) {
            state.set(var, result.clone());
        }
        result
    }

    /// The hint that a `Coerce` applies.
    pub fn declared_hint(&self, body: &Body, declared: Declared) -> (Hint, bool) {
        let function = self.lowering.syntax(body.key).expect("only functions have hints");
        let (hint, is_variadic) = match declared {
            Declared::Parameter(index) => {
                let parameter = &function.parameters[index as usize];
                (&parameter.hint, parameter.variadic)
            }
            Declared::Result => (&function.return_hint, false),
        };
        (hint.clone().unwrap_or_default(), is_variadic)
    }

    pub(super) fn result(&self, body: &Body, op: &Op, operands: &[Operand], types: &[Type]) -> Type {
        let name = operands.get(1).and_then(Operand::as_name);
        match op {
            Op::Copy => types[0].clone(),
            Op::Is(tags) | Op::Expect(tags) => {
                Type::boolean(types[0].is(*tags).then_some(true).or((!types[0].may_be(*tags)).then_some(false)))
            }
            Op::Choose => types[1].join(&types[2]),
            Op::Not | Op::InstanceOf => Type::BOOL,
            Op::BitNot => self.overloaded(Type::INT.join(&Type::of(types[0].tags & Tags::STRING)), &[&types[0]]),
            Op::Binary(op) => self.binary(*op, &types[0], &types[1]),
            Op::Step { increment } => self.overloaded(operators::step(&types[0], *increment), &[&types[0]]),
            Op::Cast(cast) => operators::cast(*cast, &types[0]),
            Op::Stringify if types[0].is(Tags::KEY) => types[0].clone(),
            Op::Stringify => types[0].only(Tags::INT).join(&Type::STRING),
            Op::Concat => types.first().map_or(Type::STRING, Type::continued),
            Op::List if types.is_empty() => Type::list(Type::NEVER),
            Op::List => Type::record(Type::index(Range::SIZE), (0..).map(Literal::Int).zip(types.to_vec()).collect()),
            Op::Record(keys) => Type::record(
                keys.iter().map(Type::literal).collect(),
                keys.iter().cloned().zip(types.to_vec()).collect(),
            ),

            Op::Element(Access::Isset) | Op::Property(Access::Isset) => Type::BOOL,
            Op::Element(access @ (Access::Read | Access::Destructure | Access::Quiet))
                if let Some((fields, key)) = types[0].fields().zip(operands[1].literal())
                    && let Some(position) = fields.position(key) =>
            {
                let others = Some(types[0].without(Tags::ARRAY)).filter(|others| !others.is_never());
                fields.0[position].1.read().join(&others.map_or(Type::NEVER, |others| self.element(&others, *access)))
            }
            Op::Element(access) => self.element(&types[0], *access),
            Op::Property(Access::Read)
                if let Some(name) = name
                    && let Some(held) =
                        self.guarded(&types[0], name, &self.properties(body, &types[0], name, false)) =>
            {
                held.or_rarely(if types[0].is(Tags::OBJECT) { Tags::empty() } else { Tags::NULL })
            }
            Op::Property(access) => {
                if let Access::Change { .. } = access {
                    self.define_properties(&types[0], name);
                }
                self.property(body, &types[0], name, *access)
            }
            Op::StaticProperty(access) => {
                let found = self.static_properties(body, &types[0], name, *access == Access::Plain);
                let held: Type = found.direct.iter().map(|(id, _)| self.slot(*id).read()).collect();
                match access {
                    Access::Isset => Type::BOOL,
                    _ if found.is_partial => Type::MIXED,
                    Access::Quiet => held.join(&Type::NULL),
                    _ if access.is_quiet() => held.or_rarely(Tags::NULL),
                    _ => held,
                }
            }
            Op::ClassConstant => {
                let found = self.constants(body, &types[0], name);
                let values = found.direct.iter().map(|(id, _)| self.static_value(Static::Constant(*id)));
                values.chain(found.is_partial.then_some(Type::MIXED)).collect()
            }
            Op::Lazy(value) => self.static_value(*value),

            Op::Iterate { by_reference: true } => {
                // The loop makes references of an array's elements, or of an object's properties.
                let shared = Type::REF.rarely();
                self.change_cells(&types[0], |held| match held.may_be(Tags::ARRAY) {
                    true => Type::array(held.key(), held.element_slot().join(&shared)).rarely(),
                    false => Type::NEVER,
                });
                match self.known_living(&types[1]) {
                    Some(_) => self.store_in_any(&types[1], &shared),
                    None => self.store_in_visible(body, &shared),
                }
                Type::of(Tags::RESOURCE | Tags::ARRAY)
            }
            Op::Iterate { .. } => {
                let iterator = match Type::of(Tags::RESOURCE | Tags::OBJECT) {
                    any if types[0].likely.contains(Tags::OBJECT) => any,
                    any if types[0].may_be(Tags::OBJECT) => any.rarely(),
                    _ => Type::NEVER,
                };
                let nothing = if types[0].is(Tags::OBJECT) { Type::NEVER } else { Type::list(Type::NEVER) };
                types[0].only(Tags::ARRAY).join(&iterator).join(&nothing)
            }
            Op::Advance { by_reference: true } => Type::of(Tags::REF | Tags::UNDEF),
            Op::Advance { .. } if types[0].is(Tags::ARRAY) => types[0].element().join(&Type::UNDEF),
            Op::Advance { .. } => {
                types[0].element().or_anything(types[0].likely.contains(Tags::OBJECT)).join(&Type::UNDEF)
            }
            Op::CurrentKey if !types[0].is(Tags::ARRAY) => Type::MIXED,
            Op::CurrentKey => types[0].key(),

            Op::Allocate => self.allocate(&operands[0], &types[0]),
            Op::Initialize(property) => {
                self.store(*property, &types[1]);
                Type::NULL
            }
            Op::Closure(id) => {
                (0..).zip(types).for_each(|(slot, ty)| self.add(Fact::Captured(*id, slot), ty));
                self.reach(Reach::Instance(ClassKey::Closure(*id)));
                if !self.handed_over.contains(id) {
                    self.enter_dynamically(BodyKey::Closure(*id));
                }
                Type::instance(ClassKey::Closure(*id))
            }
            Op::Captured(0) if body.is_rebindable => Type::of(Tags::OBJECT | Tags::NULL),
            Op::Captured(slot) if body.is_rebindable && *slot < Closure::FIXED_SLOTS => {
                Type::of(Tags::CLASS | Tags::NULL)
            }
            Op::Captured(slot) => match body.key {
                BodyKey::Closure(id) => self.fact(Fact::Captured(id, *slot)),
                _ => unreachable!("only closures capture"),
            },
            Op::StaticVariable(index) => self.empty_cell(Cell::of((body.key, index, "static"))),

            Op::Call(call) => self.call(body, call, types),
            Op::CheckMethod(callee) => {
                self.sure_classes(body, callee, types);
                Type::NULL
            }
            Op::TakesReference(callee, position, name) => {
                self.takes_reference(body, callee, *position as usize, name.as_ref(), types)
            }
            Op::Fork(id) => {
                (0..).zip(types).for_each(|(position, ty)| self.add(Fact::Input(BodyKey::Fork(*id), position), ty));
                self.reach(Reach::Body(BodyKey::Fork(*id)));
                self.add(Fact::ForkResult, &self.fact(Fact::Result(BodyKey::Fork(*id))).read());
                Type::int(Range::new(1, i64::MAX))
            }
            Op::Coerce(declared) => match self.declared_hint(body, *declared) {
                (hint, true) => {
                    let elements = self.coerce(&types[0].element(), &hint, body.scope).result;
                    Type::array(types[0].key(), elements.join(&types[0].element_slot().only(Tags::REF)))
                }
                (hint, false) => self.coerce(&types[0], &hint, body.scope).result,
            },
            Op::Resumed | Op::Unsupported(_) => Type::MIXED,
            Op::Runtime(routine) => self.routine(routine, types),
            Op::Probe(_) | Op::Write(_) => unreachable!("`apply` handles these"),
        }
    }

    pub(super) fn binary(&self, op: BinaryOp, left: &Type, right: &Type) -> Type {
        use BinaryOp::*;
        let ordinary = operators::binary(op, left, right);
        match op {
            Add | Sub | Mul | Div | Mod | Pow | BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight => {
                self.overloaded(ordinary, &[left, right])
            }
            _ => ordinary,
        }
    }

    pub(super) fn element(&self, container: &Type, access: Access) -> Type {
        if access != Access::Plain && self.may_have_method(container, &["offsetget"]) {
            return container.element().or_anything(container.likeliest().contains(Tags::OBJECT));
        }
        let reads_bytes = !matches!(access, Access::Destructure | Access::Plain | Access::Change { .. });
        let byte = if reads_bytes { container.only(Tags::STRING).any_of_its_tags() } else { Type::NEVER };
        let found = container.element().join(&byte);
        match access {
            Access::Quiet => found.join(&Type::NULL),
            Access::Read if container.is(Tags::STRING) => found,
            _ => found.or_rarely(Tags::NULL),
        }
    }

    pub(super) fn property(&self, body: &Body, object: &Type, name: Option<&str>, access: Access) -> Type {
        let Some(found) = name.map(|name| self.properties(body, object, name, false)) else { return Type::MIXED };
        let held: Type = found.direct.iter().map(|(id, _)| self.slot(*id)).collect();
        if found.is_partial || held.may_be(Tags::UNDEF) && self.may_have_method(object, &["__get"]) {
            held.read().or_anything(access.is_quiet())
        } else if access == Access::Quiet {
            held.read().join(&Type::NULL)
        } else if access.is_quiet() || access != Access::Read && held.may_be(Tags::UNDEF) {
            held.read().or_rarely(Tags::NULL)
        } else {
            held.read().or_rarely(if object.is(Tags::OBJECT) { Tags::empty() } else { Tags::NULL })
        }
    }

    fn allocate(&self, operand: &Operand, class: &Type) -> Type {
        let Some(classes) = class.classes.members() else {
            self.reach(Reach::AnyInstance);
            return Type::OBJECT;
        };
        let is_allowed = |id: crate::world::ClassId| {
            self.world[id].is_concrete() && (operand.literal().is_some() || self.world[id].kind != ClassKind::Enum)
        };
        classes
            .iter()
            .map(|&class| self.declared(class))
            .filter(|&id| is_allowed(id))
            .map(|id| self.instantiate(id))
            .collect()
    }
}

/// Whether an argument of a built-in is just its default.
pub fn is_default(builtin: &tine_builtins::Function, operands: &[Operand], index: usize) -> bool {
    let default = builtin.parameters.get(index).and_then(|parameter| parameter.default);
    default.is_some_and(|default| {
        operands[index].literal() == Some(&crate::lower::builtin_literal(default).unwrap_or(Literal::Undef))
    })
}

fn probe_result(probe: Probe, held: &Type) -> Type {
    match probe {
        Probe::Quiet if held.may_be(Tags::UNDEF) => held.read().join(&Type::NULL),
        Probe::Quiet => held.read(),
        Probe::Capture => held.clone(),
        Probe::IsSet | Probe::IsUnset | Probe::IsGuarded => Type::BOOL,
    }
}
