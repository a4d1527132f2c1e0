//! The command line.

use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use std::path::PathBuf;
use tracing::level_filters::LevelFilter;

/// Lattice Boltzmann flow on NVIDIA clusters, and on any CPU.
#[derive(Parser)]
#[command(name = "rheon", version, after_help = "Exit status: 0 finished, 1 failed, 2 bad input.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// How much to say on standard error: off, error, warn, info, debug or trace
    #[arg(long, global = true, env = "RHEON_LOG", default_value = "info", value_name = "LEVEL")]
    pub log: LevelFilter,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a case
    Run(Run),
    /// Check a case and print its plan, without allocating its grid
    Check(Check),
    /// Write one of the bundled cases, or list them
    New(New),
    /// Show what this build and this machine can do
    Info(Report),
    /// Measure the speed of stepping
    Bench(Bench),
}

#[derive(Args)]
pub struct Case {
    /// The case file
    #[arg(value_name = "CASE.toml")]
    pub path: PathBuf,
    /// Change a key of the case, as in flow.viscosity=1e-4; an empty value removes it
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub overrides: Vec<String>,
}

#[derive(Args)]
pub struct Report {
    /// Print one JSON object on standard output
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Hardware")]
pub struct Hardware {
    /// `auto` takes the GPU if there is one
    #[arg(long, value_enum, ignore_case = true, default_value = "auto")]
    pub device: DeviceChoice,
    /// Threads for each rank [default: its share of the node's cores]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    /// Steps in a CPU's time tile; 1 turns tiling off [default: chosen from the grid]
    #[arg(long, env = "RHEON_TILE_STEPS", value_name = "N", value_parser = value_parser!(u8).range(1..=64))]
    pub tile_steps: Option<u8>,
    /// How a GPU's halos reach MPI; `auto` asks MPI whether it is CUDA-aware
    #[arg(long, env = "RHEON_EXCHANGE", value_enum, ignore_case = true, default_value = "auto")]
    pub exchange: ExchangeRoute,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum DeviceChoice {
    Auto,
    Cpu,
    Gpu,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ExchangeRoute {
    Auto,
    Device,
    Host,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub case: Case,
    /// The folder for the results [default: CASE.out]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Remove the earlier results in that folder first
    #[arg(long)]
    pub fresh: bool,
    #[command(flatten)]
    pub report: Report,
    #[command(flatten)]
    pub hardware: Hardware,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub case: Case,
    /// Plan for this many ranks
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1 << 20))]
    pub ranks: Option<u32>,
    /// Where to draw the bodies [default: CASE.geometry.png]
    #[arg(long, value_name = "FILE.png")]
    pub picture: Option<PathBuf>,
    #[command(flatten)]
    pub report: Report,
}

#[derive(Args)]
pub struct New {
    /// The case to write as NAME.toml in the current folder
    pub name: Option<String>,
}

#[derive(Args)]
pub struct Bench {
    /// Cells along each edge of the cube, or along x, y and z, as in 250x131x77
    #[arg(long, default_value = "256", value_delimiter = 'x', value_parser = value_parser!(u32).range(1..))]
    pub size: Vec<u32>,
    /// D3Q27, D3Q19 or D2Q9 [default: D3Q19 with SRT, then D3Q27 with the cumulant]
    #[arg(long)]
    pub lattice: Option<String>,
    /// cumulant, srt or trt
    #[arg(long)]
    pub collision: Option<String>,
    /// f32 or f64
    #[arg(long, default_value = "f32")]
    pub precision: String,
    #[arg(long, value_enum, ignore_case = true, default_value = "box,channel", value_delimiter = ',')]
    pub geometry: Vec<Geometry>,
    /// How long to time each row
    #[arg(long, default_value = "3s", value_name = "TIME")]
    pub duration: humantime::Duration,
    #[command(flatten)]
    pub report: Report,
    #[command(flatten)]
    pub hardware: Hardware,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Geometry {
    /// Periodic, with a shear wave
    Box,
    /// Walls, an inlet, an outlet and a sphere
    Channel,
}
