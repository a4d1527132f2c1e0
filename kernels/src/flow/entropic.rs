//! The entropic collision of Karlin, Bösch and Chikatamarla (2014), in the variant that has only the shear stress in
//! its part s (Bösch, Chikatamarla and Karlin 2015).

use super::lattice::direction;
use super::moments::{at, from_cumulants};
use super::{Collision, D3Q27, Lattice, MAX_Q, Moments, Physics, opposite};
use crate::Real;

/// With f = f_eq + s + h, where s = 9/2 w c . P c holds the shear stress P,
///
/// f' = f_eq + (1 - rate) (s - h <s|h> / <h|h>), and <x|y> = sum x y / f_eq.
///
/// That is the papers' f - beta (2 s + gamma h), with the gamma that gives the most entropy. The force moves the
/// equilibrium from the velocity u to u + a: the exact difference of Kupershtokh (2004).
///
/// This s has no other Hermite moment. One that has no other raw moment is the same on D2Q9, but in 3-D it lets
/// a flow diverge where a wall meets an outlet.
#[derive(Clone, Copy)]
pub struct Kbc;

#[derive(Clone, Copy)]
pub struct Cell<R> {
    excess: R,
    u: [R; 3],
    /// The xx, yy and zz parts of P.
    normal: [R; 3],
    /// Its yz, xz and xy parts.
    shear: [R; 3],
    rate: R,
}

impl Collision for Kbc {
    const NAME: &str = "kbc";
    type Relaxed<R: Real> = Cell<R>;

    #[inline(always)]
    fn relax<L: Lattice, R: Real>(f: &[R; MAX_Q], rate: R, _: [R; 3], _: &Physics<R::Scalar>) -> Cell<R> {
        let before = Moments::of::<L>(f);
        let (density, deviator) = (R::of(1.) + before.excess, before.deviator::<L>());
        let (normal, shear) = (triple!(A => density * deviator[A]), triple!(A => density * before.shear[A]));
        Cell { excess: before.excess, u: before.velocity, normal, shear, rate }
    }

    #[inline(always)]
    fn leaving<L: Lattice, R: Real>(
        cell: &Cell<R>,
        f: &[R; MAX_Q],
        force: [R; 3],
        physics: &Physics<R::Scalar>,
    ) -> [R; MAX_Q] {
        let (mut h, s) = (equilibrium::<L, R>(cell.excess, cell.u), cell.stress::<L>(R::of(1.)));
        each_direction!(I in L, { h[I] = f[I] - h[I] - s[I] });
        let keep = R::of(1.) - cell.rate;
        let gain = -keep * cell.overlap::<L>(&s, &h);

        // Without a force the equilibrium is f - s - h, which need not be held in registers.
        let (mut after, stress_gain, gain) = match physics.forced {
            true => (equilibrium::<L, R>(cell.excess, triple!(A => cell.u[A] + force[A])), keep, gain),
            false => (*f, -cell.rate, gain - R::of(1.)),
        };
        let s = cell.stress::<L>(stress_gain);
        each_direction!(I in L, { after[I] = gain.mul_add(h[I], after[I] + s[I]) });
        after
    }
}

impl<R: Real> Cell<R> {
    /// The part s, times a factor.
    #[inline(always)]
    fn stress<L: Lattice>(&self, factor: R) -> [R; MAX_Q] {
        let mut s = [R::of(0.); MAX_Q];
        each_direction!(I in L, {
            if const { I % 2 == 1 } {
                let (c, shell) = const { (L::C[I], shell(L::C[I])) };
                let scale = factor * R::of(4.5 * L::W[I]);
                // Adding to -0 changes nothing, so the compiler drops it.
                let mut sum = R::of(-0.);
                thrice!(A {
                    // P has no trace, so its parts along two axes sum to minus the third.
                    if shell == 1 && c[A] != 0 {
                        sum = scale * self.normal[A];
                    } else if shell == 2 && c[A] == 0 && L::DIMENSIONS == 3 {
                        sum = -scale * self.normal[A];
                    }
                });
                thrice!(A {
                    let sign = c[(A + 1) % 3] * c[(A + 2) % 3];
                    if sign != 0 {
                        sum = (if sign > 0 { scale + scale } else { -(scale + scale) }).mul_add(self.shear[A], sum);
                    }
                });
                (s[I], s[const { opposite(I) }]) = (sum, sum);
            }
        });
        s
    }

