//! Looking up hosts.

use std::ffi::CStr;
use std::net::{IpAddr, SocketAddr};

use tine_connections::resolve;
use tine_connections::socket2::SockAddr;
use tine_runtime::library::failed;
use tine_runtime::library::files::path_argument;
use tine_runtime::{Arr, Context, Result, Str, Value};

use crate::waiting;

const LONGEST_NAME: usize = 255;

fn ipv4_addresses(cx: &Context, host: &Str) -> Result<Vec<Str>> {
    path_argument(cx, 1, host)?;
    if host.len() > LONGEST_NAME {
        cx.warn_in_function(format_args!("Host name cannot be longer than {LONGEST_NAME} characters"))?;
        return Ok(Vec::new());
    }
    let mut found = waiting(cx, || resolve(&host.lossy(), 0))?.unwrap_or_default();
    found.dedup();
    Ok(found.iter().filter(|address| address.is_ipv4()).map(|address| address.ip().to_string().into()).collect())
}

/// @php gethostbyname(string $hostname): string
/// @effects user
pub fn gethostbyname(cx: &Context, hostname: &Str) -> Result<Str> {
    Ok(ipv4_addresses(cx, hostname)?.first().unwrap_or(hostname).clone())
}

/// @php gethostbynamel(string $hostname): array|false
/// @returns list<string>|false
/// @effects user
pub fn gethostbynamel(cx: &Context, hostname: &Str) -> Result<Value> {
    let found: Arr = ipv4_addresses(cx, hostname)?.into_iter().collect();
    Ok(Value::or_false(Some(found).filter(|found| !found.is_empty())))
}

/// @php gethostbyaddr(string $ip): string|false
/// @effects user
pub fn gethostbyaddr(cx: &Context, ip: &Str) -> Result<Value> {
    let Ok(address) = ip.lossy().parse::<IpAddr>() else {
        return failed(cx, "Address is not a valid IPv4 or IPv6 address");
    };
    let name = cx.waiting(|| tine_fibers::unblock(move || name_of(address)))?.flatten();
    Ok(name.map_or_else(|| ip.clone(), |name| Str::new(&name)).into())
}

fn name_of(address: IpAddr) -> Option<Vec<u8>> {
    let (address, mut name) = (SockAddr::from(SocketAddr::new(address, 0)), [0u8; libc::NI_MAXHOST as usize]);
    let (room, no_service) = (name.len() as _, std::ptr::null_mut());
    // SAFETY: the pointers and lengths are those of the locals.
    let status = unsafe {
        libc::getnameinfo(
            address.as_ptr().cast(),
            address.len(),
            name.as_mut_ptr().cast(),
            room,
            no_service,
            0,
            libc::NI_NAMEREQD,
        )
    };
    CStr::from_bytes_until_nul(&name).ok().filter(|_| status == 0).map(|name| name.to_bytes().into())
}
