//! The command line of `rheon select`.

use crate::arguments::Report;
use clap::{Args, Subcommand, value_parser};
use std::path::PathBuf;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct Select {
    #[command(subcommand)]
    pub tool: Option<Tool>,
    /// HDF5 files, or folders of them
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub flags: rheon_select::Flags,
    #[command(flatten)]
    pub running: Running,
}

#[derive(Args)]
#[command(next_help_heading = None::<&str>)]
pub struct Running {
    /// Threads for each rank [default: its share of the node's cores]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    #[command(flatten)]
    pub report: Report,
}

#[derive(Subcommand)]
pub enum Tool {
    /// Join files into one, and number their events
    Concat {
        /// HDF5 files, or folders of them
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// The columns that tell events apart; with run,subrun,evt the numbers go to evt.seq
        #[arg(long, required = true, value_name = "KEY,...", value_delimiter = ',')]
        keys: Vec<String>,
        /// The joined file
        #[arg(long, short, value_name = "FILE.h5")]
        out: PathBuf,
        /// Only these tables
        #[arg(long = "table", value_name = "TABLE,...", value_delimiter = ',')]
        tables: Vec<String>,
        #[command(flatten)]
        running: Running,
    },
    /// List tables and columns
    Describe {
        /// HDF5 files, or folders of them
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Only these tables
        #[arg(long = "table", value_name = "TABLE,...", value_delimiter = ',')]
        tables: Vec<String>,
        #[command(flatten)]
        report: Report,
    },
}
