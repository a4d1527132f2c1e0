//! The last frame of another run, as the first state of this one.

use anyhow::{Context, Result, anyhow};
use rheon_io::{Piece, Reader};
use rheon_kernels::grid::{Region, flatten};
use rheon_runtime::BadInput;
use rheon_runtime::case::{AXES, Grid};
use serde_json::Value;
use std::array::from_fn;
use std::path::{Path, PathBuf};

const ARRAYS: [&str; 5] = ["pressure", "velocity_x", "velocity_y", "velocity_z", "cell_type"];

pub struct EarlierRun {
    reader: Reader,
    /// The level of its pressure.
    ambient: f64,
}

/// The samples around a slab of cells.
pub struct Neighbourhood {
    region: Region,
    origin: [f64; 3],
    spacing: f64,
    ambient: f64,
    arrays: Vec<Vec<f64>>,
}

impl EarlierRun {
    /// `path` is a dataset, or a run's folder, whose finest output of the whole flow is then taken.
    pub fn open(path: &Path, grid: &Grid) -> Result<Self, BadInput> {
        let is_dataset = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "bp" || ending == "pvd");
        let opened = if is_dataset(&path.into()) {
            Self::open_dataset(path, grid)
        } else {
            std::fs::read_dir(path).context(path.display().to_string()).and_then(|entries| {
                let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).filter(is_dataset).collect();
                paths.sort();
                let usable = paths.iter().filter_map(|path| Self::open_dataset(path, grid).ok());
                usable.min_by(|a, b| a.reader.spacing().total_cmp(&b.reader.spacing())).ok_or_else(|| {
                    let help =
                        "help: add an [[output]] to that case and run it again, which only writes its last state";
                    anyhow!(
                        "{} has no output with the velocity and pressure of this whole domain\n{help}",
                        path.display()
                    )
                })
            })
        };
        opened.map_err(|error| BadInput(format!("initial.from: {error:#}")))
    }

    fn open_dataset(path: &Path, grid: &Grid) -> Result<Self> {
        let mut reader = Reader::open(path)?;
        let shown = path.display();
        if let Some(name) = ARRAYS.iter().find(|&&name| reader.arrays().iter().all(|array| array.name != name)) {
            anyhow::bail!("{shown} has no {name}");
        }
        // A 2-D flow is the same at every z.
        let case: Value = serde_json::from_str(reader.attribute("case").unwrap_or("{}"))?;
        let dimensions = case["domain"]["size"].as_array().map_or(3, Vec::len).min(grid.dimensions);
        for (axis, name) in AXES.iter().enumerate().take(dimensions) {
            let place = |cell: usize| (grid.coordinate(axis, cell as f64) - reader.origin()[axis]) / reader.spacing();
            if place(0) < -1. || place(grid.cells[axis] - 1) > reader.points()[axis] as f64 {
                anyhow::bail!("{shown} does not cover this domain along {name}");
            }
        }
        reader.seek(reader.frames().unwrap_or(0).saturating_sub(1))?;
        Ok(Self { reader, ambient: case["flow"]["ambient_pressure"].as_f64().unwrap_or(0.) })
    }

    /// `cells` are the whole grid's.
    pub fn around(&mut self, grid: &Grid, cells: Region) -> Result<Neighbourhood> {
        let (origin, spacing, points) = (self.reader.origin(), self.reader.spacing(), self.reader.points());
        let region = (0..3).fold(cells, |region, axis| {
            let below = |cell: usize| {
                (((grid.coordinate(axis, cell as f64) - origin[axis]) / spacing) as usize).min(points[axis] - 1)
            };
            region.with_range(axis, below(cells.start[axis])..points[axis].min(below(cells.end(axis) - 1) + 2))
        });
        let piece = Piece { start: region.start, size: region.size };
        let arrays = ARRAYS.iter().map(|name| self.reader.read(name, piece)).collect::<Result<_, _>>()?;
        Ok(Neighbourhood { region, origin, spacing, ambient: self.ambient, arrays })
    }
}

impl Neighbourhood {
    /// The pressure above its level, and the velocity, interpolated trilinearly. Solid samples count for the
    /// velocity, which is their wall's, but not for the pressure.
    pub fn at(&self, point: [f64; 3]) -> [f64; 4] {
        let region = self.region;
        let place: [f64; 3] = from_fn(|a| {
            ((point[a] - self.origin[a]) / self.spacing).clamp(region.start[a] as f64, (region.end(a) - 1) as f64)
        });
        let (mut sums, mut fluid) = ([0.; 4], 0.);
        for corner in Region::whole([2; 3]).iter() {
            let sample: [usize; 3] = from_fn(|a| place[a] as usize + corner[a]);
            let weight: f64 = (0..3).map(|a| 1. - (sample[a] as f64 - place[a]).abs()).product();
            if weight > 0. {
                let value = |array: usize| self.arrays[array][flatten(region.relative(sample), region.size)];
                (1..4).for_each(|array| sums[array] += weight * value(array));
                if value(4) == 0. {
                    (sums[0], fluid) = (sums[0] + weight * (value(0) - self.ambient), fluid + weight);
                }
            }
        }
        sums[0] /= fluid.max(f64::MIN_POSITIVE);
        sums
    }
}
