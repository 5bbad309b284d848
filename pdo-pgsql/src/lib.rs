//! PDO's driver for PostgreSQL.

mod extras;
mod login;
mod notice;
mod session;
mod settings;
mod values;

pub mod driver {
    use tine_pdo::driver::Driver;
    use tine_pdo::remote::Remote;
    use tine_runtime::Value;

    /// @php __tine_pdo_pgsql(): mixed
    /// @returns resource
    pub fn pgsql() -> Value {
        Driver { name: "pgsql", connect: Remote::<crate::session::Session>::connect }.into()
    }
}

pub mod builtins {
    tine_runtime::declare_builtins!();
}
