//! Literals that are the same bytes in every character set.
//!
//! In GBK, Big5 and Shift JIS a character can end in the byte of a backslash, but never in that of a quote. So a literal
//! is cut between a high byte and a backslash, and the server joins the parts again.

use tine_pdo::driver::Parameter;

/// For a bound value. It stays data even if `backslash_escapes` is wrong, and exact as well unless that `is_certain`.
pub fn literal(value: &Parameter, backslash_escapes: bool, is_certain: bool, out: &mut Vec<u8>) {
    match value {
        Parameter::Null => out.extend(b"NULL"),
        Parameter::Bool(truth) => out.push(b'0' + u8::from(*truth)),
        Parameter::Int(number) => out.extend(number.to_string().bytes()),
        Parameter::Text(text) | Parameter::Blob(text) if backslash_escapes && is_certain || !text.contains(&b'\\') => {
            enclose(text, |byte| (byte == b'\\').then_some(byte), out);
        }
        Parameter::Text(text) | Parameter::Blob(text) => {
            // `'\\'` is one backslash or two, as the mode has it.
            for (index, part) in text.split(|&byte| byte == b'\\').enumerate() {
                out.extend(if index == 0 { &b"CONCAT("[..] } else { br",LEFT('\\',1)," });
                enclose(part, |_| None, out);
            }
            out.push(b')');
        }
    }
}

/// For `PDO::quote`, which has PHP's escapes.
pub fn quote(text: &[u8], backslash_escapes: bool, out: &mut Vec<u8>) {
    let escape = |byte| match byte {
        _ if !backslash_escapes => None,
        0 => Some(b'0'),
        b'\n' => Some(b'n'),
        b'\r' => Some(b'r'),
        0x1a => Some(b'Z'),
        b'\\' | b'\'' | b'"' => Some(byte),
        _ => None,
    };
    enclose(text, escape, out);
}

fn enclose(text: &[u8], escape: impl Fn(u8) -> Option<u8>, out: &mut Vec<u8>) {
    out.reserve(text.len() + 2);
    out.push(b'\'');
    let mut follows_high_byte = false;
    for &byte in text {
        match escape(byte) {
            Some(b'\\') if follows_high_byte => out.extend(br"' '\\"),
            Some(escaped) if !follows_high_byte => out.extend([b'\\', escaped]),
            _ if byte == b'\'' => out.extend(b"''"),
            _ => out.push(byte),
        }
        follows_high_byte = !byte.is_ascii();
    }
    out.push(b'\'');
}
