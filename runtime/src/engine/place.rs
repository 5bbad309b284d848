//! Writing to `ROOT[key][key]...`.
//!
//! A walk follows the keys with a raw pointer, which is sound because no user code runs while one is held: an
//! `ArrayAccess` object restarts the walk from a temporary, and warnings wait until the write is done.

use super::element::{array_access, string_offset};
use super::hint::coerce_guarded;
use super::property::{Location, Purpose, check_set_visibility, locate, share_slot};
use super::statics::{find_static_property, static_property_slot};
use crate::convert::{self, type_name};
use crate::{
    Arr, Class, Context, Hint, Key, Obj, Property, Ref, Result, Scope, Str, Tag, Throw, Value, View, coerce_property,
    next_key_occupied, php_str, read_element, read_element_quietly, read_property, read_property_quietly,
    read_static_property, store_property, unset_property, write_property,
};

pub enum Root<'a> {
    /// A variable's slot, which may hold `Undef` or a `Ref`.
    Variable(&'a mut Value),
    /// `$object->name`, seen from a scope.
    Property(&'a Value, &'a Str, Scope),
    /// `Class::$name`, seen from a scope.
    Static(&'static Class, &'a Str, Scope),
}

impl Root<'_> {
    fn reborrow(&mut self) -> Root<'_> {
        match self {
            Root::Variable(slot) => Root::Variable(slot),
            Root::Property(object, name, scope) => Root::Property(object, name, *scope),
            Root::Static(class, name, scope) => Root::Static(class, name, *scope),
        }
    }
}

/// Something to write to. Keys are plain values, and `None` is `[]`. Set the position with [`Context::at`] first.
pub struct Place<'a> {
    pub root: Root<'a>,
    pub keys: &'a [Option<&'a Value>],
}

/// What [`Place::take`] moves out rather than copies.
#[derive(Clone, Copy, PartialEq)]
pub enum Take {
    Nothing,
    Str,
    Arr,
}

