//! Where PHP variables live: in the body's own variables, or in a symbol table that other code can reach.

use foldhash::HashSet;

use super::builder::Builder;
use super::place::Place;
use crate::ir::{Action, Op, Operand, Root, Routine, Var, Write};
use crate::syntax::{self, Callee, ExprKind, Name, Node, is_superglobal};
use crate::world::{FileId, Origin, World};

pub(super) enum Storage {
    Locals,
    /// The variables that are not among the body's own are in this table.
    Table(Var),
}

impl Builder<'_, '_> {
    pub fn variable(&mut self, name: &Name) -> Place {
        match self.locals.get(name) {
            Some(&var) => Place::Variable(var),
            None if &**name == "GLOBALS" => {
                let globals = self.routine(Routine::Globals, Vec::new());
                Place::Value(self.routine(Routine::TableToArray, vec![globals]))
            }
            None if is_superglobal(name) => self.global(Operand::name(name)),
            None => Place::Entry { table: self.table(), name: Operand::name(name) },
        }
    }

    /// Gives a mirrored local the reference that the table has now.
    pub fn mirror(&mut self, var: Var) {
        self.shared.insert(var);
        let entry = vec![self.table(), Operand::name(&self.body.names[var.index()])];
        let reference = self.routine(Routine::TableSlot, entry);
        let write = Write { root: Root::Variable(var), keys: Vec::new(), action: Action::Bind };
        self.push(None, Op::Write(write), vec![reference]);
    }

    pub fn global(&mut self, name: Operand) -> Place {
        Place::Entry { table: self.routine(Routine::Globals, Vec::new()), name }
    }

    pub fn table(&mut self) -> Operand {
        match self.storage {
            Storage::Table(table) => table.into(),
            Storage::Locals => self.routine(Routine::NewTable, Vec::new()),
        }
    }
}

/// Whether a file's top-level code uses `$this` or a class scope, which only the code that includes it can give it.
pub(super) fn sees_includer(world: &World, file: FileId) -> bool {
    file != world.entry() && (world[file].facts.uses_this || world[file].facts.uses_class_scope)
}

/// The top-level variables of a file that need no search of the table. Then those among them that other code can see,
/// but cannot unset or bind, so that the file can hold their references.
pub(super) fn own_variables(world: &World, file: FileId) -> (Vec<Name>, HashSet<Name>) {
    let included = || world.files().filter(|(id, other)| *id != file && other.is_included).map(|(_, other)| other);
    let has_destructors = world
        .classes()
        .any(|(_, class)| world[class.file()].origin == Origin::Program && class.method("__destruct").is_some());

    let all_are_shared = file != world.entry()
        || world.facts.has_dynamic_globals
        || included().chain([&world[file]]).any(|file| names_variables_at_run_time(&file.statements));
    if all_are_shared {
        return Default::default();
    }
    let globals = &world.facts.global_names;
    let rebound = globals.iter().filter(|_| world.facts.uses_globals_array);
    let shared: HashSet<&Name> = included().flat_map(|other| &other.facts.variables).chain(rebound).collect();
    let own: Vec<Name> = world[file].facts.variables.iter().filter(|name| !shared.contains(name)).cloned().collect();
    // Globals outlive the file, and the order in which they go shows through destructors.
    let mirrored = own.iter().filter(|name| has_destructors || globals.contains(*name)).cloned().collect();
    (own, mirrored)
}

fn names_variables_at_run_time(statements: &[syntax::Stmt]) -> bool {
    let mut found = false;
    syntax::walk_block(statements, &mut |node| {
        if let Node::Expr(expr) = node {
            found |= match &expr.kind {
                ExprKind::DynamicVariable(_) => true,
                ExprKind::Call { callee: Callee::Function(name), .. } => {
                    let name = name.fallback.as_ref().unwrap_or(&name.name);
                    ["extract", "get_defined_vars", "compact"].iter().any(|known| name.eq_ignore_ascii_case(known))
                }
                _ => false,
            };
        }
        matches!(node, Node::Expr(_) | Node::Stmt(_))
    });
    found
}
