//! Bytes to JSON, written as they are read.

use std::fmt::Display;
use std::io::Write;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use tine_tl_layout::{Argument, Layout, Nat, Record, RecordId, Scalar, Shape, UnionId};
use tine_tl_wire::{DecodeErrorKind, Reader, Step};

use crate::scope::{Nats, Scope, is_enum};

/// Whether a value is its type's zero, which an object leaves out.
type IsEmpty = bool;

/// A dictionary's key. Integers sort as numbers, and strings by their bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Key<'b> {
    Integer(i64),
    String(&'b [u8]),
}

pub struct Decoder<'a, 'b> {
    layout: &'a Layout<'a>,
    reader: &'a mut Reader<'b>,
    nats: Nats,
    json: Vec<u8>,
}

impl<'a, 'b> Decoder<'a, 'b> {
    pub fn new(layout: &'a Layout<'a>, reader: &'a mut Reader<'b>) -> Self {
        let json = Vec::with_capacity(reader.rest().len() * 2);
        Self { layout, reader, nats: Nats::default(), json }
    }

    pub fn message(mut self, shape: &Shape) -> Vec<u8> {
        self.value(shape, &Scope::default());
        self.json
    }

    /// Reads a call, and gives the shape of its result.
    pub fn request(&mut self) -> Shape {
        let Some(id) = self.variant(self.layout.any_function()).filter(|_| self.reader.enter()) else {
            return Shape::Unit;
        };
        let (record, root) = (&self.layout[id], Scope::default());
        let scope = self.nats.open(&root, &[], record.fields.len());
        let mut inner_result = Shape::Unit;
        self.fields(record, &scope, Some(&mut inner_result));
        self.reader.leave();
        let result = record.result.as_ref().expect("it is a function");
        result.map(&|_| inner_result.clone(), &mut |nat| Nat::Const(self.nats.resolve(&scope, nat).0))
    }

