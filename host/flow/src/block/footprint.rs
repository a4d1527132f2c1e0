//! The memory that a block will need.

use super::gusts::gust_bytes_per_link;
use super::motion::stored_arrays;
use super::{moments, slots};
use crate::Flow;
use crate::case::{Body, Storage};
use rheon_kernels::flow::{Offsets, Tracer};
use rheon_kernels::grid::Region;
use rheon_runtime::Field;
use rheon_runtime::decomposition::{Block, Side};
use rheon_runtime::step::array_layout;

/// For each link through a face: an entry in a list, or a value in each of two messages.
const BYTES_PER_FACE_LINK: usize = 24;
/// For each link that a body cuts: its state, and its entry among the loads.
const BYTES_PER_WALL_LINK: usize = 72;
/// In moment storage: a copy of a cell's moments, and its entry in a list.
const VALUES_PER_SKIN_CELL: usize = 15;
const SKIN_CELLS_PER_WALL_CELL: usize = 2;
const BYTES_PER_MARKER: usize = 400;

pub fn footprint(flow: &Flow, block: &Block, on_gpu: bool, fields: &[Field]) -> usize {
    let (directions, bytes) = (flow.fluid.lattice.velocities().len(), flow.fluid.precision.element().bytes());
    let (cells, stored) = (block.region.cells(), stored_arrays(flow, fields));
    let per_cell = 2 * flow.bodies.solids.len().min(1) + bytes * stored + stored.min(1);
    let listed =
        flow.boundary.faces().filter(|face| block.sides[face.axis][face.side] == Side::Remote || face.is_opening());
    let face_cells: usize = listed.map(|face| cells / block.region.size[face.axis]).sum();
    // A body's surface is taken to be that of its box, and an image's to pass through one cell in five.
    let surface = |body: &Body| match body.bounds.cells_around(Region::whole(flow.grid.cells)) {
        part if body.table.is_voxels() => part.cells() / 5,
        part => (0..flow.grid.dimensions).map(|axis| 2 * part.cells() / part.size[axis].max(1)).sum(),
    };
    let wall_cells = flow.bodies.list.iter().filter(|body| body.immersed.is_none()).map(surface).sum::<usize>()
        / (flow.grid.total() / cells);
    // While a block is set up, the host holds its own copy of each list.
    let copies = if on_gpu { 1 } else { 2 };
    let links =
        (face_cells * BYTES_PER_FACE_LINK + copies * wall_cells.min(cells / 2) * BYTES_PER_WALL_LINK) * directions / 3;
    let closed = flow.boundary.faces().filter(|face| block.sides[face.axis][face.side] == Side::Closed);
    let flat: usize =
        closed.clone().filter(|face| face.velocity().is_some()).map(|face| cells / block.region.size[face.axis]).sum();
    let slotted = face_cells + (SKIN_CELLS_PER_WALL_CELL * wall_cells).min(cells);
    let skin = (flat + slotted) * VALUES_PER_SKIN_CELL * bytes
        + slotted * directions * bytes
        + copies * wall_cells.min(cells / 2) * size_of::<Offsets>();
    let skin = if flow.fluid.storage == Storage::Moments { skin } else { 0 };
    let gusty = closed.filter(|face| face.turbulence.is_some());
    let gusts: usize = gusty.map(|face| cells / block.region.size[face.axis] * directions / 3).sum();
    gusts * gust_bytes_per_link(bytes, on_gpu)
        + state_bytes(flow, block, on_gpu)
        + cells * per_cell
        + links
        + skin
        + rider_bytes(flow, block)
}

/// The bytes of a block's state, boundaries aside.
fn state_bytes(flow: &Flow, block: &Block, on_gpu: bool) -> usize {
    let (fluid, bytes) = (&flow.fluid, flow.fluid.precision.element().bytes());
    bytes
        * match fluid.storage {
            Storage::Populations => slots::layout(block, fluid.lattice.velocities().len(), bytes, on_gpu).length,
            Storage::Moments => {
                let arrangement = moments::Arrangement::new(flow, block, on_gpu, None);
                arrangement.layout.length
                    + if on_gpu { 0 } else { moments::working_values(&arrangement, flow.grid.dimensions) }
            }
        }
}

/// The bytes of the cells' own rates and forces, and of all that rides on the flow.
fn rider_bytes(flow: &Flow, block: &Block) -> usize {
    let (dimensions, bytes) = (flow.grid.dimensions, flow.fluid.precision.element().bytes());
    let array = bytes * array_layout(block.region.size, dimensions, 1, bytes).length;
    let locals = usize::from(flow.has_own_rates()) + flow.has_own_forces().map(usize::from).iter().sum::<usize>();
    let scalars = flow.scalars.iter().map(|scalar| {
        let varies = |expression: &rheon_case::Expr| usize::from(expression.as_constant().is_none());
        let in_solids = if scalar.conducts() { 2 } else { usize::from(scalar.is_buoyant()) };
        2 * dimensions + 1 + in_solids + varies(&scalar.table.diffusivity) + scalar.source_arrays()
    });
    let means =
        flow.statistics.as_ref().map_or(0, |_| (4 * dimensions - 2 + flow.scalars.len()) * size_of::<f64>() / bytes);
    // The currents, two states of the momentum, two potentials, the eddies and the gates.
    let currents = if flow.scalars.is_empty() { 0 } else { 3 * dimensions + 4 };
    let velocity = if flow.tracers.is_empty() { 0 } else { dimensions };
    // Tracers may gather on one rank. A slot has a twin for leaving, and room to grow.
    let tracers: u64 = flow.tracers.iter().map(|set| set.table.count).sum();
    let markers = flow.bodies.immersed().map(|(.., own)| own.markers.surface.len() + own.markers.interior.len());
    let immersed = flow.immersion.map_or(0, |_| size_of::<[i32; 4]>() * block.region.cells());
    array * (locals + scalars.sum::<usize>() + currents + means + velocity)
        + 3 * size_of::<Tracer>() * tracers as usize
        + immersed
        + BYTES_PER_MARKER * markers.sum::<usize>()
}
