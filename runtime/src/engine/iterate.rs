//! `foreach` over any value, and unpacking.
//!
//! ```text
//! let iterator = iter_start(cx, subject, scope)?;
//! let mut position = 0;
//! loop {
//!     let value = iter_next(cx, &iterator, &mut position)?;
//!     if value.is_undef() { break; }
//!     let key = iter_key(cx, &iterator, position)?;   // only if it is wanted
//! }
//! ```

use std::cell::Cell;

use super::generator;
use super::object::GENERATOR;
use crate::convert::{self, value_name};
use crate::{
    Arr, Class, Context, Function, Key, Native, Obj, Place, Property, Ref, Resource, Result, Root, Scope, Slot, Value,
    View, next_key_occupied, php_str, read_property,
};

/// The iterator for `subject`: an array, a generator or an `Iterator` is its own.
pub fn iter_start(cx: &Context, subject: Value, scope: Scope) -> Result<Value> {
    match subject.view() {
        View::Arr(_) => Ok(subject),
        View::Obj(object) => start_object(cx, object.clone(), scope, false),
        _ => {
            cx.warn(format_args!("foreach() argument must be of type array|object, {} given", value_name(&subject)))?;
            Ok(Arr::new().into())
        }
    }
}

/// The iterator for `foreach (SUBJECT as &$value)`; [`iter_next`] then gives `Ref`s.
pub fn iter_start_by_ref(cx: &Context, subject: Ref, scope: Scope) -> Result<Value> {
    match subject.peek().view() {
        View::Arr(_) => Ok(Resource::new(Cursor::new(subject.into(), None, true)).into()),
        View::Obj(object) => start_object(cx, object.clone(), scope, true),
        _ => iter_start(cx, subject.get(), scope),
    }
}

fn start_object(cx: &Context, mut object: Obj, scope: Scope, by_ref: bool) -> Result<Value> {
    while let Some(get_iterator) = object.class().tables().get_iterator {
        let inner = object.call_method(cx, get_iterator, [])?.into_obj().ok();
        object = inner.filter(|inner| inner.class().is_traversable() && !inner.same(&object)).ok_or_else(|| {
            let class = object.class();
            let message = format!(
                "Objects returned by {class}::getIterator() must be traversable or implement interface Iterator"
            );
            cx.throw("Exception", message)
        })?;
    }
    if let Some(function) = generator::function(&object) {
        generator::check_traversable(cx, &object)?;
        if !by_ref {
            return Ok(object.into());
        }
        if !function.is(Function::RETURNS_REF) {
            let message = "You can only iterate a generator by-reference if it declared that it yields by-reference";
            return Err(cx.throw("Exception", message));
        }
    } else if let Some(methods) = &object.class().tables().iterator {
        // A prelude class whose iteration is not overridden can give its array, or an iterator for this loop alone.
        let is_builtin = [methods.rewind, methods.valid, methods.current, methods.key, methods.next]
            .iter()
            .all(|method| method.is_internal());
        if is_builtin && let Some(method) = object.class().method(if by_ref { "__tineStorage" } else { "__foreach" }) {
            return match object.call_raw(cx, method, [])?.into_reference() {
                Ok(array) => iter_start_by_ref(cx, array, scope),
                Err(iterator) => Ok(iterator),
            };
        }
        return if by_ref {
            Err(cx.error("An iterator cannot be used with foreach by reference"))
        } else {
            Ok(object.into())
        };
    }
    Ok(Resource::new(Cursor::new(object.initialized(cx)?.into(), scope, by_ref)).into())
}

/// PHP wraps a generator or an `Iterator` in an object for as long as a loop runs. This takes up its id.
#[inline]
pub fn iterator_id(cx: &Context, iterator: &Value) -> Value {
    static WRAPPER: Class = Class::named(php_str!(b"InternalIterator"), u32::MAX);
    iterator.is_obj().then(|| Obj::blank(cx, &WRAPPER)).into()
}

