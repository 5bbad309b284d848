//! The native half of sessions; the rest is in prelude/session.php.

use std::cell::RefCell;

use tine_runtime::{Callable, Context, Str, constants};

use crate::http::head::decimal;
use crate::input::cut;

constants! {
    PHP_SESSION_DISABLED = 0, PHP_SESSION_NONE = 1, PHP_SESSION_ACTIVE = 2,
}

#[derive(Default)]
struct Closer(RefCell<Option<Callable>>);

/// Calls `close` after all destructors, which may still change the session.
///
/// @php __tine_session_at_end(callable $close): void
pub fn at_end(cx: &Context, close: &Callable) {
    if cx.state::<Closer>().0.replace(Some(close.clone())).is_none() {
        cx.at_end(|cx| cx.state::<Closer>().0.take().map_or(Ok(()), |close| close.call(cx, []).map(drop)));
    }
}

/// Moves one serialised value from `rest` to `out`. References count values, and the array around a session's
/// variables is one, so their numbers change by `shift`.
fn copy_value(rest: &mut &[u8], out: &mut Vec<u8>, shift: isize) -> Option<()> {
    let mut depth = 0usize;
    loop {
        let counted = |from: usize| {
            let digits = cut(rest.get(from..)?, b':').0;
            (from + digits.len() + 2).checked_add(decimal(digits)?)
        };
        let through = |from: usize, last: u8| Some(from + memchr::memchr(last, rest.get(from..)?)? + 1);
        let kind = *rest.first()?;
        let length = match kind {
            b'}' => 1,
            b'N' | b'b' | b'i' | b'd' | b'r' | b'R' => through(0, b';')?,
            b's' | b'E' => counted(2)?.checked_add(2)?,
            b'a' => through(0, b'{')?,
            b'O' => through(counted(2)?, b'{')?,
            b'C' => counted(counted(2)?.checked_add(2)?)?.checked_add(1)?,
            _ => return None,
        };
        let token;
        (token, *rest) = rest.split_at_checked(length)?;
        if matches!(kind, b'r' | b'R') {
            let number = decimal(token.get(2..length - 1)?)?.checked_add_signed(shift)?;
            out.extend_from_slice(format!("{}:{number};", char::from(kind)).as_bytes());
        } else {
            out.extend_from_slice(token);
        }
        depth = (depth + usize::from(matches!(kind, b'a' | b'O'))).checked_sub(usize::from(kind == b'}'))?;
        if depth == 0 {
            return Some(());
        }
    }
}

/// From `a:1:{s:1:"n";i:1;}` to `n|i:1;`. All keys are strings without a bar.
///
/// @php __tine_session_from_array(string $serialized): ?string
pub fn from_array(serialized: &Str) -> Option<Str> {
    let (mut rest, mut out) = (cut(serialized, b'{').1?, Vec::new());
    while rest != b"}" {
        let mut key = Vec::new();
        copy_value(&mut rest, &mut key, 0)?;
        out.extend(cut(&key, b'"').1?.strip_suffix(b"\";")?.iter().chain(b"|"));
        copy_value(&mut rest, &mut out, -1)?;
    }
    Some(Str::new(&out))
}

/// The other way.
///
/// @php __tine_session_to_array(string $data): ?string
pub fn to_array(data: &Str) -> Option<Str> {
    let (mut rest, mut out, mut count) = (&data[..], Vec::new(), 0);
    while !rest.is_empty() {
        let (name, after) = cut(rest, b'|');
        rest = after?;
        out.extend([format!("s:{}:\"", name.len()).as_bytes(), name, b"\";"].concat());
        copy_value(&mut rest, &mut out, 1)?;
        count += 1;
    }
    Some(Str::new(&[format!("a:{count}:{{").as_bytes(), &out, b"}"].concat()))
}
