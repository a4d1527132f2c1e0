//! A CPU's step. Each thread has a patch of rows, which it sweeps in place in strips that fit its cache.
//!
//! The rows around a patch change meanwhile, so the thread first copies them to a *frame*. As a strip is swept, its
//! last row takes the place of the frame's lower side, for the next strip.

use super::super::conditions::Conditions;
use super::super::list::Here;
use super::Moments;
use super::patches::{Patch, patches};
use anyhow::Result;
use rheon_kernels::flow::{Lattice, MomentRow, MomentStep, Strip, Sweep};
use rheon_kernels::{MOST_LANES, Real};
use rheon_runtime::device::simd::{self, Float, Task};
use rheon_runtime::device::{Buffer, Cpu, Member};
use rheon_runtime::step::{Exchange, Way};
use std::marker::PhantomData;
use std::ops::Range;
use tracing::debug_span;

/// What a strip keeps of one plane while it takes the next.
const STRIP_BYTES: usize = 640 << 10;
const NARROWEST_STRIP: usize = 16;
/// Fewer cells than this are not worth another thread.
const CELLS_PER_THREAD: usize = 2048;
/// In the cost of stepping one cell of the grid.
const ROW_COST: usize = 16;
const SKIN_COSTS: [usize; 2] = [4, 40];
/// The skin's cells that are emitted together, and so are in the cache for the boundaries.
const SKIN_CHUNK: usize = 16 * MOST_LANES;

pub struct Sweeping<'a, T> {
    cpu: &'a Cpu,
    exchange: Exchange<'a, T>,
    shares: Vec<Share<T>>,
}

/// One thread's.
struct Share<T> {
    rows: [Range<i32>; 2],
    strip_rows: usize,
    /// The rows below and above along y, for each plane; then the planes below and above.
    frame: Buffer<T>,
    scratch: Buffer<T>,
}

impl<'a, T: Float> Sweeping<'a, T> {
    pub fn new<L: Lattice>(cpu: &'a Cpu, moments: &Moments<'a, L, T>, conditions: &Conditions<T>) -> Result<Self> {
        let (layout, device) = (moments.arrangement.layout, moments.place.device);
        let cost = |row: usize| {
            let skins = moments
                .skin
                .layers
                .iter()
                .zip(SKIN_COSTS)
                .map(|(layer, cost)| cost * layer.cells.groups(row..row + 1).len());
            ROW_COST + conditions.stretches.cells(row) + skins.sum::<usize>()
        };
        let row_bytes = (layout.row_stride + layout.array_stride * Sweep::<L, T>::WAKE) * size_of::<T>();
        let widest = if L::DIMENSIONS == 2 { usize::MAX } else { (STRIP_BYTES / row_bytes).max(NARROWEST_STRIP) };
        let share = |[ys, zs]: Patch| {
            let strip_rows = ys.len().div_ceil(ys.len().div_ceil(widest));
            let frame_rows = 2 * zs.len() + 2 * (L::DIMENSIONS - 2) * (ys.len() + 2);
            Ok(Share {
                rows: [ys, zs].map(|range| range.start as i32..range.end as i32),
                strip_rows,
                frame: Buffer::zeroed(device, frame_rows * layout.row_stride)?,
                scratch: Buffer::zeroed(device, Sweep::<L, T>::scratch_length(layout.size[0], strip_rows))?,
            })
        };
        let threads = cpu.threads().min(layout.size.iter().product::<usize>() / CELLS_PER_THREAD).max(1);
        let shares = patches(layout.size, threads, cost).into_iter().map(share).collect::<Result<_>>()?;
        Ok(Self { cpu, exchange: moments.exchange(0, |_, layer| layer)?, shares })
    }

    pub fn fill_ghosts(&self) -> Result<()> {
        self.exchange.at_once(Way::Fill)
    }

    pub fn advance<L: Lattice>(
        &self,
        moments: &Moments<L, T>,
        conditions: &Conditions<T>,
        mut steps: Range<u64>,
    ) -> Result<()> {
        let take = |steps: Range<u64>| {
            let _span = debug_span!("sweeps").entered();
            self.cpu.in_team(self.shares.len(), &|member| {
                for step in steps.clone() {
                    let (share, arguments) = (&self.shares[member.number], moments.arguments(conditions, step));
                    let work = Work { moments, conditions, share, step, arguments };
                    simd::run(Depart(&work, member));
                    work.fill_frame();
                    member.meet();
                    simd::run(&work);
                    member.meet();
                }
            });
        };
        if self.exchange.is_empty() {
            take(steps);
            return Ok(());
        }
        self.cpu.install(|| {
            steps.try_for_each(|step| {
                take(step..step + 1);
                self.fill_ghosts()?;
                let runner = (conditions.device, rheon_runtime::device::Queue::Main);
                // SAFETY: the grid and the conditions are this block's.
                unsafe { moments.skin.follow_ghosts(runner, conditions, moments.grid(step + 1)) }
            })
        })
    }
}

/// One thread's part of a step.
struct Work<'a, L, T> {
    moments: &'a Moments<'a, L, T>,
    conditions: &'a Conditions<'a, T>,
    share: &'a Share<T>,
    step: u64,
    arguments: MomentStep<T>,
}

