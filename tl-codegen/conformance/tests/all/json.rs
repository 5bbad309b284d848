//! What the vectors leave out: errors, limits, and values that `tlgen` loses.

use tine_tl_conformance::Set;
use tine_tl_json::JsonCodec;

use crate::{refusal, words};

fn encode(ty: &str, json: &str) -> Result<Vec<u8>, tine_tl_json::JsonError> {
    let schema = Set::named("awkward").load();
    let codec = JsonCodec::new(&schema);
    codec.encode(&codec.target(ty).unwrap(), json)
}

fn decode(ty: &str, bytes: &[u8]) -> Result<String, tine_tl_wire::DecodeError> {
    let schema = Set::named("awkward").load();
    let codec = JsonCodec::new(&schema);
    codec.decode(&codec.target(ty).unwrap(), bytes)
}

#[test]
fn errors_name_the_place() {
    assert_eq!(
        refusal(encode("matrix", r#"{"rows":2,"columns":1,"cells":[[1],[2.5]]}"#)),
        "in cells[1][0]: expected an integer from -2147483648 to 2147483647, found 2.5"
    );
    assert_eq!(
        refusal(encode("maps", r#"{"ratio":1e39}"#)),
        "in ratio: expected a number that fits a float, found 1e39"
    );
    assert_eq!(refusal(encode("maps", "{\n\"ids\":}")), "bad JSON: expected value at line 2 column 7");
    assert_eq!(
        refusal(decode("vector User", &words(&[2, 0xa000_0011, 0xa000_0010, 0, 1]))),
        "at byte 16, in [1].id: the input ends early: 8 bytes needed, 4 left"
    );
}

#[test]
fn nothing_is_lost_that_tlgen_loses() {
    for (ty, bytes, json) in [
        ("vector (twin double int)", words(&[1, 0, 1 << 31, 0]), r#"[{"a":-0}]"#),
        ("dictionary int", words(&[1, 0xff01, 7]), r#"[{"key":{"base64":"/w=="},"value":7}]"#),
        ("vector float", words(&[1, 0x15ae_43fd]), "[0.00000000000000000000000007038531]"),
    ] {
        assert_eq!(decode(ty, &bytes).unwrap(), json);
        assert_eq!(encode(ty, json).unwrap(), bytes);
    }
}

#[test]
fn a_dictionary_keeps_the_last_of_equal_keys() {
    assert_eq!(decode("intKeyDictionary int", &words(&[3, 5, 1, 4, 2, 5, 3])).unwrap(), r#"{"4":2,"5":3}"#);
    assert_eq!(refusal(encode("intKeyDictionary int", r#"{"5":1,"05":2}"#)), "in 5: the key is repeated");
}

#[test]
fn limits_hold() {
    assert!(refusal(decode("Tree", &words(&[0xa000_0020; 100_000]))).ends_with("deeper than the limit of 128"));
    assert!(refusal(decode("vector true", &words(&[u32::MAX]))).contains("more than the input can hold"));
    assert!(refusal(encode("Tree", &"[".repeat(100_000))).contains("values nest too deep"));
    // An absent union is its first constructor, which here never ends.
    assert!(refusal(encode("treeNode", "{}")).ends_with("deeper than the limit of 128"));
}
