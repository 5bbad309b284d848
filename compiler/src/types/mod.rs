//! What inference knows about a value. Every type is sound: it holds every value that can occur.

mod cells;
mod classes;
mod fields;
mod range;
mod schemes;

use std::collections::BTreeSet;
use std::rc::Rc;

pub use cells::Cell;
pub use classes::Classes;
pub use fields::Fields;
pub use range::Range;
use schemes::Schemes;

use crate::ir::{ClassKey, Literal};
use crate::syntax::Bytes;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Tags: u16 {
        /// An unset variable, an omitted argument or an uninitialised property.
        const UNDEF = 1;
        const NULL = 1 << 1;
        const FALSE = 1 << 2;
        const TRUE = 1 << 3;
        const INT = 1 << 4;
        const FLOAT = 1 << 5;
        const STRING = 1 << 6;
        const ARRAY = 1 << 7;
        const OBJECT = 1 << 8;
        const RESOURCE = 1 << 9;
        /// A PHP reference.
        const REF = 1 << 10;
        /// A class itself, as in `static::`.
        const CLASS = 1 << 11;

        const BOOL = Self::FALSE.bits() | Self::TRUE.bits();
        const NUMBER = Self::INT.bits() | Self::FLOAT.bits();
        /// What arithmetic takes without a warning.
        const NUMERIC = Self::NULL.bits() | Self::BOOL.bits() | Self::NUMBER.bits();
        const UNCOUNTED = Self::NUMERIC.bits() | Self::UNDEF.bits() | Self::CLASS.bits();
        const SCALAR = Self::NUMERIC.bits() | Self::STRING.bits();
        const KEY = Self::INT.bits() | Self::STRING.bits();
        const MIXED = Self::SCALAR.bits() | Self::ARRAY.bits() | Self::OBJECT.bits() | Self::RESOURCE.bits();
    }
}

/// Arrays nested deeper than this have unknown contents, which keeps recursive data finite.
const ARRAY_DEPTH: usize = 4;
const TEXT_LIMIT: usize = 4;

/// A detail is at its default whenever its tag is absent, so equal sets of values compare equal.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Type {
    pub tags: Tags,
    /// The tags that occur without an overflow, a missing element, or a write or a call that could mean anything.
    /// This only picks the faster path.
    pub likely: Tags,
    pub range: Range,
    /// Its integers are, or come from, the keys of a list. This too only picks the faster path.
    pub counts_up: bool,
    /// Of objects, and of `Tags::CLASS`.
    pub classes: Classes,
    /// The few strings that it can be, sorted; `None` for any. They say what a callable or a class name can mean.
    texts: Option<Rc<[Bytes]>>,
    schemes: Schemes,
    /// `None` when the contents of an array are unknown.
    contents: Option<Rc<Contents>>,
    /// The references that it can be; `None` for only those that are not followed.
    cells: Option<Rc<cells::Cells>>,
}

#[derive(PartialEq, Eq, Debug)]
struct Contents {
    key: Type,
    value: Type,
    fields: Option<Fields>,
}

impl Type {
    /// No value: the code is not reached.
    pub const NEVER: Type = Type::of(Tags::empty());
    pub const UNDEF: Type = Type::of(Tags::UNDEF);
    pub const NULL: Type = Type::of(Tags::NULL);
    pub const BOOL: Type = Type::of(Tags::BOOL);
    pub const INT: Type = Type::of(Tags::INT);
    pub const FLOAT: Type = Type::of(Tags::FLOAT);
    pub const STRING: Type = Type::of(Tags::STRING);
    pub const ARRAY: Type = Type::of(Tags::ARRAY);
    pub const OBJECT: Type = Type::of(Tags::OBJECT);
    pub const REF: Type = Type::of(Tags::REF);
    pub const MIXED: Type = Type::of(Tags::MIXED);

    /// Every value with one of these tags.
    pub const fn of(tags: Tags) -> Type {
        Type {
            tags,
            likely: tags,
            range: if tags.contains(Tags::INT) { Range::FULL } else { Range::EMPTY },
            counts_up: false,
            classes: if tags.intersects(Tags::OBJECT.union(Tags::CLASS)) { Classes::Any } else { Classes::None },
            texts: None,
            schemes: if tags.contains(Tags::STRING) { Schemes::ANY } else { Schemes::NONE },
            contents: None,
            cells: None,
        }
    }

    pub fn int(range: Range) -> Type {
        if range.is_empty() { Type::NEVER } else { Type { range, ..Type::INT } }
    }

    /// The keys of a list.
    pub fn index(range: Range) -> Type {
        Type { counts_up: true, ..Type::int(range) }
    }

    pub fn boolean(value: Option<bool>) -> Type {
        Type::of(value.map_or(Tags::BOOL, |value| if value { Tags::TRUE } else { Tags::FALSE }))
    }

    pub fn object(classes: Classes) -> Type {
        Type::OBJECT.with_classes(classes)
    }

    pub fn class(classes: Classes) -> Type {
        Type::of(Tags::CLASS).with_classes(classes)
    }

