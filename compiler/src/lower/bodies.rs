//! How each kind of body starts and ends.

use std::rc::Rc;

use tine_diagnostics::Diagnostic;

use super::builder::{Builder, This};
use super::place::Place;
use super::variables::{Storage, own_variables, sees_includer};
use super::{Closure, Lowering};
use crate::ir::*;
use crate::syntax::{self, BinaryOp, FileId, Kinds, Name, Span};
use crate::types::Tags;
use crate::world::{ClassId, ConstantId, FunctionId, Origin, Property, World};

const ARGUMENTS: &str = "\0arguments";

pub(super) fn file(lowering: &mut Lowering, id: FileId) -> Body {
    let world = lowering.world;
    let file = &world[id];
    let span = Span { file: id, start: 0, end: 0, line: 1 };
    let (names, mirrored) = own_variables(world, id);
    let mut builder = Builder::new(lowering, BodyKey::File(id), names, span);
    builder.mirrored = mirrored;
    let table = builder.add_receiver();
    builder.storage = Storage::Table(table);
    if sees_includer(world, id) {
        builder.body.is_rebindable = true;
        builder.this = This::Nullable(builder.compute(Op::Runtime(Routine::Includer(0)), vec![table.into()]));
    }
    if let Some(error) = &file.error {
        builder.refuse_file(error);
    }
    if id == world.entry() {
        builder.start_program(table);
    }
    if id != world.entry() && world.facts.has_dynamic_globals {
        file.facts
            .variables
            .iter()
            .for_each(|name| builder.perform(Routine::TableSlot, vec![table.into(), Operand::name(name)]));
    }
    builder.report_all(&file.notices);
    for &function in &file.hoisted_functions {
        builder.perform(Routine::DeclareFunction(function), Vec::new());
    }
    for &class in &file.hoisted_classes {
        builder.declare_class(class);
    }
    builder.statements(&file.statements);
    builder.end(Terminator::Return(Operand::int(1)));
    builder.body
}

pub(super) fn function(lowering: &mut Lowering, id: FunctionId) -> Body {
    let function = &lowering.world[id];
    let mut builder = Builder::for_function(lowering, BodyKey::Function(id), &function.syntax);
    builder.body.scope = function.class;
    builder.from_trait = function.from_trait;
    if super::is_enum_method(builder.world, id) {
        builder.internal_span = builder.world.builtin_class("ValueError").map(|class| builder.world[class].syntax.span);
    }
    if function.class.is_some() {
        let receiver = builder.add_receiver();
        if !function.modifiers.is_static {
            builder.this = This::Present(receiver);
        }
    }
    builder.function_body(&function.syntax);
    builder.body
}

pub(super) fn closure(lowering: &mut Lowering, id: ClosureId) -> Body {
    let Closure { syntax, scope, from_trait, has_this, is_rebindable } = lowering.closure(id).clone();
    let mut builder = Builder::for_function(lowering, BodyKey::Closure(id), &syntax);

    builder.body.scope = scope;
    builder.body.is_rebindable = is_rebindable;
    builder.from_trait = from_trait;
    let receiver = builder.add_receiver();
    if (has_this || is_rebindable) && !syntax.modifiers.is_static {
        let this = builder.compute(Op::Captured(0), vec![receiver.into()]);
        builder.this = if is_rebindable { This::Nullable(this) } else { This::Present(this) };
    }
    for (slot, capture) in (Closure::FIXED_SLOTS..).zip(&syntax.captures) {
        let value = builder.value(Op::Captured(slot), vec![receiver.into()]);
        builder.bind_input(&capture.name, value);
        if !capture.by_reference {
            builder.locals.get(&capture.name).inspect(|var| _ = builder.shared.remove(var));
        }
    }
    builder.function_body(&syntax);
    builder.body
}

