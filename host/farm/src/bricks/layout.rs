//! Cutting a grid into bricks, and each brick into the chunks that its neighbours read.

use rheon_kernels::grid::Region;
use rheon_runtime::BadInput;
use rheon_runtime::case::Grid;
use rheon_runtime::decomposition::{Block, Decomposition, Side};
use std::array::from_fn;

/// A round's tasks are added in one transaction, which all the workers wait for.
const MOST_BRICKS: usize = 16_384;
/// A vector's worth of cells is wasted at the end of each row.
const ROW_OVERHEAD: usize = 8;

/// A grid cut into boxes, each small enough for one task.
pub struct Bricks {
    /// Each of its blocks is a brick.
    pub split: Decomposition,
    cells: [usize; 3],
    /// Of the ghosts. No brick is thinner.
    depth: usize,
}

/// A brick with ghosts on the sides where it has neighbours.
#[derive(Clone, Copy)]
pub struct Padded {
    /// Its cells count on past the end of a periodic grid.
    pub block: Block,
    /// The brick's own cells, counted from the block's first.
    pub owned: Region,
}

/// A chunk of a brick, and where it lies in another's padded block.
pub(super) struct Source {
    pub brick: usize,
    pub chunk: usize,
    pub region: Region,
}

impl Bricks {
    /// With so many `parts` along each axis, and ghosts `depth` cells deep.
    pub fn new(grid: &Grid, parts: [usize; 3], depth: usize) -> Self {
        Self { split: Decomposition::with_parts(grid, parts), cells: grid.cells, depth }
    }

    /// The parts along each axis for bricks of about this size.
    pub fn parts_of_size(grid: &Grid, size: [usize; 3], depth: usize) -> Result<[usize; 3], BadInput> {
        if (0..3).any(|axis| size[axis] < depth.min(grid.cells[axis])) {
            return Err(BadInput(format!("a brick must be at least {depth} cells thick, as its ghosts are")));
        }
        let parts = from_fn(|axis| grid.cells[axis].div_ceil(size[axis]).min(grid.cells[axis] / depth).max(1));
        match parts.iter().product::<usize>() {
            ..=MOST_BRICKS => Ok(parts),
            count => {
                Err(BadInput(format!("that makes {count} bricks, and the limit is {MOST_BRICKS}; use larger ones")))
            }
        }
    }

    /// The parts that waste the least work on ghosts, among those that make at least `fewest` bricks if any can, and
    /// whose largest brick `fits`, given its size without and with its ghosts.
    pub fn best_parts(
        grid: &Grid,
        depth: usize,
        fewest: usize,
        fits: impl Fn([usize; 3], [usize; 3]) -> bool,
    ) -> Option<[usize; 3]> {
        let along = |axis: usize, taken: usize| 1..=(grid.cells[axis] / depth).clamp(1, MOST_BRICKS / taken);
        let all = along(0, 1).flat_map(|x| along(1, x).flat_map(move |y| along(2, x * y).map(move |z| [x, y, z])));
        let size = |parts: [usize; 3], ghosts: usize| {
            from_fn(|axis| grid.cells[axis].div_ceil(parts[axis]) + ghosts * usize::from(parts[axis] > 1))
        };
        // The ghosts are used up as a task goes on, so on average half of them are computed.
        let work = |parts: &[usize; 3]| {
            let ([x, y, z], count) = (size(*parts, depth), parts.iter().product::<usize>());
            (fewest.saturating_sub(count), count * (x + ROW_OVERHEAD) * y * z)
        };
        all.filter(|&parts| fits(size(parts, 0), size(parts, 2 * depth))).min_by_key(work)
    }

    /// In the whole grid.
    pub fn count(&self) -> usize {
        self.split.ranks()
    }