impl<'a> Place<'a> {
    #[inline(always)]
    pub fn new(root: Root<'a>, keys: &'a [Option<&'a Value>]) -> Place<'a> {
        Place { root, keys }
    }

    /// `PLACE = value`; gives the value of the expression.
    pub fn assign(self, cx: &Context, value: Value) -> Result<Value> {
        match (self.root, self.keys) {
            (Root::Property(object, name, scope), []) => write_property(cx, object, name, scope, value),
            (Root::Static(class, name, scope), []) => {
                let property = find_static_property(cx, class, name, scope)?;
                check_set_visibility(cx, property, scope, "modify")?;
                store_property(cx, static_property_slot(cx, property)?, property, value)
            }
            (mut root, keys) => {
                let assigned = Walk::run(cx, root.reborrow(), keys, Purpose::Modify, |walk, end| match end {
                    End::StringOffset(Some(key)) if !key.is_int() || !value.is_str() => Ok(Err((key, value))),
                    end => walk.assign(end, value).map(Ok),
                })?;
                assigned.or_else(|(key, value)| {
                    // Converting can run user code, so the string is looked for again afterwards.
                    let (offset, text) = (string_offset(cx, key)?, convert::to_str(cx, &value)?);
                    Walk::run(cx, root, &keys[..keys.len() - 1], Purpose::Unset, |walk, end| match end {
                        End::Slot => walk.assign_byte(offset, &text),
                        _ => Ok(Value::NULL),
                    })
                })
            }
        }
    }

    /// `unset(PLACE)`.
    pub fn unset(self, cx: &Context) -> Result<()> {
        let Some((last, keys)) = self.keys.split_last() else {
            return match self.root {
                Root::Variable(slot) => {
                    *slot = Value::UNDEF;
                    Ok(())
                }
                Root::Property(object, name, scope) => unset_property(cx, object, name, scope),
                Root::Static(class, name, _) => {
                    Err(cx.error(format_args!("Attempt to unset static property {class}::${name}")))
                }
            };
        };
        Walk::run(cx, self.root, keys, Purpose::Unset, |walk, end| {
            walk.enter(end)?;
            walk.unset(last.unwrap_or(&crate::NULL))
        })
    }

    /// `&PLACE`.
    pub fn make_ref(self, cx: &Context) -> Result<Ref> {
        Walk::run(cx, self.root, self.keys, Purpose::Modify, |walk, end| {
            if let End::StringOffset(key) = end {
                return Err(refuse_string_offset(cx, key, "Cannot create references to/from string offsets"));
            }
            walk.enter(end)?;
            let property = walk.property;
            share_slot(cx, walk.slot(), property)
        })
    }

    /// `PLACE = &reference`.
    pub fn bind_ref(self, cx: &Context, reference: Ref) -> Result<()> {
        let purpose = if self.keys.is_empty() { Purpose::Rebind } else { Purpose::Modify };
        Walk::run(cx, self.root, self.keys, purpose, |walk, end| {
            match end {
                End::StringOffset(key) => {
                    return Err(refuse_string_offset(cx, key, "Cannot create references to/from string offsets"));
                }
                End::Offset(..) => {
                    return Err(cx.error("Cannot assign by reference to an array dimension of an object"));
                }
                End::Slot if walk.is_at_temporary() => {
                    return Err(cx.error("Cannot assign by reference to overloaded object"));
                }
                End::Slot => {}
            }
            // A declared property's slot stays where it is, whatever the coercion runs.
            if let Some(property) = walk.property.filter(|property| property.hint.is_declared()) {
                reference.set(coerce_property(cx, reference.get(), property, cx.position())?);
                if let Some(old) = walk.slot().as_reference() {
                    old.set_guard(None);
                }
                reference.set_guard(Some(property));
            }
            *walk.slot() = reference.into();
            Ok(())
        })
    }

    /// Reads the place, with or without warnings (an undefined root variable gets none), for a change that the
    /// caller then assigns back. If it holds what `take` names, that is moved out and an empty one is left.
    pub fn take(mut self, cx: &Context, take: Take, quiet: bool) -> Result<Value> {
        if let Some(value) = self.move_out(cx, take) {
            return Ok(value);
        }
        let mut value = match self.root {
            Root::Variable(slot) => or_null((&*slot).into()),
            Root::Property(object, name, _) if !object.is_obj() => {
                return Err(crate::no_object(
                    cx,
                    object,
                    name,
                    if quiet || !self.keys.is_empty() { "modify" } else { "assign" },
                ));
            }
            Root::Property(object, name, scope) if quiet => read_property_quietly(cx, object, name, scope)?,
            Root::Property(object, name, scope) => read_property(cx, object, name, scope)?,
            Root::Static(class, name, scope) => read_static_property(cx, class, name, scope)?,
        };
        for (level, key) in self.keys.iter().enumerate() {
            value = match (key, value.tag()) {
                (Some(_), Tag::Str) if level + 1 < self.keys.len() => {
                    return Err(refuse_string_offset(cx, *key, "Cannot use string offset as an array"));
                }
                (Some(_), Tag::Str) if !quiet => {
                    return Err(refuse_string_offset(cx, *key, "Cannot use assign-op operators with string offsets"));
                }
                (_, Tag::True | Tag::Int | Tag::Float) => return Err(cx.error("Cannot use a scalar value as an array")),
                (None, _) => Value::NULL,
                (Some(key), _) if quiet => read_element_quietly(cx, &value, key)?,
                (Some(key), Tag::Null | Tag::False) => read_element(cx, &Arr::new().into(), key)?,
                (Some(key), _) => read_element(cx, &value, key)?,
            };
        }
        Ok(value)
    }

    /// The quick way: plain slots and arrays all the way down.
    fn move_out(&mut self, cx: &Context, take: Take) -> Option<Value> {
        let (tag, empty) = match take {
            Take::Nothing => return None,
            Take::Str => (Tag::Str, Value::from(Str::empty())),
            Take::Arr => (Tag::Arr, Arr::new().into()),
        };
        let mut slot = match &mut self.root {
            Root::Variable(slot) => std::ptr::from_mut(*slot),
            Root::Property(object, name, scope) => super::property::plain_slot(object.as_obj()?, name, *scope)?,
            Root::Static(class, name, scope) => {
                let property = class.static_property(name).filter(|property| property.is_plainly_writable(*scope))?;
                cx.static_slot(property.slot).as_ptr()
            }
        };
        // SAFETY: each pointer is into what the one before it owns, and no user code runs.
        unsafe {
            for key in self.keys {
                slot = through_ref(slot).as_arr_mut()?.get_mut(Key::of((*key)?)?)?;
            }
            Some(through_ref(slot)).filter(|value| value.tag() == tag).map(|value| std::mem::replace(value, empty))
        }
    }
}

fn or_null(value: Value) -> Value {
    if value.is_undef() { Value::NULL } else { value }
}

/// # Safety
/// `slot` is valid, and nothing else reaches it or its `Ref` while the result lives.
unsafe fn through_ref<'a>(slot: *mut Value) -> &'a mut Value {
    // SAFETY: the caller's contract.
    unsafe { &mut *(*slot).as_reference().map_or(slot, Ref::as_ptr) }
}

/// What the last key led to.
enum End<'a> {
    /// The walk's slot.
    Slot,
    Offset(Obj, Option<&'a Value>),
    /// In the string that the walk's slot holds.
    StringOffset(Option<&'a Value>),
}

struct Walk<'a> {
    cx: &'a Context,
    /// Null stands for `temporary`.
    slot: *mut Value,
    /// The property that `slot` belongs to.
    property: Option<&'static Property>,
    temporary: Value,
    purpose: Purpose,
    /// Keys whose conversion is to be reported.
    odd_keys: Vec<Value>,
    converted_false: bool,
}

impl<'a> Walk<'a> {
    #[inline(always)]
    fn run<T>(
        cx: &'a Context,
        root: Root<'_>,
        keys: &[Option<&'a Value>],
        purpose: Purpose,
        finish: impl FnOnce(&mut Walk<'a>, End<'a>) -> Result<T>,
    ) -> Result<T> {
        let (slot, temporary) = (std::ptr::null_mut(), Value::NULL);
        let mut walk =
            Walk { cx, slot, property: None, temporary, purpose, odd_keys: Vec::new(), converted_false: false };
        let end = walk.follow(root, keys)?;
        let result = finish(&mut walk, end)?;
        if walk.converted_false {
            cx.deprecated("Automatic conversion of false to array is deprecated")?;
        }
        walk.odd_keys.iter().try_for_each(|key| convert::to_key(cx, key).map(drop))?;
        Ok(result)
    }

    fn is_at_temporary(&self) -> bool {
        self.slot.is_null()
    }

    fn slot(&mut self) -> &mut Value {
        // SAFETY: see the module's comment.
        unsafe { self.slot.as_mut() }.unwrap_or(&mut self.temporary)
    }

    fn value(&mut self) -> &mut Value {
        // SAFETY: see the module's comment.
        unsafe { through_ref(self.slot()) }
    }

    fn go_to(&mut self, location: Location) {
        (self.slot, self.property) = match location {
            Location::Slot(slot, property) => (slot, property),
            Location::Temporary(value) => {
                self.temporary = value;
                (std::ptr::null_mut(), None)
            }
        };
    }

    fn follow(&mut self, root: Root<'_>, keys: &[Option<&'a Value>]) -> Result<End<'a>> {
        let cx = self.cx;
        self.go_to(match root {
            Root::Variable(slot) => Location::Slot(slot, None),
            Root::Property(object, name, scope) => locate(cx, object, name, scope, self.purpose)?,
            Root::Static(class, name, scope) => {
                let property = find_static_property(cx, class, name, scope)?;
                check_set_visibility(cx, property, scope, "indirectly modify")?;
                Location::Slot(static_property_slot(cx, property)?.as_ptr(), Some(property))
            }
        });
        let mut end = End::Slot;
        for key in keys {
            self.enter(end)?;
            end = self.step(*key)?;
        }
        Ok(end)
    }

    /// Makes what `end` names the walk's slot.
    fn enter(&mut self, end: End<'_>) -> Result<()> {
        let cx = self.cx;
        match end {
            End::Slot => Ok(()),
            End::StringOffset(key) => Err(refuse_string_offset(cx, key, "Cannot use string offset as an array")),
            End::Offset(object, key) => {
                // A prelude container gives references to its elements through a method of its own.
                let get = array_access(cx, &object)?.get;
                let by_ref = object.class().method("__offsetRef").filter(|_| get.is_internal());
                let value = object.call_raw(cx, by_ref.unwrap_or(get), [key.into()])?;
                if !value.is_reference() && !value.is_obj() {
                    cx.notice(format_args!(
                        "Indirect modification of overloaded element of {} has no effect",
                        object.class()
                    ))?;
                }
                self.go_to(Location::Temporary(value));
                Ok(())
            }
        }
    }

    fn step(&mut self, key: Option<&'a Value>) -> Result<End<'a>> {
        let (cx, purpose) = (self.cx, self.purpose);
        match self.value().view() {
            View::Arr(_) => {}
            View::Obj(object) => return Ok(End::Offset(object.clone(), key)),
            View::Str(_) if key.is_none() => return Err(cx.error("[] operator not supported for strings")),
            View::Str(_) => return Ok(End::StringOffset(key)),
            View::Null | View::Bool(false) if purpose == Purpose::Unset => return Ok(End::Slot),
            View::Null | View::Bool(false) => self.create_array()?,
            _ if purpose == Purpose::Unset => return Err(cx.error("Cannot unset offset in a non-array variable")),
            _ => return Err(cx.error("Cannot use a scalar value as an array")),
        }
        let key = key.map(|key| self.key(key, "access")).transpose()?;
        // SAFETY: the value is, or has just become, an array.
        let array = unsafe { self.value().arr_mut_unchecked() };
        let slot = match key {
            Some(key) if purpose == Purpose::Unset => array.get_mut(key),
            Some(key) => Some(array.slot(key)),
            None => Some(array.slot_next().ok_or_else(|| next_key_occupied(cx))?),
        };
        let location = slot.map_or(Location::Temporary(Value::NULL), |slot| Location::Slot(slot, None));
        self.go_to(location);
        Ok(End::Slot)
    }

    fn create_array(&mut self) -> Result<()> {
        let guard = self.slot().as_reference().and_then(Ref::guard);
        let refuses = |property: &&Property| !property.hint.has(Hint::ARRAY | Hint::ITERABLE);
        if let Some(property) = self.property.or(guard).filter(refuses) {
            let holder = if self.property.is_some() { "" } else { "a reference held by " };
            let text = property.hint.text;
            let message = format!("Cannot auto-initialize an array inside {holder}property {property} of type {text}");
            return Err(self.cx.type_error(message));
        }
        self.converted_false |= self.value().is_false();
        *self.value() = Arr::new().into();
        Ok(())
    }

    /// Converts a key without running an error handler.
    fn key<'k>(&mut self, key: &'k Value, verb: &str) -> Result<Key<'k>> {
        let converted = match key.view() {
            View::Int(index) => return Ok(Key::Int(index)),
            View::Str(name) => return Ok(name.into()),
            View::Bool(flag) => return Ok(Key::Int(flag.into())),
            View::Null if self.purpose == Purpose::Unset => return Ok(Key::Str(php_str!(b""))),
            View::Null => Key::Str(php_str!(b"")),
            View::Float(number) => Key::Int(convert::wrap_to_int(number)),
            View::Resource(resource) => Key::Int(resource.id()),
            View::Arr(_) | View::Obj(_) => return Err(illegal_key(self.cx, key, verb)),
        };
        self.odd_keys.push(key.clone());
        Ok(converted)
    }

