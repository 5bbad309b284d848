//! Devices and wrappers that the prelude writes in PHP: user wrappers, filters and gzip files.
//!
//! Each is a closure that takes the name of an operation and two arguments. Dropping a resource runs no user code, so
//! the closure holds an object whose destructor closes the stream.

use std::any::Any;
use std::cell::RefCell;
use std::io::{self, SeekFrom};
use std::rc::Rc;

use super::device::{Device, Fault, Io, Output, Request};
use super::handles::{SEEK_CUR, SEEK_END, SEEK_SET};
use super::stream::{Pace, Stream, new_resource, stream_argument};
use super::wrappers::{Wrapper, register_wrapper};
use crate::{Arr, Callable, Context, Native, Obj, Resource, Result, Str, Value};

constants! {
    STREAM_USE_PATH = 1, STREAM_IGNORE_URL = 2, STREAM_REPORT_ERRORS = 8, STREAM_MUST_SEEK = 16, STREAM_IS_URL = 1,
    STREAM_URL_STAT_LINK = 1, STREAM_URL_STAT_QUIET = 2, STREAM_MKDIR_RECURSIVE = 1,
    STREAM_OPTION_BLOCKING = 1, STREAM_OPTION_READ_BUFFER = 2, STREAM_OPTION_WRITE_BUFFER = 3, STREAM_OPTION_READ_TIMEOUT = 4,
    STREAM_BUFFER_NONE = 0, STREAM_BUFFER_LINE = 1, STREAM_BUFFER_FULL = 2, STREAM_CAST_AS_STREAM = 0, STREAM_CAST_FOR_SELECT = 3,
    STREAM_META_TOUCH = 1, STREAM_META_OWNER_NAME = 2, STREAM_META_OWNER = 3, STREAM_META_GROUP_NAME = 4, STREAM_META_GROUP = 5,
    STREAM_META_ACCESS = 6, STREAM_FILTER_READ = 1, STREAM_FILTER_WRITE = 2, STREAM_FILTER_ALL = 3,
    PSFS_ERR_FATAL = 0, PSFS_FEED_ME = 1, PSFS_PASS_ON = 2, PSFS_FLAG_NORMAL = 0, PSFS_FLAG_FLUSH_INC = 1, PSFS_FLAG_FLUSH_CLOSE = 2,
}

struct Scripted(Callable);

impl Scripted {
    fn ask(&self, cx: &Context, operation: &str, first: impl Into<Value>, second: impl Into<Value>) -> Result<Value> {
        self.0.call(cx, [operation.into(), first.into(), second.into()])
    }

    fn count(&self, cx: &Context, operation: &str, first: Value, second: i64) -> Io<usize> {
        self.ask(cx, operation, first, second)?.as_int().and_then(|count| count.try_into().ok()).ok_or(Fault::Quiet)
    }
}

impl Device for Scripted {
    fn read(&self, cx: &Context, into: &mut Vec<u8>, wanted: usize) -> Io<bool> {
        let answer = self.ask(cx, "read", wanted, false)?;
        let Some([bytes, is_last]) = answer.as_arr().map(Arr::list_slots) else { return Err(Fault::Quiet) };
        into.extend_from_slice(bytes.as_str().ok_or(Fault::Quiet)?);
        Ok(is_last.is_true())
    }

    fn write(&self, cx: &Context, bytes: &[u8]) -> Io<usize> {
        self.count(cx, "write", bytes.into(), 0)
    }

    fn seek(&self, cx: &Context, target: SeekFrom) -> Io<u64> {
        let (offset, whence) = match target {
            SeekFrom::Start(offset) => (offset as i64, SEEK_SET),
            SeekFrom::Current(offset) => (offset, SEEK_CUR),
            SeekFrom::End(offset) => (offset, SEEK_END),
        };
        self.count(cx, "seek", offset.into(), whence).map(|position| position as u64)
    }

    fn control(&self, cx: &Context, request: Request) -> Result<Value> {
        let (operation, first, second) = match request {
            Request::Flush => ("flush", 0, 0),
            Request::Sync => ("sync", 0, 0),
            Request::Close => ("close", 0, 0),
            Request::IsAtEnd => ("eof", 0, 0),
            Request::IsSeekable => ("seekable", 0, 0),
            Request::Truncate(size) => ("truncate", size as i64, 0),
            Request::Lock(operation) => ("lock", operation, 0),
            Request::Status => ("stat", 0, 0),
            Request::Size => ("stat", 0, 1),
            Request::SetBlocking(enable) => ("blocking", enable.into(), 0),
            Request::SetTimeout(seconds, microseconds) => ("timeout", seconds, microseconds),
            Request::NextEntry => ("entry", 0, 0),
        };
        self.ask(cx, operation, first, second)
    }

    fn describe(&self, cx: &Context, data: &mut Arr) -> Result<()> {
        let wrapper = self.ask(cx, "wrapper", false, false)?;
        if wrapper.is_set() {
            data.put("wrapper_data", wrapper);
        }
        Ok(())
    }

    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        self.0.trace(visit);
    }
}

struct ScriptedWrapper {
    script: Scripted,
    is_local: bool,
}

