//! The means to put steps together, and the choice of code by operation.

use super::repr::mask;
use super::*;
use crate::infer::Reach;
use crate::ir::*;
use crate::syntax::BinaryOp;
use crate::types::{Tags, Type};

/// An operand that is ready to use, with its type.
#[derive(Clone)]
pub(super) struct Value {
    pub operand: Operand,
    pub ty: Type,
}

impl Value {
    pub fn literal(literal: Literal) -> Value {
        Value { ty: Type::literal(&literal), operand: Operand::Literal(literal) }
    }

    pub fn repr(&self) -> Repr {
        Repr::of(&self.ty)
    }
}

pub(super) struct Selector<'a, 'w> {
    pub program: &'a Program<'w>,
    pub signatures: &'a Signatures,
    pub symbols: &'a Symbols<'a>,
    pub body: &'a Body,
    /// Goes before the name of a fast path that is too large to be inline everywhere.
    pub apart: &'static str,
    /// The position of the instruction, as Rust.
    pub at: String,
    /// The type of the instruction's result.
    pub result_type: Type,
    /// Whether anything reads that result.
    pub is_wanted: bool,
    steps: Vec<Step>,
    /// The step being put together.
    run: Run,
    next_scratch: u32,
}

impl<'a, 'w> Selector<'a, 'w> {
    pub fn new(
        program: &'a Program<'w>,
        signatures: &'a Signatures,
        symbols: &'a Symbols<'a>,
        body: &'a Body,
        is_inline: bool,
    ) -> Self {
        Selector {
            program,
            signatures,
            symbols,
            body,
            apart: if is_inline { "" } else { "apart::" },
            at: String::new(),
            result_type: Type::NEVER,
            is_wanted: false,
            steps: Vec::new(),
            run: Run::default(),
            next_scratch: 0,
        }
    }

    pub fn instruction(
        &mut self,
        instruction: &Instruction,
        state: &State,
        ty: Type,
        result: Option<Var>,
    ) -> Vec<Step> {
        self.at = self.symbols.position(instruction.span);
        if matches!(instruction.op, Op::Call(_)) && self.program.lowering.frameless.contains(&instruction.span.origin())
        {
            self.at += ".of_instruction()";
        }
        (self.result_type, self.is_wanted) = (ty, result.is_some());
        self.next_scratch = self.body.variable_count;
        let raw = |operand: &Operand| Value { operand: operand.clone(), ty: state.raw(operand) };
        let value = match &instruction.op {
            Op::Probe(probe) => self.probe(*probe, raw(&instruction.operands[0])),
            Op::Write(write) => self.fetch_and_write(write, instruction.operands.iter().map(raw).collect(), state),
            // PHP turns these round, which shows in the order of warnings.
            Op::Binary(op @ (BinaryOp::Greater | BinaryOp::GreaterOrEqual)) => {
                let right = self.fetch(raw(&instruction.operands[1]));
                let left = self.fetch(raw(&instruction.operands[0]));
                self.binary(*op, &left, &right)
            }
            op => {
                let values: Vec<Value> = instruction.operands.iter().map(|operand| self.fetch(raw(operand))).collect();
                self.operation(op, &values)
            }
        };
        match (result, self.steps.last_mut()) {
            (None, _) => {}
            (Some(result), Some(Step::Run(Run { result: Some((var, ..)), .. }))) if value.operand == (*var).into() => {
                *var = result
            }
            (Some(result), _) => self.copy(result, &value),
        }
        std::mem::take(&mut self.steps)
    }

