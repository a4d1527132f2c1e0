//! Voxel images, as scans of porous media give them.

mod array;
mod slices;
mod solid;

pub use solid::Solid;

use crate::{Bounds, Error, Mark, Point, Shape};
use array::Array;
use rayon::prelude::*;
use rheon_kernels::grid::Region;
use slices::Slices;
use solid::Census;
use std::array::from_fn;
use std::fs;
use std::path::Path;

/// A centre on the face between two voxels belongs to the upper one, whichever way it was rounded.
const ROUNDING: f64 = 1e-9;

/// What a case may say about an image that its file does not.
#[derive(Clone, Copy, Debug, Default)]
pub struct VoxelOptions {
    /// Voxels along x, y and z. Raw bytes need it, and other images must agree with it.
    pub shape: Option<[usize; 3]>,
    /// By default what is not zero, or in a single PNG what is dark.
    pub solid: Option<Solid>,
}

/// An image that stays in its files, which must not change while it lives.
pub struct Voxels {
    image: Box<dyn Image>,
    solid: Solid,
}

trait Image: Send + Sync {
    fn size(&self) -> [usize; 3];

    fn is_flat(&self) -> bool;

    /// Reads every value, so that no error is left for later.
    fn census(&self) -> Result<Census, Error>;

    fn layer(&self, z: usize) -> Layer<'_>;
}

/// The value at each x and y.
type Layer<'a> = Box<dyn Fn(usize, usize) -> f64 + 'a>;

impl Voxels {
    /// Opens an npy file indexed `[z, y, x]`, a folder of PNG slices, a PNG mask, or else raw bytes along x first.
    pub fn open(path: impl AsRef<Path>, options: &VoxelOptions) -> Result<Self, Error> {
        let path = path.as_ref();
        let in_file = |cause| Error::new(path, cause);
        let mut mask_white = None;
        let image: Box<dyn Image> = if fs::metadata(path).map_err(|cause| Error::new(path, cause))?.is_dir() {
            Box::new(Slices::stack(path)?)
        } else if has_extension(path, "png") {
            let mask = Slices::mask(path)?;
            mask_white = Some(mask.white());
            Box::new(mask)
        } else if has_extension(path, "npy") {
            Box::new(Array::npy(path).map_err(in_file)?)
        } else {
            Box::new(Array::raw(path, options.shape).map_err(in_file)?)
        };
        if let Some(shape) = options.shape.filter(|&shape| shape != image.size()) {
            return Err(Error::new(path, format!("`shape` is {shape:?}, but the image has {:?}", image.size())));
        }
        let solid = image.census()?.rule(options.solid, mask_white).map_err(in_file)?;
        Ok(Self { image, solid })
    }

    /// Voxels along x, y and z. A flat image has one along z.
    pub fn size(&self) -> [usize; 3] {
        self.image.size()
    }

    /// Whether it is extruded along z without end, as a single PNG and a 2-D array are.
    pub fn is_flat(&self) -> bool {
        self.image.is_flat()
    }

    /// Places the image's lower corner. Both arguments are in cells.
    pub fn into_shape(self, corner: Point, voxel_size: f64) -> VoxelShape {
        VoxelShape { voxels: self, corner, voxel_size }
    }
}

/// A cell is solid if the voxel that holds its centre is. There is no surface to hit.
pub struct VoxelShape {
    voxels: Voxels,
    corner: Point,
    voxel_size: f64,
}

impl VoxelShape {
    fn voxel(&self, axis: usize, cell: usize) -> Option<usize> {
        if axis == 2 && self.voxels.is_flat() {
            return Some(0);
        }
        let at = (cell as f64 - self.corner[axis]) / self.voxel_size + ROUNDING;
        (0.0..self.voxels.size()[axis] as f64).contains(&at).then_some(at as usize)
    }
}

impl Shape for VoxelShape {
    fn bounds(&self) -> Bounds {
        let max = from_fn(|axis| self.corner[axis] + self.voxels.size()[axis] as f64 * self.voxel_size);
        let mut bounds = Bounds { min: self.corner, max };
        if self.voxels.is_flat() {
            (bounds.min[2], bounds.max[2]) = (f64::NEG_INFINITY, f64::INFINITY);
        }
        bounds
    }

    fn classify(&self, region: Region) -> Vec<Mark> {
        let [xs, ys, zs]: [Vec<_>; 3] = from_fn(|axis| region.range(axis).map(|cell| self.voxel(axis, cell)).collect());
        let mut marks = vec![Mark::default(); region.cells()];
        let mut planes: Vec<_> = zs.into_iter().zip(marks.chunks_mut((xs.len() * ys.len()).max(1))).collect();
        // Planes of cells in the same layer of voxels decode it once.
        planes.par_chunk_by_mut(|a, b| a.0 == b.0).for_each(|planes| {
            let [(Some(z), first), others @ ..] = planes else { return };
            let layer = self.voxels.image.layer(*z);
            for (row, y) in first.chunks_mut(xs.len()).zip(&ys) {
                for (mark, x) in row.iter_mut().zip(&xs) {
                    mark.inside = x.zip(*y).is_some_and(|(x, y)| self.voxels.solid.holds_for(layer(x, y)));
                }
            }
            others.iter_mut().for_each(|(_, plane)| plane.copy_from_slice(first));
        });
        marks
    }

    fn first_hit(&self, _: Point, _: Point) -> Option<f64> {
        None
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}
