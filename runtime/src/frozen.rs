//! Deep, read-only copies of values in one block of memory, which may be shared between requests and processes.
//!
//! Every count in a copy is [`Count::FROZEN`], so reading it writes nothing. A write to one of its objects is a fault
//! of the program, and the owner of the memory must map it read-only to catch that.

use std::collections::HashMap;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use crate::counted::Count;
use crate::{Class, Lent, Obj, Str, Tag, Value, View, lend};

/// The blocks of a copy, with offsets in place of pointers. Its first word is 0, and its second leads to the root.
pub struct Image {
    bytes: Vec<MaybeUninit<u8>>,
    /// Where the pointers are.
    pointers: Vec<usize>,
    objects: Vec<usize>,
    /// By the address of an original.
    copied: HashMap<usize, usize>,
    /// Slots that are still to be filled, and what with.
    pending: Vec<(usize, Lent<Value>)>,
}

const ROOT: usize = 8;
/// Above the ids that a context's own objects get in practice.
const FIRST_ID: u32 = 1 << 28;

impl Image {
    /// Fails with a description of what cannot be copied.
    pub fn of(object: &Obj) -> Result<Image, String> {
        let (pointers, objects, copied, pending) = Default::default();
        let mut image = Image { bytes: vec![MaybeUninit::new(0); 16], pointers, objects, copied, pending };
        let root = image.object(object)?;
        image.point(ROOT, root);
        while let Some((slot, value)) = image.pending.pop() {
            let target = match value.view() {
                View::Str(string) => image.string(string),
                View::Arr(array) => image.once(array.address(), |image| array.freeze(image)),
                View::Obj(object) => image.object(object)?,
                _ => return Err("a resource".into()),
            };
            image.point(slot + size_of::<Tag>(), target);
        }
        Ok(image)
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn object_count(&self) -> usize {
        self.objects.len()
    }

    /// Writes the copy. Its objects are numbered from `serial`, which keeps their ids apart from those of other copies.
    ///
    /// # Safety
    /// `target` is 16-byte aligned with room for [`Image::size`] bytes, and is the memory that is read at `address`.
    pub unsafe fn write(&self, target: NonNull<u8>, address: usize, serial: u64) {
        // SAFETY: the caller's contract; the offsets are those of aligned fields within the image.
        unsafe {
            target.as_ptr().copy_from_nonoverlapping(self.bytes.as_ptr().cast(), self.size());
            self.pointers.iter().for_each(|&at| *target.add(at).cast::<usize>().as_mut() += address);
            for (&at, serial) in self.objects.iter().zip(serial..) {
                Obj::number_frozen(target.add(at), FIRST_ID + (serial % u64::from(FIRST_ID)) as u32);
            }
        }
    }

    /// The object of a copy that has been written.
    ///
    /// # Safety
    /// The copy is at `address` for as long as any value from it is used or dropped.
    pub unsafe fn root(address: NonNull<u8>) -> Obj {
        // Strings may appear here at addresses where others were, without getting a hash in this thread.
        crate::string::twins::forget();
        // SAFETY: the caller's contract. An object is a pointer, and a frozen one is not counted.
        unsafe { address.add(ROOT).cast::<Obj>().read() }
    }

    fn object(&mut self, object: &Obj) -> Result<usize, String> {
        let class = object.class();
        let has_hooks = class.properties.iter().any(|property| property.get.is_some());
        if class.is(Class::ENUM) || class.closure.is_some() || object.is_generator() {
            return Err(format!("an instance of {class}, which exists only within a request"));
        }
        if has_hooks || class.method("__get").or(class.method("__isset")).is_some() {
            return Err(format!("an instance of {class}, whose properties are computed"));
        }
        Ok(self.once(object.count() as *const Count as usize, |image| {
            let at = object.freeze(image);
            image.objects.push(at);
            at
        }))
    }

    pub(crate) fn string(&mut self, string: &Str) -> usize {
        self.once(string.address(), |image| string.freeze(image))
    }

    /// The offset of the copy of what is at `address`, which `copy` makes if there is none.
    pub(crate) fn once(&mut self, address: usize, copy: impl FnOnce(&mut Image) -> usize) -> usize {
        self.copied.get(&address).copied().unwrap_or_else(|| {
            let at = copy(self);
            self.copied.insert(address, at);
            at
        })
    }

    /// Copies the `before` bytes that precede a count and the `size` that start with it. Gives the count's offset.
    ///
    /// # Safety
    /// All those bytes are in one block, which starts at a multiple of 16 or is a string's.
    pub(crate) unsafe fn block(&mut self, count: *const u8, before: usize, size: usize) -> usize {
        let at = self.bytes.len() + before;
        // SAFETY: the caller's contract.
        self.bytes.extend_from_slice(unsafe { std::slice::from_raw_parts(count.sub(before).cast(), before + size) });
        self.bytes.resize(self.bytes.len().next_multiple_of(16), MaybeUninit::new(0));
        self.set(at, Count::FROZEN.to_ne_bytes());
        at
    }

    pub(crate) fn set<const N: usize>(&mut self, at: usize, bytes: [u8; N]) {
        self.bytes[at..at + N].copy_from_slice(&bytes.map(MaybeUninit::new));
    }

    pub(crate) fn point(&mut self, at: usize, target: usize) {
        self.set(at, target.to_ne_bytes());
        self.pointers.push(at);
    }

    /// Fills the slots from `at` on. A reference becomes its value.
    pub(crate) fn slots<'a>(&mut self, at: usize, values: impl Iterator<Item = &'a Value>) {
        for (at, value) in (at..).step_by(size_of::<Value>()).zip(values.map(Value::plain)) {
            self.set(at, (value.tag() as u64).to_ne_bytes());
            self.set(at + size_of::<Tag>(), value.bits().to_ne_bytes());
            if value.is_counted() {
                // SAFETY: nothing changes the original while it is copied.
                self.pending.push((at, unsafe { lend(value) }));
            }
        }
    }
}
