//! Perl-compatible regular expressions: matching and splitting.

mod regex;
pub mod replace;
mod run;

use regex::{Engine, Match, Regex};

use super::strings::escape::backslashed;
use super::strings::is_any;
use super::{invalid, output, span};
use crate::convert::to_str;
use crate::{Arr, Context, Key, Result, Str, Value};

constants! {
    PREG_PATTERN_ORDER = 1, PREG_SET_ORDER = 2, PREG_OFFSET_CAPTURE = 256, PREG_UNMATCHED_AS_NULL = 512,
    PREG_SPLIT_NO_EMPTY = 1, PREG_SPLIT_DELIM_CAPTURE = 2, PREG_SPLIT_OFFSET_CAPTURE = 4, PREG_GREP_INVERT = 1,
    PREG_NO_ERROR = 0, PREG_INTERNAL_ERROR = 1, PREG_BACKTRACK_LIMIT_ERROR = 2, PREG_RECURSION_LIMIT_ERROR = 3,
    PREG_BAD_UTF8_ERROR = 4, PREG_BAD_UTF8_OFFSET_ERROR = 5, PREG_JIT_STACKLIMIT_ERROR = 6,
    PCRE_VERSION_MAJOR = 10, PCRE_VERSION_MINOR = 46,
}

/// @php-const
pub const PCRE_VERSION: &str = "10.46 2025-08-27";
/// @php-const
pub const PCRE_JIT_SUPPORT: bool = true;

/// A group as `flags` wants it: its text, or a pair of text and offset.
#[inline(always)]
fn group_value(subject: &Str, group: Option<(usize, &[u8])>, flags: i64) -> Value {
    let text = match group {
        Some((start, text)) => subject.piece(start, start + text.len()).into(),
        None if flags & PREG_UNMATCHED_AS_NULL != 0 => Value::NULL,
        None => Str::empty().into(),
    };
    if flags & PREG_OFFSET_CAPTURE == 0 {
        return text;
    }
    Arr::list([text, Value::int(group.map_or(-1, |(offset, _)| offset as i64))]).into()
}

/// Files one value per group under its number, and before that under its name.
fn by_group(regex: &Regex, values: impl ExactSizeIterator<Item = Value>) -> Arr {
    if regex.names.is_empty() {
        return values.collect();
    }
    let complete = values.len() == regex.group_count;
    if let Some(template) = regex.full_match.get().filter(|_| complete) {
        let mut slots = Arr::with_capacity(template.len());
        for (name, value) in regex.names.iter().zip(values) {
            if name.is_some() {
                slots.push(value.clone());
            }
            slots.push(value);
        }
        return slots.keyed_like(template);
    }
    let mut groups = Arr::hash_with_capacity(values.len() * 2);
    for (name, value) in regex.names.iter().zip(values) {
        name.iter().for_each(|name| groups.insert(Key::Str(name), value.clone()));
        groups.push(value);
    }
    if complete && groups.len() == regex.group_count + regex.names.iter().flatten().count() {
        regex.full_match.get_or_init(|| groups.with_same_keys());
    }
    groups
}

#[inline(always)]
fn groups(found: Match<'_>, flags: i64) -> Arr {
    if flags == 0 && found.regex.names.is_empty() && !found.regex.may_mark {
        return (0..found.count).map(|index| group_value(found.subject, found.group(index), 0)).collect();
    }
    groups_of_any_shape(found, flags)
}

fn groups_of_any_shape(found: Match<'_>, flags: i64) -> Arr {
    let count = if flags & PREG_UNMATCHED_AS_NULL != 0 { found.regex.group_count } else { found.count };
    let mut groups =
        by_group(found.regex, (0..count).map(|index| group_value(found.subject, found.group(index), flags)));
    if let Some(mark) = found.mark() {
        groups.put("MARK", mark);
    }
    groups
}

