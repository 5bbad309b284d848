//! What `ReflectionReference` asks.

use crate::library::hash::sha1;
use crate::{Arr, Context, Result, Str, Value, convert};

/// Keeps addresses out of the ids.
struct Salt([u8; 16]);

impl Default for Salt {
    fn default() -> Salt {
        let mut bytes = [0; 16];
        super::random::secure_bytes(&mut bytes);
        Salt(bytes)
    }
}

/// The same for all holders of one reference; null if the element shares none.
///
/// @php __tine_reference_id(array $array, int|string $key): ?string
/// @effects sees_lifetimes
pub fn reference_id(cx: &Context, array: &Arr, key: &Value) -> Result<Option<Str>> {
    let slot = array.position_of(convert::to_key(cx, key)?).map(|position| &array.raw_slots()[position]);
    let shared = slot.filter(|slot| slot.copy_slot().tag() == crate::Tag::Ref);
    Ok(shared.map(|slot| sha1(&Str::from_slices(&[&cx.state::<Salt>().0, &slot.bits().to_le_bytes()]), true)))
}
