//! A GPU's step. What other ranks need of a slab travels while the next is stepped.

use super::super::conditions::Conditions;
use super::super::list::{ALL_GROUPS, Runner};
use super::Stored;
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
    /// After an even and an odd step, one for each slab and then one for the face that the step ends at. Ranks along z
    /// may differ in their slabs, but not in their first and last exchange.
    exchanges: [Vec<Exchange<'a, T>>; 2],
}

impl<'a, T: Float> Marching<'a, T> {
    pub fn new<L: Lattice>(gpu: &'a Gpu, moments: &Stored<'a, L, T>, conditions: &Conditions<T>) -> Result<Self> {
        let exchanges = |step: u64| -> Result<Vec<_>> {
            let slabs = moments.arrangement.slabs(step);
            let exchange = |number: usize| {
                moments.exchange(step + 1, |way, Piece { array, start: [x, y, z], size: [length, rows, _] }| {
                    // An even step begins with a block's first plane, which is a ghost of the block below.
                    let turn = if (way[2] > 0) == step.is_multiple_of(2) { 0 } else { slabs.len() };
                    let (z, planes) = match way[2] {
                        0 => slabs.get(number).map_or((0, 0), |slab| (slab.start as isize, slab.len())),
                        _ => (z, (number == turn).into()),
                    };
                    Piece { array, start: [x, y, z], size: [length, rows, planes] }
                })
            };
            (0..=slabs.len()).map(exchange).collect()
        };
        let exchanges = [exchanges(0)?, exchanges(1)?];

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

    pub fn step<L: Lattice>(&self, moments: &Stored<L, T>, conditions: &Conditions<T>, step: u64) -> Result<()> {
        let (device, arguments, exchanges) =
            (conditions.device, moments.arguments(conditions, step), &self.exchanges[step as usize % 2]);
        let (runner, [.., planes]) = ((device, Queue::Main), moments.arrangement.layout.size);
        let take = |slabs: &[Range<usize>], planes: Range<usize>| {
            slabs.iter().try_for_each(|slab| march(self.launcher, self.tile, arguments, slab.clone()))?;
            // SAFETY: the grid and the conditions are this block's.
            unsafe {
                for layer in &moments.skin.layers {
                    runner.run(layer.mend(&arguments), layer.cells.groups(planes.clone()))?;
                }
                moments.skin.listen(runner, conditions, planes)
            }
        };

        // SAFETY: as above.
        unsafe {
            moments.skin.depart(runner, conditions, step)?;
            conditions.arrive(runner, moments.skin.arrivals(), step, ALL_GROUPS)?;
        }
        let slabs = moments.arrangement.slabs(step);
        if exchanges.iter().all(Exchange::is_empty) {
            take(&slabs, 0..planes)?;
        } else {
            let mut packed = None;
            for number in 0..=exchanges.len() {
                slabs.get(number).map_or(Ok(()), |slab| take(std::slice::from_ref(slab), slab.clone()))?;
                packed.take().map_or(Ok(()), |packed| exchanges[number - 1].trade(Way::Fill, packed))?;
                device.order(Queue::Main, Queue::Halo)?;
                packed = exchanges.get(number).map(|exchange| exchange.start(Way::Fill)).transpose()?;
            }
            // No sooner, as a ghost plane may lie where the last slab reads.
            exchanges.iter().try_for_each(|exchange| exchange.unpack(Way::Fill))?;
            device.order(Queue::Halo, Queue::Main)?;
        }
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
    let general = size_of::<T>() > 4 || step.physics.has_eddies() || step.physics.regularised || step.locals.exist();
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
