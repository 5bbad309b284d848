//! How alike two strings are.

use crate::library::output;
use crate::{Str, Value};

/// @php levenshtein(string $string1, string $string2, int $insertion_cost = 1, int $replacement_cost = 1, int $deletion_cost = 1): int
pub fn levenshtein(a: &Str, b: &Str, insertion: i64, replacement: i64, deletion: i64) -> i64 {
    let mut row: Vec<i64> = (0..=b.len() as i64).map(|count| count.wrapping_mul(insertion)).collect();
    for ours in a.iter() {
        let mut diagonal = row[0];
        let mut left = diagonal.wrapping_add(deletion);
        row[0] = left;
        for (cell, theirs) in row[1..].iter_mut().zip(b.iter()) {
            let replaced = diagonal.wrapping_add(if ours == theirs { 0 } else { replacement });
            left = replaced.min(cell.wrapping_add(deletion)).min(left.wrapping_add(insertion));
            diagonal = std::mem::replace(cell, left);
        }
    }
    row[b.len()]
}

/// @php similar_text(string $string1, string $string2, &$percent = null): int
/// @after $percent float
pub fn similar_text(a: &Str, b: &Str, percent: Option<&mut Value>) -> i64 {
    let (mut common, mut pending) = (0, vec![(a.as_bytes(), b.as_bytes())]);
    while let Some((a, b)) = pending.pop() {
        let (mut longest, mut improvements) = ((0, 0, 0), 0);
        for (i, j) in (0..a.len()).flat_map(|i| (0..b.len()).map(move |j| (i, j))) {
            let len = a[i..].iter().zip(&b[j..]).take_while(|(a, b)| a == b).count();
            if len > longest.2 {
                (longest, improvements) = ((i, j, len), improvements + 1);
            }
        }
        let (i, j, len @ 1..) = longest else { continue };
        common += len;
        pending.push((&a[i + len..], &b[j + len..]));
        if improvements > 1 {
            pending.push((&a[..i], &b[..j]));
        }
    }
    output(percent, common as f64 * 2.0 * 100.0 / (a.len() + b.len()).max(1) as f64);
    common as i64
}

/// @php soundex(string $string): string
pub fn soundex(string: &Str) -> Str {
    // By letter: its digit, or 0 for those that only separate.
    const CODES: &[u8; 26] = b"01230120022455012623010202";
    let (mut out, mut last) = (Str::empty(), 0);
    for letter in string.iter().filter(|byte| byte.is_ascii_alphabetic()).map(u8::to_ascii_uppercase) {
        let code = CODES[usize::from(letter - b'A')];
        if out.is_empty() {
            out.push(letter);
        } else if code != last && code != b'0' && out.len() < 4 {
            out.push(code);
        }
        last = code;
    }
    out.push_repeated(b'0', 4 - out.len());
    out
}
