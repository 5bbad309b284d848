//! PDO's driver for MySQL and MariaDB.

mod login;
mod packets;
mod quoting;
mod scramble;
mod session;
mod values;
pub mod driver;

pub mod builtins {
    tine_runtime::declare_builtins!();
}
