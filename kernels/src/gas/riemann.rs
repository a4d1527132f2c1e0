//! The flux through a face, from the primitive values on its two sides.

use super::state::{DENSITY, ENERGY, Ideal, MATERIAL, PRESSURE, Values};
use crate::Real;

/// What carries the other values with it.
#[inline(always)]
fn flux<R: Real>(cell: Values<R>, mass: R, momentum: R, energy: R) -> Values<R> {
    [mass, momentum, mass * cell[2], mass * cell[3], energy, mass * cell[MATERIAL]]
}

#[inline(always)]
fn own_flux<R: Real>(cell: Values<R>, energy: R) -> Values<R> {
    let mass = cell[DENSITY] * cell[1];
    flux(cell, mass, mass.mul_add(cell[1], cell[PRESSURE]), (energy + cell[PRESSURE]) * cell[1])
}

/// Toro's HLLC, with Davis's bounds on the waves' speeds.
#[inline(always)]
pub fn hllc<R: Real>(gas: Ideal<R::Scalar>, left: Values<R>, right: Values<R>) -> Values<R> {
    let (sounds, zero) = ([gas.sound(left), gas.sound(right)], R::of(0.));
    let slowest = (left[1] - sounds[0]).lesser(right[1] - sounds[1]);
    let fastest = (left[1] + sounds[0]).greater(right[1] + sounds[1]);
    let swept = [left[DENSITY] * (slowest - left[1]), right[DENSITY] * (fastest - right[1])];
    // Not fused, so that it is exactly zero between mirror images.
    let contact =
        (right[PRESSURE] - left[PRESSURE] + (swept[0] * left[1] - swept[1] * right[1])) / (swept[0] - swept[1]);

    let (from_left, mut cell) = (zero.at_most(contact), left);
    each_value!(N { cell[N] = R::select(from_left, left[N], right[N]) });
    let (wave, swept) = (R::select(from_left, slowest, fastest), R::select(from_left, swept[0], swept[1]));
    let (speed, pressure, energy) = (cell[1], cell[PRESSURE], gas.conserved(cell)[ENERGY]);
    let (between, scale) = (swept.mul_add(contact - speed, pressure), contact / (wave - contact));
    let mass = swept * scale;
    let heat = scale * (wave - speed).mul_add(energy, between.mul_add(wave, -(pressure * speed)));
    let star = [mass, mass.mul_add(contact, between), heat];

    let (is_subsonic, own) = (slowest.below(zero) & zero.below(fastest), own_flux(cell, energy));
    let [mass, momentum, heat] = triple!(N => R::select(is_subsonic, star[N], own[[DENSITY, 1, ENERGY][N]]));
    flux(cell, mass, momentum, heat)
}

/// Rusanov's flux. Between cells' means it keeps density and pressure positive.
#[inline(always)]
pub fn rusanov<R: Real>(gas: Ideal<R::Scalar>, left: Values<R>, right: Values<R>) -> Values<R> {
    let speed = (left[1].abs() + gas.sound(left)).greater(right[1].abs() + gas.sound(right));
    let (before, after) = (gas.conserved(left), gas.conserved(right));
    let (mut flux, other) = (own_flux(left, before[ENERGY]), own_flux(right, after[ENERGY]));
    each_value!(N { flux[N] = R::of(0.5) * speed.mul_add(before[N] - after[N], flux[N] + other[N]) });
    flux
}
