//! What the bytes of each TL type look like. The Rust generator, the PHP generator and the run-time codec all work
//! from this, so they cannot disagree.
//!
//! Compared with a [`Schema`], boxing is explicit, base types have become [`Shape`]s of their own, an unnamed count has
//! merged with its array, and a repetition of several fields has become a [`Record`].

mod lower;

use std::ops::Index;

use tine_tl_schema::{Combinator, CombinatorId, Param, ParamKind, Primitive, Schema, TypeExpr, TypeId};

pub struct Layout<'s> {
    schema: &'s Schema,
    /// One for each combinator, at the same index, and then the items of repetitions.
    records: Vec<Record<'s>>,
    /// One for each type, at the same index, and then "any object" and "any function".
    unions: Vec<Union<'s>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RecordId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UnionId(pub usize);

impl From<CombinatorId> for RecordId {
    fn from(id: CombinatorId) -> Self {
        Self(id.index())
    }
}

impl From<TypeId> for UnionId {
    fn from(id: TypeId) -> Self {
        Self(id.index())
    }
}

/// What a shape can refer to by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Record(RecordId),
    Union(UnionId),
}

impl Node {
    pub fn of(shape: &Shape) -> Option<(Node, &[Argument])> {
        match shape {
            Shape::Record(id, arguments) => Some((Node::Record(*id), arguments)),
            Shape::Union(id, arguments) => Some((Node::Union(*id), arguments)),
            _ => None,
        }
    }
}

/// Fields in a row: a constructor, the arguments of a function, or one item of a repetition.
#[derive(Clone, Debug)]
pub struct Record<'s> {
    /// The combinator's name; for an item, `<combinator>_arg<position>_item`.
    pub name: String,
    /// For an item, the combinator that it is in.
    pub combinator: &'s Combinator,
    pub is_item: bool,
    pub params: Vec<Param>,
    pub fields: Vec<Slot<'s>>,
    /// Only for a function.
    pub result: Option<Shape>,
}

impl Record<'_> {
    /// The only field, if it is unnamed and unmasked.
    pub fn alias(&self) -> Option<&Shape> {
        match &self.fields[..] {
            [Slot { is_named: false, mask: None, shape, .. }] => Some(shape),
            _ => None,
        }
    }

    /// The fields under the mask in the field at `index`, each with its index and bit.
    pub fn masked_by(&self, index: usize) -> impl Iterator<Item = (usize, u8)> + Clone {
        self.fields.iter().enumerate().filter_map(move |(position, field)| match field.mask {
            Some(Mask { nat: NatSource::Field(mask), bit }) if mask == index => Some((position, bit)),
            _ => None,
        })
    }

    /// The field `query:!X` of a function.
    pub fn call_field(&self) -> Option<usize> {
        self.fields.iter().position(|field| matches!(field.shape, Shape::Call(_)))
    }
}

/// A field of a [`Record`].
#[derive(Clone, Debug)]
pub struct Slot<'s> {
    /// `arg<position>` if the schema gives none.
    pub name: String,
    pub is_named: bool,
    pub mask: Option<Mask>,
    pub shape: Shape,
    pub doc: &'s str,
}

impl Slot<'_> {
    /// Whether this is `mask.bit?true`, which carries nothing but its presence.
    pub fn is_flag(&self) -> bool {
        self.mask.is_some() && *self.shape.untagged() == Shape::Unit
    }
}

