//! The immersed boundary method, by implicit velocity correction (Wu and Shu 2009).
//!
//! Markers lie on a body's surface. Their corrections x, spread to the cells (S) and interpolated back (I), must make
//! up what the fluid lacks of the body's momentum there: I S x = U - I u. Richardson's iteration solves this, with each
//! row scaled by its sum, so it converges however close markers lie. The force is 2 S x, as half of it counts towards
//! the velocity.
//!
//! Every rank has every marker, and does its own cells. All sums are whole numbers, so their order does not matter.
//! A step is [`Release`], [`Locate`], [`Sense`], then [`Correct`] and [`Feel`] in turn, and [`Exert`].

mod delta;

pub use delta::{Delta, Reach, Surroundings};

use super::{Lattice, View, cross};
use crate::grid::{Cells, flatten, signed};
use crate::{Kernel, Scalar, atomic};

/// What counts as 1 in a sum of weights.
pub const WHOLE_WEIGHT: f64 = (1 << 22) as f64;

/// Where a body is and how it moves, in lattice units.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Pose {
    /// In cells of the whole grid.
    pub centre: [f64; 3],
    /// By rows.
    pub rotation: [[f64; 3]; 3],
    /// Of the centre.
    pub velocity: [f64; 3],
    /// The angular velocity, in radians a step.
    pub spin: [f64; 3],
}

impl Pose {
    /// From the centre to a point of the body.
    #[inline(always)]
    pub fn arm(&self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        triple!(A => self.rotation[A][0] * x + self.rotation[A][1] * y + self.rotation[A][2] * z)
    }

    /// Of the point that lies `arm` from the centre.
    #[inline(always)]
    pub fn velocity_at(&self, arm: [f64; 3]) -> [f64; 3] {
        let turning = cross(self.spin, arm);
        triple!(A => self.velocity[A] + turning[A])
    }
}

/// A point that is fixed in an immersed body.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Marker {
    /// From its body's centre, before any rotation.
    pub offset: [f64; 3],
    /// Its body's place among the poses.
    pub body: usize,
}

/// Sums over the fluid cells that a marker reaches, each times its weight.
#[repr(C)]
#[derive(Clone, Copy, Default)]
#[cfg_attr(not(target_arch = "nvptx64"), derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct Sensed {
    /// In quanta.
    pub momentum: [i64; 3],
    /// Of the density; in units of which 1 has [`WHOLE_WEIGHT`].
    pub mass: i64,
    /// Of 1, likewise.
    pub weight: i64,
    /// Of all markers' weights: the sum of its row.
    pub crowding: i64,
    /// Of the cells' offsets. It points away from a wall, and is zero if there is none.
    pub shelter: [i64; 3],
    /// Of the cells' own acceleration, which is their buoyancy; in quanta over [`Sensed::FINER`].
    pub lift: [i64; 3],
}

impl Sensed {
    /// Buoyancy is weak, so it is summed in quanta that are this many times smaller.
    pub const FINER: f64 = 256.;

    /// What the fluid lacks of a velocity, in quanta, of which a unit has `quanta`.
    #[inline(always)]
    pub fn lack(&self, velocity: [f64; 3], quanta: f64) -> [f64; 3] {
        triple!(A => velocity[A] * (self.mass as f64 * (quanta / WHOLE_WEIGHT)) - self.momentum[A] as f64)
    }

    /// 1 over the sum of its row; or 0 if it reaches no fluid.
    #[inline(always)]
    pub fn share(&self) -> f64 {
        if self.crowding > 0 { WHOLE_WEIGHT / self.crowding as f64 } else { 0. }
    }
}

/// What the kernels work on. An item is a marker: those on surfaces, and then those that only sense inside bodies.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Markers<T> {
    /// One for each item.
    pub markers: *const Marker,
    /// How many of the first items lie on surfaces.
    pub on_surfaces: usize,
    /// One for each body.
    pub poses: *const Pose,
    /// The block that they act on.
    pub around: Surroundings,
    /// One for each marker, which [`Locate`] sets.
    pub reaches: *mut Reach<T>,
    /// One for each marker, which [`Sense`] sets.
    pub sensed: *mut Sensed,
    /// In quanta: x, and I S x.
    pub corrections: *mut [f64; 3],
    /// I S x for each marker, in quanta, which [`Feel`] sets.
    pub felt: *mut [i64; 3],
    /// For each cell, S x and then the markers' weights. It is all zero between steps.
    pub spread: *mut [i32; 4],
    /// As a `View`'s.
    pub owners: *const u16,
    /// In one lattice unit of momentum.
    pub quanta: f64,
}

impl<T: Scalar> Markers<T> {
    /// Calls `visit` with each fluid cell that a marker reaches, its entry of `spread`, its weight and its offset.
    #[inline(always)]
    unsafe fn for_each(&self, item: usize, mut visit: impl FnMut([usize; 3], *mut i32, T, [T; 3])) {
        // SAFETY: as for `Kernel::run`.
        unsafe {
            (*self.reaches.add(item)).for_each(
                #[inline(always)]
                |cell, weight, offset| {
                    let number = flatten(cell, self.around.block.size);
                    if self.owners.is_null() || *self.owners.add(number) == 0 {
                        visit(cell, self.spread.add(number).cast(), weight, offset);
                    }
                },
            )
        }
    }
}

#[inline(always)]
fn whole<T: Scalar>(value: T) -> i32 {
    value.to_f64() as i32
}

