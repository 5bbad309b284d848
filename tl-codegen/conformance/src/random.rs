//! Random valid encodings, made without any of the codecs under test.

use std::collections::BTreeSet;

use fastrand::Rng;
use tine_tl_layout::{Argument, Layout, Nat, NatSource, Node, RecordId, Scalar, Shape};

/// From this depth on, arrays are empty and masks are 0.
const CALM_DEPTH: usize = 5;
const MAX_DEPTH: usize = 24;

pub struct Generator<'a> {
    layout: &'a Layout<'a>,
    pub rng: Rng,
    /// Whether masks also get bits that no field uses.
    pub sets_unknown_bits: bool,
    bytes: Vec<u8>,
}

/// What a nat is used for.
#[derive(Default)]
struct Uses {
    bits: u32,
    is_count: bool,
}

impl<'a> Generator<'a> {
    pub fn new(layout: &'a Layout<'a>, seed: u64) -> Self {
        Self { layout, rng: Rng::with_seed(seed), sets_unknown_bits: true, bytes: Vec::new() }
    }

    /// A boxed value of a combinator without parameters and, for a function, a result of it.
    pub fn boxed(&mut self, id: RecordId) -> (Vec<u8>, Option<Vec<u8>>) {
        let attempt = |_| {
            self.bytes.clear();
            self.word(self.layout[id].combinator.tag);
            let result = self.record(id, &[], 0)?;
            let value = std::mem::take(&mut self.bytes);
            match result {
                Some(result) => self.value(&result, 0).map(|()| (value, Some(self.bytes.clone()))),
                None => Some((value, None)),
            }
        };
        (0..1000).find_map(attempt).expect("some attempt stays shallow")
    }

    fn word(&mut self, word: u32) {
        self.bytes.extend(word.to_le_bytes());
    }

    fn small(&mut self, depth: usize) -> u32 {
        if depth < CALM_DEPTH { self.rng.u32(..4) } else { 0 }
    }

    /// `None` if the value grew too deep. Every nat in `shape` is a constant.
    fn value(&mut self, shape: &Shape, depth: usize) -> Option<()> {
        match shape {
            Shape::Unit => {}
            Shape::Scalar(scalar) => self.scalar(*scalar),
            Shape::Bool { false_tag, true_tag } => {
                let tag = if self.rng.bool() { true_tag } else { false_tag };
                self.word(*tag);
            }
            Shape::Tagged(tag, inner) => {
                self.word(*tag);
                self.value(inner, depth)?;
            }
            Shape::Vector(element) => {
                let count = self.small(depth);
                self.word(count);
                (0..count).try_for_each(|_| self.value(element, depth + 1))?;
            }
            Shape::Tuple(count, element) => {
                (0..constant(*count, &[])).try_for_each(|_| self.value(element, depth + 1))?
            }
            Shape::Maybe { none_tag, some_tag, value } => match self.small(depth) {
                0 => self.word(*none_tag),
                _ => self.value(&Shape::Tagged(*some_tag, value.clone()), depth)?,
            },
            Shape::Dictionary { key, value } => {
                let keys: BTreeSet<u8> = (0..self.small(depth)).map(|_| self.rng.u8(..)).collect();
                self.word(keys.len() as u32);
                for byte in keys {
                    if let Shape::Tagged(tag, _) = **key {
                        self.word(tag);
                    }
                    match key.untagged() {
                        Shape::Scalar(Scalar::String) => self.string(&[byte]),
                        Shape::Scalar(Scalar::Long) => self.bytes.extend(u64::from(byte).to_le_bytes()),
                        _ => self.word(byte.into()),
                    }
                    self.value(value, depth + 1)?;
                }
            }
            Shape::Record(id, arguments) => _ = self.record(*id, arguments, depth)?,
            Shape::Union(id, arguments) => {
                let variant = *self.rng.choice(&self.layout[*id].variants)?;
                if !self.layout[variant].combinator.is_default() {
                    self.word(self.layout[variant].combinator.tag);
                }
                self.record(variant, arguments, depth)?;
            }
            Shape::Param(_) | Shape::Call(_) => unreachable!("records fill these in"),
        }
        Some(())
    }

