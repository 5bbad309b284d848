//! Deflate piece by piece: `deflate_add`, `inflate_add`, the zlib filters and gzip files.

use std::cell::RefCell;
use std::ffi::c_int;
use std::mem::MaybeUninit;

use libz_sys as z;

use super::strings::split::join;
use super::zlib::{NO_SUCH_ENCODING, ZLIB_ENCODING_DEFLATE, ZLIB_ENCODING_GZIP, ZLIB_ENCODING_RAW};
use super::{failed, invalid};
use crate::convert::{to_int, to_str};
use crate::{Arr, Context, Native, Resource, Result, Str, Value};

constants! {
    ZLIB_NO_FLUSH = 0, ZLIB_PARTIAL_FLUSH = 1, ZLIB_SYNC_FLUSH = 2, ZLIB_FULL_FLUSH = 3, ZLIB_FINISH = 4, ZLIB_BLOCK = 5,
    ZLIB_OK = 0, ZLIB_STREAM_END = 1, ZLIB_NEED_DICT = 2, ZLIB_STREAM_ERROR = -2, ZLIB_DATA_ERROR = -3, ZLIB_BUF_ERROR = -5,
    ZLIB_DEFAULT_STRATEGY = 0, ZLIB_FILTERED = 1, ZLIB_HUFFMAN_ONLY = 2, ZLIB_RLE = 3, ZLIB_FIXED = 4,
}

pub(super) struct Zlib {
    /// zlib keeps its address, and leaves its pointers null or valid. A call on one that failed to start is an error.
    stream: Box<MaybeUninit<z::z_stream>>,
    deflates: bool,
    status: c_int,
    consumed: usize,
    dictionary: Str,
}

impl Native for RefCell<Zlib> {}

impl Drop for Zlib {
    fn drop(&mut self) {
        // SAFETY: see `stream`.
        unsafe {
            if self.deflates {
                z::deflateEnd(self.stream.as_mut_ptr())
            } else {
                z::inflateEnd(self.stream.as_mut_ptr())
            }
        };
    }
}

impl Zlib {
    /// `window` is negative for raw data, and from 16 on for gzip.
    pub(super) fn new(deflates: bool, [window, level, memory, strategy]: [i64; 4], dictionary: Str) -> Zlib {
        let mut zlib =
            Zlib { stream: Box::new(MaybeUninit::zeroed()), deflates, status: z::Z_OK, consumed: 0, dictionary };
        let (stream, size) = (zlib.stream.as_mut_ptr(), size_of::<z::z_stream>() as c_int);
        let (words, len) = (zlib.dictionary.as_ptr(), zlib.dictionary.len() as u32);
        // SAFETY: zlib takes a zeroed stream and fills it in, and copies the dictionary.
        unsafe {
            if deflates {
                z::deflateInit2_(
                    stream,
                    level as _,
                    z::Z_DEFLATED,
                    window as _,
                    memory as _,
                    strategy as _,
                    z::zlibVersion(),
                    size,
                );
            } else {
                z::inflateInit2_(stream, window as _, z::zlibVersion(), size);
            }
            if len > 0 && deflates {
                z::deflateSetDictionary(stream, words, len);
            } else if len > 0 && window < 0 {
                z::inflateSetDictionary(stream, words, len);
            }
        }
        zlib
    }

    fn restart(&mut self) {
        // SAFETY: see `stream`.
        self.status = unsafe {
            if self.deflates {
                z::deflateReset(self.stream.as_mut_ptr())
            } else {
                z::inflateReset(self.stream.as_mut_ptr())
            }
        };
        self.consumed = 0;
    }

    /// `None` if the data is wrong. What follows the end is left out of `consumed`.
    fn add(&mut self, bytes: &Str, flush: i64) -> Option<Str> {
        let out = self.pump(bytes, flush, 8192, Str::MAX_LEN);
        matches!(self.status, z::Z_OK | z::Z_STREAM_END | z::Z_BUF_ERROR).then_some(out)
    }

    /// A whole stream, of at most `limit` bytes. The error is zlib's status.
    pub(super) fn finish(mut self, bytes: &Str, is_stored: bool, limit: usize) -> std::result::Result<Str, c_int> {
        let room = match is_stored {
            // The blocks of stored data are as long as the room given.
            // SAFETY: see `stream`.
            true => unsafe { z::deflateBound(self.stream.as_mut_ptr(), bytes.len() as _) }.min(u32::MAX as _) as usize,
            false => (bytes.len() * 2 + 64).min(1 << 16),
        };
        let out = self.pump(bytes, ZLIB_FINISH, room, limit);
        match self.status {
            _ if out.len() > limit => Err(z::Z_MEM_ERROR),
            z::Z_STREAM_END => Ok(out),
            status => Err(status),
        }
    }

