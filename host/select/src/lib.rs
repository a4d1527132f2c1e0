//! Parallel selection of records from HDF5 tables, after Paterno, Kowalkowski and Sehrish, "Parallel Event Selection
//! on HPC Systems".
//!
//! `select` compiles a `Request` against one of its `Files`. Each thread of each rank then scans its own share, block
//! by block, and only the results meet. `concat` joins files, and `describe` lists what they hold. All of it needs
//! the feature `hdf5`.
#![cfg(feature = "hdf5")]

mod concat;
mod cuts;
mod describe;
mod files;
mod flags;
mod histogram;
mod output;
mod plan;
mod request;
mod scan;
mod select;
mod store;
mod tally;
mod transport;
mod values;

pub use concat::{Joined, concat};
pub use describe::{ColumnDescription, TableDescription, describe};
pub use files::Files;
pub use flags::Flags;
pub use request::Request;
pub use select::select;
pub use tally::{Outcome, Passed};

/// Hears now and then how many thousandths of the root's share are done.
pub type Progress<'a> = &'a (dyn Fn(u64) + Sync);

fn bad_input(error: impl std::fmt::Display) -> anyhow::Error {
    rheon_runtime::BadInput(format!("{error:#}")).into()
}
