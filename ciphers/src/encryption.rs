//! `openssl_encrypt` and `openssl_decrypt`.

use std::cell::RefCell;
use std::collections::VecDeque;

use tine_runtime::library::strings::compare::hash_equals;
use tine_runtime::library::strings::encode::{base64_decode, base64_encode};
use tine_runtime::library::{failed, non_empty, output};
use tine_runtime::{Arr, Context, Result, Str, Value, constants};

use crate::authenticated::{Tag, chacha, galois};
use crate::block::{BlockCipher, chain, count, feed_back, keyed};

constants! {
    OPENSSL_RAW_DATA = 1, OPENSSL_ZERO_PADDING = 2, OPENSSL_DONT_ZERO_PAD_KEY = 4,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Cbc,
    Cfb,
    Cfb8,
    Ctr,
    Ecb,
    Gcm,
    Ofb,
    Poly1305,
}

const MODES: [(&str, Mode); 8] = [
    ("cbc", Mode::Cbc),
    ("cfb", Mode::Cfb),
    ("cfb8", Mode::Cfb8),
    ("ctr", Mode::Ctr),
    ("ecb", Mode::Ecb),
    ("gcm", Mode::Gcm),
    ("ofb", Mode::Ofb),
    ("poly1305", Mode::Poly1305),
];

type WithKey = fn(&[u8]) -> Box<dyn BlockCipher>;

struct Family {
    name: &'static str,
    key_len: usize,
    block_len: usize,
    modes: &'static str,
    start: Option<WithKey>,
}

const AES_MODES: &str = "cbc cfb cfb8 ctr ecb gcm ofb";

#[rustfmt::skip]
static FAMILIES: [Family; 6] = [
    Family { name: "aes-128", key_len: 16, block_len: 16, modes: AES_MODES, start: Some(keyed::<aes::Aes128>) },
    Family { name: "aes-192", key_len: 24, block_len: 16, modes: AES_MODES, start: Some(keyed::<aes::Aes192>) },
    Family { name: "aes-256", key_len: 32, block_len: 16, modes: AES_MODES, start: Some(keyed::<aes::Aes256>) },
    Family { name: "chacha20", key_len: 32, block_len: 1, modes: "poly1305", start: None },
    Family { name: "des-ede", key_len: 16, block_len: 8, modes: "cbc cfb ecb ofb", start: Some(keyed::<des::TdesEde2>) },
    Family { name: "des-ede3", key_len: 24, block_len: 8, modes: "cbc cfb cfb8 ecb ofb", start: Some(keyed::<des::TdesEde3>) },
];

const ALIASES: [(&str, &str); 9] = [
    ("aes128", "aes-128-cbc"),
    ("aes192", "aes-192-cbc"),
    ("aes256", "aes-256-cbc"),
    ("des-ede", "des-ede-ecb"),
    ("des-ede3", "des-ede3-ecb"),
    ("des3", "des-ede3-cbc"),
    ("id-aes128-gcm", "aes-128-gcm"),
    ("id-aes192-gcm", "aes-192-gcm"),
    ("id-aes256-gcm", "aes-256-gcm"),
];

