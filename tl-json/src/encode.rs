//! JSON to bytes. Where the JSON has no value, `None` stands for the type's empty one.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use tine_tl_layout::{Argument, Layout, Mask, NatSource, Record, RecordId, Scalar, Shape, Slot, UnionId};
use tine_tl_wire::{DecodeErrorKind, EncodeErrorKind, Step, Writer};

use crate::JsonError;
use crate::json::{Json, Member};
use crate::scope::{Nats, Scope};

type Given<'j> = Option<&'j Json<'j>>;
type Outcome<T = ()> = Result<T, JsonError>;

/// The bits of Go's `math.NaN()`, so that our bytes equal `tlgen`'s.
const NAN_BITS: u64 = 0x7ff8_0000_0000_0001;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key<'j> {
    Integer(i64),
    String(Cow<'j, [u8]>),
}

pub struct Encoder<'a> {
    layout: &'a Layout<'a>,
    writer: &'a mut Writer,
    nats: Nats,
    /// Like `nats`, a stack with one place for each field of each open record.
    given: Vec<Given<'a>>,
    depth: u32,
    max_depth: u32,
}

impl<'a> Encoder<'a> {
    pub fn new(layout: &'a Layout<'a>, writer: &'a mut Writer, max_depth: u32) -> Self {
        Self { layout, writer, nats: Nats::default(), given: Vec::new(), depth: 0, max_depth }
    }

    pub fn message(mut self, shape: &Shape, json: &'a Json<'a>) -> Outcome {
        self.value(shape, &Scope::default(), Some(json))
    }

    fn value(&mut self, shape: &Shape, scope: &Scope, json: Given<'a>) -> Outcome {
        match shape {
            Shape::Scalar(scalar) => self.scalar(*scalar, json)?,
            Shape::Unit => [] = members(json, [])?,
            Shape::Bool { false_tag, true_tag } => self.writer.nat(if boolean(json)? { *true_tag } else { *false_tag }),
            Shape::Tagged(tag, inner) => {
                self.writer.nat(*tag);
                self.value(inner, scope, json)?;
            }
            Shape::Vector(element) => {
                let elements = array(json)?;
                self.writer.count(elements.len());
                self.elements(element, scope, elements.iter().map(Some))?;
            }
            Shape::Tuple(count, element) => match (self.nats.resolve(scope, *count), array(json)?) {
                ((count, true), _) if json.is_none() => self.elements(element, scope, (0..count).map(|_| None))?,
                ((expected, _), elements) if elements.len() != expected as usize => {
                    return Err(refusal(EncodeErrorKind::WrongCount { expected, found: elements.len() }));
                }
                (_, elements) => self.elements(element, scope, elements.iter().map(Some))?,
            },
            Shape::Maybe { none_tag, some_tag, value } => {
                let [ok, inner] = members(json, ["ok", "value"])?;
                if ok.map_or(Ok(inner.is_some()), |_| boolean(ok))? {
                    self.writer.nat(*some_tag);
                    self.value(value, scope, inner)?;
                } else if inner.is_some() {
                    return Err(JsonError::new("\"ok\" is false, but there is a \"value\""));
                } else {
                    self.writer.nat(*none_tag);
                }
            }
            Shape::Dictionary { key, value } => self.dictionary(key, value, scope, json)?,
            Shape::Record(id, arguments) => self.record(*id, arguments, scope, json)?,
            Shape::Union(id, arguments) => self.union(*id, arguments, scope, json)?,
            Shape::Call(_) => self.union(self.layout.any_function(), &[], scope, json)?,
            Shape::Param(index) => {
                let (shape, scope) = scope.param(*index);
                self.value(shape, scope, json)?;
            }
        }
        Ok(())
    }

