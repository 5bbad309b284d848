//! PHPDoc and KPHP's tags. In each program, a line that should be reported ends in `// code`.

use tine_compiler::{Inferred, Options};
use tine_diagnostics::{Diagnostic, Sources};

use super::Folder;

fn findings(files: &[(&str, &str)], kphp: bool) -> (Vec<Diagnostic>, Sources) {
    let mut folder = Folder::new(files);
    folder.project.kphp = kphp;
    let world = folder.load().unwrap();
    let problems = Inferred::new(&world, &Options { kphp, ..Options::default() }).problems();
    (problems, world.sources)
}

#[track_caller]
fn check(code: &str, kphp: bool) {
    let marked = (1..).zip(code.lines()).filter_map(|(number, line)| Some((number, line.rsplit_once(" // ")?.1)));
    for code in [code.to_owned(), code.replace('\n', "\r\n")] {
        let (found, sources) = findings(&[("main.php", &code)], kphp);
        let line = |it: &Diagnostic| it.span().map_or(0, |span| sources[span.source].line(span.start as usize));
        let mut reported: Vec<_> = found.iter().map(|it| (line(it), it.code)).collect();
        reported.sort();
        assert_eq!(reported, Vec::from_iter(marked.clone()), "{found:#?}");
    }
}

#[test]
fn phpdoc_that_no_value_fits_is_reported() {
    let code = r#"namespace App; use ArrayObject as Bag;
        class A {
            /** @var int[] */ public $list = ['a']; // phpdoc
            /** @var string */ public $text = null;
        }
        /** @param Bag $bag
          * @param $number float
          * @return tuple(int, int) */
        function f($bag, $number) { return 'no'; } // phpdoc
        /** @kphp-generic T: A, U
          * @param T $bounded
          * @param U $free */
        function g($bounded, $free) {}
        f(null, 1); f(new Bag, $argc > 1 ? 'may be a number' : 0.5); g(new A, 1);
        f(new A, 1); // phpdoc
        g(new Bag, 1); // phpdoc
        $a = new A; $a->text = count($argv); // phpdoc"#;
    check(code, false);
}

#[test]
fn a_contradiction_shows_where_the_value_was_made_and_packages_have_none() {
    let function = "/** @param int $x */ function f($x) {}";
    let call = "$made = \"n$argc\";\n$copy = $made;\nf($copy);";
    let (found, sources) = findings(&[("main.php", &format!("{function} {call}"))], false);
    let labelled: Vec<&str> = found[0].labels.iter().map(|label| sources.text(label.span)).collect();
    assert_eq!(labelled, ["f($copy)", "@param int $x", "\"n$argc\""]);
    let main = format!("require 'vendor/f.php'; {call}");
    assert!(findings(&[("main.php", &main), ("vendor/f.php", function)], false).0.is_empty());
}

#[test]
fn constants_and_immutable_classes_cannot_change() {
    let code = r#"class Open { /** @kphp-const */ public $list = []; }
        /** @kphp-immutable-class */
        class Fixed {
            public Open $open; // immutable
            function __construct(public array $list = []) { $this->list[] = 1; }
            function change() { $this->list[] = 2; } // const
        }
        /** @kphp-const $x */
        function f(int $x = 1) {
            $x++; // const
        }
        $open = new Open; $open->list[] = 1; f(); (new Fixed)->change();
        $open->list = []; // const"#;
    check(code, true);
}

#[test]
fn effects_are_followed_through_calls() {
    let code = r#"
        function fail($n) { if ($n) throw new RangeException; } // throws
        /** @kphp-should-not-throw */ function safe($n) { try { fail($n); } catch (RuntimeException) {} }
        /** @kphp-throws RuntimeException */ function listed($n) { fail($n); }
        /** @kphp-throws LogicException */ function unlisted($n) { try { fail($n); } catch (Error) {} }
        /** @kphp-sync */ function unforked() { sched_yield(); }
        /** @kphp-sync */ function forked() { sched_yield(); } // sync
        /** @kphp-warn-unused-result */ function pair($n) { return [$n, 2]; }
        /** @kphp-no-return */ function stop($n) { if ($n) exit; } // no-return
        /** @kphp-inlnie */ function typo() {} // unknown-tag
        /** @param tuple(int $x */ function cut($x) {} // phpdoc-syntax
        safe($argc); listed($argc); unlisted($argc); unforked(); fork(forked()); [$a] = pair(1); stop($argc);
        pair(2); // unused-result"#;
    check(code, true);
}

#[test]
fn the_last_matching_color_rule_decides() {
    let code = r#"class KphpConfiguration { const FUNCTION_PALETTE = [['fast slow' => 'no', 'fast ok slow' => 1]]; }
        /** @kphp-color slow */ function slow() {}
        /** @kphp-color ok */ function allowed() { slow(); }
        function plain() { slow(); } // color
        /** @kphp-color fast */ function fast() { allowed(); plain(); }
        fast();"#;
    check(code, true);
}

#[test]
fn the_tags_of_the_codecs_are_checked() {
    let code = r#"
        /** @kphp-serializable */ class A { /** @kphp-serialized-field 1 */ public int $a; }
        /** @kphp-serializable */ class B extends A { /** @kphp-serialized-field 1 */ public int $b; } // serialization
        /** @kphp-serializable */ class C { /** @kphp-serialized-field 128 */ public int $c; } // serialization
        /** @kphp-serializable */ class D { public int $d; } // serialization
        /** @kphp-json flatten */ class E { public $a, $b; } // serialization
        class G { public $a; /** @kphp-json rename = a */ public $b; } // serialization
        class F { /** @kphp-json skip = sometimes */ public $a; } // serialization"#;
    check(code, true);
}

#[test]
fn a_call_of_array_find_that_suits_the_other_dialect_is_reported() {
    let find = "array_find($argv, fn($it) => $it)";
    check(&format!("$any = {find}; echo {find} ?? 0;\n[$key, $value] = {find}; // array-find"), false);
    check(&format!("$any = {find}; [$key, $value] = {find};\necho {find} ?? 0; // array-find"), true);
    check(&format!("tuple(1); $any = {find}; // array-find"), false);
    check(&format!("$any = {find}; echo $any?->name; // array-find"), true);
}

#[test]
fn what_is_out_of_scope_says_so() {
    for call in ["FFI::cdef('')", "kphp_job_worker_fetch_request()", "confdata_get_value('a')", "new McMemcache"] {
        check(&format!("{call}; // out-of-scope"), true);
    }
}

#[test]
fn only_kphp_lets_a_class_take_null_and_casts_arguments() {
    let code =
        "class A {} /** @kphp-infer cast\n@param int $n */ function f(A $a, $n) { return $n; } echo f(null, '1');";
    let signature = |kphp| {
        let mut folder = Folder::new(&[("main.php", code)]);
        folder.project.kphp = kphp;
        let source = Inferred::new(&folder.load().unwrap(), &Options::default()).generate(None).source;
        source.lines().find(|line| line.contains("fn php_f_")).unwrap().to_owned()
    };
    assert!(signature(true).contains("i64"), "{}", signature(true));
    assert!(signature(false).contains("-> Result<()>"), "{}", signature(false));
}
