//! `echo`, and output buffering.

use std::cell::{Cell, RefCell};
use std::io::{self, IsTerminal, Write};

use super::diagnostics::{E_DEPRECATED, E_NOTICE};
use super::exception::Pending;
use crate::library::response::before_sending;
use crate::{Arr, At, Callable, Context, Result, Scope, Str, Value, convert};

/// @php-const
pub const PHP_OUTPUT_HANDLER_WRITE: i64 = 0;
/// @php-const
pub const PHP_OUTPUT_HANDLER_CONT: i64 = 0;
/// @php-const
pub const PHP_OUTPUT_HANDLER_START: i64 = 1;
/// @php-const
pub const PHP_OUTPUT_HANDLER_CLEAN: i64 = 2;
/// @php-const
pub const PHP_OUTPUT_HANDLER_FLUSH: i64 = 4;
/// @php-const
pub const PHP_OUTPUT_HANDLER_FINAL: i64 = 8;
/// @php-const
pub const PHP_OUTPUT_HANDLER_END: i64 = 8;
/// @php-const
pub const PHP_OUTPUT_HANDLER_CLEANABLE: i64 = 16;
/// @php-const
pub const PHP_OUTPUT_HANDLER_FLUSHABLE: i64 = 32;
/// @php-const
pub const PHP_OUTPUT_HANDLER_REMOVABLE: i64 = 64;
/// @php-const
pub const PHP_OUTPUT_HANDLER_STDFLAGS: i64 = 112;

crate::constants! {
    PHP_OUTPUT_HANDLER_STARTED = 4096, PHP_OUTPUT_HANDLER_DISABLED = 8192, PHP_OUTPUT_HANDLER_PROCESSED = 16384,
}

const BLOCK: usize = 32 * 1024;
/// A response that is shorter goes out in one piece, and until then its headers can change.
const HOSTED_BLOCK: usize = 1 << 20;

pub(super) struct Output {
    /// The innermost level's bytes or, with no level, those not yet written out.
    buffer: RefCell<Vec<u8>>,
    /// The length at which the buffer is passed on.
    limit: Cell<usize>,
    levels: RefCell<Vec<Level>>,
    /// A handler is running.
    is_handling: Cell<bool>,
    /// Where the first byte passed all `ob_start` buffers.
    start: Cell<Option<At>>,
}

struct Level {
    handler: Option<Callable>,
    chunk_size: usize,
    flags: i64,
    outer_buffer: Vec<u8>,
    outer_limit: usize,
}

impl Level {
    fn name(&self) -> String {
        match self.handler.as_ref().map(Callable::target) {
            Some(function) => function.to_string(),
            None => "default output handler".into(),
        }
    }
}

/// Waits for room even after `stream_set_blocking(STDOUT, false)`, as PHP's `echo` does.
struct PatientStdout;

impl PatientStdout {
    fn retry<T>(action: impl Fn() -> io::Result<T>) -> io::Result<T> {
        let mut stdout = libc::pollfd { fd: libc::STDOUT_FILENO, events: libc::POLLOUT, revents: 0 };
        loop {
            match action() {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                outcome => return outcome,
            }
            // SAFETY: the pointer is to the local.
            unsafe { libc::poll(&mut stdout, 1, -1) };
        }
    }
}

impl Write for PatientStdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Self::retry(|| io::stdout().write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Self::retry(|| io::stdout().flush())
    }
}

impl Output {
    pub(super) fn new(is_hosted: bool) -> Output {
        let limit = Cell::new(match is_hosted {
            true => HOSTED_BLOCK,
            false if io::stdout().is_terminal() => 1,
            false => BLOCK,
        });
        let (buffer, levels, is_handling, start) = Default::default();
        Output { buffer, limit, levels, is_handling, start }
    }
}

impl Context {
    /// It fails only if an output handler throws, or the reader has gone.
    pub fn echo(&self, bytes: &[u8]) -> Result<()> {
        if self.output.start.get().is_none() && self.shell.is_none() && !bytes.is_empty() && ob_get_level(self) == 0 {
            before_sending(self)?;
            self.commit_headers();
        }
        let mut buffer = self.output.buffer.borrow_mut();
        if bytes.len() > buffer.capacity() - buffer.len() {
            let size = buffer.len() + bytes.len();
            drop(buffer);
            crate::alloc::check_room(size);
            buffer = self.output.buffer.borrow_mut();
            buffer.reserve(bytes.len().max(1024));
        }
        buffer.extend_from_slice(bytes);
        let is_full = buffer.len() >= self.output.limit.get();
        drop(buffer);
        if is_full { self.overflow() } else { Ok(()) }
    }

