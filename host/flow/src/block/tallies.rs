//! Sums by group that a sample takes on the device: probes and openings, and the loads on bodies.

use super::Setup;
use crate::case::Face;
use anyhow::Result;
use rheon_kernels::flow::GaugeCell;
use rheon_kernels::grid::Region;
use rheon_kernels::reduce::Sums;
use rheon_runtime::Place;
use rheon_runtime::device::{Buffer, Device};
use rheon_runtime::reduction::Reduction;
use std::array::from_fn;
use std::ops::Range;

/// The entries that one item of a kernel sums.
const ENTRIES_PER_ITEM: usize = 32;

pub struct Tally<E> {
    pub entries: Buffer<E>,
    /// Of each item's entries.
    pub bounds: Buffer<usize>,
    reduction: Reduction<Sums>,
    groups: usize,
    /// For each pending sample, the sums of each group.
    results: Buffer<Sums>,
}

impl<E: Copy> Tally<E> {
    pub fn new(device: &Device, groups: Vec<Vec<E>>, samples: usize) -> Result<Self> {
        let items: Vec<_> = groups.iter().map(|group| group.len().div_ceil(ENTRIES_PER_ITEM)).collect();
        let mut bounds = vec![0];
        for chunk in groups.iter().flat_map(|group| group.chunks(ENTRIES_PER_ITEM)) {
            bounds.push(bounds[bounds.len() - 1] + chunk.len());
        }
        let entries = groups.into_iter().reduce(|mut all, group| {
            all.extend(group);
            all
        });
        Ok(Self {
            entries: Buffer::from_slice(device, &entries.unwrap_or_default())?,
            bounds: Buffer::from_slice(device, &bounds)?,
            reduction: Reduction::new(device, &items)?,
            groups: items.len(),
            results: Buffer::zeroed(device, samples * items.len())?,
        })
    }

    /// `sum` queues the kernel that writes each of the given items' sums.
    pub fn take(
        &self,
        device: &Device,
        sample: usize,
        sum: impl FnOnce(Range<usize>, *mut Sums) -> Result<()>,
    ) -> Result<()> {
        assert!((sample + 1) * self.groups <= self.results.len());
        sum(0..self.bounds.len() - 1, self.reduction.partials())?;
        // SAFETY: the results have room for this sample.
        unsafe { self.reduction.merge_into(device, self.results.pointer().add(sample * self.groups)) }
    }

    /// For each of the first `samples`, every group's sums over all ranks. Collective.
    pub fn collect(&self, place: Place, samples: usize) -> Result<Vec<Vec<Sums>>> {
        if self.groups == 0 {
            return Ok(vec![Vec::new(); samples]);
        }
        let mut sums = self.results.read(place.device, samples * self.groups)?;
        place.world.sum(bytemuck::cast_slice_mut(&mut sums));
        Ok(sums.chunks(self.groups).map(Vec::from).collect())
    }
}

/// The block's cells of each probe, and then of each opening.
pub fn gauges(setup: &Setup) -> Vec<Vec<GaugeCell>> {
    let (flow, block) = (setup.flow, setup.place.block().region);
    let probes = flow.probes.iter().map(|probe| {
        let mine = probe.weights.iter().filter(|(cell, _)| block.contains(*cell));
        mine.map(|&(cell, weight)| GaugeCell { cell: block.relative(cell), weight, crossing: [0; 2] }).collect()
    });
    probes
        .chain(flow.boundary.faces().filter(|face| face.is_opening()).map(|face| opening(setup, face, block)))
        .collect()
}

/// The pressure on a face is extrapolated from the two layers of cells next to it, wherever both are fluid. The
/// flow is what passes along the links between them, so that all the openings of a steady flow balance exactly.
fn opening(setup: &Setup, face: &Face, block: Region) -> Vec<GaugeCell> {
    let (flow, axis) = (setup.flow, face.axis);
    let (outer, depth) = (face.layer(&flow.grid).start[axis], flow.grid.cells[axis].min(2));
    let first = outer - face.side * (depth - 1);
    let layers = block.with_range(axis, first..first + depth);
    let mine = layers.intersection(block);
    if mine.cells() == 0 {
        return Vec::new();
    }
    let owners = flow.scenery().owners(layers);
    let is_fluid = |cell: [usize; 3]| owners.is_fluid(layers.relative(cell));
    let share = flow.grid.cell_size.powi(flow.grid.dimensions as i32 - 1) / face.open_area;

    let gauge = |cell: [usize; 3]| {
        let other = from_fn(|a| if a == axis { 2 * first + depth - 1 - cell[a] } else { cell[a] });
        let extrapolated = if depth == 2 && is_fluid(other) { 0.5 * share } else { 0. };
        let cut = setup.voxels.cut_at(block.relative(cell));
        let velocities = flow.fluid.lattice.velocities().iter().enumerate().filter(|&(arriving, &velocity)| {
            let upstream = flow.upstream(cell, velocity);
            depth == 2 && upstream.cell[axis] == other[axis] && !upstream.bounced() && cut >> arriving & 1 == 0
        });
        let across = velocities.map(|(arriving, _)| 1 << arriving).sum();
        let (weight, crossing) =
            if cell[axis] == outer { (share + extrapolated, [0, across]) } else { (-extrapolated, [across, 0]) };
        // A single layer has no such links, so its momentum stands in.
        let inward = 1 - 2 * face.side as isize;
        let moving = |sign: isize| {
            flow.fluid.lattice.velocities().iter().enumerate().map(|(n, c)| u32::from(c[axis] == sign) << n).sum()
        };
        GaugeCell {
            cell: block.relative(cell),
            weight,
            crossing: if depth == 2 { crossing } else { [inward, -inward].map(moving) },
        }
    };
    mine.iter().filter(|&cell| is_fluid(cell)).map(gauge).collect()
}
