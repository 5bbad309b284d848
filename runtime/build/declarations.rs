//! Reads the `@php` declarations in the runtime's source; `src/library/mod.rs` describes them.
//!
//! The build scripts of `tine-runtime` and `tine-builtins` share this file, and each needs only part of it.
#![allow(dead_code)]

use std::fs;
use std::path::Path;

#[derive(Default)]
pub struct Declarations {
    /// Sorted by name, aliases included.
    pub functions: Vec<Function>,
    pub specials: Vec<Function>,
    /// Sorted by name.
    pub constants: Vec<Constant>,
}

#[derive(Clone, Default)]
pub struct Function {
    pub name: String,
    pub signature: String,
    pub path: String,
    /// The folder of its crate.
    pub library: String,
    pub parameters: Vec<Parameter>,
    pub return_hint: String,
    pub result: Form,
    pub takes_context: bool,
    pub takes_scope: bool,
    pub fallible: bool,
    /// The other `@tag text` lines.
    pub tags: Vec<(String, String)>,
}

#[derive(Clone)]
pub struct Parameter {
    pub name: String,
    pub hint: String,
    /// What the caller checks and coerces to: the hint, unless an `@accepts` line says otherwise.
    pub accepts: String,
    pub default: Option<String>,
    pub by_ref: bool,
    pub variadic: bool,
    pub form: Form,
}

/// As `tine_builtins::Form`, with variants by name.
#[derive(Clone, Copy, Default)]
pub struct Form {
    pub kind: &'static str,
    pub mode: &'static str,
    pub optional: bool,
}

pub struct Constant {
    pub name: String,
    /// A variant of `tine_builtins::Literal`.
    pub kind: &'static str,
    /// A Rust expression, which may name other constants.
    pub value: String,
}

impl Function {
    /// The words of all lines with this tag.
    pub fn words<'a>(&'a self, tag: &'a str) -> impl Iterator<Item = &'a str> {
        self.lines(tag).flat_map(|text| text.split([' ', ','])).filter(|word| !word.is_empty())
    }

    pub fn lines<'a>(&'a self, tag: &'a str) -> impl Iterator<Item = &'a str> {
        self.tags.iter().filter(move |(name, _)| name == tag).map(|(_, text)| text.as_str())
    }

    pub fn descriptor(&self) -> String {
        format!("PHP_{}", self.name.to_uppercase().replace('\\', "__"))
    }
}

