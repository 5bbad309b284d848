//! PHP's `http://` wrapper, and the parts of an HTTP/1.1 client that it shares with `curl`.

pub mod request;
pub mod response;
pub mod url;
pub mod wrapper;

pub mod builtins {
    tine_runtime::declare_builtins!();
}