/// Moves on, and gives the value there, or `Undef` at the end. `position` starts at 0.
#[inline(always)]
pub fn iter_next(cx: &Context, iterator: &Value, position: &mut i64) -> Result<Value> {
    match iterator.as_obj() {
        Some(object) if object.has_flag(GENERATOR) && *position != 0 => {
            generator::following(cx, object).map(Value::into_plain)
        }
        _ => next_of_other(cx, iterator, position),
    }
}

fn next_of_other(cx: &Context, iterator: &Value, position: &mut i64) -> Result<Value> {
    if let Some(array) = iterator.as_arr() {
        let Some((next, _, slot)) = array.next_from(*position as usize) else { return Ok(Value::UNDEF) };
        *position = next as i64;
        return Ok(slot.into());
    }
    let is_first = std::mem::replace(position, 1) == 0;
    if let Some(object) = iterator.as_obj().filter(|object| object.has_flag(GENERATOR)) {
        return generator::first(cx, object).map(Value::into_plain);
    }
    if let Some(cursor) = cursor(iterator) {
        return cursor.next(cx, is_first);
    }
    let Some((object, methods)) =
        iterator.as_obj().and_then(|object| Some((object, object.class().tables().iterator.as_ref()?)))
    else {
        return Ok(Value::UNDEF);
    };
    if !is_first && object.class().name.as_bytes() == b"ArrayIterator" {
        return Ok(super::spl::advance_array_iterator(object));
    }
    object.call_method(cx, if is_first { methods.rewind } else { methods.next }, [])?;
    if convert::to_bool(&object.call_method(cx, methods.valid, [])?) {
        object.call_method(cx, methods.current, [])
    } else {
        Ok(Value::UNDEF)
    }
}

/// The key of the value that [`iter_next`] last gave.
pub fn iter_key(cx: &Context, iterator: &Value, position: i64) -> Result<Value> {
    match iterator.view() {
        View::Arr(array) => Ok(array.next_from(position as usize - 1).map(|(_, key, _)| key).into()),
        View::Obj(object) if object.has_flag(GENERATOR) => generator::generator_key(cx, object),
        View::Obj(object) if object.class().name.as_bytes() == b"ArrayIterator" => Ok(super::spl::iterator_key(object)),
        View::Obj(object) if let Some(methods) = &object.class().tables().iterator => {
            object.call_method(cx, methods.key, [])
        }
        _ => Ok(cursor(iterator).map(Cursor::key).into()),
    }
}

fn cursor(iterator: &Value) -> Option<&Cursor> {
    iterator.as_resource()?.downcast()
}

/// A place in something that the loop's body may change: an array behind a `Ref`, or an object.
struct Cursor {
    subject: Value,
    scope: Scope,
    by_ref: bool,
    /// How many of an object's declared properties are behind.
    declared: Cell<usize>,
    /// In the array, or the object's dynamic properties.
    position: Cell<usize>,
    key: Slot,
    /// The address of the `Ref` given last, and the key after it: they find the place again if elements move.
    last: Cell<u64>,
    upcoming: Slot,
    /// The address of the slots at that time, and their number.
    block: Cell<usize>,
    length: Cell<usize>,
}

impl Native for Cursor {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        visit(&self.subject);
    }
}

impl Cursor {
    fn new(subject: Value, scope: Scope, by_ref: bool) -> Cursor {
        let (key, upcoming) = Default::default();
        Cursor {
            subject,
            scope,
            by_ref,
            declared: 0.into(),
            position: 0.into(),
            key,
            last: 0.into(),
            upcoming,
            block: 0.into(),
            length: 0.into(),
        }
    }

    fn next(&self, cx: &Context, is_first: bool) -> Result<Value> {
        match (self.subject.as_reference(), self.subject.as_obj()) {
            (Some(cell), _) => {
                // SAFETY: no user code runs while the array is borrowed.
                Ok(unsafe { &mut *cell.as_ptr() }.as_arr_mut().map_or(Value::UNDEF, |array| self.next_element(array)))
            }
            (_, Some(object)) if object.has_flag(GENERATOR) => {
                let mut value = if is_first { generator::first(cx, object) } else { generator::following(cx, object) }?;
                self.key.set(generator::generator_key(cx, object)?);
                Ok(if value.is_undef() { value } else { value.make_reference().into() })
            }
            (_, Some(object)) => self.next_property(cx, object),
            _ => Ok(Value::UNDEF),
        }
    }

