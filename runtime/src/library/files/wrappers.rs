//! What a URL's scheme means: files, `php://`, `data:`, and the [`Wrapper`]s that are registered.

use std::cell::{Cell, OnceCell, RefCell};
use std::fs::{File, OpenOptions};
use std::io::{self, Cursor};
use std::os::fd::BorrowedFd;
use std::rc::Rc;

use super::as_path;
use super::contexts::context_argument;
use super::device::{Io, Memory, Output, PlainFile};
use super::stream::{Pace, Stream};
use crate::library::strings::encode::{base64_decode, urldecode};
use crate::library::strings::find;
use crate::library::{install, notice};
use crate::{Arr, Context, Result, Str, Value};

/// `context` is a stream context or null.
pub trait Wrapper {
    /// A `mode` of `None` opens a directory.
    fn open(&self, cx: &Context, uri: &Str, mode: Option<&[u8]>, context: &Value) -> Io<Stream>;

    /// `url_stat`, `unlink`, `rename`, `mkdir`, `rmdir` or `stream_metadata`, with the arguments and result that the
    /// method of this name has in a wrapper written in PHP.
    fn operate(&self, _cx: &Context, _operation: &str, _arguments: Arr, _context: &Value) -> Result<Value> {
        Ok(Value::FALSE)
    }

    fn is_local(&self) -> bool {
        false
    }
}

const BUILT_IN: [&str; 7] = ["https", "compress.zlib", "php", "file", "glob", "data", "http"];

/// What opens `http://` and `https://`. An extension's `__tine_install_http` sets it.
#[derive(Default)]
pub struct HttpWrapper(pub OnceCell<Rc<dyn Wrapper>>);

/// The lines of the heads of a fiber's latest request.
#[derive(Default)]
pub struct LastResponse {
    lines: RefCell<Vec<Vec<u8>>>,
    is_new: Cell<bool>,
}

tine_fibers::fiber_local!(pub static LAST_RESPONSE: LastResponse = LastResponse::default());

impl LastResponse {
    pub fn record(&self, lines: Vec<Vec<u8>>) {
        self.is_new.set(!lines.is_empty());
        self.lines.replace(lines);
    }
}

/// @php http_get_last_response_headers(): ?array
/// @returns list<string>|null
pub fn http_get_last_response_headers() -> Option<Arr> {
    let lines: Arr = LAST_RESPONSE.with(|last| last.lines.borrow().iter().map(|line| Str::new(line)).collect());
    Some(lines).filter(|lines| !lines.is_empty())
}

/// @php http_clear_last_response_headers(): void
pub fn http_clear_last_response_headers() {
    LAST_RESPONSE.with(|last| last.record(Vec::new()));
}

/// What `$http_response_header` is to become, if a request has been made since the last call.
///
/// @php __tine_new_response_headers(): ?array
/// @returns list<string>|null
pub fn new_response_headers() -> Option<Arr> {
    LAST_RESPONSE.with(|last| last.is_new.take()).then(http_get_last_response_headers).flatten()
}

fn open_http(cx: &Context, uri: &Str, mode: &[u8], context: &Value) -> Io<Stream> {
    if !cx.ini_flag("allow_url_fopen") {
        let scheme = String::from_utf8_lossy(scheme_of(uri));
        cx.warn_in_function(format_args!(
            "{scheme}:// wrapper is disabled in the server configuration by allow_url_fopen=0"
        ))?;
        return Err(io::Error::other("no suitable wrapper could be found").into());
    }
    let wrapper = &cx.state::<HttpWrapper>().0;
    if wrapper.get().is_none() {
        install(cx, "__tine_install_http")?;
    }
    let missing = "This program was built without the http:// wrapper; build it with -d allow_url_fopen=1";
    wrapper.get().ok_or_else(|| cx.error(missing))?.open(cx, uri, Some(mode), &context_argument(cx, context)?)
}