    /// Where output began, after which headers count as sent.
    pub fn output_start(&self) -> Option<At> {
        self.output.start.get()
    }

    /// `echo $value`.
    pub fn echo_value(&self, value: &Value) -> Result<()> {
        // An array is printed even if an error handler throws.
        let print_array = |_: &crate::Throw| _ = value.is_arr().then(|| self.echo(b"Array"));
        self.echo(&convert::to_str(self, value).inspect_err(print_array)?)
    }

    #[cold]
    fn overflow(&self) -> Result<()> {
        if self.output.levels.borrow().is_empty() {
            before_sending(self)?;
            return self.write_out().map_err(|_| self.raise(Pending::Exit(255)));
        }
        self.pass_down(PHP_OUTPUT_HANDLER_WRITE)
    }

    /// Writes what has been echoed and is in no `ob_start` buffer. Call it before blocking, or writing to stdout.
    /// A host gets it later.
    #[inline]
    pub fn flush_output(&self) {
        if self.shell.is_none() {
            self.send_output();
        }
    }

    fn send_output(&self) {
        // A failure is met again by the next `echo`.
        if self.write_out().is_err() && ob_get_level(self) == 0 {
            self.output.limit.set(1);
        }
    }

    /// What has been echoed, is in no `ob_start` buffer, and has not been written.
    pub(super) fn take_output(&self) -> Vec<u8> {
        match self.output.levels.borrow_mut().first_mut() {
            Some(outermost) => std::mem::take(&mut outermost.outer_buffer),
            None => self.output.buffer.take(),
        }
    }

    /// From now on the headers count as sent.
    pub(super) fn commit_headers(&self) {
        self.output.start.set(self.output.start.get().or_else(|| Some(self.user_position())));
    }

    pub(super) fn write_out(&self) -> io::Result<()> {
        if let Some(host) = self.host() {
            self.commit_headers();
            return host.write(self, &self.take_output());
        }
        let (mut levels, mut innermost) = (self.output.levels.borrow_mut(), self.output.buffer.borrow_mut());
        let buffer = levels.first_mut().map_or(&mut *innermost, |outermost| &mut outermost.outer_buffer);
        if buffer.is_empty() {
            return Ok(());
        }
        let result = PatientStdout.write_all(buffer).and_then(|()| PatientStdout.flush());
        buffer.clear();
        result
    }

    fn push_level(&self, mut level: Level) {
        level.outer_buffer = self.output.buffer.take();
        level.outer_limit = self.output.limit.replace(match level.chunk_size {
            _ if level.flags & PHP_OUTPUT_HANDLER_DISABLED != 0 => 1,
            0 => usize::MAX,
            size => size,
        });
        self.output.levels.borrow_mut().push(level);
    }

    /// Takes the innermost buffer through its handler to the level below, as the `phase` flags say.
    fn pass_down(&self, phase: i64) -> Result<()> {
        let output = &self.output;
        let innermost = output.levels.borrow().last().map(|level| (level.handler.clone(), level.flags));
        let Some((handler, flags)) = innermost else { return Ok(()) };
        let mut text = Str::new(&output.buffer.borrow());
        let (mut result, mut status) = (Ok(()), PHP_OUTPUT_HANDLER_PROCESSED);
        let mut has_printed = false;
        if let Some(handler) = handler.filter(|_| flags & PHP_OUTPUT_HANDLER_DISABLED == 0) {
            let first = if flags & PHP_OUTPUT_HANDLER_STARTED == 0 { PHP_OUTPUT_HANDLER_START } else { 0 };
            let answer = self.ask_handler(&handler, &text, phase | first);
            has_printed = output.buffer.borrow().len() > text.len();
            match answer {
                Ok(answer) if answer.is_true() => text = Str::empty(),
                Ok(answer) if !answer.is_false() => result = convert::to_str(self, &answer).map(|it| text = it),
                declined => (result, status) = (declined.map(drop), PHP_OUTPUT_HANDLER_DISABLED),
            }
        } else if flags & PHP_OUTPUT_HANDLER_DISABLED != 0 {
            status = 0;
        }
        let Some(mut level) = output.levels.borrow_mut().pop() else { return result };
        level.flags |= PHP_OUTPUT_HANDLER_STARTED | status;
        output.buffer.replace(std::mem::take(&mut level.outer_buffer));
        output.limit.set(level.outer_limit);
        if has_printed && result.is_ok() {
            let problem = format!("Producing output from user output handler {} is deprecated", level.name());
            result = self.report_in_function(E_DEPRECATED, &problem);
        }
        if phase & PHP_OUTPUT_HANDLER_CLEAN == 0 {
            result = self.aside_from_pending(|| self.echo(&text)).and(result);
        }
        if phase & PHP_OUTPUT_HANDLER_FINAL == 0 {
            self.push_level(level);
        }
        result
    }

