//! Replacing matches.

use super::groups;
use super::regex::{Engine, Match};
use crate::convert::to_str;
use crate::library::strings::leading_digits;
use crate::library::strings::replace::map_subjects_while;
use crate::library::{Deferred, invalid, output};
use crate::string::Builder;
use crate::{Arr, Callable, Context, Key, Result, Scope, Str, Value};

/// One call's replacements, with their count over all patterns and subjects.
struct Job<'a> {
    cx: &'a Context,
    limit: i64,
    count: usize,
    deferred: &'a Deferred,
}

enum Replacement<'a> {
    Template(&'a [u8]),
    Callback(&'a Callable, i64),
}

impl Job<'_> {
    /// `None` if the pattern is malformed or matching fails.
    fn replace(&mut self, pattern: &Str, subject: &Str, replacement: &Replacement<'_>) -> Result<Option<Str>> {
        let (cx, engine) = (self.cx, self.cx.state::<Engine>());
        if self.deferred.has_thrown() && (matches!(replacement, Replacement::Template(_)) || !engine.knows(pattern)) {
            return Ok(None);
        }
        let Some(regex) = engine.regex(cx, pattern)? else { return Ok(None) };
        if self.limit == 0 {
            return Ok(Some(subject.clone()));
        }
        let mut matcher = engine.matcher(&regex, subject, 0);
        let Some(mut found) = matcher.next_match(cx) else {
            return Ok((!matcher.failed()).then(|| subject.clone()));
        };
        let is_plain =
            matches!(replacement, Replacement::Template(text) if !text.iter().any(|byte| matches!(byte, b'\\' | b'$')));
        let (mut out, mut copied, mut left) = (Builder::with_capacity(subject.len() + 32), 0, self.limit as u64);
        loop {
            out.append_part(subject, copied, found.start.max(copied));
            (copied, left, self.count) = (found.end, left - 1, self.count + 1);
            match *replacement {
                Replacement::Template(text) if is_plain => out.append(text),
                Replacement::Template(template) => expand(&mut out, template, found),
                Replacement::Callback(callback, flags) => {
                    let call = || match callback.call(cx, [groups(found, flags).into()])?.into_str() {
                        Ok(text) => Ok(text),
                        Err(other) => to_str(cx, &other),
                    };
                    let Some(text) = self.deferred.attempt(call) else { return Ok(None) };
                    out.append(&text);
                }
            }
            let Some(next) = (if left == 0 { None } else { matcher.next_match(cx) }) else { break };
            found = next;
        }
        out.append(&subject[copied..]);
        Ok((!matcher.failed()).then(|| out.finish()))
    }

    /// Applies one pattern or a list of them; `replacements` is a template or a list of them unless there is a callback.
    fn replace_each(
        &mut self,
        patterns: &Value,
        mut subject: Str,
        replacements: &Value,
        callback: Option<(&Callable, i64)>,
    ) -> Result<Option<Str>> {
        let mut templates = replacements.as_arr().map(Arr::values);
        for pattern in patterns
            .as_arr()
            .map_or(std::slice::from_ref(patterns), Arr::raw_slots)
            .iter()
            .filter(|slot| !slot.is_undef())
        {
            let pattern = self.deferred.text(self.cx, pattern);
            let template = templates.as_mut().map_or(replacements, |rest| rest.next().unwrap_or(&crate::NULL));
            let template = self.deferred.text(self.cx, template);
            let replacement = callback
                .map_or(Replacement::Template(&template), |(callback, flags)| Replacement::Callback(callback, flags));
            let Some(replaced) = self.replace(&pattern, &subject, &replacement)? else { return Ok(None) };
            subject = replaced;
        }
        Ok(Some(subject))
    }
}

/// PHP gives up at the first subject that has no text.
fn map_subjects(
    cx: &Context,
    deferred: &Deferred,
    subject: &Value,
    change: &mut dyn FnMut(Str) -> Result<Option<Str>>,
) -> Result<Value> {
    map_subjects_while(
        subject,
        |value| {
            Some(deferred.text(cx, value)).filter(|_| !((value.is_obj() || value.is_arr()) && deferred.has_thrown()))
        },
        change,
    )
}

/// Appends `template` with `$1`, `${1}` and `\1` filled in.
fn expand(out: &mut Builder, mut template: &[u8], found: Match<'_>) {
    while let Some(at) = template.iter().position(|byte| matches!(byte, b'\\' | b'$')) {
        out.append(&template[..at]);
        template = &template[at..];
        let braced = usize::from(template.starts_with(b"${"));
        let (index, digits) = leading_digits(&template[1 + braced..], 10, 2);
        let (text, len) = match template {
            _ if digits > 0 && (braced == 0 || template.get(2 + digits) == Some(&b'}')) => {
                (found.group(index as usize).map_or(&[][..], |(_, text)| text), 1 + digits + 2 * braced)
            }
            [b'\\', b'\\' | b'$', ..] => (&template[1..2], 2),
            _ => (&template[..1], 1),
        };
        out.append(text);
        template = &template[len..];
    }
    out.append(template);
}

