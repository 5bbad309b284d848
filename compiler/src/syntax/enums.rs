//! The members that PHP gives every enum, written out as ordinary ones.

use std::rc::Rc;

use super::tree::*;

/// Adds `$name` and `cases()` and, to a backed enum, `$value`, `from()` and `tryFrom()`.
pub(super) fn add_members(class: &mut Class, mut next_id: impl FnMut() -> DeclarationId) {
    let writer = Writer { span: class.span };
    let cases: Vec<&ClassConstant> = class.constants.iter().map(Rc::as_ref).filter(|case| case.is_case).collect();

    let item =
        |case: &&ClassConstant| ArrayItem { key: None, value: writer.case(case), by_reference: false, spread: false };
    let all = ExprKind::Array(cases.iter().map(item).collect());
    class.properties.push(writer.property("name", Kinds::STRING));
    class.methods.push(writer.method(next_id(), "cases", None, Kinds::ARRAY, all));

    let Some(backing) = class.backing else { return };
    let from = writer.search(&cases, writer.refusal(&class.name, backing));
    let try_from = writer.search(&cases, ExprKind::Null);
    class.properties.push(writer.property("value", backing));
    class.methods.push(writer.method(next_id(), "from", Some(backing), Kinds::STATIC, from));
    class.methods.push(writer.method(next_id(), "tryFrom", Some(backing), Kinds::STATIC | Kinds::NULL, try_from));
}

struct Writer {
    span: Span,
}

impl Writer {
    fn expr(&self, kind: ExprKind) -> Expr {
        Expr { kind, span: self.span }
    }

    fn value(&self) -> Expr {
        self.expr(ExprKind::Variable("value".into()))
    }

    fn case(&self, case: &ClassConstant) -> Expr {
        let class = ClassRef::Name(ClassName::SelfClass, self.span);
        self.expr(ExprKind::ClassConstant { class, name: Member::Name(case.name.clone()) })
    }

    fn search(&self, cases: &[&ClassConstant], otherwise: ExprKind) -> ExprKind {
        let arm = |case: &&ClassConstant| MatchArm {
            conditions: Vec::from_iter(case.value.clone()),
            result: self.case(case),
        };
        let default = MatchArm { conditions: Vec::new(), result: self.expr(otherwise) };
        ExprKind::Match { subject: Box::new(self.value()), arms: cases.iter().map(arm).chain([default]).collect() }
    }

    fn refusal(&self, name: &str, backing: Kinds) -> ExprKind {
        let quote = if backing == Kinds::STRING { "\"" } else { "" };
        let text = |text: &str| self.expr(ExprKind::String(super::name_bytes(text).into()));
        let parts =
            vec![text(quote), self.value(), text(&format!("{quote} is not a valid backing value for enum {name}"))];
        let message = Argument { name: None, spread: false, value: self.expr(ExprKind::Interpolation(parts)) };
        let class = ClassRef::Name(ClassName::Named("ValueError".into()), self.span);
        ExprKind::Throw(Box::new(self.expr(ExprKind::New { class, arguments: vec![message] })))
    }

    fn property(&self, name: &str, kinds: Kinds) -> Rc<Property> {
        Rc::new(Property {
            name: name.into(),
            modifiers: Modifiers { is_readonly: true, ..Modifiers::default() },
            hint: Some(kinds.into()),
            default: None,
            promoted: false,
            get: None,
            set: None,
            is_virtual: false,
            attributes: Vec::new(),
            doc: None,
            span: self.span,
        })
    }

    fn method(
        &self,
        id: DeclarationId,
        name: &str,
        takes: Option<Kinds>,
        gives: Kinds,
        result: ExprKind,
    ) -> Rc<Function> {
        let parameters =
            Vec::from_iter(takes.map(|kinds| Parameter::plain("value".into(), Some(kinds.into()), self.span)));
        let variables = parameters.iter().map(|parameter| parameter.name.clone()).collect();
        Rc::new(Function {
            id,
            kind: FunctionKind::Method,
            name: name.into(),
            modifiers: Modifiers { is_static: true, ..Modifiers::default() },
            parameters,
            return_hint: Some(gives.into()),
            returns_reference: false,
            captures: Vec::new(),
            body: Some(vec![Stmt { kind: StmtKind::Return(Some(self.expr(result))), span: self.span }]),
            facts: Facts { uses_class_scope: true, variables, ..Facts::default() },
            attributes: Vec::new(),
            doc: None,
            span: self.span,
            end_line: self.span.line,
        })
    }
}

impl Parameter {
    /// A required parameter, passed by value.
    pub(super) fn plain(name: Name, hint: Option<Hint>, span: Span) -> Self {
        let (by_reference, variadic, promoted) = (false, false, false);
        Self { name, hint, default: None, by_reference, variadic, promoted, attributes: Vec::new(), span }
    }
}
