//! The names of things in the generated Rust. Naming a static is what makes it be written.
//!
//! No PHP text gets into the output but as an escaped literal, or with all but letters and digits left out.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use xxhash_rust::xxh3::xxh3_64;

use super::image::{Image, is_list};
use super::names::{Names, Numbering, identifier};
use super::units::{Piece, Place, Sharing};
use crate::infer::Program;
use crate::ir::*;
use crate::ownership::Slot;
use crate::select::{Held, Repr};
use crate::syntax::{FileId, Span, shown};
use crate::world::{ClassId, ConstantId, Origin, PropertyId};

/// A function or a static.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Item {
    Body(BodyKey),
    Class(ClassKey),
    Function(BodyKey),
    Property(PropertyId),
    Constant(ConstantId),
    Entry(BodyKey),
    /// By its position in [`Symbols::literals`].
    Literal(usize),
    Program,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum StaticSlot {
    Value(Static),
    Variable(BodyKey, u32),
}

pub struct Symbols<'a> {
    program: &'a Program<'a>,
    /// By file; 0 for those that PHP would have in C.
    file_keys: Vec<u32>,
    names: RefCell<Names<Item>>,
    /// What has been named since [`Symbols::take_uses`].
    uses: RefCell<Vec<Item>>,
    /// The definitions of strings and arrays, by name, until they are taken.
    literals: RefCell<IndexMap<String, Option<Piece>, foldhash::fast::RandomState>>,
    images: RefCell<BTreeMap<String, Image>>,
    static_slots: RefCell<BTreeMap<StaticSlot, usize>>,
    /// If the program is split. Otherwise classes and static slots are numbered in turn.
    stable: Option<StableNumbers>,
}

struct StableNumbers {
    classes: Numbering<ClassKey>,
    static_slots: Numbering<StaticSlot>,
}

