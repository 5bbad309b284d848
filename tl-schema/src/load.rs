//! From files, folders and texts to a [`Schema`].

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use tine_diagnostics::{Diagnostic, Report, Sources, Span};
use walkdir::WalkDir;

use crate::rules::{BAD_TLO, ENCODING, LIMIT, TL2, UNREADABLE};
use crate::syntax::Syntax;
use crate::{Dialect, MOST_ERRORS, Schema, dialect, resolve, tlo};

const LARGEST_FILE: usize = 64 << 20;

impl Schema {
    /// Loads `.tl` and `.tlo` files, and the `.tl` files under folders, as one schema. Without a `dialect` it is
    /// inferred. Reports errors only; [`crate::Check`] adds lints.
    pub fn load(paths: &[impl AsRef<Path>], dialect: Option<Dialect>) -> Result<Schema, Report> {
        Inputs::from_paths(paths).load(dialect)
    }

    /// Loads a schema from one text. `name` appears in messages. An empty text gives the base types.
    pub fn parse(name: &str, text: &str, dialect: Option<Dialect>) -> Result<Schema, Report> {
        let mut inputs = Inputs { may_be_blank: true, ..Inputs::default() };
        inputs.add(name, text);
        inputs.load(dialect)
    }
}

/// The files of one schema. Failures to read are kept, and reported with all other errors by [`Inputs::load`].
#[derive(Default)]
pub struct Inputs {
    sources: Sources,
    errors: Vec<Diagnostic>,
    files: HashSet<PathBuf>,
    /// Files that declare nothing are most likely what a failed export left, so they are an error.
    may_be_blank: bool,
}

impl Inputs {
    pub fn from_paths(paths: &[impl AsRef<Path>]) -> Self {
        let mut inputs = Self::default();
        for path in paths {
            inputs.add_path(path.as_ref());
        }
        inputs
    }

    /// Whether a file at this path, relative to a folder, is part of the folder's schema. A `.tlo` is not: it is
    /// usually compiled from the `.tl` files beside it.
    pub fn belongs_to_folder(relative: &Path) -> bool {
        relative.extension().is_some_and(|extension| extension == "tl" || extension == "tl2")
            && !relative.iter().any(is_hidden)
    }

    /// Adds a file, or a folder's files in the order of their names. A file is added only once.
    pub fn add_path(&mut self, path: &Path) {
        if !path.is_dir() {
            return self.add_file(path);
        }
        let mut found = false;
        let walk = WalkDir::new(path).follow_links(true).min_depth(1).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(|entry| !is_hidden(entry.file_name())) {
            match entry {
                Ok(entry) if entry.file_type().is_file() && Self::belongs_to_folder(entry.file_name().as_ref()) => {
                    found = true;
                    self.add_file(entry.path());
                }
                Ok(_) => {}
                Err(error) => self.add_failure(format!("cannot read all of `{}`: {error}", path.display())),
            }
        }
        if !found {
            self.add_failure(format!("the folder `{}` has no `.tl` files", path.display()));
        }
    }

    fn add_file(&mut self, path: &Path) {
        if !self.files.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned())) {
            return;
        }
        let read = |file: File| {
            let mut bytes = Vec::with_capacity((file.metadata()?.len() as usize).min(LARGEST_FILE) + 1);
            file.take(LARGEST_FILE as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
        };
        match File::open(path).and_then(read) {
            Ok(bytes) => self.add(&path.to_string_lossy(), bytes),
            Err(error) => self.add_failure(format!("cannot read `{}`: {error}", path.display())),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.sources.iter().next().is_none() && self.errors.is_empty()
    }

    /// Records that an input could not be had.
    pub fn add_failure(&mut self, message: String) {
        self.errors.push(UNREADABLE.report(message));
    }

    /// Adds the content of a `.tl` or `.tlo` file. `name` appears in messages.
    pub fn add(&mut self, name: &str, content: impl Into<Vec<u8>>) {
        let mut bytes = content.into();
        if name.ends_with(".tl2") {
            let error = TL2.report(format!("`{name}` is a TL2 schema, and TL2 is not supported"));
            return self.errors.push(error.help("Tine reads TL1: `.tl` and `.tlo` files"));
        }
        if bytes.len() > LARGEST_FILE {
            return self.errors.push(LIMIT.report(format!("`{name}` is larger than {} MiB", LARGEST_FILE >> 20)));
        }
        if name.ends_with(".tlo") || tlo::is_tlo(&bytes) {
            match tlo::to_text(&bytes) {
                Ok(text) => bytes = text.into(),
                Err(fault) => {
                    return self.errors.push(BAD_TLO.report(format!("`{name}` is not a valid `.tlo` file: {fault}")));
                }
            }
        }
        if bytes.starts_with("\u{feff}".as_bytes()) {
            bytes.drain(..3);
        }
        let (text, fault) = match String::from_utf8(bytes) {
            Ok(text) => {
                let is_lone = |&at: &usize| text.as_bytes().get(at + 1).is_some_and(|&next| next != b'\n');
                let lone = memchr::memchr_iter(b'\r', text.as_bytes()).find(is_lone);
                (text, lone.map(|at| (at, "a carriage return without a line feed", "end lines with LF or CRLF")))
            }
            Err(error) => {
                let fault = (error.utf8_error().valid_up_to(), "the file is not UTF-8", "save it as UTF-8");
                (String::from_utf8_lossy(error.as_bytes()).into_owned(), Some(fault))
            }
        };
        let source = self.sources.add(name, text);
        if let Some((at, message, help)) = fault {
            self.errors.push(ENCODING.at(Span::new(source, at..at + 1), message).help(help));
        }
    }

    /// Without a `dialect` it is inferred.
    pub fn load(self, dialect: Option<Dialect>) -> Result<Schema, Report> {
        match self.load_leniently(dialect, None) {
            (Some(schema), report) if !report.has_errors() => Ok(schema),
            (_, report) => Err(report),
        }
    }

    /// Gives as much of the schema as could be resolved, beside the errors.
    pub(crate) fn load_leniently(self, given: Option<Dialect>, fallback: Option<Dialect>) -> (Option<Schema>, Report) {
        let Self { sources, errors, may_be_blank, .. } = self;
        // With a file missing, most other errors would be false.
        if !errors.is_empty() {
            return (None, Report { sources, diagnostics: errors });
        }
        let mut syntax = Syntax::default();
        for (id, source) in sources.iter() {
            syntax.add(id, source.text());
        }
        let is_blank = syntax.declarations.is_empty() && syntax.empty_types.is_empty() && syntax.errors.is_empty();
        if let Some((_, source)) = sources.iter().next().filter(|_| is_blank && !may_be_blank) {
            syntax.errors.push(UNREADABLE.report(format!("`{}` declares nothing", source.name())));
        }
        let (schema, sources) = if syntax.errors.len() > MOST_ERRORS {
            (None, sources)
        } else {
            let choice = dialect::choose(&sources, &mut syntax, given, fallback);
            let schema = resolve::resolve(sources, &mut syntax, choice);
            let sources = schema.sources.clone();
            (Some(schema), sources)
        };
        let mut diagnostics = syntax.errors;
        diagnostics.sort_by_key(Diagnostic::span);
        if diagnostics.len() > MOST_ERRORS {
            diagnostics.truncate(MOST_ERRORS);
            diagnostics.push(LIMIT.report(format!("stopped after {MOST_ERRORS} errors")));
        }
        (schema, Report { sources, diagnostics })
    }
}

fn is_hidden(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}
