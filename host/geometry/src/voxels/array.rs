//! Arrays of numbers in a mapped file: npy, or raw bytes.

use super::solid::Census;
use super::{Image, Layer};
use crate::Error;
use crate::error::{Cause, refuse};
use crate::mapped::map;
use crate::npy::{Npy, Number};
use memmap2::Mmap;
use rayon::prelude::*;
use std::path::Path;

/// Values that one thread counts at a time.
const BATCH: usize = 1 << 20;

pub struct Array {
    file: Mmap,
    header_bytes: usize,
    number: Number,
    size: [usize; 3],
    strides: [usize; 3],
    flat: bool,
}

impl Array {
    pub fn npy(path: &Path) -> Result<Self, Cause> {
        let Npy { file, header_bytes, number, shape, is_fortran } = Npy::map(path)?;
        let (size, flat) = match shape[..] {
            [y, x] => ([x, y, 1], true),
            [z, y, x] => ([x, y, z], false),
            ref shape => refuse!("the array has shape {shape:?}; an image has 2 or 3 axes"),
        };
        bytes_for(size, number.bytes)?;
        let strides = if is_fortran { [size[2] * size[1], size[2], 1] } else { [1, size[0], size[0] * size[1]] };
        Ok(Self { header_bytes, file, number, size, strides, flat })
    }

    pub fn raw(path: &Path, shape: Option<[usize; 3]>) -> Result<Self, Cause> {
        let file = map(path)?;
        let held = file.len();
        let Some(size) = shape else {
            refuse!(
                "this is no .npy, .png or folder, so it is read as {held} raw bytes, which need `shape = [x, y, z]`"
            );
        };
        let needed = bytes_for(size, 1)?;
        if held != needed {
            refuse!("`shape` {size:?} needs {needed} bytes, but the file has {held}; {}", remedy(size, held));
        }
        let number = Number { bytes: 1, value: |bytes| bytes[0].into(), is_float: false, is_native: true };
        Ok(Self { file, header_bytes: 0, number, size, strides: [1, size[0], size[0] * size[1]], flat: false })
    }
}

fn bytes_for(size: [usize; 3], bytes_each: usize) -> Result<usize, Cause> {
    match size.into_iter().try_fold(bytes_each, usize::checked_mul) {
        Some(0) => refuse!("the shape {size:?} has no voxels"),
        Some(bytes) => Ok(bytes),
        None => refuse!("the shape {size:?} is too large for any file"),
    }
}

/// What would fit a raw file of `held` bytes.
fn remedy([x, y, z]: [usize; 3], held: usize) -> String {
    let side = (held as f64).cbrt().round() as usize;
    let mut fits = Vec::new();
    if held.is_multiple_of(x * y) {
        fits.push(format!("{:?} would fit", [x, y, held / (x * y)]));
    }
    if side.pow(3) == held && [x, y] != [side; 2] {
        fits.push(format!("{:?} would fit", [side; 3]));
    }
    if held.is_multiple_of(x * y * z) && matches!(held / (x * y * z), 2 | 4 | 8) {
        fits.push(format!("if a voxel takes {} bytes, save the image as .npy", held / (x * y * z)));
    }
    if fits.is_empty() { format!("its three numbers must multiply to {held}") } else { fits.join("; ") }
}

impl Number {
    fn census(self, batch: &[u8]) -> Census {
        if self.bytes > 1 {
            return Census::of(batch.chunks_exact(self.bytes).map(self.value));
        }
        // The largest images are of bytes, and a table counts those several times faster.
        let mut seen = [false; 256];
        batch.iter().for_each(|&byte| seen[usize::from(byte)] = true);
        Census::of((0..=u8::MAX).filter(|&byte| seen[usize::from(byte)]).map(|byte| (self.value)(&[byte])))
    }
}

impl Image for Array {
    fn size(&self) -> [usize; 3] {
        self.size
    }

    fn is_flat(&self) -> bool {
        self.flat
    }

    fn census(&self) -> Result<Census, Error> {
        let batches = self.file[self.header_bytes..].par_chunks(BATCH * self.number.bytes);
        Ok(batches.map(|batch| self.number.census(batch)).reduce(Census::default, Census::merged))
    }

    fn layer(&self, z: usize) -> Layer<'_> {
        let [along_x, along_y, along_z] = self.strides.map(|stride| stride * self.number.bytes);
        let layer = &self.file[self.header_bytes + z * along_z..];
        Box::new(move |x, y| (self.number.value)(&layer[x * along_x + y * along_y..]))
    }
}
