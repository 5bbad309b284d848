//! Expressions.

use std::rc::Rc;

use super::Closure;
use super::builder::{Builder, This};
use super::fold;
use super::place::{NOT_ASSIGNABLE, Place, is_place};
use crate::ir::*;
use crate::syntax::{self, ArrayItem, BinaryOp, Cast, Expr, ExprKind, FunctionKind, MatchArm, Member, UnaryOp};
use crate::types::Tags;

impl Builder<'_, '_> {
    /// The value, which nothing later can change.
    pub fn expr(&mut self, expr: &Expr) -> Operand {
        let operand = self.operand(expr);
        let line = self.line;
        self.at(expr.span, |builder| {
            builder.line = line;
            builder.snapshot(operand)
        })
    }

    /// The value, or a PHP variable to be read by the instruction that uses it, as PHP does for operators.
    pub fn operand(&mut self, expr: &Expr) -> Operand {
        self.at(expr.span, |builder| builder.evaluate(expr))
    }

    fn evaluate(&mut self, expr: &Expr) -> Operand {
        use ExprKind as E;
        let world = self.world;
        match &expr.kind {
            E::Call { .. }
                if let Some(result) = world.facts.computed.borrow().get(&expr.span).and_then(|it| self.fold(it)) =>
            {
                Operand::Literal(result)
            }
            E::Null | E::Bool(_) | E::Int(_) | E::Float(_) | E::String(_) => {
                self.fold(expr).map_or(Operand::NULL, Operand::Literal)
            }
            E::Array(items) => self.fold(expr).map_or_else(|| self.array(items), Operand::Literal),
            E::Constant(name) => self.fold(expr).map_or_else(|| self.global_constant(name), Operand::Literal),
            E::ClassConstant { class, name } => self.fold(expr).map(Operand::Literal).unwrap_or_else(|| {
                let operands = vec![self.class(class), self.member(name)];
                self.warn_of_class_constant(&operands[0], &operands[1]);
                self.value(Op::ClassConstant, operands)
            }),
            E::ClassNameOf(class) => self.fold(expr).map_or_else(|| self.class_name(class), Operand::Literal),
            E::Magic(magic) => self.magic(*magic),
            E::This => self.this(),
            E::Variable(_)
            | E::DynamicVariable(_)
            | E::Index { .. }
            | E::Property { .. }
            | E::StaticProperty { .. } => {
                let place = self.place_for(expr, Access::Read);
                if let E::Property { .. } = expr.kind {
                    self.line = expr.span.line;
                }
                self.read(&place, Access::Read)
            }
            E::NullsafeChain(chain) => self.chain(Operand::NULL, |builder| builder.operand(chain)),
            E::List(_) => self.fail("Cannot use list() outside assignment context"),

            E::Call { callee, arguments } => self.call(callee, arguments, false),
            E::FirstClassCallable(callee) => self.first_class_callable(callee),
            E::Pipe { value, callable } => self.pipe(value, callable),
            E::New { class, arguments } => {
                let class = self.class(class);
                self.construct(class, arguments)
            }
            E::NewAnonymous { class, arguments } => {
                let class = self.world.class_declared(class.id);
                let declared = self.declare_class(class);
                self.report_linking(class);
                self.construct(declared, arguments)
            }
            E::Closure(function) => self.closure(function),
            E::Clone { object, properties } => {
                let operands = vec![self.expr(object), self.optional(properties.as_deref())];
                self.routine(Routine::Clone, operands)
            }

            E::Assign { target, value } => self.assign(target, value),
            E::AssignReference { target, source } => {
                let place = self.place(target);
                let reference = self.reference_to(source, NOT_ASSIGNABLE);
                self.write(&place, Action::Bind, Some(reference.clone()));
                if [target, source].iter().any(|side| matches!(side.kind, E::Index { .. })) {
                    self.watch(reference.clone());
                }
                self.value(Op::Probe(Probe::Quiet), vec![reference])
            }
            E::CompoundAssign { op, target, value } => self.compound_assign(*op, target, value, true),
            E::CoalesceAssign { target, value } => {
                let place = self.place(target);
                self.coalesce(&place, |builder| {
                    let value = builder.operand(value);
                    builder.line = target.span.line;
                    builder.write(&place, Action::Assign, Some(value))
                })
            }
            E::Step { target, increment, prefix } => self.step(target, *increment, *prefix, true),

            E::Interpolation(_) | E::Binary(BinaryOp::Concat, ..) => {
                let parts = self.parts(expr);
                match parts.as_slice() {
                    [Operand::Literal(Literal::String(_))] => parts[0].clone(),
                    _ => self.value(Op::Concat, parts),
                }
            }
            E::Binary(op, left, right) => {
                let (first, second) = (self.operand(left), self.operand(right));
                // PHP swaps these operands by their kind, which shows in messages and in the order of warnings.
                let commutes = matches!(op, BinaryOp::Mul | BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor);
                match commutes && self.operand_rank(left, &first) < self.operand_rank(right, &second) {
                    true => self.binary(*op, second, first),
                    false => self.binary(*op, first, second),
                }
            }
            E::Unary(op, value) => {
                let value = self.operand(value);
                match op {
                    UnaryOp::Not => self.value(Op::Not, vec![value]),
                    UnaryOp::BitNot => self.value(Op::BitNot, vec![value]),
                    UnaryOp::Minus => self.binary(BinaryOp::Mul, value, Operand::int(-1)),
                    UnaryOp::Plus => self.binary(BinaryOp::Mul, value, Operand::int(1)),
                }
            }
            E::And(..) | E::Or(..) => self.choose(
                |builder, yes, no| builder.condition(expr, yes, no),
                |_| Operand::boolean(true),
                |_| Operand::boolean(false),
            ),
            E::Coalesce(left, right) => {
                let place = match &left.kind {
                    E::NullsafeChain(_) => Place::Value(self.fetch(left, Access::Quiet)),
                    _ => self.place_for(left, Access::Quiet),
                };
                self.coalesce(&place, |builder| builder.operand(right))
            }
            E::Ternary { condition, then: Some(then), otherwise } => self.choose(
                |builder, yes, no| builder.condition(condition, yes, no),
                |builder| builder.operand(then),
                |builder| builder.operand(otherwise),
            ),
            E::Ternary { condition, then: None, otherwise } => {
                let value = self.expr(condition);
                self.choose(
                    |builder, yes, no| builder.branch(Op::Cast(Cast::Bool), vec![value.clone()], yes, no),
                    |_| value.clone(),
                    |builder| builder.operand(otherwise),
                )
            }
            E::Match { subject, arms } => self.match_expression(subject, arms),
            E::Cast(Cast::Void, value) => self.expr(value),
            E::Cast(cast, value) => {
                let value = self.operand(value);
                self.value(Op::Cast(*cast), vec![value])
            }
            E::InstanceOf { value, class } => {
                let operands = vec![self.operand(value), self.class_to_test(class)];
                self.value(Op::InstanceOf, operands)
            }
            E::Isset(value) => self.fetch(value, Access::Isset),
            E::Empty(value) => {
                let value = self.tested_by_empty(value);
                self.value(Op::Not, vec![value])
            }
            E::Silence(value) => {
                let level = self.routine(Routine::BeginSilence, Vec::new());
                let restore = |builder: &mut Self| builder.perform(Routine::EndSilence, vec![level.clone()]);
                let value = self.guarded(|builder| builder.expr(value), restore);
                restore(self);
                value
            }

            E::Print(value) => {
                self.echo(value);
                Operand::int(1)
            }
            E::Exit(status) => {
                let status = status.as_ref().map_or(Operand::int(0), |status| self.operand(status));
                self.routine(Routine::Exit, vec![status])
            }
            E::Throw(value) => {
                let value = self.operand(value);
                self.routine(Routine::Throw, vec![value])
            }
            E::Include { path, required, once } => {
                let is_apart = self.world[self.file()].is_stand_in;
                let operands = vec![
                    self.string(path),
                    if is_apart { self.routine(Routine::NewTable, Vec::new()) } else { self.table() },
                ];
                let is_in_class = self.function.is_some() && (self.body.scope.is_some() || self.body.is_rebindable);
                if is_in_class && self.lowering.files_see_includers {
                    let includer =
                        vec![self.table(), self.this_or_null(), self.called_class_or_null(), self.scope_or_null()];
                    self.perform(Routine::SetIncluder, includer);
                }
                self.routine(Routine::Include { required: *required, once: *once }, operands)
            }
            E::Eval(_) => {
                let help = "the whole program is compiled ahead of time, so move this code into a file".to_owned();
                self.unsupported("unsupported", "eval() is not supported".to_owned(), Some(help))
            }
            E::Yield { key, value } => {
                let key = key.as_ref().map(|key| self.expr(key));
                let kind = if key.is_some() { Suspension::Pair } else { Suspension::Value };
                let value = self.yielded(value.as_deref());
                self.suspend(kind, key.into_iter().chain([value]).collect())
            }
            E::YieldFrom(source) => {
                let source = self.expr(source);
                let traversable = self.world.builtin_class("Traversable").map_or(Operand::NULL, Operand::class);
                self.when(false, Op::Is(Tags::ARRAY), vec![source.clone()], |builder| {
                    builder.when(false, Op::InstanceOf, vec![source.clone(), traversable], |builder| {
                        builder.fail("Can use \"yield from\" only with arrays and Traversables");
                    });
                });
                let id = self.delegation_id(&source);
                let position = self.routine(Routine::Position, Vec::new());
                let result = self.suspend(Suspension::From, vec![position, source]);
                self.keep_alive(id);
                result
            }
        }
    }

