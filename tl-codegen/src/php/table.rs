//! The schema as constant arrays, which drive the untyped calls (`prelude/kphp/untyped_rpc.php` in the runtime).
//!
//! | Constant | Holds |
//! |---|---|
//! | `FUNCTIONS` | the index in `ENTRIES` of each function, by name |
//! | `HEADER` | the index of `rpcReqResultExtra` |
//! | `ENTRIES` | a record as `[name, tag or null, fields, result]`; a union as `[name, by name, by tag, default or null]` |
//!
//! A field is `[name, shape, mask nat or null, mask]`, and a shape is a list that starts with its kind. A nat is
//! `[source, addend]`, where the source is null, the index of a parameter, or -1 less the index of a field.

use std::collections::HashMap;

use tine_tl_layout::{Argument, Nat, NatSource, Node, RecordId, Scalar, Shape, UnionId};

use super::HEADER_CONSTRUCTOR;
use super::model::{Model, Reference};
use crate::text::{Code, join};

pub fn write(models: &[Model], code: &mut Code) {
    let (mut entries, mut functions, mut header) = (Vec::new(), Vec::new(), 0);
    for model in models {
        let table = Table::new(model, entries.len());
        for class in &model.classes {
            for arguments in &class.forms {
                let index = entries.len();
                entries.push(match class.node {
                    Node::Union(id) => table.union(id, arguments),
                    Node::Record(id) => {
                        let record = &model.layout[id];
                        if record.result.is_some() {
                            functions.push(format!("'{}' => {index},", record.name));
                        } else if record.name == HEADER_CONSTRUCTOR {
                            header = index;
                        }
                        table.record(id, arguments)
                    }
                });
            }
        }
    }
    code.open("final class TineSchema");
    code.line(format!("const HEADER = {header};"));
    for (name, rows) in [("FUNCTIONS", functions), ("ENTRIES", entries)] {
        code.line(format!("const {name} = ["));
        rows.iter().for_each(|row| code.line(format!("    {row}")));
        code.line("];");
    }
    code.close();
}

struct Table<'a> {
    model: &'a Model<'a>,
    /// The index of each class's first form, by the class's path.
    starts: HashMap<String, usize>,
}

impl<'a> Table<'a> {
    fn new(model: &'a Model<'a>, mut next: usize) -> Self {
        let mut starts = HashMap::new();
        for class in &model.classes {
            starts.insert(class.path(), next);
            next += class.forms.len();
        }
        Self { model, starts }
    }

    fn index(&self, reference: &Reference) -> usize {
        self.starts[&reference.class.path()] + reference.form
    }

    fn record(&self, id: RecordId, arguments: &[Argument]) -> String {
        let record = &self.model.layout[id];
        let shape = |shape| self.shape(&self.model.concrete(shape, arguments));
        let fields = record.fields.iter().map(|field| {
            let (source, mask) = field.mask.map_or(("null".to_owned(), 0), |mask| {
                (nat(Nat::Var(mask.nat, 0).substitute(arguments)), 1_u32 << mask.bit)
            });
            format!("['{}', {}, {source}, {mask}]", field.name, shape(&field.shape))
        });
        let tag = or_null((!record.combinator.is_default()).then_some(record.combinator.tag));
        format!("['{}', {tag}, [{}], {}],", record.name, join(fields, ", "), or_null(record.result.as_ref().map(shape)))
    }

    fn union(&self, id: UnionId, arguments: &[Argument]) -> String {
        let layout = &self.model.layout;
        let index = |id| self.index(&self.model.reference(Node::Record(id), arguments));
        let (variants, default) = (layout[id].variants.iter().copied(), layout.default_variant(id));
        let by_name = variants.clone().map(|id| format!("'{}' => {}", layout[id].name, index(id)));
        let tagged = variants.filter(|&id| Some(id) != default);
        let by_tag = tagged.map(|id| format!("{} => {}", layout[id].combinator.tag, index(id)));
        let (by_name, by_tag) = (join(by_name, ", "), join(by_tag, ", "));
        format!("['{}', [{by_name}], [{by_tag}], {}],", layout[id].name, or_null(default.map(index)))
    }

    /// The numbers are the constants of the runtime's `TineUntyped`.
    fn shape(&self, shape: &Shape) -> String {
        let parts = match shape {
            Shape::Scalar(Scalar::Nat) => "0".to_owned(),
            Shape::Scalar(Scalar::Int) => "1".to_owned(),
            Shape::Scalar(Scalar::Long) => "2".to_owned(),
            Shape::Scalar(Scalar::Float) => "3".to_owned(),
            Shape::Scalar(Scalar::Double) => "4".to_owned(),
            Shape::Scalar(Scalar::String) => "5".to_owned(),
            Shape::Scalar(Scalar::Int128) => "6, 16".to_owned(),
            Shape::Scalar(Scalar::Int256) => "6, 32".to_owned(),
            Shape::Union(id, _) if *id == self.model.layout.any_object() => "6, null".to_owned(),
            Shape::Unit => "7".to_owned(),
            Shape::Bool { false_tag, true_tag } => format!("8, {false_tag}, {true_tag}"),
            Shape::Maybe { none_tag, some_tag, value } => format!("9, {none_tag}, {some_tag}, {}", self.shape(value)),
            Shape::Tagged(tag, inner) => format!("10, {tag}, {}", self.shape(inner)),
            Shape::Vector(element) => self.list(element, None),
            Shape::Tuple(count, element) => self.list(element, Some(nat(*count))),
            Shape::Dictionary { key, value } => format!("12, {}, {}", self.shape(key), self.shape(value)),
            Shape::Param(_) => "16".to_owned(),
            _ => match Node::of(shape).filter(|(node, _)| !self.model.is_any(*node)) {
                Some((node, arguments)) => {
                    let reference = self.model.reference(node, arguments);
                    let kind = if matches!(node, Node::Record(_)) { 13 } else { 14 };
                    let nats = join(reference.nats.iter().copied().map(nat), ", ");
                    format!("{kind}, {}, [{nats}]", self.index(&reference))
                }
                None => format!("15, {}", matches!(shape, Shape::Call(_))),
            },
        };
        format!("[{parts}]")
    }

    fn list(&self, element: &Shape, count: Option<String>) -> String {
        format!("11, {}, {}, {}", self.shape(element), or_null(count), self.model.may_be_empty(element))
    }
}

fn nat(nat: Nat) -> String {
    match nat {
        Nat::Const(value) => format!("[null, {value}]"),
        Nat::Var(NatSource::Param(index), plus) => format!("[{index}, {plus}]"),
        Nat::Var(NatSource::Field(index), plus) => format!("[-{}, {plus}]", index + 1),
    }
}

fn or_null(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "null".to_owned(), |value| value.to_string())
}
