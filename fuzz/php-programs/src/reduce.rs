//! Makes a program smaller while it still differs. Builds are slow, so many candidates are tried in each.

use tine_bench_php::Outcome;

use crate::tree::{Edit, Node};

const CANDIDATES: usize = 16;

/// `differ` tells, for each of some programs, whether it shows the difference.
pub fn reduce(mut program: Node, differ: impl Fn(&[Node]) -> Outcome<Vec<bool>>) -> Outcome<Node> {
    let mut failed = 0;
    loop {
        let edits: Vec<Edit> = program.edits().into_iter().skip(failed).take(CANDIDATES).collect();
        if edits.is_empty() {
            return Ok(program);
        }
        let verdicts = differ(&edits.iter().map(|edit| program.edited(edit)).collect::<Vec<_>>())?;
        // Those that work alone mostly work together: `steps` applies ever more of them.
        let (mut taken, mut steps): (Vec<&Edit>, Vec<Node>) = Default::default();
        for (edit, _) in edits.iter().zip(verdicts).filter(|(_, differs)| *differs) {
            if !taken.iter().any(|other| other.overlaps(edit)) {
                steps.push(steps.last().unwrap_or(&program).edited(edit));
                taken.push(edit);
            }
        }
        if steps.is_empty() {
            failed += edits.len();
            continue;
        }
        let furthest = differ(&steps[1..])?.iter().rposition(|&differs| differs).map_or(0, |index| index + 1);
        (program, failed) = (steps.swap_remove(furthest), 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grammar::Grammar;
    use crate::mode::Mode;

    #[test]
    fn a_program_shrinks_to_what_shows_the_difference() {
        let grammar = Grammar::new();
        let shows = |program: &Node| program.render().contains(" << ");
        let program = (0..).map(|seed| Mode::Typed.program(&grammar, seed)).find(shows).unwrap();
        let reduced = reduce(program.clone(), |all| Ok(all.iter().map(shows).collect())).unwrap();
        assert!(shows(&reduced));
        assert!(reduced.render().len() * 2 < program.render().len(), "{}", reduced.render());
    }
}
