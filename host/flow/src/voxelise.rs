//! Which cells of a region are solid, and which of their links the walls cut.

use crate::case::{Bodies, Boundary, LatticeKind};
use rayon::prelude::*;
use rheon_geometry::Point;
use rheon_kernels::grid::{Region, flatten};
use rheon_runtime::case::Grid;
use rheon_search::Aabb;
use std::array::from_fn;
use std::ops::Range;

/// All that decides where the walls are.
#[derive(Clone, Copy)]
pub struct Scenery<'a> {
    pub grid: &'a Grid,
    pub boundary: &'a Boundary,
    pub bodies: &'a Bodies,
    pub lattice: LatticeKind,
}

/// A link that a wall cuts.
#[derive(Clone, Copy)]
pub struct Cut {
    /// The cell's number in the region.
    pub cell: usize,
    /// How far along the link the wall is, from the cell.
    pub distance: f64,
    arriving: u8,
    solid: u16,
}

impl Cut {
    pub fn arriving(&self) -> usize {
        self.arriving.into()
    }

    pub fn solid(&self) -> usize {
        self.solid.into()
    }
}

/// Its cells are counted from the region's first.
pub struct Voxelised {
    size: [usize; 3],
    /// For each cell, 0 if it is fluid and else its solid's number from 1. Empty if there are no solids.
    pub owners: Vec<u16>,
    /// In the order of their cells, and then of their directions.
    pub cuts: Vec<Cut>,
}

impl Scenery<'_> {
    pub fn voxelise(self, region: Region) -> Voxelised {
        let Some(marks) = Marks::new(self, region) else { return self.owners(region) };
        let cut_row = |row: usize| {
            let ([first, y, z], mut cuts) = (region.cell(row * region.size[0]), Vec::new());
            for x in marks.candidates(region.range(0), y, z) {
                for (&velocity, arriving) in self.lattice.velocities().iter().zip(0..).skip(1) {
                    if let Some((distance, solid)) = marks.wall([x, y, z], velocity) {
                        let distance = if self.bodies.has_halfway_walls(solid) { 0.5 } else { distance };
                        cuts.push(Cut {
                            cell: row * region.size[0] + x - first,
                            distance,
                            arriving,
                            solid: solid as u16,
                        });
                    }
                }
            }
            cuts
        };
        let cuts = (0..region.size[1] * region.size[2]).into_par_iter().flat_map_iter(cut_row).collect();
        Voxelised { size: region.size, owners: marks.owners_in(region), cuts }
    }

    /// As `voxelise`, but with no cuts.
    pub fn owners(self, region: Region) -> Voxelised {
        let owners = Marks::new(self, region).map(|marks| marks.owners_in(region)).unwrap_or_default();
        Voxelised { size: region.size, owners, cuts: Vec::new() }
    }

    pub fn fluid_cells(self, region: Region) -> usize {
        let touched = self.bodies.solids.iter().map(|solid| solid.shape.bounds().cells_around(region));
        let touched = touched.filter(|part| part.cells() > 0).reduce(Region::hull);
        region.cells() - touched.map_or(0, |part| self.owners(part).owners.iter().filter(|&&owner| owner != 0).count())
    }
}

impl Voxelised {
    pub fn is_fluid(&self, cell: [usize; 3]) -> bool {
        self.owners.get(flatten(cell, self.size)).is_none_or(|&owner| owner == 0)
    }

    /// The cuts of a cell, by its number.
    pub fn cuts_of(&self, cell: usize) -> &[Cut] {
        let later = &self.cuts[self.cuts.partition_point(|cut| cut.cell < cell)..];
        &later[..later.iter().take_while(|cut| cut.cell == cell).count()]
    }

    /// The directions that arrive at a cell from a wall, as a mask.
    pub fn cut_at(&self, cell: [usize; 3]) -> u32 {
        self.cuts_of(flatten(cell, self.size)).iter().map(|cut| 1 << cut.arriving).sum()
    }
}

/// What the shapes say of a region and of the cells next to it. Cells are named as in the whole grid.
struct Marks<'a> {
    scenery: Scenery<'a>,
    /// For each axis, the ranges of cells that are held, one after another.
    ranges: [Vec<Range<usize>>; 3],
    size: [usize; 3],
    owners: Vec<u16>,
    near: Vec<bool>,
}

impl<'a> Marks<'a> {
    /// None if there are no bodies.
    fn new(scenery: Scenery<'a>, region: Region) -> Option<Self> {
        let Scenery { grid, bodies, .. } = scenery;
        bodies.solids.first()?;
        let ranges: [Vec<Range<usize>>; 3] = from_fn(|axis| {
            let cells = grid.cells[axis];
            let around = region.start[axis].saturating_sub(1)..cells.min(region.end(axis) + 1);
            let wrapped = [(region.start[axis] == 0, cells - 1), (region.end(axis) == cells, 0)].into_iter();
            let wrapped = wrapped.filter(|&(at_face, cell)| at_face && grid.periodic[axis] && !around.contains(&cell));
            [around.clone()].into_iter().chain(wrapped.map(|(_, cell)| cell..cell + 1)).collect()
        });
        let size = ranges.each_ref().map(|ranges| ranges.iter().map(Range::len).sum());
        let cells = size.iter().product();
        let mut marks = Self { scenery, ranges, size, owners: vec![0; cells], near: vec![false; cells] };

        for choice in Region::whole(marks.ranges.each_ref().map(Vec::len)).iter() {
            let held =
                (0..3).fold(region, |held, axis| held.with_range(axis, marks.ranges[axis][choice[axis]].clone()));
            let (corners, mut numbers) = ([0, held.cells() - 1].map(|n| held.cell(n).map(|at| at as f64)), Vec::new());
            bodies.tree.for_each(&Aabb::around(corners).grown(1.), |number| numbers.push(number));
            // Where bodies overlap, the first owns the cell.
            numbers.sort_unstable();
            for (number, solid) in numbers.into_iter().rev().map(|number| (number, &bodies.solids[number])) {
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
        Some(marks)
    }

    fn owners_in(&self, region: Region) -> Vec<u16> {
        let rows = region.with_range(0, region.start[0]..region.start[0] + 1).iter();
        rows.map(|first| &self.owners[self.index(first)..][..region.size[0]]).collect::<Vec<_>>().concat()
    }

    fn upstream(&self, cell: [usize; 3], velocity: [isize; 3]) -> crate::case::Upstream<'a> {
        self.scenery.boundary.upstream(self.scenery.grid, cell, velocity)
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
            let start = self.index(self.upstream([first, y, z], [0, dy as isize - 1, dz as isize - 1]).cell);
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
        let upstream = self.upstream(cell, velocity);
        let (here, there) = (self.index(cell), self.index(upstream.cell));
        let step: Point = from_fn(|axis| if upstream.crossed[axis].is_some() { 0. } else { -velocity[axis] as f64 });
        let (from, to) = (cell.map(|at| at as f64), upstream.cell.map(|at| at as f64));
        let hit = (self.near[here] || self.near[there]).then(|| self.trace(from, step, to)).flatten();
        match self.owners[there] {
            _ if upstream.bounced() => hit.filter(|&(distance, _)| distance < 0.5),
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
        let (bodies, mut first) = (self.scenery.bodies, None);
        bodies.tree.for_each(&Aabb::around([from, to]), |number| {
            let hit = bodies.solids[number].shape.first_hit(from, to).map(|distance| (distance, number));
            first = if first.is_none() || (hit.is_some() && hit < first) { hit } else { first };
        });
        first
    }
}
