//! Unicode normalisation and graphemes, from PHP's intl extension.

pub mod graphemes;
pub mod normalizer;

pub mod builtins {
    tine_runtime::declare_builtins!();
}
