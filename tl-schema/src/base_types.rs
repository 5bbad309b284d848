//! The types that every schema may use without declaring them.

use foldhash::HashSet;
use tine_diagnostics::Sources;

use crate::syntax::{Syntax, TermKind};
use crate::{Dialect, ParamKind, Primitive};

/// The name of the source that holds the base types.
pub const BASE_TYPES_SOURCE: &str = "<base types>";

/// Declarations that come together or not at all, in dependency order. They are in the plain dialect's spelling, and
/// none has a tag that another dialect would compute differently.
const EVERYWHERE: &[&str] = &[
    "int ? = Int;",
    "long ? = Long;",
    "float ? = Float;",
    "double ? = Double;",
    "string ? = String;",
    "true = True;",
    "boolFalse = Bool;\nboolTrue = Bool;",
    "vector {t:Type} # [t] = Vector t;",
];
const VK: &[&str] = &[
    "tuple {t:Type} {n:#} [t] = Tuple t n;",
    "resultFalse {t:Type} = Maybe t;\nresultTrue {t:Type} result:t = Maybe t;",
    "pair {X:Type} {Y:Type} a:X b:Y = Pair X Y;",
];
const DICTIONARIES: [(&str, &str, &str); 3] = [
    ("dictionary", "Dictionary", "string"),
    ("intKeyDictionary", "IntKeyDictionary", "int"),
    ("longKeyDictionary", "LongKeyDictionary", "long"),
];
const WIDE: &[&str] = &["int128 4*[int] = Int128;", "int256 8*[int] = Int256;"];
const TELEGRAM: &[&str] = &["bytes = Bytes;"];
const TD: &[&str] = &["bytes = Bytes;", "int32 = Int32;", "int53 = Int53;", "int64 = Int64;"];
const TON: &[&str] = &["bytes data:string = Bytes;", "object ? = Object;", "function ? = Function;"];

/// The text of the base types that `syntax` leaves undeclared. `tags` are those it has taken.
pub(crate) fn missing(sources: &Sources, syntax: &Syntax, dialect: Dialect, tags: &[u32]) -> String {
    let groups = match dialect {
        Dialect::Vk => [EVERYWHERE, VK, &[]],
        Dialect::Telegram => [EVERYWHERE, WIDE, TELEGRAM],
        Dialect::Td => [EVERYWHERE, WIDE, TD],
        Dialect::Ton => [EVERYWHERE, WIDE, TON],
    };
    let mut taken = Taken::new(sources, syntax, tags);
    let mut text = String::new();
    for group in groups.into_iter().flatten() {
        taken.offer(group, &mut text);
    }
    if dialect == Dialect::Vk {
        for (name, ty, key) in DICTIONARIES {
            taken.offer(&format!("{name}Field {{t:Type}} key:{key} value:t = {ty}Field t;"), &mut text);
            // Only the first spells its entry by type name, and the spelling is part of the tag.
            let entry = if name == "dictionary" { ty } else { name };
            taken.offer(&format!("{name} {{t:Type}} %(Vector %({entry}Field t)) = {ty} t;"), &mut text);
        }
    }
    text
}

struct Taken<'a> {
    names: HashSet<&'a str>,
    tags: &'a [u32],
    /// Names that a base type may refer to: a schema is free to give `vector` or `int` a meaning of its own.
    usable: HashSet<String>,
    sources: &'a Sources,
    syntax: &'a Syntax,
}

impl<'a> Taken<'a> {
    fn new(sources: &'a Sources, syntax: &'a Syntax, tags: &'a [u32]) -> Self {
        let mut names = HashSet::with_capacity_and_hasher(2 * syntax.declarations.len(), Default::default());
        names.extend(syntax.empty_types.iter().map(|&name| sources.text(name)));
        for declaration in &syntax.declarations {
            names.insert(sources.text(declaration.name));
            if let (false, TermKind::Name { name, .. }) = (declaration.is_function, &declaration.result.kind) {
                names.insert(sources.text(*name));
            }
        }
        Self { names, tags, usable: HashSet::default(), sources, syntax }
    }

    /// Appends `group` to `text` if its names and tags are free and what it refers to is there.
    fn offer(&mut self, group: &str, text: &mut String) {
        let mut own_sources = Sources::default();
        own_sources.add("", group);
        let own = Syntax::parse(group);
        let mut tagger = crate::tag::Tagger::new(&own_sources, crate::tag::TagRule::Plain);
        let first = &own.declarations[0];
        let TermKind::Name { name: ty, .. } = first.result.kind else { unreachable!("a result is a name") };
        let (constructor, ty) = (&group[first.name.range()], &group[ty.range()]);

        let is_free = !self.names.contains(ty)
            && own.declarations.iter().all(|declaration| {
                !self.names.contains(&group[declaration.name.range()]) && !self.tags.contains(&tagger.tag(declaration))
            });
        let is_missing = |term: &crate::syntax::Term| {
            // One-letter names are parameters.
            matches!(term.kind, TermKind::Name { name, .. }
                if name.range().len() > 1 && !self.usable.contains(&group[name.range()]))
        };
        if is_free && !first.fields.iter().any(|field| field.ty.any(&is_missing)) {
            text.push_str(group);
            text.push('\n');
        } else if is_free || !self.declares_alike(constructor, ty, &first.params) {
            return;
        }
        self.usable.extend([constructor.to_owned(), ty.to_owned()]);
    }

    /// Whether the schema has `ty` with just this constructor and such parameters.
    fn declares_alike(&self, constructor: &str, ty: &str, params: &[(tine_diagnostics::Span, ParamKind)]) -> bool {
        let mut constructors = self.syntax.declarations.iter().filter(|declaration| {
            !declaration.is_function
                && matches!(declaration.result.kind, TermKind::Name { name, .. }
                    if name.range().len() == ty.len() && self.sources.text(name) == ty)
        });
        constructors.next().is_some_and(|only| {
            self.sources.text(only.name) == constructor
                && only.params.iter().map(|param| param.1).eq(params.iter().map(|param| param.1))
        }) && constructors.next().is_none()
    }
}

/// The primitive that a constructor of this name stands for.
pub(crate) fn primitive_named(name: &str) -> Option<Primitive> {
    Some(match name {
        "int" | "int32" => Primitive::Int,
        "long" | "int64" => Primitive::Long,
        "int53" => Primitive::Int53,
        "float" => Primitive::Float,
        "double" => Primitive::Double,
        "string" => Primitive::String,
        "bytes" => Primitive::Bytes,
        "int128" => Primitive::Int128,
        "int256" => Primitive::Int256,
        "object" => Primitive::Object,
        "function" => Primitive::Function,
        _ => return None,
    })
}
