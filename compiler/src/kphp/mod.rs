//! What KPHP's annotations and a project's PHPDoc mean for a build. None of the checks changes the generated code.

mod array_find;
mod colors;
mod contradictions;
mod declarations;
mod effects;
pub mod schema;
mod scope;
mod survey;
mod tl_members;
mod writes;

use tine_diagnostics::Diagnostic;

pub use scope::{OUT_OF_SCOPE, out_of_scope};

use crate::infer::Program;

pub fn check(program: &Program) -> Vec<Diagnostic> {
    let world = program.world;
    let (mut found, is_annotated) = declarations::check(world);
    array_find::check(world, &mut found);
    let mut graph = survey::Graph::default();
    // Without inference every call may mean any method of its name.
    for analysis in program.bodies.values().filter(|_| program.is_inferring) {
        let is_own = world.is_own(analysis.body.span.file);
        if is_own || is_annotated {
            survey::walk(program, analysis, &mut |step| {
                if is_own {
                    contradictions::check(step, &mut found);
                    tl_members::check(step, &mut found);
                }
                if is_annotated {
                    graph.add(step);
                    writes::check(step, &mut found);
                }
            });
        }
    }
    if is_annotated {
        effects::check(program, &graph, &mut found);
        colors::check(program, &graph, &mut found);
    }
    // A loop has two copies, and a trait's method one for each class.
    found.sort_by_cached_key(|it| (it.span().map(|span| (span.source.0, span.start)), it.message.clone()));
    found.dedup_by(|later, first| later.span() == first.span() && later.code == first.code);
    found
}
