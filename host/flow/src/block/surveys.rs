//! Surveying a block's fluid, into a queue of results on the device.

use anyhow::Result;
use rayon::prelude::*;
use rheon_kernels::flow::{Inspect, Lattice, Survey, View};
use rheon_kernels::grid::flatten;
use rheon_kernels::reduce::Summary;
use rheon_kernels::{MOST_LANES, Real};
use rheon_runtime::device::simd::{self, Float, Task};
use rheon_runtime::device::{Device, Queue, Shared};
use rheon_runtime::reduction::Reduction;
use std::array::from_fn;

/// Enough threads to keep a GPU's memory busy.
const GPU_SHARES: usize = 1 << 17;
const CPU_SHARES: usize = 256;

pub struct Surveyor {
    grid: [usize; 3],
    shares: usize,
    reduction: Reduction<Survey>,
}

impl Surveyor {
    pub fn new(device: &Device, grid: [usize; 3], size: [usize; 3]) -> Result<Self> {
        let shares =
            if device.is_gpu() { GPU_SHARES.min(size.iter().product()) } else { CPU_SHARES.min(size[1] * size[2]) };
        Ok(Self { grid, shares, reduction: Reduction::new(device, &[shares])? })
    }

    /// # Safety
    /// The view must be live, and `result` device memory.
    pub unsafe fn survey<L: Lattice, T: Float>(
        &self,
        device: &Device,
        view: View<L, T>,
        result: *mut Survey,
    ) -> Result<()> {
        let inspect = Inspect { view, grid: self.grid, shares: self.shares, surveys: self.reduction.partials() };
        // SAFETY: the caller's promise; each share writes only its own survey.
        unsafe {
            if let Device::Cpu(cpu) = device {
                let inspect = Shared::new(inspect);
                let survey = |share| inspect.surveys.add(share).write(simd::run(Share(&inspect, share)));
                cpu.install(|| (0..self.shares).into_par_iter().for_each(survey));
            } else {
                device.for_each(Queue::Main, inspect, 0..self.shares)?;
            }
            self.reduction.merge_into(device, result)
        }
    }
}

/// A CPU's share of a live view: whole rows, taken a vector at a time.
struct Share<'a, L, T>(&'a Inspect<L, T>, usize);

impl<L: Lattice, T: Float> Task<T> for Share<'_, L, T> {
    type Output = Survey;

    #[inline(always)]
    fn run<R: Real<Scalar = T>>(self) -> Survey {
        let Self(inspect @ Inspect { view, shares, .. }, share) = self;
        let [length, rows, planes] = view.size();
        let mut lanes = Lanes::default();
        for row in share * rows * planes / shares..(share + 1) * rows * planes / shares {
            let cell = |x: usize| [x, row % rows, row / rows];
            let number = flatten(from_fn(|axis| view.start[axis] + cell(0)[axis]), inspect.grid);
            // SAFETY: the cells are the block's, and the layout pads rows to whole vectors.
            unsafe {
                let cells = view.state.row(row % rows, row / rows);
                let owners = match view.owners.is_null() {
                    true => &[][..],
                    false => std::slice::from_raw_parts(view.owners.add(row * length), length),
                };
                for first in (0..length).step_by(R::LANES) {
                    let moments = view.moments_along::<R>(&cells, cell(first));
                    let [u, v, w] = moments.velocity;
                    let values = [moments.excess.lanes(), u.lanes(), v.lanes(), w.lanes()];
                    let mut fluid: [bool; MOST_LANES] = from_fn(|lane| first + lane < length);
                    for (fluid, &owner) in fluid.iter_mut().zip(owners.get(first..).unwrap_or(&[])) {
                        *fluid &= owner == 0;
                    }
                    for lane in 0..R::LANES {
                        let [excess, u, v, w] = from_fn(|part| values[part][lane]);
                        let survey = Survey::of(excess, [u, v, w], number + first + lane);
                        lanes.set(lane, lanes.get(lane).merge(if fluid[lane] { survey } else { Survey::default() }));
                    }
                }
            }
        }
        (0..R::LANES).map(|lane| lanes.get(lane)).fold(Survey::default(), Survey::merge)
    }
}

/// A survey for each lane, stored by field so that the compiler can merge them as vectors.
#[derive(Default)]
struct Lanes([[u64; MOST_LANES]; FIELDS]);

const FIELDS: usize = size_of::<Survey>() / size_of::<u64>();

impl Lanes {
    #[inline(always)]
    fn get(&self, lane: usize) -> Survey {
        bytemuck::cast::<[u64; FIELDS], _>(from_fn(|field| self.0[field][lane]))
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, survey: Survey) {
        for (field, bits) in bytemuck::cast::<_, [u64; FIELDS]>(survey).into_iter().enumerate() {
            self.0[field][lane] = bits;
        }
    }
}
