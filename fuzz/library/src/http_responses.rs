//! A response means the same however it arrives, and no `Location` leads to a URL that could split a request.

#![no_main]

use std::io::{self, Read};

use tine_http::response::Reader;
use tine_http::url::Url;

/// Gives a few bytes at a time.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = buffer.len().min(self.1);
        self.0.read(&mut buffer[..len])
    }
}

fn read(mut source: Trickle) -> Option<(u16, Vec<u8>)> {
    let (mut reader, mut body) = (Reader::default(), Vec::new());
    let head = reader.head(&mut source, false).ok()?;
    if let Some(Ok(url)) = head.redirection().map(|to| Url::parse(b"http://a/b/c?d").unwrap().join(to)) {
        assert!(url.absolute().bytes().all(|byte| byte.is_ascii_graphic()));
        assert_eq!(Url::parse(url.to_string().as_bytes()).as_ref(), Ok(&url));
        url.login();
    }
    loop {
        match reader.body(&mut source, usize::MAX).ok()? {
            [] => return Some((head.status, body)),
            piece => body.extend_from_slice(piece),
        }
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| assert_eq!(read(Trickle(input, 3)), read(Trickle(input, usize::MAX))));
