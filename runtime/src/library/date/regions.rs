//! What the zone database says about regions: their names, places and changes of offset.

use super::abbreviations::{ABBREVIATIONS, BY_OFFSET};
use super::calendar::DAY;
use super::zone::{DATABASE, Zone};
use super::{Moment, format};
use crate::library::{invalid, record};
use crate::{Arr, Context, Result, Str, Value};

/// In the order of `DateTimeZone`'s bits.
const GROUPS: &str = "Africa/ America/ Antarctica/ Arctic/ Asia/ Atlantic/ Australia/ Europe/ Indian/ Pacific/ UTC";
const ALL_WITH_BC: i64 = 4095;
const PER_COUNTRY: i64 = 4096;

/// The end of the year 9999, where lists of transitions stop.
const HORIZON: i64 = 253_402_300_799;

fn database_file(name: &str) -> String {
    std::fs::read_to_string(format!("{DATABASE}/{name}")).unwrap_or_default()
}

/// Country, coordinates, name and comment of each line of `zone.tab`.
fn places(table: &str) -> impl Iterator<Item = [&str; 4]> {
    let rows = table.lines().filter(|line| !line.starts_with('#')).map(|line| line.split('\t'));
    rows.map(|mut fields| std::array::from_fn(|_| fields.next().unwrap_or_default()))
}

/// @php timezone_identifiers_list(int $timezoneGroup = 2047, ?string $countryCode = null): array
/// @returns list<string>
pub fn timezone_identifiers_list(cx: &Context, group: i64, country: Option<&Str>) -> Result<Arr> {
    let country = country.map_or(&[][..], |country| country);
    if group == PER_COUNTRY && country.len() != 2 {
        let problem = "must be a two-letter ISO 3166-1 compatible country code when argument #1 ($timezoneGroup) is DateTimeZone::PER_COUNTRY";
        return Err(invalid(cx, 2, problem));
    }
    let table = database_file(if group == ALL_WITH_BC { "tzdata.zi" } else { "zone.tab" });
    let is_wanted = |place: &[&str; 4]| match group {
        PER_COUNTRY => country == place[0].as_bytes(),
        _ => GROUPS.split(' ').enumerate().any(|(bit, prefix)| group >> bit & 1 == 1 && place[2].starts_with(prefix)),
    };
    let mut names: Vec<&str> = if group == ALL_WITH_BC {
        let zones = table.lines().filter_map(|line| line.strip_prefix("Z ")?.split(' ').next());
        zones.chain(table.lines().filter_map(|line| line.strip_prefix("L ")?.split(' ').nth(1))).collect()
    } else {
        places(&table).chain([["??", "", "UTC", ""]]).filter(is_wanted).map(|place| place[2]).collect()
    };
    names.sort_by_cached_key(|name| name.to_ascii_lowercase());
    Ok(names.into_iter().collect())
}

/// @php timezone_version_get(): string
pub fn timezone_version_get() -> Str {
    let table = database_file("tzdata.zi");
    // `2025b` is `2025.2`.
    match table.strip_prefix("# version ").and_then(|rest| Some((rest.get(..4)?, rest.as_bytes().get(4)?))) {
        Some((year, letter)) => format!("{year}.{}", letter & 31).into(),
        None => "0.system".into(),
    }
}

/// @php timezone_name_from_abbr(string $abbr, int $utcOffset = -1, int $isDST = -1): string|false
pub fn timezone_name_from_abbr(abbr: &Str, offset: i64, is_summer: i64) -> Value {
    let mut named = ABBREVIATIONS.iter().filter(|known| abbr.eq_ignore_ascii_case(known.0.as_bytes()));
    let named = named.clone().find(|known| i64::from(known.1) == offset).or(named.next()).map(|known| known.3);
    let by_offset = || BY_OFFSET.iter().find(|known| known.0 * 60 == offset && i64::from(known.1) == is_summer);
    Value::or_false(named.or_else(|| Some(by_offset()?.2)).filter(|name| !name.is_empty()))
}

