//! Building decoded arrays so that those with the same keys share the strings and one key table.

use std::cell::Cell;

use crate::string::{first_word, same_bytes};
use crate::{Arr, Context, Key, Str, Value};

/// Recently seen names and sequences of them, and the members of the containers being read.
pub(super) struct Shapes {
    names: [Str; 256],
    templates: [Arr; 128],
    pub(super) pending_names: Vec<Str>,
    pub(super) pending_values: Vec<Value>,
}

#[derive(Default)]
struct Idle(Cell<Option<Box<Shapes>>>);

/// Longer names and larger arrays are not kept.
const MAX_CACHED: usize = 64;

impl Shapes {
    /// Lends the context's shapes; a call made meanwhile gets fresh ones.
    #[inline]
    pub(super) fn with<T>(cx: &Context, read: impl FnOnce(&mut Shapes) -> T) -> T {
        let idle = &cx.state::<Idle>().0;
        let mut shapes = idle.take().unwrap_or_else(Shapes::new);
        let result = read(&mut shapes);
        shapes.pending_names.clear();
        shapes.pending_values.clear();
        if shapes.pending_values.capacity() > 1024 {
            (shapes.pending_names, shapes.pending_values) = Default::default();
        }
        idle.set(Some(shapes));
        result
    }

    #[cold]
    fn new() -> Box<Shapes> {
        let (names, templates) = ([const { Str::empty() }; _], [const { Arr::new() }; _]);
        Box::new(Shapes { names, templates, pending_names: Vec::new(), pending_values: Vec::new() })
    }

    #[inline(always)]
    pub(super) fn name(&mut self, bytes: &[u8]) -> Str {
        if bytes.len() > MAX_CACHED {
            return Str::new(bytes);
        }
        let word = bytes.last_chunk().map_or_else(|| first_word(bytes), |last| u64::from_le_bytes(*last));
        let cached =
            &mut self.names[(word.wrapping_add(bytes.len() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize];
        if !same_bytes(cached, bytes) {
            *cached = Str::new(bytes);
        }
        cached.clone()
    }

    /// Takes the last `count` pending values.
    #[inline]
    pub(super) fn list(&mut self, count: usize) -> Arr {
        Arr::from_tail(&mut self.pending_values, count)
    }

    /// Takes the last `count` pending names and values.
    pub(super) fn map(&mut self, count: usize) -> Arr {
        let names = &self.pending_names[self.pending_names.len() - count..];
        let hash = names.iter().fold(0u32, |hash, name| hash.rotate_left(5) ^ name.hash_code());
        let template = &mut self.templates[hash as usize % 128];
        let mut map;
        if template.len() == count && template.slots().zip(names).all(|((key, _), name)| key == Key::Str(name)) {
            map = Arr::from_tail(&mut self.pending_values, count).keyed_like(template);
        } else {
            map = Arr::hash_with_capacity(count);
            let values = self.pending_values.drain(self.pending_values.len() - count..);
            names.iter().zip(values).for_each(|(name, value)| map.insert(name.into(), value));
            if count <= MAX_CACHED && names.iter().all(|name| name.len() <= MAX_CACHED) {
                *template = map.with_same_keys();
            }
        }
        self.pending_names.truncate(self.pending_names.len() - count);
        map
    }
}