    /// What the handler prints stays in its buffer, which is about to be thrown away.
    fn ask_handler(&self, handler: &Callable, text: &Str, phase: i64) -> Result<Value> {
        self.output.limit.set(usize::MAX);
        self.output.is_handling.set(true);
        // PHP makes the call from the `echo` that has filled the buffer.
        let caller = if self.frames.calls().next().is_some_and(|it| it.function.is_internal()) {
            At::INTERNAL
        } else {
            self.position()
        };
        let answer = handler.call_from(self, caller, Arr::list([text.into(), phase.into()]));
        self.output.is_handling.set(false);
        answer
    }

    fn refuse_inside_handler(&self) -> Result<()> {
        if !self.output.is_handling.take() {
            return Ok(());
        }
        // Nothing that the buffers hold is printed.
        if let Some(outermost) = self.output.levels.take().into_iter().next() {
            self.output.buffer.replace(outermost.outer_buffer);
            self.output.limit.set(outermost.outer_limit);
        }
        let function = self.function_name();
        Err(self.fatal(format_args!("{function}(): Cannot use output buffering in output buffering display handlers")))
    }

    pub(super) fn end_output_buffers(&self) -> Result<()> {
        while !self.output.levels.borrow().is_empty() {
            self.pass_down(PHP_OUTPUT_HANDLER_FINAL)?;
        }
        Ok(())
    }

    /// One of the `ob_` operations, which needs `ability`. `verb` and `missing` word PHP's notices.
    fn operate(&self, phase: i64, ability: i64, verb: &str, missing: &str) -> Result<bool> {
        self.refuse_inside_handler()?;
        let levels = self.output.levels.borrow();
        let problem = match levels.last() {
            Some(level) if level.flags & ability != 0 => None,
            Some(level) => Some(format!("Failed to {verb} buffer of {} ({})", level.name(), levels.len() - 1)),
            None => Some(format!("Failed to {missing} buffer. No buffer to {}", missing.replace("and", "or"))),
        };
        drop(levels);
        match problem {
            Some(problem) => self.report_in_function(E_NOTICE, &problem).map(|()| false),
            None => self.pass_down(phase).map(|()| true),
        }
    }
}

/// @php ob_start($callback = null, int $chunk_size = 0, int $flags = PHP_OUTPUT_HANDLER_STDFLAGS): bool
/// @effects user any_function any_method
pub fn ob_start(cx: &Context, scope: Scope, callback: &Value, chunk_size: i64, flags: i64) -> Result<bool> {
    let handler = match callback.is_set().then(|| Callable::resolve(cx, callback, scope)).transpose()?.transpose() {
        Ok(handler) => handler,
        Err(why) => {
            cx.warn_in_function(why.reason())?;
            return cx.report_in_function(E_NOTICE, &"Failed to create buffer").map(|()| false);
        }
    };
    cx.refuse_inside_handler()?;
    let (chunk_size, flags) = (chunk_size.max(0) as usize, flags & PHP_OUTPUT_HANDLER_STDFLAGS);
    cx.push_level(Level { handler, chunk_size, flags, outer_buffer: Vec::new(), outer_limit: 0 });
    Ok(true)
}

/// @php ob_flush(): bool
/// @effects user
pub fn ob_flush(cx: &Context) -> Result<bool> {
    cx.operate(PHP_OUTPUT_HANDLER_FLUSH, PHP_OUTPUT_HANDLER_FLUSHABLE, "flush", "flush")
}

