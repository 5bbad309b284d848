mod compat;
mod corpus;
mod model;
mod robustness;
mod rules;

use std::io::Write;
use std::path::{Path, PathBuf};

use tine_tl_schema::{Check, Dialect, Inputs, Report};

/// A folder of the test data that lives beside the repository.
fn shared(folder: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared").join(folder);
    if !path.is_dir() {
        std::io::stderr().write_all(format!("skipped: ../shared/{folder} is missing\n").as_bytes()).unwrap();
    }
    path.is_dir().then_some(path)
}

/// The rows of a TSV file, without its header.
fn table(path: &Path) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(path).unwrap();
    text.lines().skip(1).map(|line| line.split('\t').map(str::to_owned).collect()).collect()
}

fn inputs(name: &str, content: impl Into<Vec<u8>>) -> Inputs {
    let mut inputs = Inputs::default();
    inputs.add(name, content);
    inputs
}

fn check(content: impl Into<Vec<u8>>, dialect: Option<Dialect>) -> Report {
    Check { dialect, ..Check::default() }.run(inputs("new.tl", content), []).report
}

fn codes(report: &Report) -> Vec<&'static str> {
    report.diagnostics.iter().map(|diagnostic| diagnostic.code).collect()
}
