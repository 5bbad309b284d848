//! TL schemas: parsing, resolving, tags, lints and compatibility. Knows no target language.
//!
//! ```
//! use tine_tl_schema::Schema;
//!
//! let schema = Schema::parse("geo.tl", "point x:int y:int = Point;", None)?;
//! let point = &schema[schema.combinator_named("point").unwrap()];
//! assert_eq!((point.tag, point.fields.len()), (0xe3fe70f4, 2));
//! # Ok::<(), tine_tl_schema::Report>(())
//! ```

mod base_types;
mod check;
mod comments;
mod compat;
mod dialect;
mod flow;
mod lint;
mod load;
mod model;
mod resolve;
mod rules;
mod syntax;
mod tag;
mod tlo;

pub use base_types::BASE_TYPES_SOURCE;
pub use check::{Check, Checked};
pub use compat::compare;
pub use load::Inputs;
pub use model::*;
pub use rules::{Category, RULES, Rule};
pub use syntax::Syntax;
pub use tine_diagnostics::{Diagnostic, Report, Sources, Span};
pub use tlo::is_tlo;

/// Past this many errors the input is hardly a schema, and more of them help nobody.
const MOST_ERRORS: usize = 1000;
