//! What a binary holds, by its table of symbols.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::process::Command;

use super::link::run;
use super::{Error, failed_to};

pub struct Sizes {
    pub total: u64,
    /// Bytes by part; they add up to the total.
    pub parts: BTreeMap<String, u64>,
    /// Bytes by generated function.
    pub functions: BTreeMap<String, u64>,
}

impl Sizes {
    pub fn of(binary: &Path) -> Result<Sizes, Error> {
        let total = binary.metadata().map_err(failed_to("read", binary))?.len();
        let table = run(Command::new("nm").args(["--print-size", "--defined-only", "--demangle", "--"]).arg(binary))?;
        let (mut sizes, mut seen) =
            (Sizes { total, parts: BTreeMap::new(), functions: BTreeMap::new() }, HashSet::new());
        for line in String::from_utf8_lossy(&table).lines() {
            let [address, size, kind, name] = line.splitn(4, ' ').collect::<Vec<_>>()[..] else { continue };
            let Ok(size) = u64::from_str_radix(size, 16) else { continue };
            // Zeroed data takes no room in the file, and merged functions have several names.
            if kind.eq_ignore_ascii_case("b") || !seen.insert(address) {
                continue;
            }
            let (part, function) = part_of(name, kind.eq_ignore_ascii_case("t"));
            *sizes.parts.entry(part).or_default() += size;
            function.into_iter().for_each(|name| *sizes.functions.entry(name.to_owned()).or_default() += size);
        }
        let named: u64 = sizes.parts.values().sum();
        sizes.parts.insert("unnamed data, unwinding tables, symbols".into(), total.saturating_sub(named));
        Ok(sizes)
    }
}

fn part_of(symbol: &str, is_code: bool) -> (String, Option<&str>) {
    const GENERATED: [&str; 10] =
        ["php_", "file_", "closure_", "fork_", "enter_", "defaults_", "initial_", "global_", "parameter_", "export_"];
    const TABLES: [&str; 7] = ["CLASS_", "FUNCTION_", "PROPERTY_", "CONSTANT_", "BYTES_", "ARRAY_", "KEYS_"];
    let symbol = symbol.trim_start_matches(['<', '&', '[', '(']);
    let path: Vec<&str> = symbol.split([' ', '<', '>', '.']).next().unwrap_or_default().split("::").collect();
    let has_prefix = |name: &str, prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let is_ours = path[0] == "program" || path[0].starts_with("unit_") || path.len() == 1;
    let part = match path[..] {
        _ if is_ours
            && is_code
            && let Some(name) = path.iter().find(|name| has_prefix(name, &GENERATED)) =>
        {
            return ("PHP code".into(), Some(name));
        }
        [name] if name.starts_with("IMAGE_") => "large constant arrays and embedded files".into(),
        [name] if !has_prefix(name, &TABLES) => "C libraries and others".into(),
        _ if is_ours => "PHP classes and literals".into(),
        ["tine_runtime", "library", module, _, ..] => format!("built-ins: {module}"),
        ["tine_runtime", ..] => "runtime".into(),
        ["core" | "alloc" | "std" | "hashbrown" | "gimli" | "addr2line" | "rustc_demangle", ..] => {
            "Rust's library".into()
        }
        _ => format!("crate {}", path[0]),
    };
    (part, None)
}
