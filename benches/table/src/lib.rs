//! The Markdown table that every benchmark prints: Tine, its peers, and how many times faster Tine is than the best of them.

use std::collections::HashMap;
use std::fmt;

/// The title of the row that sums up the ratios above it.
pub const MEAN: &str = "Geometric mean";

#[derive(Clone, Debug)]
pub enum Cell {
    Seconds(f64),
    PerSecond(f64),
    Bytes(f64),
    Text(String),
}

/// In the order in which they are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Ours,
    Peer,
    Ratio,
    Aside,
}

/// Rows and columns appear in the order of their first cells.
pub struct Table {
    corner: String,
    columns: Vec<(Role, String)>,
    rows: Vec<(String, HashMap<String, Cell>)>,
    has_mean: bool,
}

impl Table {
    /// `corner` says what the rows are.
    pub fn new(corner: &str) -> Table {
        Table { corner: corner.into(), columns: Vec::new(), rows: Vec::new(), has_mean: false }
    }

    pub fn with_mean(self) -> Table {
        Table { has_mean: true, ..self }
    }

    pub fn ours(&mut self, row: &str, cell: Cell) {
        self.set(row, Role::Ours, "Tine", cell);
    }

    pub fn peer(&mut self, row: &str, name: &str, cell: Cell) {
        self.set(row, Role::Peer, name, cell);
    }

    /// A figure that the ratio leaves out, such as a latency or a physical limit.
    pub fn aside(&mut self, row: &str, title: &str, cell: Cell) {
        self.set(row, Role::Aside, title, cell);
    }

    fn set(&mut self, row: &str, role: Role, title: &str, cell: Cell) {
        if !self.columns.iter().any(|(_, known)| known == title) {
            self.columns.push((role, title.into()));
        }
        let index = self.rows.iter().position(|(known, _)| known == row).unwrap_or_else(|| {
            self.rows.push((row.into(), HashMap::new()));
            self.rows.len() - 1
        });
        self.rows[index].1.insert(title.into(), cell);
    }

    fn ratio(&self, cells: &HashMap<String, Cell>) -> Option<f64> {
        let least_cost = |wanted| {
            let titles = self.columns.iter().filter(|(role, _)| *role == wanted);
            titles.filter_map(|(_, title)| cells.get(title)?.cost()).reduce(f64::min)
        };
        Some(least_cost(Role::Peer)? / least_cost(Role::Ours)?)
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let ratios: Vec<f64> = self.rows.iter().filter_map(|(_, cells)| self.ratio(cells)).collect();
        let mut columns = self.columns.clone();
        columns.extend((!ratios.is_empty()).then(|| (Role::Ratio, "Ratio".into())));
        columns.sort_by_key(|(role, _)| *role);

        let titles: Vec<&str> = columns.iter().map(|(_, title)| title.as_str()).collect();
        writeln!(out, "| {} | {} |\n|---|{}", self.corner, titles.join(" | "), "---:|".repeat(columns.len()))?;
        let mut write_row = |name: &str, cells: &HashMap<String, Cell>, ratio: Option<f64>| {
            let show = |(role, title): &(Role, String)| match role {
                Role::Ratio => ratio.map(|ratio| format!("{ratio:.2}x")),
                _ => cells.get(title).map(Cell::to_string),
            };
            let shown: Vec<String> = columns.iter().map(|column| show(column).unwrap_or_default()).collect();
            writeln!(out, "| {name} | {} |", shown.join(" | "))
        };
        for (name, cells) in &self.rows {
            write_row(name, cells, self.ratio(cells))?;
        }
        if self.has_mean && ratios.len() > 1 {
            write_row(MEAN, &HashMap::new(), Some(geometric_mean(&ratios)))?;
        }
        Ok(())
    }
}

impl Cell {
    fn cost(&self) -> Option<f64> {
        match self {
            Cell::Seconds(seconds) => Some(*seconds),
            Cell::PerSecond(rate) => Some(rate.recip()),
            Cell::Bytes(_) | Cell::Text(_) => None,
        }
    }
}

/// Three significant digits, in the largest unit that fits.
impl fmt::Display for Cell {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (value, units): (f64, &[&str]) = match self {
            Cell::Seconds(seconds) => (seconds * 1e9, &[" ns", " µs", " ms", " s"]),
            Cell::PerSecond(rate) => (*rate, &["/s", "k/s", "M/s"]),
            Cell::Bytes(bytes) => (*bytes, &[" B", " KB", " MB", " GB"]),
            Cell::Text(text) => return out.write_str(text),
        };
        let step = ((value.log10() / 3.0) as usize).min(units.len() - 1);
        let value = value / 1000f64.powi(step as i32);
        let decimals = 2usize.saturating_sub(value.log10() as usize);
        write!(out, "{value:.decimals$}{}", units[step])
    }
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

#[test]
fn the_ratio_is_to_the_best_peer() {
    let mut table = Table::new("Work").with_mean();
    table.aside("time", "Limit", Cell::Seconds(5e-10));
    table.peer("time", "slow", Cell::Seconds(1200.0));
    table.peer("time", "quick", Cell::Seconds(0.02));
    table.ours("time", Cell::Seconds(0.0025));
    table.ours("rate", Cell::PerSecond(3e6));
    table.peer("rate", "slow", Cell::PerSecond(1.5e6));
    table.peer("rate", "quick", Cell::Text("fails".into()));
    let expected = "| Work | Tine | slow | quick | Ratio | Limit |
|---|---:|---:|---:|---:|---:|
| time | 2.50 ms | 1200 s | 20.0 ms | 8.00x | 0.50 ns |
| rate | 3.00M/s | 1.50M/s | fails | 2.00x |  |
| Geometric mean |  |  |  | 4.00x |  |
";
    assert_eq!(table.to_string(), expected);
}
