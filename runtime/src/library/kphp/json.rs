//! `JsonEncoder`: JSON from and to objects, as their `@kphp-json` tags say.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use super::schema::{JsonField, JsonLayout, Outcome, Stop, Type, build, problem};
use crate::convert::{push_float, to_str};
use crate::library::json::{
    JSON_PRESERVE_ZERO_FRACTION, JSON_PRETTY_PRINT, JSON_THROW_ON_ERROR, json_decode, json_encode,
};
use crate::library::rounding::round_half_up;
use crate::{Arr, Class, Context, Key, Obj, Property, Result, Str, Value, View, instantiate, read_property};

/// KPHP's limit on objects inside objects, when encoding.
const MAX_OBJECT_DEPTH: usize = 64;
const MAX_DEPTH: usize = 1024;

#[derive(Default)]
struct State {
    last_error: Cell<Option<Str>>,
    /// The slots of a new object, by the index of its class.
    defaults: RefCell<HashMap<u32, Vec<Value>>>,
}

/// An encoder's name and constants.
struct Policy<'a> {
    encoder: &'a [u8],
    /// An index into [`JsonField::keys`].
    naming: usize,
    only_public: bool,
    skips_defaults: bool,
    precision: i64,
}

impl Policy<'_> {
    /// From `[class, rename_policy, visibility_policy, skip_if_default, float_precision]`.
    fn of<'a>(cx: &Context, settings: &'a Arr) -> Result<Policy<'a>> {
        let get = |index| settings.get_int(index).unwrap_or(&crate::NULL);
        let text = |index| settings.get_int(index).and_then(Value::as_str).map_or(&[][..], |text| text);
        let choice = |index, constant: &str, names: &[&str]| {
            let found = names.iter().position(|name| name.as_bytes() == text(index));
            found.ok_or_else(|| cx.error(format_args!("An encoder's {constant} must be one of {}", names.join(", "))))
        };
        Ok(Policy {
            encoder: text(0),
            naming: choice(1, "rename_policy", &["none", "snake_case", "camelCase"])?,
            only_public: choice(2, "visibility_policy", &["all", "public"])? == 1,
            skips_defaults: get(3).is_true(),
            precision: get(4).as_int().unwrap_or(0),
        })
    }

    fn layout(&self, class: &'static Class) -> Outcome<&'static JsonLayout> {
        let applies = |layout: &&JsonLayout| layout.encoder.is_none_or(|name| name.as_bytes() == self.encoder);
        class
            .schema
            .and_then(|schema| schema.json.iter().find(applies))
            .ok_or_else(|| problem(format_args!("class {class} has no JSON form")))
    }

    fn includes(&self, field: &JsonField, setting: Option<bool>) -> bool {
        setting.unwrap_or(!self.only_public || !field.field.property.is(Property::PRIVATE | Property::PROTECTED))
    }
}

fn settle<T: Default>(cx: &Context, outcome: Outcome<T>) -> Result<T> {
    let (result, error) = match outcome {
        Ok(result) => (result, None),
        Err(Stop::Problem(message)) => (T::default(), Some(Str::from(&*message))),
        Err(Stop::Thrown(throw)) => return Err(throw),
    };
    cx.state::<State>().last_error.set(error);
    Ok(result)
}

/// @php __tine_json_error(): string
pub fn last_error(cx: &Context) -> Str {
    let cell = &cx.state::<State>().last_error;
    let error = cell.take();
    cell.set(error.clone());
    error.unwrap_or_default()
}

/// @php __tine_json_from_object(array $settings, ?object $instance, int $flags, array $more): string
/// @effects user
pub fn encode(cx: &Context, settings: &Arr, instance: Option<&Obj>, flags: i64, more: &Arr) -> Result<Str> {
    let (policy, out) = (Policy::of(cx, settings)?, Str::with_capacity(240));
    let mut writer = Writer { cx, policy, out, flags, depth: 0, objects: 0, precision: 0 };
    let outcome = match instance {
        Some(instance) => writer.object(instance, more),
        None => writer.value(&Value::NULL, &Type::Any, false),
    };
    settle(cx, outcome.map(|()| writer.out))
}

