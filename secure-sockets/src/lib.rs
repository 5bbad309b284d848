//! TLS on PHP's socket streams.

pub mod crypto;

pub mod builtins {
    tine_runtime::declare_builtins!();
}
