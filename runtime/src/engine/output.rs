//! `echo`, and output buffering.

use std::cell::{Cell, RefCell};
use std::io::{self, IsTerminal, Write};

use super::diagnostics::E_NOTICE;
use super::exception::Pending;
use crate::library::response::before_sending;
use crate::{Arr, At, Callable, Context, Result, Str, Value, convert};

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
    /// Where the first byte passed all `ob_start` buffers.
    start: Cell<Option<At>>,
}

struct Level {
    handler: Option<Callable>,
    chunk_size: usize,
    flags: i64,
    started: bool,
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
        Output { buffer: RefCell::default(), limit, levels: RefCell::default(), start: Cell::new(None) }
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
        level.outer_limit = self.output.limit.replace(if level.chunk_size > 0 { level.chunk_size } else { usize::MAX });
        self.output.levels.borrow_mut().push(level);
    }

    /// Takes the innermost buffer through its handler to the level below, as the `phase` flags say.
    fn pass_down(&self, phase: i64) -> Result<()> {
        let output = &self.output;
        let Some((handler, started)) = output
            .levels
            .borrow_mut()
            .last_mut()
            .map(|level| (level.handler.take(), std::mem::replace(&mut level.started, true)))
        else {
            return Ok(());
        };
        let mut text = Str::new(&output.buffer.take());
        let mut result = Ok(());
        if let Some(handler) = &handler {
            // What the handler prints is thrown away.
            output.limit.set(usize::MAX);
            let phase = if started { phase } else { phase | PHP_OUTPUT_HANDLER_START };
            result = handler.call(self, [(&text).into(), phase.into()]).and_then(|answer| {
                if !answer.is_false() {
                    text = if answer.is_true() { Str::empty() } else { convert::to_str(self, &answer)? };
                }
                Ok(())
            });
        }
        let Some(mut level) = output.levels.borrow_mut().pop() else { return result };
        output.buffer.replace(std::mem::take(&mut level.outer_buffer));
        output.limit.set(level.outer_limit);
        if phase & PHP_OUTPUT_HANDLER_CLEAN == 0 {
            result = self.aside_from_pending(|| self.echo(&text)).and(result);
        }
        if phase & PHP_OUTPUT_HANDLER_FINAL == 0 {
            self.push_level(Level { handler, ..level });
        }
        result
    }

    pub(super) fn end_output_buffers(&self) -> Result<()> {
        while !self.output.levels.borrow().is_empty() {
            self.pass_down(PHP_OUTPUT_HANDLER_FINAL)?;
        }
        Ok(())
    }

    /// One of the `ob_` operations, which needs `ability`. `verb` and `missing` word PHP's notices.
    fn operate(&self, phase: i64, ability: i64, verb: &str, missing: &str) -> Result<bool> {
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

/// @php ob_start(?callable $callback = null, int $chunk_size = 0, int $flags = PHP_OUTPUT_HANDLER_STDFLAGS): bool
/// @effects user
pub fn ob_start(cx: &Context, callback: Option<&Callable>, chunk_size: i64, flags: i64) -> bool {
    let (handler, chunk_size) = (callback.cloned(), chunk_size.max(0) as usize);
    cx.push_level(Level { handler, chunk_size, flags, started: false, outer_buffer: Vec::new(), outer_limit: 0 });
    true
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
    if contents.is_str() {
        ob_end_clean(cx)?;
    }
    Ok(contents)
}

/// @php ob_get_flush(): string|false
/// @effects user
pub fn ob_get_flush(cx: &Context) -> Result<Value> {
    let contents = ob_get_contents(cx);
    ob_end_flush(cx).map(|_| contents)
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
        status.put("flags", level.flags | is_user | i64::from(level.started) << 12);
        status.put("level", index);
        status.put("chunk_size", level.chunk_size);
        status.put(
            "buffer_size",
            if level.chunk_size > 1 { level.chunk_size } else { 16384 }.max(used).next_multiple_of(4096),
        );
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
