//! Large constant arrays, which are built when the program is and lie in its binary.
//!
//! An array holds addresses, so its *image* is made for one address, far from where the system puts anything. On first
//! use its pages are moved there, which takes two system calls whatever their number, and they are read from the file
//! only when they are touched. If the address cannot be had, the array is built from its description.
//!
//! ```text
//! | Image | description | padding | blocks, from a page boundary |
//! ```

use std::collections::HashMap;
use std::io::{self, Read, Write};

use crate::string::seeded_hash;
use crate::{Arr, Key, Str, Tag, Value};

const PAGE: usize = 4096;
/// Images lie from here on, each at one of `PLACES` multiples of `SPACING`.
const FIRST_ADDRESS: u64 = 0x2000_0000_0000;
const SPACING: u64 = 1 << 24;
const PLACES: u64 = 1 << 20;

/// It starts on a page boundary of read-only data.
#[repr(C)]
pub struct Image {
    address: u64,
    root: u64,
    description_size: u64,
    blocks_size: u64,
}

impl Image {
    /// Call it once, for an image as [`write_image`] gave it.
    pub(super) unsafe fn array(image: *const Image) -> Value {
        let Image { address, root, description_size, blocks_size } = image.read();
        let (wanted, size) = (address as *mut libc::c_void, blocks_size as usize);
        let blocks = image.byte_add(blocks_offset(description_size as usize)).cast_mut().cast();
        // Without MAP_FIXED the address is a hint, so nothing is replaced.
        let reserved = libc::mmap(wanted, size, libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0);
        let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
        if reserved == wanted && libc::mremap(blocks, size, size, flags, wanted) == wanted {
            return Value::from_parts(Tag::Arr, root);
        }
        if reserved != libc::MAP_FAILED {
            libc::munmap(reserved, size);
        }
        described(&mut std::slice::from_raw_parts(image.add(1).cast(), description_size as usize))
    }
}

fn blocks_offset(description_size: usize) -> usize {
    (size_of::<Image>() + description_size).next_multiple_of(PAGE)
}

/// Reads a value as the compiler describes it: a letter, a number in LEB128, and then a string's bytes, a list's
/// values, or a map's keys and values in turn.
fn described(rest: &mut &[u8]) -> Value {
    let mut byte = || *rest.split_off_first().expect("a description is complete");
    let (kind, mut number) = (byte(), 0);
    for shift in (0..).step_by(7) {
        let part = byte();
        number |= u64::from(part & 0x7f) << shift;
        if part < 0x80 {
            break;
        }
    }
    match kind {
        b'b' => Value::bool(number != 0),
        b'i' => Value::int(number as i64),
        b'f' => Value::float(f64::from_bits(number)),
        b's' => Str::new(rest.split_off(..number as usize).expect("a description is complete")).into(),
        b'l' => (0..number).map(|_| described(rest)).collect::<Arr>().into(),
        b'm' => {
            let mut map = Arr::hash_with_capacity(number as usize);
            for _ in 0..number {
                map.insert(Key::of(&described(rest)).expect("keys are integers and strings"), described(rest));
            }
            map.into()
        }
        _ => Value::NULL,
    }
}

/// The blocks of an image, as it is written. Equal ones are shared.
pub(crate) struct Blocks {
    address: u64,
    bytes: Vec<u8>,
    known: HashMap<Vec<u8>, u64>,
}

impl Blocks {
    /// Gives the block's address.
    pub(crate) fn add(&mut self, block: Vec<u8>) -> u64 {
        *self.known.entry(block).or_insert_with_key(|block| {
            let address = self.address + self.bytes.len() as u64;
            self.bytes.extend(block);
            self.bytes.resize(crate::alloc::rounded(self.bytes.len()), 0);
            address
        })
    }

    /// The bytes of the value's slot.
    pub(crate) fn slot(&mut self, value: &Value) -> [u8; size_of::<Value>()] {
        let string = value.as_str().map(|string| self.add(string.immortal_block()));
        let bits = string.or_else(|| Some(value.as_arr()?.write_image(self))).unwrap_or(value.bits());
        // SAFETY: a value has no padding, and this one is only taken apart.
        unsafe { std::mem::transmute(Value::from_parts(value.tag(), bits)) }
    }
}

/// Stores `value`, which has no padding, in a block of an image.
pub(crate) fn put<T>(block: &mut [u8], offset: usize, value: T) {
    // SAFETY: the slice has the value's size.
    unsafe { block[offset..][..size_of::<T>()].as_mut_ptr().cast::<T>().write_unaligned(value) }
}

/// The tool that the compiler runs: from the description of an array on stdin to its image on stdout.
pub fn write_image() -> io::Result<()> {
    let mut description = Vec::new();
    io::stdin().read_to_end(&mut description)?;
    let address = FIRST_ADDRESS + seeded_hash(&description, 0) % PLACES * SPACING;
    let mut blocks = Blocks { address, bytes: Vec::new(), known: HashMap::new() };
    let root = described(&mut &description[..]).into_arr().unwrap_or_default().write_image(&mut blocks);
    blocks.bytes.resize(blocks.bytes.len().next_multiple_of(PAGE), 0);
    let mut head = vec![0; blocks_offset(description.len())];
    let (description_size, blocks_size) = (description.len() as u64, blocks.bytes.len() as u64);
    put(&mut head, 0, Image { address, root, description_size, blocks_size });
    head[size_of::<Image>()..][..description.len()].copy_from_slice(&description);
    let mut out = io::stdout();
    out.write_all(&head).and_then(|()| out.write_all(&blocks.bytes)).and_then(|()| out.flush())
}
