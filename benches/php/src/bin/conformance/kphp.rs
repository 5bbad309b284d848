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
            Self::OutOfScope => "excluded, out of scope",
            Self::PhpFails => "excluded, PHP gives no result",
            Self::Network => "excluded, uses the network",
        })
    }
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
        let judged = count(Verdict::Same) + count(Verdict::Refused) + count(Verdict::Different);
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
        let expected = match self.expected(test)? {
            Ok(expected) => expected,
            Err(reason) => return Ok((Verdict::PhpFails, reason)),
        };
        let folder = test.program.parent().unwrap_or(&test.program);
        let mut tine = Command::new(self.tine);
        tine.args(["run", "--kphp", "-I"]).arg(folder).arg("-I").arg(self.includes);
        for line in source.lines().take_while(|line| !line.contains("<?")) {
            if let Some(root) = line.strip_prefix("KPHP_COMPOSER_ROOT=") {
                tine.arg("--composer-root").arg(root.replace("{dir}", &folder.to_string_lossy()));
            }
        }
        let ours = self.execute(tine.args(&self.arguments.tools.tine_flags), test)?;
        write_if_changed(&test.program.with_extension("tine-out"), &ours.stdout)?;
        write_if_changed(&test.program.with_extension("tine-err"), ours.stderr.as_bytes())?;
        Ok(if ours.status.success() && ours.stdout == expected {
            (Verdict::Same, String::new())
        } else if let Some((_, rest)) = ours.stderr.split_once("[out-of-scope]: ") {
            (Verdict::OutOfScope, rest.lines().next().unwrap_or_default().into())
        } else if ours.status.success() {
            (Verdict::Different, verdict::first_difference(&expected, &ours.stdout).unwrap_or_default())
        } else {
            (Verdict::Refused, failure(&ours))
        })
    }

    /// What PHP prints, or why that is of no use. It is kept for later runs.
    fn expected(&self, test: &Test) -> Outcome<Result<Vec<u8>, String>> {
        let [printed, failed] = ["php-out", "php-failure"].map(|extension| test.program.with_extension(extension));
        let changed = |path: &Path| fs::metadata(path).and_then(|it| it.modified()).ok();
        if changed(&printed).max(changed(&failed)) < changed(&test.program) {
            let folder = test.program.parent().unwrap_or(&test.program);
            let include_path = format!("-dinclude_path={}:{}", folder.display(), self.includes.display());
            let mut php = Command::new(&self.arguments.tools.php);
            // The polyfills declare their own `array_find`.
            php.args([&include_path, "-dmemory_limit=3072M", "-ddisable_functions=array_find"]);
            php.env("KPHP_TESTS_POLYFILLS_REPO", self.polyfills);
            _ = fs::remove_file(&failed);
            match self.execute(&mut php, test)? {
                php if php.status.success() => fs::write(&printed, php.stdout)?,
                php => fs::write(&failed, failure(&php))?,
            }
        }
        Ok(if failed.is_file() { Err(fs::read_to_string(failed)?) } else { Ok(fs::read(printed)?) })
    }

    /// In an empty folder.
    fn execute(&self, command: &mut Command, test: &Test) -> Outcome<Finished> {
        let folder = test.program.with_extension("cwd");
        _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder)?;
        command.args(SETTINGS.iter().flat_map(|setting| ["-d", setting])).arg(&test.program);
        Ok(run(command.current_dir(folder), Duration::from_secs(self.arguments.timeout))?)
    }
}

fn failure(run: &Finished) -> String {
    let is_error = |line: &&str| ["error", "Fatal error", "Parse error"].iter().any(|start| line.starts_with(start));
    run.stderr.lines().find(is_error).map_or_else(|| run.status.to_string(), String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_files_tagged_ok_are_tests() {
        let counts = |text: &str| is_test(Path::new("a.php"), text.as_bytes());
        assert!(counts("@ok\r\n<?php") && counts("@benchmark ok\n"));
        assert!(!counts("@ok kphp_should_fail\n") && !counts("@token\n") && !counts("<?php // ok\n"));
    }
}
