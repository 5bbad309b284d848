//! Which units of a split program an edit changes.

use std::fs;

use tine_compiler::{Inferred, Options, Splitting};

use super::Folder;

const CLASSES: usize = 40;

/// Each class uses the one before it.
fn class(number: usize, extra: &str) -> String {
    let before = number.saturating_sub(1);
    format!(
        "class C{number} {{
            const NAMES = ['c{number}' => {number}];
            static int $calls = 0;
            function size(): int {{ return {number}; }}
            function run(array $items): int {{
                {extra}
                static $seen = 0;
                $seen += self::$calls++ + (new C{before})->size() + C{before}::NAMES['c{before}'];
                return count(array_filter($items, fn ($it) => $it instanceof C{before} && $seen));
            }}
        }}"
    )
}

fn project() -> Folder {
    let calls: String = (0..CLASSES).map(|number| format!("echo (new C{number})->run([new C0, $argv]);\n")).collect();
    let classes = (0..CLASSES).map(|number| (format!("lib/C{number}.php"), class(number, "")));
    let files: Vec<(String, String)> = classes.chain([("main.php".to_owned(), calls)]).collect();
    Folder::new(&files.iter().map(|(name, text)| (&**name, &**text)).collect::<Vec<_>>()).including("lib")
}

fn units(folder: &Folder, copies_small_functions: bool) -> Vec<String> {
    let (world, options) = (folder.load().unwrap(), Options::default());
    Inferred::new(&world, &options).generate(Some(Splitting { unit_size: 12_000, copies_small_functions })).units
}

#[test]
fn an_edit_changes_few_units() {
    let folder = project();
    let before = units(&folder, false);
    assert!(before.len() > CLASSES / 2, "{}", before.len());
    assert_eq!(before, units(&folder, false));
    let changed = |extra: &str| {
        fs::write(folder.path().join("lib/C3.php"), format!("<?php {}", class(3, extra))).unwrap();
        units(&folder, false).into_iter().filter(|unit| !before.contains(unit)).count()
    };
    // Where the cuts fall depends on the folder's name, so these leave room.
    assert!((1..=4).contains(&changed("\n\n\necho 1;")));
    let with_declarations = changed("static $more; echo (fn () => new class { const A = [1]; })()::A[$more ?? 0];");
    assert!((1..before.len() / 2).contains(&with_declarations), "{with_declarations} of {}", before.len());
}

#[test]
fn small_functions_are_copied_only_on_request() {
    let folder = project();
    let definitions = |copies| units(&folder, copies).concat().matches("pub fn php_C").count();
    assert_eq!(definitions(false), 2 * CLASSES - 1);
    assert!(definitions(true) > 2 * CLASSES);
}
