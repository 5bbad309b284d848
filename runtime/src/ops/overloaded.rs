//! Objects that are numbers: `GMP` and `BcMath\Number`.
//!
//! Such an object's first slot holds a [`Native`](crate::Native) that is a [`Numeric`]. Its class has a method
//! `__tine_operators`, by which the compiler knows that arithmetic may give an object. No operator runs PHP code.

use std::cmp::Ordering;

use crate::{Class, Context, Lent, Obj, Result, Value, View};

pub trait Numeric {
    /// `a symbol b`, where one of them is this number; `None` if it has no such operation. `~` gets its operand twice.
    fn operate(&self, cx: &Context, a: &Value, symbol: &str, b: &Value) -> Result<Option<Value>>;

    /// `a <=> b`, where one of them is this number; `None` if they have no order.
    fn compare(&self, cx: &Context, a: &Value, b: &Value) -> Result<Option<Ordering>>;

    fn is_zero(&self) -> bool;

    /// What `(int)` and `(float)` give, if it has those casts.
    fn casts(&self) -> Option<(i64, f64)> {
        None
    }
}

pub fn numeric(object: &Obj) -> Option<&dyn Numeric> {
    object.slots().first().filter(|_| object.class().is(Class::PRELUDE))?.peek().as_resource()?.native().as_numeric()
}

#[inline(never)]
pub fn is_zero(object: Lent<Obj>) -> bool {
    numeric(&object).is_some_and(Numeric::is_zero)
}

/// The result, if either operand is a number with this operation.
#[inline(always)]
pub(super) fn attempt(cx: &Context, a: &Value, symbol: &str, b: &Value) -> Result<Option<Value>> {
    if a.is_obj() || b.is_obj() { operate(cx, a, symbol, b) } else { Ok(None) }
}

#[cold]
fn operate(cx: &Context, a: &Value, symbol: &str, b: &Value) -> Result<Option<Value>> {
    // The operators of ints convert their left side, with its warnings, before they look at the right.
    let [left, right] = [a, b].map(|side| side.as_obj().and_then(numeric));
    let Some(number) = left.or(right) else { return Ok(None) };
    let is_refused =
        left.is_none() && ["%", "&", "|", "^", "<<", ">>"].contains(&symbol) && super::try_integer(cx, a)?.is_none();
    match if is_refused { None } else { number.operate(cx, a, symbol, b)? } {
        None if symbol != "~" => Err(super::unsupported(cx, a, symbol, b)),
        result => Ok(result),
    }
}

macro_rules! otherwise_integer {
    ($($name:ident $symbol:literal)*) => {$(
        /// For operands that may be such objects; the ordinary form gives only ints.
        pub fn $name(cx: &Context, a: &Value, b: &Value) -> Result<Value> {
            attempt(cx, a, $symbol, b)?.map_or_else(|| super::$name(cx, a, b).map(Value::int), Ok)
        }
    )*};
}

otherwise_integer!(rem "%" shift_left "<<" shift_right ">>");

/// A float or a bool as the int that such a number takes it for.
pub fn integer_operand(cx: &Context, value: &Value) -> Result<Option<i64>> {
    match value.plain().as_float() {
        Some(float) if crate::convert::fits_int(float) => crate::convert::implicit_int(cx, float).map(Some),
        _ => Ok(value.plain().as_int().or(value.plain().as_bool().map(i64::from))),
    }
}

/// An argument that may be a `class`, and is not, as an int or a string; `None` for a wrong type. Unlike in other
/// unions, a float becomes an int.
pub fn scalar_argument(cx: &Context, position: usize, value: &Value, class: &str) -> Result<Option<Value>> {
    let is_weak = !cx.user_position().is_strict();
    match value.view() {
        View::Int(_) | View::Str(_) => Ok(Some(value.into())),
        View::Null if is_weak && let Some(call) = cx.current_call() => {
            let name = call.function.parameters[position - 1].name;
            let problem = format_args!("parameter #{position} (${name}) of type {class}|string|int is deprecated");
            crate::library::deprecated(cx, format_args!("Passing null to {problem}")).map(|()| Some(Value::int(0)))
        }
        _ if is_weak => Ok(integer_operand(cx, value)?.map(Value::int)),
        _ => Ok(None),
    }
}
