//! The `printf` family.

use super::leading_digits;
use super::wide::positions;
use crate::convert::{push_fixed, push_general, to_float, to_int, with_digits};
use crate::library::bases::{DIGITS, to_base};
use crate::library::{Deferred, notice};
use crate::string::Builder;
use crate::{Arr, Context, Result, Str, Value};

const INT_MAX: u64 = i32::MAX as u64;

/// @php sprintf(string $format, mixed ...$values): string
/// @effects objects
pub fn sprintf(cx: &Context, format: &Str, values: &[Value]) -> Result<Str> {
    formatted(cx, format, values, Some(1))
}

/// @php vsprintf(string $format, array $values): string
/// @effects objects
pub fn vsprintf(cx: &Context, format: &Str, values: &Arr) -> Result<Str> {
    formatted(cx, format, &values.values().cloned().collect::<Vec<_>>(), None)
}

/// @php printf(string $format, mixed ...$values): int
/// @effects user
pub fn printf(cx: &Context, format: &Str, values: &[Value]) -> Result<i64> {
    print(cx, format, values, Some(1))
}

/// @php vprintf(string $format, array $values): int
/// @effects user
pub fn vprintf(cx: &Context, format: &Str, values: &Arr) -> Result<i64> {
    print(cx, format, &values.values().cloned().collect::<Vec<_>>(), None)
}

/// One `%d` or `%s` with a width, which is negative to align it left. The compiler makes these of literal formats.
///
/// @php __tine_padded(int|string $value, int $width, bool $zeros): string
pub fn padded(value: &Value, width: i64, zeros: bool) -> Str {
    let (letter, padding) = (if value.is_int() { b'd' } else { b's' }, if zeros { b'0' } else { b' ' });
    let spec = Spec { letter, padding, left_aligned: width < 0, width: width.unsigned_abs() as usize, ..Spec::PLAIN };
    let mut out = Builder::with_capacity(spec.width + 16);
    if spec.push_usual(&mut out, value).is_some() {
        return out.finish();
    }
    let mut text = value.as_str().cloned().unwrap_or_else(|| (value.bits() as i64).into());
    if text.len() < spec.width {
        spec.pad(&mut text, 0);
    }
    text
}

fn print(cx: &Context, format: &[u8], values: &[Value], leading: Option<usize>) -> Result<i64> {
    let deferred = Deferred::default();
    let text = format_leniently(cx, &deferred, format, values, leading)?;
    cx.echo(&text)?;
    deferred.finish(text.len() as i64)
}

/// `leading` is how many arguments of the call come before the values, or `None` if they came in an array.
pub(crate) fn formatted(cx: &Context, format: &[u8], values: &[Value], leading: Option<usize>) -> Result<Str> {
    let deferred = Deferred::default();
    deferred.finish(format_leniently(cx, &deferred, format, values, leading)?)
}

fn format_leniently(
    cx: &Context,
    deferred: &Deferred,
    format: &[u8],
    values: &[Value],
    leading: Option<usize>,
) -> Result<Str> {
    let mut parser = Parser { cx, rest: format, values, next: 0, needed: 0 };
    let estimate = values.iter().map(|value| value.as_str().map_or(8, Str::len)).sum::<usize>();
    let mut out = Builder::with_capacity(format.len() + estimate + 8);
    for at in positions(format, |byte| byte == b'%') {
        let start = format.len() - parser.rest.len();
        if at < start {
            continue;
        }
        out.append(&format[start..at]);
        parser.rest = &format[at + 1..];
        if parser.eat(b'%') {
            out.push(b'%');
        } else if let Some((spec, value)) = parser.conversion()?
            && spec.push_usual(&mut out, value).is_none()
        {
            out.as_string(|out| spec.push(cx, deferred, out, value))?;
        }
    }
    out.append(parser.rest);
    let (needed, given) = (parser.needed, values.len());
    match leading {
        _ if needed <= given => Ok(out.finish()),
        Some(leading) => {
            let message = format!("{} arguments are required, {} given", needed + leading, given + leading);
            Err(cx.throw("ArgumentCountError", message))
        }
        None => Err(cx.value_error(format_args!("The arguments array must contain {needed} items, {given} given"))),
    }
}

struct Parser<'a> {
    cx: &'a Context,
    rest: &'a [u8],
    values: &'a [Value],
    next: usize,
    /// How many values the format has asked for so far.
    needed: usize,
}

struct Spec {
    letter: u8,
    padding: u8,
    left_aligned: bool,
    always_sign: bool,
    width: usize,
    /// -1 asks `g` for the shortest exact form.
    precision: Option<i64>,
    /// A bare point sets a precision of 0 but does not cut strings.
    cuts: bool,
}

