//! The protocol's framing and its basic types.

use std::borrow::Cow;
use std::io;

use tine_pdo::error::SqlError;
use tine_pdo::wire::{Fields, Wire, garbage};

/// A packet of this length is continued by the next.
pub const FULL_PACKET: usize = 0xff_ffff;
const LONGEST_MESSAGE: usize = 1 << 30;

pub const OK: u8 = 0;
pub const NULL: u8 = 0xfb;
pub const END: u8 = 0xfe;
pub const ERROR: u8 = 0xff;

pub struct Packets {
    pub wire: Wire,
    sequence: u8,
}

impl Packets {
    pub fn new(wire: Wire) -> Packets {
        Packets { wire, sequence: 0 }
    }

    /// Appends a command's packets, so that several commands go in one write.
    pub fn frame_command(&mut self, parts: &[&[u8]], out: &mut Vec<u8>) {
        self.sequence = 0;
        self.frame(&parts.concat(), out);
    }

    fn frame(&mut self, message: &[u8], out: &mut Vec<u8>) {
        let closing = message.len().is_multiple_of(FULL_PACKET).then_some(&[][..]);
        for packet in message.chunks(FULL_PACKET).chain(closing) {
            out.extend((packet.len() as u32 | u32::from(self.sequence) << 24).to_le_bytes());
            out.extend(packet);
            self.sequence = self.sequence.wrapping_add(1);
        }
    }

    /// Sends a further message of the current conversation.
    pub fn answer(&mut self, message: &[u8]) -> io::Result<()> {
        let mut out = Vec::new();
        self.frame(message, &mut out);
        self.wire.send(&out)
    }

    #[inline]
    fn next_length(&mut self) -> io::Result<usize> {
        let [a, b, c, sequence] = self.wire.take_array()?;
        let length = u32::from_le_bytes([a, b, c, 0]) as usize;
        if sequence == self.sequence {
            self.sequence = sequence.wrapping_add(1);
            return Ok(length);
        }
        // A server that ends the session says why out of turn.
        match self.wire.take(if length < 1024 { length } else { 0 })? {
            message @ [ERROR, ..] => Err(farewell(server_error(message)?)),
            _ => Err(garbage()),
        }
    }

    #[inline]
    pub fn read(&mut self) -> io::Result<Cow<'_, [u8]>> {
        let mut length = self.next_length()?;
        if length < FULL_PACKET {
            return self.wire.take(length).map(Cow::Borrowed);
        }
        let mut message = self.wire.take(length)?.to_vec();
        while length == FULL_PACKET {
            length = Some(self.next_length()?).filter(|_| message.len() < LONGEST_MESSAGE).ok_or_else(garbage)?;
            message.extend(self.wire.take(length)?);
        }
        Ok(message.into())
    }
}

pub fn farewell(error: SqlError) -> io::Error {
    io::Error::new(io::ErrorKind::ConnectionAborted, String::from_utf8_lossy(&error.message).into_owned())
}

pub fn server_error(message: &[u8]) -> io::Result<SqlError> {
    let mut fields = Fields(message);
    fields.byte()?;
    let code = u16::from_le_bytes(fields.array()?).into();
    let state = if fields.0.starts_with(b"#") { &fields.take(6)?[1..] } else { b"HY000" };
    Ok(SqlError::new(&String::from_utf8_lossy(state), code, fields.0))
}

#[inline]
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
}

#[inline]
pub fn number(fields: &mut Fields) -> io::Result<u64> {
    let width = match fields.byte()? {
        small @ ..=250 => return Ok(small.into()),
        0xfc => 2,
        0xfd => 3,
        0xfe => 8,
        _ => return Err(garbage()),
    };
    fields.take(width).map(little_endian)
}

#[inline]
pub fn counted<'a>(fields: &mut Fields<'a>) -> io::Result<&'a [u8]> {
    let length = number(fields)?;
    fields.take(length as usize)
}

pub fn put_counted(out: &mut Vec<u8>, bytes: &[u8]) {
    let length = (bytes.len() as u64).to_le_bytes();
    let (mark, width): (&[u8], _) = match bytes.len() {
        ..251 => (&[], 1),
        251..0x1_0000 => (&[0xfc], 2),
        0x1_0000..0x100_0000 => (&[0xfd], 3),
        _ => (&[0xfe], 8),
    };
    [mark, &length[..width], bytes].into_iter().for_each(|part| out.extend(part));
}
