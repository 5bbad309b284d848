//! Writing to `ROOT[key][key]...`.

use super::exception::Pending;
use super::property::{Purpose, check_set_visibility, check_sharable, read_property_to_update, share_slot};
use super::statics::{find_static_property, static_property_slot};
use super::walk::{End, Walk, through_ref};
use crate::{
    Arr, Class, Context, Key, Ref, Result, Scope, Str, Tag, Value, read_static_property, store_property,
    undefined_variable, unset_property, write_property,
};

const NO_STRING_REFERENCES: &str = "Cannot create references to/from string offsets";

pub enum Root<'a> {
    /// A variable's slot, which may hold `Undef` or a `Ref`.
    Variable(&'a mut Value),
    /// `$object->name`, seen from a scope.
    Property(&'a Value, &'a Str, Scope),
    /// `Class::$name`, seen from a scope.
    Static(&'static Class, &'a Str, Scope),
}

/// Stands for an unset variable as a key of a place, or as what is assigned to an element: PHP warns of it only
/// when the write gets that far.
#[inline(always)]
pub fn unset_operand(name: &'static &'static str) -> Value {
    // SAFETY: `Undef` owns nothing, whatever its bits are.
    unsafe { Value::from_parts(Tag::Undef, std::ptr::from_ref(name).expose_provenance() as u64) }
}

/// The operand itself or, for an [`unset_operand`], null after the warning.
pub(super) fn read_operand<'a>(cx: &Context, operand: &'a Value) -> Result<&'a Value> {
    if !operand.is_undef() {
        return Ok(operand);
    }
    // SAFETY: the only `Undef` with bits that is given as an operand is made by `unset_operand`.
    let name = unsafe { std::ptr::with_exposed_provenance::<&str>(operand.bits() as usize).as_ref() };
    undefined_variable(cx, name.copied().unwrap_or_default()).map(|_| &crate::NULL)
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
            (root, keys) => {
                let mut walk = Walk::new(cx, root, keys, Purpose::Modify);
                walk.ends_in_fetch = false;
                let stored = match walk.follow()? {
                    End::StringOffset(key) => walk.assign_byte(key.unwrap_or(&crate::NULL), &value),
                    end if !value.is_undef() => walk.assign(end, value),
                    End::Offset(object, key) => {
                        let key = key.map(|key| read_operand(cx, key)).transpose()?;
                        read_operand(cx, &value)?;
                        walk.assign(End::Offset(object, key), Value::NULL)
                    }
                    end => {
                        // The write is finished even if an error handler throws.
                        let warned = read_operand(cx, &value);
                        walk.retrace()?;
                        let stored = walk.assign(end, Value::NULL);
                        warned.and(stored)
                    }
                };
                walk.thrown.and(stored)
            }
        }
    }

    /// Makes the place, with null, if it is missing from plain arrays. Unless it `warns`, as a compound assignment
    /// does, its keys have been reported already.
    pub fn create(self, cx: &Context, warns: bool) -> Result<()> {
        let mut walk = Walk::new(cx, self.root, self.keys, if warns { Purpose::Update } else { Purpose::Create });
        let end = walk.follow()?;
        walk.enter(end)
    }

    /// With an error pending from reading the place on the way to a write. If that is the engine's own, about a key,
    /// PHP has made what comes before the key.
    pub fn create_up_to_failure(self, cx: &Context) -> Result<()> {
        let pending = cx.pending.take();
        if matches!(pending, Pending::Fresh(_)) {
            _ = self.create(cx, false);
        }
        cx.pending.set(pending);
        Ok(())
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
        let mut walk = Walk::new(cx, self.root, keys, Purpose::Unset);
        let end = walk.follow()?;
        walk.enter(end)?;
        walk.unset(last.unwrap_or(&crate::NULL))
    }

    /// `&PLACE`.
    pub fn make_ref(self, cx: &Context) -> Result<Ref> {
        let mut walk = self.walk_to_share(cx)?;
        let property = walk.property;
        share_slot(cx, walk.slot(), property)
    }

    fn walk_to_share(self, cx: &'a Context) -> Result<Walk<'a>> {
        let mut walk = Walk::new(cx, self.root, self.keys, Purpose::Modify);
        match walk.follow()? {
            End::StringOffset(key) => Err(walk.refuse_string_offset(key, NO_STRING_REFERENCES)),
            end => walk.enter(end).map(|()| walk),
        }
    }

    /// `PLACE = &reference`.
    pub fn bind_ref(self, cx: &Context, reference: Ref) -> Result<()> {
        let purpose = if self.keys.is_empty() { Purpose::Rebind } else { Purpose::Modify };
        let mut walk = Walk::new(cx, self.root, self.keys, purpose);
        match walk.follow()? {
            End::StringOffset(key) => return Err(walk.refuse_string_offset(key, NO_STRING_REFERENCES)),
            end @ End::Offset(..) => {
                walk.enter(end)?;
                return Err(cx.error("Cannot assign by reference to an array dimension of an object"));
            }
            End::Slot if walk.is_at_temporary() => {
                return Err(cx.error("Cannot assign by reference to overloaded object"));
            }
            end => walk.enter(end)?,
        }
        // A declared property's slot stays where it is, whatever the coercion runs.
        if let Some(property) = walk.property.filter(|property| property.hint.is_declared()) {
            reference.fit(cx, property)?;
            walk.slot().as_reference().inspect(|old| old.remove_guard(property));
            reference.add_guard(property);
        }
        *walk.slot() = reference.into();
        Ok(())
    }

    /// The old value for `.=`, which the caller then assigns back; a string is moved out, and an empty one left.
    /// Of an element that is no string in plain arrays it gives null: [`Place::update`] is for those.
    fn take_text(mut self, cx: &Context) -> Result<Value> {
        match self.move_out(cx, Take::Str) {
            Some(text) => Ok(text),
            None if self.keys.is_empty() => self.read_root(cx),
            None => Ok(Value::NULL),
        }
    }

    /// For a compound assignment. An unset variable gets no warning.
    pub(super) fn read_root(&self, cx: &Context) -> Result<Value> {
        match self.root {
            Root::Variable(ref slot) => Ok(or_null((&**slot).into())),
            Root::Property(object, name, _) if !object.is_obj() => Err(crate::no_object(cx, object, name, "assign")),
            Root::Property(object, name, scope) => read_property_to_update(cx, object, name, scope),
            Root::Static(class, name, scope) => read_static_property(cx, class, name, scope),
        }
    }

    /// The value for a built-in's parameter by reference, which the caller then assigns back. If it is what `take`
    /// names, it is moved out. Where a getter stands in the way, it is a `Ref` instead, to be assigned through.
    pub fn take(mut self, cx: &Context, take: Take) -> Result<Value> {
        if take == Take::Str {
            return self.take_text(cx);
        }
        if let Some(value) = self.move_out(cx, take) {
            return Ok(value);
        }
        let mut walk = self.walk_to_share(cx)?;
        let (property, is_overloaded) = (walk.property, walk.is_overloaded());
        if is_overloaded && !walk.value().is_obj() {
            return Ok(walk.slot().make_reference().into());
        }
        check_sharable(cx, walk.slot(), property).map(|()| or_null(walk.value().clone()))
    }

    /// The quick way: plain slots and arrays all the way down.
    pub(super) fn move_out(&mut self, cx: &Context, take: Take) -> Option<Value> {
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
