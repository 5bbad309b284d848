//! `array_walk` and `array_walk_recursive`.

use crate::library::mistyped;
use crate::{Callable, Context, Obj, Ref, Result, Value};

/// @php array_walk(array|object &$array, callable $callback, mixed $arg = UNKNOWN): true
/// @effects shares_members
pub fn array_walk(cx: &Context, array: Ref, callback: &Callable, arg: Option<&Value>) -> Result<bool> {
    Walk { cx, callback, extra: arg, is_recursive: false }.over(&array).map(|()| true)
}

/// @php array_walk_recursive(array|object &$array, callable $callback, mixed $arg = UNKNOWN): true
/// @effects shares_members
pub fn array_walk_recursive(cx: &Context, array: Ref, callback: &Callable, arg: Option<&Value>) -> Result<bool> {
    Walk { cx, callback, extra: arg, is_recursive: true }.over(&array).map(|()| true)
}

struct Walk<'a> {
    cx: &'a Context,
    callback: &'a Callable,
    extra: Option<&'a Value>,
    is_recursive: bool,
}

impl Walk<'_> {
    fn over(&self, holder: &Ref) -> Result<()> {
        match holder.get().into_obj() {
            Ok(object) => self.properties(&object.initialized(self.cx)?),
            Err(other) if !other.is_arr() => Err(mistyped(self.cx, 1, "array", &other)),
            Err(array) => {
                drop(array);
                self.elements(holder)
            }
        }
    }

    /// The callback may change the array, so each step looks at it afresh.
    fn elements(&self, holder: &Ref) -> Result<()> {
        let mut position = 0;
        loop {
            let is_gone = || self.cx.type_error("Iterated value is no longer an array or object");
            let Some((after, key, _)) = holder.peek().as_arr().ok_or_else(is_gone)?.next_from(position) else {
                return Ok(());
            };
            let key = key.to_value();
            position = after;
            let Some(element) = with_slot(holder, after - 1, Value::make_reference) else { return Ok(()) };
            self.visit(element, key)?;
            with_slot(holder, after - 1, |slot| *slot = slot.copy_slot());
        }
    }

    /// All of them, whatever their visibility, under their mangled names.
    fn properties(&self, object: &Obj) -> Result<()> {
        let names: Vec<_> = object.properties(self.cx).into_iter().map(|it| (it.mangled_name(), it.declared)).collect();
        for (name, declared) in names {
            if let Some(value) = object.share(self.cx, &name, declared)? {
                self.visit(value, name.into())?;
            }
        }
        Ok(())
    }

    fn visit(&self, element: Ref, key: Value) -> Result<()> {
        let cx = self.cx;
        match self.extra {
            _ if self.is_recursive && element.peek().is_arr() => cx.deeper(|| self.elements(&element)),
            Some(extra) => self.callback.call(cx, [element.into(), key, extra.clone()]).map(drop),
            None => self.callback.call(cx, [element.into(), key]).map(drop),
        }
    }
}

fn with_slot<T>(holder: &Ref, position: usize, change: impl FnOnce(&mut Value) -> T) -> Option<T> {
    let mut held = holder.replace(Value::NULL);
    let result = held.as_arr_mut().and_then(|array| array.slot_at(position)).map(change);
    holder.set(held);
    result
}
