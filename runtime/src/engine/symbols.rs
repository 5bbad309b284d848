//! Symbol tables: variables that are found by name. A table is carried as a value.

use std::cell::RefCell;

use crate::{Arr, Native, Ref, Resource, Site, Str, Value};

/// An array whose slots are all `Ref`s; `Undef` in one is an unset variable.
#[derive(Default)]
struct Symbols(RefCell<Value>);

impl Native for Symbols {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        visit(&self.0.borrow());
    }
}

pub fn new_symbols() -> Value {
    Resource::new(Symbols(RefCell::new(Arr::new().into()))).into()
}

#[inline(always)]
pub(super) fn with_symbols<T>(table: &Value, change: impl FnOnce(&mut Arr) -> T) -> T {
    let symbols: &Symbols = table.as_resource().and_then(Resource::downcast).expect("a symbol table");
    change(symbols.0.borrow_mut().as_arr_mut().expect("a symbol table holds an array"))
}

/// The cell of a variable, which holds `Undef` if it is new. Binding or unsetting the name gives it another cell.
pub fn symbol(table: &Value, name: &Str) -> Ref {
    with_symbols(table, |symbols| {
        if let Some(cell) = symbols.get_str(name).and_then(Value::as_reference) {
            return cell.clone();
        }
        let cell = Ref::new(Value::UNDEF);
        symbols.insert(name.into(), cell.clone().into());
        cell
    })
}

/// [`symbol`] for the literal that `site` is used with, which is not the decimal form of an int.
#[inline]
pub fn symbol_at(table: &Value, name: &Str, site: &Site) -> Ref {
    let found = with_symbols(table, |symbols| symbols.get_at(name, site)?.as_reference().cloned());
    found.unwrap_or_else(|| symbol(table, name))
}

/// The value of a variable, or `Undef`.
pub fn read_symbol(table: &Value, name: &Str) -> Value {
    with_symbols(table, |symbols| symbols.get_str(name).map_or(Value::UNDEF, Value::from))
}

/// `$name = &cell`.
pub fn bind_symbol(table: &Value, name: &Str, cell: Ref) {
    with_symbols(table, |symbols| symbols.insert(name.into(), cell.into()));
}

/// `unset($name)`.
pub fn unset_symbol(table: &Value, name: &Str) {
    drop(with_symbols(table, |symbols| symbols.remove(name.into())));
}

/// `get_defined_vars()`, and `$GLOBALS` as a whole.
pub fn symbols_to_array(table: &Value) -> Arr {
    let mut array = Arr::new();
    with_symbols(table, |symbols| {
        symbols
            .iter()
            .filter(|(_, value)| !value.is_undef())
            .for_each(|(name, value)| array.insert(name, value.clone()));
    });
    array
}
