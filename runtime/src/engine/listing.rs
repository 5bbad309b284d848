//! All the properties of an object: for casts, dumps, `foreach` and comparison.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::collections::HashSet;

use super::property::{call_hook, can_see, resolves_to};
use super::{closure, generator};
use crate::{Arr, Class, Context, Key, Obj, Property, Ref, Result, Scope, Str, Value, ops};

pub struct PropertyEntry {
    pub name: Str,
    /// The slot's contents: `Undef` if it is uninitialised, a `Ref` if it is shared.
    pub value: Value,
    pub declared: Option<&'static Property>,
}

impl PropertyEntry {
    /// The key in an array cast or a serialised object: `\0Class\0name` if private, `\0*\0name` if protected.
    pub fn mangled_name(&self) -> Str {
        let owner: &[u8] = match self.declared {
            Some(property) if property.is(Property::PRIVATE) => property.class.name,
            Some(property) if property.is(Property::PROTECTED) => b"*",
            _ => return self.name.clone(),
        };
        Str::new(&[b"\0", owner, b"\0", &self.name].concat())
    }
}

impl Obj {
    /// [`Obj::dynamic`], except that a lazy object has none.
    pub fn listed_dynamic(&self) -> Option<&Arr> {
        self.dynamic().filter(|_| !self.is_lazy())
    }

    /// The stored properties in order, uninitialised ones too. No hook runs, and no initializer.
    pub fn properties(&self, cx: &Context) -> Vec<PropertyEntry> {
        if let Some(instance) = self.real_instance() {
            return instance.properties(cx);
        }
        self.settle_trace(cx);
        let stored =
            self.class().properties.iter().filter(|property| !property.is(Property::HIDDEN | Property::VIRTUAL));
        let declared = stored.map(|property| PropertyEntry {
            name: property.name.clone(),
            value: self.slot(property.slot as usize).peek().copy_slot(),
            declared: Some(property),
        });
        let dynamic = self.listed_dynamic().into_iter().flat_map(Arr::slots);
        declared
            .chain(dynamic.map(|(key, slot)| PropertyEntry {
                name: key.to_str(),
                value: slot.copy_slot(),
                declared: None,
            }))
            .collect()
    }

    /// The initialised properties by mangled name: `get_mangled_object_vars`.
    pub fn mangled_properties(&self, cx: &Context) -> Arr {
        if self.slots().is_empty() {
            return self.dynamic().cloned().unwrap_or_default();
        }
        let mut array = Arr::new();
        for entry in self.properties(cx).into_iter().filter(|entry| !entry.value.is_undef()) {
            array.insert((&entry.mangled_name()).into(), entry.value);
        }
        array
    }

    /// `(array)$object`. A prelude class can answer with a method `__toArray`.
    pub fn to_array(&self, cx: &Context) -> Result<Arr> {
        if self.class().closure.is_some() {
            return Ok(Arr::list([self.into()]));
        }
        match self.prelude_method("__toArray") {
            Some(method) => Ok(self.call_method(cx, method, [])?.into_arr().unwrap_or_default()),
            None => Ok(self.mangled_properties(cx)),
        }
    }

    /// A reference to a property that has a value, past its hooks, its visibility and `readonly`.
    pub fn share(&self, cx: &Context, name: &Str, declared: Option<&'static Property>) -> Result<Option<Ref>> {
        let Some(property) = declared else {
            let share = || self.change_dynamic(|dynamic| dynamic.get_mut(name.into()).map(Value::make_reference));
            return Ok(if self.is_lazy() { None } else { share() });
        };
        let slot = self.slot(property.slot as usize);
        if slot.peek().is_undef() {
            return Ok(None);
        }
        // SAFETY: no user code runs while the slot is borrowed.
        super::property::share_slot(cx, unsafe { &mut *slot.as_ptr() }, declared).map(Some)
    }

