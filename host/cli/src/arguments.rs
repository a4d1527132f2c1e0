//! The command line.

use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use rheon_farm::Address;
use std::path::PathBuf;
use tracing::level_filters::LevelFilter;

/// Lattice Boltzmann flow on NVIDIA clusters, and on any CPU.
#[derive(Parser)]
#[command(
    name = "rheon",
    version,
    after_help = "Exit status: 0 finished, 1 failed, 2 bad input, 75 stopped early with a checkpoint (run it again)."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// How much to say on standard error: off, error, warn, info, debug or trace
    #[arg(long, global = true, env = "RHEON_LOG", default_value = "info", value_name = "LEVEL")]
    pub log: LevelFilter,
}

impl Arguments {
    /// As `parse`, but a mistake is told without the URLs on the command line, which may hold passwords.
    pub fn read() -> Self {
        Self::try_parse().unwrap_or_else(|error| {
            let (said, words) =
                (error.to_string(), std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()));
            let urls = words.flat_map(|word| [word.split_once('=').map_or("", |(_, value)| value).into(), word]);
            let hidden =
                urls.filter(|word| Address::resembles(word)).fold(said.clone(), |said, url| said.replace(&url, "URL"));
            if hidden == said {
                error.exit()
            } else {
                clap::Error::raw(error.kind(), hidden.trim_start_matches("error: ")).exit()
            }
        })
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a case, or go on with it from its last checkpoint
    Run(Run),
    /// Check a case and print its plan, without allocating its grid
    Check(Check),
    /// Write one of the bundled cases, or list them
    New(New),
    /// Show what this build and this machine can do
    Info(Report),
    /// Measure the speed of stepping, or of searching
    Bench(Bench),
    /// Draw a slice of an output or a live stream
    View(View),
    /// Find neighbours, clusters and hits of rays in files of points
    #[command(subcommand)]
    Search(crate::commands::Search),
    /// Pick records from HDF5 tables, and count, sum and write them
    Select(Box<crate::commands::Select>),
    /// Work for, watch or steer a run that was started with --farm
    #[command(subcommand)]
    Farm(crate::commands::FarmCommand),
    /// Print the JSON Schema of the case file, for editors
    Schema(Schema),
    /// Print a script that completes these commands in a shell
    Completions(Completions),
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
pub struct Processors {
    /// `auto` takes the GPU if there is one
    #[arg(long, value_enum, ignore_case = true, default_value = "auto")]
    pub device: DeviceChoice,
    /// Threads for each rank [default: its share of the node's cores]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
}

#[derive(Args)]
#[command(next_help_heading = "Hardware")]
pub struct Hardware {
    #[command(flatten)]
    pub processors: Processors,
    /// Steps in a CPU's time tile in population storage; 1 turns tiling off [default: chosen from the grid]
    #[arg(long, env = "RHEON_TILE_STEPS", value_name = "N", value_parser = value_parser!(u8).range(1..=64))]
    pub tile_steps: Option<u8>,
    /// A GPU's tile in moment storage, and optionally the planes in a launch [default: chosen by a brief trial]
    #[arg(long, env = "RHEON_GPU_TILE", value_name = "ROWSxPLANES[xSLAB]")]
    pub gpu_tile: Option<rheon_runtime::step::GpuTile>,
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
    #[arg(long, short, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Remove the earlier results in that folder first
    #[arg(long)]
    pub fresh: bool,
    /// Stop with a checkpoint within this time, as in 23h or 1-00:00:00
    #[arg(long, value_name = "TIME", value_parser = rheon_runtime::case::wall_time)]
    pub wall_time: Option<std::time::Duration>,
    #[command(flatten)]
    pub report: Report,
    #[command(flatten)]
    pub hardware: Hardware,
    #[command(flatten)]
    pub farming: crate::commands::Farming,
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
    #[command(flatten)]
    pub report: Report,
}

#[derive(Args)]
pub struct Schema {
    /// Print it as a reference page
    #[arg(long)]
    pub markdown: bool,
}

#[derive(Args)]
pub struct Completions {
    /// The shell that is to load the script
    #[arg(value_enum, ignore_case = true)]
    pub shell: clap_complete::Shell,
}

#[derive(Args)]
pub struct Bench {
    /// Cells along each edge of the cube, or along x, y and z, as in 250x131x77
    #[arg(long, default_value = "256", value_delimiter = 'x', value_parser = value_parser!(u32).range(1..))]
    pub size: Vec<u32>,
    /// D3Q27, D3Q19 or D2Q9 [default: D3Q19 with SRT, then D3Q27 with the cumulant]
    #[arg(long)]
    pub lattice: Option<String>,
    /// cumulant, cumulant4, regularised, srt, trt, mrt, central or kbc
    #[arg(long)]
    pub collision: Option<String>,
    /// f16, f32 or f64 [default: f32, or f64 for a gas]
    #[arg(long)]
    pub precision: Option<String>,
    /// moments or populations [default: as in a case that names none]
    #[arg(long)]
    pub storage: Option<String>,
    #[arg(long, value_enum, ignore_case = true, default_value = "box,channel", value_delimiter = ',')]
    pub geometry: Vec<Geometry>,
    /// Under mpirun or srun, run on 1, 2, 4 and so on of the ranks
    #[arg(long, value_enum, ignore_case = true)]
    pub scaling: Option<Scaling>,
    /// Time a gas in Mach 1 turbulence, in place of the flow
    #[arg(long, conflicts_with_all = ["lattice", "collision", "storage", "geometry", "search"])]
    pub gas: bool,
    /// Time searches among this many clustered points, in place of the flow
    #[arg(long, value_name = "POINTS", conflicts_with = "scaling", value_parser = value_parser!(u32).range(1..=2_000_000_000))]
    pub search: Option<u32>,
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
    /// Periodic and driven by a force, half filled with overlapping spheres
    Porous,
    /// A tilted pipe that takes 15% of its box
    Pipe,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Scaling {
    /// --size is each rank's share
    Weak,
    /// --size is the whole grid
    Strong,
}

#[derive(Args)]
pub struct View {
    /// NAME.bp, NAME.pvd, or NAME.sst while its run is going
    pub input: PathBuf,
    /// A .png for one frame, or a .gif for a film [default: NAME.view.png]
    #[arg(long, short, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// An array such as velocity_x, or a vector for its magnitude [default: the first]
    #[arg(long)]
    pub field: Option<String>,
    /// As in z=0.2, in metres [default: the middle, across the thinnest axis]
    #[arg(long, value_name = "AXIS=AT", value_parser = plane)]
    pub plane: Option<(usize, f64)>,
    /// The nearest frame is drawn, or starts the film [default: the last, or a stream's next]
    #[arg(long, value_name = "SECONDS")]
    pub time: Option<f64>,
    /// The ends of the colour bar
    #[arg(long, value_name = "MIN,MAX", value_parser = range, allow_hyphen_values = true)]
    pub range: Option<[f64; 2]>,
    /// The most frames of a film
    #[arg(long, value_name = "N")]
    pub frames: Option<u64>,
    /// A film's frames a second
    #[arg(long, default_value = "10")]
    pub fps: f64,
    #[command(flatten)]
    pub report: Report,
}

fn plane(text: &str) -> Result<(usize, f64), &'static str> {
    let read = || {
        let (name, at) = text.split_once('=')?;
        Some((
            rheon_runtime::case::AXES.iter().position(|axis| axis.eq_ignore_ascii_case(name.trim()))?,
            at.trim().parse().ok()?,
        ))
    };
    read().ok_or("write it as x=1.5, y=0 or z=0.2")
}

fn range(text: &str) -> Result<[f64; 2], &'static str> {
    let read =
        || text.split_once(',').and_then(|(min, max)| Some([min.trim().parse().ok()?, max.trim().parse().ok()?]));
    read().ok_or("write it as -1,1")
}
