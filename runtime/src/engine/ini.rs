//! Settings.

use std::cell::RefCell;

use crate::library::quantity;
use crate::{Arr, Context, Result, Str, Value, alloc, constants, convert};

constants! {
    INI_USER = 1, INI_PERDIR = 2, INI_SYSTEM = 4, INI_ALL = 7,
}

/// The settings that exist, with their defaults.
const DEFAULTS: &[(&str, &str)] = &[
    ("allow_url_fopen", "1"),
    ("arg_separator.input", "&"),
    ("arg_separator.output", "&"),
    ("assert.exception", "1"),
    ("bcmath.scale", "0"),
    ("date.timezone", "UTC"),
    ("default_charset", "UTF-8"),
    ("default_socket_timeout", "60"),
    ("display_errors", "stderr"),
    ("display_startup_errors", "1"),
    ("error_log", ""),
    ("error_reporting", "30719"),
    ("fatal_error_backtraces", "1"),
    ("html_errors", "0"),
    ("ignore_user_abort", "0"),
    ("include_path", "."),
    ("log_errors", "0"),
    ("max_execution_time", "0"),
    ("memory_limit", "-1"),
    ("pcre.backtrack_limit", "1000000"),
    ("pcre.jit", "1"),
    ("pcre.recursion_limit", "100000"),
    ("precision", "14"),
    ("rpc.force_encryption", "0"),
    ("rpc.key_file", ""),
    ("serialize_precision", "-1"),
    ("session.cache_expire", "180"),
    ("session.cache_limiter", "nocache"),
    ("session.cookie_domain", ""),
    ("session.cookie_httponly", "0"),
    ("session.cookie_lifetime", "0"),
    ("session.cookie_partitioned", "0"),
    ("session.cookie_path", "/"),
    ("session.cookie_samesite", ""),
    ("session.cookie_secure", "0"),
    ("session.gc_divisor", "100"),
    ("session.gc_maxlifetime", "1440"),
    ("session.gc_probability", "1"),
    ("session.lazy_write", "1"),
    ("session.name", "PHPSESSID"),
    ("session.save_handler", "files"),
    ("session.save_path", ""),
    ("session.serialize_handler", "php"),
    ("session.use_cookies", "1"),
    ("session.use_only_cookies", "1"),
    ("session.use_strict_mode", "0"),
    ("unserialize_callback_func", ""),
    ("unserialize_max_depth", "4096"),
    ("user_agent", ""),
    ("zend.assertions", "1"),
    ("zend.enable_gc", "1"),
    ("zend.exception_ignore_args", "1"),
    ("zend.exception_string_param_max_len", "15"),
];

#[derive(Default)]
struct Changed(RefCell<Arr>);

impl Context {
    /// The value of a setting that exists.
    pub fn ini(&self, name: &str) -> Option<Str> {
        let changed =
            self.existing_state::<Changed>().and_then(|changed| changed.0.borrow().lookup(name)?.as_str().cloned());
        changed.or_else(|| self.initial_ini(name))
    }

    fn initial_ini(&self, name: &str) -> Option<Str> {
        let given = self.host().map_or(self.program().ini, |host| host.settings());
        let (_, value) = given.iter().rev().chain(DEFAULTS).find(|(known, _)| *known == name)?;
        let folders = if name == "include_path" { self.program().include_dirs } else { &[] };
        Some(if folders.is_empty() { (*value).into() } else { [&[*value], folders].concat().join(":").into() })
    }

    pub fn ini_flag(&self, name: &str) -> bool {
        let value = self.ini(name).unwrap_or_default().to_ascii_lowercase();
        matches!(&value[..], b"on" | b"yes" | b"true") || convert::str_to_int(&value) != 0
    }

    /// False if the value is refused.
    pub fn set_ini(&self, name: &str, value: Str) -> bool {
        let number = convert::str_to_int(&value);
        match name {
            "precision" | "serialize_precision" if number < -1 => return false,
            "precision" => self.precision.set(number.min(500) as i32),
            "serialize_precision" => self.serialize_precision.set(number.min(500) as i32),
            "error_reporting" => self.error_reporting.set(number),
            "max_execution_time" => self.limit_time(
                u64::try_from(number).ok().filter(|seconds| *seconds > 0).map(std::time::Duration::from_secs),
            ),
            "memory_limit" => match usize::try_from(quantity::read(&value).0) {
                Ok(limit) if limit < alloc::bytes_in_use() => return false,
                limit => alloc::set_limit(limit.ok()),
            },
            _ => {}
        }
        self.state::<Changed>().0.borrow_mut().put(name, value);
        if name == "zend.enable_gc" {
            self.objects.get().collector.enabled.set(self.ini_flag(name));
        }
        true
    }
}

/// @php ini_get(string $option): string|false
pub fn ini_get(cx: &Context, option: &Str) -> Value {
    Value::or_false(cx.ini(&option.lossy()))
}

/// @php ini_set(string $option, string|int|float|bool|null $value): string|false
/// @alias ini_alter
pub fn ini_set(cx: &Context, option: &Str, value: &Value) -> Result<Value> {
    let (name, value) = (option.lossy(), convert::to_str(cx, value)?);
    if name == "memory_limit" {
        let ((limit, problem), used) = (quantity::read(&value), alloc::bytes_in_use() as i64);
        problem.map_or(Ok(()), |problem| cx.warn(format_args!("Invalid \"memory_limit\" setting. {problem}")))?;
        if (0..used).contains(&limit) {
            cx.warn(format_args!(
                "Failed to set memory limit to {limit} bytes (Current memory usage is {used} bytes)"
            ))?;
        }
    }
    Ok(Value::or_false(cx.ini(&name).filter(|_| cx.set_ini(&name, value))))
}

/// @php ini_restore(string $option): void
pub fn ini_restore(cx: &Context, option: &Str) {
    if let Some(initial) = cx.initial_ini(&option.lossy()) {
        cx.set_ini(&option.lossy(), initial);
    }
}

/// @php get_include_path(): string|false
pub fn get_include_path(cx: &Context) -> Value {
    Value::or_false(cx.ini("include_path"))
}

/// @php set_include_path(string $include_path): string|false
pub fn set_include_path(cx: &Context, path: &Str) -> Result<Value> {
    if path.is_empty() { Ok(Value::FALSE) } else { ini_set(cx, &"include_path".into(), &path.into()) }
}

/// @php ini_get_all(?string $extension = null, bool $details = true): array|false
pub fn ini_get_all(cx: &Context, extension: Option<&Str>, details: bool) -> Result<Value> {
    if let Some(extension) = extension.filter(|extension| !crate::library::system::extension_loaded(extension)) {
        return crate::library::failed(cx, format_args!("Extension \"{extension}\" cannot be found"));
    }
    let mut all = Arr::new();
    for (name, _) in DEFAULTS {
        if extension.is_none_or(|extension| name.as_bytes().starts_with(extension)) {
            let (initial, current) = (Value::from(cx.initial_ini(name)), Value::from(cx.ini(name)));
            let fields = [("global_value", initial), ("local_value", current.clone()), ("access", Value::int(7))];
            all.put(name, if details { crate::library::record(fields).into() } else { current });
        }
    }
    Ok(all.into())
}
