//! Comma-separated values.

use super::stream::{reading, write_to};
use crate::convert::{is_space, to_str};
use crate::library::{deprecated, invalid};
use crate::{Arr, Context, Result, Str, Value};

#[derive(Clone, Copy)]
struct Dialect {
    separator: u8,
    enclosure: u8,
    escape: Option<u8>,
}

impl Dialect {
    /// From three arguments, the first of which is at `position`.
    fn new(cx: &Context, position: usize, separator: &Str, enclosure: &Str, escape: Option<&Value>) -> Result<Dialect> {
        let single = |text: &Str, offset: usize| match text[..] {
            [byte] => Ok(byte),
            _ => Err(invalid(cx, position + offset, "must be a single character")),
        };
        let (separator, enclosure) = (single(separator, 0)?, single(enclosure, 1)?);
        let escape = match escape.and_then(Value::as_str) {
            Some(escape) if escape.len() > 1 => {
                return Err(invalid(cx, position + 2, "must be empty or a single character"));
            }
            Some(escape) => escape.first().copied(),
            None => deprecated(cx, "the $escape parameter must be provided as its default value will change")
                .map(|()| Some(b'\\'))?,
        };
        Ok(Dialect { separator, enclosure, escape })
    }

    /// Splits a record. A quoted field that is open at the end of `line` goes on in the line that `more` gives.
    fn parse(self, mut line: Str, more: &mut dyn FnMut() -> Result<Option<Str>>) -> Result<Arr> {
        if without_line_end(&line).is_empty() {
            return Ok(Arr::list([Value::NULL]));
        }
        let (mut fields, mut at) = (Arr::new(), 0);
        loop {
            let blanks = line[at..].iter().take_while(|&&byte| is_space(byte) && byte != self.separator).count();
            let blanks = if line.get(at + blanks) == Some(&self.enclosure) { blanks } else { 0 };
            let mut quoted = (line.get(at + blanks) == Some(&self.enclosure)).then(Str::empty);
            if let Some(field) = &mut quoted {
                at += blanks + 1;
                loop {
                    let (kept, len) = match line[at..] {
                        [] => match more()? {
                            Some(next) => {
                                (line, at) = (next, 0);
                                continue;
                            }
                            None => break,
                        },
                        [a, b, ..] if a == self.enclosure && b == a => (1, 2),
                        [a, ..] if a == self.enclosure => (0, 1),
                        [a, _, ..] if Some(a) == self.escape => (2, 2),
                        _ => (1, 1),
                    };
                    field.append(&line[at..at + kept]);
                    at += len;
                    if kept == 0 {
                        break;
                    }
                }
            }
            let rest = without_line_end(&line).get(at..).unwrap_or_default();
            let text = rest.split(|&byte| byte == self.separator).next().unwrap_or_default();
            fields.push(
                quoted
                    .map_or_else(|| Str::new(without_line_end(text)), |field| Str::from_slices(&[&field, text]))
                    .into(),
            );
            if text.len() == rest.len() {
                return Ok(fields);
            }
            at += text.len() + 1;
        }
    }

    fn push_field(self, out: &mut Str, field: &[u8]) {
        let is_special = |&byte: &u8| {
            byte == self.separator || byte == self.enclosure || Some(byte) == self.escape || b"\n\r\t ".contains(&byte)
        };
        if !field.iter().any(is_special) {
            return out.append(field);
        }
        out.push(self.enclosure);
        let mut escaped = false;
        for &byte in field {
            if byte == self.enclosure && !escaped && Some(byte) != self.escape {
                out.push(byte);
            }
            escaped = Some(byte) == self.escape;
            out.push(byte);
        }
        out.push(self.enclosure);
    }
}

/// PHP overlooks malformed UTF-8 when it looks for the line end, and then cuts as many bytes off the very end.
fn without_line_end(line: &[u8]) -> &[u8] {
    let cut = match well_formed_end(line) {
        [before @ .., b'\n'] => 1 + usize::from(well_formed_end(before).ends_with(b"\r")),
        [.., b'\r'] => 1,
        _ => 0,
    };
    &line[..line.len() - cut]
}

#[inline]
fn well_formed_end(mut text: &[u8]) -> &[u8] {
    while let [before @ .., 0x80..=0xff] = text
        && text[text.len().saturating_sub(4)..].utf8_chunks().last().is_some_and(|last| !last.invalid().is_empty())
    {
        text = before;
    }
    text
}

/// @php str_getcsv(string $string, string $separator = ",", string $enclosure = "\"", string $escape = UNKNOWN): array
/// @returns list<string|null>
pub fn str_getcsv(cx: &Context, string: &Str, separator: &Str, enclosure: &Str, escape: Option<&Value>) -> Result<Arr> {
    Dialect::new(cx, 2, separator, enclosure, escape)?.parse(string.clone(), &mut || Ok(None))
}

/// @php fgetcsv($stream, ?int $length = null, string $separator = ",", string $enclosure = "\"", string $escape = UNKNOWN): array|false
/// @returns list<string|null>|false
/// @effects user
pub fn fgetcsv(
    cx: &Context,
    stream: &Value,
    length: Option<i64>,
    separator: &Str,
    enclosure: &Str,
    escape: Option<&Value>,
) -> Result<Value> {
    let dialect = Dialect::new(cx, 3, separator, enclosure, escape)?;
    let limit = match length {
        None | Some(0) => usize::MAX,
        Some(length) => {
            length.try_into().map_err(|_| invalid(cx, 2, format_args!("must be between 0 and {}", i64::MAX - 1)))?
        }
    };
    let line = |limit: usize| reading(cx, stream, |stream| stream.read_through(cx, b"\n", limit)).map(Option::flatten);
    line(limit)?.map(|first| dialect.parse(first, &mut || line(usize::MAX))).transpose().map(Value::or_false)
}

/// The fields of a record that starts with `line` and may go on in the stream.
///
/// @php __tine_csv_record($stream, string $line, string $separator, string $enclosure, string $escape): array
/// @returns list<string|null>
/// @effects user
pub fn record(cx: &Context, stream: &Value, line: Str, separator: &Str, enclosure: &Str, escape: &Str) -> Result<Arr> {
    let mut more = || reading(cx, stream, |stream| stream.read_through(cx, b"\n", usize::MAX)).map(Option::flatten);
    Dialect::new(cx, 1, separator, enclosure, Some(&escape.into()))?.parse(line, &mut more)
}

/// @php fputcsv($stream, array $fields, string $separator = ",", string $enclosure = "\"", string $escape = UNKNOWN, string $eol = "\n"): int|false
/// @effects user
pub fn fputcsv(
    cx: &Context,
    stream: &Value,
    fields: &Arr,
    separator: &Str,
    enclosure: &Str,
    escape: Option<&Value>,
    eol: &Str,
) -> Result<Value> {
    let (dialect, mut line) =
        (Dialect::new(cx, 3, separator, enclosure, escape)?, Str::with_capacity(fields.len() * 16));
    for (index, field) in fields.values().enumerate() {
        if index > 0 {
            line.push(dialect.separator);
        }
        dialect.push_field(&mut line, &to_str(cx, field)?);
    }
    line.append(eol);
    write_to(cx, stream, &line)
}
