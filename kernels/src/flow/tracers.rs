//! Points that move with the fluid, by the trapezoidal rule, which keeps them on closed paths. Places are in cells of
//! the whole grid.

use super::{CellWork, Lattice, Moments, View};
use crate::grid::{Cells, Region, floor, signed};
use crate::{Kernel, Real, Scalar, atomic};

/// The steps of the flow in one of a tracer; part of the checkpoint format.
pub const TRACER_STEPS: u64 = 4;
const CORRECTIONS: usize = 3;
/// A corrected place stays this near the predicted one, and so among the cells that its rank has ghosts of.
const MOST_CORRECTION: f64 = 0.49;

/// A massless point, as it lies on a device and in a checkpoint.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "nvptx64"), derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct Tracer {
    /// The same on every rank that it visits; or [`Self::GONE`].
    pub id: u64,
    /// At its last step.
    pub place: [f64; 3],
    /// Where its velocity there would take it by the next. It belongs to the rank that has this place.
    pub ahead: [f64; 3],
}

impl Tracer {
    /// The id in a slot that is empty.
    pub const GONE: u64 = u64::MAX;

    /// The cell that lies around `ahead`, which is beyond the grid if the tracer has left it.
    #[inline(always)]
    pub fn cell(&self) -> [i32; 3] {
        triple!(A => floor(self.ahead[A] + 0.5))
    }
}

/// What a face of the domain does to tracers.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum Barrier {
    /// They come back in through the opposite face.
    Periodic,
    /// They leave for good.
    Open,
    /// The velocity across it vanishes.
    Sliding,
    /// All of the velocity vanishes.
    Resting,
}

/// Stores the velocity along each of the lattice's axes. A solid cell has its wall's.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct StoreVelocity<T>(pub [Cells<T>; 3]);

impl<T: Scalar> CellWork<T> for StoreVelocity<T> {
    const NAME: &str = "store_velocity";

    #[inline(always)]
    unsafe fn cells<L: Lattice, R: Real<Scalar = T>>(&self, view: &View<L, T>, first: [usize; 3], flow: &Moments<R>) {
        let [x, y, z] = first;
        // SAFETY: the caller's promise.
        unsafe {
            thrice!(A { if const { A < L::DIMENSIONS } { flow.velocity[A].store(self.0[A].at(signed(first))) } });
            for x in x..if view.owners.is_null() { x } else { view.size()[0].min(x + R::LANES) } {
                if let owner @ 1.. = view.owner([x, y, z]) {
                    let wall = (*view.motions.add(usize::from(owner) - 1))
                        .at(triple!(A => (view.start[A] + [x, y, z][A]) as f64));
                    thrice!(A { if const { A < L::DIMENSIONS } { *self.0[A].at(signed([x, y, z])) = T::from_f64(wall[A]) } });
                }
            }
        }
    }
}

/// An item is a slot. A tracer that leaves the block is moved to `leavers`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Advect<T> {
    /// One for each item, moved in place.
    pub tracers: *mut Tracer,
    /// Those from this slot on have just been released, and take no step yet.
    pub released: usize,
    /// With room for all that may leave.
    pub leavers: *mut Tracer,
    /// How many `leavers` there are; it is only raised.
    pub leaver_count: *mut u32,
    /// With ghosts. Two dimensions have no third.
    pub velocity: [Cells<T>; 3],
    /// This rank's cells, in the whole grid.
    pub block: Region,
    /// The whole grid's cells along each axis.
    pub grid: [i32; 3],
    /// The lower and upper face along each axis.
    pub barriers: [[Barrier; 2]; 3],
}