    fn next_element(&self, array: &mut Arr) -> Value {
        let position = self.current_position(array);
        let Some((next, key, _)) = array.next_from(position) else { return Value::UNDEF };
        self.key.set(key.into());
        self.position.set(next);
        self.upcoming.set(array.next_from(next).map(|(_, key, _)| key).into());
        let slots = array.raw_slots();
        let is_same = self.block.get() == slots.as_ptr().addr() && position > 0 && self.is_last(&slots[position - 1]);
        let value = match self.by_ref {
            false => Value::from(&slots[next - 1]),
            // PHP does not separate the array from a copy that the loop's body has made.
            // SAFETY: it holds the Ref given last, and nothing is borrowed between two turns.
            true if is_same => unsafe { array.share_in_place(next - 1) }.into(),
            true => array.raw_slots_mut()[next - 1].make_reference().into(),
        };
        self.block.set(array.raw_slots().as_ptr().addr());
        self.last.set(array.raw_slots()[next - 1].bits());
        self.length.set(array.end());
        value
    }

    fn is_last(&self, slot: &Value) -> bool {
        slot.is_reference() && slot.bits() == self.last.get()
    }

    fn current_position(&self, array: &Arr) -> usize {
        let (position, slots) = (self.position.get(), array.raw_slots());
        let is_last = |slot: &Value| self.is_last(slot);
        if position == 0 || slots.get(position - 1).is_some_and(is_last) {
            return position;
        }
        let position_of = |key: &Slot| array.position_of(Key::of(key.peek())?);
        let found = if array.is_packed() {
            // With the length unchanged, the elements were sorted, which leaves the position alone, or rotated.
            let was_sorted = |next: usize| slots.len() == self.length.get() && next + 1 != position;
            slots.iter().position(is_last).map(|found| if was_sorted(found + 1) { position } else { found + 1 })
        } else {
            // A key that was unset and set again is a new element, at the end.
            let same_key = position_of(&self.key);
            let same = same_key.filter(|found| !self.by_ref || is_last(&slots[*found]));
            same.map(|found| found + 1)
                .or_else(|| position_of(&self.upcoming))
                .or(same_key.map(|found| found + usize::from(slots[found].is_reference())))
        };
        // The loop has left a reference in each element that it has been to; an array assigned since has none.
        let visited =
            || slots[..position.min(slots.len())].iter().rposition(Value::is_reference).map_or(0, |last| last + 1);
        let was_at_end = !array.is_packed() && self.upcoming.peek().is_null();
        found.unwrap_or_else(|| if self.by_ref && !was_at_end { visited() } else { position })
    }

    fn next_property(&self, cx: &Context, object: &Obj) -> Result<Value> {
        while let Some(property) = object.class().properties.get(self.declared.replace(self.declared.get() + 1)) {
            if !object.lists(property, self.scope)
                || (property.get.is_none() && object.slot(property.slot as usize).peek().is_undef())
            {
                continue;
            }
            self.key.set(property.name.into());
            if self.by_ref && property.is(Property::READONLY) {
                return Err(cx.error(format_args!("Cannot acquire reference to readonly property {property}")));
            }
            if self.by_ref && property.get.or(property.set).is_none() {
                return object.share(cx, property.name, Some(property)).map(Value::from);
            }
            if self.by_ref {
                return Place::new(Root::Property(&self.subject, property.name, self.scope), &[])
                    .make_ref(cx)
                    .map(Value::from);
            }
            return read_property(cx, &self.subject, property.name, self.scope);
        }
        Ok(match object.listed_dynamic() {
            Some(_) => object.change_dynamic(|dynamic| self.next_element(dynamic)),
            None => Value::UNDEF,
        })
    }

