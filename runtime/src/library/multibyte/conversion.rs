//! Checking, guessing and changing encodings.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::encoding::{ASCII, Encoding, UTF8};
use super::{Ranges, Settings, Substitute, chosen, encoded, utf8};
use crate::convert::to_str;
use crate::library::{deprecated, failed, invalid};
use crate::{Arr, Class, Context, Key, Result, Str, Value, View};

/// @php mb_internal_encoding(?string $encoding = null): string|bool
pub fn mb_internal_encoding(cx: &Context, name: Option<&Str>) -> Result<Value> {
    let encoding = chosen(cx, 1, name)?;
    cx.state::<Settings>().internal.set(encoding);
    Ok(if name.is_some() { Value::TRUE } else { encoding.name.into() })
}

/// @php mb_list_encodings(): array
pub fn mb_list_encodings() -> Arr {
    Encoding::all().map(|encoding| encoding.name).collect()
}

/// @php mb_substitute_character(string|int|null $substitute_character = null): string|int|bool
pub fn mb_substitute_character(cx: &Context, substitute: &Value) -> Result<Value> {
    const NAMED: [(&str, Substitute); 3] =
        [("none", Substitute::None), ("long", Substitute::Long), ("entity", Substitute::Entity)];
    let setting = &cx.state::<Settings>().substitute;
    setting.set(match (substitute.view(), setting.get()) {
        (View::Int(code), _) => {
            let character = code.try_into().ok().and_then(char::from_u32);
            Substitute::Character(character.ok_or_else(|| invalid(cx, 1, "is not a valid codepoint"))?)
        }
        (View::Str(name), _) => {
            let known = NAMED.iter().find(|(known, _)| name.eq_ignore_ascii_case(known.as_bytes()));
            known.ok_or_else(|| invalid(cx, 1, r#"must be "none", "long", "entity" or a valid codepoint"#))?.1
        }
        (_, Substitute::Character(character)) => return Ok(Value::int(character as i64)),
        (_, current) => return Ok(NAMED.iter().find(|(_, known)| *known == current).map(|known| known.0).into()),
    });
    Ok(Value::TRUE)
}

fn is_valid(text: &[u8], encoding: Encoding) -> bool {
    simdutf8::basic::from_utf8(&encoding.to_utf8(text)).is_ok()
}

/// `value` with each string in it changed, and each string key.
fn map_strings(cx: &Context, value: &Value, change: &mut dyn FnMut(&Str) -> Str) -> Result<Value> {
    let Some(array) = value.as_arr() else {
        return Ok(value.as_str().map_or_else(|| value.clone(), |text| change(text).into()));
    };
    let mut changed = Arr::with_capacity(array.len());
    for (key, value) in array.iter() {
        let value = cx.deeper(|| map_strings(cx, value, change))?;
        match key {
            Key::Str(name) => changed.insert((&change(name)).into(), value),
            same => changed.insert(same, value),
        }
    }
    Ok(changed.into())
}

/// @php mb_check_encoding(array|string|null $value = null, ?string $encoding = null): bool
pub fn mb_check_encoding(cx: &Context, value: &Value, encoding: Option<&Str>) -> Result<bool> {
    let encoding = chosen(cx, 2, encoding)?;
    if value.is_null() {
        cx.deprecated("mb_check_encoding(): Calling mb_check_encoding() without argument is deprecated")?;
        return Ok(!cx.state::<Settings>().has_substituted.get());
    }
    is_valid_throughout(cx, value, encoding)
}

fn is_valid_throughout(cx: &Context, value: &Value, encoding: Encoding) -> Result<bool> {
    match value.view() {
        View::Str(text) => Ok(is_valid(text, encoding)),
        View::Arr(array) => array.iter().try_fold(true, |valid, (key, value)| {
            Ok(valid
                && is_valid_throughout(cx, &key.into(), encoding)?
                && cx.deeper(|| is_valid_throughout(cx, value, encoding))?)
        }),
        View::Obj(_) | View::Resource(_) => Ok(false),
        _ => Ok(true),
    }
}

/// @php mb_scrub(string $string, ?string $encoding = null): string
pub fn mb_scrub(cx: &Context, string: &Str, encoding: Option<&Str>) -> Result<Str> {
    chosen(cx, 2, encoding).map(|encoding| super::converted(cx, string, encoding, encoding))
}

/// The encodings in an array or a comma-separated list.
fn candidates(cx: &Context, position: usize, list: &Value) -> Result<Vec<Encoding>> {
    let names: Vec<Str> = match list.as_arr() {
        Some(names) => names.values().map(|name| to_str(cx, name)).collect::<Result<_>>()?,
        None => to_str(cx, list)?
            .split(|&byte| byte == b',')
            .map(|name| Str::new(name.trim_ascii()))
            .filter(|name| !name.is_empty())
            .collect(),
    };
    let mut encodings = Vec::new();
    for name in names {
        if name.eq_ignore_ascii_case(b"auto") {
            encodings.extend([ASCII, UTF8]);
        } else {
            encodings.push(
                Encoding::named(&name)
                    .ok_or_else(|| invalid(cx, position, format_args!("contains invalid encoding \"{name}\"")))?,
            );
        }
    }
    if encodings.is_empty() { Err(invalid(cx, position, "must specify at least one encoding")) } else { Ok(encodings) }
}

/// The candidate in which the texts have the fewest errors and read as the fewest and most ordinary characters. An
/// earlier one is favoured a little.
fn guess(texts: &[Str], candidates: &[Encoding], strict: bool) -> Option<Encoding> {
    // The characters that PHP 8.5 was measured to treat as ordinary.
    static COMMON: LazyLock<Ranges> = LazyLock::new(|| Ranges::parse(include_str!("common.txt")));
    let cost = |character: Option<char>| match character {
        None => 1000,
        Some('\u{10000}'..) => 40,
        Some('!'..='/') => 6,
        Some(character) if matches!(character, ' '..='~') || COMMON.has(character) => 1,
        Some(_) => 30,
    };
    let is_fit = |encoding: &Encoding| !strict || texts.iter().all(|text| is_valid(text, *encoding));
    let fitting: Vec<_> = candidates.iter().copied().enumerate().filter(|(_, encoding)| is_fit(encoding)).collect();
    let score = |&(index, encoding): &(usize, Encoding)| {
        let mark: &[u8] = match encoding.name {
            "UTF-8" => "\u{feff}".as_bytes(),
            "UTF-16BE" => b"\xfe\xff",
            "UTF-16LE" => b"\xff\xfe",
            _ => b"",
        };
        let of_text =
            |text: &Str| utf8::chars(&encoding.to_utf8(text.strip_prefix(mark).unwrap_or(text))).map(cost).sum::<u64>();
        let handicap = (1.0 + 0.3 * index as f64 / candidates.len() as f64) as f32;
        // PHP reads the last text first, and applies the handicap after each.
        texts.iter().rfold(0, |score, text| ((score + of_text(text)) as f64 * f64::from(handicap)) as u64)
    };
    if let [(_, only)] = fitting[..] { Some(only) } else { fitting.into_iter().min_by_key(score).map(|found| found.1) }
}

/// Raw bytes are never a guess.
fn real_ones(mut candidates: Vec<Encoding>) -> Vec<Encoding> {
    candidates.retain(|encoding| !encoding.name.ends_with("bit"));
    candidates
}

/// @php mb_detect_order(array|string|null $encoding = null): array|bool
pub fn mb_detect_order(cx: &Context, encoding: &Value) -> Result<Value> {
    let order = &cx.state::<DetectOrder>().0;
    if encoding.is_null() {
        return Ok(order.borrow().iter().map(|encoding| encoding.name).collect::<Arr>().into());
    }
    order.replace(candidates(cx, 1, encoding)?);
    Ok(Value::TRUE)
}

struct DetectOrder(std::cell::RefCell<Vec<Encoding>>);

impl Default for DetectOrder {
    fn default() -> DetectOrder {
        DetectOrder(vec![ASCII, UTF8].into())
    }
}

/// @php mb_detect_encoding(string $string, array|string|null $encodings = null, bool $strict = false): string|false
pub fn mb_detect_encoding(cx: &Context, string: &Str, encodings: &Value, strict: bool) -> Result<Value> {
    let candidates =
        if encodings.is_null() { cx.state::<DetectOrder>().0.borrow().clone() } else { candidates(cx, 2, encodings)? };
    Ok(Value::or_false(
        guess(std::slice::from_ref(string), &real_ones(candidates), strict).map(|encoding| encoding.name),
    ))
}

/// @php mb_convert_encoding(array|string $string, string $to_encoding, array|string|null $from_encoding = null): array|string|false
pub fn mb_convert_encoding(cx: &Context, string: &Value, to: &Str, from: &Value) -> Result<Value> {
    if is_entities(to) || from.as_str().is_some_and(is_entities) {
        return with_entities(cx, string, to, from);
    }
    let to = chosen(cx, 2, Some(to))?;
    let from = if from.is_null() { vec![chosen(cx, 3, None)?] } else { candidates(cx, 3, from)? };
    let from = if from.len() > 1 { real_ones(from) } else { from };
    if from.is_empty() {
        return Err(invalid(cx, 3, "must specify at least one encoding"));
    }
    let mut detected = true;
    let converted = map_strings(cx, string, &mut |text| {
        let source = if let [only] = from[..] { Some(only) } else { guess(std::slice::from_ref(text), &from, false) };
        detected &= source.is_some();
        encoded(cx, &source.unwrap_or(UTF8).to_utf8(text), to)
    })?;
    if detected { Ok(converted) } else { failed(cx, "Unable to detect character encoding") }
}

fn is_entities(name: &Str) -> bool {
    name.eq_ignore_ascii_case(b"HTML-ENTITIES") || name.eq_ignore_ascii_case(b"HTML")
}

/// Converts to or from `HTML-ENTITIES`, by way of UTF-8.
#[cold]
fn with_entities(cx: &Context, string: &Value, to: &Str, from: &Value) -> Result<Value> {
    let utf8 = Str::from(UTF8.name);
    if is_entities(to) {
        let instead = "use htmlspecialchars, htmlentities, or mb_encode_numericentity/mb_decode_numericentity instead";
        deprecated(cx, format_args!("Handling HTML entities via mbstring is deprecated; {instead}"))?;
    }
    let text = match from.as_str().is_some_and(is_entities) {
        true => map_strings(cx, string, &mut |text| super::entities::decoded(cx, text))?,
        false => mb_convert_encoding(cx, string, &utf8, from)?,
    };
    match is_entities(to) {
        true => map_strings(cx, &text, &mut |text| super::entities::encoded(cx, text)),
        false => mb_convert_encoding(cx, &text, to, &utf8.into()),
    }
}

/// @php mb_encode_numericentity(string $string, array $map, ?string $encoding = null, bool $hex = false): string
pub fn mb_encode_numericentity(
    cx: &Context,
    string: &Str,
    map: &Arr,
    encoding: Option<&Str>,
    hex: bool,
) -> Result<Str> {
    let (encoding, map) = (chosen(cx, 3, encoding)?, code_ranges(cx, map)?);
    let mut out = Str::with_capacity(string.len());
    for character in utf8::chars(&encoding.to_utf8(string)) {
        let code = character.map_or(u32::MAX, u32::from);
        match map
            .iter()
            .find(|[low, high, ..]| (*low..=*high).contains(&code))
            .map(|[.., offset, mask]| code.wrapping_add(*offset) & mask)
        {
            Some(code) if hex => write!(out, "&#x{code:X};"),
            Some(code) => write!(out, "&#{code};"),
            None if let Some(character) = character => out.push_char(character),
            None => out.push(0xff),
        }
    }
    Ok(encoded(cx, &out, encoding))
}

/// @php mb_decode_numericentity(string $string, array $map, ?string $encoding = null): string
pub fn mb_decode_numericentity(cx: &Context, string: &Str, map: &Arr, encoding: Option<&Str>) -> Result<Str> {
    use crate::library::strings::{leading_digits, rewritten};
    let (encoding, map) = (chosen(cx, 3, encoding)?, code_ranges(cx, map)?);
    let reference = |text: &[u8]| {
        let digits = text.strip_prefix(b"&#")?;
        let hex = usize::from(matches!(digits.first(), Some(b'x' | b'X')));
        let (code, len) = leading_digits(&digits[hex..], if hex > 0 { 16 } else { 10 }, usize::MAX);
        let code = u32::try_from(code).ok().filter(|_| (1..=10 - 2 * hex).contains(&len))?;
        let code = map.iter().find_map(|[low, high, offset, _]| {
            Some(code.wrapping_sub(*offset)).filter(|code| (low..=high).contains(&code))
        })?;
        Some((code, 2 + hex + len + usize::from(digits.get(hex + len) == Some(&b';'))))
    };
    let decoded = rewritten(
        &super::encoded(cx, &encoding.to_utf8(string), UTF8),
        |byte| byte == b'&',
        |out, rest| {
            let (code, len) = reference(rest).unwrap_or(('&'.into(), 1));
            match char::from_u32(code) {
                Some(character) => out.push_char(character),
                // PHP encodes a surrogate as it would a character.
                None if code < 0xe000 && encoding == UTF8 => {
                    out.append(&[0xed, 0x80 | (code >> 6 & 0x3f) as u8, 0x80 | (code & 0x3f) as u8]);
                }
                None => out.append(&encoded(cx, &[0xff], UTF8)),
            }
            len
        },
    );
    Ok(if encoding == UTF8 { decoded } else { encoded(cx, &decoded, encoding) })
}

fn code_ranges(cx: &Context, map: &Arr) -> Result<Vec<[u32; 4]>> {
    if !map.len().is_multiple_of(4) {
        return Err(invalid(cx, 2, "must have a multiple of 4 elements"));
    }
    let number = |value: &Value| match crate::ops::try_integer(cx, value)? {
        Some(number) => Ok(number as u32),
        None => Err(invalid(cx, 2, "must only be composed of values of type int")),
    };
    Ok(map.values().map(number).collect::<Result<Vec<_>>>()?.as_chunks().0.to_vec())
}

/// @php mb_preferred_mime_name(string $encoding): string|false
pub fn mb_preferred_mime_name(cx: &Context, encoding: &Str) -> Result<Value> {
    Ok(chosen(cx, 1, Some(encoding))?.mime_name().into())
}

/// @php mb_encoding_aliases(string $encoding): array
pub fn mb_encoding_aliases(cx: &Context, encoding: &Str) -> Result<Arr> {
    Ok(chosen(cx, 1, Some(encoding))?.aliases().map(|alias| Str::from(&*alias)).collect())
}

/// @php mb_parse_str(string $string, &$result): bool
/// @after $result array
pub fn mb_parse_str(cx: &Context, string: &Str, result: &mut Value) -> Result<bool> {
    crate::library::query::parse_str(cx, string, result)?;
    *result = mb_convert_encoding(cx, result, &chosen(cx, 1, None)?.name.into(), &UTF8.name.into())?;
    Ok(string.first().is_some_and(|&first| first != 0))
}

/// Calls `change` on each string in `value`, in properties too, and stores what it gives.
fn change_throughout(
    cx: &Context,
    value: &mut Value,
    seen: &mut HashSet<i64>,
    change: &mut dyn FnMut(&Str) -> Option<Str>,
) -> Result<()> {
    match value.clone().view() {
        View::Str(text) => change(text).into_iter().for_each(|changed| *value = changed.into()),
        View::Arr(array) => {
            let mut changed = array.clone();
            for (key, element) in array.iter().filter(|(_, element)| element.is_counted()) {
                let mut element = element.clone();
                cx.deeper(|| change_throughout(cx, &mut element, seen, change))?;
                changed.insert(key, element);
            }
            *value = changed.into();
        }
        View::Obj(object) if !object.class().is(Class::ENUM) && seen.insert(object.id()) => {
            for entry in object.properties(cx).into_iter().filter(|entry| entry.value.plain().is_counted()) {
                let mut held = entry.value.into_plain();
                cx.deeper(|| change_throughout(cx, &mut held, seen, change))?;
                object.share(cx, &entry.name, entry.declared)?.inspect(|property| property.set(held));
            }
        }
        _ => {}
    }
    Ok(())
}

/// @php mb_convert_variables(string $to_encoding, array|string $from_encoding, mixed &$var, mixed &...$vars): string|false
/// @effects user writes_properties
pub fn mb_convert_variables(
    cx: &Context,
    to: &Str,
    from: &Value,
    var: &mut Value,
    vars: &mut [Value],
) -> Result<Value> {
    let (to, from) = (chosen(cx, 1, Some(to))?, candidates(cx, 2, from)?);
    let (mut all, mut sample): (Vec<_>, _) = ([var].into_iter().chain(vars).collect(), Vec::new());
    let mut visit = |change: &mut dyn FnMut(&Str) -> Option<Str>| {
        let mut seen = HashSet::new();
        all.iter_mut().try_for_each(|variable| change_throughout(cx, variable, &mut seen, change))
    };
    visit(&mut |text| {
        sample.push(text.clone());
        None
    })?;
    let source = guess(&sample, &from, false).unwrap_or(UTF8);
    visit(&mut |text| Some(super::converted(cx, text, source, to)))?;
    Ok(source.name.into())
}

/// @php __tine_mb_name(string $encoding, int $position = 1): string
pub fn canonical_name(cx: &Context, encoding: &Str, position: i64) -> Result<Str> {
    Ok(chosen(cx, position as usize, Some(encoding))?.name.into())
}
