//! Writes the tables of functions and constants.

#[path = "../../runtime/build/declarations.rs"]
mod declarations;
#[path = "../../runtime/build/extensions.rs"]
mod extensions;
mod types;

use std::path::Path;

use declarations::{Declarations, Form, Function, Parameter};

fn main() {
    let all = Declarations::read(Path::new(".."), ["runtime"].iter().chain(extensions::EXTENSIONS).copied());
    let mut table = format!("use crate::*;\n{}pub static FUNCTIONS: &[Function] = &[\n", all.constant_items());
    for function in &all.functions {
        let specials = all.specials.iter().filter(|special| special.name == function.name);
        table += &row(&all, function, &specials.map(|special| row(&all, special, "")).collect::<String>());
    }
    table += "];\npub static CONSTANTS: &[Constant] = &[\n";
    for constant in &all.constants {
        table += &format!("Constant {{ name: {0:?}, value: Literal::{1}({0}) }},\n", constant.name, constant.kind);
    }
    let out = std::env::var_os("OUT_DIR").expect("run by cargo");
    std::fs::write(Path::new(&out).join("table.rs"), table + "];\n").expect("a writable OUT_DIR");
}

fn row(all: &Declarations, function: &Function, specials: &str) -> String {
    let Function { name, signature, path, takes_context, takes_scope, fallible, .. } = function;
    let parameters: String = function.parameters.iter().map(|one| parameter(all, function, one)).collect();
    let returns = types::expression(function.lines("returns").next().unwrap_or(&function.return_hint), function);
    let library = format!("tine_{}", function.library.replace('-', "_"));
    let (mut effects, mut flags) = ("None", String::from("0"));
    for word in function.words("effects") {
        match word {
            "none" => {}
            "objects" => effects = "Objects",
            "user" => effects = "User",
            flag => flags = format!("{flags} | Function::{}", flag.to_uppercase()),
        }
    }
    if function.lines("prefers-ref").next().is_some() {
        flags += " | Function::PREFERS_REF";
    }
    if function.parameters.iter().any(|parameter| parameter.form.kind == "Callable") {
        effects = "User";
    }
    format!(
        "Function {{ name: {name:?}, signature: {signature:?}, path: {path:?}, library: {library:?}, \
         descriptor: \"{library}::builtins::{}\", \
         parameters: &[{parameters}], returns: {returns}, result: {}, takes_context: {takes_context}, \
         takes_scope: {takes_scope}, fallible: {fallible}, effects: Effects::{effects}, flags: {}, uses: &{:?}, \
         specials: &[{specials}] }},\n",
        function.descriptor(),
        form(function.result),
        flags.trim_start_matches("0 | "),
        function.words("uses").collect::<Vec<_>>(),
    )
}

fn parameter(all: &Declarations, function: &Function, parameter: &Parameter) -> String {
    let Parameter { name, hint, by_ref, variadic, .. } = parameter;
    let default = match all.literal(parameter) {
        None => "None".into(),
        Some((kind, value)) if value.is_empty() => format!("Some(Literal::{kind})"),
        Some((kind, value)) => format!("Some(Literal::{kind}({value}))"),
    };
    let declared = function.lines("after").find_map(|line| line.strip_prefix(&format!("${name} ")));
    let after = declared.unwrap_or(if parameter.form.kind == "Arr" { "array" } else { "mixed" });
    let after = if *by_ref { format!("Some({})", types::expression(after, function)) } else { "None".into() };
    let passes = function.lines("passes").filter_map(|line| line.strip_prefix(&format!("${name} ")));
    let passes: String =
        passes.flat_map(str::split_whitespace).map(|it| types::expression(it, function) + ", ").collect();
    format!(
        "Parameter {{ name: {name:?}, hint: {hint:?}, accepts: {}, default: {default}, by_ref: {by_ref}, \
         variadic: {variadic}, form: {}, after: {after}, passes: &[{passes}] }}, ",
        types::expression(&parameter.accepts, function),
        form(parameter.form),
    )
}

fn form(Form { kind, mode, optional }: Form) -> String {
    format!("Form {{ kind: Kind::{kind}, mode: Mode::{mode}, optional: {optional} }}")
}
