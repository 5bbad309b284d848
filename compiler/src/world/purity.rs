//! Proves that an expression depends on nothing that changes, and has no effect but perhaps to fail or warn.
//!
//! Its value can also be written as a literal: no array in it has had an element removed, or holds a reference.

use foldhash::HashSet;

use super::{ClassId, ConstantId, Declared, FunctionId, GlobalConstantId, World, folded};
use crate::syntax::{
    Argument, Callee, Cast, ClassKind, ClassName, ClassRef, Expr, ExprKind, GlobalName, Member, Node, StmtKind,
    is_superglobal,
};

/// Given no object, these read no state or setting but `precision`, and call nothing.
const PURE_BUILTINS: &str = "abs addslashes array_chunk array_column array_combine array_count_values array_fill
    array_fill_keys array_flip array_key_exists array_key_first array_key_last array_keys array_merge array_pad array_push
    array_reverse array_search array_slice array_sum array_values arsort asort base64_decode base64_encode bin2hex bindec
    ceil chr cos count crc32 decbin dechex exp explode floor fmod hex2bin hexdec implode in_array intdiv intval is_array
    is_int is_string krsort ksort lcfirst log ltrim max md5 min ord pack pow range round rsort rtrim sha1 sin
    sort sprintf sqrt str_contains str_ends_with str_pad str_repeat str_replace str_split str_starts_with strlen strpos
    strrev strtolower strtoupper strtr substr trim ucfirst unpack";

/// These are pure with a closure, written in place, at this position.
const WITH_CALLBACK: [(&str, usize); 6] =
    [("array_map", 0), ("array_filter", 1), ("array_reduce", 1), ("usort", 1), ("uasort", 1), ("uksort", 1)];

#[derive(PartialEq, Eq, Hash)]
enum Seen {
    Function(FunctionId),
    Constant(ConstantId),
    Global(GlobalConstantId),
}

struct Proof<'w> {
    world: &'w World,
    /// What is being proved, or has been.
    seen: HashSet<Seen>,
}

impl World {
    /// Whether an expression in code of `scope` is pure, and reads no variable of that code.
    pub(super) fn is_pure(&self, expr: &Expr, scope: Option<ClassId>) -> bool {
        let mut is_closed = true;
        Node::Expr(expr).walk(&mut |node| {
            is_closed &= match node {
                Node::Function(closure) => closure.captures.is_empty(),
                other => !matches!(other, Node::Expr(Expr { kind: ExprKind::Variable(_), .. })),
            };
            is_closed && !matches!(node, Node::Function(_))
        });
        is_closed && Proof { world: self, seen: HashSet::default() }.all(Node::Expr(expr), scope)
    }
}

