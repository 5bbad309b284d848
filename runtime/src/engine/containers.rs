//! Short cuts to the elements of SPL's array classes and of strings, for the cases that can neither warn nor throw.

use super::lookup::ArrayAccess;
use super::property::plain_slot;
use super::walk::through_ref;
use crate::{Class, Context, Key, Lent, Obj, Result, Root, Value};

/// Where a class keeps its elements, if it has the prelude's own `offsetGet` and `offsetSet`.
#[derive(Clone, Copy)]
pub(super) struct Storage {
    items: usize,
    /// An `ArrayObject`'s slot for an object that gets every write too. An `SplFixedArray` has none.
    mirror: Option<usize>,
}

impl Storage {
    pub(super) fn of(class: &Class, get: &crate::Function, set: &crate::Function) -> Option<Storage> {
        let owner = get.class.filter(|_| get.is_internal() && set.is_internal())?;
        let slot = |name: &[u8]| Some(class.properties.iter().find(|it| it.name.as_bytes() == name)?.slot as usize);
        match owner.name.as_bytes() {
            b"SplFixedArray" => Some(Storage { items: slot(b"__items")?, mirror: None }),
            b"ArrayObject" | b"ArrayIterator" => {
                Some(Storage { items: slot(b"__storage")?, mirror: slot(b"__object") })
            }
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn element<'a>(self, object: &'a Obj, key: &Value) -> Option<&'a Value> {
        object.slot(self.items).peek().plain().as_arr()?.get(Key::of(key)?)
    }

    #[inline(always)]
    fn element_to_assign(self, object: &Obj, key: &Value) -> Option<*mut Value> {
        // SAFETY: nothing else looks at the slot meanwhile.
        let items = unsafe { through_ref(object.slot(self.items).as_ptr()) }.as_arr_mut()?;
        match self.mirror {
            None => items.get_mut(Key::Int(key.as_int()?)).map(std::ptr::from_mut),
            Some(mirror) if object.slot(mirror).peek().is_null() => Some(items.slot(Key::of(key)?)),
            Some(_) => None,
        }
    }
}

#[inline(always)]
fn array_access(value: &Value) -> Option<(&Obj, &'static ArrayAccess)> {
    let object = value.as_obj()?;
    Some((object, object.class().tables().array_access.as_ref()?))
}

/// `ROOT[key]...[key] = value`, where the last container is an object or a string and the others have their keys.
/// Any other case gives the value back.
#[inline(always)]
pub(crate) fn assign_inside(
    cx: &Context,
    root: &mut Root<'_>,
    keys: &[Lent<Value>],
    value: Value,
) -> std::result::Result<Result<()>, Value> {
    let found = keys.split_last().filter(|(last, _)| !value.is_undef() && (!last.is_undef() || last.bits() == 0));
    // SAFETY: the container is used before any PHP code runs.
    let found = found.and_then(|(last, path)| unsafe { Some((last, container(root, path)?)) });
    let Some((key, container)) = found else { return Err(value) };
    if let Some((object, methods)) = array_access(container) {
        let slot = methods.storage.and_then(|storage| storage.element_to_assign(object, key));
        // SAFETY: the slot was found just now.
        return Ok(match slot.map(|slot| unsafe { &mut *slot }).filter(|slot| !slot.is_reference()) {
            Some(slot) => {
                *slot = value;
                Ok(())
            }
            None => {
                let key = if key.is_undef() { Value::NULL } else { Value::clone(key) };
                object.call_method(cx, methods.set, [key, value]).map(drop)
            }
        });
    }
    match (container.as_str_mut(), key.as_int(), value.as_str().map(|text| text.as_bytes())) {
        (Some(text), Some(offset), Some(&[byte])) if (offset as usize) < text.len() => {
            text.bytes_mut()[offset as usize] = byte;
            Ok(Ok(()))
        }
        _ => Err(value),
    }
}

/// # Safety
/// The result is valid until PHP code runs.
#[inline(always)]
unsafe fn container<'a>(root: &mut Root<'_>, path: &[Lent<Value>]) -> Option<&'a mut Value> {
    let mut slot = match root {
        Root::Variable(slot) => std::ptr::from_mut(*slot),
        Root::Property(object, name, scope) => plain_slot(object.as_obj()?, name, *scope)?,
        Root::Static(..) => return None,
    };
    for key in path {
        // SAFETY: each pointer is into what the one before it owns. One into an object's storage is only read.
        let outer = unsafe { through_ref(slot) };
        slot = match array_access(outer) {
            Some((object, methods)) => {
                std::ptr::from_ref(methods.storage?.element(object, key).filter(|it| it.is_obj())?).cast_mut()
            }
            None => outer.as_arr_mut()?.get_mut(Key::of(key)?)?,
        };
    }
    // SAFETY: as above.
    Some(unsafe { through_ref(slot) })
}
