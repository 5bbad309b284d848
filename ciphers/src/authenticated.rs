//! GCM (NIST SP 800-38D) and ChaCha20-Poly1305 (RFC 8439), with the short tags and odd IVs that PHP allows.
//!
//! Each changes `data` in place and gives the whole tag of the encrypted side.

use chacha20::ChaCha20;
use chacha20::cipher::{KeyIvInit, StreamCipher};
use ghash::GHash;
use ghash::universal_hash::{KeyInit, UniversalHash};
use poly1305::Poly1305;

use crate::block::{BlockCipher, count};

pub type Tag = [u8; 16];

/// Runs `crypt` on the data, and `sign` on it while it is encrypted.
fn signed(data: &mut [u8], is_encrypting: bool, crypt: impl FnOnce(&mut [u8]), sign: impl Fn(&[u8]) -> Tag) -> Tag {
    let before = (!is_encrypting).then(|| sign(data));
    crypt(data);
    before.unwrap_or_else(|| sign(data))
}

pub fn galois(cipher: &dyn BlockCipher, iv: &[u8], associated: &[u8], data: &mut [u8], is_encrypting: bool) -> Tag {
    let mut hash_key = [0; 16];
    cipher.encrypt(&mut hash_key);
    let hash = |parts: [&[u8]; 2]| -> Tag {
        let mut hash = GHash::new(&hash_key.into());
        parts.iter().for_each(|part| hash.update_padded(part));
        hash.update_padded(parts.map(|part| (part.len() as u64 * 8).to_be_bytes()).as_flattened());
        hash.finalize().into()
    };
    let first = match iv.len() {
        12 => iv.iter().fold(0, |first, &byte| first << 8 | u128::from(byte)) << 32 | 1,
        _ => u128::from_be_bytes(hash([&[], iv])),
    };
    let counted = u128::from(u32::MAX);
    let second = first & !counted | first.wrapping_add(1) & counted;
    let mut tag = signed(data, is_encrypting, |data| count(cipher, second, counted, data), |it| hash([associated, it]));
    count(cipher, first, counted, &mut tag);
    tag
}

pub fn chacha(key: &[u8], iv: &[u8], associated: &[u8], data: &mut [u8], is_encrypting: bool) -> Tag {
    let mut cipher = ChaCha20::new_from_slices(key, iv).expect("both have been checked for their lengths");
    let mut first_block = [0; 64];
    cipher.apply_keystream(&mut first_block);
    let sign = |encrypted: &[u8]| {
        let mut hash = Poly1305::new_from_slice(&first_block[..32]).expect("its key has 32 bytes");
        let parts = [associated, encrypted];
        parts.iter().for_each(|part| hash.update_padded(part));
        hash.update_padded(parts.map(|part| (part.len() as u64).to_le_bytes()).as_flattened());
        hash.finalize().into()
    };
    signed(data, is_encrypting, |data| cipher.apply_keystream(data), sign)
}
