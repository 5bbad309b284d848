use php_ast::{self as ast, StmtKind as Parsed};

use super::Converter;
use super::expressions::holds_reference;
use super::names::Imports;
use crate::syntax::tree::*;
use crate::syntax::{Node, walk_block};

/// The values of `PHP_VERSION_ID` in the version that we implement.
const VERSION_IDS: std::ops::Range<i64> = 80_500..80_600;

impl Converter<'_> {
    pub(super) fn block(&mut self, parsed: &[ast::Stmt]) -> Block {
        let mut block = Block::with_capacity(parsed.len());
        self.append(&mut block, parsed);
        block
    }

    fn branch(&mut self, parsed: &ast::Stmt) -> Block {
        self.block(std::slice::from_ref(parsed))
    }

    fn append(&mut self, block: &mut Block, parsed: &[ast::Stmt]) {
        for statement in parsed {
            self.nested(1, statement.span, |this| this.expand(block, statement));
            let is_ticked = !matches!(
                statement.kind,
                Parsed::Block(_)
                    | Parsed::Label(_)
                    | Parsed::Nop
                    | Parsed::HaltCompiler(_)
                    | Parsed::Use(_)
                    | Parsed::Namespace(_)
            );
            if is_ticked && self.ticks > 0 && !ends_in_tick(block) {
                block.push(Stmt { kind: StmtKind::Tick(self.ticks), span: self.span(statement.span) });
            }
        }
    }

    /// The statements that become any number of ours.
    fn expand(&mut self, block: &mut Block, parsed: &ast::Stmt) {
        let each = |operands: Vec<Expr>, kind: fn(Expr) -> StmtKind| {
            operands.into_iter().map(move |operand| Stmt { span: operand.span, kind: kind(operand) })
        };
        match &parsed.kind {
            Parsed::Nop | Parsed::HaltCompiler(_) | Parsed::InlineHtml("") => {}
            Parsed::Block(inner) => self.append(block, &inner.stmts),
            Parsed::Use(declaration) => {
                self.check_use(declaration);
                self.imports.add(declaration);
            }
            Parsed::Namespace(namespace) => {
                self.imports = Imports::of_namespace(namespace.name.as_ref());
                if let ast::NamespaceBody::Braced(inner) = &namespace.body {
                    self.append(block, &inner.stmts);
                }
            }
            Parsed::Declare(declare) => {
                let outer_ticks = self.ticks;
                for (name, value) in declare.directives.iter() {
                    if !["strict_types", "ticks", "encoding"].iter().any(|known| name.eq_ignore_ascii_case(known)) {
                        self.notice(Level::CompileWarning, format!("Unsupported declare '{}'", &**name), parsed.span);
                    }
                    if let (true, ast::ExprKind::Int(period)) = (name.eq_ignore_ascii_case("ticks"), &value.kind) {
                        self.ticks = *period;
                    }
                    self.strict_types |=
                        name.eq_ignore_ascii_case("strict_types") && matches!(value.kind, ast::ExprKind::Int(1));
                }
                self.append(block, declare.body.map_or(&[], std::slice::from_ref));
                if declare.body.is_some() {
                    self.ticks = outer_ticks;
                }
            }
            Parsed::Echo(operands) => block.extend(each(self.exprs(operands), StmtKind::Echo)),
            Parsed::Unset(operands) => block.extend(each(self.exprs(operands), StmtKind::Unset)),
            Parsed::Global(operands) => block.extend(each(self.exprs(operands), StmtKind::Global)),
            Parsed::StaticVar(variables) => block.extend(variables.iter().map(|variable| {
                let name = self.variable(variable.name.or_error());
                self.body.facts.static_variables.push(name.clone());
                let kind = StmtKind::Static { name, initial: self.optional(variable.default.as_ref()) };
                Stmt { kind, span: self.span(variable.span) }
            })),
            Parsed::Const(items) => block.extend(items.iter().map(|item| {
                let (name, attributes) = (self.declared_name(item.name), self.attributes(&item.attributes));
                let kind = StmtKind::Const { name, value: self.expr(&item.value), attributes };
                Stmt { kind, span: self.span(item.span) }
            })),
            _ => {
                let outer = self.breakable.len();
                match parsed.kind {
                    Parsed::Switch(_) => self.breakable.push(true),
                    Parsed::While(_) | Parsed::DoWhile(_) | Parsed::For(_) | Parsed::Foreach(_) => {
                        self.breakable.push(false)
                    }
                    _ => {}
                }
                block.push(Stmt { kind: self.statement(parsed), span: self.span(parsed.span) });
                self.breakable.truncate(outer);
            }
        }
    }

    fn statement(&mut self, parsed: &ast::Stmt) -> StmtKind {
        let span = parsed.span;
        let here = |this: &Self, kind| Expr { kind, span: this.span(span) };
        match &parsed.kind {
            Parsed::Expression(expr) => StmtKind::Expr(self.expr(expr)),
            Parsed::InlineHtml(text) => StmtKind::Echo(here(self, ExprKind::String(self.bytes(text.as_bytes())))),
            Parsed::Throw(value) => {
                let value = Box::new(self.expr(value));
                StmtKind::Expr(here(self, ExprKind::Throw(value)))
            }
            Parsed::Return(value) => StmtKind::Return(self.optional(*value)),
            Parsed::If(parsed) => {
                self.conditional(&parsed.condition, parsed.then_branch, &parsed.elseif_branches, parsed.else_branch)
            }
            Parsed::While(parsed) => {
                StmtKind::While { condition: self.expr(&parsed.condition), body: self.branch(parsed.body) }
            }
            Parsed::DoWhile(parsed) => {
                StmtKind::DoWhile { body: self.branch(parsed.body), condition: self.expr(&parsed.condition) }
            }
            Parsed::For(parsed) => StmtKind::For {
                init: self.exprs(&parsed.init),
                body: self.branch(parsed.body),
                step: self.exprs(&parsed.update),
                condition: self.exprs(&parsed.condition),
            },
            Parsed::Foreach(parsed) => {
                let (subject, value) = (self.expr(&parsed.expr), self.target(&parsed.value));
                let (key, by_reference) =
                    (self.optional(parsed.key.as_ref()), parsed.by_ref || holds_reference(&value));
                StmtKind::Foreach(Box::new(Foreach {
                    subject,
                    key,
                    value,
                    by_reference,
                    body: self.branch(parsed.body),
                }))
            }
            Parsed::Switch(parsed) => StmtKind::Switch {
                subject: self.expr(&parsed.expr),
                cases: (parsed.body.cases.iter())
                    .map(|case| {
                        self.check_case(case);
                        SwitchCase { value: self.optional(case.value.as_ref()), body: self.block(&case.body) }
                    })
                    .collect(),
            },
            Parsed::Break(levels) => StmtKind::Break(self.levels(*levels)),
            Parsed::Continue(levels) => {
                let levels = self.levels(*levels);
                self.check_continue(levels, span);
                StmtKind::Continue(levels)
            }
            Parsed::TryCatch(parsed) => StmtKind::Try {
                body: self.block(&parsed.body.stmts),
                catches: parsed.catches.iter().map(|catch| self.catch(catch)).collect(),
                finally: parsed.finally.map(|finally| self.block(&finally.stmts)),
            },
            Parsed::Goto(label) => {
                self.body.facts.has_goto = true;
                StmtKind::Goto(self.intern(label.or_error()))
            }
            Parsed::Label(label) => StmtKind::Label(self.intern(label.or_error())),
            Parsed::Function(function) => StmtKind::Function(self.function(function, span)),
            Parsed::Class(class) => StmtKind::Class(self.class(class, span)),
            Parsed::Interface(interface) => StmtKind::Class(self.interface(interface, span)),
            Parsed::Trait(parsed) => StmtKind::Class(self.trait_declaration(parsed, span)),
            Parsed::Enum(parsed) => StmtKind::Class(self.enum_declaration(parsed, span)),
            _ => self.unsupported(span, StmtKind::Return(None)),
        }
    }

    fn conditional(
        &mut self,
        condition: &ast::Expr,
        then: &ast::Stmt,
        alternatives: &[ast::ElseIfBranch],
        last: Option<&ast::Stmt>,
    ) -> StmtKind {
        let (condition, mut then) = (self.expr(condition), self.branch(then));
        let mut otherwise = match alternatives {
            [] => last.map(|last| self.branch(last)).unwrap_or_default(),
            [next, rest @ ..] => Block::from_iter(self.nested(1, next.span, |this| Stmt {
                kind: this.conditional(&next.condition, &next.body, rest, last),
                span: this.span(next.span),
            })),
        };
        // Packages declare a class once for each version of PHP. Only ours may be linked against.
        if let Some(holds) = version_test(&condition) {
            let dead = if holds { &mut otherwise } else { &mut then };
            if !has_label(dead) {
                dead.clear();
            }
        }
        StmtKind::If { condition, then, otherwise }
    }

    fn levels(&mut self, parsed: Option<&ast::Expr>) -> u32 {
        let Some(parsed) = parsed else { return 1 };
        match self.expr(parsed).kind {
            ExprKind::Int(levels @ 1..=0xffff) => levels as u32,
            _ => self.unsupported(parsed.span, 1),
        }
    }

    fn catch(&mut self, parsed: &ast::CatchClause) -> Catch {
        Catch {
            classes: parsed.types.iter().map(|name| self.class_name(name)).collect(),
            variable: parsed.var.map(|name| self.variable(name.or_error())),
            body: self.block(&parsed.body.stmts),
            span: self.span(parsed.span),
        }
    }
}

