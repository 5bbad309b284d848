//! The notation of date forms: regular expressions in which `<name>` is another one, and whose longest match counts.
//!
//! It has `(a|b)`, `[a-z]`, `?`, `*`, `+` and `{1,4}`; `\` escapes. A small letter matches either case, but not in brackets.

/// A set of positions in a text, of which only the first 127 bytes are looked at.
type Positions = u128;

pub(super) enum Pattern {
    /// The bytes that it takes, as bits.
    Byte([u64; 4]),
    Sequence(Vec<Pattern>),
    Choice(Vec<Pattern>),
    Repeat(Box<Pattern>, u32, u32),
}

fn set_of(bytes: impl IntoIterator<Item = u8>) -> Pattern {
    let mut bits = [0; 4];
    bytes.into_iter().for_each(|byte| bits[usize::from(byte / 64)] |= 1 << (byte % 64));
    Pattern::Byte(bits)
}

struct Reader<'a> {
    rest: &'a str,
    named: &'a [(&'a str, &'a str)],
}

impl<'a> Reader<'a> {
    fn skip(&mut self, mark: char) -> bool {
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: char) -> &'a str {
        let inside;
        (inside, self.rest) = self.rest.split_once(end).expect("the forms close their brackets");
        inside
    }

    fn choice(&mut self) -> Pattern {
        let mut options = vec![self.sequence()];
        while self.skip('|') {
            options.push(self.sequence());
        }
        if options.len() == 1 { options.remove(0) } else { Pattern::Choice(options) }
    }

    fn sequence(&mut self) -> Pattern {
        let mut parts = Vec::new();
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            let part = self.single();
            let counts = match () {
                _ if self.skip('?') => Some((0, 1)),
                _ if self.skip('*') => Some((0, u32::MAX)),
                _ if self.skip('+') => Some((1, u32::MAX)),
                _ if self.skip('{') => self.until(',').parse().ok().zip(self.until('}').parse().ok()),
                _ => None,
            };
            parts.push(match counts {
                Some((least, most)) => Pattern::Repeat(part.into(), least, most),
                None => part,
            });
        }
        if parts.len() == 1 { parts.remove(0) } else { Pattern::Sequence(parts) }
    }

    fn single(&mut self) -> Pattern {
        if self.skip('(') {
            let inner = self.choice();
            self.skip(')');
            return inner;
        }
        if self.skip('<') {
            let name = self.until('>');
            let text = self.named.iter().find(|it| it.0 == name).expect("the forms name only what is defined").1;
            return Pattern::new(text, self.named);
        }
        if self.skip('[') {
            let listed = self.until(']').as_bytes();
            let ranges = listed.windows(3).filter(|it| it[1] == b'-').flat_map(|it| it[0]..=it[2]);
            let singles = listed.iter().enumerate().filter(|(at, byte)| **byte != b'-' || at + 1 == listed.len());
            return set_of(ranges.chain(singles.map(|it| *it.1)));
        }
        self.skip('\\');
        let (character, rest) = self.rest.split_at(self.rest.ceil_char_boundary(1));
        self.rest = rest;
        match *character.as_bytes() {
            [byte] => set_of([byte, byte.to_ascii_uppercase()]),
            _ => Pattern::Sequence(character.bytes().map(|byte| set_of([byte])).collect()),
        }
    }
}

impl Pattern {
    pub(super) fn new(text: &str, named: &[(&str, &str)]) -> Pattern {
        Reader { rest: text, named }.choice()
    }

    /// The length of the longest match at the start of `text`, which is read as if a zero byte followed it.
    pub(super) fn longest(&self, text: &[u8]) -> usize {
        self.ends(text, 1).checked_ilog2().unwrap_or(0) as usize
    }

    /// Whether a match may start with this byte. `None` if it may also be empty, and does not start so.
    pub(super) fn may_start_with(&self, byte: u8) -> Option<bool> {
        match self {
            Pattern::Byte(_) => Some(self.ends(&[byte], 1) != 0),
            Pattern::Sequence(parts) => parts.iter().find_map(|part| part.may_start_with(byte)),
            Pattern::Choice(options) => {
                let answers: Vec<_> = options.iter().map(|option| option.may_start_with(byte)).collect();
                if answers.contains(&Some(true)) { Some(true) } else { answers.into_iter().min().flatten() }
            }
            Pattern::Repeat(part, least, _) => part.may_start_with(byte).filter(|&may| may || *least > 0),
        }
    }

    fn ends(&self, text: &[u8], mut starts: Positions) -> Positions {
        let mut ends = 0;
        match self {
            Pattern::Byte(bits) => {
                while starts != 0 {
                    let at = starts.trailing_zeros() as usize;
                    let byte = text.get(at).copied().or((at == text.len()).then_some(0));
                    let is_taken = byte.is_some_and(|byte| bits[usize::from(byte / 64)] >> (byte % 64) & 1 != 0);
                    ends |= Positions::from(is_taken) << at << 1;
                    starts &= starts - 1;
                }
            }
            Pattern::Sequence(parts) => {
                let step = |from, part: &Pattern| Some(part.ends(text, from)).filter(|&ends| ends != 0);
                ends = parts.iter().try_fold(starts, step).unwrap_or(0);
            }
            Pattern::Choice(options) => options.iter().for_each(|option| ends |= option.ends(text, starts)),
            Pattern::Repeat(part, least, most) => {
                for count in 0..=*most {
                    ends |= if count >= *least { starts } else { 0 };
                    starts = if count < *most { part.ends(text, starts) } else { 0 };
                    if starts == 0 {
                        break;
                    }
                }
            }
        }
        ends
    }
}
