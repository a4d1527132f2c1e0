//! A CPU's walk. It takes a patch of rows in place, in strips that fit the cache, and each strip plane by plane.
//!
//! Every row of the patch or next to it has one *turn*, which completes the row that lies one before it along both y
//! and z. A turn has three stages: fetching, colliding and splitting along x, and merging. They wait for memory, for
//! multipliers and for the cache, so each loop over a row's vectors takes three turns through one stage each.

use super::grid::Words;
use super::stream::{Wake, gather_line, held, leaving, moving, order_along_z, scatter_line};
use super::{Beyond, MomentRow, MomentStep, collided, reflected};
use crate::flow::{Lattice, Moments};
use crate::strides::prefetch_line;
use crate::{MOST_LANES, Real, Scalar};
use core::marker::PhantomData;
use core::mem::replace;
use core::ops::Range;

/// Scratch has room for a vector of ghosts at each end of a row, and for their neighbours.
const MARGIN: usize = 2;
/// A collision is one long chain of dependent operations, so this many vectors take it together.
const BATCH: usize = 8;

/// The rows to step, and where to find the old values of those around them.
pub trait Patch<T> {
    /// Along y and z.
    fn rows(&self) -> [Range<i32>; 2];

    /// A row of the patch, or a copy from before the step of one next to it.
    fn old(&self, y: i32, z: i32) -> MomentRow<T>;

    /// Called when a row has been written, and is still in the cache.
    ///
    /// # Safety
    /// Only the sweep may call it.
    unsafe fn finish<R: Real<Scalar = T>>(&self, y: i32, z: i32);
}

/// A vector of cells, split along x.
#[repr(C)]
struct Split<R> {
    down: Words<R>,
    rest: Words<R>,
    /// By the parity of the turn, since the next vector is yet to merge it.
    up: [Words<R>; 2],
}

/// What a vector of cells keeps of the last two rows of its plane.
#[repr(C)]
struct Trail<R> {
    /// By the parity of y.
    up: [Words<R>; 2],
    rest: Words<R>,
}

#[derive(Clone, Copy)]
struct Turn<T> {
    y: i32,
    z: i32,
    /// The strip's first y.
    strip: i32,
    row: MomentRow<T>,
    /// The stretches that it is needed in.
    mask: u64,
}

/// One thread's step of a [`Patch`].
#[derive(Clone, Copy)]
pub struct Sweep<L, T> {
    /// The whole block's arguments.
    pub step: MomentStep<T>,
    /// Those next to the patch count too.
    pub strip_rows: usize,
    /// [`Self::scratch_length`] values, aligned for any vector.
    pub scratch: *mut T,
    /// Picks the velocity set.
    pub lattice: PhantomData<L>,
}

impl<L: Lattice, T: Scalar> Sweep<L, T> {
    /// The values that a cell of a strip's row keeps from plane to plane.
    pub const WAKE: usize = if L::DIMENSIONS == 3 { size_of::<Wake<T>>() / size_of::<T>() } else { 0 };
    /// The planes on each side of the patch that have turns.
    const REACH: i32 = L::DIMENSIONS as i32 - 2;

    /// For a patch of this size.
    pub fn scratch_length([length, rows, planes]: [usize; 3], strip_rows: usize) -> usize {
        let trails = if strip_rows < rows + 2 { planes + 2 } else { 1 };
        let each = (size_of::<Split<T>>() + trails * size_of::<Trail<T>>()) / size_of::<T>();
        (length.next_multiple_of(MOST_LANES) + 2 * MARGIN * MOST_LANES) * (each + strip_rows * Self::WAKE)
    }

