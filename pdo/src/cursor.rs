//! What a `PDOStatement` holds: it binds values and shapes rows.

use std::cell::RefCell;
use std::rc::Rc;

use tine_runtime::library::files::handles;
use tine_runtime::{Arr, Context, Key, NULL, Native, Resource, Result, Str, Value, View, convert};

use crate::driver::{Column, Name, Parameter, Preparation, Statement};
use crate::error::{Outcome, reported};
use crate::handle::{Lease, Style, lease, native};

pub const PARAM_NULL: i64 = 0;
pub const PARAM_INT: i64 = 1;
pub const PARAM_STR: i64 = 2;
pub const PARAM_LOB: i64 = 3;
pub const PARAM_BOOL: i64 = 5;
const PARAM_TYPE_BITS: i64 = 0xffff;

const FETCH_NUM: i64 = 3;
const FETCH_BOTH: i64 = 4;
const CASE_UPPER: i64 = 1;
const CASE_LOWER: i64 = 2;
const NULL_EMPTY_STRING: i64 = 1;
const NULL_TO_STRING: i64 = 2;

/// The statement comes first, to be dropped before its connection.
pub struct Cursor {
    statement: Box<dyn Statement>,
    layout: RefCell<Option<Layout>>,
    lease: Rc<Lease>,
}

impl Native for Cursor {}

/// All the rows of a shape share one table of keys.
struct Layout {
    columns: Rc<[Column]>,
    /// The fetch mode, and how many columns are left out at the start.
    shape: (i64, usize),
    /// From each key to its column.
    template: Arr,
    is_in_order: bool,
}

impl Cursor {
    fn name(&self, column: &Column) -> Str {
        match self.lease.style.get().case {
            CASE_UPPER => Str::new(&column.name.to_ascii_uppercase()),
            CASE_LOWER => Str::new(&column.name.to_ascii_lowercase()),
            _ => Str::new(&column.name),
        }
    }

    fn lay_out(&self, shape: (i64, usize)) -> Layout {
        let (columns, (mode, skipped)) = (self.statement.columns(), shape);
        let mut template = Arr::hash_with_capacity(columns.len());
        for (index, column) in columns.iter().enumerate().skip(skipped) {
            let source = Value::int(index as i64);
            if mode == FETCH_NUM {
                template.push(source);
                continue;
            }
            template.slot_str(&self.name(column)).assign(source.clone());
            if mode == FETCH_BOTH && template.get_int(index as i64).is_none() {
                template.insert(Key::Int(index as i64), source);
            }
        }
        let is_in_order = template.values().map(Value::as_int).eq((0..columns.len() as i64).map(Some));
        Layout { columns, shape, template, is_in_order }
    }

    fn shaped(&self, row: Arr, shape: (i64, usize)) -> Arr {
        if shape == (FETCH_NUM, 0) {
            return row;
        }
        let mut layout = self.layout.borrow_mut();
        layout.take_if(|layout| layout.shape != shape);
        let Layout { template, is_in_order, .. } = layout.get_or_insert_with(|| self.lay_out(shape));
        if *is_in_order && row.len() == template.len() {
            return row.keyed_like(template);
        }
        let mut picked = Arr::with_capacity(template.len());
        for source in template.values() {
            picked.push(source.as_int().and_then(|index| row.get_int(index)).unwrap_or(&NULL).clone());
        }
        picked.keyed_like(template)
    }

    fn forget_stale_layout(&self) {
        let columns = self.statement.columns();
        self.layout.borrow_mut().take_if(|layout| !Rc::ptr_eq(&layout.columns, &columns) && layout.columns != columns);
    }

    fn next_row(&self, cx: &Context) -> Outcome<Option<Arr>> {
        let Some(mut row) = self.statement.next_row(cx)? else { return Ok(None) };
        let style = self.lease.style.get();
        if style.stringifies || style.nulls != 0 {
            row.raw_slots_mut().iter_mut().try_for_each(|value| restyle(cx, style, value))?;
        }
        Ok(Some(row))
    }
}

