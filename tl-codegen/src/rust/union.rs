//! The enum of a type with several constructors, with its reading and writing.

use tine_tl_layout::{Argument, Node, Record, RecordId, UnionId};

use super::form::{Form, Generics, PLAIN, Site, hex};
use super::names::variant_names;
use super::{CodecImpl, Generator, write_doc};
use crate::text::{Code, join};

struct Variant<'a> {
    id: RecordId,
    record: &'a Record<'a>,
    name: String,
    /// `None` for a unit variant.
    payload: Option<Form>,
    is_boxed: bool,
}

pub fn write(generator: &Generator, id: UnionId, code: &mut Code) {
    let Generator { layout, graph, .. } = generator;
    let union = &layout[id];
    let item = generator.name(Node::Union(id));
    if union.variants.is_empty() {
        return write_empty(union.name, &item.name, code);
    }
    let generics = Generics::new(generator, Node::Union(id), &item.module, union.params);
    let site =
        Site { generator, module: &item.module, generics: &generics, owner: None, locals: &[], inner_result: None };
    let arguments = Argument::passing_on(union.params);
    let variants: Vec<_> = std::iter::zip(&union.variants, variant_names(layout, id))
        .map(|(&variant, name)| {
            let record = &layout[variant];
            let payload = (!record.fields.is_empty() || record.result.is_some()).then(|| match record.call_field() {
                Some(_) => Form::plain(format!("{}<{}>", site.path(Node::Record(variant)), item.name)).nested(),
                None => site.application(Node::Record(variant), &arguments, false),
            });
            Variant { id: variant, record, name, payload, is_boxed: graph.variant_is_boxed(id, variant) }
        })
        .collect();
    let default = graph.default_variant(id);
    let default = variants.iter().find(|variant| Some(variant.id) == default).expect("infinite types were refused");

    declaration(generator, id, &generics, &variants, default, code);
    let codec = CodecImpl::new(item, &generics, union.params, false);
    codec.open(code);
    code.open(codec.read_signature(false));
    read(union.name, &codec, &variants, graph.default_allocates(Node::Union(id)), code);
    code.close();
    code.gap();
    code.open(codec.write_signature(false));
    code.open(format!("match {}", codec.value()));
    variants.iter().for_each(|variant| write_variant(codec.type_name(), variant, code));
    code.close();
    code.close();
    code.close();
}

/// Schemas put such a type under a mask to reserve the bit. A struct stands for it, because every value needs a default.
fn write_empty(tl_name: &str, name: &str, code: &mut Code) {
    code.gap();
    code.line(format!("/// `{tl_name}` has no constructor, so it can be neither read nor written."));
    code.line("#[derive(Clone, Debug, Default, PartialEq)]");
    code.line(format!("pub struct {name};"));
    code.gap();
    code.open(format!("impl tl::Value for {name}"));
    code.open("fn fill(&mut self, reader: &mut tl::Reader<'_>)");
    write_rejection(tl_name, code);
    code.close();
    code.gap();
    code.block("fn write_to(&self, writer: &mut tl::Writer)", "writer.fail(tl::EncodeErrorKind::NoConstructor);");
    code.close();
}

fn write_rejection(tl_name: &str, code: &mut Code) {
    code.line("let tag = reader.nat();");
    code.line(format!("reader.unknown_tag({tl_name:?}, tag);"));
}

