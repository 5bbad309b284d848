//! Packets arrive intact however the stream is cut, and damage or trailing noise never panics or yields a wrong packet.

#![no_main]

use tine_fuzz_parsers::{connect, drain};

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<u8>, Option<(u16, u8)>, Vec<(Vec<u8>, bool)>, &[u8])| {
    let (mode, cuts, damage, packets, noise) = input;
    // Versions 1 and 2 frame alike, and 2 is slow to set up.
    let (mut encoder, mut decoder) = connect(mode & 7);
    let (mut stream, mut sent) = (Vec::new(), Vec::new());
    for (body, flush) in &packets {
        sent.extend(encoder.push(7, &[body]).map(|()| body));
        if *flush {
            stream.extend(drain(&mut encoder));
        }
    }
    stream.extend(drain(&mut encoder));
    if let Some((place, bits)) = damage
        && let Some(byte) = stream.get_mut(usize::from(place))
    {
        *byte ^= bits;
    }
    stream.extend(noise);

    let (mut rest, mut cuts, mut expected, mut skipped) = (&stream[..], cuts.iter().cycle(), sent.iter(), false);
    'stream: while !rest.is_empty() {
        let cut = usize::from(*cuts.next().unwrap_or(&u8::MAX));
        decoder.feed(rest.split_off(..rest.len().min(cut / 4 + 1)).unwrap());
        loop {
            match decoder.next_packet() {
                Ok(Some(packet)) => {
                    let kept = if std::mem::take(&mut skipped) { 8 } else { usize::MAX };
                    // The noise may hold valid packets of its own.
                    assert!(expected.next().is_none_or(|body| packet.body == &body[..kept.min(body.len())]));
                }
                Ok(None) => break,
                Err(_) => break 'stream,
            }
        }
        match cut % 4 {
            0 => skipped |= decoder.skip_awaited(),
            1 => decoder.shrink(),
            _ => {}
        }
        assert!(decoder.capacity() <= 4 * stream.len() + (16 << 10));
    }
    assert!(damage.is_some() || expected.next().is_none());
});
