//! The kernels of the heat equation, each written once for the CPU and the GPU.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

use rheon_kernels::grid::{Cells, Samples, signed, unflatten};
use rheon_kernels::reduce::Sums;
use rheon_kernels::{Array, Kernel};

/// One explicit step of dT/dt = a ∇²T. An item is a cell.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Diffuse {
    /// With its ghosts filled.
    pub old: Cells<f64>,
    /// Another array than `old`.
    pub new: Cells<f64>,
    /// The block's cells along each axis.
    pub size: [usize; 3],
    /// How many axes have ghosts.
    pub dimensions: usize,
    /// a dt / dx².
    pub rate: f64,
}

impl Kernel for Diffuse {
    type Scalar = f64;
    const NAME: &[&str] = &["diffuse"];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let [x, y, z] = signed(unflatten(item, self.size));
        // SAFETY: the caller's promise; each item writes only its own cell.
        unsafe {
            let here = *self.old.at([x, y, z]);
            let bend = |[i, j, k]: [i32; 3]| {
                *self.old.at([x + i, y + j, z + k]) + *self.old.at([x - i, y - j, z - k]) - 2. * here
            };
            let along = |axis: usize, step| if axis < self.dimensions { bend(step) } else { 0. };
            *self.new.at([x, y, z]) = here + self.rate * (bend([1, 0, 0]) + along(1, [0, 1, 0]) + along(2, [0, 0, 1]));
        }
    }
}

/// Sums the temperature and its square. An item is a row along x.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SumRows {
    /// In kelvins.
    pub temperature: Cells<f64>,
    /// The block's cells along each axis.
    pub size: [usize; 3],
    /// One for each row.
    pub sums: Array<Sums>,
}

impl Kernel for SumRows {
    type Scalar = f64;
    const NAME: &[&str] = &["sum_rows"];

    #[inline(always)]
    unsafe fn run(&self, row: usize) {
        let (first, mut sums) =
            (self.temperature.at(signed(unflatten(row * self.size[0], self.size))), Sums::default());
        // SAFETY: the caller's promise.
        unsafe {
            for value in (0..self.size[0]).map(|x| *first.add(x)) {
                (sums.0[0], sums.0[1]) = (sums.0[0] + value, sums.0[1] + value * value);
            }
            self.sums.set(row, sums);
        }
    }
}

/// Fills an output's arrays, of which either may be absent. An item is a sample.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Observe {
    /// The block's temperature.
    pub state: Cells<f64>,
    /// The cells that the output holds.
    pub samples: Samples,
    /// In kelvins.
    pub temperature: Array<f64>,
    /// All 0, as no cell is a body's.
    pub cell_type: Array<i32>,
}

impl Kernel for Observe {
    type Scalar = f64;
    const NAME: &[&str] = &["observe"];

    #[inline(always)]
    unsafe fn run(&self, sample: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            if self.temperature.exists() {
                self.temperature.set(sample, *self.state.at(signed(self.samples.cell(sample))));
            }
            if self.cell_type.exists() {
                self.cell_type.set(sample, 0);
            }
        }
    }
}

#[cfg(target_arch = "nvptx64")]
mod entries {
    use super::*;
    use rheon_kernels::{arrays, entry, halo, reduce};

    entry!(Diffuse: diffuse);
    entry!(SumRows: sum_rows);
    entry!(Observe: observe);
    // The runtime launches these for halos, checkpoints and sums.
    entry!(arrays::CopyBox<f64>: copy_box f64);
    entry!(halo::Pack<f64>: pack f64);
    entry!(reduce::Fold<Sums>: fold sums);

    #[panic_handler]
    fn panic(_: &core::panic::PanicInfo) -> ! {
        rheon_kernels::gpu::thread::trap()
    }
}
