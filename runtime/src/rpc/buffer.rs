//! `store_*` and `fetch_*`: TL's primitives, on the request being written and the answer being read.

use std::cell::{Cell, RefCell};

use tine_rpc_client::{Reply, ResponseExtra, code};
use tine_tl_wire::{Reader, Writer};

use crate::{Context, Result, Str, Throw, Value};

#[derive(Default)]
pub(super) struct Buffers {
    pub request: RefCell<Vec<u8>>,
    answer: RefCell<Vec<u8>>,
    position: Cell<usize>,
}

pub(super) fn buffers(cx: &Context) -> &Buffers {
    cx.state()
}

impl Buffers {
    pub(super) fn read_from(&self, bytes: &[u8]) {
        bytes.clone_into(&mut self.answer.borrow_mut());
        self.position.set(0);
    }

    /// The answer as it was sent: its header, if it has one, and then the result.
    pub(super) fn read_reply(&self, reply: &Reply) {
        self.read_from(reply.bytes());
        if let Some(extra) = reply.extra() {
            self.answer.borrow_mut().splice(..0, extra.to_header());
        }
    }
}

/// Makes `bytes` the input of the `fetch_` functions.
pub fn read_from(cx: &Context, bytes: &[u8]) {
    buffers(cx).read_from(bytes);
}

/// What the `store_` functions have written.
pub fn take_stored(cx: &Context) -> Vec<u8> {
    buffers(cx).request.take()
}

/// Errors of storing have the code of an unknown function, as in KPHP.
#[cold]
fn cannot_store(cx: &Context, problem: String) -> Throw {
    cx.throw_with_code("TineTlException", problem, code::UNKNOWN_FUNCTION.into())
}

fn store(cx: &Context, bytes: &[u8]) -> bool {
    buffers(cx).request.borrow_mut().extend_from_slice(bytes);
    true
}

fn narrowed<T: TryFrom<i64>>(cx: &Context, value: i64, kind: &str) -> Result<T> {
    value.try_into().map_err(|_| cannot_store(cx, format!("{value} does not fit a TL {kind}")))
}

/// @php rpc_clean(): bool
pub fn rpc_clean(cx: &Context) -> bool {
    buffers(cx).request.borrow_mut().clear();
    true
}

/// Signed or unsigned, since KPHP programs store tags with it.
///
/// @php store_int(int $value): bool
/// @uses TineTlException
pub fn store_int(cx: &Context, value: i64) -> Result<bool> {
    if u32::try_from(value).is_ok() { store_nat(cx, value) } else { store_int32(cx, value) }
}

/// @php store_int32(int $value): bool
/// @uses TineTlException
pub fn store_int32(cx: &Context, value: i64) -> Result<bool> {
    Ok(store(cx, &narrowed::<i32>(cx, value, "int")?.to_le_bytes()))
}

/// @php store_nat(int $value): bool
/// @uses TineTlException
pub fn store_nat(cx: &Context, value: i64) -> Result<bool> {
    Ok(store(cx, &narrowed::<u32>(cx, value, "#")?.to_le_bytes()))
}

/// @php store_byte(int $value): bool
/// @uses TineTlException
pub fn store_byte(cx: &Context, value: i64) -> Result<bool> {
    Ok(store(cx, &[narrowed(cx, value, "byte")?]))
}

/// @php store_long(int $value): bool
pub fn store_long(cx: &Context, value: i64) -> bool {
    store(cx, &value.to_le_bytes())
}

/// @php store_float(float $value): bool
pub fn store_float(cx: &Context, value: f64) -> bool {
    store(cx, &(value as f32).to_le_bytes())
}

/// @php store_double(float $value): bool
pub fn store_double(cx: &Context, value: f64) -> bool {
    store(cx, &value.to_le_bytes())
}

/// @php store_string(string $value): bool
/// @uses TineTlException
pub fn store_string(cx: &Context, value: &Str) -> Result<bool> {
    let written = Writer::append(&mut buffers(cx).request.borrow_mut(), |writer| writer.string(value));
    written.map(|()| true).map_err(|error| cannot_store(cx, error.to_string()))
}

/// @php store_raw(string $data): bool
pub fn store_raw(cx: &Context, data: &Str) -> bool {
    store(cx, data)
}

/// A value too large for a TL `int` is always an error.
///
/// @php set_fail_rpc_on_int32_overflow(bool $fail_rpc): bool
pub fn set_fail_rpc_on_int32_overflow(_fail: bool) -> bool {
    true
}

/// @php rpc_parse(mixed $data): bool
pub fn rpc_parse(cx: &Context, data: &Value) -> bool {
    data.as_str().map(|data| buffers(cx).read_from(data)).is_some()
}