impl<'a> Parser<'a> {
    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        self.rest.first() == Some(&byte) && self.rest.split_off_first().is_some()
    }

    #[inline(always)]
    fn number(&mut self) -> Option<u64> {
        let (value, len) = leading_digits(self.rest, 10, usize::MAX);
        self.rest = &self.rest[len..];
        (len > 0).then_some(value)
    }

    /// The index in a leading `3$`.
    #[inline(always)]
    fn position(&mut self) -> Result<Option<usize>> {
        let len = self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        if self.rest.get(len) != Some(&b'$') {
            return Ok(None);
        }
        let (number, _) = leading_digits(self.rest, 10, len);
        self.rest = &self.rest[len + 1..];
        if !(1..INT_MAX).contains(&number) {
            return Err(self
                .cx
                .value_error("Argument number specifier must be greater than zero and less than 2147483647"));
        }
        Ok(Some(number as usize - 1))
    }

    #[inline]
    fn value(&mut self, position: Option<usize>) -> Option<&'a Value> {
        let index = position.unwrap_or(self.next);
        self.next += usize::from(position.is_none());
        self.needed = self.needed.max(index + 1);
        self.values.get(index)
    }

    /// The number for a `*`; `None` if its value is missing.
    fn starred(&mut self, what: &str, lowest: i64) -> Result<Option<i64>> {
        let position = self.position()?;
        match self.value(position).map(Value::as_int) {
            None => Ok(None),
            Some(None) => Err(self.cx.value_error(format_args!("{what} must be an integer"))),
            Some(Some(number)) if (lowest..=INT_MAX as i64).contains(&number) => Ok(Some(number)),
            Some(_) => Err(self.out_of_range(what, lowest)),
        }
    }

    fn out_of_range(&self, what: &str, lowest: i64) -> crate::Throw {
        self.cx.value_error(format_args!("{what} must be between {lowest} and {INT_MAX}"))
    }

    /// Reads what follows a `%`; `None` if a value is missing.
    #[inline(always)]
    fn conversion(&mut self) -> Result<Option<(Spec, &'a Value)>> {
        let mut spec = Spec::PLAIN;
        let mut position = None;
        if !self.rest.first().is_some_and(u8::is_ascii_alphabetic) {
            // The commonest modifiers: zeros to a width of one digit, or a precision of one.
            match *self.rest {
                [b'0', digit @ b'1'..=b'9', b'a'..=b'z', ..] => {
                    (spec.padding, spec.width, self.rest) = (b'0', usize::from(digit - b'0'), &self.rest[2..]);
                }
                [b'.', digit @ b'0'..=b'9', b'a'..=b'z', ..] => {
                    (spec.precision, spec.cuts, self.rest) = (Some((digit - b'0').into()), true, &self.rest[2..]);
                }
                _ => {
                    position = self.position()?;
                    if self.modifiers(&mut spec)?.is_none() {
                        return Ok(None);
                    }
                }
            }
        }
        self.eat(b'l');
        let Some(value) = self.value(position) else { return Ok(None) };
        let letter = self.rest.split_off_first();
        spec.letter = *letter.ok_or_else(|| self.cx.value_error("Missing format specifier at end of string"))?;
        Ok(Some((spec, value)))
    }

    #[inline]
    fn modifiers(&mut self, spec: &mut Spec) -> Result<Option<()>> {
        loop {
            match *self.rest {
                [padding @ (b' ' | b'0'), ..] => spec.padding = padding,
                [b'-', ..] => spec.left_aligned = true,
                [b'+', ..] => spec.always_sign = true,
                [b'\'', padding, ..] => (spec.padding, self.rest) = (padding, &self.rest[1..]),
                [b'\''] => return Err(self.cx.value_error("Missing padding character")),
                _ => break,
            }
            self.rest = &self.rest[1..];
        }
        if self.eat(b'*') {
            let Some(width) = self.starred("Width", 0)? else { return Ok(None) };
            spec.width = width as usize;
        } else if let Some(width) = self.number() {
            spec.width = if width < INT_MAX { width as usize } else { return Err(self.out_of_range("Width", 0)) };
        }
        if self.eat(b'.') {
            let precision = match self.number() {
                Some(INT_MAX..) => return Err(self.out_of_range("Precision", 0)),
                Some(precision) => Some(precision as i64),
                None if self.eat(b'*') => match self.starred("Precision", -1)? {
                    None => return Ok(None),
                    given => given,
                },
                None => None,
            };
            (spec.precision, spec.cuts) = (precision.or(Some(0)), precision.is_some());
        }
        Ok(Some(()))
    }
}

impl Spec {
    const PLAIN: Spec = Spec {
        letter: 0,
        padding: b' ',
        left_aligned: false,
        always_sign: false,
        width: 0,
        precision: None,
        cuts: false,
    };

