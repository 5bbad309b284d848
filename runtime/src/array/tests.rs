use std::collections::BTreeMap;

use crate::{Arr, Key, Part, Ref, Str, Value, alloc, php_str};

/// A seeded xorshift generator.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 11) as usize % bound
    }
}

/// An array as a plain list of pairs, with int keys in their decimal form.
#[derive(Clone, Default)]
struct Model {
    pairs: Vec<(String, String)>,
    next: Option<i64>,
}

impl Model {
    fn insert(&mut self, key: String, value: String) {
        if let Ok(index) = key.parse::<i64>() {
            self.next = self.next.max(Some(index + 1));
        }
        match self.pairs.iter_mut().find(|pair| pair.0 == key) {
            Some(pair) => pair.1 = value,
            None => self.pairs.push((key, value)),
        }
    }

    /// Whether PHP's next key after this one depends on how it stores the array. `next_keys.php` checks that with PHP.
    fn may_lower_next(&self, key: &str) -> bool {
        let is_highest =
            |index: i64| self.pairs.iter().all(|pair| pair.0.parse().is_ok_and(|other: i64| other < index));
        key.parse().is_ok_and(|index: i64| Some(index + 1) < self.next && is_highest(index))
    }

    fn push(&mut self, value: String) {
        self.insert(self.next.unwrap_or(0).to_string(), value);
    }

    fn renumber(&mut self, keep_names: bool) {
        for (key, value) in std::mem::take(self).pairs {
            if keep_names && key.parse::<i64>().is_err() { self.insert(key, value) } else { self.push(value) }
        }
    }

