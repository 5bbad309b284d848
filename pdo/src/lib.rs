//! PDO without its drivers, each of which is an extension of its own.
//!
//! The classes are in `prelude/`. They hold a [`handle::Handle`] or a [`cursor::Cursor`], which call a driver through the
//! traits in [`driver`]. A driver for a server implements only [`remote::Server`].

pub mod cursor;
pub mod driver;
pub mod error;
pub mod handle;
pub mod objects;
pub mod placeholders;
pub mod remote;
pub mod target;
pub mod wire;

pub mod builtins {
    tine_runtime::declare_builtins!();
}
