//! The doc comments of a world's declarations, with the names in them resolved.

use super::{DocType, Tag, tags};
use crate::syntax::{ClassName, Doc, Hint, Kinds, Span};
use crate::world::{ClassId, FileId, Origin, PropertyId, World};

/// Tags that declare generic parameters.
const GENERICS: [&str; 6] =
    ["kphp-generic", "kphp-template", "template", "template-covariant", "psalm-template", "phpstan-template"];

/// A doc comment, which may be absent, in the class where it is written.
#[derive(Clone, Copy)]
pub struct Comment<'w> {
    world: &'w World,
    doc: Option<&'w Doc>,
    scope: Option<ClassId>,
}

impl World {
    pub fn comment<'w>(&'w self, doc: &'w Option<Doc>, scope: Option<ClassId>) -> Comment<'w> {
        Comment { world: self, doc: doc.as_ref(), scope }
    }

    pub fn class_comment(&self, class: ClassId) -> Comment<'_> {
        self.comment(&self[class].syntax.doc, Some(class))
    }

    pub fn property_comment(&self, property: PropertyId) -> Comment<'_> {
        self.comment(&self[property].syntax.doc, Some(self[property].class))
    }

    /// Whether the project itself has the file, rather than one of its packages.
    pub fn is_own(&self, file: FileId) -> bool {
        let shared = self[file].path.iter().zip(&self[self.entry()].path).take_while(|(a, b)| a == b).count();
        // What has only the root in common with the entry, as in /usr/share/php, is the system's.
        let is_near = shared > 1 || self[file].path.parent() == self[self.entry()].path.parent();
        self[file].origin == Origin::Program
            && is_near
            && self[file].path.iter().skip(shared).all(|part| part != "vendor")
    }

    /// What `@var` says of a property or, if that is nothing, its hint.
    pub fn declared_type(&self, id: PropertyId) -> DocType {
        let (property, comment) = (&self[id], self.property_comment(id));
        let documented = comment.tag("var").and_then(|tag| tag.typed().ok()).map(|it| comment.resolve(&it.declared));
        let hinted = || property.syntax.hint.as_ref().map_or(DocType::Any, |hint| self.hinted(hint, property.class));
        documented.filter(|declared| *declared != DocType::Any).unwrap_or_else(hinted)
    }

    fn hinted(&self, hint: &Hint, scope: ClassId) -> DocType {
        let kinds = hint.written_kinds();
        let builtin = [
            (Kinds::INT, DocType::Int),
            (Kinds::FLOAT, DocType::Float),
            (Kinds::STRING, DocType::String),
            (Kinds::ARRAY, DocType::Array(Box::new(DocType::Any))),
            (Kinds::TRUE, DocType::Bool),
            (Kinds::FALSE, DocType::False),
            (Kinds::NULL, DocType::Null),
            (Kinds::MIXED | Kinds::OBJECT | Kinds::ITERABLE, DocType::Any),
        ];
        let classes = hint.classes.iter().map(|all| match &all[0] {
            ClassName::Named(name) => DocType::Named(name.to_string()),
            ClassName::Parent => {
                self[scope].parent.map_or(DocType::Any, |it| DocType::Named(self[it].name.to_string()))
            }
            _ => DocType::Named(self[scope].name.to_string()),
        });
        DocType::any_of(classes.chain(builtin.into_iter().filter(|(kind, _)| kinds.intersects(*kind)).map(|it| it.1)))
    }
}

impl<'w> Comment<'w> {
    pub fn tags(&self) -> impl Iterator<Item = Tag<'w>> + use<'w> {
        tags(self.doc.map_or("", |doc| self.world.sources.text(doc.span.into())))
    }

    pub fn named(&self, name: &'w str) -> impl Iterator<Item = Tag<'w>> + use<'w> {
        self.tags().filter(move |tag| tag.name == name)
    }

    pub fn tag(&self, name: &'w str) -> Option<Tag<'w>> {
        self.named(name).next()
    }

    /// Where one of its tags is.
    pub fn span(&self, tag: &Tag) -> tine_diagnostics::Span {
        let whole = self.doc.expect("a comment with a tag exists").span;
        Span { start: whole.start + tag.range.start as u32, end: whole.start + tag.range.end as u32, ..whole }.into()
    }

    /// The full name of a class that it names.
    pub fn qualify(&self, name: &str) -> String {
        match (name, self.scope, self.doc) {
            ("self" | "static", Some(scope), _) => self.world[scope].name.to_string(),
            (_, _, Some(doc)) => doc.namespace.qualify(name),
            _ => name.to_owned(),
        }
    }

    /// Names become full ones, and a generic parameter becomes its bound.
    pub fn resolve(&self, declared: &DocType) -> DocType {
        declared.resolved(&mut |name| {
            let outer = self.scope.map(|scope| self.world.class_comment(scope));
            let declaring = self.tags().chain(outer.iter().flat_map(Comment::tags));
            let mut generics = declaring.filter(|tag| GENERICS.contains(&tag.name)).flat_map(|tag| tag.generics());
            match generics.find(|(generic, _)| *generic == name) {
                Some((_, bound)) => bound.resolved(&mut |name| DocType::Named(self.qualify(name))),
                None => DocType::Named(self.qualify(name)),
            }
        })
    }
}
