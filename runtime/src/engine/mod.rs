//! The language at run time: the context, objects, calls, places, exceptions, generators and forks.

mod bind;
pub mod callable;
mod callback;
mod class;
pub mod classes;
pub mod closure;
pub mod collector;
pub(crate) mod containers;
mod context;
pub mod declare;
pub mod diagnostics;
mod element;
pub mod embedding;
pub(crate) mod exception;
pub mod fiber;
pub mod fork;
mod function;
pub mod functions;
mod futures;
pub mod generator;
mod hint;
mod include;
pub mod ini;
mod instance;
pub mod isolate;
mod iterate;
pub mod lazy;
pub mod limits;
mod listing;
mod lookup;
pub(crate) mod object;
pub mod output;
mod place;
mod position;
mod program;
mod property;
pub mod recorded;
pub mod reflection;
pub mod script;
pub mod signals;
mod slot;
pub mod spl;
mod states;
mod statics;
mod surroundings;
mod switch;
mod symbols;
pub mod trace;
mod update;
pub mod wait_queue;
mod walk;
pub mod weak;

/// What generated code and the library use, flat at the crate's root.
pub(crate) mod exports {
    pub use super::bind::{call_value, wrong_argument_count};
    pub use super::callable::{Callable, call_by_name};
    pub use super::callback::{Argument, Callback, direct, plain_argument};
    pub use super::class::{Class, ClassConstant, Initializer, Property, Scope};
    pub use super::context::Context;
    pub use super::element::*;
    pub use super::exception::{Result, Throw};
    pub use super::fork::fork;
    pub use super::function::{Entry, Function, Parameter};
    pub use super::futures::Promise;
    pub use super::generator::{
        GeneratorBody, State as GeneratorState, key_of_generator, new_generator, next_of_generator,
    };
    pub use super::hint::*;
    pub use super::include::Include;
    pub use super::instance::*;
    pub use super::isolate::{Host, Isolate, worker_state};
    pub use super::iterate::*;
    pub use super::listing::{PropertyEntry, compare_objects};
    pub use super::object::Obj;
    pub use super::place::{Place, Root, Take, unset_operand};
    pub use super::position::{At, Call, Frame, Linked};
    pub use super::program::{Constant, File, FileBody, Program};
    pub use super::property::*;
    pub use super::script::run_main;
    pub use super::slot::Slot;
    pub use super::statics::*;
    pub use super::symbols::*;
    pub use super::update::Update;
}
