//! Generated Rust and the run-time codec on the same random input.

use serde_json::Value;
use tine_tl_conformance::random::Generator;
use tine_tl_conformance::{Outcome, SETS};
use tine_tl_json::{JsonCodec, Target};
use tine_tl_layout::Layout;

const VALUES_PER_COMBINATOR: usize = 6;

#[test]
fn both_codecs_agree_on_random_values_and_on_damaged_ones() {
    let mut refused = 0;
    for (seed, set) in (0..).zip(SETS) {
        let schema = set.load();
        let (layout, codec) = (Layout::new(&schema), JsonCodec::new(&schema));
        let mut generator = Generator::new(&layout, seed);
        for stub in set.stubs.unwrap_or_default() {
            let id = schema.combinator_named(stub.name).unwrap();
            // Stubs keep the request in `!X` undecoded here, and a generic's arguments cannot be named.
            if !schema[id].params.is_empty() || schema[id].is_default() {
                continue;
            }
            let (target, place) = (codec.target(stub.name).unwrap(), format!("{}: {}", set.name, stub.name));
            for _ in 0..VALUES_PER_COMBINATOR {
                let (mut bytes, result) = generator.boxed(id.into());
                agree(&codec, &target, &bytes, (stub.echo)(&bytes), &place);
                // TDLib's `fPrefix` has the tag of `f`, so its bytes do not tell which function they call.
                if let Some(result) = result.filter(|_| schema.combinator_tagged(schema[id].tag) == Some(id)) {
                    let echo = stub.echo_result.unwrap()(&bytes, &result);
                    agree(&codec, &codec.result_of(&bytes).unwrap(), &result, echo, &place);
                }

                if bytes.len() > 4 {
                    let at = generator.rng.usize(4..bytes.len());
                    if generator.rng.bool() {
                        bytes.truncate(at)
                    } else {
                        bytes[at] ^= 1 << generator.rng.u8(..8)
                    }
                    let (generated, dynamic) = ((stub.echo)(&bytes), codec.decode(&target, &bytes));
                    assert_eq!(generated.is_err(), dynamic.is_err(), "{place}: {}", hex::encode(&bytes));
                    refused += usize::from(generated.is_err());
                }
            }
        }
    }
    assert!(refused > 50, "the damage is too mild");
}

fn agree(codec: &JsonCodec, target: &Target, bytes: &[u8], echo: Outcome, place: &str) {
    let place = format!("{place}: {}", hex::encode(bytes));
    let echo = echo.unwrap_or_else(|error| panic!("{place}: {error}"));
    assert_eq!(echo.bytes, bytes, "{place}");
    let json = codec.decode(target, bytes).unwrap_or_else(|error| panic!("{place}: {error}"));
    assert_eq!(codec.encode(target, &json).as_deref(), Ok(bytes), "{place}: {json}");
    assert_longs_are_in_their_fields(&serde_json::from_str(&json).unwrap(), &simplified(&echo.debug), &place);
}

/// Equal bytes would not show two fields swapped both ways. A random long can be nothing but itself.
fn assert_longs_are_in_their_fields(json: &Value, debug: &str, place: &str) {
    match json {
        Value::Array(elements) => elements.iter().for_each(|json| assert_longs_are_in_their_fields(json, debug, place)),
        Value::Object(members) => {
            for (key, json) in members {
                let is_field = key.len() > 1 && key != "value" && key.starts_with(|c: char| c.is_ascii_alphabetic());
                if let Some(long) = json.as_i64().filter(|long| is_field && long.unsigned_abs() > 1 << 57) {
                    let (key, digits) = (simplified(key), long.to_string());
                    // Back over `Some(` and the structs of aliases, to the field that holds it.
                    let is_under_key = |(at, _): (usize, _)| {
                        let mut labels = debug[..at].rsplit(':').skip(1);
                        labels.find(|label| !label.ends_with("{value")).is_some_and(|label| label.ends_with(&key))
                    };
                    // A large double also looks like an integer in JSON, but not in Rust.
                    assert!(debug.match_indices(&digits).all(is_under_key), "{place}: {key} in {debug}");
                }
                assert_longs_are_in_their_fields(json, debug, place);
            }
        }
        _ => {}
    }
}

fn simplified(text: &str) -> String {
    text.replace(|c: char| c == '_' || c == ' ' || !c.is_ascii(), "").to_ascii_lowercase()
}
