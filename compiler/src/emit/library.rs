//! The entry points of a C library, and its header.

use std::fmt::Write;

use crate::Product;
use crate::world::{CType, Export, Library, World};

const OWN_FUNCTIONS: [(&str, &str); 3] = [
    (
        "create",
        "(options: *const c::Options, made: *mut *mut c::Instance) -> c::Status { c::create(&PROGRAM, options, made) }",
    ),
    ("destroy", "(isolate: *mut c::Instance) -> c::Status { c::destroy(isolate) }"),
    ("error", "(isolate: *const c::Instance) -> *const c::Error { c::error(isolate) }"),
];

/// How it is spelled in C, in Rust, and as an `Argument`.
fn spellings(ty: CType) -> [&'static str; 3] {
    match ty {
        CType::Bool => ["bool", "bool", "Bool"],
        CType::Int => ["int64_t", "i64", "Int"],
        CType::Float => ["double", "f64", "Float"],
        CType::String => ["tine_string", "c::Text", "Text"],
        CType::NullableString => ["tine_string", "c::Text", "NullableText"],
    }
}

fn signature_and_body(world: &World, export: &Export) -> String {
    let (mut parameters, mut arguments) = (String::new(), String::new());
    for (index, [_, rust, variant]) in export.parameters.iter().copied().map(spellings).enumerate() {
        write!(parameters, ", a{index}: {rust}").unwrap();
        write!(arguments, "c::Argument::{variant}(a{index}), ").unwrap();
    }
    parameters.extend(export.result.map(|ty| format!(", result: *mut {}", spellings(ty)[1])));
    let result = if export.result.is_some() { "result" } else { "std::ptr::null_mut::<()>()" };
    let call = format!("c::call(isolate, {:?}, [{arguments}], {result})", world[export.function].name);
    format!("(isolate: *const c::Instance{parameters}) -> c::Status {{ {call} }}")
}

impl Library {
    /// The names that it exports.
    fn symbols(&self, world: &World) -> Vec<String> {
        let names = OWN_FUNCTIONS.iter().map(|own| own.0).chain(world.exports.iter().map(|export| &*export.name));
        names.map(|name| format!("{}_{name}", self.name)).collect()
    }

    pub(super) fn product(&self, world: &World) -> Product {
        if self.is_static { Product::StaticLibrary { symbols: self.symbols(world) } } else { Product::SharedLibrary }
    }

    /// What stands in place of an executable's `main`.
    pub(super) fn entry_points(&self, world: &World) -> String {
        let own = OWN_FUNCTIONS.iter().map(|own| own.1.to_owned());
        let codes = own.chain(world.exports.iter().map(|export| signature_and_body(world, export)));
        let mut out = String::from("use tine_runtime::engine::embedding as c;\n");
        for (index, (symbol, code)) in self.symbols(world).iter().zip(codes).enumerate() {
            writeln!(out, "#[unsafe(export_name = {symbol:?})]\nunsafe extern \"C\" fn export_{index}{code}").unwrap();
        }
        out
    }

    /// PHP's names stand only in comments, since they may be keywords or macros in C.
    pub(crate) fn header(&self, world: &World) -> String {
        let mut functions = String::new();
        for export in &world.exports {
            let function = &world[export.function].syntax;
            let note = |ty: CType| if ty == CType::NullableString { " or null" } else { "" };
            write!(functions, "\n/* {}() */\ntine_status {1}_{2}({1}_isolate *", function.name, self.name, export.name)
                .unwrap();
            for (&ty, parameter) in export.parameters.iter().zip(&function.parameters) {
                write!(functions, ", {} /* ${}{} */", spellings(ty)[0], parameter.name, note(ty)).unwrap();
            }
            functions.extend(export.result.map(|ty| format!(", {} * /* result{} */", spellings(ty)[0], note(ty))));
            functions += ");\n";
        }
        include_str!("library.h").replace("@NAME@", &self.name).replace("@FUNCTIONS@", &functions)
    }
}
