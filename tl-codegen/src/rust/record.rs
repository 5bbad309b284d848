//! The struct of a constructor or a function, with its reading and writing.

use tine_tl_layout::{NatSource, Node, Record, RecordId, Shape};
use tine_tl_schema::TypeKind;

use super::form::{Form, Generics, Site, hex};
use super::names::{claim_snake_case, field_names};
use super::{CodecImpl, Generator, write_doc};
use crate::text::{Code, NameScope, join};

pub fn write(generator: &Generator, id: RecordId, code: &mut Code) {
    let record = &generator.layout[id];
    let item = generator.name(Node::Record(id));
    let generics = Generics::new(generator, Node::Record(id), &item.module, &record.params);
    let mut scope = NameScope::reserving(&["reader", "writer", "value"]);
    let locals: Vec<_> = record.fields.iter().map(|field| claim_snake_case(&mut scope, &field.name)).collect();
    let site = Site {
        generator,
        module: &item.module,
        generics: &generics,
        owner: Some(id),
        locals: &locals,
        inner_result: None,
    };
    let forms = (0..record.fields.len()).map(|index| field_form(&site, id, index)).collect();
    let nats = generator.graph.nats_read(id);
    let writer = StructWriter { record, name: &item.name, site, fields: field_names(record), forms, nats };

    writer.declaration(code);
    let codec = CodecImpl::new(item, &generics, &record.params, record.result.is_some());
    let is_idle = record.fields.is_empty() && record.result.is_none();
    codec.open(code);
    // A request, or a variant, is used in one place. Without the hint it would be compiled both there and alone.
    let schema = generator.layout.schema();
    let is_used_once = record.combinator.constructs().is_none_or(|ty| schema[ty].kind == TypeKind::Union);
    let hint = |code: &mut Code| {
        if is_used_once {
            code.line("#[inline]")
        }
    };
    hint(code);
    code.open(codec.read_signature(is_idle));
    writer.read(codec.value(), code);
    code.close();
    code.gap();
    hint(code);
    code.open(codec.write_signature(is_idle));
    writer.write(codec.value(), code);
    code.close();
    code.close();
    if let Some(result) = &record.result {
        writer.function(result, code);
    }
}

fn field_form(site: &Site, owner: RecordId, index: usize) -> Form {
    let graph = &site.generator.graph;
    let field = &site.generator.layout[owner].fields[index];
    let form = site.form(&field.shape);
    match *field.shape.untagged() {
        Shape::Record(id, _) if field.mask.is_some() && !graph.field_needs_box(owner, Node::Record(id)) => {
            if graph.is_large(Node::Record(id)) { form.boxed() } else { form }
        }
        _ => form,
    }
}

struct StructWriter<'a> {
    record: &'a Record<'a>,
    name: &'a str,
    site: Site<'a>,
    fields: Vec<String>,
    forms: Vec<Form>,
    /// The nats that some field depends on.
    nats: Vec<NatSource>,
}

