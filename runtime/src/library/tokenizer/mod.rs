//! PHP source as tokens.

pub mod ids;
mod lexer;

use ids::*;

use crate::{Arr, Context, Result, Str, Value};

constants! {
    TOKEN_PARSE = 1,
}

fn reject_parsing(cx: &Context, flags: i64) -> Result<()> {
    if flags & TOKEN_PARSE == 0 { Ok(()) } else { Err(cx.error("Tine does not support TOKEN_PARSE")) }
}

/// @php token_get_all(string $code, int $flags = 0): array
/// @returns list<string|list<int|string>>
pub fn token_get_all(cx: &Context, code: &Str, flags: i64) -> Result<Arr> {
    reject_parsing(cx, flags)?;
    let mut tokens = Arr::new();
    lexer::scan(code, &mut |id, text, line| {
        tokens.push(if id < 256 { text.into() } else { Arr::list([id.into(), text.into(), line.into()]).into() });
    });
    Ok(tokens)
}

/// Id, text and line of each token, in one flat list.
///
/// @php __tine_tokens(string $code, int $flags): array
/// @returns list<int|string>
pub fn flat_tokens(cx: &Context, code: &Str, flags: i64) -> Result<Arr> {
    reject_parsing(cx, flags)?;
    let mut fields = Arr::new();
    lexer::scan(code, &mut |id, text, line| {
        [id.into(), text.into(), line.into()].into_iter().for_each(|field: Value| fields.push(field))
    });
    Ok(fields)
}

/// @php token_name(int $id): string
pub fn token_name(id: i64) -> Str {
    NAMES.iter().rfind(|(known, _)| *known == id).map_or("UNKNOWN", |(_, name)| name).into()
}
