//! Making arrays, reading their elements, and `foreach`.

use super::Repr;
use super::repr::mask;
use super::selector::{Selector, Value, through_references};
use crate::infer::Reach;
use crate::ir::{Access, ClassKey, Literal};
use crate::syntax::Bytes;
use crate::types::{Tags, Type};

/// A guess: arrays whose keys count up from 0 are nearly always lists, and so are unknown ones that get an integer.
fn is_list(container: &Type, key: &Value) -> bool {
    let keys = container.key();
    key.repr() == Repr::Int && (keys.counts_up || keys.range.low == 0 || keys.may_be(Tags::STRING))
}

/// As Rust.
impl std::fmt::Display for Access {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Access::Change { then, is_read } => write!(out, "Access::Change(Then::{then:?}, {is_read})"),
            plain => write!(out, "Access::{plain:?}"),
        }
    }
}

impl Selector<'_, '_> {
    /// `[a, b, ...]` of owned values.
    pub fn owned_values(&mut self, values: &[Value]) -> String {
        format!("[{}]", values.iter().map(|value| self.take(value, Repr::Value)).collect::<Vec<_>>().join(", "))
    }

    pub fn list(&mut self, values: &[Value]) -> String {
        if values.is_empty() { "Arr::new()".to_owned() } else { format!("Arr::list({})", self.owned_values(values)) }
    }

    pub fn record(&mut self, keys: &[Literal], values: &[Value]) -> String {
        format!("Arr::record({}, {})", self.symbols.template(keys), self.owned_values(values))
    }

    /// Something that implements the runtime's `ArrayKey`.
    pub fn key(&mut self, key: &Value) -> String {
        match key.operand.literal().and_then(Literal::as_key) {
            Some(name @ Literal::String(_)) => {
                let site = self.symbols.site(self.body.key, &name);
                format!("Name({}, &{site})", self.read(&Value::literal(name), Repr::Str))
            }
            _ if matches!(key.repr(), Repr::Int | Repr::Str) => self.read(key, key.repr()),
            _ => self.read(key, Repr::Value),
        }
    }

    /// [`Selector::key`], of a container of this type.
    pub fn key_in(&mut self, container: &Type, key: &Value) -> String {
        if is_list(container, key) { format!("Index({})", self.key(key)) } else { self.key(key) }
    }

    /// [`Selector::key_in`], for reading.
    fn key_of(&mut self, container: &Value, key: &Value) -> String {
        let is_name = |text: &Bytes| matches!(Literal::String(text.clone()).as_key(), Some(Literal::String(_)));
        match (key.operand.var(), key.ty.texts()) {
            // A column's name, as a rule, which stays the same for many rows.
            (Some(var), Some(texts)) if key.repr() == Repr::Str && texts.iter().all(is_name) => {
                let site = self.symbols.site(self.body.key, &Literal::Int(var.0.into()));
                format!("Name({}, &{site})", self.read(key, Repr::Str))
            }
            _ => self.key_in(&container.ty, key),
        }
    }

