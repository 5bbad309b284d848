//! The symmetric part of PHP's OpenSSL extension: ciphers, digests and random bytes.

mod authenticated;
mod block;
pub mod digests;
pub mod encryption;

pub mod builtins {
    tine_runtime::declare_builtins!();
}