    /// Gives the shape of a function's result.
    fn record(&mut self, id: RecordId, arguments: &[Argument], depth: usize) -> Option<Option<Shape>> {
        if depth > MAX_DEPTH {
            return None;
        }
        let (record, mut arguments) = (&self.layout[id], arguments.to_vec());
        let mut nats = vec![0; record.fields.len()];
        let close = |shape: &Shape, arguments: &[Argument], nats: &[u32]| {
            shape.substitute(arguments).map(&Shape::Param, &mut |nat| Nat::Const(constant(nat, nats)))
        };
        for (index, field) in record.fields.iter().enumerate() {
            let mask = field.mask.map(|mask| constant(Nat::Var(mask.nat, 0).substitute(&arguments), &nats) >> mask.bit);
            match field.shape {
                _ if mask.is_some_and(|bits| bits & 1 == 0) => {}
                Shape::Scalar(Scalar::Nat) => {
                    let mut uses = Uses::default();
                    self.find_uses(id, NatSource::Field(index), &mut BTreeSet::new(), &mut uses);
                    let allowed = if self.sets_unknown_bits { u32::MAX } else { uses.bits };
                    nats[index] = match uses.is_count || depth >= CALM_DEPTH {
                        true => self.small(depth),
                        false => self.rng.u32(..) & allowed,
                    };
                    self.word(nats[index]);
                }
                Shape::Call(_) => {
                    let function = *self.rng.choice(&self.layout[self.layout.any_function()].variants)?;
                    self.word(self.layout[function].combinator.tag);
                    arguments = vec![Argument::Shape(self.record(function, &[], depth + 1)??)];
                }
                _ => self.value(&close(&field.shape, &arguments, &nats), depth + 1)?,
            }
        }
        Some(record.result.as_ref().map(|result| close(result, &arguments, &nats)))
    }

    fn find_uses(&self, id: RecordId, source: NatSource, seen: &mut BTreeSet<(RecordId, usize)>, uses: &mut Uses) {
        let record = &self.layout[id];
        let is_source = |nat: &Nat| matches!(nat, Nat::Var(own, _) if *own == source);
        for mask in record.fields.iter().filter_map(|field| field.mask).filter(|mask| mask.nat == source) {
            uses.bits |= 1 << mask.bit;
        }
        for shape in record.fields.iter().map(|field| &field.shape).chain(&record.result) {
            shape.walk(&mut |shape| {
                uses.is_count |= matches!(shape, Shape::Tuple(count, _) if is_source(count));
                let Some((node, arguments)) = Node::of(shape) else { return };
                let records = match node {
                    Node::Record(id) => &[id][..],
                    Node::Union(id) => &self.layout[id].variants,
                };
                for (param, argument) in arguments.iter().enumerate() {
                    for &id in records.iter().filter(|_| matches!(argument, Argument::Nat(nat) if is_source(nat))) {
                        if seen.insert((id, param)) {
                            self.find_uses(id, NatSource::Param(param), seen, uses);
                        }
                    }
                }
            });
        }
    }

    fn scalar(&mut self, scalar: Scalar) {
        let is_zero = self.rng.u8(..8) == 0;
        let words = match scalar {
            Scalar::String => {
                let length = if self.rng.u8(..16) == 0 { self.rng.usize(250..260) } else { self.rng.usize(..30) };
                let most = if self.rng.bool() { 127 } else { 255 };
                let string: Vec<_> = (0..length).map(|_| self.rng.u8(..=most)).collect();
                return self.string(&string);
            }
            Scalar::Nat | Scalar::Int | Scalar::Float => 1,
            Scalar::Long | Scalar::Double => 2,
            Scalar::Int128 => 4,
            Scalar::Int256 => 8,
        };
        // JSON has only one NaN, so a bit of each float's exponent is cleared.
        let allowed = if matches!(scalar, Scalar::Float | Scalar::Double) { !(1 << 23) } else { u32::MAX };
        for _ in 0..words {
            let word = if is_zero { 0 } else { self.rng.u32(..) & allowed };
            self.word(word);
        }
    }

    fn string(&mut self, string: &[u8]) {
        match u8::try_from(string.len()) {
            Ok(length @ ..254) => self.bytes.push(length),
            _ => self.word((string.len() as u32) << 8 | 254),
        }
        self.bytes.extend(string);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
    }
}

fn constant(nat: Nat, fields: &[u32]) -> u32 {
    match nat {
        Nat::Const(value) => value,
        Nat::Var(NatSource::Field(index), plus) => fields[index] + plus,
        Nat::Var(NatSource::Param(_), _) => unreachable!("parameters have been substituted"),
    }
}
