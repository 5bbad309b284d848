//! The one built-in, which links the driver into a program.

use tine_pdo::driver::Driver;
use tine_pdo::remote::Remote;
use tine_runtime::Value;

/// @php __tine_pdo_pgsql(): mixed
/// @returns resource
pub fn pgsql() -> Value {
    Driver { name: "pgsql", connect: Remote::<crate::session::Session>::connect }.into()
}
