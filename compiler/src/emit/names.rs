//! Names and numbers that stay the same when other parts of the program are edited.

use std::hash::Hash;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

/// Gives each key a name of its own: a stem, and how many keys had that stem before it.
pub(super) struct Names<K> {
    given: HashMap<K, String>,
    counts: HashMap<String, u32>,
}

impl<K> Default for Names<K> {
    fn default() -> Self {
        Names { given: HashMap::default(), counts: HashMap::default() }
    }
}

impl<K: Eq + Hash> Names<K> {
    pub fn get(&self, key: &K) -> Option<String> {
        self.given.get(key).cloned()
    }

    pub fn give(&mut self, key: K, stem: String) -> String {
        let count = self.counts.entry(stem.clone()).or_default();
        let name = format!("{stem}_{count}");
        *count += 1;
        self.given.insert(key, name.clone());
        name
    }
}

/// The end of a name, which says the most, as part of a Rust identifier.
pub(super) fn identifier(name: &str) -> String {
    const LONGEST: usize = 80;
    let end = &name.as_bytes()[name.len().saturating_sub(LONGEST)..];
    end.iter().map(|&byte| if byte.is_ascii_alphanumeric() { char::from(byte) } else { '_' }).collect()
}

/// Numbers things by their places in a hash table, so that one more of them moves few others.
pub(super) struct Numbering<K> {
    numbers: HashMap<K, usize>,
    /// Above every number, and at most three times the number of keys.
    pub limit: usize,
}

impl<K: Eq + Hash> Numbering<K> {
    /// Each key comes with a name of its own.
    pub fn new(named: impl Iterator<Item = (K, String)>) -> Numbering<K> {
        let mut hashed: Vec<(K, u64)> = named.map(|(key, name)| (key, xxh3_64(name.as_bytes()))).collect();
        hashed.sort_by_key(|&(_, hash)| hash);
        let limit = (hashed.len() * 3 / 2).next_power_of_two();
        let mut is_taken = vec![false; limit];
        let place = |(key, hash): (K, u64)| {
            // An odd step visits every place.
            let (mut number, step) = (hash as usize % limit, (hash >> 32) as usize | 1);
            while std::mem::replace(&mut is_taken[number], true) {
                number = (number + step) % limit;
            }
            (key, number)
        };
        Numbering { numbers: hashed.into_iter().map(place).collect(), limit }
    }

    pub fn number(&self, key: &K) -> usize {
        self.numbers[key]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_differ_and_a_new_key_moves_few() {
        let numbering = |count: usize| Numbering::new((0..count).map(|key| (key, format!("name{key}"))));
        let mut moved = 0;
        for count in 1000..1100 {
            let (before, after) = (numbering(count), numbering(count + 1));
            let numbers: foldhash::HashSet<usize> = (0..=count).map(|key| after.number(&key)).collect();
            assert!(numbers.len() == count + 1 && numbers.iter().all(|&number| number < after.limit));
            moved += (0..count).filter(|key| before.number(key) != after.number(key)).count();
        }
        assert!(moved < 200, "{moved}");
    }
}
