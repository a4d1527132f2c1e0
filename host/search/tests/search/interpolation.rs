//! Moving least squares.

use crate::on_each_device;
use fastrand::Rng;
use rheon_search::{CPU, Cloud, Fit};
use std::array::from_fn;
use std::f64::consts::TAU;

fn quadratic([x, y, z]: [f64; 3]) -> f64 {
    1. + 2. * x - y + 0.5 * z + x * x - 3. * x * y + y * y + 2. * x * z - y * z + 4. * z * z
}

fn worst(found: &[f64], exact: impl Iterator<Item = f64>) -> f64 {
    assert!(found.iter().all(|value| value.is_finite()));
    found.iter().zip(exact).map(|(value, exact)| (value - exact).abs()).fold(0., f64::max)
}

#[test]
fn quadratics_are_reproduced_in_space_on_a_grid_a_plane_and_a_line() {
    let scenes: [fn([f64; 3]) -> [f64; 3]; 4] =
        [|point| point, |[a, b, _]| [a, b, 0.], |[a, b, _]| [a, b, 0.3 * a - b], |[a, ..]| [a, 2. * a, -a]];
    on_each_device(|device| {
        let mut random = Rng::with_seed(3);
        let scattered: Vec<[f64; 3]> = (0..340).map(|_| from_fn(|_| random.f64())).collect();
        let grid: Vec<_> = (0..216).map(|n| [n % 6, n / 6 % 6, n / 36].map(|at| f64::from(at) / 5.)).collect();
        let sets = scenes.map(|scene| (scattered[40..].iter().copied().map(scene).collect(), scene));
        for (points, scene) in sets.into_iter().chain([(grid, scenes[0])]) {
            // Some lie outside, and one on a point.
            let queries = scattered[..40].iter().map(|at| scene(at.map(|at| 1.2 * at - 0.1)));
            let queries: Vec<_> = queries.chain([points[0]]).collect();
            let values: Vec<_> = points.iter().flat_map(|&point| [quadratic(point), 101325.]).collect();
            let interpolator =
                Cloud::new(device, &points).unwrap().interpolator(&queries, Fit::of_degree(2, 3)).unwrap();
            let error = worst(
                &interpolator.apply(&values, 2).unwrap(),
                queries.iter().flat_map(|&at| [quadratic(at), 101325.]),
            );
            assert!(error < 1e-9, "{error}");
        }
    });
}

#[test]
fn a_wave_in_a_periodic_box_converges_at_one_more_than_the_degree() {
    let wave = |[x, y]: [f64; 2]| (TAU * x).sin() * (TAU * y).cos();
    let error = |degree, side: u32| {
        let mut random = Rng::with_seed(4);
        let mut jittered = |at: u32| (f64::from(at) + 0.5 * random.f64()) / f64::from(side);
        let points: Vec<_> =
            (0..side * side).map(|number| [jittered(number % side), jittered(number / side)]).collect();
        let queries: Vec<_> = (0..2000).map(|_| [random.f64(), random.f64()]).collect();
        let cloud = Cloud::periodic(&CPU, &points, [1., 1., f64::INFINITY]).unwrap();
        let values: Vec<_> = points.iter().copied().map(wave).collect();
        let found = cloud.interpolator(&queries, Fit::of_degree(degree, 2)).unwrap().apply(&values, 1).unwrap();
        worst(&found, queries.into_iter().map(wave))
    };
    for degree in 0..=2 {
        let order = (error(degree, 32) / error(degree, 128)).log2() / 2.;
        assert!(order > degree as f64 + 0.8, "degree {degree} has order {order}");
    }
}

#[test]
fn equal_points_give_their_mean_and_none_an_error() {
    let fit = Fit::of_degree(2, 2);
    let interpolator = Cloud::new(&CPU, &[[1f32, 1.]; 2]).unwrap().interpolator(&[[1., 1.], [5., 0.]], fit).unwrap();
    assert_eq!(*interpolator.apply(&[2., 4.], 1).unwrap(), [3., 3.]);
    assert!(Cloud::<f32>::new::<2>(&CPU, &[]).unwrap().interpolator(&[[0., 0.]], fit).is_err());
}

#[test]
fn queries_just_off_a_curved_surface_get_its_values() {
    let (mut random, wave) = (Rng::with_seed(5), |[x, y, _]: [f64; 3]| (3. * x).sin() * y);
    let mut on_sphere = |_| {
        let (z, (sin, cos)) = (2. * random.f64() - 1., (TAU * random.f64()).sin_cos());
        [cos * (1. - z * z).sqrt(), sin * (1. - z * z).sqrt(), z]
    };
    for count in [5000, 50_000] {
        let (points, below): (Vec<_>, Vec<_>) =
            ((0..count).map(&mut on_sphere).collect(), (0..1000).map(&mut on_sphere).collect());
        let (queries, values): (Vec<_>, Vec<_>) =
            (below.iter().map(|at| at.map(|at| 1.01 * at)).collect(), points.iter().copied().map(wave).collect());
        let interpolator = Cloud::new(&CPU, &points).unwrap().interpolator(&queries, Fit::of_degree(2, 3)).unwrap();
        let error = worst(&interpolator.apply(&values, 1).unwrap(), below.into_iter().map(wave));
        assert!(error < 0.1, "{error}");
    }
}
