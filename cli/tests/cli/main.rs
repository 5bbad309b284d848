//! The `tine` binary as users run it.

mod closed_world;
mod hostile_text;
mod php_commands;
mod php_explain;
mod php_rpc;
mod polyfills;
mod rpc_commands;
mod setup;
mod tl_check;
