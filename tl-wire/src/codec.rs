//! Wire forms as small values.
//!
//! One Rust type can have several: `Vec<i32>` may be `vector int`, `Vector Int` or `tuple int n`. Codecs nest as
//! TL types do, so `Vector (tuple int n)` is `Tagged(tags::VECTOR, Vector(Tuple(n, Plain)))`.

use std::collections::BTreeMap;

use crate::{DecodeError, EncodeError, EncodeErrorKind, Reader, Value, Writer, tags};

/// One way to put a `T` on the wire.
pub trait Codec<T>: Copy {
    /// Reads a value, or leaves an error in `reader` and gives a placeholder. Callers want [`Reader::read_with`].
    fn read(self, reader: &mut Reader<'_>) -> T;

    /// Writes `value`, or leaves an error in `writer`.
    fn write(self, writer: &mut Writer, value: &T);

    /// Decodes all of `bytes`.
    #[inline]
    fn decode(self, bytes: &[u8]) -> Result<T, DecodeError> {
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
    fn read_field(self, reader: &mut Reader<'_>, name: &'static str) -> T {
        reader.within(name, |reader| self.read(reader))
    }

    #[doc(hidden)]
    fn read_many(self, reader: &mut Reader<'_>, count: u32) -> Vec<T> {
        reader.elements(count, self)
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
    fn read(self, reader: &mut Reader<'_>) -> T {
        T::read_from(reader)
    }

    #[inline]
    fn write(self, writer: &mut Writer, value: &T) {
        value.write_to(writer);
    }

    #[inline]
    fn read_field(self, reader: &mut Reader<'_>, name: &'static str) -> T {
        T::read_field(reader, name)
    }

    #[inline]
    fn read_many(self, reader: &mut Reader<'_>, count: u32) -> Vec<T> {
        T::read_many(reader, count)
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
    fn read(self, reader: &mut Reader<'_>) -> T {
        reader.expect_tag(self.0);
        self.1.read(reader)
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

impl<T, C: Codec<T>> Codec<Vec<T>> for Vector<C> {
    #[inline]
    fn read(self, reader: &mut Reader<'_>) -> Vec<T> {
        let count = reader.nat();
        self.0.read_many(reader, count)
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

impl<T, C: Codec<T>> Codec<Vec<T>> for Tuple<C> {
    fn read(self, reader: &mut Reader<'_>) -> Vec<T> {
        self.1.read_many(reader, self.0)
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

impl<T, C: Codec<T>> Codec<Option<T>> for Maybe<C> {
    fn read(self, reader: &mut Reader<'_>) -> Option<T> {
        RetaggedMaybe(tags::MAYBE_NONE, tags::MAYBE_SOME, self.0).read(reader)
    }

    fn write(self, writer: &mut Writer, value: &Option<T>) {
        RetaggedMaybe(tags::MAYBE_NONE, tags::MAYBE_SOME, self.0).write(writer, value);
    }
}

/// `Maybe T` in a schema that gives it tags of its own: that of the empty case, then that of the full one.
#[derive(Clone, Copy, Debug)]
pub struct RetaggedMaybe<C>(pub u32, pub u32, pub C);

impl<T, C: Codec<T>> Codec<Option<T>> for RetaggedMaybe<C> {
    #[inline]
    fn read(self, reader: &mut Reader<'_>) -> Option<T> {
        reader.either_tag("Maybe", self.0, self.1).then(|| self.2.read(reader))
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
    fn read(self, reader: &mut Reader<'_>) -> bool {
        reader.either_tag("Bool", self.0, self.1)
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
    fn read(self, reader: &mut Reader<'_>) -> (K, V) {
        (reader.field("key", self.0), reader.field("value", self.1))
    }

    fn write(self, writer: &mut Writer, (key, value): &(K, V)) {
        writer.field("key", key, self.0);
        writer.field("value", value, self.1);
    }
}

impl<K: Ord, V, KC: Codec<K>, VC: Codec<V>> Codec<BTreeMap<K, V>> for Dictionary<KC, VC> {
    fn read(self, reader: &mut Reader<'_>) -> BTreeMap<K, V> {
        Vector(Entry(self.0, self.1)).read(reader).into_iter().collect()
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
    fn read(self, reader: &mut Reader<'_>) -> Box<T> {
        // Allocating first lets the value be built in place.
        Box::write(Box::new_uninit(), self.0.read(reader))
    }

    #[inline]
    fn write(self, writer: &mut Writer, value: &Box<T>) {
        self.0.write(writer, value);
    }
}

/// A value that may contain itself: counts one level against the reader's depth limit.
#[derive(Clone, Copy, Debug)]
pub struct Nested<C>(pub C);

impl<T: Default, C: Codec<T>> Codec<T> for Nested<C> {
    #[inline]
    fn read(self, reader: &mut Reader<'_>) -> T {
        if !reader.enter() {
            return T::default();
        }
        let value = self.0.read(reader);
        reader.leave();
        value
    }

    #[inline]
    fn write(self, writer: &mut Writer, value: &T) {
        self.0.write(writer, value);
    }
}
