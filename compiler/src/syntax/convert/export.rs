//! Code as PHP prints it in the message of a failed `assert`.

mod statements;

use php_ast::{self as ast, ExprKind as Parsed};

use super::Converter;
use crate::syntax::text::with_stand_ins;

/// How tightly operators bind. An operand that binds less tightly than its place asks gets parentheses.
const ASSIGNMENT: u32 = 90;
const TERNARY: u32 = 100;
const COALESCE: u32 = 110;
const AND: u32 = 130;
const UNARY: u32 = 240;
const ACCESS: u32 = 260;

/// The operator, how tightly it binds, and what it adds to that for its left and its right operand.
fn operator(op: ast::BinaryOp) -> Option<(&'static str, u32, u32, u32)> {
    use ast::BinaryOp::*;
    let (left, none) = (|text, level| (text, level, 0, 1), |text, level| (text, level, 1, 1));
    Some(match op {
        LogicalXor => left("xor", 40),
        BooleanOr | LogicalOr => left("||", 120),
        BooleanAnd | LogicalAnd => left("&&", AND),
        BitwiseOr => left("|", 140),
        BitwiseXor => left("^", 150),
        BitwiseAnd => left("&", 160),
        Equal => none("==", 170),
        NotEqual => none("!=", 170),
        Identical => none("===", 170),
        NotIdentical => none("!==", 170),
        Less => none("<", 180),
        LessOrEqual => none("<=", 180),
        Greater => none(">", 180),
        GreaterOrEqual => none(">=", 180),
        Spaceship => none("<=>", 180),
        Pipe => left("|>", 183),
        Concat => left(".", 185),
        ShiftLeft => left("<<", 190),
        ShiftRight => left(">>", 190),
        Add => left("+", 200),
        Sub => left("-", 200),
        Mul => left("*", 210),
        Div => left("/", 210),
        Mod => left("%", 210),
        Pow => ("**", 250, 1, 0),
        _ => return None,
    })
}

fn list<T>(items: &[T], each: impl Fn(&T) -> String) -> String {
    items.iter().map(each).collect::<Vec<_>>().join(", ")
}

fn mark(is_set: bool, text: &str) -> &str {
    if is_set { text } else { "" }
}

fn is_name_part(character: char) -> bool {
    character == '_' || character.is_ascii_alphanumeric() || !character.is_ascii()
}

fn quoted(bytes: &[u8]) -> String {
    format!("'{}'", with_stand_ins(bytes).replace('\\', r"\\").replace('\'', r"\'"))
}

/// With the default `precision` of 14 digits.
fn float(value: f64) -> String {
    let scientific = format!("{value:.13e}");
    let Some((digits, exponent)) = scientific.split_once('e') else { return "INF".to_owned() };
    let plain = |text: &str| format!("{:?}", text.parse::<f64>().unwrap_or(value));
    match exponent.parse::<i32>() {
        Ok(exponent) if !(-4..15).contains(&exponent) => format!("{}E{exponent:+}", plain(digits)),
        _ => plain(&scientific),
    }
}

struct Exporter<'c, 't> {
    converter: &'c Converter<'t>,
    indent: usize,
}

impl Converter<'_> {
    pub(super) fn assertion_text(&self, arguments: &[ast::Arg]) -> String {
        format!("assert{}", Exporter { converter: self, indent: 0 }.arguments(arguments))
    }
}

impl Exporter<'_, '_> {
    fn written(&self, span: ast::Span) -> String {
        self.converter.source(span).to_owned()
    }

    fn whole(&self, expr: &ast::Expr) -> String {
        self.expr(expr, 0)
    }

