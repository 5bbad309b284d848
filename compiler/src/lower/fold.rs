//! Constant expressions that can be computed now, with no warning or error.

use foldhash::HashMap;

use super::builder::Builder;
use super::classes::only_class;
use super::notices::{is_deprecated, old_constant};
use crate::ir::{Literal, Op, Operand, Routine, Static};
use crate::syntax::{
    ArrayItem, BinaryOp, Bytes, ClassKind, ClassName, ClassRef, Expr, ExprKind, GlobalName, Member, UnaryOp, Visibility,
};
use crate::world::{ClassId, ConstantId, Declared as When, GlobalConstantId};

pub fn builtin_literal(literal: tine_builtins::Literal) -> Option<Literal> {
    use tine_builtins::Literal as Builtin;
    Some(match literal {
        Builtin::Null => Literal::Null,
        Builtin::Bool(value) => Literal::Bool(value),
        Builtin::Int(value) => Literal::Int(value),
        Builtin::Float(value) => Literal::Float(value),
        Builtin::Str(text) => Literal::String(text.as_bytes().into()),
        Builtin::EmptyArray => Literal::Array([].into()),
        Builtin::Unknown | Builtin::Call(_) => return None,
    })
}

pub(super) fn binary(op: BinaryOp, left: &Literal, right: &Literal) -> Option<Literal> {
    if op == BinaryOp::Concat {
        return Some(Literal::String([text(left)?, text(right)?].concat().into()));
    }
    if let (BinaryOp::Add, Literal::Array(first), Literal::Array(second)) = (op, left, right) {
        let taken: foldhash::HashSet<_> = first.iter().map(|(key, _)| text(key)).collect();
        let added = second.iter().filter(|(key, _)| !taken.contains(&text(key)));
        return Some(Literal::Array(first.iter().chain(added).cloned().collect()));
    }
    let (left, right) = (&as_operand(op, left, right), &as_operand(op, right, left));
    if let (&Literal::Int(a), &Literal::Int(b)) = (left, right) {
        let truth = match op {
            BinaryOp::Equal | BinaryOp::Identical => Some(a == b),
            BinaryOp::NotEqual | BinaryOp::NotIdentical => Some(a != b),
            BinaryOp::Less => Some(a < b),
            BinaryOp::LessOrEqual => Some(a <= b),
            BinaryOp::Greater => Some(a > b),
            BinaryOp::GreaterOrEqual => Some(a >= b),
            _ => None,
        };
        if truth.is_some() {
            return truth.map(Literal::Bool);
        }
        let shift = u32::try_from(b).ok().filter(|&count| count < 64);
        let exact = match op {
            BinaryOp::Add => a.checked_add(b),
            BinaryOp::Sub => a.checked_sub(b),
            BinaryOp::Mul => a.checked_mul(b),
            BinaryOp::Div => a.checked_div(b).filter(|_| a.checked_rem(b) == Some(0)),
            BinaryOp::Mod => a.checked_rem(b),
            BinaryOp::Pow => shift.and_then(|power| a.checked_pow(power)),
            BinaryOp::BitAnd => Some(a & b),
            BinaryOp::BitOr => Some(a | b),
            BinaryOp::BitXor => Some(a ^ b),
            BinaryOp::ShiftLeft => shift.map(|count| a << count).or((b > 0).then_some(0)),
            BinaryOp::ShiftRight => (b >= 0).then(|| a >> b.min(63)),
            BinaryOp::Spaceship => Some(a.cmp(&b) as i64),
            _ => None,
        };
        if exact.is_some() {
            return exact.map(Literal::Int);
        }
    }
    let (a, b) = (number(left)?, number(right)?);
    Some(Literal::Float(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a * b,
        BinaryOp::Div if b != 0.0 => a / b,
        _ => return None,
    }))
}

fn text(literal: &Literal) -> Option<Bytes> {
    match literal {
        Literal::String(bytes) => Some(bytes.clone()),
        Literal::Int(value) => Some(value.to_string().as_bytes().into()),
        _ => None,
    }
}

