//! Spreads a large program's functions over modules, which rustc optimises in parallel.

/// In bytes of source. Calls between modules are inlined less, so a small program stays in one.
const MODULE_SIZE: usize = 300_000;

pub(super) struct Modules {
    /// The first is the crate's root.
    texts: Vec<String>,
}

impl Modules {
    pub fn new(header: &str) -> Modules {
        Modules { texts: vec![header.to_owned()] }
    }

    /// Where to write the next function.
    pub fn next(&mut self) -> &mut String {
        if self.texts.last().is_some_and(|last| last.len() > MODULE_SIZE) {
            self.texts.push(String::new());
        }
        self.texts.last_mut().expect("there is always the root")
    }

    pub fn finish(self) -> String {
        let module = |(index, text): (usize, String)| match index {
            0 => text,
            _ => format!("use part{index}::*;\nmod part{index} {{\nuse super::*;\n\n{text}}}\n\n"),
        };
        self.texts.into_iter().enumerate().map(module).collect()
    }
}
