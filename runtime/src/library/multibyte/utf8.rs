//! UTF-8 that may be malformed.

/// The character that `text` starts with, or the length of the longest start of one (at least 1 byte).
#[inline]
pub(crate) fn first_char(text: &[u8]) -> Result<char, usize> {
    match *text {
        [byte @ ..0x80, ..] => return Ok(byte.into()),
        [lead @ 0xc2..0xe0, last @ 0x80..0xc0, ..] => {
            return char::from_u32(u32::from(lead & 0x1f) << 6 | u32::from(last & 0x3f)).ok_or(2);
        }
        _ => {}
    }
    let chunk = text[..text.len().min(4)].utf8_chunks().next().ok_or(1usize)?;
    chunk.valid().chars().next().ok_or(chunk.invalid().len())
}

/// The length that a lead byte announces; 1 for any other byte.
#[inline]
pub(crate) fn announced_len(lead: u8) -> usize {
    match lead {
        0xc2..0xe0 => 2,
        0xe0..0xf0 => 3,
        0xf0..0xf5 => 4,
        _ => 1,
    }
}

/// How much of a malformed sequence HTML and JSON escaping skip: up to the next byte that could start a character.
pub(crate) fn malformed_len(text: &[u8]) -> usize {
    let followers = text[1..].iter().take(announced_len(text[0]) - 1);
    1 + followers.take_while(|&&byte| byte >= 0x80 && announced_len(byte) == 1).count()
}

/// The characters; `None` for each malformed sequence.
pub(crate) fn chars(text: &[u8]) -> impl Iterator<Item = Option<char>> {
    text.utf8_chunks()
        .flat_map(|chunk| chunk.valid().chars().map(Some).chain((!chunk.invalid().is_empty()).then_some(None)))
}
