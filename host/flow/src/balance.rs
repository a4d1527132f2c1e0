//! What each cell costs to step, by which the runtime shares the grid among the ranks.

use crate::Flow;
use rheon_kernels::grid::{Region, flatten};
use rheon_runtime::CellCosts;
use rheon_search::Aabb;

const FLUID_COST: u8 = 20;
const SOLID_COST: u8 = 1;
/// Bodies whose boxes fill less of the domain than this leave an even split within a tenth of the best.
const NEGLIGIBLE_SHARE: f64 = 0.09;
/// The most cells of an image's plane that are classified at once.
const MOST_PLANE_CELLS: usize = 1 << 24;

impl Flow {
    pub(crate) fn costs_by_bodies(&self) -> Option<CellCosts<'_>> {
        let whole = Region::whole(self.grid.cells);
        let boxes = self.bodies.solids.iter().map(|solid| solid.shape.bounds().cells_around(whole).cells() as f64);
        let matter = boxes.sum::<f64>() > NEGLIGIBLE_SHARE * whole.cells() as f64;
        matter.then(|| Box::new(|ys: &[usize], z| self.costs_of_rows(ys, z)) as CellCosts)
    }

    /// This asks the shapes directly, since `Scenery` would classify the eight rows around each one too.
    fn costs_of_rows(&self, ys: &[usize], z: usize) -> Vec<u8> {
        let length = self.grid.cells[0];
        let plane = Region { start: [0, ys[0], z], size: [length, ys[ys.len() - 1] + 1 - ys[0], 1] };
        let corners = [0, plane.cells() - 1].map(|number| plane.cell(number).map(|at| at as f64));
        let mut costs = vec![FLUID_COST; length * ys.len()];
        self.bodies.tree.for_each(&Aabb::around(corners), |number| {
            let solid = &self.bodies.solids[number];
            let part = solid.shape.bounds().cells_around(plane);
            // An image may decode a whole slice for each call.
            let is_image = self.bodies.list[solid.body].table.is_voxels();
            let all = (is_image && (1..=MOST_PLANE_CELLS).contains(&part.cells())).then(|| solid.shape.classify(part));
            for (&y, costs) in ys.iter().zip(costs.chunks_mut(length)) {
                let row = part.intersection(plane.with_range(1, y..y + 1));
                if row.cells() == 0 {
                    continue;
                }
                let marks = match &all {
                    Some(all) => &all[flatten(part.relative(row.start), part.size)..],
                    None => &solid.shape.classify(row)[..],
                };
                for (cost, _) in costs[row.range(0)].iter_mut().zip(marks).filter(|(_, mark)| mark.inside) {
                    *cost = SOLID_COST;
                }
            }
        });
        costs
    }
}
