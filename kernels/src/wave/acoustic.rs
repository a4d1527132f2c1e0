//! `q'' = c^2 (laplacian - V) q`, where `q` is the pressure over the density's root.
//!
//! With `s` one over that root, `V = laplacian(s) / s`. So a density that varies costs one more array, and no more stencil.

use super::volume::look_ahead;
use super::{DEPTH, REACH, Stage, Volume};
use crate::strides::{anew, fetch_early};
use crate::{Real, Scalar};
use core::ops::Range;

/// The weights of a cell, and of the pairs around it.
pub const SECOND_DERIVATIVE: [f64; 5] = [-205. / 72., 8. / 5., -1. / 5., 8. / 315., -1. / 560.];
/// What a layer adds is of fourth order, so that it reaches no further than the rest.
const STAGGERED: [f64; 2] = [9. / 8., -1. / 24.];

/// A step, in which the field of the step before becomes that of the next. The medium is `c^2`, and then perhaps `V`.
///
/// A layer has two memories of the slope, which take turns as the fields do, and one of the curvature.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Pressure<T, const AXES: usize> {
    /// Two fields: the present one, and the one before.
    pub volume: Volume<T>,
    /// Which of the two fields is the present one.
    pub present: usize,
    /// Whether the medium has `V`, as the density varies.
    pub has_potential: bool,
}

impl<T: Scalar, const AXES: usize> Stage for Pressure<T, AXES> {
    type Scalar = T;
    const NAME: &str = "wave_pressure";
    const AXES: usize = AXES;
    const PARTS: usize = 1;

    #[inline(always)]
    fn volume(&self) -> &Volume<T> {
        &self.volume
    }

    #[inline(always)]
    unsafe fn update<R: Real<Scalar = T>, const LAYERS: bool, const SURFACE: bool>(
        &self,
        _: usize,
        cell: [usize; 3],
        damping: R,
    ) {
        let present = self.volume.centre(self.present, self.volume.index(cell));
        // SAFETY: the caller's promise.
        unsafe { self.step::<R, LAYERS, SURFACE>(cell, damping, self.volume.line(DEPTH, present)) }
    }

    /// The column stays in registers.
    #[inline(always)]
    unsafe fn march<R: Real<Scalar = T>, const LAYERS: bool>(&self, x: usize, y: usize, depths: Range<usize>) {
        let (volume, present) =
            (&self.volume, |z: usize| self.volume.field(self.present, self.volume.index([x, y, z])));
        // SAFETY: the caller's promise.
        unsafe {
            let mut column: [R; 9] = volume.line(DEPTH, present(depths.start));
            let end = depths.end;
            for z in depths {
                column[2 * REACH] = R::load(present(z + REACH));
                // So that the next plane waits for the cache, and not for the memory.
                let below = volume.index([x, y, z + 1]);
                fetch_early(volume.field(1 - self.present, below));
                fetch_early(volume.property(0, below));
                fetch_early(present(z + REACH + usize::from(z + 1 < end)));
                self.step::<R, LAYERS, true>([x, y, z], volume.damping(x, volume.row_damping(y, z)), column);
                column = nine!(N => column[(N + 1) % 9]);
            }
        }
    }

    /// What each axis's layers add is a pass of its own over the plane.
    #[inline(always)]
    unsafe fn plane<R: Real<Scalar = T>>(&self, _: usize, width: usize, ys: Range<usize>, z: usize) {
        let volume = &self.volume;
        // SAFETY: the caller's promise.
        unsafe {
            unroll!(VARIES in [0, 1] {
                let stage = Self { has_potential: VARIES == 1, ..*self };
                for y in ys.clone().filter(|_| stage.has_potential == self.has_potential) {
                    let damping = volume.row_damping(y, z);
                    for x in (0..width).step_by(R::LANES) {
                        stage.update::<R, false, false>(0, [x, y, z], volume.damping(x, damping));
                    }
                }
            });
            each_axis!(AXIS of AXES {
                for [xs, ys, zs] in volume.layers[AXIS].ends(AXIS, [0..width, ys.clone(), z..z + 1]) {
                    for y in ys.filter(|_| !zs.is_empty() && !xs.is_empty()) {
                        let memory = volume.layers[AXIS].memory_of(AXIS, [xs.start, y, z]).unwrap_unchecked();
                        let damping = volume.row_damping(y, z);
                        for x in xs.clone().step_by(R::LANES) {
                            self.amend::<R>(AXIS, [x, y, z], volume.damping(x, damping), memory.add(x - xs.start));
                        }
                    }
                }
            });
            for y in ys.filter(|_| volume.has_surface && z <= REACH) {
                for x in (0..width).step_by(R::LANES) {
                    let next = volume.field(1 - self.present, volume.index([x, y, z]));
                    volume.mirror(next, z, false, -R::load(next));
                }
            }
        }
    }
}

