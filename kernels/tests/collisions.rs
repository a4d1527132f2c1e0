//! The collisions against their textbook definitions, on random states.

use rheon_kernels::flow::*;
use std::array::from_fn;

type State = [f64; MAX_Q];

fn cases<L: Lattice>() -> impl Iterator<Item = (State, Physics<f64>)> {
    let mut random = fastrand::Rng::with_seed(5);
    (0..100).map(move |case| {
        let acceleration =
            from_fn(|axis| if axis < L::DIMENSIONS && case % 3 > 0 { 1e-3 * (random.f64() - 0.5) } else { 0. });
        let physics = Physics {
            rate: 0.5 + 1.4 * random.f64(),
            magic: [0., random.f64()][random.usize(0..2)],
            acceleration,
            forced: acceleration != [0.; 3],
            ..Physics::default()
        };
        (from_fn(|i| L::W[i] * (1. + 0.4 * (random.f64() - 0.5))), physics)
    })
}

/// Takes and gives whole populations.
fn collide<L: Lattice, C: Collision>(f: &State, physics: &Physics<f64>) -> State {
    let (stored, force) = (from_fn(|i| f[i] - L::W[i]), physics.acceleration);
    let after =
        C::leaving::<L, f64>(&C::relax::<L, f64>(&stored, physics.rate, force, physics), &stored, force, physics);
    from_fn(|i| after[i] + L::W[i])
}

/// The moment of an order about a velocity.
fn moment<L: Lattice>(f: &State, order: [usize; 3], about: [f64; 3]) -> f64 {
    let power = |i: usize| (0..3).map(|a| (L::C[i][a] as f64 - about[a]).powi(order[a] as i32)).product::<f64>();
    (0..L::Q).map(|i| f[i] * power(i)).sum()
}

fn density_and_velocity<L: Lattice>(f: &State) -> (f64, [f64; 3]) {
    let density = moment::<L>(f, [0; 3], [0.; 3]);
    (density, from_fn(|axis| moment::<L>(f, from_fn(|a| usize::from(a == axis)), [0.; 3]) / density))
}

#[track_caller]
fn assert_same(value: f64, exact: f64) {
    assert!((value - exact).abs() < 1e-14, "{value} against {exact}");
}

fn check_bgk<L: Lattice>() {
    let dot = |a: [f64; 3], b: [f64; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    for (f, physics) in cases::<L>() {
        let (density, velocity) = density_and_velocity::<L>(&f);
        let (a, c) = (physics.acceleration, |i: usize| L::C[i].map(|part| part as f64));
        let u = from_fn(|axis| velocity[axis] + 0.5 * a[axis]);
        let equilibrium =
            |i: usize| L::W[i] * density * (1. + 3. * dot(c(i), u) + 4.5 * dot(c(i), u).powi(2) - 1.5 * dot(u, u));
        let force = |i: usize| L::W[i] * density * (3. * (dot(c(i), a) - dot(u, a)) + 9. * dot(c(i), u) * dot(c(i), a));
        let odd_rate =
            if physics.magic > 0. { 1. / (0.5 + physics.magic / (1. / physics.rate - 0.5)) } else { physics.rate };
        let departure = |i: usize| f[i] - equilibrium(i) + 0.5 * force(i);
        let collide = if physics.magic > 0. { collide::<L, Trt> } else { collide::<L, Srt> };
        for (i, after) in collide(&f, &physics).into_iter().enumerate().take(L::Q) {
            let (even, odd) = (departure(i) + departure(opposite(i)), departure(i) - departure(opposite(i)));
            assert_same(after, f[i] + force(i) - 0.5 * (physics.rate * even + odd_rate * odd));
        }
    }
}

#[test]
fn srt_and_trt_relax_with_guo_forcing() {
    check_bgk::<D2Q9>();
    check_bgk::<D3Q19>();
    check_bgk::<D3Q27>();
}

/// Isserlis's theorem: a Gaussian's central moment is the sum over all pairings of its axes.
fn gaussian(axes: &[usize], covariance: &impl Fn(usize, usize) -> f64) -> f64 {
    let Some((&first, rest)) = axes.split_first() else { return 1. };
    (0..rest.len())
        .map(|n| covariance(first, rest[n]) * gaussian(&[&rest[..n], &rest[n + 1..]].concat(), covariance))
        .sum()
}

fn check_cumulant<L: Lattice>() {
    let pair = |a: usize, b: usize| from_fn(|axis| usize::from(axis == a) + usize::from(axis == b));
    for (f, physics) in cases::<L>() {
        let after = collide::<L, Cumulant>(&f, &physics);
        let ((density, u), (density_after, v)) = (density_and_velocity::<L>(&f), density_and_velocity::<L>(&after));
        assert_same(density_after, density);
        (0..3).for_each(|axis| assert_same(v[axis], u[axis] + physics.acceleration[axis]));

        let old = |a, b| moment::<L>(&f, pair(a, b), u) / density;
        let new = |a, b| moment::<L>(&after, pair(a, b), v) / density;
        let (rate, dimensions) = (physics.rate, L::DIMENSIONS as f64);
        let trace: f64 = (0..L::DIMENSIONS).map(|a| old(a, a) - 1. / 3.).sum();
        let derivative = |a: usize| -1.5 * (rate * (old(a, a) - 1. / 3. - trace / dimensions) + trace / dimensions);
        let defect = |a: usize| u[a] * u[a] * derivative(a);
        for a in 1..L::DIMENSIONS {
            assert_same(new(0, a), (1. - rate) * old(0, a));
            let relaxed = (1. - rate) * (old(0, 0) - old(a, a)) - 3. * (1. - rate / 2.) * (defect(0) - defect(a));
            assert_same(new(0, 0) - new(a, a), relaxed);
        }
        assert_same((0..L::DIMENSIONS).map(|a| new(a, a) - 1. / 3. + 1.5 * defect(a)).sum(), 0.);

        let orders = rheon_kernels::grid::Region::whole([3, 3, if L::DIMENSIONS == 2 { 1 } else { 3 }]).iter();
        for order in orders.filter(|order| L::Q == 27 || order.contains(&0)) {
            let axes: Vec<_> = (0..3).flat_map(|axis| std::iter::repeat_n(axis, order[axis])).collect();
            assert_same(moment::<L>(&after, order, v) / density, gaussian(&axes, &new));
        }
    }
}

#[test]
fn the_cumulant_relaxes_the_stress_and_leaves_no_higher_cumulant() {
    check_cumulant::<D2Q9>();
    check_cumulant::<D3Q19>();
    check_cumulant::<D3Q27>();
}
