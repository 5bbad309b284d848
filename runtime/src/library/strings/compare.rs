//! Ordering strings.

use std::cmp::Ordering;

use super::cut;
use crate::convert::is_space;
use crate::library::{invalid, mistyped, non_negative, span};
use crate::{Context, Result, Str, Value};

/// The difference of the first unequal bytes, or else the order of the lengths.
#[inline]
fn difference(a: &[u8], b: &[u8], fold: impl Fn(&u8) -> u8) -> i64 {
    let alike =
        |(a, b): &(&[u8; 16], &[u8; 16])| a.iter().zip(*b).fold(0, |bits, (a, b)| bits | (fold(a) ^ fold(b))) == 0;
    let same = a.as_chunks().0.iter().zip(b.as_chunks().0).take_while(alike).count() * 16;
    let mut differences = a[same..].iter().zip(&b[same..]).map(|(a, b)| i64::from(fold(a)) - i64::from(fold(b)));
    differences.find(|&difference| difference != 0).unwrap_or(a.len().cmp(&b.len()) as i64)
}

fn prefix(string: &[u8], length: usize) -> &[u8] {
    &string[..length.min(string.len())]
}

/// @php strcmp(string $string1, string $string2): int
/// @returns int<-255,255>
pub fn strcmp(a: &Str, b: &Str) -> i64 {
    let head = crate::string::first_word;
    let at = (head(a) ^ head(b)).trailing_zeros() as usize / 8;
    if at < a.len().min(b.len()).min(8) {
        return i64::from(a[at]) - i64::from(b[at]);
    }
    if a == b {
        return 0;
    }
    difference(a, b, |&byte| byte)
}

/// @php strcoll(string $string1, string $string2): int
pub fn strcoll(a: &Str, b: &Str) -> i64 {
    let terminated = |text: &Str| [super::before_nul(text), b"\0"].concat();
    difference(&terminated(a), &terminated(b), |&byte| byte)
}

/// @php strcasecmp(string $string1, string $string2): int
/// @returns int<-255,255>
pub fn strcasecmp(a: &Str, b: &Str) -> i64 {
    difference(a, b, u8::to_ascii_lowercase)
}

/// @php strncmp(string $string1, string $string2, int $length): int
pub fn strncmp(cx: &Context, a: &Str, b: &Str, length: i64) -> Result<i64> {
    non_negative(cx, 3, length).map(|length| difference(prefix(a, length), prefix(b, length), |&byte| byte))
}

/// @php strncasecmp(string $string1, string $string2, int $length): int
pub fn strncasecmp(cx: &Context, a: &Str, b: &Str, length: i64) -> Result<i64> {
    non_negative(cx, 3, length).map(|length| difference(prefix(a, length), prefix(b, length), u8::to_ascii_lowercase))
}

/// @php substr_compare(string $haystack, string $needle, int $offset, ?int $length = null, bool $case_insensitive = false): int
pub fn substr_compare(
    cx: &Context,
    haystack: &Str,
    needle: &Str,
    offset: i64,
    length: Option<i64>,
    fold: bool,
) -> Result<i64> {
    let length = length.map_or(Ok(usize::MAX), |length| non_negative(cx, 4, length))?;
    if length > 0 && offset > haystack.len() as i64 {
        return Err(invalid(cx, 3, "must be contained in argument #1 ($haystack)"));
    }
    let (a, b) = (prefix(&haystack[span(haystack.len(), offset, None)], length), prefix(needle, length));
    Ok(difference(a, b, |byte| if fold { byte.to_ascii_lowercase() } else { *byte }))
}

/// @php hash_equals(string $known_string, string $user_string): bool
/// @accepts $known_string mixed
/// @accepts $user_string mixed
pub fn hash_equals(cx: &Context, known: &Value, user: &Value) -> Result<bool> {
    let known = known.as_str().ok_or_else(|| mistyped(cx, 1, "string", known))?;
    let user = user.as_str().ok_or_else(|| mistyped(cx, 2, "string", user))?;
    Ok(known.len() == user.len()
        && known.iter().zip(user.iter()).fold(0, |bits, (a, b)| std::hint::black_box(bits | a ^ b)) == 0)
}

/// @php strnatcmp(string $string1, string $string2): int
pub fn strnatcmp(a: &Str, b: &Str) -> i64 {
    natural_order(a, b, false) as i64
}

/// @php strnatcasecmp(string $string1, string $string2): int
pub fn strnatcasecmp(a: &Str, b: &Str) -> i64 {
    natural_order(a, b, true) as i64
}

