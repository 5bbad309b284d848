//! `strftime`, by the C library.

use std::ffi::CString;

use super::zone::Zone;
use super::{Moment, broken_down, default_zone};
use crate::library::strings::before_nul;
use crate::{Context, Result, Str, Value};

fn formatted(cx: &Context, format: &Str, moment: Moment) -> Result<Value> {
    let name = cx.function_name();
    cx.deprecated(format_args!("Function {name}() is deprecated since 8.1, use IntlDateFormatter::format() instead"))?;
    let [tm_sec, tm_min, tm_hour, tm_mday, month, year, tm_wday, tm_yday] =
        broken_down(moment).map(|field| field as i32);
    let local = moment.zone.at(moment.seconds);
    let [format, zone] =
        [before_nul(format), local.abbreviation.as_bytes()].map(|text| CString::new(text).unwrap_or_default());
    let (tm_mon, tm_year, tm_isdst) = (month - 1, year.wrapping_sub(1900), local.summer.into());
    let (tm_gmtoff, tm_zone) = (local.offset, zone.as_ptr());
    let time =
        libc::tm { tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst, tm_gmtoff, tm_zone };
    // PHP gives up at this size too.
    let mut buffer = [0u8; 4096];
    // SAFETY: the format and the zone's name are C strings, and the buffer has the stated size.
    let len = unsafe { libc::strftime(buffer.as_mut_ptr().cast(), buffer.len(), format.as_ptr(), &time) };
    Ok(Value::or_false((len > 0).then(|| &buffer[..len])))
}

/// @php strftime(string $format, ?int $timestamp = null): string|false
pub fn strftime(cx: &Context, format: &Str, timestamp: Option<i64>) -> Result<Value> {
    formatted(cx, format, Moment::new(timestamp, default_zone(cx)))
}

/// @php gmstrftime(string $format, ?int $timestamp = null): string|false
pub fn gmstrftime(cx: &Context, format: &Str, timestamp: Option<i64>) -> Result<Value> {
    formatted(cx, format, Moment::new(timestamp, Zone::Gmt))
}
