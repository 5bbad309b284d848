//! What SPL's classes in the prelude cannot do in PHP: keep a place in an array that others change.

use crate::{Arr, Key, Value};

/// The position of `key` if it is still there, else of the first element from `position` on; -1 at the end.
///
/// @php __tine_array_locate(array $array, int $position, mixed $key): int
pub fn array_locate(array: &Arr, position: i64, key: &Value) -> i64 {
    let found = Key::of(key).and_then(|key| array.position_of(key));
    found.or_else(|| Some(array.next_from(position as usize)?.0 - 1)).map_or(-1, |position| position as i64)
}

/// @php __tine_array_key_at(array $array, int $position): int|string|null
pub fn array_key_at(array: &Arr, position: i64) -> Value {
    array.next_from(position as usize).map(|(_, key, _)| key).into()
}
