//! Every answer must be that of a look at everything, on the CPU and from the PTX.

mod boxes;
mod clusters;
mod interpolation;
mod neighbours;
mod shapes;

use fastrand::Rng;
use rheon_search::{CPU, Choice, Device, Float, OPEN, Sides, World};
use std::array::from_fn;
use std::io::Write;

/// Runs a test on the CPU, and on the GPU if there is one.
fn on_each_device(test: impl Fn(&Device)) {
    test(&CPU);
    match Device::open(Choice::Auto, Some(1), &World::alone()).unwrap() {
        gpu if gpu.is_gpu() => test(&gpu),
        _ if std::env::var_os("RHEON_TEST_NO_SKIP").is_some() => panic!("this test needs a GPU, or cudasim"),
        _ => {
            _ = writeln!(
                std::io::stderr(),
                "skipped the GPU's half of {}",
                std::thread::current().name().unwrap_or("a test")
            )
        }
    }
}

/// Points of the kinds that break trees, each with its period and a distance within which a few are neighbours.
fn scenes<T: Float>(count: usize) -> Vec<(&'static str, Vec<[T; 3]>, Sides, f64)> {
    let mut random = Rng::with_seed(count as u64);
    let mut scene = |name, sides, radius, point: &dyn Fn(&mut Rng, usize) -> [f64; 3]| {
        (name, (0..count).map(|number| point(&mut random, number).map(T::of)).collect(), sides, radius)
    };
    let uniform = |random: &mut Rng| -> [f64; 3] { from_fn(|_| random.f64()) };
    vec![
        scene("uniform", OPEN, 0.11, &|random, _| uniform(random)),
        scene("a lattice, with ties", OPEN, 1., &|random, _| from_fn(|_| random.u8(..9).into())),
        scene("a lattice of tenths", OPEN, 0.1, &|random, _| {
            [0.1, 0.1, 0.].map(|step| step * f64::from(random.u8(..25)))
        }),
        scene("equal", OPEN, 0., &|_, _| [1., 2., 3.]),
        scene("on a line", OPEN, 0.01, &|random, _| [random.f64(); 3]),
        scene("far from the origin", OPEN, 1., &|random, _| uniform(random).map(|at| 1e6 + 10. * at)),
        scene("clumps in clumps", OPEN, 1e-3, &|random, number| {
            uniform(random).map(|at| [1e9, 1., 1e-2, 1e-9][number % 4] * at * at * at)
        }),
        scene("ever closer", OPEN, 1e-4, &|_, number| [0.85f64.powi(number as i32 % 200), 0., (number / 200) as f64]),
        scene("periodic", [1., 2., f64::INFINITY], 0.15, &|random, _| {
            [1., 2., 1.].map(|side| side * f64::from(random.u16(..1024)) / 1024.)
        }),
    ]
}

fn squared<T: Float>(a: [T; 3], b: [T; 3], sides: Sides) -> f64 {
    let gap = |axis: usize| (a[axis].to_f64() - b[axis].to_f64()).abs();
    (0..3).map(|axis| gap(axis).min(sides[axis] - gap(axis)).powi(2)).sum()
}

#[track_caller]
fn assert_near<T: Float>(value: T, exact: f64, what: &str) {
    let value = value.to_f64();
    assert!(value == exact || (value - exact).abs() <= 4. * T::EPSILON * exact, "{what}: {value} is not {exact}");
}
