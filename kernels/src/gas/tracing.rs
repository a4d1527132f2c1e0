//! What a cell sends to its two faces in a step: each wave brings the mean of the parabolas over the stretch that it
//! crosses.

use super::parabola::{Parabola, Steps};
use super::state::{DENSITY, Ideal, MATERIAL, PRESSURE, Values};
use crate::Real;

/// A face that would get less than this share of its cell's density or pressure gets the cell's mean.
const THINNEST_FACE: f64 = 1e-3;

/// The primitive values at the left and the right face of a cell. `ratio` is dt / dx, and `kept` the share of its
/// parabolas that flattening leaves.
#[inline(always)]
pub fn faces<R: Real>(
    gas: Ideal<R::Scalar>,
    own: Values<R>,
    parabolas: Values<Parabola<R>>,
    ratio: R,
    kept: R,
) -> [Values<R>; 2] {
    let sound = gas.sound(own);
    let waves = Waves {
        own,
        parabolas,
        kept,
        impedance: own[DENSITY] * sound,
        compliance: R::of(1.) / (own[DENSITY] * sound * sound),
        sound,
    };
    let courants = [ratio * (own[1] - sound), ratio * own[1], ratio * (own[1] + sound)];
    [waves.at::<false>(courants), waves.at::<true>(courants)]
}

/// Of the middle one of five cells.
#[inline(always)]
pub fn parabolas<R: Real>(gamma: R::Scalar, cells: [Values<R>; 5]) -> Values<Parabola<R>> {
    let [_, before, _, after, _] = cells;
    let jump = |value: usize| (after[value] - before[value]).abs();
    let (density, pressure) = (after[DENSITY].lesser(before[DENSITY]), after[PRESSURE].lesser(before[PRESSURE]));
    let is_contact = (R::of(0.01) * density).below(jump(DENSITY))
        & (jump(PRESSURE) * density).at_most(R::of(0.1) * R::splat(gamma) * jump(DENSITY) * pressure);
    let mut parabolas = [Parabola { left: R::of(0.), right: R::of(0.) }; 6];
    each_value!(N {
        let steps = Steps::new([cells[0][N], cells[1][N], cells[2][N], cells[3][N], cells[4][N]]);
        parabolas[N] = match N {
            DENSITY => steps.unless_smooth(steps.steepened(is_contact).monotone()),
            // A share must not overshoot, even where it is smooth.
            MATERIAL => steps.steepened(R::of(0.01).below(jump(MATERIAL))).monotone(),
            _ => steps.unless_smooth(steps.limited().monotone()),
        };
    });
    parabolas
}

#[derive(Clone, Copy)]
struct Waves<R> {
    own: Values<R>,
    parabolas: Values<Parabola<R>>,
    kept: R,
    sound: R,
    /// ρ c.
    impedance: R,
    /// 1 / (ρ c²).
    compliance: R,
}

/// The weights of a parabola's near and far end in its mean over a stretch.
#[derive(Clone, Copy)]
struct Stretch<R, const RIGHT: bool>(R, R);

impl<R: Real, const RIGHT: bool> Stretch<R, RIGHT> {
    /// A wave that moves away from the face brings the value at the face.
    #[inline(always)]
    fn new(courant: R, kept: R) -> Self {
        let length = if RIGHT { courant } else { -courant }.greater(R::of(0.)).lesser(R::of(1.));
        let rest = R::of(1.) - length;
        Self(kept * rest * rest, -(kept * rest * length))
    }

    #[inline(always)]
    fn mean(self, Parabola { left, right }: Parabola<R>) -> R {
        let (near, far) = if RIGHT { (right, left) } else { (left, right) };
        self.0.mul_add(near, self.1 * far)
    }
}

impl<R: Real> Waves<R> {
    #[inline(always)]
    fn at<const RIGHT: bool>(self, courants: [R; 3]) -> Values<R> {
        let Self { own, parabolas, kept, sound, impedance, compliance } = self;
        let [back, with, forth] = triple!(N => Stretch::<R, RIGHT>::new(courants[N], kept));
        // The invariants p ± ρ c u come with the sound waves, and the entropy and the rest with the gas.
        let falling = (-impedance).mul_add(back.mean(parabolas[1]), back.mean(parabolas[PRESSURE]));
        let rising = impedance.mul_add(forth.mean(parabolas[1]), forth.mean(parabolas[PRESSURE]));
        let pressure = R::of(0.5) * (rising + falling);
        let squeezed = (pressure - with.mean(parabolas[PRESSURE])) * compliance;
        let changes = [
            squeezed.mul_add(own[DENSITY], with.mean(parabolas[DENSITY])),
            R::of(0.5) * compliance * sound * (rising - falling),
            with.mean(parabolas[2]),
            with.mean(parabolas[3]),
            pressure,
            with.mean(parabolas[MATERIAL]),
        ];
        let most_lost = R::of(THINNEST_FACE - 1.);
        let is_sound = (most_lost * own[DENSITY]).below(changes[DENSITY]) & (most_lost * own[PRESSURE]).below(pressure);
        let mut face = own;
        each_value!(N { face[N] = R::select(is_sound, own[N] + changes[N], own[N]) });
        face
    }
}
