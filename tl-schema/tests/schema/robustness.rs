//! Files as editors save them, and input that is cut short, damaged or oversized.

use tine_diagnostics::Format;
use tine_tl_schema::{Check, Schema, compare};

use crate::{check, codes, inputs};

const SAMPLE: &str = include_str!("sample.tl");

#[test]
fn line_ends_a_bom_and_tabs_change_nothing() {
    let meaning = |text: &str| {
        let schema = Schema::parse("a.tl", text, None).unwrap();
        let fields = schema.combinators().flat_map(|(_, combinator)| &combinator.fields).map(|field| &field.doc);
        let docs: Vec<_> = schema.combinators().map(|(_, combinator)| &combinator.doc).chain(fields).cloned().collect();
        (schema.to_tlo().unwrap(), docs, codes(&check(text, None)))
    };
    let windows = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"));
    for variant in [&windows, &SAMPLE.replace("    ", "\t"), SAMPLE.trim_end()] {
        assert_eq!(meaning(variant), meaning(SAMPLE));
    }
    assert_eq!(check(windows, None).to_string(), check(SAMPLE, None).to_string());
}

#[test]
fn other_encodings_and_tl2_are_named() {
    assert_eq!(codes(&check(*b"a = A; // \xef\xf0\xe8\n", None)), ["encoding"]);
    assert_eq!(codes(&inputs("a.tl2", "point = x:int32;").load(None).unwrap_err()), ["tl2"]);
}

#[test]
fn a_file_cut_inside_a_declaration_is_an_error() {
    let start = SAMPLE.find("@read").unwrap();
    for end in start + 1..=start + SAMPLE[start..].find(';').unwrap() {
        assert!(check(&SAMPLE[..end], None).has_errors(), "{}", &SAMPLE[start..end]);
    }
    let tlo = Schema::parse("a.tl", SAMPLE, None).unwrap().to_tlo().unwrap();
    for end in (0..tlo.len()).step_by(7) {
        assert_eq!(codes(&inputs("a.tlo", &tlo[..end]).load(None).unwrap_err()), ["bad-tlo"]);
    }
}

#[test]
fn oversized_input_meets_a_limit() {
    let many = |part: &str| part.repeat(100_000);
    let doubling: String =
        (1..60).map(|n| format!("t{n} {{x:Type}} a:(t{0} (vector x)) b:(t{0} (Maybe x)) = T{n} x;\n", n - 1)).collect();
    for text in [
        format!("a x:{} = A;", many("(")),
        format!("a x:{} = A;", many("vector<")),
        format!("a x:{} = A;", many("2*[")),
        format!("a {} = A;", many("x:int ")),
        format!("a {} = A;", many("{x:#}")),
        format!("{} = A;", many("a")),
        many("?;\n"),
        format!("t0 {{x:Type}} = T0 x;\n{doubling}"),
    ] {
        assert_eq!(codes(&check(text.as_str(), None)).last(), Some(&"limit"), "{}", &text[..40]);
    }
}

#[test]
fn long_chains_of_types_need_no_deep_stack() {
    let chain = |end: &str| (0..10_000).map(|n| format!("t{n} x:t{} = T{n};\n", n + 1)).collect::<String>() + end;
    assert_eq!(codes(&check(chain("t10000 = T10000;"), None)), [""; 0]);
    assert_eq!(codes(&check(chain("t10000 x:t0 = T10000;"), None)), ["infinite-type"]);
}

/// A damaged schema gets errors that can be drawn, or else is compatible with itself and with its `.tlo`.
#[test]
fn random_damage_is_reported_or_harmless() {
    let tlo = Schema::parse("a.tl", SAMPLE, None).unwrap().to_tlo().unwrap();
    let mut random = fastrand::Rng::with_seed(4);
    let mut valid = 0;
    for round in 0..1000 {
        let mut bytes = if round % 4 == 0 { tlo.clone() } else { SAMPLE.into() };
        let (from, to) = (random.usize(..bytes.len() - 8), random.usize(..bytes.len() - 8));
        let copied = bytes[from..from + random.usize(..4)].to_vec();
        let replaced = if round % 4 == 0 { copied.len() } else { random.usize(..4) };
        bytes.splice(to..to + replaced, copied);
        let checked = Check::default().run(inputs("new", bytes), [inputs("old", SAMPLE)]);
        assert_eq!(checked.report.render(Format::Human).is_empty(), checked.report.diagnostics.is_empty());
        let Some(schema) = checked.schema else {
            assert!(checked.report.has_errors());
            continue;
        };
        valid += 1;
        let read_back = inputs("a.tlo", schema.to_tlo().unwrap()).load(Some(schema.dialect())).unwrap();
        assert!(!compare(&schema, &read_back).has_errors() && !compare(&read_back, &schema).has_errors());
    }
    assert!((100..900).contains(&valid), "{valid}");
}
