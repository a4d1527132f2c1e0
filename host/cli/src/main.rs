//! The `rheon` command.

mod arguments;
mod commands;
mod logging;
mod progress;

use anyhow::{Result, anyhow};
use arguments::{Arguments, Command};
use clap::Parser;
use rheon_case::CaseError;
use rheon_comm::{Session, World};
use rheon_runtime::BadInput;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

const FAILED: u8 = 1;
const BAD_INPUT: u8 = 2;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    logging::start(arguments.log);
    let session = match Session::start() {
        Ok(session) => session,
        Err(error) => {
            if rheon_comm::launched_as_first() {
                eprintln!("error: {error}");
            }
            return BAD_INPUT.into();
        }
    };
    // A rank that only died would leave the others waiting.
    let outcome = catch_unwind(AssertUnwindSafe(|| execute(arguments.command, &session.world())));
    let Err(error) = outcome.unwrap_or_else(|_| Err(anyhow!("this is a bug in Rheon; please report it"))) else {
        return ExitCode::SUCCESS;
    };
    let status = if error.is::<CaseError>() || error.is::<BadInput>() { BAD_INPUT } else { FAILED };
    session.fail(status, || eprintln!("error: {error:#}"));
    status.into()
}

fn execute(command: Command, world: &World) -> Result<()> {
    match command {
        Command::Run(arguments) => commands::run(&arguments, world),
        Command::Bench(arguments) => commands::bench(&arguments, world),
        _ if !world.is_root() => Ok(()),
        Command::Check(arguments) => commands::check(&arguments, world),
        Command::New(arguments) => commands::new(&arguments),
        Command::Info(report) => commands::info(&report, world),
    }
}
