//! Binary records: `pack` and `unpack`.

use std::cell::RefCell;

use super::strings::encode::hex;
use super::strings::{before_nul, leading_digits, trim_end_by};
use super::{failed, invalid};
use crate::convert::{to_float, to_int, to_str};
use crate::string::Builder;
use crate::{Arr, Context, Result, Str, Value};

/// How a number is stored. Machine order is little-endian.
#[derive(Clone, Copy)]
struct Layout {
    size: usize,
    big_endian: bool,
    signed: bool,
    float: bool,
}

impl Layout {
    #[inline(always)]
    fn of(code: u8) -> Option<Layout> {
        let size = match code {
            b'c' | b'C' => 1,
            b's' | b'S' | b'n' | b'v' => 2,
            b'i' | b'I' | b'l' | b'L' | b'N' | b'V' | b'f' | b'g' | b'G' => 4,
            b'q' | b'Q' | b'J' | b'P' | b'd' | b'e' | b'E' => 8,
            _ => return None,
        };
        let big_endian = matches!(code, b'n' | b'N' | b'J' | b'G' | b'E');
        let (signed, float) = (matches!(code, b'c' | b's' | b'i' | b'l'), matches!(code, b'd'..=b'g' | b'E' | b'G'));
        Some(Layout { size, big_endian, signed, float })
    }

    fn write(self, cx: &Context, out: &mut Str, value: &Value) -> Result<()> {
        let bits = match (self.float, self.size) {
            (true, 4) => (to_float(cx, value)? as f32).to_bits().into(),
            (true, _) => to_float(cx, value)?.to_bits(),
            (false, _) => to_int(cx, value)? as u64,
        };
        if self.big_endian {
            out.append(&bits.to_be_bytes()[8 - self.size..])
        } else {
            out.append(&bits.to_le_bytes()[..self.size])
        }
        Ok(())
    }

    #[inline(always)]
    fn read(self, bytes: &[u8]) -> Value {
        let shifted = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = if self.big_endian { bytes.iter().fold(0, shifted) } else { bytes.iter().rev().fold(0, shifted) };
        let unused = if self.signed { 64 - 8 * self.size } else { 0 };
        match (self.float, self.size) {
            (true, 4) => f64::from(f32::from_bits(bits as u32)).into(),
            (true, _) => f64::from_bits(bits).into(),
            (false, _) => ((bits as i64) << unused >> unused).into(),
        }
    }
}

/// Reads a code and its count, which is `None` for `*`.
#[inline(always)]
fn next_code(format: &mut &[u8]) -> Option<(u8, Option<usize>)> {
    let code = *format.split_off_first()?;
    if !matches!(format, [b'*' | b'0'..=b'9', ..]) {
        return Some((code, Some(1)));
    }
    let (count, len) = match leading_digits(format, 10, usize::MAX) {
        (_, 0) => (None, 1),
        (count, len) => (Some(count.min(i32::MAX as u64) as usize), len),
    };
    *format = &format[len..];
    Some((code, count))
}

fn warn(cx: &Context, code: u8, problem: impl std::fmt::Display) -> Result<()> {
    cx.warn_in_function(format_args!("Type {}: {problem}", char::from(code)))
}

/// The count of a code that takes no `*`.
fn definite(cx: &Context, code: u8, count: Option<usize>) -> Result<usize> {
    count.map_or_else(|| warn(cx, code, "'*' ignored").map(|()| 1), Ok)
}

/// @php pack(string $format, mixed ...$values): string
/// @effects objects
pub fn pack(cx: &Context, format: &Str, values: &[Value]) -> Result<Str> {
    if let Some(packed) = pack_ints(format, values) {
        return Ok(packed);
    }
    let mut whole_texts = check_format(cx, format, values)?.into_iter();
    let (mut format, mut values, mut out) = (format.as_bytes(), values.iter(), Str::with_capacity(32));
    while let Some((code, count)) = next_code(&mut format) {
        match code {
            b'a' | b'A' | b'Z' | b'h' | b'H' => {
                let value = values.next().unwrap_or(&crate::NULL);
                let text = if count.is_some() { to_str(cx, value)? } else { whole_texts.next().unwrap_or_default() };
                let terminator = usize::from(code == b'Z');
                let count = count.unwrap_or(text.len() + terminator);
                let text = &text[..text.len().min(count.saturating_sub(terminator))];
                if matches!(code, b'h' | b'H') {
                    pack_hex(cx, &mut out, code, text, count)?;
                } else {
                    out.append(text);
                    out.push_repeated(if code == b'A' { b' ' } else { 0 }, count - text.len());
                }
            }
            _ if let Some(layout) = Layout::of(code) => {
                values.by_ref().take(count.unwrap_or(usize::MAX)).try_for_each(|it| layout.write(cx, &mut out, it))?;
            }
            _ => {
                let end = moved(code, out.len(), count.unwrap_or(1)).unwrap_or(0);
                out.truncate(end);
                out.push_repeated(0, end - out.len());
            }
        }
    }
    Ok(out)
}

