//! The first two bytes choose a combinator. The rest is read as its fields by both codecs, and as its JSON.

#![no_main]

use std::sync::LazyLock;

use tine_tl_conformance::{SETS, Stub};
use tine_tl_json::{JsonCodec, Target};
use tine_tl_wire::{DecodeError, DecodeErrorKind};

struct Case {
    codec: &'static JsonCodec<'static>,
    target: Target,
    tag: u32,
    stub: &'static Stub,
}

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let mut cases = Vec::new();
    for set in SETS.iter().filter(|set| set.stubs.is_some()) {
        let schema = &*Box::leak(Box::new(set.load()));
        let codec = &*Box::leak(Box::new(JsonCodec::new(schema)));
        for stub in set.stubs.unwrap_or_default() {
            let combinator = &schema[schema.combinator_named(stub.name).unwrap()];
            if combinator.params.is_empty() {
                cases.push(Case { codec, target: codec.target(stub.name).unwrap(), tag: combinator.tag, stub });
            }
        }
    }
    cases
});

/// The two codecs count levels and elements differently, so one may reach a limit first.
fn is_limit(error: &DecodeError) -> bool {
    matches!(error.kind(), DecodeErrorKind::TooDeep { .. } | DecodeErrorKind::TooManyElements { .. })
}

fn decode_both_ways(Case { codec, target, stub, .. }: &Case, bytes: &[u8]) {
    match ((stub.echo)(bytes), codec.decode(target, bytes)) {
        (Ok(echo), Ok(json)) => {
            // The bytes may differ from the input: dictionaries get sorted, and JSON has one NaN.
            assert_eq!(codec.decode(target, &echo.bytes).as_ref(), Ok(&json));
            assert_eq!(codec.decode(target, &codec.encode(target, &json).unwrap()), Ok(json));
        }
        (Err(_), Err(_)) => {}
        (Err(error), Ok(_)) | (Ok(_), Err(error)) => assert!(is_limit(&error), "{}: {error}", stub.name),
    }
}

libfuzzer_sys::fuzz_target!(init: { LazyLock::force(&CASES); }, |data: &[u8]| {
    let Some((choice, rest)) = data.split_first_chunk() else { return };
    let case = &CASES[usize::from(u16::from_le_bytes(*choice)) % CASES.len()];
    decode_both_ways(case, &[&case.tag.to_le_bytes(), rest].concat());
    if let Some(bytes) = str::from_utf8(rest).ok().and_then(|json| case.codec.encode(&case.target, json).ok()) {
        assert!((case.stub.echo)(&bytes).err().is_none_or(|error| is_limit(&error)));
    }
});
