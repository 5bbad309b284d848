//! Following the keys of a place that is written to.
//!
//! A walk holds a raw pointer, which is sound because it is never used after user code has run: an `ArrayAccess`
//! object restarts the walk from a temporary, and after a warning the walk goes down its keys again.

use super::element::{array_access, deprecate_false, string_offset};
use super::guards::coerce_guarded;
use super::place::{Root, read_operand};
use super::property::{Location, Purpose, check_set_visibility, locate};
use super::statics::{find_static_property, static_property_slot};
use super::symbols::with_symbols;
use crate::convert::{self, type_name};
use crate::{
    Arr, Context, Hint, Key, Obj, Property, Ref, Result, Str, Throw, Value, View, next_key_occupied, php_str,
    undefined_key,
};

/// # Safety
/// `slot` is valid, and nothing else reaches it or its `Ref` while the result lives.
pub(super) unsafe fn through_ref<'a>(slot: *mut Value) -> &'a mut Value {
    // SAFETY: the caller's contract.
    unsafe { &mut *(*slot).as_reference().map_or(slot, Ref::as_ptr) }
}

/// What the last key led to.
pub(super) enum End<'a> {
    /// The walk's slot.
    Slot,
    /// In the array that the walk's slot holds. The element may not exist yet.
    Element(Option<Key<'a>>),
    Offset(Obj, Option<&'a Value>),
    /// In the string that the walk's slot holds.
    StringOffset(Option<&'a Value>),
}

pub(super) struct Walk<'a> {
    cx: &'a Context,
    /// `None` once the walk has gone on from `temporary`.
    root: Option<Root<'a>>,
    /// The keys from the root or the temporary on, and how many of them lead to `slot`.
    keys: &'a [Option<&'a Value>],
    depth: usize,
    /// Null stands for `temporary`.
    slot: *mut Value,
    /// The property that `slot` belongs to.
    pub property: Option<&'static Property>,
    temporary: Value,
    purpose: Purpose,
    /// The last key, too, is only fetched: for a reference, `++` or `--`.
    pub ends_in_fetch: bool,
    /// What an error handler threw on the way, which an assignment passes on once it is done.
    pub thrown: Result<()>,
}

