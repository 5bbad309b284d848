//! Calls.

use tine_builtins::{Effects, Function as Builtin};

use super::arguments::{has_no_frame, is_instruction, parameter_order};
use super::builder::{Builder, This};
use super::classes::only_class;
use super::place::Place;
use crate::ir::*;
use crate::syntax::{
    self, Argument, Cast, ClassKind, ClassName, ClassRef, Expr, ExprKind, GlobalName, HookKind, Member, Modifiers,
    Name, Visibility,
};
use crate::types::Tags;
use crate::world::{Declared as When, FunctionId, Origin, folded};

/// A call whose operands are evaluated.
pub(super) struct Prepared {
    pub callee: Callee,
    pub arguments: Arguments,
    pub operands: Vec<Operand>,
    /// The places that a built-in changes, each with the position of its operand.
    pub changed: Vec<(Place, usize)>,
    /// How many arguments are written.
    pub given: usize,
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
        if let syntax::Callee::Static { class: ClassRef::Name(ClassName::Named(class), _), name: Member::Name(name) } =
            callee
            && class.eq_ignore_ascii_case("Closure")
            && name.eq_ignore_ascii_case("getCurrent")
        {
            return match (self.body.key, self.body.receiver) {
                (BodyKey::Closure(_), Some(closure)) => closure.into(),
                _ => self.fail("Current function is not a closure"),
            };
        }
        if let (
            syntax::Callee::Static { class: ClassRef::Name(ClassName::Named(class), _), name: Member::Name(name) },
            [only],
        ) = (callee, arguments)
            && class.eq_ignore_ascii_case("Closure")
            && name.eq_ignore_ascii_case("fromCallable")
            && !only.spread
        {
            let mut prepared = self.prepare(callee, &[]);
            prepared.operands.push(self.callback(&only.value));
            return self.finish_call(Prepared { arguments: Arguments::Listed(vec![None]), ..prepared }, false);
        }
        if let Some(result) = self.kphp_call(callee, arguments) {
            return result;
        }
        if let syntax::Callee::ParentHook { property, hook } = callee
            && self.parent_hook(property, *hook).is_none()
        {
            // The parent's property is a plain one. Inside its own hook, so is this one.
            let place = Place::Property(Box::new(Place::Value(self.this())), Operand::name(property));
            return match (hook, arguments) {
                (HookKind::Get, []) => self.read(&place, Access::Read),
                (HookKind::Set, [argument]) => {
                    let value = self.operand(&argument.value);
                    self.write(&place, Action::Assign, Some(value))
                }
                _ => self.fail(&format!("Wrong number of arguments for the parent's hook of ${property}")),
            };
        }
        let prepared = self.prepare(callee, arguments);
        let name = Name::from("http_response_header");
        if matches!(prepared.callee, Callee::Builtin(builtin) if crate::infer::network::opens_urls(builtin))
            && self.locals.contains_key(&name)
        {
            return self.call_setting_response_header(prepared, &name);
        }
        self.finish_call(prepared, keeps_reference)
    }

    /// PHP leaves the headers of an HTTP response in a variable of the caller's.
    fn call_setting_response_header(&mut self, prepared: Prepared, variable: &Name) -> Operand {
        self.call_builtin("__tine_new_response_headers", Vec::new());
        let result = self.finish_call(prepared, false);
        let headers = self.call_builtin("__tine_new_response_headers", Vec::new());
        self.when(true, Op::Is(Tags::ARRAY), vec![headers.clone()], |builder| {
            let place = builder.variable(variable);
            builder.write(&place, Action::Assign, Some(headers));
        });
        result
    }

    pub fn finish_call(&mut self, prepared: Prepared, keeps_reference: bool) -> Operand {
        if self.discarded != Some(self.span) {
            return self.make_call(prepared, keeps_reference);
        }
        let (callee, own) = (prepared.callee.clone(), prepared.operands.clone());
        self.discarding(&callee, &own, |builder| builder.make_call(prepared, keeps_reference))
    }

    fn make_call(&mut self, prepared: Prepared, keeps_reference: bool) -> Operand {
        let Prepared { callee, arguments, mut operands, changed, given } = prepared;
        let builtin = if let Callee::Builtin(builtin) = callee { Some(builtin) } else { None };
        // PHP code must still see the array, and a typed property keeps it if it refuses what comes back.
        let can_move = |position: usize| {
            builtin.is_some_and(|it| it.effects != Effects::User && it.parameters[position].keeps_arrays())
        };
        let call = |builder: &mut Self, operands: Vec<Operand>| {
            let record = builder.record_builtin(&callee, &operands, given);
            let line = if builder.lowering.frameless.contains(&builder.span.origin()) {
                builder.line
            } else {
                builder.span.line
            };
            let call = Op::Call(Call { callee, arguments, keeps_reference });
            let result = builder.on_line(line, |builder| builder.value(call, operands));
            record.into_iter().for_each(|record| builder.keep_alive(record));
            result
        };
        if changed.is_empty() {
            return call(self, operands);
        }
        let mut references = Vec::new();
        for (place, position) in &changed {
            let take = Action::Take(if can_move(*position) { Taken::Array } else { Taken::Nothing });
            let taken = self.write(place, take, None).var().expect("a write gives a temporary");
            let reference = self.compute(Op::Copy, vec![Operand::NULL]);
            self.when(false, Op::Expect(!Tags::REF), vec![taken.into()], |it| {
                it.set(reference, taken.into());
                it.push(Some(taken), Op::Probe(Probe::Quiet), vec![reference.into()]);
            });
            operands[*position] = taken.into();
            references.push(reference);
        }
        let put_back = |builder: &mut Self| {
            for ((place, position), &reference) in changed.iter().zip(&references) {
                let store = |it: &mut Self, place: &Place| {
                    it.write(place, Action::Assign, Some(operands[*position].clone()));
                    Operand::NULL
                };
                builder.choose(
                    |it, yes, no| it.branch(Op::Expect(Tags::NULL), vec![reference.into()], yes, no),
                    |it| store(it, place),
                    |it| store(it, &Place::Variable(reference)),
                );
            }
        };
        let result = self.guarded(|builder| call(builder, operands.clone()), put_back);
        put_back(self);
        result
    }

    pub fn find_function(&self, name: &GlobalName) -> Found {
        let in_prelude = self.world[self.file()].origin != Origin::Program || self.world[self.file()].is_stand_in;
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
            Found::Nowhere if self.note_missing(name.global()).is_some() => Operand::NULL,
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
                    let mut prepared = self.prepare_builtin(builtin, arguments, &order);
                    if name.fallback.is_none() && has_no_frame(builtin, arguments) {
                        self.lowering.frameless.insert(self.span.origin());
                    }
                    if is_instruction(builtin, arguments) {
                        self.refuse_as_instruction(name, &mut prepared);
                    }
                    return prepared;
                }
                _ => (Callee::Value, vec![self.function_name(name)]),
            },
            syntax::Callee::Value(value) => (Callee::Value, vec![self.expr(value)]),
            syntax::Callee::Method { object, name, nullsafe } => {
                let object = self.operand(object);
                if *nullsafe {
                    self.skip_chain_if_null(object.clone());
                }
                self.line = self.span.line;
                (Callee::Method, vec![self.snapshot(object), self.method_name(name)])
            }
            syntax::Callee::Static { class, name } => {
                let named = self.class(class);
                let forwards = matches!(class, ClassRef::Name(ClassName::SelfClass | ClassName::Parent, _));
                match self.trait_method(&named, name) {
                    Some(method) => (Callee::Function(method), vec![named]),
                    None => {
                        let called = if forwards { self.called_class_or_null() } else { named.clone() };
                        (Callee::Static, vec![named, self.method_name(name), self.this_or_null(), called])
                    }
                }
            }
            syntax::Callee::ParentHook { property, hook } => match self.parent_hook(property, *hook) {
                Some(hook) => (Callee::Function(hook), vec![self.this()]),
                None => (Callee::Value, vec![self.fail("The parent's property has no such hook")]),
            },
        };
        self.line = self.span.line;
        self.with_arguments(callee, operands, arguments)
    }

    fn method_name(&mut self, name: &Member) -> Operand {
        let Member::Dynamic(name) = name else { return self.member(name) };
        let name = self.expr(name);
        self.when(false, Op::Is(Tags::STRING), vec![name.clone()], |it| drop(it.fail("Method name must be a string")));
        self.value(Op::Cast(Cast::String), vec![name])
    }

    /// A static method that is called on a trait itself, which is deprecated.
    fn trait_method(&mut self, class: &Operand, name: &Member) -> Option<FunctionId> {
        let (world, Some(&Literal::Class(class)), Member::Name(name)) = (self.world, class.literal(), name) else {
            return None;
        };
        let method = world[class].method(name).filter(|_| world[class].kind == ClassKind::Trait)?;
        let Modifiers { is_static, is_abstract, visibility, .. } = world[method].modifiers;
        let is_callable =
            is_static && !is_abstract && (visibility == Visibility::Public || self.body.scope == Some(class));
        is_callable.then_some(method).inspect(|&method| {
            let name = world.qualified_name(method);
            self.deprecated(&format!(
                "Calling static trait method {name} is deprecated, it should only be called on a class using the trait"
            ));
        })
    }

    /// A callback for a built-in. The runtime does not know the caller's `$this` and called class, so one that may
    /// depend on them becomes a closure here.
    pub fn callback(&mut self, callback: &Expr) -> Operand {
        let value = self.expr(callback);
        if !self.may_be_relative(callback) {
            return value;
        }
        self.choose(
            |builder, yes, no| builder.branch(Op::Is(Tags::STRING | Tags::ARRAY), vec![value.clone()], yes, no),
            |builder| {
                let operands = vec![value.clone(), builder.this_or_null(), builder.called_name()];
                builder.call_builtin("__tine_relative_callback", operands)
            },
            |_| value.clone(),
        )
    }

    /// Whether a callback may name its class by a keyword, or name one of which `$this` is an instance.
    fn may_be_relative(&mut self, callback: &Expr) -> bool {
        let Some(scope) = self.body.scope else { return false };
        let has_this = !matches!(self.this, This::Absent);
        let class = match &callback.kind {
            ExprKind::Array(pair) if let [first, _] = &pair[..] => &first.value,
            _ => callback,
        };
        match (self.fold(class).map(Operand::Literal).as_ref().map(Operand::as_name), &class.kind) {
            (Some(text), _) => text.is_some_and(|text| {
                let name = text.split("::").next().unwrap_or_default().trim_start_matches('\\');
                let is_above = only_class(self.world, name).is_some_and(|class| self.world.is_subclass(scope, class));
                ["self", "static", "parent"].contains(&&*folded(name)) || has_this && is_above
            }),
            (_, ExprKind::This | ExprKind::Closure(_) | ExprKind::FirstClassCallable(_) | ExprKind::New { .. }) => {
                false
            }
            (_, ExprKind::ClassNameOf(_) | ExprKind::Interpolation(_) | ExprKind::Binary(..)) if has_this => true,
            _ if ["get_class", "get_parent_class", "get_called_class"]
                .iter()
                .any(|it| class.as_call_of(it).is_some()) =>
            {
                has_this
            }
            _ => self.world.facts.relative_callbacks.contains(&self.file()),
        }
    }

    pub fn called_name(&mut self) -> Operand {
        let called = self.called_class_or_null();
        self.choose(
            |builder, yes, no| builder.branch(Op::Is(Tags::NULL), vec![called.clone()], yes, no),
            |_| Operand::name(""),
            |builder| builder.routine(Routine::ClassName, vec![called.clone()]),
        )
    }

    fn parent_hook(&self, property: &str, hook: HookKind) -> Option<FunctionId> {
        let property = &self.world[self.world[self.known_class(&ClassName::Parent)?].property(property)?];
        if hook == HookKind::Get { property.get } else { property.set }
    }

    pub fn construct(&mut self, class: Operand, arguments: &[Argument]) -> Operand {
        let known = match class.literal() {
            Some(&Literal::Class(class)) => Some(&self.world[class]),
            _ => None,
        };
        // The runtime words the refusal of a class that can have no such objects.
        let is_refused = known.is_some_and(|class| {
            !class.is_concrete() || class.kind == ClassKind::Enum || ["Closure", "Generator"].contains(&&*class.name)
        });
        if let (Some(&Literal::Class(class)), false) = (class.literal(), is_refused) {
            self.compute_early(class);
        }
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
            // An object that nothing keeps is then destroyed on this line.
            self.keep_alive(object.clone());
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
        let forwards = matches!(
            callee,
            syntax::Callee::Static { class: ClassRef::Name(ClassName::SelfClass | ClassName::Parent, _), .. }
        );
        let called = if forwards { self.called_class_or_null() } else { Operand::NULL };
        let this = self.this_or_null();
        self.routine(Routine::MakeClosure, vec![callable, this, called])
    }

    pub fn pipe(&mut self, value: &Expr, callable: &Expr) -> Operand {
        let argument = [Argument { name: None, spread: false, value: value.clone() }];
        if let ExprKind::FirstClassCallable(callee @ syntax::Callee::Function(_)) = &callable.kind {
            return self.call(callee, &argument, false);
        }
        let value = self.expr(value);
        let operands = vec![self.expr(callable), value];
        let arguments = Arguments::Listed(vec![None]);
        self.finish_call(Prepared { callee: Callee::Value, arguments, operands, changed: Vec::new(), given: 1 }, false)
    }
}
