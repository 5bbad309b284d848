//! Which links are encrypted, and with which keys.

use std::io::{self, Read};
use std::net::IpAddr;
use std::{fs::File, path::Path, str::FromStr};

use tine_rpc_wire::Key;

/// KPHP takes keys of up to 256 bytes; this bound only stops a wrong file from filling the memory.
const MAX_KEY_FILE: u64 = 64 << 10;

/// Links over loopback and Unix sockets are plain. Any other needs a key on both sides.
#[derive(Clone, Debug, Default)]
pub struct Security {
    /// A client uses the first. A server accepts any, so that keys can be replaced one client at a time.
    pub keys: Vec<Key>,
    /// Encrypt trusted links too.
    pub force_encryption: bool,
    /// A link whose ends both lie in one group is trusted, like loopback.
    pub trusted_subnet_groups: Vec<Vec<Subnet>>,
}

impl Security {
    /// Adds the key that a file holds. All its bytes count, a final newline too, as they do for VK's programs.
    pub fn with_key_file(mut self, path: impl AsRef<Path>) -> io::Result<Self> {
        let read = || {
            let mut bytes = Vec::new();
            if File::open(&path)?.take(MAX_KEY_FILE + 1).read_to_end(&mut bytes)? as u64 > MAX_KEY_FILE {
                return Err(io::Error::other("it is larger than 64 KiB"));
            }
            Key::new(&bytes).map_err(io::Error::other)
        };
        self.keys
            .push(read().map_err(|error| crate::explain(error, format_args!("key file {}", path.as_ref().display())))?);
        Ok(self)
    }

    /// Whether a link between these addresses must be encrypted. A Unix socket has none.
    pub fn requires_encryption(&self, ends: Option<[IpAddr; 2]>) -> bool {
        let trusted = |ends: [IpAddr; 2]| {
            let in_group = |group: &Vec<Subnet>| ends.iter().all(|&ip| group.iter().any(|net| net.contains(ip)));
            ends.iter().all(|ip| ip.to_canonical().is_loopback()) || self.trusted_subnet_groups.iter().any(in_group)
        };
        self.force_encryption || !ends.is_none_or(trusted)
    }
}

/// A range of addresses, written as `10.0.0.0/8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subnet {
    base: IpAddr,
    prefix: u32,
}

impl Subnet {
    pub fn contains(&self, ip: IpAddr) -> bool {
        let common_prefix = match (self.base, ip.to_canonical()) {
            (IpAddr::V4(base), IpAddr::V4(ip)) => (base.to_bits() ^ ip.to_bits()).leading_zeros(),
            (IpAddr::V6(base), IpAddr::V6(ip)) => (base.to_bits() ^ ip.to_bits()).leading_zeros(),
            _ => return false,
        };
        common_prefix >= self.prefix
    }
}

impl FromStr for Subnet {
    type Err = io::Error;

    fn from_str(text: &str) -> io::Result<Self> {
        text.split_once('/')
            .and_then(|(base, prefix)| Some(Self { base: base.parse().ok()?, prefix: prefix.parse().ok()? }))
            .filter(|subnet| subnet.prefix <= if subnet.base.is_ipv4() { 32 } else { 128 })
            .ok_or_else(|| io::Error::other(format!("{text:?} is not a subnet such as 10.0.0.0/8")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_local_and_named_links_are_trusted() {
        let groups = [["10.0.0.0/8", "2001:db8::/32"], ["192.0.2.0/24", "198.51.100.0/24"]];
        let trusted_subnet_groups = groups.map(|group| group.map(|net| net.parse().unwrap()).into()).into();
        let security = Security { trusted_subnet_groups, ..Security::default() };
        let required = |a: &str, b: &str| security.requires_encryption(Some([a.parse().unwrap(), b.parse().unwrap()]));
        assert!(!security.requires_encryption(None));
        assert!(!required("127.0.0.1", "::ffff:127.0.0.2") && !required("::1", "::1"));
        assert!(!required("192.0.2.1", "198.51.100.9") && !required("2001:db8::1", "2001:db8:1::1"));
        assert!(required("127.0.0.1", "10.0.0.1") && required("10.0.0.1", "192.0.2.1"));
        assert!(required("192.0.3.1", "192.0.3.1"));
        assert!(Security { force_encryption: true, ..Security::default() }.requires_encryption(None));
        assert!("10.0.0.0/33".parse::<Subnet>().is_err());
    }
}
