//! The statics that describe a class's fields to KPHP's codecs.

use super::tables::{Tables, slice};
use crate::infer::Reach;
use crate::ir::ClassKey;
use crate::kphp::schema::{self, Codec, JsonField, JsonLayout, PackedField};
use crate::phpdoc::DocType;
use crate::world::{ClassId, PropertyId};

const PATH: &str = "library::kphp::schema";

impl Tables<'_> {
    pub(super) fn schema(&self, class: ClassId) -> String {
        let (program, world) = (self.program, self.program.world);
        let is_used = |codec| {
            program.reaches(Reach::Codec(codec))
                && program.reaches(Reach::Instance(ClassKey::Declared(class)))
                && schema::has_form(world, class)
        };
        let packed = is_used(Codec::Msgpack).then(|| schema::packed_fields(world, class).ok()?).flatten();
        let layouts = is_used(Codec::Json).then(|| schema::json_layouts(world, class).ok()).flatten();
        if packed.is_none() && layouts.is_none() {
            return "None".to_owned();
        }
        let packed_field = |&PackedField { property, tag, is_float32 }: &PackedField| {
            format!("{PATH}::PackedField {{ field: {}, tag: {tag}, is_float32: {is_float32} }}", self.field(property))
        };
        let layout = |JsonLayout { encoder, is_flat, fields }: &JsonLayout| {
            let fields = slice(fields.iter().map(|field| self.json_field(field)));
            format!("{PATH}::JsonLayout {{ encoder: {encoder:?}, is_flat: {is_flat}, fields: {fields} }}")
        };
        format!(
            "Some(&{PATH}::Schema {{ packed: {}, json: {}, is_unpacked: {}, is_decoded: {} }})",
            super::tables::option(packed.map(|fields| slice(fields.iter().map(packed_field)))),
            slice(layouts.iter().flatten().map(layout)),
            program.reaches(Reach::Decoded(Codec::Msgpack, class)),
            program.reaches(Reach::Decoded(Codec::Json, class)),
        )
    }

    fn json_field(&self, field: &JsonField) -> String {
        let JsonField { property, keys, is_encoded, is_decoded, skips_default, precision, is_required, is_raw, is_map } =
            field;
        let keys = keys.iter().map(|key| format!("{}.get()", self.symbols.string(&crate::syntax::name_bytes(key))));
        format!(
            "{PATH}::JsonField {{ field: {}, keys: [{}], is_encoded: {is_encoded:?}, is_decoded: {is_decoded:?}, \
             skips_default: {skips_default:?}, precision: {precision:?}, is_required: {is_required}, is_raw: {is_raw}, \
             is_map: {is_map} }}",
            self.field(*property),
            keys.collect::<Vec<_>>().join(", "),
        )
    }

    fn field(&self, property: PropertyId) -> String {
        let holds = self.field_type(&self.program.world.declared_type(property));
        format!("{PATH}::Field {{ property: &{}, holds: {holds} }}", self.symbols.property(property))
    }

    fn field_type(&self, declared: &DocType) -> String {
        let all = |types: &[DocType]| slice(types.iter().map(|it| self.field_type(it)));
        let variant = match declared {
            DocType::Null | DocType::False | DocType::Bool | DocType::Int | DocType::Float => format!("{declared:?}"),
            DocType::String => "Str".to_owned(),
            DocType::Array(element) => format!("Array(&{})", self.field_type(element)),
            DocType::Tuple(elements) => format!("Tuple({})", all(elements)),
            DocType::Union(members) => format!("Union({})", all(members)),
            DocType::Named(name) if let Some(&class) = self.program.world.classes_meant_by(name).first() => {
                format!("Class(&{})", self.symbols.class(ClassKey::Declared(class)))
            }
            _ => "Any".to_owned(),
        };
        format!("{PATH}::Type::{variant}")
    }
}
