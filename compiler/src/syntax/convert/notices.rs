//! What PHP warns of as it compiles a file.

use php_ast::{self as ast, ExprKind as Parsed, NameKind, TypeHintKind};
use tine_diagnostics::Diagnostic;

use super::Converter;
use crate::syntax::shown;
use crate::syntax::tree::*;

const PUBLIC_MAGIC_METHODS: [&str; 13] = [
    "__get",
    "__set",
    "__isset",
    "__unset",
    "__call",
    "__callStatic",
    "__toString",
    "__debugInfo",
    "__serialize",
    "__unserialize",
    "__set_state",
    "__invoke",
    "__sleep",
];

impl Converter<'_> {
    pub(super) fn notice(&mut self, level: Level, message: impl Into<String>, span: ast::Span) {
        self.notices.push(Notice { level, message: message.into(), span: self.span(span) });
    }

    pub(super) fn source(&self, span: ast::Span) -> &str {
        self.text.source.get(span.start as usize..span.end as usize).unwrap_or_default()
    }

    /// `label` is the function as messages name it.
    pub(super) fn check_parameters(&mut self, label: &str, parameters: &[ast::Param]) {
        let last_required = parameters.iter().rposition(|it| it.default.is_none() && !it.variadic);
        for (index, parameter) in parameters.iter().enumerate() {
            let Some(default) = &parameter.default else { continue };
            let name = parameter.name.or_error();
            let is_null = match &default.kind {
                Parsed::Name(constant) => constant.join_parts().eq_ignore_ascii_case("null"),
                other => matches!(other, Parsed::Null),
            };
            let problem = if is_null && parameter.type_hint.as_ref().is_some_and(|hint| !allows_null(hint)) {
                format!(
                    "Implicitly marking parameter ${name} as nullable is deprecated, the explicit nullable type must \
                     be used instead"
                )
            } else if let Some(last) = last_required.filter(|&last| index < last) {
                format!(
                    "Optional parameter ${name} declared before required parameter ${} is implicitly treated as a \
                     required parameter",
                    parameters[last].name.or_error()
                )
            } else {
                continue;
            };
            self.notice(Level::Deprecated, format!("{label}: {problem}"), parameter.name.span);
        }
    }

    pub(super) fn check_method(&mut self, parsed: &ast::MethodDecl, modifiers: Modifiers) {
        let name = parsed.name.or_error();
        if modifiers.is_private() && modifiers.is_final && !name.eq_ignore_ascii_case("__construct") {
            let message = "Private methods cannot be final as they are never overridden by other classes";
            self.notice(Level::CompileWarning, message, parsed.name.span);
        }
        let is_magic = PUBLIC_MAGIC_METHODS.iter().chain(&["__wakeup"]).any(|magic| name.eq_ignore_ascii_case(magic));
        if is_magic && modifiers.visibility != Visibility::Public {
            let class = shown(self.class.as_deref().unwrap_or_default());
            let message = format!("The magic method {class}::{name}() must have public visibility");
            self.notice(Level::Warning, message, parsed.name.span);
        }
    }

    /// A class name in a type that looks like a built-in type.
    pub(super) fn check_type_name(&mut self, name: &ast::Name, is_imported: bool) {
        let written = name.join_parts();
        let meant = match &*written {
            _ if is_imported || name.kind() != NameKind::Unqualified => return,
            "boolean" => Some("bool"),
            "integer" => Some("int"),
            "double" => Some("float"),
            "resource" => None,
            _ => return,
        };
        let class = self.qualified(name);
        let or_import = if self.imports.namespace.name.is_empty() { "" } else { " or import the class with \"use\"" };
        let problem = match meant {
            Some(meant) => format!("will be interpreted as a class name. Did you mean \"{meant}\"?"),
            None => "is not a supported builtin type and will be interpreted as a class name.".to_owned(),
        };
        let message = format!("\"{written}\" {problem} Write \"\\{class}\"{or_import} to suppress this warning");
        self.notice(Level::CompileWarning, message, name.span());
    }

    pub(super) fn check_use(&mut self, declaration: &ast::UseDecl) {
        for item in declaration.uses.iter() {
            let name = item.name.join_parts();
            if self.imports.namespace.name.is_empty() && item.alias.is_none() && !name.contains('\\') {
                let message = format!("The use statement with non-compound name '{name}' has no effect");
                self.notice(Level::Warning, message, item.span);
            }
        }
    }

    /// PHP's scanner gives these, so they come before all others.
    pub(super) fn check_cast(&mut self, span: ast::Span) {
        let written = self.source(span).split(['(', ')']).nth(1).unwrap_or_default().trim().to_ascii_lowercase();
        let canonical = match &*written {
            "integer" => "int",
            "boolean" => "bool",
            "double" => "float",
            "binary" => "string",
            _ => return,
        };
        let message = format!("Non-canonical cast ({written}) is deprecated, use the ({canonical}) cast instead");
        self.scanner_notices.push(Notice { level: Level::Deprecated, message, span: self.span(span) });
    }

    /// `"${name}"`. PHP names the line of the variable before it, or else of the string's start.
    pub(super) fn check_interpolated(&mut self, part: &ast::Expr, previous: ast::Span) {
        let (before, own) = self.text.source.split_at(part.span.start as usize);
        let is_in_braces = before.ends_with('{') && own.starts_with('$') && !before.ends_with("${");
        if is_in_braces || !(own.starts_with("${") || before.ends_with("${")) {
            return;
        }
        let message = match part.kind {
            Parsed::VariableVariable(_) => {
                "Using ${expr} (variable variables) in strings is deprecated, use {${expr}} instead"
            }
            _ => "Using ${var} in strings is deprecated, use {$var} instead",
        };
        self.notice(Level::Deprecated, message, previous);
    }

    pub(super) fn check_case(&mut self, case: &ast::SwitchCase) {
        let start = case.value.as_ref().map_or(case.span.start, |value| value.span.end);
        let mut lexer = php_lexer::Lexer::new_at(&self.text.source, start as usize);
        loop {
            use php_lexer::TokenKind::{CloseTag, Colon, Eof, Semicolon};
            match lexer.next_token().kind {
                Colon | Eof => return,
                Semicolon | CloseTag => break,
                _ => {}
            }
        }
        let message = "Case statements followed by a semicolon (;) are deprecated, use a colon (:) instead";
        self.notice(Level::Deprecated, message, case.span);
    }

    pub(super) fn check_continue(&mut self, levels: u32, span: ast::Span) {
        if self.breakable.iter().nth_back(levels as usize - 1) != Some(&true) {
            return;
        }
        let count = if levels > 1 { format!(" {levels}") } else { String::new() };
        let mut message = format!("\"continue{count}\" targeting switch is equivalent to \"break{count}\"");
        self.warnings.push(Diagnostic::warning("continue-in-switch", &message).at(self.span(span).into()));
        if self.breakable.len() > levels as usize {
            message += &format!(". Did you mean to use \"continue {}\"?", levels + 1);
        }
        self.notice(Level::Warning, message, span);
    }
}

fn allows_null(hint: &ast::TypeHint) -> bool {
    match &hint.kind {
        TypeHintKind::Nullable(_) => true,
        TypeHintKind::Keyword(keyword, _) => matches!(keyword.as_str(), "null" | "mixed"),
        TypeHintKind::Union(parts) => parts.iter().any(allows_null),
        _ => false,
    }
}
