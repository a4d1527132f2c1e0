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

/// Of the bulk, the third order, and those above.
const RATES: [f64; 3] = [1.2, 1.4, 0.9];

/// The orders of the lattice's raw moments, lowest first.
fn orders<L: Lattice>() -> Vec<[usize; 3]> {
    let mut orders: Vec<_> = L::C[..L::Q].iter().map(|c| c.map(|part| part.rem_euclid(3) as usize)).collect();
    orders.sort_by_key(|order| order.iter().sum::<usize>());
    orders
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn moments<L: Lattice>(f: &State, about: [f64; 3]) -> Vec<f64> {
    orders::<L>().into_iter().map(|order| moment::<L>(f, order, about)).collect()
}

/// A polynomial of the velocity.
struct Mode {
    degree: usize,
    /// Of each of the lattice's monomials.
    coefficients: Vec<f64>,
    /// Its values times the rest weights.
    populations: State,
}

impl Mode {
    fn is_bulk(&self) -> bool {
        self.degree == 2 && self.coefficients[0].abs() > 0.1
    }
}

/// Gram and Schmidt's orthonormal basis under the rest weights, from the monomials. The first square is replaced by
/// the sum of all, which parts the bulk from the shear.
fn modes<L: Lattice>() -> Vec<Mode> {
    let orders = orders::<L>();
    let is_square = |order: [usize; 3]| order.contains(&2) && order.iter().sum::<usize>() == 2;
    let first_square = orders.iter().copied().find(|&order| is_square(order));
    let weighted = |coefficients: &[f64]| -> State {
        from_fn(|i| L::W[i] * dot(coefficients, &moments::<L>(&from_fn(|j| f64::from(i == j)), [0.; 3])))
    };
    let mut modes: Vec<Mode> = Vec::new();
    for &order in &orders {
        let term = |&other: &[usize; 3]| f64::from(other == order || (Some(order) == first_square && is_square(other)));
        let mut coefficients: Vec<_> = orders.iter().map(term).collect();
        for earlier in &modes {
            let overlap = dot(&coefficients, &moments::<L>(&earlier.populations, [0.; 3]));
            coefficients.iter_mut().zip(&earlier.coefficients).for_each(|(own, other)| *own -= overlap * other);
        }
        let norm = dot(&coefficients, &moments::<L>(&weighted(&coefficients), [0.; 3])).sqrt();
        coefficients.iter_mut().for_each(|coefficient| *coefficient /= norm);
        modes.push(Mode { degree: order.iter().sum(), populations: weighted(&coefficients), coefficients });
    }
    modes
}

/// The populations that have these raw moments.
fn with_moments(modes: &[Mode], moments: &[f64]) -> State {
    from_fn(|i| modes.iter().map(|mode| mode.populations[i] * dot(&mode.coefficients, moments)).sum())
}

/// The raw moments of the Maxwellian, up to a power of its velocity.
fn maxwellian<L: Lattice>(density: f64, u: [f64; 3], most_power: usize) -> Vec<f64> {
    let along = |a: usize, order: usize, power: usize| match (order, power) {
        (2, 0) => 1. / 3.,
        _ => f64::from(order == power) * u[a].powi(power as i32),
    };
    let of_order = |order: [usize; 3]| {
        let powers = orders::<D3Q27>().into_iter().filter(|powers| powers.iter().sum::<usize>() <= most_power);
        density * powers.map(|powers| (0..3).map(|a| along(a, order[a], powers[a])).product::<f64>()).sum::<f64>()
    };
    orders::<L>().into_iter().map(of_order).collect()
}

fn check_multi_rate<L: Lattice, C: Collision>() {
    let (modes, central) = (modes::<L>(), C::NAME == "central");
    for (case, (f, physics)) in cases::<L>().enumerate() {
        let rates = [RATES, [1.; 3], [0.7, 1., 1.6], [1.5, 1.9, 1.]][case % 4];
        let after = collide::<L, C>(&f, &Physics { kept: Kept::for_rates(rates), ..physics });
        let (density, u) = density_and_velocity::<L>(&f);
        let departures = |f: &State, u: [f64; 3]| {
            let (frame, relative) = if central { (u, [0.; 3]) } else { ([0.; 3], u) };
            let (own, equilibrium) = (moments::<L>(f, frame), maxwellian::<L>(density, relative, 2));
            modes.iter().map(move |mode| dot(&mode.coefficients, &own) - dot(&mode.coefficients, &equilibrium))
        };
        let pushed = from_fn(|axis| u[axis] + physics.acceleration[axis]);
        for (n, (old, new)) in departures(&f, u).zip(departures(&after, pushed)).enumerate() {
            let rate = match modes[n].degree {
                0 | 1 => 1.,
                2 if modes[n].is_bulk() => rates[0],
                2 => physics.rate,
                3 => rates[1],
                _ => rates[2],
            };
            assert_same(new, (1. - rate) * old);
        }
    }
}

#[test]
fn mrt_relaxes_each_orthogonal_moment_at_its_rate() {
    check_multi_rate::<D2Q9, Mrt>();
    check_multi_rate::<D3Q19, Mrt>();
    check_multi_rate::<D3Q27, Mrt>();
}

#[test]
fn central_moments_relax_likewise_in_the_frame_of_the_fluid() {
    check_multi_rate::<D2Q9, Central>();
    check_multi_rate::<D3Q19, Central>();
    check_multi_rate::<D3Q27, Central>();
}

/// `tolerance` is a share of the change that the stabiliser makes.
fn check_kbc<L: Lattice>(tolerance: f64) {
    let modes = modes::<L>();
    for (f, physics) in cases::<L>() {
        let (density, u) = density_and_velocity::<L>(&f);
        let [equilibrium, pushed] = [u, from_fn(|axis| u[axis] + physics.acceleration[axis])]
            .map(|u| with_moments(&modes, &maxwellian::<L>(density, u, 6)));
        let departure = from_fn(|i| f[i] - equilibrium[i]);
        let shear = modes.iter().filter(|mode| mode.degree == 2 && !mode.is_bulk());
        let amplitude = |mode: &Mode| dot(&mode.coefficients, &moments::<L>(&departure, [0.; 3]));
        let s = from_fn(|i| shear.clone().map(|mode| amplitude(mode) * mode.populations[i]).sum());
        let h: State = from_fn(|i| departure[i] - s[i]);
        let product = |x: &State, y: &State| (0..L::Q).map(|i| x[i] * y[i] / equilibrium[i]).sum::<f64>();
        let beta = physics.rate / 2.;
        let gamma = 1. / beta - (2. - 1. / beta) * product(&s, &h) / product(&h, &h);
        for (i, after) in collide::<L, Kbc>(&f, &physics).into_iter().enumerate().take(L::Q) {
            let exact = f[i] - beta * (2. * s[i] + gamma * h[i]) + pushed[i] - equilibrium[i];
            let most = (product(&s, &s) / product(&h, &h)).sqrt() * h[i].abs();
            assert!((after - exact).abs() < 1e-14 + tolerance * most, "{after} against {exact}");
        }
    }
}

#[test]
fn kbc_takes_the_stabiliser_from_the_entropic_product() {
    check_kbc::<D2Q9>(1e-11);
    check_kbc::<D3Q19>(1e-3);
    check_kbc::<D3Q27>(1e-11);
}

/// With nothing but shear stress, or nothing at all, the stabiliser is 0 / 0 but for rounding.
#[test]
fn kbc_conserves_mass_where_the_stabiliser_is_undefined() {
    let physics = Physics::<f32> { rate: 1.9, ..Physics::default() };
    for step in 0..1000 {
        let (mut moments, size) = (Moments::equilibrium(0., [0.; 3]), 1e-6 * step as f32);
        (moments.normal, moments.shear[2]) = ([size, -size, 0.], 0.7 * size);
        moments.excess = 3. * size;
        let f = moments.populations::<D2Q9>();
        let relaxed = Kbc::relax::<D2Q9, f32>(&f, physics.rate, [0.; 3], &physics);
        let after = Moments::of::<D2Q9>(&Kbc::leaving::<D2Q9, f32>(&relaxed, &f, [0.; 3], &physics));
        assert!((after.excess - moments.excess).abs() <= 2e-6 * size, "{} against {}", after.excess, moments.excess);
    }
}

/// Of the populations at rest, along x, and along x - y.
fn check_values<L: Lattice, C: Collision>(expected: [f64; 3]) {
    let f = from_fn(|i| L::W[i] * (1. + 0.2 * ((1 + L::C[i][0] + 3 * L::C[i][1] + 9 * L::C[i][2]) as f64).sin()));
    let after = collide::<L, C>(&f, &Physics { rate: 1.7, kept: Kept::for_rates(RATES), ..Physics::default() });
    for (c, expected) in [[0, 0, 0], [1, 0, 0], [1, -1, 0]].into_iter().zip(expected) {
        assert_same(after[direction::<L>(c).unwrap()], expected);
    }
}

/// From lbmpy 2's compressible `MRT`, which for KBC is `entropic`, with the equilibrium to all orders.
#[test]
fn mrt_and_kbc_give_the_values_of_lbmpy() {
    check_values::<D2Q9, Mrt>([0.45726007958221176, 0.10796030693635095, 0.03183275672709965]);
    check_values::<D3Q19, Mrt>([0.338630635225735, 0.053164662463965465, 0.028562769581236425]);
    check_values::<D3Q27, Mrt>([0.299861949142828, 0.07232016615759844, 0.01880789982864532]);
    check_values::<D2Q9, Kbc>([0.46554776833410044, 0.10987988732445055, 0.029224177111768692]);
    check_values::<D3Q27, Kbc>([0.3014310689916264, 0.0731497462102375, 0.01855847481616774]);
}