    /// # Safety
    /// The patch's rows and the scratch must be in use by nothing else.
    #[inline(always)]
    pub unsafe fn run<R: Real<Scalar = T>>(self, patch: &impl Patch<T>) {
        let (step, [ys, zs]) = (&self.step, patch.rows());
        let (planes, length) = (zs.len() + 2 * Self::REACH as usize, step.size[0] as usize);
        let (vectors, ghosts) =
            (length.div_ceil(R::LANES) + 2 * MARGIN, step.beyond[0].map(|beyond| beyond == Beyond::Ghosts));
        // The next strip goes on from each plane's trail.
        let trail_stride = if self.strip_rows < ys.len() + 2 { vectors } else { 0 };
        // SAFETY: the caller's promise; the scratch has room for all this, and a row for its ghosts' vectors.
        unsafe {
            let splits = self.scratch.cast::<Split<R>>();
            let wakes = splits.add(vectors).cast::<Wake<R>>();
            let trails = wakes.add(self.strip_rows * vectors * Self::REACH as usize).cast::<Trail<R>>();
            let (splits, wakes, trails) = (splits.add(MARGIN), wakes.wrapping_add(MARGIN), trails.add(MARGIN));

            let mut splitting = self.turn(patch, ys.start - 1, zs.start - Self::REACH, ys.start - 1);
            let (mut merging, mut batch) = (splitting, [Moments::equilibrium(R::of(0.), [R::of(0.); 3]); BATCH]);
            for round in 0..(ys.len() + 2) * planes + 1 {
                let (fetching, Turn { y, z, strip, .. }) = (self.after(patch, &splitting), merging);
                let done = (y > ys.start && z - Self::REACH >= zs.start).then_some([y - 1, z - Self::REACH]);
                let merge = Merge {
                    trails: trails.add((z + Self::REACH - zs.start) as usize * trail_stride),
                    wakes: wakes.wrapping_add((y - strip) as usize * vectors),
                    parities: [round & 1, y as usize & 1, z as usize & 1],
                    done: done.map(|[y, z]| (step.to.row(y, z), step.dither.key([0, y, z]))),
                };
                // Each of a strip's first rows fetches a part of the next plane's trail.
                let coming = merge
                    .trails
                    .wrapping_add(trail_stride)
                    .wrapping_byte_add(3 * size_of::<R>() * (y - strip).min(9) as usize);
                let source = [step.source::<1>(splitting.y), step.source::<2>(splitting.z)];
                for run in step.occupancy.runs(merging.mask | splitting.mask, length) {
                    let start = if run.start == 0 && ghosts[0] { -1 } else { (run.start / R::LANES) as isize };
                    let end = (run.end + usize::from(run.end == length && ghosts[1])).div_ceil(R::LANES) as isize;
                    for first in (start..end).step_by(BATCH) {
                        let batch = &mut batch[..BATCH.min((end - first) as usize)];
                        for (moments, vector) in batch.iter_mut().zip(first..) {
                            fetching.row.prefetch::<L>(vector * R::LANES as isize, false);
                            moments.assign::<L>(&self.collide::<R>(splitting.row, vector * R::LANES as isize, source));
                        }
                        for (moments, vector) in batch.iter().zip(first..) {
                            fetching.row.prefetch::<L>(vector * R::LANES as isize, true);
                            let coming = coming.wrapping_offset(vector).cast::<R>();
                            up_to!(N < 3 * Self::REACH as usize, { prefetch_line::<false, R>(coming.wrapping_add(N)) });
                            merge.vector::<L>(splits.offset(vector), vector);
                            self.split(moments, &mut *splits.offset(vector), (round + 1) & 1);
                        }
                    }
                }
                self.close_row(splits, (round + 1) & 1);
                if let Some([y, z]) = done {
                    patch.finish::<R>(y, z);
                }
                (merging, splitting) = (splitting, fetching);
            }
        }
    }

    #[inline(always)]
    unsafe fn turn(&self, patch: &impl Patch<T>, y: i32, z: i32, strip: i32) -> Turn<T> {
        let (MomentStep { occupancy, size, .. }, mut mask) = (&self.step, u64::MAX);
        if !occupancy.masks.is_null() {
            mask = 0;
            for z in (z - 1).max(0)..size[2].min(z + 2) {
                for y in (y - 1).max(0)..size[1].min(y + 2) {
                    // SAFETY: the row is the block's.
                    mask |= unsafe { occupancy.mask(y as usize + size[1] as usize * z as usize) };
                }
            }
        }
        Turn { y, z, strip, row: patch.old(y, z), mask }
    }

    /// The last turn follows itself.
    #[inline(always)]
    unsafe fn after(&self, patch: &impl Patch<T>, &Turn { y, z, strip, .. }: &Turn<T>) -> Turn<T> {
        let [ys, zs] = patch.rows();
        let [y, z, strip] = match () {
            _ if y < ys.end && y + 1 - strip < self.strip_rows as i32 => [y + 1, z, strip],
            _ if z + 1 < zs.end + Self::REACH => [strip, z + 1, strip],
            _ if y < ys.end => [y + 1, zs.start - Self::REACH, y + 1],
            _ => [y, z, strip],
        };
        // SAFETY: as for `run`.
        unsafe { self.turn(patch, y, z, strip) }
    }

    #[inline(always)]
    unsafe fn collide<R: Real<Scalar = T>>(
        &self,
        row: MomentRow<T>,
        x: isize,
        [(y, y_sign), (z, z_sign)]: [(i32, T); 2],
    ) -> Moments<R> {
        let MomentStep { physics, locals, .. } = &self.step;
        // SAFETY: as for `run`.
        let moments = unsafe {
            collided::<L, R>(&row.moments::<L, R>(&row.read::<L, R>(x, 0)), [x as i32, y, z], physics, locals)
        };
        if y_sign + z_sign == T::of(2.) { moments } else { reflected(&moments, [T::of(1.), y_sign, z_sign]) }
    }

