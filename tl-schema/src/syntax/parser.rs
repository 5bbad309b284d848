//! Recursive descent. After an error it resumes at the next declaration, so one run reports them all.

use tine_diagnostics::{Diagnostic, SourceId, Span};

use super::cursor::{Cursor, Parsed, too_much};
use super::{Declaration, Field, Syntax, Term, TermKind, is_type_name};
use crate::rules::{BAD_BARE, SYNTAX};
use crate::{MOST_ERRORS, ParamKind};

const DEEPEST_NESTING: usize = 64;
const MOST_FIELDS: usize = 1024;
/// A `.tlo` file keeps the kinds of a type's parameters in 64 bits.
const MOST_PARAMS: usize = 64;

pub(super) fn parse_file(source: SourceId, text: &str, syntax: &mut Syntax) {
    let mut parser = Parser::new(source, text);
    while !parser.cursor.at_end() && syntax.errors.len() <= MOST_ERRORS {
        let start = parser.cursor;
        if let Err(error) = parser.item(syntax) {
            syntax.errors.push(*error);
            parser = Parser { cursor: start, depth: 0, pending: Vec::new(), ..parser };
            parser.skip_item(syntax);
        }
    }
}

/// Parses a whole text as one type expression.
pub(crate) fn parse_type(source: SourceId, text: &str) -> Result<Term, Box<Diagnostic>> {
    let mut parser = Parser::new(source, text);
    let term = parser.expression()?;
    if parser.cursor.at_end() { Ok(term) } else { Err(parser.cursor.unexpected("the end of the type")) }
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    in_functions: bool,
    depth: usize,
    /// Fields of the lists being read, so that each list is allocated once at its final size.
    pending: Vec<Field>,
}

impl<'a> Parser<'a> {
    fn new(source: SourceId, text: &'a str) -> Self {
        Self { cursor: Cursor::new(source, text), in_functions: false, depth: 0, pending: Vec::new() }
    }

    fn item(&mut self, syntax: &mut Syntax) -> Parsed<()> {
        if self.cursor.peek() == b'-' {
            return self.section();
        }
        let start = self.cursor.at;
        let mut annotations = Vec::new();
        while self.cursor.eat(b'@') {
            let name = self.cursor.name("an annotation")?;
            annotations.push(self.cursor.undotted(name)?);
        }
        let name = self.combinator_name()?;
        if is_type_name(self.cursor.text(name)) {
            let empty_type = self.empty_type(name, !annotations.is_empty())?;
            syntax.empty_types.push(empty_type);
            return Ok(());
        }
        let tag = self.cursor.tag()?;
        let params = self.params()?;
        let question_mark = self.cursor.span(self.cursor.at, self.cursor.at + 1);
        let opaque = self.cursor.eat(b'?');
        let fields = if opaque { Vec::new() } else { self.fields(b'=', "a field or `=`")? };
        let has_arrow = self.cursor.rest().starts_with("=>");
        self.cursor.expect(b'=', "`=`")?;
        if has_arrow {
            self.cursor.eat(b'>');
        }
        let is_function = self.in_functions || has_arrow;
        if opaque && is_function {
            return Err(SYNTAX.at(question_mark, "a function cannot have `?` for a body").into());
        }
        let result = self.result(syntax)?;
        let span = self.cursor.since(start);
        let declaration =
            Declaration { span, annotations, name, tag, params, opaque, fields, is_function, has_arrow, result };
        syntax.declarations.push(declaration);
        Ok(())
    }

    fn section(&mut self) -> Parsed<()> {
        let start = self.cursor.at;
        self.dashes()?;
        let name = self.cursor.name("`types` or `functions`")?;
        let word = self.cursor.text(name);
        // A misspelt section is most likely meant to switch.
        self.in_functions = word.starts_with(['f', 'F']);
        self.dashes()?;
        if word != "types" && word != "functions" {
            let error = SYNTAX.at(self.cursor.since(start), format!("unknown section `{word}`"));
            return Err(error.help("write `---types---` or `---functions---`").into());
        }
        Ok(())
    }

    fn dashes(&mut self) -> Parsed<()> {
        if !self.cursor.rest().starts_with("---") {
            return Err(self.cursor.unexpected("`---`"));
        }
        self.cursor.advance_to(self.cursor.at + 3);
        Ok(())
    }

    fn combinator_name(&mut self) -> Parsed<Span> {
        let start = self.cursor.at;
        let next = self.cursor.byte(start + 1);
        if !next.is_ascii_alphanumeric() && next != b'_' && self.cursor.eat(b'_') {
            return Ok(self.cursor.since(start));
        }
        self.cursor.name("a constructor or a function")
    }

