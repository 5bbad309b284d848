//! How much of autoloading a program can see. What it cannot see is done by the build.

use std::path::PathBuf;

use foldhash::HashSet;

use super::folded;
use crate::syntax::*;

const EXISTENCE_TESTS: [&str; 4] = ["class_exists", "enum_exists", "interface_exists", "trait_exists"];
const COMPOSER_CLASSES: [&str; 2] = [r"Composer\Autoload\ClassLoader", r"Composer\InstalledVersions"];
const CLASS_LISTINGS: [&str; 3] = ["get_declared_classes", "get_declared_interfaces", "get_declared_traits"];
const LOADER_LISTINGS: [&str; 3] = ["get_included_files", "get_required_files", "spl_autoload_functions"];

/// What an autoloader may call and still do nothing but find a file.
const PATH_FUNCTIONS: [&str; 22] = [
    "array_pop",
    "array_shift",
    "dirname",
    "explode",
    "file_exists",
    "implode",
    "is_file",
    "is_readable",
    "ltrim",
    "preg_replace",
    "realpath",
    "sprintf",
    "str_replace",
    "str_starts_with",
    "strlen",
    "strncmp",
    "strpos",
    "strrpos",
    "strtolower",
    "strtr",
    "substr",
    "trim",
];

/// Loading a program adds to this. If it adds what the loading had to know at its start, it is done again.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Visible {
    /// The folded names of the classes of which the program asks whether they are loaded.
    pub classes: HashSet<Name>,
    pub all_classes: bool,
    /// It has an autoloader that does more than load. Composer's comes before that one, but `-I` comes after.
    pub calls_of_autoloaders: bool,
    /// It can see Composer's loader itself, or the files of that.
    pub composer: bool,
    /// The files with a class that gives a deprecation when it is linked.
    pub files: HashSet<PathBuf>,
}

impl Visible {
    pub fn scan(&mut self, statements: &[Stmt]) {
        walk_block(statements, &mut |node| {
            if let Node::Expr(expr) = node {
                self.note(expr);
            }
            true
        });
    }

    fn note(&mut self, expr: &Expr) {
        let call_of = |names: &[&str]| names.iter().find_map(|name| expr.as_call_of(name));
        if let Some([class, autoload]) = call_of(&EXISTENCE_TESTS)
            && !matches!(autoload.value.kind, ExprKind::Bool(true))
        {
            match class.value.as_literal_text() {
                Some(name) => _ = self.classes.insert(folded(name.trim_start_matches('\\')).into()),
                None => self.all_classes = true,
            }
        } else if let Some([loader, rest @ ..]) = expr.as_call_of("spl_autoload_register") {
            let is_visible = !only_loads(&loader.value);
            self.calls_of_autoloaders |= is_visible;
            self.all_classes |= is_visible && (rest.len() > 1 || rest.iter().any(|it| it.name.is_some()));
        } else if let ExprKind::Call { callee: Callee::Static { class, .. }, .. } = &expr.kind {
            self.composer |=
                matches!(class, ClassRef::Name(ClassName::Named(name), _) if COMPOSER_CLASSES.contains(&&**name));
        } else if call_of(&LOADER_LISTINGS).is_some() {
            (self.composer, self.all_classes) = (true, true);
        } else {
            self.all_classes |= call_of(&CLASS_LISTINGS).is_some();
        }
    }
}

/// Whether it is a closure that has no effect but to include files.
fn only_loads(loader: &Expr) -> bool {
    let ExprKind::Closure(closure) = &loader.kind else { return false };
    let mut is_quiet = closure.captures.iter().all(|capture| !capture.by_reference);
    walk_block(closure.body.as_deref().unwrap_or_default(), &mut |node| {
        use ExprKind::*;
        is_quiet &= match node {
            Node::Stmt(statement) => {
                !matches!(statement.kind, StmtKind::Echo(_) | StmtKind::Global(_) | StmtKind::Static { .. })
            }
            Node::Expr(expr) => match &expr.kind {
                Variable(name) => !is_superglobal(name),
                Call { .. } => PATH_FUNCTIONS.iter().any(|name| expr.as_call_of(name).is_some()),
                Property { .. } | StaticProperty { .. } | New { .. } | Pipe { .. } | Print(_) | Exit(_) => false,
                _ => true,
            },
            _ => false,
        };
        is_quiet
    });
    is_quiet
}