struct Writer<'a> {
    cx: &'a Context,
    policy: Policy<'a>,
    out: Str,
    flags: i64,
    depth: usize,
    objects: usize,
    /// That of the nearest field that has one.
    precision: i64,
}

impl Writer<'_> {
    fn value(&mut self, value: &Value, declared: &Type, is_map: bool) -> Outcome<()> {
        match value.view() {
            View::Null => self.out.append(b"null"),
            View::Bool(value) => self.out.append(if value { b"true" } else { b"false" }),
            View::Int(number) if matches!(declared.member_for(value), Some(Type::Float)) => self.float(number as f64),
            View::Int(number) => self.out.push_int(number),
            View::Float(number) => self.float(number),
            View::Str(text) => self.text(text),
            View::Arr(array) => {
                let (is_list, declared) = (!is_map && array.is_list(), declared.member_for(value).unwrap_or(declared));
                self.enclosed(if is_list { *b"[]" } else { *b"{}" }, |it| it.members(array, declared, is_list))?;
            }
            View::Obj(object) => self.object(object, &Arr::new())?,
            View::Resource(_) => return Err(problem("a resource has no JSON form")),
        }
        Ok(())
    }

    fn float(&mut self, number: f64) {
        let number = if number.is_finite() { number } else { 0.0 };
        let rounded = if self.precision > 0 { round_half_up(&Value::float(number), self.precision) } else { number };
        let start = self.out.len();
        push_float(&mut self.out, rounded, 14);
        if self.flags & JSON_PRESERVE_ZERO_FRACTION != 0 && number.fract() == 0.0 && !self.out[start..].contains(&b'.')
        {
            self.out.append(b".0");
        }
    }

    /// Bytes outside ASCII pass as they are, whatever their encoding.
    fn text(&mut self, mut text: &[u8]) {
        let is_special = |&byte: &u8| byte < b' ' || matches!(byte, b'"' | b'\\' | b'/');
        self.out.push(b'"');
        loop {
            let (plain, rest) = text.split_at(text.iter().position(is_special).unwrap_or(text.len()));
            self.out.append(plain);
            let Some((&byte, rest)) = rest.split_first() else { break };
            match b"\"\\/\x08\x0c\n\r\t".iter().position(|&special| special == byte) {
                Some(index) => self.out.append(&[b'\\', b"\"\\/bfnrt"[index]]),
                None => self.out.append(format!("\\u{byte:04x}").as_bytes()),
            }
            text = rest;
        }
        self.out.push(b'"');
    }

    fn new_line(&mut self) {
        if self.flags & JSON_PRETTY_PRINT != 0 {
            self.out.push(b'\n');
            (0..self.depth).for_each(|_| self.out.append(b"    "));
        }
    }

    /// `write` ends each member with a comma.
    fn enclosed(&mut self, [open, close]: [u8; 2], write: impl FnOnce(&mut Self) -> Outcome<()>) -> Outcome<()> {
        if self.depth >= MAX_DEPTH {
            return Err(problem(format_args!("arrays are nested more than {MAX_DEPTH} deep")));
        }
        self.out.push(open);
        let start = self.out.len();
        self.depth += 1;
        self.cx.deeper(|| Ok(write(self)))??;
        self.depth -= 1;
        if self.out.len() > start {
            self.out.truncate(self.out.len() - 1);
            self.new_line();
        }
        self.out.push(close);
        Ok(())
    }

    fn key(&mut self, key: &[u8]) {
        self.new_line();
        self.text(key);
        self.out.append(if self.flags & JSON_PRETTY_PRINT != 0 { b": " } else { b":" });
    }

    fn members(&mut self, array: &Arr, declared: &Type, is_list: bool) -> Outcome<()> {
        for (position, (key, value)) in array.iter().enumerate() {
            if is_list {
                self.new_line()
            } else {
                self.key(&key.to_str())
            }
            self.value(value, declared.element(position), false)?;
            self.out.push(b',');
        }
        Ok(())
    }

    fn object(&mut self, object: &Obj, more: &Arr) -> Outcome<()> {
        let layout = self.policy.layout(object.class())?;
        self.objects += 1;
        if self.objects > MAX_OBJECT_DEPTH {
            return Err(problem(format_args!("allowed depth={MAX_OBJECT_DEPTH} of json object exceeded")));
        }
        match layout.fields {
            [only] if layout.is_flat => self.field(only, &only.field.read(object))?,
            fields => self.enclosed(*b"{}", |writer| {
                for field in fields {
                    let value = field.field.read(object);
                    if writer.policy.includes(field, field.is_encoded) && !writer.is_skipped(object, field, &value)? {
                        writer.key(field.keys[writer.policy.naming].as_bytes());
                        writer.field(field, &value)?;
                        writer.out.push(b',');
                    }
                }
                writer.members(more, &Type::Any, false)
            })?,
        }
        self.objects -= 1;
        Ok(())
    }

    fn is_skipped(&self, object: &Obj, field: &JsonField, value: &Value) -> Result<bool> {
        if !field.skips_default.unwrap_or(self.policy.skips_defaults) {
            return Ok(false);
        }
        let (class, defaults) = (object.class(), &self.cx.state::<State>().defaults);
        if !defaults.borrow().contains_key(&class.index) {
            let blank = instantiate(self.cx, class)?;
            blank.cancel_destructor();
            defaults.borrow_mut().insert(class.index, blank.slots().iter().map(crate::Slot::get).collect());
        }
        let default = defaults.borrow()[&class.index][field.field.property.slot as usize].clone();
        let default = field.field.holds.scalar(default.clone()).unwrap_or(default);
        let value = field.field.holds.scalar(value.clone()).unwrap_or(value.clone());
        Ok(if default.is_undef() { value.is_null() } else { crate::ops::identical(&default, &value) })
    }

    fn field(&mut self, field: &JsonField, value: &Value) -> Outcome<()> {
        if field.is_raw
            && let Some(text) = value.as_str()
        {
            self.out.append(text);
            return Ok(());
        }
        let (outer, own) = (self.precision, field.precision.unwrap_or(self.policy.precision));
        self.precision = if own > 0 { own } else { outer };
        self.value(value, &field.field.holds, field.is_map)?;
        self.precision = outer;
        Ok(())
    }
}

