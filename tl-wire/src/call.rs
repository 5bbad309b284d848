//! Functions, and the two sides of calling them. Nothing here knows how bytes travel.

use std::fmt;

use crate::codec::{Codec, Plain};
use crate::{ByteString, DecodeError, EncodeError, Reader, Value, Writer};

/// A TL function with its arguments. As a [`Value`] it is the whole request: tag, then arguments.
pub trait Function: Value {
    /// The name in the schema, such as `users.get`.
    const NAME: &'static str;

    type Output: Default;

    type ResultCodec: Codec<Self::Output> + 'static;

    /// The wire form of this request's result, which may depend on the request's `#` arguments.
    /// It is small and `Copy`, so it can outlive the request.
    fn result_codec(&self) -> Self::ResultCodec;

    /// Decodes all of `bytes` as this request's result.
    fn decode_result(&self, bytes: &[u8]) -> Result<Self::Output, DecodeError> {
        self.result_codec().decode(bytes)
    }

    fn encode_result(&self, result: &Self::Output) -> Result<Vec<u8>, EncodeError> {
        self.result_codec().encode(result)
    }
}

/// All the remaining bytes, undecoded: a request for any function, or the result of one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Raw(pub ByteString);

impl Value for Raw {
    fn fill(&mut self, reader: &mut Reader<'_>) {
        let rest = reader.raw(reader.rest().len());
        reader.keep(rest, &mut self.0);
    }

    fn write_to(&self, writer: &mut Writer) {
        writer.raw(&self.0);
    }
}

impl Function for Raw {
    const NAME: &'static str = "(raw request)";
    type Output = Raw;
    type ResultCodec = Plain;

    fn result_codec(&self) -> Plain {
        Plain
    }
}

/// Something that carries a request to a server and waits for its result. A generated `Client` wraps one.
pub trait Transport {
    type Error;

    fn call<F: Function>(&self, request: &F) -> Result<F::Output, Self::Error>;
}

impl<T: Transport + ?Sized> Transport for &T {
    type Error = T::Error;

    fn call<F: Function>(&self, request: &F) -> Result<F::Output, Self::Error> {
        (**self).call(request)
    }
}

/// Something that answers encoded requests. A generated `Dispatcher` makes one from a `Service`.
///
/// `Context` is whatever the transport tells handlers about a call.
pub trait Dispatch<Context: ?Sized = ()> {
    /// Reads all of `request`, runs its handler and appends the result to `response`.
    /// After an error, `response` is unchanged.
    fn dispatch(
        &self,
        context: &mut Context,
        request: &mut Reader<'_>,
        response: &mut Vec<u8>,
    ) -> Result<(), DispatchError>;
}

/// Answers one request for the function `F` with `handler`: one arm of a [`Dispatch`] implementation.
pub fn serve<F: Function>(
    request: &mut Reader<'_>,
    response: &mut Vec<u8>,
    handler: impl FnOnce(F) -> Result<F::Output, CallError>,
) -> Result<(), DispatchError> {
    let function = F::NAME;
    let request: F = request.read_to_end(Plain).map_err(|error| DispatchError::BadRequest { function, error })?;
    let codec = request.result_codec();
    let result = handler(request).map_err(DispatchError::Failed)?;
    Writer::append(response, |writer| codec.write(writer, &result))
        .map_err(|error| DispatchError::BadResult { function, error })
}

/// The error with which a handler answers a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallError {
    pub code: i32,
    pub message: String,
}

impl CallError {
    /// The code that VK's servers give when they have no handler for a function.
    pub const NO_HANDLER: i32 = -2000;

    pub fn new(code: i32, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    /// What a `Service` method gives unless it is overridden.
    pub fn unimplemented(function: &str) -> Self {
        Self::new(Self::NO_HANDLER, format!("{function} is not implemented"))
    }
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error {}: {}", self.code, self.message)
    }
}

impl std::error::Error for CallError {}

/// Why a request got no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DispatchError {
    /// No function has this tag. It is `None` if the request is too short to have one.
    UnknownFunction {
        tag: Option<u32>,
    },
    BadRequest {
        function: &'static str,
        error: DecodeError,
    },
    /// The handler answered with an error.
    Failed(CallError),
    /// The handler's result contradicts its masks or counts.
    BadResult {
        function: &'static str,
        error: EncodeError,
    },
}

impl fmt::Display for DispatchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownFunction { tag: Some(tag) } => write!(f, "no function has the tag {tag:08x}"),
            Self::UnknownFunction { tag: None } => f.write_str("the request is too short to hold a tag"),
            Self::BadRequest { function, error } => write!(f, "cannot read the arguments of {function}: {error}"),
            Self::Failed(error) => error.fmt(f),
            Self::BadResult { function, error } => write!(f, "cannot write the result of {function}: {error}"),
        }
    }
}

impl std::error::Error for DispatchError {}
