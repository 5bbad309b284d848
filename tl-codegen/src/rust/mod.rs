//! Rust stubs: one file that needs only the `tine-tl-wire` crate.
//!
//! ```no_run
//! // build.rs
//! fn main() -> Result<(), tine_tl_codegen::Error> {
//!     tine_tl_codegen::rust::Config::new().compile(&["feed.tl"], "feed.rs")
//! }
//! ```
//!
//! ```text
//! mod feed {
//!     include!(concat!(env!("OUT_DIR"), "/feed.rs"));
//! }
//! ```

mod form;
mod graph;
mod names;
mod record;
mod service;
mod union;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tine_tl_layout::{Layout, Node, RecordId};
use tine_tl_schema::{Combinator, Dialect, Param, ParamKind, Schema, TypeKind};

use self::form::Generics;
use self::graph::Graph;
use self::names::{ItemName, Module, Names};
use self::service::Services;
use crate::select::Selection;
use crate::text::{Code, comment_lines, join};
use crate::{Error, output};

/// What to generate.
#[derive(Clone, Debug)]
pub struct Config {
    selection: Selection,
    dialect: Option<Dialect>,
    client: bool,
    server: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self { selection: Selection::default(), dialect: None, client: true, server: true }
    }
}

impl Config {
    /// The whole schema, with a client and a server.
    pub fn new() -> Self {
        Self::default()
    }

    /// Generates only this namespace, function or type, and what it refers to. Call it again to add more.
    pub fn select(mut self, name: impl Into<String>) -> Self {
        self.selection.0.push(name.into());
        self
    }

    /// The dialect in which [`compile`](Self::compile) reads the files, if it should not be detected.
    pub fn dialect(mut self, dialect: Dialect) -> Self {
        self.dialect = Some(dialect);
        self
    }

    /// Whether to generate `Client`.
    pub fn client(mut self, wanted: bool) -> Self {
        self.client = wanted;
        self
    }

    /// Whether to generate `Service` and `Dispatcher`.
    pub fn server(mut self, wanted: bool) -> Self {
        self.server = wanted;
        self
    }

    /// For `build.rs`: reads the schema in `files`, writes its stubs to `output` under `OUT_DIR`, and has Cargo do so
    /// again when a file changes.
    pub fn compile(&self, files: &[impl AsRef<Path>], output: impl AsRef<Path>) -> Result<(), Error> {
        for file in files {
            println!("cargo::rerun-if-changed={}", file.as_ref().display());
        }
        let folder = PathBuf::from(std::env::var_os("OUT_DIR").ok_or(Error::NotInBuildScript)?);
        let schema = Schema::load(files, self.dialect).map_err(|report| Error::Schema(Box::new(report)))?;
        output::write_file(&folder.join(output), &self.generate(&schema)?)
    }

    /// The source of the stubs. It works as a module's file and with `include!`.
    pub fn generate(&self, schema: &Schema) -> Result<String, Error> {
        self.selection.check(schema)?;
        let layout = Layout::new(schema);
        let generator = Generator::new(&layout);
        let is_selected = |combinator: &Combinator| !combinator.built_in && self.selection.includes(schema, combinator);

        let mut code = Code::default();
        code.line(format!("// {}", output::MARK));
        code.gap();
        code.line("#[allow(unused_imports)]");
        code.line("pub use self::generated::*;");
        code.gap();
        code.line(
            "// The schema decides the names, how deeply types nest, and how many of them a program leaves unused.",
        );
        code.line("#[allow(dead_code, irrefutable_let_patterns)]");
        SCHEMA_LINTS.iter().for_each(|lint| code.line(format!("#[allow(clippy::{lint})]")));
        code.line("#[rustfmt::skip]");
        code.open("mod generated");
        let modules = generator.modules(is_selected)?;
        let services = Services::new(&generator, |function| is_selected(function.combinator));
        let has_services = !services.is_empty() && (self.client || self.server);
        if has_services && !modules.contains_key(&Module::new()) {
            code.line(IMPORT);
        }
        generator.write_modules(&modules, &mut code);
        if has_services && self.client {
            services.write_client(&mut code);
        }
        if has_services && self.server {
            services.write_server(&mut code);
        }
        code.close();
        Ok(code.finish())
    }
}