    pub fn element(&mut self, access: Access, container: &Value, key: &Value) -> Value {
        // Reading a list is a comparison and a load.
        let is_small = container.repr() == Repr::Arr && key.repr() == Repr::Int && is_list(&container.ty, key);
        let apart = if is_small { "" } else { self.apart };
        let at = self.at.clone();
        if access != Access::Plain && self.program.may_have_method(&container.ty, &["offsetget"]) {
            let (held, key) = (self.read(container, Repr::Value), self.key(key));
            self.runs_php();
            return match access {
                Access::Isset => self.give(format!("{apart}has_element(cx, {at}, {held}, {key})"), Repr::Bool),
                _ => self.give(format!("{apart}owned_element(cx, {at}, {access}, {held}, {key})"), Repr::Value),
            };
        }
        if (container.repr(), key.repr(), access) == (Repr::Str, Repr::Int, Access::Read) {
            let code =
                format!("{apart}byte(cx, {at}, {}, {})", self.read(container, Repr::Str), self.read(key, Repr::Int));
            self.may_warn();
            return self.lend_static(code, Repr::Str, super::Heap::NONE);
        }
        let slot = container.ty.element_slot();
        let held = self.read(container, if container.repr() == Repr::Arr { Repr::Arr } else { Repr::Value });
        let is_silent = access == Access::Plain
            || matches!(access, Access::Quiet | Access::Isset)
                && key.ty.is(Tags::KEY)
                && container.ty.is(Tags::ARRAY | Tags::NUMERIC);
        let (key, tags) = (self.key_of(container, key), mask(slot.tags));
        if !is_silent {
            self.may_warn();
        }
        match (access, is_silent) {
            (Access::Isset, true) => {
                self.give(format!("{apart}element_or_null::<{tags}, _, _>({held}, {key}).is_set()"), Repr::Bool)
            }
            (Access::Isset, false) => self.give(format!("{apart}has_element(cx, {at}, {held}, {key})"), Repr::Bool),
            (_, true) => {
                let may_be_guarded = access == Access::Plain && self.program.may_convert(&slot);
                let function =
                    if may_be_guarded { "unguarded_element".into() } else { format!("{apart}element_or_null") };
                let code = format!("{function}::<{tags}, _, _>({held}, {key})");
                self.lend_from(code, Repr::Value, container, through_references(&slot))
            }
            (_, false) => {
                let code = format!("{apart}element::<{tags}, _, _>(cx, {at}, {access}, {held}, {key})");
                self.lend_from(code, Repr::Value, container, through_references(&slot))
            }
        }
    }

    pub fn iterate(&mut self, subject: &Value, by_reference: bool) -> Value {
        if subject.repr() == Repr::Arr {
            return subject.clone();
        }
        let (at, scope) = (self.at.clone(), self.scope());
        if !by_reference && !subject.ty.may_be(Tags::OBJECT) {
            let code = format!("array_to_iterate(cx, {at}, {})", self.read(subject, Repr::Value));
            self.may_warn();
            return self.lend_from(code, Repr::Arr, subject, super::Heap::NONE);
        }
        let subject = self.take(subject, Repr::Value);
        self.runs_php();
        let code = match by_reference {
            true => format!("iter_start_by_ref(cx.at({at}), {subject}.into_reference_unchecked(), {scope})"),
            false => format!("iter_start(cx.at({at}), {subject}, {scope})"),
        };
        self.give(code, Repr::Value)
    }

    /// Whether a `foreach` that is not known to be over an array is more likely to be over a generator.
    fn iterates_generators(&self, iterated: &Type) -> bool {
        let class = self.program.world.builtin_class("Generator").map(ClassKey::Declared);
        let may_be_array = !iterated.element_slot().is_never();
        self.apart.is_empty()
            && !may_be_array
            && class.is_some_and(|class| self.program.reaches(Reach::Instance(class)))
    }

    pub fn advance(&mut self, iterated: &Value, position: &Value) -> Value {
        let position = self.change(position, Repr::Int);
        if iterated.repr() == Repr::Arr {
            let slot = iterated.ty.element_slot();
            let code = format!("next_element::<{}>({}, {position})", mask(slot.tags), self.read(iterated, Repr::Arr));
            return self.lend_from(code, Repr::Value, iterated, through_references(&slot));
        }
        let function = if self.iterates_generators(&iterated.ty) { "next_of_generator" } else { "next_of_any" };
        let code = format!("{function}({}, {}, {position})", self.cx(), self.read(iterated, Repr::Value));
        self.runs_php();
        self.give(code, Repr::Value)
    }

    pub fn current_key(&mut self, iterated: &Value, position: &Value) -> Value {
        let position = self.read(position, Repr::Int);
        if iterated.repr() == Repr::Arr {
            let code = format!("key_before({}, {position})", self.read(iterated, Repr::Arr));
            return self.lend_from(code, Repr::Value, iterated, super::Heap::NONE);
        }
        let function = if self.iterates_generators(&iterated.ty) { "key_of_generator" } else { "key_of_any" };
        let code = format!("{function}({}, {}, {position})", self.cx(), self.read(iterated, Repr::Value));
        self.runs_php();
        self.give(code, Repr::Value)
    }
}
