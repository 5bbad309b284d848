//! Compiles PHP to native programs: [`syntax`], then [`world`], then [`generate`], then [`toolchain`].
//! [`Job`] runs them in turn.

pub mod inputs;
mod job;
pub mod syntax;
pub mod toolchain;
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

/// The program's `main.rs`. Spans in the errors point into `world.sources`.
pub fn generate(_world: &World, _options: &Options) -> Result<String, Vec<Diagnostic>> {
    Err(vec![Diagnostic::error("unsupported", "code generation is not implemented yet")])
}