/// The outcome of a test such as `PHP_VERSION_ID >= 80100`.
fn version_test(condition: &Expr) -> Option<bool> {
    let ExprKind::Binary(op, left, right) = &condition.kind else { return None };
    let is_version = |name: &GlobalName| name.global() == "PHP_VERSION_ID";
    let (left, right, compared) = match (&left.kind, &right.kind) {
        (ExprKind::Constant(name), &ExprKind::Int(number)) if is_version(name) => (VERSION_IDS.start, number, number),
        (&ExprKind::Int(number), ExprKind::Constant(name)) if is_version(name) => (number, VERSION_IDS.start, number),
        _ => return None,
    };
    match op {
        _ if VERSION_IDS.contains(&compared) => None,
        BinaryOp::Less | BinaryOp::LessOrEqual => Some(left < right),
        BinaryOp::Greater | BinaryOp::GreaterOrEqual => Some(left > right),
        _ => None,
    }
}

fn has_label(block: &[Stmt]) -> bool {
    let mut found = false;
    walk_block(block, &mut |node| {
        found |= matches!(node, Node::Stmt(Stmt { kind: StmtKind::Label(_), .. }));
        matches!(node, Node::Stmt(_))
    });
    found
}

/// PHP never has two ticks in a row, even where the first can be jumped over.
fn ends_in_tick(block: &[Stmt]) -> bool {
    block.last().is_some_and(|last| match &last.kind {
        StmtKind::If { then, otherwise, .. } => ends_in_tick(if otherwise.is_empty() { then } else { otherwise }),
        kind => matches!(kind, StmtKind::Tick(_)),
    })
}
