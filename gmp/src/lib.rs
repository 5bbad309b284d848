//! PHP's GMP extension, on `num-bigint`.

pub mod arithmetic;
pub mod bits;
pub mod number;
pub mod text;
pub mod theory;

pub mod builtins {
    tine_runtime::declare_builtins!();
}
