//! KPHP's instance cache: [frozen](tine_runtime::frozen) objects in memory that all workers share.
//!
//! Workers are forked from one process, so the memory, and every class, has the same address in all of them. A fetch
//! gives a pointer into a read-only view, and pins the entry until its request has ended.

mod guard;
mod store;

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::OnceLock;

use store::{EntryId, Store};
pub(crate) use store::{Poisoned, Usage};
use tine_runtime::frozen::Image;
use tine_runtime::{Context, Obj, Result, Str, worker_state};

use crate::system;

pub(crate) const DEFAULT_SIZE: usize = 256 << 20;

static STORE: OnceLock<Store> = OnceLock::new();

/// This worker's share in the entries that are in use.
#[derive(Default)]
struct Pins {
    place: Cell<usize>,
    /// How many requests hold each.
    counts: RefCell<HashMap<EntryId, usize>>,
}

/// The entries that a request has fetched.
#[derive(Default)]
struct Fetched(RefCell<HashSet<EntryId>>);

struct Pin(EntryId);

impl Drop for Pin {
    fn drop(&mut self) {
        let pins = worker_state::<Pins>();
        let mut counts = pins.counts.borrow_mut();
        let count = counts.entry(self.0).or_insert(1);
        *count -= 1;
        if *count == 0 {
            counts.remove(&self.0);
            STORE.get().inspect(|store| _ = store.lock().map(|mut table| table.unpin(self.0, pins.place.get())));
        }
    }
}

pub(crate) fn create(size: usize) -> io::Result<()> {
    let store = Store::new(size)?;
    STORE.get_or_init(|| store);
    Ok(())
}

/// Called in a new worker.
pub(crate) fn join(place: usize) {
    worker_state::<Pins>().place.set(place);
}

/// Called when a worker has ended.
pub(crate) fn release_place(place: usize) {
    STORE.get().inspect(|store| _ = store.lock().map(|mut table| table.unpin_all(place)));
}

/// Frees some of what has expired.
pub(crate) fn tidy() -> std::result::Result<(), Poisoned> {
    STORE.get().map_or(Ok(()), |store| store.lock().map(|mut table| table.tidy_some(system::milliseconds())))
}

pub(crate) fn usage() -> Usage {
    STORE.get().and_then(|store| Some(store.lock().ok()?.usage())).unwrap_or_default()
}

/// A program that is no server gets a cache of its own.
fn store(cx: &Context) -> Result<&'static Store> {
    if STORE.get().is_none() {
        create(DEFAULT_SIZE).map_err(|error| cx.error(format_args!("Cannot make the instance cache: {error}")))?;
    }
    Ok(STORE.wait())
}

/// In milliseconds; `None` is for ever.
fn lifetime(seconds: i64) -> Option<u64> {
    u64::try_from(seconds).ok().filter(|seconds| *seconds > 0).map(|seconds| seconds.min(1 << 40) * 1000)
}

/// @php instance_cache_store(string $key, object $value, int $ttl = 0): bool
/// @effects objects
pub fn instance_cache_store(cx: &Context, key: &Str, value: &Obj, ttl: i64) -> Result<bool> {
    let image =
        Image::of(value).map_err(|what| cx.argument_error("ValueError", 2, format_args!("cannot hold {what}")))?;
    let stored = store(cx)?.insert(key, &image, lifetime(ttl), system::milliseconds());
    if let Ok(false) = stored {
        cx.warn_in_function(format_args!("The instance cache has no room for {} bytes", image.size()))?;
    }
    Ok(stored.unwrap_or(false))
}

/// @php instance_cache_fetch(string $class, string $key, bool $even_if_expired = false): ?object
/// @effects user
pub fn instance_cache_fetch(cx: &Context, class: &Str, key: &Str, even_if_expired: bool) -> Result<Option<Obj>> {
    let (class, store, pins) = (cx.class_named(class)?, store(cx)?, worker_state::<Pins>());
    let found = store.lock().map(|mut table| table.pin(key, even_if_expired, pins.place.get(), system::milliseconds()));
    let Ok(Some(entry)) = found else { return Ok(None) };
    if cx.state::<Fetched>().0.borrow_mut().insert(entry) {
        *pins.counts.borrow_mut().entry(entry).or_default() += 1;
        cx.keep_to_the_end(Pin(entry));
    }
    guard::catch_writes(store.view());
    // SAFETY: the entry stays pinned until the context's values are gone.
    let object = unsafe { Image::root(store.image(entry)) };
    if !object.class().is_a(class) {
        let problem = format_args!("The key \"{key}\" holds an instance of {}, not of {class}", object.class());
        return cx.warn_in_function(problem).map(|()| None);
    }
    Ok(Some(object))
}

/// @php instance_cache_update_ttl(string $key, int $ttl = 0): bool
pub fn instance_cache_update_ttl(cx: &Context, key: &Str, ttl: i64) -> Result<bool> {
    Ok(store(cx)?.lock().is_ok_and(|mut table| table.renew(key, lifetime(ttl), system::milliseconds())))
}

/// @php instance_cache_delete(string $key): bool
pub fn instance_cache_delete(cx: &Context, key: &Str) -> Result<bool> {
    Ok(store(cx)?.lock().is_ok_and(|mut table| table.expire(key, system::milliseconds())))
}
