//! A GPU's walk. A block takes a tile of rows through some planes: a warp's lanes lie along x and trade by
//! shuffles, its warps lie along y and trade through shared memory, and z is carried in registers. The outermost
//! cells of a tile only feed the others.

use super::MomentStep;
use super::stream::moving;
use crate::flow::Lattice;
use crate::{BlockKernel, Scalar, WARP};
use core::marker::PhantomData;

/// Blocks are numbered by tile along x and then y, and in their second index by march.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Marches {
    /// The first plane, and the end of the last.
    pub planes: [i32; 2],
    /// In one march.
    pub length: i32,
    /// Along x.
    pub tiles: u32,
}

impl Marches {
    /// The cells that a tile stores along x.
    pub const WIDTH: usize = WARP - 2;
}

/// The cumulant at one rate, with no face but ghosts and wraps, and no `Occupancy`.
pub const PERIODIC: u8 = 0;
/// The cumulant at one rate.
pub const BOUNDED: u8 = 1;
/// Any case: with eddies, regularisation, and rates or forces that differ from cell to cell.
pub const GENERAL: u8 = 2;

/// Steps some planes into a place that none of its blocks reads. Every `KIND` that fits a case takes the same
/// step, and the lowest does so in the fewest instructions.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct March<L, T, const HALF: bool, const KIND: u8> {
    /// The block, before and after.
    pub step: MomentStep<T>,
    /// How the launch's blocks share the planes.
    pub marches: Marches,
    /// Picks the velocity set.
    pub lattice: PhantomData<L>,
}

impl<L: Lattice, T: Scalar, const HALF: bool, const KIND: u8> BlockKernel for March<L, T, HALF, KIND> {
    const NAME: &[&str] =
        &["march", L::NAME, ["periodic", "bounded", "general"][KIND as usize], if HALF { "f16" } else { T::NAME }];
}

impl<L: Lattice, T: Scalar, const HALF: bool, const KIND: u8> March<L, T, HALF, KIND> {
    /// With more, a thread would have too few registers. A warp has two rows, which halves what warps trade.
    pub const MOST_WARPS: usize = if size_of::<T>() == 8 {
        8
    } else if KIND == GENERAL {
        12
    } else {
        16
    };
    const MAILBOX: usize = WARP * moving::<L>(1);

    /// A warp has a mailbox for each neighbour, twice over so that a plane needs only one barrier. The outermost
    /// warps read two spare ones each.
    pub const fn shared_bytes(warps: usize) -> usize {
        4 * (warps + 1) * Self::MAILBOX * size_of::<T>()
    }
}

#[cfg(target_arch = "nvptx64")]
mod block {
    use super::super::grid::Words;
    use super::super::stream::{Parts, Wake, gather, leaving, moving, scatter};
    use super::super::{MomentRow, collided, reflected};
    use super::*;
    use crate::gpu::{memory, thread};