pub(super) fn defaults(lowering: &mut Lowering, class: ClassId) -> Body {
    let world = lowering.world;
    let mut builder = Builder::new(lowering, BodyKey::Defaults(class), Vec::new(), world[class].syntax.span);
    let object = builder.add_receiver();
    builder.compute_early(class);
    // Nobody can then see the null, which would be part of the property's type.
    let constructor = world[class].method("__construct").map(|id| &world[id]);
    let is_promoted_first = |property: &Property| {
        property.syntax.promoted
            && constructor.is_some_and(|it| it.class == Some(property.class) && it.from_trait.is_none())
    };
    for &id in &world[class].slots {
        let property = &world[id];
        builder.body.scope = Some(property.class);
        let value = match &property.syntax.default {
            // A body has one scope, and a parent's default may name what only the parent sees.
            Some(default) if property.class != class => match builder.fold(default) {
                Some(literal) => Operand::Literal(literal),
                None => builder.value(Op::Lazy(Static::Property(id)), Vec::new()),
            },
            Some(default) => builder.expr(default),
            None if property.syntax.hint.is_none() && !is_promoted_first(property) => Operand::NULL,
            None => continue,
        };
        builder.at(property.syntax.span, |builder| builder.push(None, Op::Initialize(id), vec![object.into(), value]));
    }

    builder.body.scope = Some(class);
    builder.end(Terminator::Return(Operand::NULL));
    builder.body
}

pub(super) fn initializer(lowering: &mut Lowering, value: Static) -> Body {
    let world = lowering.world;
    let closure = match value {
        Static::ClosureParameter(id, _) => Some(lowering.closure(id).clone()),
        _ => None,
    };
    let (scope, span, expr, hint) = match value {
        Static::Parameter(id, position) => {
            let parameter = &world[id].syntax.parameters[position as usize];
            (world[id].class, parameter.span, parameter.default.as_ref(), parameter.hint.as_ref())
        }
        Static::ClosureParameter(_, position) => {
            let closure = closure.as_ref().expect("it was looked up above");
            let parameter = &closure.syntax.parameters[position as usize];
            (closure.scope, parameter.span, parameter.default.as_ref(), parameter.hint.as_ref())
        }
        Static::Constant(id) => {
            let syntax = &world[id].syntax;
            (Some(world[id].class), syntax.span, syntax.value.as_ref(), syntax.hint.as_ref())
        }
        Static::Property(id) => {
            let syntax = &world[id].syntax;
            (Some(world[id].class), syntax.span, syntax.default.as_ref(), syntax.hint.as_ref())
        }
        Static::Global(id) => (None, world[id].span, Some(&world[id].value), None),
    };
    let mut builder = Builder::new(lowering, BodyKey::Initializer(value), Vec::new(), span);
    builder.body.scope = scope;
    if let Static::Constant(id) = value
        && let Some(name) = self_reference(world, id)
    {
        builder.fail(&format!("Cannot declare self-referencing constant {name}"));
    }
    if let Static::Property(id) = value
        && world[id].modifiers.is_static
    {
        builder.compute_constants_early(world[id].class);
    }
    let mut result = expr.map_or(Operand::NULL, |expr| builder.expr(expr));
    if let (Some(hint), Some(&Literal::Int(number))) = (hint, result.literal())
        && hint.kinds.contains(Kinds::FLOAT)
        && !hint.kinds.contains(Kinds::INT)
    {
        result = Operand::Literal(Literal::Float(number as f64));
    }
    if let (Static::Constant(id), Some(hint), None) = (value, hint, result.literal()) {
        result = builder.checked_constant(id, hint, result);
    }
    if let Static::Constant(id) = value
        && world[id].syntax.is_case
    {
        let class = world[id].class;
        let case = builder.value(Op::Allocate, vec![Operand::class(class)]);
        for (&property, value) in world[class].slots.iter().zip([Operand::name(&world[id].name), result]) {
            builder.push(None, Op::Initialize(property), vec![case.clone(), value]);
        }
        result = case;
    }
    builder.end(Terminator::Return(result));
    builder.body
}

