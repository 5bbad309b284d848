//! Any bytes get a report that can be drawn. A valid schema also reads back from its `.tlo` with the same layout.

#![no_main]

use tine_diagnostics::Format;
use tine_tl_schema::{Check, Inputs, compare};

const OLD: &[u8] = include_bytes!("../../../tl-schema/tests/schema/sample.tl");

fn inputs(content: &[u8]) -> Inputs {
    let mut inputs = Inputs::default();
    inputs.add("input", content);
    inputs
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let checked = Check::default().run(inputs(data), [inputs(OLD)]);
    checked.report.render(Format::Human);
    checked.report.render(Format::Github);
    let Some(schema) = checked.schema else { return assert!(checked.report.has_errors()) };
    assert!(compare(&schema, &schema).diagnostics.is_empty());
    if let Ok(tlo) = schema.to_tlo() {
        let report = compare(&schema, &inputs(&tlo).load(Some(schema.dialect())).unwrap());
        assert!(!report.has_errors(), "{report:?}");
    }
});
