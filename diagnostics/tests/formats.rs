use serde_json::{Value, json};
use tine_diagnostics::{Diagnostic, Format, Report, Sources, Span, near_miss};

fn report() -> Report {
    let mut sources = Sources::default();
    let file = sources.add("my dir/a,b.tl", "// é\r\né x:itn;\r\n");
    let error = Diagnostic::error("unknown-type", "100% wrong\n::notice::text")
        .label(Span::new(file, 12..15), "here")
        .label(Span::new(file, 3..5), "and here")
        .help("fix it");
    Report { sources, diagnostics: vec![error, Diagnostic::warning("whole", "no place")] }
}

fn parsed(format: Format) -> Value {
    serde_json::from_str(&report().render(format)).unwrap()
}

#[test]
fn json_counts_columns_in_characters() {
    let label = json!({
        "file": "my dir/a,b.tl", "line": 2, "column": 5, "end_line": 2, "end_column": 8, "message": "here",
    });
    assert_eq!(parsed(Format::Json)["diagnostics"][0]["labels"][0], label);
}

#[test]
fn github_commands_keep_text_as_text() {
    let expected = "::error file=my dir/a%2Cb.tl,line=2,col=5,endColumn=8,title=unknown-type::\
        100%25 wrong%0A::notice::text%0Ahelp: fix it\n::warning title=whole::no place\n";
    assert_eq!(report().render(Format::Github), expected);
}

#[test]
fn sarif_has_one_location_and_the_rest_as_related() {
    let sarif = parsed(Format::Sarif);
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "my%20dir/a%2Cb.tl");
    assert_eq!(result["relatedLocations"][0]["physicalLocation"]["region"]["startLine"], 1);
    assert_eq!(sarif["runs"][0]["tool"]["driver"]["rules"], json!([{ "id": "unknown-type" }, { "id": "whole" }]));
}

#[test]
fn any_span_can_be_drawn() {
    for text in ["", "\n", "é\r\n\r\n€\t\n\n", "a\r"] {
        let mut sources = Sources::default();
        let file = sources.add("a", text);
        for start in 0..text.len() + 2 {
            for end in start..text.len() + 2 {
                let diagnostics = vec![Diagnostic::error("code", "message").at(Span::new(file, start..end))];
                let report = Report { sources: sources.clone(), diagnostics };
                assert!(report.to_string().starts_with("error[code]: message"));
                assert!(report.render(Format::Github).starts_with("::error file=a,line="));
            }
        }
    }
}

#[test]
fn a_near_miss_is_near() {
    assert_eq!(near_miss("strng", ["long", "String", "string"]), Some("string"));
    assert_eq!(near_miss("userId", ["user_id", "chat_id"]), Some("user_id"));
    assert_eq!(near_miss("point", ["photo", "int"]), None);
    assert_eq!(near_miss("x", ["y"]), None);
}
