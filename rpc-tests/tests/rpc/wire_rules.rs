//! Rules of the protocol that no recording shows.

use tine_rpc_wire::*;

#[derive(Default)]
pub struct Side {
    pub decoder: Decoder,
    pub encoder: Encoder,
}

#[derive(Default)]
pub struct Pair {
    pub client: Side,
    pub server: Side,
}

pub fn key(fill: u8) -> Key {
    Key::new(&[fill; 32]).unwrap()
}

pub fn setup(role: Role) -> Setup {
    let fill = role as u8 + 1;
    Setup {
        role,
        keys: vec![key(1)],
        require_encryption: false,
        max_version: 1,
        crc32c: true,
        local: Endpoint::default(),
        peer: Endpoint::default(),
        pid: Pid::default(),
        time: 1000,
        nonce: [fill; 16],
        private_key: [fill; 32],
    }
}

fn deliver(from: &mut Side, to: &mut Side) {
    let bytes = from.encoder.pending();
    let count = bytes.len();
    to.decoder.feed(bytes);
    from.encoder.advance(count);
}

fn connect(adjust: impl Fn(&mut Setup)) -> Result<(Pair, Agreement), Error> {
    let Pair { mut client, mut server } = Pair::default();
    let mut setups = [setup(Role::Client), setup(Role::Server)];
    setups.iter_mut().for_each(adjust);
    let [client_setup, server_setup] = setups;
    let mut client_side = Handshake::start(client_setup, &mut client.encoder)?;
    let mut server_side = Handshake::start(server_setup, &mut server.encoder)?;
    loop {
        deliver(&mut client, &mut server);
        server_side.advance(&mut server.decoder, &mut server.encoder)?;
        deliver(&mut server, &mut client);
        if let Some(agreement) = client_side.advance(&mut client.decoder, &mut client.encoder)? {
            return Ok((Pair { client, server }, agreement));
        }
    }
}

pub fn connected(adjust: impl Fn(&mut Setup)) -> Pair {
    connect(adjust).unwrap().0
}

#[test]
fn random_packets_survive_partial_reads_and_writes_in_every_mode() {
    let mut random = fastrand::Rng::with_seed(2);
    for mode in 0..12 {
        let (version, encrypted, crc32c) = (mode / 4, mode & 1 != 0, mode & 2 != 0);
        let (Pair { mut client, mut server }, agreement) = connect(|setup| {
            (setup.max_version, setup.require_encryption) = (2, encrypted);
            if setup.role == Role::Server {
                (setup.max_version, setup.crc32c) = (version, crc32c);
            }
        })
        .unwrap();
        assert_eq!((agreement.version, agreement.encrypted, agreement.crc32c), (version, encrypted, crc32c));
        let (mut expected, mut skipped) = (std::collections::VecDeque::new(), false);
        for round in 0.. {
            if round < 100 {
                let size = random.usize(..if round % 50 == 7 { 200_000 } else { 300 });
                let mut body = vec![0; if version == 0 { size & !3 } else { size }];
                random.fill(&mut body);
                client.encoder.push(round, &[&body]).unwrap();
                expected.push_back((round, body));
            } else if expected.is_empty() {
                break;
            }
            if random.bool() {
                let pending = client.encoder.pending();
                let count = random.usize(..=pending.len());
                server.decoder.feed(&pending[..count]);
                client.encoder.advance(count);
            }
            while let Some(packet) = server.decoder.next_packet().unwrap() {
                let (kind, body): (u32, Vec<u8>) = expected.pop_front().unwrap();
                let kept = if std::mem::take(&mut skipped) { &body[..8] } else { &body };
                assert_eq!(packet, Packet { kind, body: kept });
            }
            skipped |= random.u8(..4) == 0 && server.decoder.skip_awaited();
            if random.u8(..8) == 0 {
                server.decoder.shrink();
            }
        }
    }
}

#[test]
fn any_flipped_bit_is_noticed() {
    for encrypted in [false, true] {
        for bit in 0..32 * 8 {
            let Pair { mut client, mut server } = connected(|setup| setup.require_encryption = encrypted);
            client.encoder.push(7, &[&[9; 16]]).unwrap();
            let mut stream = client.encoder.pending().to_vec();
            stream[bit / 8] ^= 1 << (bit % 8);
            server.decoder.feed(&stream);
            // A longer length leaves the decoder waiting, which a timeout ends.
            assert!(!matches!(server.decoder.next_packet(), Ok(Some(_))), "bit {bit}");
        }
    }
}

#[test]
fn framing_limits() {
    let verdict = |version, words: &[u32]| {
        let mut server = connected(|setup| setup.max_version = version).server;
        server.decoder.feed(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>());
        let verdict = server.decoder.next_packet().map(|packet| packet.is_some());
        server.decoder.space();
        assert!(server.decoder.capacity() <= 4096, "a claimed length alone reserves nothing");
        verdict
    };
    assert_eq!(verdict(1, &[4, 4, 4]), Ok(false));
    assert_eq!(verdict(1, &[4, 4, 4, 4]), Err(Error::Padding));
    assert_eq!(verdict(1, &[12]), Err(Error::Length(12)));
    assert_eq!(verdict(1, &[(1 << 24) - 1, 0, 0]), Ok(false));
    assert_eq!(verdict(1, &[1 << 24]), Err(Error::Length(1 << 24)));
    assert_eq!(verdict(0, &[17]), Err(Error::Length(17)));
    assert_eq!(verdict(1, &[16, 1, 0]), Err(Error::Sequence { expected: 0, found: 1 }));

    for (word, error) in [(4_u32, Error::Padding), (1024, Error::Length(1024))] {
        let mut fresh = Decoder::default();
        fresh.feed(&word.to_le_bytes());
        assert_eq!(fresh.next_packet(), Err(error));
    }
    let mut old = connected(|setup| setup.max_version = 0).client.encoder;
    assert_eq!(old.push(1, &[b"abc"]), Err(BodyError::Unaligned(3)));
    assert_eq!(old.push(1, &[&vec![0; packet::MAX_BODY + 1]]), Err(BodyError::TooLarge(16_777_200)));
    assert_eq!(old.backlog(), 0);
}