/// The integer that an arithmetic or bit operator makes of a literal without a warning; or else the literal.
fn as_operand(op: BinaryOp, literal: &Literal, other: &Literal) -> Literal {
    use BinaryOp::*;
    let on_bits = matches!(op, BitAnd | BitOr | BitXor);
    let on_integers = on_bits || matches!(op, Mod | ShiftLeft | ShiftRight);
    match *literal {
        _ if !on_integers && !matches!(op, Add | Sub | Mul | Div | Pow) => literal.clone(),
        Literal::Null => Literal::Int(0),
        Literal::Bool(value) => Literal::Int(value.into()),
        Literal::Float(value) if on_integers && value.fract() == 0.0 && value.abs() < 9e18 => {
            Literal::Int(value as i64)
        }
        Literal::String(_) if on_bits && matches!(other, Literal::String(_)) => literal.clone(),
        _ => literal.as_key().unwrap_or_else(|| literal.clone()),
    }
}

fn number(literal: &Literal) -> Option<f64> {
    match *literal {
        Literal::Int(value) => Some(value as f64),
        Literal::Float(value) => Some(value),
        _ => None,
    }
}

/// Where an expression is written.
#[derive(Clone, Copy)]
struct Site {
    scope: Option<ClassId>,
}

enum Definition {
    Builtin(tine_builtins::Literal),
    Always(GlobalConstantId),
    AtRunTime,
    Nowhere,
}

impl Builder<'_, '_> {
    pub fn fold(&mut self, expr: &Expr) -> Option<Literal> {
        self.fold_at(expr, Site { scope: self.known_class(&ClassName::SelfClass) })
    }

    fn fold_at(&mut self, expr: &Expr, site: Site) -> Option<Literal> {
        match &expr.kind {
            ExprKind::Null => Some(Literal::Null),
            ExprKind::Bool(value) => Some(Literal::Bool(*value)),
            ExprKind::Int(value) => Some(Literal::Int(*value)),
            ExprKind::Float(value) => Some(Literal::Float(*value)),
            ExprKind::String(bytes) => Some(Literal::String(bytes.clone())),
            ExprKind::Array(items) => self.fold_array(items, site),
            ExprKind::Unary(UnaryOp::Minus, value) => {
                binary(BinaryOp::Mul, &self.fold_at(value, site)?, &Literal::Int(-1))
            }
            ExprKind::Unary(UnaryOp::BitNot, value) => {
                binary(BinaryOp::BitXor, &self.fold_at(value, site)?, &Literal::Int(-1))
            }
            ExprKind::Binary(op, left, right) => binary(*op, &self.fold_at(left, site)?, &self.fold_at(right, site)?),
            ExprKind::Ternary { condition, then: Some(then), otherwise } => match self.fold_at(condition, site)? {
                Literal::Bool(truth) => self.fold_at(if truth { then } else { otherwise }, site),
                _ => None,
            },
            ExprKind::Constant(name) => match self.definition(name) {
                Definition::Builtin(value) if old_constant(name).is_none() => builtin_literal(value),
                Definition::Always(id) if !is_deprecated(&self.world[id].attributes) => {
                    self.fold_once(Static::Global(id), |this| this.fold_at(&this.world[id].value, Site { scope: None }))
                }
                _ => None,
            },
            ExprKind::ClassNameOf(ClassRef::Name(ClassName::SelfClass, _)) => {
                Some(Literal::name(&self.world[site.scope?].name))
            }
            ExprKind::ClassConstant { class: ClassRef::Name(class, _), name: Member::Name(name) } => {
                let world = self.world;
                let class = match class {
                    ClassName::Named(name) => only_class(world, name).filter(|_| !world.is_alias(name))?,
                    ClassName::SelfClass => site.scope?,
                    ClassName::Parent => world[site.scope?].parent?,
                    ClassName::Static => return None,
                };
                let id = world[class].constant(name).filter(|_| world[class].kind != ClassKind::Trait)?;
                let is_running = site.scope.is_some_and(|scope| world.is_subclass(scope, class));
                let is_visible = match world[id].syntax.modifiers.visibility {
                    Visibility::Public => true,
                    Visibility::Protected => is_running,
                    Visibility::Private => site.scope == Some(world[id].class),
                };
                (is_visible && (is_running || world[class].declared == When::Always))
                    .then(|| self.fold_once(Static::Constant(id), |this| this.fold_constant(id)))?
            }
            _ => None,
        }
    }

    fn fold_once(&mut self, id: Static, fold: impl FnOnce(&mut Self) -> Option<Literal>) -> Option<Literal> {
        if let Some(known) = self.lowering.folded_constants.get(&id) {
            return known.clone();
        }
        // A constant that names itself finds this entry, and is left to fail at run time.
        self.lowering.folded_constants.insert(id, None);
        let folded = fold(self);
        self.lowering.folded_constants.insert(id, folded.clone());
        folded
    }

