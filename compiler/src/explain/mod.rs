//! `tine explain`: the inferred types and, for each dynamic one, the chain that made it so.

mod origins;
mod why;

use std::collections::HashSet;
use std::fmt::Write;

use origins::{Holder, Origin, Origins, is_dynamic};
use tine_diagnostics::{Diagnostic, Report};

use crate::infer::{Fact, Program};
use crate::ir::{BodyKey, Var};
use crate::syntax::Span;
use crate::types::{Tags, Type};
use crate::world;
use crate::{Failure, Job, with_deep_stack};

const LONGEST_CHAIN: usize = 12;
const LONGEST_EXCERPT: usize = 60;

impl Job {
    /// The types in one function or method, or else in all of the program's code that can run.
    pub fn explain(&self, function: Option<&str>) -> Result<String, Failure> {
        with_deep_stack(|| {
            let world = world::load(&self.project).map_err(Failure::Program)?;
            let program = Program::infer(&world, self.options.inference, Default::default()).specialized();
            explain(&program, function).map_err(|unknown| Failure::Program(Report::from(unknown)))
        })?
    }
}

fn explain(program: &Program, function: Option<&str>) -> Result<String, Diagnostic> {
    let world = program.world;
    let is_written =
        |key: &BodyKey| matches!(key.general(), BodyKey::File(_) | BodyKey::Function(_) | BodyKey::Closure(_));
    let span = |key: &BodyKey| program.bodies[key].body.span;
    let mut keys: Vec<BodyKey> = program.bodies.keys().copied().filter(is_written).collect();
    keys.retain(|key| world[span(key).file].origin == world::Origin::Program);
    keys.sort_by_key(|key| (span(key).file, span(key).start));
    if let Some(wanted) = function.map(|name| name.trim_start_matches('\\')) {
        let is_meant = |key: &&BodyKey| is_named(&program.title(**key), wanted);
        let found: Vec<Span> = keys.iter().filter(is_meant).map(span).collect();
        if found.is_empty() {
            let titles: Vec<String> = keys.iter().map(|&key| program.title(key)).collect();
            let unknown = Diagnostic::error("unknown-function", format!("no function that can run is named {wanted}"));
            return Err(unknown.suggest(wanted, titles.iter().map(String::as_str)));
        }
        let holds = |outer: &Span, it: Span| outer.file == it.file && outer.start <= it.start && it.end <= outer.end;
        keys.retain(|key| !matches!(key, BodyKey::File(_)) && found.iter().any(|outer| holds(outer, span(key))));
    }
    let explainer = Explainer { program, origins: Origins::of(program) };
    Ok(keys.into_iter().filter_map(|key| explainer.body(key)).collect::<Vec<_>>().join("\n"))
}

/// The start of the code at `span`, in backticks.
fn excerpt(program: &Program, span: Span) -> String {
    let code = program.world.sources.text(span.into());
    let line = code.lines().next().unwrap_or_default().trim();
    let excerpt = &line[..line.floor_char_boundary(LONGEST_EXCERPT)];
    let cut = if excerpt.len() < code.trim().len() { " ..." } else { "" };
    if excerpt.is_empty() { "it".to_owned() } else { format!("`{excerpt}{cut}`") }
}

/// The namespace, and the class, may be left out.
fn is_named(title: &str, wanted: &str) -> bool {
    let (title, wanted) = (title.to_ascii_lowercase(), wanted.to_ascii_lowercase());
    title.strip_suffix(&wanted).is_some_and(|before| before.is_empty() || before.ends_with(['\\', ':']))
}

struct Explainer<'a> {
    program: &'a Program<'a>,
    origins: Origins,
}

impl Explainer<'_> {
    fn body(&self, key: BodyKey) -> Option<String> {
        let body = &self.program.bodies[&key].body;
        let variables = (0..).zip(&body.names).map(|(var, name)| (format!("${name}"), Holder::Variable(key, Var(var))));
        let result = (!matches!(key, BodyKey::File(_))).then(|| ("return".to_owned(), Holder::Fact(Fact::Result(key))));
        let mut text = String::new();
        for (name, holder) in variables.chain(result) {
            let ty: Type = self.origins.get(holder).iter().map(|origin| origin.ty.clone()).collect();
            if !ty.is_never() {
                writeln!(text, "  {name}: {}", self.program.show(&ty)).unwrap();
            }
            if is_dynamic(&ty) {
                self.chain(holder).iter().for_each(|step| writeln!(text, "      {step}").unwrap());
            }
        }
        let copy = if key == key.general() { "" } else { ", a copy for some of its calls" };
        let (title, place) = (self.program.title(key), self.program.place(body.span));
        (!text.is_empty()).then(|| format!("{title} at {place}{copy}\n{text}"))
    }

    /// From a dynamic holder back to where its values first differ.
    fn chain(&self, first: Holder) -> Vec<String> {
        let (mut steps, mut seen, mut holder) = (Vec::new(), HashSet::from([first]), first);
        let mut last_shown = None;
        while steps.len() < LONGEST_CHAIN {
            let origins = self.origins.get(holder);
            let Some(origin) = origins.iter().find(|origin| is_dynamic(&origin.ty)) else {
                let kind = |ty: &Type| self.program.show(&ty.without(Tags::NULL).widely());
                let mut kinds = HashSet::from([kind(&Type::NEVER)]);
                steps.extend(origins.iter().filter(|it| kinds.insert(kind(&it.ty))).take(3).map(|it| self.step(it)));
                return steps;
            };
            let next = origin.sources.iter().find(|&&source| seen.insert(source));
            match next {
                None => steps.push(format!("{}: {}", self.step(origin), origin.reason)),
                Some(_) if origin.is_silent || last_shown.replace(origin.span) == Some(origin.span) => {}
                Some(_) => steps.push(self.step(origin)),
            }
            let Some(&next) = next else { return steps };
            holder = next;
        }
        steps.push("...".to_owned());
        steps
    }

    fn step(&self, origin: &Origin) -> String {
        let code = excerpt(self.program, origin.span);
        format!("{}: {code} {} {}", self.program.place(origin.span), origin.verb, self.program.show(&origin.ty))
    }
}
