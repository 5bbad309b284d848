//! Lazy objects: ghosts, which an initializer fills in, and proxies, which pass each use of a property on.
//!
//! A property that is still lazy holds a marked `Undef`, so that compiled code leaves it to the engine. The rest of the
//! state is a list in place of the dynamic properties, where it is traced and freed with the object. The list starts
//! with a class, which no PHP value is.

use super::object::DESTRUCTOR;
use crate::convert::value_name;
use crate::{Arr, Callable, Class, Context, Obj, Property, Result, Slot, Str, Tag, Value};

const SKIP_INITIALIZATION_ON_SERIALIZE: i64 = 8;
const SKIP_DESTRUCTOR: i64 = 16;
const PROXY: i64 = 1;

/// The bits of the `Undef` in a lazy slot. Those of an unset one are 1.
const MARK: u64 = 2;

struct State<'a> {
    options: i64,
    /// Null once a proxy has its instance.
    initializer: &'a Value,
    instance: Option<&'a Obj>,
}

fn state(object: &Obj) -> Option<State<'_>> {
    match object.dynamic()?.list_slots() {
        [mark, options, initializer, instance] if mark.as_class().is_some() => {
            Some(State { options: options.as_int()?, initializer, instance: instance.as_obj() })
        }
        _ => None,
    }
}

fn set_state(object: &Obj, options: i64, initializer: Value, instance: Option<&Obj>) {
    let list = Arr::list([Value::class(object.class()), options.into(), initializer, instance.into()]);
    replace_dynamic(object, list);
}

fn replace_dynamic(object: &Obj, dynamic: Arr) -> Arr {
    object.change_dynamic(|own| std::mem::replace(own, dynamic))
}

pub(super) fn is_lazy(slot: &Slot) -> bool {
    slot.peek().is_undef() && slot.peek().bits() == MARK
}

fn make_lazy(object: &Obj, index: usize) {
    object.release_guard(index);
    // SAFETY: `Undef` owns nothing, whatever its bits are.
    object.slot(index).set(unsafe { Value::from_parts(Tag::Undef, MARK) });
}

/// Gives the lazy slots that `wanted` picks their defaults.
fn fill(cx: &Context, object: &Obj, wanted: impl Fn(usize) -> bool) -> Result<()> {
    let defaults = super::instance::sample(cx, object.class())?;
    let slots = object.slots().iter().enumerate().filter(|(index, slot)| wanted(*index) && is_lazy(slot));
    slots.for_each(|(index, slot)| slot.set(defaults.slot(index).replace(Value::UNDEF)));
    Ok(())
}

/// It is an ordinary object from now on.
fn realize(object: &Obj) {
    replace_dynamic(object, Arr::new());
    object.set_flag(object.class().flags & DESTRUCTOR);
}

impl Obj {
    /// Whether it is a lazy object that waits to be initialised, or any proxy.
    #[inline]
    pub fn is_lazy(&self) -> bool {
        state(self).is_some()
    }

    /// For `var_dump`.
    pub fn lazy_label(&self) -> &'static str {
        state(self).map_or("", |state| if state.options & PROXY == 0 { "lazy ghost " } else { "lazy proxy " })
    }

    /// What an initialised proxy stands for.
    pub(super) fn real_instance(&self) -> Option<&Obj> {
        state(self)?.instance
    }

    /// The object that has the properties, after a lazy one has been initialised.
    pub fn initialized(&self, cx: &Context) -> Result<Obj> {
        match state(self) {
            None => Ok(self.clone()),
            Some(State { instance: Some(instance), .. }) => cx.deeper(|| instance.clone().initialized(cx)),
            Some(State { options, initializer, .. }) => initialize(cx, &self.clone(), options, &initializer.clone()),
        }
    }

    /// [`Obj::initialized`], unless it was told to stay as it is for `serialize`.
    pub fn to_serialize(&self, cx: &Context) -> Result<Obj> {
        let is_skipped = state(self).is_some_and(|state| state.options & SKIP_INITIALIZATION_ON_SERIALIZE != 0);
        if is_skipped { Ok(self.clone()) } else { self.initialized(cx) }
    }

    /// A proxy of the same class for another instance.
    pub(super) fn proxy_for(&self, cx: &Context, instance: impl FnOnce() -> Result<Obj>) -> Result<Obj> {
        let proxy = Obj::blank(cx, self.class());
        proxy.cancel_destructor();
        (0..proxy.slots().len()).for_each(|index| make_lazy(&proxy, index));
        set_state(&proxy, PROXY, Value::NULL, Some(&instance()?));
        Ok(proxy)
    }
}

