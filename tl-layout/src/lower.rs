//! From a schema to its layout.

use tine_tl_schema::{
    Arg, Combinator, Field, NatExpr, NatVar, Param, ParamKind, Primitive, Schema, TypeExpr, TypeId, TypeKind,
};

use crate::{Argument, Layout, Mask, Nat, NatSource, Record, RecordId, Scalar, Shape, Slot, Union, UnionId};

pub(crate) fn layout(schema: &Schema) -> Layout<'_> {
    let mut lowering = Lowering { schema, items: Vec::new() };
    let mut records: Vec<_> = schema.combinators().map(|(_, combinator)| lowering.combinator(combinator)).collect();

    let mut unions: Vec<_> = schema
        .types()
        .map(|(_, ty)| {
            let variants = ty.constructors.iter().map(|&id| id.into()).collect();
            Union { name: &ty.name, doc: &ty.doc, params: &ty.params, variants }
        })
        .collect();
    let is_object = |combinator: &Combinator| {
        let Some(ty) = combinator.constructs().map(|id| &schema[id]) else { return false };
        ty.params.is_empty() && !matches!(ty.kind, TypeKind::Primitive(Primitive::Object | Primitive::Function))
    };
    let any = |name, doc, belongs: &dyn Fn(&Combinator) -> bool| {
        let members = schema.combinators().filter(|(_, combinator)| belongs(combinator));
        let members = members.filter(|(id, combinator)| schema.combinator_tagged(combinator.tag) == Some(*id));
        Union { name, doc, params: &[], variants: members.map(|(id, _)| id.into()).collect() }
    };
    unions.push(any("AnyObject", "Any boxed object.", &is_object));
    unions.push(any("AnyFunction", "A call of any function.", &Combinator::is_function));

    records.append(&mut lowering.items);
    Layout { schema, records, unions }
}

pub(crate) fn any_of(schema: &Schema, primitive: Primitive) -> UnionId {
    UnionId(schema.types().len() + usize::from(primitive == Primitive::Function))
}

pub(crate) fn closed_shape(schema: &Schema, expr: &TypeExpr) -> Shape {
    shape(schema, expr, &Scope::default())
}

/// Where the `#` fields that are visible in one record have ended up.
#[derive(Default)]
struct Scope {
    fields: Vec<(NatVar, NatSource)>,
}

impl Scope {
    fn source(&self, var: NatVar) -> NatSource {
        match var {
            NatVar::Param(index) => NatSource::Param(index),
            field => self.fields.iter().find(|(known, _)| *known == field).expect("a nat is an earlier field").1,
        }
    }

    fn nat(&self, expr: NatExpr) -> Nat {
        match expr {
            NatExpr::Const(value) => Nat::Const(value),
            NatExpr::Var { var, plus } => Nat::Var(self.source(var), plus),
        }
    }
}

struct Lowering<'s> {
    schema: &'s Schema,
    items: Vec<Record<'s>>,
}

