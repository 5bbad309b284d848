//! The heads, chunks, forms, cookies and session data that a server reads never panic, and stay within their limits.

#![no_main]

use tine_runtime::Str;
use tine_server::http::chunked::Decoder;
use tine_server::http::head::Head;
use tine_server::input::{Form, Limits, Uploads, multipart};
use tine_server::session;

/// What a decoder makes of `input` when it arrives in pieces of `step`.
fn decode(input: &[u8], step: usize) -> Option<(Vec<u8>, bool)> {
    let (mut decoder, mut body, mut used) = (Decoder::default(), Vec::new(), 0);
    for end in (0..input.len()).step_by(step).chain([input.len()]) {
        used += decoder.decode(&input[used..end], &mut body, 1000).ok()?;
    }
    Some((body, decoder.is_done()))
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    assert_eq!(decode(input, 3), decode(input, usize::MAX));

    let mut head = Head::default();
    if let Ok(Some(length)) = head.parse(input) {
        assert!(length <= input.len() && head.target().starts_with(head.path()) && !head.method().is_empty());
        head.header("content-type").and_then(multipart::boundary);
        assert!(head.host().len() + head.query().len() < length);
    }

    // No file is written, since the folder cannot exist.
    let limits = Limits { variables: 20, files: 3, file_size: 50, folder: "/dev/null/none".into() };
    let mut form = Form::new(&limits);
    form.add_pairs(input);
    form.add_cookies(input);
    assert!(form.variables.len() <= limits.variables);
    for start in
        [&b""[..], b"--b\r\nContent-Disposition: form-data; name=", b"--b\nContent-Disposition: filename=f;name="]
    {
        multipart::read(&mut Form::new(&limits), &[start, input].concat(), b"b", &Uploads::default());
    }

    if let Some(array) = session::to_array(&Str::new(input)) {
        assert!(session::from_array(&array).is_some());
    }
});
