//! A film's frames, kept on the disk until their colours are known.

use super::Slice;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

/// Enough values to tell the bulk from the extremes.
const SAMPLE: usize = 1 << 18;

pub struct Spool {
    file: File,
    frames: u64,
    /// An even random choice among the values seen.
    sample: Vec<f32>,
    seen: usize,
    extremes: Option<[f32; 2]>,
    random: fastrand::Rng,
}

impl Spool {
    /// The temporary folder may be memory, so the spool lies beside the film. It has no name, and leaves no trace.
    pub fn beside(path: &Path) -> io::Result<Self> {
        let (file, random) = (tempfile::tempfile_in(path.with_file_name("."))?, fastrand::Rng::with_seed(0));
        Ok(Self { file, frames: 0, sample: Vec::new(), seen: 0, extremes: None, random })
    }

    /// `shown` are the slice's values that the colours are to suit.
    pub fn push(&mut self, slice: &Slice, shown: impl Iterator<Item = f32>) -> io::Result<()> {
        for value in shown {
            self.seen += 1;
            self.extremes = Some(self.extremes.map_or([value; 2], |[min, max]| [min.min(value), max.max(value)]));
            if self.sample.len() < SAMPLE {
                self.sample.push(value);
            } else if let Some(replaced) = self.sample.get_mut(self.random.usize(..self.seen)) {
                *replaced = value;
            }
        }
        self.frames += 1;
        let parts =
            [bytemuck::bytes_of(&slice.time), bytemuck::cast_slice(&slice.values), bytemuck::cast_slice(&slice.solid)];
        parts.into_iter().try_for_each(|bytes| self.file.write_all(bytes))
    }

    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// Values that stand for all that are shown, the extremes among them.
    pub fn sample(&self) -> Vec<f32> {
        self.sample.iter().chain(self.extremes.iter().flatten()).copied().collect()
    }

    /// The slices in their order. Each has `cells` values.
    pub fn slices(mut self, cells: usize) -> io::Result<impl Iterator<Item = io::Result<Slice>>> {
        self.file.rewind()?;
        Ok((0..self.frames).map(move |_| {
            let (mut time, mut values, mut solid) = (0.0, vec![0.0; cells], vec![0; cells]);
            self.file.read_exact(bytemuck::bytes_of_mut(&mut time))?;
            self.file.read_exact(bytemuck::cast_slice_mut(&mut values))?;
            self.file.read_exact(&mut solid)?;
            Ok(Slice { time, values, solid: solid.into_iter().map(|flag| flag != 0).collect() })
        }))
    }
}
