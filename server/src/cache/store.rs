//! The cache's hash table and allocator, in shared memory under one lock.
//!
//! # Invariants
//! Every entry is in one list: its bucket's or, once it has been replaced while pinned, `retired`. It is freed only when
//! no worker pins it, and its image never changes.

use std::alloc::Layout;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::{io, mem};

use talc::{ErrOnOom, Span, Talc};
use tine_runtime::frozen::Image;

use crate::metrics::PLACES;
use crate::system;

/// How long an expired entry can still be had with `$even_if_expired`, in milliseconds.
const AFTERLIFE: u64 = 60_000;
const BYTES_PER_BUCKET: usize = 1024;
const SMALLEST: usize = 64 << 10;

/// A worker died while it held the lock, so the table may be in any state.
pub struct Poisoned;

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub bytes: u64,
    pub entries: u64,
    pub hits: u64,
    pub misses: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct EntryId(NonNull<Entry>);

/// The image follows it, and the key follows that.
#[repr(C, align(16))]
struct Entry {
    next: *mut Entry,
    image_size: usize,
    key_size: usize,
    /// From when one caller is told to refresh it.
    refresh_at: u64,
    expires_at: u64,
    is_retired: bool,
    /// A bit for each worker.
    pins: [u64; PLACES / 64],
}

struct Table {
    heap: Talc<ErrOnOom>,
    buckets: &'static mut [*mut Entry],
    hasher: RandomState,
    retired: *mut Entry,
    next_to_tidy: usize,
    last_full_sweep: u64,
    objects: u64,
    usage: Usage,
}

struct Shared {
    lock: libc::pthread_mutex_t,
    table: Table,
}

pub struct Store {
    shared: NonNull<Shared>,
    view: NonNull<u8>,
    size: usize,
}

// SAFETY: the table is reached only under its lock, and images are not written once they can be found.
unsafe impl Sync for Store {}
// SAFETY: as above.
unsafe impl Send for Store {}

pub struct Locked<'a>(&'a Store);

impl Entry {
    fn layout(image_size: usize, key_size: usize) -> Layout {
        Layout::from_size_align(size_of::<Entry>() + image_size + key_size, 16).expect("both are in memory already")
    }

    /// # Safety
    /// The entry is alive while the result is used.
    unsafe fn key<'a>(entry: *const Entry) -> &'a [u8] {
        // SAFETY: that is how `insert` lays it out.
        unsafe { std::slice::from_raw_parts(entry.add(1).cast::<u8>().add((*entry).image_size), (*entry).key_size) }
    }

    /// As in KPHP, the last fifth of a life is for refreshing.
    fn live_for(&mut self, lifetime: Option<u64>, now: u64) {
        self.refresh_at = lifetime.map_or(u64::MAX, |lifetime| now + lifetime / 5 * 4);
        self.expires_at = lifetime.map_or(u64::MAX, |lifetime| now + lifetime);
    }

    fn is_pinned(&self) -> bool {
        self.pins != [0; _]
    }
}

impl Store {
    pub fn new(size: usize) -> io::Result<Store> {
        let size = size.max(SMALLEST).next_multiple_of(SMALLEST);
        let start = system::map_shared(size)?;
        let store = Store { shared: start.cast(), view: system::map_again_read_only(start, size)?, size };
        // SAFETY: the memory is fresh, zeroed and never unmapped; the header, the buckets and the heap do not overlap.
        unsafe {
            let buckets = std::slice::from_raw_parts_mut(
                store.shared.add(1).cast::<*mut Entry>().as_ptr(),
                size / BYTES_PER_BUCKET,
            );
            let mut heap = Talc::new(ErrOnOom);
            let span = Span::new(buckets.as_mut_ptr_range().end.cast(), start.add(size).as_ptr());
            heap.claim(span).map_err(|()| io::Error::other("it is too small"))?;
            let (hasher, next_to_tidy, last_full_sweep, objects, usage) = Default::default();
            let table = Table {
                heap,
                buckets,
                hasher,
                retired: ptr::null_mut(),
                next_to_tidy,
                last_full_sweep,
                objects,
                usage,
            };
            (&raw mut (*store.shared.as_ptr()).table).write(table);
            let mut attributes = mem::zeroed();
            libc::pthread_mutexattr_init(&mut attributes);
            libc::pthread_mutexattr_setpshared(&mut attributes, libc::PTHREAD_PROCESS_SHARED);
            libc::pthread_mutexattr_setrobust(&mut attributes, libc::PTHREAD_MUTEX_ROBUST);
            libc::pthread_mutex_init(store.mutex(), &attributes);
        }
        Ok(store)
    }

