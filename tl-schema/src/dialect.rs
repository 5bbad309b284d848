//! Finds the dialect from evidence, and refuses to guess where the guess would change a tag.

use std::fmt;
use std::str::FromStr;

use memchr::memmem;
use tine_diagnostics::{Diagnostic, Sources, Span};

use crate::Dialect;
use crate::rules::{AMBIGUOUS_DIALECT, SYNTAX};
use crate::syntax::{Declaration, Syntax, Term, TermKind};
use crate::tag::{TagRule, Tagger};

impl Dialect {
    pub const ALL: [Dialect; 4] = [Self::Vk, Self::Telegram, Self::Td, Self::Ton];

    pub fn name(self) -> &'static str {
        match self {
            Self::Vk => "vk",
            Self::Telegram => "telegram",
            Self::Td => "td",
            Self::Ton => "ton",
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

impl FromStr for Dialect {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|dialect| dialect.name() == name);
        found.ok_or_else(|| "expected vk, telegram, td or ton".into())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub dialect: Dialect,
    /// Given by the user or shown by evidence, as against presumed because it changes no tag.
    pub is_certain: bool,
}

struct Evidence {
    dialect: Dialect,
    span: Span,
    what: &'static str,
}

/// `fallback` is used when the files hold no evidence. An error is added to `syntax` if the choice is unsafe.
pub(crate) fn choose(
    sources: &Sources,
    syntax: &mut Syntax,
    given: Option<Dialect>,
    fallback: Option<Dialect>,
) -> Choice {
    let files = Files { sources, declarations: &syntax.declarations };
    let certain = |dialect| Choice { dialect, is_certain: true };
    match given.or_else(|| directive(sources, &mut syntax.errors)) {
        // td_api is Telegram's too, but its tags follow the plain rule.
        Some(Dialect::Telegram) if files.is_td_api() => return certain(Dialect::Td),
        Some(dialect) => return certain(dialect),
        None => {}
    }
    let evidence: Vec<_> = [files.vk_syntax(), files.td_types(), files.ton_types(), files.telegram_marks()]
        .into_iter()
        .flatten()
        .collect();
    let choice = match (evidence.first(), fallback) {
        (Some(first), _) => certain(first.dialect),
        (None, Some(dialect)) => return certain(dialect),
        (None, None) => files.without_evidence(),
    };
    let agreed = evidence.iter().all(|other| TagRule::of(other.dialect) == TagRule::of(choice.dialect));
    let settled = choice.is_certain && agreed || evidence.is_empty() && files.tagged_by(TagRule::Plain).is_some();
    if !settled {
        syntax.errors.extend(files.ambiguity(&evidence));
    }
    choice
}

/// A line `// tine:dialect NAME` in any of the files.
fn directive(sources: &Sources, errors: &mut Vec<Diagnostic>) -> Option<Dialect> {
    const DIRECTIVE: &str = "tine:dialect";
    let mut found: Option<(Dialect, Span)> = None;
    for (id, source) in sources.iter() {
        for start in memmem::find_iter(source.text().as_bytes(), DIRECTIVE) {
            if !source.text()[..start].trim_end_matches([' ', '\t']).ends_with("//") {
                continue;
            }
            let line = source.text()[start..].lines().next().unwrap_or_default().trim_end();
            let span = Span::new(id, start..start + line.len());
            match (line[DIRECTIVE.len()..].trim().parse(), found) {
                (Err(expected), _) => errors.push(SYNTAX.at(span, format!("unknown dialect: {expected}"))),
                (Ok(dialect), Some((first, other))) if dialect != first => {
                    errors.push(AMBIGUOUS_DIALECT.at(span, "the files name two dialects").label(other, "the other"));
                }
                (Ok(dialect), _) => found = Some((dialect, span)),
            }
        }
    }
    found.map(|(dialect, _)| dialect)
}

struct Files<'a> {
    sources: &'a Sources,
    declarations: &'a [Declaration],
}

