//! `TOKEN_PARSE`: a keyword that stands where the grammar takes a name is a name. Of the syntax, only the brackets
//! are checked.

use super::ids::*;
use crate::{Context, Result, Str};

pub(super) struct Token {
    pub(super) id: i64,
    pub(super) text: Str,
    pub(super) line: i64,
}

/// The token's character, if it is one.
fn symbol(id: i64) -> u8 {
    id.try_into().unwrap_or(0)
}

pub(super) fn parse(cx: &Context, tokens: &mut [Token]) -> Result<()> {
    let mut tokens: Vec<_> =
        tokens.iter_mut().filter(|token| ![T_WHITESPACE, T_COMMENT, T_DOC_COMMENT].contains(&token.id)).collect();
    for index in 0..tokens.len() {
        let id =
            |offset: isize| index.checked_add_signed(offset).and_then(|at| tokens.get(at)).map_or(0, |token| token.id);
        let is_name = match (id(-1), symbol(id(1))) {
            (T_DOUBLE_COLON | T_FUNCTION | T_NAMESPACE, _) | (_, b'=') => true,
            (T_AMPERSAND_NOT_FOLLOWED_BY_VAR_OR_VARARG, _) => id(-2) == T_FUNCTION,
            (T_CASE | T_AS, b';') => !(T_PRIVATE..=T_PUBLIC).contains(&id(0)) && !(T_LINE..=T_NS_C).contains(&id(0)),
            (T_PRIVATE..=T_PUBLIC, b';') => true,
            (previous, b':') => b"(,".contains(&symbol(previous)),
            _ => false,
        };
        if is_name && (T_INCLUDE..=T_NS_C).contains(&id(0)) {
            tokens[index].id = T_STRING;
        }
    }
    let mut open = Vec::new();
    for token in tokens {
        match (token.id, symbol(token.id)) {
            (T_CURLY_OPEN | T_DOLLAR_OPEN_CURLY_BRACES, _) | (_, b'{') => open.push(('{', b'}', token.line)),
            (T_ATTRIBUTE, _) | (_, b'[') => open.push(('[', b']', token.line)),
            (_, b'(') => open.push(('(', b')', token.line)),
            (_, found @ (b')' | b']' | b'}')) => match open.pop() {
                Some((_, wanted, _)) if wanted == found => {}
                Some((bracket, _, line)) => {
                    let place = if line == token.line { String::new() } else { format!(" on line {line}") };
                    return Err(cx.throw(
                        "ParseError",
                        format_args!("Unclosed '{bracket}'{place} does not match '{}'", token.text),
                    ));
                }
                None => return Err(cx.throw("ParseError", format_args!("Unmatched '{}'", token.text))),
            },
            _ => {}
        }
    }
    open.pop().map_or(Ok(()), |(bracket, ..)| Err(cx.throw("ParseError", format_args!("Unclosed '{bracket}'"))))
}
