//! Rust names for a schema's names: conventional in case, never a keyword, never taken twice.
//!
//! They are given out over the whole schema, so a selection does not change them.

use std::collections::HashMap;

use heck::{ToSnakeCase, ToUpperCamelCase};
use tine_tl_layout::{Layout, Node, Record, UnionId};
use tine_tl_schema::{Param, TypeKind, split_name};

use super::graph::Graph;
use crate::text::NameScope;

const KEYWORDS: &[&str] = &[
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "do", "dyn", "else", "enum",
    "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let", "loop", "macro", "match", "mod", "move",
    "mut", "override", "priv", "pub", "ref", "return", "static", "struct", "trait", "true", "try", "type", "typeof",
    "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
];

/// Keywords that `r#` does not help with.
const PATH_KEYWORDS: &[&str] = &["crate", "self", "super"];

/// What generated code refers to by a short name.
const RESERVED: &[&str] = &[
    "Box", "Default", "From", "None", "Option", "Self", "Some", "Vec", "bool", "f32", "f64", "i32", "i64", "tl", "u8",
    "u32",
];

const RESERVED_AT_ROOT: &[&str] = &["Client", "Dispatcher", "Err", "Result", "Service", "Sized", "generated"];

/// The path of a module from the root of the generated code.
pub type Module = Vec<String>;

#[derive(Clone, Default)]
pub struct ItemName {
    pub module: Module,
    pub name: String,
    /// The name of the codec struct, which only a type with parameters needs.
    pub codec: String,
}

pub struct Names {
    /// By [`Graph::index`].
    items: Vec<ItemName>,
    modules: HashMap<String, Module>,
    scopes: HashMap<Module, NameScope>,
}

impl Names {
    pub fn new(layout: &Layout, graph: &Graph) -> Self {
        let schema = layout.schema();
        let items = vec![ItemName::default(); layout.records().len() + layout.unions().len()];
        let mut names = Self { items, modules: HashMap::new(), scopes: HashMap::new() };

        // Types choose first, then the constructors of unions, then functions.
        let mut wishes = Vec::new();
        for (id, ty) in schema.types() {
            match ty.kind {
                TypeKind::Union => wishes.push((0, Node::Union(id.into()), ty.name.as_str(), "Type")),
                TypeKind::Struct => wishes.push((0, Node::Record(ty.constructors[0].into()), &ty.name, "Type")),
                _ => {}
            }
        }
        for id in [layout.any_object(), layout.any_function()] {
            wishes.push((1, Node::Union(id), layout[id].name, "Type"));
        }
        for (id, record) in layout.records() {
            match record.combinator.constructs().map(|ty| &schema[ty]) {
                _ if record.is_item => wishes.push((4, Node::Record(id), &record.name, "Data")),
                Some(ty) if ty.kind == TypeKind::Struct => {}
                Some(ty) if record.combinator.is_default() => wishes.push((2, Node::Record(id), &ty.name, "Default")),
                // An empty variant has no struct, so it must not take a name from something that has.
                Some(ty) if record.fields.is_empty() || ty.kind != TypeKind::Union => {
                    wishes.push((5, Node::Record(id), &record.name, "Data"));
                }
                Some(_) => wishes.push((2, Node::Record(id), &record.name, "Data")),
                None => wishes.push((3, Node::Record(id), &record.name, "Request")),
            }
        }
        wishes.sort_by_key(|(priority, ..)| *priority);

        for &(_, node, full_name, suffix) in &wishes {
            let (namespace, name) = split_name(full_name);
            let module = names.module(namespace);
            let name = type_case(name);
            let name = names.scope(&module).claim(&[&name, &format!("{name}{suffix}")]);
            names.items[graph.index(node)] = ItemName { module, name, codec: String::new() };
        }
        for &(_, node, ..) in &wishes {
            let ItemName { module, name, .. } = names.items[graph.index(node)].clone();
            names.items[graph.index(node)].codec = names.scope(&module).claim(&[&format!("{name}Codec")]);
        }
        names
    }

    pub fn item(&self, index: usize) -> &ItemName {
        &self.items[index]
    }

    /// For each parameter, names for its type and for its codec's type that hide nothing in `module`.
    pub fn generics(&self, module: &Module, params: &[Param]) -> Vec<(String, String)> {
        let mut own = NameScope::default();
        let outer = &self.scopes.get(module);
        let mut claim = |name: String| loop {
            let name = own.claim(&[&name]);
            if !outer.is_some_and(|outer| outer.contains(&name)) {
                break name;
            }
        };
        let pair = |param: &Param| {
            let name = claim(type_case(&param.name));
            (name.clone(), claim(format!("{name}Codec")))
        };
        params.iter().map(pair).collect()
    }

    fn module(&mut self, namespace: &str) -> Module {
        if namespace.is_empty() {
            return Module::new();
        }
        if let Some(module) = self.modules.get(namespace) {
            return module.clone();
        }
        let (parent, name) = split_name(namespace);
        let mut module = self.module(parent);
        module.push(claim_snake_case(self.scope(&module), name));
        self.modules.insert(namespace.to_owned(), module.clone());
        module
    }

    fn scope(&mut self, module: &Module) -> &mut NameScope {
        let more = if module.is_empty() { RESERVED_AT_ROOT } else { &[] };
        self.scopes.entry(module.clone()).or_insert_with(|| NameScope::reserving(RESERVED.iter().chain(more)))
    }
}

pub fn field_names(record: &Record) -> Vec<String> {
    if record.alias().is_some() {
        return vec!["value".to_owned()];
    }
    let mut scope = NameScope::default();
    record.fields.iter().map(|field| claim_snake_case(&mut scope, &field.name)).collect()
}

/// `inputPeerUser` of `InputPeer` is `User`. A name that would be unclear keeps more of its words.
pub fn variant_names(layout: &Layout, id: UnionId) -> Vec<String> {
    let union = &layout[id];
    let holds_anything = id == layout.any_object() || id == layout.any_function();
    let type_name = type_case(split_name(union.name).1);
    let mut scope = NameScope::reserving(&["Self"]);
    let name = |record: &Record| {
        let own = type_case(split_name(&record.name).1);
        let short = own.strip_prefix(&type_name).or_else(|| own.strip_suffix(&type_name));
        let short = short.filter(|short| short.starts_with(|c: char| c.is_ascii_uppercase())).unwrap_or(&own);
        let full = type_case(&record.name);
        if holds_anything { scope.claim(&[&full]) } else { scope.claim(&[short, &own, &full]) }
    };
    union.variants.iter().map(|&id| &layout[id]).map(name).collect()
}

pub fn claim_snake_case(scope: &mut NameScope, name: &str) -> String {
    let name = name.to_snake_case();
    let wanted = [name.as_str(), &format!("{name}_")];
    let name = scope.claim(&wanted[usize::from(PATH_KEYWORDS.contains(&wanted[0]))..]);
    if KEYWORDS.contains(&name.as_str()) { format!("r#{name}") } else { name }
}

fn type_case(name: &str) -> String {
    if name == "_" { "Default".to_owned() } else { name.to_upper_camel_case() }
}

/// The path by which code in `from` names `name` in `to`.
pub fn relative_path(from: &Module, to: &Module, name: &str) -> String {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let down: String = to[shared..].iter().flat_map(|module| [module, "::"]).collect();
    format!("{}{down}{name}", "super::".repeat(from.len() - shared))
}
