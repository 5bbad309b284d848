//! Edits and their verdicts. The labels are model-labelled.

use tine_tl_schema::{Dialect, Report, Schema, compare};

use crate::codes;

/// Old, new, and all that is found.
const EDITS: &[(&str, &str, &[&str])] = &[
    // Spelling does not matter; bytes do.
    ("a#1 x:4*[int] = A;", "a#1 x:(2+2)*[int] = A;", &[]),
    ("a#1 x:4*[int] = A;", "a#1 x:(tuple int 4) = A;", &["changed-shape"]),
    ("a#1 x:(tuple int 4) = A;", "a#1 x:4*[long] = A;", &["changed-type"]),
    ("a#1 x:4*[int] = A;", "a#1 x:(Tuple int 4) = A;", &["changed-type"]),
    ("a#1 x:long = A;", "id#2 long = Id; a#1 x:id = A;", &["changed-shape"]),
    ("a#1 x:long = A;", "id#2 long = Id; a#1 x:Id = A;", &["changed-type"]),
    ("a#1 x:int = A;", "a#1 x:# = A;", &["changed-type"]),
    ("a#1 x:int = A;", "a#1 x:float = A;", &["changed-type"]),
    ("a#1 x:(vector int) = A;", "a#1 x:(vector Int) = A;", &["changed-type"]),
    ("a#1 x:(dictionary int) = A;", "a#1 x:(vector (pair string int)) = A;", &["changed-shape"]),
    (
        "a#1 x:(Pair int int) = A;",
        "pair#2 {X:Type} {Y:Type} a:X b:Y = Pair X Y; a#1 x:(Pair int int) = A;",
        &["changed-type"],
    ),
    ("int ? = Int; a#1 x:Int = A;", "a#1 x:Int = A;", &[]),
    ("a#1 n:# m:# x:n*[int] = A;", "a#1 n:# m:# x:m*[int] = A;", &["changed-type"]),
    ("a#1 n:# x:n*[k:int v:int] = A;", "a#1 n:# x:n*[v:int k:int] = A;", &["moved-field"]),
    // Tags first, names second.
    ("x#1 = U; y#2 = U;", "x#2 = U; y#1 = U;", &["changed-tag", "changed-tag"]),
    ("x#1 = U; y#2 = U;", "y#2 = U; x#1 = U;", &[]),
    ("x#1 = U; y#2 = U;", "xOld#1 = U; y#2 = U; x#3 v:int = U;", &["renamed"]),
    ("x#1 = U; y#2 = U;", "x#1 = U; y#2 = V;", &["moved-constructor"]),
    ("x#1 = U; y#2 = U;", "x#1 = U;", &["removed-constructor"]),
    ("a#1 = A; b#2 x:A = B;", "a#1 = C; b#2 x:C = B;", &["renamed"]),
    ("a#1 = A; b#2 x:A = B;", "old#1 = Old; a#3 = A; b#2 x:A = B;", &["renamed", "renamed", "changed-type"]),
    ("x#1 = U; _ v:int = U;", "x#1 = U; _ w:int = U;", &["renamed"]),
    ("f#1 => Int;", "f#1 = F;", &["removed-function"]),
    ("@read f#1 => Int;", "@write f#1 => Int;", &["changed-annotations"]),
    // Masks.
    ("a#1 m:# x:int = A;", "a#1 m:# x:m.0?int = A;", &["changed-mask"]),
    ("a#1 m:# n:# x:m.0?int = A;", "a#1 m:# n:# x:n.0?int = A;", &["changed-mask"]),
    ("a#1 m:# x:m.0?int = A;", "a#1 n:# x:n.0?int = A;", &["renamed"]),
    ("a#1 m:# x:m.0?int = A;", "a#1 m:# = A;", &["removed-field"]),
    ("a#1 m:# x:m.0?int = A;", "a#1 m:# new:m.1?int y:m.0?int = A;", &["renamed"]),
    ("a#1 m:# x:m.0?true y:m.1?int = A;", "a#1 m:# y:m.1?int x:m.0?true = A;", &[]),
    ("a#1 m:# x:m.0?true = A;", "a#1 m:# x:m.0?True = A;", &["changed-type"]),
    ("a#1 m:# x:m.0?int = A;", "a#1 m:# x:m.0?int y:m.0?true = A;", &["taken-bit"]),
    ("a#1 m:# = A;", "a#1 m:# more:m.31?# x:more.0?int y:more*[int] = A;", &[]),
    ("a#1 n:# x:n*[int] = A;", "a#1 n:# x:n*[int] y:n.9?int = A;", &["taken-bit"]),
    ("a#1 n:# = A;", "a#1 n:# x:n*[int] = A;", &["added-field"]),
    // Masks through parameters.
    ("p#1 {m:#} = P m; a#2 x:(p 4) = A;", "p#1 {m:#} v:m.2?int = P m; a#2 x:(p 4) = A;", &["taken-bit"]),
    ("p#1 {m:#} = P m; a#2 x:(p 4) = A;", "p#1 {m:#} v:m.1?int = P m; a#2 x:(p 4) = A;", &[]),
    ("p#1 {m:#} = P m; a#2 x:(p 4) = A;", "p#1 {m:#} v:m.1?int = P m; a#2 x:(p 6) = A;", &["changed-type"]),
    (
        "p#1 {m:#} v:m.0?int = P m; f#2 m:# => Vector (p m);",
        "p#1 {m:#} v:m.0?int = P m; f#2 m:# x:m.0?int => Vector (p m);",
        &["taken-bit"],
    ),
    (
        "p#1 {m:#} = P m; q#2 {m:#} v:m.3?int = Q m; a#3 m:# x:(p m) y:(Maybe (q m)) = A;",
        "p#1 {m:#} v:m.3?int = P m; q#2 {m:#} v:m.3?int = Q m; a#3 m:# x:(p m) y:(Maybe (q m)) = A;",
        &["taken-bit"],
    ),
    (
        "p#1 {m:#} v:m.0?int = P m; f#2 m:# n:# => P m;",
        "p#1 {m:#} v:m.0?int = P m; f#2 m:# n:# => P n;",
        &["changed-result"],
    ),
    (
        "p#1 next:(Maybe p) = P; a#2 m:# x:m.0?p = A;",
        "p#1 {m:#} next:(Maybe (p m)) v:m.1?int = P m; a#2 m:# x:m.0?(p m) = A;",
        &["changed-shape", "changed-shape", "changed-shape"],
    ),
    (
        "p#1 = P; a#2 m:# x:m.0?p = A;",
        "p#1 {m:#} v:m.0?int = P m; a#2 m:# x:m.0?(p m) = A;",
        &["changed-shape", "changed-type"],
    ),
    ("p#1 {t:Type} = P t;", "p#1 {t:#} = P t;", &["changed-parameters"]),
    ("f#1 {X:Type} q:!X => X;", "f#1 {Y:Type} q:!Y => Y;", &[]),
    ("f#1 {X:Type} q:!X => X;", "f#1 {X:Type} q:!X => Maybe X;", &["changed-result"]),
];

