//! An array's part in a [frozen copy](crate::frozen).

use std::mem::offset_of;

use super::{Arr, Header};
use crate::frozen::Image;

impl Arr {
    pub(crate) fn freeze(&self, image: &mut Image) -> usize {
        let slots = self.raw_slots();
        // SAFETY: the slots in use follow the header, which is aligned.
        let at = unsafe { image.block(self.0.as_ptr().cast(), 0, size_of::<Header>() + size_of_val(slots)) };
        image.set(at + offset_of!(Header, capacity), (slots.len() as u32).to_ne_bytes());
        image.set(at + offset_of!(Header, front), [0; 4]);
        if let Some(keys) = self.keys() {
            let table = image.once(keys.address(), |image| keys.freeze(image));
            image.point(at + offset_of!(Header, keys), table);
        }
        image.slots(at + size_of::<Header>(), slots.iter());
        at
    }
}
