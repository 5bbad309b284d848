//! Calls of pure built-ins with edge arguments, from their declarations.

use tine_builtins::{FUNCTIONS, Function, Parameter};

use crate::grammar::Grower;
use crate::tree::Node;

/// The modules under the runtime's `library` whose functions touch nothing outside the program.
const PURE_MODULES: &[&str] = &[
    "arrays",
    "bases",
    "bcmath",
    "ctype",
    "dump",
    "filter",
    "ip",
    "json",
    "math",
    "multibyte",
    "pack",
    "pcre",
    "query",
    "rounding",
    "strings",
    "url",
    "variables",
];
const PURE_FUNCTIONS: &[&str] = &[
    "gzcompress",
    "gzdeflate",
    "gzencode",
    "parse_ini_string",
    "unserialize",
    "zlib_encode",
    "basename",
    "checkdate",
    "date_parse",
    "date_parse_from_format",
    "strtotime",
    "crc32",
    "dirname",
    "hash",
    "ini_parse_quantity",
    "hash_hmac",
    "md5",
    "pathinfo",
    "serialize",
    "sha1",
    "str_getcsv",
];

/// These keep state from one program of a batch to the next, or list what a build of PHP happens to have.
const LEFT_OUT: &[&str] = &[
    "filter_list",
    "bcscale",
    "json_last_error",
    "json_last_error_msg",
    "mb_detect_order",
    "mb_internal_encoding",
    "mb_list_encodings",
    "mb_substitute_character",
    "preg_last_error",
    "preg_last_error_msg",
    "strtok",
];

const ROWS: usize = 6;

fn is_pure(function: &Function) -> bool {
    let module = function.path.strip_prefix("library::").and_then(|path| path.split("::").next());
    let is_listed = module.is_some_and(|it| PURE_MODULES.contains(&it)) || PURE_FUNCTIONS.contains(&function.name);
    is_listed && !function.is_internal() && !LEFT_OUT.contains(&function.name)
}

pub fn pure_functions() -> impl Iterator<Item = &'static Function> {
    FUNCTIONS.iter().filter(|function| is_pure(function))
}

/// One call whose arguments have known types, and one in a loop over rows of them.
pub fn program(grower: &mut Grower) -> Node {
    let pure: Vec<&Function> = pure_functions().collect();
    let function = pure[grower.rng.usize(..pure.len())];
    let mut calls = Vec::new();
    for is_loop in [false, true] {
        let parameters = passed(grower, function);
        let names: Vec<String> = (0..parameters.len()).map(|index| format!("$a{index}")).collect();
        let mut arguments = || parameters.iter().map(|it| argument(grower, function, it)).collect::<Vec<_>>();
        let changed = names.iter().zip(&parameters).filter(|(_, parameter)| parameter.by_ref);
        // Walking a result here, and not in `show`, puts the declared type of its elements to use.
        let shown: String = (["$r".to_owned()].iter().chain(changed.map(|it| it.0)))
            .map(|name| format!("show(__LINE__, {name}); if (is_array({name})) foreach ({name} as $v) see($v); "))
            .collect();
        let (name, list) = (function.name, names.join(", "));
        let call = format!("try {{ $r = {name}({list}); {shown}}} catch (Throwable $e) {{ failed($e); }}");
        calls.push(if is_loop && !names.is_empty() {
            let rows = (0..ROWS).map(|_| Node::text(format!("[{}],", arguments().join(", ")))).collect();
            let end = format!("] as $n => [{list}]) {{ echo \"row $n\\n\"; {call} }}");
            Node::sequence(vec![Node::text("foreach ([\n"), Node::lines(rows), Node::text(end)])
        } else {
            let set: String =
                names.iter().zip(arguments()).map(|(name, value)| format!("{name} = {value}; ")).collect();
            Node::text(set + &call)
        });
    }
    Node::sequence(vec![Node::text("function main_N() {\n"), Node::lines(calls), Node::text("}")])
}

/// The parameter of each argument.
fn passed(grower: &mut Grower, function: &Function) -> Vec<&'static Parameter> {
    let (fixed, rest): (Vec<_>, Vec<_>) = function.parameters.iter().partition(|parameter| !parameter.variadic);
    // Without a time to start from, `strtotime` looks at the clock.
    let required = fixed.iter().filter(|it| it.default.is_none() || it.name == "baseTimestamp").count();
    let most = fixed.len() + 3 * rest.len();
    let count = grower.rng.usize(required..=most).max(grower.rng.usize(required..=most));
    fixed.into_iter().chain(rest.into_iter().cycle()).take(count).collect()
}

fn argument(grower: &mut Grower, function: &Function, parameter: &Parameter) -> String {
    let kinds: Vec<&str> = parameter.hint.split(['|', '?']).map(|it| if it.is_empty() { "null" } else { it }).collect();
    let kind = if parameter.hint.is_empty() { "mixed" } else { kinds[grower.rng.usize(..kinds.len())] };
    let family = function.name.split('_').next().map(|it| if it.starts_with("bc") { "bc" } else { it });
    let rules = [
        format!("{}(${})", function.name, parameter.name),
        format!("{}_({kind}${})", family.unwrap_or_default(), parameter.name),
        format!("{}_({kind})", family.unwrap_or_default()),
        format!("({kind}${})", parameter.name),
        format!("({kind})"),
    ];
    let is_wrong_type = grower.rng.u8(..16) == 0 && !grower.grammar.has(&rules[0]);
    let rule = rules.iter().find(|rule| grower.grammar.has(rule) && !is_wrong_type);
    grower.grow(rule.map_or(if is_wrong_type { "wrong-argument" } else { "(mixed)" }, String::as_str)).render()
}