    /// The rest of `Empty False;`, the only declaration that starts in upper case.
    fn empty_type(&mut self, first: Span, annotated: bool) -> Parsed<Span> {
        if self.cursor.text(first) == "Empty" && !annotated && self.cursor.peek().is_ascii_alphabetic() {
            let name = self.cursor.name("a type")?;
            if is_type_name(self.cursor.text(name)) && self.cursor.eat(b';') {
                return Ok(name);
            }
        }
        Err(SYNTAX.at(first, "the name of a constructor or function starts in lower case").into())
    }

    fn params(&mut self) -> Parsed<Vec<(Span, ParamKind)>> {
        let mut params = Vec::new();
        while self.cursor.eat(b'{') {
            let name = self.cursor.name("the name of a parameter")?;
            self.cursor.expect(b':', "`:`")?;
            let before = self.cursor;
            let kind = if self.cursor.eat(b'#') {
                ParamKind::Nat
            } else if self.cursor.name("").is_ok_and(|kind| self.cursor.text(kind) == "Type") {
                ParamKind::Type
            } else {
                return Err(before.unexpected("`Type` or `#`"));
            };
            self.cursor.expect(b'}', "`}`")?;
            if params.len() == MOST_PARAMS {
                return Err(too_much(name, "parameters", MOST_PARAMS));
            }
            params.push((self.cursor.undotted(name)?, kind));
        }
        Ok(params)
    }

    /// The result and its `;`. A forgotten `;` costs only its own error: the next line is still read.
    fn result(&mut self, syntax: &mut Syntax) -> Parsed<Term> {
        let start = self.cursor;
        if start.peek() == b'(' {
            let span = start.span(start.at, start.at + 1);
            return Err(SYNTAX.at(span, "a result is written without outer parentheses").into());
        }
        let error = match self.expression() {
            Ok(result) if self.cursor.eat(b';') => return Ok(result),
            Ok(_) => self.cursor.unexpected("`;`"),
            Err(error) => error,
        };
        (self.cursor, self.depth) = (start, 0);
        let first_line = self.application(|cursor| !cursor.on_new_line());
        match first_line {
            Ok(result) if self.cursor.on_new_line() && !self.cursor.at_end() => {
                let end = self.cursor.since(self.cursor.last_end);
                syntax.errors.push(SYNTAX.report("a declaration ends with `;`").label(end, "add `;` here"));
                Ok(result)
            }
            _ => Err(error),
        }
    }

    /// Reads fields up to `end`, which is left in place.
    fn fields(&mut self, end: u8, expected: &str) -> Parsed<Vec<Field>> {
        let first = self.pending.len();
        while self.cursor.peek() != end {
            let field = self.field(expected)?;
            if self.pending.len() == MOST_FIELDS {
                return Err(too_much(field.span, "fields", MOST_FIELDS));
            }
            self.pending.push(field);
        }
        Ok(self.pending.drain(first..).collect())
    }

    fn field(&mut self, expected: &str) -> Parsed<Field> {
        let start = self.cursor.at;
        // A name may turn out to be the field's, its mask's or its type's.
        let mut word = self.optional_name()?;
        let mut name = None;
        if let Some(found) = word
            && self.cursor.eat(b':')
        {
            name = Some(self.cursor.undotted(found)?);
            word = self.optional_name()?;
        }
        let mut mask = None;
        if let Some(found) = word
            && self.cursor.eat(b'.')
        {
            mask = Some((found, self.cursor.number()?));
            self.cursor.expect(b'?', "`?` after the bit")?;
            word = None;
        }
        let is_call = word.is_none() && self.cursor.eat(b'!');
        let ty = match word {
            Some(word) => self.named(word).and_then(|first| self.sum(first))?,
            None if self.cursor.peek() == b'[' => self.repetition(None)?,
            None => self.term(if self.cursor.at == start { expected } else { "a type" })?,
        };
        let ty = if self.cursor.eat(b'*') { self.repetition(Some(ty))? } else { ty };
        Ok(Field { span: self.cursor.since(start), name, mask, is_call, ty })
    }

    #[inline]
    fn optional_name(&mut self) -> Parsed<Option<Span>> {
        if self.cursor.peek().is_ascii_alphabetic() { self.cursor.name("").map(Some) } else { Ok(None) }
    }