impl<'s> Lowering<'s> {
    fn combinator(&mut self, combinator: &'s Combinator) -> Record<'s> {
        let ty = combinator.constructs().map(|id| &self.schema[id]);
        let mut record = Record {
            name: combinator.name.clone(),
            combinator,
            is_item: false,
            params: ty.map_or(&combinator.params, |ty| &ty.params).clone(),
            fields: Vec::new(),
            result: None,
        };
        let mut scope = Scope::default();
        if let Some(TypeKind::Primitive(kind)) = ty.map(|ty| ty.kind) {
            let shape = primitive(self.schema, kind);
            record.fields.push(Slot { name: "arg0".into(), is_named: false, mask: None, shape, doc: "" });
        }
        self.add_fields(&mut record, &combinator.fields, 0, &mut scope);
        record.result = combinator.result().map(|result| shape(self.schema, result, &scope));
        record
    }

    fn add_fields(&mut self, record: &mut Record<'s>, fields: &'s [Field], depth: usize, scope: &mut Scope) {
        let mut follows_its_count = false;
        for (position, field) in fields.iter().enumerate() {
            let var = NatVar::Field { depth, index: position };
            if fields.get(position + 1).is_some_and(|next| is_unnamed_count(field, var, next)) {
                follows_its_count = true;
                continue;
            }
            let shape = match &field.ty {
                TypeExpr::Repeat { fields, .. } if std::mem::take(&mut follows_its_count) => {
                    Shape::Vector(Box::new(self.item(record, position, fields, depth + 1, scope)))
                }
                TypeExpr::Call(param) if record.combinator.is_function() => Shape::Call(*param),
                expr => self.field_shape(record, position, expr, depth, scope),
            };
            if shape == Shape::Scalar(Scalar::Nat) {
                scope.fields.push((var, NatSource::Field(record.fields.len())));
            }
            record.fields.push(Slot {
                name: field.name.clone().unwrap_or_else(|| format!("arg{position}")),
                is_named: field.name.is_some(),
                mask: field.mask.map(|mask| Mask { nat: scope.source(mask.nat), bit: mask.bit }),
                shape,
                doc: &field.doc,
            });
        }
    }

    fn field_shape(
        &mut self,
        parent: &Record<'s>,
        position: usize,
        expr: &'s TypeExpr,
        depth: usize,
        scope: &Scope,
    ) -> Shape {
        match expr {
            TypeExpr::Repeat { count, fields } => {
                Shape::Tuple(scope.nat(*count), Box::new(self.item(parent, position, fields, depth + 1, scope)))
            }
            expr => shape(self.schema, expr, scope),
        }
    }

    /// The element of a repetition. Several fields become a record, which takes all it can see as parameters.
    fn item(
        &mut self,
        parent: &Record<'s>,
        position: usize,
        fields: &'s [Field],
        depth: usize,
        outer: &Scope,
    ) -> Shape {
        if let [Field { name: None, mask: None, ty, .. }] = fields {
            return self.field_shape(parent, position, ty, depth, outer);
        }
        let mut params = parent.params.clone();
        let mut arguments = Argument::passing_on(&params);
        let mut scope = Scope::default();
        for &(var, source) in &outer.fields {
            if let NatSource::Field(index) = source {
                scope.fields.push((var, NatSource::Param(params.len())));
                params.push(Param { name: parent.fields[index].name.clone(), kind: ParamKind::Nat });
                arguments.push(Argument::Nat(Nat::Var(source, 0)));
            } else {
                scope.fields.push((var, source));
            }
        }
        let name = format!("{}_arg{position}_item", parent.name);
        let mut item =
            Record { name, combinator: parent.combinator, is_item: true, params, fields: Vec::new(), result: None };
        self.add_fields(&mut item, fields, depth, &mut scope);
        self.items.push(item);
        Shape::Record(RecordId(self.schema.combinators().len() + self.items.len() - 1), arguments)
    }
}

fn is_unnamed_count(field: &Field, var: NatVar, next: &Field) -> bool {
    let counts_next = matches!(next.ty, TypeExpr::Repeat { count, .. } if count == NatExpr::Var { var, plus: 0 });
    counts_next && field.name.is_none() && field.mask.is_none() && next.mask.is_none()
}

fn shape(schema: &Schema, expr: &TypeExpr, scope: &Scope) -> Shape {
    match expr {
        TypeExpr::Nat => Shape::Scalar(Scalar::Nat),
        TypeExpr::Param(index) => Shape::Param(*index),
        TypeExpr::Call(_) => primitive(schema, Primitive::Function),
        TypeExpr::Repeat { .. } => unreachable!("a repetition is only ever the whole type of a field"),
        TypeExpr::Apply { ty, bare, args } => {
            let argument = |arg: &Arg| match arg {
                Arg::Type(expr) => Argument::Shape(shape(schema, expr, scope)),
                Arg::Nat(expr) => Argument::Nat(scope.nat(*expr)),
            };
            apply(schema, *ty, *bare, args.iter().map(argument).collect())
        }
    }
}

fn apply(schema: &Schema, id: TypeId, bare: bool, arguments: Vec<Argument>) -> Shape {
    let ty = &schema[id];
    let boxed = |shape: &Shape| Box::new(shape.clone());
    let body = match (ty.kind, &arguments[..]) {
        (TypeKind::Union, _) => return Shape::Union(id.into(), arguments),
        (TypeKind::Primitive(kind @ (Primitive::Object | Primitive::Function)), _) => return primitive(schema, kind),
        (TypeKind::Bool { false_constructor, true_constructor }, _) => {
            return Shape::Bool { false_tag: schema[false_constructor].tag, true_tag: schema[true_constructor].tag };
        }
        (TypeKind::Maybe { none, some }, [Argument::Shape(value)]) => {
            return Shape::Maybe { none_tag: schema[none].tag, some_tag: schema[some].tag, value: boxed(value) };
        }
        (TypeKind::Primitive(kind), _) => primitive(schema, kind),
        (TypeKind::True, _) => Shape::Unit,
        (TypeKind::Vector, [Argument::Shape(element)]) => Shape::Vector(boxed(element)),
        (TypeKind::Tuple, [Argument::Shape(element), Argument::Nat(count)]) => Shape::Tuple(*count, boxed(element)),
        (TypeKind::Dictionary { entry }, _) => dictionary(schema, entry, &arguments)
            .unwrap_or_else(|| Shape::Vector(Box::new(apply(schema, entry, true, arguments)))),
        _ => Shape::Record(ty.constructors[0].into(), arguments),
    };
    let constructor = &schema[ty.constructors[0]];
    if bare || constructor.is_default() { body } else { Shape::Tagged(constructor.tag, Box::new(body)) }
}

/// `None` if the keys are not integers or strings, which every target can index by.
fn dictionary(schema: &Schema, entry: TypeId, arguments: &[Argument]) -> Option<Shape> {
    let part = |field: &Field| match &field.ty {
        TypeExpr::Param(index) => match &arguments[*index] {
            Argument::Shape(shape) => Some(shape.clone()),
            Argument::Nat(_) => None,
        },
        TypeExpr::Apply { args, .. } if args.is_empty() => Some(closed_shape(schema, &field.ty)),
        _ => None,
    };
    let [key, value] = &schema[schema[entry].constructors[0]].fields[..] else { return None };
    let (key, value) = (Box::new(part(key)?), Box::new(part(value)?));
    matches!(key.untagged(), Shape::Scalar(Scalar::Nat | Scalar::Int | Scalar::Long | Scalar::String))
        .then_some(Shape::Dictionary { key, value })
}

fn primitive(schema: &Schema, primitive: Primitive) -> Shape {
    Shape::Scalar(match primitive {
        Primitive::Int => Scalar::Int,
        Primitive::Long | Primitive::Int53 => Scalar::Long,
        Primitive::Float => Scalar::Float,
        Primitive::Double => Scalar::Double,
        Primitive::String | Primitive::Bytes => Scalar::String,
        Primitive::Int128 => Scalar::Int128,
        Primitive::Int256 => Scalar::Int256,
        Primitive::Object | Primitive::Function => return Shape::Union(any_of(schema, primitive), Vec::new()),
    })
}
