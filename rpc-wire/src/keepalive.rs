//! Ping and pong.

use crate::packet::{self, Packet};
use crate::{Encoder, Error};

/// Keeps at most one ping outstanding, since VK's Go package closes on a second.
#[derive(Default)]
pub struct Keepalive {
    last_ping: i64,
    pong_owed: bool,
}

impl Keepalive {
    /// Call when the peer has been silent for too long. The first time it is pinged; the second, given up on.
    pub fn on_silence(&mut self, encoder: &mut Encoder) -> Result<(), Error> {
        if self.pong_owed {
            return Err(Error::Silent);
        }
        self.last_ping += 1;
        self.pong_owed = true;
        encoder.push_control(packet::PING, self.last_ping.to_le_bytes());
        Ok(())
    }

    /// Handles a ping or a pong, and ignores any other packet.
    pub fn on_packet(&mut self, packet: Packet<'_>, encoder: &mut Encoder) -> Result<(), Error> {
        match packet.kind {
            packet::PING => encoder.push_control(packet::PONG, packet.id()?.to_le_bytes()),
            packet::PONG if self.pong_owed && packet.id()? == self.last_ping => self.pong_owed = false,
            packet::PONG => return Err(Error::UnexpectedPong(packet.id()?)),
            _ => {}
        }
        Ok(())
    }
}
