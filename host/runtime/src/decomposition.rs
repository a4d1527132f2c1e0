//! Splitting the grid into one block for each rank.

use crate::BadInput;
use crate::case::Grid;
use rheon_kernels::grid::{Region, flatten, unflatten};
use std::array::from_fn;

/// In a thinner block, most rows lie too near another rank to run ahead in a time tile.
const THINNEST_TILED: usize = 8;

/// The grid, cut by planes into a block for each rank. Ranks count along x first.
#[derive(Clone, Debug)]
pub struct Decomposition {
    /// For each axis, where its blocks start, and then its end.
    pub(crate) cuts: [Vec<usize>; 3],
    periodic: [bool; 3],
    /// Blocks along each axis.
    pub parts: [usize; 3],
    /// The heaviest block's work over the mean.
    pub imbalance: f64,
}

/// One rank's part of the grid.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// In cells of the whole grid.
    pub region: Region,
    /// What lies beyond the lower and upper face along each axis.
    pub sides: [[Side; 2]; 3],
}

/// What lies beyond a face of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// A face of the domain that is not periodic.
    Closed,
    /// The block's own opposite face.
    Wrapped,
    /// Another rank's block.
    Remote,
}

/// The ways to arrange the ranks' blocks. Those that keep rows whole come first, and then planes.
pub fn factorisations(grid: &Grid, ranks: usize) -> impl Iterator<Item = [usize; 3]> {
    let divisors = |n: usize| (1..=n).filter(move |&d| n.is_multiple_of(d));
    divisors(ranks)
        .flat_map(move |x| divisors(ranks / x).map(move |y| [x, y, ranks / x / y]))
        .filter(|parts| (0..3).all(|axis| parts[axis] <= grid.cells[axis]))
}

/// The faces of cells that lie between ranks.
pub fn surface(grid: &Grid, parts: [usize; 3]) -> usize {
    let cuts = |axis: usize| parts[axis] - usize::from(!grid.periodic[axis] || parts[axis] == 1);
    (0..3).map(|axis| cuts(axis) * (grid.total() / grid.cells[axis])).sum()
}

impl Decomposition {
    /// The split into equal blocks with the least surface between them. On a CPU, one that suits time tiles comes first.
    pub fn even(grid: &Grid, ranks: usize, on_gpu: bool) -> Result<Self, BadInput> {
        factorisations(grid, ranks)
            .map(|parts| Self::with_parts(grid, parts))
            .min_by_key(|split| (!on_gpu && !split.suits_tiles(), surface(grid, split.parts)))
            .ok_or_else(|| {
                BadInput(format!(
                    "a grid of {} cells cannot be split into {ranks} blocks; use fewer ranks, or more cells",
                    grid.describe()
                ))
            })
    }

    /// Into equal blocks, so many along each axis.
    pub fn with_parts(grid: &Grid, parts: [usize; 3]) -> Self {
        let cuts =
            |axis: usize| (0..=parts[axis]).map(|part| (part * grid.cells[axis]).div_ceil(parts[axis])).collect();
        Self::with_cuts(grid, from_fn(cuts))
    }

    /// `cuts` has, for each axis, where its blocks start and then its end. Counts all cells as equal work.
    pub fn with_cuts(grid: &Grid, cuts: [Vec<usize>; 3]) -> Self {
        let parts = cuts.each_ref().map(|cuts| cuts.len() - 1);
        let mut split = Self { cuts, periodic: grid.periodic, parts, imbalance: 1. };
        let largest: usize = (0..3).filter_map(|axis| split.widths(axis).max()).product();
        split.imbalance = largest as f64 * split.ranks() as f64 / grid.total() as f64;
        split
    }

    /// The one block of a single rank.
    pub fn whole(grid: &Grid) -> Block {
        Self::with_parts(grid, [1; 3]).block(0)
    }

    /// How many blocks there are.
    pub fn ranks(&self) -> usize {
        self.parts.iter().product()
    }

    /// As in "1 x 2 x 4".
    pub fn describe(&self) -> String {
        self.parts.map(|parts| parts.to_string()).join(" x ")
    }

    fn widths(&self, axis: usize) -> impl Iterator<Item = usize> {
        self.cuts[axis].array_windows().map(|[start, end]| end - start)
    }

    /// Whether rows are whole and blocks thick, as a CPU's time tiles need.
    pub(crate) fn suits_tiles(&self) -> bool {
        let is_thick = |axis: usize| self.parts[axis] == 1 || self.widths(axis).all(|width| width >= THINNEST_TILED);
        self.parts[0] == 1 && is_thick(1) && is_thick(2)
    }

