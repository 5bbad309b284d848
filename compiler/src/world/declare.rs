//! Decides when each function, class and constant starts to exist.

use std::rc::Rc;

use foldhash::HashSet;
use tine_diagnostics::Diagnostic;

use super::load::Loader;
use super::mentions::literal_define;
use super::*;
use crate::syntax::{self, Callee, ClassName, ClassRef, Expr, ExprKind, Node, Stmt, StmtKind};

/// What PHP does not have is in this part of the prelude and these modules of the runtime.
/// A program's own declaration replaces it.
const KPHP_PRELUDE: &str = "prelude/kphp";
const KPHP_MODULES: [&str; 4] = ["fork", "kphp", "rpc", "wait_queue"];
/// The same goes for the extensions that a PHP is often built without.
const OPTIONAL_CRATES: [&str; 3] = ["tine_ciphers", "tine_gmp", "tine_intl"];
const OPTIONAL_PRELUDE: [&str; 2] = ["prelude/GMP.php", "prelude/Normalizer.php"];

/// Built-in functions that scripts start with, and that cannot tell what is declared.
const UNOBSERVANT_FUNCTIONS: [&str; 14] = [
    "count",
    "date_default_timezone_set",
    "dirname",
    "error_reporting",
    "getenv",
    "hrtime",
    "ini_set",
    "intval",
    "max",
    "mb_internal_encoding",
    "microtime",
    "min",
    "mt_srand",
    "set_time_limit",
];

impl World {
    pub(super) fn add_function(&mut self, syntax: &Rc<syntax::Function>) {
        let function = Function { declared: Declared::ByStatement, ..Function::new(syntax, None) };
        let id = self.push_function(function);
        self.functions_by_declaration.insert(syntax.id, id);
        self.functions_by_name.entry(folded(&syntax.name).into()).or_default().push(id);
    }

    pub(super) fn add_class(&mut self, syntax: &Rc<syntax::Class>) {
        let id = ClassId(self.classes.len() as u32);
        self.classes.push(Class::unlinked(syntax, Declared::ByStatement));
        self.classes_by_declaration.insert(syntax.id, id);
        if !syntax.is_anonymous {
            self.classes_by_name.entry(folded(&syntax.name).into()).or_default().push(id);
        }
    }

    pub(super) fn add_global_constant(&mut self, constant: GlobalConstant) {
        let id = GlobalConstantId(self.global_constants.len() as u32);
        self.global_constants_by_span.insert(constant.span, id);
        self.global_constants_by_name.entry(constant_key(&constant.name).into()).or_default().push(id);
        self.global_constants.push(constant);
    }

    fn always_class(&self, name: &str) -> Option<ClassId> {
        self.classes_named(name).iter().copied().find(|&class| self[class].declared == Declared::Always)
    }

    fn inherits_only_from_always(&self, class: &syntax::Class) -> bool {
        inherited_names(class).all(|name| self.always_class(name).is_some())
    }

    /// Makes it the only class of its name, unless another is.
    fn claim_class(&mut self, class: ClassId) {
        let name = self[class].name.clone();
        if self.always_class(&name).is_none() {
            self.classes[class.0 as usize].declared = Declared::Always;
            self.classes_by_name.insert(folded(&name).into(), vec![class]);
        }
    }

    /// Makes it the only function of its name, unless another is.
    fn claim_function(&mut self, function: FunctionId) {
        let name = self[function].name.clone();
        if self.functions_named(&name).iter().all(|&other| self[other].declared != Declared::Always) {
            self.functions[function.0 as usize].declared = Declared::Always;
            self.functions_by_name.insert(folded(&name).into(), vec![function]);
        }
    }

    fn top_level_functions(&self, file: FileId) -> Vec<FunctionId> {
        let function = |statement: &Stmt| match &statement.kind {
            StmtKind::Function(function) => Some(self.function_declared(function.id)),
            _ => None,
        };
        self[file].statements.iter().filter_map(function).collect()
    }

    fn top_level_classes(&self, file: FileId) -> Vec<ClassId> {
        let class = |statement: &Stmt| match &statement.kind {
            StmtKind::Class(class) => Some(self.class_declared(class.id)),
            _ => None,
        };
        self[file].statements.iter().filter_map(class).collect()
    }

