//! `sprintf` with a literal format, as a concatenation.

use crate::ir::{Literal, Operand};
use crate::types::{Tags, Type};

/// Each of these makes a string of its own, so with more of them the runtime's loop is the faster.
const MOST_PADDED: usize = 2;

pub(super) enum Piece {
    Plain(Operand),
    /// The arguments of `__tine_padded`.
    Padded([Operand; 3]),
}

/// `None` unless each conversion is `%d` or `%s`, at most with a width, of a value that it takes as it is.
pub(super) fn pieces(format: &[u8], arguments: impl IntoIterator<Item = (Operand, Type)>) -> Option<Vec<Piece>> {
    let (mut pieces, mut text, mut rest) = (Vec::new(), Vec::new(), format);
    let mut arguments = arguments.into_iter();
    let literal =
        |text: Vec<u8>| (!text.is_empty()).then(|| Piece::Plain(Operand::Literal(Literal::String(text.into()))));
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'%' || eat(&mut rest, b'%') {
            text.push(byte);
            continue;
        }
        let is_left = eat(&mut rest, b'-');
        let has_zeros = !is_left && eat(&mut rest, b'0');
        let digits = rest.split_off(..rest.iter().take_while(|byte| byte.is_ascii_digit()).count())?;
        let width: u8 = match digits {
            [] => 0,
            [b'0', ..] => return None,
            _ => std::str::from_utf8(digits).ok()?.parse().ok()?,
        };
        let (argument, ty) = arguments.next()?;
        match rest.split_off_first()? {
            b'd' if ty.is(Tags::INT) => {}
            b's' if ty.is(Tags::KEY) && !has_zeros => {}
            _ => return None,
        }
        pieces.extend(literal(std::mem::take(&mut text)));
        let signed_width = Operand::int(if is_left { -i64::from(width) } else { width.into() });
        pieces.push(match width {
            0 => Piece::Plain(argument),
            _ => Piece::Padded([argument, signed_width, Operand::boolean(has_zeros)]),
        });
    }
    pieces.extend(literal(text));
    let padded = pieces.iter().filter(|piece| matches!(piece, Piece::Padded(_))).count();
    (arguments.next().is_none() && padded <= MOST_PADDED && !pieces.is_empty()).then_some(pieces)
}

fn eat(text: &mut &[u8], byte: u8) -> bool {
    text.first() == Some(&byte) && text.split_off_first().is_some()
}
