//! The declarations in generated PHP. `examples/php_suite.rs` runs the serialisers.

use std::collections::BTreeSet;

use tine_tl_codegen::Schema;
use tine_tl_codegen::php::Classes;
use tine_tl_conformance::Set;
use tine_tl_conformance::vectors::shared;

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

/// The rows of `shop.php-classes.tsv`, read from one file's source.
fn rows(source: &str) -> Vec<String> {
    let namespace = between(source, "\nnamespace ", ";").unwrap();
    let mut rows = Vec::new();
    for declaration in source.split("\n}") {
        let heads = declaration.lines().map(|line| line.split(' ').collect::<Vec<_>>());
        let Some(head) = heads.into_iter().find(|words| ["class", "interface"].contains(&words[0])) else { continue };
        let class = format!("{namespace}\\{}\t{}\t{}", head[1], head[0], head.get(3).unwrap_or(&"-"));
        let parameters = between(declaration, "__construct(", ") {").unwrap_or_default();
        let count = rows.len();
        for property in declaration.split("@var ").skip(1) {
            let (name, default) = between(property, "public $", ";").unwrap().split_once(" = ").unwrap();
            let doc_type = property.split_whitespace().next().unwrap();
            let is_taken = if parameters.contains(&format!("${name} = {default}")) { "yes" } else { "no" };
            let prefix = format!("BIT_{}_", name.to_uppercase());
            let bit = (0..32).find(|bit| declaration.contains(&format!("const {prefix}{bit} = 1 << {bit};")));
            let constant = bit.map_or("-".to_owned(), |bit| format!("{prefix}{bit}"));
            rows.push(format!("{class}\t{name}\t{doc_type}\t{default}\t{is_taken}\t{constant}"));
        }
        if rows.len() == count {
            rows.push(class + &"\t-".repeat(5));
        }
    }
    rows
}

#[test]
fn shop_has_the_classes_of_tl2php() {
    let Some(path) = shared("tl-corpus/tlo/shop.php-classes.tsv", "the comparison with tl2php") else { return };
    let schema = Set::named("shop").load();
    let classes = Classes::for_editors(&schema, &[]).unwrap();
    let mut ours: Vec<_> = classes.files().iter().flat_map(|file| rows(&classes.source(file))).collect();
    let text = std::fs::read_to_string(path).unwrap();
    let mut expected: Vec<_> = text.lines().skip(1).map(str::to_owned).collect();
    // The sort is stable, so the order of each class's fields counts.
    for rows in [&mut ours, &mut expected] {
        rows.sort_by_key(|row| row.split('\t').next().map(str::to_owned));
    }
    assert_eq!(ours, expected);
}

#[test]
fn the_compiler_gets_the_response_classes_from_any_schema() {
    let schema = Schema::parse("empty.tl", "point x:int y:int = Point;", None).unwrap();
    let classes = Classes::for_compiler(&schema);
    let types = ["rpcResponseOk", "rpcResponseHeader", "rpcResponseError", "rpcReqResultExtra"];
    let names = ["RpcFunction", "RpcFunctionReturnResult", "RpcResponse", "TineServer"].map(str::to_owned);
    for name in names.into_iter().chain(types.map(|name| format!("_common\\Types\\{name}"))) {
        let file = classes.find(&format!("\\vk\\tl\\{name}")).unwrap_or_else(|| panic!("no {name}"));
        assert!(!classes.source(file).contains("#ifndef"));
    }
}

#[test]
fn class_names_are_legal_and_differ_by_more_than_case() {
    let schema = Set::named("awkward").load();
    let classes = Classes::for_compiler(&schema);
    let names: Vec<_> = classes.files().iter().flat_map(|file| &file.class_names).collect();
    assert_eq!(names.iter().map(|name| name.to_lowercase()).collect::<BTreeSet<_>>().len(), names.len());
    for name in ["Types\\user", "Types\\User_", "Types\\list__int", "Functions\\new_", "Types\\table_arg2_item"] {
        assert!(names.contains(&&format!("VK\\TL\\_common\\{name}")), "{name} in {names:?}");
    }
}
