//! A GPU's step. What other ranks need of the earlier slabs travels while the last slab is stepped.

use super::super::conditions::Conditions;
use super::super::list::{ALL_GROUPS, Runner};
use super::Moments;
use super::trial::{self, Limits};
use anyhow::Result;
use rheon_kernels::flow::{BOUNDED, Beyond, GENERAL, Lattice, March, Marches, MomentStep, PERIODIC};
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Blocks, Gpu, Queue};
use rheon_runtime::step::{Exchange, GpuTile, Piece, Way};
use std::marker::PhantomData;
use std::ops::Range;

type Launcher<T> = unsafe fn(&Gpu, MomentStep<T>, Marches, Blocks) -> Result<()>;

pub struct Marching<'a, T> {
    launcher: (&'a Gpu, Launcher<T>, Limits),
    tile: GpuTile,
    /// After an even and an odd step, the early and the late part.
    exchanges: [[Exchange<'a, T>; 2]; 2],
}

impl<'a, T: Float> Marching<'a, T> {
    pub fn new<L: Lattice>(gpu: &'a Gpu, moments: &Moments<'a, L, T>, conditions: &Conditions<T>) -> Result<Self> {
        let exchange = |step: u64, late: bool| {
            let planes = &moments.arrangement.early_and_late(step)[usize::from(late)];
            moments.exchange(step + 1, |way, Piece { array, start: [x, y, z], size: [length, rows, _] }| {
                // An even step begins with a block's first plane, which is a ghost of the block below.
                let is_late = (way[2] > 0) != step.is_multiple_of(2);
                let (z, planes) =
                    if way[2] == 0 { (planes.start as isize, planes.len()) } else { (z, (late == is_late).into()) };
                Piece { array, start: [x, y, z], size: [length, rows, planes] }
            })
        };
        let exchanges = [[exchange(0, false)?, exchange(0, true)?], [exchange(1, false)?, exchange(1, true)?]];

        let (arguments, slab) = (moments.arguments(conditions, 0), moments.arrangement.slabs(0).remove(0));
        let (launch, limits) = kernel::<L, T>(&arguments);
        let launcher = (gpu, launch, limits);
        let [length, rows, _] = moments.arrangement.layout.size;
        let shapes = trial::shapes(
            limits,
            gpu.capacity()?,
            [length, rows, slab.len()],
            L::DIMENSIONS,
            moments.place.tuning.gpu_tile,
        );
        // The first slab's result lands outside the state, so a trial changes nothing.
        let tile = trial::fastest(&shapes, |tile| {
            march(launcher, tile, arguments, slab.clone())?;
            moments.place.device.finish()
        })?;
        tracing::debug!("the GPU's tiles have {} rows and {} planes", tile.rows, tile.planes);
        Ok(Self { launcher, tile, exchanges })
    }

    pub fn fill_ghosts(&self, step: u64) -> Result<()> {
        self.exchanges[(step + 1) as usize % 2].iter().try_for_each(|exchange| exchange.at_once(Way::Fill))
    }

    pub fn step<L: Lattice>(&self, moments: &Moments<L, T>, conditions: &Conditions<T>, step: u64) -> Result<()> {
        let (device, arguments, [early, late]) =
            (conditions.device, moments.arguments(conditions, step), &self.exchanges[step as usize % 2]);
        let (runner, [_, rows, planes]) = ((device, Queue::Main), moments.arrangement.layout.size);
        let take = |slabs: &[Range<usize>], planes: Range<usize>| {
            slabs.iter().try_for_each(|slab| march(self.launcher, self.tile, arguments, slab.clone()))?;
            let rows = planes.start * rows..planes.end * rows;
            // SAFETY: the grid and the conditions are this block's.
            unsafe {
                for layer in &moments.skin.layers {
                    runner.run(layer.mend(&arguments), layer.cells.groups(rows.clone()))?;
                }
                moments.skin.listen(runner, conditions, rows)
            }
        };

        // SAFETY: as above.
        unsafe {
            moments.skin.depart(runner, conditions, step)?;
            moments.skin.receive(runner, conditions, step, ALL_GROUPS)?;
        }
        let slabs = moments.arrangement.slabs(step);
        if slabs.len() == 1 || early.is_empty() {
            take(&slabs, 0..planes)?;
            early.at_once(Way::Fill)?;
        } else {
            let [earlier, last] = moments.arrangement.early_and_late(step);
            take(&slabs[..slabs.len() - 1], earlier)?;
            device.order(Queue::Main, Queue::Halo)?;
            let packed = early.start(Way::Fill)?;
            take(&slabs[slabs.len() - 1..], last)?;
            early.trade(Way::Fill, packed)?;
            // A ghost plane may lie where the last slab reads.
            device.order(Queue::Main, Queue::Halo)?;
            early.unpack(Way::Fill)?;
            device.order(Queue::Halo, Queue::Main)?;
        }
        late.at_once(Way::Fill)?;
        moments.wrap(step + 1)?;
        // SAFETY: as above.
        unsafe { moments.skin.follow_ghosts(runner, conditions, arguments.to) }
    }
}

fn march<T: Float>(
    (gpu, launch, limits): (&Gpu, Launcher<T>, Limits),
    tile: GpuTile,
    step: MomentStep<T>,
    slab: Range<usize>,
) -> Result<()> {
    let [along_x, along_y, count] = trial::tiles(tile, [step.size[0] as usize, step.size[1] as usize, slab.len()]);
    let marches = Marches {
        planes: [slab.start as i32, slab.end as i32],
        length: slab.len().div_ceil(count) as i32,
        tiles: along_x as u32,
    };
    let blocks = Blocks {
        count: [along_x * along_y, count],
        warps: tile.rows / 2,
        shared_bytes: (limits.shared_bytes)(tile.rows / 2),
    };
    // SAFETY: the arguments are a block's, whose arrangement keeps a slab's result clear of what it reads.
    unsafe { launch(gpu, step, marches, blocks) }
}

/// The leanest kernel that can take this step.
fn kernel<L: Lattice, T: Float>(step: &MomentStep<T>) -> (Launcher<T>, Limits) {
    fn of<L: Lattice, T: Float, const HALF: bool, const KIND: u8>() -> (Launcher<T>, Limits) {
        (
            // SAFETY: the promise of whoever calls a launcher.
            |gpu, step, marches, blocks| unsafe {
                gpu.in_blocks(Queue::Main, March::<L, T, HALF, KIND> { step, marches, lattice: PhantomData }, blocks)
            },
            Limits {
                warps: March::<L, T, HALF, KIND>::MOST_WARPS,
                shared_bytes: March::<L, T, HALF, KIND>::shared_bytes,
            },
        )
    }
    let general =
        size_of::<T>() > 4 || step.physics.has_eddies() || step.physics.regularised || !step.rates.values.is_null();
    let is_closed = |beyond: &Beyond| matches!(beyond, Beyond::Mirror | Beyond::Nothing);
    let bounded = step.beyond[..L::DIMENSIONS].iter().flatten().any(is_closed) || !step.occupancy.masks.is_null();
    match (step.from.first.half, general, bounded) {
        (false, true, _) => of::<L, T, false, GENERAL>(),
        (false, false, true) => of::<L, T, false, BOUNDED>(),
        (false, false, false) => of::<L, T, false, PERIODIC>(),
        (true, true, _) => of::<L, T, true, GENERAL>(),
        (true, false, true) => of::<L, T, true, BOUNDED>(),
        (true, false, false) => of::<L, T, true, PERIODIC>(),
    }
}
