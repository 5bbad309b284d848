//! The checks that need no inference: unknown tags, malformed types, immutable classes and the tags of the codecs.

use tine_diagnostics::{Diagnostic, Severity};

use super::schema;
use crate::phpdoc::Comment;
use crate::syntax::ClassKind;
use crate::world::{ClassId, FileId, Origin, World};

pub(super) const IMMUTABLE: &str = "kphp-immutable-class";

/// Without `kphp-`.
const KNOWN_TAGS: &str = "analyze-performance color const disable-warnings extern-func-info flatten generate-stub-class \
    generic immutable-class infer inline json lib-export memcache-class no-return param profile profile-allow-inline \
    pure-function required reserved-fields return serializable serialized-field serialized-float32 should-not-throw \
    strict-types-enable sync template throws tl-class tracing warn-performance warn-unused-result";

/// Also gives whether the program has any of KPHP's tags.
pub(super) fn check(world: &World) -> (Vec<Diagnostic>, bool) {
    let (mut found, mut is_annotated) = (Vec::new(), false);
    let is_written = |file: FileId| world[file].origin == Origin::Program;
    let functions = world.functions().map(|(_, it)| (it.file(), world.comment(&it.syntax.doc, it.class)));
    let classes = world.classes().map(|(id, it)| (it.file(), world.class_comment(id)));
    let properties = world.properties().map(|(id, it)| (it.syntax.span.file, world.property_comment(id)));
    for (file, comment) in functions.chain(classes).chain(properties).filter(|(file, _)| is_written(*file)) {
        is_annotated |= comment.tags().any(|tag| tag.name.starts_with("kphp-"));
        if world.is_own(file) {
            check_tags(world, &comment, &mut found);
        }
    }
    for (id, class) in world.classes().filter(|(_, class)| is_annotated && is_written(class.file())) {
        if class.kind != ClassKind::Trait {
            found.extend(schema::packed_fields(world, id).err().map(|error| *error));
            found.extend(schema::json_layouts(world, id).err().map(|error| *error));
            check_immutable(world, id, &mut found);
        }
    }
    (found, is_annotated)
}

fn check_tags(world: &World, comment: &Comment, found: &mut Vec<Diagnostic>) {
    for tag in comment.tags() {
        match tag.name.strip_prefix("kphp-") {
            Some(name) if !name.starts_with("internal-") && !KNOWN_TAGS.split(' ').any(|known| known == name) => {
                let severity = if world.is_kphp { Severity::Error } else { Severity::Warning };
                let unknown = Diagnostic::new(severity, "unknown-tag", format!("there is no tag @{}", tag.name));
                found.push(unknown.at(comment.span(&tag)).suggest(name, KNOWN_TAGS.split(' ')));
            }
            // Other tools' types can go on for several lines.
            None if world.is_kphp
                && ["param", "return", "var"].contains(&tag.name)
                && let Err(error) = tag.typed() =>
            {
                let message = format!("this type is ignored: expected {}", error.expected);
                let mut span = comment.span(&tag);
                span.start = span.end - (tag.text.len() - error.offset) as u32;
                found.push(Diagnostic::warning("phpdoc-syntax", message).at(span));
            }
            _ => {}
        }
    }
}

fn check_immutable(world: &World, id: ClassId, found: &mut Vec<Diagnostic>) {
    let (class, comment) = (&world[id], world.class_comment(id));
    let Some(tag) = comment.tag(IMMUTABLE) else { return };
    let is_mutable = |class: ClassId| {
        let is_fixed = world[class].kind == ClassKind::Enum || world[class].slots.is_empty();
        !is_fixed
            && world[world[class].file()].origin == Origin::Program
            && world.class_comment(class).tag(IMMUTABLE).is_none()
    };
    let error = |message| Diagnostic::error("immutable", message);
    if let Some(parent) = class.parent.filter(|&parent| is_mutable(parent)) {
        let message = format!("the immutable class {} has the mutable parent {}", class.name, world[parent].name);
        found.push(error(message).at(comment.span(&tag)));
    }
    for &property in class.slots.iter().filter(|&&property| world[property].class == id) {
        let names = world.declared_type(property).names();
        if let Some(&held) = names.iter().flat_map(|name| world.classes_named(name)).find(|&&held| is_mutable(held)) {
            let message = format!(
                "{}::${} can hold a {}, which is not immutable",
                class.name, world[property].name, world[held].name
            );
            found.push(
                error(message)
                    .at(world[property].syntax.span.into())
                    .label(comment.span(&tag), "the class is immutable"),
            );
        }
    }
}
