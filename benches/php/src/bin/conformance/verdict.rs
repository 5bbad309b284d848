//! Judges our run of a test against PHP's.

use tine_bench_php::Finished;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// PHP does not print what the test expects, so the test is not counted.
    PhpFails,
    Same,
    /// We stopped with an error, at build time or after printing only what PHP prints.
    Refused,
    Different,
}

pub const FATAL_STATUS: i32 = 255;
const FATAL: &str = "\nFatal error: ";

/// With the reason.
pub fn judge(php: &Finished, ours: &Finished) -> (Verdict, String) {
    if (php.status, &php.stdout) == (ours.status, &ours.stdout) {
        return (Verdict::Same, String::new());
    }
    let (expected, found) = (String::from_utf8_lossy(&php.stdout), String::from_utf8_lossy(&ours.stdout));
    if let Some(error) = build_error(ours) {
        return (Verdict::Refused, error.to_owned());
    }
    // Where PHP stops too, with another message, the results differ.
    if ours.status.code() == Some(FATAL_STATUS)
        && let Some((before, error)) = found.rsplit_once(FATAL)
        && expected.strip_prefix(before).is_some_and(|rest| !rest.starts_with(FATAL))
    {
        return (Verdict::Refused, error.lines().next().unwrap_or_default().to_owned());
    }
    let reason = match first_difference(&php.stdout, &ours.stdout) {
        Some(difference) => format!("{difference} ({})", ours.status),
        None => format!("PHP ends with {}, Tine with {}", php.status, ours.status),
    };
    (Verdict::Different, reason)
}

pub fn first_difference(php: &[u8], ours: &[u8]) -> Option<String> {
    let lines = |text| <[u8]>::split(text, |&byte| byte == b'\n').chain([&b"(the end)"[..]]);
    let (expected, found) = lines(php).zip(lines(ours)).find(|(left, right)| left != right)?;
    Some(format!("PHP prints {:?}, Tine {:?}", String::from_utf8_lossy(expected), String::from_utf8_lossy(found)))
}

pub fn build_error(ours: &Finished) -> Option<&str> {
    ours.stderr
        .lines()
        .find(|line| line.starts_with("error"))
        .filter(|_| ours.status.code() == Some(1) && ours.stdout.is_empty())
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;
    use std::process::ExitStatus;

    use super::*;

    fn ran(code: i32, stdout: &str, stderr: &str) -> Finished {
        Finished {
            memory: 0,
            status: ExitStatus::from_raw(code << 8),
            stdout: stdout.into(),
            stderr: stderr.into(),
            cpu: Default::default(),
        }
    }

    #[test]
    fn only_a_loud_stop_is_a_refusal() {
        let php = ran(0, "a\nb\n", "");
        let verdict = |ours| judge(&php, &ours).0;
        assert_eq!(verdict(ran(0, "a\nb\n", "")), Verdict::Same);
        assert_eq!(verdict(ran(1, "", "error[unsupported]: eval")), Verdict::Refused);
        assert_eq!(verdict(ran(255, "a\n\nFatal error: no", "")), Verdict::Refused);
        assert_eq!(verdict(ran(255, "x\n\nFatal error: no", "")), Verdict::Different);
        assert_eq!(verdict(ran(3, "a\nb\n", "")), Verdict::Different);
        assert_eq!(verdict(ran(0, "a\n", "")), Verdict::Different);
        assert_eq!(
            judge(&ran(255, "\nFatal error: one", ""), &ran(255, "\nFatal error: two", "")).0,
            Verdict::Different
        );
    }
}
