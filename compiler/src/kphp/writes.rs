//! Writes to what is `@kphp-const`, and to the fields of a `@kphp-immutable-class`.

use tine_diagnostics::Diagnostic;

use super::declarations::IMMUTABLE;
use super::survey::{Step, comment};
use crate::ir::*;
use crate::world::PropertyId;

const CONST: &str = "kphp-const";

pub(super) fn check(step: &Step, found: &mut Vec<Diagnostic>) {
    let Some(Instruction { op: Op::Write(write), span, .. }) = step.instruction else { return };
    let (program, body, world) = (step.program, step.body, step.program.world);
    let function = program.lowering.syntax(body.key);
    let breach = match (write.root, step.operands.get(1).and_then(Operand::as_name)) {
        (Root::Variable(var), _) if let Some(name) = body.name_of(var) => {
            // A parameter's default and its type are applied by writes too.
            let is_written = function.iter().flat_map(|it| &it.parameters).all(|parameter| parameter.span != *span);
            let own = comment(program, body.key);
            let mut tags = own.named(CONST).filter(|_| is_written && write.keys.is_empty());
            tags.find(|tag| tag.words().any(|word| word.strip_prefix('$') == Some(name)))
                .map(|tag| (format!("${name}"), own.span(&tag)))
        }
        (Root::Property, Some(name)) => {
            let is_own = step.operands[0].var().is_some() && step.operands[0].var() == body.receiver;
            if is_own && function.is_some_and(|it| it.name.eq_ignore_ascii_case("__construct")) {
                return;
            }
            let forbidding = |id: PropertyId| {
                let (class, field) = (world.class_comment(world[id].class), world.property_comment(id));
                let shallow = field.tag(CONST).filter(|_| write.keys.is_empty()).map(|tag| field.span(&tag));
                let span = shallow.or_else(|| class.tag(IMMUTABLE).map(|tag| class.span(&tag)))?;
                Some((format!("{}::${name}", world[world[id].class].name), span))
            };
            let meant = program.properties(body, &step.types[0], name, true);
            let all: Option<Vec<_>> = meant.direct.iter().map(|&(id, _)| forbidding(id)).collect();
            all.filter(|_| !meant.is_partial).and_then(|mut all| all.pop())
        }
        _ => None,
    };
    if let Some((name, tag)) = breach {
        let error = Diagnostic::error("const", format!("{name} is constant, and cannot be changed here"));
        found.push(error.at((*span).into()).label(tag, "because of this"));
    }
}
