//! Grows programs from the rules under `grammar/`.
//!
//! A rule is a line `name` or `name: group`, and then its alternatives, each `  WEIGHT [flags] text`. Lines indented by
//! four continue an alternative. The first alternative is the simplest: deep nesting within a group falls back to it.
//!
//! | In the text | Meaning |
//! |---|---|
//! | `` `rule` `` | One of the rule's alternatives. |
//! | `` `rule*3` `` | One to three of them, each on its own line. |
//! | `` `rule?$x` `` | Left out unless `$x` is used beside it. |
//! | `` `rule +a -b` `` | With the flag `a` set and `b` cleared. |
//! | `_U` | A number that is unique to this use of the alternative. |
//! | `_N` | The number of the program within its batch. |

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::tree::Node;

const SOURCES: [&str; 4] = [
    include_str!("../grammar/declarations.txt"),
    include_str!("../grammar/statements.txt"),
    include_str!("../grammar/expressions.txt"),
    include_str!("../grammar/arguments.txt"),
];

/// How deep the rules of one group nest.
const NESTING: usize = 3;

struct Alternative {
    weight: u32,
    flags: Vec<&'static str>,
    text: String,
}

struct Rule {
    group: Option<&'static str>,
    alternatives: Vec<Alternative>,
}

pub struct Grammar(BTreeMap<&'static str, Rule>);

impl Grammar {
    pub fn new() -> Grammar {
        let mut rules: Vec<(&str, Rule)> = Vec::new();
        for line in SOURCES.iter().flat_map(|source| source.lines()).filter(|it| !it.is_empty() && !it.starts_with('#'))
        {
            let Some(indented) = line.strip_prefix("  ") else {
                let (name, group) = line.split_once(": ").map_or((line, None), |(name, group)| (name, Some(group)));
                rules.push((name, Rule { group, alternatives: Vec::new() }));
                continue;
            };
            let alternatives = &mut rules.last_mut().expect("a rule comes first").1.alternatives;
            if let Some(more) = indented.strip_prefix("  ") {
                alternatives.last_mut().expect("an alternative comes first").text += &format!("\n{more}");
                continue;
            }
            let (weight, text) = indented.split_once(' ').unwrap_or((indented, ""));
            let is_flags = |(flags, _): &(&str, &str)| flags.starts_with(|it: char| it.is_ascii_lowercase());
            let (flags, text) =
                text.strip_prefix('[').and_then(|it| it.split_once("] ")).filter(is_flags).unwrap_or(("", text));
            let weight = weight.parse().unwrap_or_else(|_| panic!("no weight in `{line}`"));
            alternatives.push(Alternative { weight, flags: flags.split_whitespace().collect(), text: text.into() });
        }
        Grammar(rules.into_iter().collect())
    }

    pub fn has(&self, rule: &str) -> bool {
        self.0.contains_key(rule)
    }
}

/// Grows one program.
pub struct Grower<'a> {
    pub grammar: &'a Grammar,
    pub rng: Rng,
    flags: Vec<&'a str>,
    groups: Vec<&'static str>,
    /// Each program favours some alternatives and never takes others, so that rare ones meet.
    weights: BTreeMap<&'static str, Vec<u32>>,
    serial: u32,
}

impl<'a> Grower<'a> {
    pub fn new(grammar: &'a Grammar, seed: u64, flags: &[&'a str]) -> Grower<'a> {
        let (rng, flags) = (Rng::with_seed(seed), flags.to_vec());
        Grower { grammar, rng, flags, groups: Vec::new(), weights: BTreeMap::new(), serial: 0 }
    }

    pub fn grow(&mut self, name: &str) -> Node {
        let (&name, rule) = self.grammar.0.get_key_value(name).unwrap_or_else(|| panic!("no rule `{name}`"));
        let text = &rule.alternatives[self.choose(name, rule)].text;
        self.serial += 1;
        let unique = self.serial.to_string();
        self.groups.extend(rule.group);
        let child = |(index, piece): (usize, &'a str)| match index % 2 {
            0 => Node::text(piece.replace("_U", &unique)),
            _ => self.expand(piece),
        };
        let children = text.split('`').enumerate().map(child).collect();
        self.groups.truncate(self.groups.len() - usize::from(rule.group.is_some()));
        Node { rule: name, ..Node::sequence(children) }
    }

    fn choose(&mut self, name: &'static str, rule: &Rule) -> usize {
        let nesting = self.groups.iter().filter(|&&group| Some(group) == rule.group).count();
        if self.rng.usize(..NESTING) < nesting {
            return 0;
        }
        let rng = &mut self.rng;
        let mut skewed =
            |(index, it): (usize, &Alternative)| it.weight * if index == 0 { 2 } else { [0, 1, 2, 5][rng.usize(..4)] };
        let weights =
            self.weights.entry(name).or_insert_with(|| rule.alternatives.iter().enumerate().map(&mut skewed).collect());
        let is_allowed = |it: &Alternative| it.flags.iter().all(|flag| self.flags.contains(flag));
        let mut total = 0;
        let mut running = |(it, weight): (&Alternative, &u32)| {
            total += if is_allowed(it) { *weight } else { 0 };
            total
        };
        let sums: Vec<u32> = rule.alternatives.iter().zip(&*weights).map(&mut running).collect();
        let drawn = self.rng.u32(..total);
        sums.partition_point(|&sum| sum <= drawn)
    }

    /// What stands between backquotes.
    fn expand(&mut self, reference: &'a str) -> Node {
        let outer = self.flags.clone();
        let mut words = reference.split(' ');
        let head = words.next().unwrap_or_default();
        for (sign, flag) in words.map(|word| word.split_at(1)) {
            self.flags.retain(|it| *it != flag);
            self.flags.extend((sign == "+").then_some(flag));
        }
        let node = match (head.split_once('*'), head.split_once('?')) {
            (Some((rule, most)), _) => {
                let most: usize = most.parse().expect("a count");
                Node::lines((0..self.rng.usize(most.div_ceil(3)..=most)).map(|_| self.grow(rule)).collect())
            }
            (_, Some((rule, word))) => Node { needs: Some(word.into()), ..self.grow(rule) },
            _ => self.grow(head),
        };
        self.flags = outer;
        node
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_that_is_named_exists_and_always_has_an_alternative() {
        let grammar = Grammar::new();
        for (name, rule) in &grammar.0 {
            assert!(rule.alternatives[0].flags.is_empty(), "{name}");
            for reference in rule.alternatives.iter().flat_map(|it| it.text.split('`').skip(1).step_by(2)) {
                assert!(grammar.has(reference.split([' ', '*', '?']).next().unwrap()), "{reference} in {name}");
            }
        }
    }
}
