//! Spreads the functions of a program that is one crate over modules, which rustc optimises in parallel.

use super::symbols::Item;
use super::units::Piece;

/// In bytes of source. Calls between modules are inlined less, so a small program stays in one.
const MODULE_SIZE: usize = 300_000;

pub(super) fn joined(pieces: &[Piece]) -> String {
    let (bodies, tables): (Vec<&Piece>, Vec<&Piece>) = pieces.iter().partition(|it| matches!(it.item, Item::Body(_)));
    let mut modules = vec![String::new()];
    for body in bodies {
        match modules.last_mut() {
            Some(last) if last.len() <= MODULE_SIZE => *last += &body.code,
            _ => modules.push(body.code.clone()),
        }
    }
    let module = |(index, text): (usize, String)| match index {
        0 => text,
        _ => format!("use part{index}::*;\nmod part{index} {{\nuse super::*;\n\n{text}}}\n\n"),
    };
    modules.into_iter().enumerate().map(module).chain(tables.into_iter().map(|it| it.code.clone())).collect()
}
