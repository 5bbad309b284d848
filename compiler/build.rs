//! Embeds the prelude, and a workspace with the runtime's sources.

#[path = "../runtime/build/extensions.rs"]
mod extensions;

use std::collections::BTreeSet;
use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use toml::{Table, Value};
use xxhash_rust::xxh3::Xxh3;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// The folders of a crate that a build of its library does not read.
const NOT_NEEDED: [&str; 5] = ["benches", "examples", "prelude", "target", "tests"];

fn main() -> Outcome {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("..").canonicalize()?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let libraries = [&["runtime"], extensions::EXTENSIONS].concat();
    embed_prelude(&root, &libraries, &out)?;
    embed_runtime(&root, &libraries, &out)
}

fn embed_prelude(root: &Path, libraries: &[&str], out: &Path) -> Outcome {
    let mut table = String::new();
    for folder in libraries.iter().map(|library| root.join(library).join("prelude")) {
        for file in files_under(&folder)?.iter().filter(|file| file.extension().is_some_and(|it| it == "php")) {
            writeln!(table, "({:?}, include_str!({file:?})),", file.strip_prefix(&folder)?)?;
        }
    }
    Ok(fs::write(out.join("prelude.rs"), format!("&[{table}]"))?)
}

fn embed_runtime(root: &Path, libraries: &[&str], out: &Path) -> Outcome {
    let mut workspace = read_manifest(root)?;
    workspace.retain(|section, _| section == "workspace");
    workspace["workspace"]["members"] = libraries.to_vec().into();
    // A name, and the file that holds its contents.
    let mut files = vec![(PathBuf::from("Cargo.lock"), root.join("Cargo.lock"))];
    let mut manifests = vec![(root.to_owned(), workspace)];

    let mut seen = BTreeSet::new();
    let mut pending: Vec<PathBuf> = libraries.iter().map(|library| root.join(library)).collect();
    while let Some(folder) = pending.pop() {
        if !seen.insert(folder.clone()) {
            continue;
        }
        let mut manifest = read_manifest(&folder)?;
        manifest.retain(|section, _| !["dev-dependencies", "bench", "test", "example"].contains(&section));
        for dependency in local_dependencies(&manifest) {
            pending.push(folder.join(dependency).canonicalize()?);
        }
        for file in files_under(&folder)? {
            let inner = file.strip_prefix(&folder)?;
            if inner != "Cargo.toml" && !NOT_NEEDED.iter().any(|name| inner.starts_with(name)) {
                files.push((file.strip_prefix(root)?.to_owned(), file));
            }
        }
        manifests.push((folder, manifest));
    }
    for (index, (folder, manifest)) in manifests.into_iter().enumerate() {
        let copy = out.join(format!("manifest-{index}.toml"));
        fs::write(&copy, manifest.to_string())?;
        files.push((folder.strip_prefix(root)?.join("Cargo.toml"), copy));
    }

    let (mut table, mut hash) = (String::new(), Xxh3::new());
    for (name, file) in files {
        writeln!(table, "({name:?}, include_bytes!({file:?})),")?;
        hash.update(format!("{name:?}").as_bytes());
        hash.update(&fs::read(file)?);
    }
    println!("cargo::rerun-if-changed={}", root.join("Cargo.lock").display());
    println!("cargo::rustc-env=TINE_RUNTIME_HASH={:032x}", hash.digest128());
    Ok(fs::write(out.join("runtime.rs"), format!("&[{table}]"))?)
}

fn read_manifest(folder: &Path) -> Outcome<Table> {
    let path = folder.join("Cargo.toml");
    println!("cargo::rerun-if-changed={}", path.display());
    Ok(fs::read_to_string(path)?.parse()?)
}

fn local_dependencies(manifest: &Table) -> impl Iterator<Item = &str> {
    let by_target = manifest.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
    (by_target.filter_map(Value::as_table).chain([manifest]))
        .flat_map(|table| [table.get("dependencies"), table.get("build-dependencies")])
        .filter_map(|dependencies| dependencies?.as_table())
        .flat_map(Table::values)
        .filter_map(|dependency| dependency.get("path")?.as_str())
}

fn files_under(folder: &Path) -> Outcome<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    let Ok(entries) = fs::read_dir(folder) else { return Ok(files) };
    println!("cargo::rerun-if-changed={}", folder.display());
    for entry in entries {
        let path = entry?.path();
        if path.is_dir() { files.append(&mut files_under(&path)?) } else { _ = files.insert(path) }
    }
    Ok(files)
}
