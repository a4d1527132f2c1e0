//! Which cells of a region are solid, and which of their links the walls cut.

use crate::Flow;
use rayon::prelude::*;
use rheon_geometry::Point;
use rheon_kernels::flow::Lattice;
use rheon_kernels::grid::{Region, flatten};
use std::array::from_fn;
use std::ops::Range;

/// A link that a wall cuts.
#[derive(Clone, Copy)]
pub struct Cut {
    /// In the region.
    pub cell: [usize; 3],
    pub arriving: usize,
    /// How far along the link the wall is, from the cell.
    pub distance: f64,
    pub solid: usize,
}

pub struct Voxelised {
    region: Region,
    /// For each cell, 0 if it is fluid and else its solid's number from 1. Empty if there are no solids.
    pub owners: Vec<u16>,
    /// In the order of their cells, and then of their directions.
    pub cuts: Vec<Cut>,
}

impl Voxelised {
    pub fn new<L: Lattice>(flow: &Flow, region: Region) -> Self {
        if flow.solids.is_empty() {
            return Self { region, owners: Vec::new(), cuts: Vec::new() };
        }
        let marks = Marks::new(flow, region);
        let rows = (0..region.size[1] * region.size[2]).into_par_iter().map(|row| region.cell(row * region.size[0]));
        let cut_row = |[_, y, z]: [usize; 3]| {
            let mut cuts = Vec::new();
            for cell in marks.candidates(region.range(0), y, z).map(|x| [x, y, z]) {
                for arriving in 1..L::Q {
                    if let Some((distance, solid)) = marks.wall(cell, L::C[arriving]) {
                        cuts.push(Cut { cell: from_fn(|axis| cell[axis] - region.start[axis]), arriving, distance, solid });
                    }
                }
            }
            cuts
        };
        let mut owners = vec![0; region.cells()];
        let owner_rows = owners.par_chunks_mut(region.size[0]).zip(rows.clone());
        owner_rows.for_each(|(row, first)| row.copy_from_slice(&marks.owners[marks.index(first)..][..region.size[0]]));
        Self { region, owners, cuts: rows.flat_map_iter(cut_row).collect() }
    }

    pub fn is_fluid(&self, cell: [usize; 3]) -> bool {
        self.owners.get(flatten(cell, self.region.size)).is_none_or(|&owner| owner == 0)
    }

    /// The directions that arrive at a cell from a wall, as a mask.
    pub fn cut_at(&self, cell: [usize; 3]) -> u32 {
        let number = |cell| flatten(cell, self.region.size);
        let first = self.cuts.partition_point(|cut| number(cut.cell) < number(cell));
        self.cuts[first..].iter().take_while(|cut| cut.cell == cell).map(|cut| 1 << cut.arriving).sum()
    }
}

/// What the shapes say of a region and of the cells next to it. Cells are named as in the whole grid.
struct Marks<'a> {
    flow: &'a Flow,
    /// For each axis, the ranges of cells that are held, one after another.
    ranges: [Vec<Range<usize>>; 3],
    size: [usize; 3],
    owners: Vec<u16>,
    near: Vec<bool>,
}

impl<'a> Marks<'a> {
    fn new(flow: &'a Flow, region: Region) -> Self {
        let ranges: [Vec<Range<usize>>; 3] = from_fn(|axis| {
            let cells = flow.grid.cells[axis];
            let around = region.start[axis].saturating_sub(1)..cells.min(region.end(axis) + 1);
            let wrapped = [(region.start[axis] == 0, cells - 1), (region.end(axis) == cells, 0)].into_iter();
            let wrapped = wrapped.filter(|&(at_face, cell)| at_face && flow.grid.periodic[axis] && !around.contains(&cell));
            [around.clone()].into_iter().chain(wrapped.map(|(_, cell)| cell..cell + 1)).collect()
        });
        let size = ranges.each_ref().map(|ranges| ranges.iter().map(Range::len).sum());
        let cells = size.iter().product();
        let mut marks = Self { flow, ranges, size, owners: vec![0; cells], near: vec![false; cells] };

        for choice in Region::whole(marks.ranges.each_ref().map(Vec::len)).iter() {
            let held = (0..3).fold(region, |held, axis| held.with_range(axis, marks.ranges[axis][choice[axis]].clone()));
            // Where bodies overlap, the first owns the cell.
            for (number, solid) in flow.solids.iter().enumerate().rev() {
                let part = solid.shape.bounds().cells_around(held);
                if part.cells() == 0 {
                    continue;
                }
                for (row, row_marks) in solid.shape.classify(part).chunks(part.size[0]).enumerate() {
                    for (index, mark) in (marks.index(part.cell(row * part.size[0]))..).zip(row_marks) {
                        marks.near[index] |= mark.near;
                        marks.owners[index] = if mark.inside { number as u16 + 1 } else { marks.owners[index] };
                    }
                }
            }
        }
        marks
    }

