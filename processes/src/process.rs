//! A command with any descriptors.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::rc::Rc;

use tine_runtime::convert::to_str;
use tine_runtime::library::child::{Child, command, shell_command};
use tine_runtime::library::files::stream::{Stream, new_resource};
use tine_runtime::library::files::{as_path, describe};
use tine_runtime::library::system::getenv;
use tine_runtime::library::{failed, invalid, resource_argument};
use tine_runtime::{Arr, Context, Native, Resource, Result, Str, Value};

use crate::descriptors;

struct Process {
    /// `None` once it is closed.
    child: RefCell<Option<Rc<Child>>>,
    command: Str,
    pipes: Value,
}

impl Native for Process {
    fn type_name(&self) -> &'static str {
        if self.child.borrow().is_some() { "process" } else { Resource::CLOSED }
    }

    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        visit(&self.pipes);
    }
}

fn process_argument<'a>(cx: &Context, value: &'a Value) -> Result<(&'a Process, Rc<Child>)> {
    let process = resource_argument(cx, 1, value)?.downcast::<Process>();
    process.and_then(|process| Some((process, process.child.borrow().clone()?))).ok_or_else(|| {
        cx.type_error(format_args!("{}(): supplied resource is not a valid process resource", cx.function_name()))
    })
}

/// Looks in the script's `PATH`, where Rust would look in the child's.
fn located(cx: &Context, program: &[u8]) -> Vec<u8> {
    let folders = getenv(cx, Some(&"PATH".into()), false).into_str().unwrap_or_default();
    let folders =
        folders.split(|&byte| byte == b':').filter(|folder| folder.starts_with(b"/") && !program.contains(&b'/'));
    let runs = |data: std::fs::Metadata| data.is_file() && data.permissions().mode() & 0o111 != 0;
    let found =
        folders.map(|folder| [folder, b"/", program].concat()).find(|path| as_path(path).metadata().is_ok_and(runs));
    found.unwrap_or_else(|| program.to_vec())
}

/// Also gives what `proc_get_status` calls it.
fn command_of(cx: &Context, given: &Value, environment: Option<&Arr>) -> Result<(Command, Str)> {
    let Some(words) = given.as_arr() else {
        let line = to_str(cx, given)?;
        return Ok((shell_command(cx, &line, environment)?, line));
    };
    let words = words.values().map(|word| to_str(cx, word)).collect::<Result<Vec<_>>>()?;
    let [program, arguments @ ..] = &words[..] else { return Err(invalid(cx, 1, "must not be empty")) };
    if program.is_empty() {
        return Err(cx.value_error("First element must contain a non-empty program name"));
    }
    if let Some(index) = words.iter().position(|word| word.contains(&0)) {
        return Err(cx.value_error(format_args!("Command array element {} contains a null byte", index + 1)));
    }
    let mut command = command(cx, &located(cx, program), environment)?;
    command.arg0(OsStr::from_bytes(program)).args(arguments.iter().map(|argument| OsStr::from_bytes(argument)));
    Ok((command, program.clone()))
}

/// @php proc_open(array|string $command, array $descriptor_spec, &$pipes, ?string $cwd = null, ?array $env_vars = null, ?array $options = null)
/// @returns resource|false
/// @effects user sees_lifetimes
pub fn proc_open(
    cx: &Context,
    given: &Value,
    specification: &Arr,
    pipes: &mut Value,
    folder: Option<&Str>,
    environment: Option<&Arr>,
    _windows_options: Option<&Arr>,
) -> Result<Value> {
    let (mut command, name) = command_of(cx, given, environment)?;
    let Some(descriptors) = descriptors::read_all(cx, specification)? else { return Ok(Value::FALSE) };
    folder.filter(|folder| !folder.is_empty()).map(|folder| command.current_dir(as_path(folder)));
    let started =
        descriptors::attach(&mut command, descriptors).and_then(|ours| Ok((Child::spawn(cx, command)?, ours)));
    let (child, ours) = match started {
        Ok(started) => started,
        Err(error) => return failed(cx, format_args!("posix_spawn() failed: {}", describe(&error))),
    };
    let mut streams = Arr::new();
    ours.into_iter().for_each(|(number, stream)| *streams.slot_int(number.into()) = stream.into_value(cx));
    *pipes = streams.into();
    Ok(new_resource(cx, Box::new(Process { child: Some(Rc::new(child)).into(), command: name, pipes: pipes.clone() })))
}

/// @php proc_close($process): int
/// @effects user
pub fn proc_close(cx: &Context, process: &Value) -> Result<i64> {
    let (process, child) = process_argument(cx, process)?;
    for pipe in process.pipes.as_arr().into_iter().flat_map(Arr::values) {
        pipe.as_resource().and_then(Resource::downcast::<Stream>).map(|stream| stream.close(cx)).transpose()?;
    }
    // Meanwhile another fork may still end it with `proc_terminate`.
    child.wait(cx).inspect(|_| drop(process.child.take()))
}

/// @php proc_terminate($process, int $signal = 15): bool
pub fn proc_terminate(cx: &Context, process: &Value, signal: i64) -> Result<bool> {
    let (_, child) = process_argument(cx, process)?;
    // SAFETY: the call takes no pointer.
    Ok(!child.has_ended() && i32::try_from(signal).is_ok_and(|signal| unsafe { libc::kill(child.id, signal) } == 0))
}

/// @php proc_get_status($process): array
pub fn proc_get_status(cx: &Context, process: &Value) -> Result<Arr> {
    let (process, child) = process_argument(cx, process)?;
    let status = child.status();
    let when =
        |test: fn(i32) -> bool, part: fn(i32) -> i32| status.filter(|&it| test(it)).map(|it| i64::from(part(it)));
    let code = when(|it| libc::WIFEXITED(it), |it| libc::WEXITSTATUS(it));
    let ended_by = when(|it| libc::WIFSIGNALED(it), |it| libc::WTERMSIG(it));
    let stopped_by = when(|it| libc::WIFSTOPPED(it), |it| libc::WSTOPSIG(it));
    let mut data = Arr::new();
    data.put("command", &process.command);
    data.put("pid", i64::from(child.id));
    data.put("cached", code.is_some());
    data.put("running", !child.has_ended());
    data.put("signaled", ended_by.is_some());
    data.put("stopped", stopped_by.is_some());
    data.put("exitcode", code.unwrap_or(-1));
    data.put("termsig", ended_by.unwrap_or(0));
    data.put("stopsig", stopped_by.unwrap_or(0));
    Ok(data)
}
