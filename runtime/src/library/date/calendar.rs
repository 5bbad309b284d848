//! The proleptic Gregorian calendar. Sums wrap, so absurd input gives an absurd date rather than a panic.

pub(super) const DAY: i64 = 86_400;
pub(super) const MICROS: i64 = 1_000_000;

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(super) const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// Days in 400 years, and from 1 March of the year 0 to the epoch.
const ERA: i64 = 146_097;
const EPOCH: i64 = 719_468;

pub(super) fn is_leap(year: i64) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

/// The month may be outside 1 to 12.
pub(super) fn days_in_month(year: i64, month: i64) -> i64 {
    day_number(year, month.wrapping_add(1), 1).wrapping_sub(day_number(year, month, 1))
}

/// Days since the epoch. Month and day may be out of range, and carry over.
pub fn day_number(year: i64, month: i64, day: i64) -> i64 {
    // Years start in March, which puts the leap day last.
    let months = month.wrapping_sub(3);
    let (year, month) = (year.wrapping_add(months.div_euclid(12)), months.rem_euclid(12));
    let year_of_era = year.rem_euclid(400);
    let day_of_era = year_of_era * 365 + year_of_era / 4 - year_of_era / 100 + (153 * month + 2) / 5;
    year.div_euclid(400).wrapping_mul(ERA).wrapping_add(day_of_era - EPOCH - 1).wrapping_add(day)
}

/// Year, month and day.
pub(super) fn date_of(day_number: i64) -> [i64; 3] {
    let days = day_number.wrapping_add(EPOCH);
    let day_of_era = days.rem_euclid(ERA);
    let year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / (ERA - 1)) / 365;
    let day_of_year = day_of_era - (year_of_era * 365 + year_of_era / 4 - year_of_era / 100);
    let month = (5 * day_of_year + 2) / 153;
    [
        days.div_euclid(ERA) * 400 + year_of_era + (month + 2) / 12,
        (month + 2) % 12 + 1,
        day_of_year - (153 * month + 2) / 5 + 1,
    ]
}

/// 0 for Sunday.
pub(super) fn weekday(day_number: i64) -> i64 {
    day_number.wrapping_add(4).rem_euclid(7)
}

/// The ISO year and week.
pub(super) fn iso_week(day: i64) -> (i64, i64) {
    let thursday = day + 3 - (weekday(day) + 6) % 7;
    let year = date_of(thursday)[0];
    (year, (thursday - day_number(year, 1, 1)) / 7 + 1)
}

/// The day of January, possibly out of range, that a day (1 for Monday) of an ISO week is.
pub(super) fn iso_day_of_january(year: i64, week: i64, day: i64) -> i64 {
    week.wrapping_mul(7).wrapping_add(day).wrapping_sub(4 + (weekday(day_number(year, 1, 4)) + 6) % 7)
}

pub(super) fn seconds_of(hour: i64, minute: i64, second: i64) -> i64 {
    hour.wrapping_mul(3600).wrapping_add(minute.wrapping_mul(60)).wrapping_add(second)
}

/// Seconds since the epoch on a wall clock that shows these fields.
pub(super) fn wall_seconds([year, month, day, hour, minute, second]: [i64; 6]) -> i64 {
    day_number(year, month, day).wrapping_mul(DAY).wrapping_add(seconds_of(hour, minute, second))
}

/// Year, month, day, hour, minute and second.
pub(super) fn fields_of(wall_seconds: i64) -> [i64; 6] {
    let ([year, month, day], time) = (date_of(wall_seconds.div_euclid(DAY)), wall_seconds.rem_euclid(DAY));
    [year, month, day, time / 3600, time / 60 % 60, time % 60]
}