/// The class constants that a constant's value is sure to need, each with its name as written.
fn needed_constants(world: &World, id: ConstantId) -> Vec<(ConstantId, String)> {
    use syntax::{ClassName, ClassRef, ExprKind, Member, Node};
    let mut needed = Vec::new();
    let Some(value) = &world[id].syntax.value else { return needed };
    Node::Expr(value).walk(&mut |node| {
        let Node::Expr(expr) = node else { return false };
        if let ExprKind::ClassConstant { class: ClassRef::Name(class, _), name: Member::Name(name) } = &expr.kind {
            let owner = match class {
                ClassName::Named(name) => super::classes::only_class(world, name),
                ClassName::Parent => world[world[id].class].parent,
                _ => Some(world[id].class),
            };
            needed.extend(
                owner.and_then(|it| world[it].constant(name)).map(|it| (it, format!("{}::{name}", class.as_str()))),
            );
        }
        !matches!(expr.kind, ExprKind::Ternary { .. } | ExprKind::Coalesce(..) | ExprKind::And(..) | ExprKind::Or(..))
    });
    needed
}

/// The name in a constant's value that leads back to the constant.
fn self_reference(world: &World, id: ConstantId) -> Option<String> {
    let mut seen = foldhash::HashSet::default();
    needed_constants(world, id).into_iter().find_map(|(first, name)| {
        let mut pending = vec![first];
        while let Some(next) = pending.pop() {
            if seen.insert(next) {
                pending.extend(needed_constants(world, next).into_iter().map(|(constant, _)| constant));
            }
        }
        seen.contains(&id).then_some(name)
    })
}

impl<'l, 'w> Builder<'l, 'w> {
    fn for_function(lowering: &'l mut Lowering<'w>, key: BodyKey, function: &Rc<syntax::Function>) -> Self {
        // The table is a nameless variable, so that it is held and released as the variables in it would be.
        let mut names =
            if function.facts.needs_symbol_table { vec!["".into()] } else { function.facts.variables.clone() };
        let table_var = Var(lowering.is_traced(function).into());
        names.splice(..0, lowering.is_traced(function).then(|| "\0record".into()));
        // The arguments that no parameter takes go after the variables.
        names.extend(lowering.takes_all_arguments(function).then(|| ARGUMENTS.into()));
        // A generator's `$this` or closure goes last.
        names.extend(function.facts.is_generator.then(|| "".into()));
        let mut builder = Builder::new(lowering, key, names, function.span);
        builder.locals.remove("");
        builder.locals.remove(ARGUMENTS);
        builder.function = Some(function.clone());
        if function.facts.needs_symbol_table {
            builder.locals.clear();
            let table = builder.routine(Routine::NewTable, Vec::new());
            builder.write(&Place::Variable(table_var), Action::Bind, Some(table));
            builder.storage = Storage::Table(table_var);
            // The order of the entries shows in `get_defined_vars` and in that of destructors.
            for name in &function.facts.variables {
                builder.perform(Routine::TableSlot, vec![table_var.into(), Operand::name(name)]);
            }
        }
        builder
    }

    /// A computed value for a class constant with a type. Of a class type, only that it is an object is checked.
    fn checked_constant(&mut self, id: ConstantId, hint: &syntax::Hint, mut value: Operand) -> Operand {
        let kinds = [
            (Kinds::MIXED, Tags::MIXED),
            (Kinds::NULL, Tags::NULL),
            (Kinds::FALSE, Tags::FALSE),
            (Kinds::TRUE, Tags::TRUE),
            (Kinds::INT, Tags::INT),
            (Kinds::FLOAT, Tags::FLOAT),
            (Kinds::STRING, Tags::STRING),
            (Kinds::ARRAY | Kinds::ITERABLE, Tags::ARRAY),
            (Kinds::OBJECT | Kinds::ITERABLE | Kinds::STATIC, Tags::OBJECT),
        ];
        let objects = if hint.classes.is_empty() { Tags::empty() } else { Tags::OBJECT };
        let tags = kinds
            .into_iter()
            .filter(|(kinds, _)| hint.kinds.intersects(*kinds))
            .fold(objects, |all, (_, tags)| all | tags);
        if tags.contains(Tags::FLOAT) && !tags.contains(Tags::INT) {
            value = self.choose(
                |builder, yes, no| builder.branch(Op::Is(Tags::INT), vec![value.clone()], yes, no),
                |builder| builder.value(Op::Cast(syntax::Cast::Float), vec![value.clone()]),
                |_| value.clone(),
            );
        }
        let constant = &self.world[id];
        let rest = format!(
            " to class constant {}::{} of type {hint}",
            syntax::shown(&self.world[constant.class].name),
            constant.name
        );
        self.when(false, Op::Is(tags), vec![value.clone()], |builder| {
            let given = builder.call_builtin("get_debug_type", vec![value.clone()]);
            let message = builder.value(Op::Concat, vec![Operand::name("Cannot assign "), given, Operand::name(&rest)]);
            builder.call_builtin("__tine_throw", vec![Operand::name("TypeError"), message]);
        });
        value
    }