/// The Rust path of each struct and enum in the stubs of `schema` that implements `Value`, by the name of its
/// combinator or, for an enum, of its type.
pub fn value_paths(schema: &Schema) -> Result<BTreeMap<String, String>, Error> {
    let layout = Layout::new(schema);
    let generator = Generator::new(&layout);
    let entry = |node: Node| {
        let (tl_name, params) = match node {
            Node::Record(id) if layout[id].result.is_some() => (layout[id].name.as_str(), 0),
            Node::Record(id) => (layout[id].name.as_str(), layout[id].params.len()),
            Node::Union(id) => (layout[id].name, layout[id].params.len()),
        };
        let ItemName { module, name, .. } = generator.name(node);
        let is_value = (0..params).all(|param| !generator.graph.uses_param(node, param));
        is_value.then(|| (tl_name.to_owned(), names::relative_path(&Module::new(), module, name)))
    };
    Ok(generator.modules(|combinator| !combinator.built_in)?.into_values().flatten().filter_map(entry).collect())
}

const SCHEMA_LINTS: &[&str] = &[
    "disallowed_names",
    "enum_variant_names",
    "len_without_is_empty",
    "module_inception",
    "should_implement_trait",
    "type_complexity",
    "upper_case_acronyms",
    "wrong_self_convention",
];

const IMPORT: &str = "use ::tine_tl_wire as tl;";

struct Generator<'a> {
    layout: &'a Layout<'a>,
    graph: Graph<'a>,
    names: Names,
}

impl<'a> Generator<'a> {
    fn new(layout: &'a Layout<'a>) -> Self {
        let graph = Graph::new(layout);
        Self { layout, names: Names::new(layout, &graph), graph }
    }

    fn name(&self, node: Node) -> &ItemName {
        self.names.item(self.graph.index(node))
    }

    /// The structs and enums that the selected combinators need, by module, in schema order.
    fn modules(&self, is_selected: impl Fn(&Combinator) -> bool) -> Result<BTreeMap<Module, Vec<Node>>, Error> {
        let (layout, schema) = (self.layout, self.layout.schema());
        let own_node = |(id, combinator): (_, &Combinator)| match combinator.constructs() {
            Some(ty) if schema[ty].kind == TypeKind::Union => Some(Node::Union(ty.into())),
            Some(ty) if schema[ty].kind != TypeKind::Struct => None,
            _ => Some(Node::Record(RecordId::from(id))),
        };
        let roots = schema.combinators().filter(|(_, combinator)| is_selected(combinator)).filter_map(own_node);
        let mut pending = self.graph.reachable(roots.collect());

        let records = layout.records().flat_map(|(id, record)| {
            let ty = record.combinator.constructs().filter(|&ty| schema[ty].kind != TypeKind::Struct);
            let is_unit_variant = ty.is_some() && record.fields.is_empty();
            [ty.map(|ty| Node::Union(ty.into())), (!is_unit_variant).then_some(Node::Record(id))]
        });
        let mut modules = BTreeMap::<_, Vec<_>>::new();
        for node in records.flatten().chain(layout.unions().map(|(id, _)| Node::Union(id))) {
            if !std::mem::take(&mut pending[self.graph.index(node)]) {
                continue;
            }
            if !self.graph.has_finite_value(node) {
                return Err(Error::NoFiniteValue(match node {
                    Node::Record(id) => layout[id].name.clone(),
                    Node::Union(id) => layout[id].name.to_owned(),
                }));
            }
            modules.entry(self.name(node).module.clone()).or_default().push(node);
        }
        Ok(modules)
    }