/// By scheme; `None` for one that this module handles itself.
type Entry = (Str, Option<Rc<dyn Wrapper>>);

struct Wrappers(RefCell<Vec<Entry>>);

impl Default for Wrappers {
    fn default() -> Wrappers {
        Wrappers(RefCell::new(BUILT_IN.map(|scheme| (scheme.into(), None)).into()))
    }
}

/// False if the scheme is taken.
pub fn register_wrapper(cx: &Context, scheme: &Str, wrapper: Rc<dyn Wrapper>) -> bool {
    let mut wrappers = cx.state::<Wrappers>().0.borrow_mut();
    let is_free = wrappers.iter().all(|entry| entry.0 != *scheme);
    wrappers.extend(is_free.then(|| (scheme.clone(), Some(wrapper))));
    is_free
}

fn scheme_of(uri: &[u8]) -> &[u8] {
    let (scheme, rest) =
        uri.split_at(uri.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count());
    if scheme.len() > 1 && rest.starts_with(b"://") || uri.starts_with(b"data:") { scheme } else { b"file" }
}

fn entry_for(cx: &Context, uri: &[u8]) -> Option<Entry> {
    cx.state::<Wrappers>().0.borrow().iter().find(|entry| entry.0.eq_ignore_ascii_case(scheme_of(uri))).cloned()
}

pub(super) fn wrapper_for(cx: &Context, uri: &[u8]) -> Option<Rc<dyn Wrapper>> {
    cx.existing_state::<Wrappers>().and_then(|_| entry_for(cx, uri)?.1)
}

/// Lets the wrapper that is registered for `uri`, if there is one, do [`Wrapper::operate`].
pub fn delegated(cx: &Context, operation: &str, uri: &Str, more: &[Value], context: &Value) -> Result<Option<Value>> {
    let Some(wrapper) = wrapper_for(cx, uri) else { return Ok(None) };
    let arguments = std::iter::once(uri.into()).chain(more.iter().cloned()).collect();
    wrapper.operate(cx, operation, arguments, &context_argument(cx, context)?).map(Some)
}

pub(super) fn open(cx: &Context, uri: &Str, mode: &[u8], context: &Value) -> Io<Stream> {
    match entry_for(cx, uri) {
        Some((_, Some(wrapper))) => wrapper.open(cx, uri, Some(mode), &context_argument(cx, context)?),
        Some((scheme, None)) if scheme.starts_with(b"http") => open_http(cx, uri, mode, context),
        Some((scheme, None)) if scheme.starts_with(b"compress") => open_layered(cx, "zlib", uri, mode, context),
        Some((_, None)) if uri.get(..13).is_some_and(|start| start.eq_ignore_ascii_case(b"php://filter/")) => {
            open_layered(cx, "filter", uri, mode, context)
        }
        Some((scheme, None)) => Ok(match scheme.as_bytes() {
            b"glob" => Err(io::Error::other("wrapper does not support stream open")),
            b"php" => open_php(cx, uri, mode),
            b"data" => open_data(uri, mode),
            _ if let Some(contents) = super::held::embedded(cx, uri) => open_embedded(&contents, uri, mode),
            _ => {
                super::status::forget(cx);
                open_file(uri, mode).map(|file| file_stream(file, uri, mode))
            }
        }?),
        None => {
            let scheme = String::from_utf8_lossy(scheme_of(uri));
            cx.warn_in_function(format_args!(
                "Unable to find the wrapper \"{scheme}\" - did you forget to enable it when you configured PHP?"
            ))?;
            Err(io::Error::from_raw_os_error(libc::ENOENT).into())
        }
    }
}

