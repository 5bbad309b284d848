//! Checking values against declared types.

use super::selector::{Selector, Value};
use super::{Heap, Repr};
use crate::infer::Coercion;
use crate::ir::{BodyKey, Declared, Literal};
use crate::syntax::Kinds;
use crate::types::{Classes, Tags, Type};

impl Selector<'_, '_> {
    /// A test that holds only for values of a type. It may fail for some objects that are.
    pub fn is_within(&mut self, value: &Value, accepted: &Type) -> String {
        let objects = accepted.only(Tags::OBJECT);
        if objects.classes == Classes::Any || objects.classes == value.ty.classes {
            return self.has_tags(value, accepted.tags);
        }
        let others = self.has_tags(value, accepted.tags - Tags::OBJECT);
        match self.is_among(value, &objects) {
            Some(test) if !objects.is_never() => format!("({test} || {others})"),
            _ => others,
        }
    }

    /// Passes on what is accepted, and gives the rest to `slow`, the runtime's `Declared` and a position.
    pub fn converted(&mut self, value: &Value, coercion: Coercion, slow: impl FnOnce(&mut Self) -> String) -> Value {
        let Coercion { result, accepted, doubtful } = coercion;
        if doubtful.is_never() {
            return value.clone();
        }
        if value.ty.is(Tags::INT) && result.is(Tags::FLOAT) && !result.is_never() {
            let code = self.as_float(value);
            return Value { ty: result, ..self.give(code, Repr::Float) };
        }
        if doubtful.may_be(Tags::INT) && result.may_be(Tags::FLOAT) && !result.may_be(Tags::INT) {
            let code = format!("widened({})", self.read(value, Repr::Value));
            let ty = value.ty.without(Tags::INT).join(&Type::FLOAT);
            let widened = Value { ty, ..self.lend_from(code, Repr::Value, value, Heap::NONE) };
            let (accepted, doubtful) = (accepted.join(&Type::FLOAT), doubtful.without(Tags::INT));
            return self.converted(&widened, Coercion { result, accepted, doubtful }, slow);
        }
        let fits = self.is_within(value, &accepted);
        let fits = Value { ty: Type::BOOL, ..self.give(fits, Repr::Bool) };
        let makes_strings = result.may_be(Tags::STRING) && doubtful.may_be(Tags::TRUE | Tags::NUMBER | Tags::OBJECT);
        let (fits, slow) = (self.read(&fits, Repr::Bool), slow(self));
        self.may_warn();
        self.runs_php_if(makes_strings && doubtful.may_be(Tags::OBJECT));
        let checked = if makes_strings {
            let code = format!("converted(cx, {fits}, {}, {slow})", self.take(value, Repr::Value));
            self.give(code, Repr::Value)
        } else {
            let code = format!("checked(cx, {fits}, {}, {slow})", self.lend(value, Repr::Value));
            self.lend_from(code, Repr::Value, value, Heap::NONE)
        };
        Value { ty: result, ..checked }
    }

    pub fn coerce(&mut self, declared: Declared, value: &Value) -> Value {
        let (hint, is_variadic) = self.program.declared_hint(self.body, declared);
        let descriptor = |selector: &Self| selector.symbols.descriptor(selector.body.key);
        if value.operand.literal() == Some(&Literal::Undef) {
            return self.throw(format!("missing_return({}, &{})", self.cx(), descriptor(self)));
        }
        let checked = if is_variadic { value.ty.element() } else { value.ty.clone() };
        let coercion = self.program.coerce(&checked, &hint, self.body.scope);
        let is_this = self.body.receiver.filter(|_| matches!(self.body.key.general(), BodyKey::Function(_)))
            == value.operand.var();
        if coercion.doubtful.is_never()
            || hint.kinds.contains(Kinds::STATIC) && is_this && value.operand.var().is_some()
        {
            return value.clone();
        }
        match declared {
            Declared::Parameter(index) if is_variadic => {
                let code = format!(
                    "coerce_variadic(cx, {}, &{}, {index}, caller)",
                    self.take(value, Repr::Arr),
                    descriptor(self)
                );
                self.runs_php();
                self.give(code, Repr::Arr)
            }
            Declared::Parameter(index) => self.converted(value, coercion, |selector| {
                selector
                    .runs_php_if(hint.kinds.contains(Kinds::CALLABLE) && checked.may_be(Tags::STRING | Tags::ARRAY));
                format!("Declared::Parameter(&{}, {index}), caller", descriptor(selector))
            }),
            Declared::Result => self.converted(value, coercion, |selector| {
                let called = if hint.kinds.contains(Kinds::STATIC) { "called" } else { "None" };
                format!("Declared::Result(&{}, {called}), {}", descriptor(selector), selector.at)
            }),
        }
    }
}
