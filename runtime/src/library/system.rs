//! The process, its environment and the version of PHP that Tine follows.

use std::cell::RefCell;
use std::ffi::CStr;
use std::os::unix::ffi::OsStrExt;

use super::invalid;
use crate::{Arr, Context, Result, Str, Value, alloc};

constants! {
    PHP_INT_MAX = i64::MAX, PHP_INT_MIN = i64::MIN, PHP_INT_SIZE = 8, PHP_FLOAT_DIG = 15, PHP_MAXPATHLEN = 4096,
    PHP_MAJOR_VERSION = 8, PHP_MINOR_VERSION = 5, PHP_RELEASE_VERSION = 9, PHP_VERSION_ID = 80509, PHP_FD_SETSIZE = 1024,
}

/// @php-const
pub const PHP_FLOAT_EPSILON: f64 = f64::EPSILON;
/// @php-const
pub const PHP_FLOAT_MAX: f64 = f64::MAX;
/// @php-const
pub const PHP_FLOAT_MIN: f64 = f64::MIN_POSITIVE;
/// @php-const
pub const PHP_VERSION: &str = "8.5.9";
/// @php-const
pub const PHP_EXTRA_VERSION: &str = "";
/// @php-const
pub const PHP_EOL: &str = "\n";
/// @php-const
pub const PHP_OS: &str = "Linux";
/// @php-const
pub const PHP_OS_FAMILY: &str = "Linux";
/// @php-const
pub const PHP_BUILD_DATE: &str = "Jan  1 1970 00:00:00";
/// @php-const
pub const PHP_SAPI: &str = "cli";
/// @php-const
pub const PHP_BINARY: &str = "";
/// @php-const
pub const PHP_PREFIX: &str = "/usr";
/// @php-const
pub const PHP_BINDIR: &str = "/usr/bin";
/// @php-const
pub const PHP_SHLIB_SUFFIX: &str = "so";
/// @php-const
pub const DEFAULT_INCLUDE_PATH: &str = ".";
/// @php-const
pub const ZEND_THREAD_SAFE: bool = false;
/// @php-const
pub const ZEND_DEBUG_BUILD: bool = false;
/// @php-const
pub const PHP_ZTS: bool = false;
/// @php-const
pub const PHP_DEBUG: bool = false;
/// @php-const
pub const DIRECTORY_SEPARATOR: &str = "/";
/// @php-const
pub const PATH_SEPARATOR: &str = ":";

const EXTENSIONS: &str = "Core bcmath ctype curl date filter gmp hash iconv json mbstring pcntl pcre PDO pdo_mysql pdo_pgsql pdo_sqlite posix random Reflection session SPL standard tokenizer zlib";

/// @php extension_loaded(string $extension): bool
pub fn extension_loaded(extension: &Str) -> bool {
    EXTENSIONS.split(' ').any(|name| extension.eq_ignore_ascii_case(name.as_bytes()))
}

/// @php get_loaded_extensions(bool $zend_extensions = false): array
pub fn get_loaded_extensions(zend_extensions: bool) -> Arr {
    EXTENSIONS.split(' ').filter(|_| !zend_extensions).collect()
}

/// @php phpversion(?string $extension = null): string|false
pub fn phpversion(extension: Option<&Str>) -> Value {
    Value::or_false(extension.is_none_or(extension_loaded).then_some(PHP_VERSION))
}

/// @php php_sapi_name(): string|false
pub fn php_sapi_name(cx: &Context) -> Value {
    cx.host().map_or(PHP_SAPI, |host| host.name()).into()
}