/// Reads from the answer, and moves on if `advance`.
#[inline(always)]
fn fetch<T>(cx: &Context, advance: bool, read: impl FnOnce(&mut Reader<'_>) -> T) -> Result<T> {
    let Buffers { answer, position, .. } = buffers(cx);
    let answer = answer.borrow();
    let mut reader = Reader::new(&answer[position.get()..]);
    let value = read(&mut reader);
    if let Err(error) = reader.status() {
        return Err(cannot_fetch(cx, error.kind(), position.get()));
    }
    position.update(|position| position + if advance { reader.offset() } else { 0 });
    Ok(value)
}

#[cold]
fn cannot_fetch(cx: &Context, problem: &tine_tl_wire::DecodeErrorKind, position: usize) -> Throw {
    cx.throw_with_code("TineTlException", format!("{problem}, at byte {position}"), code::SYNTAX.into())
}

/// @php fetch_int(): int
/// @returns int<-2147483648, 2147483647>
/// @uses TineTlException
pub fn fetch_int(cx: &Context) -> Result<i64> {
    fetch(cx, true, |reader| i32::from_le_bytes(reader.array()).into())
}

/// @php fetch_lookup_int(): int
/// @uses TineTlException
pub fn fetch_lookup_int(cx: &Context) -> Result<i64> {
    fetch(cx, false, |reader| i32::from_le_bytes(reader.array()).into())
}

/// @php fetch_nat(): int
/// @returns int<0, 4294967295>
/// @uses TineTlException
pub fn fetch_nat(cx: &Context) -> Result<i64> {
    fetch(cx, true, |reader| reader.nat().into())
}

/// @php fetch_lookup_nat(): int
/// @uses TineTlException
pub fn fetch_lookup_nat(cx: &Context) -> Result<i64> {
    fetch(cx, false, |reader| reader.nat().into())
}

/// Passes the tag of a response's header, if that is next.
///
/// @php __tine_fetch_header_tag(): bool
pub fn fetch_header_tag(cx: &Context) -> bool {
    let Buffers { answer, position, .. } = buffers(cx);
    let found = answer.borrow()[position.get()..].starts_with(&ResponseExtra::HEADER_TAG.to_le_bytes());
    position.update(|position| position + 4 * usize::from(found));
    found
}

/// @php __tine_stored_size(): int
pub fn stored_size(cx: &Context) -> i64 {
    buffers(cx).request.borrow().len() as i64
}

/// @php fetch_byte(): int
/// @uses TineTlException
pub fn fetch_byte(cx: &Context) -> Result<i64> {
    fetch(cx, true, |reader| u8::from_le_bytes(reader.array()).into())
}

/// @php fetch_long(): int
/// @uses TineTlException
pub fn fetch_long(cx: &Context) -> Result<i64> {
    fetch(cx, true, |reader| i64::from_le_bytes(reader.array()))
}

/// @php fetch_float(): float
/// @uses TineTlException
pub fn fetch_float(cx: &Context) -> Result<f64> {
    fetch(cx, true, |reader| f32::from_le_bytes(reader.array()).into())
}

/// @php fetch_double(): float
/// @uses TineTlException
pub fn fetch_double(cx: &Context) -> Result<f64> {
    fetch(cx, true, |reader| f64::from_le_bytes(reader.array()))
}

/// @php fetch_string(): string
/// @uses TineTlException
pub fn fetch_string(cx: &Context) -> Result<Str> {
    fetch(cx, true, |reader| Str::new(reader.string()))
}

/// @php fetch_raw(int $bytes): string
/// @uses TineTlException
pub fn fetch_raw(cx: &Context, bytes: i64) -> Result<Str> {
    fetch(cx, true, |reader| Str::new(reader.raw(bytes as usize)))
}

/// @php fetch_lookup_data(int $x4_bytes_length): string
/// @uses TineTlException
pub fn fetch_lookup_data(cx: &Context, words: i64) -> Result<Str> {
    fetch(cx, false, |reader| Str::new(reader.raw((words as usize).saturating_mul(4))))
}

/// @php fetch_remaining(): int
/// @returns int<0, 4294967295>
pub fn fetch_remaining(cx: &Context) -> i64 {
    let buffers = buffers(cx);
    (buffers.answer.borrow().len() - buffers.position.get()) as i64
}

/// In words of four bytes.
///
/// @php fetch_get_pos(): int
pub fn fetch_get_pos(cx: &Context) -> i64 {
    buffers(cx).position.get() as i64 / 4
}

/// @php fetch_eof(): bool
pub fn fetch_eof(cx: &Context) -> bool {
    fetch_remaining(cx) == 0
}

/// @php fetch_end(): bool
/// @uses TineTlException
pub fn fetch_end(cx: &Context) -> Result<bool> {
    match fetch_remaining(cx) {
        0 => Ok(true),
        left => Err(cx.throw_with_code(
            "TineTlException",
            format!("{left} bytes are left over"),
            code::TRAILING_DATA.into(),
        )),
    }
}
