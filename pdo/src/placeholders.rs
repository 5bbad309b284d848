//! Finds `?` and `:name` in SQL, outside its strings, quoted names and comments.

use std::collections::HashMap;
use std::ops::Range;

use crate::driver::{Bound, Name, Parameter};
use crate::error::SqlError;

/// How a server reads SQL at the moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dialect {
    pub is_mysql: bool,
    pub backslash_escapes: bool,
    pub charset: Charset,
}

/// The character sets in which a character's second byte can be a backslash or a backtick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Charset {
    #[default]
    AsciiSafe,
    Chinese,
    ShiftJis,
}

impl Charset {
    pub fn named(name: &[u8]) -> Charset {
        match &name.to_ascii_lowercase()[..] {
            b"gbk" | b"big5" | b"gb18030" => Charset::Chinese,
            b"sjis" | b"cp932" | b"shift_jis_2004" => Charset::ShiftJis,
            _ => Charset::AsciiSafe,
        }
    }

    /// Of the character that `text` starts with.
    fn width(self, text: &[u8]) -> usize {
        match (self, text) {
            (Charset::Chinese, [0x81..=0xfe, 0x40..=0xfe, ..]) => 2,
            (Charset::ShiftJis, [0x81..=0x9f | 0xe0..=0xfc, 0x40..=0xfc, ..]) => 2,
            _ => 1,
        }
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl Dialect {
    /// The length of the token that starts at `start`, if it is one that hides placeholders. Otherwise of a character.
    fn token_length(self, sql: &[u8], start: usize) -> usize {
        let rest = &sql[start..];
        let through = |from: usize, end: &[u8]| {
            memchr::memmem::find(&rest[from..], end).map_or(rest.len(), |found| from + found + end.len())
        };
        let follows_word = start > 0 && (is_word(sql[start - 1]) || sql[start - 1] >= 0x80);
        match (rest, self.is_mysql) {
            ([b'\'', ..], _) | ([b'"', ..], true) => self.quoted_length(rest, self.backslash_escapes),
            ([b'"', ..], false) | ([b'`', ..], true) => self.quoted_length(rest, false),
            ([b'e' | b'E', b'\'', ..], false) if !follows_word => 1 + self.quoted_length(&rest[1..], true),
            ([b'-', b'-', ..], false) | ([b'-', b'-', 0..=b' ', ..] | [b'#', ..], true) => through(0, b"\n"),
            ([b'/', b'*', ..], true) => through(2, b"*/"),
            ([b'/', b'*', ..], false) => nested_comment_length(rest),
            ([b'$', tail @ ..], false) if !follows_word && !tail.first().is_some_and(u8::is_ascii_digit) => {
                let tag = tail.iter().take_while(|&&byte| is_word(byte) || byte >= 0x80).count();
                if tail.get(tag) == Some(&b'$') { through(tag + 2, &rest[..tag + 2]) } else { 1 }
            }
            ([b':', b':', ..], _) => rest.iter().take_while(|&&byte| byte == b':').count(),
            _ => self.charset.width(rest),
        }
    }

    fn quoted_length(self, text: &[u8], backslash_escapes: bool) -> usize {
        let mut at = 1;
        while at < text.len() {
            at += match text[at] {
                b'\\' if backslash_escapes => 2,
                byte if byte == text[0] && text.get(at + 1) == Some(&byte) => 2,
                byte if byte == text[0] => return at + 1,
                _ => self.charset.width(&text[at..]),
            };
        }
        text.len()
    }
}

fn nested_comment_length(text: &[u8]) -> usize {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 && at < text.len() {
        (at, depth) = match text[at..] {
            [b'/', b'*', ..] => (at + 2, depth + 1),
            [b'*', b'/', ..] => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    at
}

/// SQL and its placeholders.
pub struct Template {
    pub sql: Vec<u8>,
    pub dialect: Dialect,
    /// Each with its slot. `??` has none, and stands for `?`.
    holes: Vec<(Range<usize>, Option<usize>)>,
    /// The slot of each name, which all its uses share.
    names: HashMap<Vec<u8>, usize>,
    pub slots: usize,
    /// A placeholder follows a semicolon, so what comes before may change how the server reads it.
    pub has_later_statement: bool,
}

impl Template {
    pub fn parse(sql: &[u8], dialect: Dialect) -> Result<Template, SqlError> {
        let (mut holes, mut names, mut positions) = (Vec::new(), HashMap::new(), 0);
        let (mut at, mut has_semicolon, mut has_later_statement) = (0, false, false);
        while at < sql.len() {
            let (length, slot) = match &sql[at..] {
                [b'?', b'?', ..] => (2, None),
                [b'?', ..] => {
                    positions += 1;
                    (1, Some(positions - 1))
                }
                [b':', next, tail @ ..] if is_word(*next) && (at == 0 || !sql[at - 1].is_ascii_alphanumeric()) => {
                    let (length, fresh) = (2 + tail.iter().take_while(|&&byte| is_word(byte)).count(), names.len());
                    (length, Some(*names.entry(sql[at..at + length].to_vec()).or_insert(fresh)))
                }
                _ => {
                    has_semicolon |= sql[at] == b';';
                    at += dialect.token_length(sql, at);
                    continue;
                }
            };
            holes.push((at..at + length, slot));
            has_later_statement |= has_semicolon;
            at += length;
        }
        if positions > 0 && !names.is_empty() {
            return Err(SqlError::own("HY093", "mixed named and positional parameters"));
        }
        Ok(Template { sql: sql.to_vec(), dialect, holes, slots: positions + names.len(), names, has_later_statement })
    }

    /// The SQL, with what `fill` appends for each slot.
    pub fn render(
        &self,
        mut fill: impl FnMut(usize, &mut Vec<u8>) -> Result<(), SqlError>,
    ) -> Result<Vec<u8>, SqlError> {
        let (mut out, mut done) = (Vec::with_capacity(self.sql.len() + 16 * self.holes.len()), 0);
        for (place, slot) in &self.holes {
            out.extend_from_slice(&self.sql[done..place.start]);
            match slot {
                Some(slot) => fill(*slot, &mut out)?,
                None => out.push(b'?'),
            }
            done = place.end;
        }
        out.extend_from_slice(&self.sql[done..]);
        Ok(out)
    }

    /// The slot of each placeholder, in the order of the text.
    pub fn uses(&self) -> impl Iterator<Item = usize> {
        self.holes.iter().filter_map(|(_, slot)| *slot)
    }

    /// The value of each slot that has one, or the first name that has no slot.
    pub fn arrange(&self, bound: Bound) -> Result<Vec<Option<Parameter>>, Name> {
        let mut values = vec![None; self.slots];
        for (name, value) in bound {
            let slot = match &name {
                Name::Position(position) => Some(*position),
                Name::Named(name) => self.names.get(name).copied(),
            };
            *slot.and_then(|slot| values.get_mut(slot)).ok_or(name)? = Some(value);
        }
        Ok(values)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(sql: &[u8], dialect: Dialect) -> String {
        let mark = |slot: usize, out: &mut Vec<u8>| {
            out.extend(format!("<{slot}>").bytes());
            Ok(())
        };
        String::from_utf8_lossy(&Template::parse(sql, dialect).unwrap().render(mark).unwrap()).into()
    }

    #[test]
    fn postgres_hides_placeholders_in_its_own_ways() {
        let sql = br#":a::int, '\', :b, E'\' :c', "x :d", $t$ :e $t$, /* /* */ :f */ a[1:2] ?? :a -- :g"#;
        let expected = r#"<0>::int, '\', <1>, E'\' :c', "x :d", $t$ :e $t$, /* /* */ :f */ a[1:2] ? <0> -- :g"#;
        assert_eq!(marked(sql, Dialect::default()), expected);
    }

    #[test]
    fn mysql_follows_the_mode_and_the_charset() {
        let plain = Dialect { is_mysql: true, backslash_escapes: true, charset: Charset::AsciiSafe };
        assert_eq!(marked(b"'\\' ?' `?` 1--? # ?\n?", plain), "'\\' ?' `?` 1--<0> # ?\n<1>");
        assert_eq!(marked(b"'\\' ?", Dialect { backslash_escapes: false, ..plain }), "'\\' <0>");
        assert!(marked(b"'\xbf\\' ?", Dialect { charset: Charset::Chinese, ..plain }).ends_with("<0>"));
        assert!(marked(b"'\xb1\\' ?", Dialect { charset: Charset::ShiftJis, ..plain }).ends_with('?'));
    }

    #[test]
    fn any_text_survives_with_its_placeholders_put_back() {
        const ALPHABET: &[u8] = b"'\"`\\-/*$#e1 \n;\xbf?";
        let mut seed = 1_u64;
        for round in 0..20_000 {
            let mut next = || {
                seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                ALPHABET[(seed >> 33) as usize % ALPHABET.len()]
            };
            let mut sql: Vec<u8> = (0..round % 12).map(|_| next()).collect();
            sql.dedup_by(|a, b| (*a, *b) == (b'?', b'?'));
            let dialect =
                Dialect { is_mysql: round % 5 < 2, backslash_escapes: round % 7 < 3, charset: Charset::Chinese };
            let put_back = |_, out: &mut Vec<u8>| {
                out.push(b'?');
                Ok(())
            };
            assert_eq!(Template::parse(&sql, dialect).unwrap().render(put_back).unwrap(), sql);
        }
    }
}