/// OpenSSL's queue of errors, of which PHP keeps the latest 15.
#[derive(Default)]
struct Errors(RefCell<VecDeque<&'static str>>);

fn queue(cx: &Context, error: &'static str) {
    let mut errors = cx.state::<Errors>().0.borrow_mut();
    let excess = errors.len().saturating_sub(14);
    errors.drain(..excess);
    errors.push_back(error);
}

/// @php openssl_error_string(): string|false
pub fn openssl_error_string(cx: &Context) -> Value {
    Value::or_false(cx.state::<Errors>().0.borrow_mut().pop_front())
}

#[derive(Clone, Copy)]
struct Method(&'static Family, Mode);

/// What both directions are given.
#[derive(Clone, Copy)]
struct Job<'a> {
    key: &'a [u8],
    options: i64,
    iv: &'a [u8],
    associated: &'a [u8],
    is_encrypting: bool,
}

impl Method {
    fn find(name: &[u8]) -> Option<Method> {
        let name = str::from_utf8(name.split(|&byte| byte == 0).next()?).ok()?.to_ascii_lowercase();
        let name = ALIASES.iter().find(|alias| alias.0 == name).map_or(&name[..], |alias| alias.1);
        let (family, mode) = name.rsplit_once('-')?;
        let family = FAMILIES.iter().find(|it| it.name == family && it.modes.split(' ').any(|known| known == mode))?;
        Some(Method(family, MODES.iter().find(|known| known.0 == mode)?.1))
    }

    /// `None` after a warning.
    fn named(cx: &Context, name: &[u8]) -> Result<Option<Method>> {
        Method::find(name).map_or_else(|| failed(cx, "Unknown cipher algorithm").map(|_| None), |it| Ok(Some(it)))
    }

    fn has_tag(self) -> bool {
        matches!(self.1, Mode::Gcm | Mode::Poly1305)
    }

    fn iv_len(self) -> usize {
        match self.1 {
            Mode::Ecb => 0,
            _ if self.has_tag() => 12,
            _ => self.0.block_len,
        }
    }

    /// The IV at the length that the mode takes; `None` if it cannot have it.
    fn fitted_iv(self, cx: &Context, job: &Job) -> Result<Option<Vec<u8>>> {
        let (given, wanted) = (job.iv.len(), self.iv_len());
        if given == 0 && wanted > 0 && job.is_encrypting && !self.has_tag() {
            cx.warn_in_function(
                "Using an empty Initialization Vector (iv) is potentially insecure and not recommended",
            )?;
        }
        if self.has_tag() {
            let fits = given == wanted || self.1 == Mode::Gcm && (1..=128).contains(&given);
            if !fits {
                cx.warn_in_function("Setting of IV length for AEAD mode failed")?;
            }
            return Ok(fits.then(|| job.iv.into()));
        }
        if given > wanted {
            let problem = format_args!("longer than the {wanted} expected by selected cipher, truncating");
            cx.warn_in_function(format_args!("IV passed is {given} bytes long which is {problem}"))?;
        } else if (1..wanted).contains(&given) {
            let problem = format_args!("cipher expects an IV of precisely {wanted} bytes, padding with \\0");
            cx.warn_in_function(format_args!("IV passed is only {given} bytes long, {problem}"))?;
        }
        Ok(Some(resized(job.iv, wanted)))
    }

    /// Changes `data` in place, and gives its tag or zeroes; `None` after a failure.
    fn run(self, cx: &Context, job: &Job, iv: &[u8], data: &mut Vec<u8>) -> Result<Option<Tag>> {
        let (Method(family, mode), Job { associated, is_encrypting, .. }) = (self, *job);
        if job.key.len() < family.key_len && job.options & OPENSSL_DONT_ZERO_PAD_KEY != 0 {
            return failed(cx, "Key length cannot be set for the cipher algorithm").map(|_| None);
        }
        if job.key.len() > family.key_len {
            queue(cx, "error:03000082:digital envelope routines::invalid key length");
        }
        let key = resized(job.key, family.key_len);
        let Some(start) = family.start else { return Ok(Some(chacha(&key, iv, associated, data, is_encrypting))) };
        let (cipher, block_len) = (&*start(&key), family.block_len);
        let takes_blocks = matches!(mode, Mode::Cbc | Mode::Ecb);
        let is_padded = takes_blocks && job.options & OPENSSL_ZERO_PADDING == 0;
        if is_padded && is_encrypting {
            let missing = block_len - data.len() % block_len;
            data.resize(data.len() + missing, missing as u8);
        }
        if takes_blocks && !data.len().is_multiple_of(block_len) || is_padded && data.is_empty() {
            queue(cx, "error:1C80006B:Provider routines::wrong final block length");
            return Ok(None);
        }
        match mode {
            Mode::Ecb if is_encrypting => cipher.encrypt(data),
            Mode::Ecb => cipher.decrypt(data),
            Mode::Cbc => chain(cipher, iv, data, is_encrypting),
            Mode::Cfb => feed_back(cipher, iv, data, Some(block_len), is_encrypting),
            Mode::Cfb8 => feed_back(cipher, iv, data, Some(1), is_encrypting),
            Mode::Ofb => feed_back(cipher, iv, data, None, is_encrypting),
            Mode::Ctr => count(cipher, iv.iter().fold(0, |all, &byte| all << 8 | u128::from(byte)), u128::MAX, data),
            Mode::Gcm | Mode::Poly1305 => return Ok(Some(galois(cipher, iv, associated, data, is_encrypting))),
        }
        if is_padded && !is_encrypting {
            let Some(len) = unpadded_len(data, block_len) else {
                queue(cx, "error:1C800064:Provider routines::bad decrypt");
                return Ok(None);
            };
            data.truncate(len);
        }
        Ok(Some(Tag::default()))
    }
}

fn resized(bytes: &[u8], len: usize) -> Vec<u8> {
    bytes.iter().copied().chain(std::iter::repeat(0)).take(len).collect()
}

/// PKCS #7. It looks at the whole last block, so that its time does not tell where the padding is wrong.
fn unpadded_len(data: &[u8], block_len: usize) -> Option<usize> {
    let last = *data.last()?;
    let tail = data.iter().rev().take(block_len).zip(0..);
    let wrong = tail.fold(0, |wrong, (byte, index)| wrong | ((byte ^ last) * u8::from(index < last)));
    ((wrong == 0) & (1..=block_len).contains(&last.into())).then(|| data.len() - usize::from(last))
}

/// @php openssl_encrypt(string $data, string $cipher_algo, string $passphrase, int $options = 0, string $iv = "", &$tag = null, string $aad = "", int $tag_length = 16): string|false
#[allow(clippy::too_many_arguments)]
pub fn openssl_encrypt(
    cx: &Context,
    data: &Str,
    method: &Str,
    key: &Str,
    options: i64,
    iv: &Str,
    tag: Option<&mut Value>,
    associated: &Str,
    tag_length: i64,
) -> Result<Value> {
    if i32::try_from(tag_length).is_err() {
        return Err(cx.value_error("tag_len is too long"));
    }
    let (job, mut data) = (Job { key, options, iv, associated, is_encrypting: true }, data.to_vec());
    let Some(method) = Method::named(cx, method)? else { return Ok(Value::FALSE) };
    let Some(iv) = method.fitted_iv(cx, &job)? else { return Ok(Value::FALSE) };
    let Some(whole) = method.run(cx, &job, &iv, &mut data)? else { return Ok(Value::FALSE) };
    match (method.has_tag(), tag) {
        (true, None) => return failed(cx, "A tag should be provided when using AEAD mode"),
        (true, tag) if (1..=16).contains(&tag_length) => output(tag, &whole[..tag_length as usize]),
        (true, _) => return failed(cx, "Retrieving verification tag failed"),
        (false, tag) => output(tag, Value::NULL),
    }
    let data = Str::new(&data);
    Ok(if options & OPENSSL_RAW_DATA == 0 { base64_encode(&data) } else { data }.into())
}

/// @php openssl_decrypt(string $data, string $cipher_algo, string $passphrase, int $options = 0, string $iv = "", ?string $tag = null, string $aad = ""): string|false
#[allow(clippy::too_many_arguments)]
pub fn openssl_decrypt(
    cx: &Context,
    data: &Str,
    method: &Str,
    key: &Str,
    options: i64,
    iv: &Str,
    tag: Option<&Str>,
    associated: &Str,
) -> Result<Value> {
    non_empty(cx, 2, method)?;
    let (job, tag) = (Job { key, options, iv, associated, is_encrypting: false }, tag.filter(|tag| !tag.is_empty()));
    let Some(method) = Method::named(cx, method)? else { return Ok(Value::FALSE) };
    let data = if options & OPENSSL_RAW_DATA == 0 { base64_decode(data, false) } else { data.into() };
    let Some(mut data) = data.as_str().map(|data| data.to_vec()) else {
        return failed(cx, "Failed to base64 decode the input");
    };
    let Some(iv) = method.fitted_iv(cx, &job)? else { return Ok(Value::FALSE) };
    match tag {
        Some(_) if !method.has_tag() => {
            cx.warn_in_function("The tag cannot be used because the cipher algorithm does not support AEAD")?;
        }
        Some(tag) if tag.len() > 16 => return failed(cx, "Setting tag for AEAD cipher decryption failed"),
        _ => {}
    }
    let Some(whole) = method.run(cx, &job, &iv, &mut data)? else { return Ok(Value::FALSE) };
    // PHP lets ChaCha20-Poly1305 through without a tag, which would let a forger leave it out.
    let is_genuine = match tag {
        Some(tag) if method.has_tag() => hash_equals(cx, &whole[..tag.len()].into(), &tag.into())?,
        _ => !method.has_tag(),
    };
    Ok(Value::or_false(is_genuine.then_some(&data[..])))
}

/// @php openssl_cipher_iv_length(string $cipher_algo): int|false
pub fn openssl_cipher_iv_length(cx: &Context, method: &Str) -> Result<Value> {
    non_empty(cx, 1, method)?;
    Ok(Value::or_false(Method::named(cx, method)?.map(Method::iv_len)))
}

/// @php openssl_cipher_key_length(string $cipher_algo): int|false
pub fn openssl_cipher_key_length(cx: &Context, method: &Str) -> Result<Value> {
    non_empty(cx, 1, method)?;
    Ok(Value::or_false(Method::named(cx, method)?.map(|method| method.0.key_len)))
}

/// @php openssl_get_cipher_methods(bool $aliases = false): array
/// @returns list<string>
pub fn openssl_get_cipher_methods(aliases: bool) -> Arr {
    let of_family = |family: &'static Family| family.modes.split(' ').map(|mode| format!("{}-{mode}", family.name));
    let mut names: Vec<String> = FAMILIES.iter().flat_map(of_family).collect();
    names.extend(ALIASES.iter().filter(|_| aliases).map(|alias| alias.0.into()));
    names.sort();
    names.into_iter().collect()
}