/// Takes the markers' last forces off the arrays that exist.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Release<T>(pub Markers<T>, pub [Cells<T>; 3]);

impl<T: Scalar> Kernel for Release<T> {
    type Scalar = T;
    const NAME: &[&str] = &["markers_release", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise; items that share a cell write the same.
        unsafe {
            self.0.for_each(item, |cell, _, _, _| {
                thrice!(A { if self.1[A].exists() { *self.1[A].at(signed(cell)) = T::of(0.) } });
            })
        }
    }
}

/// Finds the cells that markers reach, and with `true` spreads their weights. On a CPU it needs one thread.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Locate<T>(pub Markers<T>, pub bool);

impl<T: Scalar> Kernel for Locate<T> {
    type Scalar = T;
    const NAME: &[&str] = &["markers_locate", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let Self(all, spreads) = self;
        // SAFETY: the caller's promise.
        unsafe {
            let marker = &*all.markers.add(item);
            let pose = &*all.poses.add(marker.body);
            let arm = pose.arm(marker.offset);
            (*all.reaches.add(item)).move_to(triple!(A => pose.centre[A] + arm[A]), &all.around);
            if *spreads && item < all.on_surfaces {
                // Rounded up, so that `Exert` finds every cell that is reached.
                all.for_each(item, |_, spread, weight, _| {
                    atomic::add(spread.add(3), 1 + whole(weight * T::of(WHOLE_WEIGHT)))
                });
            }
        }
    }
}

/// Fills in this block's part of each `Sensed`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Sense<L, T>(pub Markers<T>, pub View<L, T>);

impl<L: Lattice, T: Scalar> Kernel for Sense<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["markers_sense", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let (Self(all, view), mut sums) = (self, Sensed::default());
        // SAFETY: the caller's promise.
        unsafe {
            all.for_each(
                item,
                #[inline(always)]
                |cell, spread, weight, offset| {
                    let (flow, unit) = (view.moments(cell), weight * T::of(WHOLE_WEIGHT));
                    let density = T::of(1.) + flow.excess;
                    let lift = view.locals.push(signed(cell), Sensed::FINER, [T::of(0.); 3]);
                    thrice!(A {
                        sums.lift[A] += i64::from(whole(weight * lift[A] * T::from_f64(all.quanta)));
                        sums.momentum[A] += i64::from(whole(weight * density * flow.velocity[A] * T::from_f64(all.quanta)));
                        sums.shelter[A] += i64::from(whole(unit * offset[A]));
                    });
                    sums.mass += i64::from(whole(unit * density));
                    sums.weight += i64::from(whole(unit));
                    sums.crowding += i64::from(whole(weight * T::from_f64(f64::from(*spread.add(3)))));
                },
            );
            *all.sensed.add(item) = sums;
        }
    }
}

/// Adds to each correction what is still lacking, and spreads that; with `true` for the first time. On a CPU it
/// needs one thread.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Correct<T>(pub Markers<T>, pub bool);

impl<T: Scalar> Kernel for Correct<T> {
    type Scalar = T;
    const NAME: &[&str] = &["markers_correct", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let Self(all, first) = self;
        // SAFETY: the caller's promise.
        unsafe {
            let (marker, sensed) = (&*all.markers.add(item), &*all.sensed.add(item));
            let pose = &*all.poses.add(marker.body);
            let (lack, share) = (sensed.lack(pose.velocity_at(pose.arm(marker.offset)), all.quanta), sensed.share());
            let (so_far, felt) =
                if *first { ([0.; 3], [0; 3]) } else { (*all.corrections.add(item), *all.felt.add(item)) };
            let more = triple!(A => (lack[A] - felt[A] as f64) * share);
            *all.corrections.add(item) = triple!(A => so_far[A] + more[A]);
            all.for_each(item, |_, spread, weight, _| {
                thrice!(A { atomic::add(spread.add(A), whole(weight * T::from_f64(more[A]))) });
            });
        }
    }
}

/// Interpolates this block's part of what has been spread.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Feel<T>(pub Markers<T>);

impl<T: Scalar> Kernel for Feel<T> {
    type Scalar = T;
    const NAME: &[&str] = &["markers_feel", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let mut felt = [0; 3];
        // SAFETY: the caller's promise.
        unsafe {
            self.0.for_each(item, |_, spread, weight, _| {
                thrice!(A { felt[A] += i64::from(whole(weight * T::from_f64(f64::from(*spread.add(A))))) });
            });
            *self.0.felt.add(item) = felt;
        }
    }
}

/// Turns what has been spread into the cells' acceleration, and clears it. On a CPU it needs one thread.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Exert<L, T>(pub Markers<T>, pub View<L, T>);

impl<L: Lattice, T: Scalar> Kernel for Exert<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["markers_exert", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let Self(all, view) = self;
        // SAFETY: the caller's promise; whichever item takes a cell's weights has the cell to itself.
        unsafe {
            all.for_each(
                item,
                #[inline(always)]
                |cell, spread, _, _| {
                    if atomic::take(spread.add(3)) != 0 {
                        let gain = T::from_f64(2. / all.quanta) / (T::of(1.) + view.state.raw(cell)[0][0][0]);
                        thrice!(A { if const { A < L::DIMENSIONS } {
                            let force = view.locals.forces[A].at(signed(cell));
                            *force = *force + gain * T::from_f64(f64::from(spread.add(A).replace(0)));
                        } });
                    }
                },
            )
        }
    }
}
