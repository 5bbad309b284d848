//! Variables that may be unset or references, and those in symbol tables.

use super::writes::take_from;
use super::{NOTHING, or_null, tag};
use crate::library::variables::*;
use crate::{
    Arr, At, Class, Context, Key, Lent, Ref, Result, Scope, Slot, Str, Take, Value, View, assign_reference,
    bind_symbol, convert, lend, read_symbol, symbol, symbols_to_array, undefined_variable, unset_operand,
};

/// Reads a variable that has `TAGS`.
#[inline(always)]
pub unsafe fn variable<const TAGS: u32>(cx: &Context, at: At, held: &Value, name: &str) -> Result<Lent<Value>> {
    let value = match const { TAGS & tag::REF != 0 }.then(|| held.as_reference()) {
        Some(Some(reference)) => reference.peek(),
        _ => held,
    };
    if value.is_undef() { undefined_variable(cx.at(at), name).map(|_| NOTHING) } else { Ok(lend(value)) }
}

/// Reads a variable without a warning, which is left to the write that it is for: see [`unset_operand`].
#[inline(always)]
pub unsafe fn operand(held: &Value, name: &'static &'static str) -> Lent<Value> {
    if held.plain().is_undef() { Lent::new(unset_operand(name)) } else { lend(held.plain()) }
}

/// Warns if a variable is unset, and tells whether an error handler has then thrown.
#[inline(always)]
pub fn warning_throws(cx: &Context, at: At, held: &Value, name: &str) -> bool {
    held.plain().is_undef() && undefined_variable(cx.at(at), name).is_err()
}

/// Gives a variable null if it is unset.
#[inline(always)]
pub fn define(variable: &mut Value) {
    if variable.is_undef() {
        *variable = Value::NULL;
    }
}

/// Overwrites a reference that no typed property shares, and whose value has `TAGS`.
#[inline(always)]
pub unsafe fn store_shared<const TAGS: u32>(reference: &Ref, value: Value) {
    debug_assert!(!reference.is_guarded());
    if const { TAGS & tag::COUNTED == 0 } { reference.as_ptr().write(value) } else { reference.set(value) }
}

#[inline(always)]
pub fn assign_variable(cx: &Context, at: At, variable: &mut Value, value: Value) -> Result<()> {
    match variable.as_reference() {
        Some(reference) => return assign_reference(cx, at, reference, value),
        None => *variable = value,
    }
    Ok(())
}

/// Reads a variable, moving a string or an array out of it if that is what `take` names.
#[inline(always)]
pub unsafe fn take_variable(variable: &mut Value, take: Take) -> Value {
    take_from(variable, take).unwrap_or_else(|| Value::clone(&or_null(variable.plain())))
}

/// `&$variable`
#[inline(always)]
pub fn share(variable: &mut Value) -> Value {
    if variable.as_reference().is_none_or(|reference| reference.peek().is_undef()) {
        *variable = boxed(variable.take());
    }
    variable.clone()
}

/// A reference as it is, or any other value in a new one. Either way it holds at least null.
#[inline]
pub fn boxed(mut value: Value) -> Value {
    let reference = value.make_reference();
    if reference.peek().is_undef() {
        reference.set(Value::NULL);
    }
    reference.into()
}

/// The reference of a static variable, which holds nothing at first.
#[inline]
pub fn static_variable(slot: &Slot) -> Value {
    if !slot.peek().is_reference() {
        let known = slot.take();
        slot.set(Ref::new(if known.is_set() { known } else { Value::UNDEF }).into());
    }
    slot.peek().clone()
}

pub fn table_variable(
    cx: &Context,
    at: At,
    is_quiet: bool,
    is_global: bool,
    table: &Value,
    name: &Str,
) -> Result<Value> {
    match read_symbol(table, name) {
        value if !value.is_undef() => Ok(value),
        _ if is_quiet => Ok(Value::NULL),
        _ if is_global => cx.at(at).warn(format_args!("Undefined global variable ${name}")).map(Value::from),
        _ => undefined_variable(cx.at(at), &name.to_string()),
    }
}

/// Gives a name a reference, or a cell of its own for any other value or for nothing.
pub fn bind_in_table(table: &Value, name: &Str, value: Value) {
    bind_symbol(table, name, value.into_reference().unwrap_or_else(Ref::new));
}

