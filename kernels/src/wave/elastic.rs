//! Velocities and stresses on a staggered grid (Virieux, 1986), with a free surface made of images.
//!
//! A velocity lies half a cell further along its axis, and a shear stress along both of its. Between cells the density is
//! the mean, and the rigidity the harmonic mean, which is zero next to a fluid.

use super::volume::look_ahead;
use super::{DEPTH, MECHANISMS, Mechanism, REACH, Stage, Volume};
use crate::{Real, Scalar};

/// The weights of the differences over 1, 3, 5 and 7 cells.
pub const FIRST_DERIVATIVE: [f64; 4] = [1225. / 1024., -245. / 3072., 49. / 5120., -5. / 7168.];

/// The order of the arrays on a grid of so many axes.
#[derive(Clone, Copy)]
pub struct Slots(pub usize);

impl Slots {
    /// Of the medium: the density, Lamé's first parameter, one over the rigidity, and perhaps the loss.
    pub const DENSITY: usize = 0;
    /// The place of the first parameter, lambda.
    pub const LAME: usize = 1;
    /// That of one over the rigidity, which is infinite in a fluid.
    pub const COMPLIANCE: usize = 2;
    /// That of about 1 / Q.
    pub const LOSS: usize = 3;

    /// How many there are. They come first.
    pub const fn stresses(self) -> usize {
        self.0 * (self.0 + 1) / 2
    }

    /// The field of the normal stress along an axis.
    pub const fn normal(self, axis: usize) -> usize {
        if axis == DEPTH { self.0 - 1 } else { axis }
    }

    /// The field of stress `ab`, with the axes in either order.
    pub const fn stress(self, a: usize, b: usize) -> usize {
        match self.0 {
            _ if a == b => self.normal(a),
            2 => 2,
            _ => 2 + a + b,
        }
    }

    /// The field of the velocity along an axis.
    pub const fn velocity(self, axis: usize) -> usize {
        self.stresses() + self.normal(axis)
    }

    /// How many fields there are, with the memories of relaxation or without.
    pub const fn fields(self, relaxes: bool) -> usize {
        self.0 + self.stresses() * if relaxes { 1 + MECHANISMS } else { 1 }
    }
}

/// The first half of a step.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Velocities<T, const AXES: usize>(pub Volume<T>);

/// The second half.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Stresses<T, const AXES: usize> {
    /// Its velocities are read, and its stresses updated.
    pub volume: Volume<T>,
    /// Unused unless it `relaxes`.
    pub mechanisms: [Mechanism<T>; MECHANISMS],
    /// Whether the medium has a loss, and the fields have memories of it.
    pub relaxes: bool,
}

impl<T: Scalar> Volume<T> {
    /// That of a field along an axis, half a cell `ahead` of where the field lies or else behind. In a layer it takes the
    /// `memory` of this number.
    #[inline(always)]
    unsafe fn derivative<R: Real<Scalar = T>, const LAYERS: bool>(
        &self,
        (field, memory): (usize, usize),
        axis: usize,
        ahead: bool,
        cell: [usize; 3],
    ) -> R {
        // SAFETY: the caller's promise.
        unsafe {
            let (centre, above) = (self.centre(field, self.index(cell)), REACH + usize::from(ahead));
            look_ahead(centre.wrapping_add(if axis == 0 { 0 } else { (above - 1) * self.strides[axis - 1] }));
            let line = self.line::<R>(axis, centre);
            let mut sum = R::of(FIRST_DERIVATIVE[3]) * (line[above + 3] - line[above - 4]);
            unroll!(K in [2, 1, 0] { sum = R::of(FIRST_DERIVATIVE[K]).mul_add(line[above + K] - line[above - 1 - K], sum) });
            match self.layers[axis].memory_of(axis, cell).filter(|_| LAYERS) {
                Some(first) => sum + self.layers[axis].remember((axis, cell[axis], ahead), (first, memory), sum),
                None => sum,
            }
        }
    }

    /// The sum of a property at a cell and at the next along an axis.
    #[inline(always)]
    unsafe fn pair<R: Real<Scalar = T>>(&self, property: usize, index: usize, axis: usize) -> R {
        // SAFETY: the caller's promise.
        let line = unsafe { self.line::<R>(axis, self.property(property, index)) };
        line[REACH] + line[REACH + 1]
    }
}

impl<T: Scalar, const AXES: usize> Stage for Velocities<T, AXES> {
    type Scalar = T;
    const NAME: &str = "wave_velocities";
    const AXES: usize = AXES;
    const PARTS: usize = AXES;

    #[inline(always)]
    fn volume(&self) -> &Volume<T> {
        &self.0
    }

