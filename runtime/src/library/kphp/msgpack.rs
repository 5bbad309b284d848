//! MessagePack, with KPHP's bytes. An object is an array of its fields' tags and values, in turn.

use rmp::Marker;
use rmp::encode::{self, ByteBuf};

use super::schema::{Outcome, PackedField, Stop, Type, build, problem};
use crate::convert::type_name;
use crate::engine::diagnostics::E_WARNING;
use crate::{Arr, Class, Context, Key, Obj, Result, Str, Value, View};

/// KPHP's limit on objects inside objects, when writing.
const MAX_OBJECT_DEPTH: usize = 20;
const MAX_DEPTH: usize = 1024;

fn or_warning<T: Default>(cx: &Context, outcome: Outcome<T>) -> Result<T> {
    outcome.or_else(|stop| match stop {
        Stop::Problem(message) => cx.report(E_WARNING, Str::from(&*message)).map(|()| T::default()),
        Stop::Thrown(throw) => Err(throw),
    })
}

fn or_exception<T>(cx: &Context, outcome: Outcome<T>) -> Result<T> {
    outcome.map_err(|stop| match stop {
        Stop::Problem(message) => cx.throw("Exception", message),
        Stop::Thrown(throw) => throw,
    })
}

/// @php msgpack_serialize(mixed $value): ?string
pub fn msgpack_serialize(cx: &Context, value: &Value) -> Result<Option<Str>> {
    or_warning(cx, pack(cx, value).map(Some))
}

/// @php msgpack_serialize_safe(mixed $value): string
pub fn msgpack_serialize_safe(cx: &Context, value: &Value) -> Result<Str> {
    or_exception(cx, pack(cx, value))
}

/// @php instance_serialize(?object $instance): ?string
pub fn instance_serialize(cx: &Context, instance: Option<Obj>) -> Result<Option<Str>> {
    msgpack_serialize(cx, &instance.into())
}

/// @php instance_serialize_safe(?object $instance): string
pub fn instance_serialize_safe(cx: &Context, instance: Option<Obj>) -> Result<Str> {
    msgpack_serialize_safe(cx, &instance.into())
}

/// @php msgpack_deserialize(string $packed): mixed
/// @returns null|bool|int|float|string|array
pub fn msgpack_deserialize(cx: &Context, packed: &Str) -> Result<Value> {
    or_warning(cx, unpack(cx, packed, &Type::Any))
}

/// @php msgpack_deserialize_safe(string $packed): mixed
/// @returns null|bool|int|float|string|array
pub fn msgpack_deserialize_safe(cx: &Context, packed: &Str) -> Result<Value> {
    or_exception(cx, unpack(cx, packed, &Type::Any))
}

/// @php instance_deserialize(string $packed, string $class): ?object
/// @effects user
pub fn instance_deserialize(cx: &Context, packed: &Str, class: &Str) -> Result<Option<Obj>> {
    let outcome = unpack(cx, packed, &Type::Class(cx.class_named(class)?));
    Ok(or_warning(cx, outcome)?.into_obj().ok())
}

/// @php instance_deserialize_safe(string $packed, string $class): ?object
/// @effects user
pub fn instance_deserialize_safe(cx: &Context, packed: &Str, class: &Str) -> Result<Option<Obj>> {
    let outcome = unpack(cx, packed, &Type::Class(cx.class_named(class)?));
    Ok(or_exception(cx, outcome)?.into_obj().ok())
}

fn fields_of(class: &'static Class) -> Outcome<&'static [PackedField]> {
    class
        .schema
        .and_then(|schema| schema.packed)
        .ok_or_else(|| problem(format_args!("class {class} is not @kphp-serializable")))
}

/// Runs `work` on the members of an array or object at this depth.
fn inside<T>(cx: &Context, depth: usize, work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    if depth >= MAX_DEPTH {
        return Err(problem(format_args!("arrays are nested more than {MAX_DEPTH} deep")));
    }
    cx.deeper(|| Ok(work()))?
}

fn pack(cx: &Context, value: &Value) -> Outcome<Str> {
    let mut packer = Packer { cx, out: ByteBuf::with_capacity(256), objects: 0, is_float32: false };
    packer.value(value, &Type::Any, 0)?;
    Ok(packer.out.as_slice().into())
}

/// Writing to a `ByteBuf` cannot fail.
struct Packer<'a> {
    cx: &'a Context,
    out: ByteBuf,
    /// How many objects the current value is inside.
    objects: usize,
    is_float32: bool,
}