    fn scalar(&mut self, scalar: Scalar, json: Given) -> Outcome {
        match scalar {
            Scalar::Nat | Scalar::Int | Scalar::Long => self.integer(scalar, integer(scalar, json)?),
            Scalar::Double => self.writer.write(&float(json)?),
            Scalar::Float => {
                // Through the digits, because rounding them first to a double can give another float.
                let wide = float(json)?;
                let narrow: f32 = format!("{wide:e}").parse().expect("Rust reads the floats that it writes");
                if narrow.is_infinite() && wide.is_finite() {
                    return Err(Json::Float(wide).is_not("a number that fits a float"));
                }
                self.writer.write(&narrow);
            }
            Scalar::String => self.writer.string(&string(json)?),
            Scalar::Int128 | Scalar::Int256 => {
                let bytes = &mut [0; 32][..if scalar == Scalar::Int128 { 16 } else { 32 }];
                if let Some(json) = json
                    && !matches!(json, Json::String(digits) if hex::decode_to_slice(&**digits, bytes).is_ok())
                {
                    return Err(json.is_not(&format!("a string of {} hex digits", bytes.len() * 2)));
                }
                self.writer.raw(bytes);
            }
        }
        Ok(())
    }

    fn integer(&mut self, scalar: Scalar, checked: i64) {
        if scalar == Scalar::Long { self.writer.write(&checked) } else { self.writer.nat(checked as u32) }
    }

    fn elements(&mut self, shape: &Shape, scope: &Scope, elements: impl Iterator<Item = Given<'a>>) -> Outcome {
        for (index, element) in elements.enumerate() {
            self.value(shape, scope, element).map_err(|error| error.within(Step::Index(index)))?;
        }
        Ok(())
    }

