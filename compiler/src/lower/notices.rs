//! The warnings, notices and deprecations that the source text alone decides.

use super::builder::Builder;
use crate::ir::{Literal, Operand, Routine};
use crate::syntax::{self, Attribute, ClassRef, FunctionKind, Member, Node, Stmt, StmtKind};
use crate::world::Origin;

const NOTICE: i64 = 8;
const COMPILE_WARNING: i64 = 128;
const DEPRECATED: i64 = 8192;
const USER_DEPRECATED: i64 = 16384;

impl Builder<'_, '_> {
    /// PHP's own code gives none.
    fn report(&mut self, level: i64, message: &str) {
        if self.world[self.file()].origin == Origin::Program {
            self.perform(Routine::Report, vec![Operand::int(level), Operand::name(message)]);
        }
    }

    pub fn notice(&mut self, message: &str) {
        self.report(NOTICE, message);
    }

    pub fn deprecated(&mut self, message: &str) {
        self.report(DEPRECATED, message);
    }

    /// What `#[\Deprecated]` says after the name, if it is among these.
    fn deprecation(&mut self, attributes: &[Attribute]) -> Option<String> {
        let attribute = attributes.iter().find(|it| it.class.eq_ignore_ascii_case("Deprecated"))?;
        let mut message = "is deprecated".to_owned();
        for (position, name, lead) in [(1, "since", " since "), (0, "message", ", ")] {
            let is_it = |(index, it): &(usize, &syntax::Argument)| {
                it.name.as_deref().map_or(*index == position, |given| given == name)
            };
            let argument = attribute.arguments.iter().enumerate().find(is_it);
            if let Some(Literal::String(text)) = argument.and_then(|(_, it)| self.fold(&it.value))
                && !text.is_empty()
            {
                message += &format!("{lead}{}", String::from_utf8_lossy(&text));
            }
        }
        Some(message)
    }

    pub fn warn_of_deprecated_function(&mut self, function: &syntax::Function) {
        let Some(deprecation) = self.deprecation(&function.attributes) else { return };
        let kind = match (self.body.scope, function.kind) {
            (Some(class), FunctionKind::Method | FunctionKind::Hook(_)) => {
                format!("Method {}::", syntax::shown(&self.world[class].name))
            }
            _ => "Function ".to_owned(),
        };
        let message = format!("{kind}{}() {deprecation}", function.name);
        self.perform(Routine::ReportAtCall, vec![Operand::int(USER_DEPRECATED), Operand::name(&message)]);
    }

    pub fn warn_of_deprecated_constant(&mut self, class: &ClassRef, name: &Member) {
        let (world, ClassRef::Name(class, _), Member::Name(name)) = (self.world, class, name) else { return };
        let Some(constant) = self.known_class(class).and_then(|class| world[class].constant(name)) else { return };
        let constant = &world[constant];
        if self.internal_span.is_none()
            && let Some(deprecation) = self.deprecation(&constant.syntax.attributes)
        {
            let kind = if constant.syntax.is_case { "Enum case" } else { "Constant" };
            self.report(USER_DEPRECATED, &format!("{kind} {}::{name} {deprecation}", world[constant.class].name));
        }
    }

    /// What PHP says when it compiles a `continue` that ends a `switch`.
    pub fn warn_of_continues(&mut self, statements: &[Stmt]) {
        // The end of each enclosing loop or switch, and whether it is a switch. A `continue` cannot leave its function.
        let mut enclosing: Vec<(u32, bool)> = Vec::new();
        syntax::walk_block(statements, &mut |node| {
            let Node::Stmt(Stmt { kind, span }) = node else { return true };
            enclosing.retain(|&(end, _)| end > span.start);
            match *kind {
                StmtKind::Switch { .. } => enclosing.push((span.end, true)),
                StmtKind::While { .. } | StmtKind::DoWhile { .. } | StmtKind::For { .. } | StmtKind::Foreach(_) => {
                    enclosing.push((span.end, false));
                }
                StmtKind::Continue(levels)
                    if matches!(enclosing.iter().rev().nth(levels as usize - 1), Some((_, true))) =>
                {
                    let count = if levels > 1 { format!(" {levels}") } else { String::new() };
                    let mut message = format!("\"continue{count}\" targeting switch is equivalent to \"break{count}\"");
                    if enclosing.len() > levels as usize {
                        message += &format!(". Did you mean to use \"continue {}\"?", levels + 1);
                    }
                    self.at(*span, |builder| builder.report(COMPILE_WARNING, &message));
                }
                _ => {}
            }
            true
        });
    }
}
