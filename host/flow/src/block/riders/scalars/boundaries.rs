//! The links along which a scalar meets a face or a body.
//!
//! A fixed value is anti-bounce-back, interpolated to the wall's true distance (Li, Mei and Klausner 2013). A flux is
//! bounce-back plus that flux times the share of the surface that the link stands for.

use super::super::super::Setup;
use super::super::super::nearest_wall::NearestWall;
use super::super::super::varying::Varying;
use super::currents::Currents;
use super::streaming::Streaming;
use crate::Flow;
use crate::case::{Condition, Scalar, Surface, not_finite};
use crate::voxelise::Voxelised;
use anyhow::Result;
use rheon_case::Expr;
use rheon_kernels::flow::{Lattice, ScalarEntry, ScalarLink, direction};
use rheon_kernels::grid::{Region, flatten, unflatten};
use rheon_runtime::BadInput;
use rheon_runtime::device::Buffer;
use rheon_runtime::device::simd::Float;
use std::array::from_fn;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub struct Boundaries<'a, T> {
    pub links: Buffer<ScalarLink<T>>,
    /// Where each row's start, and where the last ends.
    starts: Vec<usize>,
    pub terms: Varying<'a, T>,
}

/// Where a link meets a surface.
#[derive(Clone, Copy)]
struct Meeting {
    surface: usize,
    /// From the cell.
    distance: f64,
    /// The part of the surface's normal along the link.
    facing: f64,
    /// Whether the scalar just passes.
    open: bool,
}

/// By the cell's number, the axis and the side.
type Meetings = BTreeMap<(usize, usize, usize), Meeting>;

impl<'a, T: Float> Boundaries<'a, T> {
    /// Also returns each surface's links.
    pub fn new<L: Lattice>(
        flow: &'a Flow,
        setup: &Setup,
        scalar: &'a Scalar,
        streaming: &Streaming<T>,
        currents: &Currents<T>,
    ) -> Result<(Self, Vec<Vec<ScalarEntry>>)> {
        let (device, meetings) = (setup.place.device, meetings::<L>(setup, scalar));
        let (mut links, mut given) = (Vec::new(), vec![Vec::new(); scalar.surfaces.len()]);
        for (&(number, axis, side), &Meeting { surface, distance, facing, open }) in &meetings {
            let cell = unflatten(number, setup.layout.size);
            // A near wall needs the cell behind. In a gap there is none, and the wall stays halfway.
            let is_gap = meetings.get(&(number, axis, 1 - side)).is_some_and(|other| !other.open);
            let q = if is_gap { distance.max(0.5) } else { distance };
            let (shares, gain) = match scalar.surfaces[surface].condition {
                Condition::Value(_) if q < 0.5 => ([-2. * q, 0., 2. * q - 1.], 2. * scalar.weight),
                Condition::Value(_) => ([-0.5 / q, 1. - 0.5 / q, 0.], scalar.weight / q),
                Condition::Flux(_) => ([1., 0., 0.], facing / (flow.units.velocity() * scalar.capacity)),
                Condition::Outflow => ([0., 1., 0.], 0.),
                Condition::Insulated | Condition::Conducts { .. } => ([1., 0., 0.], 0.),
            };
            let place = |a: usize| {
                (setup.start[a] + cell[a]) as f64 + if a == axis { (2. * side as f64 - 1.) * distance } else { 0. }
            };
            given[surface].push((links.len(), gain, from_fn::<_, 3, _>(|a| flow.grid.coordinate(a, place(a)))));
            let slots = [0, 1].map(|step| [side, 1 - side].map(|side| streaming.index(cell, step, axis, side)));
            let is_outflow = matches!(scalar.surfaces[surface].condition, Condition::Outflow);
            let inward = (1. - 2. * side as f64) / (4. * scalar.weight);
            let gains = [f64::from(is_outflow), shares[2] - shares[1]].map(|share| T::from_f64(share * inward));
            let currents = [side, 1 - side].map(|side| currents.index(cell, axis, side));
            links.push(ScalarLink {
                currents,
                gains,
                slots,
                shares: shares.map(T::from_f64),
                open,
                sent: T::of(0.),
                partial: T::of(0.),
                balance: T::of(0.),
            });
        }

        let groups = given.iter().map(|own| own.iter().map(|&(link, ..)| ScalarEntry::Link(link)).collect()).collect();
        let part = |surface: &'a Surface| {
            let expression = match &surface.condition {
                // The level comes off before anything is rounded to the run's precision.
                Condition::Value(value) => format!("({value}) - ({:?})", scalar.level).parse()?,
                Condition::Flux(flux) => flux.clone(),
                _ => 0.0.into(),
            };
            anyhow::Ok((&*surface.key, expression))
        };
        let parts: Vec<_> = scalar.surfaces.iter().map(part).collect::<Result<_>>()?;
        let sample = move |surface: usize, expression: &Expr, time: f64, terms: &mut [T]| {
            given[surface].iter().try_for_each(|&(link, gain, point)| match expression.eval(point, time) {
                value if value.is_finite() => {
                    terms[link] += T::from_f64(gain * value);
                    Ok(())
                }
                _ => Err(BadInput(format!("{} {}", scalar.surfaces[surface].key, not_finite(&flow.grid, point, time)))),
            })
        };
        let terms = Varying::new(device, links.len(), &parts, Box::new(sample))?;
        let ([length, rows, planes], cells) = (setup.layout.size, Vec::from_iter(meetings.keys().map(|key| key.0)));
        let starts = (0..=rows * planes).map(|row| cells.partition_point(|&cell| cell < row * length)).collect();
        Ok((Self { links: Buffer::from_slice(device, &links)?, starts, terms }, groups))
    }

    /// The links of some rows.
    #[inline(always)]
    pub fn of_rows(&self, rows: Range<usize>) -> Range<usize> {
        self.starts[rows.start]..self.starts[rows.end]
    }
}