    /// What including a file that does not compile does. The build has already said so, if the program names the file.
    fn refuse_file(&mut self, error: &Diagnostic) {
        let line = error.span().map(|span| self.world.sources[span.source].line(span.start as usize) as u32);
        self.span.line = line.unwrap_or(1);
        self.line = self.span.line;
        match self.world.builtin_class("ParseError").filter(|_| error.code == syntax::SYNTAX_ERROR) {
            Some(class) => {
                let value =
                    syntax::Expr { kind: syntax::ExprKind::String(error.message.as_bytes().into()), span: self.span };
                let exception =
                    self.construct(Operand::class(class), &[syntax::Argument { name: None, spread: false, value }]);
                self.perform(Routine::Throw, vec![exception]);
            }
            None => self.perform(Routine::Fatal, vec![Operand::name(&error.message)]),
        }
    }

    fn start_program(&mut self, table: Var) {
        let world = self.world;
        for name in &world[world.entry()].facts.variables {
            match self.locals.get(name) {
                // PHP makes the entries in this order, and releases them in the reverse.
                None => self.perform(Routine::TableSlot, vec![table.into(), Operand::name(name)]),
                Some(&var) if self.mirrored.contains(name) => self.mirror(var),
                Some(&var) if matches!(&**name, "argv" | "argc") => {
                    let value = self.routine(
                        Routine::TableRead { quiet: true, is_global: false },
                        vec![table.into(), Operand::name(name)],
                    );
                    self.write(&Place::Variable(var), Action::Assign, Some(value));
                }
                Some(_) => {}
            }
        }
        // PHP makes these only for a script that names them.
        for name in ["_ENV", "_REQUEST"].into_iter().filter(|_| world.facts.has_dynamic_globals) {
            if !self.is_spelled(name) && !self.is_spelled("filter_") {
                self.perform(Routine::TableUnset, vec![table.into(), Operand::name(name)]);
            }
        }
        for &file in &world.startup_files {
            let path = Operand::Literal(Literal::String(world[file].path.as_os_str().as_encoded_bytes().into()));
            let scope = self.routine(Routine::NewTable, Vec::new());
            self.perform(Routine::Include { required: true, once: true }, vec![path, scope]);
        }
    }

    /// Gives a variable what was passed or captured for it: a value, a reference, or nothing.
    fn bind_input(&mut self, name: &Name, value: Operand) {
        let place = self.variable(name);
        self.write(&place, Action::Bind, Some(value));
    }

    fn function_body(&mut self, function: &syntax::Function) {
        for parameter in &function.parameters {
            let var = self.locals.get(&parameter.name).copied().unwrap_or_else(|| {
                let passed = self.temporary();
                self.bind_input(&parameter.name, passed.into());
                passed
            });
            self.body.parameters.push(var);
            self.shared.extend(parameter.by_reference.then_some(var));
        }
        if self.lowering.takes_all_arguments(function) {
            let passed = Var(self.body.names.iter().position(|name| &**name == ARGUMENTS).unwrap_or_default() as u32);
            self.body.parameters.push(passed);
            self.passed_arguments = Some(passed);
        }
        let is_traced = self.lowering.is_traced(function);
        // Checking a parameter can throw, and can change it.
        let unchecked =
            (is_traced && function.parameters.iter().any(|it| it.hint.is_some())).then(|| self.reserve_block());
        self.warn_caller(function);
        for (index, parameter) in function.parameters.iter().enumerate() {
            self.at(parameter.span, |builder| builder.receive(index, parameter));
        }
        let checked = is_traced.then(|| self.reserve_block());
        for parameter in function.parameters.iter().filter(|parameter| parameter.promoted) {
            self.at(parameter.span, |builder| builder.promote(parameter));
        }
        if function.facts.is_generator {
            if let Some(receiver) = self.body.receiver {
                let last = Var(self.body.names.len() as u32 - 1);
                self.write(&Place::Variable(last), Action::Bind, Some(receiver.into()));
            }
            self.suspend(Suspension::Start, Vec::new());
        }
        self.statements(function.body.as_deref().unwrap_or_default());
        self.line = function.end_line;
        self.return_statement(None);
        checked.into_iter().for_each(|blocks| self.record_call(function, blocks, true));
        unchecked.into_iter().for_each(|blocks| self.record_call(function, blocks, false));
    }