    fn fold_constant(&mut self, id: ConstantId) -> Option<Literal> {
        let constant = &self.world[id];
        let value = constant
            .syntax
            .value
            .as_ref()
            .filter(|_| !constant.syntax.is_case && !is_deprecated(&constant.syntax.attributes))?;
        let folded = self.fold_at(value, Site { scope: Some(constant.class) });
        let may_widen =
            constant.syntax.hint.as_ref().is_some_and(|hint| hint.kinds.contains(crate::syntax::Kinds::FLOAT));
        folded.filter(|value| !(may_widen && matches!(value, Literal::Int(_))))
    }

    fn fold_array(&mut self, items: &[ArrayItem], site: Site) -> Option<Literal> {
        let mut entries: Vec<(Literal, Literal)> = Vec::with_capacity(items.len());
        let mut positions: HashMap<Bytes, usize> = HashMap::default();
        let mut largest: Option<i64> = None;
        let mut add = |key: Option<Literal>, value: Literal| {
            let key = key.or_else(|| largest.map_or(Some(0), |largest| largest.checked_add(1)).map(Literal::Int))?;
            if let Literal::Int(index) = key {
                largest = largest.max(Some(index));
            }
            let position = *positions.entry(text(&key)?).or_insert(entries.len());
            if position < entries.len() {
                entries[position].1 = value
            } else {
                entries.push((key, value))
            }
            Some(())
        };
        for item in items {
            let key = match &item.key {
                Some(key) => Some(self.fold_at(key, site)?.as_key()?),
                None => None,
            };
            match self.fold_at(&item.value, site).filter(|_| !item.by_reference)? {
                Literal::Array(more) if item.spread => more.iter().try_for_each(|(key, value)| {
                    add(matches!(key, Literal::String(_)).then(|| key.clone()), value.clone())
                })?,
                value => add(key, Some(value).filter(|_| !item.spread)?)?,
            }
        }
        Some(Literal::Array(entries.into()))
    }

    fn definition(&self, name: &GlobalName) -> Definition {
        for candidate in [Some(&name.name), name.fallback.as_ref()].into_iter().flatten() {
            match (tine_builtins::constant(candidate), self.world.global_constants_named(candidate)) {
                (Some(builtin), _) if builtin.name == "PHP_SAPI" && self.world.is_server => {
                    return Definition::Builtin(tine_builtins::Literal::Str("tine-server"));
                }
                (Some(builtin), _) => return Definition::Builtin(builtin.value),
                (None, &[id]) if self.world[id].declared == When::Always => return Definition::Always(id),
                (None, []) => {}
                (None, _) => return Definition::AtRunTime,
            }
        }
        Definition::Nowhere
    }

    /// What `defined` says of a global constant, if that never changes.
    pub fn is_defined(&self, name: &str) -> Option<bool> {
        match self.definition(&GlobalName { name: name.into(), fallback: None }) {
            Definition::Builtin(_) | Definition::Always(_) => Some(true),
            Definition::Nowhere if ["true", "false", "null"].contains(&&*name.to_ascii_lowercase()) => Some(true),
            Definition::Nowhere if !self.world.facts.has_dynamic_define && !name.contains("::") => Some(false),
            _ => None,
        }
    }

    /// A global constant that could not be folded.
    pub fn global_constant(&mut self, name: &GlobalName) -> Operand {
        self.warn_of_global_constant(name);
        match self.definition(name) {
            Definition::Builtin(tine_builtins::Literal::Call(getter)) => self.call_builtin(getter, Vec::new()),
            Definition::Builtin(value) if let Some(literal) = builtin_literal(value) => Operand::Literal(literal),
            Definition::Nowhere if !self.world.facts.has_dynamic_define => {
                let own = self.world.global_constants().map(|(_, constant)| &*constant.name);
                let known = own.chain(tine_builtins::CONSTANTS.iter().map(|constant| constant.name));
                let help =
                    tine_diagnostics::near_miss(name.global(), known).map(|near| format!("did you mean `{near}`?"));
                self.unsupported("unknown-constant", format!("Undefined constant \"{}\"", name.name), help)
            }
            Definition::Always(id) => self.value(Op::Lazy(Static::Global(id)), Vec::new()),
            _ => self.routine(Routine::FindConstant(name.clone()), Vec::new()),
        }
    }
}
