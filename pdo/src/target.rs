//! What `new PDO` was given.

use std::collections::BTreeMap;
use std::time::Duration;

pub const ATTR_AUTOCOMMIT: i64 = 0;
pub const ATTR_TIMEOUT: i64 = 2;
pub const ATTR_SERVER_VERSION: i64 = 4;
pub const ATTR_CLIENT_VERSION: i64 = 5;
pub const ATTR_SERVER_INFO: i64 = 6;
pub const ATTR_CONNECTION_STATUS: i64 = 7;

/// Pooled connections with equal targets stand in for each other.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Target {
    pub driver: &'static str,
    /// What follows the driver's name and the colon.
    pub source: Vec<u8>,
    pub user: Option<Vec<u8>>,
    pub password: Option<Vec<u8>>,
    /// The scalar options as text.
    pub options: BTreeMap<i64, String>,
}

impl Target {
    pub fn option(&self, attribute: i64) -> Option<&str> {
        self.options.get(&attribute).map(String::as_str)
    }

    pub fn flag(&self, attribute: i64) -> Option<bool> {
        self.option(attribute).map(|text| !matches!(text, "" | "0"))
    }

    pub fn timeout(&self) -> Option<Duration> {
        seconds(self.option(ATTR_TIMEOUT)?)
    }
}

/// `None` unless it is positive.
pub fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.parse().ok()?).ok().filter(|time| !time.is_zero())
}
