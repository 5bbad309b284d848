//! The types that every schema may use without declaring them.

use foldhash::{HashMap, HashSet};
use tine_diagnostics::Sources;

use crate::syntax::{Declaration, Syntax, Term};
use crate::tag::{TagRule, Tagger};
use crate::{Dialect, Primitive};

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
    constructors: HashSet<&'a str>,
    /// Each declared type, with its constructor if it has just one.
    types: HashMap<&'a str, Option<&'a Declaration>>,
    tags: &'a [u32],
    /// Names that a base type may refer to: a schema is free to give `vector` or `int` a meaning of its own.
    usable: HashSet<String>,
    sources: &'a Sources,
}

impl<'a> Taken<'a> {
    fn new(sources: &'a Sources, syntax: &'a Syntax, tags: &'a [u32]) -> Self {
        let could_be_base =
            |name: &&str| name.len() <= "longKeyDictionaryField".len() && !name.as_bytes().contains(&b'.');
        let names = syntax.declarations.iter().map(|declaration| sources.text(declaration.name));
        let mut types: HashMap<_, _> = syntax.empty_types.iter().map(|&name| (sources.text(name), None)).collect();
        for declaration in syntax.declarations.iter().filter(|declaration| !declaration.is_function) {
            if let Some(name) = declaration.result.head().map(|name| sources.text(name)).filter(could_be_base) {
                types.entry(name).and_modify(|only| *only = None).or_insert(Some(declaration));
            }
        }
        Self { constructors: names.filter(could_be_base).collect(), types, tags, usable: HashSet::default(), sources }
    }

    /// Appends `group` to `text` if its names and tags are free and what it refers to is there.
    fn offer(&mut self, group: &str, text: &mut String) {
        let mut own_sources = Sources::default();
        own_sources.add("", group);
        let mut tagger = Tagger::new(&own_sources, TagRule::Plain);
        let own = Syntax::parse(group).declarations;
        let first = &own[0];
        let (constructor, ty) = (&group[first.name.range()], &group[first.result.head().expect("a type").range()]);

        let is_free = |declaration: &Declaration| {
            !self.constructors.contains(&group[declaration.name.range()])
                && !self.tags.contains(&tagger.tag(declaration))
        };
        // One-letter names are parameters.
        let is_missing = |term: &Term| {
            term.head().is_some_and(|name| name.range().len() > 1 && !self.usable.contains(&group[name.range()]))
        };
        let is_alike = |only: &Declaration| {
            self.sources.text(only.name) == constructor
                && only.params.iter().map(|param| param.1).eq(first.params.iter().map(|param| param.1))
        };
        match self.types.get(ty) {
            Some(Some(only)) if is_alike(only) => {}
            None if own.iter().all(is_free) && !first.fields.iter().any(|field| field.ty.any(&is_missing)) => {
                text.extend([group, "\n"]);
            }
            _ => return,
        }
        self.usable.extend([constructor.to_owned(), ty.to_owned()]);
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
        "string" | "secureString" => Primitive::String,
        "bytes" | "secureBytes" => Primitive::Bytes,
        "int128" => Primitive::Int128,
        "int256" => Primitive::Int256,
        "object" => Primitive::Object,
        "function" => Primitive::Function,
        _ => return None,
    })
}
