//! A parameter's default as Reflection prints it.

use crate::syntax::{BinaryOp, ClassName, ClassRef, Expr, ExprKind, Member, Node, UnaryOp};

/// Whether it names a constant or makes an object, so that PHP keeps the expression and not its value.
pub(super) fn is_symbolic(expr: &Expr) -> bool {
    let mut found = false;
    Node::Expr(expr).walk(&mut |node| {
        use ExprKind::*;
        found |= matches!(node, Node::Expr(Expr { kind: Constant(_) | ClassConstant { .. } | New { .. }, .. }));
        !found
    });
    found
}

fn operator(op: BinaryOp) -> (&'static str, u8) {
    use BinaryOp::*;
    match op {
        Xor => ("xor", 0),
        BitOr => ("|", 1),
        BitXor => ("^", 2),
        BitAnd => ("&", 3),
        Equal => ("==", 4),
        NotEqual => ("!=", 4),
        Identical => ("===", 4),
        NotIdentical => ("!==", 4),
        Less => ("<", 5),
        LessOrEqual => ("<=", 5),
        Greater => (">", 5),
        GreaterOrEqual => (">=", 5),
        Spaceship => ("<=>", 5),
        Concat => (".", 6),
        ShiftLeft => ("<<", 7),
        ShiftRight => (">>", 7),
        Add => ("+", 8),
        Sub => ("-", 8),
        Mul => ("*", 9),
        Div => ("/", 9),
        Mod => ("%", 9),
        Pow => ("**", 11),
    }
}

/// In parentheses, if it binds less tightly than `level`.
fn operand(expr: &Expr, level: u8) -> String {
    let is_loose = match expr.kind {
        ExprKind::Binary(op, ..) => operator(op).1 < level,
        ExprKind::Ternary { .. } | ExprKind::Coalesce(..) | ExprKind::And(..) | ExprKind::Or(..) => level > 0,
        _ => false,
    };
    if is_loose { format!("({})", written(expr)) } else { written(expr) }
}

fn class(class: &ClassRef) -> String {
    match class {
        ClassRef::Name(ClassName::Named(name), _) => format!("\\{name}"),
        ClassRef::Name(name, _) => name.as_str().to_owned(),
        ClassRef::Dynamic(value) => written(value),
    }
}

pub(super) fn written(expr: &Expr) -> String {
    use ExprKind as E;
    let list = |items: &mut dyn Iterator<Item = String>| items.collect::<Vec<_>>().join(", ");
    match &expr.kind {
        E::Null => "null".into(),
        E::Bool(value) => value.to_string(),
        E::Int(value) => value.to_string(),
        E::Float(value) => format!("{value:?}"),
        E::String(text) => format!("'{}'", String::from_utf8_lossy(text).replace('\\', r"\\").replace('\'', r"\'")),
        E::Constant(name) => name.name.to_string(),
        E::ClassConstant { class: owner, name: Member::Name(name) } => format!("{}::{name}", class(owner)),
        E::ClassNameOf(owner) => format!("{}::class", class(owner)),
        E::Array(items) => {
            let key = |key: &Option<Expr>| key.as_ref().map_or(String::new(), |key| written(key) + " => ");
            let mut items = items
                .iter()
                .map(|it| format!("{}{}{}", key(&it.key), if it.spread { "..." } else { "" }, written(&it.value)));
            format!("[{}]", list(&mut items))
        }
        E::New { class: made, arguments } => {
            let mut arguments = arguments.iter().map(|it| match &it.name {
                Some(name) => format!("{name}: {}", written(&it.value)),
                None => written(&it.value),
            });
            format!("new {}({})", class(made), list(&mut arguments))
        }
        E::Binary(op, left, right) => {
            let (text, level) = operator(*op);
            format!("{} {text} {}", operand(left, level), operand(right, level + 1))
        }
        E::Unary(op, value) => {
            let signs = [(UnaryOp::Not, "!"), (UnaryOp::BitNot, "~"), (UnaryOp::Minus, "-")];
            signs.iter().find(|sign| sign.0 == *op).map_or("+", |sign| sign.1).to_owned() + &operand(value, 10)
        }
        E::And(left, right) => format!("{} && {}", operand(left, 1), operand(right, 1)),
        E::Or(left, right) => format!("{} || {}", operand(left, 1), operand(right, 1)),
        E::Coalesce(left, right) => format!("{} ?? {}", operand(left, 1), written(right)),
        E::Ternary { condition, then, otherwise } => {
            let then = then.as_ref().map_or(String::new(), |then| format!(" {} ", written(then)));
            format!("{} ?{then}: {}", operand(condition, 1), written(otherwise))
        }
        E::Index { base, index: Some(index) } => format!("{}[{}]", operand(base, 12), written(index)),
        E::Property { object, name: Member::Name(name), .. } => format!("{}->{name}", written(object)),
        _ => "<default>".into(),
    }
}
