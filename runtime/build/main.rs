//! Writes each built-in's descriptor and dynamic entry, and the lookups by name.

mod declarations;

use std::path::Path;

use declarations::{Declarations, Function, Parameter};

fn main() {
    println!("cargo::rustc-check-cfg=cfg(tine_malloc, fuzzing)");
    let all = Declarations::read(Path::new(""), ["."]);
    let mut writer = Writer { all: &all, defaults: Vec::new() };
    let mut code = all.constant_items();
    code.extend(all.functions.iter().map(|function| writer.descriptor(function) + &entry(function)));
    for (index, value) in writer.defaults.iter().enumerate() {
        code += &format!("fn default_{index}(_: &Context) -> Result<Value> {{ Ok({value}) }}\n");
    }
    let public = all.functions.iter().filter(|function| !function.name.starts_with("__tine_"));
    let list: String = public.map(|function| format!("&{}, ", function.descriptor())).collect();
    code += &format!("/// Sorted by name.\npub static FUNCTIONS: &[&Function] = &[{list}];\n");
    code += "pub static CONSTANTS: &[(&str, Constant)] = &[\n";
    for constant in &all.constants {
        let called = all.functions.iter().find(|function| format!("{:?}", function.name) == constant.value);
        let value =
            called.filter(|_| constant.kind == "Call").map_or(constant.name.clone(), |f| format!("crate::{}", f.path));
        code += &format!("({:?}, Constant::{}({value})),\n", constant.name, constant.kind);
    }
    let out = std::env::var_os("OUT_DIR").expect("run by cargo");
    std::fs::write(Path::new(&out).join("builtins.rs"), code + "];\n").expect("a writable OUT_DIR");
}

struct Writer<'a> {
    all: &'a Declarations,
    /// The distinct default values, each of which gets one initialiser.
    defaults: Vec<String>,
}

impl Writer<'_> {
    fn descriptor(&mut self, function: &Function) -> String {
        let parameters: String =
            function.parameters.iter().map(|parameter| self.parameter(function, parameter)).collect();
        let (descriptor, name, returns) =
            (function.descriptor(), &function.name, hint(&function.return_hint, &function.return_hint));
        format!(
            "pub static {descriptor}: Function = builtin({name:?}, &[{parameters}], {returns}, enter_{descriptor});\n"
        )
    }

    fn parameter(&mut self, function: &Function, parameter: &Parameter) -> String {
        let flags = [
            (parameter.by_ref, "BY_REF"),
            (parameter.by_ref && function.lines("prefers-ref").count() > 0, "PREFERS_REF"),
            (parameter.variadic, "VARIADIC"),
            (parameter.default.is_some(), "OPTIONAL"),
        ];
        let flags: String =
            flags.iter().filter(|flag| flag.0).map(|flag| format!(" | Parameter::{}", flag.1)).collect();
        let value = self.all.literal(parameter).and_then(|(kind, value)| match kind {
            "Unknown" => None,
            "Null" => Some("Value::NULL".into()),
            "EmptyArray" => Some("Arr::new().into()".into()),
            "Int" => Some(format!("Value::int({value})")),
            _ => Some(format!("Value::from({value})")),
        });
        let default = value.map_or("None".into(), |value| {
            if !self.defaults.contains(&value) {
                self.defaults.push(value.clone());
            }
            format!("Some(default_{})", self.defaults.iter().take_while(|known| **known != value).count())
        });
        format!(
            "Parameter {{ name: {:?}, flags: 0{flags}, hint: {}, default: {default} }}, ",
            parameter.name,
            hint(&parameter.hint, &parameter.accepts)
        )
    }
}

fn hint(text: &str, accepts: &str) -> String {
    if text.is_empty() {
        return "Hint::NONE".into();
    }
    let (mut mask, mut classes) =
        (String::from(if accepts.starts_with('?') { "Hint::NULL" } else { "0" }), String::new());
    for member in accepts.trim_start_matches('?').split('|') {
        match member {
            "null" | "bool" | "false" | "true" | "int" | "float" | "string" | "array" | "object" | "mixed"
            | "callable" | "iterable" | "void" | "never" => mask += &format!(" | Hint::{}", member.to_uppercase()),
            class => classes += &format!("ClassRef::Named({class:?}), "),
        }
    }
    format!("Hint {{ classes: &[{classes}], ..Hint::new({mask}, {text:?}) }}")
}

/// `prepare` leaves each argument of its parameter's type, so the entry only unpacks them.
fn entry(function: &Function) -> String {
    let descriptor = function.descriptor();
    // Callbacks are resolved first: nothing may throw between taking an argument and storing it back.
    let [mut names, mut resolved, mut before, mut after]: [String; 4] = Default::default();
    let mut arguments = String::from(if function.takes_context { "cx, " } else { "" });
    if function.takes_scope {
        arguments += "cx.calling_scope(), ";
    }
    for (index, parameter) in function.parameters.iter().enumerate() {
        let (name, form) = (format!("a{index}"), parameter.form);
        names += &format!("{name}, ");
        let present = if form.kind == "Value" { format!("!{name}.is_undef()") } else { format!("{name}.is_set()") };
        let wrap = |code: String| {
            if form.optional { format!("if {present} {{ Some({code}) }} else {{ None }}") } else { code }
        };
        let lower = form.kind.to_lowercase();
        arguments += &match (form.kind, form.mode) {
            ("Callable", _) => {
                let callable =
                    format!("Callable::from_argument(cx, {name}, &{descriptor}, {index}, cx.calling_scope())?");
                resolved += &format!("let {name} = {}; ", wrap(callable));
                if form.optional { format!("{name}.as_ref()") } else { format!("&{name}") }
            }
            (_, "Mutable") => {
                before += &format!("let mut taken{index} = ByReference::take({name}); ");
                after += &format!("taken{index}.store(cx, {name})?; ");
                wrap(format!("taken{index}.{lower}()"))
            }
            ("Values", _) => format!("{name}.arr_unchecked().list_slots()"),
            ("Ref", _) => wrap(format!("{name}.make_reference()")),
            ("Value", "Owned") => wrap(format!("{name}.take()")),
            ("Value", _) => wrap(format!("&*{name}")),
            ("Str" | "Arr" | "Obj", "Owned") => wrap(format!("{name}.take().into_{lower}_unchecked()")),
            _ => wrap(format!("{name}.{lower}_unchecked()")),
        };
        arguments += ", ";
    }
    let keeps_names = function.parameters.last().is_some_and(|last| last.form.kind == "Arr");
    format!(
        "fn enter_{descriptor}(cx: &Context, caller: At, _: &Value, arguments: &mut [Value]) -> Result<Value> {{ \
         let [{names}] = prepare(cx, caller, &{descriptor}, {keeps_names}, arguments)?; \
         unsafe {{ {resolved}{before}let result = crate::{}({arguments}); {after}Ok(Value::from(result{})) }} }}\n",
        function.path,
        if function.fallible { "?" } else { "" },
    )
}
