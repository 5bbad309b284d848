//! What the RPC targets share.

use tine_rpc_wire::{Decoder, Encoder, Endpoint, Handshake, Key, Pid, Role, Setup};

/// The bits of `mode` choose the version, the checksum and whether there is encryption.
pub fn setup(role: Role, mode: u8) -> Setup {
    Setup {
        role,
        keys: vec![Key::new(&[1; 32]).unwrap()],
        require_encryption: mode & 1 != 0,
        crc32c: mode & 2 != 0,
        max_version: (mode >> 2) % 3,
        local: Endpoint::default(),
        peer: Endpoint::default(),
        pid: Pid::default(),
        time: 0,
        nonce: [role as u8; 16],
        private_key: [role as u8 + 1; 32],
    }
}

pub fn drain(encoder: &mut Encoder) -> Vec<u8> {
    let bytes = encoder.pending().to_vec();
    encoder.advance(bytes.len());
    bytes
}

/// One direction of an established connection.
pub fn connect(mode: u8) -> (Encoder, Decoder) {
    let [mut client, mut server] = [Role::Client, Role::Server].map(|role| {
        let mut encoder = Encoder::default();
        (Handshake::start(setup(role, mode), &mut encoder).unwrap(), encoder, Decoder::default())
    });
    for _ in 0..2 {
        server.2.feed(&drain(&mut client.1));
        server.0.advance(&mut server.2, &mut server.1).unwrap();
        client.2.feed(&drain(&mut server.1));
        client.0.advance(&mut client.2, &mut client.1).unwrap();
    }
    (client.1, server.2)
}
