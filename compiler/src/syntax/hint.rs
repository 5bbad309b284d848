//! Type hints as PHP prints them.

use std::fmt;

use super::{ClassName, Hint, Kinds};

impl From<Kinds> for Hint {
    fn from(kinds: Kinds) -> Self {
        Self { kinds, classes: Vec::new() }
    }
}

impl Hint {
    /// Without the null that `--kphp` adds.
    pub fn written_kinds(&self) -> Kinds {
        if self.kinds.contains(Kinds::KPHP_NULL) { self.kinds - Kinds::KPHP_NULL - Kinds::NULL } else { self.kinds }
    }
}

impl ClassName {
    /// The qualified name or the keyword.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Named(name) => name,
            Self::SelfClass => "self",
            Self::Parent => "parent",
            Self::Static => "static",
        }
    }
}

const IN_PRINTED_ORDER: [(Kinds, &str); 15] = [
    (Kinds::MIXED, "mixed"),
    (Kinds::ITERABLE, "Traversable"),
    (Kinds::STATIC, "static"),
    (Kinds::CALLABLE, "callable"),
    (Kinds::OBJECT, "object"),
    (Kinds::ARRAY, "array"),
    (Kinds::STRING, "string"),
    (Kinds::INT, "int"),
    (Kinds::FLOAT, "float"),
    (Kinds::BOOL, "bool"),
    (Kinds::FALSE, "false"),
    (Kinds::TRUE, "true"),
    (Kinds::VOID, "void"),
    (Kinds::NEVER, "never"),
    (Kinds::NULL, "null"),
];

impl fmt::Display for Hint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let written = self.written_kinds();
        let in_union = self.classes.len() > 1 || !written.is_empty();
        let intersection = |classes: &Vec<ClassName>| {
            let joined = classes.iter().map(ClassName::as_str).collect::<Vec<_>>().join("&");
            if classes.len() > 1 && in_union { format!("({joined})") } else { joined }
        };
        let mut parts: Vec<String> = self.classes.iter().map(intersection).collect();
        let mut kinds = if written.contains(Kinds::ITERABLE) { written | Kinds::ARRAY } else { written };
        for (kind, name) in IN_PRINTED_ORDER {
            if kinds.contains(kind) {
                kinds -= kind;
                parts.push(name.into());
            }
        }
        match &parts[..] {
            [only, null] if null == "null" && !only.contains('&') => write!(out, "?{only}"),
            _ => out.write_str(&parts.join("|")),
        }
    }
}
