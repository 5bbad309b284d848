//! Array keys.

use std::fmt;

use crate::{Str, Value};

/// A normalised key: `Str` never holds the canonical decimal form of an int. `Key::from(&Str)` normalises.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Key<'a> {
    Int(i64),
    Str(&'a Str),
}

impl Key<'_> {
    #[inline(always)]
    pub fn to_value(self) -> Value {
        match self {
            Key::Int(index) => Value::int(index),
            Key::Str(name) => name.into(),
        }
    }

    #[inline]
    pub fn to_str(self) -> Str {
        match self {
            Key::Int(index) => index.into(),
            Key::Str(name) => name.clone(),
        }
    }

    /// The key for an int or a string.
    #[inline(always)]
    pub fn of(value: &Value) -> Option<Key<'_>> {
        value.as_int().map(Key::Int).or_else(|| value.as_str().map(Key::from))
    }
}

/// The int that `bytes` stands for as an array key, if any.
#[inline(always)]
pub fn integer_key(bytes: &[u8]) -> Option<i64> {
    match bytes.first() {
        Some(b'-'..=b'9') => parse_canonical(bytes),
        _ => None,
    }
}

#[inline(never)]
fn parse_canonical(bytes: &[u8]) -> Option<i64> {
    let digits = bytes.strip_prefix(b"-").unwrap_or(bytes);
    if !matches!(digits, [b'1'..=b'9', ..]) || digits.len() > 19 {
        return (bytes == b"0").then_some(0);
    }
    let mut magnitude = 0u64;
    for digit in digits {
        if !digit.is_ascii_digit() {
            return None;
        }
        magnitude = magnitude * 10 + u64::from(digit - b'0');
    }
    if digits.len() < bytes.len() { 0i64.checked_sub_unsigned(magnitude) } else { magnitude.try_into().ok() }
}

impl<'a> From<&'a Str> for Key<'a> {
    #[inline(always)]
    fn from(string: &'a Str) -> Key<'a> {
        integer_key(string).map_or(Key::Str(string), Key::Int)
    }
}

impl From<i64> for Key<'_> {
    #[inline(always)]
    fn from(index: i64) -> Self {
        Key::Int(index)
    }
}

impl From<Key<'_>> for Value {
    #[inline(always)]
    fn from(key: Key<'_>) -> Value {
        key.to_value()
    }
}

/// As in PHP's messages: `5` or `"name"`.
impl fmt::Display for Key<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Key::Int(index) => write!(out, "{index}"),
            Key::Str(name) => write!(out, "\"{name}\""),
        }
    }
}
