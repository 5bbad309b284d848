//! Stubs generated for `schemas/awkward.tl` and, if `../shared` is there, for the corpus; and the tests on them.

pub mod random;
pub mod vectors;

use std::fmt::Debug;

use tine_tl_schema::Schema;
use tine_tl_wire::{Codec, DecodeError, Function, Plain, Tagged, Value};

include!(concat!(env!("OUT_DIR"), "/sets.rs"));

/// The files of one schema.
pub struct Set {
    pub name: &'static str,
    pub files: &'static [&'static str],
    /// `None` for a large set, unless this crate was built with `TINE_WHOLE_CORPUS=1`.
    pub stubs: Option<&'static [Stub]>,
}

impl Set {
    pub fn named(name: &str) -> &'static Set {
        SETS.iter().find(|set| set.name == name).expect("the set is in sets.tsv")
    }

    pub fn stub(&self, name: &str) -> Option<&'static Stub> {
        self.stubs?.iter().find(|stub| stub.name == name)
    }

    pub fn load(&self) -> Schema {
        Schema::load(self.files, None).expect("the build script loaded it")
    }
}

/// A value that generated code has decoded: how it prints, and how it encodes again.
pub struct Echo {
    pub debug: String,
    pub bytes: Vec<u8>,
}

pub type Outcome = Result<Echo, DecodeError>;
type ResultEcho = fn(request: &[u8], result: &[u8]) -> Outcome;

/// The generated code for the boxed form of one combinator.
pub struct Stub {
    pub name: &'static str,
    pub echo: fn(&[u8]) -> Outcome,
    pub echo_result: Option<ResultEcho>,
}

impl Stub {
    const fn single<T: Value + Debug, const TAG: u32>(name: &'static str) -> Self {
        Self { name, echo: |bytes| echo::<T>(Tagged(TAG, Plain), bytes), echo_result: None }
    }

    const fn variant<T: Value + Debug>(name: &'static str) -> Self {
        Self { name, echo: |bytes| echo::<T>(Plain, bytes), echo_result: None }
    }

    const fn function<F: Function<Output: Debug> + Debug>(name: &'static str) -> Self {
        let echo_result: ResultEcho = |request, result| echo(F::from_bytes(request)?.result_codec(), result);
        Self { echo_result: Some(echo_result), ..Self::variant::<F>(name) }
    }
}

fn echo<T: Debug + Default>(codec: impl Codec<T>, bytes: &[u8]) -> Outcome {
    let value = codec.decode(bytes)?;
    Ok(Echo { debug: format!("{value:?}"), bytes: codec.encode(&value).expect("what was decoded can be encoded") })
}
