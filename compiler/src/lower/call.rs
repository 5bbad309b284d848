//! Calls.

use tine_builtins::{Effects, Function as Builtin, Kind, Mode};

use super::builder::Builder;
use super::fold::builtin_literal;
use super::place::{Place, is_place};
use crate::ir::*;
use crate::syntax::{self, Argument, ClassKind, ClassName, ClassRef, Expr, ExprKind, GlobalName, HookKind};
use crate::world::{Declared as When, FunctionId, Origin, folded};

/// A call whose operands are evaluated.
pub(super) struct Prepared {
    pub callee: Callee,
    pub arguments: Arguments,
    pub operands: Vec<Operand>,
    /// The places that a built-in changes, each with the position of its operand.
    pub changed: Vec<(Place, usize)>,
}

pub(super) enum Found {
    Function(FunctionId),
    Builtin(&'static Builtin),
    /// Declared only by running some statement, or more than once.
    AtRunTime,
    Nowhere,
}

impl Builder<'_, '_> {
    pub fn call(&mut self, callee: &syntax::Callee, arguments: &[Argument], keeps_reference: bool) -> Operand {
        if let syntax::Callee::Function(name) = callee
            && let Some(result) = self.intrinsic(name, arguments)
        {
            return result;
        }
        let prepared = self.prepare(callee, arguments);
        self.finish_call(prepared, keeps_reference)
    }

    fn finish_call(&mut self, prepared: Prepared, keeps_reference: bool) -> Operand {
        let Prepared { callee, arguments, mut operands, changed } = prepared;
        let runs_php = matches!(callee, Callee::Builtin(builtin) if builtin.effects == Effects::User);
        let op = Op::Call(Call { callee, arguments, keeps_reference });
        if changed.is_empty() {
            return self.value(op, operands);
        }
        for (place, position) in &changed {
            operands[*position] =
                self.write(place, Action::Take(if runs_php { Taken::Nothing } else { Taken::Array }), None);
        }
        let put_back = |builder: &mut Self| {
            for (place, position) in &changed {
                builder.write(place, Action::Assign, Some(operands[*position].clone()));
            }
        };
        let result = self.guarded(|builder| builder.value(op, operands.clone()), put_back);
        put_back(self);
        result
    }

    pub fn find_function(&self, name: &GlobalName) -> Found {
        let in_prelude = self.world[self.file()].origin != Origin::Program;
        let builtin = |name: &str| tine_builtins::function(&folded(name)).filter(|it| in_prelude || !it.is_internal());
        for candidate in [Some(&name.name), name.fallback.as_ref()].into_iter().flatten() {
            match (self.world.functions_named(candidate), builtin(candidate)) {
                (&[function], _) if self.world[function].declared == When::Always => return Found::Function(function),
                // A declaration beside a built-in is a polyfill that never runs.
                (_, Some(builtin)) => return Found::Builtin(builtin),
                ([], None) => {}
                _ => return Found::AtRunTime,
            }
        }
        Found::Nowhere
    }

    /// The function's name as a callable value.
    fn function_name(&mut self, name: &GlobalName) -> Operand {
        match self.find_function(name) {
            Found::Function(function) => Operand::name(&self.world[function].name),
            Found::Builtin(builtin) => Operand::name(builtin.name),
            Found::AtRunTime => self.routine(Routine::FindFunction(name.clone()), Vec::new()),
            Found::Nowhere => {
                let own = self.world.functions().filter(|(_, it)| it.class.is_none()).map(|(_, it)| &*it.name);
                let known = own.chain(tine_builtins::FUNCTIONS.iter().map(|builtin| builtin.name));
                let help =
                    tine_diagnostics::near_miss(name.global(), known).map(|near| format!("did you mean `{near}`?"));
                self.unsupported("unknown-function", format!("Call to undefined function {}()", name.name), help);
                Operand::NULL
            }
        }
    }

