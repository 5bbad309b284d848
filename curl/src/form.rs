//! `CURLOPT_POSTFIELDS` given as an array: `multipart/form-data`.

use tine_http::request::has_line_break;
use tine_runtime::convert::{to_array, to_str};
use tine_runtime::library::files::as_path;
use tine_runtime::{Arr, Context, Obj, Result, Str, Value};

use crate::constants::CURLE_READ_ERROR;
use crate::failure::Failure;

/// A string, or a list of parts. A part is a list: its headers, its data, and whether that is a file's path.
pub fn checked(cx: &Context, value: &Value) -> Result<Value> {
    if value.as_arr().is_none() && value.as_obj().is_none() {
        return to_str(cx, value).map(Value::from);
    }
    let mut parts = Arr::new();
    for (name, field) in to_array(cx, value)?.iter() {
        for field in field.as_arr().map_or_else(|| vec![field], |several| several.values().collect()) {
            parts.push(part(cx, &name.to_str(), field)?.into());
        }
    }
    Ok(if parts.is_empty() { Str::empty().into() } else { parts.into() })
}

fn quoted(name: &[u8]) -> Vec<u8> {
    let escaped = name.iter().flat_map(|&byte| match byte {
        b'"' | b'\r' | b'\n' => format!("%{byte:02X}").into_bytes(),
        _ => vec![byte],
    });
    [b'"'].into_iter().chain(escaped).chain([b'"']).collect()
}

fn is_a(object: &Obj, class: &str) -> bool {
    std::iter::successors(Some(object.class()), |class| class.parent).any(|it| it.name.as_bytes() == class.as_bytes())
}

fn part(cx: &Context, name: &[u8], field: &Value) -> Result<Arr> {
    let mut head = [b"Content-Disposition: form-data; name=", &quoted(name)[..]].concat();
    let properties =
        |file: &Obj| [0, 1, 2].map(|index| file.slot(index).get().into_plain().into_str().unwrap_or_default());
    let (is_path, [data, kind, file_name]) = match field.as_obj() {
        Some(file) if is_a(file, "CURLFile") => (true, properties(file)),
        Some(file) if is_a(file, "CURLStringFile") => {
            let [data, file_name, kind] = properties(file);
            (false, [data, kind, file_name])
        }
        _ => return Ok(Arr::list([head[..].into(), to_str(cx, field)?.into(), Value::FALSE])),
    };
    if has_line_break(&kind) {
        return Err(cx.value_error("The MIME type of a file must not contain a line break"));
    }
    let base_name = data.rsplit(|&byte| byte == b'/').next().filter(|_| is_path && file_name.is_empty());
    let kind: &[u8] = if kind.is_empty() { b"application/octet-stream" } else { &kind };
    head.extend([b"; filename=", &quoted(base_name.unwrap_or(&file_name))[..], b"\r\nContent-Type: ", kind].concat());
    Ok(Arr::list([head[..].into(), data.into(), is_path.into()]))
}

pub fn encode(parts: &Arr, boundary: &str) -> std::result::Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    for part in parts.values().filter_map(Value::as_arr) {
        let [head, data] = [0, 1].map(|index| part.get_int(index).and_then(Value::as_str).cloned().unwrap_or_default());
        body.extend([b"--", boundary.as_bytes(), b"\r\n", &head, b"\r\n\r\n"].concat());
        if part.get_int(2).is_some_and(Value::is_true) {
            let unreadable = |error| format!("Cannot read {data}: {}", tine_connections::reason(&error));
            body.extend(
                std::fs::read(as_path(&data)).map_err(|error| Failure::new(CURLE_READ_ERROR, unreadable(error)))?,
            );
        } else {
            body.extend_from_slice(&data);
        }
        body.extend(b"\r\n");
    }
    body.extend(format!("--{boundary}--\r\n").bytes());
    Ok(body)
}
