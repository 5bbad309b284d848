//! Running the script for one request, of either protocol.

use std::cell::{Cell, RefCell};
use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use tine_runtime::engine::limits;
use tine_runtime::{Arr, Context, Host, Isolate, Str, Value, alloc, php_str, symbol};

use crate::config::Protocol;
use crate::log::{self, Line};
use crate::worker::Worker;

/// A script that warns in a loop must not fill the disk.
const MOST_LOGGED_WARNINGS: u32 = 1000;

/// What differs between the protocols.
pub trait Exchange: 'static {
    const PROTOCOL: Protocol;

    /// Sets the superglobals. An error is pending in the context.
    fn prepare(&self, cx: &Context) -> tine_runtime::Result<()>;
    fn write(&self, cx: &Context, bytes: &[u8]) -> io::Result<()>;
    /// Called once.
    fn finish(&self, cx: &Context, rest: Vec<u8>);
    fn input(&self) -> &[u8];
    fn is_aborted(&self) -> bool {
        false
    }
    /// Adds what identifies the request.
    fn describe(&self, line: Line) -> Line;
}

pub struct Request<E> {
    pub worker: &'static Worker,
    pub exchange: E,
    started: Instant,
    is_answered: Cell<bool>,
    has_failed: Cell<bool>,
    warnings: Cell<u32>,
}

impl<E: Exchange> Host for Request<E> {
    fn name(&self) -> &'static str {
        "tine-server"
    }

    fn settings(&self) -> &'static [(&'static str, &'static str)] {
        &self.worker.config.settings
    }

    fn write(&self, cx: &Context, bytes: &[u8]) -> io::Result<()> {
        if self.is_answered.get() { Ok(()) } else { self.exchange.write(cx, bytes) }
    }

    fn finish(&self, cx: &Context, rest: Vec<u8>) {
        if cx.has_failed() && !self.has_failed.replace(true) {
            self.worker.place.failures.add(1);
        }
        if !self.is_answered.get() {
            self.exchange.finish(cx, rest);
            self.is_answered.set(true);
            cx.notify_owner();
        }
    }

    fn report(&self, _: &Context, label: &str, message: &[u8], place: Option<(&[u8], i64)>) {
        let level = match label {
            "Log" => "info",
            "Notice" | "Deprecated" => "notice",
            "Warning" => "warning",
            _ => "error",
        };
        self.warnings.update(|count| count.saturating_add(u32::from(matches!(level, "notice" | "warning"))));
        if self.warnings.get() <= MOST_LOGGED_WARNINGS || matches!(level, "info" | "error") {
            let start = memchr::memmem::find(message, b"\nStack trace:\n").unwrap_or(message.len());
            let mut line = log::line(level, &message[..start]);
            if let Some((file, number)) = place {
                line = line.text("file", file).number("line", number);
            }
            if let Some(trace) = message[start..].strip_prefix(b"\nStack trace:\n") {
                line = line.text("trace", trace.strip_suffix(b"\n  thrown").unwrap_or(trace));
            }
            self.exchange.describe(line).write();
        }
        if level == "warning" && self.worker.config.has_fatal_warnings {
            limits::abort_script("A warning is fatal because of --fatal-warnings");
        }
    }

    fn input(&self) -> &[u8] {
        self.exchange.input()
    }

    fn shares_thread(&self) -> bool {
        true
    }

    fn is_aborted(&self) -> bool {
        self.exchange.is_aborted()
    }
}

impl Worker {
    /// Whether another script may start. If not, that is counted.
    pub fn admits_request(&self) -> bool {
        let has_room = (self.place.running.get() as usize) < self.config.max_requests
            && self.buffered.get() <= self.config.max_buffered;
        self.place.overloads.add(i64::from(!has_room));
        has_room
    }
}

impl<E: Exchange> Request<E> {
    /// Runs the script until it has answered or ended. What is left of it goes on in a fork.
    pub fn run(worker: &'static Worker, exchange: E) -> Rc<Request<E>> {
        let (is_answered, has_failed, warnings) = Default::default();
        let request = Rc::new(Request { worker, exchange, started: Instant::now(), is_answered, has_failed, warnings });
        // SAFETY: an exchange holds only bytes, and the built-ins keep their values in the context.
        let isolate = unsafe { Isolate::new(worker.config.program, request.clone()) };
        worker.place.running.add(1);
        if let Err(error) = isolate.start(Self::script) {
            request.exchange.describe(log::line("error", format!("cannot start the script: {error}"))).write();
        } else {
            isolate.wait_until(|| request.is_answered.get());
        }
        let goes_on = request.is_answered.get() && !isolate.is_over();
        let end = move || {
            isolate.wait_until(|| !goes_on);
            worker.may_have_leaked.update(|before| before || isolate.has_halted());
            drop(isolate);
            worker.place.running.add(-1);
        };
        if !goes_on {
            end();
            return request;
        }
        // Without a stack to spare, the response waits after all.
        let end = Rc::new(RefCell::new(Some(end)));
        let shared = end.clone();
        _ = tine_fibers::Builder::new().background().fork(move || shared.take().map(|end| end()));
        end.take().into_iter().for_each(|end| end());
        request
    }

    fn script(cx: &Context) {
        let request = cx.host_as::<Self>().expect("the isolate was made with this host");
        let config = request.worker.config;
        alloc::set_limit(config.memory_limit);
        cx.limit_time(config.time_limit);
        config.active_settings.iter().for_each(|(name, value)| _ = cx.set_ini(name, (*value).into()));
        if config.fills("_ENV") {
            set_variable(cx, php_str!(b"_ENV"), tine_runtime::engine::script::environment());
        }
        if cx.conclude(request.exchange.prepare(cx)) {
            if config.fills("filter_input") {
                tine_runtime::library::input::keep(cx);
            }
            cx.run_script();
        } else {
            cx.shut_down();
        }
    }

    /// For the metrics and the access log. With RPC, `status` is the error's code or 0.
    pub fn count(&self, status: i32, bytes: usize) {
        let (worker, duration) = (self.worker, self.started.elapsed());
        worker.place.count_answer(E::PROTOCOL, status);
        worker.place.count_duration(duration);
        if worker.config.logs_access {
            let line = self.exchange.describe(log::line("info", "request")).number("status", status);
            line.number("bytes", bytes).number("seconds", format_args!("{:.6}", duration.as_secs_f64())).write();
        }
    }
}

pub fn set_variable(cx: &Context, name: &Str, array: Arr) {
    symbol(cx.globals(), name).set(array.into());
}

/// Adds an element whose name is a literal, so that all requests share one table of keys.
#[inline]
pub fn put(array: &mut Arr, name: &Str, value: impl Into<Value>) {
    *array.slot_name(name) = value.into();
}

/// The part of `$_SERVER` that both protocols have.
pub fn server_variables(cx: &Context) -> Arr {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or(Duration::ZERO);
    let mut server = Arr::new();
    put(&mut server, php_str!(b"SERVER_SOFTWARE"), php_str!(b"Tine"));
    put(&mut server, php_str!(b"SCRIPT_FILENAME"), script_path(cx));
    put(&mut server, php_str!(b"REQUEST_TIME"), now.as_secs() as i64);
    put(&mut server, php_str!(b"REQUEST_TIME_FLOAT"), now.as_micros() as f64 / 1e6);
    server
}

pub fn script_path(cx: &Context) -> &'static Str {
    cx.program().files.first().map_or(php_str!(b"/"), |file| file.path)
}