    fn operation(&mut self, op: &Op, values: &[Value]) -> Value {
        match op {
            Op::Copy => values[0].clone(),
            Op::Is(tags) => {
                let code = self.has_tags(&values[0], *tags);
                self.give(code, Repr::Bool)
            }
            Op::Expect(_) if self.result_type.tags != Tags::BOOL => {
                Value::literal(Literal::Bool(self.result_type.may_be(Tags::TRUE)))
            }
            Op::Expect(tags) => {
                let code = format!("expected({})", self.has_tags(&values[0], *tags));
                self.give(code, Repr::Bool)
            }
            Op::Not => {
                let truth = self.truth(&values[0]);
                let code = format!("!{}", self.read(&truth, Repr::Bool));
                self.give(code, Repr::Bool)
            }
            Op::Choose => self.choose(&values[0], &values[1], &values[2]),
            Op::BitNot => self.bit_not(&values[0]),
            Op::Binary(op) => self.binary(*op, &values[0], &values[1]),
            Op::Step { increment } => self.step(&values[0], *increment),
            Op::Cast(cast) => self.cast(*cast, &values[0]),
            Op::Stringify => self.stringify(&values[0]),
            Op::Concat => self.concat(values),
            Op::List if !self.is_wanted => Value::literal(Literal::Null),
            Op::List => {
                let code = self.list(values);
                self.give(code, Repr::Arr)
            }
            Op::Record(keys) => {
                let code = self.record(keys, values);
                self.give(code, Repr::Arr)
            }
            Op::Element(access) => self.element(*access, &values[0], &values[1]),
            Op::Property(access) => self.property(*access, &values[0], &values[1]),
            Op::StaticProperty(access) => self.static_property(*access, &values[0], &values[1]),
            Op::ClassConstant => self.class_constant(&values[0], &values[1]),
            Op::Lazy(value) => {
                let slot = self.constant_slot(*value);
                self.constant(slot)
            }
            Op::Iterate { by_reference } => self.iterate(&values[0], *by_reference),
            Op::Advance { .. } => self.advance(&values[0], &values[1]),
            Op::CurrentKey => self.current_key(&values[0], &values[1]),
            Op::InstanceOf => self.instance_of(&values[0], &values[1]),
            Op::Allocate => self.allocate(&values[0]),
            Op::Initialize(property) => self.initialize(*property, &values[0], &values[1]),
            Op::Closure(id) => self.closure(*id, values),
            Op::Captured(slot) => self.captured(&values[0], *slot),
            Op::StaticVariable(index) => self.static_variable(*index, values.first()),
            Op::Call(Call { callee: Callee::Builtin(builtin), .. }) => self.builtin(builtin, values),
            Op::Call(call) => self.call(call, values),
            Op::TakesReference(callee, position, name) => {
                self.takes_reference(callee, *position, name.as_deref(), values)
            }
            Op::CheckMethod(callee) => self.check_method(callee, values),
            Op::Fork(id) => self.fork(*id, values),
            Op::Coerce(declared) => self.coerce(*declared, &values[0]),
            Op::Resumed => {
                self.runs_php();
                self.give("std::mem::replace(&mut sent, Ok(Value::NULL))".to_owned(), Repr::Value)
            }
            Op::Runtime(routine) => self.routine(routine, values),
            Op::Unsupported(what) if what.goes_on => Value::literal(Literal::Null),
            Op::Unsupported(what) => self.routine(&Routine::Fail, &[Value::literal(Literal::name(&what.message))]),
            Op::Probe(_) | Op::Write(_) => unreachable!("these fetch their own operands"),
        }
    }

    /// Reads a PHP variable that may be a reference, or unset.
    pub fn fetch(&mut self, value: Value) -> Value {
        let name = value.operand.var().and_then(|var| self.body.name_of(var));
        let Some(name) = name.filter(|_| value.ty.may_be(Tags::REF | Tags::UNDEF)) else { return value };
        let held = self.read(&value, Repr::Value);
        let plain = self.program.plain(&value.ty);
        let code = if plain.may_be(Tags::UNDEF) {
            self.may_warn();
            format!("variable::<{}>(cx, {}, {held}, {name:?})", mask(value.ty.tags), self.at)
        } else if value.ty.is(Tags::REF) {
            format!("known::<{}>({held}.reference_unchecked().peek())", mask(plain.tags))
        } else {
            format!("known::<{}>({held}.plain())", mask(plain.tags))
        };
        let fetched = self.lend_from(code, Repr::Value, &value, through_references(&value.ty));
        Value { ty: self.program.read(&value.ty), ..fetched }
    }

    pub fn probe(&mut self, probe: Probe, value: Value) -> Value {
        let is_plain = !value.ty.may_be(Tags::REF | if probe == Probe::Capture { Tags::REF } else { Tags::UNDEF });
        if is_plain && matches!(probe, Probe::Quiet | Probe::Capture) {
            return value;
        }
        let held = self.read(&value, Repr::Value);
        let plain = if value.ty.may_be(Tags::REF) { format!("{held}.plain()") } else { held.clone() };
        match probe {
            Probe::Quiet => {
                self.lend_from(format!("or_null({plain})"), Repr::Value, &value, through_references(&value.ty))
            }
            Probe::Capture => self.lend_from(format!("lend_value({plain})"), Repr::Value, &value, Heap::REFERENCES),
            Probe::IsSet => self.give(format!("{plain}.is_set()"), Repr::Bool),
            Probe::IsGuarded if !self.program.may_convert(&value.ty) => Value::literal(Literal::Bool(false)),
            Probe::IsGuarded => self.give(format!("{held}.as_reference().is_some_and(Ref::is_guarded)"), Repr::Bool),
            Probe::IsUnset => self.give(format!("{plain}.is_undef()"), Repr::Bool),
        }
    }

    /// A test of the value's tag.
    pub fn has_tags(&mut self, value: &Value, tags: Tags) -> String {
        if value.ty.is(tags) || !value.ty.may_be(tags) {
            return value.ty.is(tags).to_string();
        }
        format!("is::<{}>({})", mask(tags & value.ty.tags), self.read(value, Repr::Value))
    }

