//! Makes a large schema that both Tine and `tl2gen` accept.

use std::collections::HashMap;

/// Telegram's API as `tl2gen` accepts it without warnings: each copy in a namespace of its own, with implicit tags,
/// annotations, VK's primitives and no `!X`.
pub fn in_vk_dialect(telegram: &str, copies: usize) -> String {
    let mut text = "int ? = Int;\nlong ? = Long;\ndouble ? = Double;\nstring ? = String;\ntrue = True;\n\
        boolFalse = Bool;\nboolTrue = Bool;\nvector {t:Type} # [t] = Vector t;\n"
        .to_owned();
    let body = &telegram[telegram.find("error#").expect("the first constructor after the base types")..];
    let mut constructors: HashMap<&str, usize> = HashMap::new();
    for section in body.split("---types---").filter_map(|section| section.split("---functions---").next()) {
        for (_, result) in section.lines().filter_map(|line| line.trim_end_matches(';').split_once(" = ")) {
            *constructors.entry(result).or_default() += 1;
        }
    }
    for copy in 0..copies {
        let name = |name: &str| match name {
            "bytes" | "int256" => "string".to_owned(),
            "" | "#" | "int" | "long" | "double" | "string" | "true" | "Bool" | "Vector" | "vector" => name.to_owned(),
            _ if name.rsplit('.').next().is_some_and(|last| last.starts_with(char::is_uppercase)) => {
                format!("api{copy}.T{}", name.replace('.', "_"))
            }
            _ => format!("api{copy}.t{}", name.replace('.', "_")),
        };
        let ty = |ty: &str| match ty.trim_end_matches('>').split_once('<') {
            Some((container, element)) => format!("{container}<{}>", name(element)),
            None => name(ty),
        };
        let mut annotation = "";
        text += "---types---\n";
        for line in body.lines().filter(|line| !line.contains('!') && !line.starts_with("//")) {
            let Some((left, result)) = line.trim_end_matches(';').split_once(" = ") else {
                annotation = if line.is_empty() {
                    annotation
                } else if line.contains("functions") {
                    "@any "
                } else {
                    ""
                };
                text.extend([line, "\n"]);
                continue;
            };
            let mut words = left.split(' ');
            let combinator = words.next().and_then(|word| word.split('#').next()).unwrap_or_default();
            // A type's only constructor is named like the type, and no constructor of a union is.
            let constructor = match annotation {
                "" if constructors[result] == 1 => name(result).replacen(".T", ".t", 1),
                "" => name(combinator) + "Variant",
                _ => name(combinator) + "Call",
            };
            text.extend([annotation, &constructor]);
            for field in words {
                let (head, field_type) = field.split_at(field.rfind([':', '?']).map_or(0, |at| at + 1));
                // For tl2gen a field hides the type of its name.
                let head = if head.starts_with("long:") { &head[1..] } else { head };
                let field_type = if head.ends_with('?') && field_type == "Bool" { "true" } else { field_type };
                text.extend([" ", head, &ty(field_type)]);
            }
            text.extend([" = ", &ty(result), ";\n"]);
        }
    }
    text
}
