//! One value of each type, found in constant time.

use std::any::{Any, TypeId};
use std::cell::OnceCell;
use std::hash::{Hash, Hasher};

const BUCKETS: usize = 32;

/// A hash table whose entries never move or go away.
#[derive(Default)]
pub(super) struct States([Link; BUCKETS]);

type Link = OnceCell<Box<Entry<dyn Any>>>;

#[repr(C)]
struct Entry<T: ?Sized> {
    kind: TypeId,
    next: Link,
    state: T,
}

/// A type's id is a hash already.
struct Bits(u64);

impl Hasher for Bits {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        self.0 ^= bytes.first().map_or(0, |byte| u64::from(*byte));
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0
    }
}

impl States {
    /// The link that holds `T`, or the empty one where it belongs. The bucket is a constant once this is inlined.
    #[inline(always)]
    fn link<T: 'static>(&self) -> &Link {
        let mut bits = Bits(0);
        TypeId::of::<T>().hash(&mut bits);
        let mut link = &self.0[bits.finish() as usize % BUCKETS];
        while let Some(other) = link.get().filter(|entry| entry.kind != TypeId::of::<T>()) {
            link = &other.next;
        }
        link
    }

    #[inline(always)]
    pub fn get<T: 'static>(&self) -> Option<&T> {
        let entry: *const Entry<dyn Any> = &raw const **self.link::<T>().get()?;
        // SAFETY: an entry is filed under its own type.
        Some(unsafe { &(*entry.cast::<Entry<T>>()).state })
    }

    #[cold]
    pub fn add<T: Default + 'static>(&self) -> &T {
        let entry = Box::new(Entry { kind: TypeId::of::<T>(), next: Link::new(), state: T::default() });
        self.link::<T>().get_or_init(|| entry);
        self.get().expect("it has just been added")
    }
}