    pub fn prepare(&mut self, callee: &syntax::Callee, arguments: &[Argument]) -> Prepared {
        let (callee, operands) = match callee {
            syntax::Callee::Function(name) => match self.find_function(name) {
                Found::Function(function) => (Callee::Function(function), Vec::new()),
                Found::Builtin(builtin) if let Some(order) = parameter_order(builtin, arguments) => {
                    return self.prepare_builtin(builtin, arguments, &order);
                }
                _ => (Callee::Value, vec![self.function_name(name)]),
            },
            syntax::Callee::Value(value) => (Callee::Value, vec![self.expr(value)]),
            syntax::Callee::Method { object, name, nullsafe } => {
                let object = self.operand(object);
                if *nullsafe {
                    self.skip_chain_if_null(object.clone());
                }
                (Callee::Method, vec![self.snapshot(object), self.member(name)])
            }
            syntax::Callee::Static { class, name } => {
                let named = self.class(class);
                let forwards = matches!(class, ClassRef::Name(ClassName::SelfClass | ClassName::Parent, _));
                let called = if forwards { self.called_class_or_null() } else { named.clone() };
                (Callee::Static, vec![named, self.member(name), self.this_or_null(), called])
            }
            syntax::Callee::ParentHook { property, hook } => {
                let parent =
                    self.known_class(&ClassName::Parent).and_then(|parent| self.world[parent].property(property));
                let hook =
                    parent.and_then(|id| if *hook == HookKind::Get { self.world[id].get } else { self.world[id].set });
                match hook {
                    Some(hook) => (Callee::Function(hook), vec![self.this()]),
                    None => {
                        let message = "calling a hook that the parent does not declare is not supported".to_owned();
                        (Callee::Value, vec![self.unsupported("unsupported", message, None)])
                    }
                }
            }
        };
        self.with_arguments(callee, operands, arguments)
    }

    fn with_arguments(&mut self, callee: Callee, mut operands: Vec<Operand>, arguments: &[Argument]) -> Prepared {
        let own = operands.clone();
        let pass =
            |builder: &mut Self, position: usize| builder.argument(&callee, &own, position, &arguments[position]);
        let shape = if arguments.iter().any(|argument| argument.spread) {
            let packed = self.compute(Op::List, Vec::new());
            for (position, argument) in arguments.iter().enumerate() {
                if argument.spread {
                    let spread = vec![packed.into(), self.operand(&argument.value)];
                    self.push(Some(packed), Op::Runtime(Routine::Spread { is_arguments: true }), spread);
                } else {
                    let place =
                        Place::Element(Box::new(Place::Variable(packed)), argument.name.as_deref().map(Operand::name));
                    let value = pass(self, position);
                    self.write(&place, Action::Bind, Some(value));
                }
            }
            operands.push(packed.into());
            Arguments::Packed
        } else {
            operands.extend((0..arguments.len()).map(|position| pass(self, position)));
            Arguments::Listed(arguments.iter().map(|argument| argument.name.clone()).collect())
        };
        Prepared { callee, arguments: shape, operands, changed: Vec::new() }
    }

    /// A value or, if the callee turns out to want one, a reference.
    fn argument(&mut self, callee: &Callee, own: &[Operand], position: usize, argument: &Argument) -> Operand {
        let has_references = |name: &str| self.lowering.methods_with_references.contains(&*folded(name));
        let may_want_reference = match callee {
            Callee::Function(function) => self.world[*function].syntax.parameters.iter().any(|it| it.by_reference),
            Callee::Method | Callee::Static => own[1].as_name().is_none_or(has_references),
            Callee::Constructor => has_references("__construct"),
            Callee::Value | Callee::Builtin(_) => true,
        };
        if !may_want_reference || !is_place(&argument.value) {
            return self.expr(&argument.value);
        }
        let place = self.place(&argument.value);
        let test = Op::TakesReference(callee.clone(), position as u32, argument.name.clone());
        self.choose(
            |builder, yes, no| builder.branch(test, own.to_vec(), yes, no),
            |builder| builder.reference(&place),
            |builder| builder.read(&place, Access::Read),
        )
    }

