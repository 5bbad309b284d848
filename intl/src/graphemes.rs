//! Text by its grapheme clusters (Unicode's annex 29).

use tine_runtime::library::strings::find;
use tine_runtime::library::{invalid, output};
use tine_runtime::{Arr, Context, Result, Str, Value, constants};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

use crate::normalizer::folded;

constants! {
    GRAPHEME_EXTR_COUNT = 0, GRAPHEME_EXTR_MAXBYTES = 1, GRAPHEME_EXTR_MAXCHARS = 2,
}

/// `None` if it is not UTF-8.
fn clusters(text: &[u8]) -> Option<Vec<&str>> {
    Some(str::from_utf8(text).ok()?.graphemes(true).collect())
}

/// The same, but each malformed sequence counts as U+FFFD does.
fn lenient_clusters(text: &[u8]) -> Vec<&[u8]> {
    let mut lens = text.utf8_chunks().flat_map(|chunk| {
        let invalid = Some(chunk.invalid().len()).filter(|&len| len > 0);
        chunk.valid().chars().map(char::len_utf8).chain(invalid)
    });
    let (shown, mut rest) = (String::from_utf8_lossy(text), text);
    let cluster = |shown: &str| rest.split_off(..lens.by_ref().take(shown.chars().count()).sum()).unwrap_or_default();
    shown.graphemes(true).map(cluster).collect()
}

/// Whether each byte is a cluster.
fn is_plain(text: &[u8]) -> bool {
    text.is_ascii() && find(text, b"\r\n").is_none()
}

fn within_32_bits(cx: &Context, position: usize, value: i64, problem: &str) -> Result<()> {
    i32::try_from(value).map(drop).map_err(|_| invalid(cx, position, problem))
}

fn refuse_locale(cx: &Context, position: usize, locale: &Str) -> Result<()> {
    if locale.is_empty() { Ok(()) } else { Err(invalid(cx, position, "must be empty: Tine has no locales")) }
}

/// @php grapheme_strlen(string $string): int|false|null
pub fn grapheme_strlen(string: &Str) -> Value {
    str::from_utf8(string).ok().map(|text| text.graphemes(true).count()).into()
}

/// @php grapheme_str_split(string $string, int $length = 1): array|false
pub fn grapheme_str_split(cx: &Context, string: &Str, length: i64) -> Result<Value> {
    if !(1..=1_073_741_823).contains(&length) {
        return Err(invalid(cx, 2, "must be greater than 0 and less than or equal to 1073741823"));
    }
    Ok(lenient_clusters(string).chunks(length as usize).map(|part| Str::new(&part.concat())).collect::<Arr>().into())
}

/// @php grapheme_substr(string $string, int $offset, ?int $length = null, string $locale = ""): string|false
pub fn grapheme_substr(cx: &Context, string: &Str, offset: i64, length: Option<i64>, _locale: &Str) -> Result<Value> {
    within_32_bits(cx, 2, offset, "is too large")?;
    within_32_bits(cx, 3, length.unwrap_or(0), "is too large")?;
    let part = |all: Vec<&str>| all[tine_runtime::library::span(all.len(), offset, length)].concat();
    Ok(Value::or_false(clusters(string).map(part)))
}

#[derive(Clone, Copy)]
struct Search {
    is_last: bool,
    ignores_case: bool,
}

impl Search {
    /// Clusters are alike if they are canonically equivalent.
    fn keys(self, cx: &Context, clusters: &[&str]) -> Result<Vec<String>> {
        let key = |cluster: &&str| match cluster.nfd().collect::<String>() {
            key if self.ignores_case => folded(cx, &key),
            key => Ok(key),
        };
        clusters.iter().map(key).collect()
    }

