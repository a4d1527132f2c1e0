//! Changes of velocity by gravity and stirring, between sweeps. They leave density and pressure as they are.
//!
//! Stirring is a sum of long waves. Those of a row are first summed by their number of waves along it.

use super::state::{DENSITY, ENERGY, State};
use crate::rows::ArrayWork;
use crate::{Array, Kernel, Real, Scalar};

/// Along an axis.
pub const MOST_WAVES: usize = 2;
/// A row has a constant, and a cosine and a sine for each number of waves.
pub const ROW_TERMS: usize = 1 + 2 * MOST_WAVES;

/// The real part of `amplitudes * exp(i k . x)`, with no negative number of waves along x.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Mode {
    /// How many fit in the domain along each axis.
    pub waves: [i32; 3],
    /// For each component of the velocity, the real and the imaginary part.
    pub amplitudes: [[f64; 2]; 3],
}

#[inline(always)]
fn times([a, b]: [f64; 2], [c, d]: [f64; 2]) -> [f64; 2] {
    [a * c - b * d, a * d + b * c]
}

/// An item is a row.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct StirRows<T> {
    /// All that are summed.
    pub modes: Array<Mode>,
    /// The length of `modes`.
    pub count: usize,
    /// For each cell along y, and along z: exp(i k x), for each number of waves from `-MOST_WAVES`.
    pub phases: [Array<[[f64; 2]; ROW_TERMS]>; 2],
    /// The block's cells along y.
    pub rows_in_plane: usize,
    /// For each row, the change of velocity in each term, which [`Kick`] reads.
    pub terms: Array<[[T; 3]; ROW_TERMS]>,
}

impl<T: Scalar> Kernel for StirRows<T> {
    type Scalar = f64;
    const NAME: &[&str] = &["gas_stir", T::NAME];
    const ITEMS_PER_JOB: usize = 256;

    #[inline(always)]
    unsafe fn run(&self, row: usize) {
        let (cells, mut terms) = ([row % self.rows_in_plane, row / self.rows_in_plane], [[0.; 3]; ROW_TERMS]);
        // SAFETY: the caller's promise.
        unsafe {
            for Mode { waves, amplitudes } in (0..self.count).map(|mode| self.modes.get(mode)) {
                let phase = |axis: usize| {
                    *self.phases[axis]
                        .at(cells[axis])
                        .cast::<[f64; 2]>()
                        .offset((waves[axis + 1] + MOST_WAVES as i32) as isize)
                };
                let across = times(phase(0), phase(1));
                up_to!(K < MOST_WAVES + 1, {
                    if waves[0] == K as i32 {
                        thrice!(AXIS {
                            let [real, imaginary] = times(amplitudes[AXIS], across);
                            let cosine = const { (2 * K).saturating_sub(1) % ROW_TERMS };
                            terms[cosine][AXIS] += real;
                            if K > 0 {
                                terms[(cosine + 1) % ROW_TERMS][AXIS] -= imaginary;
                            }
                        });
                    }
                });
            }
            unroll!(N in [0, 1, 2, 3, 4] { (*self.terms.at(row))[N] = triple!(AXIS => T::from_f64(terms[N][AXIS])) });
        }
    }
}

/// Adds to each cell's velocity, and the work that this takes to its energy.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Kick<T> {
    /// Updated in place.
    pub state: State<T>,
    /// The same in every cell.
    pub change: [T; 3],
    /// For each row; absent without stirring.
    pub terms: Array<[[T; 3]; ROW_TERMS]>,
    /// Along x, the cosine and the sine of each number of waves, padded to whole vectors.
    pub waves: [Array<T>; 2 * MOST_WAVES],
}

impl<T: Scalar> ArrayWork for Kick<T> {
    type Scalar = T;
    const NAME: &str = "gas_kick";

    #[inline(always)]
    unsafe fn cells<R: Real<Scalar = T>>(&self, cell @ [x, y, z]: [i32; 3], size: [i32; 3]) {
        let (at, mut change) =
            (|array: usize| self.state.arrays[array].at(cell), triple!(AXIS => R::splat(self.change[AXIS])));
        // SAFETY: the caller's promise.
        unsafe {
            if self.terms.exists() {
                let terms = &*self.terms.at(y as usize + z as usize * size[1] as usize);
                thrice!(AXIS {
                    change[AXIS] = change[AXIS] + R::splat(terms[0][AXIS]);
                    unroll!(N in [0, 1, 2, 3] {
                        change[AXIS] = R::load(self.waves[N].at(x as usize)).mul_add(R::splat(terms[N + 1][AXIS]), change[AXIS]);
                    });
                });
            }
            let (density, mut work) = (R::load(at(DENSITY)), R::of(0.));
            thrice!(AXIS {
                let before = R::load(at(1 + AXIS));
                let after = density.mul_add(change[AXIS], before);
                work = (before + after).mul_add(change[AXIS], work);
                after.store(at(1 + AXIS));
            });
            R::of(0.5).mul_add(work, R::load(at(ENERGY))).store(at(ENERGY));
        }
    }
}
