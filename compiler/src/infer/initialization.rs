//! Finds the properties that have a value before any code can look at them, so that reading them needs no check.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::{Fact, Program, Reach};
use crate::ir::*;
use crate::syntax::ClassKind;
use crate::world::{ClassId, FunctionId};

/// The slots of one class.
type Slots = BTreeSet<u32>;

/// Follows the constructors of one class.
struct Construction<'a, 'w> {
    program: &'a Program<'w>,
    class: ClassId,
    /// The slots that have had a value wherever the object has been looked at or let out so far.
    safe: Slots,
    running: Vec<FunctionId>,
}

impl Program<'_> {
    /// For each class with instances, the slots that are never seen uninitialised, unless they are unset.
    pub(super) fn initialized_slots(&self) -> HashMap<ClassId, Slots> {
        let classes = self.world.classes().map(|(id, _)| id);
        classes
            .filter(|&id| self.reaches(Reach::Instance(ClassKey::Declared(id))))
            .map(|id| (id, self.initialized(id)))
            .collect()
    }

    fn initialized(&self, id: ClassId) -> Slots {
        let (world, class) = (self.world, &self.world[id]);
        let has_default = |&slot: &u32| {
            let property = &world[class.slots[slot as usize]].syntax;
            class.kind == ClassKind::Enum || property.default.is_some() || property.hint.is_none() && !property.promoted
        };
        let all: Slots = (0..class.slots.len() as u32).collect();
        let defaults: Slots = all.iter().copied().filter(has_default).collect();
        // `unserialize` and Reflection make objects without their constructors.
        let may_be_skipped = !self.fact(Fact::AnySlot).is_never()
            || self.is_decoded(id)
            || self.reaches(super::Reach::Unconstructed(id));
        let Some(constructor) = class.method("__construct").filter(|_| !may_be_skipped) else { return defaults };
        let mut construction = Construction { program: self, class: id, safe: all, running: Vec::new() };
        let assigned = construction.run(constructor, defaults);
        &construction.safe & &assigned
    }
}

impl Construction<'_, '_> {
    /// The slots that are sure to have a value when the constructor returns.
    fn run(&mut self, constructor: FunctionId, assigned: Slots) -> Slots {
        let analysis = self.program.bodies.get(&BodyKey::Function(constructor));
        let Some(analysis) = analysis.filter(|_| !self.running.contains(&constructor)) else {
            self.let_out(&assigned);
            return assigned;
        };
        self.running.push(constructor);
        let mut entries: Vec<Option<Slots>> = vec![None; analysis.body.blocks.len()];
        let mut at_return: Option<Slots> = None;
        let mut pending = vec![(BlockId(0), assigned.clone())];
        let meet = |known: &Option<Slots>, new: Slots| known.as_ref().map_or_else(|| new.clone(), |known| known & &new);
        while let Some((id, arriving)) = pending.pop() {
            let (block, mut state) = (&analysis.body.blocks[id.index()], meet(&entries[id.index()], arriving));
            if analysis.entries[id.index()].is_none()
                || entries[id.index()].replace(state.clone()).as_ref() == Some(&state)
            {
                continue;
            }
            pending.extend(block.handler.map(|handler| (handler, state.clone())));
            block.instructions.iter().for_each(|instruction| self.step(&analysis.body, instruction, &mut state));
            pending.extend(block.terminator.successors().map(|next| (next, state.clone())));
            if block.terminator.reads().iter().any(|&var| Some(var) == analysis.body.receiver) {
                self.let_out(&state);
            }
            match block.terminator {
                Terminator::Return(_) => at_return = Some(meet(&at_return, state)),
                Terminator::Suspend { .. } => self.let_out(&state),
                _ => {}
            }
        }
        self.running.pop();
        at_return.unwrap_or(assigned)
    }

    fn let_out(&mut self, assigned: &Slots) {
        self.safe = &self.safe & assigned;
    }

    fn step(&mut self, body: &Body, instruction: &Instruction, assigned: &mut Slots) {
        let (world, operands) = (self.program.world, &instruction.operands);
        let is_this = |operand: &Operand| operand.var().is_some() && operand.var() == body.receiver;
        let uses: Vec<usize> = (0..operands.len()).filter(|&position| is_this(&operands[position])).collect();
        let name = operands.get(1).and_then(Operand::as_name);
        let slot = name.filter(|name| !self.program.has_hooks(Some(name))).and_then(|name| {
            let property = &world[world.property_seen_from(self.class, name, body.scope)?];
            property.slot.filter(|_| self.program.can_see(body, property.set_visibility, property.class))
        });
        let callee = match (operands.first().and_then(Operand::literal), name) {
            (Some(&Literal::Class(class)), Some(name)) => world[class].method(name),
            _ => None,
        };
        match (&instruction.op, uses.as_slice(), slot, callee) {
            (_, [], ..) | (Op::Runtime(Routine::ClassOf), ..) => {}
            (Op::Write(Write { root: Root::Property, keys, action: Action::Assign }), [0], Some(slot), _)
                if keys.is_empty() =>
            {
                assigned.insert(slot);
            }
            (Op::Property(_) | Op::Write(Write { root: Root::Property, .. }), [0], Some(slot), _) => {
                if !assigned.contains(&slot) {
                    self.safe.remove(&slot);
                }
            }
            (Op::Call(Call { callee: Callee::Static, .. }), [2], _, Some(method)) => {
                if !world[method].modifiers.is_static {
                    *assigned = self.run(method, assigned.clone());
                }
            }
            _ => self.let_out(assigned),
        }
    }
}