fn restyle(cx: &Context, style: Style, value: &mut Value) -> Result<()> {
    *value = match value.view() {
        View::Null if style.nulls == NULL_TO_STRING => Str::empty().into(),
        View::Str(text) if style.nulls == NULL_EMPTY_STRING && text.is_empty() => Value::NULL,
        View::Bool(truth) if style.stringifies => Str::from(i64::from(truth)).into(),
        View::Int(_) | View::Float(_) if style.stringifies => convert::to_str(cx, value)?.into(),
        View::Resource(_) if style.stringifies => contents(cx, value)?.into(),
        _ => return Ok(()),
    };
    Ok(())
}

fn contents(cx: &Context, stream: &Value) -> Result<Str> {
    convert::to_str(cx, &handles::stream_get_contents(cx, stream, None, -1)?)
}

/// @php __tine_pdo_stream(string $bytes): mixed
/// @returns resource
/// @effects user
pub fn stream(cx: &Context, bytes: &Str) -> Result<Value> {
    let stream = handles::fopen(cx, &"php://memory".into(), &"r+b".into(), false, &NULL)?;
    handles::fwrite(cx, &stream, bytes, None)?;
    handles::rewind(cx, &stream)?;
    Ok(stream)
}

fn parameter(cx: &Context, value: &Value, kind: i64, casts_integers: bool) -> Result<Parameter> {
    Ok(match (value.view(), kind & PARAM_TYPE_BITS) {
        (View::Null, _) | (_, PARAM_NULL) => Parameter::Null,
        (View::Int(_) | View::Bool(_), PARAM_INT) => Parameter::Int(convert::to_int(cx, value)?),
        (View::Int(_) | View::Bool(_), PARAM_BOOL) => Parameter::Bool(convert::to_bool(value)),
        (View::Float(number), PARAM_INT) if casts_integers => Parameter::Int(convert::wrap_to_int(number)),
        (_, PARAM_INT) if casts_integers => Parameter::Int(convert::to_int(cx, value)?),
        (_, PARAM_BOOL) if casts_integers => Parameter::Bool(convert::to_bool(value)),
        (View::Resource(_), PARAM_LOB) => Parameter::Blob(contents(cx, value)?.to_vec()),
        (_, PARAM_LOB) => Parameter::Blob(convert::to_str(cx, value)?.to_vec()),
        _ => Parameter::Text(convert::to_str(cx, value)?.to_vec()),
    })
}

/// @php __tine_pdo_prepare(mixed $handle, string $sql, int $way): mixed
/// @returns resource|false
/// @effects user
pub fn prepare(cx: &Context, handle: &Value, sql: &Str, way: i64) -> Result<Value> {
    let way = [Preparation::Native, Preparation::Transient, Preparation::Emulated][way as usize];
    reported(cx, || {
        let statement = lease(handle).connection().prepare(cx, sql, way)?;
        Ok(Resource::new(Cursor { statement, layout: RefCell::default(), lease: lease(handle).clone() }))
    })
}

/// Keys are positions from 0, or names with or without their colon. A value that has no type is a string.
///
/// @php __tine_pdo_execute(mixed $cursor, array $values, array $types): mixed
/// @returns bool
/// @effects user
pub fn execute(cx: &Context, cursor: &Value, values: &Arr, types: &Arr) -> Result<Value> {
    let cursor: &Cursor = native(cursor);
    reported(cx, || {
        let (values, mut bound) = (values.clone(), Vec::with_capacity(values.len()));
        for (key, value) in values.iter() {
            let name = match key {
                Key::Int(position) => Name::Position(position as usize),
                Key::Str(name) if name.starts_with(b":") => Name::Named(name.to_vec()),
                Key::Str(name) => Name::Named([b":", name.as_bytes()].concat()),
            };
            let kind = types.get(key).and_then(Value::as_int).unwrap_or(PARAM_STR);
            bound.push((name, parameter(cx, &value.plain().clone(), kind, cursor.statement.casts_integers())?));
        }
        let outcome = cursor.statement.execute(cx, bound);
        cursor.forget_stale_layout();
        outcome.map(|()| true)
    })
}

