//! Compiles PHP to native programs: [`syntax`], then [`world`], then [`generate`], then [`toolchain`].
//! [`Job`] runs them in turn.

mod emit;
mod infer;
pub mod inputs;
mod ir;
mod job;
mod lower;
mod ownership;
mod select;
pub mod syntax;
pub mod toolchain;
mod types;
pub mod world;

use tine_diagnostics::Diagnostic;

pub use job::{Failure, Job, Observer, with_deep_stack};
use world::World;

/// What changes the generated code, besides the world.
#[derive(Clone, Debug, Hash)]
pub struct Options {
    /// Without it every value has the dynamic representation.
    pub inference: bool,
    /// Follow KPHP where it conflicts with PHP.
    pub kphp: bool,
    /// The `php.ini` settings that the program starts with.
    pub settings: Vec<(String, String)>,
}

impl Default for Options {
    fn default() -> Self {
        Self { inference: true, kphp: false, settings: Vec::new() }
    }
}

/// A program as Rust.
pub struct Generated {
    /// Its `main.rs`.
    pub source: String,
    /// The crates that it needs besides the runtime.
    pub extensions: Vec<&'static str>,
}

/// Also gives what is wrong with the code that can run. Spans point into `world.sources`. The source is of no use if
/// there is an error.
pub fn generate(world: &World, options: &Options) -> (Generated, Vec<Diagnostic>) {
    let program = infer::Program::infer(world, options.inference);
    (Generated { source: emit::emit(&program, options), extensions: program.extensions() }, program.unsupported())
}