    /// A part is a component.
    #[inline(always)]
    unsafe fn update<R: Real<Scalar = T>, const LAYERS: bool, const SURFACE: bool>(
        &self,
        part: usize,
        cell: [usize; 3],
        damping: R,
    ) {
        let (volume, slots, index, a) = (&self.0, Slots(AXES), self.0.index(cell), [0, DEPTH, 1][part]);
        let at = volume.field(slots.velocity(a), index);
        look_ahead(at);
        look_ahead(volume.property(Slots::DENSITY, index));
        // SAFETY: the caller's promise.
        unsafe {
            let mut force = volume.derivative::<R, LAYERS>((slots.stress(a, 0), slots.normal(a)), 0, a == 0, cell);
            each_axis!(B of AXES {
                if B > 0 {
                    force = force + volume.derivative::<R, LAYERS>((slots.stress(a, B), slots.normal(a)), B, a == B, cell);
                }
            });
            let lightness = R::of(2.) / volume.pair(Slots::DENSITY, index, a);
            let velocity = damping * lightness.mul_add(force, damping * R::load(at));
            velocity.store(at);
            if SURFACE {
                volume.mirror(at, cell[DEPTH], a == DEPTH, velocity);
            }
        }
    }
}

impl<T: Scalar, const AXES: usize> Stresses<T, AXES> {
    /// That of velocity `a` along axis `b`.
    #[inline(always)]
    unsafe fn gradient<R: Real<Scalar = T>, const LAYERS: bool>(&self, [a, b]: [usize; 2], cell: [usize; 3]) -> R {
        let slots = Slots(AXES);
        // SAFETY: the caller's promise.
        unsafe { self.volume.derivative::<R, LAYERS>((slots.velocity(a), AXES + slots.normal(a)), b, a != b, cell) }
    }

    /// Steps a stress by its elastic rate. `b` is the later axis.
    #[inline(always)]
    unsafe fn raise<R: Real<Scalar = T>, const SURFACE: bool>(
        &self,
        [a, b]: [usize; 2],
        cell: [usize; 3],
        damping: R,
        rate: R,
    ) {
        let (volume, slots, index) = (&self.volume, Slots(AXES), self.volume.index(cell));
        let (slot, mut change) = (slots.stress(a, b), rate);
        // SAFETY: the caller's promise.
        unsafe {
            if self.relaxes {
                let loss = R::load(volume.property(Slots::LOSS, index));
                thrice!(N {
                    let memory = volume.field(slots.fields(false) + MECHANISMS * slot + N, index);
                    change = change - self.mechanisms[N].take(memory, loss, rate);
                });
            }
            let at = volume.field(slot, index);
            look_ahead(at);
            let is_free = SURFACE && a == DEPTH && cell[DEPTH] == 0 && volume.has_surface;
            let stress = if is_free { R::of(0.) } else { damping * damping.mul_add(R::load(at), change) };
            stress.store(at);
            if SURFACE && b == DEPTH {
                volume.mirror(at, cell[DEPTH], a != DEPTH, -stress);
            }
        }
    }
}

impl<T: Scalar, const AXES: usize> Stage for Stresses<T, AXES> {
    type Scalar = T;
    const NAME: &str = "wave_stresses";
    const AXES: usize = AXES;
    const PARTS: usize = 1 + Slots(AXES).stresses() - AXES;

    #[inline(always)]
    fn volume(&self) -> &Volume<T> {
        &self.volume
    }

    /// The first part is the normal stresses, and each other a shear stress.
    #[inline(always)]
    unsafe fn update<R: Real<Scalar = T>, const LAYERS: bool, const SURFACE: bool>(
        &self,
        part: usize,
        cell: [usize; 3],
        damping: R,
    ) {
        let (volume, index, mut stretches) = (&self.volume, self.volume.index(cell), [R::of(0.); 3]);
        look_ahead(volume.property(Slots::COMPLIANCE, index));
        // SAFETY: the caller's promise.
        unsafe {
            if part > 0 {
                let [a, b] = [[0, DEPTH], [1, DEPTH], [0, 1]][part - 1];
                let near: R = volume.pair(Slots::COMPLIANCE, index, a);
                let rigidity = R::of(4.) / (near + volume.pair(Slots::COMPLIANCE, index + volume.strides[b - 1], a));
                let shear = self.gradient::<R, LAYERS>([a, b], cell) + self.gradient::<R, LAYERS>([b, a], cell);
                return self.raise::<R, SURFACE>([a, b], cell, damping, rigidity * shear);
            }
            look_ahead(volume.property(Slots::LAME, index));
            each_axis!(A of AXES { stretches[A] = self.gradient::<R, LAYERS>([A, A], cell) });
            let swelling = if AXES == 3 { stretches[0] + stretches[1] } else { stretches[0] } + stretches[DEPTH];
            let isotropic = R::load(volume.property(Slots::LAME, index)) * swelling;
            let stiffness = R::of(2.) / R::load(volume.property(Slots::COMPLIANCE, index));
            each_axis!(A of AXES {
                self.raise::<R, SURFACE>([A, A], cell, damping, stiffness.mul_add(stretches[A], isotropic));
            });
        }
    }
}
