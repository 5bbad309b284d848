//! Types as people read them, in the manner of PHPDoc.

use super::Program;
use crate::syntax::shown;
use crate::types::{Range, Tags, Type};

const MOST_CLASSES: usize = 4;

impl Program<'_> {
    pub fn show(&self, ty: &Type) -> String {
        if ty.tags.contains(Tags::MIXED) {
            return "mixed".to_owned();
        }
        let boolean = match ty.tags & Tags::BOOL {
            Tags::TRUE => "true",
            Tags::FALSE => "false",
            _ => "bool",
        };
        let members: [(Tags, &dyn Fn() -> String); 8] = [
            (Tags::OBJECT, &|| self.show_objects(ty)),
            (Tags::ARRAY, &|| self.show_array(ty)),
            (Tags::STRING, &|| "string".to_owned()),
            (Tags::INT, &|| show_range(ty.range)),
            (Tags::FLOAT, &|| "float".to_owned()),
            (Tags::BOOL, &|| boolean.to_owned()),
            (Tags::RESOURCE, &|| "resource".to_owned()),
            (Tags::NULL, &|| "null".to_owned()),
        ];
        let shown: Vec<String> = members.iter().filter(|(tags, _)| ty.may_be(*tags)).map(|(_, show)| show()).collect();
        if shown.is_empty() { "never".to_owned() } else { shown.join("|") }
    }

    fn show_objects(&self, ty: &Type) -> String {
        let Some(classes) = ty.classes.members() else { return "object".to_owned() };
        let mut names: Vec<&str> = classes.iter().map(|&class| shown(&self.world[self.declared(class)].name)).collect();
        names.dedup();
        match names.split_at_checked(MOST_CLASSES) {
            Some((first, rest)) if !rest.is_empty() => format!("{}|({} more)", first.join("|"), rest.len()),
            _ => names.join("|"),
        }
    }

    fn show_array(&self, ty: &Type) -> String {
        let (key, element) = (ty.key().widely(), ty.element());
        match key.tags {
            _ if element.is_never() => "array{}".to_owned(),
            Tags::KEY if element.tags.contains(Tags::MIXED) => "array".to_owned(),
            _ => format!("array<{}, {}>", self.show(&key), self.show(&element)),
        }
    }
}

/// The bounds that widening gives mean nothing to a reader.
fn show_range(Range { low, high }: Range) -> String {
    let is_near = |bound: i64| bound.unsigned_abs() < 1 << 31;
    if is_near(low) && is_near(high) { format!("int<{low}, {high}>") } else { "int".to_owned() }
}