    /// The index of the cluster at which the match starts, and of its first UTF-16 unit.
    fn find(self, cx: &Context, haystack: &Str, needle: &Str, offset: i64) -> Result<Option<(usize, usize)>> {
        let outside = || invalid(cx, 3, "must be contained in argument #1 ($haystack)");
        if offset.unsigned_abs() > haystack.len() as u64 {
            return Err(outside());
        }
        if offset >= 0 && !self.is_last && !self.ignores_case && is_plain(haystack) {
            return Ok(
                find(&haystack[offset as usize..], needle).map(|at| (offset as usize + at, offset as usize + at))
            );
        }
        let Some((all, wanted)) = clusters(haystack).zip(clusters(needle)) else { return Ok(None) };
        let bound = usize::try_from(if offset < 0 { offset + all.len() as i64 } else { offset });
        let bound = bound.ok().filter(|&bound| bound <= all.len()).ok_or_else(outside)?;
        let (keys, wanted) = (self.keys(cx, &all)?, self.keys(cx, &wanted)?.concat());
        let (text, mut starts) = (keys.concat(), vec![0]);
        keys.iter().for_each(|key| starts.push(starts[starts.len() - 1] + key.len()));
        let is_match = |&index: &usize| {
            text[starts[index]..].starts_with(&wanted) && starts.binary_search(&(starts[index] + wanted.len())).is_ok()
        };
        let found = match self.is_last {
            false => (bound..=all.len()).find(is_match),
            true if offset < 0 => (0..=bound).rfind(is_match),
            true => (bound..=all.len()).rfind(is_match),
        };
        Ok(found.map(|index| (index, all[..index].iter().map(|cluster| cluster.encode_utf16().count()).sum())))
    }

    fn position(self, cx: &Context, haystack: &Str, needle: &Str, offset: i64, locale: &Str) -> Result<Value> {
        refuse_locale(cx, 4, locale)?;
        // PHP counts the place of an empty needle in UTF-16 units.
        let found = self.find(cx, haystack, needle, offset)?;
        Ok(Value::or_false(found.map(|(index, unit)| if needle.is_empty() { unit } else { index })))
    }

    fn side(self, cx: &Context, haystack: &Str, needle: &Str, is_before: bool, locale: &Str) -> Result<Value> {
        refuse_locale(cx, 4, locale)?;
        let side = |at: usize| if is_before { &haystack[..at] } else { &haystack[at..] };
        match find(haystack, needle) {
            None if !self.ignores_case => return Ok(Value::FALSE),
            Some(at) if !self.ignores_case && is_plain(haystack) => return Ok(side(at).into()),
            _ => {}
        }
        // PHP takes the number of UTF-16 units for one of characters.
        let byte = |(_, unit)| haystack.lossy().char_indices().nth(unit).map_or(haystack.len(), |found| found.0);
        Ok(Value::or_false(self.find(cx, haystack, needle, 0)?.map(byte).map(side)))
    }
}

/// @php grapheme_strpos(string $haystack, string $needle, int $offset = 0, string $locale = ""): int|false
pub fn grapheme_strpos(cx: &Context, haystack: &Str, needle: &Str, offset: i64, locale: &Str) -> Result<Value> {
    Search { is_last: false, ignores_case: false }.position(cx, haystack, needle, offset, locale)
}

/// @php grapheme_stripos(string $haystack, string $needle, int $offset = 0, string $locale = ""): int|false
pub fn grapheme_stripos(cx: &Context, haystack: &Str, needle: &Str, offset: i64, locale: &Str) -> Result<Value> {
    Search { is_last: false, ignores_case: true }.position(cx, haystack, needle, offset, locale)
}

/// @php grapheme_strrpos(string $haystack, string $needle, int $offset = 0, string $locale = ""): int|false
pub fn grapheme_strrpos(cx: &Context, haystack: &Str, needle: &Str, offset: i64, locale: &Str) -> Result<Value> {
    Search { is_last: true, ignores_case: false }.position(cx, haystack, needle, offset, locale)
}

/// @php grapheme_strripos(string $haystack, string $needle, int $offset = 0, string $locale = ""): int|false
pub fn grapheme_strripos(cx: &Context, haystack: &Str, needle: &Str, offset: i64, locale: &Str) -> Result<Value> {
    Search { is_last: true, ignores_case: true }.position(cx, haystack, needle, offset, locale)
}

/// @php grapheme_strstr(string $haystack, string $needle, bool $beforeNeedle = false, string $locale = ""): string|false
pub fn grapheme_strstr(cx: &Context, haystack: &Str, needle: &Str, is_before: bool, locale: &Str) -> Result<Value> {
    Search { is_last: false, ignores_case: false }.side(cx, haystack, needle, is_before, locale)
}