/// A stream that the prelude puts on top of another. It is compiled only if some string spells its scheme.
fn open_layered(cx: &Context, kind: &str, uri: &Str, mode: &[u8], context: &Value) -> Io<Stream> {
    let missing =
        || cx.error(format_args!("This program was built without {uri}: no string in it starts with that scheme"));
    let opener = cx.find_function(format!("__tine_open_{kind}").as_bytes()).ok_or_else(missing)?;
    let opened =
        crate::Callable::new(opener, Value::NULL).call(cx, [uri.into(), Str::new(mode).into(), context.clone()])?;
    if !opened.is_resource() {
        return Err(io::Error::other("operation failed").into());
    }
    let mut stream = super::stream_argument(cx, 1, &opened)?.cover(Rc::new(Output));
    (stream.uri, stream.labels[0]) = (uri.clone(), if kind == "zlib" { "ZLIB" } else { "PHP" });
    Ok(stream)
}

fn memory_stream(bytes: Vec<u8>, access: u8, labels: [&'static str; 2], uri: &[u8], mode: &[u8]) -> Stream {
    Stream::new(
        Rc::new(Memory { bytes: RefCell::new(Cursor::new(bytes)), access, details: Arr::new() }),
        labels,
        Pace::Whole,
        uri,
        mode,
    )
}

pub(super) fn open_php(cx: &Context, uri: &[u8], mode: &[u8]) -> io::Result<Stream> {
    let standard = |descriptor| {
        // SAFETY: the standard descriptors stay open for the life of the process.
        let copy = unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned()?;
        // Like `echo`, writing to stdout or stderr holds the thread, so that forks do not cut into each other's lines.
        let device = if descriptor == 0 { PlainFile::pipe(copy) } else { PlainFile::new(copy.into(), None) };
        Ok(Stream::new(Rc::new(device), ["PHP", "STDIO"], Pace::Interactive, uri, mode))
    };
    let memory = |kind: &'static str| {
        let is_writable = mode.iter().any(|byte| b"w+".contains(byte));
        let mode: &[u8] = if mode.contains(&b'a') {
            b"a+b"
        } else if is_writable {
            b"w+b"
        } else {
            b"rb"
        };
        Ok(memory_stream(Vec::new(), mode[0], ["PHP", kind], uri, mode))
    };
    match &uri["php://".len()..].to_ascii_lowercase()[..] {
        b"stdin" | b"fd/0" => standard(0),
        b"stdout" | b"fd/1" => standard(1),
        b"stderr" | b"fd/2" => standard(2),
        b"output" => Ok(Stream::new(Rc::new(Output), ["PHP", "Output"], Pace::Whole, uri, b"wb")),
        b"input" => {
            Ok(memory_stream(cx.host().map_or(&[][..], |host| host.input()).into(), b'r', ["PHP", "Input"], uri, b"rb"))
        }
        b"memory" => memory("MEMORY"),
        name if name.starts_with(b"temp") => memory("TEMP"),
        _ => Err(io::Error::other("Tine does not support this php:// URL")),
    }
}

/// RFC 2397: `data:TYPE;NAME=VALUE;base64,BYTES`.
fn open_data(uri: &[u8], mode: &[u8]) -> io::Result<Stream> {
    let malformed = |problem: &str| io::Error::other(format!("rfc2397: {problem}"));
    let comma = find(uri, b",").ok_or_else(|| malformed("no comma in URL"))?;
    let ([b'/', b'/', head @ ..] | head) = &uri["data:".len()..comma];
    let (head, is_base64) = head.strip_suffix(b";base64").map_or((head, false), |head| (head, true));
    let (mut parts, mut details) = (head.split(|&byte| byte == b';'), Arr::new());
    match parts.next() {
        Some(kind) if kind.contains(&b'/') => details.put("mediatype", kind),
        _ if head.is_empty() => {}
        _ => return Err(malformed("illegal media type")),
    }
    for parameter in parts {
        let (name, value) = parameter.split_at(find(parameter, b"=").ok_or_else(|| malformed("illegal parameter"))?);
        if name != b"mediatype" {
            details.insert((&Str::new(name)).into(), value[1..].into());
        }
    }
    details.put("base64", is_base64);
    let data = Str::new(&uri[comma + 1..]);
    let data = if is_base64 { base64_decode(&data, true).into_str().ok() } else { Some(urldecode(&data)) };
    let bytes = RefCell::new(Cursor::new(data.ok_or_else(|| malformed("unable to decode"))?.to_vec()));
    Ok(Stream::new(Rc::new(Memory { bytes, access: b'r', details }), ["RFC2397"; 2], Pace::Whole, uri, mode))
}

