//! The values that real implementations encoded, in `../shared/tl-vectors`.

use std::io::Write;
use std::path::PathBuf;

use serde_json::Value;

pub struct Vector {
    /// The file and the line.
    pub place: String,
    pub line: Value,
}

impl Vector {
    pub fn text(&self, key: &str) -> Option<&str> {
        self.line[key].as_str()
    }

    /// `None` if the JSON is to be refused.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        Some(hex::decode(self.text("hex")?).expect("the vectors hold hex"))
    }

    pub fn type_name(&self) -> &str {
        self.text("type").expect("each vector has a type")
    }
}

/// A path under `../shared`. If it is not there, this says on stderr that `what` is skipped.
pub fn shared(path: &str, what: &str) -> Option<PathBuf> {
    let path = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(path);
    if !path.exists() {
        skip(&format!("{what}: {} is missing", path.display()));
    }
    path.exists().then_some(path)
}

pub fn skip(what: &str) {
    // Unlike `eprintln!`, this is not captured by the test harness.
    _ = writeln!(std::io::stderr(), "skipped {what}");
}

/// The vectors of one corpus set after another.
pub fn by_set() -> std::collections::BTreeMap<String, Vec<Vector>> {
    let mut sets = std::collections::BTreeMap::<_, Vec<_>>::new();
    let files =
        shared("tl-vectors", "the TL vectors").into_iter().flat_map(|folder| folder.read_dir().expect("a folder"));
    let mut files: Vec<_> = files.map(|entry| entry.expect("a file").path()).collect();
    files.sort();
    for path in files.iter().filter(|path| path.extension().is_some_and(|extension| extension == "jsonl")) {
        for (index, line) in std::fs::read_to_string(path).expect("text").lines().enumerate() {
            let place = format!("{}:{}", path.file_name().unwrap_or_default().display(), index + 1);
            let vector = Vector { place, line: serde_json::from_str(line).expect("JSON") };
            sets.entry(vector.text("schema").expect("each vector has a schema").to_owned()).or_default().push(vector);
        }
    }
    sets
}
