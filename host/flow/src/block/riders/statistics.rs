//! A block's running means.

use crate::Flow;
use crate::case::Statistics;
use anyhow::Result;
use rheon_kernels::flow::{AverageFlow, AverageScalar, Carried, Lattice, Means, Pass, Show, View, stored_words};
use rheon_kernels::rows::Over;
use rheon_runtime::device::Device;
use rheon_runtime::device::simd::Float;
use rheon_runtime::step::CellArrays;
use rheon_runtime::{Place, Target};

/// The axes of a tensor's components, in an output's order.
const TENSOR: [[usize; 2]; 6] = [[0, 0], [1, 1], [2, 2], [1, 2], [0, 2], [0, 1]];

pub struct RunningMeans<'a, T> {
    flow: &'a Flow,
    device: &'a Device,
    schedule: &'a Statistics,
    pub arrays: CellArrays<T>,
    /// How many of the means are the flow's. The scalars' follow.
    of_flow: usize,
}

impl<'a, T: Float> RunningMeans<'a, T> {
    pub fn new(flow: &'a Flow, place: Place<'a>, schedule: &'a Statistics) -> Result<Self> {
        let of_flow = stored_words(flow.grid.dimensions, false);
        let arrays =
            CellArrays::zeroed(place, flow.grid.dimensions, Means::<T>::ARRAYS * (of_flow + flow.scalars.len()))?;
        Ok(Self { flow, device: place.device, schedule, arrays, of_flow })
    }

    /// Takes a sample, if one is due.
    ///
    /// # Safety
    /// The view and the scalars must be the block's.
    pub unsafe fn take_in<L: Lattice>(
        &self,
        step: u64,
        view: View<L, T>,
        scalars: impl Iterator<Item = Carried<T>>,
    ) -> Result<()> {
        let count = self.schedule.samples_by(step);
        if count == step.checked_sub(1).map_or(0, |before| self.schedule.samples_by(before)) {
            return Ok(());
        }
        let (first, array_stride) = (self.arrays.get(0), self.arrays.layout.array_stride as isize);
        let means = Means { first, array_stride, weight: T::from_f64(1. / count as f64) };
        // SAFETY: the caller's promise; there are arrays for all these means.
        unsafe {
            self.device.for_each_cell(Pass { view, work: AverageFlow(means) })?;
            let over = |(scalar, number)| Over { size: view.size(), work: AverageScalar { scalar, means, number } };
            scalars.zip(self.of_flow..).try_for_each(|own| self.device.for_each_cell(over(own)))
        }
    }

    /// The kernel for a target, if that is a mean. `of_scalar` finds a scalar's number and its own kernel.
    pub fn show(
        &self,
        target: &Target,
        of_scalar: impl Fn(&str) -> Option<(usize, Show<T>)>,
        blank: Show<T>,
    ) -> Option<Show<T>> {
        let (units, part) = (&self.flow.units, target.component);
        let (number, show) = match target.field {
            "mean_velocity" => {
                let direction = std::array::from_fn(|axis| f64::from(axis == part));
                (Means::<T>::VELOCITY[part], Show { scale: units.velocity(), direction, ..blank })
            }
            "mean_pressure" => {
                let level = units.ambient_pressure;
                (Means::<T>::DENSITY, Show { scale: units.pressure(), level, wide: level != 0., ..blank })
            }
            "reynolds_stress" => {
                let [a, b] = TENSOR[part];
                (Means::<T>::COVARIANCE[a][b], Show { scale: units.velocity().powi(2), ..blank })
            }
            name => {
                let (number, show) = of_scalar(name.strip_prefix("mean_")?)?;
                return Some(Show { field: self.mean(self.of_flow + number), ..show });
            }
        };
        // A 2-D flow has no part along z.
        Some(if number < self.of_flow {
            Show { field: self.mean(number), ..show }
        } else {
            Show { field: self.mean(0), scale: 0., ..show }
        })
    }

    fn mean(&self, number: usize) -> Carried<T> {
        Carried::plain(self.arrays.get(Means::<T>::ARRAYS * number))
    }
}
