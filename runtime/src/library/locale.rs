//! Locales, of which there is only C.

use std::cell::RefCell;

use super::system::getenv;
use crate::{Arr, Context, Result, Str, Value};

constants! {
    LC_CTYPE = 0, LC_NUMERIC = 1, LC_TIME = 2, LC_COLLATE = 3, LC_MONETARY = 4, LC_MESSAGES = 5, LC_ALL = 6, CHAR_MAX = 127,
}

/// By their numbers, leaving out `LC_ALL`.
const CATEGORIES: &str =
    "CTYPE NUMERIC TIME COLLATE MONETARY MESSAGES PAPER NAME ADDRESS TELEPHONE MEASUREMENT IDENTIFICATION";

/// The locales that exist. They differ only in name.
const LOCALES: [&str; 3] = ["C", "C.UTF-8", "C.utf8"];

struct Locales(RefCell<[&'static str; 12]>);

impl Default for Locales {
    fn default() -> Locales {
        Locales(RefCell::new(std::array::from_fn(|category| LOCALES[usize::from(category == 0)])))
    }
}

/// Whether `LC_CTYPE` is `C.UTF-8`.
pub(super) fn is_unicode(cx: &Context) -> bool {
    cx.state::<Locales>().0.borrow()[0] != "C"
}

/// An empty name means the one in the environment.
fn locale_named(cx: &Context, category: &str, name: &Str) -> Option<&'static str> {
    let variables = ["LC_ALL", &format!("LC_{category}"), "LANG"].map(|it| getenv(cx, Some(&it.into()), false));
    let mut names = [name].into_iter().chain(variables.iter().filter_map(Value::as_str)).map(Str::as_bytes);
    let name = names.find(|name| !name.is_empty()).filter(|name| name != b"POSIX").unwrap_or(b"C");
    LOCALES.into_iter().find(|known| known.as_bytes() == name)
}

/// @php setlocale(int $category, $locales, ...$rest): string|false
/// @effects objects
pub fn setlocale(cx: &Context, category: i64, locales: &Value, rest: &[Value]) -> Result<Value> {
    let number = |index: usize| index as i64 + i64::from(index as i64 >= LC_ALL);
    let meant = || CATEGORIES.split(' ').enumerate().filter(|&(index, _)| [LC_ALL, number(index)].contains(&category));
    let state = &cx.state::<Locales>().0;
    for group in [locales].into_iter().chain(rest) {
        for locale in group.as_arr().map_or_else(|| vec![group], |array| array.values().collect()) {
            let (name, old) = (crate::convert::to_str(cx, locale)?, *state.borrow());
            let chosen =
                |(index, category)| if *name == *b"0" { Some(old[index]) } else { locale_named(cx, category, &name) };
            let Some(names) = meant().map(chosen).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty()) else {
                continue;
            };
            meant().zip(&names).for_each(|((index, _), name)| state.borrow_mut()[index] = name);
            if names.iter().all(|name| *name == names[0]) {
                return Ok(names[0].into());
            }
            let settings = meant().zip(names).map(|((_, category), name)| format!("LC_{category}={name}"));
            return Ok(settings.collect::<Vec<_>>().join(";").as_str().into());
        }
    }
    Ok(Value::FALSE)
}

/// @php localeconv(): array
pub fn localeconv() -> Arr {
    let mut conventions = super::record([("decimal_point", ".")]);
    let texts =
        "thousands_sep int_curr_symbol currency_symbol mon_decimal_point mon_thousands_sep positive_sign negative_sign";
    texts.split(' ').for_each(|name| conventions.put(name, ""));
    let numbers =
        "int_frac_digits frac_digits p_cs_precedes p_sep_by_space n_cs_precedes n_sep_by_space p_sign_posn n_sign_posn";
    numbers.split(' ').for_each(|name| conventions.put(name, CHAR_MAX));
    ["grouping", "mon_grouping"].into_iter().for_each(|name| conventions.put(name, Arr::new()));
    conventions
}
