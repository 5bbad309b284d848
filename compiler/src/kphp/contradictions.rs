//! Where a project's own PHPDoc contradicts inference: none of the values that can get there is of the type.

use tine_diagnostics::Diagnostic;

use super::survey::{Step, comment, name};
use crate::infer::{Program, Source};
use crate::ir::*;
use crate::phpdoc::{Comment, DocType, Tag};
use crate::syntax::{self, ExprKind, Hint, Node, Span, Stmt, StmtKind};
use crate::types::{Tags, Type};
use crate::world::{ClassId, PropertyId};

/// How many copies to follow back to where a value was made.
const LONGEST_TRAIL: usize = 16;

/// A tag, and a value that has to be of its type.
struct Claim<'a> {
    comment: Comment<'a>,
    tag: Tag<'a>,
    /// With the class in which it is written.
    hint: (Option<&'a Hint>, Option<ClassId>),
    /// Null is the default.
    takes_null: bool,
    /// The position of the value among the step's operands.
    operand: usize,
}

pub(super) fn check(step: &Step, found: &mut Vec<Diagnostic>) {
    let (program, world) = (step.program, step.program.world);
    let Some(Instruction { op, span, .. }) = step.instruction else { return found.extend(result(step)) };
    let mut property = |id: PropertyId, operand| {
        let (property, comment) = (&world[id], world.property_comment(id));
        let Some(tag) = comment.tag("var").filter(|_| world.is_own(property.syntax.span.file)) else { return };
        let hint = (property.syntax.hint.as_ref(), Some(property.class));
        let claim = Claim { comment, tag, hint, takes_null: matches!(op, Op::Initialize(_)), operand };
        found.extend(
            claim.refute(step, || (format!("{}::${} is given", world[property.class].name, property.name), *span)),
        );
    };
    match (op, step.operands.get(1).and_then(Operand::as_name)) {
        (Op::Initialize(id), _) => property(*id, 1),
        (Op::Write(Write { root: Root::Property, keys, action: Action::Assign }), Some(name)) if keys.is_empty() => {
            let meant = program.properties(step.body, &step.types[0], name, true);
            if let ([(id, _)], false) = (&meant.direct[..], meant.is_partial) {
                property(*id, 2);
            }
        }
        _ => {}
    }
    let [target] = &step.callees().collect::<Vec<_>>()[..] else { return };
    let (BodyKey::Function(id), comment) = (target.body, comment(program, target.body)) else { return };
    let function = &world[id];
    if !world.is_own(function.file()) || comment.tag("kphp-infer").or(comment.tag("kphp-template")).is_some() {
        return;
    }
    let sources = target.inputs.iter().skip(function.class.iter().len());
    for (parameter, source) in function.syntax.parameters.iter().zip(sources) {
        let is_its = |tag: &Tag| tag.typed().is_ok_and(|typed| typed.variable == Some(&parameter.name));
        if let (&Source::Operand(operand), Some(tag), false) =
            (source, comment.named("param").find(is_its), parameter.by_reference)
        {
            let takes_null = parameter.default.as_ref().is_some_and(|default| matches!(default.kind, ExprKind::Null));
            let claim = Claim { comment, tag, hint: (parameter.hint.as_ref(), function.class), takes_null, operand };
            found.extend(
                claim.refute(step, || {
                    (format!("${} of {} is given", parameter.name, name(program, target.body)), *span)
                }),
            );
        }
    }
}

fn result(step: &Step) -> Option<Diagnostic> {
    let (program, key) = (step.program, step.body.key);
    let (comment, function) = (comment(program, key), program.lowering.syntax(key)?);
    let tag = comment.tag("return").or(comment.tag("returns")).filter(|_| !function.facts.is_generator)?;
    // A return has no span of its own. One without a value is mostly the end of a function that never gets there.
    let mut returns = Vec::new();
    syntax::walk_block(function.body.as_deref()?, &mut |node| {
        if let Node::Stmt(Stmt { kind: StmtKind::Return(Some(value)), span }) = node {
            returns.push((value, *span));
        }
        matches!(node, Node::Stmt(_))
    });
    let made = step.operands[0].var().and_then(|var| writers(step.body, var).next()).map(|it| it.span.start);
    let (_, span) = returns.into_iter().find(|(value, span)| match (step.operands[0].literal(), &value.kind) {
        (None, _) => made.is_some_and(|at| (span.start..span.end).contains(&at)),
        (Some(Literal::Null), ExprKind::Null) | (Some(Literal::Array(_)), ExprKind::Array(_)) => true,
        (Some(Literal::Bool(returned)), ExprKind::Bool(written)) => returned == written,
        (Some(Literal::Int(returned)), ExprKind::Int(written)) => returned == written,
        (Some(Literal::String(returned)), ExprKind::String(written)) => returned == written,
        (literal, written) => matches!((literal, written), (Some(Literal::Float(_)), ExprKind::Float(_))),
    })?;
    let claim = Claim { comment, tag, hint: (None, None), takes_null: false, operand: 0 };
    claim.refute(step, || (format!("{} returns", name(program, key)), span))
}

