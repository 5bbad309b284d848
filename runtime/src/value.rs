//! The dynamic value: a tag and 64 bits, which travel in two registers.

use std::fmt;
use std::mem::{self, ManuallyDrop};
use std::ptr::NonNull;

use crate::counted::{self, Count};
use crate::{Arr, Class, Obj, Ref, Resource, Str};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
#[repr(u64)]
pub enum Tag {
    /// Only in variables, properties and omitted arguments.
    Undef,
    Null,
    False,
    True,
    Int,
    Float,
    /// A `&'static Class`; never visible to PHP code.
    Class,
    Str,
    Arr,
    Obj,
    Resource,
    /// Only in slots: variables, elements, properties and by-reference arguments.
    Ref,
}

/// Invariant: from `Tag::Str` on, `bits` is an owned pointer to a block that starts with a [`Count`].
/// Up to `Tag::Int`, `bits` is the value as an integer (0 for null and false, 1 for true).
#[repr(C)]
pub struct Value {
    tag: Tag,
    bits: u64,
}

/// A value as an enum to match on.
#[derive(Clone, Copy)]
pub enum View<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(&'a Str),
    Arr(&'a Arr),
    Obj(&'a Obj),
    Resource(&'a Resource),
}

/// A null to borrow.
pub static NULL: Value = Value::NULL;

impl Value {
    pub const UNDEF: Value = Value { tag: Tag::Undef, bits: 0 };
    pub const NULL: Value = Value { tag: Tag::Null, bits: 0 };
    pub const FALSE: Value = Value::bool(false);
    pub const TRUE: Value = Value::bool(true);

    #[inline(always)]
    pub const fn bool(value: bool) -> Value {
        Value { tag: if value { Tag::True } else { Tag::False }, bits: value as u64 }
    }

    #[inline(always)]
    pub const fn int(value: i64) -> Value {
        Value { tag: Tag::Int, bits: value as u64 }
    }

    #[inline(always)]
    pub const fn float(value: f64) -> Value {
        Value { tag: Tag::Float, bits: value.to_bits() }
    }

    #[inline(always)]
    pub fn class(class: &'static Class) -> Value {
        Value { tag: Tag::Class, bits: std::ptr::from_ref(class) as u64 }
    }

    /// # Safety
    /// The two keep the invariant of `Value`.
    #[inline(always)]
    pub(crate) const unsafe fn from_parts(tag: Tag, bits: u64) -> Value {
        Value { tag, bits }
    }

    #[inline(always)]
    pub const fn tag(&self) -> Tag {
        self.tag
    }

    /// The integer, the float's bits, or the block's address.
    #[inline(always)]
    pub const fn bits(&self) -> u64 {
        self.bits
    }

    /// Sees through a Ref; Undef reads as null.
    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        let value = self.plain();
        // SAFETY: each arm reads the payload that its tag names.
        unsafe {
            match value.tag {
                Tag::Undef | Tag::Null | Tag::Class | Tag::Ref => View::Null,
                Tag::False => View::Bool(false),
                Tag::True => View::Bool(true),
                Tag::Int => View::Int(value.int_unchecked()),
                Tag::Float => View::Float(value.float_unchecked()),
                Tag::Str => View::Str(value.str_unchecked()),
                Tag::Arr => View::Arr(value.arr_unchecked()),
                Tag::Obj => View::Obj(value.obj_unchecked()),
                Tag::Resource => View::Resource(value.resource_unchecked()),
            }
        }
    }

    /// The value in this slot: itself, or what its Ref holds. Do not keep the borrow across user code.
    #[inline(always)]
    pub fn plain(&self) -> &Value {
        match self.as_reference() {
            Some(reference) => {
                std::hint::cold_path();
                reference.peek()
            }
            None => self,
        }
    }

    /// The value in this slot, owned.
    #[inline(always)]
    pub fn into_plain(self) -> Value {
        if self.is_reference() { self.into_referent() } else { self }
    }

    #[cold]
    fn into_referent(self) -> Value {
        self.plain().clone()
    }

    /// Copies a slot into another array as PHP does: a Ref stays one only if something else shares it.
    #[inline(always)]
    pub fn copy_slot(&self) -> Value {
        match self.as_reference() {
            Some(reference) if reference.count().is_unique() => reference.get(),
            _ => self.clone(),
        }
    }

    /// Moves the value out, leaving null.
    #[inline(always)]
    pub fn take(&mut self) -> Value {
        mem::replace(self, Value::NULL)
    }

    /// Stores `value` in this slot, through its Ref if it has one. A property type guarding the Ref is not checked.
    #[inline(always)]
    pub fn assign(&mut self, value: Value) {
        match self.as_reference() {
            Some(reference) => drop(reference.replace(value)),
            None => drop(mem::replace(self, value)),
        }
    }

    /// Makes this slot a Ref unless it is one, and shares it. Undef becomes null.
    pub fn make_reference(&mut self) -> Ref {
        if let Some(reference) = self.as_reference() {
            return reference.clone();
        }
        let reference = Ref::new(if self.is_undef() { Value::NULL } else { self.take() });
        *self = reference.clone().into();
        reference
    }

    #[inline(always)]
    pub const fn is_counted(&self) -> bool {
        self.tag as u64 >= Tag::Str as u64
    }

    #[inline(always)]
    pub fn count(&self) -> Option<&Count> {
        // SAFETY: the invariant of `Value`.
        self.is_counted().then(|| unsafe {
            std::hint::assert_unchecked(self.bits != 0);
            &*(self.bits as *const Count)
        })
    }

    #[inline(always)]
    pub const fn is_undef(&self) -> bool {
        matches!(self.tag, Tag::Undef)
    }

    #[inline(always)]
    pub const fn is_null(&self) -> bool {
        matches!(self.tag, Tag::Null)
    }

    /// Neither Undef nor null.
    #[inline(always)]
    pub const fn is_set(&self) -> bool {
        self.tag as u64 > Tag::Null as u64
    }

    #[inline(always)]
    pub const fn is_false(&self) -> bool {
        matches!(self.tag, Tag::False)
    }

    #[inline(always)]
    pub const fn is_true(&self) -> bool {
        matches!(self.tag, Tag::True)
    }

    #[inline(always)]
    pub const fn is_bool(&self) -> bool {
        matches!(self.tag, Tag::False | Tag::True)
    }

    #[inline(always)]
    pub const fn is_int(&self) -> bool {
        matches!(self.tag, Tag::Int)
    }

    #[inline(always)]
    pub const fn is_float(&self) -> bool {
        matches!(self.tag, Tag::Float)
    }

    #[inline(always)]
    pub fn as_bool(&self) -> Option<bool> {
        self.is_bool().then_some(self.is_true())
    }

    #[inline(always)]
    pub fn as_int(&self) -> Option<i64> {
        self.is_int().then_some(self.bits as i64)
    }

    #[inline(always)]
    pub fn as_float(&self) -> Option<f64> {
        self.is_float().then_some(f64::from_bits(self.bits))
    }

    #[inline(always)]
    pub fn as_class(&self) -> Option<&'static Class> {
        // SAFETY: `Value::class` stored a static reference.
        (self.tag == Tag::Class).then(|| unsafe { &*(self.bits as *const Class) })
    }

    /// # Safety
    /// The value is a bool.
    #[inline(always)]
    pub unsafe fn bool_unchecked(&self) -> bool {
        debug_assert!(self.is_bool());
        self.is_true()
    }

    /// # Safety
    /// The value is an int.
    #[inline(always)]
    pub unsafe fn int_unchecked(&self) -> i64 {
        debug_assert!(self.is_int());
        self.bits as i64
    }

    /// # Safety
    /// The value is a float.
    #[inline(always)]
    pub unsafe fn float_unchecked(&self) -> f64 {
        debug_assert!(self.is_float());
        f64::from_bits(self.bits)
    }
}

/// The accessors of one counted kind, whose handle is a single owned pointer.
macro_rules! counted_kind {
    ($kind:ident, $is:ident, $as:ident, $as_mut:ident, $into:ident, $unchecked:ident, $mut_unchecked:ident, $into_unchecked:ident) => {
        impl Value {
            #[inline(always)]
            pub const fn $is(&self) -> bool {
                matches!(self.tag, Tag::$kind)
            }

            #[inline(always)]
            pub fn $as(&self) -> Option<&$kind> {
                // SAFETY: the tag is checked.
                if self.$is() { Some(unsafe { self.$unchecked() }) } else { None }
            }

            #[inline(always)]
            pub fn $as_mut(&mut self) -> Option<&mut $kind> {
                // SAFETY: the tag is checked.
                if self.$is() { Some(unsafe { self.$mut_unchecked() }) } else { None }
            }

            /// The payload, or the value back if it is of another kind.
            #[inline(always)]
            pub fn $into(self) -> Result<$kind, Value> {
                // SAFETY: the tag is checked.
                if self.$is() { Ok(unsafe { self.$into_unchecked() }) } else { Err(self) }
            }

            /// # Safety
            /// The value is of this kind.
            #[inline(always)]
            pub unsafe fn $unchecked(&self) -> &$kind {
                debug_assert!(self.$is());
                // SAFETY: the bits are the handle.
                unsafe { &*(&raw const self.bits).cast::<$kind>() }
            }

            /// # Safety
            /// The value is of this kind.
            #[inline(always)]
            pub unsafe fn $mut_unchecked(&mut self) -> &mut $kind {
                debug_assert!(self.$is());
                // SAFETY: the bits are the handle.
                unsafe { &mut *(&raw mut self.bits).cast::<$kind>() }
            }

            /// # Safety
            /// The value is of this kind.
            #[inline(always)]
            pub unsafe fn $into_unchecked(self) -> $kind {
                debug_assert!(self.$is());
                // SAFETY: the bits are the handle, whose reference moves out.
                unsafe { mem::transmute::<*mut Count, $kind>(ManuallyDrop::new(self).bits as *mut Count) }
            }
        }

        impl From<$kind> for Value {
            #[inline(always)]
            fn from(handle: $kind) -> Value {
                // SAFETY: the handle is one pointer, whose reference moves in.
                Value { tag: Tag::$kind, bits: unsafe { mem::transmute::<$kind, *mut Count>(handle) } as u64 }
            }
        }

        impl From<&$kind> for Value {
            #[inline(always)]
            fn from(handle: &$kind) -> Value {
                handle.clone().into()
            }
        }
    };
}

counted_kind!(Str, is_str, as_str, as_str_mut, into_str, str_unchecked, str_mut_unchecked, into_str_unchecked);
counted_kind!(Arr, is_arr, as_arr, as_arr_mut, into_arr, arr_unchecked, arr_mut_unchecked, into_arr_unchecked);
counted_kind!(Obj, is_obj, as_obj, as_obj_mut, into_obj, obj_unchecked, obj_mut_unchecked, into_obj_unchecked);
counted_kind!(
    Resource,
    is_resource,
    as_resource,
    as_resource_mut,
    into_resource,
    resource_unchecked,
    resource_mut_unchecked,
    into_resource_unchecked
);
counted_kind!(
    Ref,
    is_reference,
    as_reference,
    as_reference_mut,
    into_reference,
    reference_unchecked,
    reference_mut_unchecked,
    into_reference_unchecked
);

impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Value {
        if let Some(count) = self.count() {
            count.retain();
        }
        Value { tag: self.tag, bits: self.bits }
    }
}

