//! Gives each input to the function of `targets.php` that `TINE_FUZZ_TARGET` names.

#![no_main]

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;
use std::sync::LazyLock;

use tine_fuzz_library as _;

const OK: c_int = 0;
const FATAL: c_int = 3;

#[repr(C)]
struct Text(*const u8, usize);

// As the header of `tine build --lib` declares them. An error starts with its type and its message.
unsafe extern "C" {
    fn library_create(options: *const c_void, made: *mut *mut c_void) -> c_int;
    fn library_destroy(isolate: *mut c_void) -> c_int;
    fn library_error(isolate: *mut c_void) -> *const [*const c_char; 2];
    fn library_fuzz(isolate: *mut c_void, target: Text, input: Text) -> c_int;
}

static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("TINE_FUZZ_TARGET").expect("TINE_FUZZ_TARGET is set"));

thread_local!(static ISOLATE: Cell<*mut c_void> = const { Cell::new(ptr::null_mut()) });

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = |bytes: &[u8]| Text(bytes.as_ptr(), bytes.len());
    let mut isolate = ISOLATE.take();
    // SAFETY: the isolate is this thread's and is not used once destroyed, and a call that fails leaves an error.
    unsafe {
        if isolate.is_null() {
            assert_eq!(library_create(ptr::null(), &mut isolate), OK);
        }
        let status = library_fuzz(isolate, text(TARGET.as_bytes()), text(input));
        if status == OK {
            return ISOLATE.set(isolate);
        }
        let message = CStr::from_ptr((*library_error(isolate))[1]).to_string_lossy();
        // As in PHP, a few bytes can ask for a huge string, or make an array that holds itself.
        let is_limit = ["Allowed memory size", "Maximum call stack size"].iter().any(|it| message.starts_with(it));
        assert!(status == FATAL && is_limit, "{message}");
        library_destroy(isolate);
    }
});