    fn receive(&mut self, index: usize, parameter: &syntax::Parameter) {
        let place = self.variable(&parameter.name);
        if let Some(default) = &parameter.default {
            if self.world[self.file()].origin == Origin::Prelude {
                let is_omitted = self.value(Op::Probe(Probe::IsUnset), vec![self.body.parameters[index].into()]);
                self.omitted.insert(parameter.name.clone(), is_omitted);
            }
            let (omitted, given) = (self.new_block(), self.new_block());
            self.branch(Op::Probe(Probe::IsUnset), vec![self.body.parameters[index].into()], omitted, given);
            self.start(omitted);
            let value = self.expr(default);
            self.write(&place, Action::Assign, Some(value));
            self.fall_into(given);
        }
        if let Some(hint) = parameter.hint.as_ref().filter(|hint| hint.kinds != Kinds::MIXED) {
            let passed = self.read(&place, Access::Read);
            let checked = self.value(Op::Coerce(Declared::Parameter(index as u32)), vec![passed.clone()]);
            let store = |builder: &mut Self| drop(builder.write(&place, Action::Assign, Some(checked.clone())));
            // A store through a reference is costly, and only a scalar type can change the value.
            if !parameter.by_reference || parameter.variadic {
                store(self);
            } else if hint.kinds.intersects(Kinds::BOOL | Kinds::INT | Kinds::FLOAT | Kinds::STRING) {
                self.when(false, Op::Binary(BinaryOp::Identical), vec![passed.clone(), checked.clone()], |builder| {
                    let held = vec![builder.body.parameters[index].into()];
                    builder.when(true, Op::Probe(Probe::IsGuarded), held, |builder| {
                        builder.perform(Routine::RefuseArgument(index as u32), vec![passed]);
                    });
                    store(builder);
                });
            }
        }
    }

    fn promote(&mut self, parameter: &syntax::Parameter) {
        let property = Place::Property(Box::new(Place::Value(self.this())), Operand::name(&parameter.name));
        let variable = self.variable(&parameter.name);
        if parameter.by_reference {
            let reference = self.reference(&variable);
            self.write(&property, Action::Bind, Some(reference));
        } else {
            let value = self.read(&variable, Access::Read);
            self.write(&property, Action::Assign, Some(value));
        }
    }

    /// Applies the declared result type. `Undef` stands for falling off the end.
    pub fn checked_result(&mut self, value: Operand) -> Operand {
        let hint = self.function.as_ref().filter(|function| !function.facts.is_generator);
        let hint = hint.and_then(|function| function.return_hint.as_ref());
        let is_missing = value.literal() == Some(&Literal::Undef);
        match hint {
            Some(hint) if hint.kinds != Kinds::VOID => self.value(Op::Coerce(Declared::Result), vec![value]),
            _ if is_missing => Operand::NULL,
            _ => self.snapshot(value),
        }
    }

    /// What `yield` hands out.
    pub fn yielded(&mut self, value: Option<&syntax::Expr>) -> Operand {
        match value {
            Some(value) if self.function.as_ref().is_some_and(|function| function.returns_reference) => {
                self.reference_to(value, "Only variable references should be yielded by reference")
            }
            _ => self.optional(value),
        }
    }

    /// Leaves the generator, and gives what is sent into it.
    pub fn suspend(&mut self, kind: Suspension, operands: Vec<Operand>) -> Operand {
        let resume = self.new_block();
        self.end(Terminator::Suspend { kind, operands, resume });
        self.start(resume);
        let sent = self.value(Op::Resumed, Vec::new());
        self.record_resumption();
        sent
    }
}
