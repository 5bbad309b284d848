//! `var_dump`, `print_r` and `var_export`.

use std::collections::HashSet;

use super::strings::{before_nul, rewritten};
use crate::convert::{push_float, push_value};
use crate::{Arr, Class, Context, Key, Obj, Result, Str, Value, View};

/// @php var_dump(mixed $value, mixed ...$values): void
/// @effects user, sees_lifetimes
pub fn var_dump(cx: &Context, value: &Value, values: &[Value]) -> Result<()> {
    [value].into_iter().chain(values).try_for_each(|value| Printer::run(cx, value, false, Printer::dump).map(drop))
}

/// @php print_r(mixed $value, bool $return = false): string|true
/// @effects user
pub fn print_r(cx: &Context, value: &Value, returned: bool) -> Result<Value> {
    Ok(Printer::whole(cx, value, returned, Printer::readable)?.map_or(Value::TRUE, Value::from))
}

/// @php var_export(mixed $value, bool $return = false): ?string
/// @effects user
pub fn var_export(cx: &Context, value: &Value, returned: bool) -> Result<Option<Str>> {
    Printer::whole(cx, value, returned, Printer::export)
}

struct Printer<'a> {
    cx: &'a Context,
    out: Str,
    returned: bool,
    /// The containers being printed.
    open: HashSet<u64>,
}

/// A mangled property name as its plain name and its owner: a class, or `*` if protected.
pub(crate) fn unmangle(name: &[u8]) -> (&[u8], Option<&[u8]>) {
    match name.iter().rposition(|&byte| byte == 0) {
        Some(end @ 1..) if name[0] == 0 => (&name[end + 1..], Some(before_nul(&name[1..end]))),
        _ => (name, None),
    }
}

/// The name of an enum case, and its value if it is backed.
pub(crate) fn enum_case(object: &Obj) -> Option<(Str, Option<&Value>)> {
    let name = object.class().is(Class::ENUM).then(|| object.slot(0).peek().as_str())??;
    Some((name.clone(), object.slots().get(1).map(|slot| slot.peek())))
}

impl<'a> Printer<'a> {
    fn run(
        cx: &'a Context,
        value: &Value,
        returned: bool,
        print: fn(&mut Self, &Value, usize) -> Result<()>,
    ) -> Result<Option<Str>> {
        let mut printer = Printer { cx, out: Str::empty(), returned, open: HashSet::new() };
        print(&mut printer, value, 0)?;
        printer.flush()?;
        Ok(returned.then_some(printer.out))
    }

    /// The same, but warnings and what user code prints come before any of it.
    fn whole(
        cx: &'a Context,
        value: &Value,
        returned: bool,
        print: fn(&mut Self, &Value, usize) -> Result<()>,
    ) -> Result<Option<Str>> {
        let text = Printer::run(cx, value, true, print)?;
        if returned { Ok(text) } else { cx.echo(&text.unwrap_or_default()).map(|()| None) }
    }

    /// Echoes what has been printed, so that it comes before what user code prints.
    fn flush(&mut self) -> Result<()> {
        if self.returned { Ok(()) } else { self.cx.echo(&std::mem::take(&mut self.out)) }
    }

    fn indent(&mut self, width: usize) {
        self.out.push_repeated(b' ', width);
    }

    fn put(&mut self, pieces: &[&[u8]]) {
        pieces.iter().for_each(|piece| self.out.append(piece));
    }

    /// Runs `print` on a container; false, without running it, if the container is being printed already.
    fn inside(&mut self, container: &Value, print: impl FnOnce(&mut Self, &Value) -> Result<()>) -> Result<bool> {
        let container = container.plain().clone();
        if !self.open.insert(container.bits()) {
            return Ok(false);
        }
        if container.is_obj() || self.out.len() > 1 << 16 {
            self.flush()?;
        }
        self.cx.deeper(|| print(self, &container))?;
        Ok(self.open.remove(&container.bits()))
    }

