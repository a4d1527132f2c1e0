//! From populations to moments and back, one axis at a time.
//!
//! The lattices are parts of the tensor product of {-1, 0, 1}, so both transforms factor by axis. A velocity that
//! a lattice lacks is `None`, and the compiler drops the arithmetic on it.

use super::lattice::{Lattice, MAX_Q, direction};
use crate::Real;

/// Values indexed along x, y and z: by order for moments, by velocity + 1 for populations.
pub type Cube<V> = [[[V; 3]; 3]; 3];

/// The hydrodynamic moments of a cell.
#[derive(Clone, Copy)]
pub struct Moments<R> {
    /// Density minus 1.
    pub excess: R,
    /// Momentum over density.
    pub velocity: [R; 3],
    /// The xx, yy and zz parts of the stress: the covariance of the particles' velocity, minus I/3.
    pub normal: [R; 3],
    /// Its yz, xz and xy parts.
    pub shear: [R; 3],
}

impl<R: Real> Moments<R> {
    /// With no stress.
    #[inline(always)]
    pub fn equilibrium(excess: R, velocity: [R; 3]) -> Self {
        Self { excess, velocity, normal: [R::of(0.); 3], shear: [R::of(0.); 3] }
    }

    /// Copies the moments that the lattice has.
    #[inline(always)]
    pub(super) fn assign<L: Lattice>(&mut self, other: &Self) {
        (self.excess, self.shear[2]) = (other.excess, other.shear[2]);
        thrice!(A {
            if const { A < L::DIMENSIONS } {
                (self.velocity[A], self.normal[A]) = (other.velocity[A], other.normal[A]);
            }
        });
        if const { L::DIMENSIONS == 3 } {
            self.shear = other.shear;
        }
    }

    /// Its part `ab`, for any two axes.
    #[inline(always)]
    pub fn stress(&self, a: usize, b: usize) -> R {
        if a == b { self.normal[a] } else { self.shear[3 - a - b] }
    }

    /// Of populations that are stored minus their rest weights.
    #[inline(always)]
    pub fn of<L: Lattice>(f: &[R; MAX_Q]) -> Self {
        Self::from_raw::<L>(&raw_moments::<L, R>(f))
    }

    #[inline(always)]
    pub(super) fn from_raw<L: Lattice>(raw: &Cube<R>) -> Self {
        Self::from_scaled::<L>(raw, R::of(1.))
    }

    /// For raw moments in units where the fluid at rest has density `scale`. The excess stays in those.
    #[inline(always)]
    pub(super) fn from_scaled<L: Lattice>(raw: &Cube<R>, scale: R) -> Self {
        let excess = raw[0][0][0];
        let volume = R::of(1.) / (scale + excess);
        let mut moments = Self::equilibrium(excess, [R::of(0.); 3]);
        thrice!(A {
            if const { A < L::DIMENSIONS } {
                moments.velocity[A] = at(raw, const { unit(A) }) * volume;
            }
        });
        let u = moments.velocity;
        thrice!(A { thrice!(B {
            if const { A <= B && B < L::DIMENSIONS } {
                let second = at(raw, const { raised(unit(A), B) });
                let second = if A == B { excess.mul_add(R::of(-1. / 3.), second) } else { second };
                let covariance = second.mul_add(volume, -(u[A] * u[B]));
                *if A == B { &mut moments.normal[A] } else { &mut moments.shear[(6 - A - B) % 3] } = covariance;
            }
        }); });
        moments
    }

    /// The inverse of `from_raw`.
    #[inline(always)]
    pub(super) fn raw(&self) -> Cube<R> {
        let (mut raw, density, u) = ([[[self.excess; 3]; 3]; 3], R::of(1.) + self.excess, self.velocity);
        thrice!(A {
            *at_mut(&mut raw, const { unit(A) }) = density * u[A];
            thrice!(B {
                let resting = if A == B { self.excess * R::of(1. / 3.) } else { R::of(0.) };
                let second = density.mul_add(u[A].mul_add(u[B], self.stress(A, B)), resting);
                *at_mut(&mut raw, const { raised(unit(A), B) }) = second;
            });
        });
        raw
    }

    /// The populations that have these moments and no cumulant above the second order.
    #[inline(always)]
    pub fn populations<L: Lattice>(&self) -> [R; MAX_Q] {
        from_cumulants::<L, R, 2>(self.excess, &self.cumulants())
    }

