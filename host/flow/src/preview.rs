//! What `rheon check` shows of the bodies, from a few planes of the grid.

use crate::Flow;
use anyhow::Result;
use rheon_io::picture::{Heatmap, Orientation};
use rheon_kernels::grid::Region;
use rheon_runtime::BadInput;
use rheon_runtime::case::{AXES, rounded};
use std::path::Path;

/// About the most cells that are looked at.
const MOST_CELLS: usize = 1 << 24;

impl Flow {
    /// Draws how much solid lies behind each cell, seen along the thinnest axis, with the middle plane in grey.
    pub(crate) fn draw_bodies(&self, path: &Path) -> Result<bool> {
        let grid = &self.grid;
        let normal = (0..3).rev().min_by_key(|&axis| grid.cells[axis]).expect("three axes");
        let shown = [[1, 2], [0, 2], [0, 1]][normal];
        let Some(view) = self.view_of_bodies(normal) else { return Ok(false) };

        let plane_cells = view.cells() / view.size[normal];
        let stride = view.size[normal].div_ceil((MOST_CELLS / plane_cells).max(1));
        let middle = view.start[normal] + view.size[normal] / 2;
        let (mut depth, mut section, mut fluid) = (vec![0.; plane_cells], Vec::new(), false);
        for at in view.range(normal).filter(|at| at.abs_diff(middle) % stride == 0) {
            let voxels = self.scenery().voxelise(view.with_range(normal, at..at + 1));
            let mut filled: Vec<f32> = voxels.owners.iter().map(|&owner| f32::from(owner != 0)).collect();
            // A sheet fills no cell, but the cells at its sides show it.
            voxels.cuts.iter().for_each(|cut| filled[cut.cell] = 0.25);
            depth.iter_mut().zip(filled).for_each(|(depth, filled)| *depth += filled * stride as f32);
            fluid |= voxels.owners.contains(&0);
            if at == middle {
                section = voxels.owners.iter().map(|&owner| owner != 0).collect();
            }
        }
        if !fluid && view == Region::whole(grid.cells) {
            return Err(self.no_fluid().into());
        }

        let mut title = "The bodies, as cells".to_owned();
        if grid.dimensions == 3 {
            title += &format!("; grey at {} = {} m", AXES[normal], rounded(grid.coordinate(normal, middle as f64), 4));
        }
        let axes = shown.map(|axis| format!("{} (m)", AXES[axis]));
        let picture = Heatmap {
            orientation: Orientation::Upright,
            title: &title,
            label: &format!("solid along {}, in cells; a cell next to a wall counts a quarter", AXES[normal]),
            axes: [&axes[0], &axes[1]],
            min: shown.map(|axis| grid.coordinate(axis, view.start[axis] as f64 - 0.5)),
            max: shown.map(|axis| grid.coordinate(axis, view.end(axis) as f64 - 0.5)),
            size: shown.map(|axis| view.size[axis]),
            values: &depth,
            solid: &section,
            diverging: false,
        };
        picture.save(path)?;
        Ok(true)
    }

    /// The whole of each plane that meets a body, or its part around the bodies if the whole is too large.
    fn view_of_bodies(&self, normal: usize) -> Option<Region> {
        let whole = Region::whole(self.grid.cells);
        let solid = self.bodies.list.iter().filter(|body| body.immersed.is_none());
        let around = solid.map(|body| body.bounds.cells_around(whole)).reduce(Region::hull)?;
        let wide = whole.with_range(normal, around.range(normal));
        [wide, around].into_iter().find(|view| (1..=MOST_CELLS * view.size[normal]).contains(&view.cells()))
    }

    pub(crate) fn no_fluid(&self) -> BadInput {
        let help = match self.bodies.list.iter().any(|body| body.table.container) {
            true => "a container must be a closed surface or a tube, wider than a cell",
            false => "check their sizes and a mesh's `unit`; if the fluid is inside one, set container = true",
        };
        BadInput(format!("the bodies cover the whole domain\nhelp: {help}"))
    }
}
