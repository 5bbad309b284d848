//! Columns, and values on their way to and from the server.

use std::io;

use tine_pdo::cursor::{PARAM_INT, PARAM_STR};
use tine_pdo::driver::{Column, Parameter};
use tine_pdo::wire::{Fields, float, integer};
use tine_runtime::{Arr, Str, Value};

use crate::packets::{self, counted, little_endian, put_counted};

const TINY: u32 = 1;
const SHORT: u32 = 2;
const LONG: u32 = 3;
const FLOAT: u32 = 4;
const DOUBLE: u32 = 5;
const NULL: u32 = 6;
const TIMESTAMP: u32 = 7;
const LONGLONG: u32 = 8;
const INT24: u32 = 9;
const DATE: u32 = 10;
const TIME: u32 = 11;
const DATETIME: u32 = 12;
const YEAR: u32 = 13;
const BIT: u32 = 16;
const BLOB: u32 = 252;
const VAR_STRING: u32 = 253;

const UNSIGNED: u32 = 32;
const ZEROFILL: u32 = 64;
/// A precision that says that the number of decimals is not fixed.
const FLOATING: i64 = 31;

pub fn column(message: &[u8]) -> io::Result<Column> {
    let mut fields = Fields(message);
    let mut names = [&[][..]; 7];
    names.iter_mut().try_for_each(|name| counted(&mut fields).map(|found| *name = found))?;
    let [_, _, table, _, name, _, details] = names;
    let [_, _, a, b, c, d, kind, low, high, precision] = Fields(details).array()?;
    Ok(Column {
        name: name.to_vec(),
        table: table.to_vec(),
        kind: kind.into(),
        flags: u16::from_le_bytes([low, high]).into(),
        length: u32::from_le_bytes([a, b, c, d]).into(),
        precision: precision.into(),
    })
}

pub fn describe(column: &Column) -> Arr {
    const FIRST_NAMES: &str = "DECIMAL TINY SHORT LONG FLOAT DOUBLE NULL TIMESTAMP LONGLONG INT24 DATE TIME DATETIME YEAR NEWDATE VARCHAR BIT";
    const LAST_NAMES: &str = "GEOMETRY STRING VAR_STRING BLOB LONG_BLOB MEDIUM_BLOB TINY_BLOB SET ENUM NEWDECIMAL";
    let (mut meta, kind) = (Arr::new(), column.kind as usize);
    if let Some(name) = FIRST_NAMES.split(' ').nth(kind).or(LAST_NAMES.split(' ').nth(255 - kind)) {
        meta.put("native_type", name);
    }
    let is_integer = matches!(column.kind, BIT | YEAR | TINY | SHORT | INT24 | LONG | LONGLONG);
    meta.put("pdo_type", if is_integer { PARAM_INT } else { PARAM_STR });
    let flags = [(1, "not_null"), (2, "primary_key"), (8, "multiple_key"), (4, "unique_key"), (16, "blob")];
    meta.put("flags", Arr::from_iter(flags.iter().filter(|flag| column.flags & flag.0 != 0).map(|flag| flag.1)));
    meta.put("table", Str::new(&column.table));
    meta
}

/// The part of `COM_STMT_EXECUTE` that holds the values.
pub fn encode(values: &[&Parameter], out: &mut Vec<u8>) {
    if values.is_empty() {
        return;
    }
    let nulls = |eight: &[&Parameter]| {
        eight.iter().rev().fold(0, |bits, value| bits << 1 | u8::from(**value == Parameter::Null))
    };
    out.extend(values.chunks(8).map(nulls));
    out.push(1);
    out.extend(values.iter().flat_map(|value| {
        let kind = match value {
            Parameter::Null => NULL,
            Parameter::Bool(_) | Parameter::Int(_) => LONGLONG,
            Parameter::Text(_) => VAR_STRING,
            Parameter::Blob(_) => BLOB,
        };
        [kind as u8, 0]
    }));
    for value in values {
        match value {
            Parameter::Null => {}
            Parameter::Bool(truth) => out.extend(i64::from(*truth).to_le_bytes()),
            Parameter::Int(number) => out.extend(number.to_le_bytes()),
            Parameter::Text(bytes) | Parameter::Blob(bytes) => put_counted(out, bytes),
        }
    }
}