/// Records told apart by their tags.
#[derive(Clone, Debug)]
pub struct Union<'s> {
    pub name: &'s str,
    pub doc: &'s str,
    pub params: &'s [Param],
    /// In schema order. Each takes the union's arguments unchanged.
    pub variants: Vec<RecordId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Scalar(Scalar),
    /// `true`: no bytes.
    Unit,
    Bool {
        false_tag: u32,
        true_tag: u32,
    },
    /// The boxed form of a type with one constructor.
    Tagged(u32, Box<Shape>),
    Vector(Box<Shape>),
    Tuple(Nat, Box<Shape>),
    Maybe {
        none_tag: u32,
        some_tag: u32,
        value: Box<Shape>,
    },
    /// A vector of pairs. The key is an integer or a string, perhaps tagged.
    Dictionary {
        key: Box<Shape>,
        value: Box<Shape>,
    },
    Record(RecordId, Vec<Argument>),
    Union(UnionId, Vec<Argument>),
    /// A type parameter of the record. In a function's result, the result of its [`Call`](Self::Call).
    Param(usize),
    /// `!X` in a function.
    Call(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Nat,
    Int,
    Long,
    Float,
    Double,
    String,
    Int128,
    Int256,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    Shape(Shape),
    Nat(Nat),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Nat {
    Const(u32),
    /// The source's value plus a constant, which is 0 except in the legacy `n+1`.
    Var(NatSource, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NatSource {
    Param(usize),
    /// An earlier `#` field of the record; 0 if it is masked and absent.
    Field(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mask {
    pub nat: NatSource,
    pub bit: u8,
}

impl Shape {
    pub fn untagged(&self) -> &Shape {
        match self {
            Self::Tagged(_, inner) => inner.untagged(),
            shape => shape,
        }
    }

    /// Calls `visit` for this shape and for each within it, outermost first. It does not enter records.
    pub fn walk(&self, visit: &mut impl FnMut(&Shape)) {
        visit(self);
        match self {
            Self::Tagged(_, inner) | Self::Vector(inner) | Self::Tuple(_, inner) => inner.walk(visit),
            Self::Maybe { value, .. } | Self::Dictionary { value, .. } => value.walk(visit),
            Self::Record(_, arguments) | Self::Union(_, arguments) => {
                arguments.iter().filter_map(Argument::shape).for_each(|shape| shape.walk(visit));
            }
            _ => {}
        }
    }

    /// The shapes directly within this one.
    pub fn parts_mut(&mut self) -> Vec<&mut Shape> {
        match self {
            Self::Tagged(_, inner) | Self::Vector(inner) | Self::Tuple(_, inner) => vec![inner],
            Self::Maybe { value, .. } | Self::Dictionary { value, .. } => vec![value],
            Self::Record(_, arguments) | Self::Union(_, arguments) => arguments
                .iter_mut()
                .filter_map(|argument| if let Argument::Shape(shape) = argument { Some(shape) } else { None })
                .collect(),
            _ => Vec::new(),
        }
    }

    /// A copy with `arguments` in the place of the parameters.
    pub fn substitute(&self, arguments: &[Argument]) -> Shape {
        let param = |index: usize| arguments[index].shape().expect("a type parameter is given a type").clone();
        self.map(&param, &mut |nat| nat.substitute(arguments))
    }

    /// A copy in which `param` has replaced each type parameter and `nat` each nat, from left to right.
    pub fn map(&self, param: &impl Fn(usize) -> Shape, nat: &mut impl FnMut(Nat) -> Nat) -> Shape {
        match self {
            Self::Param(index) => param(*index),
            Self::Tagged(tag, inner) => Self::Tagged(*tag, Box::new(inner.map(param, nat))),
            Self::Vector(inner) => Self::Vector(Box::new(inner.map(param, nat))),
            Self::Tuple(count, inner) => Self::Tuple(nat(*count), Box::new(inner.map(param, nat))),
            Self::Maybe { none_tag, some_tag, value } => {
                Self::Maybe { none_tag: *none_tag, some_tag: *some_tag, value: Box::new(value.map(param, nat)) }
            }
            Self::Dictionary { key, value } => {
                Self::Dictionary { key: key.clone(), value: Box::new(value.map(param, nat)) }
            }
            Self::Record(id, arguments) => Self::Record(*id, arguments.iter().map(|a| a.map(param, nat)).collect()),
            Self::Union(id, arguments) => Self::Union(*id, arguments.iter().map(|a| a.map(param, nat)).collect()),
            Self::Scalar(_) | Self::Unit | Self::Bool { .. } | Self::Call(_) => self.clone(),
        }
    }
}

impl Nat {
    /// See [`Shape::substitute`].
    pub fn substitute(self, arguments: &[Argument]) -> Nat {
        let Self::Var(NatSource::Param(index), plus) = self else { return self };
        match arguments[index] {
            Argument::Nat(Self::Const(value)) => Self::Const(value.saturating_add(plus)),
            Argument::Nat(Self::Var(source, more)) => Self::Var(source, more.saturating_add(plus)),
            Argument::Shape(_) => unreachable!("a nat parameter is given a nat"),
        }
    }
}

impl Argument {
    pub fn shape(&self) -> Option<&Shape> {
        if let Self::Shape(shape) = self { Some(shape) } else { None }
    }

    /// The arguments that hand each of `params` on unchanged.
    pub fn passing_on(params: &[Param]) -> Vec<Argument> {
        let argument = |(index, param): (usize, &Param)| match param.kind {
            ParamKind::Type => Self::Shape(Shape::Param(index)),
            ParamKind::Nat => Self::Nat(Nat::Var(NatSource::Param(index), 0)),
        };
        params.iter().enumerate().map(argument).collect()
    }

    /// See [`Shape::map`].
    pub fn map(&self, param: &impl Fn(usize) -> Shape, nat: &mut impl FnMut(Nat) -> Nat) -> Argument {
        match self {
            Self::Shape(shape) => Self::Shape(shape.map(param, nat)),
            Self::Nat(value) => Self::Nat(nat(*value)),
        }
    }
}

impl<'s> Layout<'s> {
    pub fn new(schema: &'s Schema) -> Self {
        lower::layout(schema)
    }

    pub fn schema(&self) -> &'s Schema {
        self.schema
    }

    pub fn records(&self) -> impl ExactSizeIterator<Item = (RecordId, &Record<'s>)> + Clone {
        self.records.iter().enumerate().map(|(index, record)| (RecordId(index), record))
    }

    /// There is one for every type, though shapes refer only to those with several constructors or none.
    pub fn unions(&self) -> impl ExactSizeIterator<Item = (UnionId, &Union<'s>)> + Clone {
        self.unions.iter().enumerate().map(|(index, union)| (UnionId(index), union))
    }

    /// The union of all constructors without parameters: TON's `Object`.
    pub fn any_object(&self) -> UnionId {
        lower::any_of(self.schema, Primitive::Object)
    }

    /// The union of all functions: TON's `Function`, and `!X` in a constructor.
    pub fn any_function(&self) -> UnionId {
        lower::any_of(self.schema, Primitive::Function)
    }

    pub fn variant_tagged(&self, union: UnionId, tag: u32) -> Option<RecordId> {
        let id = self.schema.combinator_tagged(tag).filter(|&id| !self.schema[id].is_default())?;
        self.variant(union, id)
    }

    pub fn variant_named(&self, union: UnionId, name: &str) -> Option<RecordId> {
        match name {
            "_" => self.default_variant(union),
            name => self.variant(union, self.schema.combinator_named(name)?),
        }
    }

    /// The constructor `_`, which has no tag.
    pub fn default_variant(&self, union: UnionId) -> Option<RecordId> {
        self[union].variants.iter().copied().find(|&id| self[id].combinator.is_default())
    }

    fn variant(&self, union: UnionId, id: CombinatorId) -> Option<RecordId> {
        self[union].variants.binary_search(&id.into()).is_ok().then(|| id.into())
    }

    /// The shape of a type expression that stands outside any combinator, such as `Vector int`.
    pub fn shape_of(&self, expr: &TypeExpr) -> Shape {
        lower::closed_shape(self.schema, expr)
    }
}

impl<'s> Index<RecordId> for Layout<'s> {
    type Output = Record<'s>;

    fn index(&self, id: RecordId) -> &Record<'s> {
        &self.records[id.0]
    }
}

impl<'s> Index<UnionId> for Layout<'s> {
    type Output = Union<'s>;

    fn index(&self, id: UnionId) -> &Union<'s> {
        &self.unions[id.0]
    }
}
