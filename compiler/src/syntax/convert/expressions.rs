use php_ast::{self as ast, ExprKind as Parsed};

use super::Converter;
use crate::syntax::name_bytes;
use crate::syntax::tree::*;

impl Converter<'_> {
    pub(super) fn expr(&mut self, parsed: &ast::Expr) -> Expr {
        let mut nullsafe = false;
        let expr = self.link(parsed, &mut nullsafe);
        if nullsafe { Expr { span: expr.span, kind: ExprKind::NullsafeChain(Box::new(expr)) } } else { expr }
    }

    pub(super) fn exprs(&mut self, parsed: &[ast::Expr]) -> Vec<Expr> {
        parsed.iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn optional(&mut self, parsed: Option<&ast::Expr>) -> Option<Expr> {
        parsed.map(|expr| self.expr(expr))
    }

    fn boxed(&mut self, parsed: &ast::Expr) -> Box<Expr> {
        Box::new(self.expr(parsed))
    }

    /// Converts what may be part of a chain, and sets `nullsafe` if that part has a `?->`.
    /// Parentheses do not end a chain.
    fn link(&mut self, parsed: &ast::Expr, nullsafe: &mut bool) -> Expr {
        if let Parsed::Parenthesized(inner) = parsed.kind {
            return self.link(inner, nullsafe);
        }
        let kind = self.nested(1, parsed.span, |this| this.access(parsed, nullsafe)).unwrap_or(ExprKind::Null);
        let span = match (&parsed.kind, &kind) {
            (Parsed::MethodCall(call) | Parsed::NullsafeMethodCall(call), _) => {
                self.span_on_line_of(parsed.span, call.method.span)
            }
            (Parsed::StaticMethodCall(call), _) => self.span_on_line_of(parsed.span, call.method.span),
            (Parsed::PropertyAccess(access) | Parsed::NullsafePropertyAccess(access), _) => {
                self.span_on_line_of(parsed.span, access.property.span)
            }
            (_, ExprKind::Index { index: Some(last), .. }) => Span { line: last.span.line, ..self.span(parsed.span) },
            (_, ExprKind::Array(items)) if let Some(first) = items.first() => {
                Span { line: first.key.as_ref().unwrap_or(&first.value).span.line, ..self.span(parsed.span) }
            }
            _ => self.span(parsed.span),
        };
        Expr { kind, span }
    }

    /// The expressions that continue a chain.
    fn access(&mut self, parsed: &ast::Expr, chain: &mut bool) -> ExprKind {
        let nullsafe = matches!(parsed.kind, Parsed::NullsafePropertyAccess(_) | Parsed::NullsafeMethodCall(_));
        *chain |= nullsafe;
        match &parsed.kind {
            Parsed::ArrayAccess(access) => ExprKind::Index {
                base: Box::new(self.link(access.array, chain)),
                index: self.optional(access.index).map(Box::new),
            },
            Parsed::PropertyAccess(access) | Parsed::NullsafePropertyAccess(access) => {
                let object = Box::new(self.link(access.object, chain));
                ExprKind::Property { object, name: self.member(access.property), nullsafe }
            }
            Parsed::MethodCall(call) | Parsed::NullsafeMethodCall(call) => {
                let object = Box::new(self.link(call.object, chain));
                let callee = Callee::Method { object, name: self.member(call.method), nullsafe };
                ExprKind::Call { callee, arguments: self.arguments(&call.args) }
            }
            Parsed::StaticPropertyAccess(access) => ExprKind::StaticProperty {
                class: self.class_link(access.class, chain),
                name: self.member(access.member),
            },
            Parsed::StaticPropertyAccessDynamic { class, member } => {
                let name = if let Parsed::VariableVariable(name) = member.kind { name } else { member };
                ExprKind::StaticProperty { class: self.class_link(class, chain), name: self.member(name) }
            }
            Parsed::StaticMethodCall(call) => self.static_call(call.class, call.method, &call.args, chain),
            Parsed::StaticMethodCallDynamic(call) => self.static_call(call.class, call.method, &call.args, chain),
            _ => self.operation(parsed),
        }
    }

    fn operation(&mut self, parsed: &ast::Expr) -> ExprKind {
        let span = parsed.span;
        match &parsed.kind {
            Parsed::Null => ExprKind::Null,
            Parsed::Bool(value) => ExprKind::Bool(*value),
            Parsed::Int(value) => ExprKind::Int(*value),
            Parsed::Float(value) => ExprKind::Float(overflowed_integer(self.source(span)).unwrap_or(*value)),
            Parsed::String(literal) => ExprKind::String(self.bytes(literal)),
            Parsed::Nowdoc { value, .. } => ExprKind::String(self.bytes(value.as_bytes())),
            Parsed::InterpolatedString(parts) | Parsed::Heredoc { parts, .. } => self.interpolation(parts, span),
            Parsed::ShellExec(parts) => {
                self.notice(
                    Level::Deprecated,
                    "The backtick (`) operator is deprecated, use shell_exec() instead",
                    span,
                );
                let value = Expr { kind: self.interpolation(parts, span), span: self.span(span) };
                let callee = Callee::Function(GlobalName { name: "shell_exec".into(), fallback: None });
                ExprKind::Call { callee, arguments: vec![Argument { name: None, spread: false, value }] }
            }
            Parsed::Array(items) => ExprKind::Array(items.iter().map(|item| self.array_item(item)).collect()),
            Parsed::Name(name) => self.constant(name),
            Parsed::MagicConst(magic) => self.magic(*magic, span),
            Parsed::Variable(name) if name.as_str() == "this" => {
                self.body.facts.uses_this = true;
                ExprKind::This
            }
            Parsed::Variable(name) => ExprKind::Variable(self.variable(name)),
            Parsed::VariableVariable(name) => {
                self.body.facts.needs_symbol_table = true;
                ExprKind::DynamicVariable(self.boxed(name))
            }
            Parsed::ClassConstAccess(access) => match (self.class_ref(access.class), self.member(access.member)) {
                (class, Member::Name(name)) if name.eq_ignore_ascii_case("class") => match class {
                    ClassRef::Name(ClassName::Named(name), _) => ExprKind::String(name_bytes(&name).into()),
                    class => ExprKind::ClassNameOf(class),
                },
                (class, name) => ExprKind::ClassConstant { class, name },
            },
            Parsed::ClassConstAccessDynamic { class, member } => {
                ExprKind::ClassConstant { class: self.class_ref(class), name: Member::Dynamic(self.boxed(member)) }
            }
            Parsed::FunctionCall(call) => {
                let (callee, mut arguments) = (self.function_callee(call.name), self.arguments(&call.args));
                if let Callee::Function(name) = &callee {
                    self.note_call(name, &arguments);
                    if let [only @ Argument { spread: false, .. }] = &*arguments
                        && name.global().eq_ignore_ascii_case("assert")
                        && self.error.is_none()
                    {
                        let kind = ExprKind::String(name_bytes(&self.assertion_text(&call.args)).into());
                        let name = only.name.as_ref().map(|_| "description".into());
                        arguments.push(Argument { name, spread: false, value: Expr { kind, span: self.span(span) } });
                    }
                }
                ExprKind::Call { callee, arguments }
            }
            Parsed::CallableCreate(create) => self.first_class_callable(&create.kind, span),
            Parsed::New(new) => match new.class.kind {
                Parsed::AnonymousClass(class) => {
                    let arguments = self.arguments(&new.args);
                    ExprKind::NewAnonymous { class: self.class(class, new.class.span), arguments }
                }
                _ => ExprKind::New { class: self.class_ref(new.class), arguments: self.arguments(&new.args) },
            },
            Parsed::Closure(closure) => ExprKind::Closure(self.closure(closure, span)),
            Parsed::ArrowFunction(arrow) => ExprKind::Closure(self.arrow_function(arrow, span)),
            Parsed::Clone(object) => ExprKind::Clone { object: self.boxed(object), properties: None },
            Parsed::CloneWith(object, with) => {
                ExprKind::Clone { object: self.boxed(object), properties: Some(self.boxed(with)) }
            }
            Parsed::Assign(assign) => self.assignment(assign, span),
            Parsed::Binary(binary) => self.binary(binary, span),
            Parsed::UnaryPrefix(unary) => self.prefix(unary, span),
            Parsed::UnaryPostfix(unary) => {
                let increment = unary.op == ast::UnaryPostfixOp::PostIncrement;
                ExprKind::Step { target: self.boxed(unary.operand), increment, prefix: false }
            }
            Parsed::NullCoalesce(pair) => ExprKind::Coalesce(self.boxed(pair.left), self.boxed(pair.right)),
            Parsed::Ternary(ternary) => ExprKind::Ternary {
                condition: self.boxed(ternary.condition),
                then: self.optional(ternary.then_expr).map(Box::new),
                otherwise: self.boxed(ternary.else_expr),
            },
            Parsed::Match(parsed) => ExprKind::Match {
                subject: self.boxed(parsed.subject),
                arms: parsed.arms.iter().map(|arm| self.match_arm(arm)).collect(),
            },
            Parsed::Cast(kind, value) => ExprKind::Cast(self.cast(*kind, span), self.boxed(value)),
            Parsed::Isset(operands) => self
                .nested(operands.len() as u32, span, |this| this.isset(operands))
                .flatten()
                .unwrap_or(ExprKind::Null),
            Parsed::Empty(value) => ExprKind::Empty(self.boxed(value)),
            Parsed::ErrorSuppress(value) => ExprKind::Silence(self.boxed(value)),
            Parsed::Print(value) => ExprKind::Print(self.boxed(value)),
            Parsed::Exit(status) => ExprKind::Exit(self.optional(*status).map(Box::new)),
            Parsed::Throw(value) => ExprKind::Throw(self.boxed(value)),
            Parsed::Include(kind, path) => {
                use ast::IncludeKind::{IncludeOnce, Require, RequireOnce};
                self.body.facts.needs_symbol_table = true;
                let (required, once) =
                    (matches!(kind, Require | RequireOnce), matches!(kind, IncludeOnce | RequireOnce));
                ExprKind::Include { path: self.boxed(path), required, once }
            }
            Parsed::Eval(code) => {
                self.body.facts.needs_symbol_table = true;
                ExprKind::Eval(self.boxed(code))
            }
            Parsed::Yield(parsed) => {
                self.body.facts.is_generator = true;
                match (self.optional(parsed.key).map(Box::new), self.optional(parsed.value).map(Box::new)) {
                    (_, Some(source)) if parsed.is_from => ExprKind::YieldFrom(source),
                    (key, value) => ExprKind::Yield { key, value },
                }
            }
            _ => self.unsupported(span, ExprKind::Null),
        }
    }

    /// The target of an assignment or of `foreach`, where an array is a `List`.
    pub(super) fn target(&mut self, parsed: &ast::Expr) -> Expr {
        let Parsed::Array(items) = &parsed.kind else { return self.expr(parsed) };
        let items = items.iter().map(|item| {
            (!matches!(item.value().kind, Parsed::Omit)).then(|| {
                let (key, target) = (self.optional(item.key.as_ref()), self.target(item.value()));
                ListItem { key, by_reference: item.is_by_ref() || holds_reference(&target), target }
            })
        });
        Expr { kind: ExprKind::List(items.collect()), span: self.span(parsed.span) }
    }

    fn interpolation(&mut self, parsed: &[ast::StringPart], span: ast::Span) -> ExprKind {
        let mut parts = Vec::new();
        let mut text = Vec::new();
        let mut previous = span;
        let literal = |this: &Self, text: &mut Vec<u8>| ExprKind::String(this.bytes(&std::mem::take(text)));
        for part in parsed {
            match part {
                ast::StringPart::Literal(bytes) => text.extend_from_slice(bytes),
                ast::StringPart::Expr(expr) => {
                    if !text.is_empty() {
                        parts.push(Expr { kind: literal(self, &mut text), span: self.span(span) });
                    }
                    self.check_interpolated(expr, std::mem::replace(&mut previous, expr.span));
                    parts.push(self.expr(expr));
                }
                _ => self.unsupported(span, ()),
            }
        }
        if parts.is_empty() {
            return literal(self, &mut text);
        }
        if !text.is_empty() {
            parts.push(Expr { kind: literal(self, &mut text), span: self.span(span) });
        }
        ExprKind::Interpolation(parts)
    }

    fn array_item(&mut self, item: &ast::ArrayElement) -> ArrayItem {
        let (key, value) = (self.optional(item.key.as_ref()), self.expr(item.value()));
        ArrayItem { key, value, by_reference: item.is_by_ref(), spread: item.is_spread() }
    }

    fn match_arm(&mut self, arm: &ast::MatchArm) -> MatchArm {
        MatchArm { conditions: self.exprs(arm.conditions.as_deref().unwrap_or_default()), result: self.expr(&arm.body) }
    }

    fn isset(&mut self, operands: &[ast::Expr]) -> Option<ExprKind> {
        let test = |operand: Expr| Expr { span: operand.span, kind: ExprKind::Isset(Box::new(operand)) };
        let both = |left: Expr, right| Expr { span: left.span, kind: ExprKind::And(Box::new(left), Box::new(right)) };
        self.exprs(operands).into_iter().map(test).reduce(both).map(|all| all.kind)
    }

    fn constant(&mut self, name: &ast::Name) -> ExprKind {
        let name = self.constant_name(name);
        match (name.global(), self.halt_offset) {
            (word, _) if word.eq_ignore_ascii_case("null") => ExprKind::Null,
            (word, _) if word.eq_ignore_ascii_case("true") => ExprKind::Bool(true),
            (word, _) if word.eq_ignore_ascii_case("false") => ExprKind::Bool(false),
            ("__COMPILER_HALT_OFFSET__", Some(offset)) => ExprKind::Int(offset as i64),
            _ => ExprKind::Constant(name),
        }
    }

    fn magic(&mut self, magic: ast::MagicConstKind, span: ast::Span) -> ExprKind {
        use ast::MagicConstKind::*;
        match magic {
            Line => ExprKind::Int(self.line(span.start).into()),
            File => Self::path_literal(self.path),
            Dir => Self::path_literal(self.path.parent().unwrap_or(self.path)),
            Namespace => ExprKind::String(self.bytes(self.imports.namespace.name.as_bytes())),
            Class => ExprKind::Magic(Magic::Class),
            Trait => ExprKind::Magic(Magic::Trait),
            Function => ExprKind::Magic(Magic::Function),
            Method => ExprKind::Magic(Magic::Method),
            Property => ExprKind::Magic(Magic::Property),
            _ => self.unsupported(span, ExprKind::Null),
        }
    }

    fn member(&mut self, parsed: &ast::Expr) -> Member {
        match &parsed.kind {
            Parsed::Identifier(name) => Member::Name(self.intern(name)),
            _ => Member::Dynamic(self.boxed(parsed)),
        }
    }

    fn class_ref(&mut self, parsed: &ast::Expr) -> ClassRef {
        let Parsed::Name(name) = &parsed.kind else { return ClassRef::Dynamic(self.boxed(parsed)) };
        let name = self.class_name(name);
        self.body.facts.uses_class_scope |= !matches!(name, ClassName::Named(_));
        ClassRef::Name(name, self.span(parsed.span))
    }

    fn class_link(&mut self, parsed: &ast::Expr, chain: &mut bool) -> ClassRef {
        match parsed.kind {
            Parsed::Name(_) => self.class_ref(parsed),
            _ => ClassRef::Dynamic(Box::new(self.link(parsed, chain))),
        }
    }

    pub(super) fn arguments(&mut self, parsed: &[ast::Arg]) -> Vec<Argument> {
        let mut convert = |argument: &ast::Arg| {
            let Some(value) = self.optional(argument.value()) else { return self.unsupported(argument.span, None) };
            let name = argument.name.as_ref().map(|name| self.intern(&name.join_parts()));
            Some(Argument { name, spread: argument.is_spread(), value })
        };
        parsed.iter().filter_map(&mut convert).collect()
    }

    fn function_callee(&mut self, parsed: &ast::Expr) -> Callee {
        match &parsed.kind {
            Parsed::Name(name) => Callee::Function(self.function_name(name)),
            // The parser reads `A::class()` as a call of the name.
            Parsed::ClassConstAccess(access) => {
                Callee::Static { class: self.class_ref(access.class), name: self.member(access.member) }
            }
            _ => Callee::Value(self.boxed(parsed)),
        }
    }

    fn static_call(&mut self, class: &ast::Expr, method: &ast::Expr, args: &[ast::Arg], chain: &mut bool) -> ExprKind {
        let is_bare_property = matches!(class.kind, Parsed::StaticPropertyAccess(_));
        let (class, name) = (self.class_link(class, chain), self.member(method));
        let hook = if is_bare_property { parent_hook(&class, &name) } else { None };
        self.body.facts.uses_this |= hook.is_some();
        ExprKind::Call { callee: hook.unwrap_or(Callee::Static { class, name }), arguments: self.arguments(args) }
    }

    fn first_class_callable(&mut self, parsed: &ast::CallableCreateKind, span: ast::Span) -> ExprKind {
        ExprKind::FirstClassCallable(match parsed {
            ast::CallableCreateKind::Function(function) => self.function_callee(function),
            ast::CallableCreateKind::Method { object, method } => {
                Callee::Method { object: self.boxed(object), name: self.member(method), nullsafe: false }
            }
            ast::CallableCreateKind::StaticMethod { class, method } => {
                Callee::Static { class: self.class_ref(class), name: self.member(method) }
            }
            _ => return self.unsupported(span, ExprKind::Null),
        })
    }

    fn assignment(&mut self, assign: &ast::AssignExpr, span: ast::Span) -> ExprKind {
        use ast::AssignOp as Op;
        let (target, value) = (Box::new(self.target(assign.target)), self.boxed(assign.value));
        let op = match assign.op {
            Op::Assign if assign.by_ref => return ExprKind::AssignReference { target, source: value },
            Op::Assign => return ExprKind::Assign { target, value },
            Op::Coalesce => return ExprKind::CoalesceAssign { target, value },
            Op::Plus => BinaryOp::Add,
            Op::Minus => BinaryOp::Sub,
            Op::Mul => BinaryOp::Mul,
            Op::Div => BinaryOp::Div,
            Op::Mod => BinaryOp::Mod,
            Op::Pow => BinaryOp::Pow,
            Op::Concat => BinaryOp::Concat,
            Op::BitwiseAnd => BinaryOp::BitAnd,
            Op::BitwiseOr => BinaryOp::BitOr,
            Op::BitwiseXor => BinaryOp::BitXor,
            Op::ShiftLeft => BinaryOp::ShiftLeft,
            Op::ShiftRight => BinaryOp::ShiftRight,
            _ => return self.unsupported(span, ExprKind::Null),
        };
        ExprKind::CompoundAssign { op, target, value }
    }

    fn binary(&mut self, binary: &ast::BinaryExpr, span: ast::Span) -> ExprKind {
        use ast::BinaryOp as Op;
        let left = self.boxed(binary.left);
        if binary.op == Op::Instanceof {
            return ExprKind::InstanceOf { value: left, class: self.class_ref(binary.right) };
        }
        let right = self.boxed(binary.right);
        let op = match binary.op {
            Op::BooleanAnd | Op::LogicalAnd => return ExprKind::And(left, right),
            Op::BooleanOr | Op::LogicalOr => return ExprKind::Or(left, right),
            Op::Pipe => return ExprKind::Pipe { value: left, callable: right },
            Op::LogicalXor => BinaryOp::Xor,
            Op::Add => BinaryOp::Add,
            Op::Sub => BinaryOp::Sub,
            Op::Mul => BinaryOp::Mul,
            Op::Div => BinaryOp::Div,
            Op::Mod => BinaryOp::Mod,
            Op::Pow => BinaryOp::Pow,
            Op::Concat => BinaryOp::Concat,
            Op::BitwiseAnd => BinaryOp::BitAnd,
            Op::BitwiseOr => BinaryOp::BitOr,
            Op::BitwiseXor => BinaryOp::BitXor,
            Op::ShiftLeft => BinaryOp::ShiftLeft,
            Op::ShiftRight => BinaryOp::ShiftRight,
            Op::Equal => BinaryOp::Equal,
            Op::NotEqual => BinaryOp::NotEqual,
            Op::Identical => BinaryOp::Identical,
            Op::NotIdentical => BinaryOp::NotIdentical,
            Op::Less => BinaryOp::Less,
            Op::LessOrEqual => BinaryOp::LessOrEqual,
            Op::Greater => BinaryOp::Greater,
            Op::GreaterOrEqual => BinaryOp::GreaterOrEqual,
            Op::Spaceship => BinaryOp::Spaceship,
            _ => return self.unsupported(span, ExprKind::Null),
        };
        ExprKind::Binary(op, left, right)
    }

    fn prefix(&mut self, unary: &ast::UnaryPrefixExpr, span: ast::Span) -> ExprKind {
        use ast::UnaryPrefixOp as Op;
        let operand = self.boxed(unary.operand);
        match (unary.op, &operand.kind) {
            (Op::Negate, &ExprKind::Int(value)) if value != i64::MIN => ExprKind::Int(-value),
            (Op::Negate, &ExprKind::Float(value)) => ExprKind::Float(-value),
            (Op::Negate, _) => ExprKind::Unary(UnaryOp::Minus, operand),
            (Op::Plus, _) => ExprKind::Unary(UnaryOp::Plus, operand),
            (Op::BooleanNot, _) => ExprKind::Unary(UnaryOp::Not, operand),
            (Op::BitwiseNot, _) => ExprKind::Unary(UnaryOp::BitNot, operand),
            (Op::PreIncrement, _) => ExprKind::Step { target: operand, increment: true, prefix: true },
            (Op::PreDecrement, _) => ExprKind::Step { target: operand, increment: false, prefix: true },
            _ => self.unsupported(span, ExprKind::Null),
        }
    }

    fn cast(&mut self, kind: ast::CastKind, span: ast::Span) -> Cast {
        self.check_cast(span);
        match kind {
            ast::CastKind::Bool => Cast::Bool,
            ast::CastKind::Int => Cast::Int,
            ast::CastKind::Float => Cast::Float,
            ast::CastKind::String => Cast::String,
            ast::CastKind::Array => Cast::Array,
            ast::CastKind::Object => Cast::Object,
            ast::CastKind::Void => Cast::Void,
            _ => self.unsupported(span, Cast::Void),
        }
    }
}

