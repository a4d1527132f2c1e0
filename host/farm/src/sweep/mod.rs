//! A parameter sweep: a task for each combination of values runs the case, and one table gathers the results.

mod run;
mod table;
mod values;

pub use run::Runs;
pub use table::{ENTRIES, conclude};
pub use values::{Parameter, Sweep};
