//! What KPHP's decoders do: they make objects without a constructor, and fill their fields as PHPDoc says.

use super::{Program, Reach};
use crate::ir::BodyKey;
use crate::kphp::schema::{self, Codec};
use crate::phpdoc::DocType;
use crate::types::{Tags, Type};
use crate::world::ClassId;

/// Each built-in that works on objects, and whether it decodes. The second argument of a decoder names the class.
const BUILTINS: [(&str, Codec, bool); 8] = [
    ("instance_serialize", Codec::Msgpack, false),
    ("instance_serialize_safe", Codec::Msgpack, false),
    ("msgpack_serialize", Codec::Msgpack, false),
    ("msgpack_serialize_safe", Codec::Msgpack, false),
    ("instance_deserialize", Codec::Msgpack, true),
    ("instance_deserialize_safe", Codec::Msgpack, true),
    ("__tine_json_from_object", Codec::Json, false),
    ("__tine_json_to_object", Codec::Json, true),
];

pub(super) fn is_codec(builtin: &str) -> bool {
    BUILTINS.iter().any(|(name, ..)| *name == builtin)
}

impl Program<'_> {
    /// Notes a call of a built-in, and gives its result if it is a decoder.
    pub(super) fn note_codec(&self, builtin: &str, types: &[Type]) -> Option<Type> {
        let &(_, codec, decodes) = BUILTINS.iter().find(|(name, ..)| *name == builtin)?;
        self.reach(Reach::Codec(codec));
        let names = types.get(1).filter(|_| decodes)?.read();
        let classes = match self.name_classes(&names).members().filter(|_| names.is(Tags::STRING)) {
            Some(classes) => classes.iter().map(|&class| self.declared(class)).collect(),
            None => Vec::from_iter(self.world.classes().map(|(id, _)| id)),
        };
        let mut pending = classes.clone();
        while let Some(class) = pending.pop() {
            if !self.reaches(Reach::Decoded(codec, class))
                && let Some(properties) = schema::properties(self.world, class, codec)
            {
                self.reach(Reach::Decoded(codec, class));
                self.instantiate(class);
                let wakeup = self.world[class].method("__wakeup").filter(|_| codec == Codec::Json);
                wakeup.inspect(|&method| self.enter_dynamically(BodyKey::Function(method)));
                for property in properties {
                    let declared = self.decoded(&self.world.declared_type(property), &mut pending);
                    self.store(property, &declared.join(&self.raw_json(class, property, codec)));
                }
            }
        }
        let made = classes.into_iter().filter(|&class| self.reaches(Reach::Decoded(codec, class)));
        Some(made.map(|class| self.instantiate(class)).chain([Type::NULL]).collect())
    }

    pub(super) fn is_decoded(&self, class: ClassId) -> bool {
        [Codec::Msgpack, Codec::Json].into_iter().any(|codec| self.reaches(Reach::Decoded(codec, class)))
    }

    /// A raw field is given a string, whatever its type.
    fn raw_json(&self, class: ClassId, property: crate::world::PropertyId, codec: Codec) -> Type {
        let layouts = schema::json_layouts(self.world, class).into_iter().flatten().filter(|_| codec == Codec::Json);
        let mut fields = layouts.flat_map(|layout| layout.fields);
        if fields.any(|field| field.is_raw && field.property == property) { Type::STRING } else { Type::NEVER }
    }

    /// All that the runtime accepts for the type that `emit/schemas.rs` makes of this. Adds the classes in it.
    fn decoded(&self, declared: &DocType, classes: &mut Vec<ClassId>) -> Type {
        let array = |element| Type::array(Type::of(Tags::KEY), element);
        match declared {
            DocType::Null => Type::NULL,
            DocType::False => Type::of(Tags::FALSE),
            DocType::Bool => Type::BOOL,
            DocType::Int => Type::INT,
            DocType::Float => Type::FLOAT,
            DocType::String => Type::STRING,
            DocType::Array(element) => array(self.decoded(element, classes)),
            DocType::Tuple(all) => array(all.iter().map(|it| self.decoded(it, classes)).collect()),
            DocType::Union(all) => all.iter().map(|it| self.decoded(it, classes)).collect(),
            DocType::Named(name) if let Some(&class) = self.world.classes_meant_by(name).first() => {
                classes.push(class);
                Type::instance(crate::ir::ClassKey::Declared(class)).join(&Type::NULL)
            }
            _ => Type::of(Tags::SCALAR | Tags::ARRAY),
        }
    }
}
