//! Arithmetic, comparisons, casts and concatenation.

use super::selector::{Selector, Value};
use super::{Heap, Repr};
use crate::infer::{integer_range, may_overflow};
use crate::ir::Literal;
use crate::syntax::{BinaryOp, Cast};
use crate::types::{Tags, Type};

/// What arithmetic takes as an integer without a warning.
const INTEGRAL: Tags = Tags::NUMERIC.difference(Tags::FLOAT);

impl Selector<'_, '_> {
    fn as_int(&mut self, value: &Value) -> String {
        match value.repr() {
            Repr::Int => self.read(value, Repr::Int),
            _ => format!("({}.bits() as i64)", self.read(value, Repr::Value)),
        }
    }

    pub fn as_float(&mut self, value: &Value) -> String {
        if value.ty.is(Tags::FLOAT) {
            return self.read(value, Repr::Float);
        }
        if value.ty.is(INTEGRAL) {
            return format!("({} as f64)", self.as_int(value));
        }
        let function = match value.ty.likely & Tags::NUMBER {
            Tags::FLOAT => "number::likely_f64",
            Tags::INT => "likely_int_f64",
            _ => "number::to_f64",
        };
        format!("{function}({})", self.read(value, Repr::Value))
    }

    /// The runtime's form for any operands, behind its inline test for the usual ones.
    fn general(&mut self, function: &str, left: &Value, right: &Value, repr: Repr) -> Value {
        let apart = self.apart;
        let (a, b) = (self.read(left, Repr::Value), self.read(right, Repr::Value));
        self.may_warn();
        self.give(format!("{apart}any::{function}(cx, {}, {a}, {b})", self.at), repr)
    }

    fn may_be_numeric_object(&self, value: &Value) -> bool {
        !self.program.numeric_objects(&value.ty).is_never()
    }

    /// The same, for an operator that gives an int unless it is overloaded.
    fn general_integer(&mut self, function: &str, left: &Value, right: &Value) -> Value {
        if !self.may_be_numeric_object(left) && !self.may_be_numeric_object(right) {
            return self.general(function, left, right, Repr::Int);
        }
        let (a, b) = (self.read(left, Repr::Value), self.read(right, Repr::Value));
        self.may_warn();
        self.give(format!("ops::overloaded::{function}({}, {a}, {b})", self.cx()), Repr::Value)
    }

