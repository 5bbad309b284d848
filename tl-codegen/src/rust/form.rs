//! The Rust type and the codec of a shape, as seen from one generated item.

use tine_tl_layout::{Argument, Nat, NatSource, Node, RecordId, Scalar, Shape};
use tine_tl_schema::{Param, ParamKind};
use tine_tl_wire::tags;

use super::Generator;
use super::names::{Module, relative_path};
use crate::text::join;

pub const PLAIN: &str = "tl::Plain";

pub struct Form {
    pub ty: String,
    /// An expression.
    pub codec: String,
    pub codec_type: String,
}

impl Form {
    pub fn plain(ty: impl Into<String>) -> Self {
        Self { ty: ty.into(), codec: PLAIN.into(), codec_type: PLAIN.into() }
    }

    /// `tl::<codec>(<arguments><self>)`, for the type `ty` with `_` in the place of this one.
    fn wrap(self, ty: &str, codec: &str, arguments: &str) -> Self {
        Self {
            ty: ty.replace('_', &self.ty),
            codec: format!("tl::{codec}({arguments}{})", self.codec),
            codec_type: format!("tl::{codec}<{}>", self.codec_type),
        }
    }

    pub fn boxed(self) -> Self {
        self.wrap("Box<_>", "Heap", "")
    }

    pub fn nested(self) -> Self {
        self.wrap("_", "Nested", "")
    }
}

/// The parameters of a struct or enum that it really uses. Rust has no place for the others.
pub struct Generics {
    /// For each declared parameter: the names of its type and its codec's type, and its place in the codec struct.
    all: Vec<(String, String, usize)>,
    pub used: Vec<(usize, ParamKind)>,
}

impl Generics {
    pub fn new(generator: &Generator, node: Node, module: &Module, params: &[Param]) -> Self {
        let mut generics = Self { all: Vec::new(), used: Vec::new() };
        for (index, (ty, codec)) in generator.names.generics(module, params).into_iter().enumerate() {
            generics.all.push((ty, codec, generics.used.len()));
            if generator.graph.uses_param(node, index) {
                generics.used.push((index, params[index].kind));
            }
        }
        generics
    }

    /// `<..>` with `item(type, codec type)` for each type parameter, or nothing if there is none.
    pub fn list(&self, item: impl Fn(&str, &str) -> String) -> String {
        let types = self.used.iter().filter(|(_, kind)| *kind == ParamKind::Type);
        angled(types.map(|&(index, _)| item(&self.all[index].0, &self.all[index].1)).collect())
    }

    pub fn types(&self) -> String {
        self.list(|ty, _| ty.to_owned())
    }

    pub fn type_name(&self, param: usize) -> &str {
        &self.all[param].0
    }

    pub fn codec_name(&self, param: usize) -> &str {
        &self.all[param].1
    }
}

/// The place in generated code where shapes are spelled.
pub struct Site<'a> {
    pub generator: &'a Generator<'a>,
    pub module: &'a Module,
    pub generics: &'a Generics,
    /// The record whose fields these are, which decides where to box and where to count depth.
    pub owner: Option<RecordId>,
    /// For each field of the record, the variable that holds its value as a nat.
    pub locals: &'a [String],
    /// What a type parameter stands for in the result of a function with `!X`.
    pub inner_result: Option<&'a Form>,
}

