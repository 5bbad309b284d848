//! What can be known at build time of a path that the program computes.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use foldhash::HashMap;

use super::constant_key;
use crate::syntax::{BinaryOp, Expr, ExprKind, Name};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Pattern {
    Exact(Vec<u8>),
    Between { prefix: Vec<u8>, suffix: Vec<u8> },
}

impl Pattern {
    pub const ANY: Self = Self::Between { prefix: Vec::new(), suffix: Vec::new() };

    pub fn exact(&self) -> Option<&Path> {
        match self {
            Self::Exact(bytes) => Some(as_path(bytes)),
            Self::Between { .. } => None,
        }
    }

    fn then(self, next: Self) -> Self {
        use Pattern::{Between, Exact};
        match (self, next) {
            (Exact(first), Exact(second)) => Exact([first, second].concat()),
            (Exact(first), Between { prefix, suffix }) => Between { prefix: [first, prefix].concat(), suffix },
            (Between { prefix, suffix }, Exact(last)) => Between { prefix, suffix: [suffix, last].concat() },
            (Between { prefix, .. }, Between { suffix, .. }) => Between { prefix, suffix },
        }
    }
}

pub(super) fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// The values of the variables and constants that are set in one place only; `None` for the others.
/// They are good guesses, not proofs. Variables are keyed with their `$`.
#[derive(Default)]
pub(super) struct Definitions(HashMap<Name, Option<Expr>>);

impl Definitions {
    pub fn set_variable(&mut self, name: &str, value: Option<&Expr>) {
        self.set(format!("${name}").into(), value);
    }

    pub fn set_constant(&mut self, name: &str, value: &Expr) {
        self.set(constant_key(name).into(), Some(value));
    }

    fn set(&mut self, key: Name, value: Option<&Expr>) {
        let may_be_path = |value: &&Expr| !matches!(value.kind, ExprKind::Array(_) | ExprKind::Closure(_));
        self.0.entry(key).and_modify(|known| *known = None).or_insert_with(|| value.filter(may_be_path).cloned());
    }
}

pub(super) fn evaluate(expr: &Expr, definitions: &[&Definitions]) -> Pattern {
    Evaluator { definitions, lookups_left: 64 }.evaluate(expr).unwrap_or(Pattern::ANY)
}

struct Evaluator<'d> {
    definitions: &'d [&'d Definitions],
    /// Definitions may refer to each other.
    lookups_left: u32,
}

impl Evaluator<'_> {
    fn evaluate(&mut self, expr: &Expr) -> Option<Pattern> {
        match &expr.kind {
            ExprKind::String(bytes) => Some(Pattern::Exact(bytes.to_vec())),
            ExprKind::Binary(BinaryOp::Concat, left, right) => Some(self.join([&**left, right])),
            ExprKind::Interpolation(parts) => Some(self.join(parts)),
            ExprKind::Constant(name) if name.global() == "DIRECTORY_SEPARATOR" => Some(Pattern::Exact(b"/".into())),
            ExprKind::Constant(name) => self.look_up(&constant_key(&name.name)).or_else(|| self.look_up(name.global())),
            ExprKind::Variable(name) => self.look_up(&format!("${name}")),
            _ => self.call(expr),
        }
    }

    fn join<'e>(&mut self, parts: impl IntoIterator<Item = &'e Expr>) -> Pattern {
        let parts = parts.into_iter().map(|part| self.evaluate(part).unwrap_or(Pattern::ANY));
        parts.fold(Pattern::Exact(Vec::new()), Pattern::then)
    }

    fn look_up(&mut self, key: &str) -> Option<Pattern> {
        self.lookups_left = self.lookups_left.checked_sub(1)?;
        self.evaluate(self.definitions.iter().find_map(|definitions| definitions.0.get(key))?.as_ref()?)
    }

    fn call(&mut self, expr: &Expr) -> Option<Pattern> {
        if let Some([path]) = expr.as_call_of("realpath") {
            return self.evaluate(&path.value);
        }
        let (path, levels) = match expr.as_call_of("dirname")? {
            [path] => (path, 1),
            [path, levels] => match levels.value.kind {
                ExprKind::Int(levels @ 1..) => (path, levels as usize),
                _ => return None,
            },
            _ => return None,
        };
        let path = self.evaluate(&path.value)?;
        let parent = path.exact()?.ancestors().nth(levels).filter(|parent| parent.is_absolute())?;
        Some(Pattern::Exact(parent.as_os_str().as_bytes().into()))
    }
}
