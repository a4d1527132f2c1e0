//! A CPU's walk. It takes a strip of rows through its planes in place, a vector at a time. Each row is read once,
//! and completes the row that lies one before it along both y and z.

use super::grid::Words;
use super::stream::{Parts, Wake, gather, held, leaving, moving, scatter};
use super::{Beyond, MomentRow, MomentStep, collided, reflected};
use crate::flow::Lattice;
use crate::flow::collide::BATCH;
use crate::{MOST_LANES, Real, Scalar};
use core::marker::PhantomData;
use core::mem::{MaybeUninit, replace};
use core::ops::Range;

/// The rows to step, and where to find the old values of those around them.
pub trait Strip<T> {
    /// Along y and z.
    fn rows(&self) -> [Range<i32>; 2];

    /// The values before the step of a row of the strip or next to it. With `reading`, it is this row's turn.
    ///
    /// # Safety
    /// Rows take their turns in order, and each is asked for no later than its turn.
    unsafe fn old(&self, y: i32, z: i32, reading: bool) -> MomentRow<T>;

    /// Called when a row has been written, and is still in the cache.
    ///
    /// # Safety
    /// Only the sweep may call it.
    unsafe fn finish(&self, y: i32, z: i32);
}

/// What a vector of cells keeps of the last two rows.
#[repr(C)]
struct Trail<R> {
    /// By the parity of y.
    up: [Words<R>; 2],
    rest: Words<R>,
}

#[derive(Clone, Copy)]
pub struct Sweep<L, T> {
    pub step: MomentStep<T>,
    /// [`Self::scratch_length`] values, aligned for any vector.
    pub scratch: *mut T,
    pub lattice: PhantomData<L>,
}

impl<L: Lattice, T: Scalar> Sweep<L, T> {
    /// The values that a cell of a strip's row keeps from plane to plane.
    pub const WAKE: usize = if L::DIMENSIONS == 3 { size_of::<Wake<T>>() / size_of::<T>() } else { 0 };

    /// For strips of `rows` rows of `length` cells.
    pub fn scratch_length(length: usize, rows: usize) -> usize {
        (length.next_multiple_of(MOST_LANES) + 2 * MOST_LANES)
            * (2 * size_of::<Parts<T>>() / size_of::<T>() + rows * Self::WAKE)
    }

    /// # Safety
    /// The strip's rows and the scratch must be in use by nothing else.
    #[inline(always)]
    pub unsafe fn run<R: Real<Scalar = T>>(&self, strip: &impl Strip<T>) {
        let (step, [ys, zs]) = (&self.step, strip.rows());
        let (reach, vectors) = (L::DIMENSIONS as i32 - 2, (step.size[0] as usize).div_ceil(R::LANES));
        // SAFETY: the caller's promise; `scratch_length` has room for these, with a vector more at each end of `parts`.
        unsafe {
            let parts = self.scratch.cast::<Parts<R>>().add(1);
            let trails = parts.add(vectors + 1).cast::<Trail<R>>();
            let wakes = trails.add(vectors).cast::<Wake<R>>();
            for z in zs.start - reach..zs.end + reach {
                for y in ys.start - 1..ys.end + 1 {
                    let (row, mask) = (strip.old(y, z, true), self.needed(y, z));
                    let done = (y > ys.start && z - reach >= zs.start).then_some([y - 1, z - reach]);
                    if mask != 0 {
                        self.split_row(row, [y, z], mask, parts);
                        let next =
                            if y < ys.end { [y + 1, z] } else { [ys.start - 1, (z + 1).min(zs.end + reach - 1)] };
                        let wakes =
                            (y > ys.start).then(|| wakes.add((y - ys.start - 1) as usize * vectors * reach as usize));
                        let merge = Merge {
                            parts,
                            trails,
                            parity: y as usize & 1,
                            wakes,
                            done,
                            next: strip.old(next[0], next[1], false),
                        };
                        for run in step.occupancy.runs(mask, step.size[0] as usize) {
                            self.merge_run(&merge, run);
                        }
                    }
                    if let Some([y, z]) = done {
                        strip.finish(y, z);
                    }
                }
            }
        }
    }

    /// The stretches in use by the rows that are still to be completed when this one has its turn.
    #[inline(always)]
    unsafe fn needed(&self, y: i32, z: i32) -> u64 {
        let (MomentStep { occupancy, size, .. }, mut mask) = (&self.step, 0);
        if occupancy.masks.is_null() {
            return u64::MAX;
        }
        for z in (z - 1).max(0)..size[2].min(z + 2) {
            for y in (y - 1).max(0)..size[1].min(y + 2) {
                // SAFETY: the row is the block's.
                mask |= unsafe { occupancy.mask(y as usize + size[1] as usize * z as usize) };
            }
        }
        mask
    }

