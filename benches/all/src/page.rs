//! The page of figures: written by hand, except between `<!-- figures: NAME -->` and `<!-- end -->`.

use std::path::Path;

use tine_bench_php::Outcome;

const START: &str = "<!-- figures: ";
const END: &str = "<!-- end -->";

pub struct Page(String);

impl Page {
    pub fn read(path: &Path) -> Outcome<Page> {
        Ok(Page(std::fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?))
    }

    pub fn write(&self, path: &Path) -> Outcome {
        Ok(std::fs::write(path, &self.0).map_err(|error| format!("{}: {error}", path.display()))?)
    }

    pub fn replace(&mut self, section: &str, figures: &str) -> Outcome {
        let mark = format!("{START}{section} -->");
        let start = self.0.find(&mark).ok_or_else(|| format!("the page has no {mark}"))? + mark.len();
        let length = self.0[start..].find(END).filter(|length| !self.0[start..][..*length].contains(START));
        let length = length.ok_or_else(|| format!("the page has no {END} for {mark}"))?;
        self.0.replace_range(start..start + length, &format!("\n{figures}\n"));
        Ok(())
    }

    /// Each heading, with the cells such as `2.50x` in the tables under it.
    pub fn ratios(&self) -> Vec<(&str, Vec<f64>)> {
        let mut found: Vec<(&str, Vec<f64>)> = Vec::new();
        for line in self.0.lines() {
            if line.starts_with('#') {
                found.push((line.trim_start_matches(['#', ' ']), Vec::new()));
            } else if let Some((_, ratios)) = found.last_mut()
                && line.starts_with('|')
                && !line.contains(tine_bench_table::MEAN)
            {
                let cells = line.split('|').filter_map(|cell| cell.trim().strip_suffix('x')?.parse::<f64>().ok());
                // A logarithmic scale has no place for one that was rounded to zero.
                ratios.extend(cells.map(|ratio| ratio.max(0.005)));
            }
        }
        found.retain(|(_, ratios)| !ratios.is_empty());
        found
    }
}

#[test]
fn other_sections_keep_their_figures() {
    let section = |name: &str, rows: &str| format!("## {name}\ntext\n{START}{name} -->\n{rows}\n{END}\n");
    let mut page = Page([section("a", "| old | 9x |"), section("b", "| kept | 3 ms | 1.50x |")].concat());
    page.replace("a", "| new | 2x |\n| Geometric mean | 7x |").unwrap();
    assert_eq!(page.ratios(), [("a", vec![2.0]), ("b", vec![1.5])]);
    assert!(page.replace("c", "").is_err());
    assert!(Page(page.0.replacen(END, "", 1)).replace("a", "").is_err());
}