    /// The velocity and stress by their orders. The rest is zero.
    #[inline(always)]
    pub(super) fn cumulants(&self) -> Cube<R> {
        let mut cumulants = [[[R::of(0.); 3]; 3]; 3];
        thrice!(A {
            *at_mut(&mut cumulants, const { unit(A) }) = self.velocity[A];
            thrice!(B { *at_mut(&mut cumulants, const { raised(unit(A), B) }) = self.stress(A, B) });
        });
        cumulants
    }

    /// The stress without its trace.
    #[inline(always)]
    pub fn deviator<L: Lattice>(&self) -> [R; 3] {
        let bulk = mean::<L, R>(self.normal);
        triple!(A => if A < L::DIMENSIONS { self.normal[A] - bulk } else { R::of(0.) })
    }
}

/// The mean over the lattice's axes.
#[inline(always)]
pub(super) fn mean<L: Lattice, R: Real>([x, y, z]: [R; 3]) -> R {
    if const { L::DIMENSIONS == 2 } { (x + y) * R::of(0.5) } else { (x + y + z) * R::of(1. / 3.) }
}

/// The populations with the given cumulants up to `ORDER`, and none above. The second are less I/3.
#[inline(always)]
pub(super) fn from_cumulants<L: Lattice, R: Real, const ORDER: usize>(excess: R, cumulants: &Cube<R>) -> [R; MAX_Q] {
    from_series::<L, R>(&series::<L, R, ORDER>(R::of(1.), excess, cumulants))
}

/// The Hermite moments of those populations, halved once for each axis along which their order is not 0.
///
/// The Hermite moments over n! are the Taylor coefficients g of rho exp(sum_m K_m k^m / m!). Differentiating
/// along an axis i gives n_i g[n] = sum_m m_i K_m g[n - m] / m!.
#[inline(always)]
pub(super) fn series<L: Lattice, R: Real, const ORDER: usize>(scale: R, excess: R, cumulants: &Cube<R>) -> Cube<R> {
    let mut g = [[[scale + excess; 3]; 3]; 3];
    thrice!(A { thrice!(B { thrice!(C {
        if const { A + B + C > 0 && has_moment::<L>([A, B, C]) } {
            g[A][B][C] = coefficient::<R, ORDER, A, B, C>(&g, cumulants);
        }
    }); }); });
    g[0][0][0] = excess;
    g
}

/// A lattice has the moment of an order if it has a velocity along just those axes.
pub(super) const fn has_moment<L: Lattice>([a, b, c]: [usize; 3]) -> bool {
    direction::<L>([(a > 0) as isize, (b > 0) as isize, (c > 0) as isize]).is_some()
}

/// What turns a Taylor coefficient of this order into a term of the series.
pub(super) const fn halving([a, b, c]: [usize; 3]) -> f64 {
    1. / (1 << (a % 2 + b % 2 + c % 2)) as f64
}

#[inline(always)]
fn coefficient<R: Real, const ORDER: usize, const A: usize, const B: usize, const C: usize>(
    g: &Cube<R>,
    cumulants: &Cube<R>,
) -> R {
    let mut sum = R::of(-0.);
    // The term that needs the latest coefficient comes last, which keeps the chain of dependence short.
    unroll!(X in [2, 1, 0] { unroll!(Y in [2, 1, 0] { unroll!(Z in [2, 1, 0] {
        if const { X <= A && Y <= B && Z <= C && X + Y + Z <= ORDER && [X, Y, Z][pivot([A, B, C])] > 0 } {
            let (factor, [a, b, c]) = const {
                let axis = pivot([A, B, C]);
                let factorials = 1 << (X / 2 + Y / 2 + Z / 2);
                let rest = [A.saturating_sub(X), B.saturating_sub(Y), C.saturating_sub(Z)];
                let taylor = [X, Y, Z][axis] as f64 / ([A, B, C][axis] * factorials) as f64;
                (taylor * halving([A, B, C]) / halving(rest), rest)
            };
            let weighted = if factor == 1. { cumulants[X][Y][Z] } else { cumulants[X][Y][Z] * R::of(factor) };
            sum = weighted.mul_add(g[a][b][c], sum);
        }
    }); }); });
    sum
}

/// The sums of f c_x^a c_y^b c_z^c.
#[inline(always)]
pub(super) fn raw_moments<L: Lattice, R: Real>(f: &[R; MAX_Q]) -> Cube<R> {
    let by_z = triple!(X => triple!(Y => merge(triple!(Z => {
        let found = const { direction::<L>([X as isize - 1, Y as isize - 1, Z as isize - 1]) };
        found.is_some().then_some(f[found.unwrap_or(0)])
    }))));
    let by_y = triple!(X => triple!(C => merge(triple!(Y => by_z[X][Y][C]))));
    let by_x = triple!(B => triple!(C => merge(triple!(X => by_y[X][C][B]))));
    triple!(A => triple!(B => triple!(C => by_x[B][C][A].unwrap_or(R::of(0.)))))
}

