use std::time::Duration;
use std::{fs, thread};

use tine_compiler::inputs::Inputs;
use tine_compiler::world::{Declared, Origin, World};

use crate::{Folder, class, load};

fn loaded(world: &World) -> Vec<&str> {
    let own = world.files().filter(|(id, file)| file.origin == Origin::Program && !world.startup_files.contains(id));
    let mut names: Vec<_> = own.map(|(_, file)| file.path.file_stem().unwrap().to_str().unwrap()).collect();
    names.sort_unstable();
    names
}

fn declared(world: &World, name: &str) -> Declared {
    match (world.functions_named(name), world.global_constants_named(name)) {
        (&[function], _) => world[function].declared,
        (_, &[constant]) => world[constant].declared,
        _ => world[class(world, name)].declared,
    }
}

#[test]
fn what_is_declared_before_anything_can_tell_is_always_declared() {
    let folder = Folder::new(&[
        (
            "main.php",
            "require __DIR__ . '/early.php'; echo TOO_SOON; const TOO_SOON = 1; define('LIMIT', SIZE * 2);
             interface I {} class First implements I {}
             run();
             class Second implements I {} class Hoisted {} const SLOW = 1;
             require dirname(__FILE__) . '/late.php';
             function run() { function inner() {} }",
        ),
        ("early.php", "const SIZE = 8; function early() {}"),
        ("late.php", "function late() {} class Plain {} class Shaped implements I {}"),
    ]);
    let world = folder.load().unwrap();
    for name in ["SIZE", "LIMIT", "early", "run", "I", "First", "Hoisted"] {
        assert_eq!(declared(&world, name), Declared::Always, "{name}");
    }
    for name in ["TOO_SOON", "Second", "SLOW", "inner", "Shaped"] {
        assert_eq!(declared(&world, name), Declared::ByStatement, "{name}");
    }
    assert_eq!(["late", "Plain"].map(|name| declared(&world, name)), [Declared::WithFile; 2]);
    assert_eq!(world[world[class(&world, "Plain")].file()].hoisted_classes, [class(&world, "Plain")]);
}

#[test]
fn a_polyfill_does_not_hide_what_is_built_in() {
    let world = load("if (!interface_exists('Stringable')) { interface Stringable {} }").unwrap();
    assert_eq!(world[world[class(&world, "Stringable")].file()].origin, Origin::Prelude);
}

const LIBRARY: [(&str, &str); 5] = [
    ("lib/App/User.php", "namespace App; class User extends Model {}"),
    ("lib/App/Model.php", "namespace App; class Model {}"),
    ("lib/App/Noisy.php", "namespace App; echo 'loaded'; class Noisy {}"),
    ("lib/App/Broken.php", "class {"),
    ("lib/App/Unused.php", "namespace App; class Unused {}"),
];

fn with_library(main: &str) -> World {
    Folder::new(&[&[("main.php", main)], &LIBRARY[..]].concat()).including("lib").load().unwrap()
}

#[test]
fn mentioned_classes_are_found_by_psr4() {
    let world = with_library(r"new App\User;");
    assert_eq!(loaded(&world), ["Model", "User", "main"]);
    assert_eq!(declared(&world, r"App\User"), Declared::Always);
    assert!(world.startup_files.is_empty());
}

#[test]
fn a_class_file_that_does_more_needs_an_autoloader() {
    let world = with_library(r"class_exists(App\Noisy::class);");
    assert_eq!(declared(&world, r"App\Noisy"), Declared::WithFile);
    assert_eq!(world.startup_files.len(), 1);
    assert!(world[world[class(&world, r"App\Noisy")].file()].is_included);
}

#[test]
fn a_computed_class_name_loads_all_and_keeps_quiet_about_broken_files() {
    let world = with_library("new $argv[1];");
    assert_eq!(loaded(&world), ["Broken", "Model", "Noisy", "Unused", "User", "main"]);
    assert_eq!(world.files().filter(|(_, file)| file.error.is_some()).count(), 1);
    assert!(world.warnings.is_empty());
}

#[test]
fn a_broken_file_is_an_error_only_if_it_is_sure_to_run() {
    let load = |main| Folder::new(&[("main.php", main), ("broken.php", "\necho 1 +;")]).load();
    assert!(load("require 'broken.php';").unwrap_err().to_string().contains("broken.php:2:9"));
    assert_eq!(load("if ($argc > 1) require 'broken.php';").unwrap().warnings.len(), 1);
}

#[test]
fn a_computed_include_loads_the_files_that_it_may_mean() {
    let files = |main| {
        let folder = Folder::new(&[("main.php", main), ("views/a.php", ""), ("views/b.tpl", ""), ("other/c.php", "")]);
        loaded(&folder.load().unwrap()).join(" ")
    };
    assert_eq!(files("include __DIR__ . \"/views/$name.tpl\";"), "b main");
    assert_eq!(files("const ROOT = __DIR__; $file = ROOT . '/views/' . $name; include $file;"), "a main");
    assert_eq!(files("include $argv[1];"), "a c main");
}