    /// In the order of their ranks.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        (0..self.ranks()).map(|rank| self.block(rank))
    }

    /// The part of the grid that a rank owns.
    pub fn block(&self, rank: usize) -> Block {
        let place = unflatten(rank, self.parts);
        let cut = |axis: usize, part: usize| self.cuts[axis][part];
        let side = |axis: usize, outermost: bool| match (outermost, self.periodic[axis], self.parts[axis]) {
            (true, false, _) => Side::Closed,
            (true, true, 1) => Side::Wrapped,
            _ => Side::Remote,
        };
        Block {
            region: Region {
                start: from_fn(|axis| cut(axis, place[axis])),
                size: from_fn(|axis| cut(axis, place[axis] + 1) - cut(axis, place[axis])),
            },
            sides: from_fn(|axis| [side(axis, place[axis] == 0), side(axis, place[axis] + 1 == self.parts[axis])]),
        }
    }

    /// The rank whose block holds a cell of the grid.
    pub fn owner(&self, cell: [usize; 3]) -> usize {
        flatten(from_fn(|axis| self.cuts[axis].partition_point(|&cut| cut <= cell[axis]) - 1), self.parts)
    }

    /// The rank `towards` blocks away from `rank`, across remote sides only.
    pub fn neighbour(&self, rank: usize, towards: [isize; 3]) -> Option<usize> {
        let (place, sides) = (unflatten(rank, self.parts), self.block(rank).sides);
        let reachable = (0..3).all(|a| towards[a] == 0 || sides[a][usize::from(towards[a] > 0)] == Side::Remote);
        let moved = from_fn(|a| (place[a] as isize + towards[a]).rem_euclid(self.parts[a] as isize) as usize);
        reachable.then(|| flatten(moved, self.parts))
    }
}

impl Block {
    /// Whether another rank lies beyond either face along an axis.
    pub fn is_split_along(&self, axis: usize) -> bool {
        self.sides[axis].contains(&Side::Remote)
    }

    /// The cells, counted from the block's first, that lie at least `depth` from every other rank.
    pub fn interior(&self, depth: [usize; 3]) -> Region {
        (0..3).fold(Region::default(), |region, axis| {
            let [low, high] = self.sides[axis].map(|side| if side == Side::Remote { depth[axis] } else { 0 });
            let size = self.region.size[axis];
            region.with_range(axis, low.min(size)..size.saturating_sub(high))
        })
    }

    /// Disjoint boxes that cover the block but for `interior`.
    pub fn shell(&self, interior: Region) -> Vec<Region> {
        let mut rest = Region::whole(self.region.size);
        let mut boxes = Vec::new();
        for axis in [2, 1, 0] {
            boxes.push(rest.with_range(axis, 0..interior.start[axis]));
            boxes.push(rest.with_range(axis, interior.end(axis)..rest.end(axis)));
            rest = rest.with_range(axis, interior.range(axis));
        }
        boxes.retain(|region| region.cells() > 0);
        boxes
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub fn grid(cells: [usize; 3], periodic: [bool; 3]) -> Grid {
        Grid { dimensions: 3, cells, cell_size: 1., origin: [0.; 3], periodic }
    }

    #[test]
    fn the_split_has_the_least_surface() {
        let parts = |cells, ranks| Decomposition::even(&grid(cells, [false; 3]), ranks, true).unwrap().parts;
        assert_eq!(parts([64, 64, 64], 8), [2, 2, 2]);
        assert_eq!(parts([64, 64, 64], 2), [1, 1, 2]);
        assert_eq!(parts([500, 82, 82], 4), [4, 1, 1]);
        assert_eq!(parts([90, 60, 1], 6), [3, 2, 1]);
        assert!(Decomposition::even(&grid([4, 4, 4], [false; 3]), 5, true).is_err());
    }

    #[test]
    fn a_cpu_cuts_rows_only_to_keep_blocks_thick() {
        let parts = |cells, ranks| Decomposition::even(&grid(cells, [false; 3]), ranks, false).unwrap().parts;
        assert_eq!(parts([64, 64, 64], 8), [1, 2, 4]);
        assert_eq!(parts([500, 82, 82], 4), [1, 2, 2]);
        assert_eq!(parts([500, 32, 1], 4), [1, 4, 1]);
        assert_eq!(parts([500, 31, 1], 4), [4, 1, 1]);
    }

    #[test]
    fn blocks_tile_the_grid_and_shells_tile_blocks() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let grid = grid(from_fn(|_| random.usize(1..12)), from_fn(|_| random.bool()));
            let Ok(split) = Decomposition::even(&grid, random.usize(1..30), random.bool()) else { continue };
            let mut visits = vec![0; grid.total()];
            for block in split.blocks() {
                assert!(block.region.cells() > 0);
                let interior = block.interior(from_fn(|_| random.usize(0..4)));
                for cell in block.shell(interior).into_iter().chain([interior]).flat_map(Region::iter) {
                    visits[flatten(from_fn(|a| block.region.start[a] + cell[a]), grid.cells)] += 1;
                }
            }
            assert!(visits.iter().all(|&count| count == 1), "{split:?}");
        }
    }
}
