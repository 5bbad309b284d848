//! Runs the generated PHP serialisers under real PHP, on the vectors and on random values of every corpus set.
//!
//! ```text
//! cargo run -p tine-tl-conformance --example php_suite -- PATH_TO_PHP
//! ```

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use serde_json::{Value, json};
use tine_tl_codegen::php::Classes;
use tine_tl_conformance::random::Generator;
use tine_tl_conformance::vectors::{self, Vector};
use tine_tl_conformance::{SETS, Set};
use tine_tl_json::JsonCodec;
use tine_tl_layout::Layout;
use tine_tl_schema::{Inputs, Schema};

const VALUES_PER_FUNCTION: usize = 4;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let php = std::env::args_os().nth(1).ok_or("usage: php_suite PATH_TO_PHP")?;
    let scripts = Path::new(env!("CARGO_MANIFEST_DIR")).join("php");
    let (mut vectors, mut all_passed) = (vectors::by_set(), true);
    for set in SETS {
        let folder = tempfile::tempdir()?;
        let vectors = vectors.remove(set.name).unwrap_or_default();
        let schema = with_probes(set, &vectors)?;
        Classes::for_compiler(&schema).write_to(&folder.path().join("compiler"))?;
        Classes::for_editors(&set.load(), &[])?.write_to(&folder.path().join("editors"))?;
        fs::write(folder.path().join("cases.json"), Value::from(cases(&schema, &vectors)?).to_string())?;

        let mut runs = vec![("load_all.php", "editors"), ("load_all.php", "compiler"), ("round_trip.php", "compiler")];
        runs.extend((set.name == "awkward").then_some(("awkward.php", "compiler")));
        for (script, classes) in runs {
            let output = Command::new(&php).arg(scripts.join(script)).arg(folder.path().join(classes)).output()?;
            print!(
                "{} {script} {classes}: {}",
                set.name,
                String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
            );
            all_passed &= output.status.success();
        }
    }
    Ok(if all_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Only what a function reaches has classes, so each vector's type becomes the result of a function `probe.p<index>`.
fn with_probes(set: &Set, vectors: &[Vector]) -> Result<Schema, String> {
    let (plain, mut probes) = (set.load(), String::from("---functions---\n"));
    for (index, vector) in vectors.iter().enumerate() {
        let ty = match plain.combinator_named(vector.type_name()).map(|id| &plain[id]) {
            Some(combinator) => combinator.constructs().map(|ty| plain[ty].name.as_str()),
            None => Some(vector.type_name()),
        };
        probes.extend(ty.map(|ty| format!("probe.p{index} = {ty};\n")));
    }
    let mut inputs = Inputs::from_paths(set.files);
    inputs.add("probes.tl", probes);
    inputs.load(Some(plain.dialect())).map_err(|report| report.to_string())
}

fn cases(schema: &Schema, vectors: &[Vector]) -> Result<Vec<Value>, Box<dyn Error>> {
    let (layout, codec) = (Layout::new(schema), JsonCodec::new(schema));
    let has_class = |name: &str| {
        let function = schema.combinator_named(name).map(|id| &schema[id]);
        function.is_some_and(|function| !function.has_annotation("internal") && function.name != "rpcInvokeReq")
    };
    let mut cases = Vec::new();
    for (index, vector) in vectors.iter().enumerate() {
        let Some(mut bytes) = vector.bytes() else { continue };
        if vector.line["boxed"] == false {
            let id = schema.combinator_named(vector.type_name()).ok_or("a bare vector names a combinator")?;
            bytes.splice(..0, schema[id].tag.to_le_bytes());
        }
        let (place, json, bytes) = (&vector.place, &vector.line["json"], hex::encode(bytes));
        let call = |name: &str, json: String| {
            Ok::<_, Box<dyn Error>>(hex::encode(
                codec.encode(&codec.target(name).map_err(|report| report.to_string())?, &json)?,
            ))
        };
        let probe = format!("probe.p{index}");
        if let Some(function) = vector.text("result_of").filter(|function| has_class(function)) {
            let request = call(function, vector.line["request"].to_string())?;
            cases.push(json!({ "place": place, "request": request, "result": bytes, "json": json }));
        } else if has_class(&probe) {
            cases.push(json!({ "place": place, "request": call(&probe, "{}".into())?, "result": bytes, "json": json }));
        } else if has_class(vector.type_name()) {
            cases.push(json!({ "place": place, "request": bytes, "json": json }));
        }
    }
    let mut generator = Generator::new(&layout, 1);
    for (id, function) in
        schema.functions().filter(|(_, function)| has_class(&function.name) && function.params.is_empty())
    {
        // PHP takes TON's `object` as all the remaining bytes, and this one test type has a field after it.
        if function.name == "getTestObject" {
            continue;
        }
        for _ in 0..VALUES_PER_FUNCTION {
            let (request, result) = generator.boxed(id.into());
            cases.push(
                json!({ "place": function.name, "request": hex::encode(request), "result": result.map(hex::encode) }),
            );
        }
    }
    Ok(cases)
}