    pub fn binary(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Value {
        use BinaryOp::*;
        match op {
            Add => self.arithmetic(op, "add", "+", left, right),
            Sub => self.arithmetic(op, "sub", "-", left, right),
            Mul => self.arithmetic(op, "mul", "*", left, right),
            Div => self.divide(left, right),
            Mod => self.remainder(left, right),
            Pow => self.power(left, right),
            BitAnd => self.bitwise("bit_and", "&", left, right),
            BitOr => self.bitwise("bit_or", "|", left, right),
            BitXor => self.bitwise("bit_xor", "^", left, right),
            ShiftLeft => self.shift("shift_left", left, right),
            ShiftRight => self.shift("shift_right", left, right),
            Xor => {
                let (left, right) = (self.truth(left), self.truth(right));
                let code = format!("{} != {}", self.read(&left, Repr::Bool), self.read(&right, Repr::Bool));
                self.give(code, Repr::Bool)
            }
            Identical | NotIdentical => {
                let code = self.identical(left, right);
                self.give(if op == Identical { code } else { format!("!({code})") }, Repr::Bool)
            }
            Equal => self.equal(left, right),
            NotEqual => {
                let equal = self.equal(left, right);
                let code = format!("!{}", self.read(&equal, Repr::Bool));
                self.give(code, Repr::Bool)
            }
            Less => self.compare("less", "<", left, right),
            LessOrEqual => self.compare("less_or_equal", "<=", left, right),
            Greater => self.compare("less", "<", right, left),
            GreaterOrEqual => self.compare("less_or_equal", "<=", right, left),
            Spaceship => match self.ordering(left, right) {
                Some(ordering) => self.give(format!("{ordering} as i64"), Repr::Int),
                None => {
                    self.may_convert(&[left, right]);
                    self.general("compare", left, right, Repr::Int)
                }
            },
            Concat => unreachable!("concatenation has its own operation"),
        }
    }

    fn arithmetic(&mut self, op: BinaryOp, name: &str, symbol: &str, left: &Value, right: &Value) -> Value {
        let both = left.ty.join(&right.ty);
        if both.is(INTEGRAL) {
            let (a, b) = (self.as_int(left), self.as_int(right));
            return match may_overflow(op, &left.ty, &right.ty) {
                true => self.give(format!("number::{name}_ints({a}, {b})"), Repr::Scalar),
                false => self.give(format!("i64::wrapping_{name}({a}, {b})"), Repr::Int),
            };
        }
        if !both.is(Tags::NUMERIC) {
            return self.general(name, left, right, Repr::Value);
        }
        if left.ty.is(Tags::FLOAT) || right.ty.is(Tags::FLOAT) {
            let code = format!("{} {symbol} {}", self.as_float(left), self.as_float(right));
            return self.give(code, Repr::Float);
        }
        let (a, b) = (self.read(left, Repr::Value), self.read(right, Repr::Value));
        let expected = if both.likely.contains(Tags::FLOAT) { "_floats" } else { "" };
        self.give(format!("number::{name}{expected}({a}, {b})"), Repr::Scalar)
    }

    fn divide(&mut self, left: &Value, right: &Value) -> Value {
        if !left.ty.join(&right.ty).is(Tags::NUMERIC) {
            return self.general("div", left, right, Repr::Value);
        }
        let is_float = left.ty.is(Tags::FLOAT) || right.ty.is(Tags::FLOAT);
        let is_nonzero = match right.operand.literal() {
            Some(Literal::Float(divisor)) => *divisor != 0.0,
            _ => right.ty.is(Tags::INT) && !right.ty.range.contains(0),
        };
        let (a, b) = match is_float {
            true => (self.as_float(left), self.as_float(right)),
            false => (self.read(left, Repr::Value), self.read(right, Repr::Value)),
        };
        let repr = if is_float { Repr::Float } else { Repr::Scalar };
        let quotient = if is_float { format!("divide_floats({a}, {b})") } else { format!("number::div({a}, {b})") };
        if is_nonzero {
            return self.give(format!("{quotient}.unwrap_unchecked()"), repr);
        }
        self.may_throw();
        self.give(format!("quotient(cx, {}, {quotient})", self.at), repr)
    }

    fn remainder(&mut self, left: &Value, right: &Value) -> Value {
        if !left.ty.join(&right.ty).is(INTEGRAL) {
            return self.general_integer("rem", left, right);
        }
        let (dividend, divisor) = (integer_range(&left.ty), integer_range(&right.ty));
        let (a, b) = (self.as_int(left), self.as_int(right));
        // Unsigned and narrow divisions are the faster ones.
        let code = match dividend.join(divisor) {
            _ if divisor.contains(0) => {
                self.may_throw();
                format!("remainder(cx, {}, {a}, {b})", self.at)
            }
            both if both.is_within(0, u32::MAX.into()) => {
                format!("({a} as u32).checked_rem({b} as u32).unwrap_unchecked() as i64")
            }
            both if both.low >= 0 => format!("({a} as u64).checked_rem({b} as u64).unwrap_unchecked() as i64"),
            _ => format!("i64::wrapping_rem({a}, {b})"),
        };
        self.give(code, Repr::Int)
    }

    fn bitwise(&mut self, name: &str, symbol: &str, left: &Value, right: &Value) -> Value {
        if !left.ty.join(&right.ty).is(INTEGRAL) {
            return self.general(name, left, right, Repr::Value);
        }
        let code = format!("{} {symbol} {}", self.as_int(left), self.as_int(right));
        self.give(code, Repr::Int)
    }

    fn shift(&mut self, name: &str, left: &Value, right: &Value) -> Value {
        if !left.ty.join(&right.ty).is(INTEGRAL) || integer_range(&right.ty).low < 0 {
            return self.general_integer(name, left, right);
        }
        let code = format!("number::{name}({}, {})", self.as_int(left), self.as_int(right));
        self.give(code, Repr::Int)
    }

    pub fn choose(&mut self, condition: &Value, first: &Value, second: &Value) -> Value {
        let repr = Repr::of(&self.result_type);
        let function = if repr == Repr::Float { "chosen_float" } else { "std::hint::select_unpredictable" };
        let (condition, first, second) =
            (self.read(condition, Repr::Bool), self.lend(first, repr), self.lend(second, repr));
        self.give(format!("{function}({condition}, {first}, {second})"), repr)
    }

    pub fn bit_not(&mut self, value: &Value) -> Value {
        if value.ty.is(Tags::INT) {
            let code = format!("!{}", self.as_int(value));
            return self.give(code, Repr::Int);
        }
        self.unary("ops::bit_not", value, Repr::Value)
    }

    /// `function(cx, &value)`
    fn unary(&mut self, function: &str, value: &Value, repr: Repr) -> Value {
        let code = format!("{function}({}, {})", self.cx(), self.read(value, Repr::Value));
        self.may_convert(&[value]);
        self.give(code, repr)
    }

    pub fn step(&mut self, value: &Value, increment: bool) -> Value {
        if value.ty.is(Tags::NUMBER) {
            return self.binary(
                if increment { BinaryOp::Add } else { BinaryOp::Sub },
                value,
                &Value::literal(Literal::Int(1)),
            );
        }
        let held = self.read(value, Repr::Value);
        self.may_warn();
        self.give(format!("any::step::<{increment}>(cx, {}, {held})", self.at), Repr::Value)
    }

    fn identical(&mut self, left: &Value, right: &Value) -> String {
        let apart = self.apart;
        let is_single = |value: &Value| [Tags::NULL, Tags::FALSE, Tags::TRUE].contains(&value.ty.tags);
        match (left.repr(), right.repr()) {
            _ if !left.ty.may_be(right.ty.tags) => "false".to_owned(),
            _ if is_single(right) => self.has_tags(left, right.ty.tags),
            _ if is_single(left) => self.has_tags(right, left.ty.tags),
            _ if let Some(test) = self.same_text(left, right).or_else(|| self.same_text(right, left)) => test,
            (a, b) if a == b && matches!(a, Repr::Bool | Repr::Int | Repr::Float | Repr::Str) => {
                format!("{} == {}", self.read(left, a), self.read(right, a))
            }
            _ => {
                let common = super::repr::mask(left.ty.tags & right.ty.tags);
                format!(
                    "{apart}identical::<{common}>({}, {})",
                    self.read(left, Repr::Value),
                    self.read(right, Repr::Value)
                )
            }
        }
    }

    /// `value === literal`, for a literal string, whose bytes the optimiser then sees.
    fn same_text(&mut self, value: &Value, literal: &Value) -> Option<String> {
        let Literal::String(text) = literal.operand.literal()? else { return None };
        Some(format!("is_text({}, {})", self.read(value, Repr::Value), crate::emit::bytes(text)))
    }

    /// `value == literal`, for a literal that is neither numeric nor empty, and so equals no other string.
    fn equals_word(&mut self, value: &Value, literal: &Value) -> Option<Value> {
        let Literal::String(text) = literal.operand.literal()? else { return None };
        if text.is_empty() || text.iter().any(u8::is_ascii_digit) {
            return None;
        }
        let same = self.same_text(value, literal)?;
        if value.ty.is(Tags::KEY | Tags::NULL | Tags::FALSE | Tags::ARRAY) {
            return Some(self.give(same, Repr::Bool));
        }
        let (is_string, a, b) =
            (self.has_tags(value, Tags::STRING), self.read(value, Repr::Value), self.read(literal, Repr::Value));
        self.may_convert(&[value]);
        Some(self.give(
            format!("(if {is_string} {{ Ok({same}) }} else {{ any::equal_slowly(cx, {}, {a}, {b}) }})", self.at),
            Repr::Bool,
        ))
    }

    fn equal(&mut self, left: &Value, right: &Value) -> Value {
        let with_word = self.equals_word(left, right).or_else(|| self.equals_word(right, left));
        with_word.unwrap_or_else(|| self.compare("equal", "==", left, right))
    }

    fn power(&mut self, base: &Value, exponent: &Value) -> Value {
        match (base.repr(), exponent.operand.literal()) {
            (Repr::Int, Some(Literal::Int(2))) => {
                let code = format!("number::mul_ints({0}, {0})", self.as_int(base));
                self.give(code, Repr::Scalar)
            }
            (Repr::Float, Some(Literal::Int(2) | Literal::Float(2.0))) => {
                let code = format!("square({})", self.as_float(base));
                self.give(code, Repr::Float)
            }
            (_, Some(Literal::Int(2))) if base.ty.is(Tags::NUMERIC) => {
                let code = format!("square_number({})", self.read(base, Repr::Value));
                self.give(code, Repr::Scalar)
            }
            _ => self.general("pow", base, exponent, Repr::Value),
        }
    }

    /// The order of two values, where finding it can neither warn nor throw.
    fn ordering(&mut self, left: &Value, right: &Value) -> Option<String> {
        let both = left.ty.join(&right.ty);
        let (function, repr) = match both.tags {
            Tags::INT => return Some(format!("i64::cmp(&{}, &{})", self.as_int(left), self.as_int(right))),
            Tags::FLOAT => ("number::compare_floats", Repr::Float),
            Tags::STRING => ("ops::compare_strings", Repr::Str),
            _ if both.is(Tags::NUMERIC) => ("number::compare", Repr::Value),
            _ => return None,
        };
        Some(format!("{function}({}, {})", self.read(left, repr), self.read(right, repr)))
    }

    fn compare(&mut self, name: &str, symbol: &str, left: &Value, right: &Value) -> Value {
        let both = left.ty.join(&right.ty);
        let code = if both.is(Tags::INT) {
            format!("{} {symbol} {}", self.as_int(left), self.as_int(right))
        } else if both.is(Tags::NUMBER) && (left.ty.is(Tags::FLOAT) || right.ty.is(Tags::FLOAT)) {
            format!("{} {symbol} {}", self.as_float(left), self.as_float(right))
        } else if both.is(Tags::NUMERIC) {
            format!("number::{name}({}, {})", self.read(left, Repr::Value), self.read(right, Repr::Value))
        } else if both.is(Tags::STRING) && name == "equal" {
            format!("ops::equal_strings({}, {})", self.read(left, Repr::Str), self.read(right, Repr::Str))
        } else if let Some(ordering) = self.ordering(left, right) {
            format!("{ordering} {symbol} std::cmp::Ordering::Equal")
        } else {
            let may_be_text = both.may_hold(Tags::STRING);
            self.runs_php_if(may_be_text && both.may_hold(Tags::OBJECT));
            return self.general(name, left, right, Repr::Bool);
        };
        self.give(code, Repr::Bool)
    }

    pub fn truth(&mut self, value: &Value) -> Value {
        let code = match value.repr() {
            Repr::Bool => return value.clone(),
            Repr::Str => format!("convert::str_to_bool({})", self.read(value, Repr::Str)),
            Repr::Arr => format!("!{}.is_empty()", self.read(value, Repr::Arr)),
            _ if value.ty.is(INTEGRAL | Tags::OBJECT) && !self.may_be_numeric_object(value) => {
                format!("{} != 0", self.as_int(value))
            }
            // NAN gets a warning.
            _ if value.ty.may_be(Tags::FLOAT) => {
                self.may_warn();
                format!("convert::cast_to_bool(cx, {}, {})", self.at.clone(), self.read(value, Repr::Value))
            }
            _ => format!("convert::to_bool({})", self.read(value, Repr::Value)),
        };
        Value { ty: Type::BOOL, ..self.give(code, Repr::Bool) }
    }

    pub fn cast(&mut self, cast: Cast, value: &Value) -> Value {
        let code = match (cast, value.repr()) {
            (Cast::Bool, _) => return self.truth(value),
            (Cast::String, Repr::Str) | (Cast::Array, Repr::Arr) | (Cast::Object, Repr::Obj) | (Cast::Void, _) => {
                return value.clone();
            }
            (Cast::Int, _) if value.ty.is(INTEGRAL) => self.as_int(value),
            (Cast::Int, Repr::Float) => {
                self.may_warn();
                format!("convert::float_to_int(cx, {}, {})", self.at.clone(), self.read(value, Repr::Float))
            }
            (Cast::Int, Repr::Str) => format!("convert::str_to_int({})", self.read(value, Repr::Str)),
            (Cast::Int, _) => {
                self.may_warn();
                format!("any::to_int(cx, {}, {})", self.at.clone(), self.read(value, Repr::Value))
            }
            (Cast::Float, _) if value.ty.is(Tags::NUMERIC) => self.as_float(value),
            (Cast::Float, Repr::Str) => format!("convert::str_to_float({})", self.read(value, Repr::Str)),
            (Cast::Float, _) => return self.unary("convert::to_float", value, Repr::Float),
            (Cast::String, _) if value.ty.is(Tags::STRING | Tags::NULL | Tags::FALSE) => {
                let code = format!("string_or_empty({})", self.read(value, Repr::Value));
                return self.lend_from(code, Repr::Str, value, Heap::NONE);
            }
            (Cast::String, Repr::Int) => {
                let code = format!("Str::from({})", self.read(value, Repr::Int));
                return self.give(code, Repr::Str);
            }
            (Cast::String, _) => {
                let code = format!("any::to_str(cx, {}, {})", self.at.clone(), self.take(value, Repr::Value));
                self.may_warn();
                self.runs_php_if(value.ty.may_be(Tags::OBJECT));
                return self.give(code, Repr::Str);
            }
            (Cast::Array, _) => return self.unary("convert::to_array", value, Repr::Arr),
            (Cast::Object, _) => return self.unary("to_object", value, Repr::Obj),
        };
        self.give(code, if cast == Cast::Int { Repr::Int } else { Repr::Float })
    }

    pub fn stringify(&mut self, value: &Value) -> Value {
        if value.ty.is(Tags::KEY) {
            return value.clone();
        }
        if !value.ty.may_be(Tags::INT) {
            return self.cast(Cast::String, value);
        }
        let code = format!("any::to_part(cx, {}, {})", self.at.clone(), self.take(value, Repr::Value));
        self.may_warn();
        self.runs_php_if(value.ty.may_be(Tags::OBJECT));
        self.give(code, Repr::Value)
    }

    pub fn concat(&mut self, parts: &[Value]) -> Value {
        let apart = self.apart;
        let part = |selector: &mut Self, value: &Value| match value.repr() {
            Repr::Str => format!("Part::Str({})", selector.read(value, Repr::Str)),
            Repr::Int => format!("Part::Int({})", selector.read(value, Repr::Int)),
            _ => format!("part({})", selector.read(value, Repr::Value)),
        };
        let list = |selector: &mut Self, values: &[Value]| {
            values.iter().map(|it| part(selector, it)).collect::<Vec<_>>().join(", ")
        };
        let code = match parts {
            [only] if only.repr() == Repr::Str => return only.clone(),
            // Appends in place if the first part has no other owner.
            [first, rest @ ..] if first.operand.var().is_some() && first.ty.may_be(Tags::STRING) => {
                let start = self.offer(first, if first.repr() == Repr::Str { Repr::Str } else { Repr::Value });
                match rest {
                    [only] if only.repr() == Repr::Str => {
                        format!("{apart}append({start}, {})", self.read(only, Repr::Str))
                    }
                    _ => format!("{apart}append_all({start}, &[{}])", list(self, rest)),
                }
            }
            _ => format!("{apart}concat(&[{}])", list(self, parts)),
        };
        self.give(code, Repr::Str)
    }
}