    fn repetition(&mut self, count: Option<Term>) -> Parsed<Term> {
        let start = count.as_ref().map_or(self.cursor.at, |count| count.span.start as usize);
        self.cursor.expect(b'[', "`[`")?;
        let fields = self.nested(|parser| parser.fields(b']', "a field or `]`"))?;
        self.cursor.eat(b']');
        let span = self.cursor.since(start);
        if fields.is_empty() {
            return Err(SYNTAX.at(span, "a repetition needs a type between its brackets").into());
        }
        Ok(Term { span, kind: TermKind::Repeat { count: count.map(Box::new), fields: fields.into() } })
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == DEEPEST_NESTING {
            return Err(too_much(self.cursor.since(self.cursor.last_end - 1), "nested brackets", DEEPEST_NESTING));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn expression(&mut self) -> Parsed<Term> {
        self.application(|_| true)
    }

    /// A term applied to the terms after it, for as long as `goes_on`.
    fn application(&mut self, goes_on: impl Fn(&Cursor) -> bool) -> Parsed<Term> {
        let mut head = self.term("a type")?;
        let mut more = Vec::new();
        while (self.cursor.peek().is_ascii_alphanumeric() || b"(%#".contains(&self.cursor.peek()))
            && goes_on(&self.cursor)
        {
            more.push(self.term("a type")?);
        }
        if let Some(last) = more.last() {
            let TermKind::Name { args, .. } = &mut head.kind else {
                return Err(SYNTAX.at(more[0].span, "a nat takes no arguments").into());
            };
            head.span = head.span.to(last.span);
            *args = std::mem::take(args).into_iter().chain(more).collect();
        }
        Ok(head)
    }

    #[inline]
    fn term(&mut self, expected: &str) -> Parsed<Term> {
        let first = self.atom(expected)?;
        self.sum(first)
    }

    #[inline]
    fn sum(&mut self, mut sum: Term) -> Parsed<Term> {
        while self.cursor.eat(b'+') {
            sum = add(&sum, &self.atom("a number")?)?;
        }
        Ok(sum)
    }

    fn atom(&mut self, expected: &str) -> Parsed<Term> {
        let start = self.cursor.at;
        let has_percent = self.cursor.eat(b'%');
        let mut kind = if self.cursor.eat(b'#') {
            TermKind::Nat
        } else if self.cursor.peek().is_ascii_digit() {
            TermKind::Sum { name: None, constant: self.cursor.number()? }
        } else if self.cursor.eat(b'(') {
            let inner = self.nested(Self::expression)?;
            self.cursor.expect(b')', "`)`")?;
            inner.kind
        } else {
            let name = self.cursor.name(if has_percent { "a type" } else { expected })?;
            self.named(name)?.kind
        };
        let span = self.cursor.since(start);
        match &mut kind {
            TermKind::Name { percent, .. } => *percent |= has_percent,
            _ if has_percent => return Err(BAD_BARE.at(span, "a nat cannot be bare").help("remove the `%`").into()),
            _ => {}
        }
        Ok(Term { span, kind })
    }

    /// A name that has been read, with its `<...>` if any.
    #[inline]
    fn named(&mut self, name: Span) -> Parsed<Term> {
        let args = if self.cursor.eat(b'<') { self.nested(Self::angle_arguments)? } else { Box::default() };
        Ok(Term { span: self.cursor.since(name.start as usize), kind: TermKind::Name { name, percent: false, args } })
    }

    fn angle_arguments(&mut self) -> Parsed<Box<[Term]>> {
        let mut args = vec![self.expression()?];
        while self.cursor.eat(b',') {
            args.push(self.expression()?);
        }
        self.cursor.expect(b'>', "`,` or `>`")?;
        Ok(args.into())
    }

    /// Moves from the start of a faulty item to the next one, noting the names that it meant to declare.
    fn skip_item(&mut self, syntax: &mut Syntax) {
        let cursor = &mut self.cursor;
        if cursor.rest().starts_with("/*") {
            return cursor.skip_token();
        }
        // Whatever does not start like a declaration spoils only its own line.
        let one_line = !cursor.peek().is_ascii_alphabetic() && !b"@_".contains(&cursor.peek());
        let mut declares = true;
        loop {
            let byte = cursor.peek();
            let name = if declares && byte.is_ascii_alphabetic() { cursor.name("").ok() } else { None };
            match name {
                Some(name) => syntax.broken_names.push(name),
                None => cursor.skip_token(),
            }
            declares = byte == b'=' || (declares && b">(%".contains(&byte));
            let next_item = cursor.on_new_line() && (one_line || cursor.rest().starts_with("---"));
            if byte == b';' || cursor.at_end() || next_item {
                return;
            }
        }
    }
}

fn add(left: &Term, right: &Term) -> Parsed<Term> {
    let parts = |term: &Term| match (&term.kind, term.plain_name()) {
        (&TermKind::Sum { name, constant }, _) => Ok((name, constant)),
        (_, Some(name)) => Ok((Some(name), 0)),
        _ => Err(Box::new(SYNTAX.at(term.span, "only nats can be added"))),
    };
    let span = left.span.to(right.span);
    let (left, right) = (parts(left)?, parts(right)?);
    if left.0.is_some() && right.0.is_some() {
        return Err(SYNTAX.at(span, "a sum may have only one name in it").into());
    }
    let constant = left.1.checked_add(right.1).ok_or_else(|| SYNTAX.at(span, "the sum is not below 2^32"))?;
    Ok(Term { span, kind: TermKind::Sum { name: left.0.or(right.0), constant } })
}
