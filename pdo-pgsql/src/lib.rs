//! PDO's driver for PostgreSQL.

mod extras;
mod login;
mod notice;
mod session;
mod settings;
mod values;
pub mod driver;

pub mod builtins {
    tine_runtime::declare_builtins!();
}
