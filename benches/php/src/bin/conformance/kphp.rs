//! KPHP's test format: a PHP file whose first line has its tags, such as `@ok`, and whose next lines may set
//! `KPHP_` variables. As in KPHP's tester, both sides must exit with 0 and print the same, and warnings do not count.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fmt, fs};

use tine_bench_php::{Finished, Outcome, run};

use crate::{Arguments, Test, verdict, write_if_changed};

const SETTINGS: [&str; 3] = ["display_errors=stderr", "log_errors=0", "error_reporting=-1"];

/// What KPHP's tester has and PHP 8 lacks. `rpc_get` is VK's extension's, for an id that is no query.
const MISSING_FUNCTIONS: &str = "<?php if (PHP_MAJOR_VERSION > 7) {
    function is_real($value) { return is_float($value); }
    function get_magic_quotes_gpc() { return false; }
    function rpc_get($id) { return false; }
}";

/// A test with one of these may reach other hosts, or needs a server that KPHP's tester starts.
const NETWORK_SIGNS: [&str; 5] =
    ["tcp_server:", "= curl_init(", "curl_multi_init(", "gethostbynamel", "new_rpc_connection("];

/// A `.phpt` file is plain PHP there, and always counts.
pub fn is_test(name: &Path, text: &[u8]) -> bool {
    let first = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let tags = Vec::from_iter(first.strip_prefix(b"@").unwrap_or_default().split(u8::is_ascii_whitespace));
    match name.extension() {
        Some(extension) if extension == "php" => {
            tags.contains(&&b"ok"[..]) && !tags.iter().any(|tag| tag.starts_with(b"kphp_"))
        }
        extension => extension.is_some_and(|extension| extension == "phpt"),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Same,
    Refused,
    Different,
    /// Code under `#ifndef KPHP` makes PHP imitate KPHP. Without that code PHP prints what Tine prints.
    ExpectsKphp,
    /// Only the older PHP passes it. Tine stops, as the newer one does.
    NeedsOlderPhp,
    OutOfScope,
    PhpFails,
    Network,
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Same => "same",
            Self::Refused => "refused",
            Self::Different => "different",
            Self::ExpectsKphp => "as PHP, but the test expects KPHP to differ from PHP",
            Self::NeedsOlderPhp => "stops as PHP 8 does",
            Self::OutOfScope => "excluded, out of scope",
            Self::PhpFails => "excluded, PHP gives no result",
            Self::Network => "excluded, uses the network",
        })
    }
}

/// A run of PHP.
struct Reference {
    stdout: Vec<u8>,
    failure: Option<String>,
}

pub struct Suite<'a> {
    pub arguments: &'a Arguments,
    pub tine: &'a Path,
    pub polyfills: &'a Path,
    /// `tests/php_include`
    pub includes: &'a Path,
}

