//! Splits a large program into units: crates that are compiled apart, and that only the linker joins.
//!
//! A unit declares what it uses of the others and holds nothing else about them, so its text, by which it is cached,
//! changes only with its own code and with the signatures that it calls.

use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::symbols::Item;

/// How to divide a program.
#[derive(Clone, Copy, Debug)]
pub struct Splitting {
    /// The most bytes of Rust in a unit, unless one function has more.
    pub unit_size: usize,
    /// Each unit gets its own copy of the small functions that it calls, to inline them.
    pub copies_small_functions: bool,
}

/// The Rust for one item.
pub(super) struct Piece {
    pub item: Item,
    /// Starts with the function or static that others name.
    pub code: String,
    pub uses: Vec<Item>,
    pub sharing: Sharing,
}

pub(super) enum Sharing {
    /// One unit has it. Others have this in an `extern` block.
    Declared(String),
    /// The same, but small enough to inline.
    Small(String),
    /// Every unit that uses it has its own.
    Copied,
}

/// Where a piece goes. Pieces with the same place stay together, and those with the same file do if they fit.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place<'a> {
    pub file: &'a [u8],
    pub name: String,
}

type Placed<'a> = (Place<'a>, &'a Piece);

/// The pieces that a unit holds, and those of other units that it names.
#[derive(Default)]
struct Contents<'a> {
    own: Vec<&'a Piece>,
    copied: Vec<&'a Piece>,
    declared: Vec<(Item, &'a str)>,
}

impl Splitting {
    /// The items of each unit, as Rust.
    pub(super) fn units<'a>(&self, pieces: &'a [Piece], place: impl Fn(Item) -> Place<'a>) -> Vec<String> {
        let by_item: HashMap<Item, &Piece> = pieces.iter().map(|piece| (piece.item, piece)).collect();
        let has_home = |piece: &&Piece| !matches!(piece.sharing, Sharing::Copied);
        let mut placed: Vec<Placed> = pieces.iter().filter(has_home).map(|piece| (place(piece.item), piece)).collect();
        placed.sort_by(|(a, first), (b, second)| (a, &first.code).cmp(&(b, &second.code)));
        let units: Vec<Contents> = self.divide(&placed).into_iter().map(|own| self.contents(own, &by_item)).collect();
        let imported: HashSet<Item> = units.iter().flat_map(|unit| &unit.declared).map(|&(item, _)| item).collect();
        // Literals are always exported, or else each new use of one would change its unit.
        let is_exported = |item: Item| matches!(item, Item::Literal(_) | Item::Program) || imported.contains(&item);
        units.iter().map(|unit| unit.text(is_exported)).collect()
    }

    /// Cuts where a hash of the place is highest, until the parts fit. So no cut depends on sizes elsewhere.
    fn divide<'p, 'a>(&self, all: &'p [Placed<'a>]) -> Vec<&'p [Placed<'a>]> {
        let (mut pending, mut parts) = (vec![all], Vec::new());
        while let Some(part) = pending.pop() {
            let priority = |&index: &usize| match (&part[index - 1].0, &part[index].0) {
                (before, place) if before.file != place.file => (true, xxh3_64(place.file)),
                (_, place) => (false, xxh3_64(place.name.as_bytes())),
            };
            let size: usize = part.iter().map(|(_, piece)| piece.code.len()).sum();
            let cuts = (1..part.len()).filter(|&index| size > self.unit_size && part[index - 1].0 != part[index].0);
            match cuts.max_by_key(priority) {
                Some(cut) => pending.extend([&part[cut..], &part[..cut]]),
                None => parts.push(part),
            }
        }
        parts
    }

    fn contents<'a>(&self, own: &[Placed<'a>], by_item: &HashMap<Item, &'a Piece>) -> Contents<'a> {
        let mut unit = Contents { own: own.iter().map(|&(_, piece)| piece).collect(), ..Contents::default() };
        let mut seen: HashSet<Item> = unit.own.iter().map(|piece| piece.item).collect();
        let mut pending = unit.own.clone();
        while let Some(user) = pending.pop() {
            for used in user.uses.iter().filter(|&&item| seen.insert(item)).map(|item| by_item[item]) {
                match &used.sharing {
                    Sharing::Declared(declaration) => unit.declared.push((used.item, declaration)),
                    Sharing::Small(declaration) if !self.copies_small_functions => {
                        unit.declared.push((used.item, declaration));
                    }
                    Sharing::Small(_) | Sharing::Copied => {
                        unit.copied.push(used);
                        pending.push(used);
                    }
                }
            }
        }
        unit.copied.sort_by_key(|piece| &piece.code);
        unit.declared.sort_by_key(|&(_, declaration)| declaration);
        unit
    }
}

impl Contents<'_> {
    fn text(&self, is_exported: impl Fn(Item) -> bool) -> String {
        let mut text = String::from("unsafe extern \"Rust\" {\n");
        self.declared.iter().for_each(|(_, declaration)| text.extend(["  safe ", declaration, ";\n"]));
        text += "}\n\n";
        for piece in &self.own {
            text.extend([if is_exported(piece.item) { "#[unsafe(no_mangle)]\n" } else { "" }, &piece.code]);
        }
        text.extend(self.copied.iter().map(|piece| piece.code.as_str()));
        text
    }
}