    fn expr(&self, expr: &ast::Expr, place: u32) -> String {
        let prefix = |text: &str, operand| (format!("{text}{}", self.expr(operand, UNARY + 1)), UNARY);
        let (text, level) = match &expr.kind {
            Parsed::Parenthesized(inner) => return self.expr(inner, place),
            Parsed::Binary(binary) if let Some((op, level, left, right)) = operator(binary.op) => {
                let (left, right) = (self.expr(binary.left, level + left), self.expr(binary.right, level + right));
                (format!("{left} {op} {right}"), level)
            }
            Parsed::NullCoalesce(pair) => {
                (format!("{} ?? {}", self.expr(pair.left, COALESCE + 1), self.expr(pair.right, COALESCE)), COALESCE)
            }
            Parsed::Assign(assign) => {
                let op = self.written(ast::Span::new(assign.target.span.end, assign.value.span.start));
                let op: String = op.split_whitespace().collect();
                (format!("{} {op} {}", self.whole(assign.target), self.expr(assign.value, ASSIGNMENT)), ASSIGNMENT)
            }
            Parsed::Ternary(ternary) => {
                let then = ternary.then_expr.map(|it| format!(" {} ", self.expr(it, TERNARY + 1))).unwrap_or_default();
                let condition = self.expr(ternary.condition, TERNARY);
                (format!("{condition} ?{then}: {}", self.expr(ternary.else_expr, TERNARY + 1)), TERNARY)
            }
            Parsed::UnaryPrefix(unary) => {
                use ast::UnaryPrefixOp::{PreDecrement, PreIncrement};
                let length = if matches!(unary.op, PreIncrement | PreDecrement) { 2 } else { 1 };
                prefix(&self.written(expr.span)[..length], unary.operand)
            }
            Parsed::UnaryPostfix(unary) => {
                let op = if unary.op == ast::UnaryPostfixOp::PostIncrement { "++" } else { "--" };
                (self.expr(unary.operand, ACCESS) + op, UNARY)
            }
            Parsed::Cast(kind, value) => prefix(&format!("({kind:?})").to_ascii_lowercase(), value),
            Parsed::ErrorSuppress(value) => prefix("@", value),
            Parsed::Print(value) => (format!("print {}", self.expr(value, 61)), 60),
            Parsed::Throw(value) => (format!("throw {}", self.whole(value)), 70),
            Parsed::Isset(operands) if operands.len() > 1 => {
                let tests: Vec<String> = operands.iter().map(|it| format!("isset({})", self.whole(it))).collect();
                (tests.join(" && "), AND)
            }
            _ => return self.primary(expr),
        };
        if level < place { format!("({text})") } else { text }
    }

    fn primary(&self, expr: &ast::Expr) -> String {
        let is_nullsafe = matches!(expr.kind, Parsed::NullsafePropertyAccess(_) | Parsed::NullsafeMethodCall(_));
        let arrow = |object, name| format!("{}{}->{}", self.whole(object), mark(is_nullsafe, "?"), self.member(name));
        match &expr.kind {
            Parsed::Int(value) => value.to_string(),
            Parsed::Float(value) => float(*value),
            Parsed::String(bytes) => quoted(bytes),
            Parsed::Nowdoc { value, .. } => quoted(value.as_bytes()),
            Parsed::InterpolatedString(parts) | Parsed::Heredoc { parts, .. } => self.interpolation(parts),
            Parsed::Variable(name) => format!("${}", name.as_str()),
            Parsed::VariableVariable(name) => format!("${}", self.member(name)),
            Parsed::Array(items) => format!("[{}]", list(items, |item| self.item(item))),
            Parsed::ArrayAccess(access) => {
                let index = access.index.map(|index| self.whole(index)).unwrap_or_default();
                format!("{}[{index}]", self.expr(access.array, ACCESS))
            }
            Parsed::PropertyAccess(access) | Parsed::NullsafePropertyAccess(access) => {
                arrow(access.object, access.property)
            }
            Parsed::MethodCall(call) | Parsed::NullsafeMethodCall(call) => {
                arrow(call.object, call.method) + &self.arguments(&call.args)
            }
            Parsed::StaticMethodCall(call) => {
                format!("{}::{}{}", self.whole(call.class), self.member(call.method), self.arguments(&call.args))
            }
            Parsed::FunctionCall(call) => {
                let is_closure = matches!(call.name.kind, Parsed::Parenthesized(inner)
                    if matches!(inner.kind, Parsed::Closure(_) | Parsed::ArrowFunction(_)));
                let (open, close) = (mark(is_closure, "("), mark(is_closure, ")"));
                format!("{open}{}{close}{}", self.whole(call.name), self.arguments(&call.args))
            }
            Parsed::New(new) if let Parsed::AnonymousClass(class) = &new.class.kind => {
                let arguments = if new.args.is_empty() { String::new() } else { self.arguments(&new.args) };
                format!("new class{arguments}{}", self.class(class))
            }
            Parsed::New(new) => {
                format!("new {}{}", self.whole(new.class), self.arguments(&new.args))
            }
            Parsed::Binary(test) => format!("{} instanceof {}", self.whole(test.left), self.whole(test.right)),
            Parsed::Isset(operands) => format!("isset({})", list(operands, |operand| self.whole(operand))),
            Parsed::Empty(value) => format!("empty({})", self.whole(value)),
            Parsed::Clone(value) => format!("\\clone({})", self.whole(value)),
            Parsed::Match(parsed) => {
                let arm = |inner: &Self, arm: &ast::MatchArm| {
                    let tests = arm.conditions.as_ref().map_or("default".into(), |all| list(all, |it| inner.whole(it)));
                    format!("{tests} => {},", inner.whole(&arm.body))
                };
                format!("match ({}) {}", self.whole(parsed.subject), self.block(&parsed.arms, arm))
            }
            Parsed::ArrowFunction(arrow) => format!(
                "{}fn{}({}){} => {}",
                mark(arrow.is_static, "static "),
                mark(arrow.by_ref, "&"),
                self.parameters(&arrow.params),
                self.result(arrow.return_type.as_ref()),
                self.whole(arrow.body)
            ),
            Parsed::Closure(closure) => {
                let used = list(&closure.use_vars, |it| format!("{}${}", mark(it.by_ref, "&"), it.name.or_error()));
                format!(
                    "{}function {}({}){}{} {}",
                    mark(closure.is_static, "static "),
                    mark(closure.by_ref, "&"),
                    self.parameters(&closure.params),
                    mark(!used.is_empty(), &format!(" use({used})")),
                    self.result(closure.return_type.as_ref()),
                    self.statements(&closure.body.stmts)
                )
            }
            _ => self.written(expr.span),
        }
    }

