//! Deflate compression, in its raw, zlib and gzip wrappings.

use std::ffi::c_int;

use libz_sys as z;

use super::compression::Zlib;
use super::{failed, invalid, non_negative};
use crate::{Context, Result, Str, Value};

constants! {
    ZLIB_ENCODING_RAW = -15, ZLIB_ENCODING_DEFLATE = 15, ZLIB_ENCODING_GZIP = 31, FORCE_DEFLATE = 15, FORCE_GZIP = 31,
}

pub(super) const NO_SUCH_ENCODING: &str =
    "must be one of ZLIB_ENCODING_RAW, ZLIB_ENCODING_GZIP, or ZLIB_ENCODING_DEFLATE";

/// For reading: either of the wrappings that have a header.
const ANY_HEADER: i64 = 47;

/// Deflates at `level`, or without one inflates, to at most `limit` bytes. The encodings are zlib's window sizes.
/// The error is zlib's status.
fn transform(data: &Str, level: Option<c_int>, encoding: i64, limit: usize) -> std::result::Result<Str, c_int> {
    let zlib = Zlib::new(level.is_some(), [encoding, level.unwrap_or(0).into(), 9, 0], Str::empty());
    zlib.finish(data, level == Some(0), limit)
}

fn reported(cx: &Context, outcome: std::result::Result<Str, c_int>) -> Result<Value> {
    match outcome {
        Ok(bytes) => Ok(bytes.into()),
        Err(z::Z_MEM_ERROR) => failed(cx, "insufficient memory"),
        Err(z::Z_NEED_DICT) => failed(cx, "need dictionary"),
        Err(_) => failed(cx, "data error"),
    }
}

/// `positions` are those of the level and the encoding among the arguments.
fn compressed(cx: &Context, data: &Str, level: i64, encoding: i64, positions: [usize; 2]) -> Result<Value> {
    if !(-1..=9).contains(&level) {
        return Err(invalid(cx, positions[0], "must be between -1 and 9"));
    }
    if !matches!(encoding, ZLIB_ENCODING_RAW | ZLIB_ENCODING_DEFLATE | ZLIB_ENCODING_GZIP) {
        return Err(invalid(cx, positions[1], NO_SUCH_ENCODING));
    }
    reported(cx, transform(data, Some(level as c_int), encoding, Str::MAX_LEN))
}

fn decompressed(cx: &Context, data: &Str, max_length: i64, encoding: i64) -> Result<Value> {
    let limit = if max_length == 0 { Str::MAX_LEN } else { non_negative(cx, 2, max_length)? };
    match transform(data, None, encoding, limit) {
        Err(z::Z_DATA_ERROR) if encoding == ANY_HEADER => decompressed(cx, data, max_length, ZLIB_ENCODING_RAW),
        outcome => reported(cx, outcome),
    }
}

/// @php zlib_encode(string $data, int $encoding, int $level = -1): string|false
pub fn zlib_encode(cx: &Context, data: &Str, encoding: i64, level: i64) -> Result<Value> {
    compressed(cx, data, level, encoding, [3, 2])
}

/// @php zlib_decode(string $data, int $max_length = 0): string|false
pub fn zlib_decode(cx: &Context, data: &Str, max_length: i64) -> Result<Value> {
    decompressed(cx, data, max_length, ANY_HEADER)
}

/// @php gzdeflate(string $data, int $level = -1, int $encoding = ZLIB_ENCODING_RAW): string|false
pub fn gzdeflate(cx: &Context, data: &Str, level: i64, encoding: i64) -> Result<Value> {
    compressed(cx, data, level, encoding, [2, 3])
}

/// @php gzinflate(string $data, int $max_length = 0): string|false
pub fn gzinflate(cx: &Context, data: &Str, max_length: i64) -> Result<Value> {
    decompressed(cx, data, max_length, ZLIB_ENCODING_RAW)
}

/// @php gzcompress(string $data, int $level = -1, int $encoding = ZLIB_ENCODING_DEFLATE): string|false
pub fn gzcompress(cx: &Context, data: &Str, level: i64, encoding: i64) -> Result<Value> {
    compressed(cx, data, level, encoding, [2, 3])
}

/// @php gzuncompress(string $data, int $max_length = 0): string|false
pub fn gzuncompress(cx: &Context, data: &Str, max_length: i64) -> Result<Value> {
    decompressed(cx, data, max_length, ZLIB_ENCODING_DEFLATE)
}

/// @php gzencode(string $data, int $level = -1, int $encoding = ZLIB_ENCODING_GZIP): string|false
pub fn gzencode(cx: &Context, data: &Str, level: i64, encoding: i64) -> Result<Value> {
    compressed(cx, data, level, encoding, [2, 3])
}

/// @php gzdecode(string $data, int $max_length = 0): string|false
pub fn gzdecode(cx: &Context, data: &Str, max_length: i64) -> Result<Value> {
    decompressed(cx, data, max_length, ZLIB_ENCODING_GZIP)
}
