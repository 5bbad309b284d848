//! `stream_select`

use std::os::fd::AsRawFd;
use std::rc::Rc;
use std::time::Duration;

use libc::{POLLERR, POLLHUP, POLLIN, POLLOUT, POLLPRI};
use tine_runtime::engine::signals::Waited;
use tine_runtime::library::files::device::Device;
use tine_runtime::library::files::stream::Stream;
use tine_runtime::library::{failed, invalid, mistyped, non_negative};
use tine_runtime::{Arr, Context, Key, Resource, Result, Value};

/// For each of the three arrays, what to ask for and what counts as an answer.
const EVENTS: [(i16, i16); 3] =
    [(POLLIN, POLLIN | POLLHUP | POLLERR), (POLLOUT, POLLOUT | POLLERR), (POLLPRI, POLLPRI)];

struct Entry<'a> {
    set: usize,
    key: Key<'a>,
    stream: &'a Value,
    device: Rc<dyn Device>,
    has_unread: bool,
}

fn entries<'a>(cx: &Context, sets: &'a [Option<Arr>; 3]) -> Result<Vec<Entry<'a>>> {
    let mut entries = Vec::new();
    for (set, streams) in sets.iter().enumerate() {
        for (key, value) in streams.iter().flat_map(Arr::iter) {
            let stream = value.as_resource().and_then(Resource::downcast::<Stream>);
            let Some((stream, device)) = stream.and_then(|stream| Some((stream, stream.device()?))) else {
                let what = if value.as_resource().is_some() { "resource" } else { "argument" };
                return Err(
                    cx.type_error(format_args!("stream_select(): supplied {what} is not a valid stream resource"))
                );
            };
            if device.descriptor().is_none() {
                let kind = stream.kind();
                cx.warn_in_function(format_args!(
                    "Cannot represent a stream of type {kind} as a select()able descriptor"
                ))?;
                continue;
            }
            let has_unread = (device.prepare_to_poll() || stream.unread() > 0) && set == 0;
            entries.push(Entry { set, key, stream: value, device, has_unread });
        }
    }
    Ok(entries)
}

/// @php stream_select(?array &$read, ?array &$write, ?array &$except, ?int $seconds, ?int $microseconds = null): int|false
/// @effects user
pub fn stream_select(
    cx: &Context,
    read: &mut Value,
    write: &mut Value,
    except: &mut Value,
    seconds: Option<i64>,
    microseconds: Option<i64>,
) -> Result<Value> {
    let arguments = [read, write, except];
    if let Some(index) = arguments.iter().position(|set| set.is_set() && set.as_arr().is_none()) {
        return Err(mistyped(cx, index + 1, "?array", arguments[index]));
    }
    let sets = arguments.each_ref().map(|set| set.as_arr().cloned());
    let entries = entries(cx, &sets)?;
    if entries.is_empty() {
        return Err(cx.value_error("No stream arrays were passed"));
    }
    let microseconds = microseconds.unwrap_or(0);
    if seconds.is_none() && microseconds != 0 {
        return Err(invalid(cx, 5, "must be null when argument #4 ($seconds) is null"));
    }
    let whole = seconds.map(|seconds| non_negative(cx, 4, seconds)).transpose()?;
    let fraction = Duration::from_micros(non_negative(cx, 5, microseconds)? as u64);
    let mut timeout = whole.map(|whole| Duration::from_secs(whole as u64) + fraction);
    if entries.iter().any(|entry| entry.has_unread) {
        timeout = Some(Duration::ZERO);
    }
    let deadline = timeout.and_then(tine_fibers::deadline_after);
    let mut polled: Vec<_> =
        entries.iter().filter_map(|entry| Some((entry.device.descriptor()?, EVENTS[entry.set].0))).collect();
    let waited = cx.poll_or_signal(&mut polled, deadline)?;
    if waited == Waited::Interrupted {
        let highest = polled.iter().map(|(descriptor, _)| descriptor.as_raw_fd()).max().unwrap_or(0);
        return failed(cx, format_args!("Unable to select [4]: Interrupted system call (max_fd={highest})"));
    }
    let mut ready: [Arr; 3] = Default::default();
    for (entry, (_, events)) in entries.iter().zip(polled) {
        if entry.has_unread || waited == Waited::Ready && events & EVENTS[entry.set].1 != 0 {
            ready[entry.set].insert(entry.key, entry.stream.clone());
        }
    }
    let count: usize = ready.iter().map(Arr::len).sum();
    arguments.into_iter().zip(ready).filter(|(set, _)| set.is_set()).for_each(|(set, ready)| *set = ready.into());
    Ok(count.into())
}
