//! What a sample takes of a scalar.

use super::{Carried, ScalarLink};
use crate::grid::{signed, unflatten};
use crate::reduce::{Summary, Sums};
use crate::{Kernel, Scalar};

/// A summary of the cells that hold a scalar.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "nvptx64"), derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct Extent {
    /// The sum of value times capacity.
    pub amount: f64,
    /// The sum of the cells' capacities, which is 1 each in the fluid.
    pub capacity: f64,
    /// The lowest stored value; infinite if there is no cell.
    pub least: f64,
    /// The highest; minus infinity if there is none.
    pub most: f64,
}

impl Default for Extent {
    #[inline(always)]
    fn default() -> Self {
        Self { amount: 0., capacity: 0., least: f64::INFINITY, most: f64::NEG_INFINITY }
    }
}

impl Summary for Extent {
    const NAME: &str = "extent";

    #[inline(always)]
    fn merge(self, other: Self) -> Self {
        Self {
            amount: self.amount + other.amount,
            capacity: self.capacity + other.capacity,
            least: if other.least < self.least { other.least } else { self.least },
            most: if other.most > self.most { other.most } else { self.most },
        }
    }
}

/// An item takes every `stride`th cell of a row.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SurveyScalar<T> {
    /// The populations that are read.
    pub scalar: Carried<T>,
    /// As a `View`'s.
    pub owners: *const u16,
    /// The block's cells along each axis.
    pub size: [usize; 3],
    /// How many items share a row.
    pub stride: usize,
    /// One for each item.
    pub extents: *mut Extent,
}

impl<T: Scalar> Kernel for SurveyScalar<T> {
    type Scalar = T;
    const NAME: &[&str] = &["scalar_survey", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let [length, rows, planes] = self.size;
        let ([mut x, y, z], mut extent) = (unflatten(item, [self.stride, rows, planes]), Extent::default());
        // SAFETY: the caller's promise.
        unsafe {
            while x < length {
                let is_fluid = self.owners.is_null() || *self.owners.add(x + length * (y + rows * z)) == 0;
                let cell = signed([x, y, z]);
                let volume = self.scalar.volumes.load_or::<T>(cell, T::from_f64(f64::from(is_fluid))).to_f64();
                if volume != 0. {
                    let [amount, value] = self.scalar.amount_and_value::<T>(cell);
                    let capacity = if volume == 1. { 1. } else { 1. / volume.abs() };
                    extent = extent.merge(Extent {
                        amount: amount.to_f64(),
                        capacity,
                        least: value.to_f64(),
                        most: value.to_f64(),
                    });
                }
                x += self.stride;
            }
            *self.extents.add(item) = extent;
        }
    }
}

/// One term of a [`TallyScalar`]'s sum.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum ScalarEntry {
    /// A cell's value, times a weight.
    Cell([i32; 3], f64),
    /// What came in along a link.
    Link(usize),
}

/// An item's first sum is that of the entries from `bounds[n]` up to `bounds[n + 1]`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TallyScalar<T> {
    /// What [`ScalarEntry::Cell`] reads.
    pub scalar: Carried<T>,
    /// What [`ScalarEntry::Link`] indexes.
    pub links: *const ScalarLink<T>,
    /// Of all items, one item after another.
    pub entries: *const ScalarEntry,
    /// One more than there are items.
    pub bounds: *const usize,
    /// One for each item.
    pub sums: *mut Sums,
}

impl<T: Scalar> Kernel for TallyScalar<T> {
    type Scalar = T;
    const NAME: &[&str] = &["scalar_tally", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let mut sum = 0.;
        // SAFETY: the caller's promise.
        unsafe {
            for number in *self.bounds.add(item)..*self.bounds.add(item + 1) {
                sum += match *self.entries.add(number) {
                    ScalarEntry::Cell(cell, weight) => weight * self.scalar.amount_and_value::<T>(cell)[1].to_f64(),
                    ScalarEntry::Link(link) => (*self.links.add(link)).balance.to_f64(),
                };
            }
            *self.sums.add(item) = Sums([sum, 0., 0., 0., 0., 0.]);
        }
    }
}
