//! What the generated Rust looks like. The programs in `cli/tests/php` show that it is right.

use tine_compiler::{Inferred, Options};
use tine_diagnostics::{Diagnostic, Severity};

use super::load;

fn generated(code: &str, inference: bool) -> (String, Vec<Diagnostic>) {
    let (world, options) = (load(code).unwrap(), Options { inference, ..Options::default() });
    let program = Inferred::new(&world, &options);
    let problems = program.problems();
    (program.generate(None).source, problems)
}

/// The Rust functions made for a PHP function, each without its name.
fn functions(code: &str, name: &str, inference: bool) -> Vec<String> {
    let (source, _) = generated(code, inference);
    let body = |rest: &str| Some(rest[rest.find('(')?..rest.find("\n} }")?].to_owned());
    source.split(&format!("pub fn php_{name}_")).skip(1).filter_map(body).collect()
}

fn function(code: &str, name: &str) -> String {
    let [only] = functions(code, name, true).try_into().expect("one Rust function");
    only
}

fn signature(function: &str) -> &str {
    function.split(" { unsafe").next().unwrap()
}

#[test]
fn a_function_is_the_same_whether_called_or_forked() {
    let declaration = "function slow(int $id): int { usleep(1); return $id; }";
    let called = function(&format!("{declaration} echo slow(7);"), "slow");
    assert_eq!(signature(&called), "(cx: &Context, caller: At, input0: i64) -> Result<i64>");
    for uses in ["echo wait(fork(slow(7)));", "echo slow(7), wait(fork(slow(7)));"] {
        assert_eq!(signature(&function(&format!("{declaration} {uses}"), "slow")), signature(&called));
    }
}

#[test]
fn inferred_numbers_are_machine_values_and_cannot_throw() {
    let code = "function scale($count, $by) { return $count * $by; } echo scale(3, 0.5);";
    assert_eq!(signature(&function(code, "scale")), "(cx: &Context, caller: At, input0: i64, input1: f64) -> f64");
    assert!(signature(&functions(code, "scale", false)[0]).ends_with("Lent<Value>) -> Result<Value>"));
}

#[test]
fn a_counter_is_not_checked_for_overflow_but_a_product_is() {
    let code =
        "function power(int $n) { for ($i = 0, $p = 1; $i < $n; $i++) { $p *= 3; } return $p; } echo power($argc);";
    let power = function(code, "power");
    assert!(power.contains("wrapping_add") && !power.contains("add_ints"), "{power}");
    assert!(power.contains("mul_ints"), "{power}");
}

#[test]
fn a_property_that_the_constructor_sets_is_read_at_its_offset_with_no_check() {
    let program = |constructor: &str| {
        format!(
            "class P {{ public int $x; public int $y; function __construct() {{ {constructor} }} }}
             function y(P $p) {{ return $p->y; }} echo y(new P);"
        )
    };
    let read = function(&program("$this->x = 1; $this->y = 2;"), "y");
    assert!(signature(&read).ends_with("-> i64") && read.contains("Some(1)") && !read.contains("clone"), "{read}");
    let read_too_early = function(&program("if (mt_rand()) { y($this); } $this->y = 2;"), "y");
    assert!(signature(&read_too_early).ends_with("-> Result<i64>"), "{read_too_early}");
}

#[test]
fn what_cannot_be_compiled_fails_only_where_every_run_gets_there() {
    let severities = |code: &str| generated(code, true).1.iter().map(|found| found.severity).collect::<Vec<_>>();
    assert_eq!(severities("function main() { missing(); } main();"), [Severity::Error]);
    assert_eq!(severities("eval('1;');"), [Severity::Error]);
    assert_eq!(severities("if ($argc > 1) { missing(); }"), [Severity::Warning]);
    assert_eq!(severities("try { missing(); } catch (Error) {}"), [Severity::Warning]);
    assert_eq!(severities("function unused() { missing(); }"), []);
}

#[test]
fn text_stays_text() {
    let (source, _) = generated(r#"${'a"); boom("'} = 1; $é = 2; echo "\"); boom(\"\x01", $é;"#, true);
    assert!(source.contains(r#"\"); boom(\""#) && !source.contains(r#"boom(""#), "{source}");
}

#[test]
fn a_tuple_that_is_taken_apart_at_once_is_never_made() {
    let code = "function pair(int $n): array { return tuple($n % 7, \"n$n\"); }
        function sum(int $n) { [$rest, $text] = pair($n); return $rest + strlen($text); } echo sum($argc);";
    assert!(function(code, "sum").contains("passed_result(cx, 1)"));
    assert!(!function(code, "pair").contains("Arr::list"));
    assert!(function(&format!("{code} array_map('pair', $argv);"), "pair").contains("Arr::list"));
}