impl StructWriter<'_> {
    fn declaration(&self, code: &mut Code) {
        let Self { record, name, .. } = self;
        let generics = self.site.generics.types();
        code.gap();
        if record.is_item {
            code.line(format!("/// One item of a repetition in `{}`.", record.combinator.name));
        } else {
            write_doc(code, &record.combinator.doc, &format!("`{}#{:08x}`", record.name, record.combinator.tag));
        }
        code.line("#[derive(Clone, Debug, Default, PartialEq)]");
        if record.fields.is_empty() {
            code.line(format!("pub struct {name};"));
        } else {
            code.open(format!("pub struct {name}{generics}"));
            for (index, field) in record.fields.iter().enumerate() {
                let is_mask = self.owned_bits(index) != 0;
                let note =
                    if is_mask { "Only the bits that no field here stands for; the rest are computed." } else { "" };
                write_doc(code, field.doc, note);
                let ty = match field.mask {
                    Some(_) if field.is_flag() => "bool".to_owned(),
                    Some(_) => format!("Option<{}>", self.forms[index].ty),
                    None => self.forms[index].ty.clone(),
                };
                code.line(format!("pub {}: {ty},", self.fields[index]));
            }
            code.close();
        }
        if !record.is_item && !record.combinator.is_default() {
            code.gap();
            let tag = format!("pub const TAG: u32 = {};", hex(record.combinator.tag));
            code.block(format!("impl{generics} {name}{generics}"), tag);
        }
    }

    /// The bits of the mask at `index` that fields of this record stand for.
    fn owned_bits(&self, index: usize) -> u32 {
        self.record.masked_by(index).fold(0, |bits, (_, bit)| bits | 1 << bit)
    }

    fn is_nat_source(&self, index: usize) -> bool {
        self.nats.contains(&NatSource::Field(index))
    }

    fn read(&self, value: &str, code: &mut Code) {
        if self.record.result.is_some() {
            code.line(format!("reader.expect_tag({});", hex(self.record.combinator.tag)));
        }
        for (index, field) in self.record.fields.iter().enumerate() {
            let (name, codec, place) =
                (&field.name, &self.forms[index].codec, format!("{value}.{}", self.fields[index]));
            let mask = field.mask.map(|mask| (self.site.source(mask.nat), mask.bit));
            match mask {
                _ if self.is_nat_source(index) => self.read_nat(index, &place, mask, code),
                None => code.line(format!("reader.field({name:?}, &mut {place}, {codec});")),
                Some((bits, bit)) if field.is_flag() => {
                    code.line(format!("{place} = {};", bit_test(&bits, bit)));
                    if field.shape != Shape::Unit {
                        code.block(format!("if {place}"), format!("reader.field({name:?}, &mut (), {codec});"));
                    }
                }
                Some((bits, bit)) => {
                    code.line(format!("reader.masked({name:?}, {bits}, {bit}, &mut {place}, {codec});"))
                }
            }
        }
    }

    /// Reads a nat that later fields depend on. The struct keeps only the bits that no field stands for.
    fn read_nat(&self, index: usize, place: &str, mask: Option<(String, u8)>, code: &mut Code) {
        let (local, read) =
            (&self.site.locals[index], format!("reader.nat_field({:?})", self.record.fields[index].name));
        let kept = match self.owned_bits(index) {
            0 => local.clone(),
            u32::MAX => "0".to_owned(),
            owned => format!("{local} & {}", hex(!owned)),
        };
        let (read, kept) = match mask.map(|(bits, bit)| bit_test(&bits, bit)) {
            Some(test) => (format!("if {test} {{ {read} }} else {{ 0 }}"), format!("({test}).then_some({kept})")),
            None => (read, kept),
        };
        code.line(format!("let {local} = {read};"));
        code.line(format!("{place} = {kept};"));
    }

    fn write(&self, value: &str, code: &mut Code) {
        if self.record.result.is_some() {
            code.line(format!("writer.nat({});", hex(self.record.combinator.tag)));
        }
        self.bind_nats(value, |index| self.is_nat_source(index), true, code);
        for (index, field) in self.record.fields.iter().enumerate() {
            let (name, codec, local) = (&field.name, &self.forms[index].codec, &self.site.locals[index]);
            let is_computed = self.owned_bits(index) != 0;
            let Some(mask) = field.mask else {
                code.line(match is_computed {
                    true => format!("writer.nat({local});"),
                    false => format!("writer.field({name:?}, &{value}.{}, {codec});", self.fields[index]),
                });
                continue;
            };
            let present = self.presence(value, index);
            let decides_its_bit = matches!(mask.nat, NatSource::Field(source)
                if self.record.masked_by(source).filter(|(_, bit)| *bit == mask.bit).count() == 1);
            if !decides_its_bit {
                code.line(format!("writer.flag({name:?}, {}, {}, {present});", self.site.source(mask.nat), mask.bit));
            }
            match field.shape {
                Shape::Unit => {}
                Shape::Tagged(tag, _) if field.is_flag() => {
                    code.block(format!("if {present}"), format!("writer.nat({});", hex(tag)));
                }
                _ if is_computed => code.block(format!("if {present}"), format!("writer.nat({local});")),
                _ => code.line(format!("writer.optional({name:?}, &{value}.{}, {codec});", self.fields[index])),
            }
        }
    }

    /// Binds each `wanted` nat field to its value on the wire. A mask under a mask sets a bit above it, so later
    /// fields come first.
    fn bind_nats(&self, value: &str, wanted: impl Fn(usize) -> bool, checked: bool, code: &mut Code) {
        for index in (0..self.fields.len()).rev().filter(|&index| wanted(index)) {
            let field = &self.record.fields[index];
            let fallback = if field.mask.is_some() { ".unwrap_or(0)" } else { "" };
            let stored = format!("{value}.{}{fallback}", self.fields[index]);
            let bits = self.record.masked_by(index).map(|(under, bit)| match bit {
                0 => format!("({} as u32)", self.grouped_presence(value, under)),
                _ => format!("(({} as u32) << {bit})", self.grouped_presence(value, under)),
            });
            let computed = join(bits, " | ");
            let nat = match self.record.masked_by(index).count() {
                0 => stored,
                _ if !checked => format!("{stored} | {computed}"),
                count => {
                    let computed = if count == 1 { &computed[1..computed.len() - 1] } else { &computed };
                    format!("writer.mask({:?}, {stored}, {}, {computed})", field.name, hex(self.owned_bits(index)))
                }
            };
            code.line(format!("let {} = {nat};", self.site.locals[index]));
        }
    }

    /// Whether the masked field at `index` goes on the wire.
    fn presence(&self, value: &str, index: usize) -> String {
        let field = format!("{value}.{}", self.fields[index]);
        match self.owned_bits(index) {
            _ if self.record.fields[index].is_flag() => field,
            0 => format!("{field}.is_some()"),
            _ => format!("{field}.is_some() || {} != 0", self.site.locals[index]),
        }
    }

    fn grouped_presence(&self, value: &str, index: usize) -> String {
        let presence = self.presence(value, index);
        if self.owned_bits(index) == 0 { presence } else { format!("({presence})") }
    }

    fn function(&self, result: &Shape, code: &mut Code) {
        let generics = self.site.generics;
        let inner = self.record.call_field().map(|index| Form {
            ty: format!("{}::Output", self.forms[index].ty),
            codec: format!("tl::Function::result_codec(&self.{})", self.fields[index]),
            codec_type: format!("{}::ResultCodec", self.forms[index].ty),
        });
        let form = Site { owner: None, inner_result: inner.as_ref(), ..self.site }.form(result);

        let mut wanted = vec![false; self.fields.len()];
        let nats = self.site.generator.graph.nats_in(result);
        for (index, field) in self.record.fields.iter().enumerate() {
            let feeds_a_wanted_mask = matches!(field.mask.map(|mask| mask.nat), Some(NatSource::Field(above))
                if wanted[above] && self.owned_bits(index) != 0);
            wanted[index] = feeds_a_wanted_mask || nats.contains(&NatSource::Field(index));
        }

        code.gap();
        let bounds = generics.list(|ty, _| format!("{ty}: tl::Function"));
        code.open(format!("impl{bounds} tl::Function for {}{}", self.name, generics.types()));
        code.line(format!("const NAME: &'static str = {:?};", self.record.name));
        code.line(format!("type Output = {};", form.ty));
        code.line(format!("type ResultCodec = {};", form.codec_type));
        code.gap();
        code.line("#[inline]");
        code.open("fn result_codec(&self) -> Self::ResultCodec");
        self.bind_nats("self", |index| wanted[index], false, code);
        code.line(form.codec);
        code.close();
        code.close();
    }
}

fn bit_test(mask: &str, bit: u8) -> String {
    format!("{mask} & {:#x} != 0", 1_u32 << bit)
}
