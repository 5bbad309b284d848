//! Finds and parses the files of a program.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use tine_diagnostics::{Diagnostic, Report, Severity};
use tine_tl_codegen::Schema;
use tine_tl_codegen::php::Classes;

use super::composer::{self, Autoload};
use super::loading::Visible;
use super::mentions::{self, Include};
use super::paths::{self, Definitions, Pattern, as_path};
use super::roots::{self, ClassMap, Rule};
use super::*;
use crate::syntax::{self, Node, SourceFile, Text};

/// The built-in classes and functions that are written in PHP: each file's name and text.
const PRELUDE: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/prelude.rs"));

/// The part of it that conflicts with PHP, and so needs `--kphp`.
const FLAGGED_PRELUDE: &str = "kphp/flagged.php";

/// Made up, and absolute so that an include finds its files from any working folder.
const STARTUP_FOLDER: &str = "/(startup)";

/// Starts the files of our Composer package, which give plain PHP what is built in here.
const POLYFILL_MARK: &[u8] = b"<?php // tine:polyfill";

const MAX_FILE_SIZE: u64 = 256 << 20;

/// What a program is made from.
#[derive(Clone, Debug, Default, Hash)]
pub struct Project {
    pub entry: PathBuf,
    /// TL schemas, whose classes the program may use.
    pub schemas: Vec<PathBuf>,
    /// Searched for classes by PSR-4, and for includes with a relative path.
    pub include_folders: Vec<PathBuf>,
    pub composer_root: Option<PathBuf>,
    /// Whether `autoload-dev` counts, where Composer has written no maps.
    pub composer_dev: bool,
    /// Follow KPHP where it conflicts with PHP.
    pub kphp: bool,
    /// Make a server, which runs the entry file for each request.
    pub server: bool,
    /// Files whose functions and methods replace the program's.
    pub substitutes: Vec<PathBuf>,
    /// Data files, and folders of them, for the binary to hold.
    pub embedded: Vec<PathBuf>,
    pub library: Option<Library>,
}

/// Fails on errors that running the program would be sure to meet. Run it under [`crate::with_deep_stack`].
pub fn load(project: &Project) -> Result<World, Report> {
    let mut inputs = Inputs::default();
    project.schemas.iter().for_each(|path| inputs.watch_all(path));
    let schema = (!project.schemas.is_empty()).then(|| Schema::load(&project.schemas, None)).transpose()?;
    let schema_classes = schema.as_ref().map(|schema| Rc::new(Classes::for_compiler(schema)));
    let mut visible = Visible::default();
    let (loader, outcome) = loop {
        let mut loader = Loader {
            world: World {
                inputs,
                is_kphp: project.kphp,
                is_server: project.server && project.library.is_none(),
                include_folders: project.include_folders.clone(),
                ..World::default()
            },
            kphp: project.kphp,
            schema_classes: schema_classes.clone(),
            visible: visible.clone(),
            ..Loader::default()
        };
        let outcome = loader.load(project);
        let lacks_composer = loader.visible.composer && !visible.composer && !loader.vendors.is_empty();
        if outcome.is_err() || !lacks_composer && loader.visible.files == visible.files {
            break (loader, outcome);
        }
        (inputs, visible) = (loader.world.inputs, loader.visible);
    };
    match outcome {
        Ok(()) if !loader.world.warnings.iter().any(Diagnostic::is_error) => Ok(loader.world),
        outcome => {
            let World { sources, warnings: mut diagnostics, .. } = loader.world;
            diagnostics.extend(outcome.err().map(|message| Diagnostic::error("project", message)));
            Err(Report { sources, diagnostics })
        }
    }
}

#[derive(Default)]
pub(super) struct Loader<'s> {
    pub world: World,
    /// The file that the class map gives for each name, by folded name.
    pub mapped: BTreeMap<Name, FileId>,
    /// Files that may be run twice.
    pub repeated: HashSet<FileId>,
    /// What is wrong in each file, to report if it is reached by name.
    pub findings: BTreeMap<FileId, Vec<Diagnostic>>,
    pub visible: Visible,
    has_composer: bool,
    /// Composer's own loader is compiled in.
    has_stock_composer: bool,
    kphp: bool,
    schema_classes: Option<Rc<Classes<'s>>>,
    by_path: HashMap<PathBuf, FileId>,
    /// Where relative paths start, in the order tried.
    include_folders: Vec<PathBuf>,
    working_folder: PathBuf,
    entry_folder: PathBuf,
    class_map: ClassMap,
    vendors: HashMap<PathBuf, Vec<PathBuf>>,
    constants: Definitions,
    constant_includes: VecDeque<(Include, PathBuf)>,
    computed_includes: VecDeque<(Include, Rc<Definitions>)>,
    searched: HashSet<(PathBuf, Pattern)>,
    included_plainly: HashMap<FileId, bool>,
    pub mentioned: BTreeSet<Name>,
    /// The classes that the `@var` of properties name, which only a decoder of objects needs.
    documented: Vec<Name>,
    decodes_objects: bool,
    looked_up: HashSet<Name>,
    needs_all_classes: bool,
    /// Files from this one on may never be loaded at run time, so their faults are not shown.
    first_guessed: Option<FileId>,
}

