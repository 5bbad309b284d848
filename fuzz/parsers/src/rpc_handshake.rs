//! No peer makes the handshake panic, or gets a plain link from a side that requires encryption.

#![no_main]

use tine_fuzz_parsers::{drain, setup};
use tine_rpc_wire::{Decoder, Encoder, Handshake, Role, packet};

libfuzzer_sys::fuzz_target!(|input: (bool, u8, Vec<(u8, Vec<u8>)>, &[u8])| {
    let (is_client, mode, packets, noise) = input;
    let setup = setup(if is_client { Role::Client } else { Role::Server }, mode);
    // Real framing gets the fuzzer past the checksum, to the fields.
    let mut peer = Encoder::default();
    for (kind, body) in &packets {
        let kind = [packet::NONCE, packet::HANDSHAKE, packet::HANDSHAKE_ERROR, packet::PING][usize::from(kind % 4)];
        let _ = peer.push(kind, &[&body[..body.len() & !3]]);
    }
    let (mut decoder, mut encoder) = (Decoder::default(), Encoder::default());
    let mut handshake = Handshake::start(setup.clone(), &mut encoder).unwrap();
    for chunk in [&drain(&mut peer), noise].concat().chunks(usize::from(mode) + 1) {
        decoder.feed(chunk);
        match handshake.advance(&mut decoder, &mut encoder) {
            Ok(None) => {}
            Ok(Some(agreed)) => {
                return assert!(agreed.version <= setup.max_version && agreed.encrypted >= setup.require_encryption);
            }
            Err(_) => return,
        }
    }
});