    fn prepare_builtin(&mut self, builtin: &'static Builtin, arguments: &[Argument], order: &[usize]) -> Prepared {
        let fixed = builtin.parameters.iter().filter(|parameter| !parameter.variadic);
        let mut operands: Vec<Operand> = fixed
            .map(|parameter| parameter.default.filter(|_| !parameter.by_ref).and_then(builtin_literal))
            .map(|default| Operand::Literal(default.unwrap_or(Literal::Undef)))
            .collect();
        let fixed = operands.len();
        let mut changed = Vec::new();
        for (argument, &position) in arguments.iter().zip(order) {
            let parameter = &builtin.parameters[position.min(fixed)];
            let value = if parameter.form.kind == Kind::Ref {
                self.reference_to(&argument.value)
            } else if parameter.form.mode == Mode::Mutable {
                let place = match self.place(&argument.value) {
                    Place::Value(value) => Place::Variable(self.compute(Op::Copy, vec![value])),
                    place => self.pinned(place),
                };
                changed.push((place, position));
                Operand::NULL
            } else {
                self.expr(&argument.value)
            };
            if position < fixed { operands[position] = value } else { operands.push(value) }
        }
        if builtin.parameters.get(fixed).is_some_and(|rest| rest.form.kind == Kind::Arr) {
            let rest = operands.split_off(fixed);
            operands.push(self.value(Op::List, rest));
        }
        let arguments = Arguments::Listed(vec![None; operands.len()]);
        Prepared { callee: Callee::Builtin(builtin), arguments, operands, changed }
    }

    pub fn construct(&mut self, class: Operand, arguments: &[Argument]) -> Operand {
        let known = match class.literal() {
            Some(&Literal::Class(class)) => Some(&self.world[class]),
            _ => None,
        };
        // The runtime words the refusal of a class that can have no such objects.
        let is_refused = known.is_some_and(|class| !class.is_concrete() || class.kind == ClassKind::Enum);
        let class = if is_refused { self.value(Op::Copy, vec![class]) } else { class };
        let object = self.value(Op::Allocate, vec![class]);
        let initialize = |builder: &mut Self| {
            let prepared = builder.with_arguments(Callee::Constructor, vec![object.clone()], arguments);
            builder.finish_call(prepared, false);
        };
        if known.is_some_and(|class| class.method("__destruct").is_none()) {
            initialize(self);
        } else {
            self.guarded(initialize, |builder| builder.perform(Routine::Abandon, vec![object.clone()]));
        }
        object
    }

    pub fn first_class_callable(&mut self, callee: &syntax::Callee) -> Operand {
        let callable = match callee {
            syntax::Callee::Function(name) => self.function_name(name),
            syntax::Callee::Value(value) => self.operand(value),
            syntax::Callee::Method { object, name, .. } => {
                let pair = vec![self.expr(object), self.member(name)];
                self.value(Op::List, pair)
            }
            syntax::Callee::Static { class, name } => {
                let class = self.class(class);
                let pair = vec![self.routine(Routine::ClassName, vec![class]), self.member(name)];
                self.value(Op::List, pair)
            }
            syntax::Callee::ParentHook { .. } => self.fail("Cannot create Closure for parent property hook call"),
        };
        let this = self.this_or_null();
        self.routine(Routine::MakeClosure, vec![callable, this])
    }

    pub fn pipe(&mut self, value: &Expr, callable: &Expr) -> Operand {
        let argument = [Argument { name: None, spread: false, value: value.clone() }];
        if let ExprKind::FirstClassCallable(callee @ syntax::Callee::Function(_)) = &callable.kind {
            return self.call(callee, &argument, false);
        }
        let value = self.expr(value);
        let operands = vec![self.expr(callable), value];
        let arguments = Arguments::Listed(vec![None]);
        self.finish_call(Prepared { callee: Callee::Value, arguments, operands, changed: Vec::new() }, false)
    }
}

/// The position of the parameter that each argument is for, if the call is one that can be made directly.
/// Any other goes through the runtime, which has the errors.
fn parameter_order(builtin: &Builtin, arguments: &[Argument]) -> Option<Vec<usize>> {
    let parameters = builtin.parameters;
    if parameters.iter().any(|parameter| parameter.variadic && parameter.by_ref) {
        return None;
    }
    let mut order = Vec::new();
    for (index, argument) in arguments.iter().enumerate() {
        let position = match &argument.name {
            Some(name) => parameters.iter().position(|it| it.name == &**name && !it.variadic)?,
            None => index,
        };
        parameters.get(position).or(parameters.last().filter(|last| last.variadic))?;
        if argument.spread || order.contains(&position) {
            return None;
        }
        order.push(position);
    }
    let mut omitted = parameters.iter().enumerate().filter(|(position, _)| !order.contains(position));
    let can_omit = |parameter: &tine_builtins::Parameter| match parameter.default {
        Some(tine_builtins::Literal::Call(_)) => false,
        default => default.is_some() || parameter.variadic,
    };
    omitted.all(|(_, parameter)| can_omit(parameter)).then_some(order)
}
