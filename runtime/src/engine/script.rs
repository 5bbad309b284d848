//! A script's life: its variables at the start, and what happens at its end.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;
use std::time::{SystemTime, UNIX_EPOCH};

use super::diagnostics::{E_ERROR, Handlers};
use super::exception::Pending;
use super::object::DESTRUCTOR;
use super::switch::Stage;
use super::symbols::with_symbols;
use super::trace;
use crate::{Arr, At, Callable, Context, Obj, Program, Result, Str, Throw, Value, symbol};

type Hook = fn(&Context) -> Result<()>;

#[derive(Default)]
struct Shutdown {
    functions: RefCell<VecDeque<(Callable, Arr)>>,
    hooks: RefCell<Vec<Hook>>,
    status: Cell<u8>,
}

/// How a piece of top-level code has ended.
#[derive(PartialEq)]
enum Outcome {
    Finished,
    /// In an exception, after which the program's handler has returned.
    Handled,
    Stopped,
}

/// Runs a command-line program from start to end.
pub fn run_main(program: &'static Program) -> ExitCode {
    run_with_settings(program, program.ini)
}

/// [`run_main`], with these settings in place of the program's.
pub fn run_with_settings(program: &'static Program, settings: &[(&str, &str)]) -> ExitCode {
    let cx = Context::new(program);
    // SAFETY: the context is never dropped.
    unsafe { super::limits::make_current(&raw const *cx) };
    cx.set_up(settings);
    let status = cx.run_script();
    // The system frees everything at once.
    std::mem::forget(cx);
    status.into()
}

/// `$_ENV`.
pub fn environment() -> Arr {
    let mut environment = Arr::new();
    for (name, value) in std::env::vars_os() {
        environment.insert((&Str::new(name.as_bytes())).into(), value.as_bytes().into());
    }
    environment
}

fn set_superglobals(cx: &Context) {
    let script = cx.program().files.first().map(|file| file.path.clone()).unwrap_or_default();
    // The name as typed, unless it is an executable's: scripts compare it with `__FILE__` to see if they were run.
    let is_script =
        |typed: &OsString| std::fs::canonicalize(typed).is_ok_and(|path| path.as_os_str().as_bytes() == &*script);
    let script =
        std::env::args_os().next().filter(is_script).map_or(script.clone(), |typed| Str::new(typed.as_bytes()));
    let arguments = std::env::args_os().skip(1).map(|argument| Str::new(argument.as_bytes()));
    let argv: Arr = std::iter::once(script.clone()).chain(arguments).collect();
    let environment = environment();
    let mut server = environment.clone();
    for name in ["PHP_SELF", "SCRIPT_NAME", "SCRIPT_FILENAME", "PATH_TRANSLATED"] {
        server.put(name, &script);
    }
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    server.put("DOCUMENT_ROOT", "");
    server.put("REQUEST_TIME", now.as_secs() as i64);
    server.put("REQUEST_TIME_FLOAT", now.as_secs_f64());
    server.put("argv", &argv);
    server.put("argc", argv.len());
    let set = |name: &str, value: Value| symbol(cx.globals(), &name.into()).set(value);
    set("argv", (&argv).into());
    set("argc", argv.len().into());
    ["_GET", "_POST", "_COOKIE", "_FILES"].into_iter().for_each(|name| set(name, Arr::new().into()));
    set("_SERVER", server.into());
    set("_ENV", environment.into());
    set("_REQUEST", Arr::new().into());
    crate::library::input::keep(cx);
}

impl Context {
    fn set_up(&self, settings: &[(&str, &str)]) {
        for (name, value) in settings {
            self.set_ini(name, (*value).into());
        }
        set_superglobals(self);
    }

    fn run_entry_file(&self) -> Result<()> {
        let Some((file, body)) = self.program().files.first().and_then(|file| Some((file, file.body?))) else {
            return Ok(());
        };
        self.mark_included(file);
        body(self, At::INTERNAL, self.globals()).map(drop)
    }

    /// Runs the entry file as on the command line, and does not end the script.
    pub(super) fn start_script(&self) -> Result<()> {
        self.set_up(self.program().ini);
        self.run_entry_file()
    }

    /// Runs the entry file and all that follows it, and gives the exit status.
    pub fn run_script(&self) -> u8 {
        if self.conclude(self.run_entry_file()) && !self.program().kphp {
            if self.shell.is_some_and(|shell| shell.has_other_forks()) {
                // A response never waits for forks.
                self.conclude(self.call_shutdown_functions().and_then(|()| self.finish_output()));
            }
            self.conclude(self.finish_forks());
        }
        self.shut_down()
    }

    /// Lets unfinished forks run to their end, as a script does when it ends normally.
    pub fn finish_forks(&self) -> Result<()> {
        self.waiting(|| self.shell.map_or_else(tine_fibers::finish_forks, |shell| shell.finish_forks())).map(drop)
    }

    /// Ends the output buffers and gives the host the rest of the output, while the script goes on.
    pub fn finish_output(&self) -> Result<()> {
        let result = self.end_output_buffers().and_then(|()| crate::library::response::before_sending(self));
        if let Some(host) = self.host() {
            self.commit_headers();
            host.finish(self, self.take_output());
        }
        result
    }

    /// Ends the script for the exit or fatal error that is pending, without returning to the running code.
    #[cold]
    pub(super) fn exit_from_fork(&self) -> ! {
        if self.shell.is_some() {
            self.end_abruptly();
            self.halt();
        }
        self.flow.stage.set(Stage::MainIsAbandoned);
        self.conclude(Err(Throw));
        std::process::exit(self.shut_down().into())
    }