/// Runs `search` on the matches from `offset` on; false if the pattern is malformed or matching fails.
#[inline(always)]
fn searching(
    cx: &Context,
    pattern: &Str,
    subject: &Str,
    offset: i64,
    are_flags_valid: bool,
    mut matches: Option<&mut Value>,
    search: impl FnOnce(&mut regex::Matcher<'_>, Option<&mut Value>) -> Result<Value>,
) -> Result<Value> {
    let engine = cx.state::<Engine>();
    let Some(regex) = engine.regex(cx, pattern)? else { return Ok(Value::FALSE) };
    if offset == i64::MIN {
        return Err(invalid(cx, 5, format_args!("must be greater than {offset}")));
    }
    output(matches.as_deref_mut(), Arr::new());
    if !are_flags_valid {
        return Err(invalid(cx, 4, "must be a PREG_* constant"));
    }
    if offset > subject.len() as i64 {
        engine.last_error.set(PREG_INTERNAL_ERROR);
        return Ok(Value::FALSE);
    }
    let mut matcher = engine.matcher(&regex, subject, span(subject.len(), offset, None).start);
    search(&mut matcher, matches).map(|result| if matcher.failed() { Value::FALSE } else { result })
}

/// @php preg_match(string $pattern, string $subject, &$matches = null, int $flags = 0, int $offset = 0): int|false
/// @returns int<0,1>|false
/// @after $matches $matches|array<int|string,string|null|list<string|null|int>>
#[inline(never)]
pub fn preg_match(
    cx: &Context,
    pattern: &Str,
    subject: &Str,
    matches: Option<&mut Value>,
    flags: i64,
    offset: i64,
) -> Result<Value> {
    searching(cx, pattern, subject, offset, flags & 0xff == 0, matches, |matcher, matches| {
        let found = matcher.next_match(cx);
        if let Some((found, matches)) = found.zip(matches) {
            *matches = groups(found, flags).into();
        }
        Ok(Value::int(found.is_some().into()))
    })
}

/// @special preg_match(string $pattern, string $subject, &$matches = null): int|false
/// @returns int<0,1>|false
/// @after $matches $matches|array<int|string,string>
pub fn preg_match_texts(cx: &Context, pattern: &Str, subject: &Str, matches: Option<&mut Value>) -> Result<Value> {
    preg_match(cx, pattern, subject, matches, 0, 0)
}

/// @php preg_match_all(string $pattern, string $subject, &$matches = null, int $flags = 0, int $offset = 0): int|false
/// @returns size|false
/// @after $matches $matches|array<int|string,array<int|string,string|null|list<string|null|int>>>
pub fn preg_match_all(
    cx: &Context,
    pattern: &Str,
    subject: &Str,
    matches: Option<&mut Value>,
    flags: i64,
    offset: i64,
) -> Result<Value> {
    searching(cx, pattern, subject, offset, flags & 0xff <= PREG_SET_ORDER, matches, |matcher, matches| {
        let regex = matcher.regex;
        let all = std::iter::from_fn(|| matcher.next_match(cx));
        let Some(matches) = matches else { return Ok(all.count().into()) };
        if flags & PREG_SET_ORDER != 0 {
            let sets: Arr = all.map(|found| groups(found, flags)).collect();
            let count = sets.len();
            *matches = sets.into();
            return Ok(count.into());
        }
        if regex.group_count == 1 && !regex.may_mark {
            let mut texts = Arr::with_capacity(8);
            all.for_each(|found| texts.push(group_value(subject, found.group(0), flags)));
            let count = texts.len();
            *matches = Arr::list([texts.into()]).into();
            return Ok(count.into());
        }
        let (mut columns, mut marks) = (vec![Arr::new(); regex.group_count], Arr::new());
        for (found, number) in all.zip(0..) {
            columns
                .iter_mut()
                .enumerate()
                .for_each(|(index, column)| column.push(group_value(subject, found.group(index), flags)));
            found.mark().into_iter().for_each(|mark| marks.insert(Key::Int(number), mark.into()));
        }
        let count = columns[0].len();
        let mut result = by_group(regex, columns.into_iter().map(Value::from));
        if !marks.is_empty() {
            result.put("MARK", marks);
        }
        *matches = result.into();
        Ok(count.into())
    })
}

/// @php preg_split(string $pattern, string $subject, int $limit = -1, int $flags = 0): array|false
/// @returns list<string|list<string|int>>|false
pub fn preg_split(cx: &Context, pattern: &Str, subject: &Str, limit: i64, flags: i64) -> Result<Value> {
    // With nothing to cut, the subject is not even checked.
    let searched = if matches!(limit, ..-1 | 1) { &Str::empty() } else { subject };
    searching(cx, pattern, searched, 0, true, None, |matcher, _| {
        let mut pieces = Arr::with_capacity(8);
        let mut add = |piece: Option<(usize, &[u8])>| {
            let wanted = flags & PREG_SPLIT_NO_EMPTY == 0 || piece.is_some_and(|(_, text)| !text.is_empty());
            if wanted {
                pieces.push(group_value(
                    subject,
                    piece,
                    if flags & PREG_SPLIT_OFFSET_CAPTURE != 0 { PREG_OFFSET_CAPTURE } else { 0 },
                ));
            }
            wanted
        };
        let (mut start, mut cuts_left) = (0, if matches!(limit, -1 | 0) { i64::MAX } else { limit.saturating_sub(1) });
        while cuts_left > 0
            && let Some(found) = matcher.next_match(cx)
        {
            cuts_left -= i64::from(add(Some((start, &subject[start..found.start.max(start)]))));
            if flags & PREG_SPLIT_DELIM_CAPTURE != 0 {
                (1..found.count).for_each(|index| _ = add(found.group(index)));
            }
            start = found.end;
        }
        add(Some((start, &subject[start..])));
        Ok(pieces.into())
    })
}

/// @php preg_grep(string $pattern, array $array, int $flags = 0): array|false
/// @returns $array|false
/// @effects objects
pub fn preg_grep(cx: &Context, pattern: &Str, array: &Arr, flags: i64) -> Result<Value> {
    let engine = cx.state::<Engine>();
    let Some(regex) = engine.regex(cx, pattern)? else { return Ok(Value::FALSE) };
    let mut kept = Arr::new();
    engine.last_error.set(PREG_NO_ERROR);
    for (key, slot) in array.slots() {
        let subject = to_str(cx, slot)?;
        let found = engine.matcher(&regex, &subject, 0).next_match(cx).is_some();
        if engine.last_error.get() != PREG_NO_ERROR {
            break;
        }
        if found == (flags & PREG_GREP_INVERT == 0) {
            kept.insert(key, slot.copy_slot());
        }
    }
    Ok(kept.into())
}

/// @php preg_quote(string $str, ?string $delimiter = null): string
pub fn preg_quote(text: &Str, delimiter: Option<&Str>) -> Str {
    let delimiter = delimiter.and_then(|delimiter| delimiter.first().copied()).unwrap_or(0);
    backslashed(text, move |byte| is_any(byte, b".\\+*?[^$(){}=!><|:-#]\0") | (byte == delimiter), b"\\000")
}

/// @php preg_last_error(): int
pub fn preg_last_error(cx: &Context) -> i64 {
    cx.state::<Engine>().last_error.get()
}

/// @php preg_last_error_msg(): string
pub fn preg_last_error_msg(cx: &Context) -> Str {
    const MESSAGES: [&str; 7] = [
        "No error",
        "Internal error",
        "Backtrack limit exhausted",
        "Recursion limit exhausted",
        "Malformed UTF-8 characters, possibly incorrectly encoded",
        "The offset did not correspond to the beginning of a valid UTF-8 code point",
        "JIT stack limit exhausted",
    ];
    MESSAGES[preg_last_error(cx) as usize].into()
}
