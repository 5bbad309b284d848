//! PDO's driver for PostgreSQL.

pub mod driver;
mod extras;
mod login;
mod notice;
mod session;
mod settings;
mod values;

pub mod builtins {
    tine_runtime::declare_builtins!();
}