/// Where a table holds the `$this`, called class and scope of the code that includes a file. No variable has these names.
const INCLUDER: [&str; 3] = ["\0this", "\0called", "\0scope"];

pub fn set_includer(table: &Value, held: [Value; 3]) {
    INCLUDER.into_iter().zip(held).for_each(|(name, value)| bind_in_table(table, &name.into(), value));
}

pub fn includer(table: &Value, slot: usize) -> Value {
    Some(read_symbol(table, &INCLUDER[slot].into())).filter(Value::is_set).unwrap_or(Value::NULL)
}

pub fn includer_scope(table: &Value) -> Scope {
    includer(table, Class::CLOSURE_SCOPE).as_class()
}

/// `get_defined_vars()`, and `$GLOBALS` as a whole.
pub fn table_to_array(table: &Value) -> Arr {
    let mut variables = symbols_to_array(table);
    INCLUDER.into_iter().for_each(|name| drop(variables.remove((&Str::from(name)).into())));
    variables
}

/// `compact(...$names)`
pub fn compact(cx: &Context, table: &Value, names: &Arr) -> Result<Arr> {
    let mut found = Arr::new();
    let mut pending: Vec<(Value, usize)> = names.values().rev().map(|name| (name.clone(), 0)).collect();
    // The addresses of the arrays around the name.
    let mut open = Vec::new();
    while let Some((name, depth)) = pending.pop() {
        open.truncate(depth);
        match name.view() {
            View::Arr(more) if open.contains(&more.address()) => return Err(cx.error("Recursion detected")),
            View::Arr(more) => {
                open.push(more.address());
                pending.extend(more.values().rev().map(|name| (name.clone(), depth + 1)));
            }
            View::Str(name) => match read_symbol(table, name) {
                value if value.is_undef() => cx.warn(format_args!("compact(): Undefined variable ${name}"))?,
                value => found.insert(name.into(), value),
            },
            _ => {
                let given = convert::value_name(&name);
                cx.warn(format_args!("compact(): Argument #1 must be string or array of strings, {given} given"))?;
            }
        }
    }
    Ok(found)
}

/// `extract($array, $flags, $prefix)`
pub fn extract(cx: &Context, table: &Value, array: &Value, flags: &Value, prefix: &Value) -> Result<i64> {
    let Some(array) = array.as_arr() else {
        let given = convert::value_name(array);
        return Err(cx.type_error(format_args!("extract(): Argument #1 ($array) must be of type array, {given} given")));
    };
    let (flags, prefix) = (convert::to_int(cx, flags)?, convert::to_str(cx, prefix)?);
    let is_letter = |byte: &u8| byte.is_ascii_alphabetic() || *byte == b'_' || !byte.is_ascii();
    let is_name = |name: &Str| {
        name.first().is_some_and(is_letter) && name.iter().all(|byte| is_letter(byte) || byte.is_ascii_digit())
    };
    let (is_shared, flags) = (flags & EXTR_REFS != 0, flags & !EXTR_REFS);
    let mut count = 0;
    for (key, slot) in array.slots() {
        let plain = key.to_str();
        let exists = !read_symbol(table, &plain).is_undef();
        let is_prefixed = match flags {
            EXTR_OVERWRITE => Some(false),
            EXTR_SKIP => (!exists).then_some(false),
            EXTR_PREFIX_SAME => matches!(key, Key::Str(_)).then_some(exists),
            EXTR_PREFIX_ALL => Some(true),
            EXTR_PREFIX_INVALID => Some(!is_name(&plain)),
            EXTR_PREFIX_IF_EXISTS => exists.then_some(true),
            EXTR_IF_EXISTS => exists.then_some(false),
            _ => return Err(cx.value_error("extract(): Argument #2 ($flags) must be a valid extract type")),
        };
        let name = is_prefixed
            .map(|is_prefixed| if is_prefixed { Str::new(&[&prefix[..], b"_", &plain].concat()) } else { plain });
        if let Some(name) = name.filter(|name| is_name(name) && name.as_bytes() != b"this") {
            match slot.as_reference() {
                Some(reference) if is_shared => bind_symbol(table, &name, reference.clone()),
                _ => drop(symbol(table, &name).assign(cx, slot.plain().clone())?),
            }
            count += 1;
        }
    }
    Ok(count)
}
