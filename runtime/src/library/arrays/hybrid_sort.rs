//! A quicksort over insertion sort that asks for comparisons in the order in which PHP does.
//!
//! The order is observable: through a callback's side effects, and in the result when comparisons are inconsistent,
//! as loose ones are.

/// Sorts by `after(a, b)`: whether `a` belongs after `b`.
pub(super) fn sort<T: Copy>(items: &mut [T], after: impl FnMut(T, T) -> bool) {
    Sorter(after).sort(items)
}

struct Sorter<F>(F);

impl<F> Sorter<F> {
    fn sort<T: Copy>(&mut self, mut items: &mut [T])
    where
        F: FnMut(T, T) -> bool,
    {
        while items.len() > 16 {
            let pivot = self.partition(items);
            let (left, right) = items.split_at_mut(pivot);
            let right = &mut right[1..];
            let (smaller, larger) = if left.len() < right.len() { (left, right) } else { (right, left) };
            self.sort(smaller);
            items = larger;
        }
        if items.len() <= 5 {
            return self.sort_few(items, &[0, 1, 2, 3, 4][..items.len()]);
        }
        for next in 1..items.len() {
            let place = self.place_for(&items[..next], items[next]);
            let item = items[next];
            (place..next).rev().for_each(|at| items[at + 1] = items[at]);
            items[place] = item;
        }
    }

    /// Where `item` goes among `sorted`, searching from the end: one at a time among few, else two at a time.
    fn place_for<T: Copy>(&mut self, sorted: &[T], item: T) -> usize
    where
        F: FnMut(T, T) -> bool,
    {
        let mut place = sorted.len();
        while place > 0 && (sorted.len() < 6 || place == sorted.len()) {
            if !(self.0)(sorted[place - 1], item) {
                return place;
            }
            place -= 1;
        }
        while place >= 2 {
            if !(self.0)(sorted[place - 2], item) {
                return place - usize::from((self.0)(sorted[place - 1], item));
            }
            place -= 2;
        }
        usize::from(place == 1 && (self.0)(item, sorted[0]))
    }

    /// Sorts the items at up to five places among themselves.
    fn sort_few<T: Copy>(&mut self, items: &mut [T], places: &[usize])
    where
        F: FnMut(T, T) -> bool,
    {
        let mut start = 1;
        if let [a, b, c, ..] = *places {
            start = 2;
            if (self.0)(items[a], items[b]) {
                start = 3;
                if !(self.0)(items[c], items[b]) {
                    items.swap(a, c);
                } else {
                    items.swap(a, b);
                    if (self.0)(items[b], items[c]) {
                        items.swap(b, c);
                    }
                }
            }
        }
        for next in start..places.len() {
            for pair in places[..=next].windows(2).rev() {
                if !(self.0)(items[pair[0]], items[pair[1]]) {
                    break;
                }
                items.swap(pair[0], pair[1]);
            }
        }
    }

    /// Splits around the median of three or five, and gives its final place.
    fn partition<T: Copy>(&mut self, items: &mut [T]) -> usize
    where
        F: FnMut(T, T) -> bool,
    {
        let (middle, last) = (items.len() / 2, items.len() - 1);
        if items.len() >= 1024 {
            self.sort_few(items, &[0, middle / 2, middle, middle + middle / 2, last]);
        } else {
            self.sort_few(items, &[0, middle, last]);
        }
        items.swap(1, middle);
        let (pivot, mut low, mut high) = (items[1], 2, last);
        while low < high {
            if !(self.0)(pivot, items[low]) {
                high -= 1;
                while low < high && (self.0)(items[high], pivot) {
                    high -= 1;
                }
                if low == high {
                    break;
                }
                items.swap(low, high);
            }
            low += 1;
        }
        items.swap(1, low - 1);
        low - 1
    }
}
