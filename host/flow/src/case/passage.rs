//! How much the bodies narrow and resist the way from an inlet to the outlet opposite, from a few sections.

use super::{Face, FaceKind};
use crate::voxelise::Scenery;
use rheon_case::Invalid;
use rheon_kernels::grid::Region;

const MOST_SECTIONS: usize = 16;
/// About the most cells that are looked at.
const MOST_CELLS: usize = 1 << 22;
/// A slit's pressure gradient is 3 mu U (perimeter / area)^2, a pipe's 2, and winding pores' more.
const POISEUILLE: f64 = 4.;

#[derive(Clone, Copy, Default)]
pub struct Passage {
    /// The speed in the narrowest section, over that at the inlet.
    pub narrowing: f64,
    /// The pressure drop over the dynamic viscosity and the inlet's speed, in 1/m.
    pub resistance: f64,
}

impl Passage {
    /// Nothing, unless the whole flow of one inlet has to reach the face opposite.
    pub fn measure(scenery: Scenery) -> Result<Self, Invalid> {
        let openings: Vec<&Face> = scenery.boundary.faces().filter(|face| face.is_opening()).collect();
        let (inlet, whole) = match openings[..] {
            [a, b] | [b, a] if a.axis == b.axis && is_fed(a) && b.pressure().is_some() => {
                (a, Region::whole(scenery.grid.cells))
            }
            _ => return Ok(Self::default()),
        };
        let (axis, grid) = (inlet.axis, scenery.grid);
        let spans = scenery.bodies.solids.iter().map(|solid| solid.shape.bounds().cells_around(whole));
        let Some(span) = spans.reduce(Region::hull) else { return Ok(Self::default()) };
        let sections = (MOST_CELLS * span.size[axis] / span.cells().max(1)).min(MOST_SECTIONS).min(span.size[axis]);
        let cell_area = grid.cell_size.powi(grid.dimensions as i32 - 1);

        let mut passage = Self::default();
        for at in (0..sections).map(|number| span.start[axis] + (2 * number + 1) * span.size[axis] / (2 * sections)) {
            let section = span.with_range(axis, at..at + 1);
            let (owners, cells) = (scenery.owners(section), Region::whole(section.size));
            let open =
                (grid.total() / grid.cells[axis] - owners.owners.iter().filter(|&&owner| owner != 0).count()) as f64;
            if open == 0. {
                let place = rheon_runtime::case::rounded(grid.coordinate(axis, at as f64), 4);
                return Err(Invalid::new(
                    &inlet.key,
                    format!("has no way through: the bodies close the whole section at {place} m"),
                )
                .help("an opening must be wider than a cell"));
            }
            let walls_of = |cell: [usize; 3]| {
                let next = |along: usize| std::array::from_fn(|a| cell[a] + usize::from(a == along));
                (0..3)
                    .map(next)
                    .filter(|&next| cells.contains(next) && owners.is_fluid(next) != owners.is_fluid(cell))
                    .count()
            };
            let perimeter = cells.iter().map(walls_of).sum::<usize>() as f64;
            let (faster, depth) = (inlet.open_area / (open * cell_area), span.size[axis] as f64 / sections as f64);
            passage.narrowing = passage.narrowing.max(faster);
            passage.resistance += POISEUILLE * faster * (perimeter / open).powi(2) * depth / grid.cell_size;
        }
        Ok(passage)
    }
}

fn is_fed(face: &Face) -> bool {
    matches!(face.kind, FaceKind::Inlet { .. })
}