    /// The classes that PHP declares before it runs the file: those with no interface or trait, and no parent that is
    /// still to come.
    fn hoistable_classes(&self, file: FileId) -> Vec<ClassId> {
        let mut names = HashSet::default();
        let mut classes = self.top_level_classes(file);
        classes.retain(|&id| {
            let class = &self[id].syntax;
            let is_ready =
                |(name, _): &(Name, Span)| self.always_class(name).is_some() || names.contains(&folded(name));
            class.interfaces.is_empty()
                && class.traits.is_empty()
                && link::implicit_interfaces(class).next().is_none()
                && class.parent.iter().all(is_ready)
                && names.insert(folded(&class.name))
        });
        classes
    }

    /// `earlier` is `None` for a built-in written in Rust.
    fn redeclaration(&self, kind: &str, name: &str, span: Span, earlier: Option<Span>) -> Diagnostic {
        let message = format!("Cannot redeclare {kind} {name}");
        let Some(earlier) = earlier.filter(|earlier| self[earlier.file].origin != Origin::Prelude) else {
            return Diagnostic::error("redeclared", message).at(span.into());
        };
        let message =
            format!("{message} (previously declared in {}:{})", self[earlier.file].path.display(), earlier.line);
        Diagnostic::error("redeclared", message).at(span.into()).label(earlier.into(), "first declared here")
    }
}

fn native_function(name: &str) -> Option<&'static tine_builtins::Function> {
    tine_builtins::function(&folded(name))
}

fn gives_way(function: &tine_builtins::Function) -> bool {
    OPTIONAL_CRATES.contains(&function.library)
        || function.path.split("::").any(|module| KPHP_MODULES.contains(&module))
}

fn is_addition(world: &World, file: FileId) -> bool {
    OPTIONAL_PRELUDE.iter().chain(&[KPHP_PRELUDE]).any(|part| world[file].path.starts_with(part))
}

/// The offset of the first `return` outside functions.
fn first_return(statements: &[Stmt]) -> Option<u32> {
    let mut first = None;
    syntax::walk_block(statements, &mut |node| {
        if let Node::Stmt(Stmt { kind: StmtKind::Return(_), span }) = node {
            first.get_or_insert(span.start);
        }
        matches!(node, Node::Stmt(_))
    });
    first
}

fn inherited_names(class: &syntax::Class) -> impl Iterator<Item = &Name> {
    class.parent.iter().chain(&class.interfaces).chain(&class.traits).map(|(name, _)| name)
}