/// From `+DDMM[SS]`, with `width` digits of degrees, rounded as PHP's database stores it: as a distance from `-bias`.
fn degrees(text: &str, width: usize, bias: f64) -> f64 {
    let part =
        |from: usize, len: usize| text.get(from..from + len).and_then(|digits| digits.parse().ok()).unwrap_or(0.0);
    let size = part(1, width) + part(1 + width, 2) / 60.0 + part(3 + width, 2) / 3600.0;
    ((if text.starts_with('-') { -size } else { size } + bias) * 1e5).floor() / 1e5 - bias
}

/// @php __tine_zone_location(string $name): array|false
pub fn location(name: &Str) -> Value {
    if Zone::named(name).is_none_or(|zone| zone.kind() != 3) {
        return Value::FALSE;
    }
    let table = database_file("zone.tab");
    let place = places(&table).find(|place| place[2].as_bytes() == name.as_bytes());
    let [country, point, _, comments] = place.unwrap_or(["??", "-9000-18000", "", ""]);
    let (latitude, longitude) = point.split_at(point.rfind(['+', '-']).unwrap_or(0));
    record([
        ("country_code", Value::from(country)),
        ("latitude", degrees(latitude, 2, 90.0).into()),
        ("longitude", degrees(longitude, 3, 180.0).into()),
        ("comments", comments.into()),
    ])
    .into()
}

/// The next change of offset by the yearly rule that follows the listed changes.
fn next_change(zone: Zone, after: i64) -> Option<i64> {
    let is_same = |moment: i64| zone.at(moment).offset == zone.at(after).offset;
    let (mut early, mut late) =
        (after, (1..=53).map(|weeks| after + weeks * 7 * DAY).find(|&moment| !is_same(moment))?);
    while late - early > 1 {
        let middle = early.midpoint(late);
        *if is_same(middle) { &mut early } else { &mut late } = middle;
    }
    Some(late)
}

/// @php __tine_zone_transitions(string $name, int $begin, int $end): array|false
pub fn transitions(name: &Str, begin: i64, end: i64) -> Value {
    let Some(zone) = Zone::named(name).filter(|zone| zone.kind() == 3) else { return Value::FALSE };
    let listed = if let Zone::Region(region) = zone { region.rules.as_ref().transitions() } else { &[] };
    let listed = listed.iter().map(|change| change.unix_leap_time());
    let last = listed.clone().next_back().map(|last| last.max(begin.min(HORIZON)));
    let by_rule = std::iter::successors(last, |&after| next_change(zone, after)).skip(1);
    let changes =
        listed.chain(by_rule).take_while(|&moment| moment < end.min(HORIZON)).filter(|&moment| moment > begin);
    // Some databases mark the end of 32-bit time with a change that changes nothing.
    let changes = changes.filter(|&moment| moment != i32::MAX.into());
    let entry = |moment: i64| {
        let local = zone.at(moment);
        record([
            ("ts", Value::int(moment)),
            ("time", format::format(br"x-m-d\TH:i:sP", Moment::new(Some(moment), Zone::Utc)).into()),
            ("offset", local.offset.into()),
            ("isdst", local.summer.into()),
            ("abbr", local.abbreviation.into()),
        ])
    };
    std::iter::once(begin).chain(changes).map(entry).collect::<Arr>().into()
}

/// The table is what PHP 8.5 lists: each abbreviation, and then its offsets (`*` marks summer time), each with its regions.
///
/// @php timezone_abbreviations_list(): array
pub fn timezone_abbreviations_list() -> Arr {
    let mut all = Arr::new();
    for entry in include_str!("abbreviations.txt").replace("\n ", " ").lines() {
        let (mut words, mut uses, mut time) = (entry.split(' '), Arr::new(), (false, 0i64));
        let name = words.next().unwrap_or_default();
        for word in words {
            if let Ok(offset) = word.trim_end_matches('*').parse() {
                time = (word.ends_with('*'), offset);
                continue;
            }
            let region = Value::from(Some(word).filter(|&word| word != "-"));
            let fields = [("dst", time.0.into()), ("offset", time.1.into()), ("timezone_id", region)];
            uses.push(crate::library::record(fields).into());
        }
        all.put(name, uses);
    }
    all
}