/// A closure's name has its line, and that of each closure around it.
fn without_lines(name: &str) -> String {
    name.split('}').map(|part| part.trim_end_matches(|it: char| it.is_ascii_digit())).collect()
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
        let symbols = Symbols {
            program,
            file_keys,
            names: RefCell::default(),
            uses: RefCell::default(),
            literals: RefCell::default(),
            images: RefCell::default(),
            static_slots: RefCell::default(),
            stable: None,
        };
        // Closures and forks are told apart by their order in the source, which is not that in which they were found.
        let is_nameless = |key: &BodyKey| matches!(key, BodyKey::Closure(_) | BodyKey::Fork(_));
        let mut nameless: Vec<BodyKey> = program.bodies.keys().copied().filter(is_nameless).collect();
        nameless.sort_by_key(|key| program.bodies[key].body.span.start);
        nameless.into_iter().for_each(|key| drop(symbols.name(Item::Body(key))));
        symbols
    }

    /// For a program that is split into units.
    pub(super) fn split(self) -> Symbols<'a> {
        let (program, world) = (self.program, self.program.world);
        let closures = (0..program.lowering.closure_count() as u32).map(|id| ClassKey::Closure(ClosureId(id)));
        let classes = world.classes().map(|(id, _)| ClassKey::Declared(id)).chain(closures);
        let properties = world.properties().filter(|(_, property)| property.modifiers.is_static);
        let mut slots: BTreeSet<_> = properties.map(|(id, _)| StaticSlot::Value(Static::Property(id))).collect();
        for (&key, analysis) in &program.bodies {
            if let BodyKey::Initializer(value @ (Static::Constant(_) | Static::Global(_))) = key {
                slots.insert(StaticSlot::Value(value));
            }
            for instruction in analysis.body.blocks.iter().flat_map(|block| &block.instructions) {
                match instruction.op {
                    Op::StaticVariable(index) => slots.insert(StaticSlot::Variable(key, index)),
                    Op::Lazy(value) => slots.insert(StaticSlot::Value(value)),
                    _ => false,
                };
            }
        }
        let slot_name = |slot: StaticSlot| match slot {
            StaticSlot::Value(value) => self.name(Item::Body(BodyKey::Initializer(value))),
            StaticSlot::Variable(key, index) => format!("{} {index}", self.name(Item::Body(key))),
        };
        let stable = StableNumbers {
            classes: Numbering::new(classes.map(|class| (class, self.name(Item::Class(class))))),
            static_slots: Numbering::new(slots.into_iter().map(|slot| (slot, slot_name(slot)))),
        };
        Symbols { stable: Some(stable), ..self }
    }

    /// The name, for code that will use it.
    fn used(&self, item: Item) -> String {
        self.uses.borrow_mut().push(item);
        self.name(item)
    }

    pub(super) fn take_uses(&self) -> Vec<Item> {
        let mut uses = self.uses.take();
        uses.sort_unstable();
        uses.dedup();
        uses
    }

    pub(super) fn take_images(&self) -> Vec<Image> {
        self.images.take().into_values().collect()
    }

    pub(super) fn take_literal(&self, index: usize) -> Piece {
        self.literals.borrow_mut()[index].take().expect("a literal is written once")
    }

    pub(super) fn name(&self, item: Item) -> String {
        if let Some(name) = self.names.borrow().get(&item) {
            return name;
        }
        let world = self.program.world;
        let member = |class: ClassId, name: &str| identifier(&format!("{}_{name}", shown(&world[class].name)));
        let stem = match item {
            Item::Body(key) => self.stem(key),
            Item::Class(ClassKey::Declared(id)) if world[id].syntax.is_anonymous => {
                format!("CLASS_in_{}", self.file_word(world[id].file()))
            }
            Item::Class(ClassKey::Declared(id)) => format!("CLASS_{}", identifier(&world[id].name)),
            Item::Class(ClassKey::Closure(id)) => format!("CLASS_{}", self.name(Item::Body(BodyKey::Closure(id)))),
            Item::Property(id) => format!("PROPERTY_{}", member(world[id].class, &world[id].name)),
            Item::Constant(id) => format!("CONSTANT_{}", member(world[id].class, &world[id].name)),
            Item::Function(key) => return format!("FUNCTION_{}", self.name(Item::Body(key))),
            Item::Entry(key) => return format!("enter_{}", self.name(Item::Body(key))),
            Item::Literal(index) => return self.literals.borrow().get_index(index).expect("it is defined").0.clone(),
            Item::Program => return "PROGRAM".to_owned(),
        };
        self.names.borrow_mut().give(item, stem)
    }

    fn file_word(&self, file: FileId) -> String {
        let path = &self.program.world[file].path;
        let stem = identifier(&path.file_stem().unwrap_or_default().to_string_lossy());
        format!("{stem}_{:x}", self.file_key(file))
    }

    fn stem(&self, key: BodyKey) -> String {
        let world = self.program.world;
        match key {
            BodyKey::File(id) => format!("file_{}", self.file_word(id)),
            BodyKey::Function(id) | BodyKey::Variant(id, _) => format!("php_{}", identifier(&world.qualified_name(id))),
            BodyKey::Closure(id) => {
                format!("closure_{}", identifier(&without_lines(&self.program.lowering.closure(id).syntax.name)))
            }
            BodyKey::Fork(_) => format!("fork_{}", self.file_word(self.program.bodies[&key].body.span.file)),
            BodyKey::Defaults(id) => format!("defaults_{}", self.name(Item::Class(ClassKey::Declared(id)))),
            BodyKey::Initializer(Static::Constant(id)) => format!("initial_{}", self.name(Item::Constant(id))),
            BodyKey::Initializer(Static::Property(id)) => format!("initial_{}", self.name(Item::Property(id))),
            BodyKey::Initializer(Static::Parameter(id, position)) => {
                format!("parameter_{position}_of_{}", self.name(Item::Body(BodyKey::Function(id))))
            }
            BodyKey::Initializer(Static::ClosureParameter(id, position)) => {
                format!("parameter_{position}_of_{}", self.name(Item::Body(BodyKey::Closure(id))))
            }
            BodyKey::Initializer(Static::Global(id)) => format!("global_{}", identifier(&world[id].name)),
        }
    }

    /// What belongs to a class goes with the class's file, and to a body with the body. Literals come first of all.
    pub(super) fn place(&self, item: Item) -> Place<'a> {
        let (program, world) = (self.program, self.program.world);
        let file_of = |key: BodyKey| match (key, program.lowering.syntax(key)) {
            (BodyKey::Function(id), _) if let Some(class) = world[id].class => world[class].file(),
            (_, Some(function)) => function.id.file,
            (_, None) => program.bodies[&key].body.span.file,
        };
        let (file, leader) = match item {
            Item::Body(key) | Item::Function(key) | Item::Entry(key) => (file_of(key), Item::Body(key)),
            Item::Class(ClassKey::Closure(id)) => return self.place(Item::Body(BodyKey::Closure(id))),
            Item::Class(ClassKey::Declared(id)) => (world[id].file(), item),
            Item::Property(id) => (world[world[id].class].file(), item),
            Item::Constant(id) => (world[world[id].class].file(), item),
            Item::Literal(_) | Item::Program => return Place { file: b"", name: self.name(item) },
        };
        Place { file: world[file].path.as_os_str().as_encoded_bytes(), name: self.name(leader) }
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

    /// The Rust function of a body.
    pub fn function(&self, key: BodyKey) -> String {
        self.used(Item::Body(key))
    }

    /// The function through which the runtime calls a body.
    pub fn entry(&self, key: BodyKey) -> String {
        self.used(Item::Entry(key))
    }

    /// The static `Function`.
    pub fn descriptor(&self, key: BodyKey) -> String {
        let key = key.general();
        self.used(Item::Function(key))
    }

    pub fn class(&self, class: ClassKey) -> String {
        self.used(Item::Class(class))
    }

    pub fn class_index(&self, class: ClassKey) -> usize {
        match (&self.stable, class) {
            (Some(stable), _) => stable.classes.number(&class),
            (None, ClassKey::Declared(id)) => id.0 as usize,
            (None, ClassKey::Closure(id)) => self.program.world.classes().len() + id.index(),
        }
    }

    pub(super) fn class_count(&self) -> usize {
        let in_turn = self.program.world.classes().len() + self.program.lowering.closure_count();
        self.stable.as_ref().map_or(in_turn, |stable| stable.classes.limit)
    }

    pub fn property(&self, id: PropertyId) -> String {
        self.used(Item::Property(id))
    }

    pub(super) fn constant(&self, id: ConstantId) -> String {
        self.used(Item::Constant(id))
    }

    fn slot_number(&self, slot: StaticSlot) -> usize {
        if let Some(stable) = &self.stable {
            return stable.static_slots.number(&slot);
        }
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
        self.stable.as_ref().map_or(self.static_slots.borrow().len(), |stable| stable.static_slots.limit)
    }

    /// Defines a static, once, under a name made from its value. Unless it `is_shared`, each unit has its own.
    fn define(&self, prefix: &str, rust_type: &str, is_shared: bool, value: impl FnOnce() -> String) -> String {
        let outer = self.uses.borrow().len();
        let value = value();
        let uses = self.uses.borrow_mut().split_off(outer);
        let name = format!("{prefix}_{:016x}", xxh3_64(value.as_bytes()));
        self.add_literal(name, |item, name| {
            let declaration = format!("static {name}: {rust_type}");
            let code = format!("{declaration} = {value};\n");
            Piece {
                item,
                code,
                uses,
                sharing: if is_shared { Sharing::Declared(declaration) } else { Sharing::Copied },
            }
        })
    }

    fn add_literal(&self, name: String, piece: impl FnOnce(Item, &str) -> Piece) -> String {
        let mut literals = self.literals.borrow_mut();
        let index = literals.get_index_of(&name).unwrap_or_else(|| {
            let index = literals.len();
            literals.insert(name.clone(), Some(piece(Item::Literal(index), &name)));
            index
        });
        self.uses.borrow_mut().push(Item::Literal(index));
        name
    }

    /// The call of `function` again, on a new stack. `parameters` are its own, and `arguments` their names.
    pub(super) fn on_new_stack(&self, function: &str, parameters: &str, arguments: &str, result: &str) -> String {
        let call = |callee: &str| format!("on_new_stack(cx, caller, move || {callee}({arguments}))");
        if self.stable.is_none() {
            return call(function);
        }
        // A closure for each function would be a tenth of the work of compiling a large program.
        let signature = format!("(callee: fn({parameters}) -> {result}, {parameters}) -> {result}");
        let helper = self.add_literal(format!("deeper_{:016x}", xxh3_64(signature.as_bytes())), |item, name| {
            let code = format!("#[cold]\n#[inline(never)]\nfn {name}{signature} {{ {} }}\n", call("callee"));
            Piece { item, code, uses: Vec::new(), sharing: Sharing::Declared(format!("fn {name}{signature}")) }
        });
        format!("{{ std::hint::cold_path(); {helper}({function}, {arguments}) }}")
    }

    /// A static `Literal`. Its bytes are shared, since a key is found sooner by its address.
    pub(super) fn string(&self, text: &[u8]) -> String {
        let hint = identifier(&String::from_utf8_lossy(&text[..text.len().min(16)]));
        self.define(&format!("TEXT_{hint}"), "Literal", false, || {
            if self.stable.is_none() {
                return format!("php_literal!({})", bytes(text));
            }
            let block = || format!("LiteralBlock::new({})", bytes(text));
            format!("Literal::new(&{})", self.define("BYTES", &format!("LiteralBlock<{}>", text.len()), true, block))
        })
    }

    /// An `Item` of a constant array.
    fn item(&self, literal: &Literal) -> String {
        match literal {
            Literal::Bool(value) => format!("Item::Bool({value})"),
            Literal::Int(value) => format!("Item::Int({value})"),
            Literal::Float(value) => format!("Item::Float({})", float(*value)),
            Literal::String(text) => format!("Item::Str({})", bytes(text)),
            Literal::Array(entries) if is_list(entries) => {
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
        self.define(&prefix, "Site", false, || "Site::new()".to_owned())
    }

    /// The `&Arr` whose keys a record shares.
    pub fn template(&self, keys: &[Literal]) -> String {
        let value = || format!("ConstantArray::new(Item::Keys(&[{}]))", self.items(keys.iter()));
        format!("&{}.get()", self.define("KEYS", "ConstantArray", true, value))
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
                let image = Image::of(literal);
                let value = || {
                    format!("ConstantArray::new({})", image.as_ref().map_or_else(|| self.item(literal), Image::item))
                };
                let name = self.define("ARRAY", "ConstantArray", true, value);
                self.images.borrow_mut().extend(image.map(|image| (image.name.clone(), image)));
                Held::new(format!("{name}.get()"), Repr::Arr)
            }
        }
    }
}
