//! Tests of the stages up to Rust source. They need no rustc.

mod annotations;
mod generating;
mod linking;
mod loading;
mod splitting;
mod syntax;

use std::fs;
use std::path::Path;

use tempfile::TempDir;
use tine_compiler::world::{self, ClassId, Project, World};
use tine_diagnostics::Report;

/// A project on disk that starts in `main.php`.
struct Folder {
    folder: TempDir,
    project: Project,
}

impl Folder {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, if name.ends_with(".php") { format!("<?php {text}") } else { text.to_string() }).unwrap();
        }
        Self { project: Project { entry: folder.path().join("main.php"), ..Project::default() }, folder }
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }

    fn including(mut self, name: &str) -> Self {
        self.project.include_folders.push(self.path().join(name));
        self
    }

    fn load(&self) -> Result<World, Report> {
        world::load(&self.project)
    }
}

fn load(code: &str) -> Result<World, Report> {
    Folder::new(&[("main.php", code)]).load()
}

fn class(world: &World, name: &str) -> ClassId {
    match world.classes_named(name) {
        &[only] => only,
        found => panic!("{} classes are named {name}", found.len()),
    }
}
