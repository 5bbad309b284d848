//! Memory per parked fork, page tables included, and what is left after they end. Argument: how many (1,000,000).

use std::rc::Rc;
use std::time::Duration;

use tine_fibers::{WaitList, fork, sleep};

/// Resident bytes plus page tables.
fn memory() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let lines = status.lines().filter(|line| line.starts_with("VmRSS:") || line.starts_with("VmPTE:"));
    lines.map(|line| line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() * 1024.0).sum()
}

fn main() -> tine_fibers::Result<()> {
    let count = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(1_000_000);
    let gate = Rc::new(WaitList::new("the gate"));
    let before = memory();
    let futures = (0..count).map(|_| gate.clone()).map(|gate| fork(move || gate.wait(None).is_ok()));
    let futures = futures.collect::<Result<Vec<_>, _>>()?;
    let mappings = std::fs::read_to_string("/proc/self/maps").unwrap().lines().count();
    let each = (memory() - before) / count as f64;
    println!(
        "{count} parked forks take {each:.0} bytes each, page tables included, and the process has {mappings} mappings."
    );

    gate.wake_all();
    for future in futures {
        assert!(future.wait()?);
    }
    sleep(Duration::from_millis(1500))?;
    println!("{:.0} MB remain 1.5 s after they end.", (memory() - before) / 1e6);
    Ok(())
}
