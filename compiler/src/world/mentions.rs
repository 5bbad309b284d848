//! What a file refers to that may be in another file.

use std::collections::BTreeSet;

use super::ProgramFacts;
use super::paths::Definitions;
use crate::syntax::*;

/// The built-in functions that autoload the class named in their first argument.
const AUTOLOADING_FUNCTIONS: [&str; 15] = [
    "class_alias",
    "class_exists",
    "class_implements",
    "class_parents",
    "class_uses",
    "constant",
    "defined",
    "enum_exists",
    "get_class_methods",
    "get_class_vars",
    "interface_exists",
    "is_subclass_of",
    "spl_autoload_call",
    "trait_exists",
    "unserialize",
];

const SHOWERS_OF_IDS: [&str; 4] = ["debug_zval_dump", "spl_object_hash", "spl_object_id", "var_dump"];

pub(super) struct Include {
    pub path: Expr,
    pub span: Span,
    pub required: bool,
    pub once: bool,
    pub is_result_used: bool,
}

#[derive(Default)]
pub(super) struct Mentions {
    /// With the string literals that could name a class.
    pub classes: BTreeSet<Name>,
    /// The folded alias and the original.
    pub aliases: Vec<(Name, Name)>,
    pub names_classes_at_run_time: bool,
    /// The classes in the `@var` of properties.
    pub documented: Vec<Name>,
    pub decodes_objects: bool,
    pub includes: Vec<Include>,
    /// Only of a file that has includes.
    pub variables: Definitions,
    pub constants: Vec<(Name, Expr, Vec<Attribute>, Span)>,
}

pub(super) fn scan(statements: &[Stmt], facts: &mut ProgramFacts) -> Mentions {
    let mut scanner = Scanner { found: Mentions::default(), facts, unused: None };
    walk_block(statements, &mut |node| scanner.visit(node));
    let mut found = scanner.found;
    facts.has_immutable_dates |= found.classes.contains("DateTimeImmutable");
    if !found.includes.is_empty() {
        found.variables = variables(statements);
    }
    found
}

pub(super) fn variables(statements: &[Stmt]) -> Definitions {
    let mut definitions = Definitions::default();
    walk_block(statements, &mut |node| {
        let (target, value) = match node {
            Node::Expr(Expr { kind: ExprKind::Assign { target, value }, .. }) => (&**target, Some(&**value)),
            Node::Expr(Expr { kind: ExprKind::CompoundAssign { target, .. }, .. }) => (&**target, None),
            Node::Stmt(Stmt { kind: StmtKind::Foreach(foreach), .. }) => (&foreach.value, None),
            Node::Function(function) => {
                function.parameters.iter().for_each(|parameter| definitions.set_variable(&parameter.name, None));
                return true;
            }
            _ => return true,
        };
        if let ExprKind::Variable(name) = &target.kind {
            definitions.set_variable(name, value);
        }
        true
    });
    definitions
}

/// The name and value of a `define()` with a literal name.
pub(super) fn literal_define(expr: &Expr) -> Option<(&str, &Expr)> {
    match expr.as_call_of("define")? {
        [name, value] if [name, value].iter().all(|argument| argument.name.is_none() && !argument.spread) => {
            Some((name.value.as_literal_text()?, &value.value))
        }
        _ => None,
    }
}

struct Scanner<'f> {
    found: Mentions,
    facts: &'f mut ProgramFacts,
    /// The expression of the latest expression statement.
    unused: Option<Span>,
}

