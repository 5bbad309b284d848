//! Functions, methods, closures and hooks, and the facts about their bodies.

use std::mem;
use std::rc::Rc;

use indexmap::IndexMap;
use php_ast as ast;

use super::Converter;
use crate::syntax::tree::*;

/// What is known of the body being converted.
#[derive(Default)]
pub(super) struct Body {
    pub facts: Facts,
    /// Whether each is written as a variable, and not only named to `compact`.
    variables: IndexMap<Name, bool, foldhash::fast::RandomState>,
    /// How the names of closures in it refer to it. `None` stands for the file.
    label: Option<String>,
}

impl Body {
    pub fn finish(self) -> Facts {
        Facts { variables: self.variables.into_keys().collect(), ..self.facts }
    }
}

/// The parts that all kinds of function have.
struct Header<'p, 'a, 's> {
    kind: FunctionKind,
    name: Name,
    modifiers: Modifiers,
    parameters: &'p [ast::Param<'a, 's>],
    return_hint: Option<&'p ast::TypeHint<'a, 's>>,
    returns_reference: bool,
    attributes: &'p [ast::Attribute<'a, 's>],
    span: ast::Span,
    /// What is on the line where it is said to start.
    anchor: ast::Span,
}

impl Converter<'_> {
    pub(super) fn variable(&mut self, name: &str) -> Name {
        let name = self.intern(name);
        if !is_superglobal(&name) {
            self.body.variables.insert(name.clone(), true);
        }
        name
    }

    /// Notes the calls of built-ins that look at their caller.
    pub(super) fn note_call(&mut self, name: &GlobalName, arguments: &[Argument]) {
        match &*name.global().to_ascii_lowercase() {
            "func_get_args" | "func_get_arg" | "func_num_args" => self.body.facts.uses_func_args = true,
            "extract" | "get_defined_vars" => self.body.facts.needs_symbol_table = true,
            "get_called_class" => self.body.facts.uses_class_scope = true,
            "compact" => {
                for argument in arguments {
                    match argument.value.as_literal_text() {
                        Some("this") => self.body.facts.uses_this = true,
                        Some(name) if is_superglobal(name) => {}
                        Some(name) => _ = self.body.variables.entry(name.into()).or_insert(false),
                        None => self.body.facts.needs_symbol_table = true,
                    }
                }
            }
            _ => {}
        }
    }

    /// Runs `convert` with a body of its own, and returns that too.
    pub(super) fn in_body<T>(&mut self, label: Option<String>, convert: impl FnOnce(&mut Self) -> T) -> (T, Body) {
        let outer = mem::replace(&mut self.body, Body { label, ..Body::default() });
        let loops = mem::take(&mut self.breakable);
        let converted = convert(self);
        self.breakable = loops;
        (converted, mem::replace(&mut self.body, outer))
    }

    fn build(&mut self, header: Header, body: impl FnOnce(&mut Self) -> Option<Block>) -> Function {
        let Header { kind, name, modifiers, returns_reference, span, .. } = header;
        let label = match (kind, &self.class) {
            (FunctionKind::Closure | FunctionKind::Arrow, _) => name.to_string(),
            (FunctionKind::Function, _) | (_, None) => format!("{name}()"),
            (_, Some(class)) => format!("{class}::{name}()"),
        };
        let id = self.next_id();
        // PHP's messages lose all that follows the name of an anonymous class.
        let shown = format!("{}()", crate::syntax::shown(label.strip_suffix("()").unwrap_or(&label)));
        let return_hint = self.hint(header.return_hint);
        if returns_reference && return_hint == Some(Kinds::VOID.into()) {
            let message = format!("{shown}: Returning by reference from a void function is deprecated");
            self.notice(Level::Deprecated, message, header.anchor);
        }
        self.check_parameters(&shown, header.parameters);
        let ((parameters, body), inner) =
            self.in_body(Some(label), |this| (this.parameters(header.parameters), body(this)));
        let implicit = inner.variables.iter().skip(parameters.len()).filter(|&(_, &is_written)| is_written);
        let captures = match kind {
            FunctionKind::Arrow => {
                implicit.map(|(name, _)| Capture { name: name.clone(), by_reference: false }).collect()
            }
            _ => Vec::new(),
        };
        Function {
            id,
            kind,
            name,
            modifiers,
            parameters,
            return_hint,
            returns_reference,
            captures,
            body,
            facts: inner.finish(),
            attributes: self.attributes(header.attributes),
            doc: None,
            span: self.span_on_line_of(span, header.anchor),
            end_line: self.end_line(span),
        }
    }

    fn parameters(&mut self, parsed: &[ast::Param]) -> Vec<Parameter> {
        let last_required = parsed.iter().rposition(|parameter| parameter.default.is_none() && !parameter.variadic);
        let convert = |(index, parsed): (usize, &ast::Param)| {
            let (mut hint, default) = (self.hint(parsed.type_hint.as_ref()), self.optional(parsed.default.as_ref()));
            if let (Some(hint), Some(Expr { kind: ExprKind::Null, .. })) = (&mut hint, &default)
                && hint.kinds != Kinds::MIXED
            {
                hint.kinds = (hint.kinds | Kinds::NULL) - Kinds::KPHP_NULL;
            }
            Parameter {
                name: self.variable(parsed.name.or_error()),
                hint,
                default: default.filter(|_| Some(index) > last_required),
                by_reference: parsed.by_ref,
                variadic: parsed.variadic,
                promoted: is_promoted(parsed),
                attributes: self.attributes(&parsed.attributes),
                span: self.span(parsed.span),
            }
        };
        parsed.iter().enumerate().map(convert).collect()
    }

    pub(super) fn attributes(&mut self, parsed: &[ast::Attribute]) -> Vec<Attribute> {
        let convert = |attribute: &ast::Attribute| Attribute {
            class: self.qualified(&attribute.name),
            arguments: self.arguments(&attribute.args),
            span: self.span(attribute.span),
        };
        parsed.iter().map(convert).collect()
    }

    pub(super) fn function(&mut self, parsed: &ast::FunctionDecl, span: ast::Span) -> Rc<Function> {
        let header = Header {
            kind: FunctionKind::Function,
            name: self.declared_name(parsed.name),
            modifiers: Modifiers::default(),
            parameters: &parsed.params,
            return_hint: parsed.return_type.as_ref(),
            returns_reference: parsed.by_ref,
            attributes: &parsed.attributes,
            span,
            anchor: parsed.name.span,
        };
        if header.name.eq_ignore_ascii_case("__autoload") {
            self.fail(
                "reserved-function",
                "__autoload() is no longer supported, use spl_autoload_register() instead",
                span,
            );
        } else if parsed.name.or_error().eq_ignore_ascii_case("assert") {
            let problem = "Defining a custom assert() function is not allowed, as the function has special semantics";
            self.fail("reserved-function", problem, span);
        }
        let function = self.build(header, |this| Some(this.block(&parsed.body.stmts)));
        self.documented(function, parsed.doc_comment.as_ref())
    }

    pub(super) fn method(&mut self, parsed: &ast::MethodDecl, span: ast::Span) -> Rc<Function> {
        let header = Header {
            kind: FunctionKind::Method,
            name: self.intern(parsed.name.or_error()),
            modifiers: Modifiers { is_abstract: parsed.body.is_none(), ..modifiers(&parsed.modifiers) },
            parameters: &parsed.params,
            return_hint: parsed.return_type.as_ref(),
            returns_reference: parsed.by_ref,
            attributes: &parsed.attributes,
            span,
            anchor: parsed.name.span,
        };
        self.check_method(parsed, header.modifiers);
        let mut method = self.build(header, |this| parsed.body.map(|body| this.block(&body.stmts)));
        if method.name.eq_ignore_ascii_case("__toString") {
            method.return_hint.get_or_insert(Kinds::STRING.into());
        }
        self.documented(method, parsed.doc_comment.as_ref())
    }

    pub(super) fn hook(&mut self, parsed: &ast::PropertyHook, property: &Name, hint: Option<&Hint>) -> Rc<Function> {
        let is_get = parsed.kind == ast::PropertyHookKind::Get;
        let is_abstract = matches!(parsed.body, ast::PropertyHookBody::Abstract);
        let header = Header {
            kind: FunctionKind::Hook(if is_get { HookKind::Get } else { HookKind::Set }),
            name: format!("${property}::{}", if is_get { "get" } else { "set" }).into(),
            modifiers: Modifiers { is_abstract, ..modifiers(&parsed.modifiers) },
            parameters: &parsed.params,
            return_hint: None,
            returns_reference: parsed.by_ref,
            attributes: &parsed.attributes,
            span: parsed.span,
            anchor: parsed.name_span,
        };
        let mut implicit = None;
        let mut hook = self.build(header, |this| {
            if !is_get && parsed.params.is_empty() {
                implicit = Some(Parameter::plain(this.variable("value"), hint.cloned(), this.span(parsed.span)));
            }
            match &parsed.body {
                ast::PropertyHookBody::Block(block) => Some(this.block(&block.stmts)),
                ast::PropertyHookBody::Expression(value) if is_get => Some(this.returning(value)),
                ast::PropertyHookBody::Expression(value) => Some(this.storing(value, property)),
                _ => None,
            }
        });
        hook.parameters.extend(implicit);
        hook.return_hint = hint.filter(|_| is_get).cloned();
        Rc::new(hook)
    }

    fn returning(&mut self, value: &ast::Expr) -> Block {
        vec![Stmt { kind: StmtKind::Return(Some(self.expr(value))), span: self.span(value.span) }]
    }

    fn storing(&mut self, value: &ast::Expr, property: &Name) -> Block {
        self.body.facts.uses_this = true;
        let span = self.span(value.span);
        let here = |kind| Expr { kind, span };
        let (object, name) = (Box::new(here(ExprKind::This)), Member::Name(property.clone()));
        let target = Box::new(here(ExprKind::Property { object, name, nullsafe: false }));
        vec![Stmt { kind: StmtKind::Expr(here(ExprKind::Assign { target, value: Box::new(self.expr(value)) })), span }]
    }

    pub(super) fn closure(&mut self, parsed: &ast::ClosureExpr, span: ast::Span) -> Rc<Function> {
        let header = Header {
            kind: FunctionKind::Closure,
            name: self.closure_name(span),
            modifiers: Modifiers { is_static: parsed.is_static, ..Modifiers::default() },
            parameters: &parsed.params,
            return_hint: parsed.return_type.as_ref(),
            returns_reference: parsed.by_ref,
            attributes: &parsed.attributes,
            span,
            anchor: span,
        };
        let mut captures = Vec::new();
        let closure = self.build(header, |this| {
            let capture = |used: &ast::ClosureUseVar| Capture {
                name: this.variable(used.name.or_error()),
                by_reference: used.by_ref,
            };
            captures = parsed.use_vars.iter().map(capture).collect();
            Some(this.block(&parsed.body.stmts))
        });
        self.enclose(Function { captures, ..closure })
    }

    pub(super) fn arrow_function(&mut self, parsed: &ast::ArrowFunctionExpr, span: ast::Span) -> Rc<Function> {
        let header = Header {
            kind: FunctionKind::Arrow,
            name: self.closure_name(span),
            modifiers: Modifiers { is_static: parsed.is_static, ..Modifiers::default() },
            parameters: &parsed.params,
            return_hint: parsed.return_type.as_ref(),
            returns_reference: parsed.by_ref,
            attributes: &parsed.attributes,
            span,
            anchor: span,
        };
        let mut arrow = self.build(header, |this| Some(this.returning(parsed.body)));
        if arrow.return_hint == Some(Kinds::NEVER.into())
            && let Some([Stmt { kind, .. }]) = arrow.body.as_deref_mut()
            && let StmtKind::Return(Some(value)) = kind
        {
            *kind = StmtKind::Expr(value.clone());
        }
        self.enclose(arrow)
    }

    fn closure_name(&self, span: ast::Span) -> Name {
        let label = self.body.label.as_deref().map_or_else(|| self.path.to_string_lossy(), Into::into);
        format!("{{closure:{label}:{}}}", self.line(span.start)).into()
    }

    /// Notes what a closure takes from the body around it.
    fn enclose(&mut self, closure: Function) -> Rc<Function> {
        self.body.facts.uses_this |= closure.facts.uses_this && !closure.modifiers.is_static;
        self.body.facts.uses_class_scope |= closure.facts.uses_class_scope;
        for capture in &closure.captures {
            self.variable(&capture.name);
        }
        Rc::new(closure)
    }
}

pub(super) fn is_promoted(parameter: &ast::Param) -> bool {
    !parameter.modifiers.is_empty() || !parameter.hooks.is_empty()
}

pub(super) fn modifiers(parsed: &ast::Modifiers) -> Modifiers {
    Modifiers {
        visibility: parsed.visibility.map(visibility).unwrap_or_default(),
        set_visibility: parsed.set_visibility.map(visibility),
        is_static: parsed.is_static,
        is_abstract: parsed.is_abstract,
        is_final: parsed.is_final,
        is_readonly: parsed.is_readonly,
    }
}

pub(super) fn visibility(parsed: ast::Visibility) -> Visibility {
    match parsed {
        ast::Visibility::Private => Visibility::Private,
        ast::Visibility::Protected => Visibility::Protected,
        _ => Visibility::Public,
    }
}
