//! The cells next to bodies, and their cut links.

use super::Setup;
use super::list::{List, Order};
use super::memory::{Kind, Memory};
use crate::case::FaceKind;
use crate::voxelise::Cut;
use anyhow::Result;
use rheon_kernels::flow::{
    Allow, Lattice, Leak, LoadedLink, Populations, WallCell, WallLink, WallMass, Walls, directions_in, opposite,
};
use rheon_kernels::grid::unflatten;
use rheon_runtime::Place;
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Queue};
use rheon_runtime::reduction::{Reduction, merged_over_ranks};
use std::array::from_fn;

pub struct BodyWalls<T> {
    pub cells: List<WallCell>,
    links: Buffer<WallLink<T>>,
    pub masses: Memory<T>,
    /// For the wall function: each link's cell, arriving direction and push.
    pushes: Vec<([usize; 3], usize, T)>,
    /// The sum of the leaks and its result, if any rank has a wall that is interpolated or slides.
    leaks: Option<(Reduction<Leak>, Buffer<Leak>)>,
}

impl<T: Float> BodyWalls<T> {
    /// Also returns each body's links.
    pub fn new<L: Lattice>(setup: &Setup) -> Result<(Self, Vec<Vec<LoadedLink<T>>>)> {
        let (flow, order) = (setup.flow, Order::new(setup));
        let cell_of = |cuts: &[Cut]| unflatten(cuts[0].cell, setup.layout.size);
        let mut by_cell: Vec<&[Cut]> = setup.voxels.cuts.chunk_by(|a, b| a.cell == b.cell).collect();
        by_cell.sort_by_cached_key(|cuts| order.group(cell_of(cuts)));

        let (place, numbers) = (setup.place, by_cell.iter().map(|cuts| setup.number(cell_of(cuts))).collect());
        let (motions, mut loaded) = (flow.motions(), vec![Vec::new(); flow.bodies.list.len()]);
        let (mut links, mut pushes) = (Vec::with_capacity(setup.voxels.cuts.len()), Vec::new());
        let cells = by_cell.into_iter().map(|cuts| {
            let (cell, mask): (_, u32) = (cell_of(cuts), cuts.iter().map(|cut| 1 << cut.arriving()).sum());
            let (site, centre) = (setup.site(cell), setup.global(cell));
            // Next to an opening all the mass goes on, so that the flow through it is exact.
            let may_keep =
                !flow.boundary.faces().any(|face| face.is_opening() && face.layer(&flow.grid).contains(centre));
            // An absorbing outlet reads the flow along its face from the mass that lies in it, which walls must keep.
            let outlet = flow.boundary.outlet_at(&flow.grid, centre);
            let absorbing = outlet.filter(|face| matches!(face.kind, FaceKind::Outlet { absorb: true, .. }));
            let is_returned = |&arriving: &usize| absorbing.is_none_or(|face| L::C[arriving][face.axis] == 0);
            let returned = directions_in(mask).filter(is_returned).map(|arriving| 1 << arriving).sum();
            let mut wall = WallCell {
                site,
                first_link: links.len(),
                cut: mask,
                near: 0,
                returned,
                may_keep,
                slides: flow.fluid.wall_function,
            };
            for cut @ &Cut { distance, .. } in cuts {
                let (arriving, solid) = (cut.arriving(), &flow.bodies.solids[cut.solid()]);
                let blend = match distance < 0.5 {
                    // A near wall needs the cell behind. In a gap there is none, and the wall stays halfway.
                    true if mask >> opposite(arriving) & 1 == 1 => 0.,
                    true => 1. - 2. * distance,
                    false => 1. - 0.5 / distance,
                };
                wall.near |= u32::from(distance < 0.5 && blend > 0.) << arriving;

                let (c, body) = (L::C[arriving].map(|part| part as f64), &flow.bodies.list[solid.body]);
                let hub: [f64; 3] = from_fn(|axis| body.centre[axis] + solid.shift[axis]);
                // A link that crosses a periodic face may meet its solid on the far side of the domain.
                let upstream = flow.upstream(centre, L::C[arriving]).cell;
                let point = from_fn(|axis| {
                    let [here, there] =
                        [centre[axis] as f64 - distance * c[axis], upstream[axis] as f64 + (1. - distance) * c[axis]];
                    if flow.grid.periodic[axis]
                        && distance >= 0.5
                        && (there - hub[axis]).abs() < (here - hub[axis]).abs()
                    {
                        there
                    } else {
                        here
                    }
                });
                let velocity = motions[cut.solid()].at(point);
                loaded[solid.body].push(LoadedLink {
                    site,
                    link: links.len(),
                    arriving: arriving as u8,
                    velocity: c.map(|part| -part as i8),
                    arm: from_fn(|axis| T::from_f64(point[axis] - hub[axis])),
                    wall_velocity: velocity.map(T::from_f64),
                });
                let push = 6. * L::W[arriving] * (0..3).map(|axis| c[axis] * velocity[axis]).sum::<f64>();
                pushes.extend(flow.fluid.wall_function.then_some((cell, arriving, T::from_f64(push))));
                links.push(WallLink {
                    blend: T::from_f64(blend),
                    push: T::from_f64(push),
                    towards: T::of(0.),
                    away: T::of(0.),
                });
            }
            (cell, wall)
        });
        let cells = List::new(setup, cells)?;
        let interpolated = place
            .world
            .all_gather(&[u8::from(!pushes.is_empty() || links.iter().any(|link| link.blend > T::of(0.)))])
            .contains(&1);
        let leaks =
            || anyhow::Ok((Reduction::new(place.device, &[cells.items.len()])?, Buffer::zeroed(place.device, 1)?));
        let (leaks, links) = (interpolated.then(leaks).transpose()?, Buffer::from_slice(place.device, &links)?);
        let masses = Memory::zeroed::<WallMass<T>>(place.device, Kind::Wall, numbers, cells.items.len())?;
        Ok((Self { cells, links, masses, pushes, leaks }, loaded))
    }

