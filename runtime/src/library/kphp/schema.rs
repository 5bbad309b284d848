//! What the compiler has read in a class's PHPDoc, for the codecs that work on objects.

use std::fmt::Display;

use crate::{Arr, Class, Context, Obj, Property, Str, Throw, Value, instantiate, store_property};

/// The declared type of a field.
pub enum Type {
    Any,
    Null,
    False,
    Bool,
    Int,
    Float,
    Str,
    Array(&'static Type),
    Tuple(&'static [Type]),
    Class(&'static Class),
    /// Its members are no unions.
    Union(&'static [Type]),
}

pub struct Field {
    pub property: &'static Property,
    pub holds: Type,
}

pub struct Schema {
    /// For a class that is `@kphp-serializable`.
    pub packed: Option<&'static [PackedField]>,
    /// Those for one encoder come before the general one.
    pub json: &'static [JsonLayout],
    /// Inference has allowed for objects that `instance_deserialize` makes. No others may be made.
    pub is_unpacked: bool,
    /// The same, for `JsonEncoder::decode`.
    pub is_decoded: bool,
}

pub struct PackedField {
    pub field: Field,
    pub tag: u8,
    pub is_float32: bool,
}

pub struct JsonLayout {
    pub encoder: Option<&'static str>,
    /// The class stands for its only field.
    pub is_flat: bool,
    pub fields: &'static [JsonField],
}

/// Where a setting is `None`, the encoder's constant decides.
pub struct JsonField {
    pub field: Field,
    /// Under the rename policies `none`, `snake_case` and `camelCase`.
    pub keys: [&'static Str; 3],
    pub is_encoded: Option<bool>,
    pub is_decoded: Option<bool>,
    pub skips_default: Option<bool>,
    pub precision: Option<i64>,
    pub is_required: bool,
    pub is_raw: bool,
    pub is_map: bool,
}

impl Type {
    pub(super) fn members(&self) -> &[Type] {
        if let Type::Union(members) = self { members } else { std::slice::from_ref(self) }
    }

    /// The member that takes this value, not looking inside it. A float takes an int, and a class null.
    #[inline]
    pub(super) fn member_for(&self, value: &Value) -> Option<&Type> {
        let is_exact = |member: &&Type| match member {
            Type::Any => true,
            Type::Null => value.is_null(),
            Type::False => value.is_false(),
            Type::Bool => value.is_bool(),
            Type::Int => value.is_int(),
            Type::Float => value.is_float(),
            Type::Str => value.is_str(),
            Type::Array(_) | Type::Tuple(_) => value.is_arr(),
            Type::Class(class) => value.is_null() || value.as_obj().is_some_and(|it| it.class().is_a(class)),
            Type::Union(_) => false,
        };
        let widens = |member: &&Type| matches!(member, Type::Float) && value.is_int();
        self.members().iter().find(is_exact).or_else(|| self.members().iter().find(widens))
    }

    /// A scalar as a field of this type holds it.
    #[inline]
    pub(super) fn scalar(&self, value: Value) -> Option<Value> {
        Some(match (self.member_for(&value)?, value.as_int()) {
            (Type::Float, Some(number)) => Value::float(number as f64),
            _ => value,
        })
    }

    /// The type of an array's element, by its position.
    pub(super) fn element(&self, position: usize) -> &Type {
        match self {
            Type::Array(element) => element,
            Type::Tuple(elements) => elements.get(position).unwrap_or(&Type::Any),
            _ => &Type::Any,
        }
    }

    /// What a field holds in KPHP before it is assigned.
    fn zero(&self) -> Value {
        match self {
            _ if self.member_for(&Value::NULL).is_some() => Value::NULL,
            _ if self.member_for(&Value::FALSE).is_some() => Value::FALSE,
            Type::Int => Value::int(0),
            Type::Float => Value::float(0.0),
            Type::Str => Str::from("").into(),
            Type::Array(_) => Arr::new().into(),
            Type::Tuple(elements) => elements.iter().map(Type::zero).collect::<Arr>().into(),
            _ => self.members()[0].zero(),
        }
    }
}

impl Field {
    #[inline]
    pub(super) fn read(&self, object: &Obj) -> Value {
        let value = object.slot(self.property.slot as usize).get();
        if value.is_set() { value } else { self.holds.zero() }
    }

    #[inline]
    pub(super) fn write(&self, cx: &Context, object: &Obj, value: Value) -> Outcome<()> {
        match store_property(cx, object.slot(self.property.slot as usize), self.property, value) {
            Ok(_) => Ok(()),
            Err(_) => {
                cx.catch()?;
                Err(problem(format_args!("{self} does not take the type that its PHPDoc gives")))
            }
        }
    }
}

impl Display for Field {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "field {}::${}", self.property.class, self.property.name)
    }
}

/// Why a codec stopped.
pub(super) enum Stop {
    Problem(String),
    Thrown(Throw),
}

pub(super) type Outcome<T> = std::result::Result<T, Stop>;

impl From<Throw> for Stop {
    fn from(throw: Throw) -> Stop {
        Stop::Thrown(throw)
    }
}

#[cold]
pub(super) fn problem(message: impl Display) -> Stop {
    Stop::Problem(message.to_string())
}

/// An object with its defaults, on which no constructor runs. If `fill` fails, no destructor does.
pub(super) fn build(cx: &Context, class: &'static Class, fill: impl FnOnce(&Obj) -> Outcome<()>) -> Outcome<Value> {
    if class.is(Class::CONDITIONAL) {
        cx.class_named(class.name)?;
    }
    let object = instantiate(cx, class)?;
    fill(&object).inspect_err(|_| object.cancel_destructor())?;
    Ok(object.into())
}
