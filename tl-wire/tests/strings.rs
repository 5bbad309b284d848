//! Strings of every form, against the format written out plainly.

use tine_tl_wire::{ByteString, Bytes, DecodeErrorKind, Reader, Value, Writer};

fn wire_form(data: &[u8]) -> Vec<u8> {
    let length = (data.len() as u64).to_le_bytes();
    let mut wire = match data.len() {
        0..254 => vec![length[0]],
        254..0x100_0000 => [&[254], &length[..3]].concat(),
        _ => [&[255], &length[..7]].concat(),
    };
    wire.extend(data);
    wire.resize(wire.len().next_multiple_of(4), 0);
    wire
}

#[test]
fn every_length_round_trips_at_the_end_of_the_input_and_before_more() {
    for length in (0..30).chain(250..260).chain(0xff_ffff..0x100_0002) {
        let data = vec![0xa5; length];
        let wire = wire_form(&data);
        assert!(ByteString::from(&data[..]).to_bytes().unwrap() == wire, "{length}");
        for following in [0, 32] {
            let input = Bytes::from([&wire[..], &vec![0xff; following]].concat());
            for mut reader in [Reader::new(&input), Reader::shared(&input)] {
                let string: ByteString = reader.read().unwrap();
                assert!(string == data && reader.rest().len() == following, "{length}");
                // What followed the string in the input must not follow it out.
                let mut writer = Writer::new();
                writer.write(&string);
                writer.nat(7);
                assert!(writer.finish().unwrap() == [&wire[..], &[7, 0, 0, 0]].concat(), "{length}");
                let converted = Bytes::from(string);
                assert!(converted == data, "{length}");
            }
        }
    }
}

#[test]
fn malformed_strings_are_refused() {
    let fault = |wire: &[u8]| {
        let error = Reader::new(wire).read::<ByteString>().unwrap_err();
        (error.kind().clone(), error.offset())
    };
    for (length, following) in (0..30).flat_map(|length| [(length, 0), (length, 32)]) {
        let wire = wire_form(&vec![1; length]);
        for at in length + 1..wire.len() {
            let mut dirty = [&wire[..], &vec![0; following]].concat();
            dirty[at] = 1;
            assert_eq!(fault(&dirty), (DecodeErrorKind::NonZeroPadding, length + 1));
        }
    }
    assert_eq!(fault(&[254, 1, 0, 0, 1, 0, 0, 0]), (DecodeErrorKind::LengthNotShortest { length: 1 }, 0));
    assert_eq!(fault(&[255, 0, 1, 0, 0, 0, 0, 0]), (DecodeErrorKind::LengthNotShortest { length: 256 }, 0));
    assert_eq!(fault(&[255; 8]), (DecodeErrorKind::UnexpectedEnd { needed: (1 << 56) + 8, left: 8 }, 0));
    assert_eq!(fault(&[254, 1]), (DecodeErrorKind::UnexpectedEnd { needed: 4, left: 2 }, 0));
}
