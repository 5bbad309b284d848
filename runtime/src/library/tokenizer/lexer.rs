//! The scanner. A token of one character has that character's code for its id.

use super::ids::*;
use crate::library::strings::{find, trim_by, trim_start_by};

/// Longer ones first.
#[rustfmt::skip]
const OPERATORS: [(&[u8], i64); 36] = [
    (b"===", T_IS_IDENTICAL), (b"!==", T_IS_NOT_IDENTICAL), (b"<=>", T_SPACESHIP), (b"**=", T_POW_EQUAL), (b"...", T_ELLIPSIS),
    (b"<<=", T_SL_EQUAL), (b">>=", T_SR_EQUAL), (b"??=", T_COALESCE_EQUAL), (b"?->", T_NULLSAFE_OBJECT_OPERATOR),
    (b"->", T_OBJECT_OPERATOR), (b"=>", T_DOUBLE_ARROW), (b"::", T_DOUBLE_COLON), (b"++", T_INC), (b"--", T_DEC),
    (b"==", T_IS_EQUAL), (b"!=", T_IS_NOT_EQUAL), (b"<>", T_IS_NOT_EQUAL), (b"<=", T_IS_SMALLER_OR_EQUAL),
    (b">=", T_IS_GREATER_OR_EQUAL), (b"+=", T_PLUS_EQUAL), (b"-=", T_MINUS_EQUAL), (b"*=", T_MUL_EQUAL), (b"/=", T_DIV_EQUAL),
    (b".=", T_CONCAT_EQUAL), (b"%=", T_MOD_EQUAL), (b"&=", T_AND_EQUAL), (b"|=", T_OR_EQUAL), (b"^=", T_XOR_EQUAL),
    (b"&&", T_BOOLEAN_AND), (b"||", T_BOOLEAN_OR), (b"<<", T_SL), (b">>", T_SR), (b"**", T_POW), (b"??", T_COALESCE),
    (b"|>", T_PIPE), (b"#[", T_ATTRIBUTE),
];

fn lower_case<'a>(word: &[u8], buffer: &'a mut [u8; 16]) -> &'a [u8] {
    let Some(lower) = buffer.get_mut(..word.len()) else { return b"" };
    lower.copy_from_slice(word);
    lower.make_ascii_lowercase();
    lower
}

