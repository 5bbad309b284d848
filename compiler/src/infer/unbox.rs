//! Returns small arrays without making them.
//!
//! Where every `return` of a function builds an array with the same keys, it passes the elements in the context
//! instead. A caller that only reads them by constant keys, as `[$a, $b] = f()` does, never has an array. Any other
//! caller builds it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::{Analysis, Fact, Fallback, Program, Reach};
use crate::ir::*;
use crate::syntax::Kinds;
use crate::types::{Fields, Tags, Type};

/// A call, by its block and index, with the bodies that it can mean. `None` is one that only the runtime knows.
type Site = (BlockId, usize, Vec<Option<BodyKey>>);

/// What happens in a body.
#[derive(Default)]
struct Survey {
    calls: Vec<Site>,
    returns: Vec<BlockId>,
}

impl Program<'_> {
    /// The bodies that change, which must all be replaced together.
    pub(super) fn unboxed(&self) -> Vec<Body> {
        let mut chosen: BTreeMap<BodyKey, Fields> =
            self.bodies.keys().filter_map(|&key| Some((key, self.returned_fields(key)?))).collect();
        if chosen.is_empty() {
            return Vec::new();
        }
        let surveys: BTreeMap<BodyKey, Survey> = self.bodies.iter().map(|(&key, it)| (key, self.survey(it))).collect();
        let sites =
            || surveys.iter().flat_map(|(key, survey)| survey.calls.iter().map(|site| (&*self.bodies[key].body, site)));
        chosen.retain(|key, _| {
            surveys[key].returns.iter().all(|&id| self.returned(&self.bodies[key].body, id).is_some())
        });
        let mut gaining = BTreeSet::new();
        for (body, site @ (.., targets)) in sites() {
            if let Some(fields) = targets[0].and_then(|target| chosen.get(&target))
                && result_of(body, site).is_some_and(|result| is_only_taken_apart(body, result, fields))
            {
                gaining.extend(targets.iter().flatten().copied());
            }
        }
        chosen.retain(|key, _| gaining.contains(key));
        // All that one call can mean must agree.
        loop {
            let count = chosen.len();
            for (_, (.., targets)) in sites() {
                let fields = |target: &Option<BodyKey>| chosen.get(&(*target)?);
                if !targets.iter().all(|it| fields(it).zip(fields(&targets[0])).is_some_and(|(a, b)| a.has_keys_of(b)))
                {
                    targets.iter().flatten().for_each(|target| drop(chosen.remove(target)));
                }
            }
            if chosen.len() == count {
                break;
            }
        }
        surveys.iter().filter_map(|(key, survey)| self.rebuilt(&self.bodies[key].body, survey, &chosen)).collect()
    }

    fn returned_fields(&self, key: BodyKey) -> Option<Fields> {
        let result = self.fact(Fact::Result(key));
        let fields = result.fields().filter(|_| matches!(key, BodyKey::Function(_)) && result.is(Tags::ARRAY))?;
        // A destructor could run, and call such a function, between the passing and the taking.
        let is_seen = self.reaches(Reach::Entry(key))
            || self.has_variants(key)
            || self.reaches(Reach::Destructors)
            || self.reaches(Reach::Lifetimes) && result.may_hold(Tags::OBJECT | Tags::RESOURCE);
        (!is_seen && fields.0.iter().all(|(_, field)| field.is(Tags::MIXED))).then(|| fields.clone())
    }

    fn survey(&self, analysis: &Analysis) -> Survey {
        let (body, mut survey) = (&*analysis.body, Survey::default());
        'blocks: for &id in &analysis.flow.order {
            let Some(mut state) = analysis.entries[id.index()].clone() else { continue };
            let block = &body.blocks[id.index()];
            for (index, instruction) in block.instructions.iter().enumerate() {
                if let Op::Call(call) = &instruction.op
                    && !matches!(call.callee, Callee::Builtin(_))
                {
                    let types: Vec<Type> =
                        instruction.operands.iter().map(|it| self.operand(body, it, &state)).collect();
                    let dispatch = self.dispatch(body, call, &types);
                    let unknown = (dispatch.fallback == Fallback::Calls || !dispatch.idle.is_empty()).then_some(None);
                    let targets: Vec<_> =
                        dispatch.targets.iter().map(|target| Some(target.body)).chain(unknown).collect();
                    survey.calls.extend((!targets.is_empty()).then_some((id, index, targets)));
                }
                if self.apply(body, instruction, &mut state).is_never() {
                    continue 'blocks;
                }
            }
            survey.returns.extend(matches!(block.terminator, Terminator::Return(_)).then_some(id));
        }
        survey
    }

    /// The elements that a block returns, and how many of its instructions are left without those that pack them.
    fn returned(&self, body: &Body, id: BlockId) -> Option<(Vec<Operand>, usize)> {
        let block = &body.blocks[id.index()];
        let Terminator::Return(result) = &block.terminator else { return None };
        let (mut result, mut kept) = (result, block.instructions.len());
        let takes_arrays =
            || self.declared_hint(body, Declared::Result).0.kinds.intersects(Kinds::ARRAY | Kinds::MIXED);
        loop {
            if let Operand::Literal(Literal::Array(items)) = result {
                return Some((items.iter().map(|(_, value)| Operand::Literal(value.clone())).collect(), kept));
            }
            kept = kept.checked_sub(1)?;
            let last = Some(&block.instructions[kept]).filter(|it| it.result.is_some() && it.result == result.var())?;
            match last.op {
                Op::List | Op::Record(_) => return Some((last.operands.clone(), kept)),
                Op::Coerce(Declared::Result) if takes_arrays() => result = &last.operands[0],
                Op::Copy => result = &last.operands[0],
                _ => return None,
            }
        }
    }

    fn rebuilt(&self, old: &Body, survey: &Survey, chosen: &BTreeMap<BodyKey, Fields>) -> Option<Body> {
        let mut calls = survey
            .calls
            .iter()
            .filter(|(.., targets)| targets[0].is_some_and(|it| chosen.contains_key(&it)))
            .peekable();
        let returns = if chosen.contains_key(&old.key) { &survey.returns[..] } else { &[] };
        let mut body = (calls.peek().is_some() || !returns.is_empty()).then(|| old.clone())?;
        for &id in returns {
            let (elements, kept) = self.returned(old, id)?;
            let block = &mut body.blocks[id.index()];
            let span = block.instructions.drain(kept..).next().map_or(old.span, |first| first.span);
            block.instructions.extend((0..).zip(elements).map(|(index, element)| Instruction {
                result: None,
                op: Op::Runtime(Routine::Pass(index)),
                operands: vec![element],
                span,
            }));
            block.terminator = Terminator::Return(Operand::Literal(Literal::Array(Rc::new([]))));
        }
        // From the last, so that the indexes of the others stay.
        for site @ (.., targets) in calls.rev() {
            let all: Vec<&Fields> = targets.iter().flatten().map(|target| &chosen[target]).collect();
            receive(&mut body, site, &all);
        }
        Some(body)
    }
}