    fn prelude_method(&self, name: &str) -> Option<&'static crate::Function> {
        self.class().lineage().find(|class| class.is(Class::PRELUDE))?.method(name)
    }

    /// What code in `scope` can read, through `get` hooks: `get_object_vars`, and with no scope `json_encode`.
    pub fn visible_properties(&self, cx: &Context, scope: Scope) -> Result<Arr> {
        if self.is_lazy() {
            return self.initialized(cx)?.visible_properties(cx, scope);
        }
        let (properties, slot) =
            (self.class().properties, |property: &Property| self.slot(property.slot as usize).peek());
        let is_shown =
            |it: &'static Property| !it.is(Property::HIDDEN | Property::VIRTUAL) && can_see(it, it.flags, scope);
        if let Some(names) = self.class().tables().property_names.as_ref().filter(|names| !names.is_empty())
            && self.dynamic().is_none()
            && properties.iter().all(|&property| is_shown(property) && !slot(property).is_undef())
        {
            return Ok(properties.iter().map(|property| slot(property).copy_slot()).collect::<Arr>().keyed_like(names));
        }
        let mut array = Arr::new();
        for property in properties.iter().filter(|property| self.lists(property, scope)) {
            let value = match property.get {
                Some(hook) => call_hook(cx, self, property, hook, [])?.into_plain(),
                None => slot(property).copy_slot(),
            };
            if !value.is_undef() {
                array.insert(Key::Str(property.name), value);
            }
        }
        match self.dynamic() {
            Some(dynamic) if array.is_empty() => Ok(dynamic.clone()),
            Some(dynamic) => Ok(ops::union(array, dynamic)),
            None => Ok(array),
        }
    }

    /// What `var_export` shows: all properties by mangled name, through `get` hooks.
    pub fn exported_properties(&self, cx: &Context) -> Result<Arr> {
        if self.is_lazy() {
            return self.initialized(cx)?.exported_properties(cx);
        }
        if self.class().properties.iter().all(|property| property.get.is_none()) {
            return self.to_array(cx);
        }
        let mut array = Arr::new();
        for &property in self.class().properties.iter().filter(|property| !property.is(Property::HIDDEN)) {
            let value = match property.get {
                Some(hook) => call_hook(cx, self, property, hook, [])?.into_plain(),
                None if property.is(Property::VIRTUAL) => continue,
                None => self.slot(property.slot as usize).get(),
            };
            let entry = PropertyEntry { name: property.name.clone(), value, declared: Some(property) };
            if !entry.value.is_undef() {
                array.insert((&entry.mangled_name()).into(), entry.value);
            }
        }
        Ok(ops::union(array, &self.dynamic().cloned().unwrap_or_default()))
    }

    /// Whether `foreach` in `scope` comes to this property.
    pub(super) fn lists(&self, property: &Property, scope: Scope) -> bool {
        let is_readable = property.get.is_some() || !property.is(Property::VIRTUAL);
        is_readable && !property.is(Property::HIDDEN) && resolves_to(self, property, scope)
    }

    /// What `var_dump` and `print_r` show in place of [`Obj::properties`], by mangled name, if the class has a say.
    pub fn debug_info(&self, cx: &Context) -> Result<Option<Arr>> {
        if let Some(function) = closure::body(self) {
            return Ok(Some(closure::debug_properties(cx, self, function)));
        }
        if let Some(function) = generator::function(self) {
            let mut shown = Arr::new();
            shown.put("function", function.to_string());
            return Ok(Some(shown));
        }
        let Some(method) = self.class().method("__debugInfo") else {
            return Ok(self.real_instance().map(|instance| crate::library::record([("instance", instance)])));
        };
        match self.call_method(cx, method, [])?.into_arr() {
            Err(other) if !other.is_null() => Err(cx.fatal("__debuginfo() must return an array")),
            Err(_) => {
                let problem = "is deprecated, return an empty array instead";
                cx.deprecated(format_args!("Returning null from {}::__debugInfo() {problem}", self.class()))
                    .map(|()| Some(Arr::new()))
            }
            Ok(shown) => Ok(Some(shown)),
        }
    }

    /// [`Obj::debug_info`], or else [`Obj::mangled_properties`].
    pub fn debug_properties(&self, cx: &Context) -> Result<Arr> {
        Ok(self.debug_info(cx)?.unwrap_or_else(|| self.mangled_properties(cx)))
    }
}

/// The ids of the objects being compared.
#[derive(Default)]
struct Comparing(RefCell<HashSet<i64>>);

/// `None` if they cannot be compared. A prelude class can answer with a method `__compare(object): ?int`.
pub fn compare_objects(cx: &Context, a: &Obj, b: &Obj) -> Result<Option<Ordering>> {
    if a.same(b) {
        return Ok(Some(Ordering::Equal));
    }
    if let Some(method) = a.prelude_method("__compare") {
        return Ok(a.call_method(cx, method, [b.into()])?.as_int().map(|order| order.cmp(&0)));
    }
    if a.class().closure.is_some() {
        return Ok(closure::wrapped(a).zip(closure::wrapped(b)).filter(|(a, b)| a.same(b)).map(|_| Ordering::Equal));
    }
    if a.class() != b.class() || a.class().is(Class::ENUM) {
        return Ok(None);
    }
    let (a, b) = (&a.initialized(cx)?, &b.initialized(cx)?);
    let (comparing, id) = (&cx.state::<Comparing>().0, a.id());
    if !comparing.borrow_mut().insert(id) {
        return Err(cx.error("Nesting level too deep - recursive dependency?"));
    }
    let order = cx.deeper(|| ops::compare_arrays(cx, &a.mangled_properties(cx), &b.mangled_properties(cx)));
    comparing.borrow_mut().remove(&id);
    order.map(Some)
}
