//! The types of PHPDoc: KPHP's, and the usual forms of PHPStan and Psalm, read as the nearest wider type.

pub const MAX_TYPE_DEPTH: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub enum DocType {
    Any,
    Null,
    False,
    Bool,
    Int,
    Float,
    String,
    Object,
    Callable,
    /// With the type of its elements.
    Array(Box<DocType>),
    Tuple(Vec<DocType>),
    /// If it ends in `...` there is a last member of type `Any` with no name.
    Shape(Vec<(String, DocType)>),
    /// As written: a class, or a generic parameter.
    Named(String),
    /// Two or more, none of them a union.
    Union(Vec<DocType>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub offset: usize,
    pub expected: &'static str,
}

/// Reads the type that `text` starts with, and gives its length too.
pub fn parse_type(text: &str) -> Result<(DocType, usize), SyntaxError> {
    let mut parser = Parser { text, at: 0, depth: 0 };
    Ok((parser.union()?, parser.at))
}

impl DocType {
    pub fn members(&self) -> &[DocType] {
        if let DocType::Union(members) = self { members } else { std::slice::from_ref(self) }
    }

    /// The union of at least one type.
    pub fn any_of(types: impl IntoIterator<Item = DocType>) -> DocType {
        let mut members = Vec::new();
        for member in types {
            if let DocType::Union(inner) = member { members.extend(inner) } else { members.push(member) }
        }
        members.dedup();
        match members.len() {
            _ if members.contains(&DocType::Any) => DocType::Any,
            1 => members.remove(0),
            _ => DocType::Union(members),
        }
    }

    /// Replaces each name.
    pub fn resolved(&self, resolve: &mut dyn FnMut(&str) -> DocType) -> DocType {
        match self {
            DocType::Named(name) => resolve(name),
            DocType::Array(element) => DocType::Array(Box::new(element.resolved(resolve))),
            DocType::Tuple(all) => DocType::Tuple(all.iter().map(|it| it.resolved(resolve)).collect()),
            DocType::Shape(all) => {
                DocType::Shape(all.iter().map(|(key, it)| (key.clone(), it.resolved(resolve))).collect())
            }
            DocType::Union(all) => DocType::any_of(all.iter().map(|it| it.resolved(resolve))),
            other => other.clone(),
        }
    }

    /// The names in it, at any depth.
    pub fn names(&self) -> Vec<String> {
        let mut names = Vec::new();
        self.resolved(&mut |name| {
            names.push(name.to_owned());
            DocType::Any
        });
        names
    }
}

pub(super) fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || !character.is_ascii()
}

type Parsed<T = DocType> = Result<T, SyntaxError>;

struct Parser<'t> {
    text: &'t str,
    at: usize,
    depth: usize,
}

impl<'t> Parser<'t> {
    fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    fn fail<T>(&self, expected: &'static str) -> Parsed<T> {
        Err(SyntaxError { offset: self.at, expected })
    }

    /// Takes `token` if it comes next, with no space before it.
    fn glued(&mut self, token: &str) -> bool {
        self.rest().starts_with(token) && self.take(token)
    }

    fn take(&mut self, token: &str) -> bool {
        let spaces = self.rest().len() - self.rest().trim_start().len();
        let is_next = self.rest()[spaces..].starts_with(token);
        self.at += if is_next { spaces + token.len() } else { 0 };
        is_next
    }