    pub fn instance(class: ClassKey) -> Type {
        Type::object([class].into_iter().collect())
    }

    pub fn array(key: Type, value: Type) -> Type {
        // Ranges and texts of keys are seldom of use, and would make loops settle slowly.
        let key = Type { range: key.range, counts_up: key.counts_up, ..Type::of(key.tags & Tags::KEY) };
        let contents = Contents { key, value: value.limited(ARRAY_DEPTH - 1), fields: None };
        Type { contents: Some(Rc::new(contents)), ..Type::ARRAY }
    }

    pub fn list(value: Type) -> Type {
        Type::array(if value.is_never() { Type::NEVER } else { Type::index(Range::SIZE) }, value)
    }

    pub fn literal(literal: &Literal) -> Type {
        match literal {
            Literal::Undef => Type::UNDEF,
            Literal::Null => Type::NULL,
            Literal::Bool(value) => Type::boolean(Some(*value)),
            Literal::Int(value) => Type::int(Range::exactly(*value)),
            Literal::Float(_) => Type::FLOAT,
            Literal::String(text) => {
                Type { texts: Some([text.clone()].into()), schemes: Schemes::of(text), ..Type::STRING }
            }
            Literal::Class(class) => Type::class([ClassKey::Declared(*class)].into_iter().collect()),
            Literal::Array(items) => Type::record(
                items.iter().map(|(key, _)| Type::literal(key)).collect(),
                items.iter().map(|(key, value)| (key.clone(), Type::literal(value))).collect(),
            ),
        }
    }

    pub fn is_never(&self) -> bool {
        self.tags.is_empty()
    }

    /// Whether every value has one of these tags.
    pub fn is(&self, tags: Tags) -> bool {
        tags.contains(self.tags)
    }

    pub fn may_be(&self, tags: Tags) -> bool {
        self.tags.intersects(tags)
    }

    /// Whether a value with one of these tags may be this one or lie anywhere inside it, not looking into objects.
    pub fn may_hold(&self, tags: Tags) -> bool {
        self.may_be(tags | Tags::REF)
            || self.may_be(Tags::ARRAY) && self.contents.as_ref().is_none_or(|contents| contents.value.may_hold(tags))
    }

    /// The strings among these values, if they are known.
    pub fn texts(&self) -> Option<&[Bytes]> {
        if self.may_be(Tags::STRING) { self.texts.as_deref() } else { Some(&[]) }
    }

    /// The keys of the arrays among these values.
    pub fn key(&self) -> Type {
        match &self.contents {
            Some(contents) => contents.key.clone(),
            None if self.may_be(Tags::ARRAY) => Type::of(Tags::KEY),
            None => Type::NEVER,
        }
    }

    /// What reading an existing element of the arrays among these values gives.
    pub fn element(&self) -> Type {
        match &self.contents {
            Some(contents) => contents.value.read(),
            None => self.element_slot().read(),
        }
    }

    /// Like [`Type::element`], but a reference stays one, as it does when elements are copied or written.
    pub fn element_slot(&self) -> Type {
        match &self.contents {
            Some(contents) => contents.value.clone(),
            None if self.likely.contains(Tags::ARRAY) => Type::of(Tags::MIXED | Tags::REF),
            None if self.may_be(Tags::ARRAY) => Type::of(Tags::MIXED | Tags::REF).rarely(),
            None => Type::NEVER,
        }
    }

    /// What reading a slot of this type gives, without following its references.
    pub fn read(&self) -> Type {
        if self.likely.contains(Tags::REF) {
            Type::MIXED
        } else if self.may_be(Tags::REF) {
            self.without(Tags::REF | Tags::UNDEF).or_rarely(Tags::MIXED)
        } else if self.may_be(Tags::UNDEF) {
            self.without(Tags::UNDEF).or_rarely(Tags::NULL)
        } else {
            self.clone()
        }
    }

    pub fn only(&self, tags: Tags) -> Type {
        let tags = self.tags & tags;
        let has = |tag: Tags| tags.intersects(tag);
        Type {
            tags,
            likely: self.likely & tags,
            range: if has(Tags::INT) { self.range } else { Range::EMPTY },
            counts_up: self.counts_up && has(Tags::INT),
            classes: if has(Tags::OBJECT | Tags::CLASS) { self.classes.clone() } else { Classes::None },
            texts: self.texts.clone().filter(|_| has(Tags::STRING)),
            schemes: if has(Tags::STRING) { self.schemes } else { Schemes::NONE },
            contents: self.contents.clone().filter(|_| has(Tags::ARRAY)),
            cells: self.cells.clone().filter(|_| has(Tags::REF)),
        }
    }

    pub fn without(&self, tags: Tags) -> Type {
        self.only(!tags)
    }

    pub fn with_range(&self, range: Range) -> Type {
        let range = self.range.meet(range);
        if range.is_empty() { self.without(Tags::INT) } else { Type { range, ..self.clone() } }
    }