#[test]
fn negotiation() {
    let encrypted = |role, adjust: fn(&mut Setup)| {
        let result = connect(|setup| {
            setup.require_encryption = setup.role == Role::Client;
            if setup.role == role {
                adjust(setup);
            }
        });
        result.map(|(_, agreement)| agreement.encrypted)
    };
    assert_eq!(encrypted(Role::Client, |setup| setup.keys.clear()), Err(Error::KeyRequired));
    assert_eq!(encrypted(Role::Client, |setup| setup.time += 30), Ok(true));
    assert_eq!(encrypted(Role::Client, |setup| setup.time += 31), Err(Error::ClockSkew { seconds: 31 }));
    assert_eq!(encrypted(Role::Server, |setup| setup.keys.insert(0, key(2))), Ok(true));
    assert_eq!(encrypted(Role::Server, |setup| setup.keys = vec![key(2)]), Err(Error::UnknownKey));
}

#[test]
fn a_client_that_needs_encryption_refuses_weaker_answers() {
    let answer = |scheme: u8, version: u8| {
        let Pair { mut client, mut server } = Pair::default();
        let setup = Setup { require_encryption: true, max_version: 2, ..setup(Role::Client) };
        let mut handshake = Handshake::start(setup, &mut client.encoder).unwrap();
        let parts = [&[1; 4][..], &[scheme, version, 0, 0], &1000_u32.to_le_bytes(), &[0; 48]];
        server.encoder.push(packet::NONCE, &parts).unwrap();
        deliver(&mut server, &mut client);
        handshake.advance(&mut client.decoder, &mut client.encoder).unwrap_err()
    };
    assert_eq!(answer(0, 1), Error::EncryptionRefused);
    assert_eq!(answer(2, 1), Error::Scheme(2));
    assert_eq!(answer(1, 3), Error::Version { offered: 2, answered: 3 });
    assert_eq!(answer(1, 2), Error::WeakPublicKey);
}

#[test]
fn all_four_error_forms() {
    let error = [&(-5001_i32).to_le_bytes()[..], b"\x02no\0"].concat();
    let forms = [
        (packet::RESPONSE, [&0x7ae4_32f5_u32.to_le_bytes()[..], &[9; 8]].concat()),
        (packet::RESPONSE, 0xb527_877d_u32.to_le_bytes().into()),
        (packet::RESPONSE, 0x7ae4_32f6_u32.to_le_bytes().into()),
        (packet::ERROR_RESPONSE, Vec::new()),
    ];
    for (kind, head) in forms {
        let bytes = [head, error.clone()].concat();
        assert_eq!(Response::read(kind, &bytes).unwrap().outcome, Outcome::Error { code: -5001, text: b"no" });
        assert!((0..bytes.len()).all(|size| Response::read(kind, &bytes[..size]).is_err()));
    }
}

#[test]
fn misplaced_wrappers() {
    let read = |words: &[u32]| {
        Wrappers::read(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>()).map(|_| ()).unwrap_err()
    };
    assert_eq!(read(&[0x7568_aabd, 1, 0, 0xf0a5_acf7, 1, 0, 0, 9]), WrapperError::Repeated("actor ids"));
    assert_eq!(read(&[0xe352_035e, 0, 0xe352_035e, 0, 9]), WrapperError::Repeated("extras"));
    assert_eq!(read(&[0x3032_4c54, 0xe352_035e, 0, 9]), WrapperError::AfterTl2Marker);
    assert_eq!(read(&[0x7568_aabd, 1, 0]), WrapperError::NoCall);
    assert!(matches!(read(&[0xe352_035e, 1 << 19, u32::MAX]), WrapperError::Decode(_)));
}

#[test]
fn one_ping_at_a_time() {
    let (mut keepalive, mut encoder) = (Keepalive::default(), Encoder::default());
    let pong = Packet { kind: packet::PONG, body: &1_i64.to_le_bytes() };
    assert_eq!(keepalive.on_silence(&mut encoder), Ok(()));
    assert_eq!(keepalive.on_packet(pong, &mut encoder), Ok(()));
    assert_eq!(keepalive.on_packet(pong, &mut encoder), Err(Error::UnexpectedPong(1)));
    assert_eq!(keepalive.on_silence(&mut encoder), Ok(()));
    assert_eq!(keepalive.on_silence(&mut encoder), Err(Error::Silent));
}

#[test]
fn keys_are_checked_and_never_print() {
    assert_eq!(Key::new(&[1; 31]), Err(KeyError::TooShort(31)));
    assert_eq!(Key::new(&[0; 32]), Err(KeyError::ZeroId));
    assert_eq!(format!("{:?}", key(7)), "Key(..)");
}
