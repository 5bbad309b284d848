//! The names of things in the generated Rust. Naming a static is what makes it be written.
//!
//! No PHP text gets into the output but as an escaped literal, or with all but letters and digits left out.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use xxhash_rust::xxh3::xxh3_64;

use crate::infer::Program;
use crate::ir::*;
use crate::ownership::Slot;
use crate::select::{Held, Repr};
use crate::syntax::{FileId, Span};
use crate::world::{ConstantId, Origin, PropertyId};

/// Something that describes the program to the runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Item {
    Class(ClassKey),
    Function(BodyKey),
    Property(PropertyId),
    Constant(ConstantId),
    Entry(BodyKey),
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum StaticSlot {
    Value(Static),
    Variable(BodyKey, u32),
}

pub struct Symbols<'a> {
    program: &'a Program<'a>,
    /// By file; 0 for those that PHP would have in C.
    file_keys: Vec<u32>,
    named: RefCell<BTreeSet<Item>>,
    unwritten: RefCell<Vec<Item>>,
    /// The definitions of strings and arrays, by name.
    literals: RefCell<BTreeMap<String, String>>,
    static_slots: RefCell<BTreeMap<StaticSlot, usize>>,
}

fn identifier(name: &str) -> String {
    const LONGEST: usize = 60;
    name.chars()
        .take(LONGEST)
        .map(|character| if character.is_ascii_alphanumeric() { character } else { '_' })
        .collect()
}

pub fn bytes(text: &[u8]) -> String {
    format!("b\"{}\"", text.escape_ascii())
}

fn float(value: f64) -> String {
    if value.is_finite() { format!("({value:?}f64)") } else { format!("f64::from_bits({:#x})", value.to_bits()) }
}