impl Suite<'_> {
    /// Returns whether none is different.
    pub fn run(&self, tests: &[Test]) -> Outcome<bool> {
        let mut counts = BTreeMap::new();
        for verdict in self.arguments.each(tests, |test| self.verdict(test))? {
            *counts.entry(verdict).or_insert(0) += 1;
        }
        let count = |verdict| counts.get(&verdict).copied().unwrap_or(0);
        let judged = counts.range(..Verdict::OutOfScope).map(|(_, count)| count).sum::<u32>();
        let share = 100.0 * f64::from(count(Verdict::Same)) / f64::from(judged.max(1));
        println!("{} tests, of which {judged} are judged and {share:.1}% of those the same:", tests.len());
        counts.iter().for_each(|(verdict, count)| println!("{count:6} {verdict}"));
        Ok(count(Verdict::Different) == 0)
    }

    fn verdict(&self, test: &Test) -> Outcome<Verdict> {
        let passed = test.program.with_extension("passed");
        if self.arguments.resume && passed.is_file() {
            return Ok(Verdict::Same);
        }
        let (verdict, reason) = self.compare(test)?;
        if verdict == Verdict::Same {
            fs::write(passed, "")?;
        } else {
            _ = fs::remove_file(passed);
            println!("{verdict}: {}: {reason}", test.name);
        }
        Ok(verdict)
    }

    fn compare(&self, test: &Test) -> Outcome<(Verdict, String)> {
        let source = String::from_utf8_lossy(&fs::read(&test.program)?).into_owned();
        if let Some(sign) = NETWORK_SIGNS.iter().find(|sign| source.contains(**sign)) {
            return Ok((Verdict::Network, sign.trim_matches(|it: char| !it.is_alphabetic()).into()));
        }
        let folder = test.program.parent().unwrap_or(&test.program);
        let mut tine = Command::new(self.tine);
        tine.args(["run", "--kphp", "-I"]).arg(folder).arg("-I").arg(self.includes);
        for line in source.lines().take_while(|line| !line.contains("<?")) {
            if let Some(root) = line.strip_prefix("KPHP_COMPOSER_ROOT=") {
                tine.arg("--composer-root").arg(root.replace("{dir}", &folder.to_string_lossy()));
            }
        }
        let ours = self.execute(tine.args(&self.arguments.tools.tine_flags), &test.program)?;
        write_if_changed(&test.program.with_extension("tine-out"), &ours.stdout)?;
        write_if_changed(&test.program.with_extension("tine-err"), ours.stderr.as_bytes())?;
        self.judge(test, &ours)
    }

    fn judge(&self, test: &Test, ours: &Finished) -> Outcome<(Verdict, String)> {
        let agrees = |php: &Reference| php.failure.is_none() && ours.status.success() && php.stdout == ours.stdout;
        let php = self.reference(&self.arguments.tools.php, &test.program, "php")?;
        if agrees(&php) {
            return Ok((Verdict::Same, String::new()));
        }
        if let Some((_, rest)) = ours.stderr.split_once("[out-of-scope]: ") {
            return Ok((Verdict::OutOfScope, rest.lines().next().unwrap_or_default().into()));
        }
        let older =
            self.arguments.older_php.as_ref().map(|php| self.reference(php, &test.program, "older")).transpose()?;
        let older = older.filter(|older| older.failure.is_none());
        if older.as_ref().is_some_and(agrees) {
            return Ok((Verdict::Same, String::new()));
        }
        let expected = match (&php.failure, &older) {
            (None, _) => &php.stdout,
            (Some(reason), None) => return Ok((Verdict::PhpFails, reason.clone())),
            (Some(reason), _)
                if !ours.status.success() && (php.stdout == ours.stdout || verdict::build_error(ours).is_some()) =>
            {
                return Ok((Verdict::NeedsOlderPhp, reason.clone()));
            }
            (Some(_), Some(older)) => &older.stdout,
        };
        let unguarded = test.program.with_extension("unguarded");
        write_if_changed(&unguarded, &without_guarded_code(&fs::read(&test.program)?))?;
        let plain = self.reference(&self.arguments.tools.php, &unguarded, "unguarded")?;
        let reason = if ours.status.success() {
            verdict::first_difference(expected, &ours.stdout).unwrap_or_default()
        } else {
            failure(ours)
        };
        let cause = |failure: &str| failure.rsplit_once(" in /").map(|(cause, _)| cause.to_owned());
        let ends_alike =
            plain.failure.map_or(ours.status.success(), |it| cause(&it).is_some() && cause(&it) == cause(&reason));
        let lacks_function = reason.contains("undefined function");
        Ok(match (ends_alike && !lacks_function && plain.stdout == ours.stdout, ours.status.success()) {
            (true, _) => (Verdict::ExpectsKphp, reason),
            (false, true) => (Verdict::Different, reason),
            (false, false) => (Verdict::Refused, reason),
        })
    }

    /// It is kept for later runs, in files whose extensions start with `name`.
    fn reference(&self, php: &Path, program: &Path, name: &str) -> Outcome<Reference> {
        let [printed, failed] = ["out", "failure"].map(|kind| program.with_extension(format!("{name}-{kind}")));
        let changed = |path: &Path| fs::metadata(path).and_then(|it| it.modified()).ok();
        if changed(&printed) < changed(program) {
            let folder = program.parent().unwrap_or(program);
            let include_path = format!("-dinclude_path={}:{}", folder.display(), self.includes.display());
            let mut php = Command::new(php);
            let missing = program.with_file_name("missing_functions.inc");
            write_if_changed(&missing, MISSING_FUNCTIONS.as_bytes())?;
            php.arg(format!("-dauto_prepend_file={}", missing.display()));
            // The polyfills declare their own `array_find`.
            php.args([&include_path, "-dmemory_limit=3072M", "-ddisable_functions=array_find"]);
            let finished = self.execute(&mut php, program)?;
            _ = fs::remove_file(&failed);
            if !finished.status.success() {
                fs::write(&failed, failure(&finished))?;
            }
            fs::write(&printed, finished.stdout)?;
        }
        Ok(Reference { stdout: fs::read(printed)?, failure: fs::read_to_string(failed).ok() })
    }

    /// In an empty folder.
    fn execute(&self, command: &mut Command, program: &Path) -> Outcome<Finished> {
        let folder = program.with_extension("cwd");
        _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder)?;
        command.args(SETTINGS.iter().flat_map(|setting| ["-d", setting])).arg(program);
        command.env("KPHP_TESTS_POLYFILLS_REPO", self.polyfills);
        Ok(run(command.current_dir(folder), Duration::from_secs(self.arguments.timeout))?)
    }
}

/// The code that Tine compiles, on the same lines.
fn without_guarded_code(mut source: &[u8]) -> Vec<u8> {
    let find = |text: &[u8], word: &str| text.windows(word.len()).position(|window| window == word.as_bytes());
    let mut kept = Vec::new();
    while let Some(start) = find(source, "#ifndef KPHP")
        && let Some(length) = find(&source[start..], "#endif")
    {
        kept.extend(&source[..start]);
        kept.extend(source[start..start + length].iter().filter(|&&byte| byte == b'\n'));
        source = &source[start + length..];
    }
    [&kept, source].concat()
}

fn failure(run: &Finished) -> String {
    let is_error = |line: &&str| ["error", "Fatal error", "Parse error"].iter().any(|start| line.starts_with(start));
    run.stderr.lines().find(is_error).map_or_else(|| run.status.to_string(), String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn guarded_code_is_left_out() {
        assert_eq!(without_guarded_code(b"a\n#ifndef KPHP\nb\n#endif\nc"), b"a\n\n\n#endif\nc");
    }

    #[test]
    fn only_files_tagged_ok_are_tests() {
        let counts = |text: &str| is_test(Path::new("a.php"), text.as_bytes());
        assert!(counts("@ok\r\n<?php") && counts("@benchmark ok\n"));
        assert!(!counts("@ok kphp_should_fail\n") && !counts("@token\n") && !counts("<?php // ok\n"));
    }
}
