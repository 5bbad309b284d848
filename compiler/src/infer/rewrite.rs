//! Replaces operations by cheaper ones where the inferred types allow it. The body is then interpreted again.

use foldhash::HashMap;

use super::formats::{self, Piece};
use super::{Analysis, Program, State};
use crate::ir::*;
use crate::syntax::{BinaryOp, Cast, Span};
use crate::types::{Tags, Type};
use crate::world::ClassId;

/// A longer comparison of lists would compare too much that does not matter.
const LONGEST_COMPARISON: usize = 4;

/// The instructions that take the place of one.
struct Replacement<'a> {
    variable_count: &'a mut u32,
    instructions: &'a mut Vec<Instruction>,
    span: Span,
}

impl Replacement<'_> {
    fn compute(&mut self, op: Op, operands: Vec<Operand>) -> Operand {
        let result = Var(*self.variable_count);
        *self.variable_count += 1;
        self.give(Some(result), op, operands);
        result.into()
    }

    fn give(&mut self, result: Option<Var>, op: Op, operands: Vec<Operand>) {
        self.instructions.push(Instruction { result, op, operands, span: self.span });
    }

    fn call(&mut self, object: &Operand, method: &str, arguments: &[Operand]) -> Operand {
        let listed = Arguments::Listed(vec![None; arguments.len()]);
        let call = Call { callee: Callee::Method, arguments: listed, keeps_reference: false };
        self.compute(Op::Call(call), [&[object.clone(), Operand::name(method)], arguments].concat())
    }
}

impl Program<'_> {
    pub(super) fn rewritten(&self, analysis: &Analysis) -> Option<Body> {
        let (body, mut changed) = (&*analysis.body, None);
        for (index, block) in body.blocks.iter().enumerate() {
            let is_candidate = |it: &Instruction| {
                matches!(it.op, Op::Binary(BinaryOp::Spaceship) | Op::Element(_) | Op::Write(_))
                    || ["count", "pow", "sprintf"].iter().any(|name| calls(&it.op, name))
            };
            let entry = analysis.entries[index].as_ref().filter(|_| block.instructions.iter().any(is_candidate));
            let Some(mut state) = entry.cloned() else { continue };
            let mut variable_count = changed.as_ref().map_or(body.variable_count, |it: &Body| it.variable_count);
            let (mut instructions, mut lists) = (Vec::new(), HashMap::default());
            let (mut is_changed, mut is_reached) = (false, true);
            for instruction in &block.instructions {
                let variable_count = &mut variable_count;
                let mut out = Replacement { variable_count, instructions: &mut instructions, span: instruction.span };
                let replaced = is_reached.then(|| {
                    let call = self.call_offset_methods(instruction, &state, &mut out);
                    call.or_else(|| self.call_count(instruction, &state, &mut out))
                        .or_else(|| concatenate_format(instruction, &state, &mut out))
                        .or_else(|| raise_to_power(instruction, &state, &mut out))
                        .or_else(|| compare_elementwise(instruction, &state, &lists, &mut out))
                });
                match replaced.flatten() {
                    Some(()) => is_changed = true,
                    None => instructions.push(instruction.clone()),
                }
                note_list(body, instruction, &mut lists);
                is_reached = is_reached && !self.apply(body, instruction, &mut state).is_never();
            }
            if is_changed {
                let changed = changed.get_or_insert_with(|| body.clone());
                (changed.variable_count, changed.blocks[index].instructions) = (variable_count, instructions);
            }
        }
        changed
    }

    /// Whether the values are all objects with `ArrayAccess`, and if so whether the program wrote all those classes.
    fn array_access(&self, ty: &Type) -> Option<bool> {
        let classes = self.known_living(ty).filter(|classes| ty.is(Tags::OBJECT) && !classes.is_empty())?;
        let interface = self.world.builtin_class("ArrayAccess")?;
        let classes = || classes.iter().map(|&class| self.declared(class));
        let is_own = |class: ClassId| {
            self.world[class]
                .method("offsetexists")
                .and_then(|it| self.world[it].class)
                .is_some_and(|it| !self.is_prelude(it))
        };
        classes().all(|class| self.world.is_subclass(class, interface)).then(|| classes().all(is_own))
    }

    /// `count($object)` as a direct call.
    fn call_count(&self, it: &Instruction, state: &State, out: &mut Replacement) -> Option<()> {
        let [object, Operand::Literal(Literal::Int(0))] = &it.operands[..] else { return None };
        let ty = Some(state.raw(object)).filter(|ty| calls(&it.op, "count") && ty.is(Tags::OBJECT))?;
        let (classes, countable) = (self.known_living(&ty)?, self.world.builtin_class("Countable")?);
        let is_countable = |&class: &ClassKey| self.world.is_subclass(self.declared(class), countable);
        (!classes.is_empty() && classes.iter().all(is_countable)).then_some(())?;
        let count = out.call(object, "count", &[]);
        out.give(it.result, Op::Cast(Cast::Int), vec![count]);
        Some(())
    }

    /// `$object[$key]` as the method call that it means, which is then direct.
    fn call_offset_methods(&self, it: &Instruction, state: &State, out: &mut Replacement) -> Option<()> {
        let operands = &it.operands[..];
        let is_plain = |operand: &Operand| !state.raw(operand).may_be(Tags::UNDEF | Tags::REF);
        if !matches!(it.op, Op::Element(_) | Op::Write(_)) || !operands.iter().all(is_plain) {
            return None;
        }
        let object = match it.op {
            Op::Element(Access::Read | Access::Destructure) => {
                self.array_access(&state.raw(&operands[0]))?;
                let value = out.call(&operands[0], "offsetGet", &operands[1..]);
                out.give(it.result, Op::Copy, vec![value]);
                return Some(());
            }
            Op::Element(Access::Isset) => {
                self.array_access(&state.raw(&operands[0]))?.then_some(())?;
                let answer = out.call(&operands[0], "offsetExists", &operands[1..]);
                out.give(it.result, Op::Cast(Cast::Bool), vec![answer]);
                return Some(());
            }
            Op::Write(Write { root: Root::Variable(var), action: Action::Unset, ref keys }) if keys == &[true] => {
                self.array_access(&state.get(var))?;
                out.call(&var.into(), "offsetUnset", operands);
                out.give(it.result, Op::Copy, vec![Operand::NULL]);
                return Some(());
            }
            Op::Write(Write { root: Root::Variable(var), action: Action::Assign, ref keys }) if keys.len() == 1 => {
                self.array_access(&state.get(var)).map(|_| Operand::Var(var))?
            }
            _ => return None,
        };
        let (value, key) = operands.split_last()?;
        out.call(&object, "offsetSet", &[key.first().cloned().unwrap_or(Operand::NULL), value.clone()]);
        out.give(it.result, Op::Copy, vec![value.clone()]);
        Some(())
    }
}

