//! `array_find` gives a value in PHP, and a key and a value in KPHP. `--kphp` chooses, and a call that seems to be
//! written for the other one is reported.

use tine_diagnostics::Diagnostic;

use crate::syntax::{self, Callee, ClassKind, Expr, ExprKind, Node, Span, Stmt, StmtKind};
use crate::world::{Origin, World};

const CODE: &str = "array-find";
const KPHP_FUNCTIONS: [&str; 6] =
    ["tuple", "shape", "instance_cast", "not_null", "array_first_value", "to_array_debug"];
const PHP_FUNCTIONS: [&str; 3] = ["array_find_key", "array_first", "array_last"];

/// What code is evidently written for.
#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Php,
    Kphp,
}

pub(super) fn check(world: &World, found: &mut Vec<Diagnostic>) {
    let is_call = |expr: &Expr| match &expr.kind {
        ExprKind::Call { callee: Callee::Function(name), .. } if name.global().eq_ignore_ascii_case("array_find") => {
            // A conditional declaration is a polyfill for older PHP.
            let is_own = |&it: &crate::world::FunctionId| {
                world[it].declared == crate::world::Declared::Always
                    && world[world[it].file()].origin == Origin::Program
            };
            !world.resolve_function(name).iter().any(is_own)
        }
        _ => false,
    };
    let chosen = if world.is_kphp { Dialect::Kphp } else { Dialect::Php };
    let texts: Vec<&str> = world.sources.iter().map(|(_, source)| source.text()).collect();
    let files = || world.files().filter(|(_, file)| file.origin == Origin::Program);
    for (id, file) in files().filter(|(id, _)| texts[id.0 as usize].to_ascii_lowercase().contains("array_find")) {
        // A package is judged by itself.
        let peers = files().filter(|&(other, _)| other == id || world.is_own(id) && world.is_own(other));
        let mut signs = peers.filter_map(|(id, file)| sign(&file.statements, texts[id.0 as usize], chosen));
        let other_sign = std::cell::LazyCell::new(move || signs.next());
        syntax::walk_block(&file.statements, &mut |parent| {
            parent.for_each_child(&mut |child| {
                if let Node::Expr(call) = child
                    && is_call(call)
                {
                    found.extend(report(call.span, chosen, evident_use(parent, call), *other_sign));
                }
            });
            true
        });
    }
}

fn report(span: Span, chosen: Dialect, used: Option<Dialect>, other_sign: Option<&str>) -> Option<Diagnostic> {
    let (kphp, php) = ("a tuple of key and value, as in KPHP", "the value alone, as in PHP");
    let (gives, help) = match chosen {
        Dialect::Kphp => (kphp, "for the value alone, write array_find(...)[1]"),
        Dialect::Php => (php, "pass --kphp for KPHP's result"),
    };
    let message = format!("array_find() gives {gives}");
    let diagnostic = match (used, other_sign) {
        (Some(used), _) if used == chosen => return None,
        (Some(Dialect::Php), _) => Diagnostic::error(CODE, format!("{message}, but this call is written for PHP's")),
        (Some(Dialect::Kphp), _) => {
            Diagnostic::warning(CODE, format!("{message}, but this call may be written for KPHP's"))
        }
        (None, sign) => Diagnostic::warning(CODE, format!("{message}, but the program has {}", sign?)),
    };
    Some(diagnostic.at(span.into()).help(help))
}

/// KPHP's result is never null, an object or a scalar, and its callback gets no key.
fn evident_use(parent: Node, call: &Expr) -> Option<Dialect> {
    use ExprKind::*;
    let is_it = |expr: &Expr| std::ptr::eq(expr, call);
    if let Some([_, callback]) = call.as_call_of("array_find")
        && matches!(&callback.value.kind, Closure(closure) if closure.required_parameters() > 1)
    {
        return Some(Dialect::Php);
    }
    match parent {
        Node::Expr(parent) => match &parent.kind {
            Assign { target, .. } if matches!(&target.kind, List(items) if items.len() <= 2) => Some(Dialect::Kphp),
            Index { base, index: Some(index) } if is_it(base) => {
                Some(if matches!(index.kind, Int(0 | 1)) { Dialect::Kphp } else { Dialect::Php })
            }
            Coalesce(first, _) | Ternary { condition: first, .. } => is_it(first).then_some(Dialect::Php),
            Property { .. } | Call { callee: Callee::Method { .. }, .. } => {
                let mut is_receiver = None;
                Node::Expr(parent).for_each_child(&mut |first| {
                    is_receiver.get_or_insert(matches!(first, Node::Expr(first) if is_it(first)));
                });
                is_receiver?.then_some(Dialect::Php)
            }
            Binary(..) | Unary(..) | And(..) | Or(..) | InstanceOf { .. } | Interpolation(_) => Some(Dialect::Php),
            _ => None,
        },
        Node::Stmt(Stmt { kind: StmtKind::If { .. } | StmtKind::Echo(_), .. }) => Some(Dialect::Php),
        _ => None,
    }
}

/// Something in a file that the chosen dialect does not have.
fn sign(statements: &[Stmt], text: &str, chosen: Dialect) -> Option<&'static str> {
    if chosen == Dialect::Php && ["@kphp-", "#ifndef KPHP"].iter().any(|mark| text.contains(mark)) {
        return Some("KPHP's annotations");
    }
    let mut found = None;
    syntax::walk_block(statements, &mut |node| {
        let calls =
            |names: &[&str]| matches!(node, Node::Expr(it) if names.iter().any(|name| it.as_call_of(name).is_some()));
        let is_php_8 = match node {
            Node::Expr(expr) => matches!(
                expr.kind,
                ExprKind::Match { .. } | ExprKind::NullsafeChain(_) | ExprKind::FirstClassCallable(_)
            ),
            Node::Class(class) => {
                class.kind == ClassKind::Enum || class.properties.iter().any(|it| it.modifiers.is_readonly)
            }
            _ => false,
        };
        found = found.or(match chosen {
            Dialect::Php => calls(&KPHP_FUNCTIONS).then_some("calls of KPHP's functions"),
            Dialect::Kphp => (is_php_8 || calls(&PHP_FUNCTIONS)).then_some("code that KPHP does not compile"),
        });
        found.is_none()
    });
    found
}