    fn index(&self, cell: [usize; 3]) -> usize {
        // Only one wrapped range can lie outside the first, and it has one cell.
        let place = |axis: usize| cell[axis].wrapping_sub(self.ranges[axis][0].start).min(self.size[axis] - 1);
        flatten(from_fn(place), self.size)
    }

    /// The fluid cells of a row that have a solid cell or a surface next to them.
    fn candidates(&self, xs: Range<usize>, y: usize, z: usize) -> impl Iterator<Item = usize> {
        let first = self.ranges[0][0].start;
        let mut busy = vec![false; self.size[0]];
        for [_, dy, dz] in Region::whole([1, 3, 3]).iter() {
            let start = self.index(self.flow.upstream([first, y, z], [0, dy as isize - 1, dz as isize - 1]).cell);
            for (busy, (&owner, &near)) in busy.iter_mut().zip(self.owners[start..].iter().zip(&self.near[start..])) {
                *busy |= (owner != 0) | near;
            }
        }
        let (row, last) = (self.index([first, y, z]), self.size[0] - 1);
        // At the ends of a row the neighbour may be wrapped.
        let ends = [xs.start, xs.end - 1];
        xs.filter(move |&x| {
            let at = x - first;
            self.owners[row + at] == 0 && (ends.contains(&x) || busy[at - 1..=last.min(at + 1)].contains(&true))
        })
    }

    /// The distance to the wall, and its solid, on the link along which `velocity` arrives at a fluid cell.
    /// Beyond a face that is not periodic, the geometry carries straight on.
    fn wall(&self, cell: [usize; 3], velocity: [isize; 3]) -> Option<(f64, usize)> {
        let upstream = self.flow.upstream(cell, velocity);
        let (here, there) = (self.index(cell), self.index(upstream.cell));
        let stopped = |axis: usize| upstream.crossed[axis].is_some() && !self.flow.grid.periodic[axis];
        let step: Point = from_fn(|axis| if stopped(axis) { 0. } else { -velocity[axis] as f64 });
        let (from, to) = (cell.map(|at| at as f64), upstream.cell.map(|at| at as f64));
        let hit = (self.near[here] || self.near[there]).then(|| self.trace(from, step, to)).flatten();
        match self.owners[there] {
            _ if upstream.bounced => hit.filter(|&(distance, _)| distance < 0.5),
            // Between two fluid cells, both must see the wall, or mass would leak.
            0 => hit.filter(|_| self.trace(to, step.map(|part| -part), from).is_some()),
            owner => hit.or(Some((0.5, usize::from(owner) - 1))),
        }
    }

    /// The first hit on a link. One that crosses a periodic face is traced in two halves.
    fn trace(&self, from: Point, step: Point, to: Point) -> Option<(f64, usize)> {
        let along = |start: Point, fraction: f64| -> Point { from_fn(|axis| start[axis] + fraction * step[axis]) };
        if step == [0.; 3] {
            None
        } else if along(from, 1.) == to {
            self.first_hit(from, to)
        } else {
            let halved = |start: f64| move |(fraction, solid): (f64, usize)| (start + 0.5 * fraction, solid);
            let first = self.first_hit(from, along(from, 0.5)).map(halved(0.));
            first.or_else(|| self.first_hit(along(to, -0.5), to).map(halved(0.5)))
        }
    }

    fn first_hit(&self, from: Point, to: Point) -> Option<(f64, usize)> {
        let hits = self.flow.solids.iter().enumerate().filter_map(|(n, solid)| Some((solid.shape.first_hit(from, to)?, n)));
        hits.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
    }
}
