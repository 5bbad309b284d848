//! `crypt`, with bcrypt, SHA-256, SHA-512, MD5 and DES.

use sha_crypt::{Params, sha256_crypt, sha512_crypt};
use tine_runtime::library::hash::md5;
use tine_runtime::{Context, Result, Str, constants};

constants! {
    CRYPT_SALT_LENGTH = 123, CRYPT_BLOWFISH = 1, CRYPT_SHA256 = 1, CRYPT_SHA512 = 1,
    CRYPT_STD_DES = 1, CRYPT_EXT_DES = 1, CRYPT_MD5 = 1,
}

pub(crate) const DIGITS: &[u8; 64] = b"./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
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
    // Each group takes a byte from each third of the digest, in an order that turns.
    let third = digest.len() / 3;
    for index in 0..third {
        let mut group = [2, 1, 0].map(|part| digest[index + part * third]);
        if is_long {
            group.rotate_right(index % 3)
        } else {
            group.rotate_left(index % 3)
        }
        push_digits(&mut out, &group);
    }
    push_digits(&mut out, &digest[third * 3..]);
    Some(out)
}

/// The first byte is the lowest, and so is the first digit.
fn push_digits(out: &mut Str, bytes: &[u8]) {
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | usize::from(byte));
    (0..=bytes.len()).for_each(|digit| out.push(DIGITS[bits >> (digit * 6) & 63]));
}

/// `setting` is what follows `$1$`.
fn with_md5(password: &[u8], setting: &[u8]) -> Str {
    let salt = &setting[..setting.iter().take(8).take_while(|&&byte| byte != b'$').count()];
    let digest_of = |parts: &[&[u8]]| md5(&Str::new(&parts.concat()), true);
    let filler: Vec<u8> = digest_of(&[password, salt, password]).iter().copied().cycle().take(password.len()).collect();
    let bit_count = password.len().checked_ilog2().map_or(0, |top| top + 1);
    let by_bits: Vec<u8> =
        (0..bit_count).map(|bit| if password.len() >> bit & 1 == 1 { 0 } else { password[0] }).collect();
    let digest = (0..1000).fold(digest_of(&[password, b"$1$", salt, &filler, &by_bits]), |digest, round| {
        let [first, last] = if round % 2 == 1 { [password, &digest] } else { [&digest, password] };
        digest_of(&[first, if round % 3 > 0 { salt } else { b"" }, if round % 7 > 0 { password } else { b"" }, last])
    });
    let mut out = Str::new(&[b"$1$", salt, b"$"].concat());
    for group in [[12, 6, 0], [13, 7, 1], [14, 8, 2], [15, 9, 3], [5, 10, 4]] {
        push_digits(&mut out, &group.map(|at| digest[at]));
    }
    push_digits(&mut out, &[digest[11]]);
    out
}

/// `None` if the setting is malformed. Both end at a NUL, as in C.
pub(crate) fn hash(cx: &Context, password: &[u8], setting: &[u8]) -> Result<Option<Str>> {
    let [password, setting] = [password, setting].map(|text| text.split(|&byte| byte == 0).next().unwrap_or_default());
    match setting {
        [b'$', b'2', variant @ (b'a' | b'b' | b'y'), b'$', rest @ ..] => {
            let (password, variant, rest) = (password.to_vec(), *variant, rest.to_vec());
            Ok(cx.off_thread(move || with_bcrypt(&password, variant, &rest))?.map(|hash| Str::new(&hash)))
        }
        [b'$', b'5' | b'6', b'$', ..] => Ok(with_sha(password, setting)),
        [b'$', b'1', b'$', rest @ ..] => Ok(Some(with_md5(password, rest))),
        [b'$', b'2', b'x', b'$', ..] => {
            Err(cx.error(format_args!("{}(): Tine does not support $2x$ hashes", cx.function_name())))
        }
        _ => {
            let (password, setting) = (password.to_vec(), setting.to_vec());
            Ok(cx.off_thread(move || crate::des::hash(&password, &setting))?.map(|hash| Str::new(&hash)))
        }
    }
}

/// @php crypt(string $string, string $salt): string
pub fn crypt(cx: &Context, string: &Str, salt: &Str) -> Result<Str> {
    Ok(hash(cx, string, salt)?.unwrap_or_else(|| if salt.starts_with(b"*0") { "*1" } else { "*0" }.into()))
}
