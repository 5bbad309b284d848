//! The resolved schema. Every name is an id or an index, and every check has passed, so consumers need none of their
//! own: arguments match parameters in number and kind, a nat refers to an earlier `#` field or a nat parameter, a bare
//! type has exactly one constructor, and generics have finitely many instances.

use std::ops::Index;

use foldhash::HashMap;
use tine_diagnostics::{Sources, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CombinatorId(pub u32);

impl TypeId {
    /// Ids are dense: this is below `schema.types().len()`.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl CombinatorId {
    /// Ids are dense: this is below `schema.combinators().len()`.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    Vk,
    /// The Telegram API and MTProto.
    Telegram,
    /// TDLib's `td_api.tl`.
    Td,
    Ton,
}

/// A checked schema. Index it with a [`TypeId`] or a [`CombinatorId`].
///
/// The base types that the files do not declare come last, marked `built_in`.
#[derive(Clone, Debug)]
pub struct Schema {
    pub(crate) dialect: Dialect,
    pub(crate) dialect_is_certain: bool,
    pub(crate) types: Vec<Type>,
    pub(crate) combinators: Vec<Combinator>,
    pub(crate) types_by_name: HashMap<String, TypeId>,
    pub(crate) combinators_by_name: HashMap<String, CombinatorId>,
    pub(crate) combinators_by_tag: HashMap<u32, CombinatorId>,
    pub(crate) sources: Sources,
}

impl Schema {
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// Those without constructors, then the others in the order of their first constructors.
    pub fn types(&self) -> impl ExactSizeIterator<Item = (TypeId, &Type)> + Clone {
        self.types.iter().enumerate().map(|(index, ty)| (TypeId(index as u32), ty))
    }

    /// Constructors and functions, in schema order.
    pub fn combinators(&self) -> impl ExactSizeIterator<Item = (CombinatorId, &Combinator)> + Clone {
        self.combinators.iter().enumerate().map(|(index, combinator)| (CombinatorId(index as u32), combinator))
    }

    pub fn functions(&self) -> impl Iterator<Item = (CombinatorId, &Combinator)> + Clone {
        self.combinators().filter(|(_, combinator)| combinator.is_function())
    }

    pub fn type_named(&self, name: &str) -> Option<TypeId> {
        self.types_by_name.get(name).copied()
    }

    pub fn combinator_named(&self, name: &str) -> Option<CombinatorId> {
        self.combinators_by_name.get(name).copied()
    }

    /// Tags are unique, except that TDLib's function `fPrefix` shares the tag of `f`. This finds `f`.
    pub fn combinator_tagged(&self, tag: u32) -> Option<CombinatorId> {
        self.combinators_by_tag.get(&tag).copied()
    }

    /// Whether the dialect was given or shown by evidence. If not, no tag depends on it.
    pub fn dialect_is_certain(&self) -> bool {
        self.dialect_is_certain
    }

    /// The texts that the spans point into.
    pub fn sources(&self) -> &Sources {
        &self.sources
    }
}

impl Index<TypeId> for Schema {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.types[id.index()]
    }
}

impl Index<CombinatorId> for Schema {
    type Output = Combinator;

    fn index(&self, id: CombinatorId) -> &Combinator {
        &self.combinators[id.index()]
    }
}

/// Splits `a.b.name` into `a.b` and `name`. The namespace may be empty.
pub fn split_name(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or(("", name))
}

#[derive(Clone, Debug)]
pub struct Type {
    /// With its namespace: `shop.Item`.
    pub name: String,
    pub params: Vec<Param>,
    /// In schema order. Empty only for `Empty False;`.
    pub constructors: Vec<CombinatorId>,
    pub kind: TypeKind,
    /// From `//@class`; otherwise empty, and the constructors have the comments.
    pub doc: String,
    /// Supplied by Tine because the files do not declare it.
    pub built_in: bool,
    pub span: Span,
}

/// What a type is, judged by its name and its shape. Apart from `Primitive`, this only helps to choose a
/// representation: the constructors describe the bytes in full.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    /// Has one constructor, which gives the tag of the boxed form and has no fields, whatever the files declare.
    Primitive(Primitive),
    /// `vector {t:Type} # [t]`.
    Vector,
    /// `tuple {t:Type} {n:#} [t]`.
    Tuple,
    /// `true = True`.
    True,
    Bool {
        false_constructor: CombinatorId,
        true_constructor: CombinatorId,
    },
    /// One type parameter; `some` has one field, of that type.
    Maybe {
        none: CombinatorId,
        some: CombinatorId,
    },
    /// On the wire, a count and then that many bare values of `entry`. `entry` is a struct of two unmasked fields, key
    /// and value, and takes this type's arguments unchanged.
    Dictionary {
        entry: TypeId,
    },
    /// Any other type with one constructor.
    Struct,
    /// Any other type with several constructors, or none.
    Union,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    /// Also `int32` outside the VK dialect.
    Int,
    /// Also `int64` outside the VK dialect.
    Long,
    /// A `long` that fits a double.
    Int53,
    Float,
    Double,
    String,
    Bytes,
    Int128,
    Int256,
    /// TON: any boxed constructor. `object` and `Object` are the same bytes, with no tag of their own.
    Object,
    /// TON: any boxed function call. `function` and `Function` are the same bytes, with no tag of their own.
    Function,
}

