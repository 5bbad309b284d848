//! Reading elements, and `foreach` over arrays.

use super::{Access, NOTHING, Then, known, lend_arr, lend_str, lend_value, still_held, tag};
use crate::{
    Arr, At, Context, Key, Lent, Result, Site, Str, Value, View, convert, isset_element, iter_key, iter_next,
    iter_start, lend, read_element, read_element_quietly, read_list_element, read_string_offset,
};

/// An operand that is used as a key.
pub trait ArrayKey: Copy {
    /// `None` if it has to be converted first.
    fn key(&self) -> Option<Key<'_>>;

    unsafe fn value(self) -> Lent<Value>;

    #[inline(always)]
    fn find<'a>(&self, array: &'a Arr) -> Option<&'a Value> {
        array.get(self.key()?)
    }

    /// The slot, made if it is missing.
    #[inline(always)]
    fn slot<'a>(&self, array: &'a mut Arr) -> Option<&'a mut Value> {
        Some(array.slot(self.key()?))
    }
}

/// An integer key of what is expected to be a list.
#[derive(Clone, Copy)]
pub struct Index(pub i64);

impl ArrayKey for Index {
    #[inline(always)]
    fn key(&self) -> Option<Key<'_>> {
        Some(Key::Int(self.0))
    }

    #[inline(always)]
    unsafe fn value(self) -> Lent<Value> {
        self.0.value()
    }

    #[inline(always)]
    fn find<'a>(&self, array: &'a Arr) -> Option<&'a Value> {
        array.get_listed(self.0)
    }

    #[inline(always)]
    fn slot<'a>(&self, array: &'a mut Arr) -> Option<&'a mut Value> {
        Some(array.slot_listed(self.0))
    }
}

/// A string that is not the decimal form of an integer. For writing, it is a literal.
#[derive(Clone, Copy)]
pub struct Name<'a>(pub &'a Str, pub &'a Site);

impl ArrayKey for Name<'_> {
    #[inline(always)]
    fn key(&self) -> Option<Key<'_>> {
        Some(Key::Str(self.0))
    }

    #[inline(always)]
    unsafe fn value(self) -> Lent<Value> {
        lend_str(self.0)
    }

    #[inline(always)]
    fn find<'a>(&self, array: &'a Arr) -> Option<&'a Value> {
        array.get_at(self.0, self.1)
    }

    #[inline(always)]
    fn slot<'a>(&self, array: &'a mut Arr) -> Option<&'a mut Value> {
        Some(array.slot_of(self.0, self.1))
    }
}

macro_rules! keys {
    ($($kind:ty, |$own:ident| $key:expr, $value:expr;)*) => {$(
        impl ArrayKey for $kind {
            #[inline(always)]
            fn key(&self) -> Option<Key<'_>> {
                let $own = *self;
                $key
            }

            #[inline(always)]
            unsafe fn value(self) -> Lent<Value> {
                let $own = self;
                $value
            }
        }
    )*};
}

keys! {
    i64, |index| Some(Key::Int(index)), Lent::new(Value::int(index));
    &Str, |string| Some(Key::from(string)), lend_str(string);
    &Value, |value| Key::of(value), lend(value);
}

/// An operand that is indexed.
pub trait Container: Copy {
    fn array(&self) -> Option<&Arr>;

    /// The byte at an offset, if it is a string that has one there.
    #[inline(always)]
    fn byte(&self, _: Option<Key<'_>>) -> Option<u8> {
        None
    }

    unsafe fn value(self) -> Lent<Value>;
}

impl Container for &Arr {
    #[inline(always)]
    fn array(&self) -> Option<&Arr> {
        Some(self)
    }

    #[inline(always)]
    unsafe fn value(self) -> Lent<Value> {
        lend_arr(self)
    }
}

impl Container for &Value {
    #[inline(always)]
    fn array(&self) -> Option<&Arr> {
        self.as_arr()
    }

    #[inline(always)]
    fn byte(&self, key: Option<Key<'_>>) -> Option<u8> {
        let Key::Int(offset) = key? else { return None };
        self.as_str()?.get(offset as usize).copied()
    }

    #[inline(always)]
    unsafe fn value(self) -> Lent<Value> {
        lend(self)
    }
}

#[inline(always)]
fn find<'a>(container: &'a impl Container, key: &impl ArrayKey) -> Option<&'a Value> {
    key.find(container.array()?)
}

#[inline(never)]
fn read(cx: &Context, at: At, access: Access, container: Lent<Value>, key: Lent<Value>) -> Result<Value> {
    match access {
        Access::Read => read_element(cx.at(at), &container, &key),
        Access::Quiet | Access::Plain => read_element_quietly(cx.at(at), &container, &key),
        Access::Destructure => read_list_element(cx.at(at), &container, &key),
        Access::Change(then, is_read) => read_to_change(cx.at(at), &container, &key, then, is_read),
    }
}

/// Null and false are about to become arrays; no other scalar can.
fn read_to_change(cx: &Context, container: &Value, key: &Value, then: Then, is_read: bool) -> Result<Value> {
    let array = match container.view() {
        View::Obj(object) => {
            let found = read_element(cx, container, key)?;
            return crate::engine::walk::notice_if_copy(cx, object, &found).map(|()| found);
        }
        View::Arr(array) => array.clone(),
        View::Null => Arr::new(),
        View::Bool(false) => crate::deprecate_false(cx).map(|()| Arr::new())?,
        View::Str(_) => {
            crate::string_offset(cx, key)?;
            return Err(cx.error(match then {
                Then::Compute => "Cannot use assign-op operators with string offsets",
                Then::Step => "Cannot increment/decrement string offsets",
                Then::Element => "Cannot use string offset as an array",
                Then::Property => "Cannot use string offset as an object",
            }));
        }
        _ => return Err(cx.error("Cannot use a scalar value as an array")),
    };
    let key = convert::to_key(cx, key)?;
    match array.get(key) {
        Some(slot) => Ok(slot.into()),
        None if is_read => crate::undefined_key(cx, key),
        None => Ok(Value::NULL),
    }
}