/// If the initializer fails, the object is as it was.
fn initialize(cx: &Context, object: &Obj, options: i64, initializer: &Value) -> Result<Obj> {
    let callable = Callable::from_value(cx, initializer, None)?;
    let before: Vec<Value> = object.slots().iter().map(|slot| slot.peek().clone()).collect();
    let was_lazy: Vec<bool> = object.slots().iter().map(is_lazy).collect();
    let earlier = replace_dynamic(object, Arr::new());
    let outcome = match options & PROXY {
        0 => fill_ghost(cx, object, &callable),
        _ => find_instance(cx, object, &callable),
    };
    match &outcome {
        Ok(instance) if instance.same(object) => object.set_flag(object.class().flags & DESTRUCTOR),
        Ok(instance) => {
            (0..object.slots().len()).for_each(|index| make_lazy(object, index));
            set_state(object, options, Value::NULL, Some(instance));
        }
        Err(_) => {
            for (index, value) in before.into_iter().enumerate() {
                if was_lazy[index] { make_lazy(object, index) } else { object.slot(index).set(value) }
            }
            replace_dynamic(object, earlier);
        }
    }
    outcome
}

fn fill_ghost(cx: &Context, ghost: &Obj, initializer: &Callable) -> Result<Obj> {
    fill(cx, ghost, |_| true)?;
    match initializer.call(cx, [ghost.into()])?.is_null() {
        true => Ok(ghost.clone()),
        false => Err(cx.type_error("Lazy object initializer must return NULL or no value")),
    }
}

fn find_instance(cx: &Context, proxy: &Obj, factory: &Callable) -> Result<Obj> {
    let class = proxy.class();
    proxy.slots().iter().filter(|slot| is_lazy(slot)).for_each(|slot| slot.set(Value::UNDEF));
    let instance = factory.call(cx, [proxy.into()])?.into_obj().map_err(|other| {
        let given = value_name(&other);
        cx.type_error(format_args!(
            "Lazy proxy factory must return an instance of a class compatible with {class}, {given} returned"
        ))
    })?;
    let real = instance.class();
    let special =
        |class: &'static Class| [class.tables().destruct, class.tables().clone].map(|it| it.map(std::ptr::from_ref));
    if !class.is_a(real) || class.slot_count != real.slot_count || special(class) != special(real) {
        return Err(cx.type_error(format_args!(
            "The real instance class {real} is not compatible with the proxy class {class}. The proxy must be a instance of the same class as the real instance, or a sub-class with no additional properties, and no overrides of the __destructor or __clone methods."
        )));
    }
    if instance.same(proxy) || instance.is_lazy() {
        return Err(cx.error("Lazy proxy factory must return a non-lazy object"));
    }
    Ok(instance)
}

fn refuse_internal(cx: &Context, class: &'static Class) -> Result<()> {
    let problem = match class.lineage().find(|it| it.is(Class::PRELUDE) && !it.name.eq_ignore_ascii_case(b"stdClass")) {
        None => return Ok(()),
        Some(internal) if internal == class => format!("{class} is internal"),
        Some(internal) => format!("{class} inherits internal class {internal}"),
    };
    Err(cx.error(format_args!("Cannot make instance of internal class lazy: {problem}")))
}

