//! Wire forms as small values.
//!
//! One Rust type can have several: `Vec<i32>` may be `vector int`, `Vector Int` or `tuple int n`. Codecs nest as
//! TL types do, so `Vector (tuple int n)` is `Tagged(tags::VECTOR, Vector(Tuple(n, Plain)))`.

use std::collections::BTreeMap;

use crate::reader::make_some;
use crate::{DecodeError, EncodeError, EncodeErrorKind, Reader, Value, Writer, tags};

/// One way to put a `T` on the wire.
pub trait Codec<T>: Copy {
    /// Reads into `value`, which must be `T::default()`, or leaves an error in `reader`.
    /// Callers want [`Reader::read_with`].
    fn fill(self, reader: &mut Reader<'_>, value: &mut T);

    /// Writes `value`, or leaves an error in `writer`.
    fn write(self, writer: &mut Writer, value: &T);

    /// Decodes all of `bytes`.
    #[inline]
    fn decode(self, bytes: &[u8]) -> Result<T, DecodeError>
    where
        T: Default,
    {
        Reader::new(bytes).read_to_end(self)
    }

    #[inline]
    fn encode(self, value: &T) -> Result<Vec<u8>, EncodeError> {
        let mut writer = Writer::new();
        self.write(&mut writer, value);
        writer.finish()
    }

    /// Whether `write` can fail.
    #[doc(hidden)]
    const CAN_REFUSE: bool = true;

    #[doc(hidden)]
    #[inline]
    fn fill_field(self, reader: &mut Reader<'_>, name: &'static str, value: &mut T) {
        let failed_before = reader.failed();
        self.fill(reader, value);
        reader.end_field(name, failed_before);
    }

    #[doc(hidden)]
    fn fill_many(self, reader: &mut Reader<'_>, count: u32, values: &mut Vec<T>)
    where
        T: Default,
    {
        reader.elements(count, values, self);
    }

    #[doc(hidden)]
    fn write_many(self, writer: &mut Writer, values: &[T]) {
        writer.elements(values, self);
    }
}

/// The natural form of a [`Value`].
#[derive(Clone, Copy, Debug)]
pub struct Plain;

impl<T: Value> Codec<T> for Plain {
    const CAN_REFUSE: bool = T::CAN_REFUSE;

    #[inline]
    fn fill(self, reader: &mut Reader<'_>, value: &mut T) {
        value.fill(reader);
    }

    #[inline]
    fn write(self, writer: &mut Writer, value: &T) {
        value.write_to(writer);
    }

    #[inline]
    fn fill_field(self, reader: &mut Reader<'_>, name: &'static str, value: &mut T) {
        value.fill_field(reader, name);
    }

    #[inline]
    fn fill_many(self, reader: &mut Reader<'_>, count: u32, values: &mut Vec<T>) {
        T::fill_many(reader, count, values);
    }

    #[inline]
    fn write_many(self, writer: &mut Writer, values: &[T]) {
        T::write_many(writer, values);
    }
}

/// The boxed form of a type with one constructor: this tag, then the bare value.
#[derive(Clone, Copy, Debug)]
pub struct Tagged<C>(pub u32, pub C);

impl<T, C: Codec<T>> Codec<T> for Tagged<C> {
    const CAN_REFUSE: bool = C::CAN_REFUSE;

    #[inline]
    fn fill(self, reader: &mut Reader<'_>, value: &mut T) {
        reader.expect_tag(self.0);
        self.1.fill(reader, value);
    }

    #[inline]
    fn write(self, writer: &mut Writer, value: &T) {
        writer.nat(self.0);
        self.1.write(writer, value);
    }
}

/// A bare vector: a count, then the elements.
#[derive(Clone, Copy, Debug)]
pub struct Vector<C>(pub C);

impl<T: Default, C: Codec<T>> Codec<Vec<T>> for Vector<C> {
    #[inline]
    fn fill(self, reader: &mut Reader<'_>, values: &mut Vec<T>) {
        let count = reader.nat();
        self.0.fill_many(reader, count, values);
    }

    #[inline]
    fn write(self, writer: &mut Writer, values: &Vec<T>) {
        writer.count(values.len());
        self.0.write_many(writer, values);
    }
}

/// A bare tuple or a repetition: exactly this many elements, and no count.
#[derive(Clone, Copy, Debug)]
pub struct Tuple<C>(pub u32, pub C);

impl<T: Default, C: Codec<T>> Codec<Vec<T>> for Tuple<C> {
    fn fill(self, reader: &mut Reader<'_>, values: &mut Vec<T>) {
        self.1.fill_many(reader, self.0, values);
    }

    fn write(self, writer: &mut Writer, values: &Vec<T>) {
        if values.len() != self.0 as usize {
            writer.fail(EncodeErrorKind::WrongCount { expected: self.0, found: values.len() });
        }
        self.1.write_many(writer, values);
    }
}

/// `Maybe T`.
#[derive(Clone, Copy, Debug)]
pub struct Maybe<C>(pub C);

impl<T: Default, C: Codec<T>> Codec<Option<T>> for Maybe<C> {
    fn fill(self, reader: &mut Reader<'_>, value: &mut Option<T>) {
        RetaggedMaybe(tags::MAYBE_NONE, tags::MAYBE_SOME, self.0).fill(reader, value);
    }

    fn write(self, writer: &mut Writer, value: &Option<T>) {
        RetaggedMaybe(tags::MAYBE_NONE, tags::MAYBE_SOME, self.0).write(writer, value);
    }
}

/// `Maybe T` in a schema that gives it tags of its own: that of the empty case, then that of the full one.
#[derive(Clone, Copy, Debug)]
pub struct RetaggedMaybe<C>(pub u32, pub u32, pub C);

impl<T: Default, C: Codec<T>> Codec<Option<T>> for RetaggedMaybe<C> {
    #[inline]
    fn fill(self, reader: &mut Reader<'_>, value: &mut Option<T>) {
        if reader.either_tag("Maybe", self.0, self.1) {
            self.2.fill(reader, make_some(value));
        }
    }

    #[inline]
    fn write(self, writer: &mut Writer, value: &Option<T>) {
        match value {
            None => writer.nat(self.0),
            Some(value) => Tagged(self.1, self.2).write(writer, value),
        }
    }
}

/// `Bool` in a schema that gives it tags of its own: that of false, then that of true.
#[derive(Clone, Copy, Debug)]
pub struct RetaggedBool(pub u32, pub u32);

impl Codec<bool> for RetaggedBool {
    #[inline]
    fn fill(self, reader: &mut Reader<'_>, value: &mut bool) {
        *value = reader.either_tag("Bool", self.0, self.1);
    }

    #[inline]
    fn write(self, writer: &mut Writer, value: &bool) {
        writer.nat(if *value { self.1 } else { self.0 });
    }
}

/// A bare dictionary, from the codecs of its keys and values. Of equal keys, the last is kept.
#[derive(Clone, Copy, Debug)]
pub struct Dictionary<K, V>(pub K, pub V);

#[derive(Clone, Copy)]
struct Entry<K, V>(K, V);

impl<K, V, KC: Codec<K>, VC: Codec<V>> Codec<(K, V)> for Entry<KC, VC> {
    fn fill(self, reader: &mut Reader<'_>, (key, value): &mut (K, V)) {
        reader.field("key", key, self.0);
        reader.field("value", value, self.1);
    }

    fn write(self, writer: &mut Writer, (key, value): &(K, V)) {
        writer.field("key", key, self.0);
        writer.field("value", value, self.1);
    }
}

impl<K: Ord + Default, V: Default, KC: Codec<K>, VC: Codec<V>> Codec<BTreeMap<K, V>> for Dictionary<KC, VC> {
    fn fill(self, reader: &mut Reader<'_>, value: &mut BTreeMap<K, V>) {
        let mut entries = Vec::new();
        Vector(Entry(self.0, self.1)).fill(reader, &mut entries);
        *value = entries.into_iter().collect();
    }

    fn write(self, writer: &mut Writer, map: &BTreeMap<K, V>) {
        writer.count(map.len());
        for (key, value) in map {
            writer.field("key", key, self.0);
            writer.field("value", value, self.1);
        }
    }
}

/// A value kept in a `Box`. It adds nothing to the wire.
#[derive(Clone, Copy, Debug)]
pub struct Heap<C>(pub C);

impl<T, C: Codec<T>> Codec<Box<T>> for Heap<C> {
    #[inline]
    fn fill(self, reader: &mut Reader<'_>, value: &mut Box<T>) {
        self.0.fill(reader, value);
    }

    #[inline]
    fn write(self, writer: &mut Writer, value: &Box<T>) {
        self.0.write(writer, value);
    }
}

/// A value that may contain itself: counts one level against the reader's depth limit.
#[derive(Clone, Copy, Debug)]
pub struct Nested<C>(pub C);

impl<T, C: Codec<T>> Codec<T> for Nested<C> {
    #[inline]
    fn fill(self, reader: &mut Reader<'_>, value: &mut T) {
        if reader.enter() {
            self.0.fill(reader, value);
            reader.leave();
        }
    }

    #[inline]
    fn write(self, writer: &mut Writer, value: &T) {
        self.0.write(writer, value);
    }
}
