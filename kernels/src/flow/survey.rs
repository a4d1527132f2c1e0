//! Totals and extremes of the fluid, for the history and for noticing that a run has gone wrong.

use super::{Lattice, View};
use crate::grid::{flatten, unflatten};
use crate::reduce::Summary;
use crate::{Kernel, Real, Scalar};

/// A summary of fluid cells.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(not(target_arch = "nvptx64"), derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct Survey {
    /// How many were taken in.
    pub cells: f64,
    /// The sum of density minus 1.
    pub excess: f64,
    /// The sum of the squares of density minus 1.
    pub excess_squared: f64,
    /// The sum of density times speed squared.
    pub twice_energy: f64,
    /// Summed over the cells.
    pub velocity: [f64; 3],
    /// Infinite if any cell's is not a number, or its density is infinite.
    pub top_speed_squared: f64,
    /// The first cell of the whole grid that has that speed.
    pub fastest: usize,
}

impl Survey {
    /// Not fused, so that vectors and single cells agree.
    #[inline(always)]
    pub fn speed_squared<R: Real>([x, y, z]: [R; 3]) -> R {
        x * x + y * y + z * z
    }

    /// The survey of one cell.
    #[inline(always)]
    pub fn of<T: Scalar>(excess: T, velocity: [T; 3], cell: usize) -> Self {
        let (excess, speed_squared) = (excess.to_f64(), Self::speed_squared(velocity).to_f64());
        Self {
            cells: 1.,
            excess,
            excess_squared: excess * excess,
            twice_energy: (1. + excess) * speed_squared,
            velocity: triple!(A => velocity[A].to_f64()),
            top_speed_squared: if (speed_squared + 0. * excess).is_nan() { f64::INFINITY } else { speed_squared },
            fastest: cell,
        }
    }
}

impl Summary for Survey {
    const NAME: &str = "survey";

    #[inline(always)]
    fn merge(self, other: Self) -> Self {
        let faster = other.top_speed_squared > self.top_speed_squared
            || (other.top_speed_squared == self.top_speed_squared && other.fastest < self.fastest);
        Self {
            cells: self.cells + other.cells,
            excess: self.excess + other.excess,
            excess_squared: self.excess_squared + other.excess_squared,
            twice_energy: self.twice_energy + other.twice_energy,
            velocity: triple!(A => self.velocity[A] + other.velocity[A]),
            top_speed_squared: if faster { other.top_speed_squared } else { self.top_speed_squared },
            fastest: if faster { other.fastest } else { self.fastest },
        }
    }
}

/// Surveys a block. Item `n` takes cell `n` and every `shares`th after it, so a warp reads neighbouring cells.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Inspect<L, T> {
    /// The flow that is read.
    pub view: View<L, T>,
    /// The size of the whole grid.
    pub grid: [usize; 3],
    /// How many items there are.
    pub shares: usize,
    /// One for each share.
    pub surveys: *mut Survey,
}

impl<L: Lattice, T: Scalar> Inspect<L, T> {
    /// The survey of one cell of the block.
    ///
    /// # Safety
    /// As for [`Kernel::run`].
    #[inline(always)]
    pub unsafe fn cell(&self, cell: [usize; 3]) -> Survey {
        // SAFETY: the caller's promise.
        let (owner, moments) = unsafe { (self.view.owner(cell), self.view.moments(cell)) };
        let number = flatten(triple!(A => self.view.start[A] + cell[A]), self.grid);
        if owner == 0 { Survey::of(moments.excess, moments.velocity, number) } else { Survey::default() }
    }
}

impl<L: Lattice, T: Scalar> Kernel for Inspect<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["inspect", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let size = self.view.size();
        let (mut survey, mut index) = (Survey::default(), item);
        // SAFETY: the caller's promise.
        unsafe {
            while index < size[0] * size[1] * size[2] {
                survey = survey.merge(self.cell(unflatten(index, size)));
                index += self.shares;
            }
            *self.surveys.add(item) = survey;
        }
    }
}