/// A constructor or a function.
#[derive(Clone, Debug)]
pub struct Combinator {
    /// With its namespace: `shop.getItem`.
    pub name: String,
    pub tag: u32,
    pub tag_is_explicit: bool,
    /// The tag that the text gives, which is `tag` unless that is explicit.
    pub computed_tag: u32,
    pub kind: CombinatorKind,
    /// A constructor has its type's parameters, at the same indexes, and then possibly one that only `!X` uses.
    /// A function has at most the one for `!X`.
    pub params: Vec<Param>,
    pub fields: Vec<Field>,
    /// Without the `@`.
    pub annotations: Vec<String>,
    /// Lines joined by `\n`, without the `//`. May be empty.
    pub doc: String,
    /// Supplied by Tine because the files do not declare it.
    pub built_in: bool,
    /// Of the name.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum CombinatorKind {
    Constructor(TypeId),
    /// The result is boxed, or the parameter of `!X`. It may refer to the function's `#` fields.
    Function {
        result: TypeExpr,
    },
}

impl Combinator {
    pub fn is_function(&self) -> bool {
        matches!(self.kind, CombinatorKind::Function { .. })
    }

    /// The type of a constructor.
    pub fn constructs(&self) -> Option<TypeId> {
        match self.kind {
            CombinatorKind::Constructor(ty) => Some(ty),
            CombinatorKind::Function { .. } => None,
        }
    }

    /// The result of a function.
    pub fn result(&self) -> Option<&TypeExpr> {
        match &self.kind {
            CombinatorKind::Constructor(_) => None,
            CombinatorKind::Function { result } => Some(result),
        }
    }

    /// Whether this is `_`, which is written without a tag and read when the next word is no other constructor's tag.
    pub fn is_default(&self) -> bool {
        self.name == "_"
    }

    /// The only field, if it is unnamed and unmasked.
    pub fn alias(&self) -> Option<&TypeExpr> {
        match &self.fields[..] {
            [Field { name: None, mask: None, ty, .. }] => Some(ty),
            _ => None,
        }
    }

    pub fn has_annotation(&self, name: &str) -> bool {
        self.annotations.iter().any(|annotation| annotation == name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    pub name: String,
    pub kind: ParamKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ParamKind {
    Type,
    Nat,
}

#[derive(Clone, Debug)]
pub struct Field {
    /// `None` for the only field of an alias or a repetition, for `#` directly before a repetition that it counts,
    /// and for a repetition that is, but for its count, the only field.
    pub name: Option<String>,
    pub mask: Option<Mask>,
    pub ty: TypeExpr,
    /// Lines joined by `\n`, without the `//`. May be empty.
    pub doc: String,
    pub span: Span,
}

/// `nat.bit?`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mask {
    pub nat: NatVar,
    /// 0 to 31.
    pub bit: u8,
}

#[derive(Clone, Debug)]
pub enum TypeExpr {
    /// `#`
    Nat,
    /// `int`, `Point`, `%(Vector t)`. A reference by constructor name is its type, bare.
    Apply { ty: TypeId, bare: bool, args: Vec<Arg> },
    /// A type parameter, as an index into [`Combinator::params`]. The argument brings its own bareness.
    Param(usize),
    /// `count*[ fields ]`. An implicit count is filled in. Usually there is one unnamed field.
    Repeat { count: NatExpr, fields: Vec<Field> },
    /// `!X`: a boxed call of any function, whose result type is this parameter. Only as the whole type of an unmasked
    /// field outside repetitions.
    Call(usize),
}

#[derive(Clone, Debug)]
pub enum Arg {
    /// Never a `Repeat` or a `Call`.
    Type(TypeExpr),
    Nat(NatExpr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NatExpr {
    Const(u32),
    /// `n`, or the legacy `n+1`.
    Var {
        var: NatVar,
        plus: u32,
    },
}

/// Where the value of a nat comes from. A masked `#` field that is absent counts as 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum NatVar {
    /// An index into [`Combinator::params`].
    Param(usize),
    /// An earlier `#` field. Depth 0 is [`Combinator::fields`], depth 1 the fields of the outermost enclosing
    /// repetition, and so on.
    Field { depth: usize, index: usize },
}