    /// Collides a row, and splits it along x.
    #[inline(always)]
    unsafe fn split_row<R: Real<Scalar = T>>(
        &self,
        row: MomentRow<T>,
        [y, z]: [i32; 2],
        mask: u64,
        parts: *mut Parts<R>,
    ) {
        let (step, lanes, length) = (&self.step, R::LANES as isize, self.step.size[0] as isize);
        let ((y, y_sign), (z, z_sign)) = (step.source::<1>(y), step.source::<2>(z));
        let ghosts = step.beyond[0].map(|beyond| beyond == Beyond::Ghosts);
        // SAFETY: as for `run`; a row with ghosts has room for a vector at each end.
        unsafe {
            for run in step.occupancy.runs(mask, length as usize) {
                let start = if run.start == 0 && ghosts[0] { -1 } else { run.start as isize / lanes };
                let end = (run.end + usize::from(run.end == length as usize && ghosts[1])).div_ceil(R::LANES) as isize;
                for first in (start..end).step_by(BATCH) {
                    let mut batch = [const { MaybeUninit::uninit() }; BATCH];
                    let batch = &mut batch[..BATCH.min((end - first) as usize)];
                    for (moments, x) in batch.iter_mut().zip((first..).map(|vector| vector * lanes)) {
                        let rate = step.physics.rate_at(&step.rates, [x as i32, y, z]);
                        moments.write(collided::<L, R>(
                            &row.moments::<L, R>(&row.read::<L, R>(x, 0)),
                            rate,
                            &step.physics,
                        ));
                    }
                    if [y_sign, z_sign] != [T::of(1.); 2] {
                        for moments in &mut *batch {
                            moments.write(reflected(moments.assume_init_ref(), [T::of(1.), y_sign, z_sign]));
                        }
                    }
                    for (moments, vector) in batch.iter().zip(first..) {
                        let (split, to) = (
                            scatter::<L, R, 0>(&leaving::<L, R>(moments.assume_init_ref(), row.scale())),
                            &mut *parts.offset(vector),
                        );
                        up_to!(LINE < held::<L>(0), { to.rest[LINE] = split.rest[LINE] });
                        up_to!(LINE < moving::<L>(0), {
                            (to.down[LINE], to.up[LINE]) = (split.down[LINE], split.up[LINE])
                        });
                    }
                }
            }
            self.close_row(parts);
        }
    }

    /// Puts what comes in through the faces along x just beyond the ends of a row.
    #[inline(always)]
    unsafe fn close_row<R: Real<Scalar = T>>(&self, parts: *mut Parts<R>) {
        let length = self.step.size[0] as usize;
        // SAFETY: as for `run`.
        unsafe {
            let lane = |vector: *mut R, x: usize| vector.cast::<T>().add(x % R::LANES);
            let (first, last, beyond) = (parts, parts.add((length - 1) / R::LANES), parts.add(length / R::LANES));
            let entering = |side: usize, wrapped: (*mut Words<R>, usize), mirrored: (*mut Words<R>, usize)| match self
                .step
                .beyond[0][side]
            {
                Beyond::Ghosts => None,
                Beyond::Wrap => Some(Some(wrapped)),
                Beyond::Mirror => Some(Some(mirrored)),
                Beyond::Nothing => Some(None),
            };
            let value = |source: Option<(*mut Words<R>, usize)>, line: usize| {
                source.map_or(T::of(0.), |(words, x)| *lane(words.cast::<R>().add(line), x))
            };
            let (leaving_up, leaving_down) = ((&raw mut (*last).up, length - 1), (&raw mut (*first).down, 0));
            if let Some(source) = entering(0, leaving_up, leaving_down) {
                up_to!(LINE < moving::<L>(0), { (*parts.sub(1)).up[LINE] = R::splat(value(source, LINE)) });
            }
            if let Some(source) = entering(1, leaving_down, leaving_up) {
                up_to!(LINE < moving::<L>(0), {
                    let to = &raw mut (*beyond).down[LINE];
                    // A whole vector can be read back at once, where a lane would stall the load.
                    if length.is_multiple_of(R::LANES) {
                        *to = R::splat(value(source, LINE))
                    } else {
                        *lane(to, length) = value(source, LINE)
                    }
                });
            }
        }
    }

    /// Streams some cells of a split row along all axes, as far as the rows so far allow.
    #[inline(always)]
    unsafe fn merge_run<R: Real<Scalar = T>>(&self, merge: &Merge<R>, run: Range<usize>) {
        let step = &self.step;
        // SAFETY: as for `run`.
        unsafe {
            let done = merge.done.map(|[y, z]| (step.to.row(y, z), step.dither.key([0, y, z])));
            for vector in run.start / R::LANES..run.end.div_ceil(R::LANES) {
                let (x, here) = ((vector * R::LANES) as isize, merge.parts.add(vector));
                merge.next.prefetch::<L>(x);
                let mut arriving = *here;
                up_to!(LINE < moving::<L>(0), {
                    arriving.up[LINE] = arriving.up[LINE].lower_neighbours((*here.sub(1)).up[LINE]);
                    arriving.down[LINE] = arriving.down[LINE].upper_neighbours((*here.add(1)).down[LINE]);
                });

                let mut arriving = scatter::<L, R, 1>(&gather::<L, R, 0>(&arriving));
                let trail = &mut *merge.trails.add(vector);
                up_to!(LINE < held::<L>(1), {
                    arriving.rest[LINE] = replace(&mut trail.rest[LINE], arriving.rest[LINE])
                });
                up_to!(LINE < moving::<L>(1), {
                    arriving.up[LINE] = replace(&mut trail.up[merge.parity][LINE], arriving.up[LINE])
                });
                let Some(wakes) = merge.wakes else { continue };

                let mut raw = gather::<L, R, 1>(&arriving);
                if const { L::DIMENSIONS == 3 } {
                    raw = (*wakes.add(vector)).advance::<L>(&raw);
                }
                if let Some((row, key)) = done {
                    row.store_scaled::<L, R>(x, 0, &raw, key.wrapping_add(x as u32));
                }
            }
        }
    }
}

/// The places that one row's merging uses.
struct Merge<R: Real> {
    parts: *mut Parts<R>,
    trails: *mut Trail<R>,
    parity: usize,
    /// Those of the row before, if that is one of the strip's.
    wakes: Option<*mut Wake<R>>,
    /// The row that this one completes.
    done: Option<[i32; 2]>,
    next: MomentRow<R::Scalar>,
}
