//! A task farm that outlives its nodes, after Woodward et al.'s SHMOD. It knows no physics.
//!
//! A [`Farm`] is a database of [`Task`]s and a folder for their files. Workers [`serve`] it with some [`Work`], and none
//! of them is in charge: a task that plans others adds them as it completes. [`bricks`] keeps a grid on the disk for
//! such tasks, and [`sweep`] is a job that runs any case many times.

mod address;
pub mod bricks;
mod crew;
mod database;
mod home;
mod process;
mod queue;
mod results_lock;
mod settings;
pub mod sweep;
mod task;
mod worker;

pub use address::{Address, PASSWORD_VARIABLE};
pub use crew::Crew;
pub use home::{Home, Mirror};
pub use queue::{Failure, Farm, Headway, State, Status, WorkerStatus};
pub use results_lock::ResultsLock;
pub use settings::Setting;
pub use task::{Attempt, Done, Outcome, Task};
pub use worker::{Ending, Loaded, Role, Work, serve};
