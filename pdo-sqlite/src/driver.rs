//! The one built-in, which links the driver into a program.

use tine_pdo::driver::Driver;
use tine_runtime::Value;

/// @php __tine_pdo_sqlite(): mixed
/// @returns resource
pub fn sqlite() -> Value {
    Driver { name: "sqlite", connect: crate::database::connect }.into()
}
