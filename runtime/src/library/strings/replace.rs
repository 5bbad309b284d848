//! Replacing parts of strings.

use super::basic::strtolower;
use super::{ByteSet, find, find_byte, is_any, mapped, occurrences, rewritten, wide};
use crate::convert::{to_int, to_str};
use crate::library::{Deferred, mistyped, output, span, string_argument};
use crate::string::{Builder, same_bytes};
use crate::{Arr, Context, Result, Str, Value};

/// Replaces in `subject` where `needle` occurs in `searched`, which is `subject` or its lower-case form.
fn replace_all(subject: &Str, searched: &[u8], needle: &[u8], replacement: &[u8], count: Option<&mut usize>) -> Str {
    match (needle, replacement) {
        ([], _) => subject.clone(),
        (&[from], &[to]) if searched.as_ptr() == subject.as_ptr() => {
            let Some(first) = find_byte(subject, from) else { return subject.clone() };
            if let Some(count) = count {
                *count += memchr::memchr_iter(from, &subject[first..]).count();
            }
            mapped(subject, move |byte| if byte == from { to } else { byte })
        }
        _ => {
            let Some(first) = find(searched, needle) else { return subject.clone() };
            let growth = replacement.len().saturating_sub(needle.len()) * (2 + subject.len() / 32).min(1024);
            let (mut out, mut copied) = (Builder::with_capacity(subject.len() + growth + 16), 0);
            let mut found = 0;
            let mut replace = |at: usize| {
                out.append_part(subject, copied, at);
                out.append(replacement);
                (copied, found) = (at + needle.len(), found + 1);
            };
            replace(first);
            let start = first + needle.len();
            for_each_occurrence(&searched[start..], needle, |at| replace(start + at));
            count.into_iter().for_each(|count| *count += found);
            out.append(&subject[copied..]);
            out.finish()
        }
    }
}

/// [`occurrences`], for many that lie close together.
#[inline(always)]
fn for_each_occurrence(text: &[u8], needle: &[u8], mut visit: impl FnMut(usize)) {
    let (first, mut free, mut misses) = (needle[0], 0, 0);
    for at in wide::positions(text, move |byte| byte == first) {
        if at >= free && text.get(at..at + needle.len()).is_some_and(|found| same_bytes(found, needle)) {
            visit(at);
            (free, misses) = (at + needle.len(), 0);
        } else if at >= free {
            misses += 1;
            if misses > 8 {
                return occurrences(&text[at..], needle).for_each(|found| visit(at + found));
            }
        }
    }
}

/// Gives `subject` with each of its strings changed; `None` drops an element, or makes the whole null.
fn map_subjects(
    cx: &Context,
    deferred: &Deferred,
    subject: &Value,
    change: &mut dyn FnMut(Str) -> Result<Option<Str>>,
) -> Result<Value> {
    map_subjects_while(subject, |value| Some(deferred.text(cx, value)), change)
}

/// [`map_subjects`], as far as `text` gives a string.
pub(crate) fn map_subjects_while(
    subject: &Value,
    text: impl Fn(&Value) -> Option<Str>,
    change: &mut dyn FnMut(Str) -> Result<Option<Str>>,
) -> Result<Value> {
    let Some(subjects) = subject.as_arr() else { return Ok(change(text(subject).unwrap_or_default())?.into()) };
    let mut results = Arr::with_capacity(subjects.len());
    for (key, subject) in subjects.iter().map_while(|(key, subject)| Some((key, text(subject)?))) {
        if let Some(result) = change(subject)? {
            results.insert(key, result.into());
        }
    }
    Ok(results.into())
}

fn replace(
    cx: &Context,
    search: &Value,
    replace: &Value,
    subject: &Value,
    total: Option<&mut Value>,
    fold: bool,
) -> Result<Value> {
    if !search.is_arr() && replace.is_arr() {
        return Err(cx.argument_error("TypeError", 2, "must be of type string when argument #1 ($search) is a string"));
    }
    let (mut count, deferred) = (0, Deferred::default());
    let text = |value: &Value| deferred.text(cx, value);
    let mut once = |subject: &Str, needle: &Str, replacement: &Str| match fold {
        true => replace_all(subject, &strtolower(subject), &strtolower(needle), replacement, Some(&mut count)),
        false => replace_all(subject, subject, needle, replacement, Some(&mut count)),
    };
    let result = map_subjects(cx, &deferred, subject, &mut |mut subject| {
        let Some(needles) = search.as_arr() else {
            return Ok(Some(once(&subject, &text(search), &text(replace))));
        };
        let mut replacements = replace.as_arr().map(Arr::values);
        for needle in needles.values() {
            if subject.is_empty() {
                break;
            }
            let replacement = replacements.as_mut().map_or(replace, |rest| rest.next().unwrap_or(&crate::NULL));
            subject = once(&subject, &text(needle), &text(replacement));
        }
        Ok(Some(subject))
    })?;
    output(total, count);
    deferred.finish(result)
}