#[rustfmt::skip]
fn keyword(word: &[u8]) -> i64 {
    match lower_case(word, &mut [0; 16]) {
        b"abstract" => T_ABSTRACT, b"and" => T_LOGICAL_AND, b"array" => T_ARRAY, b"as" => T_AS, b"break" => T_BREAK,
        b"callable" => T_CALLABLE, b"case" => T_CASE, b"catch" => T_CATCH, b"class" => T_CLASS, b"clone" => T_CLONE,
        b"const" => T_CONST, b"continue" => T_CONTINUE, b"declare" => T_DECLARE, b"default" => T_DEFAULT, b"do" => T_DO,
        b"echo" => T_ECHO, b"else" => T_ELSE, b"elseif" => T_ELSEIF, b"empty" => T_EMPTY, b"enddeclare" => T_ENDDECLARE,
        b"endfor" => T_ENDFOR, b"endforeach" => T_ENDFOREACH, b"endif" => T_ENDIF, b"endswitch" => T_ENDSWITCH,
        b"endwhile" => T_ENDWHILE, b"enum" => T_ENUM, b"eval" => T_EVAL, b"exit" | b"die" => T_EXIT, b"extends" => T_EXTENDS,
        b"final" => T_FINAL, b"finally" => T_FINALLY, b"fn" => T_FN, b"for" => T_FOR, b"foreach" => T_FOREACH,
        b"function" => T_FUNCTION, b"global" => T_GLOBAL, b"goto" => T_GOTO, b"if" => T_IF, b"implements" => T_IMPLEMENTS,
        b"include" => T_INCLUDE, b"include_once" => T_INCLUDE_ONCE, b"instanceof" => T_INSTANCEOF, b"insteadof" => T_INSTEADOF,
        b"interface" => T_INTERFACE, b"isset" => T_ISSET, b"list" => T_LIST, b"match" => T_MATCH, b"namespace" => T_NAMESPACE,
        b"new" => T_NEW, b"or" => T_LOGICAL_OR, b"print" => T_PRINT, b"private" => T_PRIVATE, b"protected" => T_PROTECTED,
        b"public" => T_PUBLIC, b"readonly" => T_READONLY, b"require" => T_REQUIRE, b"require_once" => T_REQUIRE_ONCE,
        b"return" => T_RETURN, b"static" => T_STATIC, b"switch" => T_SWITCH, b"throw" => T_THROW, b"trait" => T_TRAIT,
        b"try" => T_TRY, b"unset" => T_UNSET, b"use" => T_USE, b"var" => T_VAR, b"while" => T_WHILE, b"xor" => T_LOGICAL_XOR,
        b"yield" => T_YIELD, b"__class__" => T_CLASS_C, b"__dir__" => T_DIR, b"__file__" => T_FILE, b"__function__" => T_FUNC_C,
        b"__halt_compiler" => T_HALT_COMPILER, b"__line__" => T_LINE, b"__method__" => T_METHOD_C, b"__namespace__" => T_NS_C,
        b"__property__" => T_PROPERTY_C, b"__trait__" => T_TRAIT_C,
        _ => T_STRING,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Mode<'a> {
    Html,
    Code,
    /// After `->`, where a keyword is a name.
    Property,
    /// Inside `"` or a backtick.
    Quoted(u8),
    Heredoc {
        label: &'a [u8],
        interpolates: bool,
    },
    /// After `${` in a string.
    VariableName,
    /// After `$name[` in a string.
    Offset,
}

/// An id and a length.
type Token = (i64, usize);

/// Gives `emit` the id, text and line of each token.
pub(super) fn scan(code: &[u8], emit: &mut dyn FnMut(i64, &[u8], i64)) {
    let mut lexer = Lexer { rest: code, mode: Mode::Html, outer: Vec::new(), at_line_start: false };
    let (mut line, mut until_halt) = (1, None);
    while !lexer.rest.is_empty() {
        let Some((id, len)) =
            (if until_halt == Some(0) { Some((T_INLINE_HTML, lexer.rest.len())) } else { lexer.token() })
        else {
            continue;
        };
        let text;
        (text, lexer.rest) = lexer.rest.split_at(len);
        emit(id, text, line);
        let ends_line = |&at: &usize| text[at] == b'\n' || (text[at] == b'\r' && text.get(at + 1) != Some(&b'\n'));
        line += (0..len).filter(ends_line).count() as i64;
        lexer.at_line_start = matches!(text.last(), Some(b'\n' | b'\r'));
        until_halt = match (id, until_halt) {
            (T_WHITESPACE | T_OPEN_TAG | T_COMMENT | T_DOC_COMMENT, _) => until_halt,
            (_, Some(left)) => Some(left - 1),
            (_, None) => (id == T_HALT_COMPILER).then_some(3),
        };
    }
}

struct Lexer<'a> {
    rest: &'a [u8],
    mode: Mode<'a>,
    outer: Vec<Mode<'a>>,
    at_line_start: bool,
}

fn run(text: &[u8], accepts: impl Fn(u8) -> bool) -> usize {
    text.len() - trim_start_by(text, accepts).len()
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn label_len(text: &[u8]) -> usize {
    if text.first().is_some_and(u8::is_ascii_digit) { 0 } else { run(text, is_label_byte) }
}

fn is_label_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80
}

fn newline_len(text: &[u8]) -> usize {
    if text.starts_with(b"\r\n") { 2 } else { usize::from(matches!(text.first(), Some(b'\n' | b'\r'))) }
}

