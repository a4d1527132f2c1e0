//! Streaming one axis at a time.
//!
//! Moving along x changes no moment's order in y or z. So for each pair of those orders, a *line*, the three
//! moments along x are split into what moves down, rests and moves up; two of those are taken from the neighbours,
//! and the three are merged again. Then come y and z. Each axis needs only the cells next along it.

#[cfg(target_arch = "nvptx64")]
use super::grid::Words;
use crate::Real;
use crate::flow::moments::{Cube, at, at_mut, merged, raw_second, series, split, split_raw};
use crate::flow::{Lattice, Moments};
use core::mem::replace;

/// The orders along the other two axes. A smaller lattice, or a later axis, needs only the first few.
/// The last only pads the table to the length of `up_to!`.
const LINES: [[usize; 2]; 10] = [[0, 0], [1, 0], [2, 0], [0, 1], [0, 2], [1, 1], [2, 1], [1, 2], [2, 2], [0, 0]];

/// How many lines an axis has. After z, no moment above the second order is wanted.
pub const fn held<L: Lattice>(axis: usize) -> usize {
    match (L::DIMENSIONS, axis) {
        (2, _) => 3,
        (_, 2) => 6,
        _ => 9,
    }
}

/// How many of them move. In D3Q19, what moves along both other axes rests along this one.
pub const fn moving<L: Lattice>(axis: usize) -> usize {
    if L::Q == 19 { 5 } else { held::<L>(axis) }
}

const fn order(axis: usize, line: usize, along: usize) -> [usize; 3] {
    let [first, second] = LINES[line];
    [[along, first, second], [first, along, second], [first, second, along]][axis]
}

/// A value for each line.
#[cfg(target_arch = "nvptx64")]
#[derive(Clone, Copy)]
pub struct Parts<R> {
    pub down: Words<R>,
    pub rest: Words<R>,
    pub up: Words<R>,
}

/// What [`scatter_line`] takes along x, for a cell that these moments leave.
#[inline(always)]
pub fn leaving<L: Lattice, R: Real>(moments: &Moments<R>, scale: R) -> Cube<R> {
    let mut g = series::<L, R, 2>(scale, moments.excess, &moments.cumulants());
    // Only in raw moments do D3Q19's resting lines stay apart from the moving ones.
    if const { L::Q == 19 } {
        thrice!(AXIS { up_to!(LINE < moving::<L>(AXIS), {
            let line = triple!(N => at(&g, const { order(AXIS, LINE, N) }));
            *at_mut(&mut g, const { order(AXIS, LINE, 2) }) = raw_second(line);
        }); });
    }
    g
}

/// The order along z of a line along x or y.
pub const fn order_along_z(line: usize) -> usize {
    LINES[line][1]
}

/// What moves down, rests and moves up.
#[inline(always)]
pub fn scatter_line<L: Lattice, R: Real, const AXIS: usize, const LINE: usize>(moments: &Cube<R>) -> [R; 3] {
    let line = triple!(N => at(moments, const { order(AXIS, LINE, N) }));
    match const { (LINE < moving::<L>(AXIS), L::Q) } {
        (false, _) => [R::of(0.), line[0], R::of(0.)],
        (true, 19) => split_raw(line),
        (true, _) => split(line),
    }
}

/// Merges a cell's own `rest` with `up` from the cell below and `down` from the one above.
#[inline(always)]
pub fn gather_line<L: Lattice, R: Real, const AXIS: usize, const LINE: usize>(
    [down, rest, up]: [R; 3],
    moments: &mut Cube<R>,
) {
    let line = if const { LINE < moving::<L>(AXIS) } { merged(down, rest, up) } else { [rest, R::of(0.), R::of(0.)] };
    thrice!(N { *at_mut(moments, const { order(AXIS, LINE, N) }) = line[N] });
}

#[cfg(target_arch = "nvptx64")]
#[inline(always)]
pub fn scatter<L: Lattice, R: Real, const AXIS: usize>(moments: &Cube<R>) -> Parts<R> {
    let none = [R::of(0.); 10];
    let mut parts = Parts { down: none, rest: none, up: none };
    up_to!(LINE < held::<L>(AXIS), {
        [parts.down[LINE], parts.rest[LINE], parts.up[LINE]] = scatter_line::<L, R, AXIS, LINE>(moments);
    });
    parts
}

#[cfg(target_arch = "nvptx64")]
#[inline(always)]
pub fn gather<L: Lattice, R: Real, const AXIS: usize>(Parts { down, rest, up }: &Parts<R>) -> Cube<R> {
    let mut moments = [[[R::of(0.); 3]; 3]; 3];
    up_to!(LINE < held::<L>(AXIS), {
        gather_line::<L, R, AXIS, LINE>([down[LINE], rest[LINE], up[LINE]], &mut moments)
    });
    moments
}

/// What a march along z keeps of the last two planes, for one cell of each.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Wake<R> {
    /// What rests in the last plane. For the lines that keep only their sum, plus what has come up to it.
    held: [R; 6],
    /// What moves up from it, for those lines.
    up: [R; 3],
    /// For the lines that keep a moment along z, what moves up from each of the two.
    rising: [[R; 3]; 2],
}

impl<R: Real> Wake<R> {
    #[cfg(target_arch = "nvptx64")]
    #[inline(always)]
    pub fn empty() -> Self {
        Self { held: [R::of(0.); 6], up: [R::of(0.); 3], rising: [[R::of(0.); 3]; 2] }
    }

    /// As [`Self::advance`], for a wake in registers, which no parity can index.
    #[cfg(target_arch = "nvptx64")]
    #[inline(always)]
    pub fn shift<L: Lattice>(&mut self, next: &Cube<R>) -> Cube<R> {
        self.rising = [self.rising[1], self.rising[0]];
        self.advance::<L>(next, 0)
    }

    /// Takes in the next plane, streamed along x and y, and gives the raw moments that arrive in the last.
    #[inline(always)]
    pub fn advance<L: Lattice>(&mut self, next: &Cube<R>, parity: usize) -> Cube<R> {
        let mut raw = [[[R::of(0.); 3]; 3]; 3];
        unroll!(LINE in [0, 1, 2, 3, 4, 5] {
            const ORDERS: [usize; 2] = LINES[LINE];
            // Its place among the lines of its kind.
            const PLACE: usize = [0, 1, 0, 2, 1, 2][LINE];
            let ([down, rest, up], line) = (scatter_line::<L, R, 2, LINE>(next), &mut raw[ORDERS[0]][ORDERS[1]]);
            if const { ORDERS[0] + ORDERS[1] < 2 } {
                let risen = replace(&mut self.rising[parity & 1][PLACE], up);
                *line = merged(down, replace(&mut self.held[LINE], rest), risen);
            } else if const { LINE < moving::<L>(2) } {
                line[0] = replace(&mut self.held[LINE], rest + replace(&mut self.up[PLACE], up)) + down;
            } else {
                line[0] = replace(&mut self.held[LINE], rest);
            }
        });
        raw
    }
}
