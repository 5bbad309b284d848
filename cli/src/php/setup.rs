//! `tine doctor`, `vendor` and `completions`.

use std::process::ExitCode;

use tine_compiler::Failure;
use tine_compiler::toolchain::{Cache, Finding, Toolchain, check_up};

use super::{finish, print_message, print_result};

pub fn doctor() -> ExitCode {
    let (mut is_well, mut printed) = (true, Ok(()));
    check_up(&mut |Finding { subject, outcome }| {
        is_well &= outcome.is_ok();
        let (verdict, text) = outcome.map_or_else(|problem| ("FAILED", problem), |found| ("ok", found));
        let text = text.replace('\n', &format!("\n{:17}", ""));
        printed = print_result(&format!("{verdict:<8}{subject:<9}{text}\n"));
    });
    if is_well { finish(printed) } else { ExitCode::FAILURE }
}

pub fn vendor() -> ExitCode {
    let folder = Toolchain::find().and_then(|toolchain| toolchain.vendor(&Cache::of_user()?));
    finish(
        folder
            .map(|it| print_message(&format!("the runtime's crates are in {}\n", it.display())))
            .map_err(Failure::from),
    )
}

pub fn completions(shell: clap_complete::Shell, mut command: clap::Command) -> ExitCode {
    // It would panic on a closed stdout.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "tine", &mut script);
    finish(print_result(&String::from_utf8_lossy(&script)))
}
