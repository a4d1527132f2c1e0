//! A CPU's step. Each thread sweeps a patch of rows in place. The rows around it change meanwhile, so the thread
//! first copies them to a *frame*.

use super::super::conditions::Conditions;
use super::super::list::Here;
use super::patches::{counts, patches};
use super::{Arrangement, Stored};
use anyhow::Result;
use rheon_kernels::flow::{D2Q9, D3Q27, Lattice, MomentRow, MomentStep, Patch, Sweep};
use rheon_kernels::{MOST_LANES, Real};
use rheon_runtime::device::simd::{self, Float, Task};
use rheon_runtime::device::{Buffer, Cpu, Member, Queue};
use rheon_runtime::step::{Exchange, Way};
use std::marker::PhantomData;
use std::ops::Range;
use tracing::debug_span;

/// What a strip keeps of one plane while it takes the next.
const STRIP_BYTES: usize = 320 << 10;
const NARROWEST_STRIP: usize = 10;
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

fn useful(threads: usize, size: [usize; 3]) -> usize {
    threads.min(size.iter().product::<usize>() / CELLS_PER_THREAD).max(1)
}

/// The rows in a patch's strips, and the values in its frame and its scratch.
fn room<L: Lattice, T: Float>(
    &Arrangement { layout, words, .. }: &Arrangement,
    [rows, planes]: [usize; 2],
) -> (usize, [usize; 2]) {
    let row_bytes = layout.row_stride * (words + Sweep::<L, T>::WAKE) * size_of::<T>();
    let widest = if L::DIMENSIONS == 2 { usize::MAX } else { (STRIP_BYTES / row_bytes).max(NARROWEST_STRIP) };
    let strip_rows = (rows + 2).div_ceil((rows + 2).div_ceil(widest));
    let frame_rows = 2 * planes + 2 * (L::DIMENSIONS - 2) * (rows + 2);
    let scratch = Sweep::<L, T>::scratch_length([layout.size[0], rows, planes], strip_rows);
    (strip_rows, [frame_rows * words * layout.row_stride, scratch])
}

/// About how many values all of this machine's cores would need to sweep a block.
pub fn working_values(arrangement: &Arrangement, dimensions: usize) -> usize {
    let (size, cores) = (arrangement.layout.size, std::thread::available_parallelism().map_or(1, usize::from));
    let [along_y, along_z] = counts(size, useful(cores, size));
    let room = if dimensions == 2 { room::<D2Q9, f32> } else { room::<D3Q27, f32> };
    along_y
        * along_z
        * room(arrangement, [size[1].div_ceil(along_y), size[2].div_ceil(along_z)]).1.iter().sum::<usize>()
}

impl<'a, T: Float> Sweeping<'a, T> {
    pub fn new<L: Lattice>(cpu: &'a Cpu, moments: &Stored<'a, L, T>, conditions: &Conditions<T>) -> Result<Self> {
        let (size, device) = (moments.arrangement.layout.size, moments.place.device);
        let cost = |row: usize| {
            let skins = moments
                .skin
                .layers
                .iter()
                .zip(SKIN_COSTS)
                .map(|(layer, cost)| cost * layer.cells.groups(row..row + 1).len());
            ROW_COST + conditions.stretches.cells(row) + skins.sum::<usize>()
        };
        let share = |[ys, zs]: [Range<usize>; 2]| {
            let (strip_rows, [frame, scratch]) = room::<L, T>(&moments.arrangement, [ys.len(), zs.len()]);
            let (frame, scratch) = (Buffer::zeroed(device, frame)?, Buffer::zeroed(device, scratch)?);
            Ok(Share { rows: [ys, zs].map(|range| range.start as i32..range.end as i32), strip_rows, frame, scratch })
        };
        let shares = patches(size, useful(cpu.threads(), size), cost).into_iter().map(share).collect::<Result<_>>()?;
        Ok(Self { cpu, exchange: moments.exchange(0, |_, layer| layer)?, shares })
    }

    pub fn fill_ghosts(&self) -> Result<()> {
        self.exchange.at_once(Way::Fill)
    }

    pub fn advance<L: Lattice>(
        &self,
        moments: &Stored<L, T>,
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
        steps.try_for_each(|step| {
            take(step..step + 1);
            self.fill_ghosts()?;
            // SAFETY: the grid and the conditions are this block's.
            unsafe { moments.skin.follow_ghosts((conditions.device, Queue::Main), conditions, moments.grid(step + 1)) }
        })
    }
}

/// One thread's part of a step.
struct Work<'a, L, T> {
    moments: &'a Stored<'a, L, T>,
    conditions: &'a Conditions<'a, T>,
    share: &'a Share<T>,
    step: u64,
    arguments: MomentStep<T>,
}

