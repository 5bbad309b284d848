//! `multipart/form-data`, with PHP's tolerance for what is malformed.

use std::os::unix::ffi::OsStrExt;

use memchr::memmem::Finder;
use tine_runtime::convert::str_to_int;
use tine_runtime::library::query::register_variable;
use tine_runtime::{Str, Value, constants};

use super::{Form, Uploads, cut};

constants! {
    UPLOAD_ERR_OK = 0, UPLOAD_ERR_INI_SIZE = 1, UPLOAD_ERR_FORM_SIZE = 2, UPLOAD_ERR_PARTIAL = 3, UPLOAD_ERR_NO_FILE = 4,
    UPLOAD_ERR_NO_TMP_DIR = 6, UPLOAD_ERR_CANT_WRITE = 7, UPLOAD_ERR_EXTENSION = 8,
}

#[derive(Default)]
struct Part<'a> {
    disposition: Vec<u8>,
    kind: Vec<u8>,
    contents: &'a [u8],
    /// A boundary follows it.
    is_whole: bool,
}

/// From the value of `Content-Type`.
pub fn boundary(kind: &[u8]) -> Option<Vec<u8>> {
    let start = memchr::memmem::find(&kind.to_ascii_lowercase(), b"boundary")?;
    match cut(&kind[start..], b'=').1? {
        [b'"', quoted @ ..] => Some(quoted[..memchr::memchr(b'"', quoted)?].into()),
        plain => plain.split(|byte| b",;".contains(byte)).next().map(Vec::from),
    }
}

fn next_line<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (line, after) = cut(rest, b'\n');
    *rest = after?;
    Some(line.strip_suffix(b"\r").unwrap_or(line))
}

/// `end` finds a line feed and the delimiter.
fn next_part<'a>(rest: &mut &'a [u8], end: &Finder) -> Option<Part<'a>> {
    while next_line(rest)? != &end.needle()[1..] {}
    let (mut part, mut other) = (Part::default(), Vec::new());
    let mut current = &mut other;
    while let Some(line) = next_line(rest).filter(|line| !line.is_empty()) {
        match cut(line, b':') {
            (name, Some(value)) if !line[0].is_ascii_whitespace() => {
                current = match &name.to_ascii_lowercase()[..] {
                    b"content-disposition" if part.disposition.is_empty() => &mut part.disposition,
                    b"content-type" if part.kind.is_empty() => &mut part.kind,
                    _ => &mut other,
                };
                value.trim_ascii_start().clone_into(current);
            }
            _ => current.extend_from_slice(line),
        }
    }
    let found = end.find(rest);
    (part.contents, *rest) = rest.split_at(found.unwrap_or(rest.len()));
    part.contents = part.contents.strip_suffix(b"\r").filter(|_| found.is_some()).unwrap_or(part.contents);
    Some(Part { is_whole: found.is_some(), ..part })
}

/// The text up to the next semicolon that is not in quotes.
fn next_parameter<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
    let (mut quote, mut end) = (None, 0);
    while let Some(&byte) = rest.get(end).filter(|&&byte| byte != b';' || quote.is_some()) {
        match quote {
            Some(open) if byte == b'\\' && rest.get(end + 1) == Some(&open) => end += 1,
            Some(open) if byte == open => quote = None,
            None if byte == b'"' || byte == b'\'' => quote = Some(byte),
            _ => {}
        }
        end += 1;
    }
    let parameter = &rest[..end];
    *rest = rest.get(end + 1..).unwrap_or_default().trim_ascii_start();
    parameter
}

fn unquoted(text: &[u8]) -> Vec<u8> {
    let (quote, mut rest) = match text.trim_ascii_start() {
        [quote @ (b'"' | b'\''), rest @ ..] => (Some(*quote), rest),
        plain => (None, plain.split(u8::is_ascii_whitespace).next().unwrap_or_default()),
    };
    let mut value = Vec::new();
    loop {
        let byte;
        (byte, rest) = match rest {
            [b'\\', byte, after @ ..] if *byte == b'\\' || Some(*byte) == quote => (*byte, after),
            [byte, after @ ..] if Some(*byte) != quote && *byte != 0 => (*byte, after),
            _ => return value,
        };
        value.push(byte);
    }
}