impl<L: Lattice, T: Float> Work<'_, L, T> {
    /// The frame's row for one that lies outside the patch. Any y before the patch's end means the lower side.
    #[inline(always)]
    fn frame_row(&self, y: i32, z: i32) -> MomentRow<T> {
        let ([ys, zs], arrangement) = (&self.share.rows, &self.moments.arrangement);
        let number = match zs.contains(&z) {
            true => usize::from(y == ys.end) * zs.len() + (z - zs.start) as usize,
            false => 2 * zs.len() + usize::from(z == zs.end) * (ys.len() + 2) + (y + 1 - ys.start) as usize,
        };
        let start = self.share.frame.pointer().wrapping_add(number * arrangement.layout.row_stride + arrangement.lead);
        MomentRow { start, ..self.arguments.from.first }
    }

    /// # Safety
    /// Nothing may be writing the row.
    #[inline(always)]
    unsafe fn keep(&self, row: MomentRow<T>, y: i32, z: i32) {
        let (lead, length) = (self.moments.arrangement.lead, self.moments.arrangement.layout.row_stride);
        // SAFETY: the caller's promise; the frame is this thread's.
        unsafe { std::ptr::copy_nonoverlapping(row.start.sub(lead), self.frame_row(y, z).start.sub(lead), length) }
    }

    fn fill_frame(&self) {
        let ([ys, zs], arguments) = (&self.share.rows, &self.arguments);
        let sides = [ys.start - 1, ys.end].into_iter().flat_map(|y| zs.clone().map(move |z| (y, z)));
        let ends = [zs.start - 1, zs.end].into_iter().filter(|_| L::DIMENSIONS == 3);
        for (y, z) in sides.chain(ends.flat_map(|z| (ys.start - 1..=ys.end).map(move |y| (y, z)))) {
            // SAFETY: no thread sweeps until all have met.
            unsafe { self.keep(arguments.from.row(arguments.source::<1>(y).0, arguments.source::<2>(z).0), y, z) }
        }
    }
}

/// A member's share of what the skin does before the grid's step.
struct Depart<'a, L, T>(&'a Work<'a, L, T>, &'a Member<'a>);

impl<L: Lattice, T: Float> Task<T> for Depart<'_, L, T> {
    type Output = ();

    #[inline(always)]
    fn run<R: Real<Scalar = T>>(self) {
        let Self(&Work { moments: Moments { skin, .. }, conditions, step, .. }, member) = self;
        for (layer, has_slots) in skin.layers.iter().zip([false, true]) {
            let (emit, vectors) = (layer.emit(conditions, step), member.share(layer.count.div_ceil(MOST_LANES)));
            for first in (vectors.start * MOST_LANES..vectors.end * MOST_LANES).step_by(SKIN_CHUNK) {
                let cells = first..(first + SKIN_CHUNK).min(vectors.end * MOST_LANES);
                // SAFETY: these cells and their slots are this member's, and the layer is padded to whole vectors.
                unsafe {
                    for first in cells.clone().step_by(R::LANES) {
                        emit.run_lanes::<R>(first);
                    }
                    if has_slots {
                        let walls = conditions.walls.cells.within(cells.clone(), |cell| cell.site.index());
                        let outlets = conditions.outlets.cells.within(cells, |cell| cell.site.index());
                        let _ = conditions.depart::<L>(Here, skin.departures(), [walls, outlets]);
                    }
                }
            }
        }
    }
}

impl<L: Lattice, T: Float> Task<T> for &Work<'_, L, T> {
    type Output = ();

    #[inline(always)]
    fn run<R: Real<Scalar = T>>(self) {
        let Share { rows: [ys, _], strip_rows, scratch, .. } = self.share;
        let sweep = Sweep::<L, T> { step: self.arguments, scratch: scratch.pointer(), lattice: PhantomData };
        for first in ys.clone().step_by(*strip_rows) {
            let ys = first..ys.end.min(first + *strip_rows as i32);
            // SAFETY: the patch and the scratch are this thread's.
            unsafe { sweep.run::<R>(&PatchStrip { work: self, ys, has_skin: !self.moments.skin.is_empty() }) }
        }
    }
}

struct PatchStrip<'a, L, T> {
    work: &'a Work<'a, L, T>,
    ys: Range<i32>,
    has_skin: bool,
}

impl<L: Lattice, T: Float> Strip<T> for PatchStrip<'_, L, T> {
    #[inline(always)]
    fn rows(&self) -> [Range<i32>; 2] {
        [self.ys.clone(), self.work.share.rows[1].clone()]
    }

    #[inline(always)]
    unsafe fn old(&self, y: i32, z: i32, reading: bool) -> MomentRow<T> {
        let (work, [ys, zs]) = (self.work, &self.work.share.rows);
        if !zs.contains(&z) || !(self.ys.start..ys.end).contains(&y) {
            return work.frame_row(y, z);
        }
        let row = work.arguments.from.row(y, z);
        if reading && y + 1 == self.ys.end && self.ys.end < ys.end {
            // SAFETY: the row is this thread's.
            unsafe { work.keep(row, y, z) }
        }
        row
    }

    #[inline(always)]
    unsafe fn finish(&self, y: i32, z: i32) {
        let Work { moments, conditions, step, arguments, .. } = self.work;
        let row = y as usize + arguments.size[1] as usize * z as usize;
        if self.has_skin {
            // SAFETY: no other row's cells use the slots of what arrives at this one.
            let _ = unsafe { moments.skin.arrive(Here, conditions, (*step, arguments), row..row + 1) };
        }
    }
}
