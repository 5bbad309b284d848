//! PDO's driver for SQLite.
//!
//! SQLite runs on the calling fork's stack. It waits for locks, and pauses in long queries, through callbacks that
//! switch fibers, and [`database::Database::enter`] keeps other forks out of the connection meanwhile.

mod database;
mod functions;
mod statement;
mod waiting;

pub mod driver {
    use tine_pdo::driver::Driver;
    use tine_runtime::Value;

    /// @php __tine_pdo_sqlite(): mixed
    /// @returns resource
    pub fn sqlite() -> Value {
        Driver { name: "sqlite", connect: crate::database::connect }.into()
    }
}

pub mod builtins {
    tine_runtime::declare_builtins!();
}
