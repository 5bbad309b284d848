//! The tags that say what a function may do: throw, wait, return, or have its result dropped.

use std::collections::BTreeSet;

use tine_diagnostics::Diagnostic;

use super::survey::{Action, Graph, Next, chain, comment, name};
use crate::infer::Program;
use crate::ir::BodyKey;
use crate::phpdoc::Tag;
use crate::syntax::{self, Node, Span, Stmt, StmtKind};
use crate::world::{ClassId, Origin};

/// The functions that let other forks run in KPHP.
const WAITING: &str = "wait wait_multi wait_concurrently wait_queue_next sched_yield sched_yield_sleep rpc_get \
    rpc_get_and_parse rpc_wait rpc_wait_concurrently rpc_queue_next rpc_tl_query_result rpc_tl_query_result_one \
    typed_rpc_tl_query_result typed_rpc_tl_query_result_one";

pub(super) fn check(program: &Program, graph: &Graph, found: &mut Vec<Diagnostic>) {
    for (&key, actions) in &graph.0 {
        let own = comment(program, key);
        for tag in own.tags() {
            let breach = match tag.name {
                "kphp-should-not-throw" | "kphp-throws" => throws(program, graph, key, &tag),
                "kphp-sync" => waits(program, graph, key),
                "kphp-no-return" if actions.iter().any(|(action, _)| matches!(action, Action::Return)) => {
                    let message = format!("{} can return", name(program, key));
                    found.push(Diagnostic::warning("no-return", message).at(own.span(&tag)));
                    None
                }
                _ => None,
            };
            found.extend(breach.map(|breach| breach.label(own.span(&tag), "this forbids it")));
        }
        for (action, span) in actions {
            if let Action::Discard(callee) = *action
                && let comment = comment(program, callee)
                && let Some(tag) = comment.tag("kphp-warn-unused-result")
            {
                let error =
                    Diagnostic::error("unused-result", format!("the result of {} is not used", name(program, callee)));
                found.push(error.at((*span).into()).label(comment.span(&tag), "this asks for that"));
            }
        }
    }
}

fn breach(program: &Program, code: &'static str, message: String, path: &[(BodyKey, Span)]) -> Option<Diagnostic> {
    let error = Diagnostic::error(code, message).at(path.last()?.1.into());
    Some(if path.len() > 1 { error.note(format!("through {}", chain(program, path))) } else { error })
}

/// As in KPHP only the program's `throw` counts, not the errors of operators and built-ins.
fn throws(program: &Program, graph: &Graph, key: BodyKey, tag: &Tag) -> Option<Diagnostic> {
    let (world, own) = (program.world, comment(program, key));
    let listed = own.named("kphp-throws").filter(|_| tag.name == "kphp-throws").flat_map(|tag| tag.words());
    let allowed: BTreeSet<ClassId> = listed.flat_map(|word| world.classes_named(&own.qualify(word))).copied().collect();
    let (class, path) = graph.search([(key, allowed)], |body, outer, action, span| {
        let caught = || outer.iter().copied().chain(catches_around(program, body, span)).collect::<BTreeSet<_>>();
        match action {
            _ if world[span.file].origin != Origin::Program => Next::Pass,
            Action::Call(callee) => Next::Enter(*callee, caught()),
            // A `try` also throws, to pass on what it has not caught.
            Action::Throw(classes) if world.sources.text(span.into()).to_ascii_lowercase().starts_with("throw") => {
                let is_caught = caught().iter().any(|&by| classes.iter().any(|&class| world.is_subclass(class, by)));
                classes.first().filter(|_| !is_caught).map_or(Next::Pass, |&class| Next::Found(class))
            }
            _ => Next::Pass,
        }
    })?;
    breach(program, "throws", format!("{} can throw {}", name(program, key), syntax::shown(&world[class].name)), &path)
}

/// The classes of the `catch` clauses that guard a place in a function.
fn catches_around(program: &Program, key: BodyKey, place: Span) -> Vec<ClassId> {
    let (function, mut classes) = (program.lowering.syntax(key), Vec::new());
    let holds = |statement: &Stmt| (statement.span.start..statement.span.end).contains(&place.start);
    syntax::walk_block(function.as_ref().and_then(|it| it.body.as_deref()).unwrap_or_default(), &mut |node| {
        let Node::Stmt(statement) = node else { return false };
        if let StmtKind::Try { body, catches, .. } = &statement.kind
            && body.iter().any(holds)
        {
            let names = catches.iter().flat_map(|catch| &catch.classes);
            classes.extend(names.flat_map(|name| program.hinted_classes(name, program.bodies[&key].body.scope)));
        }
        true
    });
    classes
}

/// In KPHP a wait lets other forks run only in a function that some fork reaches.
fn waits(program: &Program, graph: &Graph, key: BodyKey) -> Option<Diagnostic> {
    let is_waiting = |name: &str| WAITING.split(' ').any(|waiting| waiting == name);
    let world = program.world;
    let (_, path) = graph.search([(key, ())], |_, (), action, _| match *action {
        Action::Builtin(name) if is_waiting(name) => Next::Found(()),
        Action::Call(BodyKey::Function(id)) if world[world[id].file()].origin == Origin::Prelude => {
            if is_waiting(&world[id].name) { Next::Found(()) } else { Next::Pass }
        }
        Action::Call(callee) => Next::Enter(callee, ()),
        _ => Next::Pass,
    })?;
    let forks = graph.0.keys().filter(|key| matches!(key, BodyKey::Fork(_))).map(|&fork| (fork, ()));
    graph.search(forks, |_, (), action, _| match *action {
        Action::Call(callee) if callee == key => Next::Found(()),
        Action::Call(callee) => Next::Enter(callee, ()),
        _ => Next::Pass,
    })?;
    breach(program, "sync", format!("{} can wait, inside a fork", name(program, key)), &path)
}