/// The velocity that arrives from one side.
fn arriving(axis: usize, side: usize) -> [isize; 3] {
    from_fn(|a| if a == axis { 1 - 2 * side as isize } else { 0 })
}

fn meetings<L: Lattice>(setup: &Setup, scalar: &Scalar) -> Meetings {
    let (flow, block, of_bodies) = (setup.flow, setup.place.block().region, &scalar.of_bodies);
    let surface_of = |solid: usize| of_bodies[flow.bodies.solids[solid].body].expect("a body with a solid");
    let conducts = |surface: usize| scalar.surfaces[surface].conducts();
    let (owners, mut meetings) = (Owners::new(setup, scalar.conducts()), Meetings::new());
    let surface_at = |cell: [usize; 3]| owners.solid(cell).map(surface_of);
    let halfway = |surface| Meeting { surface, distance: 0.5, facing: 1., open: false };

    let cut_cells: BTreeSet<_> = setup.voxels.cuts.iter().map(|cut| cut.cell).collect();
    let conducting = (0..setup.voxels.owners.len())
        .filter(|&number| scalar.conducts() && surface_at(block.cell(number)).is_some_and(conducts));
    for number in cut_cells.into_iter().chain(conducting) {
        let cell = block.cell(number);
        for (axis, side) in (0..2 * L::DIMENSIONS).map(|way| (way / 2, way % 2)) {
            let (velocity, upstream) = (arriving(axis, side), flow.upstream(cell, arriving(axis, side)));
            let cut = setup.voxels.cuts_of(number).iter().find(|cut| Some(cut.arriving()) == direction::<L>(velocity));
            let beyond =
                (scalar.conducts() && upstream.crossed[axis].is_none()).then(|| surface_at(upstream.cell)).flatten();
            let meeting = match (cut, beyond) {
                (Some(_), Some(surface)) if conducts(surface) => Meeting { open: true, ..halfway(surface) },
                // A conducting sheet between two fluid cells is no obstacle.
                (Some(cut), None) if conducts(surface_of(cut.solid())) => continue,
                (Some(cut), _) => {
                    let surface =
                        Some(surface_of(cut.solid())).filter(|&own| !conducts(own)).or(beyond).expect("a surface");
                    let is_smooth = !flow.bodies.has_halfway_walls(cut.solid());
                    let has_flux = is_smooth && matches!(scalar.surfaces[surface].condition, Condition::Flux(_));
                    let facing = if has_flux { NearestWall::facing(setup, cell, cut, velocity) } else { 1. };
                    Meeting { distance: cut.distance, facing, ..halfway(surface) }
                }
                (None, Some(surface)) if !conducts(surface) => halfway(surface),
                (None, _) => continue,
            };
            meetings.insert((number, axis, side), meeting);
        }
    }

    let is_listed = |condition: &Condition| !matches!(condition, Condition::Insulated);
    for (surface, face) in flow.surfaces().0.into_iter().enumerate() {
        for cell in face.layer(&flow.grid).intersection(block).iter() {
            let number = flatten(block.relative(cell), block.size);
            // A link behind a near wall must be listed, or that wall would lean on it.
            let is_behind = meetings.contains_key(&(number, face.axis, 1 - face.side));
            let holds = surface_at(cell).is_none_or(|own| conducts(own) && !face.is_opening());
            if holds && (is_listed(&scalar.surfaces[surface].condition) || is_behind) {
                meetings.entry((number, face.axis, face.side)).or_insert(halfway(surface));
            }
        }
    }
    meetings
}

/// The solids of a block's cells, and perhaps of those across its faces.
struct Owners<'a> {
    block: (Region, &'a Voxelised),
    layers: Vec<(Region, Voxelised)>,
}

impl<'a> Owners<'a> {
    fn new(setup: &Setup<'a>, across_faces: bool) -> Self {
        let (flow, block) = (setup.flow, setup.place.block().region);
        let layer = |way: usize| {
            let (axis, side) = (way / 2, way % 2);
            let edge = from_fn(|a| block.start[a] + side * (block.size[a] - 1));
            let at = flow.upstream(edge, arriving(axis, side)).cell[axis];
            (block.with_range(axis, at..at + 1), flow.scenery().owners(block.with_range(axis, at..at + 1)))
        };
        Self {
            block: (block, setup.voxels),
            layers: (0..2 * flow.grid.dimensions).filter(|_| across_faces).map(layer).collect(),
        }
    }

    /// Of a cell of the whole grid.
    fn solid(&self, cell: [usize; 3]) -> Option<usize> {
        let mut parts = [self.block].into_iter().chain(self.layers.iter().map(|(region, voxels)| (*region, voxels)));
        let (region, voxels) = parts.find(|(region, _)| region.contains(cell))?;
        usize::from(*voxels.owners.get(flatten(region.relative(cell), region.size))?).checked_sub(1)
    }
}