/// @php __tine_json_to_object(array $settings, string $class, string $json): ?object
/// @effects user
/// @uses stdClass JsonException
pub fn decode(cx: &Context, settings: &Arr, class: &Str, json: &Str) -> Result<Option<Obj>> {
    let (policy, class) = (Policy::of(cx, settings)?, cx.class_named(class)?);
    let mut reader = Reader { cx, policy, path: Vec::new() };
    let outcome = match parse(cx, json)? {
        _ if json.is_empty() => Err(problem("provided empty json string")),
        Err(message) => Err(problem(format_args!("failed to parse json string: {message}"))),
        Ok(root) if root.is_obj() || reader.is_flat(class) => reader.object(class, &root),
        Ok(root) => {
            Err(problem(format_args!("root element of json string must be an object type, got {}", kind(&root))))
        }
    };
    Ok(settle(cx, outcome)?.into_obj().ok())
}

/// Gives the error's message, and leaves `json_last_error` as it is.
fn parse(cx: &Context, json: &Str) -> Result<std::result::Result<Value, Str>> {
    json_decode(cx, json, Some(false), 512, JSON_THROW_ON_ERROR).map(Ok).or_else(|_| {
        let error = cx.catch()?;
        let scope = Some(error.class());
        to_str(cx, &read_property(cx, &error.into(), &"message".into(), scope)?).map(Err)
    })
}

fn kind(value: &Value) -> Str {
    crate::library::variables::gettype(value)
}

struct Reader<'a> {
    cx: &'a Context,
    policy: Policy<'a>,
    /// The keys that lead to the current value; `None` for an array's.
    path: Vec<Option<&'static Str>>,
}