    fn word(&mut self) -> &'t str {
        self.take("");
        let rest = self.rest();
        let word = &rest[..rest.find(|it| !is_in_word(it) && !"\\-".contains(it)).unwrap_or(rest.len())];
        self.at += word.len();
        word
    }

    fn quoted(&mut self) -> Option<&'t str> {
        let quote = self.rest().trim_start().chars().next().filter(|it| "'\"".contains(*it))?;
        let (inner, after) = self.rest().trim_start()[1..].split_once(quote)?;
        self.at = self.text.len() - after.len();
        Some(inner)
    }

    fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_TYPE_DEPTH { self.fail("a type that is nested less deeply") } else { Ok(()) }
    }

    fn union(&mut self) -> Parsed {
        let outer = self.depth;
        self.deepen()?;
        let mut members = vec![self.member()?];
        loop {
            if self.take("|") {
                members.push(self.member()?);
            } else if self.rest().starts_with('&') && !self.rest()[1..].starts_with(['$', '.', ' ']) {
                // An intersection is within its first part.
                self.at += 1;
                self.member()?;
            } else {
                self.depth = outer;
                return Ok(DocType::any_of(members));
            }
        }
    }

    fn member(&mut self) -> Parsed {
        let (outer, is_nullable) = (self.depth, self.take("?"));
        let mut member = self.simple()?;
        while self.take("[]") {
            self.deepen()?;
            member = DocType::Array(Box::new(member));
        }
        self.depth = outer;
        Ok(if is_nullable { DocType::any_of([member, DocType::Null]) } else { member })
    }

    /// The items up to `close`, whose opening bracket has been taken.
    fn items<T>(&mut self, close: &'static str, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.take(close) {
            items.push(item(self)?);
            if !self.take(",") && !self.rest().trim_start().starts_with(close) {
                return self.fail("a comma or a closing bracket");
            }
        }
        Ok(items)
    }

    fn field(&mut self) -> Parsed<(String, DocType)> {
        if self.take("...") {
            return Ok((String::new(), DocType::Any));
        }
        let start = self.at;
        let key = self.quoted().unwrap_or_else(|| self.word());
        let is_optional = self.take("?");
        if self.rest().starts_with("::") || !self.take(":") {
            self.at = start;
            return Ok((String::new(), self.union()?));
        }
        Ok((key.to_owned(), DocType::any_of([self.union()?].into_iter().chain(is_optional.then_some(DocType::Null)))))
    }

    fn parameter(&mut self) -> Parsed<()> {
        self.union()?;
        _ = (self.take("&"), self.take("..."), self.take("$") && !self.word().is_empty(), self.take("="));
        Ok(())
    }

    fn simple(&mut self) -> Parsed {
        if self.take("(") {
            let inner = self.union()?;
            return if self.take(")") { Ok(inner) } else { self.fail("a closing bracket") };
        }
        if self.quoted().is_some() {
            return Ok(DocType::String);
        }
        if self.take("$this") {
            return Ok(DocType::Named("static".into()));
        }
        if self.take("*") {
            return Ok(DocType::Any);
        }
        let word = self.word();
        let keyword = word.trim_start_matches('\\').to_ascii_lowercase();
        if word.is_empty() {
            return self.fail("a type");
        }
        if self.glued("::") {
            _ = (self.word(), self.glued("*"));
            return Ok(DocType::Any);
        }
        let bracket = [("(", ")"), ("<", ">"), ("{", "}")].into_iter().find(|(open, _)| self.rest().starts_with(open));
        match (&*keyword, bracket) {
            ("tuple", Some((_, close))) => {
                self.at += 1;
                self.items(close, Self::union).map(DocType::Tuple)
            }
            ("shape", Some((_, close))) | ("array" | "list", Some((_, close @ "}"))) => {
                self.at += 1;
                self.items(close, Self::field).map(DocType::Shape)
            }
            ("callable" | "closure", Some(("(", close))) => {
                self.at += 1;
                self.items(close, Self::parameter)?;
                if self.take(":") {
                    self.deepen()?;
                    self.member()?;
                }
                Ok(DocType::Callable)
            }
            (_, Some(("<", close))) => {
                self.at += 1;
                let last = self.items(close, Self::union)?.pop();
                Ok(named(word, &keyword, last))
            }
            _ => Ok(named(word, &keyword, None)),
        }
    }
}

/// `argument` is the last one in angle brackets.
fn named(word: &str, keyword: &str, argument: Option<DocType>) -> DocType {
    match keyword.strip_prefix("non-empty-").unwrap_or(keyword) {
        "null" | "void" => DocType::Null,
        "false" => DocType::False,
        "bool" | "boolean" | "true" => DocType::Bool,
        "int" | "integer" | "future" => DocType::Int,
        "float" | "double" => DocType::Float,
        "string" => DocType::String,
        "object" => DocType::Object,
        "callable" => DocType::Callable,
        "array" | "list" => DocType::Array(Box::new(argument.unwrap_or(DocType::Any))),
        "array-key" => DocType::Union(vec![DocType::Int, DocType::String]),
        "mixed" | "any" | "iterable" | "resource" | "never" | "scalar" | "numeric" | "tuple" | "shape" => DocType::Any,
        "future_queue" | "ffi_cdata" | "ffi_scope" => DocType::Any,
        other if other.ends_with("-int") => DocType::Int,
        other if other.ends_with("-string") => DocType::String,
        other if other.contains('-') || other.starts_with(|it: char| it.is_ascii_digit()) => DocType::Any,
        _ => DocType::Named(word.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::DocType::*;
    use super::*;

    fn whole(text: &str) -> DocType {
        let (parsed, length) = parse_type(text).unwrap();
        assert_eq!(length, text.len(), "{text}");
        parsed
    }

    #[test]
    fn reads_kphp_and_phpstan_types() {
        let array = |element| Array(Box::new(element));
        assert_eq!(whole("?int []"), Union(vec![array(Int), Null]));
        assert_eq!(whole("(A | false)[]"), array(Union(vec![Named("A".into()), False])));
        assert_eq!(whole("array<string, list<positive-int>>"), array(array(Int)));
        assert_eq!(whole("\\tuple(int, tuple<double, future<void>>)"), Tuple(vec![Int, Tuple(vec![Float, Int])]));
        let optional = ("b".into(), Union(vec![Bool, Null]));
        assert_eq!(
            whole("shape(a:class-string<T>, b?: bool, ...)"),
            Shape(vec![("a".into(), String), optional, ("".into(), Any)])
        );
        assert_eq!(whole("callable(int $a, A...): ?int"), Callable);
        assert_eq!(whole("A&B|A::X_*"), Any);
        assert_eq!(parse_type("int &$a, or not"), Ok((Int, 3)));
    }

    #[test]
    fn refuses_what_is_cut_short_or_too_deep() {
        assert_eq!(parse_type("tuple(int; x").unwrap_err().offset, 9);
        for text in ["int|".to_owned(), "(".repeat(9999), "callable():".repeat(9999), format!("a{}", "[]".repeat(9999))]
        {
            assert!(parse_type(&text).is_err());
        }
    }
}