impl Declarations {
    /// `libraries` are the folders of crates.
    pub fn read<'a>(root: &Path, libraries: impl IntoIterator<Item = &'a str>) -> Declarations {
        let mut all = Declarations::default();
        for library in libraries {
            let source = root.join(library).join("src");
            println!("cargo::rerun-if-changed={}", source.display());
            all.read_folder(&source, "");
            let added = all.functions.iter_mut().chain(&mut all.specials).filter(|it| it.library.is_empty());
            added.for_each(|function| function.library = library.into());
        }
        all.functions.sort_by(|a, b| a.name.cmp(&b.name));
        if let Some([twice, _]) = all.functions.array_windows().find(|[a, b]| a.name == b.name) {
            panic!("`{}` is declared twice", twice.name);
        }
        all.constants.sort_by(|a, b| a.name.cmp(&b.name));
        all
    }

    fn read_folder(&mut self, folder: &Path, module: &str) {
        let mut paths: Vec<_> =
            fs::read_dir(folder).expect("source").map(|entry| entry.expect("entry").path()).collect();
        paths.sort();
        for path in paths {
            let stem = path.file_stem().expect("a name").to_string_lossy();
            let inner = if stem == "mod" || stem == "lib" { module.to_owned() } else { format!("{module}{stem}::") };
            if path.is_dir() {
                self.read_folder(&path, &inner);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                self.read_file(&fs::read_to_string(&path).expect("readable source"), &inner);
            }
        }
    }

    fn read_file(&mut self, text: &str, module: &str) {
        let mut tags = Vec::new();
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            if let Some(tagged) = line.strip_prefix("/// @") {
                let (tag, text) = tagged.split_once(' ').unwrap_or((tagged, ""));
                tags.push((tag.to_owned(), text.trim().to_owned()));
            } else if line.ends_with("constants! {") && !line.starts_with([' ', '/']) {
                let block: String = lines.by_ref().take_while(|line| *line != "}").collect();
                for item in block.split(',').filter(|item| !item.trim().is_empty()) {
                    let (name, value) = item.split_once('=').expect("NAME = value");
                    self.constants.push(Constant { name: name.trim().into(), kind: "Int", value: value.trim().into() });
                }
            } else if !tags.is_empty() && !line.starts_with(['/', '#']) {
                let mut item = line.to_owned();
                while !item.ends_with(['{', '}', ';']) {
                    item += lines.next().expect("the rest of the item");
                }
                self.add_item(&item, module, std::mem::take(&mut tags));
            }
        }
    }

    fn add_item(&mut self, item: &str, module: &str, tags: Vec<(String, String)>) {
        const KNOWN: [&str; 11] = [
            "accepts",
            "passes",
            "prefers-ref",
            "php",
            "special",
            "php-const",
            "alias",
            "returns",
            "after",
            "effects",
            "uses",
        ];
        assert!(tags.iter().all(|(tag, _)| KNOWN.contains(&tag.as_str())), "unknown tag on {item}");
        let tag = |name: &str| tags.iter().find(|(tag, _)| tag == name).map(|(_, text)| text.as_str());
        let Some(signature) = tag("php").or(tag("special")) else {
            return self.constants.push(parse_constant(item).unwrap_or_else(|| panic!("not a constant: {item}")));
        };
        let mut function = parse_function(signature, item, module, &tags)
            .unwrap_or_else(|| panic!("cannot match `{signature}` with `{item}` in {module}"));
        function.tags = tags.clone();
        if let Some(name) = tag("php-const") {
            self.constants.push(Constant { name: name.into(), kind: "Call", value: format!("{:?}", function.name) });
        }
        if tag("special").is_some() {
            return self.specials.push(function);
        }
        self.functions.extend(function.words("alias").map(|name| Function { name: name.into(), ..function.clone() }));
        self.functions.push(function);
    }

    /// A module `values` with every literal constant, for the expressions that [`Self::literal`] gives.
    pub fn constant_items(&self) -> String {
        let mut items = String::from("#[allow(non_upper_case_globals, dead_code)]\nmod values {\n");
        for Constant { name, kind, value } in &self.constants {
            let rust_type = RUST_TYPES.iter().find(|(_, known)| known == kind).map_or("&str", |(name, _)| name);
            items += &format!("pub const {name}: {rust_type} = {value};\n");
        }
        items + "}\nuse values::*;\n"
    }

    /// A parameter's default, as a variant of `tine_builtins::Literal` and a Rust expression (empty if it has none).
    pub fn literal(&self, parameter: &Parameter) -> Option<(&'static str, String)> {
        let text = parameter.default.as_deref()?;
        let first_word = text.split([' ', '|']).next().unwrap_or_default();
        Some(match text {
            "null" => ("Null", String::new()),
            "[]" => ("EmptyArray", String::new()),
            "UNKNOWN" => ("Unknown", String::new()),
            "true" | "false" => ("Bool", text.into()),
            _ if text.starts_with('"') => {
                ("Str", text.replace("\\v", "\\x0b").replace("\\f", "\\x0c").replace("\\$", "$"))
            }
            _ if text.starts_with('\'') => ("Str", format!("{:?}", text[1..text.len() - 1].replace("\\\\", "\\"))),
            _ if text.parse::<i64>().is_ok() && parameter.form.kind != "Float" => {
                ("Int", if text.starts_with('0') { format!("0o{text}") } else { text.into() })
            }
            _ if text.parse::<f64>().is_ok() => ("Float", format!("{text}f64")),
            _ => match self.constants.iter().find(|constant| constant.name == first_word) {
                Some(constant) => (constant.kind, text.into()),
                None => panic!("unknown default `{text}` of ${}", parameter.name),
            },
        })
    }
}

const RUST_TYPES: [(&str, &str); 4] = [("i64", "Int"), ("f64", "Float"), ("bool", "Bool"), ("&str", "Str")];

fn parse_constant(item: &str) -> Option<Constant> {
    let (name, rest) = item.strip_prefix("pub const ")?.split_once(':')?;
    let (rust_type, value) = rest.strip_suffix(';')?.split_once('=')?;
    let kind = RUST_TYPES.iter().find(|(name, _)| *name == rust_type.trim())?.1;
    Some(Constant { name: name.into(), kind, value: value.trim().into() })
}

