//! TL bytes to JSON and back, for a schema that is only known at run time. The JSON is that of VK's `tlgen`.
//!
//! ```
//! use tine_tl_json::JsonCodec;
//! use tine_tl_schema::Schema;
//!
//! let schema = Schema::parse("geo.tl", "point#00000001 x:int y:int = Point;", None)?;
//! let codec = JsonCodec::new(&schema);
//! let point = codec.target("Point")?;
//! let bytes = codec.encode(&point, r#"{"x": 5}"#)?;
//! assert_eq!(bytes, [1, 0, 0, 0, 5, 0, 0, 0, 0, 0, 0, 0]);
//! assert_eq!(codec.decode(&point, &bytes)?, r#"{"x":5}"#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod decode;
mod encode;
mod json;
mod scope;

use std::fmt;

use tine_tl_layout::{Layout, Shape};
use tine_tl_schema::{Report, Schema};
use tine_tl_wire::{DEFAULT_MAX_DEPTH, DecodeError, Path, Reader, Writer};

use self::decode::Decoder;
use self::encode::Encoder;
use self::json::Json;

/// Converts values of one schema's types.
pub struct JsonCodec<'s> {
    layout: Layout<'s>,
    max_depth: u32,
}

/// The type of a whole message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target(Shape);

impl Target {
    /// The same without its leading tag, or `None` for a union, which cannot do without.
    pub fn bare(&self) -> Option<Target> {
        match &self.0 {
            Shape::Tagged(_, inner) => Some(Self((**inner).clone())),
            Shape::Union(..) | Shape::Bool { .. } | Shape::Maybe { .. } => None,
            _ => Some(self.clone()),
        }
    }
}

impl<'s> JsonCodec<'s> {
    pub fn new(schema: &'s Schema) -> Self {
        Self { layout: Layout::new(schema), max_depth: DEFAULT_MAX_DEPTH }
    }

    /// Sets how deep objects may nest. Each level takes stack.
    pub fn with_max_depth(self, max_depth: u32) -> Self {
        Self { max_depth, ..self }
    }

    /// The name of a constructor or function stands for its tag and then its fields; its JSON is just the fields.
    /// Anything else is a type as a schema would write it, such as `shop.Item` or `Vector<int>`.
    pub fn target(&self, text: &str) -> Result<Target, Report> {
        let schema = self.layout.schema();
        let combinator = schema.combinator_named(text.trim()).map(|id| (id, &schema[id]));
        match combinator.filter(|(_, own)| own.constructs().is_none_or(|ty| schema[ty].params.is_empty())) {
            Some((id, own)) => Ok(Target(Shape::Tagged(own.tag, Box::new(Shape::Record(id.into(), Vec::new()))))),
            None => Ok(Target(self.layout.shape_of(&schema.type_expr(text)?))),
        }
    }

    /// The type of the result of `request`, the bytes of a call with its tag.
    pub fn result_of(&self, request: &[u8]) -> Result<Target, DecodeError> {
        let mut reader = Reader::new(request).with_max_depth(self.max_depth);
        let result = Decoder::new(&self.layout, &mut reader).request();
        reader.finish().map(|()| Target(result))
    }

    /// Decodes all of `bytes` to JSON on one line.
    pub fn decode(&self, target: &Target, bytes: &[u8]) -> Result<String, DecodeError> {
        let mut reader = Reader::new(bytes).with_max_depth(self.max_depth);
        let json = Decoder::new(&self.layout, &mut reader).message(&target.0);
        reader.finish().map(|()| String::from_utf8(json).expect("only text was written"))
    }

    pub fn encode(&self, target: &Target, json: &str) -> Result<Vec<u8>, JsonError> {
        // A level of TL takes a few of JSON: a union's wrapper, the object, and arrays or `Maybe` around the next.
        let json = Json::parse(json.trim_start_matches('\u{feff}'), self.max_depth.saturating_mul(8))?;
        let mut writer = Writer::new();
        Encoder::new(&self.layout, &mut writer, self.max_depth).message(&target.0, &json)?;
        writer.finish().map_err(|error| JsonError::new(error.to_string()))
    }
}

/// Why JSON is not a value of its type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JsonError(Box<(String, Path)>);

impl JsonError {
    fn new(message: impl Into<String>) -> Self {
        Self(Box::new((message.into(), Path::default())))
    }

    fn within(mut self, step: tine_tl_wire::Step) -> Self {
        self.0.1.prepend(step);
        self
    }

    pub fn path(&self) -> &Path {
        &self.0.1
    }
}

impl fmt::Display for JsonError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (message, path) = &*self.0;
        if path.is_empty() { f.write_str(message) } else { write!(f, "in {path}: {message}") }
    }
}

impl std::error::Error for JsonError {}