/// @php str_replace(array|string $search, array|string $replace, array|string $subject, &$count = null): array|string
/// @returns string|array<key($subject),string>
/// @after $count int<0,max>
/// @effects objects
pub fn str_replace(
    cx: &Context,
    search: &Value,
    with: &Value,
    subject: &Value,
    count: Option<&mut Value>,
) -> Result<Value> {
    replace(cx, search, with, subject, count, false)
}

/// @special str_replace(string $search, string $replace, string $subject): string
pub fn str_replace_once(search: &Str, replace: &Str, subject: &Str) -> Str {
    replace_all(subject, subject, search, replace, None)
}

/// @special str_replace(array|string $search, array|string $replace, string $subject): string
/// @effects objects
pub fn str_replace_in_string(cx: &Context, search: &Value, with: &Value, subject: &Value) -> Result<Str> {
    // The usual lists, of nothing but strings, need no conversions.
    if let (Some(needles), Some(mut text)) = (search.as_arr().filter(|it| it.is_packed()), subject.as_str().cloned())
        && let replacements = with.as_arr().map_or(std::slice::from_ref(with), Arr::list_slots)
        && (with.is_str() || replacements.len() == needles.len())
        && needles.list_slots().iter().chain(replacements).all(Value::is_str)
    {
        let replacements = replacements.iter().filter_map(Value::as_str).cycle();
        for (needle, replacement) in needles.list_slots().iter().filter_map(Value::as_str).zip(replacements) {
            text = replace_all(&text, &text, needle, replacement, None);
        }
        return Ok(text);
    }
    to_str(cx, &replace(cx, search, with, subject, None, false)?)
}

/// @php str_ireplace(array|string $search, array|string $replace, array|string $subject, &$count = null): array|string
/// @returns string|array<key($subject),string>
/// @after $count int<0,max>
/// @effects objects
pub fn str_ireplace(
    cx: &Context,
    search: &Value,
    with: &Value,
    subject: &Value,
    count: Option<&mut Value>,
) -> Result<Value> {
    replace(cx, search, with, subject, count, true)
}

/// @php strtr(string $string, array|string $from, ?string $to = UNKNOWN): string
/// @accepts $from mixed
/// @accepts $to mixed
/// @effects objects
pub fn strtr(cx: &Context, string: &Str, from: &Value, to: Option<&Value>) -> Result<Str> {
    let Some(to) = to else {
        return translate_pairs(cx, string, from.as_arr().ok_or_else(|| mistyped(cx, 2, "array", from))?);
    };
    Ok(translate_bytes(string, &string_argument(cx, 2, from)?, &string_argument(cx, 3, to)?))
}

/// @special strtr(string $string, string $from, string $to): string
pub fn translate_bytes(string: &Str, from: &Str, to: &Str) -> Str {
    let pairs = from.len().min(to.len());
    if (1..=4).contains(&pairs) {
        let [from, to] = [from, to].map(|list| [0, 1, 2, 3].map(|index| list[index.min(pairs - 1)]));
        if wide::len_before(string, move |byte| is_any(byte, &from)) == string.len() {
            return string.clone();
        }
        return mapped(string, move |byte| {
            (0..4).fold(byte, |new, index| if byte == from[index] { to[index] } else { new })
        });
    }
    let mut table: [u8; 256] = std::array::from_fn(|byte| byte as u8);
    from.iter().zip(to.iter()).for_each(|(&from, &to)| table[usize::from(from)] = to);
    let mut result = string.clone();
    if let Some(first) = string.iter().position(|&byte| table[usize::from(byte)] != byte) {
        result.bytes_mut()[first..].iter_mut().for_each(|byte| *byte = table[usize::from(*byte)]);
    }
    result
}