/// On a free surface the pairs along the depth cancel exactly, so the field there stays zero.
#[inline(always)]
fn laplacian<R: Real, const AXES: usize>([x, y, z]: &[[R; 9]; 3]) -> R {
    let mut sum = R::of(AXES as f64 * SECOND_DERIVATIVE[0]) * z[REACH];
    unroll!(K in [4, 3, 2, 1] {
        let pairs = (x[REACH - K] + x[REACH + K]) + (z[REACH - K] + z[REACH + K]);
        let pairs = if AXES == 3 { pairs + (y[REACH - K] + y[REACH + K]) } else { pairs };
        sum = R::of(SECOND_DERIVATIVE[K]).mul_add(pairs, sum);
    });
    sum
}

/// The slope midway between the second value and the third.
#[inline(always)]
fn slope<R: Real>([a, b, c, d]: [R; 4]) -> R {
    R::of(STAGGERED[0]).mul_add(c - b, R::of(STAGGERED[1]) * (d - a))
}

impl<T: Scalar, const AXES: usize> Pressure<T, AXES> {
    #[inline(always)]
    unsafe fn step<R: Real<Scalar = T>, const LAYERS: bool, const SURFACE: bool>(
        &self,
        cell: [usize; 3],
        damping: R,
        column: [R; 9],
    ) {
        let (volume, index) = (&self.volume, self.volume.index(cell));
        let (present, other) = (volume.centre(self.present, index), volume.field(1 - self.present, index));
        look_ahead(other);
        look_ahead(volume.property(0, index));
        look_ahead(present.wrapping_add(REACH * volume.strides[1]));
        // SAFETY: the caller's promise.
        unsafe {
            let (earlier, square) = (R::load(other), R::load(volume.property(0, index)));
            let lines = [volume.line(0, present), if AXES == 3 { volume.line(1, present) } else { column }, column];
            let mut curvature = laplacian::<R, AXES>(&lines);
            if self.has_potential {
                curvature = (-R::load(volume.property(1, index))).mul_add(column[REACH], curvature);
            }
            let mut next =
                damping * square.mul_add(curvature, (-damping).mul_add(earlier, column[REACH] + column[REACH]));
            each_axis!(AXIS of AXES {
                if LAYERS && let Some(memory) = volume.layers[AXIS].memory_of(AXIS, cell) {
                    next = (damping * square).mul_add(self.absorb((AXIS, cell[AXIS]), memory, lines[AXIS]), next);
                }
            });
            next.store(other);
            if SURFACE {
                volume.mirror(other, cell[DEPTH], false, -next);
            }
        }
    }

    /// Adds one layer's part to cells that were stepped without.
    #[inline(always)]
    unsafe fn amend<R: Real<Scalar = T>>(&self, axis: usize, cell: [usize; 3], damping: R, memory: *mut T) {
        let (volume, index) = (&self.volume, self.volume.index(cell));
        let next = volume.field(1 - self.present, index);
        thrice!(ARRAY { look_ahead(memory.wrapping_add(ARRAY * volume.layers[axis].strides[2])) });
        // SAFETY: the caller's promise.
        unsafe {
            let added =
                self.absorb((axis, cell[axis]), anew(memory), volume.line(axis, volume.centre(self.present, index)));
            (damping * R::load(volume.property(0, index))).mul_add(added, R::load(next)).store(next);
        }
    }

    /// What a layer adds to the curvature along its axis. The neighbours' memories are stepped here too, to save a pass.
    #[inline(always)]
    unsafe fn absorb<R: Real<Scalar = T>>(&self, (axis, place): (usize, usize), memory: *mut T, line: [R; 9]) -> R {
        let layer = &self.volume.layers[axis];
        // SAFETY: the caller's promise.
        unsafe {
            let (gain, decay) = (layer.profile::<R>(axis, 2, place), layer.profile::<R>(axis, 3, place));
            let earlier = layer.line::<R>(axis, memory, self.present);
            let slopes = nine!(N in [2, 3, 4, 5] {
                decay[N].mul_add(earlier[N], gain[N] * slope([line[N - 1], line[N], line[N + 1], line[N + 2]]))
            });
            slopes[2].store(memory.add((1 - self.present) * layer.strides[2]));
            let added = slope(slopes);
            let mut curvature = R::of(SECOND_DERIVATIVE[0]).mul_add(line[REACH], added);
            unroll!(K in [4, 3, 2, 1] {
                curvature = R::of(SECOND_DERIVATIVE[K]).mul_add(line[REACH - K] + line[REACH + K], curvature);
            });
            added + layer.remember((axis, place, false), (memory, 2), curvature)
        }
    }
}
