//! Sizes in settings, such as `128M`.

use super::strings::{trim_end_by, trim_start_by};
use crate::convert::is_space;
use crate::{Context, Result, Str};

/// @php ini_parse_quantity(string $shorthand): int
pub fn ini_parse_quantity(cx: &Context, shorthand: &Str) -> Result<i64> {
    let (quantity, problem) = read(shorthand);
    problem.map_or(Ok(()), |problem| cx.warn(problem)).map(|()| quantity)
}

fn escaped(bytes: &[u8]) -> String {
    let shown = |&byte: &u8| match b"\n\r\t\x0c\x0b\\\x1b".iter().position(|&special| special == byte) {
        Some(index) => format!("\\{}", &"nrtfv\\e"[index..=index]),
        None if matches!(byte, b' '..=b'~') => char::from(byte).into(),
        None => format!("\\x{byte:02X}"),
    };
    bytes.iter().map(shown).collect()
}

/// The number that PHP takes it for, and the warning if it is malformed.
pub fn read(whole: &[u8]) -> (i64, Option<String>) {
    let taken_as =
        |what: String, meant: &str| Some(format!("{what}, interpreting as \"{meant}\" for backwards compatibility"));
    let invalid = |why: &str| format!("Invalid quantity \"{}\"{why}", escaped(whole));
    let no_digits = || (0, taken_as(invalid(": no valid leading digits"), "0"));
    let kept = trim_end_by(whole, is_space);
    let text = trim_start_by(kept, is_space);
    let ([b'+' | b'-', size @ ..] | size) = text;
    let (base, digits) = match size {
        _ if text.is_empty() => return (0, None),
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', b'o' | b'O', digits @ ..] => (8, digits),
        [b'0', b'b' | b'B', digits @ ..] => (2, digits),
        [b'0', 0, ..] => return (0, Some("Invalid prefix \"0".into())),
        [b'0', next, ..] if !b"0123456789kKmMgG".contains(next) => {
            return (0, taken_as(format!("Invalid prefix \"0{}\"", crate::Shown(&[*next])), "0"));
        }
        [b'0', ..] => (8, size),
        [b'1'..=b'9', ..] => (10, size),
        _ => return no_digits(),
    };
    let is_another_start = match digits {
        [] | [b'+' | b'-', ..] | [b'0', b'x' | b'X' | b'o' | b'O', ..] => true,
        [b'0', b'b' | b'B', ..] => base != 16,
        [first, ..] => is_space(*first),
    };
    if digits.len() < size.len() && is_another_start {
        return (0, taken_as(invalid(": no digits after base prefix"), "0"));
    }
    let values: Vec<u32> = digits.iter().map_while(|&digit| char::from(digit).to_digit(base)).collect();
    if values.is_empty() {
        return no_digits();
    }
    let size = values.iter().try_fold(0u64, |size, &digit| size.checked_mul(base.into())?.checked_add(digit.into()));
    let exact = size.and_then(|size| i64::try_from(i128::from(size) * if text[0] == b'-' { -1 } else { 1 }).ok());
    let number = exact.unwrap_or(size.unwrap_or(u64::MAX) as i64);
    let rest = trim_start_by(&digits[values.len()..], is_space);
    let understood = escaped(&kept[..kept.len() - rest.len()]);
    let unit = escaped(&rest[rest.len().saturating_sub(1)..]);
    let factor: i64 = match &unit[..] {
        "" => 1,
        "k" | "K" => 1 << 10,
        "m" | "M" => 1 << 20,
        "g" | "G" => 1 << 30,
        _ => return (number, taken_as(invalid(&format!(": unknown multiplier \"{unit}\"")), &understood)),
    };
    let problem = match exact.and_then(|number| number.checked_mul(factor)) {
        _ if rest.len() > 1 => taken_as(invalid(""), &(understood + &unit)),
        Some(_) => None,
        None => Some(invalid(": value is out of range, using overflow result for backwards compatibility")),
    };
    (number.wrapping_mul(factor), problem)
}