impl Packer<'_> {
    fn value(&mut self, value: &Value, declared: &Type, depth: usize) -> Outcome<()> {
        let mismatch = || problem(format_args!("unexpected {}", type_name(value)));
        let declared = declared.member_for(value).ok_or_else(mismatch)?;
        match value.view() {
            View::Null => _ = encode::write_nil(&mut self.out),
            View::Bool(value) => _ = encode::write_bool(&mut self.out, value),
            View::Int(number) if matches!(declared, Type::Float) => self.float(number as f64),
            View::Int(number) => _ = encode::write_sint(&mut self.out, number),
            View::Float(number) => self.float(number),
            View::Str(text) => self.text(text)?,
            View::Arr(array) => inside(self.cx, depth, || self.array(array, declared, depth + 1))?,
            View::Obj(object) => self.object(object, depth + 1)?,
            View::Resource(_) => return Err(mismatch()),
        }
        Ok(())
    }

    fn float(&mut self, number: f64) {
        _ = if self.is_float32 {
            encode::write_f32(&mut self.out, number as f32)
        } else {
            encode::write_f64(&mut self.out, number)
        };
    }

    fn text(&mut self, text: &[u8]) -> Outcome<()> {
        let length = u32::try_from(text.len()).map_err(|_| problem("a string is longer than 4 GiB"))?;
        _ = encode::write_str_len(&mut self.out, length);
        self.out.as_mut_vec().extend_from_slice(text);
        Ok(())
    }

    fn array(&mut self, array: &Arr, declared: &Type, depth: usize) -> Outcome<()> {
        let (is_list, length) = (array.is_list(), array.len() as u32);
        if let Type::Tuple(elements) = declared
            && (!is_list || elements.len() != array.len())
        {
            return Err(problem(format_args!("expected a tuple of {}", elements.len())));
        }
        _ = if is_list {
            encode::write_array_len(&mut self.out, length)
        } else {
            encode::write_map_len(&mut self.out, length)
        };
        for (position, (key, value)) in array.iter().enumerate() {
            match key {
                _ if is_list => {}
                Key::Int(number) => _ = encode::write_sint(&mut self.out, number),
                Key::Str(text) => self.text(text)?,
            }
            self.value(value, declared.element(position), depth)?;
        }
        Ok(())
    }

    fn object(&mut self, object: &Obj, depth: usize) -> Outcome<()> {
        let (fields, was_float32) = (fields_of(object.class())?, self.is_float32);
        self.objects += 1;
        if self.objects > MAX_OBJECT_DEPTH {
            return Err(problem("maximum depth of nested instances exceeded"));
        }
        _ = encode::write_array_len(&mut self.out, 2 * fields.len() as u32);
        for PackedField { field, tag, is_float32 } in fields {
            self.out.as_mut_vec().push(*tag);
            self.is_float32 = was_float32 || *is_float32;
            let outer = self.objects;
            self.value(&field.read(object), &field.holds, depth).map_err(|stop| match stop {
                Stop::Problem(message) if self.objects == outer => problem(format_args!("in {field}: {message}")),
                other => other,
            })?;
        }
        (self.objects, self.is_float32) = (self.objects - 1, was_float32);
        Ok(())
    }
}

fn unpack(cx: &Context, packed: &[u8], declared: &Type) -> Outcome<Value> {
    let mut unpacker = Unpacker { cx, rest: packed };
    let value = unpacker.value(declared, 0).or_else(|stop| match (stop, declared) {
        // What is wrong with the bytes themselves comes first.
        (stop @ Stop::Problem(_), Type::Class(_)) => unpack(cx, packed, &Type::Any).and(Err(stop)),
        (stop, _) => Err(stop),
    })?;
    let (read, all) = (packed.len() - unpacker.rest.len(), packed.len());
    if read < all {
        return Err(problem(format_args!("Consumed only first {read} characters of {all} during deserialization")));
    }
    Ok(value)
}

enum Head {
    Scalar(Value),
    List(usize),
    Map(usize),
}

struct Unpacker<'a> {
    cx: &'a Context,
    rest: &'a [u8],
}

fn truncated() -> Stop {
    problem("insufficient bytes")
}

fn mistyped() -> Stop {
    problem("Unknown type found during deserialization")
}

