//! Digests, checksums and key derivation.

mod algorithms;
mod md5;
mod murmur;

use std::cell::RefCell;

use algorithms::{ALGORITHMS, Algorithm, Hasher, Keyed, fed};
use digest::Digest;

use super::strings::encode::hex;
use super::{invalid, non_empty, non_negative, positive};
use crate::{Arr, Context, Native, Obj, Resource, Result, Str, Value, instantiate};

constants! {
    HASH_HMAC = 1,
}

#[inline]
fn shown(digest: &[u8], binary: bool) -> Str {
    if binary { Str::new(digest) } else { hex(digest) }
}

/// @php crc32(string $string): int
/// @returns int<0,4294967295>
pub fn crc32(string: &Str) -> i64 {
    crc32fast::hash(string).into()
}

/// @php md5(string $string, bool $binary = false): string
pub fn md5(string: &Str, binary: bool) -> Str {
    let mut state = md5::Md5::EMPTY;
    state.update(string);
    shown(state.finish().as_flattened(), binary)
}

/// @php sha1(string $string, bool $binary = false): string
pub fn sha1(string: &Str, binary: bool) -> Str {
    shown(&sha1::Sha1::digest(string), binary)
}

fn algorithm(cx: &Context, name: &Str, cryptographic: bool) -> Result<&'static Algorithm> {
    let found = ALGORITHMS.iter().find(|algorithm| name.eq_ignore_ascii_case(algorithm.name.as_bytes()));
    let problem = if cryptographic {
        "must be a valid cryptographic hashing algorithm"
    } else {
        "must be a valid hashing algorithm"
    };
    found.filter(|algorithm| !cryptographic || algorithm.block_size > 0).ok_or_else(|| invalid(cx, 1, problem))
}

fn started(cx: &Context, name: &Str, options: &Arr) -> Result<Box<dyn Hasher>> {
    if options.lookup("secret").is_some() {
        return Err(cx.error("Tine does not support the hash option \"secret\""));
    }
    Ok((algorithm(cx, name, false)?.start)(options.lookup("seed").and_then(Value::as_int).unwrap_or(0) as u64))
}

/// @php hash(string $algo, string $data, bool $binary = false, array $options = []): string
pub fn hash(cx: &Context, algo: &Str, data: &Str, binary: bool, options: &Arr) -> Result<Str> {
    Ok(shown(&fed(started(cx, algo, options)?, data).finish(), binary))
}

/// @php hash_algos(): array
pub fn hash_algos() -> Arr {
    ALGORITHMS.iter().map(|algorithm| algorithm.name).collect()
}

/// @php hash_hmac_algos(): array
pub fn hash_hmac_algos() -> Arr {
    ALGORITHMS.iter().filter(|algorithm| algorithm.block_size > 0).map(|algorithm| algorithm.name).collect()
}

/// @php hash_hmac(string $algo, string $data, string $key, bool $binary = false): string
pub fn hash_hmac(cx: &Context, algo: &Str, data: &Str, key: &Str, binary: bool) -> Result<Str> {
    Ok(shown(&Keyed::new(algorithm(cx, algo, true)?, key).sign(data), binary))
}

/// @php hash_pbkdf2(string $algo, string $password, string $salt, int $iterations, int $length = 0, bool $binary = false, array $options = []): string
#[allow(clippy::too_many_arguments)]
pub fn hash_pbkdf2(
    cx: &Context,
    algo: &Str,
    password: &Str,
    salt: &Str,
    iterations: i64,
    length: i64,
    binary: bool,
    _options: &Arr,
) -> Result<Str> {
    let keyed = Keyed::new(algorithm(cx, algo, true)?, password);
    let (iterations, length) = (positive(cx, 4, iterations)?, non_negative(cx, 5, length)?);
    let mut out = Str::with_capacity(length);
    for index in 1u32.. {
        let mut link = keyed.sign(&Str::from_slices(&[salt, &index.to_be_bytes()]));
        let mut block = link.clone();
        for _ in 1..iterations {
            link = keyed.sign(&link);
            block.bytes_mut().iter_mut().zip(link.iter()).for_each(|(byte, other)| *byte ^= other);
        }
        out.append(&shown(&block, binary));
        if out.len() >= length {
            break;
        }
    }
    out.truncate(if length == 0 { usize::MAX } else { length });
    Ok(out)
}

