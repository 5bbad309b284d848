//! Any bytes inside a message that is put together as Rust text.
//!
//! A byte that is not UTF-8 is written as a private-use character, which [`Str::message`] turns back into it.

use std::fmt::{self, Display, Write};

use crate::Str;

const STAND_INS: u32 = 0x10_fe00;

pub struct Shown<'a>(pub &'a [u8]);

fn stands_for(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(STAND_INS)?).ok()
}

impl Display for Shown<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(text) = self.0.is_ascii().then(|| str::from_utf8(self.0).ok()).flatten() {
            return out.pad(text);
        }
        let stand_in = |out: &mut fmt::Formatter<'_>, bytes: &[u8]| {
            let mut characters = bytes.iter().filter_map(|&byte| char::from_u32(STAND_INS + u32::from(byte)));
            characters.try_for_each(|character| out.write_char(character))
        };
        for chunk in self.0.utf8_chunks() {
            for character in chunk.valid().chars() {
                match stands_for(character) {
                    Some(_) => stand_in(out, character.encode_utf8(&mut [0; 4]).as_bytes())?,
                    None => out.write_char(character)?,
                }
            }
            stand_in(out, chunk.invalid())?;
        }
        Ok(())
    }
}

impl Str {
    /// The text of a message, with the bytes of the strings that were written into it.
    pub fn message(text: impl Display) -> Str {
        let text = text.to_string();
        if text.is_ascii() {
            return text.into();
        }
        let mut bytes = Str::with_capacity(text.len());
        text.chars().for_each(|character| match stands_for(character) {
            Some(byte) => bytes.append(&[byte]),
            None => bytes.append(character.encode_utf8(&mut [0; 4]).as_bytes()),
        });
        bytes
    }
}