impl<L: Lattice, T: Float> Work<'_, L, T> {
    #[inline(always)]
    fn number(&self, y: i32, z: i32) -> usize {
        y as usize + self.arguments.size[1] as usize * z as usize
    }

    /// The frame's row for one that lies outside the patch.
    #[inline(always)]
    fn frame_row(&self, y: i32, z: i32) -> MomentRow<T> {
        let ([ys, zs], arrangement) = (&self.share.rows, &self.moments.arrangement);
        let number = match zs.contains(&z) {
            true => usize::from(y == ys.end) * zs.len() + (z - zs.start) as usize,
            false => 2 * zs.len() + usize::from(z == zs.end) * (ys.len() + 2) + (y + 1 - ys.start) as usize,
        };
        let pitch = arrangement.layout.row_stride;
        let start = self.share.frame.pointer().wrapping_add(number * arrangement.words * pitch + arrangement.lead);
        MomentRow { start, pitch: pitch as isize, ..self.arguments.from.first }
    }

    #[inline(always)]
    fn fill_frame<R: Real<Scalar = T>>(&self) {
        let ([ys, zs], arguments) = (&self.share.rows, &self.arguments);
        let Arrangement { layout, lead, words, .. } = self.moments.arrangement;
        let reach = L::DIMENSIONS as i32 - 2;
        for z in zs.start - reach..zs.end + reach {
            for y in (ys.start - 1..ys.end + 1).step_by(if zs.contains(&z) { ys.len() + 1 } else { 1 }) {
                let (from, to) =
                    (arguments.from.row(arguments.source::<1>(y).0, arguments.source::<2>(z).0), self.frame_row(y, z));
                for x in (0..layout.row_stride).step_by(R::LANES).map(|x| x as isize - lead as isize) {
                    for word in 0..words {
                        // SAFETY: no thread sweeps until all have met, and the frame is this thread's.
                        unsafe { R::load(from.word(word, words, x)).store(to.word(word, words, x)) }
                    }
                }
            }
        }
    }
}

/// A member's share of what comes before the grid's step.
struct Depart<'a, L, T>(&'a Work<'a, L, T>, &'a Member<'a>);

impl<L: Lattice, T: Float> Task<T> for Depart<'_, L, T> {
    type Output = ();

    #[inline(always)]
    fn run<R: Real<Scalar = T>>(self) {
        let Self(&Work { moments: Stored { skin, .. }, conditions, step, .. }, member) = self;
        self.0.fill_frame::<R>();
        for layer in &skin.layers {
            let (emit, vectors) = (layer.emit(conditions, step), member.share(layer.count.div_ceil(MOST_LANES)));
            for first in (vectors.start * MOST_LANES..vectors.end * MOST_LANES).step_by(SKIN_CHUNK) {
                let cells = first..(first + SKIN_CHUNK).min(vectors.end * MOST_LANES);
                // SAFETY: these cells and their slots are this member's, and the layer is padded to whole vectors.
                unsafe {
                    for first in cells.clone().step_by(R::LANES) {
                        emit.run_lanes::<R>(first);
                    }
                    if layer.has_slots() {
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
        let Share { strip_rows, ref scratch, .. } = *self.share;
        let sweep =
            Sweep::<L, T> { step: self.arguments, strip_rows, scratch: scratch.pointer(), lattice: PhantomData };
        let (Work { moments: Stored { skin, .. }, conditions, .. }, [ys, zs]) = (self, &self.share.rows);
        let planes = zs.clone().map(|z| self.number(ys.start, z)..self.number(ys.end, z));
        // SAFETY: the patch and the scratch are this thread's, and so are the slots of what arrives at its cells.
        unsafe {
            // The lists are taken in their own order, which is not the sweep's.
            for rows in planes.clone() {
                let _ = skin.receive(Here, conditions, self.step, rows);
            }
            sweep.run::<R>(self);
            for rows in planes {
                let _ = skin.listen(Here, conditions, rows);
            }
        }
    }
}

impl<L: Lattice, T: Float> Patch<T> for Work<'_, L, T> {
    #[inline(always)]
    fn rows(&self) -> [Range<i32>; 2] {
        self.share.rows.clone()
    }

    #[inline(always)]
    fn old(&self, y: i32, z: i32) -> MomentRow<T> {
        let [ys, zs] = &self.share.rows;
        if ys.contains(&y) && zs.contains(&z) { self.arguments.from.row(y, z) } else { self.frame_row(y, z) }
    }

    #[inline(always)]
    unsafe fn finish<R: Real<Scalar = T>>(&self, y: i32, z: i32) {
        let row = self.number(y, z);
        for layer in self.moments.skin.layers.iter().filter(|layer| layer.count > 0) {
            layer.prefetch(row, self.arguments.size[1] as usize);
            let Range { mut start, end } = layer.cells.groups(row..row + 1);
            // SAFETY: the row is this thread's, and the items lie in the list. Every plain cell adds to the grid.
            unsafe {
                let x = |item: usize| (*layer.cells.items.pointer().add(item)).cell[0] as usize;
                while start < end {
                    if !layer.has_slots()
                        && start + R::LANES <= end
                        && x(start) + R::LANES - 1 == x(start + R::LANES - 1)
                    {
                        layer.mend(&self.arguments).run_lanes::<R>(start);
                        start += R::LANES;
                    } else {
                        layer.mend(&self.arguments).run_lanes::<T>(start);
                        start += 1;
                    }
                }
            }
        }
    }
}
