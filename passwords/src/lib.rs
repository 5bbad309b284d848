//! PHP's `password_` functions and `crypt`.

mod argon;
pub mod crypt;
mod des;
pub mod password;

pub mod builtins {
    tine_runtime::declare_builtins!();
}
