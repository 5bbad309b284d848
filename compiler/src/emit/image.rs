//! Describes large constant arrays, from which the runtime's own code makes their images (`compiled/image.rs` there).

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use xxhash_rust::xxh3::xxh3_128;

use crate::ir::Literal;
use crate::world::{Origin, World};

/// A smaller array is built sooner than its pages would be read. In values; 64 bytes of a string count as one.
const SMALLEST_IMAGE: usize = 1024;

#[derive(Clone)]
pub struct Image {
    /// Of the symbol that the toolchain defines.
    pub name: String,
    pub description: Vec<u8>,
}

impl Image {
    /// `None` if the array is small.
    pub(super) fn of(array: &Literal) -> Option<Image> {
        (weight(array) >= SMALLEST_IMAGE).then(|| {
            let mut description = Vec::new();
            describe(array, &mut description);
            Image { name: format!("IMAGE_{:032x}", xxh3_128(&description)), description }
        })
    }

    /// An `Item` of a constant array.
    pub(super) fn item(&self) -> String {
        format!("Item::Image({{ unsafe extern \"C\" {{ static {0}: Image; }} &raw const {0} }})", self.name)
    }
}

fn weight(literal: &Literal) -> usize {
    match literal {
        Literal::String(text) => 1 + text.len() / 64,
        Literal::Array(entries) => entries.iter().map(|(_, value)| weight(value)).sum::<usize>() + 1,
        _ => 1,
    }
}

pub(super) fn is_list(entries: &[(Literal, Literal)]) -> bool {
    (0..).zip(entries).all(|(index, (key, _))| *key == Literal::Int(index))
}

fn describe(literal: &Literal, out: &mut Vec<u8>) {
    let (kind, mut number) = match literal {
        Literal::Bool(value) => (b'b', u64::from(*value)),
        Literal::Int(value) => (b'i', *value as u64),
        Literal::Float(value) => (b'f', value.to_bits()),
        Literal::String(text) => (b's', text.len() as u64),
        Literal::Array(entries) => (if is_list(entries) { b'l' } else { b'm' }, entries.len() as u64),
        Literal::Null | Literal::Undef | Literal::Class(_) => (b'n', 0),
    };
    out.push(kind);
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
    match literal {
        Literal::String(text) => out.extend_from_slice(text),
        Literal::Array(entries) => {
            let parts =
                entries.iter().flat_map(|(key, value)| (kind == b'm').then_some(key).into_iter().chain([value]));
            parts.for_each(|part| describe(part, out));
        }
        _ => {}
    }
}

/// The array for `Program::held_files`.
pub(super) fn held_files(world: &World) -> Literal {
    let text = |path: &Path| Literal::String(path.as_os_str().as_encoded_bytes().into());
    let is_on_disk = |file: &&crate::world::File| file.origin == Origin::Program && file.path.is_file();
    let compiled =
        world.files().map(|(_, file)| file).filter(is_on_disk).map(|file| (&*file.path, Literal::Bool(true)));
    let embedded = world.embedded.iter().map(|(path, contents)| (&**path, Literal::String(contents.clone())));
    let mut held: BTreeMap<&Path, Literal> = compiled.chain(embedded).collect();
    let mut folders: BTreeMap<&Path, BTreeSet<&Path>> = BTreeMap::new();
    for path in held.keys().flat_map(|&path| path.ancestors()) {
        if let (Some(folder), Some(name)) = (path.parent(), path.file_name()) {
            folders.entry(folder).or_default().insert(name.as_ref());
        }
    }
    let list = |names: BTreeSet<&Path>| (0..).map(Literal::Int).zip(names.into_iter().map(text)).collect();
    held.extend(folders.into_iter().map(|(folder, names)| (folder, Literal::Array(list(names)))));
    Literal::Array(held.into_iter().map(|(path, value)| (text(path), value)).collect())
}
