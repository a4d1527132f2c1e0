//! The command line of a farm.

use crate::arguments::{Processors, Report};
use bytesize::ByteSize;
use clap::{ArgGroup, Args, Subcommand, value_parser};
use rheon_farm::Setting;
use rheon_farm::sweep::Parameter;
use std::path::PathBuf;

#[derive(Args)]
#[command(next_help_heading = "Farm", group = ArgGroup::new("farming").multiple(true))]
pub struct Farming {
    /// Run as tasks that outlive their workers: a gas in bricks, a survey's shots, or a sweep. They are kept in SQLite, or at a postgres:// URL
    #[arg(long, value_name = "URL", num_args = 0..=1, group = "farming")]
    pub farm: Option<Option<String>>,
    /// Run the case with each of these values, as for --set; several keys give every combination
    #[arg(long, value_name = "KEY=VALUE,...", group = "farming", conflicts_with_all = ["brick", "memory", "mirror"])]
    pub sweep: Vec<Parameter>,
    /// The workers to start on this machine; others may join [default: 1]
    #[arg(long, value_name = "N", requires = "farming", value_parser = value_parser!(u16).range(0..=1024))]
    pub workers: Option<u16>,
    /// The most cells along a brick's edge, or along x, y and z, as in 256x64x64 [default: chosen from the grid]
    #[arg(long, value_name = "CELLS", requires = "farming", value_delimiter = 'x')]
    pub brick: Vec<usize>,
    /// Choose bricks that keep this command and its workers within this memory, as in 2GiB; with --workers 0, each worker
    #[arg(long, value_name = "SIZE", requires = "farming", conflicts_with = "brick")]
    pub memory: Option<ByteSize>,
    /// Keep a second copy of each brick in this folder
    #[arg(long, value_name = "DIR", requires = "farming")]
    pub mirror: Option<PathBuf>,
    /// Go on without the mirror that the farm has
    #[arg(long, requires = "farming", conflicts_with = "mirror")]
    pub no_mirror: bool,
    /// As for `rheon farm set`
    #[arg(long, value_name = "KEY=VALUE", requires = "farming")]
    pub farm_set: Vec<Setting>,
}

impl Farming {
    pub fn is_wanted(&self) -> bool {
        self.farm.is_some() || !self.sweep.is_empty()
    }

    pub fn workers(&self) -> usize {
        self.workers.unwrap_or(1).into()
    }
}

#[derive(Args)]
pub struct Which {
    /// The output folder of a farmed run, or its postgres:// URL
    #[arg(value_name = "DIR-or-URL")]
    pub place: PathBuf,
    #[command(flatten)]
    pub report: Report,
}

#[derive(Subcommand)]
pub enum FarmCommand {
    /// Work on the farm's tasks until there are none
    Worker {
        #[command(flatten)]
        which: Which,
        /// Leave within this time, as in 23h or 1-00:00:00
        #[arg(long, value_name = "TIME", value_parser = rheon_runtime::case::wall_time)]
        wall_time: Option<std::time::Duration>,
        /// Make one worker of all the ranks that were launched, so that each shot of a survey spans them
        #[arg(long)]
        together: bool,
        /// By `rheon run`, which reports how the farm ends
        #[arg(long, hide = true)]
        launched: bool,
        #[command(flatten)]
        processors: Processors,
    },
    /// Show the tasks, the workers and what has failed
    Status(Which),
    /// Start no more tasks; the workers stay
    Pause(Which),
    /// Undo a pause
    Resume(Which),
    /// Have the workers finish what they hold, and leave
    Drain {
        #[command(flatten)]
        which: Which,
        /// Only the worker of this name, or those on this host
        #[arg(long, value_name = "NAME")]
        worker: Option<String>,
    },
    /// Queue the tasks again that have failed for good
    Retry(Which),
    /// Change the farm's settings
    Set {
        #[command(flatten)]
        which: Which,
        /// retries=3, time_limit=2h for an attempt, or lease=30s for a silent worker
        #[arg(value_name = "KEY=VALUE", required = true)]
        settings: Vec<Setting>,
    },
}

impl FarmCommand {
    pub fn has_ranks(&self) -> bool {
        matches!(self, Self::Worker { together: true, .. })
    }
}