    pub fn with_classes(&self, classes: Classes) -> Type {
        match self.classes.meet(&classes) {
            Classes::None => self.without(Tags::OBJECT | Tags::CLASS),
            classes => Type { classes, ..self.clone() },
        }
    }

    /// Without the range of its integers.
    pub fn widely(&self) -> Type {
        if self.may_be(Tags::INT) { Type { range: Range::FULL, ..self.clone() } } else { self.clone() }
    }

    /// Every value with one of its tags, as likely as here.
    pub fn any_of_its_tags(&self) -> Type {
        Type { likely: self.likely, ..Type::of(self.tags) }
    }

    pub fn surely(self) -> Type {
        Type { likely: self.tags, ..self }
    }

    pub fn rarely(self) -> Type {
        Type { likely: Tags::empty(), ..self }
    }

    /// These values or any other, which is likely only if `is_likely`.
    pub fn or_anything(&self, is_likely: bool) -> Type {
        if is_likely { Type::MIXED } else { self.or_rarely(Tags::MIXED) }
    }

    /// All its tags if none is likely.
    pub fn likeliest(&self) -> Tags {
        if self.likely.is_empty() { self.tags } else { self.likely }
    }

    pub fn or_rarely(&self, tags: Tags) -> Type {
        self.join(&Type::of(tags).rarely())
    }

    pub fn join(&self, other: &Type) -> Type {
        self.merge(other, Range::join)
    }

    /// A join that reaches a fixed point in few steps.
    pub fn widen(&self, next: &Type) -> Type {
        self.merge(next, Range::widen)
    }

    fn merge(&self, other: &Type, ranges: fn(Range, Range) -> Range) -> Type {
        let texts = match (self.texts(), other.texts()) {
            (Some(left), Some(right)) if right.iter().all(|text| left.contains(text)) => self.texts.clone(),
            (Some(left), Some(right)) => {
                let all: BTreeSet<&Bytes> = left.iter().chain(right).collect();
                (all.len() <= TEXT_LIMIT).then(|| all.into_iter().cloned().collect())
            }
            _ => None,
        };
        let contents = match (&self.contents, &other.contents) {
            (Some(left), Some(right)) if left == right => Some(left.clone()),
            (Some(left), Some(right)) => Some(Rc::new(Contents {
                key: left.key.merge(&right.key, ranges),
                value: left.value.merge(&right.value, ranges),
                fields: Fields::merged(left, right, ranges),
            })),
            // Arrays that rarely occur make any element possible, but none likely.
            (Some(known), None) | (None, Some(known))
                if self.has_rare_unknown_arrays() || other.has_rare_unknown_arrays() =>
            {
                let (key, value) = (known.key.or_rarely(Tags::KEY), known.value.or_rarely(Tags::MIXED | Tags::REF));
                let is_same = known.fields.is_none() && key == known.key && value == known.value;
                Some(if is_same { known.clone() } else { Rc::new(Contents { key, value, fields: None }) })
            }
            _ if self.may_be(Tags::ARRAY) && other.may_be(Tags::ARRAY) => None,
            (left, right) => left.clone().or_else(|| right.clone()),
        };
        Type {
            tags: self.tags | other.tags,
            likely: self.likely | other.likely,
            range: if other.range.is_empty() { self.range } else { ranges(self.range, other.range) },
            counts_up: self.counts_up | other.counts_up,
            classes: self.classes.join(&other.classes),
            texts,
            schemes: Schemes(self.schemes.0 | other.schemes.0),
            contents,
            cells: self.joined_cells(other),
        }
    }

    fn has_rare_unknown_arrays(&self) -> bool {
        self.contents.is_none() && self.may_be(Tags::ARRAY) && !self.likely.contains(Tags::ARRAY)
    }

    fn limited(self, depth: usize) -> Type {
        let contents = match &self.contents {
            Some(_) if depth == 0 => None,
            Some(inner) if inner.value.may_be(Tags::ARRAY) => Some(Rc::new(Contents {
                key: inner.key.clone(),
                value: inner.value.clone().limited(depth - 1),
                fields: inner.fields.as_ref().map(|fields| fields.limited(depth - 1)),
            })),
            _ => return self,
        };
        Type { contents, ..self }
    }

    /// The values that a condition takes as true, or as false.
    pub fn when(&self, truth: bool) -> Type {
        if truth {
            let kept = self.without(Tags::UNDEF | Tags::NULL | Tags::FALSE);
            if kept.range.low == 0 { kept.with_range(Range::new(1, i64::MAX)) } else { kept }
        } else {
            // The objects that can be false are for the caller to add: see `numeric_objects`.
            self.without(Tags::TRUE | Tags::OBJECT | Tags::RESOURCE).with_range(Range::exactly(0))
        }
    }
}

impl Default for Type {
    fn default() -> Type {
        Type::NEVER
    }
}

impl FromIterator<Type> for Type {
    fn from_iter<I: IntoIterator<Item = Type>>(types: I) -> Type {
        types.into_iter().fold(Type::NEVER, |joined, next| joined.join(&next))
    }
}
