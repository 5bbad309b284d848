//! `unserialize`.

use std::collections::HashSet;

use super::{INCOMPLETE_CLASS, INCOMPLETE_NAME, is_forbidden};
use crate::convert::{scan_number, to_str, value_name};
use crate::library::dump::unmangle;
use crate::library::failed;
use crate::library::shapes::Shapes;
use crate::library::strings::wide::widely;
use crate::library::strings::{find, leading_digits};
use crate::{
    Arr, Class, Context, Function, Obj, Property, Ref, Result, Str, Throw, Value, instantiate, store_property,
};

/// @php unserialize(string $data, array $options = []): mixed
/// @effects user, writes_properties, any_class
/// @uses __PHP_Incomplete_Class stdClass
pub fn unserialize(cx: &Context, data: &Str, options: &Arr) -> Result<Value> {
    let mistyped = |name: &str, expected: &str, given: &Value| {
        cx.type_error(format_args!(
            "unserialize(): Option \"{name}\" must be of type {expected}, {} given",
            value_name(given)
        ))
    };
    let option = |name: &str| if options.is_empty() { None } else { options.lookup(name) };
    let allowed = match option("allowed_classes") {
        Some(names) if let Some(names) = names.as_arr() => {
            Some(names.values().map(|name| to_str(cx, name)).collect::<Result<_>>()?)
        }
        Some(other) if !other.is_bool() => return Err(mistyped("allowed_classes", "array|bool", other)),
        all => all.is_some_and(Value::is_false).then(Vec::new),
    };
    let max_depth = match option("max_depth").map(|depth| depth.as_int().ok_or(depth)) {
        None => 4096,
        Some(Ok(..0)) => return Err(cx.value_error("unserialize(): Option \"max_depth\" must be greater than 0")),
        Some(depth) => depth.map_err(|other| mistyped("max_depth", "int", other))? as usize,
    };
    Shapes::with(cx, |shapes| {
        let links = has_links(data);
        let referenced = links.then(|| referenced_numbers(data));
        finish(Reader {
            cx,
            data,
            at: 0,
            allowed,
            max_depth,
            depth: 0,
            referenced,
            values: Vec::new(),
            wakeups: Vec::new(),
            shapes,
        })
    })
}

fn finish(mut reader: Reader<'_>) -> Result<Value> {
    let (cx, data) = (reader.cx, reader.data);
    let value = match reader.slot() {
        Ok(value) => value.into_plain(),
        Err(None) if data.is_empty() => return Ok(Value::FALSE),
        Err(stop) => {
            reader.wakeups.iter().for_each(|(object, ..)| object.cancel_destructor());
            return stop.map_or_else(
                || failed(cx, format_args!("Error at offset {} of {} bytes", reader.at, data.len())),
                Err,
            );
        }
    };
    if reader.at < data.len() {
        cx.warn_in_function(format_args!("Extra data starting at offset {} of {} bytes", reader.at, data.len()))?;
    }
    for (object, method, members) in reader.wakeups {
        members.map_or_else(
            || object.call_method(cx, method, []),
            |members| object.call_method(cx, method, [members.into()]),
        )?;
    }
    Ok(value)
}

fn is_class_name(name: &[u8]) -> bool {
    name.iter().all(|&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'\\' | 0x80..))
}

/// Whether `r:` or `R:` occurs.
fn has_links(data: &[u8]) -> bool {
    let pairs = data.iter().zip(data.get(1..).unwrap_or_default());
    widely(
        data.len(),
        #[inline(always)]
        || pairs.fold(0, |found, (kind, colon)| found | u8::from((kind | 0x20 == b'r') & (*colon == b':'))) != 0,
    )
}

/// The count, length or int that starts after `x:` and ends in `ending`, and what follows; `None` if it is unusual.
#[inline(always)]
fn usual_number<'a>(text: &'a [u8], ending: &[u8]) -> Option<(usize, &'a [u8])> {
    let (mut number, mut len) = (usize::from(text.get(2).filter(|digit| digit.is_ascii_digit())? - b'0'), 3);
    while let Some(digit @ b'0'..=b'9') = text.get(len).filter(|_| len < 20) {
        (number, len) = (number * 10 + usize::from(digit - b'0'), len + 1);
    }
    Some((number, text[len..].strip_prefix(ending)?))
}

