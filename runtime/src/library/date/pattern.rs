//! The notation of date forms: regular expressions in which `<name>` is another one, and whose longest match counts.
//!
//! It has `(a|b)`, `[a-z]`, `?`, `*`, `+` and `{1,4}`; `\` escapes. A small letter matches either case, but not in brackets.

/// A set of positions in a text, of which only the first 127 bytes are looked at.
type Positions = u128;

#[derive(Clone, Copy, Default)]
pub(super) struct Bytes([u64; 4]);

impl Bytes {
    const ALL: Bytes = Bytes([u64::MAX; 4]);

    pub(super) fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }

    fn or(self, other: Bytes) -> Bytes {
        Bytes(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

pub(super) enum Pattern {
    Byte(Bytes),
    Sequence(Vec<Pattern>),
    /// Each with its [`Pattern::first_bytes`].
    Choice(Vec<(Bytes, Pattern)>),
    Repeat(Box<Pattern>, u32, u32),
}

fn set_of(bytes: impl IntoIterator<Item = u8>) -> Pattern {
    let mut bits = [0; 4];
    bytes.into_iter().for_each(|byte| bits[usize::from(byte / 64)] |= 1 << (byte % 64));
    Pattern::Byte(Bytes(bits))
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
        if options.len() == 1 {
            return options.remove(0);
        }
        Pattern::Choice(options.into_iter().map(|option| (option.first_bytes(), option)).collect())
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

    /// The bytes that a text with a match may start with.
    pub(super) fn first_bytes(&self) -> Bytes {
        self.first_before(Bytes::ALL)
    }

    /// The same, where the match is followed by one of `next`.
    fn first_before(&self, next: Bytes) -> Bytes {
        match self {
            Pattern::Byte(bytes) => *bytes,
            Pattern::Sequence(parts) => parts.iter().rfold(next, |next, part| part.first_before(next)),
            Pattern::Choice(options) => {
                options.iter().fold(Bytes::default(), |all, it| all.or(it.1.first_before(next)))
            }
            Pattern::Repeat(part, 0, _) => part.first_before(next).or(next),
            Pattern::Repeat(part, ..) => part.first_before(next),
        }
    }

    fn ends(&self, text: &[u8], mut starts: Positions) -> Positions {
        let mut ends = 0;
        let byte_at = |at: usize| text.get(at).copied().or((at == text.len()).then_some(0));
        match self {
            Pattern::Byte(bytes) => {
                while starts != 0 {
                    let at = starts.trailing_zeros() as usize;
                    ends |= Positions::from(byte_at(at).is_some_and(|byte| bytes.has(byte))) << at << 1;
                    starts &= starts - 1;
                }
            }
            Pattern::Sequence(parts) => {
                let step = |from, part: &Pattern| Some(part.ends(text, from)).filter(|&ends| ends != 0);
                ends = parts.iter().try_fold(starts, step).unwrap_or(0);
            }
            Pattern::Choice(options) => {
                let only = byte_at(starts.trailing_zeros() as usize).filter(|_| starts.is_power_of_two());
                let possible = options.iter().filter(|(first, _)| only.is_none_or(|byte| first.has(byte)));
                possible.for_each(|(_, option)| ends |= option.ends(text, starts));
            }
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
