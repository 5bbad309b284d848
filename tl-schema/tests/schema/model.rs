//! What consumers find in a loaded schema.

use tine_tl_schema::{Arg, Combinator, Dialect, NatExpr, NatVar, Primitive, Schema, TypeExpr, TypeKind};

use crate::codes;

fn combinator<'a>(schema: &'a Schema, name: &str) -> &'a Combinator {
    &schema[schema.combinator_named(name).unwrap()]
}

fn docs(combinator: &Combinator) -> Vec<&str> {
    [combinator.doc.as_str()].into_iter().chain(combinator.fields.iter().map(|field| field.doc.as_str())).collect()
}

#[test]
fn comments_beside_a_declaration_are_its_docs() {
    let text = "// Unrelated.\n\n// Точка\n/// on a map.\npoint\n  // East.\n  x:int\n  y:int // North. tine:allow(masked-bool)
        z:int = Point; // Flat.\nnext = Next;";
    let schema = Schema::parse("a.tl", text, None).unwrap();
    assert_eq!(docs(combinator(&schema, "point")), ["Точка\non a map.\nFlat.", "East.", "North.", ""]);
    assert_eq!(docs(combinator(&schema, "next")), [""]);
}

#[test]
fn td_comments_are_spread_over_types_and_fields() {
    let text = "int32 = Int32;\n//@class Shape @description Any shape\n\n//@description A circle,\n//-round @r Radius
//@param_description Free text, e.g. a@b\ncircle r:int32 description:string = Shape;";
    let schema = Schema::parse("a.tl", text, None).unwrap();
    assert_eq!(docs(combinator(&schema, "circle")), ["A circle,\nround", "Radius", "Free text, e.g. a@b"]);
    assert_eq!(schema[schema.type_named("Shape").unwrap()].doc, "Any shape");
    assert_eq!(schema[schema.type_named("Int32").unwrap()].kind, TypeKind::Primitive(Primitive::Int));
}

#[test]
fn nats_resolve_through_nested_repetitions() {
    let schema = Schema::parse("a.tl", "a {p:#} n:# x:n+1*[m:# y:[int] z:p*[int]] = A p;", None).unwrap();
    let repetition = |ty: &TypeExpr| match ty.clone() {
        TypeExpr::Repeat { count: NatExpr::Var { var, plus }, fields } => (var, plus, fields),
        other => panic!("{other:?}"),
    };
    let (var, plus, inner) = repetition(&combinator(&schema, "a").fields[1].ty);
    assert_eq!((var, plus), (NatVar::Field { depth: 0, index: 0 }, 1));
    assert_eq!(repetition(&inner[1].ty).0, NatVar::Field { depth: 1, index: 0 });
    assert_eq!(repetition(&inner[2].ty).0, NatVar::Param(0));
}

#[test]
fn a_type_expression_resolves_against_the_base_types() {
    let schema = Schema::parse("a.tl", "", Some(Dialect::Vk)).unwrap();
    let TypeExpr::Apply { ty, bare: true, args } = schema.type_expr("%(Tuple Dictionary<int> (1 + 2))").unwrap() else {
        panic!("not a bare type")
    };
    assert_eq!(schema[ty].kind, TypeKind::Tuple);
    let [Arg::Type(TypeExpr::Apply { ty, bare: false, .. }), Arg::Nat(NatExpr::Const(3))] = args[..] else {
        panic!("{args:?}")
    };
    assert_eq!(schema[ty].kind, TypeKind::Dictionary { entry: schema.type_named("DictionaryField").unwrap() });
    assert_eq!(codes(&schema.type_expr("Vector itn").unwrap_err()), ["unknown-type"]);
    assert_eq!(codes(&schema.type_expr("Vector<int").unwrap_err()), ["syntax"]);
}

#[test]
fn types_that_would_share_a_tlo_id_are_refused() {
    let schema = Schema::parse("a.tl", "a#1 = U; b#2 = U; c#3 = C;", None).unwrap();
    assert_eq!(codes(&schema.to_tlo().unwrap_err()), ["bad-tlo"]);
}
