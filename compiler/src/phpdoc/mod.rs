//! PHPDoc: the tags of a comment, and the types in them.

mod declared;
mod types;

use std::ops::Range;

pub use declared::Comment;
pub use types::{DocType, MAX_TYPE_DEPTH, SyntaxError, parse_type};

/// `@name text`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tag<'c> {
    /// Without the `@`.
    pub name: &'c str,
    /// The rest of its line.
    pub text: &'c str,
    /// Where name and text are in the comment.
    pub range: Range<usize>,
}

/// A tag starts a line of the comment. One of KPHP's may also follow another tag on its line.
pub fn tags(comment: &str) -> impl Iterator<Item = Tag<'_>> {
    let inner = comment.strip_prefix("/**").unwrap_or(comment);
    let lines = inner.strip_suffix("*/").unwrap_or(inner).split(['\n', '\r']);
    let tagged = lines.map(|line| line.trim_start_matches([' ', '\t', '*'])).filter(|line| line.starts_with('@'));
    tagged.flat_map(split_line).map(move |part| {
        let (part, start) = (part.trim_end_matches([' ', '\t', '*']), part.as_ptr().addr() - comment.as_ptr().addr());
        let (name, text) = part[1..].split_once([' ', '\t']).unwrap_or((&part[1..], ""));
        Tag { name, text: text.trim(), range: start..start + part.len() }
    })
}

fn split_line(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (first, rest) = line.split_at(line.find(" @kphp-").unwrap_or(line.len()));
        line = rest.trim_start();
        Some(first).filter(|first| !first.is_empty())
    })
}

/// What `@param`, `@var` or `@return` says.
#[derive(Clone, Debug, PartialEq)]
pub struct Typed<'c> {
    /// Without the `$`.
    pub variable: Option<&'c str>,
    /// As it is written.
    pub written: &'c str,
    pub declared: DocType,
}

impl<'c> Tag<'c> {
    /// The variable may come before the type or after it. Words after a leading variable that are no type are prose.
    pub fn typed(&self) -> Result<Typed<'c>, SyntaxError> {
        let (before, text) = variable(self.text).map_or((None, self.text), |(name, rest)| (Some(name), rest));
        match parse_type(text) {
            Ok((declared, length)) => {
                let variable = before.or_else(|| Some(variable(text[length..].trim_start())?.0));
                Ok(Typed { variable, written: &text[..length], declared })
            }
            Err(_) if before.is_some() || text.is_empty() => {
                Ok(Typed { variable: before, written: "", declared: DocType::Any })
            }
            Err(error) => Err(error),
        }
    }

    /// The parameters that `@kphp-generic T, ...U: Bound = Default` or `@template T of Bound` declares, with their
    /// bounds.
    pub fn generics(&self) -> Vec<(&'c str, DocType)> {
        let (mut found, mut rest) = (Vec::new(), self.text);
        loop {
            rest = rest.trim_start_matches(['.', ' ']);
            let (name, after) = rest.split_at(rest.find(|it| !types::is_in_word(it)).unwrap_or(rest.len()));
            rest = after;
            let mut type_after = |signs: &[&str]| {
                let text = signs.iter().find_map(|sign| rest.trim_start().strip_prefix(sign))?;
                let (declared, length) = parse_type(text).ok()?;
                rest = &text[length..];
                Some(declared)
            };
            found.push((name, type_after(&[":", "of "]).unwrap_or(DocType::Any)));
            type_after(&["="]);
            let Some(next) = rest.trim_start().strip_prefix(',') else { return found };
            rest = next;
        }
    }

    /// Its words, which commas or spaces separate.
    pub fn words(&self) -> impl Iterator<Item = &'c str> + use<'c> {
        self.text.split([',', ' ', '\t']).filter(|word| !word.is_empty())
    }
}

/// The name of a leading `$name`, `&$name` or `...$name`, and what follows it.
fn variable(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start_matches(['&', '.', ' ']).strip_prefix('$')?;
    let (name, rest) = text.split_at(text.find(|it| !types::is_in_word(it)).unwrap_or(text.len()));
    (name != "this").then_some((name, rest.trim_start()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_tags_with_any_line_ending() {
        let comment = "/** a@b.c\r\n\t* @param $a int[] x\r * @var int @kphp-const\n @return ?A **/";
        let found: Vec<_> = tags(comment).map(|tag| (tag.name, tag.text, &comment[tag.range])).collect();
        assert_eq!(found[0], ("param", "$a int[] x", "@param $a int[] x"));
        assert_eq!(
            found[1..],
            [("var", "int", "@var int"), ("kphp-const", "", "@kphp-const"), ("return", "?A", "@return ?A")]
        );
    }

    #[test]
    fn generics_have_bounds_and_defaults() {
        let tag = tags("/** @kphp-generic T = tuple(A, B), U : int = int, ...V // a, b */").next().unwrap();
        assert_eq!(tag.generics(), [("T", DocType::Any), ("U", DocType::Int), ("V", DocType::Any)]);
    }

    #[test]
    fn the_variable_is_on_either_side() {
        for comment in ["/** @param int[] $a x */", "/** @param $a int[] x */", "/** @param int[] &...$a */"] {
            let typed = tags(comment).next().unwrap().typed().unwrap();
            assert_eq!((typed.variable, typed.written), (Some("a"), "int[]"));
        }
    }
}
