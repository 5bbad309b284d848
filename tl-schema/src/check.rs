//! The whole of `tine tl check`: load, lint, compare, and drop what the user allows.

use foldhash::HashMap;
use memchr::memmem;
use tine_diagnostics::{Diagnostic, Report, Severity, SourceId, Sources, Span, near_miss};

use crate::rules::{NO_OLD_SCHEMA, UNKNOWN_RULE};
use crate::{Category, Dialect, Inputs, RULES, Rule, Schema, compare, lint};

#[derive(Clone, Debug, Default)]
pub struct Check {
    /// Inferred if `None`.
    pub dialect: Option<Dialect>,
    /// Rules to keep quiet about. Those of [`Category::Invalid`] are always reported.
    pub allow: Vec<Rule>,
    /// Rules whose warnings become errors.
    pub deny: Vec<Rule>,
}

pub struct Checked {
    /// `None` if the schema is invalid.
    pub schema: Option<Schema>,
    pub report: Report,
}

impl Check {
    /// Checks a schema, and its compatibility with each of the `old` ones.
    pub fn run(&self, inputs: Inputs, old: impl IntoIterator<Item = Inputs>) -> Checked {
        let (partial, mut report) = inputs.load_leniently(self.dialect, None);
        let is_valid = !report.has_errors();
        let mut unknown_rules = Vec::new();
        let allowances = Allowances::read(&report.sources, &mut unknown_rules);
        let keep = |diagnostics: &mut Vec<Diagnostic>, sources: &Sources| {
            diagnostics.retain(|diagnostic| !self.allows(diagnostic) && !allowances.allow(diagnostic, sources));
        };
        report.diagnostics.extend(partial.iter().flat_map(lint::lint).chain(unknown_rules));
        keep(&mut report.diagnostics, &report.sources);
        // Errors about the input as a whole stay last.
        report.diagnostics.sort_by_key(|diagnostic| (diagnostic.span().is_none(), diagnostic.span()));

        let schema = partial.filter(|_| is_valid);
        for (new, old) in schema.iter().cycle().zip(old) {
            let mut found = self.compare(old, new);
            keep(&mut found.diagnostics, &found.sources);
            report.append(found);
        }
        for diagnostic in report.diagnostics.iter_mut().filter(|found| self.deny.iter().any(|r| r.code == found.code)) {
            diagnostic.severity = Severity::Error;
        }
        Checked { schema, report }
    }

    fn compare(&self, old: Inputs, new: &Schema) -> Report {
        if old.is_empty() {
            let error = NO_OLD_SCHEMA.report("the old schema has no files, so nothing was compared");
            return error
                .help("if they moved, pass `--against REVISION:OLD/PATH`; if they are new, allow this rule")
                .into();
        }
        match old.load_leniently(self.dialect, new.dialect_is_certain.then_some(new.dialect)) {
            (Some(old), errors) if !errors.has_errors() => compare(&old, new),
            (_, mut errors) => {
                errors.diagnostics.iter_mut().for_each(|error| error.notes.push("this is the old schema".into()));
                errors
            }
        }
    }

    fn allows(&self, diagnostic: &Diagnostic) -> bool {
        self.allow.iter().any(|rule| rule.code == diagnostic.code && rule.category != Category::Invalid)
    }
}

impl Rule {
    /// The rule that `--allow` or `tine:allow` names.
    pub fn allowable(code: &str) -> Result<Rule, String> {
        match Rule::named(code) {
            Some(rule) if rule.category != Category::Invalid => Ok(rule),
            Some(_) => Err(format!("`{code}` makes a schema invalid, so its level cannot be changed")),
            None => Err(match near_miss(code, RULES.iter().map(|rule| rule.code)) {
                Some(near) => format!("there is no rule `{code}`; did you mean `{near}`?"),
                None => format!("there is no rule `{code}`"),
            }),
        }
    }
}

/// The rules that comments allow, by source and line.
struct Allowances(HashMap<(SourceId, usize), Vec<Rule>>);

impl Allowances {
    fn read(sources: &Sources, unknown: &mut Vec<Diagnostic>) -> Self {
        const ALLOW: &str = "tine:allow";
        let mut lines: HashMap<_, Vec<Rule>> = HashMap::default();
        for (id, source) in sources.iter() {
            let text = source.text();
            let find = |marker: &'static str| memmem::find_iter(text.as_bytes(), marker);
            let mut marked: Vec<_> = find(ALLOW).chain(find("tlgen:nolint")).map(|at| source.line(at)).collect();
            marked.sort_unstable();
            marked.dedup();
            // A comment on a line of its own speaks of the next line that has code.
            let mut target = 0;
            for line in marked {
                let bytes = source.line_range(line);
                let Some((_, comment)) = text[bytes.clone()].split_once("//") else { continue };
                if target < line {
                    let is_comment = |line: &&str| line.trim_start().starts_with("//");
                    target = line + text[bytes.start..].lines().take_while(is_comment).count();
                }
                let rules = lines.entry((id, target)).or_default();
                if comment.contains("tlgen:nolint") {
                    rules.extend(RULES.iter().filter(|rule| rule.category == Category::Lint));
                }
                let Some((_, rest)) = comment.split_once(ALLOW) else { continue };
                let span = Span::new(id, bytes.end - rest.len() - ALLOW.len()..bytes.end - rest.len());
                let Some((codes, _)) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')) else {
                    unknown.push(UNKNOWN_RULE.at(span, "this names no rule").help("write `tine:allow(rule, rule)`"));
                    continue;
                };
                for code in codes.split(',') {
                    match Rule::allowable(code.trim()) {
                        Ok(rule) if rules.contains(&rule) => {}
                        Ok(rule) => rules.push(rule),
                        Err(message) => unknown.push(UNKNOWN_RULE.at(span, message)),
                    }
                }
            }
        }
        Self(lines)
    }

    fn allow(&self, diagnostic: &Diagnostic, sources: &Sources) -> bool {
        let Some(span) = diagnostic.span().filter(|_| !self.0.is_empty()) else { return false };
        let rules = self.0.get(&(span.source, sources[span.source].line(span.start as usize)));
        rules.is_some_and(|rules| rules.iter().any(|rule| rule.code == diagnostic.code))
    }
}
