//! `crypt`, with bcrypt, SHA-256 and SHA-512.

use sha_crypt::{Params, sha256_crypt, sha512_crypt};
use tine_runtime::{Context, Result, Str, constants};

constants! {
    CRYPT_SALT_LENGTH = 123, CRYPT_BLOWFISH = 1, CRYPT_SHA256 = 1, CRYPT_SHA512 = 1,
    CRYPT_STD_DES = 0, CRYPT_EXT_DES = 0, CRYPT_MD5 = 0,
}

const SHA_DIGITS: &[u8; 64] = b"./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const BCRYPT_DIGITS: &[u8; 64] = b"./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

/// `setting` is what follows `$2y$`.
fn with_bcrypt(password: &[u8], variant: u8, setting: &[u8]) -> Option<Vec<u8>> {
    let [tens @ b'0'..=b'3', ones @ b'0'..=b'9', b'$', digits @ ..] = setting else { return None };
    let values = digits.get(..22)?.iter().map(|digit| BCRYPT_DIGITS.iter().position(|known| known == digit));
    let values = values.collect::<Option<Vec<_>>>()?;
    // The last digit gives only two bits.
    let salt = values[..21].iter().fold(0, |salt, &value| salt << 6 | value as u128) << 2 | values[21] as u128 >> 4;
    let hash = bcrypt::hash_with_salt(password, ((tens - b'0') * 10 + ones - b'0').into(), salt.to_be_bytes()).ok()?;
    let mut hash = hash.format_for_version(bcrypt::Version::TwoY).into_bytes();
    hash[2] = variant;
    Some(hash)
}

/// `setting` starts with `$5$` or `$6$`.
fn with_sha(password: &[u8], setting: &[u8]) -> Option<Str> {
    let mut fields = setting[3..].split(|&byte| byte == b'$');
    let (mut out, mut salt, mut rounds) = (Str::new(&setting[..3]), fields.next()?, Params::RECOMMENDED_ROUNDS);
    if let Some((number, next)) = salt.strip_prefix(b"rounds=").zip(fields.next()) {
        (rounds, salt) = (str::from_utf8(number).ok()?.parse().ok()?, next);
        write!(out, "rounds={rounds}$");
    }
    let (salt, parameters, is_long) = (&salt[..salt.len().min(16)], Params::new(rounds).ok()?, setting[1] == b'6');
    let digest = if is_long {
        sha512_crypt(password, salt, parameters).to_vec()
    } else {
        sha256_crypt(password, salt, parameters).to_vec()
    };
    out.append(salt);
    out.push(b'$');
    let mut push = |bytes: &[u8]| {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | usize::from(byte));
        (0..=bytes.len()).for_each(|digit| out.push(SHA_DIGITS[bits >> (digit * 6) & 63]));
    };
    // Each group takes a byte from each third of the digest, in an order that turns.
    let third = digest.len() / 3;
    for index in 0..third {
        let mut group = [2, 1, 0].map(|part| digest[index + part * third]);
        if is_long {
            group.rotate_right(index % 3)
        } else {
            group.rotate_left(index % 3)
        }
        push(&group);
    }
    push(&digest[third * 3..]);
    Some(out)
}

pub(crate) fn is_des_hash(text: &[u8]) -> bool {
    let (digits, len) = text.strip_prefix(b"_").map_or((text, 13), |digits| (digits, 19));
    digits.len() == len && digits.iter().all(|digit| SHA_DIGITS.contains(digit))
}

/// `None` if the setting is malformed. Both end at a NUL, as in C.
pub(crate) fn hash(cx: &Context, password: &[u8], setting: &[u8]) -> Result<Option<Str>> {
    let [password, setting] = [password, setting].map(|text| text.split(|&byte| byte == 0).next().unwrap_or_default());
    let unsupported =
        || Err(cx.error(format_args!("{}(): Tine does not support DES, MD5 and $2x$ hashes", cx.function_name())));
    match setting {
        [b'$', b'2', variant @ (b'a' | b'b' | b'y'), b'$', rest @ ..] => {
            let (password, variant, rest) = (password.to_vec(), *variant, rest.to_vec());
            Ok(cx.off_thread(move || with_bcrypt(&password, variant, &rest))?.map(|hash| Str::new(&hash)))
        }
        [b'$', b'5' | b'6', b'$', ..] => Ok(with_sha(password, setting)),
        [b'$', b'1', b'$', ..] | [b'$', b'2', b'x', b'$', ..] | [b'_', ..] => unsupported(),
        [first, second, ..] if SHA_DIGITS.contains(first) && SHA_DIGITS.contains(second) => unsupported(),
        _ => Ok(None),
    }
}

/// @php crypt(string $string, string $salt): string
pub fn crypt(cx: &Context, string: &Str, salt: &Str) -> Result<Str> {
    Ok(hash(cx, string, salt)?.unwrap_or_else(|| if salt.starts_with(b"*0") { "*1" } else { "*0" }.into()))
}