    fn dump(&mut self, slot: &Value, depth: usize) -> Result<()> {
        self.indent(depth);
        let mark = if slot.as_reference().is_some_and(|reference| !reference.count().is_unique()) { "&" } else { "" };
        let (cx, out) = (self.cx, &mut self.out);
        match slot.view() {
            View::Null => writeln!(out, "{mark}NULL"),
            View::Bool(value) => writeln!(out, "{mark}bool({value})"),
            View::Int(value) => writeln!(out, "{mark}int({value})"),
            View::Float(value) => {
                writeln!(out, "{mark}float({})", crate::convert::format_float(value, cx.serialize_precision()))
            }
            View::Str(text) => {
                write!(out, "{mark}string({}) \"", text.len());
                self.put(&[text, b"\"\n"]);
            }
            View::Resource(resource) => {
                writeln!(out, "{mark}resource({}) of type ({})", resource.id(), resource.native().type_name())
            }
            View::Obj(object) if let Some((case, _)) = enum_case(object) => {
                writeln!(out, "{mark}enum({}::{case})", object.class())
            }
            View::Arr(_) | View::Obj(_) => {
                if !self.inside(slot, |printer, container| printer.dump_container(container, mark, depth))? {
                    self.out.append(b"*RECURSION*\n");
                }
            }
        }
        Ok(())
    }

    fn dump_container(&mut self, container: &Value, mark: &str, depth: usize) -> Result<()> {
        if let Some(array) = container.as_arr() {
            writeln!(self.out, "{mark}array({}) {{", array.len());
            array.slots().try_for_each(|(key, slot)| self.dump_member(key, false, slot, depth + 2))?;
        } else if let Some(object) = container.as_obj() {
            let custom = object.debug_info(self.cx)?;
            let entries = if custom.is_some() { Vec::new() } else { object.properties(self.cx) };
            let custom = custom.unwrap_or_default();
            let count = custom.len() + entries.iter().filter(|entry| !entry.value.is_undef()).count();
            self.put(&[
                mark.as_bytes(),
                object.lazy_label().as_bytes(),
                b"object(",
                before_nul(object.class().reported().name),
            ]);
            writeln!(self.out, ")#{} ({count}) {{", object.id());
            custom.slots().try_for_each(|(key, slot)| self.dump_member(key, true, slot, depth + 2))?;
            for entry in entries {
                let (name, hint) = (entry.mangled_name(), entry.declared.map_or("", |property| property.hint.text));
                if !entry.value.is_undef() {
                    self.dump_member(Key::Str(&name), true, &entry.value, depth + 2)?;
                } else if !hint.is_empty() {
                    self.dump_key(Key::Str(&name), true, depth + 2);
                    self.indent(depth + 2);
                    writeln!(self.out, "uninitialized({hint})");
                }
            }
        }
        self.indent(depth);
        self.out.append(b"}\n");
        Ok(())
    }

    fn dump_member(&mut self, key: Key<'_>, mangled: bool, slot: &Value, depth: usize) -> Result<()> {
        self.dump_key(key, mangled, depth);
        self.dump(slot, depth)
    }

    fn dump_key(&mut self, key: Key<'_>, mangled: bool, depth: usize) {
        self.indent(depth);
        self.key(key, mangled, b"\"");
        self.out.append(b"=>\n");
    }

    fn key(&mut self, key: Key<'_>, mangled: bool, quote: &[u8]) {
        let Key::Str(name) = key else { return write!(self.out, "[{key}]") };
        match if mangled { unmangle(name) } else { (name.as_bytes(), None) } {
            (name, None) => self.put(&[b"[", quote, name, quote, b"]"]),
            (name, Some(b"*")) => self.put(&[b"[", quote, name, quote, b":protected]"]),
            (name, Some(class)) => self.put(&[b"[", quote, name, quote, b":", quote, class, quote, b":private]"]),
        }
    }

