//! Password hashing, with bcrypt.

use crate::convert::to_int;
use crate::library::random::secure_bytes;
use crate::library::strings::before_nul;
use crate::library::{invalid, record};
use crate::{Arr, Context, Result, Str, Value, View};

constants! {
    PASSWORD_BCRYPT_DEFAULT_COST = 12,
}

/// @php-const
pub const PASSWORD_BCRYPT: &str = "2y";
/// @php-const
pub const PASSWORD_DEFAULT: &str = PASSWORD_BCRYPT;

fn is_bcrypt(algo: &Value) -> bool {
    matches!(algo.view(), View::Null | View::Int(0 | 1)) || algo.as_str().is_some_and(|name| **name == *b"2y")
}

fn wanted_cost(cx: &Context, options: &Arr) -> Result<i64> {
    options.lookup("cost").map_or(Ok(PASSWORD_BCRYPT_DEFAULT_COST), |cost| to_int(cx, cost))
}

fn cost_of(hash: &Str) -> Option<i64> {
    hash.strip_prefix(b"$2y$").filter(|_| hash.len() == 60).map(|rest| crate::convert::str_to_int(&rest[..2]))
}

/// @php password_hash(string $password, string|int|null $algo, array $options = []): string
pub fn password_hash(cx: &Context, password: &Str, algo: &Value, options: &Arr) -> Result<Str> {
    if !is_bcrypt(algo) {
        return Err(invalid(cx, 2, "must be a valid password hashing algorithm"));
    }
    if password.contains(&0) {
        return Err(cx.value_error("Bcrypt password must not contain null character"));
    }
    let (cost, mut salt) = (wanted_cost(cx, options)?, [0; 16]);
    secure_bytes(&mut salt);
    let hash = cost.try_into().ok().and_then(|cost| bcrypt::hash_with_salt(password, cost, salt).ok());
    let hash = hash.ok_or_else(|| cx.value_error(format_args!("Invalid bcrypt cost parameter specified: {cost}")))?;
    Ok(hash.format_for_version(bcrypt::Version::TwoY).into())
}

/// @php password_verify(string $password, string $hash): bool
pub fn password_verify(cx: &Context, password: &Str, hash: &Str) -> Result<bool> {
    if matches!(hash.as_bytes(), [b'$', b'1' | b'5' | b'6', b'$', ..] | [b'$', b'a', b'r', b'g', ..]) {
        return Err(cx.error("password_verify(): Tine supports only bcrypt hashes"));
    }
    Ok(bcrypt::verify(before_nul(password), &hash.lossy()).unwrap_or(false))
}

/// @php password_needs_rehash(string $hash, string|int|null $algo, array $options = []): bool
pub fn password_needs_rehash(cx: &Context, hash: &Str, algo: &Value, options: &Arr) -> Result<bool> {
    Ok(is_bcrypt(algo) && cost_of(hash) != Some(wanted_cost(cx, options)?))
}

/// @php password_get_info(string $hash): array
pub fn password_get_info(hash: &Str) -> Arr {
    let cost = cost_of(hash);
    record([
        ("algo", Value::from(cost.map(|_| PASSWORD_BCRYPT))),
        ("algoName", cost.map_or("unknown", |_| "bcrypt").into()),
        ("options", cost.map(|cost| record([("cost", cost)])).unwrap_or_default().into()),
    ])
}

/// @php password_algos(): array
pub fn password_algos() -> Arr {
    Arr::list([PASSWORD_BCRYPT.into()])
}
