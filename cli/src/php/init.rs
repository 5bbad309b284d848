//! `tine init`.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use tine_compiler::Failure;

use super::{error, finish, print_message};

const FILES: [(&str, &str); 3] = [
    ("src/App/Greeter.php", include_str!("starter/src/App/Greeter.php")),
    ("main.php", include_str!("starter/main.php")),
    ("tine.toml", include_str!("starter/tine.toml")),
];

#[derive(clap::Args)]
pub struct Init {
    /// The project's folder, which is made if need be
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

impl Init {
    pub fn run(self) -> ExitCode {
        finish(self.write())
    }

    fn write(&self) -> Result<(), Failure> {
        let files = FILES.map(|(name, text)| (self.folder.join(name), text));
        if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
            return Err(error("exists", format!("`{}` exists, so nothing was written", path.display())));
        }
        for (path, text) in files {
            fs::create_dir_all(path.parent().unwrap_or(&self.folder))
                .and_then(|()| File::create_new(&path)?.write_all(text.as_bytes()))
                .map_err(|cause| error("unwritable", format!("cannot write {}: {cause}", path.display())))?;
            print_message(&format!("created {}\n", path.display()));
        }
        print_message("In that folder, try `tine run main.php`, and then `tine build main.php -o app`.\n");
        Ok(())
    }
}
