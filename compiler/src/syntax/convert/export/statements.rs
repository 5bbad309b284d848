//! The bodies of closures and anonymous classes, as PHP prints them.

use php_ast::{self as ast, ClassMemberKind as Member, StmtKind as Parsed};

use super::{Exporter, list, mark};

impl Exporter<'_, '_> {
    pub(super) fn statements(&self, statements: &[ast::Stmt]) -> String {
        format!("{{\n{}{}}}", self.inner().lines(statements), self.margin())
    }

    fn inner(&self) -> Self {
        Exporter { indent: self.indent + 1, ..*self }
    }

    fn margin(&self) -> String {
        "    ".repeat(self.indent)
    }

    fn body(&self, statement: &ast::Stmt) -> String {
        self.statements(std::slice::from_ref(statement))
    }

    fn lines(&self, statements: &[ast::Stmt]) -> String {
        let line = |text: String| format!("{}{text}\n", self.margin());
        let each = |all: &[ast::Expr], lead: &str, end: &str| -> String {
            all.iter().map(|it| line(format!("{lead}{}{end};", self.whole(it)))).collect()
        };
        let lines = |statement: &ast::Stmt| match &statement.kind {
            Parsed::Block(block) => self.lines(&block.stmts),
            Parsed::Nop => String::new(),
            Parsed::Echo(values) => each(values, "echo ", ""),
            Parsed::Unset(places) => each(places, "unset(", ")"),
            Parsed::Global(variables) => each(variables, "global ", ""),
            Parsed::StaticVar(all) => all
                .iter()
                .map(|it| line(format!("static ${}{};", it.name.or_error(), self.default(&it.default))))
                .collect(),
            _ => line(self.statement(statement)),
        };
        statements.iter().map(lines).collect()
    }

    fn default(&self, value: &Option<ast::Expr>) -> String {
        value.as_ref().map(|value| format!(" = {}", self.whole(value))).unwrap_or_default()
    }

    fn statement(&self, statement: &ast::Stmt) -> String {
        let leaving = |word: &str, value: Option<&ast::Expr>| {
            format!("{word}{};", value.map(|value| format!(" {}", self.whole(value))).unwrap_or_default())
        };
        match &statement.kind {
            Parsed::Expression(expr) => self.whole(expr) + ";",
            Parsed::Return(value) => leaving("return", *value),
            Parsed::Break(levels) => leaving("break", *levels),
            Parsed::Continue(levels) => leaving("continue", *levels),
            Parsed::Throw(value) => leaving("throw", Some(value)),
            Parsed::If(it) => self.conditional(it),
            Parsed::While(it) => format!("while ({}) {}", self.whole(&it.condition), self.body(it.body)),
            Parsed::DoWhile(it) => format!("do {} while ({});", self.body(it.body), self.whole(&it.condition)),
            Parsed::For(it) => {
                let part =
                    |all: &[ast::Expr]| format!("{}{}", mark(!all.is_empty(), " "), list(all, |it| self.whole(it)));
                let first = list(&it.init, |it| self.whole(it));
                format!("for ({first};{};{}) {}", part(&it.condition), part(&it.update), self.body(it.body))
            }
            Parsed::Foreach(it) => {
                let key = it.key.as_ref().map(|key| self.whole(key) + " => ").unwrap_or_default();
                let (subject, value) = (self.whole(&it.expr), self.whole(&it.value));
                format!("foreach ({subject} as {key}{}{value}) {}", mark(it.by_ref, "&"), self.body(it.body))
            }
            Parsed::Switch(it) => {
                let case = |inner: &Self, case: &ast::SwitchCase| {
                    let label = case.value.as_ref().map_or("default".into(), |it| format!("case {}", inner.whole(it)));
                    format!("{label}:\n{}", inner.inner().lines(&case.body)).trim_end().to_owned()
                };
                format!("switch ({}) {}", self.whole(&it.expr), self.block(&it.body.cases, case))
            }
            Parsed::TryCatch(it) => {
                let mut text = format!("try {}", self.statements(&it.body.stmts));
                for catch in it.catches.iter() {
                    let classes: Vec<String> = catch.types.iter().map(|it| self.written(it.span())).collect();
                    let variable = catch.var.map(|it| format!(" ${}", it.or_error())).unwrap_or_default();
                    text += &format!(" catch ({}{variable}) {}", classes.join("|"), self.statements(&catch.body.stmts));
                }
                text + &it.finally.map(|it| format!(" finally {}", self.statements(&it.stmts))).unwrap_or_default()
            }
            _ => self.written(statement.span),
        }
    }

    fn conditional(&self, it: &ast::IfStmt) -> String {
        let mut text = format!("if ({}) {}", self.whole(&it.condition), self.body(it.then_branch));
        for branch in it.elseif_branches.iter() {
            text += &format!(" elseif ({}) {}", self.whole(&branch.condition), self.body(&branch.body));
        }
        match it.else_branch {
            Some(ast::Stmt { kind: Parsed::If(next), .. }) => format!("{text} else {}", self.conditional(next)),
            Some(otherwise) => format!("{text} else {}", self.body(otherwise)),
            None => text,
        }
    }

    /// What follows `new class(...)`.
    pub(super) fn class(&self, class: &ast::ClassDecl) -> String {
        let parent =
            class.extends.as_ref().map(|it| format!(" extends {}", self.written(it.span()))).unwrap_or_default();
        let interfaces = list(&class.implements, |it| self.written(it.span()));
        let body = self.block(&class.body.members, Self::class_member);
        format!("{parent}{}{interfaces} {body}", mark(!interfaces.is_empty(), " implements "))
    }

    fn class_member(&self, member: &ast::ClassMember) -> String {
        let hint = |hint: Option<&ast::TypeHint>| hint.map(|it| self.written(it.span) + " ").unwrap_or_default();
        match &member.kind {
            Member::ClassConst(it) => {
                let (lead, hint, value) = (modifiers(&it.modifiers), hint(it.type_hint), self.whole(&it.value));
                format!("{lead}const {hint}{} = {value};", it.name.or_error())
            }
            Member::Property(it) if it.hooks.is_empty() => {
                let (lead, hint) = (modifiers(&it.modifiers), hint(it.type_hint.as_ref()));
                format!("{lead}{hint}${}{};", it.name.or_error(), self.default(&it.default))
            }
            Member::Method(it) if let Some(body) = it.body => format!(
                "{}function {}{}({}){} {}\n",
                modifiers(&it.modifiers),
                mark(it.by_ref, "&"),
                it.name.or_error(),
                self.parameters(&it.params),
                self.result(it.return_type.as_ref()),
                self.statements(&body.stmts)
            ),
            _ => self.written(member.span),
        }
    }
}

fn modifiers(all: &ast::Modifiers) -> String {
    let visibility = all.visibility.map_or("public".into(), |it| format!("{it:?}").to_ascii_lowercase());
    let others = [(all.is_static, "static "), (all.is_final, "final "), (all.is_readonly, "readonly ")];
    format!("{visibility} {}", others.map(|(is_given, word)| mark(is_given, word)).concat())
}
