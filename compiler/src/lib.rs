//! Compiles PHP to native programs: [`syntax`], then [`world`], then [`Inferred`], then [`toolchain`].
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
mod precompute;
mod select;
pub mod syntax;
pub mod toolchain;
mod types;
pub mod world;

use tine_diagnostics::Diagnostic;

pub use emit::Splitting;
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
    /// What cannot be compiled is only a warning, even if it is sure to run.
    pub defers_unsupported: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { inference: true, kphp: false, settings: Vec::new(), defers_unsupported: false }
    }
}

/// A program as Rust.
pub struct Generated {
    /// Its `main.rs`.
    pub source: String,
    /// The further crates of a program that is split.
    pub units: Vec<String>,
    /// The crates that it needs besides the runtime.
    pub extensions: Vec<&'static str>,
    /// The large constant arrays that it names.
    images: Vec<emit::Image>,
    product: Product,
}

#[derive(Hash)]
enum Product {
    Executable,
    SharedLibrary,
    StaticLibrary { symbols: Vec<String> },
}

/// The code that can run, with its types.
pub struct Inferred<'w> {
    program: infer::Program<'w>,
    options: &'w Options,
}

impl<'w> Inferred<'w> {
    pub fn new(world: &'w World, options: &'w Options) -> Self {
        Self { program: infer::Program::infer(world, options.inference, Traced::default()), options }
    }

    /// Spans point into the world's `sources`.
    pub fn problems(&self) -> Vec<Diagnostic> {
        [self.program.unsupported(self.options.defers_unsupported), kphp::check(&self.program)].concat()
    }

    /// It is of no use if one of the problems is an error.
    pub fn generate(self, splitting: Option<Splitting>) -> Generated {
        let Self { program, options } = self;
        let program = match traced(&program, options) {
            Some(traced) => infer::Program::infer(program.world, options.inference, traced),
            None => program.specialized(),
        };
        infer::network::link(&program, options);
        emit::emit(&program, options, splitting)
    }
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
