//! A selection as the command line gives it.

use std::path::PathBuf;

/// Each that is given takes the place of the key of its name in the file of cuts.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct Flags {
    /// The table whose rows are the records
    #[arg(long)]
    pub table: Option<String>,
    /// The columns that match other tables' rows with the records, the slowest first
    #[arg(long, value_name = "KEY,...")]
    pub keys: Vec<String>,
    /// A condition, as in "calE > 1 and any(tracks.length > 100)"; a record must pass each
    #[arg(long = "where", value_name = "CUT", allow_hyphen_values = true)]
    pub conditions: Vec<String>,
    /// Named cuts, variables and histograms, and defaults for these flags
    #[arg(long, value_name = "FILE.toml")]
    pub cuts: Option<PathBuf>,
    /// Change a key of that file, as in variables.threshold=2
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub overrides: Vec<String>,
    /// Write the selected rows to a .h5, .parquet or .csv file
    #[arg(long, short, value_name = "FILE", help_heading = "Results")]
    pub out: Option<PathBuf>,
    /// What to write besides the keys: columns, `EXPRESSION as NAME`, and * [default: *]
    #[arg(long, value_name = "COLUMN,...", allow_hyphen_values = true, help_heading = "Results")]
    pub columns: Vec<String>,
    /// Write the selected records' rows of these tables too
    #[arg(long, value_name = "TABLE,...", help_heading = "Results")]
    pub also: Vec<String>,
    /// Fill a histogram with the selected records
    #[arg(long = "histogram", value_name = "VALUE,BINS,MIN,MAX", allow_hyphen_values = true, help_heading = "Results")]
    pub histograms: Vec<String>,
    /// A record's weight in the cut flow and the histograms
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true, help_heading = "Results")]
    pub weight: Option<String>,
    /// Sum this over all rows of its table, whatever is selected
    #[arg(long, value_name = "EXPRESSION", help_heading = "Results")]
    pub exposure: Option<String>,
    /// The folder for the cut flow and the histograms [default with histograms: CUTS.out or selection.out]
    #[arg(long, value_name = "DIR", help_heading = "Results")]
    pub summary: Option<PathBuf>,
}