impl<T: Scalar> Advect<T> {
    /// How far the fluid at a place moves in a tracer's step.
    #[inline(always)]
    unsafe fn stride(&self, place: [f64; 3]) -> [f64; 3] {
        let (mut cells, mut shares, mut grip) = ([[0; 2]; 3], [0.; 3], [TRACER_STEPS as f64; 3]);
        thrice!(A { if self.velocity[A].exists() {
            let (below, last) = (floor(place[A]), self.grid[A] - 1);
            let (mut lower, mut upper) = (below, below + 1);
            shares[A] = place[A] - f64::from(below);
            let barrier = if below < 0 { self.barriers[A][0] } else { self.barriers[A][1] };
            if (below < 0 || below >= last) && barrier != Barrier::Periodic {
                (lower, upper) = if below < 0 { (0, 0) } else { (last, last) };
                let clearance = (1. - 2. * (place[A] - f64::from(lower)).abs()).max(0.);
                thrice!(B {
                    if barrier == Barrier::Resting || (A == B && barrier == Barrier::Sliding) {
                        grip[B] *= clearance;
                    }
                });
            }
            cells[A] = [lower - self.block.start[A] as i32, upper - self.block.start[A] as i32];
        } });
        triple!(A => {
            let array = &self.velocity[A];
            // SAFETY: the place is within half a cell of the block.
            let at = |x: usize, y: usize, z: usize| unsafe { *array.at([cells[0][x], cells[1][y], cells[2][z]]) }.to_f64();
            let mix = |lower: f64, upper: f64, share: f64| lower + share * (upper - lower);
            let row = |y: usize, z: usize| mix(at(0, y, z), at(1, y, z), shares[0]);
            let plane = |z: usize| mix(row(0, z), row(1, z), shares[1]);
            let stride = if array.exists() { grip[A] * mix(plane(0), plane(1), shares[2]) } else { 0. };
            // A flow that has diverged moves nothing.
            if stride.abs() < TRACER_STEPS as f64 { stride } else { 0. }
        })
    }

    /// Keeps a place clear of the walls.
    #[inline(always)]
    fn confined(&self, place: [f64; 3]) -> [f64; 3] {
        triple!(A => {
            let is_wall = |barrier: Barrier| matches!(barrier, Barrier::Sliding | Barrier::Resting);
            let place = if is_wall(self.barriers[A][0]) { place[A].max(-0.499) } else { place[A] };
            if is_wall(self.barriers[A][1]) { place.min(f64::from(self.grid[A]) - 0.501) } else { place }
        })
    }
}

impl<T: Scalar> Kernel for Advect<T> {
    type Scalar = T;
    const NAME: &[&str] = &["advect", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise; `leavers` has room for every tracer.
        unsafe {
            let Tracer { id, place: last, ahead } = *self.tracers.add(item);
            if id == Tracer::GONE {
                return;
            }
            let (mut place, mut stride) = (ahead, [0.; 3]);
            for _ in 0..CORRECTIONS {
                stride = self.stride(place);
                if item < self.released {
                    let correction = triple!(A => 0.5 * (stride[A] - (ahead[A] - last[A])));
                    place =
                        self.confined(triple!(A => ahead[A] + correction[A].clamp(-MOST_CORRECTION, MOST_CORRECTION)));
                }
            }
            let mut tracer = Tracer { id, place, ahead: self.confined(triple!(A => place[A] + stride[A])) };
            let mut stays = true;
            thrice!(A {
                let length = f64::from(self.grid[A]);
                if self.barriers[A][0] == Barrier::Periodic {
                    let shift = length * f64::from(floor((tracer.ahead[A] + 0.5) / length));
                    tracer.place[A] -= shift;
                    // Rounding must not leave it on the far face.
                    tracer.ahead[A] = (tracer.ahead[A] - shift).max(-0.5).min(length - 0.500_001);
                }
                stays &= (tracer.cell()[A] as usize).wrapping_sub(self.block.start[A]) < self.block.size[A];
            });
            if !stays {
                *self.leavers.add(atomic::count(self.leaver_count)) = tracer;
                tracer.id = Tracer::GONE;
            }
            *self.tracers.add(item) = tracer;
        }
    }
}