    /// Each link's cell and arriving direction, and the place and the value of its push.
    pub fn take_pushes(&mut self) -> impl Iterator<Item = ([usize; 3], usize, *mut T, T)> + use<T> {
        let first = self.links.pointer().wrapping_byte_add(std::mem::offset_of!(WallLink<T>, push));
        let with_place = move |(link, (cell, arriving, push))| (cell, arriving, first.wrapping_add(link).cast(), push);
        std::mem::take(&mut self.pushes).into_iter().enumerate().map(with_place)
    }

    pub fn are_interpolated(&self) -> bool {
        self.leaks.is_some()
    }

    /// Sets what each cell may keep from what it gained in the last `steps`, at speeds of about `speed`. Collective.
    pub fn allow(&self, place: Place, steps: u64, speed: f64) -> Result<()> {
        let (device, Some((reduction, total))) = (place.device, &self.leaks) else { return Ok(()) };
        // This leaves a cell's count 32 bits, and the sum as many again.
        let quantum = speed * steps as f64 / 2f64.powi(31);
        let count = Allow::<T> {
            masses: self.masses.pointer(),
            leaks: reduction.partials(),
            total: std::ptr::null(),
            quantum,
            steps: steps as f64,
        };
        // SAFETY: each buffer has an entry for each wall cell, and the total for the one group.
        unsafe {
            device.for_each(Queue::Main, count, self.cells.all())?;
            reduction.merge_into(device, total.pointer())?;
            if place.world.size() > 1 {
                total.write(device, &merged_over_ranks(place, total, 1)?)?;
            }
            device.for_each(Queue::Main, Allow { total: total.pointer(), ..count }, self.cells.all())
        }
    }

    #[inline(always)]
    pub fn arguments(&self, populations: Populations<T>) -> Walls<T> {
        Walls {
            populations,
            cells: self.cells.items.pointer(),
            links: self.links.pointer(),
            masses: self.masses.pointer(),
        }
    }
}
