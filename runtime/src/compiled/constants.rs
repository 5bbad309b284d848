//! Array literals. A small one is built from its description when first used, and is then immortal.

use std::sync::OnceLock;

use super::Image;
use crate::{Arr, Key, Lent, Literal, Str, Value, lend};

pub enum Item {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(&'static [u8]),
    /// The very string that the code uses, so that as a key it is found by its address.
    Literal(&'static Literal),
    List(&'static [Item]),
    /// Keys and values in turn.
    Map(&'static [Item]),
    /// A template for [`Arr::record`].
    Keys(&'static [Item]),
    /// No other item has the same.
    Image(*const Image),
}

fn key(value: &Value) -> Key<'_> {
    Key::of(value).expect("keys are integers and strings")
}

impl Item {
    fn value(&self) -> Value {
        match *self {
            Item::Null => Value::NULL,
            Item::Bool(value) => value.into(),
            Item::Int(value) => value.into(),
            Item::Float(value) => value.into(),
            Item::Str(bytes) => Str::new(bytes).into(),
            Item::Literal(literal) => literal.to_str().into(),
            Item::List(items) => items.iter().map(Item::value).collect::<Arr>().into(),
            Item::Map(items) => {
                let mut map = Arr::hash_with_capacity(items.len() / 2);
                for [name, value] in items.as_chunks().0 {
                    map.insert(key(&name.value()), value.value());
                }
                map.into()
            }
            Item::Image(image) => unsafe { Image::array(image) },
            Item::Keys(items) => {
                let names: Vec<Value> = items.iter().map(Item::value).collect();
                Arr::template(&names.iter().map(key).collect::<Vec<_>>()).into()
            }
        }
    }
}

pub struct ConstantArray {
    description: Item,
    built: OnceLock<Lent<Arr>>,
}

// SAFETY: the array is immortal before it is shared, and an immortal array is never written.
unsafe impl Sync for ConstantArray {}

impl ConstantArray {
    pub const fn new(description: Item) -> ConstantArray {
        ConstantArray { description, built: OnceLock::new() }
    }

    #[inline(always)]
    pub fn get(&self) -> Lent<Arr> {
        unsafe { lend(self.built.get().unwrap_or_else(|| self.build())) }
    }

    #[cold]
    fn build(&self) -> &Lent<Arr> {
        self.built.get_or_init(|| {
            crate::alloc::lasting(|| {
                let array = self.description.value().into_arr().unwrap_or_default();
                array.make_immortal();
                Lent::new(array)
            })
        })
    }
}
