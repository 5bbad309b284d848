//! The last step of a build: images are made, and the root crate becomes an executable or a library.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::cache::Area;
use super::{Build, Error, Key, failed_to};
use crate::emit::Image;
use crate::{Generated, Product};

/// In place of libgcc_s, so that a program needs only libc.
const UNWINDER: &str = "-lstatic:-bundle,+whole-archive=gcc_eh";

const IMAGE_TOOL: &str = "fn main() -> std::io::Result<()> { tine_runtime::compiled::write_image() }";

impl Build<'_> {
    /// Stores the program under `key`.
    pub(super) fn link(&self, key: Key, generated: &Generated, arguments: &[OsString]) -> Result<PathBuf, Error> {
        let mut source = generated.source.clone();
        for image in &generated.images {
            source += &definition(&image.name, &self.image(image)?);
        }
        let compile = |area, key, flags: &[&str], output| {
            let arguments: Vec<OsString> = arguments.iter().cloned().chain(flags.iter().map(Into::into)).collect();
            self.compile(area, key, &source, &arguments, output)
        };
        match &generated.product {
            Product::Executable => compile(Area::Programs, key, &[UNWINDER], "program"),
            // It is never unloaded, since the host's threads run its destructors when they end.
            Product::SharedLibrary => compile(
                Area::Programs,
                key,
                &[UNWINDER, "--crate-type=cdylib", "-Clink-arg=-Wl,-z,nodelete"],
                "libprogram.so",
            ),
            Product::StaticLibrary { symbols } => {
                let whole = compile(Area::Units, key, &["--crate-type=staticlib"], "libprogram.a")?;
                self.made(Area::Programs, key, |made| seal(&whole, symbols, made))
            }
        }
    }

    /// What a program prints, however it ends. It must always print the same.
    pub(crate) fn output_of(&self, generated: &Generated) -> Result<Vec<u8>, Error> {
        let key = self.program(generated, &mut ())?;
        let printed = match self.cache.find(Area::Units, key) {
            Some(entry) => entry,
            None => self.made(Area::Units, key, |made| {
                let program = self.cache.find(Area::Programs, key).unwrap_or_default();
                let output = File::create(made).map_err(failed_to("create", made))?;
                Command::new(&program).stdout(output).output().map(drop).map_err(failed_to("run", &program))
            })?,
        };
        fs::read(&printed).map_err(failed_to("read", &printed))
    }

    /// The layout of values is the runtime's secret, so a program that links it writes the image.
    fn image(&self, image: &Image) -> Result<PathBuf, Error> {
        let key = Key::of((&image.name, self.runtime.key));
        if let Some(entry) = self.cache.find(Area::Units, key) {
            return Ok(entry);
        }
        let flags = ["--crate-name=images", "-Cstrip=debuginfo"].map(Into::into);
        let tool =
            self.compile(Area::Programs, Key::of((IMAGE_TOOL, self.runtime.key)), IMAGE_TOOL, &flags, "images")?;
        self.made(Area::Units, key, |made| {
            let input = made.with_extension("in");
            let opened = fs::write(&input, &image.description).and_then(|()| File::open(&input));
            let output = File::create(made).map_err(failed_to("create", made))?;
            run(Command::new(tool).stdin(opened.map_err(failed_to("write", &input))?).stdout(output)).map(drop)
        })
    }

    /// Stores the file that `make` writes, in a folder of its own.
    fn made(&self, area: Area, key: Key, make: impl FnOnce(&Path) -> Result<(), Error>) -> Result<PathBuf, Error> {
        let folder = self.cache.scratch()?;
        let made = folder.join("made");
        let entry = make(&made).and_then(|()| self.cache.store(area, key, &made));
        _ = fs::remove_dir_all(folder);
        entry
    }
}

/// Has the assembler copy the file, so that rustc never sees its bytes.
fn definition(name: &str, file: &Path) -> String {
    let path: String = file.as_os_str().as_bytes().iter().map(|byte| format!("\\{byte:03o}")).collect();
    let section = format!(".pushsection .rodata.{name},\"a\"\n.balign 4096\n.globl {name}\n.hidden {name}");
    let assembly = format!("{section}\n{name}:\n.incbin \"{path}\"\n.size {name}, . - {name}\n.popsection");
    format!("std::arch::global_asm!({assembly:?});\n")
}

/// Leaves only what `symbols` need, and hides every other name, so that none meets the host's or another library's.
fn seal(whole: &Path, symbols: &[String], archive: &Path) -> Result<(), Error> {
    let object = archive.with_file_name("library.o");
    let each = |flag: &'static str| symbols.iter().map(move |symbol| format!("{flag}={symbol}"));
    let linking = ["-r", "--gc-sections", "--force-group-allocation", "--strip-debug", "-o"];
    run(Command::new("ld").args(linking).arg(&object).args(each("--undefined")).arg(whole))?;
    let removed = ["--remove-section=.llvmbc", "--remove-section=.llvmcmd", "--remove-section=.llvm_addrsig"];
    run(Command::new("objcopy").args(removed).args(each("--keep-global-symbol")).arg(&object))?;
    run(Command::new("ar").arg("crsD").arg(archive).arg(&object)).map(drop)
}

/// Gives its output.
pub(super) fn run(command: &mut Command) -> Result<Vec<u8>, Error> {
    let outcome = command.output().and_then(|output| match output.status.success() {
        true => Ok(output.stdout),
        false => Err(std::io::Error::other(format!(
            "{}\n{}",
            output.status,
            String::from_utf8_lossy(&output.stderr).trim_end()
        ))),
    });
    outcome.map_err(failed_to("run", command.get_program().as_ref()))
}
