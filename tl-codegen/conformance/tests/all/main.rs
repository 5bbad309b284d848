mod agreement;
mod evolution;
mod generator;
mod json;
mod php_classes;
mod stubs;
mod vectors;

use std::fmt::Display;

/// The message with which `outcome` failed.
#[track_caller]
fn refusal<T>(outcome: Result<T, impl Display>) -> String {
    outcome.err().expect("this should have been refused").to_string()
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