impl Scanner<'_> {
    fn visit(&mut self, node: Node) -> bool {
        match node {
            Node::Expr(expr) => return self.expr(expr),
            Node::Stmt(statement) => self.statement(statement),
            Node::Function(function) => {
                function.parameters.iter().for_each(|parameter| self.hint(&parameter.hint));
                self.hint(&function.return_hint);
                self.attributes(&function.attributes);
            }
            Node::Class(class) => {
                let inherited = class.parent.iter().chain(&class.interfaces).chain(&class.traits);
                self.found.classes.extend(inherited.map(|(name, _)| name.clone()));
                self.attributes(&class.attributes);
                for property in &class.properties {
                    if property.get.iter().chain(&property.set).any(|hook| visits_others(hook, &property.name)) {
                        self.facts.visited_properties.insert(property.name.clone());
                    }
                    self.hint(&property.hint);
                    property.doc.iter().for_each(|doc| self.doc(doc));
                    self.attributes(&property.attributes);
                }
            }
        }
        true
    }

    fn statement(&mut self, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Expr(expr) => self.unused = Some(expr.span),
            StmtKind::Global(Expr { kind: ExprKind::Variable(name), .. }) => {
                _ = self.facts.global_names.insert(name.clone())
            }
            StmtKind::Global(_) => self.facts.has_dynamic_globals = true,
            StmtKind::Const { name, value, attributes } => {
                self.found.constants.push((name.clone(), value.clone(), attributes.clone(), statement.span))
            }
            StmtKind::Try { catches, .. } => {
                catches.iter().flat_map(|catch| &catch.classes).for_each(|name| self.name(name))
            }
            _ => {}
        }
    }

    fn expr(&mut self, expr: &Expr) -> bool {
        let is_globals = |expr: &Expr| matches!(&expr.kind, ExprKind::Variable(name) if &**name == "GLOBALS");
        match &expr.kind {
            ExprKind::String(_) => {
                let name = expr.as_literal_text().and_then(class_in_text);
                self.found.classes.extend(name.map(Name::from));
                if name.is_some_and(|name| ["self", "static", "parent"].contains(&name)) {
                    self.facts.relative_callbacks.insert(expr.span.file);
                }
                self.facts.has_error_handler |= name == Some("set_error_handler");
                self.facts.has_dynamic_define |= name == Some("define");
                self.facts.may_rebind_closures |= matches!(expr.as_literal_text(), Some("bindTo" | "Closure::bind"));
                let builtin = name.and_then(tine_builtins::function);
                self.facts
                    .spelled_builtins
                    .extend(builtin.filter(|it| it.parameters.iter().any(|it| it.by_ref)).map(|it| it.name));
            }
            ExprKind::Array(pair) if let [first, method] = &pair[..] => {
                let is_closure = first.value.as_literal_text().is_none_or(|class| class == "Closure");
                self.facts.may_rebind_closures |=
                    is_closure && matches!(method.value.as_literal_text(), Some("bind" | "call"));
            }
            ExprKind::Index { base, index: Some(index) } if is_globals(base) => {
                if let Some(name) = index.as_literal_text() {
                    self.facts.uses_globals_array = true;
                    self.facts.global_names.insert(name.into());
                    return false;
                }
            }
            ExprKind::Variable(_) if is_globals(expr) => {
                self.facts.uses_globals_array = true;
                self.facts.has_dynamic_globals = true;
            }
            ExprKind::StaticProperty { class, .. } | ExprKind::ClassConstant { class, .. } => self.class(class),
            ExprKind::InstanceOf { class: ClassRef::Name(name, _), .. } => self.name(name),
            ExprKind::New { class, arguments } => {
                self.class(class);
                if matches!(class, ClassRef::Name(ClassName::Named(name), _) if name.starts_with("Reflection")) {
                    self.class_argument(arguments.first());
                }
            }
            ExprKind::Call { callee, arguments } => {
                self.callee(callee);
                self.call(expr, arguments);
            }
            ExprKind::FirstClassCallable(callee) => self.callee(callee),
            &ExprKind::Include { ref path, required, once } => {
                let is_result_used = self.unused != Some(expr.span);
                self.found.includes.push(Include {
                    path: (**path).clone(),
                    span: expr.span,
                    required,
                    once,
                    is_result_used,
                });
            }
            _ => {}
        }
        true
    }

    fn callee(&mut self, callee: &Callee) {
        if let Callee::Static { class, .. } = callee {
            self.class(class);
        }
        if let Callee::Static { name: Member::Name(name), .. } | Callee::Method { name: Member::Name(name), .. } =
            callee
        {
            self.facts.may_rebind_closures |=
                ["bind", "bindTo", "call"].iter().any(|known| name.eq_ignore_ascii_case(known));
        }
    }

    fn call(&mut self, call: &Expr, arguments: &[Argument]) {
        let class = |argument: &Argument| argument.value.as_literal_text().and_then(class_in_text).map(Name::from);
        self.facts.has_error_handler |= call.as_call_of("set_error_handler").is_some();
        self.facts.has_async_signals |= call.as_call_of("pcntl_async_signals").is_some();
        self.facts.may_show_ids |= SHOWERS_OF_IDS.iter().any(|name| call.as_call_of(name).is_some());
        self.facts.has_immutable_dates |= call.as_call_of("date_create_immutable").is_some();
        if let Some([original, alias, ..]) = call.as_call_of("class_alias") {
            self.found.aliases.extend(class(alias).map(|alias| super::folded(&alias).into()).zip(class(original)));
        }
        self.found.decodes_objects |=
            call.as_call_of("instance_deserialize").or(call.as_call_of("instance_deserialize_safe")).is_some();
        if let Some((name, value)) = literal_define(call) {
            self.found.constants.push((name.into(), value.clone(), Vec::new(), call.span));
        } else if call.as_call_of("define").is_some() {
            self.facts.has_dynamic_define = true;
        } else if let Some(name) = AUTOLOADING_FUNCTIONS.into_iter().find(|name| call.as_call_of(name).is_some()) {
            self.found.names_classes_at_run_time |= name == "unserialize";
            self.class_argument(arguments.first());
        }
    }

    fn class_argument(&mut self, argument: Option<&Argument>) {
        self.found.names_classes_at_run_time |= argument.is_some_and(|argument| !is_known_class(&argument.value));
    }

    fn class(&mut self, class: &ClassRef) {
        match class {
            ClassRef::Name(name, _) => self.name(name),
            ClassRef::Dynamic(value) => self.found.names_classes_at_run_time |= !is_known_class(value),
        }
    }

    fn name(&mut self, class: &ClassName) {
        if let ClassName::Named(name) = class {
            self.found.classes.insert(name.clone());
        }
    }

    fn hint(&mut self, hint: &Option<Hint>) {
        hint.iter().flat_map(|hint| &hint.classes).flatten().for_each(|class| self.name(class));
    }

    fn doc(&mut self, doc: &Doc) {
        let text = String::from_utf8_lossy(&doc.text);
        let types = crate::phpdoc::tags(&text).filter(|tag| tag.name == "var").filter_map(|tag| tag.typed().ok());
        let names = types.flat_map(|typed| typed.declared.names());
        self.found.documented.extend(names.map(|name| Name::from(doc.namespace.qualify(&name))));
    }

    fn attributes(&mut self, attributes: &[Attribute]) {
        self.found.classes.extend(attributes.iter().map(|attribute| attribute.class.clone()));
    }
}

fn visits_others(hook: &Function, property: &Name) -> bool {
    let mut found = false;
    walk_block(hook.body.as_deref().unwrap_or_default(), &mut |node| {
        if let Node::Expr(Expr { kind: ExprKind::Property { object, name, .. }, .. }) = node {
            found |= !matches!(object.kind, ExprKind::This) && !matches!(name, Member::Name(name) if name != property);
        }
        true
    });
    found
}

/// Whether it names a class that is mentioned or already loaded.
fn is_known_class(value: &Expr) -> bool {
    matches!(value.kind, ExprKind::String(_) | ExprKind::This | ExprKind::ClassNameOf(_) | ExprKind::Magic(_))
        || value.as_call_of("get_class").is_some()
}

/// The class in `App\User` or `App\User::find`.
fn class_in_text(text: &str) -> Option<&str> {
    let text = text.strip_prefix('\\').unwrap_or(text);
    let name = text.split_once("::").map_or(text, |(class, _)| class);
    let is_part = |part: &str| !part.is_empty() && part.chars().all(|letter| letter == '_' || letter.is_alphanumeric());
    (name.len() < 256 && name.split('\\').all(is_part)).then_some(name)
}