/// Whitespace or a comment.
fn trivia(text: &[u8]) -> Option<Token> {
    match text {
        [b' ' | b'\t' | b'\n' | b'\r', ..] => {
            Some((T_WHITESPACE, run(text, |byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'))))
        }
        [b'#', b'[', ..] => None,
        [b'#', ..] | [b'/', b'/', ..] => {
            let line = &text[..memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())];
            Some((T_COMMENT, find(line, b"?>").unwrap_or(line.len())))
        }
        [b'/', b'*', body @ ..] => {
            let id = if matches!(body, [b'*', b' ' | b'\t' | b'\n' | b'\r', ..]) { T_DOC_COMMENT } else { T_COMMENT };
            Some((id, find(body, b"*/").map_or(text.len(), |end| end + 4)))
        }
        _ => None,
    }
}

fn after_trivia(mut text: &[u8]) -> &[u8] {
    while let Some((_, len)) = trivia(text) {
        text = &text[len..];
    }
    text
}

fn starts_interpolation(text: &[u8]) -> bool {
    matches!(text, [b'{', b'$', ..] | [b'$', b'{', ..])
        || text.strip_prefix(b"$").is_some_and(|name| label_len(name) > 0)
}

/// The length up to the first place, other than after a backslash, at which `stops`.
fn literal_len(text: &[u8], escapes: bool, stops: impl Fn(usize) -> bool) -> usize {
    let mut at = 0;
    while at < text.len() && !stops(at) {
        at += 1 + usize::from(escapes && text[at] == b'\\' && newline_len(&text[at + 1..]) == 0);
    }
    at.min(text.len())
}

fn number(text: &[u8]) -> Token {
    let digits = |start: usize, base: u32| {
        let is_digit = |at: usize| text.get(at).is_some_and(|&byte| char::from(byte).is_digit(base));
        (start..)
            .find(|&at| !(is_digit(at) || (at > start && text.get(at) == Some(&b'_') && is_digit(at + 1))))
            .unwrap_or(start)
    };
    let integer = |start: usize, end: usize, base: u32| {
        let mut digits =
            text[start..end].iter().filter(|&&byte| byte != b'_').map_while(|&byte| char::from(byte).to_digit(base));
        let fits =
            digits.try_fold(0i64, |total, digit| total.checked_mul(base.into())?.checked_add(digit.into())).is_some();
        (if fits { T_LNUMBER } else { T_DNUMBER }, end)
    };
    for (letter, base) in [(b'x', 16), (b'b', 2), (b'o', 8)] {
        if matches!(text, [b'0', second, ..] if second | 0x20 == letter) && digits(2, base) > 2 {
            return integer(2, digits(2, base), base);
        }
    }
    let whole = digits(0, 10);
    let mut end = if text.get(whole) == Some(&b'.') { digits(whole + 1, 10) } else { whole };
    let exponent = end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-')));
    if matches!(text.get(end), Some(b'e' | b'E')) && digits(exponent, 10) > exponent {
        end = digits(exponent, 10);
    }
    if end > whole { (T_DNUMBER, end) } else { integer(0, end, if text[0] == b'0' { 8 } else { 10 }) }
}

/// A keyword or a name, possibly with namespaces.
fn name(text: &[u8]) -> Token {
    let first = label_len(text);
    let mut len = first;
    while text.get(len) == Some(&b'\\') && label_len(&text[len + 1..]) > 0 {
        len += 1 + label_len(&text[len + 1..]);
    }
    let (id, after) = (keyword(&text[..first]), &text[len..]);
    let next_word = || {
        Some(after_trivia(after))
            .filter(|next| next.len() < after.len())
            .map_or(&[][..], |next| &next[..label_len(next)])
    };
    match id {
        _ if len == 0 => (T_NS_SEPARATOR, 1),
        _ if first == 0 => (T_NAME_FULLY_QUALIFIED, len),
        T_NAMESPACE if len > first => (T_NAME_RELATIVE, len),
        _ if len > first => (T_NAME_QUALIFIED, len),
        T_YIELD if next_word().eq_ignore_ascii_case(b"from") => {
            (T_YIELD_FROM, text.len() - after_trivia(after).len() + 4)
        }
        T_ENUM if next_word().is_empty() || matches!(keyword(next_word()), T_EXTENDS | T_IMPLEMENTS) => (T_STRING, len),
        T_PRIVATE..=T_PUBLIC if after.get(..5).is_some_and(|next| next.eq_ignore_ascii_case(b"(set)")) => {
            (id - T_PRIVATE + T_PRIVATE_SET, len + 5)
        }
        _ => (id, len),
    }
}

fn cast(text: &[u8]) -> Option<Token> {
    let end = 1 + run(&text[1..], |byte| is_blank(byte) || byte.is_ascii_alphabetic());
    let id = match lower_case(trim_by(&text[1..end], is_blank), &mut [0; 16]) {
        b"int" | b"integer" => T_INT_CAST,
        b"float" | b"double" | b"real" => T_DOUBLE_CAST,
        b"string" | b"binary" => T_STRING_CAST,
        b"array" => T_ARRAY_CAST,
        b"object" => T_OBJECT_CAST,
        b"bool" | b"boolean" => T_BOOL_CAST,
        b"unset" => T_UNSET_CAST,
        b"void" => T_VOID_CAST,
        _ => return None,
    };
    (text.get(end) == Some(&b')')).then_some((id, end + 1))
}

impl<'a> Lexer<'a> {
    fn enter(&mut self, mode: Mode<'a>) {
        self.outer.push(std::mem::replace(&mut self.mode, mode));
    }

    fn leave(&mut self) {
        self.mode = self.outer.pop().unwrap_or(self.mode);
    }

    /// `None` if only the mode changed.
    fn token(&mut self) -> Option<Token> {
        let (text, label) = (self.rest, label_len(self.rest));
        match self.mode {
            Mode::Html => Some(self.html()),
            Mode::Code => Some(trivia(text).or_else(|| self.string_start()).unwrap_or_else(|| self.code())),
            Mode::Property if text.starts_with(b"->") => Some((T_OBJECT_OPERATOR, 2)),
            Mode::Property if text.starts_with(b"?->") => Some((T_NULLSAFE_OBJECT_OPERATOR, 3)),
            Mode::Property => trivia(text).or_else(|| {
                self.leave();
                (label > 0).then_some((T_STRING, label))
            }),
            Mode::VariableName => {
                self.mode = Mode::Code;
                (label > 0 && matches!(text.get(label), Some(b'[' | b'}'))).then_some((T_STRING_VARNAME, label))
            }
            Mode::Offset => Some(self.offset()),
            Mode::Quoted(quote) if text[0] == quote => {
                self.mode = Mode::Code;
                Some((quote.into(), 1))
            }
            Mode::Quoted(quote) => self.interpolation().or_else(|| {
                Some((
                    T_ENCAPSED_AND_WHITESPACE,
                    literal_len(text, true, |at| text[at] == quote || starts_interpolation(&text[at..])),
                ))
            }),
            Mode::Heredoc { label, interpolates } => Some(self.heredoc(label, interpolates)),
        }
    }

    fn html(&mut self) -> Token {
        let text = self.rest;
        if let len @ 1.. = find(text, b"<?").unwrap_or(text.len()) {
            return (T_INLINE_HTML, len);
        }
        self.mode = Mode::Code;
        match text.get(2..5).filter(|word| word.eq_ignore_ascii_case(b"php")).map(|_| &text[5..]) {
            Some([b' ' | b'\t', ..]) => (T_OPEN_TAG, 6),
            Some(after @ ([] | [b'\n' | b'\r', ..])) => (T_OPEN_TAG, 5 + newline_len(after)),
            _ if text.starts_with(b"<?=") => (T_OPEN_TAG_WITH_ECHO, 3),
            _ => (T_OPEN_TAG, 2),
        }
    }

    fn code(&mut self) -> Token {
        let text = self.rest;
        let operator = OPERATORS.iter().find(|(operator, _)| operator[0] == text[0] && text.starts_with(operator));
        let token = match text {
            [b'$', name @ ..] if label_len(name) > 0 => (T_VARIABLE, 1 + label_len(name)),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number(text),
            [first, ..] if is_label_byte(*first) || *first == b'\\' => name(text),
            [b'?', b'>', after @ ..] => (T_CLOSE_TAG, 2 + newline_len(after)),
            [b'(', ..] if let Some(cast) = cast(text) => cast,
            _ if let Some((operator, id)) = operator => (*id, operator.len()),
            [b'&', after @ ..] => match after_trivia(after) {
                [b'$', ..] | [b'.', b'.', b'.', ..] => (T_AMPERSAND_FOLLOWED_BY_VAR_OR_VARARG, 1),
                _ => (T_AMPERSAND_NOT_FOLLOWED_BY_VAR_OR_VARARG, 1),
            },
            _ => (if text[0].is_ascii_graphic() { text[0].into() } else { T_BAD_CHARACTER }, 1),
        };
        match (token.0, text[0]) {
            (T_CLOSE_TAG, _) => self.mode = Mode::Html,
            (T_OBJECT_OPERATOR | T_NULLSAFE_OBJECT_OPERATOR, _) => self.enter(Mode::Property),
            (_, b'{') => self.enter(Mode::Code),
            (_, b'}') => self.leave(),
            (_, b'`') => self.mode = Mode::Quoted(b'`'),
            _ => {}
        }
        token
    }

    fn string_start(&mut self) -> Option<Token> {
        let prefix = usize::from(matches!(self.rest[0], b'b' | b'B'));
        match &self.rest[prefix..] {
            [quote @ (b'\'' | b'"'), body @ ..] => {
                let len = literal_len(body, true, |at| {
                    body[at] == *quote || (*quote == b'"' && starts_interpolation(&body[at..]))
                });
                if body.get(len) == Some(quote) {
                    return Some((T_CONSTANT_ENCAPSED_STRING, prefix + len + 2));
                }
                if *quote == b'\'' {
                    return Some((T_ENCAPSED_AND_WHITESPACE, self.rest.len()));
                }
                self.mode = Mode::Quoted(b'"');
                Some((b'"'.into(), prefix + 1))
            }
            [b'<', b'<', b'<', header @ ..] => {
                let header = trim_start_by(header, is_blank);
                let (quote, header) = header.split_at(usize::from(matches!(header.first(), Some(b'\'' | b'"'))));
                let (label, after) = header.split_at(label_len(header));
                let after = after.strip_prefix(quote).filter(|after| !label.is_empty() && newline_len(after) > 0)?;
                self.mode = Mode::Heredoc { label, interpolates: quote != b"'" };
                Some((T_START_HEREDOC, self.rest.len() - after.len() + newline_len(after)))
            }
            _ => None,
        }
    }

    fn heredoc(&mut self, label: &[u8], interpolates: bool) -> Token {
        let text = self.rest;
        let closing = |at: usize| {
            let after = trim_start_by(&text[at..], is_blank).strip_prefix(label)?;
            after.first().is_some_and(|&next| !is_label_byte(next)).then(|| text.len() - at - after.len())
        };
        if let Some(len) = closing(0).filter(|_| self.at_line_start) {
            self.mode = Mode::Code;
            return (T_END_HEREDOC, len);
        }
        let stops = |at: usize| {
            (at > 0 && matches!(text[at - 1], b'\n' | b'\r') && closing(at).is_some())
                || (interpolates && starts_interpolation(&text[at..]))
        };
        interpolates
            .then(|| self.interpolation())
            .flatten()
            .unwrap_or_else(|| (T_ENCAPSED_AND_WHITESPACE, literal_len(text, interpolates, stops)))
    }

    fn interpolation(&mut self) -> Option<Token> {
        let (token, mode) = match self.rest {
            [b'{', b'$', ..] => ((T_CURLY_OPEN, 1), Mode::Code),
            [b'$', b'{', ..] => ((T_DOLLAR_OPEN_CURLY_BRACES, 2), Mode::VariableName),
            [b'$', name @ ..] if label_len(name) > 0 => {
                let token = (T_VARIABLE, 1 + label_len(name));
                match &self.rest[token.1..] {
                    [b'[', ..] => (token, Mode::Offset),
                    [b'-', b'>', property @ ..] | [b'?', b'-', b'>', property @ ..] if label_len(property) > 0 => {
                        (token, Mode::Property)
                    }
                    _ => return Some(token),
                }
            }
            _ => return None,
        };
        self.enter(mode);
        Some(token)
    }

    fn offset(&mut self) -> Token {
        let text = self.rest;
        if b"] \n\r\t\\'#".contains(&text[0]) {
            self.leave();
            return if text[0] == b']' { (b']'.into(), 1) } else { (T_ENCAPSED_AND_WHITESPACE, 0) };
        }
        match text {
            [b'0'..=b'9', ..] => (T_NUM_STRING, number(&text[..run(text, is_label_byte)]).1),
            [b'$', name @ ..] if label_len(name) > 0 => (T_VARIABLE, 1 + label_len(name)),
            _ if label_len(text) > 0 => (T_STRING, label_len(text)),
            _ => (if text[0].is_ascii_graphic() { text[0].into() } else { T_BAD_CHARACTER }, 1),
        }
    }
}
