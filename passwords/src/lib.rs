//! PHP's `password_` functions and `crypt`.

mod argon;
pub mod crypt;
pub mod password;

tine_runtime::declare_builtins!();
