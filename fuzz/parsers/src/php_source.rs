//! Any bytes give a tree or errors that can be drawn, and any tree gives a world or such errors.

#![no_main]

use std::path::Path;

use tine_compiler::syntax::{self, FileId, Text};
use tine_compiler::world::{self, Project};
use tine_diagnostics::{Format, Sources, render};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let text = Text::new(FileId(0), data.into(), data.len() % 2 == 0);
    let parsed = syntax::parse(FileId(0), Path::new("/main.php"), &text);
    let mut sources = Sources::default();
    sources.add("main.php", &*text.source);
    render(Format::Human, &sources, &text.diagnostics);
    match parsed {
        Err(errors) => assert!(!render(Format::Human, &sources, &errors).is_empty()),
        // An include could name any file of the machine.
        Ok(_) if ["include", "require"].iter().any(|word| text.source.to_ascii_lowercase().contains(word)) => {}
        Ok(file) if file.statements.len() > 1 => {
            let entry = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&entry, data).unwrap();
            if let Err(report) = world::load(&Project { entry: entry.path().into(), ..Project::default() }) {
                assert!(report.has_errors() && !report.to_string().is_empty());
            }
        }
        Ok(_) => {}
    }
});
