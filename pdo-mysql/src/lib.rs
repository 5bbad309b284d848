//! PDO's driver for MySQL and MariaDB.

mod login;
mod packets;
mod quoting;
mod scramble;
mod session;
mod values;

pub mod driver {
    use tine_pdo::driver::Driver;
    use tine_pdo::remote::Remote;
    use tine_runtime::Value;

    /// @php __tine_pdo_mysql(): mixed
    /// @returns resource
    pub fn mysql() -> Value {
        Driver { name: "mysql", connect: Remote::<crate::session::Session>::connect }.into()
    }
}

pub mod builtins {
    tine_runtime::declare_builtins!();
}