impl<'a> Walk<'a> {
    #[inline(always)]
    pub fn new(cx: &'a Context, root: Root<'a>, keys: &'a [Option<&'a Value>], purpose: Purpose) -> Walk<'a> {
        let (slot, temporary) = (std::ptr::null_mut(), Value::NULL);
        Walk {
            cx,
            root: Some(root),
            keys,
            depth: 0,
            slot,
            property: None,
            temporary,
            purpose,
            ends_in_fetch: true,
            thrown: Ok(()),
        }
    }

    pub fn follow(&mut self) -> Result<End<'a>> {
        self.start()?;
        let mut end = End::Slot;
        for key in self.keys {
            self.enter(end)?;
            end = self.step(*key)?;
        }
        Ok(end)
    }

    pub fn is_at_temporary(&self) -> bool {
        self.slot.is_null()
    }

    /// Whether the walk has left the root for what a getter gave.
    pub fn is_overloaded(&self) -> bool {
        self.root.is_none()
    }

    pub fn slot(&mut self) -> &mut Value {
        // SAFETY: see the module's comment.
        unsafe { self.slot.as_mut() }.unwrap_or(&mut self.temporary)
    }

    pub fn value(&mut self) -> &mut Value {
        // SAFETY: see the module's comment.
        unsafe { through_ref(self.slot()) }
    }

    fn go_on_from(&mut self, temporary: Value) {
        (self.root, self.slot, self.property) = (None, std::ptr::null_mut(), None);
        (self.keys, self.depth) = (&self.keys[self.depth..], 0);
        self.temporary = temporary;
    }

    fn start(&mut self) -> Result<()> {
        let cx = self.cx;
        (self.slot, self.property) = match &mut self.root {
            None => (std::ptr::null_mut(), None),
            Some(Root::Variable(slot)) => (std::ptr::from_mut(*slot), None),
            Some(Root::Property(object, name, scope)) => match locate(cx, object, name, *scope, self.purpose)? {
                Location::Slot(slot, property) => (slot, property),
                Location::Temporary(value) => {
                    self.go_on_from(value);
                    return Ok(());
                }
            },
            Some(Root::Static(class, name, scope)) => {
                let property = find_static_property(cx, class, name, *scope)?;
                check_set_visibility(cx, property, *scope, "indirectly modify")?;
                (static_property_slot(cx, property)?.as_ptr(), Some(property))
            }
        };
        Ok(())
    }

    /// Runs what may be user code, and then finds the slot again. If that is gone, the rest of the write is lost.
    pub fn aside<T>(&mut self, run: impl FnOnce(&'a Context) -> Result<T>) -> Result<T> {
        let result = run(self.cx)?;
        self.retrace().map(|()| result)
    }

    pub fn retrace(&mut self) -> Result<()> {
        self.start()?;
        for key in &self.keys[..self.depth] {
            let found = self.value().as_arr_mut().and_then(|array| match key {
                Some(key) => array.get_mut(converted(key)?),
                None => array.slot_at(array.end().checked_sub(1)?),
            });
            let Some(slot) = found.map(std::ptr::from_mut) else {
                self.go_on_from(Value::NULL);
                break;
            };
            (self.slot, self.property) = (slot, None);
        }
        Ok(())
    }

    /// As [`read_operand`].
    pub fn operand<'v>(&mut self, operand: &'v Value) -> Result<&'v Value> {
        if operand.is_undef() { self.aside(|cx| read_operand(cx, operand)) } else { Ok(operand) }
    }

    /// Makes what `end` names the walk's slot.
    pub fn enter(&mut self, end: End<'_>) -> Result<()> {
        let cx = self.cx;
        match end {
            End::Slot => {}
            End::Element(key) => {
                let is_unsetting = self.purpose == Purpose::Unset;
                let slot = match (self.value().as_arr_mut(), key) {
                    (None, _) => None,
                    (Some(array), Some(key)) if is_unsetting => array.get_mut(key),
                    (Some(array), Some(key)) => Some(array.slot(key)),
                    (Some(array), None) => Some(array.slot_next().ok_or_else(|| next_key_occupied(cx))?),
                };
                let slot = slot.map(std::ptr::from_mut);
                self.depth += 1;
                match slot {
                    Some(slot) => (self.slot, self.property) = (slot, None),
                    None => self.go_on_from(Value::NULL),
                }
            }
            End::StringOffset(key) => {
                return Err(self.refuse_string_offset(key, "Cannot use string offset as an array"));
            }
            End::Offset(..) if self.purpose == Purpose::Create => return self.enter(End::Element(None)),
            End::Offset(object, key) => {
                let key = key.map(|key| read_operand(cx, key)).transpose()?;
                // A prelude container gives references to its elements through a method of its own.
                let get = array_access(cx, &object)?.get;
                let by_ref = object.class().method("__offsetRef").filter(|_| get.is_internal());
                let value = object.call_raw(cx, by_ref.unwrap_or(get), [key.into()])?;
                notice_if_copy(cx, &object, &value)?;
                self.depth += 1;
                self.go_on_from(value);
            }
        }
        Ok(())
    }

    fn step(&mut self, key: Option<&'a Value>) -> Result<End<'a>> {
        let (cx, is_unsetting) = (self.cx, self.purpose == Purpose::Unset);
        match self.value().view() {
            View::Arr(_) => {}
            View::Obj(object) => return Ok(End::Offset(object.clone(), key)),
            View::Str(_) if key.is_none() => return Err(cx.error("[] operator not supported for strings")),
            View::Str(_) => return Ok(End::StringOffset(key)),
            View::Null | View::Bool(false) if is_unsetting => {
                if self.value().is_false() && !self.is_at_reference() {
                    self.aside(deprecate_false)?;
                }
                self.operand(key.unwrap_or(&crate::NULL))?;
                return Ok(End::Element(None));
            }
            View::Null | View::Bool(false) => self.create_array()?,
            _ if is_unsetting => return Err(cx.error("Cannot unset offset in a non-array variable")),
            _ => {
                if self.purpose == Purpose::Update && !self.ends_in_fetch && self.depth + 1 == self.keys.len() {
                    key.map(|key| read_operand(cx, key)).transpose()?;
                }
                return Err(cx.error("Cannot use a scalar value as an array"));
            }
        }
        let Some(key) = key else { return Ok(End::Element(None)) };
        let key = self.key(key, "access")?;
        if self.purpose == Purpose::Update && self.value().as_arr().is_some_and(|array| !array.contains(key)) {
            self.aside(|cx| undefined_key(cx, key))?;
        }
        Ok(End::Element(Some(key)))
    }

    fn create_array(&mut self) -> Result<()> {
        let refuses = |property: &&Property| !property.hint.has(Hint::ARRAY | Hint::ITERABLE);
        let guard = self.slot().as_reference().and_then(|reference| reference.guards().find(refuses));
        if let Some(property) = guard.or(self.property.filter(refuses)) {
            let holder = if guard.is_some() { "a reference held by " } else { "" };
            let text = property.hint.text;
            let message = format!("Cannot auto-initialize an array inside {holder}property {property} of type {text}");
            return Err(self.cx.type_error(message));
        }
        let was_false = std::mem::replace(self.value(), Arr::new().into()).is_false();
        let is_fetch = self.ends_in_fetch || self.depth + 1 < self.keys.len();
        if !was_false || self.purpose == Purpose::Create || is_fetch && self.is_at_reference() {
            return Ok(());
        }
        if self.ends_in_fetch || self.purpose != Purpose::Modify {
            return self.aside(deprecate_false);
        }
        self.thrown = deprecate_false(self.cx).and(self.thrown);
        self.retrace()
    }

    /// Whether PHP has a reference here too, through which it fetches from `false` without a word.
    #[cold]
    fn is_at_reference(&mut self) -> bool {
        let (globals, slot) = (self.cx.globals(), self.slot());
        // A global variable is always one here, which its table and the writer hold.
        let is_global = |reference: &Ref| {
            reference.count().get() <= 2
                && with_symbols(globals, |all| all.slots().any(|(_, it)| it.bits() == slot.bits()))
        };
        slot.as_reference().is_some_and(|reference| !is_global(reference))
    }

    fn key<'k>(&mut self, key: &'k Value, verb: &str) -> Result<Key<'k>> {
        if let Some(key) = Key::of(key) {
            return Ok(key);
        }
        let key = self.operand(key)?;
        let cx = self.cx;
        let illegal = || cx.type_error(format_args!("Cannot {verb} offset of type {} on array", type_name(key)));
        let converted = converted(key).ok_or_else(illegal)?;
        if self.purpose != Purpose::Create && !(key.is_null() && verb == "unset") {
            self.aside(|cx| convert::to_key(cx, key))?;
        }
        Ok(converted)
    }

    /// `value` is a plain one.
    pub fn assign(&mut self, end: End<'_>, value: Value) -> Result<Value> {
        let cx = self.cx;
        match end {
            End::Offset(object, key) => {
                let key = key.map(|key| read_operand(cx, key)).transpose()?;
                object.call_method(cx, array_access(cx, &object)?.set, [key.into(), value.clone()]).map(|_| value)
            }
            end => {
                self.enter(end)?;
                let Some(reference) = self.slot().as_reference().cloned() else {
                    self.slot().assign(value.clone());
                    return Ok(value);
                };
                let value = if reference.is_guarded() { coerce_guarded(cx, value, &reference)? } else { value };
                reference.set(value.clone());
                Ok(value)
            }
        }
    }

    /// Into the string that the walk's slot holds.
    pub fn assign_byte(&mut self, key: &Value, value: &Value) -> Result<Value> {
        let cx = self.cx;
        let offset = match key.as_int() {
            Some(offset) => offset,
            None => self.aside(|cx| string_offset(cx, read_operand(cx, key)?))?,
        };
        let length = self.value().as_str().map_or(0, |string| string.len()) as i64;
        let Ok(index) = usize::try_from(if offset < 0 { offset + length } else { offset }) else {
            return cx.warn(format_args!("Illegal string offset {offset}")).map(Value::from);
        };
        let text = match value.as_str() {
            Some(text) => text.clone(),
            None => self.aside(|cx| convert::to_str(cx, read_operand(cx, value)?))?,
        };
        let Some(&byte) = text.first() else {
            return Err(cx.error("Cannot assign an empty string to a string offset"));
        };
        if text.len() > 1 {
            self.aside(|cx| cx.warn("Only the first byte will be assigned to the string offset"))?;
        }
        let Some(string) = self.value().as_str_mut() else { return Ok(Value::NULL) };
        if index >= string.len() {
            string.push_repeated(b' ', index + 1 - string.len());
        }
        string.bytes_mut()[index] = byte;
        Ok(Str::byte(byte).into())
    }

    /// From what the walk's slot holds.
    pub fn unset(&mut self, key: &Value) -> Result<()> {
        let (cx, key) = (self.cx, self.operand(key)?);
        match self.value().view() {
            View::Arr(_) => {
                let key = self.key(key, "unset")?;
                drop(self.value().as_arr_mut().and_then(|array| array.remove(key)));
            }
            View::Obj(object) => {
                drop(object.clone().call_method(cx, array_access(cx, object)?.unset, [key.clone()])?)
            }
            View::Str(_) => return Err(cx.error("Cannot unset string offsets")),
            View::Null => {}
            View::Bool(false) => self.aside(deprecate_false)?,
            _ => return Err(cx.error("Cannot unset offset in a non-array variable")),
        }
        Ok(())
    }

    /// What is wrong with the key comes first.
    #[cold]
    pub fn refuse_string_offset(&self, key: Option<&Value>, message: &str) -> Throw {
        let (cx, key) = (self.cx, key.unwrap_or(&crate::NULL));
        if self.purpose == Purpose::Unset {
            let is_offset = |text: &Str| {
                convert::numeric_prefix(text).is_some_and(|prefix| matches!(prefix.number, convert::Number::Int(_)))
            };
            match key.view() {
                View::Str(text) if is_offset(text) => return cx.error(message),
                View::Str(_) | View::Arr(_) | View::Obj(_) => return cx.error("Cannot unset string offsets"),
                _ => {}
            }
        }
        read_operand(cx, key).and_then(|key| string_offset(cx, key)).err().unwrap_or_else(|| cx.error(message))
    }
}

/// For what `offsetGet` gave to a write.
pub(crate) fn notice_if_copy(cx: &Context, object: &Obj, value: &Value) -> Result<()> {
    if value.is_reference() || value.is_obj() {
        return Ok(());
    }
    cx.notice(format_args!("Indirect modification of overloaded element of {} has no effect", object.class()))
}

/// The key that a value stands for, without the warning.
fn converted(key: &Value) -> Option<Key<'_>> {
    Some(match key.view() {
        View::Int(index) => Key::Int(index),
        View::Str(name) => name.into(),
        View::Bool(flag) => Key::Int(flag.into()),
        View::Null => Key::Str(php_str!(b"")),
        View::Float(number) => Key::Int(convert::wrap_to_int(number)),
        View::Resource(resource) => Key::Int(resource.id()),
        View::Arr(_) | View::Obj(_) => return None,
    })
}