/// @php ob_clean(): bool
/// @effects user
pub fn ob_clean(cx: &Context) -> Result<bool> {
    cx.operate(PHP_OUTPUT_HANDLER_CLEAN, PHP_OUTPUT_HANDLER_CLEANABLE, "delete", "delete")
}

/// @php ob_end_flush(): bool
/// @effects user
pub fn ob_end_flush(cx: &Context) -> Result<bool> {
    cx.operate(PHP_OUTPUT_HANDLER_FINAL, PHP_OUTPUT_HANDLER_REMOVABLE, "send", "delete and flush")
}

/// @php ob_end_clean(): bool
/// @effects user
pub fn ob_end_clean(cx: &Context) -> Result<bool> {
    cx.operate(PHP_OUTPUT_HANDLER_FINAL | PHP_OUTPUT_HANDLER_CLEAN, PHP_OUTPUT_HANDLER_REMOVABLE, "discard", "delete")
}

/// @php ob_get_contents(): string|false
pub fn ob_get_contents(cx: &Context) -> Value {
    Value::or_false((ob_get_level(cx) > 0).then(|| Str::new(&cx.output.buffer.borrow())))
}

/// @php ob_get_clean(): string|false
/// @effects user
pub fn ob_get_clean(cx: &Context) -> Result<Value> {
    let contents = ob_get_contents(cx);
    if contents.is_str() && !ob_end_clean(cx)? {
        notice_of_staying(cx)?;
    }
    Ok(contents)
}

fn notice_of_staying(cx: &Context) -> Result<()> {
    let name = cx.output.levels.borrow().last().map(Level::name).unwrap_or_default();
    cx.report_in_function(E_NOTICE, &format_args!("Failed to delete buffer of {name} ({})", ob_get_level(cx) - 1))
}

/// @php ob_get_flush(): string|false
/// @effects user
pub fn ob_get_flush(cx: &Context) -> Result<Value> {
    let contents = ob_get_contents(cx);
    if !ob_end_flush(cx)? && contents.is_str() {
        notice_of_staying(cx)?;
    }
    Ok(contents)
}

/// @php ob_get_length(): int|false
pub fn ob_get_length(cx: &Context) -> Value {
    Value::or_false((ob_get_level(cx) > 0).then(|| cx.output.buffer.borrow().len()))
}

/// @php ob_get_level(): int
pub fn ob_get_level(cx: &Context) -> i64 {
    cx.output.levels.borrow().len() as i64
}

/// @php ob_list_handlers(): array
/// @returns array<int, string>
pub fn ob_list_handlers(cx: &Context) -> Arr {
    cx.output.levels.borrow().iter().map(Level::name).collect()
}

/// @php ob_get_status(bool $full_status = false): array
pub fn ob_get_status(cx: &Context, full: bool) -> Arr {
    let (levels, innermost) = (cx.output.levels.borrow(), cx.output.buffer.borrow());
    let mut statuses = levels.iter().enumerate().map(|(index, level)| {
        let used = levels.get(index + 1).map_or(innermost.len(), |inner| inner.outer_buffer.len());
        let is_user = i64::from(level.handler.is_some());
        let mut status = Arr::new();
        status.put("name", level.name());
        status.put("type", is_user);
        status.put("flags", level.flags | is_user);
        status.put("level", index);
        status.put("chunk_size", level.chunk_size);
        let size = if level.chunk_size > 1 { level.chunk_size } else { 16384 }.max(used).next_multiple_of(4096);
        status.put("buffer_size", if level.flags & PHP_OUTPUT_HANDLER_DISABLED == 0 { size } else { 0 });
        status.put("buffer_used", used);
        status
    });
    if full { statuses.collect() } else { statuses.next_back().unwrap_or_default() }
}

/// @php ob_implicit_flush(bool $enable = true): void
pub fn ob_implicit_flush(cx: &Context, enable: bool) {
    let limit = if enable { 1 } else { BLOCK };
    match cx.output.levels.borrow_mut().first_mut() {
        Some(outermost) => outermost.outer_limit = limit,
        None => cx.output.limit.set(limit),
    }
}

/// @php flush(): void
/// @effects user
pub fn flush(cx: &Context) -> Result<()> {
    if cx.host().is_some() {
        before_sending(cx)?;
    }
    cx.send_output();
    Ok(())
}
