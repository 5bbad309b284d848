//! Finding text by character positions.

use super::case::{MB_CASE_FOLD_SIMPLE, change_case};
use super::{Encoding, Text, chosen};
use crate::library::non_empty;
use crate::library::strings::search::{find_last, start_in};
use crate::library::strings::{find, occurrences};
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
        let prepared =
            |text: &Str| if self.fold { change_case(cx, text, MB_CASE_FOLD_SIMPLE, encoding) } else { text.clone() };
        let (haystack, needle) = (prepared(haystack), prepared(needle));
        let (haystack, needle) = (Text::new(cx, &haystack, encoding), Text::new(cx, &needle, encoding));
        let bound = if offset == 0 { 0 } else { haystack.advance(0, start_in(cx, haystack.len(), offset)?) };
        let found = match self.last {
            true => find_last(&haystack.bytes, &needle.bytes, bound, offset < 0),
            false => find(&haystack.bytes[bound..], &needle.bytes).map(|found| bound + found),
        };
        Ok(found.map(|found| haystack.index_of(found)))
    }

    fn side(self, cx: &Context, haystack: &Str, needle: &Str, before: bool, encoding: Encoding) -> Result<Value> {
        let text = Text::new(cx, haystack, encoding);
        let parts =
            self.position(cx, haystack, needle, 0, encoding)?.map(|index| text.bytes.split_at(text.advance(0, index)));
        Ok(Value::or_false(parts.map(|(head, tail)| text.restore(cx, if before { head } else { tail }))))
    }
}

/// @php mb_substr_count(string $haystack, string $needle, ?string $encoding = null): int
pub fn mb_substr_count(cx: &Context, haystack: &Str, needle: &Str, encoding: Option<&Str>) -> Result<i64> {
    let encoding = chosen(cx, 3, encoding)?;
    let needle = Text::new(cx, needle, encoding).bytes;
    non_empty(cx, 2, &needle)?;
    Ok(occurrences(&Text::new(cx, haystack, encoding).bytes, &needle).count() as i64)
}

/// @php mb_strpos(string $haystack, string $needle, int $offset = 0, ?string $encoding = null): int|false
/// @returns size|false
pub fn mb_strpos(cx: &Context, haystack: &Str, needle: &Str, offset: i64, encoding: Option<&Str>) -> Result<Value> {
    Search { last: false, fold: false }
        .position(cx, haystack, needle, offset, chosen(cx, 4, encoding)?)
        .map(Value::or_false)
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
