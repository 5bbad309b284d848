//! Real schemas against what real tools made of them.

use tine_tl_schema::{Dialect, Schema};

use crate::{shared, table};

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