impl Loader<'_> {
    /// Decides what is declared when, and links the classes. Returns the files that are sure to run.
    pub(super) fn declare(&mut self) -> HashSet<FileId> {
        let files: Vec<FileId> = self.world.files().map(|(id, _)| id).collect();
        files.iter().for_each(|&file| self.replace_additions(file));
        files.iter().for_each(|&file| self.declare_built_in(file));
        self.declare_mapped();
        let mut start = Start { loader: self, entered: HashSet::default(), read_constants: HashSet::default() };
        start.simulate();
        let certain = start.entered;
        self.declare_mapped();

        let world = &mut self.world;
        for index in 0..world.classes.len() {
            let syntax = world.classes[index].syntax.clone();
            if syntax.is_anonymous && world.inherits_only_from_always(&syntax) {
                world.classes[index].declared = Declared::Always;
            } else if let Some(owner) = world.always_class(&syntax.name).filter(|owner| owner.0 as usize != index)
                && !is_addition(world, syntax.id.file)
            {
                let diagnostic = world.redeclaration(
                    world[owner].kind.keyword(),
                    &syntax.name,
                    syntax.span,
                    Some(world[owner].syntax.span),
                );
                world.classes[index].error = Some(LinkError { diagnostic, missing: None });
            }
        }
        link::link_all(world);
        let mapped: HashSet<FileId> = self.mapped.values().copied().collect();
        let noisy =
            world.classes.iter().filter(|class| class.declared == Declared::Always && !class.notices.is_empty());
        self.visible
            .files
            .extend(noisy.map(Class::file).filter(|file| mapped.contains(file)).map(|file| world[file].path.clone()));
        files.iter().for_each(|&file| self.hoist(file));
        certain
    }

    /// The program's own top-level functions and classes that take the place of KPHP's additions.
    fn replace_additions(&mut self, file: FileId) {
        if self.world[file].origin != Origin::Program || !self.is_named(file) {
            return;
        }
        let world = &mut self.world;
        for function in world.top_level_functions(file) {
            let name = &world[function].name;
            if native_function(name).is_some_and(gives_way)
                || world.functions_named(name).iter().any(|&other| is_addition(world, world[other].file()))
            {
                world.claim_function(function);
            }
        }
        for class in world.top_level_classes(file) {
            let name = world[class].name.clone();
            let mut others = world.classes_named(&name).to_vec();
            others.retain(|&other| !is_addition(world, world[other].file()));
            world.classes_by_name.insert(folded(&name).into(), others);
        }
    }

    fn declare_built_in(&mut self, file: FileId) {
        let world = &mut self.world;
        if world[file].origin == Origin::Program {
            return;
        }
        world.top_level_functions(file).into_iter().for_each(|function| world.claim_function(function));
        for class in world.top_level_classes(file) {
            if world.classes_named(&world[class].name).contains(&class) {
                world.claim_class(class);
            }
        }
        for (index, constant) in world.global_constants.iter_mut().enumerate().filter(|(_, it)| it.span.file == file) {
            constant.declared = Declared::Always;
            world
                .global_constants_by_name
                .insert(constant_key(&constant.name).into(), vec![GlobalConstantId(index as u32)]);
        }
    }

    /// Autoloading a file that only declares classes has no effect but that they exist, so they may as well from the start.
    fn declare_mapped(&mut self) {
        let files = self.mapped.values().copied().filter(|&file| !self.is_loading_visible(file));
        let mut waiting: Vec<ClassId> = files.flat_map(|file| self.world.top_level_classes(file)).collect();
        let world = &mut self.world;
        waiting.retain(|&class| world.classes_named(&world[class].name) == [class]);
        loop {
            let ready: Vec<_> =
                waiting.extract_if(.., |class| world.inherits_only_from_always(&world[*class].syntax)).collect();
            if ready.is_empty() {
                return;
            }
            ready.into_iter().for_each(|class| world.claim_class(class));
        }
    }

    fn hoist(&mut self, file: FileId) {
        let world = &mut self.world;
        let findings = self.findings.entry(file).or_default();
        // As in `if (class_exists(A::class, false)) return; class A {}`.
        let first_return = first_return(&world[file].statements);
        let may_be_skipped = |class: &Class| first_return.is_some_and(|offset| offset < class.syntax.span.start);
        let classes = world.top_level_classes(file).into_iter().map(|class| &world[class]);
        for error in classes.filter(|class| !may_be_skipped(class)).filter_map(|class| class.error.as_ref()) {
            let mut finding = error.diagnostic.clone();
            if error.missing.is_some() {
                finding.severity = tine_diagnostics::Severity::Warning;
            }
            findings.push(finding);
        }
        if world[file].origin != Origin::Program {
            return;
        }

        let mut functions = world.top_level_functions(file);
        functions.retain(|&function| world[function].declared != Declared::Always);
        for &function in &functions {
            let Function { name, syntax, .. } = &world[function];
            let is_earlier = |&&other: &&FunctionId| {
                world[other].declared == Declared::Always
                    || (world[other].declared == Declared::WithFile && world[other].file() == file)
            };
            let earlier = world.functions_named(name).iter().find(is_earlier).map(|&other| world[other].syntax.span);
            if earlier.is_some() || native_function(name).is_some() {
                let error = world.redeclaration("function", &format!("{name}()"), syntax.span, earlier);
                findings.push(error.clone());
                let broken = &mut world.files[file.0 as usize];
                (broken.error, broken.statements) = (Some(error), Vec::new());
                return;
            }
            world.functions[function.0 as usize].declared = Declared::WithFile;
        }
        let mut classes = world.hoistable_classes(file);
        for class in &classes {
            let (class, notices) = (&mut world.classes[class.0 as usize], &mut world.files[file.0 as usize].notices);
            let position = notices.iter().rposition(|it| it.span.start < class.syntax.span.end).map_or(0, |at| at + 1);
            notices.splice(position..position, class.notices.drain(..));
        }
        classes.retain(|&class| world[class].declared != Declared::Always && world[class].error.is_none());
        if classes
            .iter()
            .any(|&class| may_be_skipped(&world[class]) && world.classes_named(&world[class].name).len() > 1)
        {
            classes.clear();
        }
        classes.iter().for_each(|class| world.classes[class.0 as usize].declared = Declared::WithFile);
        let file = &mut world.files[file.0 as usize];
        (file.hoisted_functions, file.hoisted_classes) = (functions, classes);
    }
}

/// Follows the program from its start for as long as it cannot tell what is declared.
/// Whatever it declares until then may as well always be.
struct Start<'l, 's> {
    loader: &'l mut Loader<'s>,
    entered: HashSet<FileId>,
    read_constants: HashSet<String>,
}

impl Start<'_, '_> {
    fn simulate(&mut self) {
        let entry = self.loader.world.entry();
        self.enter(entry);
        let startup_files = self.loader.world.startup_files.clone();
        _ = startup_files.into_iter().all(|file| self.include(file)) && self.run(entry);
    }

