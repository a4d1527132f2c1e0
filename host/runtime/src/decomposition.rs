//! Splitting the grid into one block for each rank.

use crate::BadInput;
use crate::case::Grid;
use rheon_kernels::grid::{Region, flatten, unflatten};
use std::array::from_fn;

#[derive(Clone, Debug)]
pub struct Decomposition {
    cells: [usize; 3],
    periodic: [bool; 3],
    /// Blocks along each axis.
    pub parts: [usize; 3],
}

/// One rank's part of the grid.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub region: Region,
    /// What lies beyond the lower and upper face along each axis.
    pub sides: [[Side; 2]; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// A face of the domain that is not periodic.
    Closed,
    /// The block's own opposite face.
    Wrapped,
    /// Another rank's block.
    Remote,
}

impl Decomposition {
    /// The split with the least surface between ranks. Ties keep rows whole, and then planes.
    pub fn new(grid: &Grid, ranks: usize) -> Result<Self, BadInput> {
        let (cells, periodic) = (grid.cells, grid.periodic);
        let divisors = |n: usize| (1..=n).filter(move |&d| n.is_multiple_of(d));
        let surface = |parts: &[usize; 3]| -> usize {
            let cuts = |axis: usize| parts[axis] - usize::from(!periodic[axis] || parts[axis] == 1);
            (0..3).map(|axis| cuts(axis) * (grid.total() / cells[axis])).sum()
        };
        divisors(ranks)
            .flat_map(|x| divisors(ranks / x).map(move |y| [x, y, ranks / x / y]))
            .filter(|parts| (0..3).all(|axis| parts[axis] <= cells[axis]))
            .min_by_key(surface)
            .map(|parts| Self { cells, periodic, parts })
            .ok_or_else(|| {
                BadInput(format!(
                    "a grid of {} cells cannot be split into {ranks} blocks; use fewer ranks, or more cells",
                    grid.describe()
                ))
            })
    }

    /// The one block of a single rank.
    pub fn whole(grid: &Grid) -> Block {
        Self { cells: grid.cells, periodic: grid.periodic, parts: [1; 3] }.block(0)
    }

    pub fn ranks(&self) -> usize {
        self.parts.iter().product()
    }

    /// Rank 0 has a block as large as any.
    pub fn block(&self, rank: usize) -> Block {
        let place = unflatten(rank, self.parts);
        let cut = |axis: usize, part: usize| (part * self.cells[axis]).div_ceil(self.parts[axis]);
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

    /// The rank `towards` blocks away from `rank`, across remote sides only.
    pub fn neighbour(&self, rank: usize, towards: [isize; 3]) -> Option<usize> {
        let (place, sides) = (unflatten(rank, self.parts), self.block(rank).sides);
        let reachable = (0..3).all(|a| towards[a] == 0 || sides[a][usize::from(towards[a] > 0)] == Side::Remote);
        let moved = from_fn(|a| (place[a] as isize + towards[a]).rem_euclid(self.parts[a] as isize) as usize);
        reachable.then(|| flatten(moved, self.parts))
    }
}

impl Block {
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
mod tests {
    use super::*;

    fn grid(cells: [usize; 3], periodic: [bool; 3]) -> Grid {
        Grid { dimensions: 3, cells, cell_size: 1., origin: [0.; 3], periodic }
    }

    #[test]
    fn the_split_has_the_least_surface() {
        let parts = |cells, ranks| Decomposition::new(&grid(cells, [false; 3]), ranks).unwrap().parts;
        assert_eq!(parts([64, 64, 64], 8), [2, 2, 2]);
        assert_eq!(parts([64, 64, 64], 2), [1, 1, 2]);
        assert_eq!(parts([500, 82, 82], 4), [4, 1, 1]);
        assert_eq!(parts([90, 60, 1], 6), [3, 2, 1]);
        assert!(Decomposition::new(&grid([4, 4, 4], [false; 3]), 5).is_err());
    }

    #[test]
    fn blocks_tile_the_grid_and_shells_tile_blocks() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let grid = grid(from_fn(|_| random.usize(1..12)), from_fn(|_| random.bool()));
            let Ok(split) = Decomposition::new(&grid, random.usize(1..30)) else { continue };
            let mut visits = vec![0; grid.total()];
            for block in (0..split.ranks()).map(|rank| split.block(rank)) {
                assert!((1..=split.block(0).region.cells()).contains(&block.region.cells()));
                let interior = block.interior(from_fn(|_| random.usize(0..4)));
                for cell in block.shell(interior).into_iter().chain([interior]).flat_map(Region::iter) {
                    visits[flatten(from_fn(|a| block.region.start[a] + cell[a]), grid.cells)] += 1;
                }
            }
            assert!(visits.iter().all(|&count| count == 1), "{split:?}");
        }
    }
}