/// @php grapheme_stristr(string $haystack, string $needle, bool $beforeNeedle = false, string $locale = ""): string|false
pub fn grapheme_stristr(cx: &Context, haystack: &Str, needle: &Str, is_before: bool, locale: &Str) -> Result<Value> {
    Search { is_last: false, ignores_case: true }.side(cx, haystack, needle, is_before, locale)
}

/// @php grapheme_extract(string $haystack, int $size, int $type = GRAPHEME_EXTR_COUNT, int $offset = 0, &$next = null): string|false
pub fn grapheme_extract(
    cx: &Context,
    haystack: &Str,
    size: i64,
    unit: i64,
    offset: i64,
    mut next: Option<&mut Value>,
) -> Result<Value> {
    let offset = if offset < 0 { offset + haystack.len() as i64 } else { offset };
    output(next.as_deref_mut(), offset);
    if !(GRAPHEME_EXTR_COUNT..=GRAPHEME_EXTR_MAXCHARS).contains(&unit) {
        let units = "GRAPHEME_EXTR_COUNT, GRAPHEME_EXTR_MAXBYTES, or GRAPHEME_EXTR_MAXCHARS";
        return Err(invalid(cx, 3, format_args!("must be one of {units}")));
    }
    let Some(offset) = usize::try_from(offset).ok().filter(|&at| at < haystack.len()) else { return Ok(Value::FALSE) };
    let mut room = tine_runtime::library::non_negative(cx, 2, size)?;
    within_32_bits(cx, 2, size, "is too large")?;
    if size == 0 {
        return Ok(Str::empty().into());
    }
    let can_start = |byte: &u8| matches!(byte, ..0x80 | 0xc2..=0xf4);
    let Some(skipped) = haystack[offset..].iter().position(can_start) else { return Ok(Value::FALSE) };
    let rest = &haystack[offset + skipped..];
    let cost = |cluster: &[u8]| match unit {
        GRAPHEME_EXTR_COUNT => 1,
        GRAPHEME_EXTR_MAXBYTES => cluster.len(),
        _ => String::from_utf8_lossy(cluster).chars().count(),
    };
    // Only a window is split, so that a loop over a long text takes linear time.
    let mut len = 0;
    let mut window = room.saturating_mul(4).saturating_add(16);
    'windows: while len < rest.len() {
        let (end, start) = (rest.len().min(len.saturating_add(window)), len);
        let clusters = lenient_clusters(&rest[start..end]);
        // The last two may go on past the window.
        for cluster in &clusters[..if end == rest.len() { clusters.len() } else { clusters.len().saturating_sub(2) }] {
            let Some(left) = room.checked_sub(cost(cluster)) else { break 'windows };
            (room, len) = (left, len + cluster.len());
        }
        window = window.saturating_mul(2);
    }
    output(next, offset + skipped + len);
    Ok(rest[..len].into())
}

/// @php grapheme_levenshtein(string $string1, string $string2, int $insertion_cost = 1, int $replacement_cost = 1, int $deletion_cost = 1, string $locale = ""): int|false
pub fn grapheme_levenshtein(
    cx: &Context,
    from: &Str,
    to: &Str,
    insertion: i64,
    replacement: i64,
    deletion: i64,
    locale: &Str,
) -> Result<Value> {
    if let Some(index) = [insertion, replacement, deletion].iter().position(|it| !(1..=1_073_741_823).contains(it)) {
        return Err(invalid(cx, index + 3, "must be greater than 0 and less than or equal to 1073741823"));
    }
    refuse_locale(cx, 6, locale)?;
    let Some((from, to)) = clusters(from).zip(clusters(to)) else { return Ok(Value::FALSE) };
    let exactly = Search { is_last: false, ignores_case: false };
    let (from, to) = (exactly.keys(cx, &from)?, exactly.keys(cx, &to)?);
    let mut row: Vec<i64> = (0..=to.len() as i64).map(|len| len * insertion).collect();
    for ours in &from {
        let mut diagonal = row[0];
        row[0] += deletion;
        for (index, theirs) in to.iter().enumerate() {
            let replaced = diagonal + if ours == theirs { 0 } else { replacement };
            diagonal = row[index + 1];
            row[index + 1] = replaced.min(diagonal + deletion).min(row[index] + insertion);
        }
    }
    Ok(row[to.len()].into())
}