impl Site<'_> {
    pub fn form(&self, shape: &Shape) -> Form {
        self.form_at(shape, true)
    }

    /// `inline` says that the value lies in the owner itself, and not behind a pointer.
    fn form_at(&self, shape: &Shape, inline: bool) -> Form {
        match shape {
            Shape::Scalar(scalar) => Form::plain(scalar_type(*scalar)),
            Shape::Unit => Form::plain("()"),
            Shape::Bool { false_tag: tags::BOOL_FALSE, true_tag: tags::BOOL_TRUE } => Form::plain("bool"),
            Shape::Bool { false_tag, true_tag } => Form {
                ty: "bool".into(),
                codec: format!("tl::RetaggedBool({}, {})", hex(*false_tag), hex(*true_tag)),
                codec_type: "tl::RetaggedBool".into(),
            },
            Shape::Tagged(tag, inner) => self.form_at(inner, inline).wrap("_", "Tagged", &(hex(*tag) + ", ")),
            Shape::Vector(element) => self.form_at(element, false).wrap("Vec<_>", "Vector", ""),
            Shape::Tuple(count, element) => {
                self.form_at(element, false).wrap("Vec<_>", "Tuple", &(self.nat(*count) + ", "))
            }
            Shape::Maybe { none_tag: tags::MAYBE_NONE, some_tag: tags::MAYBE_SOME, value } => {
                self.form_at(value, inline).wrap("Option<_>", "Maybe", "")
            }
            Shape::Maybe { none_tag, some_tag, value } => {
                let tags = format!("{}, {}, ", hex(*none_tag), hex(*some_tag));
                self.form_at(value, inline).wrap("Option<_>", "RetaggedMaybe", &tags)
            }
            Shape::Dictionary { key, value } => {
                let (key, value) = (self.form(key), self.form_at(value, false));
                Form {
                    ty: format!("::std::collections::BTreeMap<{}, {}>", key.ty, value.ty),
                    codec: format!("tl::Dictionary({}, {})", key.codec, value.codec),
                    codec_type: format!("tl::Dictionary<{}, {}>", key.codec_type, value.codec_type),
                }
            }
            Shape::Record(id, arguments) => self.reference(Node::Record(*id), arguments, inline),
            Shape::Union(id, arguments) => self.reference(Node::Union(*id), arguments, inline),
            Shape::Call(param) => Form::plain(self.generics.type_name(*param)),
            Shape::Param(param) => match self.inner_result {
                Some(Form { ty, codec, codec_type }) => {
                    Form { ty: ty.clone(), codec: codec.clone(), codec_type: codec_type.clone() }
                }
                None => {
                    let (ty, codec_type, place) = self.generics.all[*param].clone();
                    Form { ty, codec: format!("self.{place}"), codec_type }
                }
            },
        }
    }

    fn reference(&self, node: Node, arguments: &[Argument], inline: bool) -> Form {
        let graph = &self.generator.graph;
        let needs_box = inline && self.owner.is_some_and(|owner| graph.field_needs_box(owner, node));
        let mut form = self.application(node, arguments, inline && !needs_box);
        if self.owner.is_some_and(|owner| graph.recurses(owner, node)) {
            form = form.nested();
        }
        if needs_box { form.boxed() } else { form }
    }

    pub fn application(&self, node: Node, arguments: &[Argument], inline: bool) -> Form {
        let graph = &self.generator.graph;
        let (mut types, mut codecs, mut codec_types) = (Vec::new(), Vec::new(), Vec::new());
        for (index, argument) in arguments.iter().enumerate().filter(|(index, _)| graph.uses_param(node, *index)) {
            match argument {
                Argument::Nat(nat) => codecs.push(self.nat(*nat)),
                Argument::Shape(shape) => {
                    let form = self.form_at(shape, inline && graph.holds_inline(node, index));
                    types.push(form.ty);
                    codecs.push(form.codec);
                    codec_types.push(form.codec_type);
                }
            }
        }
        let item = self.generator.name(node);
        let ty = self.path(node) + &angled(types);
        if codecs.is_empty() {
            return Form::plain(ty);
        }
        let codec = relative_path(self.module, &item.module, &item.codec);
        Form { ty, codec: format!("{codec}({})", join(codecs, ", ")), codec_type: codec + &angled(codec_types) }
    }

    pub fn path(&self, node: Node) -> String {
        let item = self.generator.name(node);
        relative_path(self.module, &item.module, &item.name)
    }

    pub fn source(&self, source: NatSource) -> String {
        match source {
            NatSource::Param(param) => format!("self.{}", self.generics.all[param].2),
            NatSource::Field(field) => self.locals[field].clone(),
        }
    }

    fn nat(&self, nat: Nat) -> String {
        match nat {
            Nat::Const(value) => value.to_string(),
            Nat::Var(source, 0) => self.source(source),
            Nat::Var(source, plus) => format!("u32::saturating_add({}, {plus})", self.source(source)),
        }
    }
}

fn scalar_type(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Nat => "u32",
        Scalar::Int => "i32",
        Scalar::Long => "i64",
        Scalar::Float => "f32",
        Scalar::Double => "f64",
        Scalar::String => "tl::ByteString",
        Scalar::Int128 => "[u8; 16]",
        Scalar::Int256 => "[u8; 32]",
    }
}

fn angled(items: Vec<String>) -> String {
    if items.is_empty() { String::new() } else { format!("<{}>", join(items, ", ")) }
}

pub fn hex(word: u32) -> String {
    format!("{word:#010x}")
}
