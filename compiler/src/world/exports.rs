//! The functions that a C library offers: those marked `#[Tine\Export]`.

use foldhash::HashMap;
use tine_diagnostics::Diagnostic;

use super::{FunctionId, Origin, World};
use crate::syntax::{Attribute, ExprKind, Hint, Kinds, Span};

const MARK: &str = "Tine\\Export";

/// What every library has after its name, besides its exports.
const OWN_NAMES: [&str; 4] = ["create", "destroy", "error", "isolate"];

/// To build a C library in place of an executable.
#[derive(Clone, Debug, Hash)]
pub struct Library {
    /// Starts each of its C names.
    pub name: String,
    pub is_static: bool,
}

#[derive(Debug)]
pub struct Export {
    pub function: FunctionId,
    /// What follows the library's name in C.
    pub name: String,
    pub parameters: Vec<CType>,
    /// `None` if it gives nothing.
    pub result: Option<CType>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CType {
    Bool,
    Int,
    Float,
    String,
    NullableString,
}

pub fn is_c_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn c_type(hint: Option<&Hint>, of: &str, span: Span) -> Result<CType, Diagnostic> {
    const TYPES: [(Kinds, CType); 5] = [
        (Kinds::BOOL, CType::Bool),
        (Kinds::INT, CType::Int),
        (Kinds::FLOAT, CType::Float),
        (Kinds::STRING, CType::String),
        (Kinds::STRING.union(Kinds::NULL), CType::NullableString),
    ];
    let found = hint.filter(|hint| hint.classes.is_empty()).and_then(|hint| TYPES.iter().find(|it| it.0 == hint.kinds));
    found.map(|it| it.1).ok_or_else(|| {
        let problem =
            hint.map_or("has no declared type".to_owned(), |hint| format!("has the type {hint}, which C lacks"));
        refusal(format!("{of} {problem}"), span)
            .help("use bool, int, float, string or ?string; pass other values as JSON")
    })
}

fn refusal(message: String, span: Span) -> Diagnostic {
    Diagnostic::error("export", message).at(span.into())
}

impl World {
    /// Fills `exports`, and reports every function that cannot be one.
    pub(super) fn find_exports(&mut self) {
        let (mut exports, mut problems, mut names) = (Vec::new(), Vec::new(), HashMap::default());
        for (id, function) in self.functions().filter(|(_, it)| self[it.file()].origin == Origin::Program) {
            let Some(mark) = function.syntax.attributes.iter().find(|it| it.class.eq_ignore_ascii_case(MARK)) else {
                continue;
            };
            let Some(export) = self.export(id, mark, &mut problems) else { continue };
            if let Some(earlier) = names.insert(export.name.clone(), mark.span) {
                let problem = refusal(format!("two functions are exported as {}", export.name), mark.span);
                problems.push(problem.label(earlier.into(), "the other").help(rename_help()));
            }
            exports.push(export);
        }
        if exports.is_empty() && problems.is_empty() {
            let problem = Diagnostic::error("export", "the library would have no function");
            problems.push(problem.help(format!("mark those that C may call with #[{MARK}]")));
        }
        self.exports = exports;
        self.warnings.extend(problems);
    }

    fn export(&self, id: FunctionId, mark: &Attribute, problems: &mut Vec<Diagnostic>) -> Option<Export> {
        let (function, known) = (&self[id].syntax, problems.len());
        if self[id].class.is_some() {
            problems
                .push(refusal("a method cannot be exported".into(), mark.span).help("export a function that calls it"));
            return None;
        }
        let name = match &mark.arguments[..] {
            [] => function.name.rsplit('\\').next().unwrap_or_default().to_owned(),
            [only] if let ExprKind::String(name) = &only.value.kind => String::from_utf8_lossy(name).into_owned(),
            _ => {
                problems.push(refusal(format!("#[{MARK}] takes nothing, or a name in quotes"), mark.span));
                return None;
            }
        };
        if !is_c_name(&name) {
            problems.push(refusal(format!("`{name}` is not a name in C"), mark.span).help(rename_help()));
        } else if OWN_NAMES.contains(&&*name) {
            problems.push(refusal(format!("every library has a `{name}` of its own"), mark.span).help(rename_help()));
        }
        let mut checked = |outcome: Result<CType, Diagnostic>| outcome.map_err(|problem| problems.push(problem)).ok();
        let parameters = function.parameters.iter().filter_map(|parameter| {
            let (name, span) = (format!("${}", parameter.name), parameter.span);
            checked(match parameter.by_reference || parameter.variadic {
                true => Err(refusal(format!("C cannot pass {name}, which is variadic or a reference"), span)),
                false => c_type(parameter.hint.as_ref(), &name, span),
            })
        });
        let parameters = parameters.collect();
        let result = match &function.return_hint {
            Some(hint) if hint.kinds.intersects(Kinds::VOID | Kinds::NEVER) => None,
            hint => checked(c_type(hint.as_ref(), &format!("the result of {}()", function.name), mark.span)),
        };
        (problems.len() == known).then_some(Export { function: id, name, parameters, result })
    }
}

fn rename_help() -> String {
    format!("give it another name with #[{MARK}('name')]")
}
