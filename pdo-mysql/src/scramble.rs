//! What the authentication plugins make of a password.

use num_bigint::BigUint;
use sha1::{Digest, Sha1};
use sha2::Sha256;

const SHA1_LENGTH: usize = 20;

fn xor(bytes: &[u8], mask: &[u8]) -> Vec<u8> {
    bytes.iter().zip(mask.iter().cycle()).map(|(byte, mask)| byte ^ mask).collect()
}

/// `mysql_native_password`
pub fn native(password: &[u8], nonce: &[u8]) -> Vec<u8> {
    let once = Sha1::digest(password);
    xor(&once, &Sha1::new().chain_update(nonce).chain_update(Sha1::digest(once)).finalize())
}

/// The first step of `caching_sha2_password`.
pub fn caching_sha2(password: &[u8], nonce: &[u8]) -> Vec<u8> {
    let once = Sha256::digest(password);
    xor(&once, &Sha256::new().chain_update(Sha256::digest(once)).chain_update(nonce).finalize())
}

/// The password under the server's public key, by RSA-OAEP (RFC 8017, 7.1.1). `None` if the key is of no use.
pub fn encrypted(password: &[u8], nonce: &[u8], pem: &[u8]) -> Option<Vec<u8>> {
    let (modulus, exponent) = public_key(pem)?;
    let size = modulus.bits().div_ceil(8) as usize;
    let message = xor(&[password, &[0]].concat(), nonce);
    let padding = vec![0; size.checked_sub(message.len() + 2 * SHA1_LENGTH + 2).filter(|_| size <= 2048)?];
    let mut seed = [0; SHA1_LENGTH];
    getrandom::fill(&mut seed).ok()?;
    let block = masked(&[&Sha1::digest([])[..], &padding, &[1], &message].concat(), &seed);
    let padded = [masked(&seed, &block), block].concat();
    let mut bytes = BigUint::from_bytes_be(&padded).modpow(&exponent, &modulus).to_bytes_le();
    bytes.resize(size, 0);
    bytes.reverse();
    Some(bytes)
}

/// By MGF1.
fn masked(bytes: &[u8], seed: &[u8]) -> Vec<u8> {
    let mask =
        (0_u32..).flat_map(|counter| Sha1::new().chain_update(seed).chain_update(counter.to_be_bytes()).finalize());
    bytes.iter().zip(mask).map(|(byte, mask)| byte ^ mask).collect()
}

fn public_key(pem: &[u8]) -> Option<(BigUint, BigUint)> {
    let lines = pem.split(|&byte| byte == b'\n').filter(|line| !line.starts_with(b"-"));
    let base64 = Vec::from_iter(lines.flatten().copied().filter(|&byte| byte != 0));
    let der = base64_simd::forgiving_decode_to_vec(&base64).ok()?;
    let mut information = element(&mut &der[..])?;
    let (_algorithm, bits) = (element(&mut information)?, element(&mut information)?);
    let mut numbers = element(&mut bits.get(1..)?)?;
    let (modulus, exponent) = (element(&mut numbers)?, element(&mut numbers).filter(|bytes| bytes.len() <= 8)?);
    Some((BigUint::from_bytes_be(modulus), BigUint::from_bytes_be(exponent)))
}

/// The contents of the next DER element.
fn element<'a>(der: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = match usize::from(der.split_off(..2)?[1]) {
        short @ ..0x80 => short,
        long => der.split_off(..long - 0x80)?.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte)),
    };
    der.split_off(..length)
}