impl Loader<'_> {
    fn load(&mut self, project: &Project) -> Result<(), String> {
        let absolute = |path: &Path| path.canonicalize().map_err(|error| unreadable(path, error));
        for folder in project.include_folders.iter().chain(&project.composer_root) {
            _ = self.world.inputs.metadata(folder);
        }
        self.working_folder = absolute(Path::new("."))?;
        self.entry_folder = absolute(&project.entry)?.parent().unwrap_or(Path::new("/")).to_owned();
        let entry = self.file(&self.working_folder.join(&project.entry))?;
        self.world.files[entry.0 as usize].is_included = true;
        for (name, code) in PRELUDE.iter().filter(|(name, _)| project.kphp || *name != FLAGGED_PRELUDE) {
            self.add(format!("prelude/{name}").into(), Origin::Prelude, code.as_bytes().into());
        }

        for folder in &project.include_folders {
            self.include_folders.push(absolute(folder)?);
        }
        let class_folders = self.include_folders.iter().chain(self.kphp.then_some(&self.entry_folder));
        self.class_map.add_rules(class_folders.map(|folder| Rule {
            prefix: String::new(),
            folder: folder.clone(),
            is_psr0: false,
            is_overruled: false,
        }));
        let composer_files = match &project.composer_root {
            Some(root) => self.add_composer_root(&absolute(root)?, project.composer_dev)?,
            None => Vec::new(),
        };

        let mut substitutes = Vec::new();
        for path in &project.substitutes {
            let file = self.file(path)?;
            if file == entry {
                return Err(format!("{} is the entry file, so it cannot hold substitutes", path.display()));
            }
            substitutes.extend(self.set_aside(file));
        }

        self.follow_names()?;
        let is_composer_included =
            self.vendors.keys().any(|vendor| self.by_path.contains_key(&vendor.join("autoload.php")));
        if !composer_files.is_empty() && !is_composer_included {
            self.add_startup_file("composer-files.php", autoload::file_loader(&composer_files));
            self.follow_names()?;
        }
        self.follow_guesses()?;

        substitutes.iter().for_each(|statement| self.world.substitute(statement));
        let certain = self.declare();
        self.add_class_loader()?;
        self.report(&certain);
        self.world.library = project.library.clone();
        if project.library.is_some() && !self.world.warnings.iter().any(Diagnostic::is_error) {
            self.world.find_exports();
        }
        project.embedded.iter().try_for_each(|path| self.world.embed(path))
    }

    fn add_schema_class(&mut self, class: &str) {
        if let Some(classes) = self.schema_classes.clone()
            && let Some(file) = classes.find(class)
            && !self.by_path.contains_key(&file.path())
        {
            self.add(file.path(), Origin::Schema, classes.source(file).into());
        }
    }

    fn add_stand_in(&mut self, path: PathBuf, code: String) -> FileId {
        let visible = self.visible.clone();
        let file = self.add(path, Origin::Program, code.into());
        self.visible = visible;
        self.world.files[file.0 as usize].is_stand_in = true;
        file
    }

    fn add_startup_file(&mut self, name: &str, code: String) {
        let file = self.add_stand_in(Path::new(STARTUP_FOLDER).join(name), code);
        self.world.files[file.0 as usize].is_included = true;
        self.world.startup_files.insert(0, file);
    }

    fn add_class_loader(&mut self) -> Result<(), String> {
        for (name, register, is_first) in
            [("composer.php", "spl_autoload_register", true), ("autoload.php", "__tine_autoload_last", false)]
        {
            let world = &self.world;
            let is_needed = |&(name, &file): &(&Name, &FileId)| {
                (self.is_composers(file) && !self.has_stock_composer) == is_first
                    && world.classes_named(name).iter().all(|&class| world[class].declared != Declared::Always)
            };
            let mut late = self.mapped.iter().filter(is_needed).peekable();
            if late.peek().is_some() {
                let code = autoload::class_loader(register, late.map(|(name, &file)| (&**name, &*world[file].path)));
                self.add_startup_file(name, code);
                self.follow_constant_includes()?;
            }
        }
        Ok(())
    }

    /// Whether it is Composer that maps a class to this file.
    fn is_composers(&self, file: FileId) -> bool {
        self.has_composer && !self.include_folders.iter().any(|folder| self.world[file].path.starts_with(folder))
    }

    /// Whether the program could tell if the classes of a mapped file existed from the start.
    pub fn is_loading_visible(&self, id: FileId) -> bool {
        let (visible, file) = (&self.visible, &self.world[id]);
        let is_visible = |statement: &syntax::Stmt| match &statement.kind {
            syntax::StmtKind::Class(class) => visible.classes.contains(&*folded(&class.name)),
            _ => true,
        };
        visible.all_classes
            || visible.calls_of_autoloaders && !self.is_composers(id)
            || visible.files.contains(&file.path)
            || !file.notices.is_empty()
            || file.statements.iter().any(is_visible)
    }

    /// An error is only a warning in a file that may not run.
    fn report(&mut self, certain: &HashSet<FileId>) {
        for (file, findings) in std::mem::take(&mut self.findings) {
            let is_certain = certain.contains(&file) || self.world[file].origin != Origin::Program;
            if is_certain {
                self.world.warnings.extend(findings);
            } else if self.is_named(file) {
                self.world.warnings.extend(findings.into_iter().map(|finding| match finding.severity {
                    Severity::Error => {
                        Diagnostic { severity: Severity::Warning, ..finding }.note("loading this will fail")
                    }
                    _ => finding,
                }));
            }
        }
    }

    /// Whether the program names the file, rather than computing a name that may mean it.
    pub fn is_named(&self, file: FileId) -> bool {
        self.first_guessed.is_none_or(|first| file < first)
    }

    /// Loads what the program names.
    fn follow_names(&mut self) -> Result<(), String> {
        loop {
            self.follow_constant_includes()?;
            if self.decodes_objects {
                self.mentioned.extend(self.documented.drain(..));
            }
            let Some(class) = self.mentioned.pop_first() else { return Ok(()) };
            self.find_class(&class)?;
        }
    }

    /// Loads what the names that the program computes may mean.
    fn follow_guesses(&mut self) -> Result<(), String> {
        self.first_guessed = Some(FileId(self.world.files.len() as u32));
        let mut listed_maps = None;
        loop {
            let maps = (self.class_map.rules.len(), self.class_map.exact.len());
            if let Some((include, variables)) = self.computed_includes.pop_front() {
                self.follow_pattern(include.span, paths::evaluate(&include.path, &[&variables, &self.constants]))?;
            } else if self.needs_all_classes && listed_maps.replace(maps) != Some(maps) {
                let names = self.class_map.all_names(&mut self.world.inputs).map_err(too_large)?;
                let of_schema =
                    self.schema_classes.iter().flat_map(|classes| classes.files()).map(|file| &file.class_names[0]);
                self.mentioned.extend(names.iter().chain(of_schema).map(|name| Name::from(name.as_str())));
            } else {
                return Ok(());
            }
            self.follow_names()?;
        }
    }

    fn follow_constant_includes(&mut self) -> Result<(), String> {
        while let Some((include, path)) = self.constant_includes.pop_front() {
            let Some(found) = self.find_file(&path, include.span.file) else {
                if include.required {
                    let warning = Diagnostic::warning("missing-file", format!("there is no file {}", path.display()));
                    self.findings.entry(include.span.file).or_default().push(warning.at(include.span.into()));
                }
                continue;
            };
            let file = self.include(&found, include.is_result_used)?;
            self.world.facts.includes.insert(include.span, file);
            let earlier = self.included_plainly.insert(file, !include.once);
            if earlier.is_some_and(|plainly| plainly || !include.once) {
                self.repeated.insert(file);
            }
        }
        Ok(())
    }

    fn follow_pattern(&mut self, site: Span, pattern: Pattern) -> Result<(), String> {
        let files = match &pattern {
            Pattern::Exact(path) => Vec::from_iter(self.find_file(as_path(path), site.file)),
            Pattern::Between { prefix, suffix } => {
                let (folder, start) =
                    prefix.split_at(prefix.iter().rposition(|&byte| byte == b'/').map_or(0, |at| at + 1));
                let folders = match as_path(folder) {
                    root if root == Path::new("/") && start.is_empty() => self.roots(),
                    absolute if absolute.is_absolute() => vec![absolute.to_owned()],
                    relative => self.roots().iter().map(|root| root.join(relative)).collect(),
                };
                let mut files = Vec::new();
                for folder in
                    folders.into_iter().filter(|folder| self.searched.insert((folder.clone(), pattern.clone())))
                {
                    files.extend(roots::search(&folder, start, suffix, &mut self.world.inputs).map_err(too_large)?);
                }
                files
            }
        };
        for path in files {
            // One that cannot be read is left out, and so fails when it is included.
            _ = self.include(&path, !path.ends_with("autoload.php"));
        }
        Ok(())
    }

    fn roots(&self) -> Vec<PathBuf> {
        let mapped = self.class_map.rules.iter().map(|rule| &rule.folder);
        mapped.chain([&self.entry_folder]).cloned().collect()
    }

    /// Looks where PHP would, with `-I` as the include path, and then in the entry file's folder.
    fn find_file(&mut self, path: &Path, from: FileId) -> Option<PathBuf> {
        let mut folders = vec![self.working_folder.as_path()];
        if !path.starts_with(".") && !path.starts_with("..") {
            folders.extend(self.include_folders.iter().map(PathBuf::as_path));
            folders.extend(self.world.files[from.0 as usize].path.parent());
        }
        folders.push(&self.entry_folder);
        folders.iter().map(|folder| folder.join(path)).find(|candidate| self.world.inputs.is_file(candidate))
    }

    fn find_class(&mut self, class: &Name) -> Result<(), String> {
        self.add_schema_class(class);
        let is_built_in = |&class: &ClassId| self.world[self.world[class].file()].origin != Origin::Program;
        if self.looked_up.insert(class.clone())
            && !self.world.classes_named(class).iter().any(is_built_in)
            && let Some(path) = self.class_map.find(class, &mut self.world.inputs)
        {
            let file = self.file(&path)?;
            self.mapped.insert(folded(class).into(), file);
        }
        Ok(())
    }

    fn include(&mut self, path: &Path, is_result_used: bool) -> Result<FileId, String> {
        let real = path.canonicalize().map_err(|error| unreadable(path, error))?;
        if let Some(vendor) = composer::vendor_of_autoloader(&real, &mut self.world.inputs) {
            let mut files = self.add_vendor(vendor)?;
            let is_stock = is_result_used || self.visible.composer;
            match self.by_path.get(&real) {
                Some(_) => self.visible.composer |= is_result_used && !self.has_stock_composer,
                None if is_stock => self.has_stock_composer = true,
                None => {
                    let check = vendor.join(composer::PLATFORM_CHECK);
                    if self.world.inputs.is_file(&check) {
                        files.insert(0, check);
                    }
                    self.add_stand_in(real, autoload::file_loader(&files));
                }
            }
        }
        let file = self.file(path)?;
        self.world.files[file.0 as usize].is_included = true;
        Ok(file)
    }

    /// Returns the files to run at the start.
    fn add_composer_root(&mut self, root: &Path, with_dev: bool) -> Result<Vec<PathBuf>, String> {
        let vendor = root.join("vendor");
        if composer::is_dumped(&vendor, &mut self.world.inputs) {
            return self.add_vendor(&vendor.canonicalize().map_err(|error| unreadable(&vendor, error))?);
        }
        let autoload = Autoload::declared(root, with_dev, &mut self.world.inputs)?;
        self.add_autoload(autoload)
    }

    fn add_vendor(&mut self, vendor: &Path) -> Result<Vec<PathBuf>, String> {
        if !self.vendors.contains_key(vendor) {
            let autoload = Autoload::dumped(vendor, &mut self.world.inputs)?;
            let files = self.add_autoload(autoload)?;
            self.vendors.insert(vendor.to_owned(), files);
        }
        Ok(self.vendors[vendor].clone())
    }

    fn add_autoload(&mut self, autoload: Autoload) -> Result<Vec<PathBuf>, String> {
        self.has_composer = true;
        self.class_map.add_rules(autoload.rules);
        self.class_map.exact.extend(autoload.classes);
        for path in autoload.unlisted {
            let known = self.world.classes.len();
            self.file(&path)?;
            let named = self.world.classes[known..].iter().filter(|class| !class.syntax.is_anonymous);
            self.class_map.exact.extend(named.map(|class| (class.name.to_string(), path.clone())));
        }
        self.mentioned.extend(self.looked_up.drain());
        Ok(autoload.files)
    }

    fn file(&mut self, path: &Path) -> Result<FileId, String> {
        let size = self.world.inputs.metadata(path).map_err(|error| unreadable(path, error))?.len();
        let real = path.canonicalize().map_err(|error| unreadable(path, error))?;
        if let Some(&file) = self.by_path.get(&real) {
            return Ok(file);
        }
        if size > MAX_FILE_SIZE {
            return Err(format!("{} is larger than {} MiB", path.display(), MAX_FILE_SIZE >> 20));
        }
        let bytes = self.world.inputs.read(path).map_err(|error| unreadable(path, error))?;
        Ok(self.add(real, Origin::Program, if bytes.starts_with(POLYFILL_MARK) { Vec::new() } else { bytes }))
    }

    fn add(&mut self, path: PathBuf, origin: Origin, bytes: Vec<u8>) -> FileId {
        let id = FileId(self.world.files.len() as u32);
        let mut text = Text::new(id, bytes, self.kphp && origin != Origin::Prelude);
        let mut findings = std::mem::take(&mut text.diagnostics);
        let parsed =
            if findings.iter().any(Diagnostic::is_error) { Err(Vec::new()) } else { syntax::parse(id, &path, &text) };
        let SourceFile { strict_types, statements, facts, warnings, notices } = parsed.unwrap_or_else(|errors| {
            findings.extend(errors);
            SourceFile::default()
        });
        findings.extend(warnings);
        let error = findings.iter().find(|finding| finding.is_error()).cloned();
        self.findings.insert(id, findings);
        let shown = path.strip_prefix(&self.working_folder).unwrap_or(&path);
        self.world.sources.add(shown.to_string_lossy(), text.source);
        self.by_path.insert(path.clone(), id);

        syntax::walk_block(&statements, &mut |node| {
            match node {
                Node::Class(class) => self.world.add_class(class),
                Node::Stmt(syntax::Stmt { kind: syntax::StmtKind::Function(function), .. }) => {
                    self.world.add_function(function)
                }
                _ => {}
            }
            true
        });
        self.note_mentions(&statements, origin);
        if origin == Origin::Program
            && !self.vendors.keys().any(|vendor| path.parent() == Some(&vendor.join("composer")))
        {
            self.visible.scan(&statements);
        }
        let (hoisted_functions, hoisted_classes, is_included) = (Vec::new(), Vec::new(), false);
        let file = File {
            path,
            origin,
            strict_types,
            statements,
            facts,
            error,
            hoisted_functions,
            hoisted_classes,
            is_included,
            is_stand_in: false,
            notices,
        };
        self.world.files.push(file);
        id
    }

    fn note_mentions(&mut self, statements: &[syntax::Stmt], origin: Origin) {
        let mut ignored = ProgramFacts::default();
        let found =
            mentions::scan(statements, if origin == Origin::Program { &mut self.world.facts } else { &mut ignored });
        for (name, value, attributes, span) in found.constants {
            self.constants.set_constant(&name, &value);
            self.world.add_global_constant(GlobalConstant {
                name,
                value,
                attributes,
                span,
                declared: Declared::ByStatement,
            });
        }
        if origin != Origin::Program {
            let classes = self.schema_classes.as_deref();
            self.mentioned
                .extend(found.classes.into_iter().filter(|name| classes.is_some_and(|all| all.find(name).is_some())));
            return;
        }
        self.world.class_aliases.extend(found.aliases);
        self.decodes_objects |= found.decodes_objects || found.classes.contains("JsonEncoder");
        self.documented.extend(found.documented);
        self.mentioned.extend(found.classes);
        self.needs_all_classes |= found.names_classes_at_run_time;
        let variables = Rc::new(found.variables);
        for include in found.includes {
            match paths::evaluate(&include.path, &[]).exact() {
                Some(path) => self.constant_includes.push_back((include, path.to_owned())),
                None => self.computed_includes.push_back((include, variables.clone())),
            }
        }
    }
}

pub(super) fn unreadable(path: &Path, error: std::io::Error) -> String {
    format!("cannot read {}: {error}", path.display())
}

fn too_large(folder: PathBuf) -> String {
    let (folder, limit) = (folder.display(), roots::MAX_SEARCHED);
    format!("the program computes the name of a file or class, and {folder}, where it may be, has over {limit} entries")
}