    fn dictionary(&mut self, key_shape: &Shape, value: &Shape, scope: &Scope, json: Given<'a>) -> Outcome {
        let &Shape::Scalar(scalar) = key_shape.untagged() else { unreachable!("a key is an integer or a string") };
        let from_member = |(key, value): &'a Member<'a>| match scalar {
            Scalar::String => Ok((Key::String(key.as_bytes().into()), Some(value))),
            _ => Ok((Key::Integer(integer(scalar, Some(&Json::String(key.clone())))?), Some(value))),
        };
        let mut entries: Vec<_> = match binary_pairs(json).filter(|_| scalar == Scalar::String) {
            Some(pairs) => pairs,
            None => object(json)?.iter().map(from_member).collect::<Outcome<_>>()?,
        };
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        let step = |key: &Key| match key {
            Key::Integer(key) => field(&key.to_string()),
            Key::String(key) => field(&String::from_utf8_lossy(key)),
        };
        if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(repeated_key().within(step(&pair[0].0)));
        }
        self.writer.count(entries.len());
        for (key, json) in &entries {
            if let Shape::Tagged(tag, _) = key_shape {
                self.writer.nat(*tag);
            }
            match key {
                Key::Integer(key) => self.integer(scalar, *key),
                Key::String(key) => self.writer.string(key),
            }
            self.value(value, scope, *json).map_err(|error| error.within(step(key)))?;
        }
        Ok(())
    }

    fn record(&mut self, id: RecordId, arguments: &[Argument], parent: &Scope, json: Given<'a>) -> Outcome {
        if self.depth == self.max_depth {
            return Err(JsonError::new(DecodeErrorKind::TooDeep { limit: self.max_depth }.to_string()));
        }
        self.depth += 1;
        let record = &self.layout[id];
        let scope = self.nats.open(parent, arguments, record.fields.len());
        match record.alias().filter(|_| record.result.is_none()) {
            Some(shape) => self.value(shape, &scope, json)?,
            None => self.fields(record, &scope, object(json)?)?,
        }
        self.nats.close(&scope);
        self.depth -= 1;
        Ok(())
    }

    fn fields(&mut self, record: &Record, scope: &Scope, members: &'a [Member<'a>]) -> Outcome {
        let (base, count) = (self.given.len(), record.fields.len());
        self.given.resize(base + count, None);
        // Keys usually come in the schema's order, so each search starts where the last one ended.
        let mut next = 0;
        for (key, value) in members {
            let Some(index) = (next..count).chain(0..next).find(|&index| record.fields[index].name == *key) else {
                return Err(JsonError::new(format!("{} has no field {key:?}", record.name)));
            };
            if self.given[base + index].replace(value).is_some() {
                return Err(repeated_key().within(field(key)));
            }
            next = index + 1;
        }
        // A present field sets its bit, and so perhaps a bit of an earlier mask.
        for (index, slot) in record.fields.iter().enumerate().rev() {
            let json = self.given[base + index];
            if matches!(slot.shape, Shape::Scalar(Scalar::Nat)) {
                let stated = integer(Scalar::Nat, json).map_err(|error| error.within(field(&slot.name)))?;
                *self.nats.field(scope, index) |= stated as u32;
            }
            if let Some(Mask { nat: NatSource::Field(mask), bit }) = slot.mask
                && (is_present(slot, json) || *self.nats.field(scope, index) != 0)
            {
                *self.nats.field(scope, mask) |= 1 << bit;
            }
        }
        for (index, slot) in record.fields.iter().enumerate() {
            let json = self.given[base + index];
            self.field(slot, index, scope, json).map_err(|error| error.within(field(&slot.name)))?;
        }
        self.given.truncate(base);
        Ok(())
    }

    fn field(&mut self, slot: &Slot, index: usize, scope: &Scope, mut json: Given<'a>) -> Outcome {
        if let Some(mask) = slot.mask {
            let bit = mask.bit.into();
            if !self.nats.is_set(scope, mask) {
                let is_present = is_present(slot, json) || *self.nats.field(scope, index) != 0;
                return if is_present { Err(refusal(EncodeErrorKind::PresentUnderClearBit { bit })) } else { Ok(()) };
            }
            if slot.is_flag() && json.is_some() && !boolean(json.take())? {
                return Err(JsonError::new(format!("bit {bit} of the mask is set, but its flag is false")));
            }
        }
        if matches!(slot.shape, Shape::Scalar(Scalar::Nat)) {
            self.writer.nat(*self.nats.field(scope, index));
            return Ok(());
        }
        self.value(&slot.shape, scope, json)
    }

    fn union(&mut self, id: UnionId, arguments: &[Argument], scope: &Scope, json: Given<'a>) -> Outcome {
        let (layout, union) = (self.layout, &self.layout[id]);
        let [name, value] = match json {
            Some(Json::String(_)) => [json, None],
            _ => members(json, ["type", "value"])?,
        };
        let variant = match name {
            Some(Json::String(name)) => {
                let found = match name.split_once('#') {
                    None => layout.variant_named(id, name),
                    Some((name, tag)) => u32::from_str_radix(tag, 16)
                        .ok()
                        .and_then(|tag| layout.variant_tagged(id, tag))
                        .filter(|&variant| name.is_empty() || layout[variant].name == name),
                };
                found.ok_or_else(|| JsonError::new(format!("{name:?} is not a constructor of {}", union.name)))?
            }
            Some(name) => return Err(name.is_not("the name of a constructor").within(field("type"))),
            None => {
                let has_empty_value = json.is_none() && id != layout.any_function() && id != layout.any_object();
                let first = union.variants.first().filter(|_| has_empty_value);
                *first.ok_or_else(|| JsonError::new(format!("a value of {} needs a \"type\"", union.name)))?
            }
        };
        if !layout[variant].combinator.is_default() {
            self.writer.nat(layout[variant].combinator.tag);
        }
        self.record(variant, arguments, scope, value)
    }
}

fn is_present(slot: &Slot, json: Given) -> bool {
    json.is_some_and(|json| !(matches!(json, Json::Bool(false)) && slot.is_flag()))
}

fn field(name: &str) -> Step {
    Step::Field(name.to_owned().into())
}

fn refusal(kind: EncodeErrorKind) -> JsonError {
    JsonError::new(kind.to_string())
}