impl Reader<'_> {
    fn place(&self) -> String {
        let step = |key: &Option<&Str>| key.map_or("[.]".to_owned(), |key| format!("['{key}']"));
        format!("/{}", self.path.iter().map(step).collect::<String>())
    }

    fn unexpected(&self, json: &Value) -> Stop {
        problem(format_args!("unexpected type {} for key {}", kind(json), self.place()))
    }

    fn is_flat(&self, class: &'static Class) -> bool {
        self.policy.layout(class).is_ok_and(|layout| layout.is_flat)
    }

    fn value(&mut self, json: &Value, declared: &Type) -> Outcome<Value> {
        let members = json.as_obj().map_or_else(|| json.as_arr().cloned(), |it| Some(dynamic(it)));
        let fits = |member: &&Type| match member {
            Type::Class(_) if json.is_null() && declared.members().len() > 1 => false,
            Type::Class(class) => json.is_obj() || self.is_flat(class),
            Type::Tuple(elements) => json.as_arr().is_some_and(|list| list.len() == elements.len()),
            _ => members.is_some() && matches!(member, Type::Any | Type::Array(_)),
        };
        match (declared.members().iter().find(fits), &members) {
            (Some(Type::Class(class)), _) => self.cx.deeper(|| Ok(self.object(class, json)))?,
            (Some(member), Some(members)) => self.cx.deeper(|| Ok(self.array(members, member)))?,
            (_, None) if let Some(value) = declared.scalar(json.clone()) => Ok(value),
            _ => Err(self.unexpected(json)),
        }
    }

    fn array(&mut self, members: &Arr, declared: &Type) -> Outcome<Value> {
        let mut array = Arr::with_capacity(members.len());
        self.path.push(None);
        for (position, (key, member)) in members.iter().enumerate() {
            let key = if let Key::Str(name) = key { name.into() } else { key };
            array.insert(key, self.value(member, declared.element(position))?);
        }
        self.path.pop();
        Ok(array.into())
    }

    fn object(&mut self, class: &'static Class, json: &Value) -> Outcome<Value> {
        let (cx, layout) = (self.cx, self.policy.layout(class)?);
        if !class.schema.is_some_and(|schema| schema.is_decoded) {
            return Err(problem(format_args!("objects of class {class} cannot be decoded")));
        }
        build(cx, class, |object| {
            match (layout.fields, json.as_obj()) {
                ([only], _) if layout.is_flat => self.field(object, only, json)?,
                (fields, Some(members)) => self.fields(object, fields, &dynamic(members))?,
                _ => return Err(self.unexpected(json)),
            }
            if let Some(wakeup) = class.method("__wakeup") {
                object.call_method(cx, wakeup, [])?;
            }
            Ok(())
        })
    }

    fn fields(&mut self, object: &Obj, fields: &'static [JsonField], members: &Arr) -> Outcome<()> {
        for field in fields {
            if !self.policy.includes(field, field.is_decoded) {
                continue;
            }
            let key = field.keys[self.policy.naming];
            self.path.push(Some(key));
            let is_unset = || object.slot(field.field.property.slot as usize).peek().is_undef();
            match members.get_name(key) {
                Some(member) => self.field(object, field, member)?,
                None if field.is_required => {
                    return Err(problem(format_args!("absent required field {}", self.place())));
                }
                None if is_unset() && field.field.holds.member_for(&Value::NULL).is_some() => {
                    _ = field.field.write(self.cx, object, Value::NULL)
                }
                None => {}
            }
            self.path.pop();
        }
        Ok(())
    }

    fn field(&mut self, object: &Obj, field: &JsonField, json: &Value) -> Outcome<()> {
        let value = if field.is_raw {
            to_str(self.cx, &json_encode(self.cx, json, 0, 512)?)?.into()
        } else {
            self.value(json, &field.field.holds)?
        };
        field.field.write(self.cx, object, value)
    }
}

fn dynamic(object: &Obj) -> Arr {
    object.dynamic().cloned().unwrap_or_default()
}
