//! Compiles PHP to native programs: [`syntax`], then [`world`], then [`generate`], then [`toolchain`].
//! [`Job`] runs them in turn.

mod emit;
mod explain;
mod infer;
pub mod inputs;
mod ir;
mod job;
mod kphp;
mod lower;
mod ownership;
pub mod phpdoc;
mod select;
pub mod syntax;
pub mod toolchain;
mod types;
pub mod world;

use tine_diagnostics::Diagnostic;

pub use job::{Failure, Job, Observer, with_deep_stack};
use lower::{Detail, Traced};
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
    let mut program = infer::Program::infer(world, options.inference, Traced::default());
    if let Some(traced) = traced(&program, options) {
        program = infer::Program::infer(world, options.inference, traced);
    }
    let generated = Generated { source: emit::emit(&program, options), extensions: program.extensions() };
    (generated, [program.unsupported(), kphp::check(&program)].concat())
}

/// The functions that have to record their arguments, if code that can run asks for a trace with them.
fn traced(program: &infer::Program, options: &Options) -> Option<Traced> {
    let blocks = program.bodies.values().flat_map(|analysis| analysis.body.blocks.iter().zip(&analysis.entries));
    let asked =
        blocks.filter(|(_, entry)| entry.is_some()).flat_map(|(block, _)| &block.instructions).map(Detail::asked_by);
    let set = options.settings.iter().map(|(name, value)| Detail::of_setting(name, value));
    let detail = asked.chain(set).max().filter(|&detail| detail != Detail::None)?;
    let functions = (select::Signature::of_all(program, &emit::Symbols::new(program)).into_iter())
        .filter(|(_, it)| it.effects.sees_stack || it.effects.throws && detail == Detail::Exceptions)
        .filter_map(|(key, _)| Some(program.lowering.syntax(key)?.id))
        .filter(|id| program.world[id.file].origin == world::Origin::Program);
    Some(Traced { detail, functions: functions.collect() })
}
