//! `iconv`, on the C library's converters.

use std::ffi::CString;
use std::io::Error;
use std::sync::LazyLock;

use super::encoding::UTF8;
use super::search::Search;
use super::text::{mb_strlen, mb_substr};
use crate::library::strings::{before_nul, occurrences};
use crate::library::{failed, invalid, notice};
use crate::{Arr, Context, Native, Resource, Result, Str, Value, php_str};

constants! {
    ICONV_MIME_DECODE_STRICT = 1, ICONV_MIME_DECODE_CONTINUE_ON_ERROR = 2,
}

/// @php-const
pub const ICONV_IMPL: &str = "glibc";

struct Converter {
    handle: libc::iconv_t,
    ignore: bool,
    /// `//TRANSLIT` takes its tables from the thread's locale, which in PHP starts as `C.UTF-8`.
    is_unicode_locale: bool,
}

/// Runs `body` with this thread's `LC_CTYPE` set to `C.UTF-8`, if the system has that.
fn in_unicode_locale<T>(body: impl FnOnce() -> T) -> T {
    // SAFETY: the name is a C string. The locale is never freed or changed, so any thread may use it.
    static LOCALE: LazyLock<usize> = LazyLock::new(|| unsafe {
        libc::newlocale(libc::LC_CTYPE_MASK, c"C.UTF-8".as_ptr(), std::ptr::null_mut()).expose_provenance()
    });
    // SAFETY: each is a live locale, or null, which changes nothing.
    let switch = |locale: libc::locale_t| unsafe { libc::uselocale(locale) };
    let earlier = switch(std::ptr::with_exposed_provenance_mut(*LOCALE));
    let result = body();
    switch(earlier);
    result
}

type Converted = std::result::Result<(Vec<u8>, usize), (Vec<u8>, i32)>;

impl Native for Converter {}

impl Drop for Converter {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and this is its only owner.
        unsafe { libc::iconv_close(self.handle) };
    }
}

impl Converter {
    fn new(cx: &Context, from: &[u8], to: &[u8]) -> Option<Converter> {
        let name =
            |name: &[u8]| CString::new(if name.is_empty() { b"UTF-8" } else { before_nul(name) }).unwrap_or_default();
        let ignore = to.ends_with(b"//IGNORE") || to.ends_with(b"//IGNORE//TRANSLIT");
        // SAFETY: the names are C strings.
        let handle = unsafe { libc::iconv_open(name(to).as_ptr(), name(from).as_ptr()) };
        let is_unicode_locale = to.contains(&b'/') && crate::library::locale::is_unicode(cx);
        (handle as isize != -1).then(|| Converter { handle, ignore, is_unicode_locale })
    }

    /// The converted text and, unless `is_last`, the length of the unfinished character at its end; or the text so far and the `errno`.
    fn convert(&self, text: &[u8], is_last: bool) -> Converted {
        if self.is_unicode_locale { in_unicode_locale(|| self.run(text, is_last)) } else { self.run(text, is_last) }
    }

    fn run(&self, text: &[u8], is_last: bool) -> Converted {
        let (mut input, mut input_left) = (text.as_ptr().cast_mut().cast::<libc::c_char>(), text.len());
        let mut out = Vec::<u8>::new();
        while input_left > 0 || is_last {
            out.reserve(input_left + 64);
            let flushing = input_left == 0;
            // SAFETY: each pointer is valid for the length passed with it, and the call fills what it takes of `room`.
            let stopped = unsafe {
                let (mut output, mut room) = (out.as_mut_ptr().add(out.len()).cast(), out.capacity() - out.len());
                let source = if flushing { std::ptr::null_mut() } else { &raw mut input };
                let count = libc::iconv(self.handle, source, &mut input_left, &mut output, &mut room);
                out.set_len(out.capacity() - room);
                count == usize::MAX
            };
            match Error::last_os_error().raw_os_error().filter(|_| stopped) {
                None if flushing => break,
                None | Some(libc::E2BIG) => {}
                Some(libc::EINVAL) if !is_last => return Ok((out, input_left)),
                Some(libc::EILSEQ) if self.ignore && input_left <= 1 => break,
                Some(libc::EILSEQ) if self.ignore => (input, input_left) = (input.wrapping_add(1), input_left - 1),
                Some(error) => return Err((out, error)),
            }
        }
        Ok((out, 0))
    }
}

/// @php __tine_iconv_start(string $from, string $to): mixed
pub fn start(cx: &Context, from: &Str, to: &Str) -> Value {
    Converter::new(cx, from, to).map(Resource::new).into()
}

/// The converted text or false, and the bytes to give again with the next piece.
///
/// @php __tine_iconv_add(mixed $converter, string $bytes, bool $is_last): array
pub fn add(converter: &Value, bytes: &Str, is_last: bool) -> Arr {
    let converter = converter.as_resource().and_then(Resource::downcast::<Converter>);
    match converter.and_then(|converter| converter.convert(bytes, is_last).ok()) {
        Some((text, left)) => Arr::list([text[..].into(), bytes[bytes.len() - left..].into()]),
        None => Arr::list([Value::FALSE, Str::empty().into()]),
    }
}

