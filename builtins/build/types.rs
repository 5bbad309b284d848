//! Turns a written type into a Rust expression of `tine_builtins::Type`.

use crate::declarations::Function;

pub fn expression(text: &str, function: &Function) -> String {
    let text = text.trim();
    let inner = |text: &str| expression(text, function);
    let union = |members: &[&str]| {
        format!("Type::Union(&[{}])", members.iter().map(|member| inner(member)).collect::<Vec<_>>().join(", "))
    };
    let index = |name: &str| {
        let index = function.parameters.iter().position(|parameter| Some(&*parameter.name) == name.strip_prefix('$'));
        index.unwrap_or_else(|| panic!("{} has no parameter {name}", function.name))
    };
    let members = split(text, '|');
    if members.len() > 1 {
        return union(&members);
    }
    if let Some(other) = text.strip_prefix('?') {
        return union(&["null", other]);
    }
    if let Some((head, arguments)) = text.split_once(['<', '(']) {
        let bound = |text: &str| text.trim().replace("min", "i64::MIN").replace("max", "i64::MAX");
        return match (head, &split(&arguments[..arguments.len() - 1], ',')[..]) {
            ("int", [low, high]) => format!("Type::Int({}, {})", bound(low), bound(high)),
            ("array", [key, value]) => format!("Type::Array(&{}, &{})", inner(key), inner(value)),
            ("list", [value]) => inner(&format!("array<index, {value}>")),
            ("key", [array]) => format!("Type::Key(&{})", inner(array)),
            ("elem", [array]) => format!("Type::Element(&{})", inner(array)),
            ("result", [callback]) => format!("Type::Result({})", index(callback)),
            _ => panic!("cannot read the type `{text}` of {}", function.name),
        };
    }
    match text {
        "" => inner("mixed"),
        "void" => inner("null"),
        "int" => inner("int<min,max>"),
        "size" => inner("int<0,4294967295>"),
        "index" => inner("int<0,1073741824>"),
        "array" => inner("array<int|string,mixed>"),
        "iterable" => inner("array|Traversable"),
        "mixed" | "never" | "null" | "bool" | "false" | "true" | "float" | "string" | "object" | "resource"
        | "callable" => {
            format!("Type::{}{}", text[..1].to_uppercase(), &text[1..])
        }
        _ if text.starts_with('$') => format!("Type::Parameter({})", index(text)),
        class => format!("Type::Class({class:?})"),
    }
}

/// Splits outside brackets.
fn split(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |character: char| {
        depth += i32::from(matches!(character, '<' | '(')) - i32::from(matches!(character, '>' | ')'));
        depth == 0 && character == separator
    };
    text.split(is_separator).collect()
}
