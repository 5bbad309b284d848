//! Deflate compression, in its raw, zlib and gzip wrappings.

use miniz_oxide::inflate::{self, TINFLStatus};

use super::{failed, invalid, non_negative};
use crate::{Context, Result, Str, Value};

constants! {
    ZLIB_ENCODING_RAW = -15, ZLIB_ENCODING_DEFLATE = 15, ZLIB_ENCODING_GZIP = 31, FORCE_DEFLATE = 15, FORCE_GZIP = 31,
}

/// `positions` are those of the level and the encoding among the arguments.
fn compressed(cx: &Context, data: &[u8], level: i64, encoding: i64, positions: [usize; 2]) -> Result<Value> {
    let level = match level {
        -1 => 6,
        0..=9 => level as u8,
        _ => return Err(invalid(cx, positions[0], "must be between -1 and 9")),
    };
    let raw = || miniz_oxide::deflate::compress_to_vec(data, level);
    let bytes = match encoding {
        ZLIB_ENCODING_RAW => raw(),
        ZLIB_ENCODING_DEFLATE => miniz_oxide::deflate::compress_to_vec_zlib(data, level),
        ZLIB_ENCODING_GZIP => [&b"\x1f\x8b\x08\0\0\0\0\0\0\x03"[..], &raw(), &gzip_trailer(data)].concat(),
        _ => {
            return Err(invalid(
                cx,
                positions[1],
                "must be one of ZLIB_ENCODING_RAW, ZLIB_ENCODING_GZIP, or ZLIB_ENCODING_DEFLATE",
            ));
        }
    };
    Ok(bytes[..].into())
}

fn gzip_trailer(data: &[u8]) -> [u8; 8] {
    (u64::from(crc32fast::hash(data)) | (data.len() as u64) << 32).to_le_bytes()
}

/// What follows the header (RFC 1952).
fn gzip_body(data: &[u8]) -> Option<&[u8]> {
    let (&[0x1f, 0x8b, 8, flags, ..], mut rest) = data.split_first_chunk::<10>()? else { return None };
    if flags & 4 != 0 {
        rest = rest.get(2 + usize::from(u16::from_le_bytes(*rest.first_chunk()?))..)?;
    }
    for _ in 0..(flags & 24).count_ones() {
        rest = &rest[memchr::memchr(0, rest)? + 1..];
    }
    rest.get(usize::from(flags & 2)..)
}

fn decompressed(cx: &Context, data: &[u8], max_length: i64, encoding: i64) -> Result<Value> {
    let limit = if max_length == 0 { Str::MAX_LEN } else { non_negative(cx, 2, max_length)? };
    let body = if encoding == ZLIB_ENCODING_GZIP { gzip_body(data).unwrap_or_default() } else { data };
    let inflate = if encoding == ZLIB_ENCODING_DEFLATE {
        inflate::decompress_to_vec_zlib_with_limit
    } else {
        inflate::decompress_to_vec_with_limit
    };
    match inflate(body, limit) {
        Ok(bytes) if encoding != ZLIB_ENCODING_GZIP || memchr::memmem::rfind(body, &gzip_trailer(&bytes)).is_some() => {
            Ok(bytes[..].into())
        }
        Err(error) if error.status == TINFLStatus::HasMoreOutput => failed(cx, "insufficient memory"),
        _ => failed(cx, "data error"),
    }
}

/// @php zlib_encode(string $data, int $encoding, int $level = -1): string|false
pub fn zlib_encode(cx: &Context, data: &Str, encoding: i64, level: i64) -> Result<Value> {
    compressed(cx, data, level, encoding, [3, 2])
}

/// @php zlib_decode(string $data, int $max_length = 0): string|false
pub fn zlib_decode(cx: &Context, data: &Str, max_length: i64) -> Result<Value> {
    let encoding = match data[..] {
        [0x1f, 0x8b, ..] => ZLIB_ENCODING_GZIP,
        [method, flags, ..] if method & 15 == 8 && u16::from_be_bytes([method, flags]).is_multiple_of(31) => {
            ZLIB_ENCODING_DEFLATE
        }
        _ => ZLIB_ENCODING_RAW,
    };
    decompressed(cx, data, max_length, encoding)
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