/// A hexadecimal, octal or binary literal that is too large for an integer. PHP rounds after each digit, and adds
/// an octal or binary digit as its character's code, from which it then takes that of `0`.
fn overflowed_integer(literal: &str) -> Option<f64> {
    let literal = literal.replace('_', "").to_ascii_lowercase();
    let (radix, digits) = [(16, "0x"), (2, "0b"), (8, "0o"), (8, "0")]
        .into_iter()
        .find_map(|(radix, prefix)| Some((radix, literal.strip_prefix(prefix)?)))?;
    let zero = if radix == 16 { 0 } else { u32::from('0') };
    digits.chars().try_fold(0.0, |value, digit| {
        Some(value * f64::from(radix) + f64::from(digit.to_digit(radix)? + zero) - f64::from(zero))
    })
}

pub(super) fn holds_reference(target: &Expr) -> bool {
    matches!(&target.kind, ExprKind::List(items) if items.iter().flatten().any(|item| item.by_reference))
}

fn parent_hook(class: &ClassRef, method: &Member) -> Option<Callee> {
    let (ClassRef::Dynamic(class), Member::Name(method)) = (class, method) else { return None };
    let ExprKind::StaticProperty { class: ClassRef::Name(ClassName::Parent, _), name: Member::Name(name) } =
        &class.kind
    else {
        return None;
    };
    let hooks = [("get", HookKind::Get), ("set", HookKind::Set)];
    let (_, hook) = hooks.into_iter().find(|(keyword, _)| method.eq_ignore_ascii_case(keyword))?;
    Some(Callee::ParentHook { property: name.clone(), hook })
}
