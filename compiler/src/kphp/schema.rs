//! How the objects of a class are written as MessagePack and as JSON, by its tags.

use tine_diagnostics::Diagnostic;

use crate::phpdoc::{Comment, DocType, Tag};
use crate::syntax::{ClassKind, ExprKind};
use crate::world::{ClassId, Origin, PropertyId, World};

const SERIALIZABLE: &str = "kphp-serializable";
const FIELD: &str = "kphp-serialized-field";
const POLICIES: [&str; 3] = ["none", "snake_case", "camelCase"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Codec {
    Msgpack,
    Json,
}

type Checked<T> = Result<T, Box<Diagnostic>>;

pub struct PackedField {
    pub property: PropertyId,
    pub tag: u8,
    pub is_float32: bool,
}

pub struct JsonLayout {
    /// `None` for every encoder that has no layout of its own.
    pub encoder: Option<String>,
    pub is_flat: bool,
    pub fields: Vec<JsonField>,
}

/// Where a setting is `None`, the encoder's constant decides.
#[derive(Clone)]
pub struct JsonField {
    pub property: PropertyId,
    /// Under each of the rename policies.
    pub keys: [String; 3],
    pub is_encoded: Option<bool>,
    pub is_decoded: Option<bool>,
    pub skips_default: Option<bool>,
    pub precision: Option<u32>,
    pub is_required: bool,
    pub is_raw: bool,
    pub is_map: bool,
}

/// The properties that a decoder can write. `None` if the class has no form in this codec.
pub fn properties(world: &World, class: ClassId, codec: Codec) -> Option<Vec<PropertyId>> {
    match codec {
        _ if !has_form(world, class) => None,
        Codec::Msgpack => Some(packed_fields(world, class).ok()??.iter().map(|field| field.property).collect()),
        Codec::Json => {
            let fields = json_layouts(world, class).ok()?.into_iter().flat_map(|layout| layout.fields);
            Some(fields.filter(|field| field.is_decoded != Some(false)).map(|field| field.property).collect())
        }
    }
}

/// Enums and the prelude's classes keep state that only they may write.
pub fn has_form(world: &World, id: ClassId) -> bool {
    let is_plain = |class: ClassId| world[world[class].file()].origin != Origin::Prelude;
    world[id].is_concrete() && world[id].kind == ClassKind::Class && world.ancestry(id).all(is_plain)
}

fn refuse<T>(span: tine_diagnostics::Span, message: String) -> Checked<T> {
    Err(Box::new(Diagnostic::error("serialization", message).at(span)))
}

/// `None` unless the class is serializable.
pub fn packed_fields(world: &World, id: ClassId) -> Checked<Option<Vec<PackedField>>> {
    let (class, comment) = (&world[id], world.class_comment(id));
    let Some(mark) = comment.tag(SERIALIZABLE) else { return Ok(None) };
    if class.kind != ClassKind::Class {
        return refuse(comment.span(&mark), format!("only a class can be @{SERIALIZABLE}"));
    }
    let lists = world.ancestry(id).flat_map(|class| world.class_comment(class).named("kphp-reserved-fields"));
    let reserved: Vec<u8> = lists.flat_map(|tag| tag.text.split(['[', ']', ',', ' '])).flat_map(str::parse).collect();
    let mut fields: Vec<PackedField> = Vec::new();
    for &id in class.slots.iter().chain(class.properties.values().filter(|&&it| world[it].modifiers.is_static)) {
        let (property, comment) = (&world[id], world.property_comment(id));
        let name = format!("{}::${}", world[property.class].name, property.name);
        let tag = match (comment.tag(FIELD), property.modifiers.is_static) {
            (None, true) => continue,
            (None, false) => {
                return refuse(property.syntax.span.into(), format!("{name} needs @{FIELD}, with a number or `none`"));
            }
            (Some(tag), true) => {
                return refuse(comment.span(&tag), format!("{name} is static, so it cannot be serialized"));
            }
            (Some(tag), false) => tag,
        };
        let (span, word) = (comment.span(&tag), tag.words().next().unwrap_or_default());
        let number = match word.parse() {
            _ if word == "none" => continue,
            Ok(number @ 0..128) => number,
            _ => return refuse(span, format!("the tag of {name} must be from 0 to 127, or `none`")),
        };
        if reserved.contains(&number) {
            return refuse(span, format!("the tag {number} of {name} is reserved"));
        }
        if let Some(other) = fields.iter().find(|field| field.tag == number) {
            return refuse(span, format!("{name} has the tag {number}, as ${} has", world[other.property].name));
        }
        let is_foreign = |&held: &ClassId| world.class_comment(held).tag(SERIALIZABLE).is_none();
        let names = world.declared_type(id).names();
        if let Some(held) = names.iter().flat_map(|name| world.classes_named(name)).copied().find(is_foreign) {
            return refuse(span, format!("{name} can hold a {}, which is not @{SERIALIZABLE}", world[held].name));
        }
        fields.push(PackedField {
            property: id,
            tag: number,
            is_float32: comment.tag("kphp-serialized-float32").is_some(),
        });
    }
    Ok(Some(fields))
}

/// `@kphp-json [for Encoder] attribute [= value]`
struct Setting<'w> {
    encoder: Option<String>,
    attribute: &'w str,
    value: &'w str,
    span: tine_diagnostics::Span,
}

