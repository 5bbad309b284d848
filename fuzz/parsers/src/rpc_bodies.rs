//! The wrappers of a request and the body of a response never panic, and what they read writes back to the same meaning.

#![no_main]

use tine_rpc_wire::{Response, Wrappers, packet};
use tine_tl_wire::Writer;

fn rewrite(request: &[u8]) -> Option<Vec<u8>> {
    let (wrappers, call) = Wrappers::read(request).ok()?;
    let mut writer = Writer::new();
    wrappers.write(&mut writer);
    writer.raw(call);
    Some(writer.finish().unwrap())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(request) = rewrite(bytes) {
        assert_eq!(rewrite(&request), Some(request));
    }
    for kind in [packet::RESPONSE, packet::ERROR_RESPONSE] {
        let Ok(response) = Response::read(kind, bytes) else { continue };
        let (mut encoder, mut decoder) = tine_fuzz_parsers::connect(4);
        response.push(&mut encoder, 1, u32::MAX).unwrap();
        decoder.feed(encoder.pending());
        let again = Response::read(packet::RESPONSE, &decoder.next_packet().unwrap().unwrap().body[8..]).unwrap();
        assert_eq!(again.outcome, response.outcome);
        assert_eq!(again.extra.unwrap_or_default(), response.extra.unwrap_or_default());
    }
});
