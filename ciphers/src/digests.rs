//! Digests, derived keys and random bytes, which the runtime has under other names.

use tine_runtime::library::hash::{hash, hash_pbkdf2};
use tine_runtime::library::random::random_bytes;
use tine_runtime::library::{failed, invalid, output};
use tine_runtime::{Arr, Context, Result, Str, Value};

const DIGESTS: &str =
    "md5 ripemd160 sha1 sha224 sha256 sha3-224 sha3-256 sha3-384 sha3-512 sha384 sha512 sha512-224 sha512-256";

/// The name that `hash` knows it by.
fn algorithm(name: &Str) -> Option<Str> {
    let name = name.lossy().to_ascii_lowercase().replace("rsa-", "").replace("sha2-", "sha").replace("sha-", "sha");
    DIGESTS.split(' ').any(|known| known == name).then(|| name.replace("sha512-", "sha512/").into())
}

/// @php openssl_get_md_methods(bool $aliases = false): array
/// @returns list<string>
pub fn openssl_get_md_methods(_aliases: bool) -> Arr {
    DIGESTS.split(' ').collect()
}

/// @php openssl_digest(string $data, string $digest_algo, bool $binary = false): string|false
pub fn openssl_digest(cx: &Context, data: &Str, name: &Str, binary: bool) -> Result<Value> {
    let Some(algorithm) = algorithm(name) else { return failed(cx, "Unknown digest algorithm") };
    hash(cx, &algorithm, data, binary, &Arr::new()).map(Value::from)
}

/// @php openssl_pbkdf2(string $password, string $salt, int $key_length, int $iterations, string $digest_algo = "sha1"): string|false
pub fn openssl_pbkdf2(cx: &Context, password: &Str, salt: &Str, len: i64, rounds: i64, name: &Str) -> Result<Value> {
    for (position, name, number) in [(3, "key", len), (4, "iterations", rounds)] {
        i32::try_from(number).map_err(|_| invalid(cx, position, format_args!("{name} is too long")))?;
    }
    if len <= 0 {
        return Err(invalid(cx, 3, "must be greater than 0"));
    }
    match if name.is_empty() { Some("sha1".into()) } else { algorithm(name) } {
        None => failed(cx, "Unknown digest algorithm"),
        Some(_) if rounds < 1 => Ok(Value::FALSE),
        Some(algorithm) => hash_pbkdf2(cx, &algorithm, password, salt, rounds, len, true, &Arr::new()).map(Value::from),
    }
}

/// @php openssl_random_pseudo_bytes(int $length, &$strong_result = null): string
pub fn openssl_random_pseudo_bytes(cx: &Context, length: i64, is_strong: Option<&mut Value>) -> Result<Str> {
    if length > i32::MAX.into() {
        return Err(invalid(cx, 1, "must be less than or equal to 2147483647"));
    }
    random_bytes(cx, length).inspect(|_| output(is_strong, true))
}