impl<'w> Setting<'w> {
    fn read(comment: &Comment<'w>, tag: &Tag<'w>) -> Setting<'w> {
        let limited = tag.text.strip_prefix("for ").and_then(|rest| rest.trim_start().split_once(' '));
        let (encoder, rest) = limited.map_or((None, tag.text), |(name, rest)| (Some(comment.qualify(name)), rest));
        let (attribute, value) = rest.split_once('=').unwrap_or((rest, ""));
        Setting { encoder, attribute: attribute.trim(), value: value.trim(), span: comment.span(tag) }
    }

    fn all(comment: Comment<'w>) -> impl Iterator<Item = Setting<'w>> {
        comment.named("kphp-json").map(move |tag| Setting::read(&comment, &tag))
    }

    /// The general ones, and then those for this encoder.
    fn for_encoder(comment: Comment<'w>, encoder: Option<&str>) -> Vec<Setting<'w>> {
        let mut all: Vec<_> = Setting::all(comment).collect();
        all.retain(|it| it.encoder.as_deref().is_none_or(|name| Some(name) == encoder));
        all.sort_by_key(|it| it.encoder.is_some());
        all
    }

    fn expected<T>(&self, what: &str) -> Checked<T> {
        refuse(self.span, format!("the value of `{}` must be {what}", self.attribute))
    }

    fn flag(&self) -> Checked<bool> {
        match self.value {
            "" | "true" | "1" => Ok(true),
            "false" | "0" => Ok(false),
            _ => self.expected("true or false"),
        }
    }

    fn choice(&self, names: &[&str]) -> Checked<usize> {
        let found = names.iter().position(|name| *name == self.value);
        found.map_or_else(|| self.expected(&format!("one of {}", names.join(", "))), Ok)
    }

    /// Applies what can be said both of a class and of a field.
    fn apply(&self, field: &mut JsonField, place: &str) -> Checked<()> {
        match self.attribute {
            "skip_if_default" => field.skips_default = Some(self.flag()?),
            "float_precision" => {
                field.precision = Some(self.value.parse().or_else(|_| self.expected("a number of digits"))?)
            }
            other => return refuse(self.span, format!("@kphp-json has no attribute `{other}` for a {place}")),
        }
        Ok(())
    }
}

/// The general layout is the last.
pub fn json_layouts(world: &World, id: ClassId) -> Checked<Vec<JsonLayout>> {
    let classes = world.ancestry(id).map(|class| world.class_comment(class));
    let comments = classes.chain(world[id].slots.iter().map(|&property| world.property_comment(property)));
    let mut encoders = Vec::new();
    for Setting { encoder, span, .. } in comments.flat_map(Setting::all) {
        // An encoder that the program never names is not loaded.
        let is_other = |&class: &ClassId| world.ancestry(class).all(|it| &*world[it].name != "JsonEncoder");
        if let Some(name) = encoder.as_ref().filter(|name| world.classes_named(name).iter().any(is_other)) {
            return refuse(span, format!("{name} does not extend JsonEncoder"));
        }
        encoders.extend(encoder.filter(|name| !encoders.contains(&Some(name.clone()))).map(Some));
    }
    encoders.into_iter().chain([None]).map(|encoder| json_layout(world, id, encoder)).collect()
}

fn json_layout(world: &World, id: ClassId, encoder: Option<String>) -> Checked<JsonLayout> {
    let mut layout = JsonLayout { encoder, is_flat: false, fields: Vec::new() };
    for class in Vec::from_iter(world.ancestry(id)).into_iter().rev() {
        let own = world[id].slots.iter().filter(|&&property| world[property].class == class);
        let mut fields: Vec<JsonField> = own.map(|&property| plain_field(world, property)).collect();
        let mut settings = Setting::for_encoder(world.class_comment(class), layout.encoder.as_deref());
        settings.sort_by_key(|setting| ["fields", "flatten"].contains(&setting.attribute));
        for setting in &settings {
            layout.is_flat |= apply_to_class(world, setting, &mut fields)?;
            if layout.is_flat && world[id].slots.len() != 1 {
                return refuse(setting.span, format!("{} must have exactly one field to be flattened", world[id].name));
            }
        }
        for field in &mut fields {
            let settings = Setting::for_encoder(world.property_comment(field.property), layout.encoder.as_deref());
            settings.iter().try_for_each(|setting| apply_to_field(setting, field))?;
        }
        layout.fields.append(&mut fields);
    }
    let written = || layout.fields.iter().filter(|field| field.is_encoded != Some(false));
    for field in written().filter(|field| *field.keys[0] != *world[field.property].name) {
        if let Some(other) = written().find(|it| it.property != field.property && it.keys[0] == field.keys[0]) {
            let message = format!("${} has the JSON key `{}` too", world[other.property].name, field.keys[0]);
            return refuse(world[field.property].syntax.span.into(), message);
        }
    }
    Ok(layout)
}

fn plain_field(world: &World, id: PropertyId) -> JsonField {
    let property = &world[id];
    let has_default = property.syntax.default.as_ref().is_some_and(|default| !matches!(default.kind, ExprKind::Null));
    let is_nullable = world.declared_type(id).members().iter().any(|it| matches!(it, DocType::Null | DocType::Any));
    JsonField {
        property: id,
        keys: [property.name.to_string(), snake_case(&property.name), camel_case(&property.name)],
        is_encoded: None,
        is_decoded: None,
        skips_default: None,
        precision: None,
        is_required: !has_default && !is_nullable,
        is_raw: false,
        is_map: false,
    }
}

/// Returns whether it flattens the class.
fn apply_to_class(world: &World, setting: &Setting, fields: &mut [JsonField]) -> Checked<bool> {
    let include = |field: &mut JsonField, is_in| (field.is_encoded, field.is_decoded) = (Some(is_in), Some(is_in));
    match setting.attribute {
        "rename_policy" => {
            let policy = setting.choice(&POLICIES)?;
            for field in fields {
                let key = plain_field(world, field.property).keys[policy].clone();
                field.keys.fill(key);
            }
        }
        "visibility_policy" => {
            let is_all = setting.choice(&["all", "public"])? == 0;
            for field in fields {
                include(field, is_all || world[field.property].modifiers.visibility == Default::default());
            }
        }
        "fields" => {
            let names: Vec<&str> = setting.value.split(['$', ',', ' ']).filter(|name| !name.is_empty()).collect();
            let position = |field: &JsonField| names.iter().position(|name| **name == *world[field.property].name);
            if fields.iter().filter_map(position).count() != names.len() {
                return setting.expected("a list of the class's own fields");
            }
            fields.sort_by_key(|field| position(field).unwrap_or(usize::MAX));
            fields.iter_mut().for_each(|field| include(field, position(field).is_some()));
        }
        "flatten" if setting.flag()? => {
            fields.iter_mut().for_each(|field| include(field, true));
            return Ok(true);
        }
        "flatten" => {}
        _ => fields.iter_mut().try_for_each(|field| setting.apply(field, "class"))?,
    }
    Ok(false)
}

fn apply_to_field(setting: &Setting, field: &mut JsonField) -> Checked<()> {
    match (setting.attribute, setting.value) {
        ("rename", "") => return setting.expected("a key"),
        ("rename", key) => field.keys.fill(key.to_owned()),
        ("skip", "encode") => (field.is_encoded, field.is_decoded) = (Some(false), Some(true)),
        ("skip", "decode") => (field.is_encoded, field.is_decoded) = (Some(true), Some(false)),
        ("skip", _) => {
            let is_kept = Some(!setting.flag().or_else(|_| setting.expected("true, false, encode or decode"))?);
            (field.is_encoded, field.is_decoded) = (is_kept, is_kept);
        }
        ("required", _) => field.is_required = setting.flag()?,
        ("raw_string", _) => field.is_raw = setting.flag()?,
        ("array_as_hashmap", _) => field.is_map = setting.flag()?,
        _ => setting.apply(field, "field")?,
    }
    Ok(())
}

/// Each capital starts a word, so `userID` is `user_i_d`.
fn snake_case(name: &str) -> String {
    let mut result = String::new();
    for character in name.chars() {
        if character.is_ascii_uppercase() && !result.is_empty() && !result.ends_with('_') {
            result.push('_');
        }
        result.push(character.to_ascii_lowercase());
    }
    result
}

/// A first or last underscore stays.
fn camel_case(name: &str) -> String {
    let mut characters = name.chars();
    let mut result = String::from_iter(characters.next());
    while let Some(character) = characters.next() {
        let following = if character == '_' { characters.next() } else { None };
        result.push(following.map_or(character, |it| it.to_ascii_uppercase()));
    }
    result
}
