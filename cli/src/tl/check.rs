//! `tine tl check`

use std::path::Path;
use std::process::ExitCode;

use tine_diagnostics::{Format, Report, Severity};
use tine_tl_schema::{Category, Check, Checked, Inputs, Rule};

use super::{SchemaArguments, print_message, print_output, revision};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    schema: SchemaArguments,
    /// Check compatibility with an old schema: a file, a folder, a git revision or REVISION:PATH (repeatable)
    #[arg(long, value_name = "OLD")]
    against: Vec<String>,
    /// human (to stderr), or json, github or sarif (to stdout)
    #[arg(long, default_value = "human")]
    format: Format,
    /// Keep quiet about a rule (repeatable, or separated by commas)
    #[arg(short = 'A', long, value_name = "RULE", value_delimiter = ',', value_parser = Rule::allowable)]
    allow: Vec<Rule>,
    /// Make a rule's warnings errors (repeatable, or separated by commas)
    #[arg(short = 'D', long, value_name = "RULE", value_delimiter = ',', value_parser = Rule::allowable)]
    deny: Vec<Rule>,
    /// Fail on any warning
    #[arg(short = 'W', long)]
    deny_warnings: bool,
}

impl Arguments {
    pub fn run(self) -> Result<ExitCode, Report> {
        let old = self.old_schemas();
        let check = Check { dialect: self.schema.dialect, allow: self.allow, deny: self.deny };
        let checked = check.run(Inputs::from_paths(&self.schema.files), old);
        let report = &checked.report;
        match self.format {
            Format::Human => print_message(&(report.render(self.format.colored_for_stderr()) + &summary(&checked))),
            format => print_output(report.render(format).as_bytes())?,
        }
        let failed = report.has_errors() || self.deny_warnings && !report.diagnostics.is_empty();
        // The process is about to end, and freeing a large schema piece by piece is a good part of its time.
        std::mem::forget(checked);
        Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    /// One schema for each revision, and the paths on disk are part of each. Without revisions, those paths alone.
    fn old_schemas(&self) -> Vec<Inputs> {
        let (on_disk, in_git): (Vec<_>, Vec<_>) = self.against.iter().map(String::as_str).partition(|old| {
            let path = Path::new(old);
            // A mistyped file name should get "cannot read", not "unknown revision".
            path.exists() || !old.contains(':') && path.extension().is_some_and(|end| end == "tl" || end == "tlo")
        });
        if in_git.is_empty() {
            return (!on_disk.is_empty()).then(|| Inputs::from_paths(&on_disk)).into_iter().collect();
        }
        let is_given = |file: &Path| on_disk.iter().any(|given| Path::new(given) == file);
        let files: Vec<_> =
            self.schema.files.iter().map(|file| file.as_path()).filter(|file| !is_given(file)).collect();
        let with_disk = |old: revision::Old| {
            let mut inputs = Inputs::from_paths(&on_disk);
            old.add_to(&mut inputs, &files);
            inputs
        };
        revision::group(&in_git).into_iter().map(with_disk).collect()
    }
}

fn summary(Checked { schema, report }: &Checked) -> String {
    let count = |count: usize, what: &str| format!("{count} {what}{}", if count == 1 { "" } else { "s" });
    let mut errors = count(report.count(Severity::Error), "error");
    let rules = report.diagnostics.iter().filter_map(|diagnostic| Rule::named(diagnostic.code));
    if let breaks @ 1.. = rules.filter(|rule| rule.category == Category::WireBreak).count() {
        errors += &format!(" ({})", count(breaks, "wire break"));
    }
    let warnings = count(report.count(Severity::Warning), "warning");
    let Some(schema) = schema else { return format!("{errors}, {warnings}\n") };
    let declared = schema.combinators().filter(|(_, combinator)| !combinator.built_in).count();
    let functions = schema.functions().count();
    let (constructors, functions) = (count(declared - functions, "constructor"), count(functions, "function"));
    let dialect = if schema.dialect_is_certain() { format!(" ({})", schema.dialect()) } else { String::new() };
    format!("checked {constructors} and {functions}{dialect}: {errors}, {warnings}\n")
}
