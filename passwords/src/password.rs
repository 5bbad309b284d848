//! The `password_` functions, with bcrypt and Argon2.

use argon2::Algorithm;
use tine_runtime::convert::{str_to_int, to_int};
use tine_runtime::library::random::random_bytes;
use tine_runtime::library::strings::compare::hash_equals;
use tine_runtime::{Arr, Context, Result, Str, Value, View, constants};

use crate::argon::{self, Costs, MAX_MEMORY};

constants! {
    PASSWORD_BCRYPT_DEFAULT_COST = 12,
    PASSWORD_ARGON2_DEFAULT_MEMORY_COST = 65536, PASSWORD_ARGON2_DEFAULT_TIME_COST = 4, PASSWORD_ARGON2_DEFAULT_THREADS = 1,
}

/// @php-const
pub const PASSWORD_BCRYPT: &str = "2y";
/// @php-const
pub const PASSWORD_DEFAULT: &str = PASSWORD_BCRYPT;
/// @php-const
pub const PASSWORD_ARGON2I: &str = "argon2i";
/// @php-const
pub const PASSWORD_ARGON2ID: &str = "argon2id";
/// @php-const
pub const PASSWORD_ARGON2_PROVIDER: &str = "standard";

#[derive(PartialEq)]
enum Scheme {
    Bcrypt { cost: i64 },
    Argon(Costs),
}

impl Scheme {
    fn of(hash: &Str) -> Option<Scheme> {
        match hash.strip_prefix(b"$2y$").filter(|_| hash.len() == 60) {
            Some(rest) => Some(Scheme::Bcrypt { cost: str_to_int(&rest[..2]) }),
            None => Costs::of(hash).map(|(costs, _)| Scheme::Argon(costs)),
        }
    }

    fn wanted(cx: &Context, algo: &Value, options: &Arr) -> Result<Option<Scheme>> {
        let option = |name: &str, default: i64| options.lookup(name).map_or(Ok(default), |value| to_int(cx, value));
        let size = |name: &str, default: i64| option(name, default).map(|value| value.try_into().unwrap_or(0));
        let algorithm = match (algo.view(), algo.as_str().map(Str::as_bytes)) {
            (View::Null | View::Int(0 | 1), _) | (_, Some(b"2y")) => {
                return Ok(Some(Scheme::Bcrypt { cost: option("cost", PASSWORD_BCRYPT_DEFAULT_COST)? }));
            }
            (View::Int(2), _) | (_, Some(b"argon2i")) => Algorithm::Argon2i,
            (View::Int(3), _) | (_, Some(b"argon2id")) => Algorithm::Argon2id,
            _ => return Ok(None),
        };
        Ok(Some(Scheme::Argon(Costs {
            algorithm,
            memory: size("memory_cost", PASSWORD_ARGON2_DEFAULT_MEMORY_COST)?,
            time: size("time_cost", PASSWORD_ARGON2_DEFAULT_TIME_COST)?,
            threads: size("threads", PASSWORD_ARGON2_DEFAULT_THREADS)?,
        })))
    }
}

/// @php password_hash(string $password, string|int|null $algo, array $options = []): string
/// @effects objects
pub fn password_hash(cx: &Context, password: &Str, algo: &Value, options: &Arr) -> Result<Str> {
    let salt: [u8; 16] = random_bytes(cx, 16)?[..].try_into().expect("as many as were asked for");
    let password = password.to_vec();
    let hash = match Scheme::wanted(cx, algo, options)? {
        None => return Err(cx.argument_error("ValueError", 2, "must be a valid password hashing algorithm")),
        Some(Scheme::Bcrypt { .. }) if password.contains(&0) => {
            Err("Bcrypt password must not contain null character".into())
        }
        Some(Scheme::Bcrypt { cost }) => {
            let hash = cx.off_thread(move || bcrypt::hash_with_salt(password, cost.try_into().ok()?, salt).ok())?;
            hash.map(|hash| hash.format_for_version(bcrypt::Version::TwoY))
                .ok_or(format!("Invalid bcrypt cost parameter specified: {cost}"))
        }
        Some(Scheme::Argon(costs)) => {
            cx.off_thread(move || costs.hash(&password, &salt, 32))?.ok_or_else(|| match costs {
                Costs { memory: 8..=MAX_MEMORY, time: 0, .. } => "Time cost is outside of allowed time range".into(),
                Costs { memory: 8..=MAX_MEMORY, .. } => "Invalid number of threads".into(),
                _ => "Memory cost is outside of allowed memory range".into(),
            })
        }
    };
    hash.map(Str::from).map_err(|problem| cx.value_error(problem))
}

/// @php password_verify(string $password, string $hash): bool
pub fn password_verify(cx: &Context, password: &Str, hash: &Str) -> Result<bool> {
    let again = match hash.as_bytes() {
        [b'$', b'a', ..] => {
            let (password, hash) = (password.to_vec(), hash.to_vec());
            cx.off_thread(move || argon::rehash(&password, &hash))?.map(Str::from)
        }
        _ => crate::crypt::hash(cx, password, hash)?,
    };
    again.map_or(Ok(false), |again| hash_equals(cx, &hash.into(), &again.into()))
}

/// @php password_needs_rehash(string $hash, string|int|null $algo, array $options = []): bool
/// @effects objects
pub fn password_needs_rehash(cx: &Context, hash: &Str, algo: &Value, options: &Arr) -> Result<bool> {
    Ok(Scheme::wanted(cx, algo, options)?.is_some_and(|wanted| Scheme::of(hash) != Some(wanted)))
}

/// @php password_get_info(string $hash): array
pub fn password_get_info(hash: &Str) -> Arr {
    let (mut info, mut options) = (Arr::new(), Arr::new());
    let (algo, name) = match Scheme::of(hash) {
        None => (None, "unknown"),
        Some(Scheme::Bcrypt { cost }) => {
            options.put("cost", cost);
            (Some(PASSWORD_BCRYPT), "bcrypt")
        }
        Some(Scheme::Argon(Costs { algorithm, memory, time, threads })) => {
            let costs = [("memory_cost", memory), ("time_cost", time), ("threads", threads)];
            costs.into_iter().for_each(|(name, cost)| options.put(name, i64::from(cost)));
            (Some(algorithm.as_str()), algorithm.as_str())
        }
    };
    info.put("algo", algo);
    info.put("algoName", name);
    info.put("options", options);
    info
}

/// @php password_algos(): array
pub fn password_algos() -> Arr {
    [PASSWORD_BCRYPT, PASSWORD_ARGON2I, PASSWORD_ARGON2ID].into_iter().collect()
}