/// The numbers after each `R:` outside strings.
fn referenced_numbers(data: &[u8]) -> HashSet<usize> {
    let mut numbers = HashSet::new();
    let mut rest = data;
    while let [kind, after @ ..] = rest {
        let (number, len) = after.strip_prefix(b":").map_or((0, 0), |digits| leading_digits(digits, 10, 18));
        numbers.extend((*kind == b'R' && len > 0).then_some(number as usize));
        rest = after.get(if *kind == b's' && len > 0 { 3 + len + number as usize } else { 0 }..).unwrap_or_default();
    }
    numbers
}

/// The error is `None` for malformed data.
type Outcome<T> = std::result::Result<T, Option<Throw>>;

struct Reader<'a> {
    cx: &'a Context,
    data: &'a [u8],
    at: usize,
    /// `None` allows every class.
    allowed: Option<Vec<Str>>,
    max_depth: usize,
    depth: usize,
    /// The numbers that an `R:` may name later: those values are made references from the start.
    /// `None` if nothing names an earlier value, so that none needs a number.
    referenced: Option<HashSet<usize>>,
    shapes: &'a mut Shapes,
    /// By number: the object or reference, or null for what cannot be named.
    values: Vec<Value>,
    /// The calls of `__unserialize` and `__wakeup`, which wait until everything is read.
    wakeups: Vec<(Obj, &'static Function, Option<Arr>)>,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn rest(&self) -> &'a [u8] {
        &self.data[self.at..]
    }

    #[inline(always)]
    fn expect(&mut self, text: &[u8]) -> Outcome<()> {
        let matched = self.rest().iter().zip(text).take_while(|(found, expected)| found == expected).count();
        self.at += matched;
        if matched == text.len() { Ok(()) } else { Err(None) }
    }

    /// The number between the first `skip` bytes and `ending`. The position moves only on success.
    #[inline(always)]
    fn number(&mut self, skip: usize, ending: &[u8]) -> Outcome<i128> {
        let text = &self.rest()[skip..];
        let sign = usize::from(matches!(text.first(), Some(b'+' | b'-')));
        let (size, len) = leading_digits(&text[sign..], 10, usize::MAX);
        // Only an int may have a sign, and not a length or a count.
        if len == 0 || sign > 0 && !self.rest().starts_with(b"i") || !text[sign + len..].starts_with(ending) {
            return Err(None);
        }
        self.at += skip + sign + len + ending.len();
        Ok(if text[0] == b'-' { -i128::from(size) } else { size.into() })
    }

    #[inline(always)]
    fn int(&mut self) -> Outcome<i64> {
        let Some((number, rest)) = usual_number(self.rest(), b";") else { return self.unusual_int() };
        self.at = self.data.len() - rest.len();
        Ok(number as i64)
    }

    fn unusual_int(&mut self) -> Outcome<i64> {
        let number = self.number(2, b";")?;
        number.try_into().or_else(|_| {
            self.cx.warn_in_function("Numerical result out of range")?;
            Ok(if number < 0 { i64::MIN } else { i64::MAX })
        })
    }

    /// `x:LENGTH:"BYTES"` and then `ending`.
    #[inline(always)]
    fn text(&mut self, ending: u8) -> Outcome<&'a [u8]> {
        match usual_number(self.rest(), b":\"").and_then(|(len, rest)| rest.split_at_checked(len)) {
            Some((text, [b'"', last, rest @ ..])) if *last == ending => {
                self.at = self.data.len() - rest.len();
                Ok(text)
            }
            _ => self.unusual_text(ending),
        }
    }

    #[cold]
    fn unusual_text(&mut self, ending: u8) -> Outcome<&'a [u8]> {
        let start = self.at;
        let len = self.number(2, b":\"")?;
        let Some(text) = usize::try_from(len).ok().and_then(|len| self.rest().get(..len)) else {
            self.at = start + 2;
            return Err(None);
        };
        self.at += text.len();
        self.expect(&[b'"', ending]).map(|()| text)
    }

    /// The old form in which `\41` is a byte.
    #[cold]
    fn escaped_text(&mut self) -> Outcome<Str> {
        let start = self.at;
        let len = usize::try_from(self.number(2, b":\"")?).map_err(|_| None)?;
        if len > self.rest().len() {
            self.at = start + 2;
            return Err(None);
        }
        let (mut text, mut rest) = (Str::empty(), self.rest());
        self.at = start;
        while text.len() < len {
            let (byte, used) = match rest {
                [b'\\', digits @ ..] if let (byte, 2) = leading_digits(digits, 16, 2) => (byte as u8, 3),
                [] | [b'\\', ..] => return Err(None),
                [byte, ..] => (*byte, 1),
            };
            text.push(byte);
            rest = &rest[used..];
        }
        self.at = self.data.len() - rest.len();
        self.expect(b"\";")?;
        crate::library::deprecated(self.cx, "Unserializing the 'S' format is deprecated")?;
        Ok(text)
    }

    /// The count after a class's name, which PHP reads more loosely than an array's.
    fn object_count(&mut self) -> Outcome<usize> {
        let (negative, sign) = (self.rest().starts_with(b"-"), matches!(self.rest(), [b'+' | b'-', ..]).into());
        let (count, len) = leading_digits(&self.rest()[sign..], 10, usize::MAX);
        self.at += sign + len;
        if count > i64::MAX as u64 {
            self.cx.warn_in_function("Numerical result out of range")?;
        }
        Some(count as usize).filter(|&count| !negative || count == 0).ok_or(None)
    }

    #[inline(always)]
    fn slot(&mut self) -> Outcome<Value> {
        match self.rest() {
            _ if self.referenced.is_some() => self.numbered_slot(),
            [b'i', b':', ..] => self.int().map(Value::int),
            [b's', b':', ..] => self.text(b';').map(Value::from),
            [b'a', b':', ..]
                if let Some((count, rest)) = usual_number(self.rest(), b":{").filter(|it| it.0 <= it.1.len() / 2) =>
            {
                self.at = self.data.len() - rest.len();
                self.members(count).map(Value::from)
            }
            _ => self.value(),
        }
    }

    fn numbered_slot(&mut self) -> Outcome<Value> {
        if self.rest().starts_with(b"R:") {
            return self.earlier().ok().filter(Value::is_reference).ok_or(None);
        }
        let number = self.values.len() + 1;
        let reference =
            self.referenced.as_ref().is_some_and(|numbers| numbers.contains(&number)).then(|| Ref::new(Value::NULL));
        self.values.push(reference.as_ref().into());
        let value = self.value()?;
        Ok(match reference {
            Some(reference) => {
                reference.set(value);
                reference.into()
            }
            None => value,
        })
    }

    fn earlier(&mut self) -> Outcome<Value> {
        let index = usize::try_from(self.number(2, b";")? - 1).ok();
        index.and_then(|index| self.values.get(index).cloned()).ok_or(None)
    }

    /// Makes an object nameable under the number just given out.
    fn remembered(&mut self, object: Value) -> Value {
        self.values.last_mut().into_iter().for_each(|slot| slot.assign(object.clone()));
        object
    }

    fn value(&mut self) -> Outcome<Value> {
        Ok(match *self.rest() {
            [b'N', b';', ..] => self.expect(b"N;")?.into(),
            [b'b', b':', b'0' | b'1', b';', ..] => (self.int()? == 1).into(),
            [b'i', b':', ..] => self.int()?.into(),
            [b's', b':', ..] => self.text(b';')?.into(),
            [b'S', b':', ..] => self.escaped_text()?.into(),
            [b'd', b':', ..] => {
                let (value, len) = match &self.rest()[2..] {
                    rest if let Some((number, _)) = scan_number(rest) => (number.parse().unwrap_or(0.0), number.len()),
                    [b'N', b'A', b'N', ..] => (f64::NAN, 3),
                    [b'I', b'N', b'F', ..] => (f64::INFINITY, 3),
                    [b'-', b'I', b'N', b'F', ..] => (f64::NEG_INFINITY, 4),
                    _ => return Err(None),
                };
                self.rest().get(2 + len).filter(|&&end| end == b';').ok_or(None)?;
                self.at += len + 3;
                value.into()
            }
            [b'a', b':', ..] => {
                let count = self.number(2, b":{")? as usize;
                if count > self.rest().len() / 2 { return Err(None) } else { self.members(count)?.into() }
            }
            [b'r', b':', ..] => {
                let object = Some(self.earlier()?.into_plain()).filter(Value::is_obj).ok_or(None)?;
                self.remembered(object)
            }
            [b'E', b':', ..] => self.enum_case().map(|case| self.remembered(case))?,
            [kind @ (b'O' | b'C'), b':', ..] => self.object(kind == b'C')?.into(),
            [b'}', ..] => return Err(self.cx.warn_in_function("Unexpected end of serialized data").err()),
            _ => return Err(None),
        })
    }

    #[inline(always)]
    fn members(&mut self, count: usize) -> Outcome<Arr> {
        if count > 0 && self.depth == self.max_depth && self.max_depth > 0 {
            std::hint::cold_path();
            return Err(self
                .cx
                .warn_in_function(format_args!(
                    "Maximum depth of {} exceeded. The depth limit can be changed using the max_depth unserialize() \
                     option or the unserialize_max_depth ini setting",
                    self.max_depth
                ))
                .err());
        }
        self.depth += 1;
        let members = self.cx.deeper(|| Ok(self.pairs(count)))??;
        self.depth -= 1;
        self.expect(b"}").map(|()| members)
    }

    fn pairs(&mut self, count: usize) -> Outcome<Arr> {
        // As long as the keys are 0, 1, 2 and so on, they need no names.
        let mut is_list = true;
        for index in 0..count as i64 {
            let name = match self.rest() {
                [b'i', b':', ..] => Some(self.int()?).filter(|&key| !is_list || key != index).map(Str::from),
                [b's', b':', ..] => Some(self.text(b';').map(|name| self.shapes.name(name))?),
                [b'S', b':', ..] => Some(self.escaped_text()?),
                [b'r' | b'R', b':', ..] => return self.number(2, b";").and(Err(None)),
                [b'a', b':', ..] => return self.number(2, b":{").and(Err(None)),
                [b'N' | b'b' | b'd' | b'}', ..] => return self.value().and(Err(None)),
                _ => return Err(None),
            };
            if let Some(name) = name {
                if std::mem::take(&mut is_list) {
                    self.shapes.pending_names.extend((0..index).map(Str::from));
                }
                self.shapes.pending_names.push(name);
            }
            let slot = self.slot()?;
            self.shapes.pending_values.push(slot);
        }
        Ok(if is_list { self.shapes.list(count) } else { self.shapes.map(count) })
    }

    #[inline(never)]
    fn enum_case(&mut self) -> Outcome<Value> {
        let (cx, start) = (self.cx, self.at);
        let text = self.text(b';')?;
        let end = std::mem::replace(&mut self.at, start);
        if text.is_empty() {
            self.at = start + 2;
            return Err(None);
        }
        let refuse = |problem: String| cx.warn_in_function(problem).err();
        let colon = find(text, b":")
            .ok_or_else(|| refuse(format!("Invalid enum name '{}' (missing colon)", text.escape_ascii())))?;
        let (name, case) = (Str::new(&text[..colon]), Str::new(&text[colon + 1..]));
        if !is_class_name(&name) {
            return Err(None);
        }
        let class = cx.load_class(&name)?.ok_or_else(|| refuse(format!("Class '{name}' not found")))?;
        if !class.is(Class::ENUM) {
            return Err(refuse(format!("Class '{name}' is not an enum")));
        }
        self.at = end;
        let found = class.cases().find(|known| *known.name.as_bytes() == *case);
        Ok(found.ok_or_else(|| refuse(format!("Undefined constant {name}::{case}")))?.value(cx)?)
    }

    #[inline(never)]
    fn object(&mut self, is_custom: bool) -> Outcome<Obj> {
        let (cx, start) = (self.cx, self.at);
        let name = self.text(b':')?;
        if name.is_empty() || name[0] == b'\\' || !is_class_name(name) {
            self.at = start;
            return Err(None);
        }
        let is_allowed =
            self.allowed.as_ref().is_none_or(|names| names.iter().any(|allowed| allowed.eq_ignore_ascii_case(name)));
        let known = if is_allowed { stored_class(cx, name)? } else { None };
        let class = known.map_or_else(|| cx.class_named(INCOMPLETE_CLASS.as_bytes()), Ok)?;
        if is_forbidden(class) || class.is(Class::ENUM) || name.eq_ignore_ascii_case(b"Closure") {
            return Err(Some(cx.throw("Exception", format_args!("Unserialization of '{class}' is not allowed"))));
        }
        let object = crate::unconstructed(instantiate(cx, class)?);
        self.remembered((&object).into());
        if known.is_none() {
            object.change_dynamic(|properties| properties.put(INCOMPLETE_NAME, name));
        }
        let outcome = if is_custom { self.custom_data(&object) } else { self.properties(&object) };
        outcome.inspect_err(|_| object.cancel_destructor()).map(|()| object)
    }

    fn custom_data(&mut self, object: &Obj) -> Outcome<()> {
        let len = self.object_count()?;
        self.expect(b":{")?;
        let data = self.rest().get(..len).ok_or(None)?;
        self.at += data.len();
        self.expect(b"}")?;
        match object.class().is_named("Serializable") {
            true => drop(object.call(self.cx, "unserialize", [data.into()])?),
            false => self.cx.warn(format_args!("Class {} has no unserializer", object.class()))?,
        }
        Ok(())
    }

    fn properties(&mut self, object: &Obj) -> Outcome<()> {
        if self.rest().is_empty() {
            self.at -= 2;
            return Err(self.cx.warn("Bad unserialize data").err());
        }
        let (room, count) = (self.rest().len() + 2, self.object_count()?);
        if count > room / 2 {
            return Err(None);
        }
        self.expect(b":{")?;
        let (class, members) = (object.class(), self.members(count)?);
        if let Some(method) = class.method("__unserialize") {
            self.wakeups.push((object.clone(), method, Some(members)));
            return Ok(());
        }
        if class.is_named("Serializable") {
            return Err(self.cx.warn(format_args!("Erroneous data format for unserializing '{class}'")).err());
        }
        restore_properties(self.cx, object, &members)?;
        self.wakeups.extend(class.method("__wakeup").map(|method| (object.clone(), method, None)));
        Ok(())
    }
}