/// The populations whose [`series`] is `g`. A lattice ignores the moments that it lacks.
#[inline(always)]
pub(super) fn from_series<L: Lattice, R: Real>(g: &Cube<R>) -> [R; MAX_Q] {
    let mut cube = [[[R::of(0.); 3]; 3]; 3];
    if const { L::Q == 27 } {
        let by_x = triple!(B => triple!(C => split(triple!(A => g[A][B][C]))));
        cube = triple!(X => split_plane(triple!(B => triple!(C => by_x[B][C][X]))));
    } else {
        let xy = split_plane(triple!(A => triple!(B => g[A][B][0])));
        thrice!(X { thrice!(Y { cube[X][Y][1] = xy[X][Y] }); });
        if const { L::Q == 19 } {
            // Summed along any axis, D3Q19 is D2Q9. That gives the diagonals, and they leave the rest.
            let xz = split_plane(triple!(A => g[A][0]));
            let yz = split_plane(g[0]);
            unroll!(SIDE in [0, 2] {
                unroll!(Z in [0, 2] { (cube[SIDE][1][Z], cube[1][SIDE][Z]) = (xz[SIDE][Z], yz[SIDE][Z]) });
                cube[SIDE][1][1] = xy[SIDE][1] - (xz[SIDE][0] + xz[SIDE][2]);
                cube[1][SIDE][1] = xy[1][SIDE] - (yz[SIDE][0] + yz[SIDE][2]);
                cube[1][1][SIDE] = xz[1][SIDE] - (yz[0][SIDE] + yz[2][SIDE]);
            });
            cube[1][1][1] = xy[1][1] - (cube[1][1][0] + cube[1][1][2]);
        }
    }
    let mut f = [R::of(0.); MAX_Q];
    each_direction!(I in L, {
        f[I] = at(&cube, const { triple!(AXIS => (L::C[I][AXIS] + 1) as usize) });
    });
    f
}

/// Populations at -1, 0 and 1 to raw moments of order 0, 1 and 2.
#[inline(always)]
fn merge<R: Real>([down, rest, up]: [Option<R>; 3]) -> [Option<R>; 3] {
    match (down, rest, up) {
        (Some(down), Some(rest), Some(up)) => {
            let moments = merged(down, rest, up);
            triple!(N => Some(moments[N]))
        }
        _ => [rest, None, None],
    }
}

#[inline(always)]
pub(super) fn merged<R: Real>(down: R, rest: R, up: R) -> [R; 3] {
    [(up + down) + rest, up - down, up + down]
}

/// The terms of a [`series`] along one axis, to populations at -1, 0 and 1.
#[inline(always)]
pub(super) fn split<R: Real>(g: [R; 3]) -> [R; 3] {
    split_raw([g[0], g[1], raw_second(g)])
}

/// Half the raw moment of order 2.
#[inline(always)]
pub(super) fn raw_second<R: Real>(g: [R; 3]) -> R {
    g[0].mul_add(R::of(1. / 6.), g[2])
}

/// As [`split`], from raw moments that are halved likewise.
#[inline(always)]
pub(super) fn split_raw<R: Real>([all, odd, even]: [R; 3]) -> [R; 3] {
    [even - odd, even.mul_add(R::of(-2.), all), even + odd]
}

#[inline(always)]
fn split_plane<R: Real>(g: [[R; 3]; 3]) -> [[R; 3]; 3] {
    let by_first = triple!(B => split(triple!(A => g[A][B])));
    triple!(X => split(triple!(B => by_first[B][X])))
}

#[inline(always)]
pub(super) fn at_mut<R>(cube: &mut Cube<R>, [a, b, c]: [usize; 3]) -> &mut R {
    &mut cube[a][b][c]
}

#[inline(always)]
pub(super) fn at<R: Copy>(cube: &Cube<R>, [a, b, c]: [usize; 3]) -> R {
    cube[a][b][c]
}

pub(super) const fn unit(axis: usize) -> [usize; 3] {
    raised([0; 3], axis)
}

pub(super) const fn raised(mut order: [usize; 3], axis: usize) -> [usize; 3] {
    order[axis] += 1;
    order
}

/// The axis whose recurrence has the fewest terms: one of order 1 if there is any.
const fn pivot(order: [usize; 3]) -> usize {
    match order {
        [1, _, _] => 0,
        [_, 1, _] => 1,
        [_, _, 1] => 2,
        [2, _, _] => 0,
        [_, 2, _] => 1,
        _ => 2,
    }
}
