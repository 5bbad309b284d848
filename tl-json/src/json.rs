//! Parsed JSON. Unlike `serde_json::Value`, it borrows its strings and keeps repeated keys, which are errors to report.

use std::borrow::Cow;
use std::fmt;

use serde_core::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use crate::JsonError;

pub type Member<'a> = (Cow<'a, str>, Json<'a>);

pub enum Json<'a> {
    Null,
    Bool(bool),
    Signed(i64),
    /// Above `i64::MAX`, or with a fraction or an exponent.
    Float(f64),
    String(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    Object(Vec<Member<'a>>),
}

impl<'a> Json<'a> {
    pub fn parse(text: &'a str, max_depth: u32) -> Result<Self, JsonError> {
        let mut parser = serde_json::Deserializer::from_str(text);
        parser.disable_recursion_limit();
        let json = Builder { depth_left: max_depth }.deserialize(&mut parser);
        json.and_then(|json| parser.end().map(|()| json)).map_err(|error| JsonError::new(format!("bad JSON: {error}")))
    }

    /// An error that says what was `wanted` in the place of this.
    pub fn is_not(&self, wanted: &str) -> JsonError {
        let found = match self {
            Self::Null => "null".to_owned(),
            Self::Bool(value) => value.to_string(),
            Self::Signed(value) => value.to_string(),
            Self::Float(value) => format!("{value:?}"),
            Self::String(text) if text.len() <= 80 => format!("{text:?}"),
            Self::String(_) => "a long string".to_owned(),
            Self::Array(_) => "an array".to_owned(),
            Self::Object(_) => "an object".to_owned(),
        };
        JsonError::new(format!("expected {wanted}, found {found}"))
    }
}

#[derive(Clone, Copy)]
struct Builder {
    depth_left: u32,
}

impl Builder {
    fn deeper<E: Error>(self) -> Result<Self, E> {
        Ok(Self { depth_left: self.depth_left.checked_sub(1).ok_or_else(|| E::custom("values nest too deep"))? })
    }
}

impl<'a> DeserializeSeed<'a> for Builder {
    type Value = Json<'a>;

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<Json<'a>, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Builder {
    type Value = Json<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Json<'a>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json<'a>, E> {
        Ok(Json::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Json<'a>, E> {
        Ok(Json::Signed(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Json<'a>, E> {
        Ok(i64::try_from(value).map_or(Json::Float(value as f64), Json::Signed))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Json<'a>, E> {
        Ok(Json::Float(value))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Json<'a>, E> {
        Ok(Json::String(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json<'a>, E> {
        Ok(Json::String(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut array: A) -> Result<Json<'a>, A::Error> {
        let (inner, mut elements) = (self.deeper()?, Vec::new());
        while let Some(element) = array.next_element_seed(inner)? {
            elements.push(element);
        }
        Ok(Json::Array(elements))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<Json<'a>, A::Error> {
        let (inner, mut members) = (self.deeper()?, Vec::new());
        while let Some((Json::String(key), value)) = object.next_entry_seed(inner, inner)? {
            members.push((key, value));
        }
        Ok(Json::Object(members))
    }
}