fn edit(old: &str, new: &str) -> Report {
    let load = |name, text| Schema::parse(name, text, Some(Dialect::Vk)).unwrap();
    compare(&load("old.tl", old), &load("new.tl", new))
}

#[test]
fn each_edit_gets_its_verdict() {
    for &(old, new, expected) in EDITS {
        let report = edit(old, new);
        assert_eq!(codes(&report), expected, "{old} to {new}{report:?}");
        assert_eq!(codes(&edit(new, new)), [""; 0], "{new}");
    }
}

#[test]
fn an_unmasked_field_is_offered_a_bit_of_a_parameter() {
    let report = edit("p#1 {m:#} a:m.0?int = P m;", "p#1 {m:#} a:m.0?int b:int = P m;");
    assert_eq!(report.diagnostics[0].help.as_deref(), Some("put it under a free bit, such as `m.1?`"));
}

#[test]
fn a_changed_implicit_tag_comes_with_the_tag_to_pin() {
    let report = edit("point x:int y:int = Point;", "point x:int z:int = Point;");
    assert_eq!(report.diagnostics[0].help.as_deref(), Some("pin the old tag: `point#e3fe70f4`"));
}

#[test]
fn a_taken_bit_comes_with_its_user_and_a_free_bit() {
    let offer = "offer#2 m:# note:m.1?string price:(price m) = Offer;";
    let report = edit(
        &format!("price#1 {{m:#}} net:m.0?int = Price m;\n{offer}"),
        &format!("price#1 {{m:#}} net:m.0?int gross:m.1?int tax:m.2?int = Price m;\n{offer}"),
    );
    let expected = "\
error[taken-bit]: field `gross` of `price` is new, but old values may have its bit 1 set
 --> new.tl:1:27
  |
1 | price#1 {m:#} net:m.0?int gross:m.1?int tax:m.2?int = Price m;
  |                           ^^^^^^^^^^^^^ such values do not have this field
  |
 ::: old.tl:2:13
  |
2 | offer#2 m:# note:m.1?string price:(price m) = Offer;
  |             --------------- the bit was already used here
  |
  = help: bit 3 is free";
    assert_eq!(report.to_string(), expected);
}
