//! PHP source as tokens.

pub mod ids;
mod lexer;
mod parsing;

use ids::*;

use crate::{Arr, Context, Result, Str, Value};

constants! {
    TOKEN_PARSE = 1,
}

fn scan(cx: &Context, code: &Str, flags: i64, visit: &mut dyn FnMut(i64, Str, i64)) -> Result<()> {
    if flags & TOKEN_PARSE == 0 {
        lexer::scan(code, &mut |id, text, line| visit(id, text.into(), line));
        return Ok(());
    }
    let mut tokens = Vec::new();
    lexer::scan(code, &mut |id, text, line| tokens.push(parsing::Token { id, text: text.into(), line }));
    parsing::parse(cx, &mut tokens)?;
    tokens.into_iter().for_each(|token| visit(token.id, token.text, token.line));
    Ok(())
}

/// @php token_get_all(string $code, int $flags = 0): array
/// @uses ParseError
/// @returns list<string|list<int|string>>
pub fn token_get_all(cx: &Context, code: &Str, flags: i64) -> Result<Arr> {
    let mut tokens = Arr::new();
    scan(cx, code, flags, &mut |id, text, line| {
        tokens.push(if id < 256 { text.into() } else { Arr::list([id.into(), text.into(), line.into()]).into() });
    })?;
    Ok(tokens)
}

/// Id, text and line of each token, in one flat list.
///
/// @php __tine_tokens(string $code, int $flags): array
/// @uses ParseError
/// @returns list<int|string>
pub fn flat_tokens(cx: &Context, code: &Str, flags: i64) -> Result<Arr> {
    let mut fields = Arr::new();
    scan(cx, code, flags, &mut |id, text, line| {
        [id.into(), text.into(), line.into()].into_iter().for_each(|field: Value| fields.push(field))
    })?;
    Ok(fields)
}

/// @php token_name(int $id): string
pub fn token_name(id: i64) -> Str {
    NAMES.iter().rfind(|(known, _)| *known == id).map_or("UNKNOWN", |(_, name)| name).into()
}