    fn enter(&mut self, file: FileId) {
        self.entered.insert(file);
        let world = &mut self.loader.world;
        for function in world.top_level_functions(file) {
            if native_function(&world[function].name).is_none() {
                world.claim_function(function);
            }
        }
        world.hoistable_classes(file).into_iter().for_each(|class| world.claim_class(class));
    }

    /// Each of these returns whether the simulation can go on.
    fn include(&mut self, file: FileId) -> bool {
        if self.loader.repeated.contains(&file) {
            return false;
        }
        let is_check = self.loader.world[file].path.ends_with(composer::PLATFORM_CHECK);
        is_check || self.entered.contains(&file) || {
            self.enter(file);
            self.run(file)
        }
    }

    fn run(&mut self, file: FileId) -> bool {
        let statements = std::mem::take(&mut self.loader.world.files[file.0 as usize].statements);
        let finished = statements.iter().all(|statement| self.statement(statement));
        self.loader.world.files[file.0 as usize].statements = statements;
        finished
    }

    fn statement(&mut self, statement: &Stmt) -> bool {
        let world = &mut self.loader.world;
        match &statement.kind {
            StmtKind::Class(class) => {
                let is_ready = world.inherits_only_from_always(class);
                if is_ready {
                    world.claim_class(world.class_declared(class.id));
                }
                is_ready
            }
            StmtKind::Const { value, .. } => self.define(statement.span, value),
            StmtKind::Expr(expr) => match (world.facts.includes.get(&expr.span), literal_define(expr)) {
                (Some(&file), _) => self.include(file),
                (_, Some((_, value))) => self.define(expr.span, value),
                _ => self.is_unobservant(Node::Expr(expr)),
            },
            _ => self.is_unobservant(Node::Stmt(statement)),
        }
    }

    fn define(&mut self, site: Span, value: &Expr) -> bool {
        if !self.is_unobservant(Node::Expr(value)) {
            return false;
        }
        let world = &mut self.loader.world;
        if let Some(constant) = world.global_constant_at(site)
            && world.global_constants_named(&world[constant].name) == [constant]
            && !self.read_constants.contains(&*constant_key(&world[constant].name))
            && is_constant(world, value)
        {
            world.global_constants[constant.0 as usize].declared = Declared::Always;
        }
        true
    }

    fn is_unobservant(&mut self, node: Node) -> bool {
        let world = &self.loader.world;
        let mut observes = false;
        node.walk(&mut |node| {
            observes |= match node {
                Node::Function(_) => return false,
                Node::Class(_) => true,
                Node::Stmt(statement) => {
                    matches!(statement.kind, StmtKind::Return(_) | StmtKind::Goto(_) | StmtKind::Label(_))
                }
                Node::Expr(expr) => match &expr.kind {
                    ExprKind::Constant(name) => {
                        self.read_constants.extend([constant_key(&name.name).into(), name.global().into()]);
                        false
                    }
                    ExprKind::Call { callee: Callee::Function(name), .. } => {
                        !UNOBSERVANT_FUNCTIONS.contains(&name.global()) || !world.resolve_function(name).is_empty()
                    }
                    ExprKind::ClassConstant { class: ClassRef::Name(ClassName::Named(name), _), .. } => {
                        world.always_class(name).is_none()
                    }
                    ExprKind::Call { .. }
                    | ExprKind::FirstClassCallable(_)
                    | ExprKind::Pipe { .. }
                    | ExprKind::New { .. }
                    | ExprKind::ClassConstant { .. }
                    | ExprKind::StaticProperty { .. }
                    | ExprKind::Include { .. }
                    | ExprKind::Eval(_) => true,
                    _ => false,
                },
            };
            !observes
        });
        !observes
    }
}

/// Whether it is made of literals, operators, and constants that are built in or always declared.
fn is_constant(world: &World, value: &Expr) -> bool {
    use ExprKind::*;
    let mut constant = true;
    Node::Expr(value).walk(&mut |node| {
        let Node::Expr(expr) = node else { return false };
        constant &= match &expr.kind {
            Null | Bool(_) | Int(_) | Float(_) | String(_) | Array(_) | Unary(..) | Binary(..) | And(..) | Or(..) => {
                true
            }
            Ternary { .. } | Coalesce(..) | Index { .. } | ClassConstant { .. } => true,
            Constant(name) => [&name.name, name.global()]
                .into_iter()
                .flat_map(|name| world.global_constants_named(name))
                .all(|&constant| world[constant].declared == Declared::Always),
            _ => false,
        };
        constant
    });
    constant
}
