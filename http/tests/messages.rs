use std::io::{self, Read};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tine_http::request::{Headers, Request};
use tine_http::response::{Flaw, Reader};
use tine_http::url::Url;

/// Gives a few bytes at a time.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = buffer.len().min(self.1);
        self.0.read(&mut buffer[..len])
    }
}

fn body_of(response: &[u8], step: usize) -> Result<Vec<u8>, Option<Flaw>> {
    let (mut reader, mut source, mut body) = (Reader::default(), Trickle(response, step), Vec::new());
    reader.head(&mut source, false).map_err(|error| Flaw::of(&error))?;
    loop {
        match reader.body(&mut source, usize::MAX).map_err(|error| Flaw::of(&error))? {
            [] => return Ok(body),
            piece => body.extend_from_slice(piece),
        }
    }
}

fn chunked(chunks: &[Vec<u8>]) -> Vec<u8> {
    let framed = chunks.iter().flat_map(|chunk| [format!("{:X}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
    [b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n".to_vec(), framed.collect(), b"0\r\n\r\n".to_vec()]
        .concat()
}

fn awkward_text() -> impl Strategy<Value = Vec<u8>> {
    vec(proptest::sample::select(b"aaaaaaaa1:/?#@.[] \r\n\0\xff".to_vec()), 0..6)
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(12), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_body_is_whole_or_an_error(chunks in vec(vec(any::<u8>(), 1..40), 0..4), step in 1..50_usize, cut in 1..60_usize) {
        let response = chunked(&chunks);
        prop_assert_eq!(body_of(&response, step), Ok(chunks.concat()));
        prop_assert!(body_of(&response[..response.len().saturating_sub(cut)], step).is_err());
    }

    #[test]
    fn damage_means_the_same_however_it_arrives(at in 0..70_usize, damage in awkward_text(), step in 1..9_usize) {
        let mut response = chunked(&[b"some text".to_vec(), b"more".to_vec()]);
        response.splice(at..at + 1, damage);
        prop_assert_eq!(body_of(&response, step).ok(), body_of(&response, usize::MAX).ok());
    }

    #[test]
    fn no_part_adds_a_line(address in awkward_text(), location in awkward_text(), value in awkward_text()) {
        let url = Url::parse(&[b"http://", &address[..]].concat()).and_then(|url| url.join(&location));
        let url = url.unwrap_or_else(|_| Url::parse(b"http://host").unwrap());
        let mut headers = Headers::default();
        headers.add("Host", url.authority());
        headers.add("Name", &value);
        let request = Request { method: b"GET", target: &url.target, is_http10: false, headers: &headers, body: b"" };
        match request.encode() {
            Ok(request) => prop_assert_eq!(request.head.iter().filter(|byte| b"\r\n\0".contains(byte)).count(), 8),
            Err(_) => prop_assert!(value.iter().any(|byte| b"\r\n\0".contains(byte))),
        }
    }
}

/// The examples of RFC 3986, section 5.4.
#[test]
fn locations_resolve_as_the_standard_says() {
    let base = Url::parse(b"http://a/b/c/d;p?q").unwrap();
    for (location, expected) in [
        ("g", "http://a/b/c/g"),
        ("./g", "http://a/b/c/g"),
        ("//g/x", "http://g/x"),
        ("?y", "http://a/b/c/d;p?y"),
        ("", "http://a/b/c/d;p?q"),
        (".", "http://a/b/c/"),
        ("../..", "http://a/"),
        ("../../../g", "http://a/g"),
        ("..g", "http://a/b/c/..g"),
        ("g?y/../x", "http://a/b/c/g?y/../x"),
    ] {
        assert_eq!(base.join(location.as_bytes()).unwrap().to_string(), expected);
    }
}
