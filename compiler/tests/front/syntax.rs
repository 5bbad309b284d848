use std::path::Path;
use std::rc::Rc;

use tine_compiler::syntax::*;
use tine_compiler::with_deep_stack;
use tine_diagnostics::Diagnostic;

fn parse_bytes(source: &[u8]) -> Result<SourceFile, Vec<Diagnostic>> {
    parse(FileId(0), Path::new("/app/main.php"), &Text::new(FileId(0), source.into(), false))
}

fn statements(code: &str) -> Block {
    parse_bytes(format!("<?php {code}").as_bytes()).unwrap().statements
}

/// What `pick` finds in the tree, in source order.
fn found<T>(code: &str, mut pick: impl FnMut(Node) -> Option<T>) -> Vec<T> {
    let mut all = Vec::new();
    walk_block(&statements(code), &mut |node| {
        all.extend(pick(node));
        true
    });
    all
}

fn functions(code: &str) -> Vec<Rc<Function>> {
    found(code, |node| if let Node::Function(function) = node { Some(function.clone()) } else { None })
}

/// The output of a file that only prints literals.
fn printed(source: &[u8], kphp: bool) -> Vec<u8> {
    let file = parse(FileId(0), Path::new("/app/main.php"), &Text::new(FileId(0), source.into(), kphp)).unwrap();
    let text = |statement: &Stmt| match &statement.kind {
        StmtKind::Echo(Expr { kind: ExprKind::String(bytes), .. }) => bytes.to_vec(),
        StmtKind::Echo(Expr { kind: ExprKind::Int(number), .. }) => number.to_string().into(),
        other => panic!("{other:?}"),
    };
    file.statements.iter().flat_map(text).collect()
}

#[test]
fn text_is_read_as_php_reads_it() {
    let cases: [(&[u8], &[u8]); 13] = [
        (b"<?php echo <<<A\n\\\"\\\\\"\nA, \"\\\"\";", b"\\\"\\\"\""),
        (b"\xe9<?php echo '\xff\xc3', \"\xe9\\xe9\\u{e9}\";", b"\xe9\xff\xc3\xe9\xe9\xc3\xa9"),
        (b"<?php echo '\xff\xf4\x8f\xbb\xa9';", b"\xff\xf4\x8f\xbb\xa9"),
        (b"<?php echo Caf\xe9::class;", b"Caf\xe9"),
        (b"\xef\xbb\xbf<?php echo 1;", b"\xef\xbb\xbf1"),
        (b"#!/usr/bin/env php\n<?php echo __LINE__;", b"2"),
        (b"a<? echo '?><?' ?>\nb<?echo 2?>\r\nc<?= 3 ?>", b"a?><?b2c3"),
        (b"<?php\r\n\recho __LINE__;", b"3"),
        (b"<?php echo <<<A\r\n  x\r\n   y\r\n  A;", b"x\r\n y"),
        (b"<?php echo <<<'A'\n  \\n$x\n  A, __DIR__;", b"\\n$x/app"),
        (b"<?php echo \"\\101\\e\\q\\400\", '\\\\\\'\\n';", b"A\x1b\\q\0\\'\\n"),
        (b"<?php echo __COMPILER_HALT_OFFSET__; __halt_compiler(); \xff <? x", b"55"),
        (b"<?php echo 0x1F, 0b11, 017, 1_000, -5;", b"313151000-5"),
    ];
    for (source, expected) in cases {
        assert_eq!(printed(source, false).escape_ascii().to_string(), expected.escape_ascii().to_string());
    }
    assert_eq!(printed(b"<?xml?><?php echo 1;", false), b"<?xml?>1");
}

#[test]
fn any_bytes_survive_in_a_literal() {
    let alphabet = b"a \n\r\xff\xf4\x8f\xb8\xbb\xa9\xc3\x80<?";
    let mut state = 7u64;
    for _ in 0..500 {
        let mut next = || {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
            alphabet[(state >> 33) as usize % alphabet.len()]
        };
        let bytes: Vec<u8> = (0..24).map(|_| next()).collect();
        assert_eq!(printed(&[b"<? echo '", &bytes[..], b"';"].concat(), false), bytes);
    }
}

#[test]
fn the_kphp_guard_is_a_comment_without_the_flag() {
    let source = b"<?php echo '#ifndef KPHP';\n#ifndef KPHP\necho 'php';\n#endif\necho __LINE__;";
    assert_eq!(printed(source, true), b"#ifndef KPHP5");
    assert_eq!(printed(source, false), b"#ifndef KPHPphp5");
    let codes = |source: &[u8], kphp| {
        Vec::from_iter(Text::new(FileId(0), source.into(), kphp).diagnostics.iter().map(|it| it.code))
    };
    assert_eq!(codes(source, false), ["kphp-guard"]);
    assert_eq!(codes(b"<?php\n#ifndef KPHP\n", true), ["syntax"]);
    assert_eq!(codes(b"\xff\xfe<\0?\0p\0", false), ["encoding"]);
}

#[test]
fn a_byte_order_mark_is_named_as_the_cause() {
    let errors = parse_bytes(b"\xef\xbb\xbf<?php declare(strict_types=1);").unwrap_err();
    assert!(errors[0].help.as_ref().unwrap().contains("byte order mark"));
}

