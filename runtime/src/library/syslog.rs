//! The system log.

use std::ffi::CString;
use std::sync::Mutex;

use super::strings::before_nul;
use crate::Str;

constants! {
    LOG_EMERG = 0, LOG_ALERT = 1, LOG_CRIT = 2, LOG_ERR = 3, LOG_WARNING = 4, LOG_NOTICE = 5, LOG_INFO = 6, LOG_DEBUG = 7,
    LOG_KERN = 0, LOG_USER = 8, LOG_MAIL = 16, LOG_DAEMON = 24, LOG_AUTH = 32, LOG_SYSLOG = 40, LOG_LPR = 48, LOG_NEWS = 56,
    LOG_UUCP = 64, LOG_CRON = 72, LOG_AUTHPRIV = 80, LOG_LOCAL0 = 128, LOG_LOCAL1 = 136, LOG_LOCAL2 = 144, LOG_LOCAL3 = 152,
    LOG_LOCAL4 = 160, LOG_LOCAL5 = 168, LOG_LOCAL6 = 176, LOG_LOCAL7 = 184,
    LOG_PID = 1, LOG_CONS = 2, LOG_ODELAY = 4, LOG_NDELAY = 8, LOG_NOWAIT = 16, LOG_PERROR = 32,
}

/// The C library keeps a pointer to the prefix until it is given another.
static PREFIX: Mutex<Option<CString>> = Mutex::new(None);

/// @php openlog(string $prefix, int $flags, int $facility): true
pub fn openlog(prefix: &Str, flags: i64, facility: i64) -> bool {
    let (prefix, mut kept) =
        (CString::new(before_nul(prefix)).unwrap_or_default(), PREFIX.lock().expect("nothing panics with it"));
    // SAFETY: the prefix is a C string that is kept until the next call.
    unsafe { libc::openlog(prefix.as_ptr(), flags as i32, facility as i32) };
    *kept = Some(prefix);
    true
}

/// Each line is an entry, and control characters are escaped.
///
/// @php syslog(int $priority, string $message): true
pub fn syslog(priority: i64, message: &Str) -> bool {
    for line in message.split(|&byte| byte == b'\n') {
        let mut entry = Str::with_capacity(line.len());
        line.iter()
            .for_each(|&byte| if byte.is_ascii_control() { write!(entry, "\\x{byte:02x}") } else { entry.push(byte) });
        entry.push(0);
        // SAFETY: the format takes one C string, which the entry is.
        unsafe { libc::syslog(priority as i32, c"%s".as_ptr(), entry.as_ptr()) };
    }
    true
}

/// @php closelog(): true
pub fn closelog() -> bool {
    // SAFETY: the call takes nothing.
    unsafe { libc::closelog() };
    true
}