/// Runs of digits compare as numbers, or as fractions if one starts with 0; whitespace is skipped.
pub(crate) fn natural_order<'a>(mut a: &'a [u8], mut b: &'a [u8], fold: bool) -> Ordering {
    if a.is_empty() || b.is_empty() {
        return a.len().cmp(&b.len());
    }
    for side in [&mut a, &mut b] {
        while let [b'0', b'0'..=b'9', ..] = side {
            *side = &side[1..];
        }
    }
    // A common start decides nothing, up to its last byte that is neither a digit nor a space.
    let common = a.iter().zip(b).take(a.len().min(b.len()) - 1).take_while(|(a, b)| a == b).count();
    let skipped = super::trim_end_by(&a[..common], |byte| byte.is_ascii_digit() || is_space(byte)).len();
    (a, b) = (&a[skipped..], &b[skipped..]);
    let first = |side: &[u8]| side.first().map_or(0, |&byte| if fold { byte.to_ascii_uppercase() } else { byte });
    let digits = |side: &[u8]| side.iter().take_while(|byte| byte.is_ascii_digit()).count();
    loop {
        (a, b) = (super::trim_start_by(a, is_space), super::trim_start_by(b, is_space));
        if first(a).is_ascii_digit() && first(b).is_ascii_digit() {
            let ((ours, our_rest), (theirs, their_rest)) = (a.split_at(digits(a)), b.split_at(digits(b)));
            let by_length = if a[0] == b'0' || b[0] == b'0' { Ordering::Equal } else { ours.len().cmp(&theirs.len()) };
            let order = by_length.then(ours.cmp(theirs));
            (a, b) = (our_rest, their_rest);
            if order.is_ne() || a.is_empty() || b.is_empty() {
                return order.then(a.len().cmp(&b.len()));
            }
        }
        let order = first(a).cmp(&first(b));
        if order.is_ne() || a.len() <= 1 || b.len() <= 1 {
            return order.then(a.len().max(1).cmp(&b.len().max(1)));
        }
        (a, b) = (&a[1..], &b[1..]);
    }
}

/// @php version_compare(string $version1, string $version2, ?string $operator = null): int|bool
pub fn version_compare(cx: &Context, a: &Str, b: &Str, operator: Option<&Str>) -> Result<Value> {
    let order = version_order(super::before_nul(a), super::before_nul(b));
    let Some(operator) = operator else { return Ok((order as i64).into()) };
    Ok(Value::bool(match operator.as_bytes() {
        b"<" | b"lt" => order.is_lt(),
        b"<=" | b"le" => order.is_le(),
        b">" | b"gt" => order.is_gt(),
        b">=" | b"ge" => order.is_ge(),
        b"==" | b"=" | b"eq" => order.is_eq(),
        b"!=" | b"<>" | b"ne" => order.is_ne(),
        _ => return Err(invalid(cx, 3, "must be a valid comparison operator")),
    }))
}

/// With a dot for each run of punctuation, and between digits and letters. One that starts with `#` stays as it is.
fn canonical_version(version: &[u8]) -> Vec<u8> {
    if version.starts_with(b"#") {
        return version.to_vec();
    }
    let mut out = version[..1].to_vec();
    for &[previous, byte] in version.array_windows() {
        let changes_kind = previous != b'.' && byte != b'.' && previous.is_ascii_digit() != byte.is_ascii_digit();
        if (changes_kind || !byte.is_ascii_alphanumeric()) && !out.ends_with(b".") {
            out.push(b'.');
        }
        if byte.is_ascii_alphanumeric() || (changes_kind && !b"-_+".contains(&byte)) {
            out.push(byte);
        }
    }
    out.pop_if(|last| *last == b'.');
    out
}

fn version_order(a: &[u8], b: &[u8]) -> Ordering {
    /// Stands for any number, which ranks above the pre-release words.
    const NUMBER: &[u8] = b"#";
    const WORDS: [(&[u8], u8); 7] = [(b"dev", 1), (b"a", 2), (b"b", 3), (b"RC", 4), (b"rc", 4), (NUMBER, 5), (b"p", 6)];
    if a.is_empty() || b.is_empty() {
        return a.len().cmp(&b.len());
    }
    let number = |part: &[u8]| match super::leading_digits(part, 10, usize::MAX) {
        (_, 0) => None,
        (number, _) => Some(number.min(i64::MAX as u64)),
    };
    let rank = |part: &[u8]| {
        let part = if number(part).is_some() { NUMBER } else { part };
        WORDS.iter().find(|(word, _)| part.starts_with(word)).map_or(0, |word| word.1)
    };
    let (a, b) = (canonical_version(a), canonical_version(b));
    let (mut a, mut b) = (Some(&a[..]), Some(&b[..]));
    while let (Some(ours @ [_, ..]), Some(theirs @ [_, ..])) = (a, b) {
        let ((ours, our_rest), (theirs, their_rest)) = (cut(ours, b'.'), cut(theirs, b'.'));
        (a, b) = (our_rest, their_rest);
        let order = number(ours).zip(number(theirs)).map_or(rank(ours).cmp(&rank(theirs)), |(a, b)| a.cmp(&b));
        if order.is_ne() {
            return order;
        }
    }
    match (a, b) {
        (Some(rest), _) => number(rest).map_or_else(|| version_order(rest, NUMBER), |_| Ordering::Greater),
        (_, Some(rest)) => number(rest).map_or_else(|| version_order(NUMBER, rest), |_| Ordering::Less),
        _ => Ordering::Equal,
    }
}
