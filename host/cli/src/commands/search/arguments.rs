//! The command line of `rheon search`.

use crate::arguments::{Processors, Report};
use clap::{Args, Subcommand, value_parser};
use std::path::PathBuf;

#[derive(Subcommand)]
pub enum Search {
    /// The nearest points or triangles: indices.npy and distances.npy
    Knn {
        #[command(flatten)]
        common: Common,
        /// How many for each; a point is its own first
        #[arg(long, short, value_parser = value_parser!(u32).range(1..))]
        k: u32,
        #[command(flatten)]
        targets: Targets,
    },
    /// All points or triangles within a distance: indices.npy, distances.npy, and each row's start in offsets.npy
    Radius {
        #[command(flatten)]
        common: Common,
        /// The distance, which counts as within
        #[arg(long, short, visible_alias = "eps", alias = "r", value_parser = distance, allow_negative_numbers = true)]
        radius: f64,
        #[command(flatten)]
        targets: Targets,
    },
    /// Where rays first hit a mesh, or spheres around points: indices.npy and distances.npy
    Rays {
        #[command(flatten)]
        common: Common,
        /// An npy or CSV file whose rows are an origin, a direction, and optionally a greatest distance
        #[arg(long, visible_alias = "rays", value_name = "FILE")]
        queries: PathBuf,
        /// Take POINTS as spheres of this radius
        #[arg(long, short, value_parser = distance, allow_negative_numbers = true)]
        radius: Option<f64>,
        /// Every hit in order, with each row's start in offsets.npy
        #[arg(long)]
        all: bool,
    },
    /// Clusters of one density: labels.npy, with -1 for noise
    Dbscan {
        #[command(flatten)]
        common: Common,
        /// Points at most this far apart are neighbours
        #[arg(long, value_parser = distance, allow_negative_numbers = true)]
        eps: f64,
        /// A core point has this many neighbours, itself included
        #[arg(long, visible_alias = "min-samples", value_name = "M", default_value = "5")]
        min_points: usize,
    },
    /// The Euclidean minimum spanning tree: edges.npy and weights.npy, from the shortest
    Emst(Common),
    /// Clusters of any density by HDBSCAN*: labels.npy, and the tree in edges.npy and weights.npy
    Hdbscan {
        #[command(flatten)]
        common: Common,
        /// The fewest points in a cluster [default: --min-points, or 5]
        #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(2..))]
        min_cluster_size: Option<u32>,
        /// The density at a point is from this many neighbours, itself included [default: --min-cluster-size]
        #[arg(long, visible_alias = "min-samples", value_name = "M", value_parser = value_parser!(u32).range(1..))]
        min_points: Option<u32>,
    },
    /// Values at other points, by moving least squares: values.npy
    Interpolate(Interpolate),
}

#[derive(Args)]
pub struct Common {
    /// An npy, CSV, PLY, STL or OBJ file, or an output of a run
    #[arg(value_name = "POINTS")]
    pub points: PathBuf,
    /// The folder for the results [default: POINTS.out]
    #[arg(long, short, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// The side of a periodic box, or one for each axis as in 1,1,inf
    #[arg(long, value_name = "L", value_delimiter = ',', value_parser = side, allow_negative_numbers = true)]
    pub period: Vec<f64>,
    /// Read the frame of an output that is nearest to this time [default: the last]
    #[arg(long, value_name = "SECONDS")]
    pub time: Option<f64>,
    #[command(flatten)]
    pub processors: Processors,
    // Last, so that a search's own flags do not fall under the heading before.
    #[command(flatten, next_help_heading = None::<&str>)]
    pub report: Report,
}

#[derive(Args)]
pub struct Targets {
    /// Search around these points instead
    #[arg(long, value_name = "FILE")]
    pub queries: Option<PathBuf>,
    /// Find the triangles of a mesh, not its vertices
    #[arg(long, requires = "queries")]
    pub triangles: bool,
}

#[derive(Args)]
pub struct Interpolate {
    /// Where the values are wanted
    #[arg(long, value_name = "FILE")]
    pub queries: PathBuf,
    /// An npy or CSV file with a row for each of POINTS
    #[arg(long, value_name = "FILE", required_unless_present = "fields", conflicts_with = "fields")]
    pub values: Option<PathBuf>,
    /// Or columns or arrays of POINTS itself, as in pressure,velocity
    #[arg(long, alias = "field", value_name = "NAMES", value_delimiter = ',')]
    pub fields: Vec<String>,
    /// Of the polynomial
    #[arg(long, default_value = "2", value_parser = value_parser!(u8).range(..=2))]
    pub degree: u8,
    /// How many points it is fitted to [default: 32 for a quadratic in 3-D, and 16 in 2-D]
    #[arg(long, short, value_parser = value_parser!(u8).range(1..=128))]
    pub k: Option<u8>,
    #[command(flatten)]
    pub common: Common,
}

impl Search {
    pub fn common(&self) -> &Common {
        match self {
            Self::Knn { common, .. }
            | Self::Radius { common, .. }
            | Self::Rays { common, .. }
            | Self::Dbscan { common, .. }
            | Self::Emst(common)
            | Self::Hdbscan { common, .. }
            | Self::Interpolate(Interpolate { common, .. }) => common,
        }
    }

    pub fn queries(&self) -> Option<&PathBuf> {
        match self {
            Self::Knn { targets, .. } | Self::Radius { targets, .. } => targets.queries.as_ref(),
            Self::Rays { queries, .. } | Self::Interpolate(Interpolate { queries, .. }) => Some(queries),
            _ => None,
        }
    }

    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        let values = if let Self::Interpolate(interpolate) = self { interpolate.values.as_ref() } else { None };
        [Some(&self.common().points), self.queries(), values].into_iter().flatten()
    }

    /// The files that it writes, without `.npy`.
    pub fn outputs(&self) -> &'static [&'static str] {
        match self {
            Self::Knn { .. } | Self::Rays { all: false, .. } => &["indices", "distances"],
            Self::Radius { .. } | Self::Rays { all: true, .. } => &["indices", "distances", "offsets"],
            Self::Dbscan { .. } => &["labels"],
            Self::Emst(_) => &["edges", "weights"],
            Self::Hdbscan { .. } => &["labels", "edges", "weights"],
            Self::Interpolate(_) => &["values"],
        }
    }
}

fn distance(text: &str) -> Result<f64, &'static str> {
    text.trim().parse().ok().filter(|&distance| distance >= 0.).ok_or("it must be a number, 0 or more")
}

fn side(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|&side| side > 0.)
        .ok_or("it must be above 0, or `inf` for an axis that does not wrap")
}