    fn check(&self, array: &Arr) {
        let pair = |(key, value): (Key<'_>, &Value)| (key.to_str().to_string(), value.as_str().unwrap().to_string());
        assert_eq!(array.iter().map(pair).collect::<Vec<_>>(), self.pairs);
        assert!(array.iter().rev().map(pair).eq(self.pairs.iter().rev().cloned()));
        assert_eq!((array.len(), array.next_index()), (self.pairs.len(), self.next.unwrap_or(0)));
        let mut position = 0;
        for (key, value) in &self.pairs {
            assert_eq!(array.get_str(&key.as_str().into()).unwrap().as_str().unwrap().lossy(), *value);
            assert!(array.lookup(key).is_some());
            let (after, found, _) = array.next_from(position).unwrap();
            assert_eq!(found.to_str().lossy(), *key);
            position = after;
        }
        assert!(array.next_from(position).is_none() && array.lookup("absent").is_none());
    }
}

fn random_step(dice: &mut Dice, array: &mut Arr, model: &mut Model, operations: usize) {
    let value = format!("value {}", dice.below(1000));
    let key = match dice.below(4) {
        0 => format!("key{}", dice.below(30)),
        1 => (dice.below(40) << 20).to_string(),
        _ => (dice.below(model.pairs.len() + 4) as i64 - 2).to_string(),
    };
    match dice.below(operations) {
        0..3 => {
            array.push(value.as_str().into());
            model.push(value);
        }
        3 => {
            let last = model.pairs.pop();
            if last.as_ref().is_some_and(|(key, _)| key.parse().ok() == model.next.map(|next| next - 1)) {
                model.next = model.next.map(|next| next - 1);
            }
            assert_eq!(array.pop().is_some(), last.is_some());
        }
        4 if !model.pairs.is_empty() => {
            assert_eq!(array.shift().unwrap().as_str().unwrap().lossy(), model.pairs.remove(0).1);
            model.renumber(true);
        }
        5 if array.is_packed() => {
            array.unshift_packed(value.as_str().into());
            model.pairs.insert(0, ("0".into(), value));
            model.renumber(false);
        }
        6 if dice.below(20) == 0 => {
            array.renumber();
            model.renumber(false);
        }
        4..7 => {}
        7..30 if model.may_lower_next(&key) => {}
        7..30 => {
            array.put(&key, value.as_str());
            model.insert(key, value);
        }
        _ => {
            let before = model.pairs.len();
            model.pairs.retain(|pair| pair.0 != key);
            assert_eq!(array.remove((&Str::from(key)).into()).is_some(), model.pairs.len() < before);
        }
    }
}

#[test]
fn arrays_and_their_copies_follow_the_model() {
    for seed in 1..=120 {
        let mut dice = Dice(seed * 0x9e37_79b9);
        let mut arrays = vec![(Arr::new(), Model::default()); 3];
        for _ in 0..250 {
            let (target, source) = (dice.below(3), dice.below(3));
            if dice.below(12) == 0 {
                arrays[target] = arrays[source].clone();
            }
            let (array, model) = &mut arrays[target];
            random_step(&mut dice, array, model, [7, 30, 60][seed as usize % 3]);
            // Only a list that is empty forgets whether it has had an int key.
            if array.is_packed() && array.is_empty() {
                model.next = None;
            }
            arrays[source].1.check(&arrays[source].0);
        }
    }
}

#[test]
fn runs_of_ints_follow_the_model() {
    for seed in 1..=60 {
        let mut dice = Dice(seed * 0x9e37_79b9);
        let (mut array, mut model) = (Arr::new(), Model::default());
        let (base, count) = (dice.below(7) as i64 - 3, dice.below(70) as i64);
        for index in base..base + count {
            array.insert(Key::Int(index), "first".into());
            model.insert(index.to_string(), "first".into());
        }
        for _ in 0..150 {
            let before = (dice.below(4) == 0).then(|| (array.clone(), model.clone()));
            let index = base + dice.below(count as usize + 3) as i64;
            if dice.below(2) == 0 {
                array.remove(Key::Int(index));
                model.pairs.retain(|pair| pair.0 != index.to_string());
            } else {
                array.insert(Key::Int(index), "later".into());
                model.insert(index.to_string(), "later".into());
            }
            let has = |index: &i64| model.pairs.iter().any(|pair| pair.0 == index.to_string());
            assert!((base - 2..base + count + 5).all(|index| array.get_int(index).is_some() == has(&index)));
            assert!(
                array.iter().map(|(key, _)| key.to_str().to_string()).eq(model.pairs.iter().map(|pair| pair.0.clone()))
            );
            before.inspect(|(copy, model)| assert_eq!(copy.len(), model.pairs.len()));
        }
    }
}

#[test]
fn colliding_keys_are_all_found() {
    let mut array = Arr::new();
    let model: BTreeMap<i64, i64> = (0..50_000).map(|number| (number << 32, number)).collect();
    model.iter().for_each(|(&key, &value)| array.insert(Key::Int(key), value.into()));
    assert!(model.iter().all(|(&key, &value)| array.get_int(key).and_then(Value::as_int) == Some(value)));
}

#[test]
fn records_share_keys_until_one_changes_them() {
    let template = Arr::template(&[Key::Str(php_str!(b"id")), Key::Str(php_str!(b"name"))]);
    let (first, mut second) =
        (Arr::record(&template, [1i64.into(), "a".into()]), Arr::record(&template, [2i64.into(), "b".into()]));
    second.put("id", 3i64);
    assert!(first.shares_keys(&second));
    second.remove(Key::Str(php_str!(b"id")));
    second.put("extra", true);
    assert_eq!(
        format!("{first:?} {second:?}"),
        r#"{Str("id"): 1, Str("name"): "a"} {Str("name"): "b", Str("extra"): True}"#
    );
}

#[test]
fn copying_keeps_only_shared_references() {
    let shared = Ref::new(Value::int(1));
    let original = Arr::list([(&shared).into(), Ref::new(Value::int(2)).into()]);
    let mut copy = original.clone();
    copy.separate();
    assert_eq!(copy.raw_slots().iter().map(Value::is_reference).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn deep_nesting_is_freed_in_constant_stack_and_its_memory_reused() {
    let nest = || (0..300_000).fold(Arr::new(), |inner, _| Arr::list([inner.into(), "tail".into()]));
    drop(nest());
    let used = alloc::bytes_in_use();
    drop(nest());
    assert_eq!(alloc::bytes_in_use(), used);
}

#[test]
fn strings_and_their_copies_follow_the_model() {
    let mut dice = Dice(7);
    let mut strings = vec![(php_str!(b"literal").clone(), b"literal".to_vec()); 3];
    for _ in 0..20_000 {
        let source = strings[dice.below(3)].clone();
        let (string, model) = &mut strings[dice.below(3)];
        let piece: Vec<u8> = (0..dice.below(40)).map(|_| dice.below(256) as u8).collect();
        match dice.below(6) {
            0 => (*string, *model) = source,
            1 => {
                let len = dice.below(700);
                string.truncate(len);
                model.truncate(len);
            }
            2 => {
                let number = (dice.0 as i64) >> dice.below(64);
                *string = std::mem::take(string).appended(&[Part::Int(number), Part::Str(&Str::new(&piece))]);
                model.extend(number.to_string().bytes().chain(piece));
            }
            3 => {
                string.bytes_mut().reverse();
                model.reverse();
            }
            _ => {
                string.append(&piece);
                model.extend(piece);
            }
        }
        for (string, model) in &strings {
            assert_eq!((string.as_bytes(), string.hash_code()), (&model[..], Str::new(model).hash_code()));
        }
    }
}