/// The next row as `FETCH_ASSOC`, `FETCH_NUM` or `FETCH_BOTH`. Null at the end.
///
/// @php __tine_pdo_fetch(mixed $cursor, int $mode): mixed
/// @returns array<int|string, null|bool|int|float|string|resource>|false|null
/// @effects user
pub fn fetch(cx: &Context, cursor: &Value, mode: i64) -> Result<Value> {
    let cursor: &Cursor = native(cursor);
    reported(cx, || Ok(cursor.next_row(cx)?.map(|row| cursor.shaped(row, (mode, 0)))))
}

/// @php __tine_pdo_fetch_all(mixed $cursor, int $mode): array|false
/// @returns list<array<int|string, null|bool|int|float|string|resource>>|false
/// @effects user
pub fn fetch_all(cx: &Context, cursor: &Value, mode: i64) -> Result<Value> {
    let (cursor, mut rows): (&Cursor, _) = (native(cursor), Arr::new());
    reported(cx, || {
        while let Some(row) = cursor.next_row(cx)? {
            rows.push(cursor.shaped(row, (mode, 0)).into());
        }
        Ok(rows)
    })
}

/// Gives keys to a row that was fetched as a list.
///
/// @php __tine_pdo_shape(mixed $cursor, array $row, int $mode, int $skipped): array
/// @returns array<int|string, null|bool|int|float|string|resource>
pub fn shape(cursor: &Value, row: Arr, mode: i64, skipped: i64) -> Arr {
    native::<Cursor>(cursor).shaped(row, (mode, skipped as usize))
}

/// @php __tine_pdo_names(mixed $cursor): array
/// @returns list<string>
pub fn names(cursor: &Value) -> Arr {
    let cursor: &Cursor = native(cursor);
    cursor.statement.columns().iter().map(|column| cursor.name(column)).collect()
}

/// @php __tine_pdo_column_count(mixed $cursor): int
pub fn column_count(cursor: &Value) -> i64 {
    native::<Cursor>(cursor).statement.columns().len() as i64
}

/// @php __tine_pdo_row_count(mixed $cursor): int
pub fn row_count(cursor: &Value) -> i64 {
    native::<Cursor>(cursor).statement.row_count()
}

/// @php __tine_pdo_scroll(mixed $cursor, int $orientation, int $offset): void
pub fn scroll(cursor: &Value, orientation: i64, offset: i64) {
    native::<Cursor>(cursor).statement.scroll(orientation, offset);
}

/// @php __tine_pdo_statement_attribute(mixed $cursor, int $attribute): mixed
/// @returns bool|int|null
pub fn attribute(cursor: &Value, attribute: i64) -> Value {
    native::<Cursor>(cursor).statement.attribute(attribute).into()
}

/// @php __tine_pdo_next_rowset(mixed $cursor): mixed
/// @returns bool
pub fn next_rowset(cx: &Context, cursor: &Value) -> Result<Value> {
    let cursor: &Cursor = native(cursor);
    cursor.layout.take();
    reported(cx, || cursor.statement.next_rowset())
}

/// @php __tine_pdo_close_cursor(mixed $cursor): mixed
/// @returns bool
/// @effects user
pub fn close_cursor(cx: &Context, cursor: &Value) -> Result<Value> {
    reported(cx, || native::<Cursor>(cursor).statement.close_cursor(cx).map(|()| true))
}

/// @php __tine_pdo_column_meta(mixed $cursor, int $column): array|false
/// @effects user
pub fn column_meta(cx: &Context, cursor: &Value, index: i64) -> Result<Value> {
    let cursor: &Cursor = native(cursor);
    let columns = cursor.statement.columns();
    let Some(column) = columns.get(index as usize) else { return Ok(Value::FALSE) };
    reported(cx, || {
        let mut meta = cursor.statement.describe(cx, index as usize)?;
        meta.put("name", cursor.name(column));
        meta.put("len", column.length);
        meta.put("precision", column.precision);
        Ok(meta)
    })
}
