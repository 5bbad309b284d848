//! `tine explain`.

use crate::php_commands::Folder;

const PRICES: &str = "<?php
function price(array $row) {
    return $row['net'] * 2;
}
function same($value) {
    return $value;
}
$row = json_decode($argv[1], true);
$total = price($row);
echo $total, same(1), same('a');
";

#[test]
fn a_dynamic_type_is_traced_to_where_it_starts() {
    let outcome = Folder::new(&[("main.php", PRICES)]).tine("explain main.php PRICE");
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
    let expected =
        ["price at main.php:2", "$row: array", "main.php:9: `price($row)` passes", "json_decode() gives that"];
    for part in expected {
        assert!(outcome.stdout.contains(part), "no {part} in:\n{}", outcome.stdout);
    }
    assert!(!outcome.stdout.contains("$total"), "{}", outcome.stdout);
}

#[test]
fn a_function_has_a_copy_for_each_kind_of_argument() {
    let outcome = Folder::new(&[("main.php", PRICES)]).tine("explain main.php same");
    let results: Vec<&str> = outcome.stdout.lines().filter_map(|line| line.strip_prefix("  return: ")).collect();
    assert_eq!(results, ["string", "int<1, 1>"], "{}", outcome.stdout);
}

#[test]
fn an_unknown_function_gets_a_suggestion() {
    let outcome = Folder::new(&[("main.php", PRICES)]).tine("explain main.php prize");
    assert_eq!(outcome.status, Some(1));
    assert!(outcome.stderr.contains("no function that can run is named prize") && outcome.stderr.contains("price"));
}
