//! Points that lie on no grid. They are written by the root alone.

use crate::error::Naming;
use crate::tables::{OWN_COLUMNS, PointTables};
use crate::vtk::PointSeries;
use crate::{Array, Error, Format, dataset};
use rheon_comm::World;
use std::path::{Path, PathBuf};

/// A series of frames, each with any number of points.
#[derive(Clone, Debug, PartialEq)]
pub struct PointDataset {
    /// Of its files, without an ending or a folder.
    pub name: String,
    /// What the points are, such as tracers. It names their table in HDF5.
    pub set: String,
    /// VTK or HDF5.
    pub format: Format,
    /// Besides each point's id and position.
    pub arrays: Vec<Array>,
    /// Names and texts, stored once.
    pub attributes: Vec<(String, String)>,
    /// Without loss.
    pub compress: bool,
    /// The same in every frame. Their corners count the points in the order of their ids. None for plain points.
    pub triangles: Vec<[u32; 3]>,
}

/// The points of one state, in any order.
#[derive(Clone, Debug, Default)]
pub struct PointFrame {
    /// How many the solver had taken.
    pub step: u64,
    /// Simulated, in seconds.
    pub time: f64,
    /// One for each point, no two the same.
    pub ids: Vec<u64>,
    /// In metres, one for each id.
    pub positions: Vec<[f64; 3]>,
    /// Point after point, its value of each of the dataset's arrays.
    pub values: Vec<f64>,
}

impl PointFrame {
    /// The points by their ids, so that a file does not show which rank held each.
    pub(crate) fn order(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.ids.len()).collect();
        order.sort_unstable_by_key(|&point| self.ids[point]);
        order
    }
}

pub(crate) trait PointSink {
    fn write(&mut self, dataset: &PointDataset, frame: &PointFrame) -> Result<(), Error>;
    fn sync(&mut self) -> Result<(), Error>;
}

/// As a [`Writer`](crate::Writer), for points. Every method is collective, so that all ranks learn of a failure.
pub struct PointWriter {
    path: PathBuf,
    dataset: PointDataset,
    series: Box<dyn PointSink>,
}

impl PointWriter {
    /// Goes on after the first `frames` frames of a dataset in `dir`, and drops any later ones.
    pub fn resume(dir: &Path, dataset: PointDataset, frames: u64, world: &World) -> Result<Self, Error> {
        let path = dir.join(&dataset.format.paths(&dataset.name)[0]);
        dataset::check_names(&dataset.name, &dataset.arrays, Self::own_columns(dataset.format)?).writing(&path)?;
        let series: Box<dyn PointSink> = match dataset.format {
            Format::Hdf5 => Box::new(PointTables::open(&path, frames as usize, world)?),
            _ => Box::new(PointSeries::open(&path, &dataset.attributes, frames, world)?),
        };
        Ok(Self { path, dataset, series })
    }

    /// The names that no array can have in a format, if this build can write points in it.
    pub fn own_columns(format: Format) -> Result<&'static [&'static str], Error> {
        match format {
            Format::Vtk => Ok(&["id"]),
            Format::Hdf5 => format.check_built_in().map(|()| &OWN_COLUMNS[..]),
            Format::Bp5 | Format::Sst => Err(Error::Refused(r#"points are written only as "vtk" or "hdf5""#.into())),
        }
    }

    /// Writes the root's frame, sorted by id.
    pub fn write(&mut self, frame: &PointFrame) -> Result<(), Error> {
        let (count, positions, values) = (frame.ids.len(), frame.positions.len(), frame.values.len());
        if (positions, values) != (count, count * self.dataset.arrays.len()) {
            return Err(format!("{count} points have {positions} positions and {values} values")).writing(&self.path);
        }
        self.series.write(&self.dataset, frame)
    }

    /// Returns when every frame so far is on the disk.
    pub fn sync(&mut self) -> Result<(), Error> {
        self.series.sync()
    }
}
