//! The log: a JSON object on each line, written to stderr in one call.

use std::fmt::{Display, Write as _};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::sync::OnceLock;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::config::Config;
use crate::system;

static NAME: OnceLock<&str> = OnceLock::new();

/// Makes the log file, if there is one, the process's stderr.
pub fn open(config: &'static Config) -> io::Result<()> {
    config.name.as_deref().inspect(|name| _ = NAME.set(name));
    let Some(path) = &config.log else { return Ok(()) };
    let file = File::options().append(true).create(true).open(path);
    system::make_stderr(file.map_err(|error| system::explain(error, path.display()))?.as_fd())
}

#[must_use]
pub struct Line(String);

pub fn line(level: &str, message: impl AsRef<[u8]>) -> Line {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let line = Line(format!("{{\"time\":{:.3}", now.as_secs_f64())).text("level", level).text("message", message);
    NAME.get().into_iter().fold(line, |line, name| line.text("name", name)).number("pid", std::process::id())
}

impl Line {
    pub fn text(mut self, name: &str, value: impl AsRef<[u8]>) -> Line {
        _ = write!(self.0, ",\"{name}\":\"");
        for character in String::from_utf8_lossy(value.as_ref()).chars() {
            match character {
                '"' | '\\' => self.0.extend(['\\', character]),
                '\n' => self.0.push_str("\\n"),
                _ if character.is_control() => _ = write!(self.0, "\\u{:04x}", u32::from(character)),
                _ => self.0.push(character),
            }
        }
        self.0.push('"');
        self
    }

    pub fn number(mut self, name: &str, value: impl Display) -> Line {
        _ = write!(self.0, ",\"{name}\":{value}");
        self
    }

    pub fn write(self) {
        // With the log closed there is nobody left to tell.
        _ = io::stderr().write_all((self.0 + "}\n").as_bytes());
    }
}