    /// The name of a property is a string even if it is numeric.
    fn key(&self) -> Value {
        match self.key.peek().as_int() {
            Some(index) if self.subject.as_obj().is_some_and(|object| !object.has_flag(GENERATOR)) => {
                crate::Str::from(index).into()
            }
            _ if let Some(name) = self.key.peek().as_str().filter(|name| name.starts_with(b"\0"))
                && self.subject.as_obj().is_some_and(|object| !object.has_flag(GENERATOR)) =>
            {
                name.splitn(3, |byte| *byte == 0).nth(2).unwrap_or(name).into()
            }
            _ => self.key.get(),
        }
    }
}

/// Gives `visit` each key and value of an array or a `Traversable`, until it returns false.
pub fn for_each(cx: &Context, iterable: &Value, visit: &mut dyn FnMut(Value, Value) -> Result<bool>) -> Result<()> {
    let (iterator, mut position) = (iter_start(cx, iterable.clone(), None)?, 0);
    let (_id, iterator) = (iterator_id(cx, &iterator), iterator);
    loop {
        let value = iter_next(cx, &iterator, &mut position)?;
        if value.is_undef() || !visit(iter_key(cx, &iterator, position)?, value)? {
            return Ok(());
        }
    }
}

pub(crate) fn is_iterable(value: &Value) -> bool {
    value.is_arr() || value.as_obj().is_some_and(|object| object.class().is_traversable())
}

fn unpack(
    cx: &Context,
    source: &Value,
    class: &str,
    what: &str,
    add: &mut dyn FnMut(Key<'_>, Value) -> Result<()>,
) -> Result<()> {
    if let Some(array) = source.as_arr() {
        return array
            .clone()
            .slots()
            .try_for_each(|(key, slot)| add(key, if what == "argument" { slot.clone() } else { slot.copy_slot() }));
    }
    if !is_iterable(source) {
        let class = if source.is_obj() { "TypeError" } else { class };
        return Err(
            cx.throw(class, format_args!("Only arrays and Traversables can be unpacked, {} given", value_name(source)))
        );
    }
    for_each(cx, source, &mut |key, value| match Key::of(&key) {
        Some(key) => add(key, value).map(|()| true),
        None => Err(cx.error(format_args!("Keys must be of type int|string during {what} unpacking"))),
    })
}

/// `[..., ...$source]`.
pub fn spread_into_array(cx: &Context, target: &mut Arr, source: &Value) -> Result<()> {
    if let Some(list) = source.as_arr().filter(|list| list.is_packed() && target.is_packed()) {
        target.extend_packed(list.list_slots());
        return Ok(());
    }
    unpack(cx, source, "Error", "array", &mut |key, value| match key {
        Key::Int(_) => target.try_push(value).then_some(()).ok_or_else(|| next_key_occupied(cx)),
        Key::Str(_) => {
            target.insert(key, value);
            Ok(())
        }
    })
}

/// `f(..., ...$source)`, into the arguments for [`Callable::invoke_with`](crate::Callable::invoke_with).
pub fn spread_into_arguments(cx: &Context, arguments: &mut Arr, source: &Value) -> Result<()> {
    let is_plain = |list: &&Arr| list.is_packed() && !list.list_slots().iter().any(Value::is_reference);
    if let Some(list) = source.as_arr().filter(is_plain).filter(|_| arguments.is_empty()) {
        *arguments = list.clone();
        return Ok(());
    }
    unpack(cx, source, "TypeError", "argument", &mut |key, value| match key {
        Key::Int(_) if !arguments.is_packed() => {
            Err(cx.error("Cannot use positional argument after named argument during unpacking"))
        }
        Key::Str(name) if arguments.contains(key) => {
            Err(cx.error(format_args!("Named parameter ${name} overwrites previous argument")))
        }
        _ => {
            arguments.push_or_insert(key, value);
            Ok(())
        }
    })
}