/// @php php_uname(string $mode = "a"): string
pub fn php_uname(cx: &Context, mode: &Str) -> Result<Str> {
    let fields = system_names();
    match (mode.as_bytes(), b"snrvm".iter().position(|letter| Some(letter) == mode.first())) {
        (b"a", _) => Ok(fields[..5].join(" ").into()),
        ([_], Some(index)) => Ok(fields[index].as_str().into()),
        ([_], None) => Err(invalid(cx, 1, r#"must be one of "a", "m", "n", "r", "s", or "v""#)),
        _ => Err(invalid(cx, 1, "must be a single character")),
    }
}

pub(super) fn system_names() -> [String; 6] {
    // SAFETY: zeroes are a valid `utsname`, which `uname` fills with NUL-terminated strings.
    unsafe {
        let mut names: libc::utsname = std::mem::zeroed();
        libc::uname(&mut names);
        [names.sysname, names.nodename, names.release, names.version, names.machine, names.domainname]
            .map(|field| CStr::from_ptr(field.as_ptr()).to_string_lossy().into_owned())
    }
}

/// @php gethostname(): string|false
pub fn gethostname() -> Value {
    system_names()[1].as_str().into()
}

/// @php getmypid(): int|false
pub fn getmypid() -> Value {
    Value::int(std::process::id().into())
}

/// The environment as this context sees it: `putenv` does not reach other requests or threads.
struct Environment(RefCell<Arr>);

impl Default for Environment {
    fn default() -> Environment {
        let mut variables = Arr::new();
        for (name, value) in std::env::vars_os() {
            variables.insert((&Str::new(name.as_bytes())).into(), value.as_bytes().into());
        }
        Environment(RefCell::new(variables))
    }
}

/// @php getenv(?string $name = null, bool $local_only = false): array|string|false
/// @returns string|array<int|string,string>|false
pub fn getenv(cx: &Context, name: Option<&Str>, _local_only: bool) -> Value {
    let variables = &*cx.state::<Environment>().0.borrow();
    name.map_or_else(|| variables.into(), |name| Value::or_false(variables.get_str(name)))
}

/// @php putenv(string $assignment): bool
pub fn putenv(cx: &Context, assignment: &Str) -> Result<bool> {
    let variables = &cx.state::<Environment>().0;
    match super::strings::find_byte(assignment, b'=') {
        _ if matches!(assignment.first(), None | Some(b'=')) => return Err(invalid(cx, 1, "must have a valid syntax")),
        Some(at) => variables.borrow_mut().insert((&Str::new(&assignment[..at])).into(), assignment[at + 1..].into()),
        None => drop(variables.borrow_mut().remove(assignment.into())),
    }
    Ok(true)
}

/// @php memory_get_usage(bool $real_usage = false): int
/// @effects sees_lifetimes
pub fn memory_get_usage(_real_usage: bool) -> i64 {
    alloc::bytes_in_use() as i64
}

/// @php memory_get_peak_usage(bool $real_usage = false): int
pub fn memory_get_peak_usage(_real_usage: bool) -> i64 {
    alloc::peak_bytes() as i64
}

/// @php memory_reset_peak_usage(): void
pub fn memory_reset_peak_usage() {
    alloc::reset_peak();
}

/// @php getrusage(int $mode = 0): array|false
pub fn getrusage(mode: i64) -> Value {
    // SAFETY: zeroes are a valid `rusage`, which the call fills.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(if mode == 1 { libc::RUSAGE_CHILDREN } else { libc::RUSAGE_SELF }, &mut usage);
        usage
    };
    super::record([
        ("ru_oublock", usage.ru_oublock),
        ("ru_inblock", usage.ru_inblock),
        ("ru_msgsnd", usage.ru_msgsnd),
        ("ru_msgrcv", usage.ru_msgrcv),
        ("ru_maxrss", usage.ru_maxrss),
        ("ru_ixrss", usage.ru_ixrss),
        ("ru_idrss", usage.ru_idrss),
        ("ru_minflt", usage.ru_minflt),
        ("ru_majflt", usage.ru_majflt),
        ("ru_nsignals", usage.ru_nsignals),
        ("ru_nvcsw", usage.ru_nvcsw),
        ("ru_nivcsw", usage.ru_nivcsw),
        ("ru_nswap", usage.ru_nswap),
        ("ru_utime.tv_usec", usage.ru_utime.tv_usec),
        ("ru_utime.tv_sec", usage.ru_utime.tv_sec),
        ("ru_stime.tv_usec", usage.ru_stime.tv_usec),
        ("ru_stime.tv_sec", usage.ru_stime.tv_sec),
    ])
    .into()
}

/// @php zend_version(): string
pub fn zend_version() -> Str {
    format!("4.{PHP_MINOR_VERSION}.{PHP_RELEASE_VERSION}").into()
}

/// A compiled program reads no `php.ini`.
///
/// @php php_ini_loaded_file(): string|false
/// @alias php_ini_scanned_files
pub fn php_ini_loaded_file() -> Value {
    Value::FALSE
}

/// @php get_cfg_var(string $option): array|string|false
pub fn get_cfg_var(cx: &Context, option: &Str) -> Value {
    Value::or_false(cx.program().ini.iter().rfind(|(name, _)| **option == *name.as_bytes()).map(|setting| setting.1))
}

/// @php sys_getloadavg(): array|false
pub fn sys_getloadavg() -> Value {
    let mut loads = [0.0; 3];
    // SAFETY: there is room for three numbers.
    Value::or_false(
        (unsafe { libc::getloadavg(loads.as_mut_ptr(), 3) } == 3).then(|| loads.into_iter().collect::<Arr>()),
    )
}
