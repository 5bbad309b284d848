//! Copies of arrays and their key tables for an [image](crate::compiled::Image).

use std::mem::offset_of;

use super::{Entry, Group, Keys, Table};
use crate::Arr;
use crate::array::Header;
use crate::compiled::image::{Blocks, put};
use crate::counted::Count;

/// # Safety
/// `size` initialised bytes start at `start`.
unsafe fn copy_of<T>(start: *const T, size: usize) -> Vec<u8> {
    // SAFETY: the caller's contract.
    unsafe { std::slice::from_raw_parts(start.cast::<u8>(), size) }.to_vec()
}

impl Arr {
    /// Gives the address of the immortal copy. The array holds no object or reference, and has had nothing removed.
    pub(crate) fn write_image(&self, blocks: &mut Blocks) -> u64 {
        // SAFETY: the header has no padding.
        let mut block = unsafe { copy_of(self.header(), size_of::<Header>()) };
        put(&mut block, offset_of!(Header, count), Count::IMMORTAL);
        put(&mut block, offset_of!(Header, capacity), self.end() as u32);
        put(&mut block, offset_of!(Header, keys), self.keys().map_or(0, |keys| keys.write_image(blocks)));
        block.extend(self.raw_slots().iter().flat_map(|value| blocks.slot(value)));
        blocks.add(block)
    }
}

impl Keys {
    /// The copy lacks the unused entries, which nothing reads.
    fn write_image(&self, blocks: &mut Blocks) -> u64 {
        let last_group = self.table().mask;
        let table = (last_group as usize + 1) * size_of::<Group>();
        // SAFETY: the table follows the groups, and none of them has padding.
        let mut block = unsafe { copy_of(self.group_ptr(last_group), table + size_of::<Table>()) };
        put(&mut block, table + offset_of!(Table, count), Count::IMMORTAL);
        for entry in self.entries() {
            let mut copy = [0; size_of::<Entry>()];
            let bits = entry.string().map_or(entry.bits, |name| blocks.add(name.immortal_block()));
            put(&mut copy, offset_of!(Entry, bits), bits);
            put(&mut copy, offset_of!(Entry, mark), entry.mark);
            block.extend(copy);
        }
        blocks.add(block) + table as u64
    }
}