fn repeated_key() -> JsonError {
    JsonError::new("the key is repeated")
}

fn boolean(json: Given) -> Outcome<bool> {
    match json {
        None => Ok(false),
        Some(Json::Bool(value)) => Ok(*value),
        Some(other) => Err(other.is_not("true or false")),
    }
}

fn integer(scalar: Scalar, json: Given) -> Outcome<i64> {
    let Some(json) = json else { return Ok(0) };
    let (least, most) = match scalar {
        Scalar::Nat => (0, u32::MAX.into()),
        Scalar::Int => (i32::MIN.into(), i32::MAX.into()),
        _ => (i64::MIN, i64::MAX),
    };
    let value = match json {
        Json::Signed(value) => Some(*value),
        Json::String(digits) => digits.parse().ok(),
        _ => None,
    };
    let value = value.filter(|value| (least..=most).contains(value));
    value.ok_or_else(|| json.is_not(&format!("an integer from {least} to {most}")))
}

fn float(json: Given) -> Outcome<f64> {
    let Some(json) = json else { return Ok(0.0) };
    let value = match json {
        Json::Signed(value) => Some(*value as f64),
        Json::Float(value) => Some(*value),
        Json::String(text) => match &**text {
            "NaN" => Some(f64::from_bits(NAN_BITS)),
            "+Inf" => Some(f64::INFINITY),
            "-Inf" => Some(f64::NEG_INFINITY),
            digits => digits.parse().ok().filter(|value: &f64| value.is_finite()),
        },
        _ => None,
    };
    value.ok_or_else(|| json.is_not("a number"))
}

fn string<'j>(json: Given<'j>) -> Outcome<Cow<'j, [u8]>> {
    let Some(json) = json else { return Ok(Cow::default()) };
    if let Json::String(text) = json {
        return Ok(text.as_bytes().into());
    }
    let Ok([Some(Json::String(text))]) = members(Some(json), ["base64"]) else {
        return Err(json.is_not("a string or {\"base64\": ...}"));
    };
    STANDARD.decode(&**text).map(Cow::Owned).map_err(|error| JsonError::new(format!("bad base64: {error}")))
}

fn array<'j>(json: Given<'j>) -> Outcome<&'j [Json<'j>]> {
    match json {
        None => Ok(&[]),
        Some(Json::Array(elements)) => Ok(elements),
        Some(other) => Err(other.is_not("an array")),
    }
}

fn object<'j>(json: Given<'j>) -> Outcome<&'j [Member<'j>]> {
    match json {
        None => Ok(&[]),
        Some(Json::Object(members)) => Ok(members),
        Some(other) => Err(other.is_not("an object")),
    }
}

/// The values of an object that may have only these `keys`.
fn members<'j, const N: usize>(json: Given<'j>, keys: [&str; N]) -> Outcome<[Given<'j>; N]> {
    let mut values = [None; N];
    for (key, value) in object(json)? {
        let index = keys.iter().position(|known| known == key);
        let index = index.ok_or_else(|| JsonError::new(format!("unknown key {key:?}; here there can be {keys:?}")))?;
        if values[index].replace(value).is_some() {
            return Err(repeated_key().within(field(key)));
        }
    }
    Ok(values)
}

/// A dictionary as an array of pairs: the form for one with a key that is not UTF-8, and for no other.
fn binary_pairs<'j>(json: Given<'j>) -> Option<Vec<(Key<'j>, Given<'j>)>> {
    let Some(Json::Array(pairs)) = json else { return None };
    let mut is_binary = false;
    let pair = |pair| {
        let [key, value] = members(Some(pair), ["key", "value"]).ok()?;
        let key = string(key).ok()?;
        is_binary |= str::from_utf8(&key).is_err();
        Some((Key::String(key), value))
    };
    pairs.iter().map(pair).collect::<Option<_>>().filter(|_| is_binary)
}
