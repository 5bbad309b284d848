//! The one built-in, which links the driver into a program.

use tine_pdo::driver::Driver;
use tine_pdo::remote::Remote;
use tine_runtime::Value;

/// @php __tine_pdo_mysql(): mixed
/// @returns resource
pub fn mysql() -> Value {
    Driver { name: "mysql", connect: Remote::<crate::session::Session>::connect }.into()
}