fn result_of(body: &Body, &(block, index, _): &Site) -> Option<Var> {
    body.blocks[block.index()].instructions[index].result
}

/// The field that an instruction reads from an array, if it does no more.
fn field_read(instruction: &Instruction, array: Var, fields: &Fields) -> Option<usize> {
    match (&instruction.op, &instruction.operands[..]) {
        (Op::Element(Access::Read | Access::Destructure), [container, key]) if container.var() == Some(array) => {
            fields.position(key.literal()?)
        }
        _ => None,
    }
}

/// As `list()` does, though here nothing can tell when the elements are released.
fn keeps_alive(instruction: &Instruction, array: Var) -> bool {
    matches!(instruction.op, Op::Copy) && instruction.result.is_none() && instruction.operands == [array.into()]
}

fn is_only_taken_apart(body: &Body, array: Var, fields: &Fields) -> bool {
    let instructions = || body.blocks.iter().flat_map(|block| &block.instructions);
    let touches = |it: &&Instruction| {
        it.operands.contains(&array.into()) || it.op.written_variable().is_some_and(|(var, _)| var == array)
    };
    instructions().filter(|it| it.result == Some(array)).count() == 1
        && body.blocks.iter().all(|block| !block.terminator.reads().contains(&array))
        && instructions().filter(touches).all(|it| keeps_alive(it, array) || field_read(it, array, fields).is_some())
}

/// Takes what the call at `site` has passed.
fn receive(body: &mut Body, site @ &(block, index, _): &Site, all: &[&Fields]) {
    let (fields, result) = (all[0], result_of(body, site));
    let first = body.variable_count;
    body.variable_count += 1 + fields.0.len() as u32;
    let element = |position: usize| Var(first + 1 + position as u32);
    let is_needed = result.is_some_and(|array| !is_only_taken_apart(body, array, fields));
    let mut is_used = is_needed;
    for instruction in body.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
        if let Some(position) = result.filter(|_| !is_needed).and_then(|array| field_read(instruction, array, fields)) {
            (instruction.op, instruction.operands, is_used) = (Op::Copy, vec![element(position).into()], true);
        } else if !is_needed && result.is_some_and(|array| keeps_alive(instruction, array)) {
            instruction.operands = vec![Operand::NULL];
        }
    }
    let instructions = &mut body.blocks[block.index()].instructions;
    instructions[index].result = Some(Var(first));
    let span = instructions[index].span;
    let take = |position: usize| Instruction {
        result: Some(element(position)),
        op: Op::Runtime(Routine::Passed(position as u32, all.iter().map(|it| it.0[position].1.clone()).collect())),
        // Reading what the call gives shows that its result is not discarded.
        operands: Vec::from_iter((is_used && position == 0).then_some(Var(first).into())),
        span,
    };
    let keys: Rc<[Literal]> = fields.0.iter().map(|(key, _)| key.clone()).collect();
    let is_list = (0..).zip(&*keys).all(|(position, key)| *key == Literal::Int(position));
    let pack = is_needed.then(|| Instruction {
        result,
        op: if is_list { Op::List } else { Op::Record(keys.clone()) },
        operands: (0..keys.len()).map(|position| element(position).into()).collect(),
        span,
    });
    instructions.splice(index + 1..index + 1, (0..keys.len()).map(take).chain(pack));
}
