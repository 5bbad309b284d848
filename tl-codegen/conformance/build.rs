//! Generates stubs for our own schema and for the corpus, and a table that leads from TL names to them.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use tine_tl_codegen::rust::{Config, value_paths};
use tine_tl_schema::{Combinator, Primitive, Schema, TypeKind};

/// Sets with more combinators take minutes to compile, and wait for `TINE_WHOLE_CORPUS=1`.
const LARGEST_QUICK_SET: usize = 250;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=TINE_WHOLE_CORPUS");
    let here = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let corpus = here.join("../../../shared/tl-corpus");
    let mut sets = vec![("awkward".to_owned(), vec![here.join("schemas/awkward.tl")])];
    for line in fs::read_to_string(corpus.join("sets.tsv")).unwrap_or_default().lines().skip(1) {
        let columns: Vec<_> = line.split('\t').collect();
        sets.push((columns[0].to_owned(), columns[2].split(' ').map(|file| corpus.join(file)).collect()));
    }

    let (mut modules, mut table) = (String::new(), String::new());
    for (name, files) in &sets {
        let schema = Schema::load(files, None).map_err(|report| report.to_string())?;
        let module = name.replace('-', "_");
        let mut stubs = "None".to_owned();
        if schema.combinators().len() <= LARGEST_QUICK_SET || env::var_os("TINE_WHOLE_CORPUS").is_some() {
            Config::new().compile(files, format!("{module}.rs"))?;
            writeln!(modules, "pub mod {module} {{ include!(concat!(env!(\"OUT_DIR\"), \"/{module}.rs\")); }}")?;
            stubs = format!("Some(&[{}])", stub_entries(&schema, &module)?);
        }
        writeln!(table, "Set {{ name: {name:?}, files: &{files:?}, stubs: {stubs} }},")?;
    }
    let text = format!("{modules}pub static SETS: &[Set] = &[\n{table}];\n");
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("sets.rs"), text)?)
}

fn stub_entries(schema: &Schema, module: &str) -> Result<String, tine_tl_codegen::Error> {
    let paths = value_paths(schema)?;
    let entry = |combinator: &Combinator| {
        let Combinator { name, tag, params, .. } = combinator;
        Some(match combinator.constructs().map(|ty| &schema[ty]) {
            None if params.is_empty() => format!("Stub::function::<{module}::{}>({name:?}),", paths.get(name)?),
            None => format!("Stub::function::<{module}::{}<tine_tl_wire::Raw>>({name:?}),", paths.get(name)?),
            Some(ty) if ty.kind == TypeKind::Union => {
                format!("Stub::variant::<{module}::{}>({name:?}),", paths.get(&ty.name)?)
            }
            Some(ty) if matches!(ty.kind, TypeKind::Bool { .. }) => format!("Stub::variant::<bool>({name:?}),"),
            Some(ty) if ty.kind != TypeKind::Struct => {
                format!("Stub::single::<{}, {tag}>({name:?}),", base_type(ty.kind)?)
            }
            Some(_) => format!("Stub::single::<{module}::{}, {tag}>({name:?}),", paths.get(name)?),
        })
    };
    Ok(schema.combinators().filter_map(|(_, combinator)| entry(combinator)).collect::<Vec<_>>().join("\n"))
}

/// Stubs use these for base types, and so generate nothing for them.
fn base_type(kind: TypeKind) -> Option<&'static str> {
    match kind {
        TypeKind::True => Some("()"),
        TypeKind::Primitive(Primitive::Int) => Some("i32"),
        TypeKind::Primitive(Primitive::Long) => Some("i64"),
        TypeKind::Primitive(Primitive::Float) => Some("f32"),
        TypeKind::Primitive(Primitive::Double) => Some("f64"),
        TypeKind::Primitive(Primitive::String) => Some("tine_tl_wire::ByteString"),
        _ => None,
    }
}
