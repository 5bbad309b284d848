//! Time zones, from the system's database.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};

use super::abbreviations::{ABBREVIATIONS, Abbreviation};
use super::calendar::DAY;
use crate::Str;
use crate::library::strings::leading_digits;

pub(super) const DATABASE: &str = "/usr/share/zoneinfo";

pub(super) struct Region {
    name: String,
    pub(super) rules: tz::TimeZone,
}

#[derive(Clone, Copy)]
pub(super) enum Zone {
    Utc,
    /// UTC as `gmdate` abbreviates it.
    Gmt,
    /// Seconds east of UTC.
    Offset(i32),
    Abbreviation(&'static Abbreviation),
    Region(&'static Region),
}

/// The rules in force at one moment.
#[derive(Clone, Copy)]
pub(super) struct Local {
    pub(super) offset: i64,
    pub(super) summer: bool,
    /// Empty for a bare offset.
    pub(super) abbreviation: &'static str,
}

/// By lower-case name. They are immutable and few, so they live as long as the process.
static REGIONS: LazyLock<Mutex<HashMap<Vec<u8>, &'static Region>>> = LazyLock::new(Mutex::default);

/// The entries of the database's folders. Without them, each unknown word of a date would cost a listing.
static LISTINGS: LazyLock<Mutex<HashMap<PathBuf, Vec<OsString>>>> = LazyLock::new(Mutex::default);

fn load_region(name: &[u8]) -> Option<Region> {
    // Names are matched against the listing, which ignores case and keeps `..` out.
    let (mut path, mut listings) = (PathBuf::from(DATABASE), LISTINGS.lock().ok()?);
    for part in name.split(|&byte| byte == b'/') {
        if !listings.contains_key(&path) {
            listings.insert(path.clone(), path.read_dir().ok()?.flatten().map(|entry| entry.file_name()).collect());
        }
        path.push(listings[&path].iter().find(|entry| entry.as_encoded_bytes().eq_ignore_ascii_case(part))?);
    }
    let name =
        path.strip_prefix(DATABASE).ok()?.to_str().filter(|name| name.starts_with(char::is_uppercase))?.to_owned();
    Some(Region { name, rules: tz::TimeZone::from_tz_data(&std::fs::read(path).ok()?).ok()? })
}

impl Zone {
    pub(super) fn region(name: &[u8]) -> Option<Zone> {
        if name.eq_ignore_ascii_case(b"UTC") {
            return Some(Zone::Utc);
        }
        let (key, mut regions) = (name.to_ascii_lowercase(), REGIONS.lock().ok()?);
        if !regions.contains_key(&key) {
            regions.insert(key.clone(), Box::leak(Box::new(load_region(name)?)));
        }
        Some(Zone::Region(regions[&key]))
    }

    pub(super) fn named(name: &[u8]) -> Option<Zone> {
        Zone::at_start_of(name).filter(|&(_, len)| len == name.len()).map(|(zone, _)| zone)
    }

    /// The zone that `text` starts with, and its length.
    pub(super) fn at_start_of(text: &[u8]) -> Option<(Zone, usize)> {
        if let Some(inner) = text.strip_prefix(b"(") {
            let (zone, len) = Zone::at_start_of(inner.split(|&byte| byte == b'(').next()?)?;
            return Some((zone, 1 + len + usize::from(inner.get(len) == Some(&b')'))));
        }
        let signed = text.strip_prefix(b"GMT").unwrap_or(text);
        if let [sign @ (b'+' | b'-'), digits @ ..] = signed {
            let (seconds, len) = offset_size(digits)?;
            return Some((
                Zone::Offset(if *sign == b'-' { -seconds } else { seconds }),
                text.len() - digits.len() + len,
            ));
        }
        if text == b"UTC" {
            return Some((Zone::Utc, 3));
        }
        let word = &text[..text.iter().take_while(|byte| byte.is_ascii_alphabetic()).count()];
        let long =
            &text[..text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"/_+-".contains(byte)).count()];
        let abbreviation = || {
            ABBREVIATIONS
                .iter()
                .find(|known| word.eq_ignore_ascii_case(known.0.as_bytes()) && known.0 != "UTC")
                .map(Zone::Abbreviation)
        };
        let region = |name: &[u8]| Some((Zone::region(name)?, name.len()));
        (long.len() > word.len())
            .then(|| region(long))
            .flatten()
            .or_else(|| abbreviation().map(|zone| (zone, word.len())))
            .or_else(|| region(word))
    }

    pub(super) fn name(self) -> Str {
        match self {
            Zone::Utc | Zone::Gmt => crate::php_str!(b"UTC").clone(),
            Zone::Offset(offset) if offset % 60 != 0 => {
                format!("{}:{:02}", offset_text(offset.into(), ":"), offset.abs() % 60).into()
            }
            Zone::Offset(offset) => offset_text(offset.into(), ":").into(),
            Zone::Abbreviation(known) => known.0.into(),
            Zone::Region(region) => region.name.as_str().into(),
        }
    }

    /// PHP's `timezone_type`.
    pub(super) fn kind(self) -> i64 {
        match self {
            Zone::Offset(_) => 1,
            Zone::Abbreviation(_) => 2,
            Zone::Utc | Zone::Gmt | Zone::Region(_) => 3,
        }
    }

    pub(super) fn at(self, timestamp: i64) -> Local {
        let (offset, summer, abbreviation) = match self {
            Zone::Utc => (0, false, "UTC"),
            Zone::Gmt => (0, false, "GMT"),
            Zone::Offset(offset) => (offset, false, ""),
            Zone::Abbreviation(&(name, offset, summer, _)) => (offset, summer, name),
            Zone::Region(region) => match region.rules.find_local_time_type(timestamp) {
                Ok(local) => (local.ut_offset(), local.is_dst(), local.time_zone_designation()),
                Err(_) => (0, false, "UTC"),
            },
        };
        Local { offset: offset.into(), summer, abbreviation }
    }

    pub(super) fn wall_seconds(self, timestamp: i64) -> i64 {
        timestamp.wrapping_add(self.at(timestamp).offset)
    }

    /// The moments at which the wall clock shows this: two if it is repeated, and else twice the same. A skipped time
    /// counts on from before the jump.
    fn moments(self, wall_seconds: i64) -> [i64; 2] {
        let both = [-DAY, DAY].map(|shift| wall_seconds.wrapping_sub(self.at(wall_seconds.wrapping_add(shift)).offset));
        match both {
            [early, late] if early == late || self.wall_seconds(late) != wall_seconds => [early; 2],
            [early, late] if self.wall_seconds(early) != wall_seconds => [late; 2],
            _ => both,
        }
    }

    /// Of a repeated hour PHP takes the first west of Greenwich, and the second east of it.
    pub(super) fn timestamp(self, wall_seconds: i64) -> i64 {
        match self.moments(wall_seconds) {
            [early, late] if early == late => early,
            _ => wall_seconds.wrapping_sub(self.at(wall_seconds.wrapping_sub(self.at(wall_seconds).offset)).offset),
        }
    }

    /// The same, but of a repeated hour the one that is in summer time if `model` is.
    pub(super) fn timestamp_like(self, wall_seconds: i64, model: i64) -> i64 {
        match self.moments(wall_seconds) {
            [early, late] if early == late => early,
            [early, late] if self.at(early).summer == self.at(late).summer => self.timestamp(wall_seconds),
            [early, late] => {
                if self.at(early).summer == self.at(model).summer {
                    early
                } else {
                    late
                }
            }
        }
    }
}

/// Reads `2`, `0200`, `2:00` or `02:00:00`.
fn offset_size(text: &[u8]) -> Option<(i32, usize)> {
    let (number, mut len) = leading_digits(text, 10, 6);
    let mut seconds = match len {
        0 | 5 => return None,
        1 | 2 => number * 3600,
        3 | 4 => number / 100 * 3600 + number % 100 * 60,
        _ => number / 10000 * 3600 + number / 100 % 100 * 60 + number % 100,
    };
    for unit in [60, 1] {
        if let Some((number, digits @ 1..)) = text[len..].strip_prefix(b":").map(|rest| leading_digits(rest, 10, 2)) {
            (seconds, len) = (seconds + number * unit, len + 1 + digits);
        }
    }
    (seconds < 100 * 3600).then_some((seconds as i32, len))
}

pub(super) fn offset_text(offset: i64, separator: &str) -> String {
    format!("{}{:02}{separator}{:02}", if offset < 0 { '-' } else { '+' }, offset.abs() / 3600, offset.abs() / 60 % 60)
}
