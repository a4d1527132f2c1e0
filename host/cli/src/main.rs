//! The `rheon` command.

mod arguments;
mod commands;
mod logging;
mod progress;

use anyhow::{Result, anyhow};
use arguments::{Arguments, Command};
use rheon_case::CaseError;
use rheon_comm::{Session, World};
use rheon_runtime::{BadInput, Deadline, Status};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

const FAILED: u8 = 1;
const BAD_INPUT: u8 = 2;
/// `EX_TEMPFAIL`: run it again.
const STOPPED: u8 = 75;

fn main() -> ExitCode {
    if std::env::var_os("HOME").is_none() {
        // SAFETY: there is no other thread yet. ADIOS2 and Open MPI crash without it, as under `sbatch --export=NONE`.
        unsafe { std::env::set_var("HOME", "/") };
    }
    let arguments = Arguments::read();
    logging::start(arguments.log);
    if let Command::Farm(command) = &arguments.command
        && !command.has_ranks()
    {
        // Each of the processes that a launcher starts is a worker of its own.
        return exit_status(|| commands::farm(command, &World::alone()), |_, report| report());
    }
    // Before MPI starts, which can take long enough for a signal to come.
    let deadline =
        if let Command::Run(run) = &arguments.command { Deadline::start(run.wall_time).map(Some) } else { Ok(None) };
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
    let world = session.world();
    exit_status(move || execute(arguments.command, deadline?, &world), |status, report| session.fail(status, report))
}

/// After an error, `fail` gets the status and a way to report it.
fn exit_status(work: impl FnOnce() -> Result<Status>, fail: impl FnOnce(u8, &dyn Fn())) -> ExitCode {
    let error = match catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(anyhow!("this is a bug in Rheon; please report it")))
    {
        Ok(Status::Stopped) => return STOPPED.into(),
        Ok(_) => return ExitCode::SUCCESS,
        Err(error) => error,
    };
    let status = if error.is::<CaseError>() || error.is::<BadInput>() { BAD_INPUT } else { FAILED };
    fail(status, &|| eprintln!("error: {error:#}"));
    status.into()
}

fn execute(command: Command, deadline: Option<Deadline>, world: &World) -> Result<Status> {
    match command {
        Command::Run(arguments) => return commands::run(&arguments, deadline.expect("a run has one"), world),
        Command::Bench(arguments) => commands::bench(&arguments, world)?,
        Command::Search(search) => commands::search(&search, world)?,
        Command::Select(arguments) => commands::select(*arguments, world)?,
        Command::Farm(command) => return commands::farm(&command, world),
        _ if !world.is_root() => {}
        Command::Check(arguments) => commands::check(&arguments, world)?,
        Command::New(arguments) => commands::new(&arguments)?,
        Command::Info(report) => commands::info(&report, world)?,
        Command::View(arguments) => commands::view(&arguments)?,
        Command::Schema(arguments) => commands::schema(&arguments)?,
        Command::Completions(arguments) => commands::completions(&arguments)?,
    }
    Ok(Status::Finished)
}
