//! Files whose functions and methods take the place of those of the same names, wherever these are declared.

use std::rc::Rc;

use tine_diagnostics::Diagnostic;

use super::load::Loader;
use super::{Declared, FileId, World, folded};
use crate::syntax::{self, Stmt, StmtKind};

impl Loader<'_> {
    /// Takes the declarations out of a file that has just been added, so that it declares nothing itself.
    pub(super) fn set_aside(&mut self, file: FileId) -> Vec<Stmt> {
        let world = &mut self.world;
        let statements = std::mem::take(&mut world.files[file.0 as usize].statements);
        for statement in &statements {
            match &statement.kind {
                StmtKind::Function(function) => {
                    let id = world.function_declared(function.id);
                    world.functions_by_name.entry(folded(&function.name).into()).or_default().retain(|&it| it != id);
                }
                StmtKind::Class(class) => {
                    let id = world.class_declared(class.id);
                    world.classes_by_name.entry(folded(&class.name).into()).or_default().retain(|&it| it != id);
                    self.mentioned.insert(class.name.clone());
                }
                _ => {
                    let problem = refusal("a file of substitutes holds only functions and classes".into());
                    world.warnings.push(problem.at(statement.span.into()));
                }
            }
        }
        world.warnings.extend(self.findings.remove(&file).into_iter().flatten());
        statements
    }
}

fn refusal(message: String) -> Diagnostic {
    Diagnostic::error("substitute", message)
}

impl World {
    /// Once every file is loaded, and before anything is declared.
    pub(super) fn substitute(&mut self, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Function(function) => self.substitute_function(function),
            StmtKind::Class(class) => self.substitute_methods(class),
            _ => {}
        }
    }

    fn substitute_function(&mut self, function: &Rc<syntax::Function>) {
        let (id, originals) = (self.function_declared(function.id), self.functions_named(&function.name).to_vec());
        if originals.is_empty() {
            self.functions[id.0 as usize].declared = Declared::Always;
            self.functions_by_name.insert(folded(&function.name).into(), vec![id]);
            return;
        }
        for original in originals {
            self.functions[original.0 as usize].syntax = function.clone();
        }
    }

    fn substitute_methods(&mut self, class: &Rc<syntax::Class>) {
        let originals = self.classes_named(&class.name).to_vec();
        if originals.is_empty() {
            let problem = refusal(format!("the program has no class {}", class.name)).at(class.span.into());
            self.warnings.push(
                problem.suggest(&class.name, self.classes.iter().map(|it| &*it.name).filter(|it| **it != *class.name)),
            );
        }
        let others = class.constants.iter().map(|it| it.span);
        for span in others.chain(class.properties.iter().filter(|it| !it.promoted).map(|it| it.span)) {
            self.warnings.push(refusal("only methods can be substituted".into()).at(span.into()));
        }
        for original in originals {
            let changed = Rc::make_mut(&mut self.classes[original.0 as usize].syntax);
            for method in &class.methods {
                match changed.methods.iter_mut().find(|it| it.name.eq_ignore_ascii_case(&method.name)) {
                    Some(old) => *old = method.clone(),
                    None => self.warnings.push(
                        refusal(format!("{} declares no method {}", class.name, method.name))
                            .at(method.span.into())
                            .suggest(&method.name, changed.methods.iter().map(|it| &*it.name)),
                    ),
                }
            }
        }
        // What is left of the substitute is a class that is never declared.
        let id = self.class_declared(class.id);
        let left = Rc::make_mut(&mut self.classes[id.0 as usize].syntax);
        (left.name, left.methods, left.parent) = (format!("{}@substitute", class.name).into(), Vec::new(), None);
    }
}