impl Claim<'_> {
    fn refute(&self, step: &Step, describe: impl FnOnce() -> (String, Span)) -> Option<Diagnostic> {
        let (program, typed) = (step.program, self.tag.typed().ok()?);
        let given = &step.types[self.operand];
        let value =
            self.hint.0.map_or(given.clone(), |hint| program.coerce(given, hint, self.hint.1).result).only(Tags::MIXED);
        let declared = self.comment.resolve(&typed.declared);
        if value.is_never() || self.takes_null && value.may_be(Tags::NULL) || overlaps(program, &declared, &value) {
            return None;
        }
        let ((subject, span), shown) = (describe(), program.show(&value.widely()));
        let message = format!("{subject} {shown}, but its PHPDoc says {}", typed.written);
        let warning =
            Diagnostic::warning("phpdoc", message).at(span.into()).label(self.comment.span(&self.tag), "the PHPDoc");
        Some(match origin(step.body, &step.operands[self.operand]).filter(|origin| origin.line != span.line) {
            Some(origin) => warning.label(origin.into(), format!("the {shown} comes from here")),
            None => warning,
        })
    }
}

/// Whether some value can be of both types. As in KPHP, a class takes null and a float takes an int.
fn overlaps(program: &Program, declared: &DocType, value: &Type) -> bool {
    let holds = |element: &DocType| {
        value.may_be(Tags::ARRAY) && (value.element().is_never() || overlaps(program, element, &value.element()))
    };
    match declared {
        DocType::Any => true,
        DocType::Null => value.may_be(Tags::NULL),
        DocType::False => value.may_be(Tags::FALSE),
        DocType::Bool => value.may_be(Tags::BOOL),
        DocType::Int => value.may_be(Tags::INT),
        DocType::Float => value.may_be(Tags::NUMBER),
        DocType::String => value.may_be(Tags::STRING),
        DocType::Object => value.may_be(Tags::OBJECT | Tags::NULL),
        DocType::Callable => value.may_be(Tags::STRING | Tags::ARRAY | Tags::OBJECT | Tags::NULL),
        DocType::Array(element) => holds(element),
        DocType::Tuple(elements) => elements.iter().any(holds),
        DocType::Shape(fields) => fields.iter().any(|(_, field)| holds(field)),
        DocType::Union(members) => members.iter().any(|member| overlaps(program, member, value)),
        DocType::Named(name) => {
            // A name that is no class may be another tool's alias for any type.
            let classes = program.world.classes_meant_by(name);
            classes.is_empty()
                || value.may_be(Tags::NULL)
                || value.may_be(Tags::OBJECT) && value.classes.members().is_none()
                || classes.iter().any(|&class| !program.instances(value, class).is_never())
        }
    }
}

fn writers(body: &Body, var: Var) -> impl Iterator<Item = &Instruction> {
    let writes =
        move |it: &&Instruction| it.result == Some(var) || it.op.written_variable().is_some_and(|it| it.0 == var);
    body.blocks.iter().flat_map(|block| &block.instructions).filter(writes)
}

/// Where a value was made, as far back as each variable has one writer.
fn origin<'b>(body: &'b Body, mut operand: &'b Operand) -> Option<Span> {
    let mut found = None;
    for _ in 0..LONGEST_TRAIL {
        let mut all = operand.var().into_iter().flat_map(|var| writers(body, var));
        let Some(writer) = all.next().filter(|first| all.all(|other| other.span == first.span)) else { break };
        found = Some(writer.span);
        match (&writer.op, &writer.operands[..]) {
            (Op::Copy | Op::Coerce(Declared::Result) | Op::Write(Write { action: Action::Assign, .. }), [source]) => {
                operand = source
            }
            _ => break,
        }
    }
    found
}