    /// What takes up an object id during `yield from`. A generator is resumed with no iterator.
    fn delegation_id(&mut self, source: &Operand) -> Operand {
        let generator = self.world.builtin_class("Generator").map_or(Operand::NULL, Operand::class);
        self.choose(
            |builder, yes, no| builder.branch(Op::InstanceOf, vec![source.clone(), generator], yes, no),
            |_| Operand::NULL,
            |builder| builder.routine(Routine::IteratorId, vec![source.clone()]),
        )
    }

    pub fn optional(&mut self, expr: Option<&Expr>) -> Operand {
        expr.map_or(Operand::NULL, |expr| self.expr(expr))
    }

    pub fn binary(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Operand {
        let folded = left.literal().zip(right.literal()).and_then(|(left, right)| fold::binary(op, left, right));
        folded.map_or_else(|| self.value(Op::Binary(op), vec![left, right]), Operand::Literal)
    }

    pub fn string(&mut self, expr: &Expr) -> Operand {
        match self.operand(expr) {
            text @ Operand::Literal(Literal::String(_)) => text,
            value => self.value(Op::Cast(Cast::String), vec![value]),
        }
    }

    pub fn member(&mut self, member: &Member) -> Operand {
        match member {
            Member::Name(name) => Operand::name(name),
            Member::Dynamic(name) => self.string(name),
        }
    }

    pub fn echo(&mut self, value: &Expr) {
        let value = self.operand(value);
        self.perform(Routine::Echo, vec![value]);
    }

    /// As `??` reads it, except that a string has only the offsets that `isset` takes.
    fn tested_by_empty(&mut self, expr: &Expr) -> Operand {
        let is_plain = |key: &Literal| {
            matches!(key, Literal::Int(_))
                || matches!(key, Literal::String(it) if it.first().is_some_and(u8::is_ascii_alphabetic))
        };
        let ExprKind::Index { index: Some(index), .. } = &expr.kind else { return self.fetch(expr, Access::Quiet) };
        let may_be_odd = !self.fold(index).as_ref().is_some_and(is_plain);
        match self.place_for(expr, Access::Quiet) {
            Place::Element(base, Some(key)) if may_be_odd => {
                let operands = vec![self.read(&base, Access::Quiet), self.snapshot(key)];
                self.choose(
                    |builder, yes, no| {
                        let on_string = builder.new_block();
                        builder.branch(Op::Is(Tags::STRING), operands[..1].to_vec(), on_string, yes);
                        builder.start(on_string);
                        builder.branch(Op::Element(Access::Isset), operands.clone(), yes, no);
                    },
                    |builder| builder.value(Op::Element(Access::Quiet), operands.clone()),
                    |_| Operand::NULL,
                )
            }
            place => self.read(&place, Access::Quiet),
        }
    }

    /// Reads as `isset`, `empty` or `??` do.
    fn fetch(&mut self, expr: &Expr, access: Access) -> Operand {
        match &expr.kind {
            ExprKind::NullsafeChain(chain) => {
                let skipped = if access == Access::Isset { Operand::boolean(false) } else { Operand::NULL };
                self.chain(skipped, |builder| builder.fetch(chain, access))
            }
            ExprKind::This => {
                let this = self.this_or_null();
                self.read(&Place::Value(this), access)
            }
            _ => {
                let place = self.place_for(expr, Access::Quiet);
                self.read(&place, access)
            }
        }
    }

    pub fn chain(&mut self, skipped: Operand, lower: impl FnOnce(&mut Self) -> Operand) -> Operand {
        let (skip, done, result) = (self.new_block(), self.new_block(), self.temporary());
        let outer = self.short_circuit.replace(skip);
        let value = lower(self);
        self.short_circuit = outer;
        self.set(result, value);
        self.jump(done);
        self.start(skip);
        self.set(result, skipped);
        self.fall_into(done);
        result.into()
    }

    /// The operands of a concatenation, flattened, each made a string when PHP would.
    pub fn parts(&mut self, expr: &Expr) -> Vec<Operand> {
        let mut later = Vec::new();
        let mut first = expr;
        while let ExprKind::Binary(BinaryOp::Concat, left, right) = &first.kind {
            later.push(&**right);
            first = left;
        }
        let mut parts = Vec::new();
        let mut waiting = self.part(first, &mut parts);
        for next in later.into_iter().rev() {
            let mut own = Vec::new();
            let mut value = self.part(next, &mut own);
            // Both operands are read before either becomes a string.
            if waiting.as_ref().is_some_and(|first| first.var().is_some()) && matches!(next.kind, ExprKind::Variable(_))
            {
                waiting = waiting.map(|first| self.snapshot(first));
                value = value.map(|second| self.snapshot(second));
            }
            for part in waiting.take().into_iter().chain(own).chain(value) {
                self.add_part(&mut parts, part);
            }
        }
        waiting.into_iter().for_each(|part| self.add_part(&mut parts, part));
        parts
    }

    /// Adds the parts of an interpolation to `parts`, or else gives the value, not yet a string.
    fn part(&mut self, expr: &Expr, parts: &mut Vec<Operand>) -> Option<Operand> {
        let ExprKind::Interpolation(pieces) = &expr.kind else {
            // PHP converts a constant array before it looks at the other operand.
            return Some(match self.operand(expr) {
                array @ Operand::Literal(Literal::Array(_)) => self.value(Op::Stringify, vec![array]),
                value => value,
            });
        };
        for piece in pieces {
            let value = self.operand(piece);
            self.add_part(parts, value);
        }
        None
    }

    fn add_part(&mut self, parts: &mut Vec<Operand>, part: Operand) {
        let last = parts.last().and_then(Operand::literal);
        match (last, part.literal()) {
            (Some(last), Some(next)) if let Some(joined) = fold::binary(BinaryOp::Concat, last, next) => {
                parts.pop();
                parts.push(Operand::Literal(joined));
            }
            (_, Some(Literal::String(_) | Literal::Int(_))) => parts.push(part),
            _ => parts.push(self.value(Op::Stringify, vec![part])),
        }
    }

    fn array(&mut self, items: &[ArrayItem]) -> Operand {
        if items.iter().all(|item| !item.spread && !item.by_reference) {
            let keys: Option<Vec<Literal>> = items.iter().map(|item| self.fold(item.key.as_ref()?)?.as_key()).collect();
            let distinct = keys.filter(|keys| keys.iter().enumerate().all(|(index, key)| !keys[..index].contains(key)));
            let is_list = items.iter().all(|item| item.key.is_none());
            if let Some(op) = if is_list { Some(Op::List) } else { distinct.map(|keys| Op::Record(keys.into())) } {
                let values = items.iter().map(|item| self.expr(&item.value)).collect();
                return self.value(op, values);
            }
        }
        let array = self.compute(Op::List, Vec::new());
        for item in items {
            if item.spread {
                let source = self.operand(&item.value);
                self.push(
                    Some(array),
                    Op::Runtime(Routine::Spread { is_arguments: false }),
                    vec![array.into(), source],
                );
                continue;
            }
            let key = item.key.as_ref().map(|key| self.operand(key));
            let (action, value) = match item.by_reference {
                true => (Action::Bind, self.reference_to(&item.value, NOT_ASSIGNABLE)),
                false => (Action::Assign, self.expr(&item.value)),
            };
            if item.by_reference {
                self.watch(value.clone());
            }
            let key = key.map(|key| self.literal_key(key));
            self.write(&Place::Element(Box::new(Place::Variable(array)), key), action, Some(value));
        }
        array.into()
    }

    /// Here an unset variable is the empty string, and so is not deprecated as null would be.
    fn literal_key(&mut self, key: Operand) -> Operand {
        if !key.var().is_some_and(|var| self.body.is_local(var)) {
            return key;
        }
        self.choose(
            |builder, yes, no| builder.branch(Op::Probe(Probe::IsUnset), vec![key.clone()], yes, no),
            |builder| {
                builder.keep_alive(key.clone());
                Operand::name("")
            },
            |_| key.clone(),
        )
    }

    /// A reference in an array may close a cycle that holds no object.
    fn watch(&mut self, reference: Operand) {
        self.call_builtin("__tine_watch", vec![reference]);
    }

    fn match_expression(&mut self, subject: &Expr, arms: &[MatchArm]) -> Operand {
        let tests_conditions = matches!(subject.kind, ExprKind::Bool(true));
        // For these PHP has a table, and reads the subject once.
        let is_key = |condition: &Expr| matches!(condition.kind, ExprKind::Int(_) | ExprKind::String(_));
        let is_table = arms.iter().flat_map(|arm| &arm.conditions).all(is_key);
        let subject = if is_place(subject) && !is_table { self.operand(subject) } else { self.expr(subject) };
        let first_line = self.line;
        let blocks: Vec<BlockId> = arms.iter().map(|_| self.new_block()).collect();
        for (arm, &block) in arms.iter().zip(&blocks) {
            for condition in &arm.conditions {
                let next = self.new_block();
                if tests_conditions && super::condition::is_boolean(condition) {
                    self.condition(condition, block, next);
                } else {
                    let value = self.operand(condition);
                    self.branch(Op::Binary(BinaryOp::Identical), vec![subject.clone(), value], block, next);
                }
                self.start(next);
            }
        }
        match arms.iter().position(|arm| arm.conditions.is_empty()) {
            Some(default) => self.jump(blocks[default]),
            None => {
                let line = if is_table { first_line } else { self.line };
                self.on_line(line, |builder| builder.perform(Routine::NoMatch, vec![subject]));
                self.end(Terminator::Unwind);
            }
        }
        let (done, result) = (self.new_block(), self.temporary());
        for (arm, block) in arms.iter().zip(blocks) {
            self.start(block);
            let value = self.operand(&arm.result);
            self.set(result, value);
            self.jump(done);
        }
        self.start(done);
        result.into()
    }

    fn closure(&mut self, function: &Rc<syntax::Function>) -> Operand {
        let has_this = !function.modifiers.is_static && !matches!(self.this, This::Absent);
        let is_rebindable = self.body.is_rebindable || self.world.facts.may_rebind_closures;
        let closure = Closure {
            syntax: function.clone(),
            scope: self.body.scope,
            from_trait: self.from_trait,
            has_this,
            is_rebindable,
        };
        let id = self.lowering.add_closure(closure);
        let this = if has_this { self.this_or_null() } else { Operand::NULL };
        let mut operands = vec![this, self.called_class_or_null(), self.scope_or_null()];
        for capture in &function.captures {
            let place = self.variable(&capture.name);
            let captured = match place {
                _ if capture.by_reference => self.reference(&place),
                Place::Variable(var) if function.kind == FunctionKind::Arrow => {
                    self.value(Op::Probe(Probe::Capture), vec![var.into()])
                }
                Place::Entry { table, name } if function.kind == FunctionKind::Arrow => {
                    let slot = self.routine(Routine::TableSlot, vec![table, name]);
                    self.value(Op::Probe(Probe::Capture), vec![slot])
                }
                _ => self.read(&place, Access::Read),
            };
            operands.push(self.snapshot(captured));
        }
        self.line = function.end_line;
        self.value(Op::Closure(id), operands)
    }
}
