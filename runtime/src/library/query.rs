//! Query strings.

use super::strings::encode::{percent_encode, push_percent_encoded, urldecode};
use super::strings::{before_nul, cut, find_byte};
use crate::convert::to_str;
use crate::string::Builder;
use crate::{Arr, Context, Key, Result, Scope, Str, Value, View};

constants! {
    PHP_QUERY_RFC1738 = 1, PHP_QUERY_RFC3986 = 2,
}

/// @php http_build_query(array|object $data, string $numeric_prefix = "", ?string $arg_separator = null, int $encoding_type = PHP_QUERY_RFC1738): string
/// @effects objects
pub fn http_build_query(
    cx: &Context,
    scope: Scope,
    data: &Value,
    numeric_prefix: &Str,
    separator: Option<&Str>,
    encoding_type: i64,
) -> Result<Str> {
    let separator = separator.map_or(&b"&"[..], |separator| separator);
    let mut query = Query {
        cx,
        scope,
        numeric_prefix,
        separator,
        raw: encoding_type == PHP_QUERY_RFC3986,
        out: Builder::with_capacity(112),
        open: Vec::new(),
    };
    query.add(None, data)?;
    Ok(query.out.finish())
}

struct Query<'a> {
    cx: &'a Context,
    scope: Scope,
    numeric_prefix: &'a [u8],
    separator: &'a [u8],
    raw: bool,
    out: Builder,
    open: Vec<u64>,
}

impl Query<'_> {
    fn add(&mut self, name: Option<&Str>, value: &Value) -> Result<()> {
        let text = match value.view() {
            View::Null | View::Resource(_) => return Ok(()),
            View::Obj(object) if let Some((_, backing)) = super::dump::enum_case(object) => {
                let unbacked = || {
                    self.cx
                        .value_error(format_args!("Unbacked enum {} cannot be converted to a string", object.class()))
                };
                to_str(self.cx, backing.ok_or_else(unbacked)?)?
            }
            View::Arr(_) | View::Obj(_) if self.open.contains(&value.bits()) => return Ok(()),
            View::Arr(array) => return self.add_members(name, value, array),
            View::Obj(object) => {
                return self.add_members(name, value, &object.visible_properties(self.cx, self.scope)?);
            }
            View::Bool(value) => i64::from(value).into(),
            View::Float(_) => to_str(self.cx, value)?,
            View::Int(number) => number.into(),
            View::Str(text) => text.clone(),
        };
        self.out.append_all([
            if self.out.len() == 0 { b"" } else { self.separator },
            name.map_or(b"", |name| name),
            b"=",
        ]);
        push_percent_encoded(&mut self.out, &text, self.raw);
        Ok(())
    }

    fn add_members(&mut self, parent: Option<&Str>, container: &Value, members: &Arr) -> Result<()> {
        self.open.push(container.bits());
        for (key, value) in members.iter() {
            if let (None, Key::Str(name), true) = (parent, key, value.is_int() || value.is_str()) {
                self.out.append(if self.out.len() == 0 { b"" } else { self.separator });
                push_percent_encoded(&mut self.out, name, self.raw);
                self.out.push(b'=');
                match value.as_str() {
                    Some(text) => push_percent_encoded(&mut self.out, text, self.raw),
                    None => self.out.push_int(value.bits() as i64),
                }
                continue;
            }
            let encoded = percent_encode(&key.to_str(), self.raw);
            let name = match (parent, key) {
                (Some(parent), _) => Str::from_slices(&[parent, b"%5B", &encoded, b"%5D"]),
                (None, Key::Int(_)) => Str::from_slices(&[self.numeric_prefix, &encoded]),
                (None, Key::Str(_)) => encoded,
            };
            if value.is_arr() || value.is_obj() {
                self.cx.deeper(|| self.add(Some(&name), value))
            } else {
                self.add(Some(&name), value)
            }?;
        }
        self.open.pop();
        Ok(())
    }
}

const MAX_INPUT_VARS: usize = 1000;
const MAX_INPUT_NESTING: usize = 64;

/// @php parse_str(string $string, &$result): void
/// @after $result array
pub fn parse_str(cx: &Context, string: &Str, result: &mut Value) -> Result<()> {
    let mut variables = Arr::new();
    let mut pairs = before_nul(string).split(|&byte| byte == b'&').filter(|pair| !pair.is_empty());
    for (name, value) in pairs.by_ref().take(MAX_INPUT_VARS).map(|pair| cut(pair, b'=')) {
        register_variable(
            &mut variables,
            &urldecode(&name.into()),
            urldecode(&value.unwrap_or_default().into()).into(),
        );
    }
    *result = variables.into();
    match pairs.next() {
        Some(_) => cx.warn(format_args!(
            "Input variables exceeded {MAX_INPUT_VARS}. To increase the limit change max_input_vars in php.ini."
        )),
        None => Ok(()),
    }
}

/// Stores `value` under a form field's name, such as `a[b][]`.
pub fn register_variable(variables: &mut Arr, name: &[u8], value: Value) {
    let name = super::strings::trim_start_by(before_nul(name), |byte| byte == b' ');
    let base_len = find_byte(name, b'[').filter(|&at| at == 0 || name[at..].contains(&b']')).unwrap_or(name.len());
    let base: Vec<u8> = name[..base_len].iter().map(|&byte| if b" .[".contains(&byte) { b'_' } else { byte }).collect();
    let (base, mut indexes, mut rest) = (Str::new(&base), Vec::new(), &name[base_len..]);
    while let Some((index, Some(after))) = rest.strip_prefix(b"[").map(|rest| cut(rest, b']')) {
        indexes.push(Str::new(index));
        rest = after;
    }
    if base.is_empty() || indexes.len() > MAX_INPUT_NESTING {
        variables.remove((&base).into());
        return;
    }
    let mut slot = variables.slot_str(&base);
    for index in &indexes {
        if !slot.is_arr() {
            *slot = Arr::new().into();
        }
        let next = slot.as_arr_mut().and_then(|array| {
            if matches!(index[..], [] | [b' ']) { array.slot_next() } else { Some(array.slot_str(index)) }
        });
        let Some(next) = next else { return };
        slot = next;
    }
    *slot = value;
}
