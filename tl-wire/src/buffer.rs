//! Appending to a `Vec<u8>` with one check and no zeroing.

use std::mem::MaybeUninit;

/// Below this capacity a buffer grows fourfold, because there the calls to the allocator cost more than the memory.
const SMALL_CAPACITY: usize = 64 * 1024;

/// At least `count` bytes of spare capacity.
#[inline]
fn room(buffer: &mut Vec<u8>, count: usize) -> &mut [MaybeUninit<u8>] {
    let start = buffer.len();
    if buffer.capacity() - start < count {
        grow(buffer, count);
    }
    // SAFETY: there were `count` spare bytes after `start`, or `grow` has reserved them.
    unsafe { std::slice::from_raw_parts_mut(buffer.as_mut_ptr().add(start).cast(), count) }
}

#[cold]
#[inline(never)]
fn grow(buffer: &mut Vec<u8>, count: usize) {
    let capacity = buffer.capacity();
    buffer.reserve(if capacity < SMALL_CAPACITY { count.max(capacity * 4 - buffer.len()) } else { count });
}

/// Appends the first `used` of `bytes`. Copying them all is quicker than copying a varying number.
#[inline]
pub fn put_prefix(buffer: &mut Vec<u8>, bytes: &[u8], used: usize) {
    let start = buffer.len();
    room(buffer, bytes.len()).write_copy_of_slice(bytes);
    // SAFETY: `bytes.len()` bytes after the end have just been written.
    unsafe { buffer.set_len(start + used.min(bytes.len())) }
}

/// Appends `encode(value)` for each of `values`.
#[inline]
pub fn put_each<T: Copy, const N: usize>(buffer: &mut Vec<u8>, values: &[T], encode: impl Fn(T) -> [u8; N]) {
    let count = values.len().checked_mul(N).expect("the values are in memory");
    for (slot, &value) in room(buffer, count).as_chunks_mut::<N>().0.iter_mut().zip(values) {
        slot.write_copy_of_slice(&encode(value));
    }
    // SAFETY: the room had exactly one chunk for each value, and each has been written.
    unsafe { buffer.set_len(buffer.len() + count) }
}

/// Appends the first `header_size` bytes of `header`, then `data`, then zeros up to a multiple of 4.
#[inline]
pub fn put_padded(buffer: &mut Vec<u8>, header: [u8; 8], header_size: usize, data: &[u8]) {
    let end = header_size.min(8) + data.len();
    let room = room(buffer, data.len() + 12);
    room[..8].write_copy_of_slice(&header);
    room[end..end + 4].write_copy_of_slice(&[0; 4]);
    room[end - data.len()..end].write_copy_of_slice(data);
    // SAFETY: the header, the data and four zeros have been written with no gap between them.
    unsafe { buffer.set_len(buffer.len() + end.next_multiple_of(4)) }
}
