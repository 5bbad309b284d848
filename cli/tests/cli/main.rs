//! The `tine` binary as users run it.

mod tl_check;
