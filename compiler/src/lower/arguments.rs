//! Arguments: by value, by reference or spread, and in the order that a built-in wants.

use tine_builtins::{Function as Builtin, Kind, Mode};

use super::builder::Builder;
use super::call::Prepared;
use super::fold::builtin_literal;
use super::place::{Place, is_place};
use crate::ir::*;
use crate::syntax::{Argument, Expr, ExprKind, GlobalName, Node};
use crate::types::Tags;
use crate::world::folded;

const NOT_A_VARIABLE: &str = "Only variables should be passed by reference";

/// Whether passing this for a parameter by reference gets a notice at most, and not an `Error`.
fn is_referable(expr: &Expr) -> bool {
    use ExprKind::*;
    is_place(expr)
        || matches!(expr.kind, Call { .. } | New { .. } | NewAnonymous { .. } | AssignReference { .. } | This)
}

/// Whether a program could tell that this was evaluated, other than by a warning.
fn has_effects(expr: &Expr) -> bool {
    use ExprKind::*;
    let mut found = false;
    Node::Expr(expr).walk(&mut |node| {
        let Node::Expr(Expr { kind, .. }) = node else { return false };
        found |= matches!(
            kind,
            Call { .. } | Pipe { .. } | New { .. } | NewAnonymous { .. } | Print(_) | Throw(_) | Exit(_)
        ) || matches!(
            kind,
            Assign { .. } | AssignReference { .. } | CompoundAssign { .. } | CoalesceAssign { .. } | Step { .. }
        ) || matches!(kind, Include { .. } | Yield { .. } | YieldFrom(_));
        !found
    });
    found
}

/// Whether PHP compiles this call to one instruction, which reads its variables last, as an operator does.
pub(super) fn is_instruction(builtin: &Builtin, arguments: &[Argument]) -> bool {
    let counts = match builtin.name {
        "strlen" | "count" | "sizeof" | "gettype" | "get_class" | "dechex" | "is_numeric" => 1..=1,
        "is_null" | "is_bool" | "is_int" | "is_float" | "is_string" | "is_array" | "is_object" | "is_scalar" => 1..=1,
        "intval" | "floatval" | "boolval" | "strval" => 1..=1,
        "implode" | "trim" | "dirname" | "class_exists" => 1..=2,
        "min" | "max" | "array_key_exists" | "property_exists" | "preg_match" => 2..=2,
        "str_contains" | "str_starts_with" => 2..=2,
        "in_array" | "strpos" | "strstr" | "strtr" | "substr" => 2..=3,
        "str_replace" | "preg_replace" => 3..=3,
        _ => return false,
    };
    counts.contains(&arguments.len()) && arguments.iter().all(|argument| argument.name.is_none() && !argument.spread)
}

/// Whether PHP, if it knows that the name means the built-in, makes no call that a trace would show.
pub(super) fn has_no_frame(builtin: &Builtin, arguments: &[Argument]) -> bool {
    match builtin.name {
        "strlen" | "count" | "sizeof" | "get_class" | "array_key_exists" => is_instruction(builtin, arguments),
        "call_user_func" | "call_user_func_array" => arguments.iter().all(|it| it.name.is_none()),
        _ => false,
    }
}

/// Whether a later argument names the variable that this place starts at, and so could tell that PHP has already
/// made a reference of the place.
fn is_seen_by(place: &Expr, later: &[Argument]) -> bool {
    let name = match &place.kind {
        ExprKind::Index { base, .. } => return is_seen_by(base, later),
        ExprKind::Variable(name) => name,
        _ => return false,
    };
    let mut found = false;
    for argument in later {
        Node::Expr(&argument.value).walk(&mut |node| {
            found |= matches!(node, Node::Expr(Expr { kind: ExprKind::Variable(other), .. }) if other == name);
            !found
        });
    }
    found
}

impl Builder<'_, '_> {
    /// The errors that an instruction words otherwise than its function does.
    pub fn refuse_as_instruction(&mut self, name: &GlobalName, call: &mut Prepared) {
        let (Callee::Builtin(builtin), [first, second]) = (&call.callee, &mut call.operands[..]) else { return };
        let (is_key, is_second_array) = (builtin.name == "array_key_exists", Op::Is(Tags::ARRAY));
        if is_key && name.fallback.is_none() {
            *first = self.snapshot(first.clone());
            self.when(true, Op::Is(Tags::ARRAY | Tags::OBJECT), vec![first.clone()], |builder| {
                builder.when(true, is_second_array, vec![second.clone()], |builder| {
                    builder.value(Op::Element(Access::Read), vec![second.clone(), first.clone()]);
                });
            });
        } else if builtin.name == "implode" && call.given == 2 && !matches!(first, Operand::Literal(Literal::String(_)))
        {
            let separator = self.quietly(first.clone());
            self.when(true, Op::Is(Tags::ARRAY), vec![separator.clone()], |builder| {
                builder.keep_alive(second.clone());
                builder.call_builtin("implode", vec![separator.clone(), separator]);
            });
        }
    }