fn open_embedded(contents: &[u8], uri: &[u8], mode: &[u8]) -> io::Result<Stream> {
    if !mode.starts_with(b"r") || mode.contains(&b'+') {
        return Err(io::Error::from_raw_os_error(libc::EROFS));
    }
    Ok(memory_stream(contents.to_vec(), b'r', ["plainfile", "STDIO"], uri, mode))
}

pub(super) fn open_file(uri: &[u8], mode: &[u8]) -> io::Result<File> {
    let kind = mode.first().copied().filter(|kind| b"rwaxc".contains(kind));
    let invalid = || io::Error::other(format!("`{}' is not a valid mode for fopen", crate::Shown(mode)));
    let (kind, both) = (kind.ok_or_else(invalid)?, mode.contains(&b'+'));
    let mut options = OpenOptions::new();
    options.read(kind == b'r' || both).write(kind != b'r' || both).append(kind == b'a');
    options.create(kind != b'r').truncate(kind == b'w').create_new(kind == b'x').open(as_path(uri))
}

fn file_stream(file: File, uri: &[u8], mode: &[u8]) -> Stream {
    let pace = if file.metadata().is_ok_and(|data| data.is_file()) { Pace::Whole } else { Pace::Interactive };
    let device = if pace == Pace::Whole { PlainFile::new(file, None) } else { PlainFile::pipe(file.into()) };
    Stream::new(Rc::new(device), ["plainfile", "STDIO"], pace, uri, mode)
}

/// @php stream_get_wrappers(): array
/// @returns list<string>
pub fn stream_get_wrappers(cx: &Context) -> Arr {
    cx.state::<Wrappers>().0.borrow().iter().map(|entry| &entry.0).collect()
}

fn unregister(cx: &Context, scheme: &Str) -> Option<Entry> {
    let mut wrappers = cx.state::<Wrappers>().0.borrow_mut();
    wrappers.iter().position(|entry| entry.0 == *scheme).map(|index| wrappers.remove(index))
}

/// @php stream_wrapper_unregister(string $protocol): bool
pub fn stream_wrapper_unregister(cx: &Context, protocol: &Str) -> Result<bool> {
    if unregister(cx, protocol).is_some() {
        return Ok(true);
    }
    cx.warn_in_function(format_args!("Unable to unregister protocol {protocol}://")).map(|()| false)
}

/// @php stream_wrapper_restore(string $protocol): bool
pub fn stream_wrapper_restore(cx: &Context, protocol: &Str) -> Result<bool> {
    if !BUILT_IN.iter().any(|scheme| scheme.as_bytes() == protocol.as_bytes()) {
        return cx.warn_in_function(format_args!("{protocol}:// never existed, nothing to restore")).map(|()| false);
    }
    let former = unregister(cx, protocol);
    cx.state::<Wrappers>().0.borrow_mut().push((protocol.clone(), None));
    if matches!(former, Some((_, None))) {
        notice(cx, format_args!("{protocol}:// was never changed, nothing to restore"))?;
    }
    Ok(true)
}

/// @php stream_is_local($stream): bool
pub fn stream_is_local(cx: &Context, stream: &Value) -> Result<bool> {
    let uri = stream.as_str().map_or_else(|| super::stream_argument(cx, 1, stream).map(|stream| &stream.uri), Ok)?;
    let is_remote = ["http", "https", "ftp", "ftps", "data"].iter().any(|scheme| scheme.as_bytes() == scheme_of(uri));
    Ok(wrapper_for(cx, uri).map_or(!is_remote, |wrapper| wrapper.is_local()))
}