    /// Without ghosts, the block is just the brick's own cells.
    pub fn padded(&self, brick: usize, with_ghosts: bool) -> Padded {
        let Block { region, sides } = self.split.block(brick);
        let ghosts =
            sides.map(|pair| pair.map(|side| if with_ghosts && side == Side::Remote { self.depth } else { 0 }));
        let start = from_fn(|axis| (region.start[axis] + self.cells[axis] - ghosts[axis][0]) % self.cells[axis]);
        let size = from_fn(|axis| ghosts[axis][0] + region.size[axis] + ghosts[axis][1]);
        Padded {
            block: Block { region: Region { start, size }, sides },
            owned: Region { start: ghosts.map(|[below, _]| below), size: region.size },
        }
    }

    /// The bricks that hold a brick's cells and its ghosts, each once.
    pub fn around(&self, brick: usize) -> Vec<usize> {
        let mut bricks: Vec<_> = ways().filter_map(|way| self.split.neighbour(brick, way)).collect();
        bricks.sort_unstable();
        bricks.dedup();
        bricks
    }

    /// 27 boxes that tile a brick, some perhaps empty. What a neighbour needs is made of whole ones.
    pub(super) fn chunks(&self, brick: usize) -> impl Iterator<Item = Region> + use<> {
        let size = self.split.block(brick).region.size;
        let cuts: [_; 3] = from_fn(|axis| {
            let depth = if self.split.parts[axis] > 1 { self.depth } else { 0 };
            [0, depth.min(size[axis] - depth), depth.max(size[axis] - depth), size[axis]]
        });
        Region::whole([3; 3]).iter().map(move |place| {
            (0..3).fold(Region::default(), |chunk, a| chunk.with_range(a, cuts[a][place[a]]..cuts[a][place[a] + 1]))
        })
    }

    /// The chunks that fill a brick's padded block, those of one brick together.
    pub(super) fn sources(&self, brick: usize, with_ghosts: bool) -> Vec<Source> {
        let (owned, mut sources) = (self.padded(brick, with_ghosts).owned, Vec::new());
        for way in ways().filter(|&way| with_ghosts || way == [0; 3]) {
            let Some(other) = self.split.neighbour(brick, way) else { continue };
            let size = self.split.block(other).region.size;
            // The cells wanted of the other brick along an axis, and where the first of them goes.
            let along = |axis: usize| match way[axis] {
                -1 => (size[axis] - self.depth..size[axis], 0),
                0 => (0..size[axis], owned.start[axis]),
                _ => (0..self.depth, owned.end(axis)),
            };
            let wanted = (0..3).fold(Region::default(), |wanted, axis| wanted.with_range(axis, along(axis).0));
            for (chunk, region) in
                self.chunks(other).enumerate().filter(|(_, chunk)| chunk.intersection(wanted).cells() > 0)
            {
                let start = from_fn(|axis| along(axis).1 + wanted.relative(region.start)[axis]);
                sources.push(Source { brick: other, chunk, region: Region { start, ..region } });
            }
        }
        sources
    }
}

fn ways() -> impl Iterator<Item = [isize; 3]> {
    Region::whole([3; 3]).iter().map(|way| way.map(|part| part as isize - 1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use rheon_kernels::grid::flatten;

    #[test]
    fn each_padded_cell_comes_once_from_its_owner() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..100 {
            let (cells, periodic) = (from_fn(|_| random.usize(1..17)), from_fn(|_| random.bool()));
            let grid = Grid { dimensions: 3, cells, cell_size: 1., origin: [0.; 3], periodic };
            let bricks =
                Bricks::new(&grid, Bricks::parts_of_size(&grid, from_fn(|_| random.usize(3..9)), 3).unwrap(), 3);
            let brick = random.usize(0..bricks.count());
            let block = bricks.padded(brick, true).block.region;
            let mut visits = vec![0; block.cells()];
            for Source { brick: other, chunk, region } in bricks.sources(brick, true) {
                assert!(bricks.around(brick).contains(&other));
                let start = bricks.split.block(other).region.start;
                for (to, from) in region.iter().zip(bricks.chunks(other).nth(chunk).unwrap().iter()) {
                    assert!((0..3).all(|a| (block.start[a] + to[a]) % cells[a] == start[a] + from[a]));
                    visits[flatten(to, block.size)] += 1;
                }
            }
            assert!(visits.iter().all(|&count| count == 1));
        }
    }
}
