//! Replays the finished inference, to find where each variable and each fact gets its values.

use std::collections::HashMap;

use tine_builtins::Type as Returned;

use crate::infer::{Analysis, Event, Fact, Program, Reach, State};
use crate::ir::*;
use crate::syntax::{BinaryOp, Span};
use crate::types::{Tags, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Holder {
    Variable(BodyKey, Var),
    Fact(Fact),
}

/// One place that gives a holder values.
pub(super) struct Origin {
    pub span: Span,
    pub verb: &'static str,
    pub ty: Type,
    /// The dynamic holders that it reads.
    pub sources: Vec<Holder>,
    /// Why it is dynamic if nothing that it reads is.
    pub reason: String,
    /// It only passes a value on.
    pub is_silent: bool,
}

#[derive(Default)]
pub(super) struct Origins(HashMap<Holder, Vec<Origin>>);

/// Whether values of several kinds meet in it, or in its elements. Null does not count.
pub(super) fn is_dynamic(ty: &Type) -> bool {
    let kinds = ty.tags - Tags::NULL - Tags::UNDEF;
    kinds != Tags::BOOL && kinds.bits().count_ones() > 1 || ty.may_be(Tags::ARRAY) && is_dynamic(&ty.element())
}

impl Origins {
    pub fn of(program: &Program) -> Origins {
        let mut origins = Origins::default();
        program.bodies.values().for_each(|analysis| Replay { program, analysis, origins: &mut origins }.body());
        origins
    }

    pub fn get(&self, holder: Holder) -> &[Origin] {
        self.0.get(&holder).map_or(&[], Vec::as_slice)
    }
}

struct Replay<'a> {
    program: &'a Program<'a>,
    analysis: &'a Analysis,
    origins: &'a mut Origins,
}

impl Replay<'_> {
    fn add(&mut self, holder: Holder, origin: Origin) {
        self.origins.0.entry(holder).or_default().push(origin);
    }

    fn body(&mut self) {
        let Analysis { body, flow, entries } = self.analysis;
        (0..).zip(body.inputs()).for_each(|(position, var)| self.input(position, var));
        for &id in &flow.order {
            let (block, Some(mut state)) = (&body.blocks[id.index()], entries[id.index()].clone()) else { continue };
            let finishes = block.instructions.iter().all(|instruction| self.instruction(instruction, &mut state));
            if let (Terminator::Return(value), true) = (&block.terminator, finishes) {
                let ty = if self.program.is_generator(body.key) { None } else { Some(self.read(&state.raw(value))) };
                let origin = Origin {
                    span: block.instructions.last().map_or(body.span, |last| last.span),
                    verb: "returns",
                    sources: self.dynamic_operands(std::slice::from_ref(value), &state),
                    ty: ty.unwrap_or_else(|| self.program.fact(Fact::Result(body.key))),
                    reason: String::new(),
                    is_silent: true,
                };
                self.add(Holder::Fact(Fact::Result(body.key)), origin);
            }
        }
    }

    fn read(&self, held: &Type) -> Type {
        self.program.read(&held.without(Tags::UNDEF))
    }

    fn input(&mut self, position: u32, var: Var) {
        let body = &self.analysis.body;
        let fact = Fact::Input(body.key, position);
        let is_checked = |it: &Instruction| matches!(it.op, Op::Coerce(Declared::Parameter(index)) if body.parameters[index as usize] == var);
        let coerced = body.blocks.iter().flat_map(|block| &block.instructions).find(|it| is_checked(it));
        let mut ty = self.read(&self.program.fact(fact));
        if let Some(Instruction { op: Op::Coerce(declared), .. }) = coerced
            && let (hint, false) = self.program.declared_hint(body, *declared)
        {
            ty = self.program.coerce(&ty, &hint, body.scope).result;
        }
        let is_open = self.program.reaches(Reach::Entry(body.key));
        let origin = Origin {
            span: body.span,
            verb: "takes",
            ty,
            sources: if is_open { Vec::new() } else { vec![Holder::Fact(fact)] },
            reason: if is_open { "it may be called by name or as a callback" } else { RECURSIVE }.to_owned(),
            is_silent: true,
        };
        self.add(Holder::Variable(body.key, var), origin);
    }

    fn dynamic_operands(&self, operands: &[Operand], state: &State) -> Vec<Holder> {
        let variables = operands.iter().filter_map(Operand::var).filter(|&var| is_dynamic(&self.read(&state.get(var))));
        variables.map(|var| Holder::Variable(self.analysis.body.key, var)).collect()
    }

    /// False if it cannot finish.
    fn instruction(&mut self, instruction: &Instruction, state: &mut State) -> bool {
        let (program, body, before) = (self.program, &*self.analysis.body, state.clone());
        let (result, events) = program.traced(|| program.apply(body, instruction, state));
        let operands = self.dynamic_operands(&instruction.operands, &before);
        let origin = |verb, ty: Type, sources| Origin {
            span: instruction.span,
            verb,
            ty,
            sources,
            reason: reason(&instruction.op, &before, &instruction.operands),
            is_silent: matches!(instruction.op, Op::Copy | Op::Probe(_) | Op::Coerce(_) | Op::Iterate { .. }),
        };
        let mut facts = Vec::new();
        for event in events {
            match event {
                Event::Read(fact) if is_dynamic(&program.fact(fact)) => facts.push(Holder::Fact(fact)),
                Event::Read(_) => {}
                Event::Added(fact, ty) => {
                    let is_passed = |operand: &&Operand| before.raw(operand) == ty || !matches!(fact, Fact::Input(..));
                    let passed: Vec<Operand> = instruction.operands.iter().filter(is_passed).cloned().collect();
                    let verb = if matches!(fact, Fact::Input(..)) { "passes" } else { "stores" };
                    self.add(Holder::Fact(fact), origin(verb, self.read(&ty), self.dynamic_operands(&passed, &before)));
                }
            }
        }
        if let Some((var, _)) = instruction.op.written_variable() {
            let written = origin("makes it", self.read(&state.get(var)), [&operands[..], &facts].concat());
            self.add(Holder::Variable(body.key, var), Origin { is_silent: true, ..written });
        }
        if let Some(var) = instruction.result {
            let sources = if follows_operands(&instruction.op) { [operands, facts].concat() } else { facts };
            self.add(Holder::Variable(body.key, var), origin("is", self.read(&result), sources));
        }
        !result.is_never()
    }
}