    fn argument(&mut self, value: &Value, repr: Repr, pass: Pass) -> String {
        self.run.arguments.push(Argument { operand: value.operand.clone(), repr, pass });
        hole(self.run.arguments.len() - 1)
    }

    pub fn read(&mut self, value: &Value, repr: Repr) -> String {
        self.argument(value, repr, Pass::Read)
    }

    pub fn lend(&mut self, value: &Value, repr: Repr) -> String {
        self.argument(value, repr, Pass::Lend)
    }

    pub fn take(&mut self, value: &Value, repr: Repr) -> String {
        self.argument(value, repr, Pass::Take)
    }

    pub fn offer(&mut self, value: &Value, repr: Repr) -> String {
        self.argument(value, repr, Pass::Offer)
    }

    pub fn change(&mut self, value: &Value, repr: Repr) -> String {
        self.argument(value, repr, Pass::Change)
    }

    /// The context, told where we are.
    pub fn cx(&self) -> String {
        format!("cx.at({})", self.at)
    }

    pub fn scope(&self) -> String {
        match self.body.scope {
            _ if self.body.is_rebindable => "scope".to_owned(),
            Some(class) => format!("Some(&{})", self.symbols.class(ClassKey::Declared(class))),
            None => "None".to_owned(),
        }
    }

    pub fn affects(&mut self, effects: Effects) {
        self.run.effects = self.run.effects.and(effects);
    }

    pub fn may_throw(&mut self) {
        self.run.effects.throws = true;
    }

    pub fn may_warn(&mut self) {
        self.may_throw();
        self.runs_php_if(self.program.reaches(Reach::ErrorHandler));
    }

    pub fn runs_php(&mut self) {
        self.affects(Effects::ALL);
    }

    pub fn runs_php_if(&mut self, condition: bool) {
        if condition {
            self.runs_php();
        }
    }

    /// May warn, and may call `__toString`.
    pub fn may_convert(&mut self, values: &[&Value]) {
        self.may_warn();
        self.runs_php_if(values.iter().any(|value| value.ty.may_hold(Tags::OBJECT)));
    }

    pub fn writes(&mut self, heap: Heap) {
        self.affects(Effects { writes: heap, ..Effects::NONE });
    }

    pub fn calls(&mut self, callee: BodyKey) {
        self.run.callees.push(callee);
        self.affects(self.signatures[&callee].effects);
    }

    pub fn is_throwing(&self) -> bool {
        self.run.effects.throws
    }

    fn finish(&mut self, code: String, repr: Repr, origin: Origin) -> Value {
        let var = Var(self.next_scratch);
        self.next_scratch += 1;
        self.steps.push(Step::Run(Run { code, result: Some((var, repr, origin)), ..std::mem::take(&mut self.run) }));
        Value { operand: var.into(), ty: self.result_type.clone() }
    }

    /// Ends the step, which gives an owned value.
    pub fn give(&mut self, code: String, repr: Repr) -> Value {
        self.finish(code, repr, Origin::Owned)
    }

    /// Ends the step, which gives a `Lent` that `lender` keeps alive.
    pub fn lend_from(&mut self, code: String, repr: Repr, lender: &Value, heap: Heap) -> Value {
        self.finish(code, repr, Origin::Lent(lender.operand.var(), heap))
    }

    /// Ends the step, which gives a `Lent` that the context or the binary keeps alive.
    pub fn lend_static(&mut self, code: String, repr: Repr, heap: Heap) -> Value {
        self.finish(code, repr, Origin::Lent(None, heap))
    }

    /// Ends the step, which gives nothing.
    pub fn perform(&mut self, code: String) -> Value {
        self.steps.push(Step::Run(Run { code, ..std::mem::take(&mut self.run) }));
        Value::literal(Literal::Null)
    }

    /// Ends the step, whose code is a `Throw`.
    pub fn throw(&mut self, code: String) -> Value {
        self.may_throw();
        self.perform(format!("Err::<(), Throw>({code})"))
    }

    pub fn copy(&mut self, to: Var, from: &Value) {
        self.steps.push(Step::Copy { to, from: from.operand.clone() });
    }

    /// A copy that stays as it is when the variable changes.
    pub fn snapshot(&mut self, value: &Value) -> Value {
        let var = Var(self.next_scratch);
        self.next_scratch += 1;
        self.copy(var, value);
        Value { operand: var.into(), ty: value.ty.clone() }
    }

    /// A `match` pattern for the indexes of these classes.
    pub fn class_pattern(&self, classes: &[ClassKey]) -> String {
        classes.iter().map(|&class| self.symbols.class_index(class).to_string()).collect::<Vec<_>>().join(" | ")
    }
}

/// The part of the heap on which a value read from such a slot depends.
pub(super) fn through_references(slot: &Type) -> Heap {
    if slot.may_be(Tags::REF) { Heap::REFERENCES } else { Heap::NONE }
}
