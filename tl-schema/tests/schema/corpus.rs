//! Real schemas against what real tools made of them.

use tine_tl_schema::{Check, Dialect, Inputs, Schema, compare};

use crate::{codes, inputs, shared, table};

#[test]
fn every_set_loads_with_the_real_tags() {
    let Some(corpus) = shared("tl-corpus") else { return };
    let sets = table(&corpus.join("sets.tsv"));
    assert_eq!(sets.len(), 15);
    for set in sets {
        let files: Vec<_> = set[2].split(' ').map(|file| corpus.join(file)).collect();
        for given in [None, Some(set[1].parse().unwrap())] {
            let schema = Schema::load(&files, given).unwrap();
            let dialect = if set[0] == "tdlib-td" { Dialect::Td } else { set[1].parse().unwrap() };
            assert_eq!(schema.dialect(), dialect, "{}", set[0]);
            let declared: Vec<_> = schema.combinators().map(|(_, c)| c).filter(|c| !c.built_in).collect();
            let functions = schema.functions().count();
            assert_eq!([(declared.len() - functions).to_string(), functions.to_string()], set[3..5], "{}", set[0]);
            if set[6] == "-" {
                continue;
            }
            let tags = table(&corpus.join(&set[6]));
            assert_eq!(tags.len(), declared.len());
            for (combinator, real) in declared.into_iter().zip(tags) {
                let written = if combinator.tag_is_explicit { "explicit" } else { "implicit" };
                assert_eq!([&combinator.name, &format!("{:08x}", combinator.tag), written], real[..]);
            }
        }
    }
}

#[test]
fn base_types_have_the_tags_of_the_declared_ones() {
    let Some(corpus) = shared("tl-corpus") else { return };
    for (file, dialect) in [("vk/kphp/common.tl", Dialect::Vk), ("ton/lite_api.tl", Dialect::Ton)] {
        let declared = Schema::load(&[corpus.join(file)], Some(dialect)).unwrap();
        let base = Schema::parse("empty.tl", "", Some(dialect)).unwrap();
        assert!(base.combinators().len() >= 14);
        for (_, combinator) in base.combinators() {
            assert_eq!(combinator.tag, declared[declared.combinator_named(&combinator.name).unwrap()].tag);
        }
        for (_, ty) in base.types() {
            let real = &declared[declared.type_named(&ty.name).unwrap()];
            assert_eq!(std::mem::discriminant(&ty.kind), std::mem::discriminant(&real.kind), "{}", ty.name);
        }
    }
}

#[test]
fn every_set_passes_the_check_and_survives_a_tlo() {
    let Some(corpus) = shared("tl-corpus") else { return };
    for set in table(&corpus.join("sets.tsv")) {
        let files: Vec<_> = set[2].split(' ').map(|file| corpus.join(file)).collect();
        let checked = Check::default().run(Inputs::from_paths(&files), []);
        assert!(!checked.report.has_errors(), "{:?}", checked.report);
        let schema = checked.schema.unwrap();
        let read_back = inputs("schema.tlo", schema.to_tlo().unwrap()).load(None).unwrap();
        assert_eq!(read_back.dialect(), schema.dialect(), "{}", set[0]);
        for report in [compare(&schema, &read_back), compare(&read_back, &schema)] {
            assert!(report.diagnostics.is_empty(), "{}: {report:?}", set[0]);
        }
    }
}

#[test]
fn our_tlo_is_the_real_one_but_for_the_date() {
    let Some(corpus) = shared("tl-corpus") else { return };
    let shop = Schema::load(&[corpus.join("vk/kphp/common.tl"), corpus.join("tlo/shop.tl")], None).unwrap();
    let mut real = std::fs::read(corpus.join("tlo/shop.tlo")).unwrap();
    let from_real = inputs("shop.tlo", real.clone()).load(None).unwrap();
    assert_eq!(codes(&compare(&shop, &from_real)), [""; 0]);
    real[8..12].fill(0);
    assert!(shop.to_tlo().unwrap() == real);
}

#[test]
fn every_compatibility_verdict() {
    let Some(folder) = shared("tl-compat") else { return };
    let pairs = table(&folder.join("verdicts.tsv"));
    assert_eq!(pairs.len(), 34);
    for pair in pairs {
        let load = |file: &str| Schema::load(&[folder.join(&pair[0]).join(file)], None).unwrap();
        let report = compare(&load("old.tl"), &load("new.tl"));
        assert_eq!(report.has_errors(), pair[1] == "breaking", "{}: {report:?}", pair[0]);
        if pair[1] == "safe" {
            assert_eq!(!report.diagnostics.is_empty(), pair[2] == "yes", "{}: {report:?}", pair[0]);
        }
    }
}
