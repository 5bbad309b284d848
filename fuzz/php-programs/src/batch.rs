//! Runs many programs as one file, with PHP and with Tine.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tine_bench_php::{Finished, Outcome, run};

use crate::tree::Node;

const DRIVER: &str = include_str!("driver.php");
/// The driver prints this before each program and after the last.
const SEPARATOR: &str = "\n#next\n";

const SETTINGS: [&str; 3] = ["-ddisplay_errors=stdout", "-dlog_errors=0", "-dzend.exception_ignore_args=1"];
const BUILD_LIMIT: Duration = Duration::from_secs(3600);
const RUN_LIMIT: Duration = Duration::from_secs(20);

pub struct Runner {
    pub php: PathBuf,
    pub tine: PathBuf,
    pub tine_flags: Vec<String>,
    /// Where the batch is written.
    pub file: PathBuf,
}

pub enum Verdict {
    Same,
    /// PHP itself does not compile it or does not finish it, mostly for want of memory.
    Dropped,
    /// The first lines that differ, and the source that they name.
    Different(String),
}

/// The text of a file that runs these programs, from the one whose number is its argument.
pub fn source(programs: &[&Node]) -> String {
    let calls: String = (0..programs.len()).map(|number| format!("{number} => main_{number}(), ")).collect();
    let mut source = DRIVER.replace("PROGRAMS", &calls).replace("COUNT", &programs.len().to_string());
    for (number, program) in programs.iter().enumerate() {
        source += "// program\n";
        let text =
            program.render().replace("_N", &format!("_{number}")).replace("NUMBER_OF_PROGRAM", &number.to_string());
        source.extend(text.lines().filter(|line| !line.trim().is_empty()).flat_map(|line| [line, "\n"]));
    }
    source + "run((int) ($argv[1] ?? 0));\n"
}

impl Runner {
    pub fn compare(&self, programs: &[Node]) -> Outcome<Vec<Verdict>> {
        let mut verdicts: Vec<Verdict> = programs.iter().map(|_| Verdict::Dropped).collect();
        let mut pending = vec![(0..programs.len()).collect::<Vec<_>>()];
        while let Some(mut members) = pending.pop() {
            if members.is_empty() {
                continue;
            }
            let source = source(&members.iter().map(|&index| &programs[index]).collect::<Vec<_>>());
            fs::write(&self.file, &source)?;
            let checked = self.run_php(members.len())?;
            if !checked.status.success() {
                let culprit = program_at_fault(&source, &String::from_utf8_lossy(&checked.stdout));
                members.remove(culprit.ok_or_else(|| format!("PHP cannot run {}", self.file.display()))?);
                pending.push(members);
                continue;
            }
            let expected = outputs(members.len(), |first| self.run_php(first))?;
            if expected.iter().any(Result::is_err) {
                pending.push(members.into_iter().zip(&expected).filter(|it| it.1.is_ok()).map(|it| it.0).collect());
                continue;
            }
            let built = self.run_tine(members.len(), BUILD_LIMIT)?;
            if !built.status.success() {
                match members.as_slice() {
                    &[only] => verdicts[only] = Verdict::Different(format!("It does not build:\n{}", built.stderr)),
                    _ => pending.extend(members.chunks(members.len().div_ceil(4)).map(<[_]>::to_vec)),
                }
                continue;
            }
            let actual = outputs(members.len(), |first| self.run_tine(first, RUN_LIMIT))?;
            for ((&index, expected), actual) in members.iter().zip(expected).zip(actual) {
                let (Ok(expected) | Err(expected), Ok(actual) | Err(actual)) = (expected, actual);
                verdicts[index] = judge(&source, &self.file, &expected, &actual);
            }
        }
        Ok(verdicts)
    }

    fn run_php(&self, first: usize) -> Outcome<Finished> {
        let mut php = Command::new(&self.php);
        php.args(["-n", "-dmemory_limit=16M"]).args(SETTINGS).arg(&self.file).arg(first.to_string());
        Ok(run(&mut php, RUN_LIMIT)?)
    }

    fn run_tine(&self, first: usize, limit: Duration) -> Outcome<Finished> {
        let mut tine = Command::new(&self.tine);
        tine.args(["run", "-dmemory_limit=256M"]).args(SETTINGS).args(&self.tine_flags).arg(&self.file);
        Ok(run(tine.args(["--", &first.to_string()]), limit)?)
    }
}

/// What each program prints; an error if it ends the process, which is then started again after it.
fn outputs(count: usize, run_from: impl Fn(usize) -> Outcome<Finished>) -> Outcome<Vec<Result<String, String>>> {
    let mut outputs = Vec::new();
    while outputs.len() < count {
        let Finished { stdout, stderr, status, .. } = run_from(outputs.len())?;
        let stdout: String = stdout.into_iter().map(char::from).collect();
        let mut parts: Vec<&str> = stdout.split(SEPARATOR).skip(1).collect();
        let last = parts.pop().unwrap_or_default();
        outputs.extend(parts.into_iter().map(|part| Ok(part.to_owned())));
        outputs.push(Err(format!("{last}[{status}] {}", stderr.trim().replace('\n', " "))));
    }
    outputs.truncate(count);
    Ok(outputs)
}

/// The line that a message of PHP, or a line printed by the driver, names.
fn line_named(output: &str) -> Option<usize> {
    output.rsplit_once(" on line ").map(|it| it.1).or(output.split_once(": ").map(|it| it.0))?.parse().ok()
}

fn program_at_fault(source: &str, messages: &str) -> Option<usize> {
    let line = messages.lines().rev().find_map(line_named)?;
    source.lines().take(line).filter(|line| *line == "// program").count().checked_sub(1)
}

fn judge(source: &str, file: &Path, expected: &str, actual: &str) -> Verdict {
    const SHOWN_COLUMNS: usize = 400;
    if expected == actual {
        return Verdict::Same;
    }
    let sides = [expected, actual].map(|output| output.split('\n').filter(|line| !line.is_empty()).collect::<Vec<_>>());
    let common = sides[0].iter().zip(&sides[1]).take_while(|(php, tine)| php == tine).count();
    let [php, tine] = sides.each_ref().map(|lines| lines.get(common).copied().unwrap_or_default());
    let row = sides[0][..common].iter().rev().find(|line| line.starts_with("row "));
    let mut named: Vec<usize> = [php, tine].into_iter().filter_map(line_named).collect();
    named.dedup();
    let code =
        named.iter().filter_map(|&line| Some(format!("{line:4}| {}", source.lines().nth(line.checked_sub(1)?)?)));
    let lines =
        [format!("php:  {php}"), format!("tine: {tine}")].into_iter().chain(row.map(|it| it.to_string())).chain(code);
    let tidy =
        |line: String| line.replace(&format!(" in {}", file.display()), "").chars().take(SHOWN_COLUMNS).collect();
    Verdict::Different(lines.map(tidy).collect::<Vec<String>>().join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_is_shown_with_its_source_line() {
        let judged = |actual| judge("<?php\nf();\n", Path::new("a.php"), "1: 1\n2: 'a'\n", actual);
        assert!(matches!(judged("1: 1\n2: 'a'\n"), Verdict::Same));
        assert!(
            matches!(judged("1: 1\n2: 0\n"), Verdict::Different(it) if it == "php:  2: 'a'\ntine: 2: 0\n   2| f();")
        );
    }
}