/// @php __tine_restore_properties(object $object, array $members): void
/// @effects user
pub fn restore_properties(cx: &Context, object: &Obj, members: &Arr) -> Result<()> {
    let object = object.settle_trace(cx);
    members.slots().try_for_each(|(key, slot)| restore_property(cx, object, &key.to_str(), slot))
}

/// Sets a property by its mangled name, whatever its visibility, and without hooks.
fn restore_property(cx: &Context, object: &Obj, mangled: &Str, slot: &Value) -> Result<()> {
    let (class, (name, owner)) = (object.class(), unmangle(mangled));
    let mut named = class
        .properties
        .iter()
        .rev()
        .filter(|property| **property.name == *name && !property.is(Property::HIDDEN | Property::VIRTUAL));
    let declared = named.clone().find(|property| owner == Some(property.class.name)).or_else(|| named.next());
    let Some(property) = declared else {
        if class.is(Class::READONLY) {
            return Err(cx.error(format_args!("Cannot create dynamic property {class}::${}", name.escape_ascii())));
        }
        if !class.is(Class::DYNAMIC_PROPERTIES) {
            cx.deprecated(format_args!(
                "Creation of dynamic property {class}::${} is deprecated",
                name.escape_ascii()
            ))?;
        }
        object.change_dynamic(|properties| properties.insert(mangled.into(), slot.clone()));
        return Ok(());
    };
    let target = object.slot(property.slot as usize);
    let Some(reference) = slot.as_reference() else {
        return store_property(cx, target, property, slot.clone()).map(drop);
    };
    reference.fit(cx, property)?;
    object.release_guard(property.slot as usize);
    reference.add_guard(property);
    target.set(reference.into());
    Ok(())
}

/// The class of a stored object. A function that the settings name has the last chance to declare it.
fn stored_class(cx: &Context, name: &[u8]) -> Result<Option<&'static Class>> {
    if let Some(class) = cx.load_class(name)? {
        return Ok(Some(class));
    }
    let Some(callback) = cx.ini("unserialize_callback_func").filter(|it| !it.is_empty()) else { return Ok(None) };
    crate::Callable::from_value(cx, &(&callback).into(), None)?.call(cx, [name.into()])?;
    let class = cx.load_class(name)?;
    if class.is_none() {
        cx.warn_in_function(format_args!("Function {callback}() hasn't defined the class it was called for"))?;
    }
    Ok(class)
}
