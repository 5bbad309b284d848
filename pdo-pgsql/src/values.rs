//! Values on their way to and from the server.

use std::borrow::Cow;
use std::io;

use tine_pdo::cursor::{PARAM_BOOL, PARAM_INT, PARAM_LOB, PARAM_STR, stream};
use tine_pdo::driver::{Column, Parameter};
use tine_pdo::error::{Outcome, SqlError};
use tine_pdo::placeholders::Dialect;
use tine_pdo::remote::Server;
use tine_pdo::wire::{Fields, float, garbage, integer};
use tine_runtime::{Arr, Context, Str, Value};

use crate::session::Session;

const BOOL: u32 = 16;
const BYTEA: u32 = 17;
const INT8: u32 = 20;
const INT2: u32 = 21;
const INT4: u32 = 23;
const OID: u32 = 26;
const FLOAT4: u32 = 700;
const FLOAT8: u32 = 701;

pub fn pdo_type(kind: u32) -> i64 {
    match kind {
        BOOL => PARAM_BOOL,
        INT2 | INT4 | INT8 => PARAM_INT,
        BYTEA | OID => PARAM_LOB,
        _ => PARAM_STR,
    }
}

/// Zero leaves it to the server.
pub fn declared_type(value: &Parameter) -> u32 {
    if matches!(value, Parameter::Blob(_)) { BYTEA } else { 0 }
}

pub fn text(value: &Parameter) -> Cow<'_, [u8]> {
    match value {
        Parameter::Null => Cow::Borrowed(b""),
        Parameter::Bool(truth) => Cow::Borrowed(if *truth { b"t" } else { b"f" }),
        Parameter::Int(number) => number.to_string().into_bytes().into(),
        Parameter::Text(bytes) | Parameter::Blob(bytes) => bytes.into(),
    }
}

pub fn literal(value: &Parameter, dialect: Dialect, out: &mut Vec<u8>) -> Result<(), SqlError> {
    match value {
        Parameter::Null => out.extend(b"NULL"),
        Parameter::Int(_) => out.extend(&*text(value)),
        Parameter::Blob(bytes) => {
            out.extend(if dialect.backslash_escapes { &br"'\\x"[..] } else { br"'\x" });
            out.extend(
                bytes.iter().flat_map(|byte| [byte >> 4, byte & 15].map(|half| b"0123456789abcdef"[half as usize])),
            );
            out.push(b'\'');
        }
        Parameter::Text(bytes) if bytes.contains(&0) => {
            return Err(SqlError::own("22021", "PostgreSQL does not take a zero byte in text; use PDO::PARAM_LOB"));
        }
        // A backslash could be half of a character, and dollar quoting need not know.
        Parameter::Text(bytes) if dialect.backslash_escapes && bytes.contains(&b'\\') => {
            let longest = bytes.split(|&byte| byte != b'q').map(<[u8]>::len).max().unwrap_or(0);
            let tag = format!("${}$", "q".repeat(longest + 1));
            out.extend([tag.as_bytes(), bytes, tag.as_bytes()].concat());
        }
        _ => enclose(&text(value), b'\'', out),
    }
    Ok(())
}

pub fn enclose(text: &[u8], quote: u8, out: &mut Vec<u8>) {
    out.push(quote);
    out.extend(text.iter().flat_map(|&byte| std::iter::repeat_n(byte, 1 + usize::from(byte == quote))));
    out.push(quote);
}

#[inline]
fn next_field<'a>(fields: &mut Fields<'a>) -> io::Result<Option<&'a [u8]>> {
    usize::try_from(i32::from_be_bytes(fields.array()?)).ok().map(|length| fields.take(length)).transpose()
}

pub fn texts(row: &[u8]) -> io::Result<Vec<Vec<u8>>> {
    let mut fields = Fields(row);
    (0..u16::from_be_bytes(fields.array()?))
        .map(|_| Ok(next_field(&mut fields)?.unwrap_or_default().to_vec()))
        .collect()
}

pub fn decode(cx: &Context, columns: &[Column], row: &[u8]) -> Outcome<Arr> {
    let mut values = plain_values(columns, row).map_err(|error| Session::lost(Some(&error)))?;
    for (index, _) in columns.iter().enumerate().filter(|(_, column)| column.kind == BYTEA) {
        let slot = &mut values.raw_slots_mut()[index];
        if let Some(bytes) = slot.as_str() {
            *slot = stream(cx, bytes)?;
        }
    }
    Ok(values)
}

fn plain_values(columns: &[Column], row: &[u8]) -> io::Result<Arr> {
    let (mut fields, mut values) = (Fields(row), Arr::with_capacity(columns.len()));
    fields.take(2)?;
    for column in columns {
        values.push(match (next_field(&mut fields)?, column.kind) {
            (None, _) => Value::NULL,
            (Some(text), BOOL) => Value::bool(text == b"t"),
            (Some(text), INT2 | INT4 | INT8 | OID) => Value::int(integer(text).ok_or_else(garbage)?),
            (Some(text), FLOAT4 | FLOAT8) => Value::float(float(text)?),
            (Some(text), BYTEA) => Str::new(&unescaped(text).ok_or_else(garbage)?).into(),
            (Some(text), _) => Str::new(text).into(),
        });
    }
    Ok(values)
}

/// Either format of `bytea_output`.
fn unescaped(mut text: &[u8]) -> Option<Vec<u8>> {
    let number = |digits: &[u8], radix| {
        digits
            .iter()
            .try_fold(0, |sum, &digit| Some(sum * radix + char::from(digit).to_digit(radix)?))
            .map(|sum| sum as u8)
    };
    if let Some(hex) = text.strip_prefix(br"\x") {
        return hex.chunks(2).map(|pair| number(pair, 16)).collect();
    }
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let (byte, length) = match text {
            [] => return Some(bytes),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', rest @ ..] => (number(rest.get(..3)?, 8)?, 4),
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        text = &text[length..];
    }
}