    fn block<T>(&self, items: &[T], line: impl Fn(&Self, &T) -> String) -> String {
        let (inner, margin) = (Exporter { indent: self.indent + 1, ..*self }, "    ".repeat(self.indent));
        let lines = items.iter().map(|item| format!("{margin}    {}\n", line(&inner, item)));
        format!("{{\n{}{margin}}}", lines.collect::<String>())
    }

    fn parameters(&self, parameters: &[ast::Param]) -> String {
        list(parameters, |it| {
            let hint = it.type_hint.as_ref().map(|hint| self.written(hint.span) + " ").unwrap_or_default();
            let default = it.default.as_ref().map(|value| format!(" = {}", self.whole(value))).unwrap_or_default();
            format!("{hint}{}{}${}{default}", mark(it.by_ref, "&"), mark(it.variadic, "..."), it.name.or_error())
        })
    }

    fn result(&self, hint: Option<&ast::TypeHint>) -> String {
        hint.map(|hint| format!(": {}", self.written(hint.span))).unwrap_or_default()
    }

    fn arguments(&self, arguments: &[ast::Arg]) -> String {
        let argument = |argument: &ast::Arg| {
            let name = argument.name.as_ref().map(|name| format!("{}: ", name.join_parts())).unwrap_or_default();
            let value = argument.value().map(|value| self.whole(value)).unwrap_or_default();
            format!("{name}{}{value}", mark(argument.is_spread(), "..."))
        };
        format!("({})", list(arguments, argument))
    }

    fn item(&self, item: &ast::ArrayElement) -> String {
        let key = item.key.as_ref().map(|key| self.expr(key, 80) + " => ").unwrap_or_default();
        format!("{key}{}{}{}", mark(item.is_spread(), "..."), mark(item.is_by_ref(), "&"), self.expr(item.value(), 80))
    }

    fn member(&self, name: &ast::Expr) -> String {
        match &name.kind {
            Parsed::Identifier(name) => name.to_string(),
            Parsed::String(bytes) if with_stand_ins(bytes).chars().all(is_name_part) => with_stand_ins(bytes),
            Parsed::Variable(_) => self.whole(name),
            _ => format!("{{{}}}", self.whole(name)),
        }
    }

    fn interpolation(&self, parts: &[ast::StringPart]) -> String {
        let literal = |part: &ast::StringPart| match part {
            ast::StringPart::Literal(bytes) => Some(with_stand_ins(bytes)),
            _ => None,
        };
        if let Some(text) = parts.iter().map(literal).collect::<Option<String>>() {
            return quoted(text.as_bytes());
        }
        let escaped = |character| match character {
            '\n' | '\r' | '\t' | '"' | '\\' => char::escape_default(character).to_string(),
            '$' => r"\$".to_owned(),
            '\x0b' => r"\v".to_owned(),
            '\x0c' => r"\f".to_owned(),
            '\x1b' => r"\e".to_owned(),
            '\0'..' ' => format!("\\0{:02o}", character as u32),
            _ => character.to_string(),
        };
        let part = |(index, part): (usize, &ast::StringPart)| {
            let ast::StringPart::Expr(expr) = part else {
                return literal(part).unwrap_or_default().chars().map(escaped).collect();
            };
            let next = parts.get(index + 1).and_then(literal).unwrap_or_default();
            match expr.kind {
                Parsed::Variable(_) if !next.starts_with(|it| is_name_part(it) || it == '[') => self.whole(expr),
                _ => format!("{{{}}}", self.whole(expr)),
            }
        };
        format!("\"{}\"", parts.iter().enumerate().map(part).collect::<String>())
    }
}
