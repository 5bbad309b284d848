//! TL schemas: parsing, resolving, tags, lints and compatibility. Knows no target language.

mod model;

pub use model::*;
pub use tine_diagnostics::{Diagnostic, Report, Sources, Span};
