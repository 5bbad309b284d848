//! Composer's autoload maps: those that `composer dump-autoload` wrote, or else those in `composer.json`.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::roots::{Rule, search};
use super::{mentions, paths};
use crate::inputs::Inputs;
use crate::syntax::{self, ExprKind, FileId, StmtKind, Text};

/// In the vendor folder. It runs first, and stops a program whose packages need another PHP.
pub(super) const PLATFORM_CHECK: &str = "composer/platform_check.php";

#[derive(Default)]
pub(super) struct Autoload {
    pub classes: Vec<(String, PathBuf)>,
    pub rules: Vec<Rule>,
    /// To be read for the classes that they declare.
    pub unlisted: Vec<PathBuf>,
    /// To be run at the start.
    pub files: Vec<PathBuf>,
}

/// The vendor folder, if `path` is the `autoload.php` that Composer wrote there.
pub(super) fn vendor_of_autoloader<'p>(path: &'p Path, inputs: &mut Inputs) -> Option<&'p Path> {
    path.parent().filter(|vendor| path.ends_with("autoload.php") && is_dumped(vendor, inputs))
}

pub(super) fn is_dumped(vendor: &Path, inputs: &mut Inputs) -> bool {
    inputs.is_file(&vendor.join("composer/autoload_psr4.php"))
}

impl Autoload {
    pub fn dumped(vendor: &Path, inputs: &mut Inputs) -> Result<Self, String> {
        let setup = inputs.read(&vendor.join("composer/autoload_real.php")).unwrap_or_default();
        let is_overruled = memchr::memmem::find(&setup, b"->setClassMapAuthoritative(true)").is_some();
        let mut map = |name: &str| dumped_map(&vendor.join(format!("composer/autoload_{name}.php")), inputs);
        let rule = |is_psr0| move |(prefix, folder)| Rule { prefix, folder, is_psr0, is_overruled };
        let (psr4, psr0) = (map("psr4")?.into_iter().map(rule(false)), map("namespaces")?.into_iter().map(rule(true)));
        Ok(Self {
            classes: map("classmap")?,
            rules: psr4.chain(psr0).collect(),
            unlisted: Vec::new(),
            files: map("files")?.into_iter().map(|(_, file)| file).collect(),
        })
    }

    /// Of the project in `root` and the packages in its vendor folder.
    pub fn declared(root: &Path, with_dev: bool, inputs: &mut Inputs) -> Result<Self, String> {
        let mut autoload = Self::default();
        for owner in inputs.list(&root.join("vendor")).unwrap_or_default() {
            for package in inputs.list(&owner.path()).unwrap_or_default() {
                if inputs.is_file(&package.path().join("composer.json")) {
                    autoload.add_package(&package.path(), "autoload", inputs)?;
                }
            }
        }
        autoload.add_package(root, "autoload", inputs)?;
        if with_dev {
            autoload.add_package(root, "autoload-dev", inputs)?;
        }
        Ok(autoload)
    }

    fn add_package(&mut self, package: &Path, section: &str, inputs: &mut Inputs) -> Result<(), String> {
        let path = package.join("composer.json");
        let bytes = inputs.read(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        let manifest: Json = serde_json::from_slice(&bytes).map_err(|error| format!("{}: {error}", path.display()))?;
        let paths = |listed: &Json| -> Vec<PathBuf> {
            let all = listed.as_array().map_or(std::slice::from_ref(listed), Vec::as_slice);
            all.iter().filter_map(Json::as_str).map(|path| package.join(path)).collect()
        };
        let section = &manifest[section];
        for (standard, is_psr0) in [("psr-4", false), ("psr-0", true)] {
            for (prefix, folders) in section[standard].as_object().into_iter().flatten() {
                self.rules.extend(paths(folders).into_iter().map(|folder| Rule {
                    prefix: prefix.clone(),
                    folder,
                    is_psr0,
                    is_overruled: false,
                }));
            }
        }
        for path in paths(&section["classmap"]) {
            let too_large = |folder: PathBuf| format!("the class map folder {} is too large", folder.display());
            let files =
                if inputs.is_file(&path) { vec![path] } else { search(&path, b"", b"", inputs).map_err(too_large)? };
            self.unlisted.extend(files);
        }
        self.files.extend(paths(&section["files"]));
        Ok(())
    }
}

/// The entries of a file that returns an array of paths, or of lists of paths. An absent one has none.
fn dumped_map(path: &Path, inputs: &mut Inputs) -> Result<Vec<(String, PathBuf)>, String> {
    if !inputs.is_file(path) {
        return Ok(Vec::new());
    }
    let bytes = inputs.read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    read_map(path, bytes)
        .ok_or_else(|| format!("{} is not as Composer writes it; run `composer dump-autoload`", path.display()))
}

fn read_map(path: &Path, bytes: Vec<u8>) -> Option<Vec<(String, PathBuf)>> {
    let statements = syntax::parse(FileId(0), path, &Text::new(FileId(0), bytes, false)).ok()?.statements;
    let variables = mentions::variables(&statements);
    let StmtKind::Return(Some(map)) = &statements.last()?.kind else { return None };
    let ExprKind::Array(items) = &map.kind else { return None };
    let mut entries = Vec::new();
    for item in items {
        let key = item.key.as_ref().and_then(syntax::Expr::as_literal_text).unwrap_or_default();
        let values = if let ExprKind::Array(list) = &item.value.kind { list } else { std::slice::from_ref(item) };
        for value in values {
            entries.push((key.to_owned(), paths::evaluate(&value.value, &[&variables]).exact()?.to_owned()));
        }
    }
    Some(entries)
}