/// @php iconv(string $from_encoding, string $to_encoding, string $string): string|false
pub fn iconv(cx: &Context, from: &Str, to: &Str, string: &Str) -> Result<Value> {
    let Some(converter) = Converter::new(cx, from, to) else {
        return failed(cx, format_args!("Wrong encoding, conversion from \"{from}\" to \"{to}\" is not allowed"));
    };
    match converter.convert(string, true) {
        Ok((converted, _)) => return Ok(converted[..].into()),
        Err((_, libc::EINVAL)) => notice(cx, "Detected an incomplete multibyte character in input string")?,
        Err(_) => notice(cx, "Detected an illegal character in input string")?,
    }
    Ok(Value::FALSE)
}

fn utf8_name() -> &'static Str {
    php_str!(b"UTF-8")
}

/// Runs `operation` on the texts as UTF-8; false if one cannot be converted.
fn in_utf8<const N: usize>(
    cx: &Context,
    texts: [&Str; N],
    encoding: Option<&Str>,
    operation: impl FnOnce([Str; N]) -> Result<Value>,
) -> Result<Value> {
    // PHP counts in UCS-4LE, and says so.
    if let Some(encoding) = encoding
        && iconv(cx, encoding, php_str!(b"UCS-4LE"), &Str::empty())?.is_false()
    {
        return Ok(Value::FALSE);
    }
    let mut converted = [const { Str::empty() }; N];
    for (target, text) in converted.iter_mut().zip(texts) {
        let Ok(text) = iconv(cx, encoding.unwrap_or(utf8_name()), utf8_name(), text)?.into_str() else {
            return Ok(Value::FALSE);
        };
        *target = text;
    }
    operation(converted)
}

/// @php iconv_strlen(string $string, ?string $encoding = null): int|false
pub fn iconv_strlen(cx: &Context, string: &Str, encoding: Option<&Str>) -> Result<Value> {
    in_utf8(cx, [string], encoding, |[text]| mb_strlen(cx, &text, Some(utf8_name())).map(Value::from))
}

/// @php iconv_substr(string $string, int $offset, ?int $length = null, ?string $encoding = null): string|false
pub fn iconv_substr(
    cx: &Context,
    string: &Str,
    offset: i64,
    length: Option<i64>,
    encoding: Option<&Str>,
) -> Result<Value> {
    in_utf8(cx, [string], encoding, |[text]| {
        iconv(
            cx,
            utf8_name(),
            encoding.unwrap_or(utf8_name()),
            &mb_substr(cx, &text, offset.max(-i64::MAX), length.map(|it| it.max(-i64::MAX)), Some(utf8_name()))?,
        )
    })
}

fn position(cx: &Context, texts: [&Str; 2], mut offset: i64, encoding: Option<&Str>, last: bool) -> Result<Value> {
    let [haystack, needle] = texts;
    let outside = || invalid(cx, 3, "must be contained in argument #1 ($haystack)");
    if offset < 0 {
        let Some(len) = iconv_strlen(cx, haystack, encoding)?.as_int() else { return Ok(Value::FALSE) };
        offset = Some(offset + len).filter(|&offset| offset >= 0).ok_or_else(outside)?;
    }
    if needle.is_empty() {
        return Ok(Value::FALSE);
    }
    in_utf8(cx, [needle], encoding, |[needle]| {
        // The haystack is converted only as far as the search goes, and a fault right at its start goes unreported.
        let Some(converter) = Converter::new(cx, encoding.unwrap_or(utf8_name()), b"UTF-8") else {
            return Ok(Value::FALSE);
        };
        let outcome = converter.convert(haystack, true);
        let (fault, Ok((text, _)) | Err((text, _))) = (outcome.is_err(), outcome);
        let text = Str::new(&text);
        let len = mb_strlen(cx, &text, Some(utf8_name()))?;
        // The last match is the last of those that do not overlap.
        let found = match last {
            true => occurrences(&text, &needle).last().map(|at| super::count_starts(&text[..at])),
            false => Search { last, fold: false }.position(cx, &text, &needle, offset.min(len), UTF8)?,
        };
        let is_reached = last || found.is_none_or(|at| at + super::count_starts(&needle) == len as usize);
        if fault && !text.is_empty() && is_reached {
            return in_utf8(cx, [haystack], encoding, |_| Ok(Value::FALSE));
        }
        if offset > len { Err(outside()) } else { Ok(Value::or_false(found)) }
    })
}

/// @php iconv_strpos(string $haystack, string $needle, int $offset = 0, ?string $encoding = null): int|false
pub fn iconv_strpos(cx: &Context, haystack: &Str, needle: &Str, offset: i64, encoding: Option<&Str>) -> Result<Value> {
    position(cx, [haystack, needle], offset, encoding, false)
}

/// @php iconv_strrpos(string $haystack, string $needle, ?string $encoding = null): int|false
pub fn iconv_strrpos(cx: &Context, haystack: &Str, needle: &Str, encoding: Option<&Str>) -> Result<Value> {
    position(cx, [haystack, needle], 0, encoding, true)
}
