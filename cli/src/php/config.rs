//! `tine.toml`: options that are kept with the program.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use tine_compiler::Job;
use tine_diagnostics::{Diagnostic, Report, Sources, Span};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const FILE_NAME: &str = "tine.toml";
const KEYS: [&str; 11] = [
    "embed",
    "substitute",
    "defer-unsupported",
    "tl",
    "include-dir",
    "composer-root",
    "kphp",
    "server",
    "deny-warnings",
    "inference",
    "ini",
];

type Value<'t> = Spanned<DeValue<'t>>;
type Parsed<T> = Result<T, Box<(Diagnostic, Range<usize>)>>;

/// From the nearest `tine.toml` beside `entry` or above it; without one, the defaults.
pub fn load(entry: &Path) -> Result<Job, Report> {
    let entry = entry.canonicalize().unwrap_or_default();
    entry.parent().map_or_else(|| Ok(Job::default()), load_nearest)
}

/// From the `tine.toml` in the absolute `folder`, or else the nearest above it.
pub fn load_nearest(folder: &Path) -> Result<Job, Report> {
    let Some(folder) = folder.ancestors().find(|folder| folder.join(FILE_NAME).is_file()) else {
        return Ok(Job::default());
    };
    let path = folder.join(FILE_NAME);
    let text = fs::read_to_string(&path)
        .map_err(|cause| Diagnostic::error("config", format!("cannot read {}: {cause}", path.display())))?;
    parse(&text, folder).map_err(|problem| {
        let (mut sources, (diagnostic, range)) = (Sources::default(), *problem);
        let source = sources.add(path.to_string_lossy(), text.as_str());
        Report { sources, diagnostics: vec![diagnostic.at(Span::new(source, range))] }
    })
}

fn parse(text: &str, folder: &Path) -> Parsed<Job> {
    let table = DeTable::parse(text).or_else(|cause| wrong(cause.message(), cause.span().unwrap_or_default()))?;
    let mut job = Job::default();
    for (key, value) in table.get_ref() {
        match &**key.get_ref() {
            "tl" => job.project.schemas = paths(value, folder)?,
            "include-dir" => job.project.include_folders = paths(value, folder)?,
            "composer-root" => job.project.composer_root = Some(path(value, folder)?),
            "embed" => job.project.embedded = paths(value, folder)?,
            "substitute" => job.project.substitutes = paths(value, folder)?,
            "defer-unsupported" => job.options.defers_unsupported = flag(value)?,
            "server" => job.project.server = flag(value)?,
            "kphp" => job.project.kphp = flag(value)?,
            "deny-warnings" => job.warnings_fail = flag(value)?,
            "inference" => job.options.inference = flag(value)?,
            "ini" if value.get_ref().is_table() => add_settings("", value, &mut job.options.settings)?,
            "ini" => return wrong("expected a table of settings", value.span()),
            other => {
                let error = Diagnostic::error("config", format!("unknown option `{other}`"));
                return Err(Box::new((
                    error.note(format!("the options are {}", KEYS.join(", "))).suggest(other, KEYS),
                    key.span(),
                )));
            }
        }
    }
    Ok(job)
}

fn wrong<T>(message: &str, range: Range<usize>) -> Parsed<T> {
    Err(Box::new((Diagnostic::error("config", message), range)))
}

fn flag(value: &Value) -> Parsed<bool> {
    value.get_ref().as_bool().map_or_else(|| wrong("expected true or false", value.span()), Ok)
}

fn path(value: &Value, folder: &Path) -> Parsed<PathBuf> {
    value
        .get_ref()
        .as_str()
        .map_or_else(|| wrong("expected a path in quotes", value.span()), |path| Ok(folder.join(path)))
}

fn paths(value: &Value, folder: &Path) -> Parsed<Vec<PathBuf>> {
    let all = value.get_ref().as_array().map_or(std::slice::from_ref(value), |array| array);
    all.iter().map(|value| path(value, folder)).collect()
}

/// To TOML a name such as `date.timezone` is a nested table.
fn add_settings(name: &str, value: &Value, settings: &mut Vec<(String, String)>) -> Parsed<()> {
    let text = match value.get_ref() {
        DeValue::Table(table) => {
            let full = |key: &str| if name.is_empty() { key.to_owned() } else { format!("{name}.{key}") };
            return table.iter().try_for_each(|(key, value)| add_settings(&full(key.get_ref()), value, settings));
        }
        DeValue::String(text) => text.to_string(),
        DeValue::Integer(number) => number.to_string(),
        DeValue::Float(number) => number.to_string(),
        DeValue::Boolean(on) => if *on { "1" } else { "" }.to_owned(),
        _ => return wrong("expected a string, a number, true or false", value.span()),
    };
    settings.push((name.to_owned(), text));
    Ok(())
}