    /// Strings and ints that need no conversion, and no sign among their padding.
    #[inline(always)]
    fn push_usual(&self, out: &mut Builder, value: &Value) -> Option<()> {
        if self.precision.is_some() || self.always_sign {
            return None;
        }
        let number = value.as_int();
        let len = match (self.letter, number) {
            (b'd' | b's', Some(_)) if self.width == 0 => 0,
            (b's', None) => value.as_str()?.len(),
            (b'd', Some(number @ 0..)) if !self.left_aligned => (number | 1).ilog10() as usize + 1,
            (b'x', Some(number)) => (number as u64 | 1).ilog2() as usize / 4 + 1,
            _ => return None,
        };
        let missing @ ..=16 = self.width.saturating_sub(len) else { return None };
        if missing > 0 && !self.left_aligned {
            out.append_first([self.padding; 16], missing);
        }
        match number {
            Some(number) if self.letter == b'x' => {
                (0..len).rev().for_each(|place| out.push(DIGITS[(number >> (4 * place) & 15) as usize]));
            }
            Some(number) => out.push_int(number),
            None => out.append_str(value.as_str()?),
        }
        if missing > 0 && self.left_aligned {
            out.append_first([self.padding; 16], missing);
        }
        Some(())
    }

    fn push(mut self, cx: &Context, deferred: &Deferred, out: &mut Str, value: &Value) -> Result<()> {
        if self.precision == Some(-1) && !b"gGhH".contains(&self.letter) {
            return Err(cx.value_error("Precision -1 is only supported for %g, %G, %h and %H"));
        }
        // After a throw, an object still counts as 1, but no handler can hear of it.
        let one = Value::int(1);
        let value = if deferred.has_thrown() && value.is_obj() && self.letter != b's' { &one } else { value };
        let start = out.len();
        let integer = || value.as_int().map_or_else(|| to_int(cx, value), Ok);
        match self.letter {
            b's' => {
                let text = deferred.text(cx, value);
                let limit = self.precision.filter(|_| self.cuts).map_or(usize::MAX, |precision| precision as usize);
                out.append(&text[..text.len().min(limit)]);
            }
            b'd' | b'u' => {
                let number = integer()?;
                if self.letter == b'u' {
                    out.push_str(itoa::Buffer::new().format(number as u64));
                } else {
                    self.push_sign(out, number < 0);
                    out.push_str(itoa::Buffer::new().format(number.unsigned_abs()));
                }
                if self.left_aligned && self.padding == b'0' {
                    self.padding = b' ';
                }
            }
            b'x' | b'X' | b'o' | b'b' => {
                let number = integer()? as u64;
                let digits = match self.letter {
                    b'b' => to_base(number, 2),
                    b'o' => to_base(number, 8),
                    b'x' => to_base(number, 16),
                    _ => super::basic::strtoupper(&to_base(number, 16)),
                };
                out.append(if self.cuts { b"" } else { &digits });
            }
            b'c' => return integer().map(|code| out.push(code as u8)),
            b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'h' | b'H' => self.push_float(cx, out, to_float(cx, value)?)?,
            b'%' => (_, self.width) = (out.push(b'%'), 0),
            other => return Err(cx.value_error(format_args!("Unknown format specifier \"{}\"", char::from(other)))),
        }
        if self.width > out.len() - start {
            self.pad(out, start);
        }
        Ok(())
    }

    fn push_sign(&self, out: &mut Str, negative: bool) {
        if negative || self.always_sign {
            out.push(if negative { b'-' } else { b'+' });
        }
    }

    /// Pads what was written from `start` on. Zeros go after a number's sign.
    fn pad(&self, out: &mut Str, start: usize) {
        let end = out.len();
        let missing = self.width - (end - start);
        out.push_repeated(self.padding, missing);
        if !self.left_aligned {
            let signed = self.padding == b'0' && self.letter != b's' && matches!(out[start], b'-' | b'+');
            let start = start + usize::from(signed);
            let bytes = out.bytes_mut();
            bytes.copy_within(start..end, start + missing);
            bytes[start..start + missing].fill(self.padding);
        }
    }

    fn push_float(&mut self, cx: &Context, out: &mut Str, number: f64) -> Result<()> {
        let mut precision = self.precision.unwrap_or(6);
        if precision > 53 {
            notice(
                cx,
                format_args!("Requested precision of {precision} digits was truncated to PHP maximum of 53 digits"),
            )?;
            precision = 53;
        }
        if !number.is_finite() {
            self.width = 0;
            out.push_str(if number.is_nan() {
                "NaN"
            } else if number < 0.0 {
                "-INF"
            } else {
                "INF"
            });
            return Ok(());
        }
        let general = b"gGhH".contains(&self.letter);
        self.push_sign(out, if general { number.is_sign_negative() } else { number < 0.0 });
        let size = number.abs();
        match self.letter {
            b'f' | b'F' => push_fixed(out, size, precision as usize),
            b'e' | b'E' => with_digits(size, Some(precision as usize + 1), |digits, point| {
                out.push(digits[0]);
                if precision > 0 {
                    out.push(b'.');
                    out.append(&digits[1..]);
                    out.push_repeated(b'0', precision as usize + 1 - digits.len());
                }
                write!(out, "{}{:+}", char::from(self.letter), point - 1);
            }),
            letter => push_general(out, size, precision as i32, if letter.is_ascii_uppercase() { b'E' } else { b'e' }),
        }
        Ok(())
    }
}