fn parse_function(signature: &str, item: &str, module: &str, tags: &[(String, String)]) -> Option<Function> {
    let (name, rest) = signature.split_once('(')?;
    let (php_parameters, return_hint) = rest.rsplit_once(')')?;
    let (rust_name, rest) = item.strip_prefix("pub fn ")?.split_once('(')?;
    let (rust_parameters, rest) = rest.split_once(')')?;
    let result = rest.split('{').next()?.trim().strip_prefix("-> ").unwrap_or("()");
    let fallible = generic_argument(result, "Result");

    let mut types: Vec<&str> =
        rust_parameters.split(',').filter_map(|one| Some(one.split_once(':')?.1.trim())).collect();
    let mut takes = |name: &str| types.first() == Some(&name) && !types.remove(0).is_empty();
    let (takes_context, takes_scope) = (takes("&Context"), takes("Scope"));
    let php_parameters = split_outside_quotes(php_parameters);
    if php_parameters.len() != types.len() {
        return None;
    }
    let parameters = php_parameters.into_iter().zip(types).map(|(php, rust)| parse_parameter(php, rust, tags));
    Some(Function {
        name: name.into(),
        signature: signature[name.len()..].into(),
        path: format!("{module}{rust_name}"),
        parameters: parameters.collect::<Option<_>>()?,
        return_hint: return_hint.trim_start_matches([':', ' ']).into(),
        result: parse_form(fallible.unwrap_or(result))?,
        takes_context,
        takes_scope,
        fallible: fallible.is_some(),
        ..Function::default()
    })
}

fn split_outside_quotes(list: &str) -> Vec<&str> {
    let (mut quote, mut escaped) = (None, false);
    let is_separator = |character: char| {
        match character {
            _ if escaped => escaped = false,
            '\\' if quote.is_some() => escaped = true,
            '"' | '\'' if quote.is_none() => quote = Some(character),
            _ if quote == Some(character) => quote = None,
            _ => return character == ',' && quote.is_none(),
        }
        false
    };
    list.split(is_separator).map(str::trim).filter(|item| !item.is_empty()).collect()
}

fn parse_parameter(php: &str, rust: &str, tags: &[(String, String)]) -> Option<Parameter> {
    let (before, after) = php.split_once('$')?;
    let (name, default) = after.split_once(" = ").map_or((after, None), |(name, default)| (name, Some(default.into())));
    let hint = before.trim_end_matches([' ', '&', '.']);
    let (by_ref, variadic, form) = (before.contains('&'), before.contains("..."), parse_form(rust)?);
    let mut overrides = tags.iter().filter(|(tag, _)| tag == "accepts");
    let accepts = overrides.find_map(|(_, text)| text.strip_prefix(&format!("${name} "))).unwrap_or(hint);
    let nullable = accepts.starts_with('?') || accepts.ends_with("|null");
    let expected_kind = match accepts.trim_start_matches('?') {
        _ if variadic => &["Values", "Arr"][..],
        "int" => &["Int", "Value"],
        "float" => &["Float", "Value"],
        "bool" | "true" => &["Bool", "Value"],
        "string" => &["Str", "Value"],
        "array" => &["Arr", "Value", "Ref"],
        "callable" => &["Callable", "Value"],
        _ if accepts.contains('|') || matches!(accepts, "" | "mixed" | "iterable") => &["Value", "Ref"],
        _ => &["Obj", "Value", "Callable"],
    };
    let consistent = expected_kind.contains(&form.kind)
        && by_ref == (form.mode == "Mutable" || form.kind == "Ref")
        && (variadic || matches!(form.kind, "Value" | "Ref") || form.optional == nullable);
    consistent.then(|| Parameter {
        name: name.into(),
        hint: hint.into(),
        accepts: accepts.into(),
        default,
        by_ref,
        variadic,
        form,
    })
}

fn generic_argument<'a>(rust: &'a str, generic: &str) -> Option<&'a str> {
    rust.strip_prefix(generic)?.strip_prefix('<')?.strip_suffix('>')
}

fn parse_form(rust: &str) -> Option<Form> {
    let inner = generic_argument(rust, "Option");
    let rust = inner.unwrap_or(rust);
    let (prefix, mode) = [("&mut ", "Mutable"), ("&", "Borrowed"), ("", "Owned")]
        .into_iter()
        .find(|(prefix, _)| rust.starts_with(prefix))?;
    let kind = match &rust[prefix.len()..] {
        "()" => "Unit",
        "bool" => "Bool",
        "i64" => "Int",
        "f64" => "Float",
        "[Value]" => "Values",
        other if other.starts_with("impl Callback<") => "Callable",
        other => ["Str", "Arr", "Obj", "Value", "Callable", "Ref"].into_iter().find(|kind| *kind == other)?,
    };
    Some(Form { kind, mode, optional: inner.is_some() })
}