fn unsigned(number: u64) -> Value {
    i64::try_from(number).map_or_else(|_| Str::from(number.to_string()).into(), Value::int)
}

fn bits(bytes: &[u8]) -> Value {
    unsigned(bytes.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
}

pub fn decode_text(columns: &[Column], row: &[u8]) -> io::Result<Arr> {
    let (mut fields, mut values) = (Fields(row), Arr::with_capacity(columns.len()));
    for column in columns {
        if let Some(rest) = fields.0.strip_prefix(&[packets::NULL]) {
            fields.0 = rest;
            values.push(Value::NULL);
            continue;
        }
        let text = counted(&mut fields)?;
        values.push(match column.kind {
            TINY | SHORT | INT24 | LONG | LONGLONG | YEAR
                if column.flags & ZEROFILL == 0
                    && let Some(number) = integer(text) =>
            {
                Value::int(number)
            }
            FLOAT | DOUBLE => Value::float(float(text)?),
            BIT => bits(text),
            _ => Str::new(text).into(),
        });
    }
    Ok(values)
}

pub fn decode_binary(columns: &[Column], row: &[u8]) -> io::Result<Arr> {
    let (mut fields, mut values) = (Fields(row), Arr::with_capacity(columns.len()));
    let nulls = &fields.take(1 + (columns.len() + 2).div_ceil(8))?[1..];
    for (bit, column) in (2..).zip(columns) {
        values.push(match column.kind {
            _ if nulls[bit / 8] >> (bit % 8) & 1 == 1 => Value::NULL,
            TINY => whole_number(column, fields.take(1)?),
            SHORT | YEAR => whole_number(column, fields.take(2)?),
            LONG | INT24 => whole_number(column, fields.take(4)?),
            LONGLONG => whole_number(column, fields.take(8)?),
            FLOAT => Value::float(widened(f32::from_le_bytes(fields.array()?), column.precision)?),
            DOUBLE => Value::float(f64::from_le_bytes(fields.array()?)),
            BIT => bits(counted(&mut fields)?),
            DATE | DATETIME | TIMESTAMP | TIME => moment(column, counted(&mut fields)?).into(),
            _ => Str::new(counted(&mut fields)?).into(),
        });
    }
    Ok(values)
}

#[inline(always)]
fn whole_number(column: &Column, bytes: &[u8]) -> Value {
    let (number, spare) = (little_endian(bytes), 64 - 8 * bytes.len());
    if column.flags & ZEROFILL != 0 {
        Str::from(format!("{number:00$}", column.length.min(255) as usize)).into()
    } else if column.flags & UNSIGNED != 0 {
        unsigned(number)
    } else {
        Value::int((number << spare) as i64 >> spare)
    }
}

/// The number that the text protocol would show.
fn widened(number: f32, precision: i64) -> io::Result<f64> {
    float(
        if precision < FLOATING { format!("{number:.0$}", precision as usize) } else { format!("{number:.5e}") }
            .as_bytes(),
    )
}

/// The server leaves out the fields at the end that are zero.
fn moment(column: &Column, sent: &[u8]) -> Str {
    let (mut bytes, mut text) = ([0; 12], Str::with_capacity(26));
    bytes.iter_mut().zip(sent).for_each(|(byte, sent)| *byte = *sent);
    let mut put = |prefix: &str, number: u64, width: u32| {
        text.push_str(prefix);
        text.push_repeated(b'0', width.saturating_sub(number.max(1).ilog10() + 1) as usize);
        text.push_int(number as i64);
    };
    let rest = if column.kind == TIME {
        put(if bytes[0] == 1 { "-" } else { "" }, little_endian(&bytes[1..5]) * 24 + u64::from(bytes[5]), 2);
        &bytes[6..]
    } else {
        put("", little_endian(&bytes[..2]), 4);
        bytes[2..4].iter().for_each(|&field| put("-", field.into(), 2));
        if column.kind == DATE {
            return text;
        }
        put(" ", bytes[4].into(), 2);
        &bytes[5..11]
    };
    rest[..2].iter().for_each(|&field| put(":", field.into(), 2));
    if let decimals @ 1..=6 = column.precision as u32 {
        put(".", little_endian(&rest[2..]) / 10_u64.pow(6 - decimals), decimals);
    }
    text
}