fn calls(op: &Op, name: &str) -> bool {
    let Op::Call(Call { callee: Callee::Builtin(builtin), arguments: Arguments::Listed(names), .. }) = op else {
        return false;
    };
    builtin.name == name && names.iter().all(Option::is_none)
}

fn concatenate_format(it: &Instruction, state: &State, out: &mut Replacement) -> Option<()> {
    let [Operand::Literal(Literal::String(format)), arguments @ ..] = &it.operands[..] else { return None };
    calls(&it.op, "sprintf").then_some(())?;
    let pieces = formats::pieces(format, arguments.iter().map(|argument| (argument.clone(), state.raw(argument))))?;
    let callee = Callee::Builtin(tine_builtins::function("__tine_padded")?);
    let padded = Op::Call(Call { callee, arguments: Arguments::Listed(vec![None; 3]), keeps_reference: false });
    let part = |piece| match piece {
        Piece::Plain(operand) => operand,
        Piece::Padded(operands) => out.compute(padded.clone(), operands.into()),
    };
    let parts = pieces.into_iter().map(part).collect();
    out.give(it.result, Op::Concat, parts);
    Some(())
}

fn raise_to_power(it: &Instruction, state: &State, out: &mut Replacement) -> Option<()> {
    let are_numbers = it.operands.len() == 2 && it.operands.iter().all(|operand| state.raw(operand).is(Tags::NUMERIC));
    (calls(&it.op, "pow") && are_numbers).then(|| out.give(it.result, Op::Binary(BinaryOp::Pow), it.operands.clone()))
}

/// Keeps the elements of the list literals that temporaries hold.
fn note_list(body: &Body, instruction: &Instruction, lists: &mut HashMap<Var, Vec<Operand>>) {
    instruction.op.written_variable().inspect(|(var, _)| _ = lists.remove(var));
    let is_fixed = |operand: &Operand| operand.var().is_none_or(|var| !body.is_local(var));
    match (instruction.result, &instruction.op) {
        (Some(list), Op::List) if instruction.operands.iter().all(is_fixed) => {
            lists.insert(list, instruction.operands.clone());
        }
        (result, _) => _ = result.and_then(|result| lists.remove(&result)),
    }
}

/// `[$a, $b] <=> [$c, $d]` without the arrays, where comparing the elements has no effect.
fn compare_elementwise(
    it: &Instruction,
    state: &State,
    lists: &HashMap<Var, Vec<Operand>>,
    out: &mut Replacement,
) -> Option<()> {
    let (Op::Binary(BinaryOp::Spaceship), [left, right]) = (&it.op, &it.operands[..]) else { return None };
    let is_scalar = |list: &Operand| state.raw(list).element_slot().is(Tags::SCALAR);
    let elements =
        |list: &Operand| lists.get(&list.var()?).filter(|it| is_scalar(list) && it.len() <= LONGEST_COMPARISON);
    let (left, right) = elements(left).zip(elements(right)).filter(|(left, right)| left.len() == right.len())?;
    // Each order outweighs all those after it.
    let mut sum = Operand::int(0);
    for (left, right) in left.iter().zip(right) {
        let order = out.compute(Op::Binary(BinaryOp::Spaceship), vec![left.clone(), right.clone()]);
        let doubled = out.compute(Op::Binary(BinaryOp::Mul), vec![sum, Operand::int(2)]);
        sum = out.compute(Op::Binary(BinaryOp::Add), vec![doubled, order]);
    }
    out.give(it.result, Op::Binary(BinaryOp::Spaceship), vec![sum, Operand::int(0)]);
    Some(())
}