    /// <s|h> / <h|h>.
    ///
    /// The equilibrium is a product over the axes. Along each, the product of two of its three factors is in
    /// proportion to the inverse of the third, so the sums need no division. On D3Q19 that is 1 / f_eq only to first
    /// order in u.
    #[inline(always)]
    fn overlap<L: Lattice>(&self, s: &[R; MAX_Q], h: &[R; MAX_Q]) -> R {
        let inverse = triple!(A => {
            let u = self.u[A];
            let (even, rest) = ((u * u).mul_add(R::of(3.), R::of(1.)), (u * u).mul_add(R::of(-6.), R::of(4.)));
            let (down, up) = (u.mul_add(R::of(-3.), even), u.mul_add(R::of(3.), even));
            [rest * up, down * up, rest * down]
        });
        // Each holds <s|h> and <h|h>.
        let mut all = [R::of(-0.); 2];
        thrice!(Z {
            let mut plane = [R::of(-0.); 2];
            thrice!(Y {
                let mut row = [R::of(-0.); 2];
                thrice!(X {
                    const C: [isize; 3] = [X as isize - 1, Y as isize - 1, Z as isize - 1];
                    if let Some(i) = const { direction::<L>(C) } {
                        let reweighting = if L::Q == 19 { D3Q27::SHELL_WEIGHTS[shell(C)] / L::W[i] } else { 1. };
                        accumulate(&mut row, inverse[0][X] * R::of(reweighting) * h[i], [s[i], h[i]]);
                    }
                });
                accumulate(&mut plane, inverse[1][Y], row);
            });
            if const { L::DIMENSIONS == 3 } {
                accumulate(&mut all, inverse[2][Z], plane);
            } else if Z == 1 {
                all = plane;
            }
        });

        // Where h is only rounding error it holds mass and momentum, which a large ratio would multiply.
        let mut size = self.shear[2] * self.shear[2];
        thrice!(A {
            if const { A < L::DIMENSIONS } {
                size = self.normal[A].mul_add(self.normal[A], size);
            }
            if const { A < 2 && L::DIMENSIONS == 3 } {
                size = self.shear[A].mul_add(self.shear[A], size);
            }
        });
        let floor = size.mul_add(R::of(if size_of::<R::Scalar>() == 4 { 1e-5 } else { 1e-14 }), R::of(1e-32));
        all[0] / (all[1] + floor)
    }
}

#[inline(always)]
fn accumulate<R: Real>(sums: &mut [R; 2], factor: R, terms: [R; 2]) {
    *sums = [factor.mul_add(terms[0], sums[0]), factor.mul_add(terms[1], sums[1])];
}

/// The number of axes along which a velocity moves.
const fn shell([x, y, z]: [isize; 3]) -> usize {
    (x * x + y * y + z * z) as usize
}

/// The populations with the Maxwellian's moments. Where the lattice is a whole product, so are they, and spreading
/// the mass along one axis after another takes half the work of the series.
#[inline(always)]
fn equilibrium<L: Lattice, R: Real>(excess: R, u: [R; 3]) -> [R; MAX_Q] {
    if const { L::Q == 19 } {
        return from_cumulants::<L, R, 1>(excess, &Moments::equilibrium(excess, u).cumulants());
    }
    const REST: [f64; 3] = [1. / 6., 2. / 3., 1. / 6.];
    let by_x = spread(excess, 1., u[0]);
    let by_y = triple!(X => spread(by_x[X], REST[X], u[1]));
    let cube = triple!(X => triple!(Y => match L::DIMENSIONS {
        3 => spread(by_y[X][Y], REST[X] * REST[Y], u[2]),
        _ => [by_y[X][Y]; 3],
    }));
    let mut f = [R::of(0.); MAX_Q];
    each_direction!(I in L, { f[I] = at(&cube, const { triple!(AXIS => (L::C[I][AXIS] + 1) as usize) }) });
    f
}

/// Spreads the mass `weight + excess` over -1, 0 and 1, with the mean `u`. The results are less their weights too.
#[inline(always)]
fn spread<R: Real>(excess: R, weight: f64, u: R) -> [R; 3] {
    let (mass, half) = (R::of(weight) + excess, R::of(0.5) * u);
    let even = mass.mul_add(half * u, excess * R::of(1. / 6.));
    [mass.mul_add(-half, even), even.mul_add(R::of(-2.), excess), mass.mul_add(half, even)]
}
