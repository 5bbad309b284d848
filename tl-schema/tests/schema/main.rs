mod corpus;

use std::io::Write;
use std::path::{Path, PathBuf};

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