    /// The place of an argument that a built-in changes. It becomes a reference only if the program could tell.
    fn changed_place(&mut self, argument: &Expr, later: &[Argument]) -> Place {
        let place = self.referable(argument, NOT_A_VARIABLE);
        let place = self.pinned(place, false, Then::Property);
        match place {
            Place::Variable(_) => drop(self.write(&place, Action::Create(Creation::Quiet), None)),
            Place::Element(..) if is_seen_by(argument, later) => {
                let reference = self.reference(&place);
                return Place::Variable(self.compute(Op::Copy, vec![reference]));
            }
            _ => {}
        }
        self.with_keys(&place, Self::snapshot)
    }

    pub fn with_arguments(&mut self, callee: Callee, mut operands: Vec<Operand>, arguments: &[Argument]) -> Prepared {
        let own = operands.clone();
        let may_be_missing = !matches!(callee, Callee::Function(_) | Callee::Builtin(_))
            && own[0].as_name().and_then(tine_builtins::function).is_none();
        if may_be_missing && arguments.iter().any(|argument| has_effects(&argument.value)) {
            self.push(None, Op::CheckMethod(callee.clone()), own.clone());
        }
        let pass =
            |builder: &mut Self, position: usize| builder.argument(&callee, &own, position, &arguments[position]);
        let shape = if arguments.iter().any(|argument| argument.spread) {
            let packed = self.compute(Op::List, Vec::new());
            for (position, argument) in arguments.iter().enumerate() {
                if argument.spread {
                    let spread = vec![packed.into(), self.spread_argument(&callee, &own, packed, &argument.value)];
                    self.push(Some(packed), Op::Runtime(Routine::Spread { is_arguments: true }), spread);
                } else {
                    let place =
                        Place::Element(Box::new(Place::Variable(packed)), argument.name.as_deref().map(Operand::name));
                    let value = pass(self, position);
                    if let Some(name) = &argument.name {
                        let taken = vec![Operand::name(name), packed.into()];
                        let is_taken = self.call_builtin("array_key_exists", taken);
                        self.when(true, Op::Copy, vec![is_taken], |builder| {
                            builder.fail(&format!("Named parameter ${name} overwrites previous argument"));
                        });
                    }
                    self.write(&place, Action::Bind, Some(value));
                }
            }
            operands.push(packed.into());
            Arguments::Packed
        } else {
            operands.extend((0..arguments.len()).map(|position| pass(self, position)));
            Arguments::Listed(arguments.iter().map(|argument| argument.name.clone()).collect())
        };
        Prepared { callee, arguments: shape, operands, changed: Vec::new(), given: arguments.len() }
    }

    fn may_want_reference(&self, callee: &Callee, own: &[Operand]) -> bool {
        let has_references = |name: &str| self.lowering.methods_with_references.contains(&*folded(name));
        match callee {
            Callee::Function(function) => self.world[*function].syntax.parameters.iter().any(|it| it.by_reference),
            Callee::Method | Callee::Static => own[1].as_name().is_none_or(has_references),
            Callee::Constructor => has_references("__construct"),
            Callee::Value | Callee::Builtin(_) => {
                let builtin = own.first().and_then(Operand::as_name).and_then(tine_builtins::function);
                builtin.is_none_or(|builtin| builtin.parameters.iter().any(|parameter| parameter.by_ref))
            }
        }
    }

    /// A value or, if the callee turns out to want one, a reference.
    fn argument(&mut self, callee: &Callee, own: &[Operand], position: usize, argument: &Argument) -> Operand {
        let Argument { name, value, .. } = argument;
        // Asking a computed callee about every argument would cost more than the call.
        let is_computed = match callee {
            Callee::Value => true,
            Callee::Method | Callee::Static => own[1].as_name().is_none(),
            _ => false,
        };
        let builtin = own.first().and_then(Operand::as_name).filter(|_| matches!(callee, Callee::Value));
        let takes_values = builtin.and_then(tine_builtins::function).is_some_and(|it| it.is(Builtin::PREFERS_REF));
        if !self.may_want_reference(callee, own)
            || takes_values && !is_place(value)
            || is_computed && !is_referable(value) && !self.lowering.reference_positions.contains(&position)
        {
            return self.expr(value);
        }
        let test = Op::TakesReference(callee.clone(), position as u32, name.clone());
        if !is_referable(value) {
            let passed = self.expr(value);
            let refusal = Routine::NotReferable(callee.clone(), position as u32, name.clone());
            self.when(true, test, own.to_vec(), |builder| builder.perform(refusal, own.to_vec()));
            return passed;
        }
        let place = match &value.kind {
            ExprKind::Call { callee, arguments } => {
                Place::Value(self.at(value.span, |it| it.call(callee, arguments, true)))
            }
            _ => self.place(value),
        };
        self.choose(
            |builder, yes, no| builder.branch(test, own.to_vec(), yes, no),
            |builder| {
                if let (Place::Value(passed), false) = (&place, matches!(value.kind, ExprKind::This)) {
                    builder.when(false, Op::Is(Tags::REF), vec![passed.clone()], |it| it.notice(NOT_A_VARIABLE));
                }
                builder.reference(&place)
            },
            |builder| match &place {
                Place::Value(passed) => builder.value(Op::Probe(Probe::Quiet), vec![passed.clone()]),
                _ => builder.read(&place, Access::Read),
            },
        )
    }

