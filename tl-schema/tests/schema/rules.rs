//! Each rule on a small schema, and the wording of a few.

use tine_tl_schema::{Check, Dialect, RULES, Rule};

use crate::{check, codes, inputs};

/// In the VK dialect. Each gives exactly this finding.
const FAULTS: &[(&str, &str)] = &[
    ("unreadable", "// Nothing."),
    ("encoding", "a = A;\rb = B;"),
    ("syntax", "a x:int = A"),
    ("syntax", "/* a; b */ a = A;"),
    ("syntax", "_a = A;"),
    ("syntax", "A x:int = A;"),
    ("syntax", "a x:4294967296*[int] = A;"),
    ("syntax", "a x:(4294967295+1)*[int] = A;"),
    ("syntax", "@any f => (Vector int);"),
    ("syntax", "@any f ? => Int;"),
    ("syntax", "a {t:int} = A t;"),
    ("syntax", "a x:2*[] = A;"),
    ("syntax", "a x.y:int = A;"),
    ("syntax", "---function---\n@any f = Int;"),
    ("syntax", "a x:int, y:int = A; b x:a y:A = B;"),
    ("bad-tag", "a#ABCDEF01 = A;"),
    ("bad-tag", "a#123456789 = A;"),
    ("bad-tag", "a #12345678 = A;"),
    ("bad-tag", "a#00000000 = A;"),
    ("duplicate-name", "a = A; @any a => A;"),
    ("duplicate-tag", "a#00000001 = A; @any f#00000001 => A;"),
    ("duplicate-field", "a x:int x:long = A;"),
    ("duplicate-field", "a {x:#} x:int = A x;"),
    ("bad-result", "a {t:Type} = A;"),
    ("bad-result", "a {t:Type} {u:Type} = A u t;"),
    ("bad-result", "a = A int;"),
    ("bad-result", "a = a;"),
    ("parameter-mismatch", "a {t:Type} = A t; b {u:Type} = A u;"),
    ("bad-built-in", "short ? = Short;"),
    ("bad-built-in", "string = String;"),
    ("bad-built-in", "int {t:Type} ? = Int t;"),
    ("unknown-type", "a x:Missing = A;"),
    ("unknown-type", "a {t:Type} x:(vector missing) = A t;"),
    ("unknown-type", "a x:bytes = A;"),
    ("not-a-type", "a x:boolTrue = A;"),
    ("not-a-type", "@any f => Int; a x:f = A;"),
    ("not-a-type", "a n:# x:(vector n) = A;"),
    ("not-a-type", "a x:(vector 3) = A;"),
    ("not-a-nat", "a x:(tuple int long) = A;"),
    ("not-a-nat", "a m:int x:m.0?int = A;"),
    ("not-a-nat", "a x:m.0?int m:# = A;"),
    ("not-a-nat", "a n:int x:[int] = A;"),
    ("wrong-arguments", "a x:Vector = A;"),
    ("wrong-arguments", "a x:(int long) = A;"),
    ("wrong-arguments", "a {t:Type} x:(t int) = A t;"),
    ("bad-bare", "a x:%Bool = A;"),
    ("bad-bare", "a x:%# = A;"),
    ("bad-bit", "a m:# x:m.32?int = A;"),
    ("unnamed-field", "a int long = A;"),
    ("bare-result", "@any f => int;"),
    ("bad-call", "@any f {n:#} => Int;"),
    ("bad-call", "@any f {X:Type} a:!X b:!X => X;"),
    ("bad-call", "@any f {X:Type} m:# a:m.0?!X => X;"),
    ("bad-call", "@any f {X:Type} a:2*[!X] => X;"),
    ("infinite-type", "node v:int next:node = Node; list first:node = List;"),
    ("infinite-type", "a x:(pair int b) = A; b x:2*[A] = B;"),
    ("infinite-type", "t {m:#} x:m.0?(t m) = T m; u x:(t 1) = U;"),
    ("growing-generic", "t {x:Type} m:# v:m.0?(t (vector x)) = T x;"),
    ("growing-generic", "a {x:Type} v:(Maybe (b x)) = A x; b {x:Type} v:(a (pair x x)) = B x; c v:(a int) = C;"),
    ("conflicting-annotations", "@read @write f => Int;"),
    ("bad-annotation", "@any one = U; two = U;"),
    ("short-tag", "a#123 = A;"),
    ("bad-namespace", "a.b.c = a.b.C;"),
    ("bad-namespace", "Ns.a = Ns.A;"),
    ("bad-namespace", "nS.a = nS.A; ns.b = ns.B;"),
    ("foreign-constructor", "x.a = y.A;"),
    ("similar-names", "a user_id:int userId:int = A;"),
    ("similar-names", "u_one = U; uOne = U;"),
    ("bad-bool", "boolTrue = Bool; boolFalse = Bool;"),
    (
        "dictionary-key",
        "dictionaryAnyField {k:Type} {v:Type} key:k value:v = DictionaryAnyField k v;
         dictionaryAny {k:Type} {v:Type} %(Vector %(DictionaryAnyField k v)) = DictionaryAny k v;
         a good:(dictionaryAny long int) bad:(dictionaryAny double int) = A;",
    ),
    ("mask-and-size", "a n:# x:n.0?int y:(tuple int n) = A;"),
    ("unnamed-argument", "@any f int => Int;"),
    ("missing-annotation", "f => Int;"),
    ("unknown-annotation", "@raed f => Int;"),
    ("constructor-name", "a = B;"),
    ("variant-name", "u = U; other = U;"),
    ("masked-bool", "a m:# x:m.0?Bool = A;"),
    ("boxed-true", "a m:# x:m.0?True = A;"),
    ("legacy-form", "Empty False;"),
    ("legacy-form", "a n:# x:n*[k:int v:double] = A;"),
    ("legacy-form", "a n:# x:(tuple int n+1) = A;"),
    ("unportable-tag", "a n:# v:n*[(vector int)] = A;"),
    ("unknown-rule", "a = A; // tine:allow(syntax)"),
];