impl Wrapper for ScriptedWrapper {
    fn open(&self, cx: &Context, uri: &Str, mode: Option<&[u8]>, context: &Value) -> Io<Stream> {
        let (operation, kind) =
            if mode.is_some() { ("stream_open", "user-space") } else { ("dir_opendir", "user-space-dir") };
        let answer = self.operate(cx, operation, Arr::list([uri.into(), mode.into()]), context)?;
        if let Some(problem) = answer.as_str() {
            return Err(io::Error::other(problem.lossy().into_owned()).into());
        }
        let device = Rc::new(Scripted(Callable::from_value(cx, &answer, None)?));
        Ok(Stream::new(device, ["user-space", kind], Pace::Chunked, uri, mode.unwrap_or(b"rb")))
    }

    fn operate(&self, cx: &Context, operation: &str, arguments: Arr, context: &Value) -> Result<Value> {
        self.script.ask(cx, operation, arguments, context.clone())
    }

    fn is_local(&self) -> bool {
        self.is_local
    }
}

/// @php __tine_wrapper_register(string $protocol, callable $script, bool $is_local): bool
pub fn register(cx: &Context, protocol: &Str, script: &Callable, is_local: bool) -> bool {
    register_wrapper(cx, protocol, Rc::new(ScriptedWrapper { script: Scripted(script.clone()), is_local }))
}

/// @php __tine_gzip_stream(callable $script, string $uri, string $mode): mixed
/// @effects user sees_lifetimes
pub fn gzip_stream(cx: &Context, script: &Callable, uri: &Str, mode: &Str) -> Value {
    Stream::new(Rc::new(Scripted(script.clone())), ["", "ZLIB"], Pace::Whole, uri, mode).into_value(cx)
}

/// The filters of a stream. If it has none yet, `$cover` makes its script from a stream of the former device.
///
/// @php __tine_stream_filters($stream, callable $cover): mixed
/// @effects user sees_lifetimes
pub fn filters(cx: &Context, resource: &Value, cover: &Callable) -> Result<Value> {
    let stream = stream_argument(cx, 1, resource)?;
    let scripted = stream.device().and_then(|device| (device as Rc<dyn Any>).downcast::<Scripted>().ok());
    let existing = scripted.map_or(Ok(Value::NULL), |scripted| scripted.ask(cx, "filters", false, false))?;
    if existing.is_set() {
        return Ok(existing);
    }
    let id = resource.as_resource().map_or(0, Resource::id) as u32;
    let below = Resource::with_id(id, Box::new(stream.cover(Rc::new(Output))));
    let script = Rc::new(Scripted(Callable::from_value(cx, &cover.call(cx, [below.into()])?, None)?));
    stream.device.replace(Some(script.clone()));
    script.ask(cx, "filters", false, false)
}

/// A resource that stands for an object of the prelude.
struct Token {
    kind: &'static str,
    held: RefCell<Value>,
}

impl Native for Token {
    fn type_name(&self) -> &'static str {
        if self.held.borrow().is_set() { self.kind } else { Resource::CLOSED }
    }

    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        visit(&self.held.borrow());
    }
}

/// @php __tine_token(object $held, bool $is_filter): mixed
pub fn token(cx: &Context, held: Obj, is_filter: bool) -> Value {
    let kind = if is_filter { "stream filter" } else { "userfilter.bucket brigade" };
    new_resource(cx, Box::new(Token { kind, held: RefCell::new(held.into()) }))
}

/// What a token stands for, or null; with `close` for the last time.
///
/// @php __tine_token_held(mixed $token, bool $close): mixed
pub fn held(token: &Value, close: bool) -> Value {
    let token = token.as_resource().and_then(Resource::downcast::<Token>);
    token.map(|token| if close { token.held.replace(Value::NULL) } else { token.held.borrow().clone() }).into()
}

/// A warning in the name of the function that the user called.
///
/// @php __tine_warn_in_builtin(string $message): void
pub fn warn(cx: &Context, message: &Str) -> Result<()> {
    cx.warn_in_function(message)
}

/// `fopen`, in the name of the function that the user called.
///
/// @php __tine_open(string $filename, string $mode, bool $use_include_path)
/// @returns resource|false
/// @effects user sees_lifetimes
pub fn open(cx: &Context, filename: &Str, mode: &Str, use_include_path: bool) -> Result<Value> {
    super::handles::fopen(cx, filename, mode, use_include_path, &crate::NULL)
}

/// The stream, or the reason for the failure.
///
/// @php __tine_try_open(string $filename, string $mode, bool $use_include_path, $context)
/// @returns resource|string
/// @effects user sees_lifetimes
pub fn try_open(cx: &Context, filename: &Str, mode: &Str, use_include_path: bool, context: &Value) -> Result<Value> {
    super::check_name(cx, 1, filename)?;
    match super::wrappers::open(cx, &super::contents::located(cx, filename, use_include_path), mode, context) {
        Ok(stream) => Ok(stream.into_value(cx)),
        Err(Fault::System(error)) => Ok(super::describe(&error).into()),
        Err(Fault::Quiet) => Ok("operation failed".into()),
        Err(Fault::Thrown) => Err(crate::Throw),
    }
}

/// `opendir`, in the name of the function that the user called.
///
/// @php __tine_open_directory(string $directory, $context)
/// @returns resource|false
/// @effects user
pub fn open_directory(cx: &Context, directory: &Str, context: &Value) -> Result<Value> {
    super::directories::opendir(cx, directory, context)
}
