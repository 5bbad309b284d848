//! Finds code that a change of the TL schema has left behind. A write to a field that is gone would otherwise send a zero.

use tine_diagnostics::Diagnostic;

use super::survey::Step;
use crate::ir::*;
use crate::types::{Tags, Type};
use crate::world::{Class, Origin};

pub(super) fn check(step: &Step, found: &mut Vec<Diagnostic>) {
    let Some(instruction) = step.instruction else { return };
    let (kind, has): (_, fn(&Class, &str) -> bool) = match &instruction.op {
        Op::Property(Access::Read | Access::Change { .. }) | Op::Write(Write { root: Root::Property, .. }) => {
            ("field", |class, name| class.property(name).is_some())
        }
        Op::Call(Call { callee: Callee::Method | Callee::Static, .. })
        | Op::CheckMethod(Callee::Method | Callee::Static) => ("method", |class, name| class.method(name).is_some()),
        Op::ClassConstant => ("constant", |class, name| class.constants.contains_key(name)),
        _ => return,
    };
    let Some(name) = step.operands[1].as_name() else { return };
    let classes = classes_of(step, &step.types[0]);
    let lacks = |class: &&Class| step.program.world[class.file()].origin == Origin::Schema && !has(class, name);
    if let Some(class) = classes.first().filter(|_| classes.iter().all(lacks)) {
        let warning = Diagnostic::warning("tl-member", format!("{} has no {kind} `{name}`", class.name));
        let known: Vec<&str> = match kind {
            "field" => class.properties.keys().map(|name| &**name).collect(),
            "constant" => class.constants.keys().map(|name| &**name).collect(),
            _ => Vec::new(),
        };
        let listed = (!known.is_empty()).then(|| format!("by the schema, it has {}", known.join(", ")));
        found.push(listed.into_iter().fold(warning.at(instruction.span.into()), Diagnostic::note));
    }
}

/// Empty if they are unknown.
fn classes_of<'a>(step: &Step<'a>, ty: &Type) -> Vec<&'a Class> {
    let (program, named) = (step.program, ty.only(Tags::OBJECT | Tags::CLASS));
    named.classes.members().into_iter().flatten().map(|&key| &program.world[program.declared(key)]).collect()
}
