//! What generated code calls: inline tests for the usual cases, in front of the engine's general operations.
//!
//! This is no API for people. Its `unsafe` functions share one contract, which the compiler keeps:
//!
//! - A `TAGS` parameter holds the tag of every value that can occur there, as inference has shown.
//! - A [`Lent`] result is used only while what it was read from is alive and unchanged. The ownership stage sees to
//!   that; in particular, whatever a slow path that can run PHP code is given is owned throughout.
#![allow(clippy::missing_safety_doc, clippy::undocumented_unsafe_blocks, unsafe_op_in_unsafe_fn)]

pub mod any;
pub mod apart;
mod calls;
mod constants;
mod elements;
mod hints;
pub(crate) mod image;
mod properties;
mod results;
mod scalars;
mod variables;
mod writes;

pub use calls::*;
pub use constants::*;
pub use elements::*;
pub use hints::*;
pub use image::{Image, write_image};
pub use properties::*;
pub use results::*;
pub use scalars::*;
pub use variables::*;
pub use writes::*;

use crate::{Arr, Context, Lent, Obj, Result, Str, Tag, Value, lend};

/// Masks of tags.
pub mod tag {
    use crate::{Hint, Tag};

    pub const UNDEF: u32 = 1 << Tag::Undef as u32;
    pub const NULL: u32 = Hint::NULL;
    pub const FALSE: u32 = Hint::FALSE;
    pub const TRUE: u32 = Hint::TRUE;
    pub const INT: u32 = Hint::INT;
    pub const FLOAT: u32 = Hint::FLOAT;
    pub const CLASS: u32 = 1 << Tag::Class as u32;
    pub const STRING: u32 = Hint::STRING;
    pub const ARRAY: u32 = Hint::ARRAY;
    pub const OBJECT: u32 = Hint::OBJECT;
    pub const RESOURCE: u32 = Hint::RESOURCE;
    pub const REF: u32 = 1 << Tag::Ref as u32;
    pub const MIXED: u32 = Hint::MIXED;
    pub const COUNTED: u32 = STRING | ARRAY | OBJECT | RESOURCE | REF;
}

/// How a missing element or property is met.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Quiet,
    Destructure,
    /// On the way to an update that compiled code makes itself.
    Plain,
    /// On the way to a write; with whether what is written is read first.
    Change(Then, bool),
}

/// What is done to a value that is fetched on the way to a write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Then {
    Compute,
    Step,
    Element,
    Property,
}

const NOTHING: Lent<Value> = Lent::new(Value::NULL);

/// Where inference has shown that control does not go.
#[cold]
pub fn never() -> ! {
    unreachable!("Tine compiled this program wrongly. Please report it")
}

#[inline(always)]
pub fn is<const TAGS: u32>(value: &Value) -> bool {
    match const { TAGS.is_power_of_two() } {
        true => value.tag() as u32 == const { TAGS.trailing_zeros() },
        false => TAGS >> value.tag() as u32 & 1 != 0,
    }
}

/// Releases what a body holds when an exception leaves it, in order.
#[inline(always)]
pub unsafe fn release<const N: usize>(cx: &Context, held: [Value; N]) {
    #[cold]
    #[inline(never)]
    unsafe fn all(cx: &Context, held: &mut [Value]) {
        held.iter().for_each(|value| cx.release(std::ptr::read(value)));
    }
    all(cx, &mut *Lent::new(held));
}

#[inline(always)]
pub fn expected(condition: bool) -> bool {
    if !condition {
        std::hint::cold_path();
    }
    condition
}

#[inline(always)]
pub unsafe fn lend_value(value: &Value) -> Lent<Value> {
    lend(value)
}

#[inline(always)]
pub unsafe fn lend_str(string: &Str) -> Lent<Value> {
    Lent::new(std::ptr::read(string).into())
}

#[inline(always)]
pub unsafe fn lend_arr(array: &Arr) -> Lent<Value> {
    Lent::new(std::ptr::read(array).into())
}

#[inline(always)]
pub unsafe fn lend_obj(object: &Obj) -> Lent<Value> {
    Lent::new(std::ptr::read(object).into())
}

/// The plain value in a slot. If it can have only one tag, that becomes a constant for the optimiser.
#[inline(always)]
pub unsafe fn known<const TAGS: u32>(slot: &Value) -> Lent<Value> {
    if const { TAGS & tag::REF != 0 } {
        return lend(slot.plain());
    }
    debug_assert!(is::<TAGS>(slot));
    if const { TAGS.is_power_of_two() } {
        return Lent::new(Value::from_parts(
            std::mem::transmute::<u64, Tag>(const { TAGS.trailing_zeros() as u64 }),
            slot.bits(),
        ));
    }
    lend(slot)
}

#[inline(always)]
pub unsafe fn or_null(value: &Value) -> Lent<Value> {
    if value.is_undef() { NOTHING } else { lend(value) }
}

/// Lends what a slow path found, which is either not counted or also held where it was found.
#[inline(always)]
unsafe fn still_held(found: Result<Value>) -> Result<Lent<Value>> {
    found.map(|value| lend(&value))
}
