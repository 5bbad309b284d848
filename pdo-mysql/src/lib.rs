//! PDO's driver for MySQL and MariaDB.

pub mod driver;
mod login;
mod packets;
mod quoting;
mod scramble;
mod session;
mod values;

pub mod builtins {
    tine_runtime::declare_builtins!();
}