fn declaration(
    generator: &Generator,
    id: UnionId,
    generics: &Generics,
    variants: &[Variant],
    default: &Variant,
    code: &mut Code,
) {
    let union = &generator.layout[id];
    let types = generics.types();
    let name = format!("{}{types}", generator.name(Node::Union(id)).name);
    code.gap();
    write_doc(code, union.doc, &format!("`{}`", union.name));
    code.line(match &default.payload {
        _ if variants.iter().all(|variant| variant.payload.is_none()) => {
            "#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]"
        }
        None => "#[derive(Clone, Debug, Default, PartialEq)]",
        Some(_) => "#[derive(Clone, Debug, PartialEq)]",
    });
    code.open(format!("pub enum {name}"));
    for variant in variants {
        let Variant { name, record, .. } = variant;
        match &variant.payload {
            Some(Form { ty, .. }) if variant.is_boxed => code.line(format!("{name}(Box<{ty}>),")),
            Some(Form { ty, .. }) => code.line(format!("{name}({ty}),")),
            None => {
                write_doc(code, &record.combinator.doc, &format!("`{}#{:08x}`", record.name, record.combinator.tag));
                if variant.id == default.id {
                    code.line("#[default]");
                }
                code.line(format!("{name},"));
            }
        }
    }
    code.close();

    if default.payload.is_some() {
        code.gap();
        code.open(format!("impl{} Default for {name}", generics.list(|ty, _| format!("{ty}: Default"))));
        code.line("#[inline]");
        code.block("fn default() -> Self", format!("Self::{}(Default::default())", default.name));
        code.close();
    }
    for variant in variants {
        let Some(Form { ty, .. }) = &variant.payload else { continue };
        let value = if variant.is_boxed { "Box::new(value)" } else { "value" };
        code.gap();
        code.open(format!("impl{types} From<{ty}> for {name}"));
        code.line("#[inline]");
        code.block(format!("fn from(value: {ty}) -> Self"), format!("Self::{}({value})", variant.name));
        code.close();
    }
}

fn read(tl_name: &str, codec: &CodecImpl, variants: &[Variant], must_drop: bool, code: &mut Code) {
    let assign = |variant: &str| match must_drop {
        true => format!("*{} = {variant}", codec.value()),
        false => format!("tl::overwrite({}, {variant})", codec.value()),
    };
    let arm = |pattern: &str, variant: &Variant, code: &mut Code| {
        let (value, path) = (codec.value(), format!("{}::{}", codec.type_name(), variant.name));
        let Some(form) = &variant.payload else { return code.line(format!("{pattern} => {},", assign(&path))) };
        let payload = if variant.is_boxed { "&mut **payload" } else { "payload" };
        let fill = match form.codec.as_str() {
            PLAIN => format!("tl::Value::fill({payload}, reader)"),
            codec => format!("tl::Codec::fill({codec}, reader, {payload})"),
        };
        code.open(format!("{pattern} =>"));
        code.line(assign(&format!("{path}(Default::default())")) + ";");
        code.line(format!("if let {path}(payload) = {value} {{ {fill} }}"));
        code.close();
    };
    let (default, tagged): (Vec<_>, Vec<_>) = variants.iter().partition(|v| v.record.combinator.is_default());
    let tag = |variant: &&Variant| hex(variant.record.combinator.tag);

    // A function reads its own tag, and the default constructor has none.
    let peeks = !default.is_empty() || variants[0].record.result.is_some();
    code.open(match &default[..] {
        [] if peeks => "match reader.peek_nat()".to_owned(),
        [] => "match reader.nat()".to_owned(),
        _ => format!("match reader.tag_among(&[{}])", join(tagged.iter().map(tag), ", ")),
    });
    for variant in &tagged {
        let pattern = if peeks { format!("Some({})", tag(variant)) } else { tag(variant) };
        arm(&pattern, variant, code);
    }
    match &default[..] {
        [] if peeks => {
            code.open("_ =>");
            write_rejection(tl_name, code);
            code.close();
        }
        [] => code.line(format!("tag => reader.unknown_tag({tl_name:?}, tag),")),
        [default, ..] => arm("_", default, code),
    }
    code.close();
}

fn write_variant(type_name: &str, variant: &Variant, code: &mut Code) {
    let Variant { name, record, .. } = variant;
    let has_tag = record.result.is_none() && !record.combinator.is_default();
    let tag = format!("writer.nat({})", hex(record.combinator.tag));
    let Some(form) = &variant.payload else {
        return code.line(format!("{type_name}::{name} => {},", if has_tag { &tag } else { "()" }));
    };
    code.open(format!("{type_name}::{name}(value) =>"));
    if has_tag {
        code.line(tag + ";");
    }
    let value = if variant.is_boxed { "&**value" } else { "value" };
    code.line(match form.codec.as_str() {
        PLAIN => format!("tl::Value::write_to({value}, writer);"),
        codec => format!("tl::Codec::write({codec}, writer, {value});"),
    });
    code.close();
}
