//! IP addresses.

use std::net::{IpAddr, Ipv4Addr};

use crate::{Context, Result, Str, Value};

/// @php ip2long(string $ip): int|false
pub fn ip2long(cx: &Context, ip: &Str) -> Result<Value> {
    super::files::path_argument(cx, 1, ip)?;
    Ok(Value::or_false(ip.lossy().parse::<Ipv4Addr>().ok().map(|ip| i64::from(ip.to_bits()))))
}

/// @php long2ip(int $ip): string
pub fn long2ip(ip: i64) -> Str {
    Ipv4Addr::from_bits(ip as u32).to_string().into()
}

/// @php inet_pton(string $ip): string|false
pub fn inet_pton(cx: &Context, ip: &Str) -> Result<Value> {
    super::files::path_argument(cx, 1, ip)?;
    Ok(Value::or_false(ip.lossy().parse().ok().map(|ip| match ip {
        IpAddr::V4(ip) => Str::new(&ip.octets()),
        IpAddr::V6(ip) => Str::new(&ip.octets()),
    })))
}

/// @php inet_ntop(string $ip): string|false
pub fn inet_ntop(ip: &Str) -> Value {
    let address =
        <[u8; 4]>::try_from(&ip[..]).map(IpAddr::from).or_else(|_| <[u8; 16]>::try_from(&ip[..]).map(IpAddr::from));
    Value::or_false(address.ok().map(|address| address.to_string()))
}
