//! The parabola in a cell, from its mean and those of two cells on each side.

use crate::{Mask, Real};

/// How far the parabola's two ends lie from its mean.
#[derive(Clone, Copy)]
pub struct Parabola<R> {
    pub left: R,
    pub right: R,
}

/// The four steps between five means.
#[derive(Clone, Copy)]
pub struct Steps<R>([R; 4]);

#[inline(always)]
fn clamp<R: Real>(value: R, low: R, high: R) -> R {
    value.greater(low).lesser(high)
}

/// The nearest value between zero and a bound.
#[inline(always)]
fn towards<R: Real>(value: R, bound: R) -> R {
    clamp(value, bound.lesser(R::of(0.)), bound.greater(R::of(0.)))
}

impl<R: Real> Steps<R> {
    #[inline(always)]
    pub fn new(means: [R; 5]) -> Self {
        Self([means[1] - means[0], means[2] - means[1], means[3] - means[2], means[4] - means[3]])
    }

    /// Half the central slopes of the three middle cells.
    #[inline(always)]
    fn half_slopes(self) -> [R; 3] {
        triple!(N => R::of(0.25) * (self.0[N] + self.0[N + 1]))
    }

    /// The same with van Leer's limiter.
    #[inline(always)]
    fn limited_half_slopes(self) -> [R; 3] {
        let (Self(steps), slopes, zero) = (self, self.half_slopes(), R::of(0.));
        triple!(N => clamp(slopes[N], steps[N].greater(steps[N + 1]).lesser(zero), steps[N].lesser(steps[N + 1]).greater(zero)))
    }

    #[inline(always)]
    fn curvatures(self) -> [R; 3] {
        triple!(N => self.0[N + 1] - self.0[N])
    }

    #[inline(always)]
    fn through(self, [before, own, after]: [R; 3]) -> Parabola<R> {
        let third = R::of(1. / 3.);
        Parabola {
            left: third.mul_add(before - own, R::of(-0.5) * self.0[1]),
            right: third.mul_add(own - after, R::of(0.5) * self.0[2]),
        }
    }

    /// Its ends lie between the means on their two sides, but it may still overshoot between them.
    #[inline(always)]
    pub fn limited(self) -> Parabola<R> {
        self.through(self.limited_half_slopes())
    }

    /// Where the curvature is smooth, the unlimited parabola of fourth order takes the place of `otherwise`. So the
    /// crests of waves are not clipped. A looser test lets ripples grow beside a contact.
    #[inline(always)]
    pub fn unless_smooth(self, otherwise: Parabola<R>) -> Parabola<R> {
        let ([before, own, after], free) = (self.curvatures(), self.through(self.half_slopes()));
        let is_smooth = ((before - own).abs() + (after - own).abs()).below(R::of(0.5) * own.abs());
        Parabola {
            left: R::select(is_smooth, free.left, otherwise.left),
            right: R::select(is_smooth, free.right, otherwise.right),
        }
    }

    /// The limited parabola, drawn towards the neighbours' values where the cell is in a jump that `may` be a contact.
    #[inline(always)]
    pub fn steepened(self, may: R::Mask) -> Parabola<R> {
        let (Self(steps), [before, _, after], slopes) = (self, self.curvatures(), self.limited_half_slopes());
        let (plain, zero) = (self.through(slopes), R::of(0.));
        let is_jump = may & (before * after).below(zero);
        if !is_jump.any() {
            return plain;
        }
        let sharpness = ((before - after) / (steps[1] + steps[2])).mul_add(R::of(20. / 6.), R::of(-1.));
        let share = clamp(sharpness, zero, R::of(1.));
        let drawn = |end: R, to: R| R::select(is_jump, share.mul_add(to - end, end), end);
        Parabola { left: drawn(plain.left, slopes[0] - steps[1]), right: drawn(plain.right, steps[2] - slopes[2]) }
    }
}

impl<R: Real> Parabola<R> {
    /// With no extremum inside the cell.
    #[inline(always)]
    pub fn monotone(self) -> Self {
        Self { left: towards(self.left, R::of(-2.) * self.right), right: towards(self.right, R::of(-2.) * self.left) }
    }
}

/// How much of its parabolas a cell gives up for lying in a strong, narrow shock, from 0 to 1. It takes five pressures,
/// and the velocities on its two sides.
#[inline(always)]
pub fn flattening<R: Real>(pressures: [R; 5], [before, after]: [R; 2]) -> R {
    let (near, far) = ((pressures[3] - pressures[1]).abs(), (pressures[4] - pressures[0]).abs());
    let in_shock = after.below(before) & (R::of(0.33) * pressures[1].lesser(pressures[3])).below(near);
    if !in_shock.any() {
        return R::of(0.);
    }
    let narrowness = (near / far.greater(near)).mul_add(R::of(10.), R::of(-7.5));
    R::select(in_shock, clamp(narrowness, R::of(0.), R::of(1.)), R::of(0.))
}
