//! Errors, each one pointer wide, with the path of fields that leads to the fault.

use std::borrow::Cow;
use std::fmt;

/// Why and where bytes could not be decoded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DecodeError(Box<(DecodeErrorKind, usize, Path)>);

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecodeErrorKind {
    UnexpectedEnd { needed: usize, left: usize },
    WrongTag { expected: u32, found: u32 },
    UnknownTag { type_name: Cow<'static, str>, found: u32 },
    LengthNotShortest { length: usize },
    NonZeroPadding,
    TooManyElements { count: u32 },
    TooDeep { limit: u32 },
    TrailingBytes { count: usize },
}

impl DecodeError {
    pub fn new(kind: DecodeErrorKind, offset: usize) -> Self {
        Self(Box::new((kind, offset, Path::default())))
    }

    pub fn kind(&self) -> &DecodeErrorKind {
        &self.0.0
    }

    /// The distance in bytes from the start of the input to the item at fault.
    pub fn offset(&self) -> usize {
        self.0.1
    }

    pub fn path(&self) -> &Path {
        &self.0.2
    }

    pub fn path_mut(&mut self) -> &mut Path {
        &mut self.0.2
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at byte {}", self.offset())?;
        if !self.path().is_empty() {
            write!(f, ", in {}", self.path())?;
        }
        write!(f, ": {}", self.kind())
    }
}

impl fmt::Display for DecodeErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnexpectedEnd { needed, left } => {
                write!(f, "the input ends early: {needed} bytes needed, {left} left")
            }
            Self::WrongTag { expected, found } => write!(f, "expected tag {expected:08x}, found {found:08x}"),
            Self::UnknownTag { type_name, found } => write!(f, "tag {found:08x} is not a constructor of {type_name}"),
            Self::LengthNotShortest { length } => write!(f, "string length {length} is not in its shortest form"),
            Self::NonZeroPadding => f.write_str("the padding after a string is not zero"),
            Self::TooManyElements { count } => write!(f, "{count} elements are more than the input can hold"),
            Self::TooDeep { limit } => write!(f, "values nest deeper than the limit of {limit}"),
            Self::TrailingBytes { count } => write!(f, "{count} bytes are left after the value"),
        }
    }
}

impl std::error::Error for DecodeError {}

/// Why and where a value could not be encoded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EncodeError(Box<(EncodeErrorKind, Path)>);

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EncodeErrorKind {
    AbsentUnderSetBit { bit: u32 },
    PresentUnderClearBit { bit: u32 },
    WrongCount { expected: u32, found: usize },
    TooManyElements { count: usize },
    NoConstructor,
}

impl EncodeError {
    pub fn new(kind: EncodeErrorKind) -> Self {
        Self(Box::new((kind, Path::default())))
    }

    pub fn kind(&self) -> &EncodeErrorKind {
        &self.0.0
    }

    pub fn path(&self) -> &Path {
        &self.0.1
    }

    pub fn path_mut(&mut self) -> &mut Path {
        &mut self.0.1
    }
}

impl fmt::Display for EncodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path().is_empty() {
            write!(f, "in {}: ", self.path())?;
        }
        self.kind().fmt(f)
    }
}

impl fmt::Display for EncodeErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AbsentUnderSetBit { bit } => write!(f, "bit {bit} of the mask is set, but its field is absent"),
            Self::PresentUnderClearBit { bit } => write!(f, "bit {bit} of the mask is clear, but its field is present"),
            Self::WrongCount { expected, found } => {
                write!(f, "the count is {expected}, but there are {found} elements")
            }
            Self::TooManyElements { count } => write!(f, "{count} elements do not fit a 32-bit count"),
            Self::NoConstructor => f.write_str("the type has no constructor, and so no value"),
        }
    }
}

impl std::error::Error for EncodeError {}

/// The way from the outermost value to a fault, shown as `users[3].name`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Path {
    innermost_first: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// A field, or the constructor that a union holds.
    Field(Cow<'static, str>),
    Index(usize),
}

impl Path {
    pub fn is_empty(&self) -> bool {
        self.innermost_first.is_empty()
    }

    /// The steps, outermost first.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.innermost_first.iter().rev()
    }

    /// Adds an outer step.
    pub fn prepend(&mut self, step: Step) {
        self.innermost_first.push(step);
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps().enumerate().try_for_each(|(position, step)| match step {
            Step::Field(name) if position == 0 => f.write_str(name),
            Step::Field(name) => write!(f, ".{name}"),
            Step::Index(index) => write!(f, "[{index}]"),
        })
    }
}
