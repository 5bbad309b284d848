//! Queries, forms and cookies, as PHP reads them.

pub mod multipart;
mod uploads;

use std::path::PathBuf;

use tine_runtime::library::query::register_variable;
use tine_runtime::library::strings::encode::{rawurldecode, urldecode};
use tine_runtime::{Arr, Str, Value};
pub use uploads::Uploads;

#[derive(Default)]
pub struct Limits {
    pub variables: usize,
    pub files: usize,
    pub file_size: usize,
    /// For uploads.
    pub folder: PathBuf,
}

/// The variables from one source.
pub struct Form<'a> {
    limits: &'a Limits,
    count: usize,
    pub variables: Arr,
    pub files: Arr,
    /// A warning for the log.
    pub problem: Option<String>,
}

/// What comes before the first `separator`, and what after.
pub fn cut(text: &[u8], separator: u8) -> (&[u8], Option<&[u8]>) {
    memchr::memchr(separator, text).map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}

impl Form<'_> {
    pub fn new(limits: &Limits) -> Form<'_> {
        Form { limits, count: 0, variables: Arr::new(), files: Arr::new(), problem: None }
    }

    /// Counts one more variable. False if that is one too many.
    fn admit(&mut self) -> bool {
        let limit = self.limits.variables;
        self.count += 1;
        if self.count > limit {
            let advice = "To increase the limit change max_input_vars in php.ini.";
            self.problem.get_or_insert_with(|| format!("Input variables exceeded {limit}. {advice}"));
        }
        self.count <= limit
    }

    /// `a=1&b[]=2`.
    pub fn add_pairs(&mut self, text: &[u8]) {
        for (name, value) in
            text.split(|&byte| byte == b'&').filter(|pair| !pair.is_empty()).map(|pair| cut(pair, b'='))
        {
            if !self.admit() {
                return;
            }
            let value = urldecode(&value.unwrap_or_default().into());
            self.add(&urldecode(&name.into()), value);
        }
    }

    /// Of cookies with one name, the first counts.
    pub fn add_cookies(&mut self, header: &[u8]) {
        for (name, value) in header.split(|&byte| byte == b';').map(|pair| cut(pair.trim_ascii_start(), b'=')) {
            if name.is_empty() || !self.admit() {
                continue;
            }
            let is_element = memchr::memchr(b'[', name).is_some_and(|at| name[at..].contains(&b']'));
            if is_element || self.variables.lookup(mangled(name)).is_none() {
                self.add(name, rawurldecode(&value.unwrap_or_default().into()));
            }
        }
    }

    fn add(&mut self, name: &[u8], value: Str) {
        // Browsers protect cookies with these prefixes, so no other name may turn into one.
        let is_forged = |prefix: &[u8]| !name.starts_with(prefix) && mangled(name).starts_with(prefix);
        if !(matches!(name, [b'_' | b'.' | b' ', ..]) && (is_forged(b"__Host-") || is_forged(b"__Secure-"))) {
            register_variable(&mut self.variables, name, Value::from(value));
        }
    }
}

/// The key that a name without indexes gets.
fn mangled(name: &[u8]) -> Vec<u8> {
    name.iter()
        .skip_while(|&&byte| byte == b' ')
        .map(|&byte| if b" .[".contains(&byte) { b'_' } else { byte })
        .collect()
}

/// How `$_REQUEST` is made: later values win, and arrays are merged. Their depth is limited when they are read.
pub fn merge(all: &mut Arr, more: &Arr) {
    if all.is_empty() {
        return all.clone_from(more);
    }
    for (key, value) in more.iter() {
        let slot = all.slot(key);
        match (slot.as_arr_mut(), value.as_arr()) {
            (Some(known), Some(added)) => merge(known, added),
            _ => slot.clone_from(value),
        }
    }
}