    fn assign(&mut self, end: End<'_>, value: Value) -> Result<Value> {
        let cx = self.cx;
        match end {
            End::Offset(object, key) => {
                object.call_method(cx, array_access(cx, &object)?.set, [key.into(), value.clone()]).map(|_| value)
            }
            End::StringOffset(key) => {
                self.assign_byte(string_offset(cx, key.unwrap_or(&crate::NULL))?, &convert::to_str(cx, &value)?)
            }
            End::Slot => match self.slot().as_reference().cloned() {
                Some(reference) if let Some(guard) = reference.guard() => {
                    let value = coerce_guarded(cx, value, guard)?;
                    reference.set(value.clone());
                    Ok(value)
                }
                _ => {
                    self.slot().assign(value.clone());
                    Ok(value)
                }
            },
        }
    }

    fn assign_byte(&mut self, offset: i64, text: &Str) -> Result<Value> {
        let cx = self.cx;
        let Some(string) = self.value().as_str_mut() else { return Ok(Value::NULL) };
        let Ok(index) = usize::try_from(if offset < 0 { offset + string.len() as i64 } else { offset }) else {
            return cx.warn(format_args!("Illegal string offset {offset}")).map(Value::from);
        };
        let Some(&byte) = text.first() else {
            return Err(cx.error("Cannot assign an empty string to a string offset"));
        };
        if index >= string.len() {
            string.push_repeated(b' ', index + 1 - string.len());
        }
        string.bytes_mut()[index] = byte;
        if text.len() > 1 {
            cx.warn("Only the first byte will be assigned to the string offset")?;
        }
        Ok(Str::byte(byte).into())
    }

    fn unset(&mut self, key: &Value) -> Result<()> {
        let cx = self.cx;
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
            View::Bool(false) => self.converted_false = true,
            _ => return Err(cx.error("Cannot unset offset in a non-array variable")),
        }
        Ok(())
    }
}

#[cold]
fn illegal_key(cx: &Context, key: &Value, verb: &str) -> Throw {
    cx.type_error(format_args!("Cannot {verb} offset of type {} on array", type_name(key)))
}

/// What is wrong with the key comes first.
#[cold]
fn refuse_string_offset(cx: &Context, key: Option<&Value>, message: &str) -> Throw {
    key.and_then(|key| string_offset(cx, key).err()).unwrap_or_else(|| cx.error(message))
}
