//! Turns the results of a criterion benchmark into a table: each group is a row, and each function a column.

use std::process::Command;

use serde_json::Value;
use tine_bench_php::files_under;
use tine_bench_table::{Cell, Table};

use crate::tools::{Bench, Stop};

/// Runs `cargo_bench`. A function is `Tine`, one of `peers`, or an aside.
pub fn measure(bench: &Bench, cargo_bench: &mut Command, peers: &[&str]) -> Result<Table, Stop> {
    let home = tempfile::tempdir()?;
    cargo_bench.env("CRITERION_HOME", home.path()).arg("--");
    if bench.quick {
        cargo_bench.args(["--warm-up-time=0.001", "--measurement-time=0.01", "--sample-size=10"]);
    }
    bench.measure(cargo_bench)?;

    let mut results = files_under(home.path())?;
    results.retain(|path| path.ends_with("new/benchmark.json"));
    results.sort_by_cached_key(|path| path.metadata().and_then(|it| it.modified()).ok());
    let mut table = Table::new("Work");
    for path in results {
        let names: Value = serde_json::from_slice(&std::fs::read(&path)?)?;
        let estimates: Value = serde_json::from_slice(&std::fs::read(path.with_file_name("estimates.json"))?)?;
        let (Some(row), Some(column), Some(nanoseconds)) =
            (names["group_id"].as_str(), names["function_id"].as_str(), estimates["median"]["point_estimate"].as_f64())
        else {
            return Err(format!("{} is not a result of a function in a group", path.display()).into());
        };
        let cell = Cell::Seconds(nanoseconds / 1e9);
        match column {
            "Tine" => table.ours(row, cell),
            _ if peers.contains(&column) => table.peer(row, column, cell),
            _ => table.aside(row, column, cell),
        }
    }
    Ok(table)
}