    /// What follows `...`. The elements that the callee takes by reference become references in a variable's array.
    fn spread_argument(&mut self, callee: &Callee, own: &[Operand], earlier: Var, source: &Expr) -> Operand {
        if !self.may_want_reference(callee, own) {
            return self.operand(source);
        }
        let place = match source.kind {
            ExprKind::Variable(_) => self.place(source),
            _ => {
                let value = self.operand(source);
                Place::Variable(self.compute(Op::Copy, vec![value]))
            }
        };
        let operands = own.iter().cloned().chain([earlier.into(), self.read(&place, Access::Quiet)]).collect();
        let shared = self.routine(Routine::ShareElements(callee.clone()), operands);
        self.when(true, Op::Is(Tags::ARRAY), vec![shared.clone()], |builder| {
            builder.write(&place, Action::Assign, Some(shared.clone()));
        });
        self.read(&place, Access::Read)
    }

    pub fn prepare_builtin(&mut self, builtin: &'static Builtin, arguments: &[Argument], order: &[usize]) -> Prepared {
        let fixed = builtin.parameters.iter().filter(|parameter| !parameter.variadic);
        let mut operands: Vec<Operand> = fixed
            .map(|parameter| parameter.default.filter(|_| !parameter.by_ref).and_then(builtin_literal))
            .map(|default| Operand::Literal(default.unwrap_or(Literal::Undef)))
            .collect();
        let fixed = operands.len();
        let mut changed = Vec::new();
        for (index, (argument, &position)) in arguments.iter().zip(order).enumerate() {
            let parameter = &builtin.parameters[position.min(fixed)];
            let value = if parameter.by_ref && !is_referable(&argument.value) {
                self.discard(&argument.value);
                let (function, number, name) = (builtin.name, position + 1, parameter.name);
                self.fail(&format!("{function}(): Argument #{number} (${name}) could not be passed by reference"))
            } else if parameter.form.kind == Kind::Ref {
                self.reference_to(&argument.value, NOT_A_VARIABLE)
            } else if parameter.form.mode == Mode::Mutable {
                changed.push((self.changed_place(&argument.value, &arguments[index + 1..]), position));
                Operand::NULL
            } else if parameter.form.kind == Kind::Callable
                || position == 0
                    && (builtin.name == "ob_start" || builtin.name == "is_callable" && arguments.len() == 1)
            {
                self.callback(&argument.value)
            } else if is_instruction(builtin, arguments) {
                self.operand(&argument.value)
            } else if let Some((place @ Place::Element(..), _)) = changed.last()
                && !matches!(argument.value.kind, ExprKind::Variable(_))
                && self.fold(&argument.value).is_none()
            {
                // PHP has made the element by now, which shows if this argument throws.
                let create = |builder: &mut Self| drop(builder.write(place, Action::Create(Creation::Quiet), None));
                self.guarded(|builder| builder.expr(&argument.value), create)
            } else {
                self.expr(&argument.value)
            };
            if position < fixed { operands[position] = value } else { operands.push(value) }
        }
        if builtin.parameters.get(fixed).is_some_and(|rest| rest.form.kind == Kind::Arr) {
            let rest = operands.split_off(fixed);
            operands.push(self.value(Op::List, rest));
        }
        let (arguments, given) = (Arguments::Listed(vec![None; operands.len()]), arguments.len());
        Prepared { callee: Callee::Builtin(builtin), arguments, operands, changed, given }
    }
}

/// The position of the parameter that each argument is for, if the call is one that can be made directly.
/// Any other goes through the runtime, which has the errors.
pub(super) fn parameter_order(builtin: &Builtin, arguments: &[Argument]) -> Option<Vec<usize>> {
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
