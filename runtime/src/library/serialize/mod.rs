//! PHP's serialisation format: writing. Values are numbered from 1 in order, for `r:` and `R:` to name.

pub mod read;

use std::collections::HashMap;

use super::dump::enum_case;
use crate::convert::{push_float, to_str};
use crate::string::Builder;
use crate::{Arr, Class, Context, Key, Obj, Result, Str, Value, View};

const INCOMPLETE_CLASS: &str = "__PHP_Incomplete_Class";
const INCOMPLETE_NAME: &str = "__PHP_Incomplete_Class_Name";

fn is_forbidden(class: &'static Class) -> bool {
    const FORBIDDEN: [&str; 9] =
        ["Generator", "Fiber", "WeakReference", "WeakMap", "Reflector", "HashContext", "PDO", "PDOStatement", "PDORow"];
    class.closure.is_some()
        || class.is(Class::ANONYMOUS)
        || class.lineage().any(|class| class.is(Class::PRELUDE) && FORBIDDEN.iter().any(|name| class.is_named(name)))
}

/// @php serialize(mixed $value): string
/// @effects objects
pub fn serialize(cx: &Context, value: &Value) -> Result<Str> {
    let mut writer = Writer { cx, out: Builder::with_capacity(112), count: 0, seen: HashMap::new() };
    writer.value(value)?;
    Ok(writer.out.finish())
}

struct Writer<'a> {
    cx: &'a Context,
    out: Builder,
    count: i64,
    /// By address, the objects and references written: their numbers, and themselves so that the address stays theirs.
    seen: HashMap<u64, (i64, Value)>,
}

impl Writer<'_> {
    #[inline(always)]
    fn number(&mut self, before: &[u8], number: i64, after: &[u8]) {
        self.out.append(before);
        self.out.push_int(number);
        self.out.append(after);
    }

    #[inline(always)]
    fn text(&mut self, before: &[u8], text: &[u8], after: &[u8]) {
        self.number(before, text.len() as i64, b"");
        self.out.append_all([b":\"", text, after]);
    }

    fn value(&mut self, slot: &Value) -> Result<()> {
        self.count += 1;
        let shared = slot.as_reference().is_some_and(|reference| !reference.count().is_unique());
        if shared || slot.plain().is_obj() {
            let identity = if slot.plain().is_obj() { slot.plain() } else { slot };
            let number = self.seen.entry(identity.bits()).or_insert_with(|| (self.count, identity.clone())).0;
            if number != self.count {
                self.count -= i64::from(shared);
                self.number(if shared { b"R:" } else { b"r:" }, number, b";");
                return Ok(());
            }
        }
        match slot.view() {
            View::Null => self.out.append(b"N;"),
            View::Bool(value) => self.number(b"b:", value.into(), b";"),
            View::Int(value) => self.number(b"i:", value, b";"),
            View::Resource(_) => self.out.append(b"i:0;"),
            View::Float(value) => {
                self.out.append(b"d:");
                self.out.as_string(|out| push_float(out, value, self.cx.serialize_precision()));
                self.out.push(b';');
            }
            View::Str(text) => self.text(b"s:", text, b"\";"),
            View::Arr(array) => {
                self.out.append(b"a:");
                self.members(&array.clone(), false)?;
            }
            View::Obj(object) => self.object(&object.clone())?,
        }
        Ok(())
    }

    fn members(&mut self, members: &Arr, named: bool) -> Result<()> {
        self.number(b"", members.len() as i64, b":{");
        self.cx.deeper(|| {
            for (key, slot) in members.slots() {
                match key {
                    Key::Int(index) if !named => self.number(b"i:", index, b";"),
                    Key::Str(name) => self.text(b"s:", name, b"\";"),
                    Key::Int(_) => self.text(b"s:", &key.to_str(), b"\";"),
                }
                self.value(slot)?;
            }
            Ok(())
        })?;
        self.out.push(b'}');
        Ok(())
    }

    fn object(&mut self, object: &Obj) -> Result<()> {
        let (cx, class) = (self.cx, object.class());
        if is_forbidden(class) {
            return Err(cx.throw("Exception", format_args!("Serialization of '{}' is not allowed", class.reported())));
        }
        if let Some((case, _)) = enum_case(object) {
            self.text(b"E:", &[class.name, &b":"[..], &case].concat(), b"\";");
            return Ok(());
        }
        let (mut name, custom) = (class.name.clone(), class.method("__serialize"));
        let mut members = if let Some(method) = custom {
            let members = object.call_method(cx, method, [])?.into_arr();
            members.map_err(|_| cx.type_error(format_args!("{class}::__serialize() must return an array")))?
        } else if class.is_named("Serializable") {
            match object.call(cx, "serialize", [])?.into_str() {
                Ok(data) => {
                    self.text(b"C:", &name, b"\":");
                    self.number(b"", data.len() as i64, b":{");
                    self.out.append(&Str::from_slices(&[&data, b"}"]));
                }
                Err(other) if other.is_null() => self.out.append(b"N;"),
                Err(_) => {
                    return Err(
                        cx.throw("Exception", format_args!("{class}::serialize() must return a string or NULL"))
                    );
                }
            }
            return Ok(());
        } else if let Some(method) = class.method("__sleep") {
            let Some(members) = chosen_by_sleep(cx, object, &object.call_method(cx, method, [])?)? else {
                self.out.append(b"N;");
                return Ok(());
            };
            members
        } else {
            object.to_serialize(cx)?.mangled_properties(cx)
        };
        if *name == *INCOMPLETE_CLASS.as_bytes()
            && let Some(original) = members.remove(Key::Str(&INCOMPLETE_NAME.into()))
        {
            name = to_str(cx, &original)?;
        }
        self.text(b"O:", &name, b"\":");
        self.members(&members, custom.is_none())
    }
}

fn chosen_by_sleep(cx: &Context, object: &Obj, names: &Value) -> Result<Option<Arr>> {
    let class = object.class();
    let Some(names) = names.as_arr() else {
        let problem = "should return an array only containing the names of instance-variables to serialize";
        return cx.warn_in_function(format_args!("{class}::__sleep() {problem}")).map(|()| None);
    };
    let (properties, mut members) = (object.to_serialize(cx)?.properties(cx), Arr::new());
    for name in names.values() {
        let name = to_str(cx, name)?;
        let is_own = |property: &crate::Property| !property.is(crate::Property::PRIVATE) || property.class == class;
        let found = properties
            .iter()
            .find(|entry| (entry.name == name && entry.declared.is_none_or(is_own)) || entry.mangled_name() == name);
        match found {
            Some(entry) if !entry.value.is_undef() => {
                members.insert((&entry.mangled_name()).into(), entry.value.clone())
            }
            Some(entry) if entry.declared.is_some_and(|property| !property.hint.text.is_empty()) => {}
            _ => cx.warn_in_function(format_args!(
                "\"{name}\" returned as member variable from __sleep() but does not exist"
            ))?,
        }
    }
    Ok(Some(members))
}
