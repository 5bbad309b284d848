//! `sscanf`.

use super::{ByteSet, before_nul, leading_digits, trim_start_by};
use crate::convert::{is_space, scan_number, str_to_float};
use crate::{Arr, Context, Result, Str, Value};

enum Step {
    Space,
    Byte(u8),
    /// `target` is `None` for a conversion with `*`.
    Convert {
        letter: u8,
        set: Box<ByteSet>,
        width: usize,
        target: Option<usize>,
    },
}

/// @php sscanf(string $string, string $format, mixed &...$vars): array|int|null
pub fn sscanf(cx: &Context, string: &Str, format: &Str, vars: &mut [Value]) -> Result<Value> {
    let (steps, count) = parse_format(cx, before_nul(format), vars.len())?;
    let mut results: Vec<Option<Value>> = vec![None; count];
    let input = before_nul(string);
    let (mut rest, mut converted, mut ran_out) = (input, 0i64, false);
    for step in steps {
        if matches!(step, Step::Space) || matches!(step, Step::Convert { letter, .. } if !b"c[n".contains(&letter)) {
            rest = trim_start_by(rest, is_space);
        }
        ran_out = rest.is_empty() && !matches!(step, Step::Space | Step::Convert { letter: b'n', .. });
        match step {
            _ if ran_out => break,
            Step::Space => {}
            Step::Byte(byte) if rest[0] == byte => rest = &rest[1..],
            Step::Byte(_) => break,
            Step::Convert { letter, set, width, target } => {
                let field = &rest[..width.min(rest.len())];
                let found = if letter == b'n' {
                    Some(((input.len() - rest.len()).into(), 0))
                } else {
                    convert(letter, &set, field)
                };
                let Some((value, len)) = found else {
                    ran_out =
                        matches!(rest, [b'+' | b'-']) && letter != b'[' || rest == b"." && b"feEg".contains(&letter);
                    break;
                };
                rest = &rest[len..];
                converted += 1;
                if let Some(target) = target {
                    results[target] = Some(value);
                }
            }
        }
    }
    let nothing = ran_out && converted == 0;
    if vars.is_empty() {
        return Ok((!nothing).then(|| results.into_iter().collect::<Arr>()).into());
    }
    vars.iter_mut().zip(results).for_each(|(var, result)| *var = result.unwrap_or_else(|| var.take()));
    Ok(Value::int(if nothing { -1 } else { converted }))
}

/// The value at the start of `field`, and its length.
fn convert(letter: u8, set: &ByteSet, field: &[u8]) -> Option<(Value, usize)> {
    let run = |accepts: &dyn Fn(u8) -> bool| field.len() - trim_start_by(field, accepts).len();
    let text = |len: usize| (field[..len].into(), len);
    match letter {
        b's' | b'c' => Some(text(run(&|byte| !is_space(byte)))),
        b'[' => Some(run(&|byte| set.has(byte))).filter(|&len| len > 0).map(text),
        b'f' | b'e' | b'E' | b'g' => scan_number(field).map(|(number, _)| (str_to_float(field).into(), number.len())),
        _ => {
            let sign = usize::from(matches!(field[0], b'+' | b'-'));
            let (base, prefix) = match (letter, &field[sign..]) {
                (b'x' | b'X' | b'i', [b'0', b'x' | b'X', digit, ..]) if digit.is_ascii_hexdigit() => (16, 2),
                (b'x' | b'X', _) => (16, 0),
                (b'o', _) | (b'i', [b'0', ..]) => (8, 0),
                _ => (10, 0),
            };
            let (size, len @ 1..) = leading_digits(&field[sign + prefix..], base, 63) else { return None };
            let number = if field[0] == b'-' { -i128::from(size) } else { size.into() };
            let value = match letter {
                b'u' if (number as i64) < 0 => (number as u64).to_string().into(),
                _ => Value::int(number.clamp(i64::MIN.into(), i64::MAX.into()) as i64),
            };
            Some((value, sign + prefix + len))
        }
    }
}

/// The steps, and how many results they give.
fn parse_format(cx: &Context, mut format: &[u8], variables: usize) -> Result<(Vec<Step>, usize)> {
    let (mut steps, mut targets, mut numbered) = (Vec::new(), Vec::new(), None);
    while let Some(&byte) = format.split_off_first() {
        if byte != b'%' || (format.starts_with(b"%") && format.split_off_first().is_some()) {
            steps.push(if is_space(byte) { Step::Space } else { Step::Byte(byte) });
            continue;
        }
        let mut target = None;
        if let Some(rest) = format.strip_prefix(b"*") {
            format = rest;
        } else {
            let (number, len) = leading_digits(format, 10, usize::MAX);
            let has_number = len > 0 && format.get(len) == Some(&b'$');
            if *numbered.get_or_insert(has_number) != has_number {
                return Err(cx.value_error(r#"cannot mix "%" and "%n$" conversion specifiers"#));
            }
            if has_number && !(1..=if variables > 0 { variables as u64 } else { 255 }).contains(&number) {
                return Err(cx.value_error(r#""%n$" argument index out of range"#));
            }
            format = &format[if has_number { len + 1 } else { 0 }..];
            target = Some(if has_number { number as usize - 1 } else { targets.len() });
            if variables > 0 && target >= Some(variables) {
                return Err(cx.value_error("Different numbers of variable names and field specifiers"));
            }
            targets.push(target);
        }
        let (width, len) = leading_digits(format, 10, usize::MAX);
        format = &format[len + usize::from(matches!(format.get(len), Some(b'l' | b'L' | b'h')))..];
        let letter = format.split_off_first().copied().unwrap_or(0);
        let set = match letter {
            b'[' => parse_set(&mut format).ok_or_else(|| cx.value_error("Unmatched [ in format string"))?,
            _ if b"ndDioxXufeEgsc".contains(&letter) => ByteSet::of(b""),
            0 => return Err(cx.value_error("Bad scan conversion character \"")),
            _ => return Err(cx.value_error(format_args!("Bad scan conversion character \"{}\"", char::from(letter)))),
        };
        let width = if width > 0 {
            width as usize
        } else if letter == b'c' {
            1
        } else {
            usize::MAX
        };
        steps.push(Step::Convert { letter, set: set.into(), width, target });
    }
    if (1..targets.len()).any(|index| numbered == Some(true) && targets[..index].contains(&targets[index])) {
        return Err(cx.value_error(r#"Variable is assigned by multiple "%n$" conversion specifiers"#));
    }
    if targets.len() < variables {
        return Err(cx.value_error("Variable is not assigned by any conversion specifiers"));
    }
    Ok((steps, targets.iter().flatten().max().map_or(0, |last| last + 1)))
}

fn parse_set(format: &mut &[u8]) -> Option<ByteSet> {
    let negated = format.starts_with(b"^");
    let body = &format[usize::from(negated)..];
    let end = body.iter().skip(1).position(|&byte| byte == b']')? + 1;
    *format = &body[end + 1..];
    let (mut members, mut list) = ([negated; 256], &body[..end]);
    while let [low, b'-', high, rest @ ..] | [low @ high, rest @ ..] = list {
        members[usize::from(*low.min(high))..=usize::from(*low.max(high))].fill(!negated);
        list = rest;
    }
    Some(ByteSet::of(&(0..=255).filter(|&byte| members[usize::from(byte)]).collect::<Vec<_>>()))
}
