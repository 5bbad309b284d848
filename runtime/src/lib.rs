//! The runtime that compiled PHP programs link: values, objects and the standard library.

pub mod alloc;
mod array;
pub mod builtins;
pub mod compiled;
pub mod convert;
mod counted;
pub mod engine;
pub mod frozen;
#[cfg(not(any(tine_malloc, fuzzing)))]
mod global_allocator;
pub mod library;
pub mod ops;
mod reference;
mod resource;
pub mod rpc;
mod string;
mod value;

pub use array::{Arr, Key, Site, Slots, integer_key};
pub use counted::{Count, Lent, lend};
pub use engine::exports::*;
pub use reference::Ref;
pub use resource::{Native, Resource};
pub use string::{Literal, LiteralBlock, Part, Shown, Str};
pub use value::{NULL, Tag, Value, View};
