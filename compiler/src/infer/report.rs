//! Reports the reachable code that could not be compiled.

use std::collections::BTreeSet;

use tine_diagnostics::{Diagnostic, Severity};

use super::Program;
use crate::ir::*;
use crate::world::Origin;

impl Program<'_> {
    /// An error where every complete run would get there. Elsewhere it may be a path that is never taken, as in a
    /// library that probes for an extension, so that is a warning, and running it throws. If they are
    /// deferred, all are.
    pub fn unsupported(&self, is_deferred: bool) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        for (&key, analysis) in &self.bodies {
            for (id, instruction) in analysis.reached_instructions() {
                if let Op::Unsupported(what) = &instruction.op {
                    found.push((key, id, instruction.span, what));
                }
            }
        }
        let always_run = if found.is_empty() || is_deferred { BTreeSet::new() } else { self.bodies_that_always_run() };
        found.sort_by_key(|(_, _, span, _)| (span.file, span.start));
        found.dedup_by_key(|(_, _, span, _)| *span);
        let report = |(key, block, span, what): (BodyKey, BlockId, crate::syntax::Span, &std::rc::Rc<Unsupported>)| {
            let is_certain = always_run.contains(&key) && always_runs(&self.bodies[&key].body, block);
            let severity = if is_certain { Severity::Error } else { Severity::Warning };
            let mut diagnostic = Diagnostic::new(severity, what.code, &what.message).at(span.into());
            if !is_certain {
                diagnostic = diagnostic.note("this throws an Error if it runs");
            }
            diagnostic = self.path_notes(key).into_iter().fold(diagnostic, Diagnostic::note);
            what.help.iter().fold(diagnostic, |diagnostic, help| diagnostic.help(help))
        };
        found.into_iter().filter(|(_, _, span, _)| self.world[span.file].origin != Origin::Schema).map(report).collect()
    }

    fn bodies_that_always_run(&self) -> BTreeSet<BodyKey> {
        let mut pending = vec![BodyKey::File(self.world.entry())];
        let mut found: BTreeSet<BodyKey> = pending.iter().copied().collect();
        while let Some(analysis) = pending.pop().and_then(|key| self.bodies.get(&key)) {
            for (block, instruction) in analysis.reached_instructions() {
                let callee = match &instruction.op {
                    Op::Call(Call { callee: Callee::Function(function), .. }) => BodyKey::Function(*function),
                    Op::Fork(fork) => BodyKey::Fork(*fork),
                    _ => continue,
                };
                let is_compiled = self.bodies.contains_key(&callee) && !self.is_generator(callee);
                if is_compiled && !found.contains(&callee) && always_runs(&analysis.body, block) {
                    found.insert(callee);
                    pending.push(callee);
                }
            }
        }
        found
    }
}

/// Whether nothing catches what a block throws, and every way through the body passes it.
fn always_runs(body: &Body, wanted: BlockId) -> bool {
    let mut seen = BTreeSet::from([wanted]);
    let mut pending = vec![BlockId(0)];
    while let Some(id) = pending.pop() {
        let block = &body.blocks[id.index()];
        if seen.insert(id) {
            let ends = |it: &Instruction| matches!(it.op, Op::Runtime(Routine::Exit | Routine::Throw));
            if matches!(block.terminator, Terminator::Return(_)) || block.instructions.iter().any(ends) {
                return false;
            }
            pending.extend(block.terminator.successors());
        }
    }
    body.blocks[wanted.index()].handler.is_none() && seen.len() > usize::from(wanted != BlockId(0))
}
