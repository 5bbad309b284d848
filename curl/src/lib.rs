//! PHP's `curl_` functions, for HTTP/1.1.
//!
//! A handle's options become a [`plan::Plan`], which holds no PHP value. A [`transfer::Transfer`] carries it out and
//! gives events, which the handle delivers. `curl_exec` asks for them itself; under `curl_multi_`, forks queue them.

pub mod constants;
mod cookies;
pub mod easy;
pub mod failure;
mod form;
mod handle;
pub mod info;
pub mod multi;
pub mod options;
mod plan;
mod route;
mod transfer;

pub mod builtins {
    tine_runtime::declare_builtins!();
}