fn translate_pairs(cx: &Context, string: &Str, pairs: &Arr) -> Result<Str> {
    /// Up to this many pairs are tried one by one, which is cheaper than hashing each possible length.
    const FEW: usize = 8;
    if string.is_empty() {
        return Ok(Str::empty());
    }
    let (mut starts, mut lengths, mut longest) = (ByteSet::of(b""), ByteSet::of(b""), 0);
    let mut few = [const { (Str::empty(), None) }; FEW];
    for (index, (key, replacement)) in pairs.iter().enumerate() {
        let key = key.to_str();
        let Some(&first) = key.first() else {
            // PHP converts a lone replacement before it looks at the key.
            if pairs.len() == 1 {
                crate::convert::to_str(cx, replacement)?;
            }
            cx.warn_in_function("Ignoring replacement of empty string")?;
            continue;
        };
        starts.insert(first);
        lengths.insert(key.len() as u8);
        longest = longest.max(key.len());
        if let Some(pair) = few.get_mut(index) {
            *pair = (key, Some(replacement));
        }
    }
    if let Some(only) = pairs.values().next().filter(|_| pairs.len() == 1) {
        return Ok(replace_all(string, string, &few[0].0, &to_str(cx, only)?, None));
    }
    let longest_match = |text: &[u8]| {
        let Some(few) = few.get(..pairs.len()) else {
            let mut lengths = (1..=longest.min(text.len())).rev().filter(|&len| lengths.has(len as u8));
            return lengths.find_map(|len| Some((len, pairs.lookup(&text[..len])?)));
        };
        let mut best = None;
        for (key, replacement) in few {
            if key.first() == text.first()
                && text.get(..key.len()).is_some_and(|start| same_bytes(start, key))
                && best.is_none_or(|(len, _)| len < key.len())
            {
                best = replacement.map(|replacement| (key.len(), replacement));
            }
        }
        best
    };
    let mut outcome = Ok(());
    let rewrite = |out: &mut Builder, rest: &[u8]| match longest_match(rest) {
        Some((len, replacement)) if outcome.is_ok() => {
            match replacement.as_str() {
                Some(text) => out.append(text),
                None => outcome = to_str(cx, replacement).map(|text| out.append(&text)),
            }
            len
        }
        _ => {
            out.push(rest[0]);
            1
        }
    };
    let result = match few.get(..pairs.len()) {
        Some([only, ..]) if pairs.len() <= 4 && !only.0.is_empty() => {
            let firsts: [u8; 4] = std::array::from_fn(|index| few[index].0.first().copied().unwrap_or(only.0[0]));
            rewritten(string, move |byte| is_any(byte, &firsts), rewrite)
        }
        _ => rewritten(string, |byte| starts.has(byte), rewrite),
    };
    outcome.map(|()| result)
}

/// @special substr_replace(string $string, string $replace, int $offset, ?int $length = null): string
pub fn splice(string: &Str, replace: &Str, offset: i64, length: Option<i64>) -> Str {
    let cut = span(string.len(), offset, length);
    Str::from_slices(&[&string[..cut.start], replace, &string[cut.end..]])
}

/// @php substr_replace(array|string $string, array|string $replace, array|int $offset, array|int|null $length = null): array|string
/// @effects objects
pub fn substr_replace(cx: &Context, string: &Value, replace: &Value, offset: &Value, length: &Value) -> Result<Value> {
    if let Some(index) = [offset, length].iter().position(|argument| argument.is_arr() && !string.is_arr()) {
        return Err(cx.argument_error("TypeError", index + 3, "cannot be an array when working on a single string"));
    }
    let mut sources = [replace, offset, length].map(|argument| (argument, argument.as_arr().map(Arr::values)));
    let deferred = Deferred::default();
    let result = map_subjects(cx, &deferred, string, &mut |string| {
        deferred.finish(())?;
        let [replace, offset, length] = sources.each_mut().map(|(single, list)| match list {
            Some(list) => list.next(),
            None => Some(*single).filter(|single| single.is_set()),
        });
        let offset = to_int(cx, offset.unwrap_or(&crate::NULL))?;
        let length = length.map(|length| to_int(cx, length)).transpose()?;
        Ok(Some(splice(&string, &to_str(cx, replace.unwrap_or(&crate::NULL))?, offset, length)))
    })?;
    deferred.finish(result)
}
