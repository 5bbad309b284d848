//! Records that are built key by key share their key tables, as literal ones do.
//!
//! Adding a literal key to an immortal table leads to another immortal table, which is made once and remembered.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use super::Key;
use super::keys::Keys;
use crate::Str;

/// Past these an array gets a table of its own, so the tables that are never freed take about 2 MB at most.
const MAX_KEYS: usize = 24;
const MAX_SHAPES: usize = 1024;
const PLACES: usize = MAX_SHAPES * 2;

/// The addresses of a table, or 0, and of a key; and the table that has that key too.
type Transition = Option<((usize, usize), ManuallyDrop<Keys>)>;

struct Shapes {
    count: usize,
    /// Open addressing, never more than half full.
    transitions: [Transition; PLACES],
}

thread_local! {
    static SHAPES: RefCell<Option<&'static mut Shapes>> = const { RefCell::new(None) };
}

/// The shared table with the keys of `base` and then `name`, which `base` does not have.
#[inline(always)]
pub(super) fn with_key(base: Option<&Keys>, name: &Str) -> Option<Keys> {
    if !name.count().is_immortal() || base.is_some_and(|base| !base.count().is_immortal() || base.used() >= MAX_KEYS) {
        return None;
    }
    let wanted = (base.map_or(0, Keys::address), name.address());
    SHAPES.with_borrow_mut(|shapes| {
        let shapes = shapes.get_or_insert_with(no_shapes);
        let mut place =
            (wanted.0 ^ wanted.1.rotate_left(24)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (usize::BITS - PLACES.ilog2());
        while let Some((known, keys)) = &shapes.transitions[place] {
            if *known == wanted {
                return Some(Keys::clone(keys));
            }
            place = (place + 1) % PLACES;
        }
        (shapes.count < MAX_SHAPES).then(|| {
            let keys = extended(base, name);
            shapes.count += 1;
            shapes.transitions[place] = Some((wanted, ManuallyDrop::new(keys.clone())));
            keys
        })
    })
}

#[cold]
fn no_shapes() -> &'static mut Shapes {
    Box::leak(Box::new(Shapes { count: 0, transitions: [const { None }; PLACES] }))
}

#[cold]
fn extended(base: Option<&Keys>, name: &Str) -> Keys {
    // Spare buckets keep most keys at the head of their chain.
    let mut keys =
        base.map_or_else(|| Keys::with_capacity(1), |base| base.clone().rebuilt((base.used() + 1) * 3, false));
    keys.append(Key::Str(name), 0);
    keys.make_immortal();
    keys
}
