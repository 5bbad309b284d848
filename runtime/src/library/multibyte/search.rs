//! Finding text by character positions.

use std::borrow::Cow;

use super::case::simply_folded;
use super::utf8::announced_len;
use super::{Encoding, Form, chosen, count_starts, is_start, marked, part};
use crate::library::strings::search::find_last;
use crate::library::strings::{find, occurrences};
use crate::library::{invalid, non_empty};
use crate::{Context, Result, Str, Value};

#[derive(Clone, Copy)]
pub(super) struct Search {
    pub(super) last: bool,
    pub(super) fold: bool,
}

impl Search {
    pub(super) fn position(
        self,
        cx: &Context,
        haystack: &Str,
        needle: &Str,
        offset: i64,
        encoding: Encoding,
    ) -> Result<Option<usize>> {
        // PHP measures the needle as if it were UTF-8, unless it has folded it.
        let unfolded_len = (!self.fold).then(|| count_starts(needle));
        let (haystack, needle) = (self.prepared(haystack, encoding), self.prepared(needle, encoding));
        let outside = || invalid(cx, 3, "must be contained in argument #1 ($haystack)");
        let bound = boundary(&haystack, offset).ok_or_else(outside)?;
        // The last character may be cut short, and then PHP counts its own terminator too.
        if bound > haystack.len() {
            return Ok((needle.is_empty() && !self.last).then(|| count_starts(&haystack) + 1));
        }
        let found = match self.last {
            false => find(&haystack[bound..], &needle).map(|found| bound + found),
            true if offset >= 0 => find_last(&haystack, &needle, bound, false),
            true => {
                let end = boundary(&haystack[bound..], unfolded_len.unwrap_or_else(|| count_starts(&needle)) as i64)
                    .map(|len| bound + len);
                find_last(&haystack[..end.unwrap_or(usize::MAX).min(haystack.len())], &needle, 0, false)
            }
        };
        Ok(found.map(|found| count_starts(&haystack[..found])))
    }

    /// UTF-8 is searched as it is, well-formed or not.
    fn prepared(self, text: &Str, encoding: Encoding) -> Cow<'_, [u8]> {
        if self.fold { simply_folded(&encoding.to_utf8(text)).into() } else { encoding.to_utf8(text) }
    }

    fn side(self, cx: &Context, haystack: &Str, needle: &Str, before: bool, encoding: Encoding) -> Result<Value> {
        let range = |index: usize| if before { (0, index) } else { (index, usize::MAX) };
        let found = self.position(cx, haystack, needle, 0, encoding)?.map(range);
        Ok(Value::or_false(found.map(|(start, count)| part(cx, haystack, start, count, encoding))))
    }
}

/// The byte that lies `offset` characters from the start or, if negative, from the end.
fn boundary(text: &[u8], offset: i64) -> Option<usize> {
    if offset < 0 {
        return (0..text.len()).rev().filter(|&at| is_start(text[at])).nth(!offset as usize);
    }
    (0..offset).try_fold(0, |at, _| Some(at + announced_len(*text.get(at)?)))
}

/// @php mb_substr_count(string $haystack, string $needle, ?string $encoding = null): int
pub fn mb_substr_count(cx: &Context, haystack: &Str, needle: &Str, encoding: Option<&Str>) -> Result<i64> {
    non_empty(cx, 2, needle)?;
    let encoding = chosen(cx, 3, encoding)?;
    let needle = marked(needle, encoding);
    non_empty(cx, 2, &needle)?;
    Ok(occurrences(&marked(haystack, encoding), &needle).count() as i64)
}

/// @php mb_strpos(string $haystack, string $needle, int $offset = 0, ?string $encoding = null): int|false
/// @returns size|false
pub fn mb_strpos(cx: &Context, haystack: &Str, needle: &Str, offset: i64, encoding: Option<&Str>) -> Result<Value> {
    let encoding = chosen(cx, 4, encoding)?;
    if offset == 0 && matches!(encoding.form, Form::Utf8) {
        return Ok(Value::or_false(find(haystack, needle).map(|found| count_starts(&haystack[..found]))));
    }
    Search { last: false, fold: false }.position(cx, haystack, needle, offset, encoding).map(Value::or_false)
}

/// @php mb_strstr(string $haystack, string $needle, bool $before_needle = false, ?string $encoding = null): string|false
pub fn mb_strstr(cx: &Context, haystack: &Str, needle: &Str, before: bool, encoding: Option<&Str>) -> Result<Value> {
    Search { last: false, fold: false }.side(cx, haystack, needle, before, chosen(cx, 4, encoding)?)
}

/// @php mb_stripos(string $haystack, string $needle, int $offset = 0, ?string $encoding = null): int|false
/// @returns size|false
pub fn mb_stripos(cx: &Context, haystack: &Str, needle: &Str, offset: i64, encoding: Option<&Str>) -> Result<Value> {
    Search { last: false, fold: true }
        .position(cx, haystack, needle, offset, chosen(cx, 4, encoding)?)
        .map(Value::or_false)
}

/// @php mb_stristr(string $haystack, string $needle, bool $before_needle = false, ?string $encoding = null): string|false
pub fn mb_stristr(cx: &Context, haystack: &Str, needle: &Str, before: bool, encoding: Option<&Str>) -> Result<Value> {
    Search { last: false, fold: true }.side(cx, haystack, needle, before, chosen(cx, 4, encoding)?)
}

/// @php mb_strrpos(string $haystack, string $needle, int $offset = 0, ?string $encoding = null): int|false
/// @returns size|false
pub fn mb_strrpos(cx: &Context, haystack: &Str, needle: &Str, offset: i64, encoding: Option<&Str>) -> Result<Value> {
    Search { last: true, fold: false }
        .position(cx, haystack, needle, offset, chosen(cx, 4, encoding)?)
        .map(Value::or_false)
}

/// @php mb_strrchr(string $haystack, string $needle, bool $before_needle = false, ?string $encoding = null): string|false
pub fn mb_strrchr(cx: &Context, haystack: &Str, needle: &Str, before: bool, encoding: Option<&Str>) -> Result<Value> {
    Search { last: true, fold: false }.side(cx, haystack, needle, before, chosen(cx, 4, encoding)?)
}

/// @php mb_strripos(string $haystack, string $needle, int $offset = 0, ?string $encoding = null): int|false
/// @returns size|false
pub fn mb_strripos(cx: &Context, haystack: &Str, needle: &Str, offset: i64, encoding: Option<&Str>) -> Result<Value> {
    Search { last: true, fold: true }
        .position(cx, haystack, needle, offset, chosen(cx, 4, encoding)?)
        .map(Value::or_false)
}

/// @php mb_strrichr(string $haystack, string $needle, bool $before_needle = false, ?string $encoding = null): string|false
pub fn mb_strrichr(cx: &Context, haystack: &Str, needle: &Str, before: bool, encoding: Option<&Str>) -> Result<Value> {
    Search { last: true, fold: true }.side(cx, haystack, needle, before, chosen(cx, 4, encoding)?)
}
