//! PHP's `proc_` functions and `popen`.

mod descriptors;
pub mod pipe;
pub mod process;

pub mod builtins {
    tine_runtime::declare_builtins!();
}
