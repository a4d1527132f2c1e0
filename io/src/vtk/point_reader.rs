//! Reading a frame of points back.

use super::index::Listing;
use super::is_point_frame;
use super::parse::{PointColumn, PointHead};
use super::source::LONGEST_RUN;
use super::stored::Stored;
use crate::Error;
use crate::error::{Cause, Naming};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// One frame that a [`PointWriter`](crate::PointWriter) wrote, with the points in the order of their ids.
pub struct PointReader {
    path: PathBuf,
    head: PointHead,
}

impl PointReader {
    /// Opens a `.vtp` frame, or the frame of `NAME.pvd` nearest to `time`, by default the last.
    /// Gives `None` if that is a frame of fields on a grid, which a [`Reader`](crate::Reader) reads.
    pub fn open(path: &Path, time: Option<f64>) -> Result<Option<Self>, Error> {
        let path = if is_point_frame(path) { path.to_owned() } else { listed_frame(path, time).reading(path)? };
        let head = is_point_frame(&path).then(|| PointHead::read(&path)).transpose().reading(&path)?;
        Ok(head.map(|head| Self { path, head }))
    }

    /// How many points there are.
    pub fn count(&self) -> usize {
        self.head.count
    }

    /// `id` and the dataset's arrays.
    pub fn arrays(&self) -> Vec<&str> {
        self.head.columns.iter().map(|column| column.name.as_str()).collect()
    }

    /// Those of a range of the points.
    pub fn positions(&self, points: Range<usize>) -> Result<Vec<[f64; 3]>, Error> {
        self.decode(self.head.positions, size_of::<[f64; 3]>(), points, bytemuck::pod_read_unaligned)
            .reading(&self.path)
    }

    /// One of [`Self::arrays`] at a range of the points. Ids beyond 2^53 are rounded.
    pub fn read(&self, array: &str, points: Range<usize>) -> Result<Vec<f64>, Error> {
        let column = self.head.columns.iter().find(|column| column.name == array);
        let &PointColumn { element, start, component, components, .. } =
            column.ok_or_else(|| format!("it has no array {array:?}")).reading(&self.path)?;
        let size = element.map_or(size_of::<u64>(), |element| element.bytes());
        let value = |point: &[u8]| {
            let (bytes, mut value) = (&point[component * size..][..size], [0.0]);
            match element {
                Some(element) => element.widen(bytes, &mut value),
                None => value = [bytemuck::pod_read_unaligned::<u64>(bytes) as f64],
            }
            value[0]
        };
        self.decode(start, size * components, points, value).reading(&self.path)
    }

    /// The array at `start` has `size` bytes for each point.
    fn decode<T>(
        &self,
        start: u64,
        size: usize,
        points: Range<usize>,
        item: impl Fn(&[u8]) -> T,
    ) -> Result<Vec<T>, Cause> {
        let (mut stored, count) = (Stored::open(&self.path, start, self.head.compressed)?, self.count());
        if count.checked_mul(size) != Some(stored.length()? as usize) {
            return Err(format!("it is damaged: an array does not fit its {count} points").into());
        }
        if points.end > count {
            return Err(format!("the points {points:?} do not lie within its {count}").into());
        }
        let mut items = Vec::new();
        for first in points.clone().step_by(LONGEST_RUN) {
            let bytes = stored.read((first * size) as u64, (LONGEST_RUN.min(points.end - first) * size) as u64)?;
            items.extend(bytes.chunks_exact(size).map(&item));
        }
        Ok(items)
    }
}

fn listed_frame(index: &Path, time: Option<f64>) -> Result<PathBuf, Cause> {
    let entries = Listing::read(index)?.entries;
    let entry = match time {
        None => entries.last(),
        Some(time) => entries.iter().min_by(|a, b| (a.time - time).abs().total_cmp(&(b.time - time).abs())),
    };
    Ok(index.with_file_name(&entry.ok_or("it holds no frames")?.file))
}
