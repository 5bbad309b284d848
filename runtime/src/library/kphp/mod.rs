//! KPHP's additions to the library. A program's own function of the same name wins.

pub mod arrays;
pub mod json;
pub mod msgpack;
pub mod schema;
pub mod values;