    impl<L: Lattice, T: Scalar, const HALF: bool, const KIND: u8> March<L, T, HALF, KIND> {
        /// # Safety
        /// As for `Kernel::run`. A block is whole warps along y, and has the shared memory for them.
        #[inline(always)]
        pub unsafe fn run(mut self) {
            (self.step.from.first.half, self.step.to.first.half) = (HALF, HALF);
            if KIND < GENERAL {
                (self.step.physics.smagorinsky, self.step.physics.regularised) = (T::of(0.), false);
                self.step.locals = crate::flow::Locals::NONE;
            }
            if KIND < BOUNDED {
                self.step.occupancy.masks = core::ptr::null();
            }
            let (step, Marches { planes, length, tiles }) = (&self.step, self.marches);
            let (lane, warp, warps) =
                (thread::thread_idx_x() as i32, thread::thread_idx_y() as i32, thread::block_dim_y() as i32);
            let tile_y = thread::block_idx_x() / tiles.max(1);
            let corner = [
                (thread::block_idx_x() - tile_y * tiles) as i32 * Marches::WIDTH as i32,
                tile_y as i32 * (2 * warps - 2),
            ];
            let (x, y) = (corner[0] + lane - 1, corner[1] + 2 * warp - 1);
            let first = planes[0] + thread::block_idx_y() as i32 * length;
            // SAFETY: the caller's promise.
            let [first, end] = unsafe { self.occupied(corner, 2 * warps - 2, [first, planes[1].min(first + length)]) };
            if y > step.size[1] || first >= end {
                return;
            }

            let inside = (1..=Marches::WIDTH as i32).contains(&lane) && x < step.size[0];
            let stores = [inside && warp > 0 && y < step.size[1], inside && warp < warps - 1 && y + 1 < step.size[1]];
            let (along_x, along_y) = (step.source::<0>(x), [step.source::<1>(y), step.source::<1>(y + 1)]);
            let own = memory::shared::<T>().wrapping_add((2 + 4 * warp as usize) * Self::MAILBOX);
            let (own, lane, lines) =
                (MomentRow { start: own, pitch: WARP as isize, half: false }, lane as isize, const { moving::<L>(1) });
            // Each warp's mailboxes for going down come before those for going up.
            let mailbox = |number: isize| own.shifted(2 * number * Self::MAILBOX as isize);

            // Two dimensions have no planes around.
            let (reach, stride) = (L::DIMENSIONS as i32 - 2, step.from.strides[1] * size_of::<T>() as isize);
            let (mut z, mut turn, mut wakes) = (first - reach, 0, [Wake::empty(); 2]);
            let (mut along_z, last) = (step.source::<2>(z), step.source::<2>(end));
            let rows = [step.from.row(along_y[0].0, 0), step.from.row(along_y[1].0, 0)];
            let mut to = step.to.row(0, z - reach).start.addr().wrapping_sub(step.from.first.start.addr()) as isize;
            // SAFETY: the caller's promise; sources lie in the grid or its ghosts, and whole warps come this far.
            unsafe {
                let read = |row: usize, z: i32| rows[row].read::<L, T>(along_x.0 as isize, z as isize * stride);
                let seed = if HALF { *step.dither.seed } else { 0 };
                let mut words = [read(0, along_z.0), read(1, along_z.0)];
                loop {
                    let lower = self.across(&words[0], [along_x, along_y[0], along_z]);
                    mailbox(0).write_words::<T, true>(lines, lane, turn, &lower.down);
                    let upper = self.across(&words[1], [along_x, along_y[1], along_z]);
                    mailbox(1).write_words::<T, true>(lines, lane, turn, &upper.up);
                    if const { L::DIMENSIONS == 3 } {
                        along_z = if z + 1 < end { (z + 1, T::of(1.)) } else { last };
                        words = [read(0, along_z.0), read(1, along_z.0)];
                    }
                    thread::sync_threads();

                    unroll!(ROW in [0, 1] {
                        let mail = mailbox([-1, 2][ROW]).read_words::<T, true>(lines, lane, turn);
                        let mut raw = gather::<L, T, 1>(&match ROW {
                            0 => Parts { up: mail, down: upper.down, ..lower },
                            _ => Parts { down: mail, up: lower.up, ..upper },
                        });
                        if const { L::DIMENSIONS == 3 } {
                            raw = wakes[ROW].shift::<L>(&raw);
                        }
                        // A cell that is stored is its own source.
                        if stores[ROW] & (z - reach >= first) {
                            let key = step.dither.key_with(seed, [along_x.0, along_y[ROW].0, z - reach]);
                            rows[ROW].store_scaled::<L, T>(along_x.0 as isize, memory::opaque(to), &raw, key);
                        }
                    });
                    if L::DIMENSIONS == 2 || z == end {
                        return;
                    }
                    (z, turn, to) = (z + 1, (Self::MAILBOX * size_of::<T>()) as isize - turn, to + stride);
                }
            }
        }

        /// Collides a cell, streams it along x, and splits it along y.
        #[inline(always)]
        unsafe fn across(&self, words: &Words<T>, source: [(i32, T); 3]) -> Parts<T> {
            let step = &self.step;
            // SAFETY: as for `run`.
            unsafe {
                let (arrived, cell) = (step.from.first.moments::<L, T>(words), triple!(A => source[A].0));
                let mut moments = collided::<L, T>(&arrived, cell, &step.physics, &step.locals);
                if KIND > PERIODIC && (source[0].1 + source[1].1 + source[2].1) != T::of(3.) {
                    moments = reflected(&moments, triple!(A => source[A].1));
                }
                let mut parts = scatter::<L, T, 0>(&leaving::<L, T>(&moments, step.from.first.scale()));
                up_to!(LINE < moving::<L>(0), {
                    parts.up[LINE] = thread::warp_shuffle::<T, false>(parts.up[LINE]);
                    parts.down[LINE] = thread::warp_shuffle::<T, true>(parts.down[LINE]);
                });
                scatter::<L, T, 1>(&gather::<L, T, 0>(&parts))
            }
        }

        /// Trims a march to the planes in which its tile is occupied. Each lane looks at one of the tile's rows.
        #[inline(always)]
        unsafe fn occupied(&self, [x, y]: [i32; 2], rows: i32, [mut first, mut end]: [i32; 2]) -> [i32; 2] {
            let MomentStep { occupancy, size, .. } = self.step;
            if !occupancy.masks.is_null() {
                let row = (y + (rows - 1).min(thread::thread_idx_x() as i32)).min(size[1] - 1) as usize;
                let wanted = occupancy.covering(x as usize..(size[0] as usize).min(x as usize + Marches::WIDTH));
                // SAFETY: as for `run`; the whole warp takes the same turns.
                let is_empty = |z: i32| unsafe {
                    !thread::warp_any(occupancy.mask(row + size[1] as usize * z as usize) & wanted != 0)
                };
                while first < end && is_empty(first) {
                    first += 1;
                }
                while first < end && is_empty(end - 1) {
                    end -= 1;
                }
            }
            [first, end]
        }
    }
}
