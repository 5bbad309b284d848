//! PDO's driver for SQLite.
//!
//! SQLite runs in the calling fork. It waits for locks, and pauses in long queries, through callbacks that
//! switch fibers, and [`database::Database::enter`] keeps other forks out of the connection meanwhile.

mod database;
pub mod driver;
mod functions;
mod statement;
mod waiting;

pub mod builtins {
    tine_runtime::declare_builtins!();
}
