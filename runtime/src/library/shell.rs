//! Running commands, and reading this program's options.

use super::child::{Child, shell_command};
use super::files::device::{Device, Fault, PlainFile};
use super::files::path_argument;
use super::strings::{rewritten, trim_end_by};
use super::{failed, non_empty, output};
use crate::convert::{is_space, to_str};
use crate::{Arr, Context, Key, Result, Str, Throw, Value, symbol};

/// Runs `command` in the shell; its output, which is also echoed as it comes if `echo`, and its status.
fn run(cx: &Context, command: &Str, echo: bool) -> Result<Option<(Str, i64)>> {
    non_empty(cx, 1, command)?;
    path_argument(cx, 1, command)?;
    let mut shell = shell_command(cx, command, None)?;
    let started = std::io::pipe().and_then(|(reader, writer)| {
        shell.stdout(writer);
        Ok((Child::spawn(cx, shell)?, PlainFile::pipe(reader.into())))
    });
    let Ok((child, pipe)) = started else {
        return failed(cx, format_args!("Unable to fork [{command}]")).map(|_| None);
    };
    let (mut text, mut piece) = (Str::empty(), Vec::new());
    loop {
        piece.clear();
        match pipe.read(cx, &mut piece, 1 << 16) {
            Ok(false) => text.append(&piece),
            Err(Fault::Thrown) => return Err(Throw),
            _ => break,
        }
        if echo {
            cx.echo(&piece)?;
        }
    }
    let status = child.wait(cx)?;
    super::files::status::forget(cx);
    Ok(Some((text, status)))
}

fn lines(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').map(|line| trim_end_by(line, is_space))
}

/// @php shell_exec(string $command): string|false|null
/// @effects user
pub fn shell_exec(cx: &Context, command: &Str) -> Result<Value> {
    Ok(Value::or_false(run(cx, command, false)?.map(|(text, _)| Some(text).filter(|text| !text.is_empty()))))
}

/// @php exec(string $command, &$output = null, &$result_code = null): string|false
/// @effects user
pub fn exec(
    cx: &Context,
    command: &Str,
    collected: Option<&mut Value>,
    result_code: Option<&mut Value>,
) -> Result<Value> {
    let Some((text, status)) = run(cx, command, false)? else { return Ok(Value::FALSE) };
    if let Some(collected) = collected {
        let mut all = collected.take().into_arr().unwrap_or_default();
        lines(&text).for_each(|line| _ = all.try_push(line.into()));
        *collected = all.into();
    }
    output(result_code, status);
    Ok(lines(&text).next_back().unwrap_or_default().into())
}

/// @php system(string $command, &$result_code = null): string|false
/// @effects user
pub fn system(cx: &Context, command: &Str, result_code: Option<&mut Value>) -> Result<Value> {
    let Some((text, status)) = run(cx, command, true)? else { return Ok(Value::FALSE) };
    output(result_code, status);
    Ok(lines(&text).next_back().unwrap_or_default().into())
}

/// @php passthru(string $command, &$result_code = null): ?false
/// @effects user
pub fn passthru(cx: &Context, command: &Str, result_code: Option<&mut Value>) -> Result<Value> {
    system(cx, command, result_code).map(|last_line| if last_line.is_false() { last_line } else { Value::NULL })
}

/// @php escapeshellcmd(string $command): string
pub fn escapeshellcmd(cx: &Context, command: &Str) -> Result<Str> {
    path_argument(cx, 1, command)?;
    let mut open_quote = None;
    Ok(rewritten(
        &valid_utf8(command),
        |byte| b"\"'#&;`|*?~<>^()[]{}$\\\n".contains(&byte),
        |out, rest| {
            let byte = rest[0];
            // Quotes that pair up stay as they are.
            let pairs = matches!(byte, b'"' | b'\'')
                && open_quote.map_or_else(|| rest[1..].contains(&byte), |quote| quote == byte);
            if pairs {
                open_quote = open_quote.xor(Some(byte));
            }
            out.append(&[b'\\', byte][usize::from(pairs)..]);
            1
        },
    ))
}

/// @php escapeshellarg(string $arg): string
pub fn escapeshellarg(cx: &Context, arg: &Str) -> Result<Str> {
    path_argument(cx, 1, arg)?;
    Ok(format!("'{}'", valid_utf8(arg).lossy().replace('\'', r"'\''")).into())
}

fn valid_utf8(text: &[u8]) -> Str {
    text.utf8_chunks().map(|chunk| chunk.valid()).collect::<String>().into()
}

/// @php getopt(string $short_options, array $long_options = [], &$rest_index = null): array|false
/// @effects objects
pub fn getopt(cx: &Context, short_options: &Str, long_options: &Arr, rest_index: Option<&mut Value>) -> Result<Value> {
    let server = symbol(cx.globals(), &"_SERVER".into()).get();
    let Some(argv) = server.as_arr().and_then(|server| server.lookup("argv")?.as_arr()) else {
        return Ok(Value::FALSE);
    };
    let texts = |list: &Arr| list.values().map(|text| to_str(cx, text)).collect::<Result<Vec<_>>>();
    let (arguments, long_options) = (texts(argv)?, texts(long_options)?);
    let (mut found, mut next) = (Arr::new(), 1);
    while let Some(mut rest @ [_, ..]) = arguments.get(next).and_then(|argument| argument.strip_prefix(b"-")) {
        next += 1;
        if rest == b"-" {
            break;
        }
        let is_long = rest[0] == b'-';
        while !rest.is_empty() {
            let name;
            (name, rest) = if is_long {
                rest[1..].split_at(memchr::memchr(b'=', &rest[1..]).unwrap_or(rest.len() - 1))
            } else {
                rest.split_at(1)
            };
            // One colon after its name asks for a value, and two allow one.
            let declared = match is_long {
                true => long_options
                    .iter()
                    .filter_map(|option| option.strip_prefix(name))
                    .find(|colons| colons.iter().all(|&byte| byte == b':')),
                false => {
                    memchr::memchr(name[0], short_options).filter(|_| name != b":").map(|at| &short_options[at + 1..])
                }
            };
            let colons = declared.map(|after| after.iter().take_while(|&&byte| byte == b':').count());
            let attached = if is_long || colons > Some(0) { std::mem::take(&mut rest) } else { b"" };
            let value = match (colons, attached) {
                (None, _) => continue,
                (Some(1..), [b'=', value @ ..] | value @ [_, ..]) => value.into(),
                (Some(1), _) if next == arguments.len() => continue,
                (Some(1), _) => {
                    next += 1;
                    (&arguments[next - 1]).into()
                }
                _ => Value::FALSE,
            };
            add_repeated(found.slot(Key::from(&Str::new(name))), value);
        }
    }
    output(rest_index, next);
    Ok(found.into())
}

/// A value whose name is repeated becomes a list.
pub fn add_repeated(slot: &mut Value, value: Value) {
    if slot.is_null() {
        return *slot = value;
    }
    let mut values = slot.take().into_arr().unwrap_or_else(|first| Arr::list([first]));
    values.push(value);
    *slot = values.into();
}