/// The usual call: an int for each code, so that nothing can be wrong.
fn pack_ints(format: &[u8], values: &[Value]) -> Option<Str> {
    let mut out = (format.len() == values.len()).then(|| Builder::with_capacity(format.len() * 8))?;
    for (&code, value) in format.iter().zip(values) {
        let (layout, number) = (Layout::of(code).filter(|layout| !layout.float)?, value.as_int()?);
        let bytes =
            if layout.big_endian { (number << (64 - 8 * layout.size)).to_be_bytes() } else { number.to_le_bytes() };
        out.append_first(bytes, layout.size);
    }
    Some(out.finish())
}

/// The length after `x`, `X` or `@`; `None` if it would be negative.
fn moved(code: u8, len: usize, count: usize) -> Option<usize> {
    match code {
        b'x' => Some(len + count),
        b'X' => len.checked_sub(count),
        _ => Some(count),
    }
}

/// PHP reports what is wrong with the format before it converts a value, except for the texts of `*`, which this gives.
fn check_format(cx: &Context, mut format: &[u8], mut values: &[Value]) -> Result<Vec<Str>> {
    let (mut len, mut overruns, mut texts) = (0, 0, Vec::new());
    while let Some((code, count)) = next_code(&mut format) {
        let error = |problem: &str| cx.value_error(format_args!("Type {}: {problem}", char::from(code)));
        match code {
            b'a' | b'A' | b'Z' | b'h' | b'H' => {
                let value = values.split_off_first().ok_or_else(|| error("not enough arguments"))?;
                let count = match count {
                    Some(count) => count,
                    None => {
                        texts.push(to_str(cx, value)?);
                        texts[texts.len() - 1].len() + usize::from(code == b'Z')
                    }
                };
                len += if matches!(code, b'h' | b'H') { count.div_ceil(2) } else { count };
            }
            b'x' | b'X' | b'@' => {
                let end = moved(code, len, definite(cx, code, count)?);
                (len, overruns) = (end.unwrap_or(0), overruns + usize::from(end.is_none()));
            }
            _ => {
                let size = Layout::of(code).ok_or_else(|| error("unknown format code"))?.size;
                let taken = values.split_off(..count.unwrap_or(values.len()));
                len += size * taken.ok_or_else(|| error("too few arguments"))?.len();
            }
        }
    }
    if !values.is_empty() {
        cx.warn_in_function(format_args!("{} arguments unused", values.len()))?;
    }
    (0..overruns).try_for_each(|_| warn(cx, b'X', "outside of string")).map(|()| texts)
}

fn pack_hex(cx: &Context, out: &mut Str, code: u8, text: &[u8], count: usize) -> Result<()> {
    if count > text.len() {
        warn(cx, code, "not enough characters in string")?;
    }
    for pair in text.chunks(2) {
        let mut byte = 0u8;
        for (&digit, shift) in pair.iter().zip(if code == b'H' { [4, 0] } else { [0, 4] }) {
            match char::from(digit).to_digit(16) {
                Some(value) => byte |= (value as u8) << shift,
                None => {
                    let mut message = Str::from(format!("pack(): Type {}: illegal hex digit ", char::from(code)));
                    message.push(digit);
                    cx.report(crate::engine::diagnostics::E_WARNING, message)?
                }
            }
        }
        out.push(byte);
    }
    Ok(())
}

/// @php unpack(string $format, string $string, int $offset = 0): array|false
/// @returns array<int|string,int|float|string>|false
pub fn unpack(cx: &Context, format: &Str, string: &Str, offset: i64) -> Result<Value> {
    let data = usize::try_from(offset).ok().and_then(|offset| string.get(offset..));
    let data = data.ok_or_else(|| invalid(cx, 3, "must be contained in argument #2 ($data)"))?;
    let known = &cx.state::<Records>().0[format.hash_code() as usize % RECORDS];
    let read = known.borrow().as_ref().filter(|record| record.format == *format).map(|record| record.read(data));
    match read {
        Some(Some(fields)) => Ok(fields.into()),
        Some(None) => unpack_any(cx, format, data),
        None => {
            let fields = unpack_any(cx, format, data)?;
            // A format that is put together for one call is seldom met again.
            known.replace(fields.as_arr().filter(|_| format.count().is_immortal()).map(|it| Record::new(format, it)));
            Ok(fields)
        }
    }
}

