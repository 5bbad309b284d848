//! Runs the benchmarks and rewrites `docs/speed.md` and its chart. The page is the only store of figures.

mod chart;
mod criterion;
mod page;
mod php;
mod rust;
mod tools;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use page::Page;
use tools::{Bench, Stop};

/// Gives Markdown.
type Measure = fn(&Bench) -> Result<String, Stop>;

/// Each has a place on the page, under the same name.
const SECTIONS: [(&str, Measure); 18] = [
    ("programs", php::programs),
    ("more-programs", php::more_programs),
    ("packages", php::packages),
    ("builtins", php::builtins),
    ("kphp-additions", php::kphp_additions),
    ("start-up", php::start_up),
    ("forks", php::forks),
    ("php-rpc", php::rpc),
    ("server", rust::server),
    ("databases", php::databases),
    ("network", php::network),
    ("fibers", rust::fibers),
    ("rpc", rust::rpc),
    ("tl-schema", rust::tl_schema),
    ("tl-codec", rust::tl_codec),
    ("small-builds", php::small_builds),
    ("large-builds", php::large_builds),
    ("stub-builds", rust::stub_builds),
];
const SLOW: [&str; 2] = ["large-builds", "stub-builds"];

/// Run the benchmarks beside their peers, and rewrite docs/speed.md. Sections that do not run keep their figures.
#[derive(Parser)]
struct Arguments {
    /// The sections to run [default: all but large-builds and stub-builds]
    #[arg(value_parser = SECTIONS.map(|(name, _)| name))]
    sections: Vec<String>,
    /// Also run large-builds and stub-builds, which take minutes each
    #[arg(long)]
    slow: bool,
    /// Only draw the chart again, from the page
    #[arg(long, conflicts_with_all = ["sections", "slow"])]
    chart_only: bool,
    #[command(flatten)]
    bench: Bench,
}

fn main() -> ExitCode {
    tine_bench_php::exit(Arguments::parse().run())
}

impl Arguments {
    /// Returns whether no section failed.
    fn run(&self) -> tine_bench_php::Outcome<bool> {
        let published = tools::in_repository("docs/speed.md");
        let mut page = Page::read(&published)?;
        let output: PathBuf = if self.bench.quick { tools::scratch("speed.md")? } else { published };
        let (mut summary, mut is_fine) = (Vec::new(), true);
        for (name, measure) in SECTIONS.into_iter().filter(|(name, _)| self.wants(name)) {
            eprintln!("== {name}");
            let started = Instant::now();
            let outcome = match measure(&self.bench) {
                Ok(figures) => {
                    println!("{figures}");
                    page.replace(name, &format!("{}\n\n{}", figures.trim(), tools::machine()?))?;
                    page.write(&output)?;
                    let omissions = figures.lines().filter(|line| line.starts_with("Skipped"));
                    ["measured."].into_iter().chain(omissions).collect::<Vec<_>>().join(" ")
                }
                Err(Stop::Built) => "built".into(),
                Err(Stop::Skipped(reason)) => format!("skipped, and its figures kept: {reason}"),
                Err(Stop::Failed(error)) => {
                    is_fine = false;
                    format!("FAILED, and its figures kept: {error}")
                }
            };
            summary.push(format!("{name:15}{:4} s  {outcome}", started.elapsed().as_secs()));
        }
        summary.iter().for_each(|line| eprintln!("{line}"));
        if !self.bench.build_only {
            page.write(&output)?;
            chart::draw(&page.ratios(), &output.with_extension("svg"))?;
            eprintln!("wrote {} and its chart", output.display());
        }
        Ok(is_fine)
    }

    fn wants(&self, name: &str) -> bool {
        let by_default = if SLOW.contains(&name) { self.slow } else { self.sections.is_empty() && !self.chart_only };
        by_default || self.sections.iter().any(|section| section == name)
    }
}

#[test]
fn the_page_has_a_place_for_each_section() {
    let mut page = Page::read(&tools::in_repository("docs/speed.md")).unwrap();
    for (name, _) in SECTIONS {
        page.replace(name, "| a | 2.00x |").unwrap();
    }
    assert_eq!(page.ratios().len(), SECTIONS.len());
}
