//! The kinds of program. Some features change how a whole file is compiled, so a batch has only one kind.

use crate::builtins;
use crate::grammar::{Grammar, Grower};
use crate::tree::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Mode {
    /// Variables keep their types, so the fast paths are taken.
    Typed,
    /// Any value anywhere.
    Mixed,
    References,
    /// Magic methods, hooks, and names that are known only at run time.
    Dynamic,
    Destructors,
    /// An error handler that shares variables and writes to properties.
    Handlers,
    /// Edge arguments for built-in functions.
    Builtins,
}

impl Mode {
    /// How many programs are built as one file. Where their classes meet in each other's types, cost grows faster.
    pub fn batch_size(self) -> usize {
        match self {
            Mode::Dynamic => 20,
            Mode::Destructors => 50,
            Mode::Builtins => 250,
            _ => 100,
        }
    }

    pub fn program(self, grammar: &Grammar, seed: u64) -> Node {
        let flags: &[&str] = match self {
            Mode::Typed => &[],
            Mode::Mixed => &["mixed"],
            Mode::References => &["references"],
            Mode::Dynamic => &["mixed", "references", "dynamic"],
            Mode::Destructors => &["destructors"],
            Mode::Handlers => &["mixed", "references", "handlers"],
            Mode::Builtins => return builtins::program(&mut Grower::new(grammar, seed, &[])),
        };
        Grower::new(grammar, seed, flags).grow("program")
    }
}
