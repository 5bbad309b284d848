//! The inputs of a handshake.

use std::io;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, SystemTime};

use tine_rpc_wire::{Endpoint, MAX_VERSION, Pid, Role, Setup};

use crate::Security;
use crate::socket::Ends;

/// The settings of each connection, on either side.
#[derive(Clone, Debug)]
pub struct LinkConfig {
    pub security: Security,
    /// The highest protocol version to speak. Version 2 adds forward secrecy. Left out, it is 2 for a server, and 1
    /// for a client, since VK's proxy and older KPHP close on an offer of 2.
    pub max_version: Option<u8>,
    /// Prefer CRC32C to CRC32.
    pub crc32c: bool,
    /// The time for connecting and the handshake together.
    pub setup_timeout: Duration,
    /// A peer that completes no packet for this long is pinged. One that stays silent for as long again, or takes
    /// no bytes for twice this long, is dropped.
    pub silence_limit: Duration,
}

impl Default for LinkConfig {
    fn default() -> Self {
        let ten_seconds = Duration::from_secs(10);
        let security = Security::default();
        Self { security, max_version: None, crc32c: true, setup_timeout: ten_seconds, silence_limit: ten_seconds }
    }
}

impl LinkConfig {
    pub(crate) fn setup(&self, role: Role, ends: &Ends) -> io::Result<Setup> {
        static STARTED: LazyLock<u32> = LazyLock::new(unix_time);
        static CONNECTIONS: AtomicU32 = AtomicU32::new(0);
        // VK's servers tell a process's connections apart by start time, as its clients have no port.
        let (port, start_time, default_version) = match role {
            Role::Client => (0, STARTED.wrapping_add(CONNECTIONS.fetch_add(1, Ordering::Relaxed)), 1),
            Role::Server => (ends.local.port, *STARTED, MAX_VERSION),
        };
        Ok(Setup {
            role,
            keys: self.security.keys.clone(),
            require_encryption: self.security.requires_encryption(ends.ips),
            max_version: self.max_version.unwrap_or(default_version),
            crc32c: self.crc32c,
            local: ends.local,
            peer: ends.peer,
            pid: Pid { endpoint: Endpoint { port, ..ends.local }, process: std::process::id() as u16, start_time },
            time: unix_time(),
            nonce: random()?,
            private_key: random()?,
        })
    }
}

/// Bytes from the kernel's generator.
pub fn random<const SIZE: usize>() -> io::Result<[u8; SIZE]> {
    let mut bytes = [0; SIZE];
    getrandom::fill(&mut bytes)?;
    Ok(bytes)
}

fn unix_time() -> u32 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as u32
}