impl Proof<'_> {
    fn all(&mut self, root: Node, scope: Option<ClassId>) -> bool {
        let mut is_pure = true;
        root.walk(&mut |node| {
            if let Node::Expr(Expr { kind: ExprKind::Throw(thrown), .. }) = node {
                is_pure = is_pure && self.is_plain_exception(thrown, scope);
                return false;
            }
            is_pure = is_pure && self.one(node, scope);
            is_pure
        });
        is_pure
    }

    fn one(&mut self, node: Node, scope: Option<ClassId>) -> bool {
        use StmtKind::*;
        match node {
            Node::Class(_) => false,
            Node::Function(function) => !function.returns_reference,
            Node::Expr(expr) => self.expr(expr, scope),
            Node::Stmt(statement) => match statement.kind {
                Expr(_) | If { .. } | While { .. } | DoWhile { .. } | For { .. } | Foreach(_) | Switch { .. } => true,
                ref other => matches!(other, Break(_) | Continue(_) | Return(_)),
            },
        }
    }

    fn expr(&mut self, expr: &Expr, scope: Option<ClassId>) -> bool {
        use ExprKind::{
            And, Array, Assign, Binary, Bool, Call, ClassConstant, Closure, Coalesce, CoalesceAssign, CompoundAssign,
            Constant, Empty, Float, Index, Int, Interpolation, Isset, List, Match, Null, Or, Step, Ternary, Unary,
            Variable,
        };
        let world = self.world;
        match &expr.kind {
            Null | Bool(_) | Int(_) | Float(_) | ExprKind::String(_) | Interpolation(_) | Index { .. } | Closure(_) => {
                true
            }
            Assign { .. } | CompoundAssign { .. } | CoalesceAssign { .. } | Step { .. } | Isset(_) | Empty(_) => true,
            Unary(..) | Binary(..) | And(..) | Or(..) | Coalesce(..) | Ternary { .. } | Match { .. } => true,
            ExprKind::Cast(cast, _) => *cast != Cast::Object,
            Array(items) => items.iter().all(|item| !item.by_reference),
            List(items) => items.iter().flatten().all(|item| !item.by_reference),
            Variable(name) => !is_superglobal(name),
            Constant(name) => self.global_constant(name),
            ClassConstant { class, name: Member::Name(name) } => {
                self.class(class, scope).and_then(|class| world[class].constant(name)).is_some_and(|id| {
                    let constant = &world[id];
                    let value = constant.syntax.value.as_ref().filter(|_| !constant.syntax.is_case);
                    value.is_some_and(|value| self.once(Seen::Constant(id), Node::Expr(value), Some(constant.class)))
                })
            }
            Call { callee: Callee::Function(name), arguments } => match world.resolve_function(name) {
                [] => is_pure_builtin(&folded(name.global()), arguments),
                &[id] => self.function(id),
                _ => false,
            },
            Call { callee: Callee::Static { class, name: Member::Name(name) }, .. } => {
                let method = self.class(class, scope).and_then(|class| world[class].method(name));
                method.is_some_and(|id| world[id].modifiers.is_static && self.function(id))
            }
            _ => false,
        }
    }

    fn once(&mut self, what: Seen, node: Node, scope: Option<ClassId>) -> bool {
        !self.seen.insert(what) || self.all(node, scope)
    }

    fn function(&mut self, id: FunctionId) -> bool {
        let function = &self.world[id];
        function.declared == Declared::Always
            && self.once(Seen::Function(id), Node::Function(&function.syntax), function.class)
    }

    fn class(&self, class: &ClassRef, scope: Option<ClassId>) -> Option<ClassId> {
        let world = self.world;
        let id = match class {
            ClassRef::Name(ClassName::Named(name), _) => *world.classes_named(name).first()?,
            ClassRef::Name(ClassName::SelfClass, _) => scope?,
            _ => return None,
        };
        (world[id].declared == Declared::Always && world[id].kind != ClassKind::Trait).then_some(id)
    }

    fn global_constant(&mut self, name: &GlobalName) -> bool {
        let world = self.world;
        for candidate in [Some(&name.name), name.fallback.as_ref()].into_iter().flatten() {
            match (tine_builtins::constant(candidate), world.global_constants_named(candidate)) {
                (Some(builtin), _) if builtin.name == "PHP_SAPI" => return false,
                (Some(builtin), _) => return !matches!(builtin.value, tine_builtins::Literal::Call(_)),
                (None, &[id]) if world[id].declared == Declared::Always => {
                    return self.once(Seen::Global(id), Node::Expr(&world[id].value), None);
                }
                (None, []) => {}
                (None, _) => return false,
            }
        }
        false
    }

    /// `new` of a built-in exception.
    fn is_plain_exception(&mut self, thrown: &Expr, scope: Option<ClassId>) -> bool {
        let ExprKind::New { class: ClassRef::Name(ClassName::Named(name), _), arguments } = &thrown.kind else {
            return false;
        };
        let classes = self.world.builtin_class(name).zip(self.world.builtin_class("Throwable"));
        classes.is_some_and(|(class, throwable)| self.world.is_subclass(class, throwable))
            && arguments.iter().all(|argument| self.all(Node::Expr(&argument.value), scope))
    }
}

fn is_pure_builtin(name: &str, arguments: &[Argument]) -> bool {
    let is_plain = arguments.iter().all(|argument| argument.name.is_none() && !argument.spread);
    let is_closure = |argument: &Argument| matches!(argument.value.kind, ExprKind::Closure(_));
    match WITH_CALLBACK.iter().find(|(known, _)| *known == name) {
        Some(&(_, position)) => is_plain && arguments.get(position).is_none_or(is_closure),
        None => PURE_BUILTINS.split_whitespace().any(|known| known == name),
    }
}
