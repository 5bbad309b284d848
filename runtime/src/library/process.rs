//! What a daemon asks of and changes in its own process: ids, session, limits and priority.

use super::posix::succeeded;
use super::record;
use crate::{Arr, Context, Result, Value};

constants! {
    POSIX_RLIMIT_CPU = 0, POSIX_RLIMIT_FSIZE = 1, POSIX_RLIMIT_DATA = 2, POSIX_RLIMIT_STACK = 3, POSIX_RLIMIT_CORE = 4,
    POSIX_RLIMIT_RSS = 5, POSIX_RLIMIT_NPROC = 6, POSIX_RLIMIT_NOFILE = 7, POSIX_RLIMIT_MEMLOCK = 8, POSIX_RLIMIT_AS = 9,
    POSIX_RLIMIT_LOCKS = 10, POSIX_RLIMIT_SIGPENDING = 11, POSIX_RLIMIT_MSGQUEUE = 12, POSIX_RLIMIT_NICE = 13,
    POSIX_RLIMIT_RTPRIO = 14, POSIX_RLIMIT_RTTIME = 15, POSIX_SC_OPEN_MAX = 4,
    POSIX_RLIMIT_INFINITY = -1, POSIX_SC_ARG_MAX = 0, POSIX_SC_CHILD_MAX = 1, POSIX_SC_CLK_TCK = 2, POSIX_SC_PAGESIZE = 30,
    POSIX_SC_NPROCESSORS_CONF = 83, POSIX_SC_NPROCESSORS_ONLN = 84,
}

/// Calls `set` with an id that fits its type: a truncated one could be root's.
fn with_id(cx: &Context, id: i64, set: unsafe extern "C" fn(u32) -> i32) -> bool {
    // SAFETY: each of these calls takes only a number.
    id.try_into().is_ok_and(|id| succeeded(cx, unsafe { set(id) }))
}

/// @php posix_setuid(int $user_id): bool
pub fn posix_setuid(cx: &Context, id: i64) -> bool {
    with_id(cx, id, libc::setuid)
}

/// @php posix_seteuid(int $user_id): bool
pub fn posix_seteuid(cx: &Context, id: i64) -> bool {
    with_id(cx, id, libc::seteuid)
}

/// @php posix_setgid(int $group_id): bool
pub fn posix_setgid(cx: &Context, id: i64) -> bool {
    with_id(cx, id, libc::setgid)
}

/// @php posix_setegid(int $group_id): bool
pub fn posix_setegid(cx: &Context, id: i64) -> bool {
    with_id(cx, id, libc::setegid)
}

/// @php posix_getgroups(): array|false
pub fn posix_getgroups(cx: &Context) -> Value {
    let mut groups = vec![0; 1 << 16];
    // SAFETY: there is room for the stated number of ids.
    let count = unsafe { libc::getgroups(groups.len() as i32, groups.as_mut_ptr()) };
    Value::or_false(
        succeeded(cx, count).then(|| groups[..count as usize].iter().map(|&id| i64::from(id)).collect::<Arr>()),
    )
}

/// @php posix_setsid(): int
pub fn posix_setsid(cx: &Context) -> i64 {
    // SAFETY: the call takes nothing.
    let session = unsafe { libc::setsid() };
    succeeded(cx, session);
    session.into()
}

fn id_of(cx: &Context, process: i64, get: unsafe extern "C" fn(i32) -> i32) -> Value {
    // SAFETY: each of these calls takes only a number.
    let id = unsafe { get(process.try_into().unwrap_or(-1)) };
    Value::or_false(succeeded(cx, id).then_some(i64::from(id)))
}

/// @php posix_getsid(int $process_id): int|false
pub fn posix_getsid(cx: &Context, process: i64) -> Value {
    id_of(cx, process, libc::getsid)
}

/// @php posix_getpgid(int $process_id): int|false
pub fn posix_getpgid(cx: &Context, process: i64) -> Value {
    id_of(cx, process, libc::getpgid)
}

/// @php posix_setpgid(int $process_id, int $process_group_id): bool
pub fn posix_setpgid(cx: &Context, process: i64, group: i64) -> bool {
    // SAFETY: the call takes only numbers.
    succeeded(cx, unsafe { libc::setpgid(process.try_into().unwrap_or(-1), group.try_into().unwrap_or(-1)) })
}

/// @php posix_times(): array|false
pub fn posix_times() -> Value {
    let mut times = libc::tms { tms_utime: 0, tms_stime: 0, tms_cutime: 0, tms_cstime: 0 };
    // SAFETY: the pointer is to a `tms`.
    let ticks = unsafe { libc::times(&mut times) };
    let libc::tms { tms_utime, tms_stime, tms_cutime, tms_cstime } = times;
    record([
        ("ticks", ticks),
        ("utime", tms_utime),
        ("stime", tms_stime),
        ("cutime", tms_cutime),
        ("cstime", tms_cstime),
    ])
    .into()
}

/// @php posix_sysconf(int $conf_id): int
pub fn posix_sysconf(id: i64) -> i64 {
    // SAFETY: the call takes only a number.
    unsafe { libc::sysconf(id as i32) }
}

fn limits(cx: &Context, resource: i64) -> Option<[Value; 2]> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    let shown = |limit| if limit == libc::RLIM_INFINITY { "unlimited".into() } else { Value::int(limit as i64) };
    // SAFETY: the pointer is to an `rlimit`.
    succeeded(cx, unsafe { libc::getrlimit(resource as _, &mut limit) })
        .then(|| [limit.rlim_cur, limit.rlim_max].map(shown))
}

/// @php posix_getrlimit(?int $resource = null): array|false
pub fn posix_getrlimit(cx: &Context, resource: Option<i64>) -> Value {
    if let Some(resource) = resource {
        return Value::or_false(limits(cx, resource).map(Arr::list));
    }
    let names = "core data stack totalmem rss maxproc memlock cpu filesize openfiles".split(' ');
    let mut all = Arr::new();
    for (name, resource) in names.zip([4, 2, 3, 9, 5, 6, 8, 0, 1, 7]) {
        for (kind, limit) in ["soft", "hard"].into_iter().zip(limits(cx, resource).into_iter().flatten()) {
            all.put(&format!("{kind} {name}"), limit);
        }
    }
    all.into()
}

/// @php posix_setrlimit(int $resource, int $soft_limit, int $hard_limit): bool
pub fn posix_setrlimit(cx: &Context, resource: i64, soft: i64, hard: i64) -> bool {
    // SAFETY: the pointer is to an `rlimit`.
    succeeded(cx, unsafe { libc::setrlimit(resource as _, &libc::rlimit { rlim_cur: soft as _, rlim_max: hard as _ }) })
}

/// @php proc_nice(int $priority): bool
pub fn proc_nice(cx: &Context, priority: i64) -> Result<bool> {
    // SAFETY: `errno` is this thread's own, and the call takes only a number. Its result may be -1 on success.
    let failed = unsafe {
        *libc::__errno_location() = 0;
        libc::nice(priority.clamp(-40, 40) as i32) == -1 && *libc::__errno_location() != 0
    };
    if failed {
        cx.warn_in_function("Only a super user may attempt to increase the priority of a process")?;
    }
    Ok(!failed)
}
