//! Our codecs against bytes and JSON from other implementations.

use serde_json::Value;
use tine_tl_conformance::Set;
use tine_tl_conformance::vectors::{Vector, by_set, skip};
use tine_tl_json::{JsonCodec, Target};

fn target(codec: &JsonCodec, vector: &Vector) -> Target {
    let target = codec.target(vector.type_name()).unwrap_or_else(|report| panic!("{}: {report}", vector.place));
    if vector.line["boxed"] == true { target } else { target.bare().unwrap() }
}

fn request(codec: &JsonCodec, vector: &Vector) -> Option<Vec<u8>> {
    let function = codec.target(vector.text("result_of")?).unwrap();
    Some(codec.encode(&function, &vector.line["request"].to_string()).unwrap())
}

/// Equality in which `1` is `1.0`.
fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}

#[test]
fn every_vector_holds_through_the_run_time_codec() {
    for (set, vectors) in by_set() {
        let schema = Set::named(&set).load();
        let codec = JsonCodec::new(&schema);
        for vector in vectors {
            let (place, target) = (&vector.place, target(&codec, &vector));
            if let Some(text) = vector.text("json_text") {
                assert_eq!(codec.encode(&target, text).ok(), vector.bytes(), "{place}");
                continue;
            }
            let (bytes, json) = (vector.bytes().unwrap(), &vector.line["json"]);
            assert_eq!(codec.encode(&target, &json.to_string()).as_ref(), Ok(&bytes), "{place}");
            let decoded = codec.decode(&target, &bytes).unwrap_or_else(|error| panic!("{place}: {error}"));
            assert!(same(&serde_json::from_str(&decoded).unwrap(), json), "{place}:\n{decoded}\n{json}");
            if let Some(request) = request(&codec, &vector) {
                assert_eq!(codec.result_of(&request).unwrap(), target, "{place}");
            }
        }
    }
}

#[test]
fn every_vector_round_trips_through_generated_rust() {
    for (name, vectors) in by_set() {
        let set = Set::named(&name);
        if set.stubs.is_none() {
            skip(&format!("generated Rust for {name}: it is large, and needs TINE_WHOLE_CORPUS=1"));
            continue;
        }
        let schema = set.load();
        let codec = JsonCodec::new(&schema);
        for vector in vectors {
            let (place, Some(mut bytes)) = (&vector.place, vector.bytes()) else { continue };
            let name = vector.text("result_of").unwrap_or(vector.type_name());
            let stub = set.stub(name).unwrap_or_else(|| panic!("{place}: no stub for {name}"));
            if vector.line["boxed"] == false {
                bytes.splice(..0, schema[schema.combinator_named(name).unwrap()].tag.to_le_bytes());
            }
            let echo = match request(&codec, &vector) {
                Some(request) => stub.echo_result.unwrap()(&request, &bytes),
                None => (stub.echo)(&bytes),
            };
            assert_eq!(echo.map(|echo| echo.bytes), Ok(bytes), "{place}");
        }
    }
}
