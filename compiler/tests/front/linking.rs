use tine_compiler::syntax::Visibility;
use tine_compiler::world::{ClassId, World};

use crate::{class, load};

#[test]
fn fatal_errors_are_those_of_php() {
    let mut faults = Vec::new();
    for case in include_str!("fatal_errors.txt").split("\n\n").skip(1) {
        let (code, expected) = case.trim_end().split_once('\n').unwrap();
        let found = load(code).map_or_else(|report| report.diagnostics[0].message.clone(), |_| "ok".into());
        if found.split(" (previously declared").next() != Some(expected) {
            faults.push(format!("{code}\n   PHP: {expected}\n  Tine: {found}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn an_error_shows_both_declarations() {
    let report = load("class A {\n  final function f() {}\n}\nclass B extends A {\n  function f() {}\n}")
        .unwrap_err()
        .to_string();
    for part in ["main.php:5:3", "final function f() {}", "declared here"] {
        assert!(report.contains(part), "{report}");
    }
}

fn slots(world: &World, class: ClassId) -> Vec<String> {
    world[class].slots.iter().map(|&id| format!("{}::{}", world[world[id].class].name, world[id].name)).collect()
}

#[test]
fn slots_are_in_the_order_of_var_dump() {
    let world = load(
        "trait T { public $t; }
         class A { private $hidden; protected $shared; static $count; public $computed { get => 1; } }
         class B extends A { use T; public $hidden; function __construct(public $promoted) {} public $shared; }",
    )
    .unwrap();
    let (a, b) = (class(&world, "A"), class(&world, "b"));
    assert_eq!(slots(&world, b), ["A::hidden", "B::shared", "B::hidden", "B::promoted", "B::t"]);
    assert_eq!(world[a].property("count"), world[b].property("count"));
    assert_eq!(world.property_seen_from(b, "hidden", Some(a)), world[a].property("hidden"));
    assert_eq!(world.property_seen_from(b, "hidden", None), world[b].property("hidden"));
}

#[test]
fn each_user_of_a_trait_has_its_own_methods() {
    let world = load(
        "trait T { function f() {} function __toString() {} }
         class A { use T { f as private g; } }
         abstract class B { use T; }
         class C extends B {}",
    )
    .unwrap();
    let [t, a, b, c] = ["T", "A", "B", "C"].map(|name| class(&world, name));
    assert_ne!(world[a].method("f"), world[b].method("f"));
    assert_eq!(world[b].method("f"), world[c].method("F"));
    let alias = &world[world[a].method("g").unwrap()];
    assert_eq!((alias.class, alias.from_trait, alias.modifiers.visibility), (Some(a), Some(t), Visibility::Private));
    let stringable = world.concrete_descendants(class(&world, "Stringable"));
    assert_eq!([t, a, b, c].map(|class| stringable.contains(&class)), [false, true, false, true]);
}

#[test]
fn enums_get_their_members() {
    let world = load("enum Suit: string { case Hearts = 'H'; } enum Plain { case One; }").unwrap();
    let (suit, plain) = (class(&world, "Suit"), class(&world, "Plain"));
    assert_eq!(slots(&world, suit), ["Suit::name", "Suit::value"]);
    assert_eq!(world[suit].methods.keys().map(|name| &**name).collect::<Vec<_>>(), ["cases", "from", "tryfrom"]);
    assert!(
        world.is_subclass(suit, class(&world, "BackedEnum")) && !world.is_subclass(plain, class(&world, "BackedEnum"))
    );
    assert!(world.is_subclass(plain, class(&world, "UnitEnum")));
}

#[test]
fn a_missing_or_circular_parent_fails_only_that_class() {
    let world =
        load("function f() { class A extends Gone {} class B extends A {} class C extends D {} class D extends C {} }")
            .unwrap();
    let missing = |name| world[class(&world, name)].error.as_ref().and_then(|error| error.missing.as_deref());
    assert_eq!(["A", "B", "C"].map(missing), [Some("Gone"), Some("Gone"), Some("C")]);
    assert!(world.warnings.is_empty());
}

#[test]
fn only_the_declaration_for_our_version_is_linked() {
    let world = load(
        r"if (\PHP_VERSION_ID < 80000) { class A { public $old; } } else { class A { public $new; } } class B extends A {}",
    );
    let world = world.unwrap();
    assert_eq!(slots(&world, class(&world, "B")), ["A::new"]);
}

#[test]
fn a_literal_alias_can_be_extended() {
    let world = load("class A { public $x; } class_alias(A::class, 'Old'); class B extends OLD {}").unwrap();
    assert_eq!(slots(&world, class(&world, "B")), ["A::x"]);
}

#[test]
fn a_guarded_redeclaration_is_no_error() {
    assert!(load("if (class_exists('Exception')) return; class Exception {}").unwrap().warnings.is_empty());
}

#[test]
fn inheritance_is_limited_in_whichever_order_it_is_declared() {
    let is_refused = |depth: usize, parents_first: bool| {
        let mut classes: Vec<_> =
            (0..depth).map(|level| format!("class A{} extends A{level} {{}}", level + 1)).collect();
        if !parents_first {
            classes.reverse();
        }
        let code = format!("class A0 {{}} {}", classes.concat());
        let outcome = tine_compiler::with_deep_stack(|| load(&code).map(drop).map_err(|report| report.to_string()));
        outcome.unwrap().is_err_and(|report| report.contains("inheritance is more than 1000 deep"))
    };
    assert_eq!([is_refused(1000, true), is_refused(1001, true)], [false, true]);
    assert_eq!([is_refused(1000, false), is_refused(1001, false)], [false, true]);
}