#[cold]
#[inline(never)]
unsafe fn read_lent(
    cx: &Context,
    at: At,
    access: Access,
    container: Lent<Value>,
    key: Lent<Value>,
) -> Result<Lent<Value>> {
    still_held(read(cx, at, access, container, key))
}

/// The container is no `ArrayAccess`, and the slots of its arrays have `TAGS`.
#[inline(always)]
pub unsafe fn element<const TAGS: u32, C: Container, K: ArrayKey>(
    cx: &Context,
    at: At,
    access: Access,
    container: C,
    key: K,
) -> Result<Lent<Value>> {
    match find(&container, &key) {
        Some(slot) => Ok(known::<TAGS>(slot)),
        None if matches!(access, Access::Read | Access::Quiet)
            && let Some(byte) = container.byte(key.key()) =>
        {
            Ok(Lent::new(Str::byte(byte).into()))
        }
        None if access == Access::Quiet && container.array().is_some() && key.key().is_some() => Ok(NOTHING),
        None => read_lent(cx, at, access, container.value(), key.value()),
    }
}

/// Null unless the container is an array, and the key an integer or a string that it has.
#[inline(always)]
pub unsafe fn element_or_null<const TAGS: u32, C: Container, K: ArrayKey>(container: C, key: K) -> Lent<Value> {
    find(&container, &key).map_or(NOTHING, |slot| known::<TAGS>(slot))
}

/// As [`element_or_null`], and null too where [`is_guarded_number`].
#[inline(always)]
pub unsafe fn unguarded_element<const TAGS: u32, C: Container, K: ArrayKey>(container: C, key: K) -> Lent<Value> {
    find(&container, &key).filter(|slot| !is_guarded_number(slot)).map_or(NOTHING, |slot| known::<TAGS>(slot))
}

/// Whether it is a number, a boolean or null in a reference that a typed property shares. Only the engine updates those.
#[inline(always)]
pub fn is_guarded_number(slot: &Value) -> bool {
    slot.as_reference().is_some_and(|it| it.is_guarded() && it.peek().tag() < crate::Tag::Str)
}

#[inline(always)]
pub unsafe fn owned_element(
    cx: &Context,
    at: At,
    access: Access,
    container: &Value,
    key: impl ArrayKey,
) -> Result<Value> {
    match find(&container, &key) {
        Some(slot) => Ok(slot.into()),
        None => read(cx, at, access, lend(container), key.value()),
    }
}

#[inline(always)]
pub unsafe fn has_element(cx: &Context, at: At, container: impl Container, key: impl ArrayKey) -> Result<bool> {
    match (container.array(), key.key()) {
        (Some(array), Some(key)) => Ok(array.get(key).is_some_and(|slot| slot.plain().is_set())),
        (None, key) if container.byte(key).is_some() => Ok(true),
        _ => isset_element(cx.at(at), &container.value(), &key.value()),
    }
}

/// `$string[$offset]`, which is never counted.
#[inline(always)]
pub unsafe fn byte(cx: &Context, at: At, string: &Str, offset: i64) -> Result<Lent<Str>> {
    match string.get(offset as usize) {
        Some(&byte) => Ok(Lent::new(Str::byte(byte))),
        None => {
            std::hint::cold_path();
            read_string_offset(cx.at(at), &lend(string), offset).map(Lent::new)
        }
    }
}

/// The subject of `foreach`, which is no object.
#[inline(always)]
pub unsafe fn array_to_iterate(cx: &Context, at: At, subject: &Value) -> Result<Lent<Arr>> {
    match subject.as_arr() {
        Some(array) => Ok(lend(array)),
        None => {
            std::hint::cold_path();
            iter_start(cx.at(at), subject.clone(), None).map(|_| Lent::new(Arr::new()))
        }
    }
}

/// The value at or after `position`, which then moves past it; `Undef` at the end.
#[inline(always)]
pub unsafe fn next_element<const TAGS: u32>(array: &Arr, position: &mut i64) -> Lent<Value> {
    let Some((next, slot)) = array.next_slot(*position as usize) else { return Lent::new(Value::UNDEF) };
    *position = next as i64;
    let value = known::<TAGS>(slot);
    std::hint::assert_unchecked(!value.is_undef());
    value
}

/// The key of the value that [`next_element`] last gave.
#[inline(always)]
pub unsafe fn key_before(array: &Arr, position: i64) -> Lent<Value> {
    match array.key_at(position as usize - 1) {
        Key::Int(index) => lend_value(&Value::int(index)),
        Key::Str(name) => lend_str(name),
    }
}

/// [`iter_next`], inline for an array.
#[inline(always)]
pub unsafe fn next_of_any(cx: &Context, iterator: &Value, position: &mut i64) -> Result<Value> {
    let Some(array) = iterator.as_arr() else {
        let mut moved = *position;
        return iter_next(cx, iterator, &mut moved).inspect(|_| *position = moved);
    };
    Ok(Value::clone(&next_element::<{ tag::MIXED | tag::REF }>(array, position)))
}

/// [`iter_key`], inline for an array.
#[inline(always)]
pub unsafe fn key_of_any(cx: &Context, iterator: &Value, position: i64) -> Result<Value> {
    match iterator.as_arr() {
        Some(array) => Ok(Value::clone(&key_before(array, position))),
        None => iter_key(cx, iterator, position),
    }
}
