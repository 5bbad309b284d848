//! Which of PDO's drivers a string may name, so that a program builds only those.

use super::{Tags, Type};

const SCHEMES: [&[u8]; 3] = [b"mysql:", b"pgsql:", b"sqlite:"];

/// A string starts with one of the schemes whose bits are set. With all of them set, it can be any string.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Schemes(pub u8);

impl Schemes {
    pub const NONE: Schemes = Schemes(0);
    pub const ANY: Schemes = Schemes((1 << SCHEMES.len()) - 1);

    pub fn of(text: &[u8]) -> Schemes {
        SCHEMES.iter().position(|scheme| text.starts_with(scheme)).map_or(Schemes::ANY, |index| Schemes(1 << index))
    }
}

impl Type {
    /// A string that starts with one of these values.
    pub fn continued(&self) -> Type {
        if self.tags == Tags::STRING { Type { schemes: self.schemes, ..Type::STRING } } else { Type::STRING }
    }

    /// Whether one of these values may start with one of those.
    pub fn may_start_with(&self, prefix: &Type) -> bool {
        self.continued().schemes.0 & prefix.continued().schemes.0 != 0
    }
}
