//! PHP's `password_` functions and `crypt`.

mod argon;
pub mod crypt;
pub mod password;

pub mod builtins {
    tine_runtime::declare_builtins!();
}
