//! The cells that a marker reaches, and its weight in each.

use crate::Scalar;
use crate::grid::{Region, floor};

/// The smoothed delta function that ties a marker to cells.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum Delta {
    /// Linear, over two cells.
    Hat,
    /// Over three (Roma, Peskin and Berger 1999).
    Roma,
    /// Over four (Peskin 2002).
    Peskin,
}

impl Delta {
    /// The first cell along an axis, and the weights from there.
    #[inline(always)]
    pub fn weights(self, place: f64) -> (i32, [f64; 4]) {
        let cell = floor(if let Self::Roma = self { place + 0.5 } else { place });
        let r = place - f64::from(cell);
        match self {
            Self::Hat => (cell, [1. - r, r, 0., 0.]),
            Self::Roma => {
                let root = crate::Real::sqrt(1. - 3. * r * r);
                (
                    cell - 1,
                    [(2. - 3. * r - root) * (1. / 6.), (1. + root) * (1. / 3.), (2. + 3. * r - root) * (1. / 6.), 0.],
                )
            }
            Self::Peskin => {
                let (root, near, far) = (crate::Real::sqrt(1. + 4. * r * (1. - r)), 3. - 2. * r, 1. + 2. * r);
                (cell - 1, [0.125 * (near - root), 0.125 * (near + root), 0.125 * (far + root), 0.125 * (far - root)])
            }
        }
    }
}

/// One of the layers of cells that a marker reaches along an axis.
#[repr(C)]
#[derive(Clone, Copy)]
struct Layer<T> {
    /// In the block.
    at: u32,
    weight: T,
    /// From the marker.
    offset: T,
}

/// The part of a marker's reach that lies in a block.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Reach<T> {
    counts: [u32; 3],
    layers: [[Layer<T>; 4]; 3],
}

/// What a marker's reach depends on, besides its place.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Surroundings {
    /// The same for every marker.
    pub delta: Delta,
    /// 2 or 3.
    pub dimensions: usize,
    /// This rank's cells, in the whole grid.
    pub block: Region,
    /// The cells along each periodic axis, and 0 for any other.
    pub periods: [i32; 3],
}

impl<T: Scalar> Reach<T> {
    #[inline(always)]
    pub(super) fn move_to(&mut self, place: [f64; 3], around: &Surroundings) {
        thrice!(A {
            let (first, weights) = if A < around.dimensions { around.delta.weights(place[A]) } else { (0, [1., 0., 0., 0.]) };
            let mut count = 0;
            unroll!(N in [0, 1, 2, 3] {
                let (cell, period) = (first.wrapping_add(N as i32), around.periods[A]);
                let wrapped = if period > 0 && !(0..period).contains(&cell) { cell.rem_euclid(period) } else { cell };
                let at = (wrapped as usize).wrapping_sub(around.block.start[A]);
                if weights[N] > 0. && at < around.block.size[A] {
                    let (weight, offset) = (T::from_f64(weights[N]), T::from_f64(f64::from(cell) - place[A]));
                    self.layers[A][count & 3] = Layer { at: at as u32, weight, offset };
                    count += 1;
                }
            });
            self.counts[A] = count as u32;
        });
    }

    /// Calls `visit` with each cell, its weight, and its offset from the marker.
    #[inline(always)]
    pub(super) fn for_each(&self, mut visit: impl FnMut([usize; 3], T, [T; 3])) {
        let layers = |axis: usize| self.layers[axis].iter().take(self.counts[axis] as usize);
        for z in layers(2) {
            for y in layers(1) {
                let across = y.weight * z.weight;
                for x in layers(0) {
                    visit(
                        [x.at as usize, y.at as usize, z.at as usize],
                        x.weight * across,
                        [x.offset, y.offset, z.offset],
                    );
                }
            }
        }
    }
}