    fn readable(&mut self, slot: &Value, depth: usize) -> Result<()> {
        match slot.view() {
            View::Arr(_) => self.out.append(b"Array\n"),
            View::Obj(object) => {
                let kind = match enum_case(object) {
                    None => " Object".into(),
                    Some((_, None)) => " Enum".into(),
                    Some((_, Some(value))) => format!(" Enum:{}", crate::convert::type_name(value)),
                };
                self.put(&[object.class().reported().name, kind.as_bytes(), b"\n"]);
            }
            _ => return push_value(self.cx, &mut self.out, slot),
        }
        let printed = self.inside(slot, |printer, container| {
            let members = match container.as_obj() {
                Some(object) => object.debug_properties(printer.cx)?,
                None => container.as_arr().cloned().unwrap_or_default(),
            };
            printer.indent(depth);
            printer.out.append(b"(\n");
            for (key, slot) in members.slots() {
                printer.indent(depth + 4);
                printer.key(key, container.is_obj(), b"");
                printer.out.append(b" => ");
                printer.readable(slot, depth + 8)?;
                printer.out.push(b'\n');
            }
            printer.indent(depth);
            printer.out.append(b")\n");
            Ok(())
        })?;
        if !printed {
            self.out.append(b" *RECURSION*");
        }
        Ok(())
    }

    fn export(&mut self, slot: &Value, depth: usize) -> Result<()> {
        match slot.view() {
            View::Null | View::Resource(_) => self.out.append(b"NULL"),
            View::Bool(value) => write!(self.out, "{value}"),
            View::Int(i64::MIN) => write!(self.out, "{}-1", i64::MIN + 1),
            View::Int(value) => self.out.push_int(value),
            View::Float(value) => {
                let start = self.out.len();
                push_float(&mut self.out, value, self.cx.serialize_precision());
                if value.is_finite() && !self.out[start..].contains(&b'.') {
                    self.out.append(b".0");
                }
            }
            View::Str(text) => self.quoted(text),
            View::Arr(_) | View::Obj(_) => {
                if !self.inside(slot, |printer, container| printer.export_container(container, depth))? {
                    self.out.append(b"NULL");
                    self.cx.warn("var_export does not handle circular references")?;
                }
            }
        }
        Ok(())
    }

    fn quoted(&mut self, text: &Str) {
        let escaped = rewritten(
            text,
            |byte| matches!(byte, b'\'' | b'\\' | 0),
            |out, rest| {
                if rest[0] == 0 {
                    out.append(br#"' . "\0" . '"#)
                } else {
                    out.append(&[b'\\', rest[0]])
                }
                1
            },
        );
        self.put(&[b"'", &escaped, b"'"]);
    }

    fn export_container(&mut self, container: &Value, depth: usize) -> Result<()> {
        if depth > 0 {
            self.out.push(b'\n');
            self.indent(depth);
        }
        let Some(object) = container.as_obj() else {
            self.out.append(b"array (\n");
            return self.export_members(&container.as_arr().cloned().unwrap_or_default(), false, depth, b")");
        };
        let name = object.class().reported().name;
        if let Some((case, _)) = enum_case(object) {
            self.put(&[b"\\", name, b"::", &case]);
            return Ok(());
        }
        let plain = name.as_bytes() == b"stdClass";
        if plain {
            self.out.append(b"(object) array(\n")
        } else {
            self.put(&[b"\\", name, b"::__set_state(array(\n"])
        }
        let members =
            if object.class().closure.is_some() { Arr::new() } else { object.exported_properties(self.cx)? };
        self.export_members(&members, true, depth, if plain { b")" } else { b"))" })
    }

    fn export_members(&mut self, members: &Arr, of_object: bool, depth: usize, closing: &[u8]) -> Result<()> {
        for (key, slot) in members.slots() {
            self.indent(depth + 2 + usize::from(of_object));
            match key {
                _ if of_object => self.quoted(&Str::new(unmangle(&key.to_str()).0)),
                Key::Int(index) => self.out.push_int(index),
                Key::Str(name) => self.quoted(name),
            }
            self.out.append(b" => ");
            self.export(slot, depth + 2)?;
            self.out.append(b",\n");
        }
        self.indent(depth);
        self.out.append(closing);
        Ok(())
    }
}