impl Files<'_> {
    fn find(&self, dialect: Dialect, test: impl Fn(&Declaration, &str) -> Option<&'static str>) -> Option<Evidence> {
        self.declarations.iter().find_map(|declaration| {
            let what = test(declaration, self.sources.text(declaration.name))?;
            Some(Evidence { dialect, span: declaration.name, what })
        })
    }

    fn vk_syntax(&self) -> Option<Evidence> {
        // MTProto's own schema has `vector<%Message>`, so only a `%` on a whole field counts.
        let has_percent = |term: &Term| matches!(term.kind, TermKind::Name { percent: true, .. });
        self.find(Dialect::Vk, |declaration, name| match declaration {
            _ if !declaration.annotations.is_empty() => Some("an annotation"),
            _ if declaration.has_arrow => Some("`=>`"),
            _ if !declaration.is_function && !declaration.params.is_empty() && name != "vector" => {
                Some("a generic type")
            }
            _ if declaration.fields.iter().any(|field| has_percent(&field.ty)) => Some("`%`"),
            _ => None,
        })
    }

    fn td_types(&self) -> Option<Evidence> {
        self.find(Dialect::Td, |declaration, name| {
            (matches!(name, "int32" | "int53" | "int64") && declaration.fields.is_empty()).then_some("this placeholder")
        })
    }

    fn is_td_api(&self) -> bool {
        self.declarations.iter().any(|declaration| self.sources.text(declaration.name) == "int53")
            && self.declarations.iter().all(|declaration| declaration.tag.is_none())
    }

    fn ton_types(&self) -> Option<Evidence> {
        self.find(Dialect::Ton, |declaration, name| {
            (declaration.opaque && matches!(name, "object" | "function")).then_some("this built-in")
        })
    }

    fn telegram_marks(&self) -> Option<Evidence> {
        let layer = || {
            self.sources.iter().find_map(|(id, source)| {
                const MARK: &str = "// LAYER ";
                let start = memmem::find(source.text().as_bytes(), MARK.as_bytes())?;
                let numbered = source.text()[start + MARK.len()..].starts_with(|next: char| next.is_ascii_digit());
                numbered.then(|| (Span::new(id, start..start + MARK.len() - 1), "a layer number"))
            })
        };
        let (span, what) = self.tagged_by(TagRule::Telegram).map(|span| (span, "this tag")).or_else(layer)?;
        Some(Evidence { dialect: Dialect::Telegram, span, what })
    }

    /// The declarations on which the two rules disagree, with their plain and their Telegram tag.
    fn disputed(&self, explicit: bool) -> impl Iterator<Item = (&Declaration, u32, u32)> {
        let mut plain = Tagger::new(self.sources, TagRule::Plain);
        let mut telegram = Tagger::new(self.sources, TagRule::Telegram);
        self.declarations
            .iter()
            .filter(move |declaration| declaration.tag.is_some() == explicit)
            .map(move |declaration| (declaration, plain.tag(declaration), telegram.tag(declaration)))
            .filter(|(_, plain, telegram)| plain != telegram)
    }

    /// A declaration whose explicit tag only `rule` gives.
    fn tagged_by(&self, rule: TagRule) -> Option<Span> {
        self.disputed(true)
            .find(|&(declaration, plain, telegram)| {
                declaration.tag == Some(if rule == TagRule::Plain { plain } else { telegram })
            })
            .map(|(declaration, ..)| declaration.name)
    }

    /// The dialect that has the types these files use.
    fn without_evidence(&self) -> Choice {
        let needs = |names: &[&str]| {
            let is_needed = |term: &Term| {
                term.plain_name()
                    .is_some_and(|name| names.iter().any(|n| n.eq_ignore_ascii_case(self.sources.text(name))))
            };
            let declares = |declaration: &Declaration| names.contains(&self.sources.text(declaration.name));
            let uses = |declaration: &Declaration| {
                declaration.result.any(&is_needed) || declaration.fields.iter().any(|field| field.ty.any(&is_needed))
            };
            (self.declarations.iter().any(uses), self.declarations.iter().any(declares))
        };
        let nested = |declaration: &Declaration| self.sources.text(declaration.name).matches('.').nth(1).is_some();
        let dialect = if self.declarations.iter().any(nested) {
            Dialect::Ton
        } else if needs(&["int32", "int53", "int64"]) == (true, false) {
            Dialect::Td
        } else if needs(&["bytes", "int128", "int256"]) == (false, false) {
            Dialect::Vk
        } else if self.tagged_by(TagRule::Plain).is_some() {
            Dialect::Ton
        } else {
            Dialect::Telegram
        };
        Choice { dialect, is_certain: false }
    }

    fn ambiguity(&self, evidence: &[Evidence]) -> Option<Diagnostic> {
        let (declaration, plain, telegram) = self.disputed(false).next()?;
        let name = self.sources.text(declaration.name);
        let error = AMBIGUOUS_DIALECT
            .report(format!("the tag of `{name}` depends on the dialect, which the schema does not settle"))
            .label(declaration.name, format!("#{telegram:08x} in telegram, #{plain:08x} in vk, td and ton"))
            .help("pass `--dialect vk|telegram|td|ton`, or add a line such as `// tine:dialect vk`");
        let cite = |error: Diagnostic, Evidence { dialect, span, what }: &Evidence| {
            error.label(*span, format!("{what} points to {dialect}"))
        };
        Some(evidence.iter().fold(error, cite))
    }
}