    #[inline(always)]
    fn split<R: Real<Scalar = T>>(&self, collided: &Moments<R>, splits: &mut Split<R>, parity: usize) {
        let series = leaving::<L, R>(collided, self.step.from.first.scale());
        up_to!(LINE < held::<L>(0), {
            let [down, rest, up] = scatter_line::<L, R, 0, LINE>(&series);
            splits.rest[LINE] = rest;
            if const { LINE < moving::<L>(0) } {
                (splits.down[LINE], splits.up[parity][LINE]) = (down, up);
            }
        });
    }

    /// Puts what comes in through the faces along x just beyond the ends of a split row.
    #[inline(always)]
    unsafe fn close_row<R: Real<Scalar = T>>(&self, splits: *mut Split<R>, parity: usize) {
        let length = self.step.size[0] as usize;
        // SAFETY: as for `run`.
        unsafe {
            let lane = |words: *mut Words<R>, x: usize| words.cast::<T>().add(x % R::LANES);
            let leaving_down = lane(&raw mut (*splits).down, 0);
            let leaving_up = lane(&raw mut (*splits.add((length - 1) / R::LANES)).up[parity], length - 1);
            let entering = [
                (&raw mut (*splits.sub(1)).up[parity], R::LANES - 1),
                (&raw mut (*splits.add(length / R::LANES)).down, length),
            ];
            unroll!(SIDE in [0, 1] {
                let (to, [wrapped, mirrored]) =
                    (lane(entering[SIDE].0, entering[SIDE].1), [[leaving_up, leaving_down], [leaving_down, leaving_up]][SIDE]);
                match self.step.beyond[0][SIDE] {
                    Beyond::Ghosts => {}
                    Beyond::Nothing => {
                        up_to!(LINE < moving::<L>(0), { *to.add(LINE * R::LANES) = T::of(0.) });
                    }
                    beyond => {
                        let from = if beyond == Beyond::Wrap { wrapped } else { mirrored };
                        up_to!(LINE < moving::<L>(0), { *to.add(LINE * R::LANES) = *from.add(LINE * R::LANES) });
                    }
                }
            });
        }
    }
}

/// The places that one row's merging uses.
struct Merge<R: Real> {
    trails: *mut Trail<R>,
    /// Those of the row before.
    wakes: *mut Wake<R>,
    /// Of the turn, of y and of z.
    parities: [usize; 3],
    /// The row that this one completes, and its key for rounding.
    done: Option<(MomentRow<R::Scalar>, u32)>,
}

impl<R: Real> Merge<R> {
    /// Streams a vector of a split row along all axes, as far as the rows so far allow.
    #[inline(always)]
    unsafe fn vector<L: Lattice>(&self, here: *mut Split<R>, vector: isize) {
        let [turn, along_y, along_z] = self.parities;
        // SAFETY: as for `Sweep::run`.
        unsafe {
            let (below, here, above, trail) = (&*here.sub(1), &*here, &*here.add(1), &mut *self.trails.offset(vector));
            let [mut across, mut raw] = [[[[R::of(0.); 3]; 3]; 3]; 2];
            // One order along z at a time fits in the registers.
            thrice!(ORDER {
                up_to!(LINE < held::<L>(0), { if const { order_along_z(LINE) == ORDER } {
                    let up = here.up[turn][LINE].lower_neighbours(below.up[turn][LINE]);
                    let down = here.down[LINE].upper_neighbours(above.down[LINE]);
                    gather_line::<L, R, 0, LINE>([down, here.rest[LINE], up], &mut across);
                } });
                up_to!(LINE < held::<L>(1), { if const { order_along_z(LINE) == ORDER } {
                    let [down, rest, mut up] = scatter_line::<L, R, 1, LINE>(&across);
                    if const { LINE < moving::<L>(1) } {
                        up = replace(&mut trail.up[along_y][LINE], up);
                    }
                    gather_line::<L, R, 1, LINE>([down, replace(&mut trail.rest[LINE], rest), up], &mut raw);
                } });
            });
            if const { L::DIMENSIONS == 3 } {
                raw = (*self.wakes.offset(vector)).advance::<L>(&raw, along_z);
            }
            if let Some((row, key)) = self.done {
                let x = vector * R::LANES as isize;
                row.store_scaled::<L, R>(x, 0, &raw, key.wrapping_add(x as u32));
            }
        }
    }
}
