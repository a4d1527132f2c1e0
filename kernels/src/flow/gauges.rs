//! Weighted sums over a few cells: probes, and the flow and pressure at openings.

use super::{Lattice, Site, View, directions_in};
use crate::reduce::Sums;
use crate::{Kernel, Scalar};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct GaugeCell {
    pub cell: [usize; 3],
    /// Its share of the density and the velocity.
    pub weight: f64,
    /// The arriving directions that count as flow into the domain, and those that count as flow out; as masks.
    pub crossing: [u32; 2],
}

/// What a gauge's sums mean.
pub struct Reading {
    pub excess: f64,
    pub velocity: [f64; 3],
    pub flow: f64,
}

impl From<Sums> for Reading {
    fn from(Sums([excess, u, v, w, flow, _]): Sums) -> Self {
        Self { excess, velocity: [u, v, w], flow }
    }
}

/// An item sums the cells from `bounds[n]` up to `bounds[n + 1]`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Gauges<L, T> {
    pub view: View<L, T>,
    pub cells: *const GaugeCell,
    pub bounds: *const usize,
    pub sums: *mut Sums,
}

impl<L: Lattice, T: Scalar> Kernel for Gauges<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["gauges", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let mut sums = [0.; 6];
        // SAFETY: the caller's promise.
        unsafe {
            for number in *self.bounds.add(item)..*self.bounds.add(item + 1) {
                let GaugeCell { cell, weight, crossing } = *self.cells.add(number);
                let moments = self.view.moments(cell);
                let excess = moments.excess.to_f64();
                sums[0] += weight * excess;
                thrice!(A { sums[1 + A] += weight * moments.velocity[A].to_f64() });
                let site = Site::new(&self.view.layout, cell);
                unroll!(OUT in [0, 1] {
                    for arriving in directions_in(crossing[OUT]) {
                        sums[4] += [1., -1.][OUT] * (*self.view.populations.slot(site, arriving)).to_f64();
                    }
                });
            }
            *self.sums.add(item) = Sums(sums);
        }
    }
}