    fn value(&mut self, shape: &Shape, scope: &Scope) -> IsEmpty {
        match shape {
            Shape::Scalar(scalar) => self.scalar(*scalar),
            Shape::Unit => {
                self.put("{}");
                true
            }
            Shape::Bool { false_tag, true_tag } => {
                let value = self.reader.either_tag("Bool", *false_tag, *true_tag);
                self.put(if value { "true" } else { "false" });
                !value
            }
            Shape::Tagged(tag, inner) => {
                self.reader.expect_tag(*tag);
                self.value(inner, scope)
            }
            Shape::Vector(element) => {
                let count = self.reader.nat();
                self.array(count, element, scope);
                count == 0
            }
            Shape::Tuple(count, element) => {
                let (count, is_constant) = self.nats.resolve(scope, *count);
                self.array(count, element, scope);
                count == 0 && !is_constant
            }
            Shape::Maybe { none_tag, some_tag, value } => {
                let is_some = self.reader.either_tag("Maybe", *none_tag, *some_tag);
                self.put(if is_some { r#"{"ok":true"# } else { "{" });
                if is_some {
                    self.value_member(|decoder| decoder.value(value, scope));
                }
                self.put("}");
                !is_some
            }
            Shape::Dictionary { key, value } => self.dictionary(key, value, scope),
            Shape::Record(id, arguments) => self.record(*id, arguments, scope),
            Shape::Union(id, arguments) => self.union(*id, arguments, scope),
            Shape::Call(_) => self.union(self.layout.any_function(), &[], scope),
            Shape::Param(index) => {
                let (shape, scope) = scope.param(*index);
                self.value(shape, scope)
            }
        }
    }

    fn scalar(&mut self, scalar: Scalar) -> IsEmpty {
        match scalar {
            Scalar::Nat | Scalar::Int | Scalar::Long => {
                let value = self.integer(scalar);
                self.put_integer(value);
                value == 0
            }
            Scalar::Float => {
                let bytes = self.reader.array();
                self.put_float(f32::from_le_bytes(bytes))
            }
            Scalar::Double => {
                let bytes = self.reader.array();
                self.put_float(f64::from_le_bytes(bytes))
            }
            Scalar::String => {
                let string = self.reader.string();
                self.put_string(string);
                string.is_empty()
            }
            Scalar::Int128 | Scalar::Int256 => {
                let bytes = self.reader.raw(if scalar == Scalar::Int128 { 16 } else { 32 });
                self.put_quoted(&hex::encode(bytes));
                false
            }
        }
    }

    fn integer(&mut self, scalar: Scalar) -> i64 {
        match scalar {
            Scalar::Nat => self.reader.nat().into(),
            Scalar::Int => self.reader.nat().cast_signed().into(),
            _ => i64::from_le_bytes(self.reader.array()),
        }
    }

    fn array(&mut self, count: u32, element: &Shape, scope: &Scope) {
        self.put("[");
        for index in 0..self.reader.claim_elements(count) {
            self.value(element, scope);
            self.put(",");
            if self.reader.failed() {
                return self.reader.blame(Step::Index(index));
            }
        }
        self.close(b']');
    }

    fn dictionary(&mut self, key: &Shape, value: &Shape, scope: &Scope) -> IsEmpty {
        let (count, start) = (self.reader.nat(), self.json.len());
        let mut entries: Vec<(Key, Range<usize>)> = Vec::new();
        for index in 0..self.reader.claim_elements(count) {
            let (key, from) = (self.key(key), self.json.len() - start);
            let part = if self.reader.failed() { "key" } else { "value" };
            self.value(value, scope);
            entries.push((key, from..self.json.len() - start));
            if self.reader.failed() {
                self.reader.blame(Step::Field(part.into()));
                self.reader.blame(Step::Index(index));
                return false;
            }
        }
        // Of equal keys, the last is kept.
        entries.reverse();
        entries.sort_by_key(|(key, _)| *key);
        entries.dedup_by_key(|(key, _)| *key);

        // The key of a JSON object must be text. If one is not, pairs lose nothing.
        let as_pairs = entries.iter().any(|(key, _)| matches!(key, Key::String(key) if str::from_utf8(key).is_err()));
        let values = self.json.split_off(start);
        self.put(if as_pairs { "[" } else { "{" });
        for (key, range) in entries {
            self.put(if as_pairs { r#"{"key":"# } else { "" });
            match key {
                Key::Integer(key) => self.put_quoted(itoa::Buffer::new().format(key)),
                Key::String(key) => self.put_string(key),
            }
            self.put(if as_pairs { r#","value":"# } else { ":" });
            self.json.extend_from_slice(&values[range]);
            self.put(if as_pairs { "}," } else { "," });
        }
        self.close(if as_pairs { b']' } else { b'}' });
        count == 0
    }

    fn key(&mut self, shape: &Shape) -> Key<'b> {
        match shape {
            Shape::Tagged(tag, inner) => {
                self.reader.expect_tag(*tag);
                self.key(inner)
            }
            Shape::Scalar(Scalar::String) => Key::String(self.reader.string()),
            Shape::Scalar(scalar) => Key::Integer(self.integer(*scalar)),
            _ => unreachable!("a key is an integer or a string"),
        }
    }

    fn record(&mut self, id: RecordId, arguments: &[Argument], parent: &Scope) -> IsEmpty {
        if !self.reader.enter() {
            return false;
        }
        let record = &self.layout[id];
        let scope = self.nats.open(parent, arguments, record.fields.len());
        let is_empty = match record.alias().filter(|_| record.result.is_none()) {
            Some(shape) => self.value(shape, &scope),
            None => {
                self.fields(record, &scope, None);
                false
            }
        };
        self.nats.close(&scope);
        self.reader.leave();
        is_empty
    }

    /// With `inner_result`, it stores there the shape of the result of `!X`.
    fn fields(&mut self, record: &Record, scope: &Scope, mut inner_result: Option<&mut Shape>) {
        self.put("{");
        for (index, field) in record.fields.iter().enumerate() {
            if field.mask.is_some_and(|mask| !self.nats.is_set(scope, mask)) {
                continue;
            }
            let start = self.json.len();
            self.put_quoted(&field.name);
            self.put(":");
            let value_start = self.json.len();
            if matches!(field.shape, Shape::Scalar(Scalar::Nat)) {
                *self.nats.field(scope, index) = self.reader.peek_nat().unwrap_or(0);
            }
            let is_empty = match (&field.shape, &mut inner_result) {
                (Shape::Call(_), Some(inner_result)) => {
                    **inner_result = self.request();
                    true
                }
                (shape, _) => self.value(shape, scope),
            };
            if self.reader.failed() {
                return self.reader.blame(Step::Field(field.name.clone().into()));
            }
            if field.is_flag() {
                self.json.truncate(value_start);
                self.put("true");
            }
            self.put(",");
            if is_empty && field.mask.is_none() {
                self.json.truncate(start);
            }
        }
        self.close(b'}');
    }

    fn union(&mut self, id: UnionId, arguments: &[Argument], scope: &Scope) -> IsEmpty {
        let Some(variant) = self.variant(id) else { return false };
        let record = &self.layout[variant];
        if record.fields.is_empty() && is_enum(self.layout, id) {
            self.put_quoted(&record.name);
            return false;
        }
        self.put(r#"{"type":"#);
        self.put_quoted(&record.name);
        if !record.fields.is_empty() || record.result.is_some() {
            self.value_member(|decoder| decoder.record(variant, arguments, scope));
        }
        self.put("}");
        false
    }

    fn variant(&mut self, id: UnionId) -> Option<RecordId> {
        let tagged = self.reader.peek_nat().and_then(|tag| self.layout.variant_tagged(id, tag));
        if tagged.is_none()
            && let Some(default) = self.layout.default_variant(id)
        {
            return Some(default);
        }
        let found = self.reader.nat();
        if tagged.is_none() {
            self.reader
                .fail(DecodeErrorKind::UnknownTag { type_name: self.layout[id].name.to_owned().into(), found }, 4);
        }
        tagged
    }

    /// Writes `,"value":` and a value, unless that is empty.
    fn value_member(&mut self, value: impl FnOnce(&mut Self) -> IsEmpty) {
        let start = self.json.len();
        self.put(r#","value":"#);
        if value(self) {
            self.json.truncate(start);
        }
    }

    #[inline]
    fn put(&mut self, text: &str) {
        self.json.extend_from_slice(text.as_bytes());
    }

    /// For text that needs no escapes.
    #[inline]
    fn put_quoted(&mut self, text: &str) {
        self.put("\"");
        self.put(text);
        self.put("\"");
    }

    fn put_integer(&mut self, value: i64) {
        self.put(itoa::Buffer::new().format(value));
    }

    /// `shown` is the number at its own width, which gives the shortest digits.
    fn put_float(&mut self, shown: impl Display + Into<f64> + Copy) -> IsEmpty {
        let value: f64 = shown.into();
        match value {
            f64::INFINITY => self.put_quoted("+Inf"),
            f64::NEG_INFINITY => self.put_quoted("-Inf"),
            _ if value.is_nan() => self.put_quoted("NaN"),
            _ => write!(self.json, "{shown}").expect("a Vec takes any write"),
        }
        value.to_bits() == 0
    }

    fn put_string(&mut self, string: &[u8]) {
        if let Ok(text) = str::from_utf8(string) {
            return serde_json::to_writer(&mut self.json, text).expect("a Vec takes any write");
        }
        self.put(r#"{"base64":"#);
        self.put_quoted(&STANDARD.encode(string));
        self.put("}");
    }

    /// Ends an array or an object, each of whose members is followed by a comma.
    fn close(&mut self, bracket: u8) {
        self.json.pop_if(|last| *last == b',');
        self.json.push(bracket);
    }
}