#[test]
fn names_are_resolved() {
    let code = r"namespace App; use Lib\{Tool as T, function run, const MAX}; use Other;
                 echo t::class, T\Part::class, Other::class, Own::class, \Root::class, namespace\Own::class;
                 RUN(); strlen(); T\f(); \g(); namespace\h(); echo MAX, max, \NULL;";
    let names = found(code, |node| match node {
        Node::Expr(Expr {
            kind: ExprKind::Call { callee: Callee::Function(name), .. } | ExprKind::Constant(name),
            ..
        }) => Some(name.fallback.iter().fold(name.name.to_string(), |name, fallback| format!("{name}|{fallback}"))),
        Node::Expr(expr) => expr.as_literal_text().map(str::to_owned),
        _ => None,
    });
    let expected = r"Lib\Tool Lib\Tool\Part Other App\Own Root App\Own Lib\run App\strlen|strlen Lib\Tool\f g App\h Lib\MAX App\max|max";
    assert_eq!(names.join(" "), expected);
}

#[test]
fn a_nullsafe_chain_is_wrapped_once_at_its_end() {
    let code = "($a?->b)->c[$d?->e]::f(); ($g?->h())(); $i->j;";
    let chains = found(code, |node| match node {
        Node::Expr(Expr { kind: ExprKind::NullsafeChain(_), span }) => {
            Some(&code[span.start as usize - 6..span.end as usize - 6])
        }
        _ => None,
    });
    assert_eq!(chains, ["($a?->b)->c[$d?->e]::f()", "$d?->e", "$g?->h()"]);
}

#[test]
fn arrow_functions_capture_what_they_mention() {
    let all = functions(
        "function f($p) {\n fn($a) => $a + $b + $_GET[0] + compact('c') + fn($d) => $e . $this->x . function () use ($g) { $h; }; }",
    );
    let captures =
        |function: &Function| Vec::from_iter(function.captures.iter().map(|it| it.name.to_string())).join(" ");
    assert_eq!(Vec::from_iter(all.iter().map(|function| captures(function))), ["", "b e g", "e g", "g"]);
    assert_eq!(all[0].facts.variables.join(" "), "p b e g");
    assert_eq!(Vec::from_iter(all.iter().map(|function| function.facts.uses_this)), [true, true, true, false]);
    assert_eq!(&*all[2].name, "{closure:{closure:f():2}:2}");
}

#[test]
fn facts_belong_to_the_innermost_function() {
    let all = functions("function f() { func_get_args(); return function () { yield $$a; }; }");
    let facts = |function: &Function| {
        (function.facts.uses_func_args, function.facts.is_generator, function.facts.needs_symbol_table)
    };
    assert_eq!([facts(&all[0]), facts(&all[1])], [(true, false, false), (false, true, true)]);
}

#[test]
fn hints_print_as_in_php() {
    let function =
        &functions("function f(A $a = null, int|false|A $b, (A&B)|null $c, ?iterable $d, true|null $e = null) {}")[0];
    let hints =
        Vec::from_iter(function.parameters.iter().map(|parameter| parameter.hint.as_ref().unwrap().to_string()));
    assert_eq!(hints, ["?A", "A|int|false", "(A&B)|null", "Traversable|array|null", "?true"]);
    assert_eq!(function.required_parameters(), 4);
}

#[test]
fn deep_code_is_accepted_up_to_the_limit_and_then_refused() {
    let outcome = |code: String| {
        with_deep_stack(|| parse_bytes(format!("<?php {code};").as_bytes()).map(drop).map_err(|errors| errors[0].code))
            .unwrap()
    };
    let chain = |link: &str, count: u32| link.repeat(count as usize);
    assert_eq!(outcome(format!("$a{}", chain(" . $a", MAX_DEPTH - 10))), Ok(()));
    for deep in [
        format!("$a{}", chain(" . $a", MAX_DEPTH + 1)),
        format!("$a{}", chain("->b()", MAX_DEPTH + 1)),
        format!("if ($a) {{}}{}", chain(" elseif ($a) {}", MAX_DEPTH + 1)),
        format!("isset($a{})", chain(", $a", MAX_DEPTH + 1)),
        chain("(", 100_000),
    ] {
        assert_eq!(outcome(deep), Err("too-deep"));
    }
}

#[test]
fn a_heredoc_keeps_its_backslashes_and_loses_its_indentation() {
    let code = "<<<A\n  run \\\n  \\\"{$a[\"\\\"\"]}\n  A;";
    let literals =
        found(code, |node| if let Node::Expr(expr) = node { expr.as_literal_text().map(str::to_owned) } else { None });
    assert_eq!(literals, ["run \\\n\\\"", "\""]);
}

#[test]
fn a_continue_that_only_leaves_a_switch_is_pointed_out() {
    let file = parse_bytes(b"<?php while (1) switch (1) { case 1: continue 2; case 2: for (;;) continue; continue; }");
    assert_eq!(Vec::from_iter(file.unwrap().warnings.iter().map(|warning| warning.span().unwrap().start)), [76]);
}