#[test]
fn each_fault_gives_its_finding() {
    for &(code, text) in FAULTS {
        let report = check(text, Some(Dialect::Vk));
        let mut found = codes(&report);
        found.dedup();
        assert_eq!(found, [code], "{text}{report:?}");
    }
}

#[test]
fn sound_schemas_are_quiet() {
    for text in [
        "a long:double hash:long = A;",
        "message id:int = Message; a message:message reply:message = A;",
        "tree {t:Type} v:t children:(vector (tree t)) = Tree t; a x:(tree int) = A;",
        "a n:# x:(tuple a n) y:0*[a] z:(Maybe a) = A;",
        "t {m:#} x:m.0?(t 2) = T m; u x:(t 1) = U;",
        "swap {a:Type} {b:Type} m:# x:m.0?(swap b a) y:m.1?(swap int (vector long)) = Swap a b;",
        "--- functions ---\n@any f = Int;\n--- types ---\na = A;",
        "vector x:double y:double = Vector; dictionaryField x:int = DictionaryField; a v:vector = A;",
        "a#1cb5c415 = A;",
    ] {
        let report = check(text, Some(Dialect::Vk));
        assert!(report.diagnostics.is_empty(), "{text}{report:?}");
    }
}

#[test]
fn one_run_reports_every_error() {
    let text = "point x:int y:itn = Point;\nline a:point b:point = Line\nbox m:# a:n.0?Line = Box;\nbad x: = Bad;\n";
    let expected = "\
error[unknown-type]: unknown type `itn`
 --> new.tl:1:15
  |
1 | point x:int y:itn = Point;
  |               ^^^
  |
  = help: did you mean `int`?

error[syntax]: a declaration ends with `;`
 --> new.tl:2:28
  |
2 | line a:point b:point = Line
  |                            ^ add `;` here

error[not-a-nat]: `n` is not an earlier `#` field or a nat parameter
 --> new.tl:3:11
  |
3 | box m:# a:n.0?Line = Box;
  |           ^

error[syntax]: expected a type, found `=`
 --> new.tl:4:8
  |
4 | bad x: = Bad;
  |        ^";
    assert_eq!(check(text, None).to_string(), expected);
}

#[test]
fn rules_are_allowed_by_line_and_by_option() {
    let text = "a m:#
        w:m.0?Bool // tine:allow(boxed-true, masked-bool)
        // tine:allow(masked-bool)
        // Why.
        x:m.1?Bool
        y:m.2?Bool // tlgen:nolint
        z:m.3?Bool
        = A;";
    let report = check(text, None);
    let spans: Vec<_> = report.diagnostics.iter().map(|found| report.sources.text(found.span().unwrap())).collect();
    assert_eq!(spans, ["z:m.3?Bool"]);
    assert!(!report.has_errors());

    let rules = vec![Rule::named("masked-bool").unwrap()];
    let run = |check: Check| check.run(inputs("a.tl", text), []).report;
    assert!(run(Check { allow: rules.clone(), ..Check::default() }).diagnostics.is_empty());
    assert!(run(Check { deny: rules, ..Check::default() }).has_errors());
}

#[test]
fn a_dialect_is_never_guessed_where_it_changes_a_tag() {
    let photo = "inputPhoto id:long access_hash:long file_reference:bytes = InputPhoto;";
    let tag = |evidence: &str| {
        let schema = inputs("a.tl", format!("{evidence}\n{photo}")).load(None).map_err(|report| codes(&report))?;
        Ok(schema[schema.combinator_named("inputPhoto").unwrap()].tag)
    };
    let (telegram, plain) = (0x3bb3b94a, crc32fast::hash(photo.trim_end_matches(';').as_bytes()));
    assert_eq!(tag(""), Err(vec!["ambiguous-dialect"]));
    assert_eq!(tag("// LAYER 7"), Ok(telegram));
    assert_eq!(tag("// tine:dialect telegram"), Ok(telegram));
    assert_eq!(tag("invokeWithLayer#da9b0d0d {X:Type} layer:int query:!X => X;").unwrap_err()[0], "ambiguous-dialect");
    assert_eq!(
        tag("---functions---\ninvokeWithLayer#da9b0d0d {X:Type} layer:int query:!X = X;---types---"),
        Ok(telegram)
    );
    assert_eq!(tag("pub.unenc#b61f450a data:bytes = PublicKey;"), Ok(plain));
    assert_eq!(tag("object ? = Object;"), Ok(plain));
    assert_eq!(tag("object ? = Object; // LAYER 7"), Err(vec!["ambiguous-dialect"]));
    assert_eq!(codes(&check("a#1 x:int = A;", Some(Dialect::Telegram))), ["tag-mismatch"]);
}

#[test]
fn the_manual_lists_every_rule() {
    let manual = include_str!("../../../docs/tl-check.md");
    for rule in RULES {
        assert!(manual.contains(&format!("| `{}` | {} |", rule.code, rule.summary)), "{rule:?}");
    }
}
