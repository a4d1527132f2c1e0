//! A cell's values, conserved and primitive, and where they lie.

use crate::grid::Cells;
use crate::{Array, Real, Scalar};

/// In a cell: the density, three of momentum or velocity, the energy or pressure, and the material.
pub const VALUES: usize = 6;
/// Its place among conserved and primitive values alike.
pub const DENSITY: usize = 0;
/// Among conserved values, after the momentum.
pub const ENERGY: usize = 4;
/// Among primitive values, after the velocity.
pub const PRESSURE: usize = 4;
/// Its density, or its share of the mass.
pub const MATERIAL: usize = 5;

/// Those of a cell, or of a vector of cells; conserved or primitive.
pub type Values<R> = [R; VALUES];

/// The equation of state p = (γ - 1) ρ e.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Ideal<T> {
    /// The ratio of specific heats.
    pub gamma: T,
    pressure_per_energy: T,
    energy_per_pressure: T,
}

impl<T: Scalar> Ideal<T> {
    /// `gamma` must be above 1.
    pub fn new(gamma: f64) -> Self {
        Self {
            gamma: T::of(gamma),
            pressure_per_energy: T::of(gamma - 1.),
            energy_per_pressure: T::of(1. / (gamma - 1.)),
        }
    }

    /// The pressure is at least what rounding leaves of the energy.
    #[inline(always)]
    pub fn primitive<R: Real<Scalar = T>>(self, cell: Values<R>) -> Values<R> {
        let volume = R::of(1.) / cell[DENSITY];
        let heat =
            (R::of(-0.5) * volume).mul_add(squared(cell), cell[ENERGY]).greater(R::of(T::EPSILON) * cell[ENERGY]);
        let pressure = R::splat(self.pressure_per_energy) * heat;
        [cell[DENSITY], cell[1] * volume, cell[2] * volume, cell[3] * volume, pressure, cell[MATERIAL] * volume]
    }

    /// The inverse of [`Self::primitive`].
    #[inline(always)]
    pub fn conserved<R: Real<Scalar = T>>(self, cell: Values<R>) -> Values<R> {
        let density = cell[DENSITY];
        let energy = (R::of(0.5) * density).mul_add(squared(cell), R::splat(self.energy_per_pressure) * cell[PRESSURE]);
        [density, density * cell[1], density * cell[2], density * cell[3], energy, density * cell[MATERIAL]]
    }

    /// Of primitive values.
    #[inline(always)]
    pub fn sound<R: Real<Scalar = T>>(self, cell: Values<R>) -> R {
        (R::splat(self.gamma) * cell[PRESSURE] / cell[DENSITY]).sqrt()
    }

    /// The fastest wave along any axis, of primitive values; infinite if they are not sound.
    #[inline(always)]
    pub fn signal<R: Real<Scalar = T>>(self, cell: Values<R>) -> R {
        let (speed, endless) =
            (self.sound(cell) + cell[1].abs().greater(cell[2].abs()).greater(cell[3].abs()), R::of(f64::INFINITY));
        R::select(speed.below(endless), speed, endless)
    }
}

/// The squared length of the momentum, or of the velocity.
#[inline(always)]
pub(super) fn squared<R: Real>(cell: Values<R>) -> R {
    cell[3].mul_add(cell[3], cell[2].mul_add(cell[2], cell[1] * cell[1]))
}

/// Whether conserved values have a density and a pressure above zero.
#[inline(always)]
pub(super) fn is_positive<R: Real>(cell: Values<R>) -> R::Mask {
    R::of(0.).below(cell[DENSITY]) & squared(cell).below(R::of(2.) * cell[DENSITY] * cell[ENERGY])
}

/// A block's conserved values. The material's may be absent.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct State<T> {
    /// In the order of [`VALUES`], with the same strides.
    pub arrays: [Cells<T>; VALUES],
    /// The block's cells along each axis, ghosts aside.
    pub size: [usize; 3],
    /// What turns its energy into pressure.
    pub gas: Ideal<T>,
}

impl<T: Scalar> State<T> {
    /// # Safety
    /// The arrays must be live, and have the cell.
    #[inline(always)]
    pub(super) unsafe fn conserved(&self, cell: [i32; 3]) -> Values<T> {
        let mut values = [T::of(0.); VALUES];
        // SAFETY: the caller's promise.
        each_value!(N { values[N] = unsafe { self.arrays[N].load_or(cell, T::of(0.)) } });
        values
    }

    /// The same arrays as lines along an axis.
    pub fn along(&self, axis: usize) -> Pencils<T> {
        let axes = [[0, 1, 2], [1, 0, 2], [2, 0, 1]][axis];
        let [rows, planes] = self.arrays[0].strides;
        let order = [DENSITY, 1 + axes[0], 1 + axes[1], 1 + axes[2], ENERGY, MATERIAL];
        Pencils {
            arrays: order.map(|array| Array(self.arrays[array].first)),
            strides: axes.map(|axis| [1, rows, planes][axis]),
            size: axes.map(|axis| self.size[axis]),
        }
    }
}

/// A block as lines of cells. Its axes, and its momenta, start with the one along them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Pencils<T> {
    /// Each starts at the block's first cell.
    pub arrays: [Array<T>; VALUES],
    /// In values, along each of those axes.
    pub strides: [isize; 3],
    /// In cells, ghosts aside.
    pub size: [usize; 3],
}

impl<T> Pencils<T> {
    /// How many lines there are.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.size[1] * self.size[2]
    }

    /// From the first cell of the block to that of a pencil.
    #[inline(always)]
    pub(super) fn offset(&self, pencil: usize) -> isize {
        (pencil % self.size[1]) as isize * self.strides[1] + (pencil / self.size[1]) as isize * self.strides[2]
    }
}
