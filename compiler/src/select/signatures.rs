//! The one Rust signature of each body, and what calling it can do.

use std::collections::BTreeMap;

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;

use super::{Effects, End, Repr, Step, select};
use crate::emit::Symbols;
use crate::infer::{Fact, Program, Reach};
use crate::ir::*;

pub struct Signature {
    /// The form of each input, and whether the caller hands it over rather than lends it.
    pub inputs: Vec<(Repr, bool)>,
    /// Always owned, and in a `Result` if the body throws.
    pub result: Repr,
    pub effects: Effects,
    /// It can call itself, so it checks the stack.
    pub is_recursive: bool,
}

pub type Signatures = BTreeMap<BodyKey, Signature>;

impl Signature {
    pub fn of_all(program: &Program, symbols: &Symbols) -> Signatures {
        let plain =
            |(&key, analysis): (&BodyKey, &crate::infer::Analysis)| (key, Signature::of(program, &analysis.body));
        let mut signatures: Signatures = program.bodies.iter().map(plain).collect();
        let mut graph = DiGraphMap::<BodyKey, ()>::new();
        let mut own_effects = BTreeMap::new();
        for (&key, analysis) in &program.bodies {
            graph.add_node(key);
            let mut effects = if program.reaches(Reach::Destructors) { Effects::ALL } else { Effects::NONE };
            for block in select(program, &signatures, symbols, analysis).blocks.iter().flatten() {
                effects.throws |= matches!(block.end, End::Unwind) && block.handler.is_none();
                for step in block.instructions.iter().flat_map(|instruction| &instruction.steps) {
                    if let Step::Run(run) = step {
                        effects = effects.and(run.effects);
                        run.callees.iter().for_each(|&callee| _ = graph.add_edge(key, callee, ()));
                    }
                }
            }
            // The runtime tells by the innermost frame that a property is used inside its own hook.
            effects.sees_stack |=
                effects.throws && matches!(key, BodyKey::Function(id) if program.world[id].property.is_some());
            own_effects.insert(key, effects);
        }
        // Callees come before their callers.
        for group in tarjan_scc(&graph) {
            let is_recursive = group.len() > 1 || graph.contains_edge(group[0], group[0]);
            let called = group.iter().flat_map(|&key| graph.neighbors(key)).map(|callee| signatures[&callee].effects);
            let all = group.iter().map(|key| own_effects[key]).chain(called);
            let effects = all.fold(Effects { throws: is_recursive, ..Effects::NONE }, Effects::and);
            for key in group {
                // What the runtime calls, and can call on, may come round again through it.
                let is_recursive = is_recursive || effects == Effects::ALL && program.reaches(Reach::Entry(key));
                signatures
                    .entry(key)
                    .and_modify(|signature| (signature.effects, signature.is_recursive) = (effects, is_recursive));
            }
        }
        signatures
    }

    fn of(program: &Program, body: &Body) -> Signature {
        let input = |(position, var): (u32, Var)| {
            let repr = Repr::of(&program.fact(Fact::Input(body.key, position)));
            // Where lifetimes show, a parameter goes when the callee's other variables do.
            let is_held =
                repr.may_hold_objects() && (program.reaches(Reach::Destructors) || program.reaches(Reach::ObjectIds));
            let is_owned = Some(var) != body.receiver && (is_held || is_kept(body, var));
            (repr, repr.is_counted() && (is_owned || matches!(body.key, BodyKey::Fork(_))))
        };
        let inputs = (0..).zip(body.inputs()).map(input).collect();
        Signature {
            inputs,
            result: Repr::of(&program.fact(Fact::Result(body.key))),
            effects: Effects::NONE,
            is_recursive: false,
        }
    }
}

/// Whether a body changes a parameter in place, or stores it, and so would otherwise have to count it itself.
fn is_kept(body: &Body, parameter: Var) -> bool {
    body.blocks.iter().flat_map(|block| &block.instructions).any(|instruction| match &instruction.op {
        Op::Write(Write { root: Root::Variable(var), keys, action }) if *var == parameter => {
            let is_rare = matches!(action, Action::Create(_));
            !keys.is_empty() && !is_rare || matches!(action, Action::Take(_))
        }
        Op::Write(Write { root: Root::Property, action: Action::Assign, .. }) => {
            instruction.operands.last() == Some(&parameter.into())
        }
        _ => false,
    })
}