    fn mutex(&self) -> *mut libc::pthread_mutex_t {
        // SAFETY: the memory is never unmapped.
        unsafe { &raw mut (*self.shared.as_ptr()).lock }
    }

    pub fn lock(&self) -> Result<Locked<'_>, Poisoned> {
        // SAFETY: the mutex is initialised.
        match unsafe { libc::pthread_mutex_lock(self.mutex()) } {
            0 => Ok(Locked(self)),
            libc::EOWNERDEAD => {
                // Unlocking it without calling it consistent makes every later attempt fail.
                drop(Locked(self));
                Err(Poisoned)
            }
            _ => Err(Poisoned),
        }
    }

    /// The addresses of the read-only view.
    pub fn view(&self) -> Range<usize> {
        self.view.addr().get()..self.view.addr().get() + self.size
    }

    /// Where an entry's image is in the read-only view.
    pub fn image(&self, entry: EntryId) -> NonNull<u8> {
        // SAFETY: the entry is within the mapping, and both views have the same size.
        unsafe { self.view.add(entry.0.addr().get() - self.shared.addr().get() + size_of::<Entry>()) }
    }

    /// False if there is no room. The lock is not held while the image is written.
    pub fn insert(&self, key: &[u8], image: &Image, lifetime: Option<u64>, now: u64) -> Result<bool, Poisoned> {
        let Some((entry, serial)) = self.lock()?.reserve(image, key.len(), now) else { return Ok(false) };
        let (image_size, key_size) = (image.size(), key.len());
        let mut header = Entry {
            next: ptr::null_mut(),
            image_size,
            key_size,
            refresh_at: 0,
            expires_at: 0,
            is_retired: false,
            pins: [0; _],
        };
        header.live_for(lifetime, now);
        // SAFETY: the block is ours alone, and has room for all three parts.
        unsafe {
            entry.write(header);
            image.write(entry.add(1).cast(), self.image(EntryId(entry)).addr().get(), serial);
            entry.add(1).cast::<u8>().add(image_size).as_ptr().copy_from_nonoverlapping(key.as_ptr(), key_size);
        }
        let mut locked = self.lock()?;
        locked.remove(key);
        // SAFETY: the link is the null one at the end of the key's bucket.
        unsafe { locked.find(key).write(entry.as_ptr()) };
        locked.table().usage.entries += 1;
        Ok(true)
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        // SAFETY: we hold it.
        unsafe { libc::pthread_mutex_unlock(self.0.mutex()) };
    }
}

