//! Writing to elements: straight down plain arrays, or else by the engine's [`Place`].

use std::hint::cold_path;

use super::{ArrayKey, Member, tag};
use crate::engine::containers::assign_inside;
use crate::{Arr, At, Class, Context, Lent, Place, Property, Result, Root, Scope, Slot, Str, Take, Value, lend};

/// The root of a place.
pub trait Target {
    /// Its slot, unless only the engine can tell.
    unsafe fn slot(&mut self) -> Option<&mut Value>;

    /// The array that it holds.
    #[inline(always)]
    unsafe fn array(&mut self) -> Option<&mut Arr> {
        through_reference(self.slot()?).as_arr_mut()
    }

    unsafe fn with_root<T>(self, write: impl FnOnce(Root<'_>) -> T) -> T;
}

#[inline(always)]
unsafe fn through_reference(slot: &mut Value) -> &mut Value {
    match slot.as_reference() {
        Some(reference) => &mut *reference.as_ptr(),
        None => slot,
    }
}

/// A variable that is an array before and after.
impl Target for &mut Arr {
    #[inline(always)]
    unsafe fn slot(&mut self) -> Option<&mut Value> {
        None
    }

    #[inline(always)]
    unsafe fn array(&mut self) -> Option<&mut Arr> {
        Some(self)
    }

    #[inline(always)]
    unsafe fn with_root<T>(self, write: impl FnOnce(Root<'_>) -> T) -> T {
        let mut variable = Value::from(std::ptr::read(self));
        let result = write(Root::Variable(&mut variable));
        std::ptr::write(self, variable.into_arr_unchecked());
        result
    }
}

impl Target for &mut Value {
    #[inline(always)]
    unsafe fn slot(&mut self) -> Option<&mut Value> {
        Some(self)
    }

    /// The engine gets a copy, so that the variable's own address does not escape.
    #[inline(always)]
    unsafe fn with_root<T>(self, write: impl FnOnce(Root<'_>) -> T) -> T {
        let mut variable = std::ptr::read(self);
        let result = write(Root::Variable(&mut variable));
        std::ptr::write(self, variable);
        result
    }
}

/// A property, with its slot if that may be changed directly.
pub struct Field<'a>(pub Option<&'a Slot>, pub Member<'a>);

impl Target for Field<'_> {
    #[inline(always)]
    unsafe fn slot(&mut self) -> Option<&mut Value> {
        self.0.map(|slot| &mut *slot.as_ptr())
    }

    #[inline(always)]
    unsafe fn with_root<T>(self, write: impl FnOnce(Root<'_>) -> T) -> T {
        let Member(object, name, scope) = self.1;
        write(Root::Property(&object, name, scope))
    }
}

/// A static property that the code may write.
pub struct StaticField<'a>(pub &'a Context, pub &'static Property);

impl Target for StaticField<'_> {
    #[inline(always)]
    unsafe fn slot(&mut self) -> Option<&mut Value> {
        Some(&mut *self.0.static_slot(self.1.slot).as_ptr())
    }

    #[inline(always)]
    unsafe fn with_root<T>(self, write: impl FnOnce(Root<'_>) -> T) -> T {
        write(Root::Static(self.1.class, self.1.name, Some(self.1.class)))
    }
}

pub struct NamedStatic<'a>(pub &'static Class, pub &'a Str, pub Scope);

impl Target for NamedStatic<'_> {
    #[inline(always)]
    unsafe fn slot(&mut self) -> Option<&mut Value> {
        None
    }

    #[inline(always)]
    unsafe fn with_root<T>(self, write: impl FnOnce(Root<'_>) -> T) -> T {
        write(Root::Static(self.0, self.1, self.2))
    }
}

const DEEPEST_PATH: usize = 4;

/// The keys of a place, as `(first, (second, ()))`. Only the last can be [`Next`].
pub trait Path: Copy {
    const DEPTH: usize;

    /// The slot at the end, made if it is missing and `CREATE` is set.
    unsafe fn descend<const CREATE: bool>(self, array: &mut Arr) -> Option<&mut Value>;

    /// Writes the keys, with `Undef` for `[]`.
    unsafe fn list(self, keys: &mut [Lent<Value>]);
}

/// `[]`
#[derive(Clone, Copy)]
pub struct Next;

impl Path for () {
    const DEPTH: usize = 0;

    #[inline(always)]
    unsafe fn descend<const CREATE: bool>(self, _: &mut Arr) -> Option<&mut Value> {
        None
    }

    #[inline(always)]
    unsafe fn list(self, _: &mut [Lent<Value>]) {}
}

impl Path for (Next, ()) {
    const DEPTH: usize = 1;

    #[inline(always)]
    unsafe fn descend<const CREATE: bool>(self, array: &mut Arr) -> Option<&mut Value> {
        if CREATE { array.slot_next() } else { None }
    }

    #[inline(always)]
    unsafe fn list(self, keys: &mut [Lent<Value>]) {
        keys[0] = Lent::new(Value::UNDEF);
    }
}

impl<K: ArrayKey, Rest: Path> Path for (K, Rest) {
    const DEPTH: usize = Rest::DEPTH + 1;

    #[inline(always)]
    unsafe fn descend<const CREATE: bool>(self, array: &mut Arr) -> Option<&mut Value> {
        let mut slot = if CREATE { self.0.slot(array)? } else { array.get_mut(self.0.key()?)? };
        if Rest::DEPTH == 0 {
            return Some(slot);
        }
        if !slot.is_arr() {
            cold_path();
            if CREATE && slot.is_null() {
                std::ptr::write(slot, Arr::new().into());
            }
            slot = through_reference(slot);
        }
        self.1.descend::<CREATE>(slot.as_arr_mut()?)
    }

    #[inline(always)]
    unsafe fn list(self, keys: &mut [Lent<Value>]) {
        keys[0] = self.0.value();
        self.1.list(&mut keys[1..]);
    }
}

type Keys = [Lent<Value>; DEEPEST_PATH];

#[inline(always)]
unsafe fn listed(path: impl Path) -> Keys {
    cold_path();
    let mut keys = [const { Lent::new(Value::UNDEF) }; DEEPEST_PATH];
    path.list(&mut keys);
    keys
}

fn at_place<T>(root: Root<'_>, keys: &[Lent<Value>], write: impl FnOnce(Place<'_>) -> T) -> T {
    let optional: [_; DEEPEST_PATH] =
        std::array::from_fn(|level| keys.get(level).map(|key| &**key).filter(|key| !key.is_undef() || key.bits() != 0));
    write(Place::new(root, &optional[..keys.len()]))
}

/// What an assignment gives: nothing, or what was stored, which a string or a typed reference may have converted.
pub trait Given: Sized {
    const NOTHING: Option<Self>;

    fn of(stored: &Value) -> Self;
}

impl Given for () {
    const NOTHING: Option<()> = Some(());

    #[inline(always)]
    fn of(_: &Value) {}
}

impl Given for Value {
    const NOTHING: Option<Value> = None;

    #[inline(always)]
    fn of(stored: &Value) -> Value {
        stored.clone()
    }
}

#[cold]
#[inline(never)]
fn assign_by_place<T: Given>(
    cx: &Context,
    at: At,
    mut root: Root<'_>,
    keys: &[Lent<Value>],
    value: Value,
) -> Result<T> {
    cx.at(at);
    let assigned = match T::NOTHING {
        Some(nothing) => assign_inside(cx, &mut root, keys, value).map(|outcome| outcome.map(|()| nothing)),
        None => Err(value),
    };
    assigned.unwrap_or_else(|value| at_place(root, keys, |place| place.assign(cx, value)).map(|it| T::of(&it)))
}

#[inline(always)]
pub unsafe fn assign_element<T: Given, P: Path>(
    cx: &Context,
    at: At,
    mut target: impl Target,
    path: P,
    value: Value,
) -> Result<T> {
    let given = T::of(&value);
    match target.array().and_then(|array| path.descend::<true>(array)) {
        Some(slot) if !slot.is_counted() => std::ptr::write(slot, value),
        Some(slot) if !slot.is_reference() => drop(std::mem::replace(slot, value)),
        _ => return target.with_root(|root| assign_by_place(cx, at, root, &listed(path)[..P::DEPTH], value)),
    }
    Ok(given)
}

/// As [`assign_element`], where the value may be an [`unset_operand`](crate::unset_operand).
#[inline(always)]
pub unsafe fn assign_operand<T: Given, P: Path>(
    cx: &Context,
    at: At,
    target: impl Target,
    path: P,
    value: Value,
) -> Result<T> {
    if value.is_undef() {
        return target.with_root(|root| assign_by_place(cx, at, root, &listed(path)[..P::DEPTH], value));
    }
    assign_element(cx, at, target, path, value)
}

/// Moves a string or an array out of a slot, leaving an empty one.
#[inline(always)]
pub(super) unsafe fn take_from(slot: &mut Value, take: Take) -> Option<Value> {
    let held = through_reference(slot);
    match take {
        Take::Str if super::is::<{ tag::STRING }>(held) => Some(std::mem::replace(held, Str::empty().into())),
        Take::Arr if held.is_arr() => Some(std::mem::replace(held, Arr::new().into())),
        _ => None,
    }
}

#[cold]
#[inline(never)]
fn take_by_place(cx: &Context, at: At, root: Root<'_>, keys: &[Lent<Value>], take: Take) -> Result<Value> {
    at_place(root, keys, |place| place.take(cx.at(at), take))
}

/// As [`Place::take`].
#[inline(always)]
pub unsafe fn take<P: Path>(cx: &Context, at: At, mut target: impl Target, path: P, take: Take) -> Result<Value> {
    let slot =
        if P::DEPTH == 0 { target.slot() } else { target.array().and_then(|array| path.descend::<false>(array)) };
    match slot.and_then(|slot| take_from(slot, take)) {
        Some(value) => Ok(value),
        None => target.with_root(|root| take_by_place(cx, at, root, &listed(path)[..P::DEPTH], take)),
    }
}

#[inline(always)]
pub unsafe fn unset_element(cx: &Context, at: At, mut target: impl Target, key: impl ArrayKey) -> Result<()> {
    let (Some(array), Some(plain)) = (target.array(), key.key()) else {
        return with_place(cx, at, target, &[Some(&key.value())], |place| place.unset(cx));
    };
    let mut moved = lend(array);
    let removed = moved.remove(plain);
    std::ptr::write(array, Lent::into_inner(moved));
    drop(removed);
    Ok(())
}

#[inline(always)]
pub unsafe fn with_place<T>(
    cx: &Context,
    at: At,
    target: impl Target,
    keys: &[Option<&Value>],
    write: impl FnOnce(Place<'_>) -> T,
) -> T {
    cx.at(at);
    target.with_root(|root| write(Place::new(root, keys)))
}

impl Place<'_> {
    /// Binds a reference, or assigns any other value.
    pub fn bind(self, cx: &Context, value: Value) -> Result<()> {
        match value.into_reference() {
            Ok(reference) => self.bind_ref(cx, reference),
            Err(value) => self.assign(cx, value).map(drop),
        }
    }
}
