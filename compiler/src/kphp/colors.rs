//! `@kphp-color`: the chains of calls that `KphpConfiguration::FUNCTION_PALETTE` forbids.
//!
//! A rule matches a chain that has its colours in order. In each set of rules the last that matches decides.

use tine_diagnostics::Diagnostic;

use super::survey::{Action, Graph, Next, chain, comment, name};
use crate::infer::Program;
use crate::ir::BodyKey;
use crate::syntax::{ArrayItem, Expr, ExprKind};

struct Rule<'w> {
    colors: Vec<&'w str>,
    key: &'w Expr,
    /// `None` if it allows the chain.
    message: Option<&'w str>,
}

fn items(array: &Expr) -> &[ArrayItem] {
    if let ExprKind::Array(items) = &array.kind { items } else { &[] }
}

pub(super) fn check(program: &Program, graph: &Graph, found: &mut Vec<Diagnostic>) {
    let world = program.world;
    let palettes =
        world.classes_named("KphpConfiguration").iter().filter_map(|&it| world[it].constant("FUNCTION_PALETTE"));
    for set in palettes.filter_map(|palette| world[palette].syntax.value.as_ref()).flat_map(items) {
        let mut rules = Vec::new();
        for ArrayItem { key, value, .. } in items(&set.value) {
            let Some((key, colors)) = key.as_ref().and_then(|key| Some((key, key.as_literal_text()?))) else {
                let error = Diagnostic::error("color", "the key of a rule must be a literal string of colors");
                found.push(error.at(key.as_ref().unwrap_or(value).span.into()));
                continue;
            };
            let message = value.as_literal_text().unwrap_or_else(|| world.sources.text(value.span.into()));
            let is_allowed = matches!(value.kind, ExprKind::Int(_));
            rules.push(Rule {
                colors: colors.split_whitespace().collect(),
                key,
                message: (!is_allowed).then_some(message),
            });
        }
        found.extend(breach(program, graph, &rules));
    }
}

fn breach(program: &Program, graph: &Graph, rules: &[Rule]) -> Option<Diagnostic> {
    // The state is how many colours of each rule the chain has had.
    let files = graph.0.keys().filter(|key| matches!(key, BodyKey::File(_))).map(|&file| (file, vec![0; rules.len()]));
    let ((rule, callee), path) = graph.search(files, |_, matched, action, _| {
        let (Action::Call(callee) | Action::Start(callee)) = *action else { return Next::Pass };
        let mut matched = matched.clone();
        for color in colors(program, callee) {
            if color == "remover" {
                return Next::Pass;
            }
            for (rule, count) in rules.iter().zip(&mut matched) {
                *count += usize::from(rule.colors.get(*count) == Some(&color));
            }
        }
        match rules.iter().zip(&matched).rfind(|(rule, count)| rule.colors.len() == **count) {
            Some((rule, _)) if rule.message.is_some() => Next::Found((rule, callee)),
            _ => Next::Enter(callee, matched),
        }
    })?;
    let error = Diagnostic::error("color", rule.message?).at(path.last()?.1.into());
    let calls = format!("{} -> {}", chain(program, &path), name(program, callee));
    Some(error.label(rule.key.span.into(), "the rule").note(format!("through {}", calls.trim_start_matches(" -> "))))
}

/// Those of its class come first.
fn colors<'w>(program: &Program<'w>, key: BodyKey) -> impl Iterator<Item = &'w str> + use<'w> {
    let class = if let BodyKey::Function(id) = key { program.world[id].class } else { None };
    let comments = class.map(|class| program.world.class_comment(class)).into_iter().chain([comment(program, key)]);
    comments.flat_map(|comment| comment.named("kphp-color")).filter_map(|tag| tag.words().next())
}
