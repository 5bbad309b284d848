//! Any comment gives tags that lie inside it, and any tag gives a type or an error that points into its text.

#![no_main]

use tine_compiler::phpdoc::{parse_type, tags};

libfuzzer_sys::fuzz_target!(|comment: &str| {
    for tag in tags(comment) {
        assert!(comment[tag.range.clone()].starts_with(&format!("@{}", tag.name)));
        tag.generics();
        match tag.typed() {
            Ok(typed) if !typed.written.is_empty() => {
                assert_eq!(parse_type(typed.written), Ok((typed.declared, typed.written.len())));
            }
            Ok(_) => {}
            Err(error) => assert!(tag.text.is_char_boundary(error.offset)),
        }
    }
});