impl Unpacker<'_> {
    #[inline(always)]
    fn bytes<const N: usize>(&mut self) -> Outcome<[u8; N]> {
        let (taken, rest) = self.rest.split_first_chunk().ok_or_else(truncated)?;
        self.rest = rest;
        Ok(*taken)
    }

    /// An unsigned number of `N` bytes.
    #[inline(always)]
    fn size<const N: usize>(&mut self) -> Outcome<usize> {
        Ok(self.bytes::<N>()?.iter().fold(0, |size, &byte| size << 8 | usize::from(byte)))
    }

    #[inline(always)]
    fn head(&mut self) -> Outcome<Head> {
        let int = |number: i64| Ok(Head::Scalar(Value::int(number)));
        let length = match Marker::from_u8(self.bytes::<1>()?[0]) {
            Marker::Null => return Ok(Head::Scalar(Value::NULL)),
            Marker::True => return Ok(Head::Scalar(Value::bool(true))),
            Marker::False => return Ok(Head::Scalar(Value::FALSE)),
            Marker::FixPos(number) => return int(number.into()),
            Marker::FixNeg(number) => return int(number.into()),
            Marker::U8 => return int(self.size::<1>()? as i64),
            Marker::U16 => return int(self.size::<2>()? as i64),
            Marker::U32 => return int(self.size::<4>()? as i64),
            Marker::U64 => return int(self.size::<8>()?.try_into().map_err(|_| mistyped())?),
            Marker::I8 => return int(i8::from_be_bytes(self.bytes()?).into()),
            Marker::I16 => return int(i16::from_be_bytes(self.bytes()?).into()),
            Marker::I32 => return int(i32::from_be_bytes(self.bytes()?).into()),
            Marker::I64 => return int(i64::from_be_bytes(self.bytes()?)),
            Marker::F32 => return Ok(Head::Scalar(Value::float(f32::from_be_bytes(self.bytes()?).into()))),
            Marker::F64 => return Ok(Head::Scalar(Value::float(f64::from_be_bytes(self.bytes()?)))),
            Marker::FixArray(length) => return Ok(Head::List(length.into())),
            Marker::Array16 => return self.size::<2>().map(Head::List),
            Marker::Array32 => return self.size::<4>().map(Head::List),
            Marker::FixMap(length) => return Ok(Head::Map(length.into())),
            Marker::Map16 => return self.size::<2>().map(Head::Map),
            Marker::Map32 => return self.size::<4>().map(Head::Map),
            Marker::FixStr(length) => length.into(),
            Marker::Str8 | Marker::Bin8 => self.size::<1>()?,
            Marker::Str16 | Marker::Bin16 => self.size::<2>()?,
            Marker::Str32 | Marker::Bin32 => self.size::<4>()?,
            Marker::Reserved => return Err(problem("parse error")),
            _ => return Err(mistyped()),
        };
        Ok(Head::Scalar(Str::from(self.rest.split_off(..length).ok_or_else(truncated)?).into()))
    }

    fn value(&mut self, declared: &Type, depth: usize) -> Outcome<Value> {
        let (length, is_list) = match self.head()? {
            Head::Scalar(value) => return declared.scalar(value).ok_or_else(mistyped),
            Head::List(length) => (length, true),
            Head::Map(length) => (length, false),
        };
        if length > self.rest.len() {
            return Err(truncated());
        }
        let fits = |member: &&Type| match member {
            Type::Class(_) => is_list,
            Type::Tuple(elements) => is_list && elements.len() == length,
            _ => matches!(member, Type::Any | Type::Array(_)),
        };
        inside(self.cx, depth, || match declared.members().iter().find(fits).ok_or_else(mistyped)? {
            Type::Class(class) => self.object(class, length, depth + 1),
            member => self.array(member, length, is_list, depth + 1).map(Value::from),
        })
    }

    fn array(&mut self, declared: &Type, length: usize, is_list: bool, depth: usize) -> Outcome<Arr> {
        // Each level of nested arrays can claim all the bytes that are left.
        let capacity = if depth <= 2 { length } else { length.min(1024) };
        let mut array = if is_list { Arr::with_capacity(capacity) } else { Arr::hash_with_capacity(capacity) };
        for position in 0..length {
            if is_list {
                array.push(self.value(declared.element(position), depth)?);
                continue;
            }
            let key = if let Head::Scalar(key) = self.head()? { key } else { Value::NULL };
            let key = Key::of(&key).ok_or_else(|| problem("expected string or integer in array unpacking"))?;
            array.insert(key, self.value(declared.element(position), depth)?);
        }
        Ok(array)
    }

    fn object(&mut self, class: &'static Class, length: usize, depth: usize) -> Outcome<Value> {
        let fields = fields_of(class)?;
        if !class.schema.is_some_and(|schema| schema.is_unpacked) || length % 2 == 1 {
            return Err(problem(format_args!("cannot make an object of class {class} from this array")));
        }
        build(self.cx, class, |object| {
            for position in 0..length / 2 {
                let tag = self.value(&Type::Int, depth)?.as_int();
                let has_tag = |field: &&PackedField| Some(field.tag.into()) == tag;
                match fields.get(position).filter(has_tag).or_else(|| fields.iter().find(has_tag)) {
                    Some(PackedField { field, .. }) => {
                        field.write(self.cx, object, self.value(&field.holds, depth)?)?
                    }
                    None => drop(self.value(&Type::Any, depth)?),
                }
            }
            Ok(())
        })
    }
}