    fn write_modules(&self, modules: &BTreeMap<Module, Vec<Node>>, code: &mut Code) {
        let mut open: &[String] = &[];
        for (module, nodes) in modules {
            let shared = open.iter().zip(module).take_while(|(a, b)| a == b).count();
            open[shared..].iter().for_each(|_| code.close());
            for name in &module[shared..] {
                code.gap();
                code.open(format!("pub mod {name}"));
            }
            open = module;
            code.line(IMPORT);
            for node in nodes {
                match *node {
                    Node::Record(id) => record::write(self, id, code),
                    Node::Union(id) => union::write(self, id, code),
                }
            }
        }
        open.iter().for_each(|_| code.close());
    }
}

/// The frame of a type's reading and writing: `impl Value` if it needs no arguments, else a struct that holds them and
/// implements `Codec`.
struct CodecImpl<'a> {
    item: &'a ItemName,
    generics: &'a Generics,
    params: &'a [Param],
    is_value: bool,
}

impl<'a> CodecImpl<'a> {
    fn new(item: &'a ItemName, generics: &'a Generics, params: &'a [Param], is_function: bool) -> Self {
        Self { item, generics, params, is_value: is_function || generics.used.is_empty() }
    }

    fn full_type(&self) -> String {
        format!("{}{}", self.item.name, self.generics.types())
    }

    fn open(&self, code: &mut Code) {
        let Self { item: ItemName { name, codec, .. }, generics, .. } = self;
        code.gap();
        if self.is_value {
            let bounds = generics.list(|ty, _| format!("{ty}: tl::Value"));
            return code.open(format!("impl{bounds} tl::Value for {}", self.full_type()));
        }
        let meanings = generics.used.iter().map(|&(index, kind)| match kind {
            ParamKind::Type => format!("the codec of `{}`", self.params[index].name),
            ParamKind::Nat => format!("the nat `{}`", self.params[index].name),
        });
        let fields = generics.used.iter().map(|&(index, kind)| match kind {
            ParamKind::Type => format!("pub {}", generics.codec_name(index)),
            ParamKind::Nat => "pub u32".to_owned(),
        });
        let codecs = generics.list(|_, codec| codec.to_owned());
        code.line(format!("/// The wire form of [`{name}`], given {}.", join(meanings, " and ")));
        code.line("#[derive(Clone, Copy, Debug)]");
        code.line(format!("pub struct {codec}{codecs}({});", join(fields, ", ")));
        code.gap();
        let bounds = generics.list(|ty, codec| format!("{ty}: Default, {codec}: tl::Codec<{ty}>"));
        code.open(format!("impl{bounds} tl::Codec<{}> for {codec}{codecs}", self.full_type()));
    }

    fn read_signature(&self, is_idle: bool) -> String {
        let reader = if is_idle { "_" } else { "reader" };
        match self.is_value {
            true => format!("fn fill(&mut self, {reader}: &mut tl::Reader<'_>)"),
            false => format!("fn fill(self, reader: &mut tl::Reader<'_>, value: &mut {})", self.full_type()),
        }
    }

    fn write_signature(&self, is_idle: bool) -> String {
        let writer = if is_idle { "_" } else { "writer" };
        match self.is_value {
            true => format!("fn write_to(&self, {writer}: &mut tl::Writer)"),
            false => format!("fn write(self, writer: &mut tl::Writer, value: &{})", self.full_type()),
        }
    }

    /// How the methods name the type.
    fn type_name(&self) -> &str {
        if self.is_value { "Self" } else { &self.item.name }
    }

    /// How they name the value.
    fn value(&self) -> &'static str {
        if self.is_value { "self" } else { "value" }
    }
}

/// Writes the schema's `comment`, escaped so that it is neither markup nor a doctest, and then our `note`.
fn write_doc(code: &mut Code, comment: &str, note: &str) {
    let mut is_first = true;
    for line in comment_lines(comment) {
        let mut escaped = String::from("/// ");
        let marker_at = line.find(|c: char| !c.is_ascii_digit());
        for (at, c) in line.char_indices() {
            if "\\`*[]<>~|".contains(c) || (Some(at) == marker_at && c.is_ascii_punctuation()) {
                escaped.push('\\');
            }
            escaped.push(c);
        }
        code.line(escaped);
        is_first = false;
    }
    if !note.is_empty() {
        if !is_first {
            code.line("///");
        }
        code.line(format!("/// {note}"));
    }
}