const RECORDS: usize = 16;

/// The latest formats, by their hashes.
#[derive(Default)]
struct Records([RefCell<Option<Record>>; RECORDS]);

/// A format of a few numbers, which need not be parsed again and whose results share their keys.
struct Record {
    format: Str,
    /// Empty for another kind of format.
    layouts: Vec<Layout>,
    size: usize,
    keys: Arr,
}

impl Record {
    fn new(format: &Str, sample: &Arr) -> Record {
        let fields = |mut field: &[u8]| {
            let (code, count) = next_code(&mut field)?;
            Some(std::iter::repeat_n(Layout::of(code)?, count.filter(|&count| count <= 64)?))
        };
        let parts: Option<Vec<_>> = format.split(|&byte| byte == b'/').map(fields).collect();
        let layouts: Vec<Layout> = parts.into_iter().flatten().flatten().collect();
        // A name that is given twice has one element.
        let (layouts, keys) =
            if layouts.len() == sample.len() { (layouts, sample.clone()) } else { Default::default() };
        Record { format: format.clone(), size: layouts.iter().map(|layout| layout.size).sum(), layouts, keys }
    }

    #[inline]
    fn read(&self, data: &[u8]) -> Option<Arr> {
        let mut rest = data.get(..self.size).filter(|_| self.size > 0)?;
        let number = |layout: &Layout| layout.read(rest.split_off(..layout.size).unwrap_or_default());
        Some(self.layouts.iter().map(number).collect::<Arr>().keyed_like(&self.keys))
    }
}

fn unpack_any(cx: &Context, mut format: &[u8], data: &[u8]) -> Result<Value> {
    let (mut fields, mut at) = (Arr::hash_with_capacity(4), 0usize);
    while let Some((code, count)) = next_code(&mut format) {
        let name = &format[..format.iter().position(|&byte| byte == b'/').unwrap_or(format.len())];
        format = format.get(name.len() + 1..).unwrap_or_default();
        let (layout, left) = (Layout::of(code), data.len() - at);
        let (size, repeats) = match code {
            b'@' if count.is_none() => {
                warn(cx, code, "outside of string")?;
                continue;
            }
            b'X' | b'@' => {
                let count = definite(cx, code, count)?;
                match code {
                    b'X' => at = at.saturating_sub(count),
                    // PHP takes the position for a number of repetitions too.
                    _ if count == 0 => {}
                    _ if count <= data.len() => at = count,
                    _ => warn(cx, code, "outside of string")?,
                }
                continue;
            }
            b'a' | b'A' | b'Z' => (count.unwrap_or(left), Some(1)),
            b'h' | b'H' => (count.map_or(left, |count| count.div_ceil(2)), Some(1)),
            b'x' => (1, count),
            _ => (
                layout.ok_or_else(|| cx.value_error(format_args!("Invalid format type {}", char::from(code))))?.size,
                count,
            ),
        };
        for number in 1..=repeats.unwrap_or_else(|| left / size) as i64 {
            let Some(bytes) = data.get(at..at + size) else {
                let (code, left) = (char::from(code), data.len() - at);
                let verb = if left == 1 { "was" } else { "were" };
                return failed(
                    cx,
                    format_args!(
                        "Type {code}: not enough input values, need {size} values but only {left} {verb} provided"
                    ),
                );
            };
            // PHP moves on by the size as it was written, and `*` is -1.
            at = if matches!(code, b'h' | b'H') && count.is_none() { at.saturating_sub(1) } else { at + size };
            let value = match layout {
                Some(layout) => layout.read(bytes),
                None if code == b'x' => continue,
                None => unpack_text(code, bytes, count).into(),
            };
            match name {
                [] => fields.insert(number.into(), value),
                _ if repeats == Some(1) => fields.insert((&Str::new(name)).into(), value),
                _ => fields.insert((&Str::from_slices(&[name, &Str::from(number)])).into(), value),
            }
        }
    }
    Ok(fields.into())
}

fn unpack_text(code: u8, bytes: &[u8], count: Option<usize>) -> Str {
    match code {
        b'a' => Str::new(bytes),
        b'A' => Str::new(trim_end_by(bytes, |byte| b"\0 \t\r\n".contains(&byte))),
        b'Z' => Str::new(before_nul(bytes)),
        _ => {
            let mut digits = hex(bytes);
            if code == b'h' {
                digits.bytes_mut().chunks_exact_mut(2).for_each(<[u8]>::reverse);
            }
            digits.truncate(count.unwrap_or(usize::MAX));
            digits
        }
    }
}