impl Drop for Value {
    #[inline(always)]
    fn drop(&mut self) {
        if self.is_counted() {
            // SAFETY: the invariant of `Value`.
            unsafe { counted::release_any(self.tag, NonNull::new_unchecked(self.bits as *mut Count)) };
        }
    }
}

impl Default for Value {
    #[inline(always)]
    fn default() -> Value {
        Value::NULL
    }
}

macro_rules! value_from {
    ($($source:ty => |$value:pat_param| $body:expr;)*) => {$(
        impl From<$source> for Value {
            #[inline(always)]
            fn from($value: $source) -> Value {
                $body
            }
        }
    )*};
}

value_from! {
    () => |()| Value::NULL;
    bool => |value| Value::bool(value);
    i64 => |value| Value::int(value);
    usize => |value| Value::int(value as i64);
    f64 => |value| Value::float(value);
    &[u8] => |bytes| Str::new(bytes).into();
    &str => |text| Str::from(text).into();
    String => |text| Str::from(text).into();
    &Value => |slot| slot.plain().clone();
}

impl<T: Into<Value>> From<Option<T>> for Value {
    #[inline(always)]
    fn from(value: Option<T>) -> Value {
        value.map_or(Value::NULL, Into::into)
    }
}

impl Value {
    /// PHP's common `T|false` result.
    #[inline(always)]
    pub fn or_false(value: Option<impl Into<Value>>) -> Value {
        value.map_or(Value::FALSE, Into::into)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.view() {
            View::Int(value) => value.fmt(out),
            View::Float(value) => value.fmt(out),
            View::Str(value) => value.fmt(out),
            View::Arr(value) => value.fmt(out),
            _ => self.tag.fmt(out),
        }
    }
}
