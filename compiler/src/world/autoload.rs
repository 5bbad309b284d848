//! The PHP that stands in for an autoloader.

use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::folded;
use crate::syntax::name_bytes;

/// Hands the function `register` an autoloader that runs the file of each class.
pub(super) fn class_loader<'c>(register: &str, classes: impl Iterator<Item = (&'c str, &'c Path)>) -> String {
    // A closure would take an object id.
    let loader = format!("__tine_for_{register}");
    let mut code = format!("<?php\nfunction {loader}(string $class): void {{\n");
    code += "    switch (strtolower($class)) {\n";
    for (class, file) in classes {
        _ = writeln!(code, "        case {}: {} break;", literal(&name_bytes(&folded(class))), require_once(file));
    }
    code + &format!("    }}\n}}\n{register}('{loader}');\n")
}

/// Runs `files`. It is all that Composer's `vendor/autoload.php` has left to do once classes are found without it.
pub(super) fn file_loader(files: &[impl AsRef<Path>]) -> String {
    files.iter().fold(String::from("<?php\n"), |code, file| code + &require_once(file.as_ref()) + "\n")
}

fn require_once(file: &Path) -> String {
    format!("require_once {};", literal(file.as_os_str().as_bytes()))
}

fn literal(bytes: &[u8]) -> String {
    let escaped = bytes.iter().map(|&byte| match byte {
        b' '..=b'~' if !b"\"\\$".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\x{byte:02x}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
