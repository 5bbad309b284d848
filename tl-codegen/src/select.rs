//! Which part of a schema to generate.

use tine_tl_schema::{Combinator, Schema};

use crate::Error;

/// Names of namespaces, functions, types and constructors. With none, everything is selected.
#[derive(Clone, Debug, Default)]
pub(crate) struct Selection(pub Vec<String>);

impl Selection {
    pub fn check(&self, schema: &Schema) -> Result<(), Error> {
        let is_idle = |name: &&String| !schema.combinators().any(|(_, combinator)| covers(name, schema, combinator));
        self.0.iter().find(is_idle).map_or(Ok(()), |name| Err(Error::UnknownSelection(name.clone())))
    }

    pub fn includes(&self, schema: &Schema, combinator: &Combinator) -> bool {
        self.0.is_empty() || self.0.iter().any(|name| covers(name, schema, combinator))
    }
}

fn covers(name: &str, schema: &Schema, combinator: &Combinator) -> bool {
    let matches = |full: &str| full.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    matches(&combinator.name) || combinator.constructs().is_some_and(|ty| matches(&schema[ty].name))
}