/// Whether the type of the result comes from those of the operands.
fn follows_operands(op: &Op) -> bool {
    fn names_arguments(declared: &Returned) -> bool {
        match declared {
            Returned::Array(key, value) => names_arguments(key) || names_arguments(value),
            Returned::Union(members) => members.iter().any(names_arguments),
            other => matches!(other, Returned::Parameter(_) | Returned::Key(_) | Returned::Element(_)),
        }
    }
    match op {
        Op::Call(Call { callee: Callee::Builtin(builtin), .. }) => names_arguments(&builtin.returns),
        Op::Runtime(routine) => !matches!(routine, Routine::TableSlot | Routine::TableRead { .. }),
        _ => !matches!(op, Op::Call(_) | Op::Property(_) | Op::StaticProperty(_)),
    }
}

const RECURSIVE: &str = "it depends on itself";

fn reason(op: &Op, state: &State, operands: &[Operand]) -> String {
    let is_shared = |operand: &Operand| state.raw(operand).may_be(Tags::REF);
    let written = op.written_variable().map(|(var, _)| Operand::from(var));
    match op {
        Op::Binary(BinaryOp::Div) | Op::Write(Write { action: Action::Update(Update::Binary(BinaryOp::Div)), .. }) => {
            "a quotient of integers is an integer or a float"
        }
        Op::Binary(_) | Op::Step { .. } | Op::Write(Write { action: Action::Update(_), .. }) => {
            "an integer that overflows becomes a float"
        }
        Op::Call(Call { callee: Callee::Builtin(builtin), .. }) => return format!("{}() gives that", builtin.name),
        Op::Call(_) => "what it calls is found only at run time",
        Op::Property(_) | Op::StaticProperty(_) | Op::ClassConstant => "the member is found only at run time",
        Op::Element(_) | Op::Advance { .. } => "nothing is known of the elements",
        Op::CurrentKey => "a key is an integer or a string",
        Op::List | Op::Record(_) | Op::Copy if !operands.iter().any(is_shared) => "its elements differ",
        Op::Write(Write { action: Action::Assign, keys, .. }) if !keys.is_empty() => "its elements differ",
        Op::Write(_) | Op::Probe(_) if !operands.iter().chain(&written).any(is_shared) => {
            "it is assigned values of different kinds"
        }
        Op::Write(_) | Op::Copy | Op::Probe(_) | Op::StaticVariable(_) => "a reference shares it",
        Op::Runtime(Routine::TableSlot | Routine::TableRead { .. }) => "it is a global, or lies in a symbol table",
        Op::Resumed => "anything can be sent to a generator",
        _ => "it is known only at run time",
    }
    .to_owned()
}
