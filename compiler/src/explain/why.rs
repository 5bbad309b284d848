//! `tine why`: the path from the entry file that keeps something in the program.

use std::fmt::Write;

use tine_diagnostics::{Diagnostic, Report};

use super::{excerpt, is_named};
use crate::infer::{Program, Reach, Site, Step};
use crate::ir::{BodyKey, Call, Callee, ClassKey, Op};
use crate::syntax::shown;
use crate::world::{self, folded};
use crate::{Failure, Job, with_deep_stack};

impl Job {
    /// Of each function, method, class, file or built-in function with this name.
    pub fn why(&self, name: &str) -> Result<String, Failure> {
        with_deep_stack(|| {
            let world = world::load(&self.project).map_err(Failure::Program)?;
            let program = Program::infer(&world, self.options.inference, Default::default());
            why(&program, name.trim_start_matches('\\').trim_end_matches("()"))
                .map_err(|unknown| Failure::Program(Report::from(unknown)))
        })?
    }
}

/// The path to something, if it is kept.
type Answer = Option<Vec<Step>>;

fn why(program: &Program, wanted: &str) -> Result<String, Diagnostic> {
    let world = program.world;
    let functions =
        world.functions().map(|(id, _)| (world.qualified_name(id), vec![Reach::Body(BodyKey::Function(id))]));
    let classes = world.classes().map(|(id, class)| {
        (shown(&class.name).to_string(), vec![Reach::Instance(ClassKey::Declared(id)), Reach::ClassName(id)])
    });
    let mut known: Vec<(String, Vec<Reach>)> = functions.chain(classes).collect();
    let file = std::fs::canonicalize(wanted).unwrap_or_default();
    let files = world.files().filter(|(_, it)| it.path == file);
    known.extend(files.map(|(id, _)| (wanted.to_owned(), vec![Reach::Body(BodyKey::File(id))])));

    let is_exact = known.iter().any(|(name, _)| name.eq_ignore_ascii_case(wanted));
    let builtin = tine_builtins::function(&folded(wanted)).filter(|_| !is_exact);
    let is_meant = |name: &str| match is_exact || builtin.is_some() {
        true => name.eq_ignore_ascii_case(wanted),
        false => is_named(name, wanted),
    };
    let mut answers: Vec<(&str, Answer)> = builtin.iter().map(|it| (it.name, of_builtin(program, it))).collect();
    for (name, reaches) in known.iter().filter(|(name, _)| is_meant(name)) {
        let members = || {
            let prefix = format!("{name}::");
            known.iter().filter(move |(member, _)| member.starts_with(&prefix)).flat_map(|(_, reaches)| reaches)
        };
        let reached = reaches.iter().chain(members()).find(|&reach| program.reaches(reach.clone()));
        answers.push((name, reached.map(|reach| program.path_to(reach.clone()))));
    }
    if answers.is_empty() {
        let unknown = Diagnostic::error("unknown-name", format!("no function, class or file is named {wanted}"));
        let names = known.iter().map(|(name, _)| &**name).chain(tine_builtins::FUNCTIONS.iter().map(|it| it.name));
        return Err(unknown.suggest(wanted, names));
    }
    if answers.iter().any(|(_, answer)| answer.is_some()) {
        answers.retain(|(_, answer)| answer.is_some());
    }
    Ok(answers.into_iter().map(|(name, answer)| described(program, name, answer)).collect::<Vec<_>>().join("\n"))
}

fn of_builtin(program: &Program, builtin: &tine_builtins::Function) -> Answer {
    let is_call = |op: &Op| matches!(op, Op::Call(Call { callee: Callee::Builtin(it), .. }) if it.name == builtin.name);
    let call = program.bodies.iter().find_map(|(&body, analysis)| {
        analysis.reached_instructions().find(|(_, it)| is_call(&it.op)).map(|(_, it)| Site { body, span: it.span })
    });
    if let Some(site) = call {
        let mut path = program.path_to(Reach::Body(site.body));
        path.push(Step { site, remark: None });
        return Some(path);
    }
    let lookups =
        [(Reach::BuiltinName(builtin.name), "names it"), (Reach::AnyFunctionName, "may call anything by name")];
    let (lookup, remark) = lookups.into_iter().find(|(lookup, _)| program.reaches(lookup.clone()))?;
    let mut path = program.path_to(lookup);
    path.last_mut().into_iter().for_each(|last| last.remark = Some(remark));
    Some(path)
}

fn described(program: &Program, name: &str, answer: Answer) -> String {
    let Some(path) = answer else { return format!("{name} is left out: nothing that can run needs it\n") };
    if path.is_empty() {
        return format!("{name} is kept: it is an entry point, or the runtime needs it\n");
    }
    let mut text = format!("{name} is kept by\n");
    for Step { site, remark } in path {
        let remark = remark.map(|remark| format!(", which {remark}")).unwrap_or_default();
        let (place, title) = (program.place(site.span), program.title(site.body));
        writeln!(text, "  {place}, in {title}: {}{remark}", excerpt(program, site.span)).unwrap();
    }
    text
}