impl Locked<'_> {
    fn table(&mut self) -> &mut Table {
        // SAFETY: we hold the lock.
        unsafe { &mut (*self.0.shared.as_ptr()).table }
    }

    pub fn usage(&mut self) -> Usage {
        self.table().usage
    }

    fn reserve(&mut self, image: &Image, key_size: usize, now: u64) -> Option<(NonNull<Entry>, u64)> {
        let layout = Entry::layout(image.size(), key_size);
        // SAFETY: the size is not 0.
        let allocate = |table: &mut Table| unsafe { table.heap.malloc(layout) }.ok();
        let block = allocate(self.table()).or_else(|| {
            // A full cache must not be walked for every store.
            (now >= self.table().last_full_sweep + 100).then_some(())?;
            self.table().last_full_sweep = now;
            (0..self.table().buckets.len()).for_each(|bucket| self.sweep(bucket, |entry| entry.expires_at <= now));
            allocate(self.table())
        })?;
        let table = self.table();
        table.usage.bytes += layout.size() as u64;
        table.objects += image.object_count() as u64;
        Some((block.cast(), table.objects - image.object_count() as u64))
    }

    /// The link to the key's entry, or the null one at the end of its bucket.
    fn find(&mut self, key: &[u8]) -> *mut *mut Entry {
        let table = self.table();
        let mut link = &raw mut table.buckets[table.hasher.hash_one(key) as usize % table.buckets.len()];
        // SAFETY: lists hold live entries.
        unsafe {
            while !(*link).is_null() && Entry::key(*link) != key {
                link = &raw mut (**link).next;
            }
        }
        link
    }

    /// Takes the entry that `link` leads to out of its list, and frees it unless it is pinned.
    ///
    /// # Safety
    /// `link` is part of a list, and is not null.
    unsafe fn unlink(&mut self, link: *mut *mut Entry) {
        // SAFETY: the caller's contract. The block was allocated with this layout.
        unsafe {
            let (entry, table) = (link.replace((**link).next), self.table());
            table.usage.entries -= u64::from(!mem::replace(&mut (*entry).is_retired, true));
            if (*entry).is_pinned() {
                (*entry).next = mem::replace(&mut table.retired, entry);
                return;
            }
            let layout = Entry::layout((*entry).image_size, (*entry).key_size);
            table.usage.bytes -= layout.size() as u64;
            table.heap.free(NonNull::new_unchecked(entry.cast()), layout);
        }
    }

    /// Unlinks the chosen entries of a bucket or, after the last bucket, of the retired.
    fn sweep(&mut self, bucket: usize, is_chosen: impl Fn(&mut Entry) -> bool) {
        let table = self.table();
        let mut link = ptr::from_mut(table.buckets.get_mut(bucket).unwrap_or(&mut table.retired));
        // SAFETY: lists hold live entries. Callers never choose a retired one that is pinned.
        unsafe {
            while let Some(entry) = (*link).as_mut() {
                if is_chosen(entry) { self.unlink(link) } else { link = &raw mut entry.next }
            }
        }
    }

    pub fn remove(&mut self, key: &[u8]) -> bool {
        let link = self.find(key);
        // SAFETY: `find` gives part of a list.
        unsafe { (!(*link).is_null()).then(|| self.unlink(link)).is_some() }
    }

    /// As in KPHP, a deleted entry has only expired.
    pub fn expire(&mut self, key: &[u8], now: u64) -> bool {
        // SAFETY: `find` gives part of a list.
        let entry = unsafe { (*self.find(key)).as_mut() };
        entry.map(|entry| entry.live_for(Some(0), now.min(entry.expires_at))).is_some()
    }

    pub fn renew(&mut self, key: &[u8], lifetime: Option<u64>, now: u64) -> bool {
        // SAFETY: `find` gives part of a list.
        unsafe { (*self.find(key)).as_mut() }.map(|entry| entry.live_for(lifetime, now)).is_some()
    }

    pub fn pin(&mut self, key: &[u8], even_if_expired: bool, place: usize, now: u64) -> Option<EntryId> {
        // SAFETY: `find` gives part of a list.
        let found = NonNull::new(unsafe { *self.find(key) }).filter(|entry| {
            // SAFETY: we hold the lock.
            let entry = unsafe { &mut *entry.as_ptr() };
            if !even_if_expired && now >= entry.refresh_at {
                entry.refresh_at = entry.expires_at;
                return false;
            }
            entry.pins[place / 64] |= 1 << (place % 64);
            true
        });
        let usage = &mut self.table().usage;
        *(if found.is_some() { &mut usage.hits } else { &mut usage.misses }) += 1;
        found.map(EntryId)
    }

    pub fn unpin(&mut self, entry: EntryId, place: usize) {
        // SAFETY: it is pinned, and so alive.
        let entry = unsafe { &mut *entry.0.as_ptr() };
        entry.pins[place / 64] &= !(1 << (place % 64));
        if entry.is_retired {
            self.sweep(usize::MAX, |entry| !entry.is_pinned());
        }
    }

    pub fn unpin_all(&mut self, place: usize) {
        let Table { usage: Usage { entries, .. }, ref buckets, .. } = *self.table();
        for bucket in (0..if entries == 0 { 0 } else { buckets.len() }).chain([usize::MAX]) {
            self.sweep(bucket, |entry| {
                entry.pins[place / 64] &= !(1 << (place % 64));
                entry.is_retired && !entry.is_pinned()
            });
        }
    }

    /// Looks at a 256th of the table.
    pub fn tidy_some(&mut self, now: u64) {
        let table = self.table();
        let (first, count) = (table.next_to_tidy, table.buckets.len());
        let end = if table.usage.entries == 0 { first } else { (first + count.div_ceil(256)).min(count) };
        table.next_to_tidy = end % count;
        (first..end).for_each(|bucket| self.sweep(bucket, |entry| entry.expires_at.saturating_add(AFTERLIFE) <= now));
    }
}
