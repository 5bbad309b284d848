//! `date_parse`: what a date string says, and what is wrong with it.

use super::free_text::{self, Failure};
use super::parsed::{HOUR, MICRO, Parsed};
use super::zone::Zone;
use crate::library::record;
use crate::{Arr, Context, Result, Str, Value};

pub(super) struct Report {
    pub(super) parsed: Parsed,
    pub(super) errors: Vec<Failure>,
    pub(super) warnings: Vec<Failure>,
}

impl Report {
    pub(super) fn of_free_text(text: &[u8]) -> Report {
        let free_text::Scanner { parsed, errors, warnings, .. } = free_text::scan(text, usize::MAX);
        Report { parsed, errors, warnings }
    }

    pub(super) fn with_problems(&self, mut array: Arr) -> Arr {
        for (count, name, problems) in
            [("warning_count", "warnings", &self.warnings), ("error_count", "errors", &self.errors)]
        {
            let mut by_position = Arr::new();
            problems.iter().for_each(|&(at, problem)| by_position.insert((at as i64).into(), problem.into()));
            array.put(count, problems.len());
            array.put(name, by_position);
        }
        array
    }

    fn array(&self) -> Arr {
        const UNITS: [&str; 6] = ["year", "month", "day", "hour", "minute", "second"];
        let (parsed, mut array) = (&self.parsed, Arr::new());
        let field = |unit: usize| parsed.fields[unit].or((parsed.midnight && unit >= HOUR).then_some(0));
        UNITS.iter().enumerate().for_each(|(unit, name)| array.put(name, Value::or_false(field(unit))));
        array.put("fraction", Value::or_false(field(MICRO).map(|micros| micros as f64 / 1e6)));
        let mut array = self.with_problems(array);
        let has_unknown_zone =
            parsed.has_zone_name || self.errors.iter().any(|error| error.1.starts_with("The timezone could"));
        array.put("is_localtime", parsed.zone.is_some() || has_unknown_zone);
        match parsed.zone {
            Some(zone) => put_zone(&mut array, zone),
            None if has_unknown_zone => array.put("zone_type", 0i64),
            None => {}
        }
        if parsed.is_relative || parsed.weekday.is_some() {
            let mut relative = record::<i64, 6>(std::array::from_fn(|unit| (UNITS[unit], parsed.relative[unit])));
            parsed.weekday.inspect(|&weekday| relative.put("weekday", weekday));
            parsed.business_days.inspect(|&days| relative.put("weekdays", days));
            parsed
                .month_end
                .inspect(|&end| relative.put(["first_day_of_month", "last_day_of_month"][end as usize], true));
            array.put("relative", relative);
        }
        array
    }
}

fn put_zone(array: &mut Arr, zone: Zone) {
    let kind = zone.kind();
    array.put("zone_type", kind);
    if matches!(zone, Zone::Utc) {
        array.put("tz_abbr", "UTC");
    }
    if kind == 3 {
        return array.put("tz_id", zone.name());
    }
    let local = zone.at(0);
    array.put("zone", local.offset - 3600 * i64::from(local.summer));
    array.put("is_dst", local.summer);
    if kind == 2 {
        array.put("tz_abbr", local.abbreviation);
    }
}

/// @php date_parse(string $datetime): array
pub fn date_parse(datetime: &Str) -> Arr {
    let mut report = Report::of_free_text(datetime);
    report.errors.extend(datetime.is_empty().then_some((0, "Empty string")));
    report.array()
}

/// @php date_parse_from_format(string $format, string $datetime): array
pub fn date_parse_from_format(cx: &Context, format: &Str, datetime: &Str) -> Result<Arr> {
    crate::library::files::path_argument(cx, 2, datetime)?;
    Ok(super::by_format::parse(format, datetime).array())
}