/// Leaves the properties that `class` has without values.
fn reset(cx: &Context, object: &Obj, class: &'static Class, options: i64) -> Result<()> {
    if is_uninitialized(object) {
        return Err(cx.throw("ReflectionException", "Object is already lazy"));
    }
    if options & SKIP_DESTRUCTOR == 0 && object.has_flag(DESTRUCTOR) {
        object.cancel_destructor();
        cx.run_destructor(object)?;
    }
    replace_dynamic(object, Arr::new());
    for property in class.properties.iter().filter(|property| !property.is(Property::VIRTUAL)) {
        let is_kept = property.is(Property::READONLY)
            && !object.slot(property.slot as usize).peek().is_undef()
            && (property.class != class || property.is(Property::FINAL) && object.class() != class);
        if !is_kept {
            make_lazy(object, property.slot as usize);
        }
    }
    Ok(())
}

/// A new lazy object of the class, or else `$object` made lazy.
///
/// @php __tine_lazy_make(string $class, ?object $object, Closure $initializer, int $options, bool $is_proxy): object
/// @effects user any_class writes_properties
/// @uses ReflectionException
pub fn make(
    cx: &Context,
    class: &Str,
    object: Option<&Obj>,
    initializer: Obj,
    options: i64,
    is_proxy: bool,
) -> Result<Obj> {
    let class = cx.class_named(class)?;
    refuse_internal(cx, object.map_or(class, Obj::class))?;
    let lazy = object.map_or_else(|| crate::instantiate(cx, class), |object| Ok(object.clone()))?;
    match object {
        Some(object) => reset(cx, object, class, options)?,
        None => (0..lazy.slots().len()).for_each(|index| make_lazy(&lazy, index)),
    }
    if lazy.slots().iter().any(is_lazy) {
        lazy.cancel_destructor();
        set_state(&lazy, options | if is_proxy { PROXY } else { 0 }, initializer.into(), None);
    }
    Ok(lazy)
}

/// @php __tine_lazy_is_uninitialized(object $object): bool
/// @effects objects
pub fn is_uninitialized(object: &Obj) -> bool {
    state(object).is_some_and(|state| state.instance.is_none())
}

/// @php __tine_lazy_initializer(object $object): mixed
/// @effects objects
pub fn initializer(object: &Obj) -> Value {
    state(object).map(|state| state.initializer).into()
}

/// @php __tine_lazy_initialize(object $object): object
/// @effects user
pub fn initialize_now(cx: &Context, object: &Obj) -> Result<Obj> {
    object.initialized(cx)
}

/// @php __tine_lazy_mark_initialized(object $object): void
/// @effects user
pub fn mark_initialized(cx: &Context, object: &Obj) -> Result<()> {
    if is_uninitialized(object) {
        fill(cx, object, |_| true)?;
        realize(object);
    }
    Ok(())
}

/// The object behind any initialised proxies, and the slot of a property in it.
fn slot_of(cx: &Context, class: &Str, name: &Str, object: &Obj) -> Result<Option<(Obj, &'static Property)>> {
    let real = std::iter::successors(Some(object), |it| it.real_instance()).last().unwrap_or(object);
    let property = cx.class_named(class)?.property(name).filter(|it| !it.is(Property::VIRTUAL));
    Ok(property.filter(|it| object.class().is_a(it.class)).map(|property| (real.clone(), property)))
}

/// @php __tine_lazy_has_property(string $class, string $name, object $object): bool
/// @effects user any_class
pub fn has_property(cx: &Context, class: &Str, name: &Str, object: &Obj) -> Result<bool> {
    Ok(slot_of(cx, class, name, object)?.is_some_and(|(object, property)| is_lazy(object.slot(property.slot as usize))))
}

/// Gives one property the value in `$given`, or else its default, and initialises nothing.
///
/// @php __tine_lazy_skip(string $class, string $name, object $object, array $given): void
/// @effects user any_class writes_properties
pub fn skip(cx: &Context, class: &Str, name: &Str, object: &Obj, given: &Arr) -> Result<()> {
    let Some((object, property)) = slot_of(cx, class, name, object)? else { return Ok(()) };
    let index = property.slot as usize;
    match given.get_int(0) {
        Some(value) => {
            super::property::write_slot(cx, &object, property, Some(property.class), value.into()).map(drop)?
        }
        None => fill(cx, &object, |slot| slot == index)?,
    }
    if is_uninitialized(&object) && !object.slots().iter().any(is_lazy) {
        realize(&object);
    }
    Ok(())
}
