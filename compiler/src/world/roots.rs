//! Where classes and files are looked for.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::inputs::Inputs;

/// The most files and folders looked at in one search for what a computed name may mean.
pub(super) const MAX_SEARCHED: usize = 200_000;

/// From class names to files: `-I` folders and Composer's maps.
#[derive(Default)]
pub(super) struct ClassMap {
    pub exact: BTreeMap<String, PathBuf>,
    pub rules: Vec<Rule>,
}

pub(super) struct Rule {
    pub prefix: String,
    pub folder: PathBuf,
    /// PSR-0: the prefix is part of the path, and `_` in the last name separates folders.
    pub is_psr0: bool,
    /// Composer was told to trust its class map alone. The folder may still hold files to include.
    pub is_overruled: bool,
}

impl ClassMap {
    pub fn add_rules(&mut self, rules: impl IntoIterator<Item = Rule>) {
        self.rules.extend(rules);
        self.rules.sort_by_key(|rule| (rule.is_psr0, std::cmp::Reverse(rule.prefix.len())));
    }

    pub fn find(&self, class: &str, inputs: &mut Inputs) -> Option<PathBuf> {
        let by_rule = self.rules.iter().filter_map(|rule| rule.file(class));
        self.exact.get(class).cloned().into_iter().chain(by_rule).find(|path| inputs.is_file(path))
    }

    /// The names of all classes that may have a file, or the folder that is too large to search.
    pub fn all_names(&self, inputs: &mut Inputs) -> Result<Vec<String>, PathBuf> {
        let mut names: Vec<String> = self.exact.keys().cloned().collect();
        for rule in &self.rules {
            for file in search(&rule.folder, b"", b".php", inputs)? {
                let Some(path) = file.strip_prefix(&rule.folder).ok().and_then(Path::to_str) else { continue };
                let path = path.trim_end_matches(".php");
                match rule.is_psr0 {
                    true => names.extend(["\\", "_"].map(|separator| path.replace('/', separator))),
                    false => names.push(format!("{}{}", rule.prefix, path.replace('/', "\\"))),
                }
            }
        }
        Ok(names)
    }
}

impl Rule {
    fn file(&self, class: &str) -> Option<PathBuf> {
        let rest = class.strip_prefix(&self.prefix).filter(|_| !self.is_overruled)?;
        let path = if self.is_psr0 {
            let (namespace, last) = class.split_at(class.rfind('\\').unwrap_or(0));
            format!("{namespace}{}", last.replace('_', "/"))
        } else {
            rest.to_owned()
        };
        Some(self.folder.join(path.replace('\\', "/").trim_start_matches('/').to_owned() + ".php"))
    }
}

/// The files under `folder` whose relative path starts with `prefix` and ends with `suffix`. Unless the suffix says
/// otherwise they are named as PHP files are. Hidden entries and `node_modules` are passed over.
/// Fails with `folder` if it is too large.
pub(super) fn search(
    folder: &Path,
    prefix: &[u8],
    suffix: &[u8],
    inputs: &mut Inputs,
) -> Result<Vec<PathBuf>, PathBuf> {
    let is_wanted = |path: &Path| {
        let is_php =
            path.extension().is_some_and(|extension| ["php", "inc", "phtml"].iter().any(|php| extension == *php));
        path.as_os_str().as_bytes().ends_with(suffix) && (is_php || suffix.contains(&b'.'))
    };
    let mut files = Vec::new();
    let mut pending = vec![(folder.to_owned(), prefix)];
    let mut followed = std::collections::HashSet::new();
    let mut searched = 0;
    while let Some((current, prefix)) = pending.pop() {
        for entry in inputs.list(&current).unwrap_or_default() {
            searched += 1;
            let (name, path) = (entry.file_name(), entry.path());
            if !name.as_bytes().starts_with(prefix) || name.as_bytes().starts_with(b".") || name == "node_modules" {
                continue;
            }
            let is_folder = match entry.file_type() {
                Ok(kind) if kind.is_symlink() => {
                    path.is_dir() && path.canonicalize().is_ok_and(|target| followed.insert(target))
                }
                kind => kind.is_ok_and(|kind| kind.is_dir()),
            };
            if is_folder {
                pending.push((path, b""));
            } else if is_wanted(&path) {
                files.push(path);
            }
        }
        if searched > MAX_SEARCHED {
            return Err(folder.to_owned());
        }
    }
    Ok(files)
}