    /// Runs `hook` when the script ends, after all destructors. It may wait. A second exceeded limit skips it, so what
    /// must always happen belongs in the `Drop` of a [`Context::state`] or of a [`Native`](crate::Native).
    pub fn at_end(&self, hook: Hook) {
        self.state::<Shutdown>().hooks.borrow_mut().push(hook);
    }

    pub(super) fn forget_shutdown_functions(&self) {
        self.existing_state::<Shutdown>().inspect(|shutdown| drop(shutdown.functions.take()));
    }

    fn call_shutdown_functions(&self) -> Result<()> {
        let next = || self.existing_state::<Shutdown>()?.functions.borrow_mut().pop_front();
        std::iter::from_fn(next).try_for_each(|(function, arguments)| function.call_with(self, arguments).map(drop))
    }

    /// Runs shutdown functions, destructors and hooks, and ends the output. Gives the exit status.
    pub fn shut_down(&self) -> u8 {
        match self.shell {
            Some(_) if self.is_over() => return 255,
            Some(shell) => shell.begin_end(),
            None => tine_fibers::abandon_forks(),
        }
        self.conclude(self.at(At::INTERNAL).report_lost_exceptions());
        // Both go on after an exception that the program's handler has dealt with.
        while self.outcome(self.call_shutdown_functions()) == Outcome::Handled {}
        while self.outcome(self.destroy_objects()) == Outcome::Handled {}
        self.objects.get().cancel_all_destructors();
        for hook in self.existing_state::<Shutdown>().map(|shutdown| shutdown.hooks.take()).unwrap_or_default() {
            self.conclude(hook(self));
        }
        self.conclude(self.finish_output());
        match self.shell {
            Some(shell) => shell.end(self),
            None if self.write_out().is_err() => return 255,
            None => {}
        }
        self.exit_status()
    }

    pub(super) fn exit_status(&self) -> u8 {
        self.existing_state::<Shutdown>().map_or(0, |shutdown| shutdown.status.get())
    }

    /// PHP's order: globals that alone hold their object, last first; then all others, by id.
    fn destroy_objects(&self) -> Result<()> {
        self.settle()?;
        let table = self.objects.get();
        if table.awaiting_destructor().next().is_none() {
            return Ok(());
        }
        let mut released = true;
        while std::mem::take(&mut released) {
            let names: Vec<Str> =
                with_symbols(self.globals(), |globals| globals.slots().map(|(name, _)| name.to_str()).collect());
            for name in names.iter().rev() {
                let cell = symbol(self.globals(), name);
                // The table and `cell` count two. PHP passes over a variable that is a reference.
                if cell.count().get() == 2 && cell.peek().as_obj().is_some_and(|object| object.count().is_unique()) {
                    cell.set(Value::UNDEF);
                    self.settle()?;
                    released = true;
                }
            }
        }
        for id in (1..).take_while(|id| *id < table.end()) {
            if let Some(object) = table.get(id).filter(|object| object.has_flag(DESTRUCTOR)) {
                object.cancel_destructor();
                self.run_destructor(&object)?;
                self.settle()?;
            }
        }
        Ok(())
    }

    /// Deals with what a piece of top-level code left pending. False if that ends the script.
    pub fn conclude(&self, result: Result<()>) -> bool {
        self.outcome(result) == Outcome::Finished
    }

    fn outcome(&self, result: Result<()>) -> Outcome {
        if self.settle().and(result).is_ok() {
            return Outcome::Finished;
        }
        self.at(At::INTERNAL);
        loop {
            let next = match self.pending.take() {
                Pending::Nothing | Pending::Destroy => return Outcome::Stopped,
                Pending::Exit(status) => {
                    self.state::<Shutdown>().status.set(status);
                    return Outcome::Stopped;
                }
                Pending::Unlinked(text) => Err(self.fatal(format_args!("Uncaught {text}"))),
                Pending::Exception(exception) | Pending::Fresh(exception) => self.handle_uncaught(exception),
            };
            if next.is_ok() {
                return Outcome::Handled;
            }
        }
    }

    fn handle_uncaught(&self, exception: Obj) -> Result<()> {
        let handlers = &self.state::<Handlers>().exceptions;
        let Some(handler) = handlers.borrow_mut().last_mut().and_then(Option::take) else {
            return Err(self.report_uncaught(&exception));
        };
        handler.call(self, [exception.into()])?;
        handlers.borrow_mut().last_mut().map(|last| last.get_or_insert(handler));
        Ok(())
    }

    fn report_uncaught(&self, exception: &Obj) -> Throw {
        let is_own = exception.class().tables().to_string.is_some_and(|method| !method.is_internal());
        let text = if is_own {
            exception.to_str(self).map(Option::unwrap_or_default)
        } else {
            trace::throwable_text(self, exception)
        };
        let Ok(text) = text else { return Throw };
        let message = Str::new(&[b"Uncaught ", &text[..], b"\n  thrown"].concat());
        let (file, line) = trace::place(exception);
        self.fatal_at(E_ERROR, &message, &file, line, None)
    }
}

/// @php register_shutdown_function(callable $callback, mixed ...$args): void
/// @effects user
pub fn register_shutdown_function(cx: &Context, callback: &Callable, arguments: &Arr) {
    cx.state::<Shutdown>().functions.borrow_mut().push_back((callback.clone(), arguments.clone()));
}
