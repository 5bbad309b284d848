//! The types that operators and casts give.

use crate::syntax::{BinaryOp, Cast};
use crate::types::{Range, Tags, Type};

/// A value as arithmetic sees it.
fn number(ty: &Type) -> Type {
    if ty.is(Tags::INT) || ty.is(Tags::FLOAT) {
        return ty.clone().surely();
    }
    let small = Type::int(Range::new(0, 1));
    let from_small = if ty.likely.intersects(Tags::NULL | Tags::BOOL) { small } else { small.rarely() };
    let from_text = Type::of(Tags::NUMBER);
    let from_text = if ty.likely.contains(Tags::STRING) { from_text } else { from_text.rarely() };
    let parts = [(Tags::NULL | Tags::BOOL, from_small), (Tags::STRING, from_text)];
    parts.into_iter().filter(|(tags, _)| ty.may_be(*tags)).map(|part| part.1).chain([ty.only(Tags::NUMBER)]).collect()
}

/// The integers that a value becomes for `%`, the bit operators and `(int)`.
pub fn integer_range(ty: &Type) -> Range {
    if ty.is(Tags::INT | Tags::NULL | Tags::BOOL) { number(ty).range } else { Range::FULL }
}

fn exact(op: BinaryOp, left: Range, right: Range) -> Option<Range> {
    match op {
        BinaryOp::Add => left.plus(right),
        BinaryOp::Sub => left.minus(right),
        BinaryOp::Mul => left.times(right),
        _ => None,
    }
}

/// Whether `+`, `-` or `*` on the integers among these values may give a float.
pub fn may_overflow(op: BinaryOp, left: &Type, right: &Type) -> bool {
    exact(op, number(left).range, number(right).range).is_none()
}

fn arithmetic(op: BinaryOp, left: &Type, right: &Type) -> Type {
    let (left, right) = (number(left), number(right));
    if left.is_never() || right.is_never() {
        return Type::NEVER;
    }
    let mut result = Type::NEVER;
    if left.may_be(Tags::INT) && right.may_be(Tags::INT) {
        result = match exact(op, left.range, right.range) {
            Some(range) => Type::int(range),
            None if op == BinaryOp::Div => Type::of(Tags::NUMBER),
            None => Type::INT.or_rarely(Tags::FLOAT),
        };
        if !(left.likely & right.likely).contains(Tags::INT) {
            result = result.rarely();
        }
    }
    if (left.likely | right.likely).contains(Tags::FLOAT) {
        result.join(&Type::FLOAT)
    } else {
        result.or_rarely((left.tags | right.tags) & Tags::FLOAT)
    }
}

pub(super) fn binary(op: BinaryOp, left: &Type, right: &Type) -> Type {
    use BinaryOp::*;
    let (a, b) = (integer_range(left), integer_range(right));
    let both = |tags: Tags| left.may_be(tags) && right.may_be(tags);
    let bits = |range: Range| match left.is(Tags::STRING) && right.is(Tags::STRING) {
        true => Type::STRING,
        false => Type::int(range).join(&Type::of(if both(Tags::STRING) { Tags::STRING } else { Tags::empty() })),
    };
    match op {
        Add if both(Tags::ARRAY) => arithmetic(op, left, right).join(&left.join(right).only(Tags::ARRAY)),
        Add | Sub | Mul | Div | Pow => arithmetic(op, left, right),
        Mod => Type::int(a.remainder(b)),
        BitAnd => bits(a.bit_and(b)),
        BitOr | BitXor => bits(a.bit_merge(b)),
        ShiftLeft => Type::int(a.shift_left(b)),
        ShiftRight => Type::int(a.shift_right(b)),
        Spaceship => Type::int(Range::new(-1, 1)),
        Concat => left.continued(),
        Xor | Equal | NotEqual | Identical | NotIdentical | Less | LessOrEqual | Greater | GreaterOrEqual => Type::BOOL,
    }
}

pub(super) fn step(value: &Type, increment: bool) -> Type {
    let op = if increment { BinaryOp::Add } else { BinaryOp::Sub };
    let unchanged = value.only(if increment { Tags::BOOL } else { Tags::BOOL | Tags::NULL });
    let stepped = arithmetic(op, value, &Type::int(Range::exactly(1))).join(&unchanged);
    if value.may_be(Tags::STRING) { stepped.join(&Type::STRING) } else { stepped }
}

pub(super) fn cast(cast: Cast, value: &Type) -> Type {
    match cast {
        Cast::Bool => Type::BOOL,
        Cast::Int => Type::int(integer_range(value)),
        Cast::Float => Type::FLOAT,
        Cast::String if value.is(Tags::STRING) => value.clone(),
        Cast::String => Type::STRING,
        Cast::Array if value.may_be(Tags::OBJECT) => Type::ARRAY,
        Cast::Array => value.only(Tags::ARRAY).join(&Type::list(value.without(Tags::ARRAY | Tags::NULL))),
        Cast::Object if value.is(Tags::OBJECT) => value.clone(),
        Cast::Object => Type::OBJECT,
        Cast::Void => Type::NULL,
    }
}

/// The keys that values become.
pub(super) fn key(value: &Type) -> Type {
    let is_name = |text: &crate::syntax::Bytes| !matches!(text.first(), Some(b'-' | b'0'..=b'9'));
    let is_int_or_name =
        value.is(Tags::KEY | Tags::NULL) && value.texts().is_some_and(|texts| texts.iter().all(is_name));
    let ints = if is_int_or_name { value.only(Tags::INT) } else { Type::INT };
    match value.tags & (Tags::STRING | Tags::NULL) {
        tags if tags.is_empty() => ints,
        tags if value.likely.intersects(tags) => ints.join(&Type::STRING),
        _ => ints.or_rarely(Tags::STRING),
    }
}
