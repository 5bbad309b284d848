//! Makes up a project of any size, in the style of a business application. Every line of it can run.
//!
//! The templates have holes such as `@N@`, the name of an entity. `//// PATH` starts a file.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;
use std::{fs, io};

const CORE: &str = include_str!("core.php");
const MODULE: &str = include_str!("module.php");
/// Separated by empty lines.
const STATEMENTS: &str = include_str!("statements.php");

const ENTITIES_IN_MODULE: usize = 4;
const WORDS: [&str; 16] = [
    "order", "invoice", "user", "ticket", "parcel", "review", "coupon", "route", "report", "device", "message",
    "account", "photo", "course", "shift", "claim",
];

/// For PHP itself, which has no `include-dir`.
pub const AUTOLOADER: &str = "autoload.php";
pub const ENTRY: &str = "main.php";

pub struct Project {
    /// By path.
    files: BTreeMap<String, String>,
    /// The module and name of each.
    entities: Vec<(String, String)>,
    random: fastrand::Rng,
}

/// A change to one function.
pub struct Edit {
    pub name: &'static str,
    /// What follows the entity's name in the name of the file.
    class: &'static str,
    old: &'static str,
    new: &'static str,
}

pub const EDITS: [Edit; 4] = [
    Edit { name: "a number", class: "Service", old: "% 5 + 1", new: "% 4 + 2" },
    Edit {
        name: "new lines",
        class: "Service",
        old: "        return $total;\n",
        new: "        if ($total > 5) {\n            $total -= 5;\n        }\n        return $total;\n",
    },
    Edit {
        name: "a new closure and static",
        class: "Service",
        old: "        return $total;\n",
        new: "        static $runs = 1;\n        return array_sum(array_map(fn (int $it): int => $it + $runs, [$total]));\n",
    },
    Edit { name: "an inferred type", class: "Rules", old: "$amount % 7", new: "$amount / 1.5" },
];

impl Project {
    pub fn new(seed: u64, lines: usize) -> Project {
        let mut project =
            Project { files: BTreeMap::new(), entities: Vec::new(), random: fastrand::Rng::with_seed(seed) };
        let mut written = project.add(CORE);
        while written < lines {
            written += project.add_entity();
        }
        project.add_entry();
        project
    }

    pub fn lines(&self) -> usize {
        self.files.values().map(|text| text.lines().count()).sum()
    }

    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    pub fn write(&self, folder: &Path) -> io::Result<()> {
        self.files.keys().try_for_each(|name| self.write_file(folder, name))
    }

    /// Edits the first entity, which others call.
    pub fn apply(&mut self, edit: &Edit, folder: &Path) -> io::Result<()> {
        let (module, entity) = &self.entities[0];
        let name = format!("src/App/{module}/{entity}{}.php", edit.class);
        self.files.entry(name.clone()).and_modify(|text| *text = text.replacen(edit.old, edit.new, 1));
        self.write_file(folder, &name)
    }

    fn write_file(&self, folder: &Path, name: &str) -> io::Result<()> {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, &self.files[name])
    }

    /// Returns the number of lines.
    fn add(&mut self, files: &str) -> usize {
        let mut lines = 0;
        for (name, code) in files.split("//// ").filter_map(|file| file.split_once('\n')) {
            let text = format!("<?php\n\ndeclare(strict_types=1);\n\n{code}");
            lines += text.lines().count();
            self.files.insert(name.to_owned(), text);
        }
        lines
    }

    fn word(&mut self) -> &'static str {
        WORDS[self.random.usize(..WORDS.len())]
    }

    fn add_entity(&mut self) -> usize {
        let (number, word) = (self.entities.len(), self.word());
        let name = format!("{}{}{number}", word[..1].to_uppercase(), &word[1..]);
        self.entities.push((format!("Module{}", number / ENTITIES_IN_MODULE), name));
        let (mut calls, mut methods) = (Vec::new(), String::new());
        for index in 0..self.random.usize(3..14) {
            let method = format!("{}Step{index}", self.word());
            calls.push(format!("        $total = $this->{method}($item, $total, ['limit' => @int@]);"));
            methods += &self.method(&method);
        }
        let text = self.filled(&MODULE.replace("@calls@", &calls.join("\n")).replace("@methods@", &methods));
        self.add(&text)
    }

    fn method(&mut self, name: &str) -> String {
        let statements: Vec<&str> = STATEMENTS.split("\n\n").collect();
        let mut body = String::new();
        for _ in 0..self.random.usize(2..9) {
            let statement = statements[self.random.usize(..statements.len())];
            statement.lines().for_each(|line| writeln!(body, "        {line}").unwrap());
        }
        format!(
            "\n    /** @param array<string, mixed> $options */\n    \
             private function {name}(@N@ $item, int $total, array $options): int\n    {{\n        \
             $label = '@word@';\n{body}        return ($total + strlen($label)) % 1000003;\n    }}\n"
        )
    }

    fn filled(&mut self, template: &str) -> String {
        let mut text = String::new();
        let mut rest = template;
        while let Some((before, after)) = rest.split_once('@') {
            let (hole, next) = after.split_once('@').unwrap_or_default();
            let filling = self.filling(hole);
            rest = if filling.is_some() { next } else { after };
            text.extend([before, filling.as_deref().unwrap_or("@")]);
        }
        text + rest
    }

    fn filling(&mut self, hole: &str) -> Option<String> {
        Some(match hole {
            "M" => self.entities.last()?.0.clone(),
            "N" => self.entities.last()?.1.clone(),
            "int" => self.random.u32(2..500).to_string(),
            "word" => format!("{}_{}", self.word(), self.word()),
            "Other" => {
                let (module, name) = &self.entities[self.random.usize(..self.entities.len())];
                format!("\\App\\{module}\\{name}")
            }
            _ => return None,
        })
    }

    fn add_entry(&mut self) {
        let mut text = String::new();
        let mut main = format!("//// {ENTRY}\n$events = new App\\Core\\Events();\n$total = 1;\n");
        for entities in self.entities.chunks(ENTITIES_IN_MODULE) {
            let module = &entities[0].0;
            let run = |(_, name): &(String, String)| {
                format!("        $total = (new {name}Service(new Memory{name}Store(5), $events))->run($total);\n")
            };
            write!(
                text,
                "//// src/App/{module}/Module.php\nnamespace App\\{module};\n\nfinal class Module\n{{\n    \
                 public static function run(\\App\\Core\\Events $events, int $total): int\n    {{\n\
                 {}        return $total;\n    }}\n}}\n",
                entities.iter().map(run).collect::<String>()
            )
            .unwrap();
            writeln!(main, "$total = App\\{module}\\Module::run($events, $total);").unwrap();
        }
        self.add(&format!(
            "{text}{main}echo $total, ' ', App\\Core\\Log::digest(), \"\\n\";\n//// {AUTOLOADER}\n\
             spl_autoload_register(fn (string $class) => require __DIR__ . '/src/' . strtr($class, '\\\\', '/') . '.php');\n"
        ));
        self.files.insert("tine.toml".to_owned(), "include-dir = [\"src\"]\n".to_owned());
    }
}