    /// Gives zlib `room` bytes at a time, until it has no more to say or has passed `limit`.
    fn pump(&mut self, bytes: &Str, flush: i64, room: usize, limit: usize) -> Str {
        let (stream, mut out, mut buffer) =
            (self.stream.as_mut_ptr(), Str::empty(), Box::<[u8]>::new_uninit_slice(room));
        // SAFETY: see `stream`. Each buffer is valid for its length, and zlib has filled what it says it has.
        unsafe {
            ((*stream).next_in, (*stream).avail_in) = (bytes.as_ptr().cast_mut(), bytes.len() as u32);
            while self.status != z::Z_STREAM_END && out.len() <= limit {
                ((*stream).next_out, (*stream).avail_out) = (buffer.as_mut_ptr().cast(), buffer.len() as u32);
                self.status =
                    if self.deflates { z::deflate(stream, flush as _) } else { z::inflate(stream, z::Z_SYNC_FLUSH) };
                out.append(std::slice::from_raw_parts(
                    buffer.as_ptr().cast(),
                    buffer.len() - (*stream).avail_out as usize,
                ));
                let goes_on = match self.status {
                    z::Z_NEED_DICT => {
                        z::inflateSetDictionary(stream, self.dictionary.as_ptr(), self.dictionary.len() as u32)
                            == z::Z_OK
                    }
                    status => status == z::Z_OK && (*stream).avail_out == 0,
                };
                if !goes_on {
                    break;
                }
            }
            self.consumed += bytes.len() - (*stream).avail_in as usize;
        }
        out
    }
}

fn with_state<T>(state: &Value, action: impl FnOnce(&mut Zlib) -> T) -> Option<T> {
    Some(action(&mut state.as_resource()?.downcast::<RefCell<Zlib>>()?.borrow_mut()))
}

/// @php __tine_zlib_start(bool $deflates, int $window, int $level): mixed
pub fn start(deflates: bool, window: i64, level: i64) -> Value {
    Resource::new(RefCell::new(Zlib::new(deflates, [window, level, 9, 0], Str::empty()))).into()
}

/// @php __tine_zlib_add(mixed $state, string $bytes, int $flush): string|false
pub fn add(state: &Value, bytes: &Str, flush: i64) -> Value {
    Value::or_false(with_state(state, |zlib| zlib.add(bytes, flush)).flatten())
}

/// The status, and how many bytes have been inflated.
///
/// @php __tine_zlib_progress(mixed $state): array
/// @returns list<int>
pub fn progress(state: &Value) -> Arr {
    with_state(state, |zlib| Arr::list([i64::from(zlib.status).into(), zlib.consumed.into()])).unwrap_or_default()
}

/// [`start`] with the arguments of `deflate_init` or `inflate_init`.
///
/// @php __tine_zlib_context(bool $deflates, int $encoding, array $options): mixed
/// @effects objects
pub fn context(cx: &Context, deflates: bool, encoding: i64, options: &Arr) -> Result<Value> {
    let option = |name: &str, default: i64, min: i64, max: i64| match options
        .lookup(name)
        .map_or(Ok(default), |value| to_int(cx, value))?
    {
        value if (min..=max).contains(&value) => Ok(value),
        _ => Err(
            cx.value_error(format_args!("{}(): \"{name}\" option must be between {min} and {max}", cx.function_name()))
        ),
    };
    let (level, memory) = (option("level", -1, -1, 9)?, option("memory", 8, 1, 9)?);
    let (window, strategy) = (option("window", 15, 8, 15)?, option("strategy", 0, 0, ZLIB_FIXED)?);
    let dictionary = match options.lookup("dictionary") {
        Some(words) if let Some(words) = words.as_arr() => Str::from_slices(&[&join(cx, &"\0".into(), words)?, b"\0"]),
        words => to_str(cx, words.unwrap_or(&crate::NULL))?,
    };
    let window = match encoding {
        ZLIB_ENCODING_RAW => -window,
        ZLIB_ENCODING_DEFLATE | ZLIB_ENCODING_GZIP => encoding - 15 + window,
        _ if deflates => return Err(invalid(cx, 1, NO_SUCH_ENCODING)),
        _ => {
            return Err(
                cx.value_error("Encoding mode must be ZLIB_ENCODING_RAW, ZLIB_ENCODING_GZIP or ZLIB_ENCODING_DEFLATE")
            );
        }
    };
    Ok(Resource::new(RefCell::new(Zlib::new(deflates, [window, level, memory, strategy], dictionary))).into())
}

/// [`add`] as `deflate_add` and `inflate_add` do it: after the end, a new stream starts.
///
/// @php __tine_zlib_next(mixed $state, string $bytes, int $flush): string|false
pub fn next(cx: &Context, state: &Value, bytes: &Str, flush: i64) -> Result<Value> {
    if !(ZLIB_NO_FLUSH..=ZLIB_BLOCK).contains(&flush) {
        let modes = "ZLIB_NO_FLUSH, ZLIB_PARTIAL_FLUSH, ZLIB_SYNC_FLUSH, ZLIB_FULL_FLUSH, ZLIB_BLOCK, or ZLIB_FINISH";
        return Err(invalid(cx, 3, format_args!("must be one of {modes}")));
    }
    let out = with_state(state, |zlib| {
        if zlib.status == z::Z_STREAM_END {
            zlib.restart();
        }
        if bytes.is_empty() && flush != ZLIB_FINISH { Some(Str::empty()) } else { zlib.add(bytes, flush) }
    });
    out.flatten().map_or_else(|| failed(cx, "data error"), |out| Ok(out.into()))
}