/// The field's name, and the file's.
fn names(mut disposition: &[u8]) -> [Option<Vec<u8>>; 2] {
    let mut names = [None, None];
    while !disposition.is_empty() {
        if let (key, Some(value)) = cut(next_parameter(&mut disposition), b'=')
            && let Some(index) = ["name", "filename"].iter().position(|it| key.eq_ignore_ascii_case(it.as_bytes()))
        {
            names[index] = Some(unquoted(value));
        }
    }
    names
}

/// Whether every `[` is closed, and nothing but another index follows a `]`.
fn has_tidy_brackets(name: &[u8]) -> bool {
    let mut depth = 0;
    for (at, byte) in name.iter().enumerate() {
        depth += i32::from(*byte == b'[') - i32::from(*byte == b']');
        if depth < 0 || *byte == b']' && name.get(at + 1).is_some_and(|next| *next != b'[') {
            return false;
        }
    }
    depth == 0
}

pub fn read(form: &mut Form, mut body: &[u8], boundary: &[u8], uploads: &Uploads) {
    let end = [b"\n--", boundary].concat();
    let (end, limits) = (Finder::new(&end), form.limits);
    let (mut form_limit, mut files, mut unnamed, mut parts) = (0, 0, 0, 0);
    while let Some(part) = next_part(&mut body, &end) {
        parts += 1;
        if parts > limits.variables.saturating_add(limits.files) {
            form.problem = Some(format!("Multipart body parts limit exceeded {}", parts - 1));
            return;
        }
        match names(&part.disposition) {
            [Some(name), None] if form.admit() => {
                if name.eq_ignore_ascii_case(b"MAX_FILE_SIZE") {
                    form_limit = str_to_int(part.contents);
                }
                form.add(&name, part.contents.into());
            }
            [_, Some(_)] if files == limits.files => {
                form.problem = Some("Maximum number of allowable file uploads has been exceeded".into());
            }
            [name, Some(path)] if name.as_deref().is_none_or(has_tidy_brackets) => {
                let name = name.unwrap_or_else(|| {
                    unnamed += 1;
                    (unnamed - 1).to_string().into()
                });
                files += usize::from(!path.is_empty());
                add_file(form, &name, &path, &part, form_limit, uploads);
            }
            _ => {}
        }
    }
}

fn add_file(form: &mut Form, name: &[u8], path: &[u8], part: &Part, form_limit: i64, uploads: &Uploads) {
    let size = part.contents.len();
    let stored = match () {
        () if path.is_empty() => Err(UPLOAD_ERR_NO_FILE),
        () if size > form.limits.file_size => Err(UPLOAD_ERR_INI_SIZE),
        () if form_limit != 0 && size as i64 > form_limit => Err(UPLOAD_ERR_FORM_SIZE),
        () if !part.is_whole => Err(UPLOAD_ERR_PARTIAL),
        () => uploads.add(&form.limits.folder, part.contents).map_err(|error| {
            form.problem = Some(format!("Cannot store an upload in {}: {error}", form.limits.folder.display()));
            if error.kind() == std::io::ErrorKind::NotFound { UPLOAD_ERR_NO_TMP_DIR } else { UPLOAD_ERR_CANT_WRITE }
        }),
    };
    let fields: [(&str, Value); 6] = [
        ("name", path.rsplit(|byte| b"/\\".contains(byte)).next().unwrap_or_default().into()),
        ("full_path", path.into()),
        ("type", stored.as_ref().map_or(&b""[..], |_| cut(&part.kind, b';').0).into()),
        ("tmp_name", stored.as_ref().map_or(Str::empty(), |path| path.as_os_str().as_bytes().into()).into()),
        ("error", stored.as_ref().err().copied().unwrap_or(UPLOAD_ERR_OK).into()),
        ("size", stored.map_or(0, |_| size).into()),
    ];
    let (base, indexes) = name.split_at(memchr::memchr(b'[', name).unwrap_or(name.len()));
    for (field, value) in fields {
        register_variable(&mut form.files, &[base, b"[", field.as_bytes(), b"]", indexes].concat(), value);
    }
}