#[test]
fn composers_dumped_maps_replace_its_autoloader() {
    let map =
        |entries| format!("$vendorDir = dirname(__DIR__); $baseDir = dirname($vendorDir); return array({entries});");
    let folder = Folder::new(&[
        ("main.php", r"require __DIR__ . '/vendor/autoload.php'; new App\User; new Legacy; new Twig_Node; helper();"),
        ("vendor/autoload.php", "require __DIR__ . '/composer/autoload_real.php';"),
        ("vendor/composer/autoload_real.php", ""),
        ("vendor/composer/autoload_psr4.php", &map(r"'App\\' => array($baseDir . '/none', $baseDir . '/src')")),
        ("vendor/composer/autoload_namespaces.php", &map("'Twig_' => array($vendorDir . '/twig')")),
        ("vendor/composer/autoload_classmap.php", &map("'Legacy' => $vendorDir . '/old.php'")),
        ("vendor/composer/autoload_files.php", &map("'1f' => $vendorDir . '/helpers.php'")),
        ("src/User.php", "namespace App; class User {}"),
        ("vendor/twig/Twig/Node.php", "class Twig_Node {}"),
        ("vendor/old.php", "class Legacy {}"),
        ("vendor/helpers.php", "function helper() {}"),
    ]);
    let world = folder.load().unwrap();
    assert_eq!(loaded(&world), ["Node", "User", "autoload", "helpers", "main", "old"]);
    assert_eq!(
        [r"App\User", "Legacy", "Twig_Node", "helper"].map(|name| declared(&world, name)),
        [Declared::Always; 4]
    );
}

#[test]
fn composer_json_serves_without_a_dump() {
    let mut folder = Folder::new(&[
        ("main.php", r"new App\User; new Legacy; helper();"),
        ("composer.json", r#"{"autoload": {"psr-4": {"App\\": "src/"}, "classmap": ["old"]}}"#),
        ("vendor/a/b/composer.json", r#"{"autoload": {"files": ["helpers.php"]}}"#),
        ("src/User.php", "namespace App; class User {}"),
        ("old/things.php", "class Legacy {}"),
        ("vendor/a/b/helpers.php", "function helper() {}"),
    ]);
    folder.project.composer_root = Some(folder.path().to_owned());
    let world = folder.load().unwrap();
    assert_eq!([r"App\User", "Legacy", "helper"].map(|name| declared(&world, name)), [Declared::Always; 3]);
    assert_eq!(world.startup_files.len(), 1);
}

#[test]
fn schema_classes_are_loaded_by_name() {
    let load = |schema| {
        let mut folder = Folder::new(&[("main.php", r"new VK\TL\demo\Functions\demo_echo('x');"), ("demo.tl", schema)]);
        folder.project.schemas.push(folder.path().join("demo.tl"));
        folder.load()
    };
    let world = load("---functions---\n@read demo.echo data:string = String;\n@read demo.other = String;").unwrap();
    assert!(world.is_subclass(class(&world, r"VK\TL\demo\Functions\demo_echo"), class(&world, r"VK\TL\RpcFunction")));
    assert!(world.classes_named(r"VK\TL\demo\Functions\demo_other").is_empty());
    assert!(load("point x:itn = Point;").unwrap_err().to_string().contains("demo.tl:1:9"));
}

#[test]
fn whole_program_facts() {
    let facts = load("function f() { global $a; $GLOBALS['b'] = 1; }").unwrap().facts;
    assert!(facts.global_names.contains("a") && facts.global_names.contains("b") && facts.uses_globals_array);
    assert!(!facts.has_dynamic_globals && !facts.may_rebind_closures && !facts.has_dynamic_define);
    let facts = load("$GLOBALS[$name] = 1; $f->bindTo($o); define($name, 1);").unwrap().facts;
    assert!(facts.has_dynamic_globals && facts.may_rebind_closures && facts.has_dynamic_define);
}

#[test]
fn any_change_that_matters_is_seen_in_the_inputs() {
    let changes = [("main.php", false), ("lib/Missing.php", false), ("views/new.php", false), ("notes.txt", true)];
    for (changed, is_harmless) in changes {
        let main = "new Missing; include __DIR__ . '/views/' . $name;";
        let folder = Folder::new(&[("main.php", main), ("views/a.php", ""), ("lib/A.php", "")]).including("lib");
        let record = loop {
            match folder.load().unwrap().inputs.record() {
                Some(record) => break record,
                None => thread::sleep(Duration::from_millis(20)),
            }
        };
        assert!(Inputs::are_unchanged(&record));
        fs::write(folder.path().join(changed), format!("<?php {}", main.replace("name", "nume"))).unwrap();
        assert_eq!(Inputs::are_unchanged(&record), is_harmless, "{changed}");
    }
}

#[test]
fn a_programs_own_function_replaces_an_addition_of_kphp() {
    let world =
        Folder::new(&[("main.php", "run(); require 'late.php';"), ("late.php", "function wait() {}")]).load().unwrap();
    assert_eq!(declared(&world, "wait"), Declared::Always);
}