fn replace_or_filter(
    cx: &Context,
    arguments: [&Value; 3],
    limit: i64,
    count: Option<&mut Value>,
    filter: bool,
) -> Result<Value> {
    let [pattern, replacement, subject] = arguments;
    if replacement.is_arr() && !pattern.is_arr() {
        let problem = "must be of type array when argument #2 ($replacement) is an array, string given";
        return Err(cx.argument_error("TypeError", 1, problem));
    }
    let deferred = &Deferred::default();
    let mut job = Job { cx, limit, count: 0, deferred };
    let result = map_subjects(cx, deferred, subject, &mut |subject| {
        let before = job.count;
        Ok(job.replace_each(pattern, subject, replacement, None)?.filter(|_| !filter || job.count > before))
    })?;
    output(count, job.count);
    deferred.finish(result)
}

/// @php preg_replace(array|string $pattern, array|string $replacement, array|string $subject, int $limit = -1, &$count = null): array|string|null
/// @returns string|null|array<key($subject),string>
/// @after $count int<0,max>
/// @effects objects
pub fn preg_replace(
    cx: &Context,
    pattern: &Value,
    replacement: &Value,
    subject: &Value,
    limit: i64,
    count: Option<&mut Value>,
) -> Result<Value> {
    replace_or_filter(cx, [pattern, replacement, subject], limit, count, false)
}

/// @special preg_replace(string $pattern, string $replacement, string $subject, int $limit = -1): ?string
pub fn replace_in_string(
    cx: &Context,
    pattern: &Str,
    replacement: &Str,
    subject: &Str,
    limit: i64,
) -> Result<Option<Str>> {
    Job { cx, limit, count: 0, deferred: &Deferred::default() }.replace(
        pattern,
        subject,
        &Replacement::Template(replacement),
    )
}

/// @php preg_filter(array|string $pattern, array|string $replacement, array|string $subject, int $limit = -1, &$count = null): array|string|null
/// @effects objects
pub fn preg_filter(
    cx: &Context,
    pattern: &Value,
    replacement: &Value,
    subject: &Value,
    limit: i64,
    count: Option<&mut Value>,
) -> Result<Value> {
    replace_or_filter(cx, [pattern, replacement, subject], limit, count, true)
}

/// @php preg_replace_callback(array|string $pattern, callable $callback, array|string $subject, int $limit = -1, &$count = null, int $flags = 0): array|string|null
/// @returns string|null|array<key($subject),string>
/// @after $count int<0,max>
pub fn preg_replace_callback(
    cx: &Context,
    pattern: &Value,
    callback: &Callable,
    subject: &Value,
    limit: i64,
    count: Option<&mut Value>,
    flags: i64,
) -> Result<Value> {
    let deferred = &Deferred::default();
    let mut job = Job { cx, limit, count: 0, deferred };
    let result = map_subjects(cx, deferred, subject, &mut |subject| {
        job.replace_each(pattern, subject, &crate::NULL, Some((callback, flags)))
    })?;
    output(count, job.count);
    deferred.finish(result)
}

/// @php preg_replace_callback_array(array $pattern, array|string $subject, int $limit = -1, &$count = null, int $flags = 0): array|string|null
/// @effects user, any_function, any_method
pub fn preg_replace_callback_array(
    cx: &Context,
    scope: Scope,
    callbacks: &Arr,
    mut subject: Value,
    limit: i64,
    count: Option<&mut Value>,
    flags: i64,
) -> Result<Value> {
    let deferred = &Deferred::default();
    let mut job = Job { cx, limit, count: 0, deferred };
    for (pattern, callback) in callbacks.iter() {
        let Key::Str(pattern) = pattern else {
            return Err(invalid(cx, 1, "must contain only string patterns as keys"));
        };
        let callback = Callable::resolve(cx, callback, scope)?
            .map_err(|_| cx.argument_error("TypeError", 1, "must contain only valid callbacks"))?;
        subject = map_subjects(cx, deferred, &subject, &mut |subject| {
            job.replace(pattern, &subject, &Replacement::Callback(&callback, flags))
        })?;
        deferred.finish(())?;
        if subject.is_null() {
            return Ok(subject);
        }
    }
    output(count, job.count);
    Ok(subject)
}