impl<'a> Symbols<'a> {
    pub fn new(program: &'a Program<'a>) -> Symbols<'a> {
        let mut taken = BTreeSet::from([0]);
        let key = |(_, file): (FileId, &crate::world::File)| {
            let hash = xxh3_64(file.path.as_os_str().as_encoded_bytes()) as u32;
            let mut candidates = (0..).map(|attempt| hash.wrapping_add(attempt) >> 1);
            candidates
                .find(|&key| file.origin != Origin::Program || taken.insert(key))
                .filter(|_| file.origin == Origin::Program)
                .unwrap_or(0)
        };
        let file_keys = program.world.files().map(key).collect();
        Symbols {
            program,
            file_keys,
            named: RefCell::default(),
            unwritten: RefCell::default(),
            literals: RefCell::default(),
            static_slots: RefCell::default(),
        }
    }

    fn want(&self, item: Item) {
        if self.named.borrow_mut().insert(item) {
            self.unwritten.borrow_mut().push(item);
        }
    }

    pub(super) fn next_unwritten(&self) -> Option<Item> {
        self.unwritten.borrow_mut().pop()
    }

    pub(super) fn named(&self) -> Vec<Item> {
        self.named.borrow().iter().copied().collect()
    }

    pub(super) fn literal_definitions(&self) -> String {
        self.literals.borrow().values().map(String::as_str).collect()
    }

    pub(super) fn file_key(&self, file: FileId) -> u32 {
        self.file_keys[file.0 as usize]
    }

    /// An `At`.
    pub fn position(&self, span: Span) -> String {
        match self.file_key(span.file) {
            0 => "At::INTERNAL".to_owned(),
            key => format!(
                "At({:#x} + {})",
                u64::from(key) << 33 | u64::from(self.program.world[span.file].strict_types) << 32,
                span.line
            ),
        }
    }

    pub fn variable(&self, body: &Body, slot: Slot) -> Held {
        let Slot { var, repr, is_owned } = slot;
        let name = body.name_of(var).map_or("t".to_owned(), |name| format!("v_{}_", identifier(name)));
        let lent = if repr.is_counted() && !is_owned { "_lent" } else { "" };
        Held::new(
            if repr > Repr::Null { format!("{name}{}_{}{lent}", var.0, repr.word()) } else { "()".to_owned() },
            repr,
        )
    }

    fn class_word(&self, class: ClassKey) -> String {
        match class {
            ClassKey::Declared(id) => {
                format!("{}_{}", identifier(crate::syntax::shown(&self.program.world[id].name)), id.0)
            }
            ClassKey::Closure(id) => format!("closure_{}", id.0),
        }
    }

    /// The Rust function of a body.
    pub fn function(&self, key: BodyKey) -> String {
        let world = self.program.world;
        match key {
            BodyKey::File(id) => format!("file_{}", id.0),
            BodyKey::Function(id) => format!("php_{}_{}", identifier(&world.qualified_name(id)), id.0),
            BodyKey::Closure(id) => format!("closure_{}", id.0),
            BodyKey::Fork(id) => format!("fork_{}", id.0),
            BodyKey::Defaults(id) => format!("defaults_{}", self.class_word(ClassKey::Declared(id))),
            BodyKey::Initializer(Static::Constant(id)) => format!("constant_{}_{}", identifier(&world[id].name), id.0),
            BodyKey::Initializer(Static::Property(id)) => format!("static_{}_{}", identifier(&world[id].name), id.0),
            BodyKey::Initializer(Static::Parameter(id, position)) => format!("parameter_{}_{position}", id.0),
            BodyKey::Initializer(Static::ClosureParameter(id, position)) => {
                format!("closure_parameter_{}_{position}", id.0)
            }
            BodyKey::Initializer(Static::Global(id)) => format!("global_{}_{}", identifier(&world[id].name), id.0),
        }
    }

    /// The function through which the runtime calls a body.
    pub fn entry(&self, key: BodyKey) -> String {
        self.want(Item::Entry(key));
        format!("enter_{}", self.function(key))
    }

    /// The static `Function`.
    pub fn descriptor(&self, key: BodyKey) -> String {
        self.want(Item::Function(key));
        format!("FUNCTION_{}", self.function(key))
    }

    pub fn class(&self, class: ClassKey) -> String {
        self.want(Item::Class(class));
        format!("CLASS_{}", self.class_word(class))
    }

    pub fn class_index(&self, class: ClassKey) -> usize {
        match class {
            ClassKey::Declared(id) => id.0 as usize,
            ClassKey::Closure(id) => self.program.world.classes().len() + id.index(),
        }
    }

    pub fn property(&self, id: PropertyId) -> String {
        self.want(Item::Property(id));
        format!("PROPERTY_{}_{}", identifier(&self.program.world[id].name), id.0)
    }

    pub(super) fn constant(&self, id: ConstantId) -> String {
        self.want(Item::Constant(id));
        format!("CONSTANT_{}_{}", identifier(&self.program.world[id].name), id.0)
    }

    fn slot_number(&self, slot: StaticSlot) -> usize {
        let mut slots = self.static_slots.borrow_mut();
        let next = slots.len();
        *slots.entry(slot).or_insert(next)
    }

    pub fn static_slot(&self, value: Static) -> usize {
        self.slot_number(StaticSlot::Value(value))
    }

    pub fn static_variable(&self, body: BodyKey, index: u32) -> usize {
        self.slot_number(StaticSlot::Variable(body, index))
    }

    pub(super) fn static_slot_count(&self) -> usize {
        self.static_slots.borrow().len()
    }

    /// Defines a static, once, under a name made from its value.
    fn define(&self, prefix: &str, rust_type: &str, value: String) -> String {
        let name = format!("{prefix}_{:016x}", xxh3_64(value.as_bytes()));
        self.literals
            .borrow_mut()
            .entry(name.clone())
            .or_insert_with(|| format!("static {name}: {rust_type} = {value};\n"));
        name
    }

    /// A static `Literal`.
    pub(super) fn string(&self, text: &[u8]) -> String {
        let hint = identifier(&String::from_utf8_lossy(&text[..text.len().min(16)]));
        self.define(&format!("TEXT_{hint}"), "Literal", format!("php_literal!({})", bytes(text)))
    }

    /// An `Item` of a constant array.
    fn item(&self, literal: &Literal) -> String {
        match literal {
            Literal::Bool(value) => format!("Item::Bool({value})"),
            Literal::Int(value) => format!("Item::Int({value})"),
            Literal::Float(value) => format!("Item::Float({})", float(*value)),
            Literal::String(text) => format!("Item::Str({})", bytes(text)),
            Literal::Array(entries)
                if (0..).zip(entries.iter()).all(|(index, (key, _))| *key == Literal::Int(index)) =>
            {
                format!("Item::List(&[{}])", self.items(entries.iter().map(|(_, value)| value)))
            }
            Literal::Array(entries) => {
                format!("Item::Map(&[{}])", self.items(entries.iter().flat_map(|(key, value)| [key, value])))
            }
            Literal::Null | Literal::Undef | Literal::Class(_) => "Item::Null".to_owned(),
        }
    }

    fn items<'l>(&self, literals: impl Iterator<Item = &'l Literal> + Clone) -> String {
        // A static for each string would make large tables slow to compile.
        const FEW: usize = 64;
        let is_small = literals.clone().nth(FEW).is_none();
        let item = |literal: &Literal| match literal {
            Literal::String(text) if is_small && text.len() <= FEW => format!("Item::Literal(&{})", self.string(text)),
            _ => self.item(literal),
        };
        literals.map(item).collect::<Vec<_>>().join(", ")
    }

    /// The static `Site` of a literal key in a body.
    pub fn site(&self, body: BodyKey, key: &Literal) -> String {
        let prefix = format!("SITE_{:x}", xxh3_64(format!("{} {key:?}", self.function(body)).as_bytes()));
        self.define(&prefix, "Site", "Site::new()".to_owned())
    }

    /// The `&Arr` whose keys a record shares.
    pub fn template(&self, keys: &[Literal]) -> String {
        let value = format!("ConstantArray::new(Item::Keys(&[{}]))", self.items(keys.iter()));
        format!("&{}.get()", self.define("KEYS", "ConstantArray", value))
    }

    pub fn literal(&self, literal: &Literal) -> Held {
        match literal {
            Literal::Undef => Held::new("()", Repr::Undef),
            Literal::Null => Held::new("()", Repr::Null),
            Literal::Bool(value) => Held::new(value.to_string(), Repr::Bool),
            Literal::Int(value) => {
                Held::new(if *value < 0 { format!("({value}i64)") } else { format!("{value}i64") }, Repr::Int)
            }
            Literal::Float(value) => Held::new(float(*value), Repr::Float),
            Literal::String(text) => Held::new(self.string(text), Repr::Str),
            Literal::Class(id) => Held::new(format!("(&{})", self.class(ClassKey::Declared(*id))), Repr::Class),
            Literal::Array(entries) if entries.is_empty() => Held::new("Lent::new(Arr::new())", Repr::Arr),
            Literal::Array(_) => {
                let value = format!("ConstantArray::new({})", self.item(literal));
                Held::new(format!("{}.get()", self.define("ARRAY", "ConstantArray", value)), Repr::Arr)
            }
        }
    }
}
