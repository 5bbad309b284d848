//! What a `PDO` object holds, and the pool that its connection may go back to.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use tine_runtime::{Arr, Context, Key, Native, Resource, Result, Str, Value, convert, worker_state};

use crate::driver::{AnyConnection, Connection, Driver, Transaction};
use crate::error::{Outcome, reported};
use crate::target::Target;

/// For each target, in each worker.
const MOST_IDLE: usize = 64;

#[derive(Default)]
struct Pool(RefCell<HashMap<Rc<Target>, Vec<AnyConnection>>>);

/// The attributes that change what is fetched.
#[derive(Clone, Copy, Default)]
pub(crate) struct Style {
    pub case: i64,
    pub nulls: i64,
    pub stringifies: bool,
}

/// The use of a connection, which lasts as long as the `PDO` object or any of its statements.
pub(crate) struct Lease {
    connection: Option<AnyConnection>,
    pooled_as: Option<Rc<Target>>,
    pub style: Cell<Style>,
}

impl Lease {
    pub fn connection(&self) -> &dyn Connection {
        self.connection.as_deref().expect("taken only by drop")
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let (Some(connection), Some(target)) = (self.connection.take(), self.pooled_as.take())
            && connection.release()
        {
            let mut pool = worker_state::<Pool>().0.borrow_mut();
            let idle = pool.entry(target).or_default();
            if idle.len() < MOST_IDLE {
                idle.push(connection);
            }
        }
    }
}

/// Calls borrow the lease and never clone it: a fork that is halted would keep the connection open for ever.
pub struct Handle(Rc<Lease>);

impl Native for Handle {}

pub(crate) fn native<T: Native>(value: &Value) -> &T {
    value.as_resource().and_then(Resource::downcast).expect("the prelude passes the right state")
}

pub(crate) fn lease(handle: &Value) -> &Rc<Lease> {
    &native::<Handle>(handle).0
}

fn from_pool(cx: &Context, target: &Target) -> Outcome<Option<AnyConnection>> {
    let take = || worker_state::<Pool>().0.borrow_mut().get_mut(target)?.pop();
    while let Some(connection) = take() {
        if connection.resume(cx)? {
            return Ok(Some(connection));
        }
    }
    Ok(None)
}

/// `options` holds only scalars.
///
/// @php __tine_pdo_open(mixed $driver, string $source, ?string $user, ?string $password, array $options, bool $pools): mixed
/// @returns resource|false
/// @effects user sees_lifetimes
pub fn open(
    cx: &Context,
    driver: &Value,
    source: &Str,
    user: Option<&Str>,
    password: Option<&Str>,
    options: &Arr,
    pools: bool,
) -> Result<Value> {
    reported(cx, || {
        let driver: &Driver = native(driver);
        let (user, password) = (user.map(|text| text.to_vec()), password.map(|text| text.to_vec()));
        let mut target = Target { driver: driver.name, source: source.to_vec(), user, password, options: [].into() };
        for (key, value) in options.iter() {
            if let Key::Int(attribute) = key {
                target.options.insert(attribute, convert::to_str(cx, value)?.lossy().into());
            }
        }
        let target = Rc::new(target);
        let idle = if pools { from_pool(cx, &target)? } else { None };
        let connection = Some(idle.map_or_else(|| (driver.connect)(cx, &target), Ok)?);
        let lease = Lease { connection, pooled_as: pools.then_some(target), style: Cell::default() };
        Ok(Resource::new(Handle(Rc::new(lease))))
    })
}

/// @php __tine_pdo_style(mixed $handle, int $case, int $nulls, bool $stringifies): void
pub fn set_style(handle: &Value, case: i64, nulls: i64, stringifies: bool) {
    lease(handle).style.set(Style { case, nulls, stringifies });
}

/// @php __tine_pdo_exec(mixed $handle, string $sql): int|false
/// @effects user
pub fn exec(cx: &Context, handle: &Value, sql: &Str) -> Result<Value> {
    reported(cx, || lease(handle).connection().exec(cx, sql))
}

/// The steps are begin, commit and roll back.
///
/// @php __tine_pdo_transact(mixed $handle, int $step): mixed
/// @returns bool
/// @effects user
pub fn transact(cx: &Context, handle: &Value, step: i64) -> Result<Value> {
    let step = [Transaction::Begin, Transaction::Commit, Transaction::RollBack][step as usize];
    reported(cx, || lease(handle).connection().transact(cx, step).map(|()| true))
}

/// @php __tine_pdo_in_transaction(mixed $handle): bool
pub fn in_transaction(handle: &Value) -> bool {
    lease(handle).connection().in_transaction()
}

/// @php __tine_pdo_quote(mixed $handle, string $text, bool $is_binary): string|false
pub fn quote(cx: &Context, handle: &Value, text: &Str, is_binary: bool) -> Result<Value> {
    reported(cx, || Ok(Str::new(&lease(handle).connection().quote(text, is_binary)?)))
}

/// @php __tine_pdo_last_insert_id(mixed $handle, ?string $sequence): string|false
/// @effects user
pub fn last_insert_id(cx: &Context, handle: &Value, sequence: Option<&Str>) -> Result<Value> {
    reported(cx, || lease(handle).connection().last_insert_id(cx, sequence.map(Str::as_bytes)))
}

/// @php __tine_pdo_call(mixed $handle, string $name, mixed ...$arguments): mixed
/// @returns bool|int|string|null|array<int|string, int|string>
/// @effects user
pub fn call(cx: &Context, handle: &Value, name: &Str, arguments: &[Value]) -> Result<Value> {
    reported(cx, || lease(handle).connection().call(cx, name, arguments))
}
