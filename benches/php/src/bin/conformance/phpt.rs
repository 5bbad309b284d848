//! PHP's own test format: sections such as `--FILE--` and `--EXPECTF--`.

use std::collections::HashMap;

use regex_lite::Regex;

pub struct Phpt(HashMap<String, Vec<u8>>);

impl Phpt {
    pub fn parse(text: &[u8]) -> Self {
        let mut sections = HashMap::<String, Vec<u8>>::new();
        let mut current = String::new();
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            match line.trim_ascii_end().strip_prefix(b"--").and_then(|rest| rest.strip_suffix(b"--")) {
                Some(name)
                    if !name.is_empty() && name.iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_') =>
                {
                    current = String::from_utf8_lossy(name).into_owned();
                    sections.entry(current.clone()).or_default();
                }
                _ => sections.entry(current.clone()).or_default().extend(line),
            }
        }
        Self(sections)
    }

    pub fn program(&self) -> Option<&[u8]> {
        self.0.get("FILE").map(Vec::as_slice)
    }

    /// As `NAME=VALUE`.
    pub fn settings(&self) -> Vec<String> {
        let lines = self.text("INI").unwrap_or_default();
        lines
            .lines()
            .filter_map(|line| line.split_once('='))
            .map(|(name, value)| format!("{}={}", name.trim(), value.trim()))
            .collect()
    }

    pub fn expects(&self, output: &[u8]) -> bool {
        let output = normalised(output);
        match self.text("EXPECTF").map(|format| pattern(&format)).or_else(|| self.text("EXPECTREGEX")) {
            Some(pattern) => Regex::new(&format!("(?s)^(?:{pattern})$")).is_ok_and(|pattern| pattern.is_match(&output)),
            None => self.text("EXPECT") == Some(output),
        }
    }

    fn text(&self, section: &str) -> Option<String> {
        self.0.get(section).map(|bytes| normalised(bytes))
    }
}

fn normalised(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.trim_ascii()).replace("\r\n", "\n")
}

const PLACEHOLDERS: [(&str, &str); 12] = [
    ("%e", "/"),
    ("%s", r"[^\r\n]+"),
    ("%S", r"[^\r\n]*"),
    ("%a", ".+"),
    ("%A", ".*"),
    ("%w", r"\s*"),
    ("%i", r"[+-]?\d+"),
    ("%d", r"\d+"),
    ("%x", "[0-9a-fA-F]+"),
    ("%f", r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[Ee][+-]?\d+)?"),
    ("%c", "."),
    ("%0", r"\x00"),
];

/// What is between a pair of `%r` is a regular expression already.
fn pattern(format: &str) -> String {
    let literal = |text| PLACEHOLDERS.iter().fold(regex_lite::escape(text), |text, (from, to)| text.replace(from, to));
    format
        .split("%r")
        .enumerate()
        .map(|(index, part)| if index % 2 == 0 { literal(part) } else { format!("(?:{part})") })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_sections_and_matches_placeholders() {
        let test = Phpt::parse(b"--TEST--\nx\n--INI--\na = 1\n--FILE--\n<?php\n--EXPECTF--\r\n(%d) in %s %ra|b%r\n");
        assert_eq!(test.program(), Some(&b"<?php\n"[..]));
        assert_eq!(test.settings(), ["a=1"]);
        assert!(test.expects(b"(12) in /t.php b\n"));
        assert!(!test.expects(b"(x) in /t.php b"));
        assert!(!test.expects(b"(12) in /t\n.php b"));
    }
}