/// @php hash_hkdf(string $algo, string $key, int $length = 0, string $info = "", string $salt = ""): string
pub fn hash_hkdf(cx: &Context, algo: &Str, key: &Str, length: i64, info: &Str, salt: &Str) -> Result<Str> {
    let algorithm = algorithm(cx, algo, true)?;
    non_empty(cx, 2, key)?;
    let secret = Keyed::new(algorithm, salt).sign(key);
    let length = if length == 0 { secret.len() } else { non_negative(cx, 3, length)? };
    if length > secret.len() * 255 {
        return Err(invalid(cx, 3, format_args!("must be less than or equal to {}", secret.len() * 255)));
    }
    let (keyed, mut out, mut block) = (Keyed::new(algorithm, &secret), Str::empty(), Str::empty());
    for index in 1..=length.div_ceil(secret.len()) as u8 {
        block = keyed.sign(&[&block[..], info, &[index]].concat());
        out.append(&block);
    }
    out.truncate(length);
    Ok(out)
}

/// What a `HashContext` holds; `None` once it is finalised.
struct Incremental(RefCell<Option<Box<dyn Hasher>>>);

impl Native for Incremental {}

fn incremental(hasher: Box<dyn Hasher>) -> Value {
    Resource::new(Incremental(RefCell::new(Some(hasher)))).into()
}

fn with_hasher<T>(
    cx: &Context,
    context: &Obj,
    with: impl FnOnce(&mut Option<Box<dyn Hasher>>) -> Option<T>,
) -> Result<T> {
    let state = context.slot(0).peek().as_resource().and_then(Resource::downcast::<Incremental>);
    let result = state.and_then(|state| with(&mut state.0.borrow_mut()));
    result.ok_or_else(|| cx.argument_error("TypeError", 1, "must be a valid, non-finalized HashContext"))
}

/// @php hash_init(string $algo, int $flags = 0, string $key = "", array $options = []): HashContext
/// @uses HashContext
pub fn hash_init(cx: &Context, algo: &Str, flags: i64, key: &Str, options: &Arr) -> Result<Obj> {
    let mut hasher = started(cx, algo, options)?;
    if flags & HASH_HMAC != 0 {
        let algorithm = algorithm(cx, algo, false)?;
        if algorithm.block_size == 0 {
            return Err(invalid(cx, 1, "must be a cryptographic hashing algorithm if HMAC is requested"));
        }
        if key.is_empty() {
            return Err(invalid(cx, 3, "must not be empty when HMAC is requested"));
        }
        hasher = Box::new(Keyed::new(algorithm, key));
    }
    let context = instantiate(cx, cx.class_named(b"HashContext")?)?;
    context.slot(0).set(incremental(hasher));
    Ok(context)
}

/// @php hash_update(HashContext $context, string $data): true
pub fn hash_update(cx: &Context, context: &Obj, data: &Str) -> Result<bool> {
    with_hasher(cx, context, |hasher| hasher.as_mut().map(|hasher| hasher.update(data))).map(|()| true)
}

/// @php hash_final(HashContext $context, bool $binary = false): string
pub fn hash_final(cx: &Context, context: &Obj, binary: bool) -> Result<Str> {
    with_hasher(cx, context, Option::take).map(|hasher| shown(&hasher.finish(), binary))
}

/// @php __tine_hash_state(HashContext $context): mixed
pub fn copied_state(cx: &Context, context: &Obj) -> Result<Value> {
    with_hasher(cx, context, |hasher| Some(hasher.as_ref()?.duplicate())).map(incremental)
}

/// @php hash_copy(HashContext $context): HashContext
pub fn hash_copy(cx: &Context, context: &Obj) -> Result<Obj> {
    let (state, copy) = (copied_state(cx, context)?, context.shallow_copy(cx));
    copy.slot(0).set(state);
    Ok(copy)
}
