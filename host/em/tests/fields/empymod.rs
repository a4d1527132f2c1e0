//! Layered earths against empymod 2.6.1, in amplitude and phase together.

use crate::{along_x, assert_near, earth, run};
use rheon_em::{Complex64, Earth, Solution};

/// `empymod.dipole([0, 0, 950], receiver, [0, 1000, 2000, 2100], [1e8, 0.3, 1, 100, 1], 0.25, ab=ab)`
/// for `ab` in 11, 31, 51.
const DEEP: [[(f64, f64); 3]; 5] = [
    [(7.5066e-09, -6.0860e-10), (8.9549e-10, 2.7888e-11), (-9.9909e-07, 7.5372e-08)],
    [(3.2874e-11, -3.1645e-11), (7.9756e-12, 4.2262e-12), (-2.3602e-08, 1.9200e-08)],
    [(1.4477e-14, -7.4878e-13), (8.2393e-14, -2.4660e-13), (7.2687e-10, 1.1484e-09)],
    [(-5.4929e-14, -9.0198e-14), (-1.4025e-14, -1.4943e-14), (1.3803e-10, 4.9045e-11)],
    [(-1.2723e-14, -1.3086e-15), (-2.2266e-15, 2.4194e-16), (1.1898e-11, -7.3735e-12)],
];
const DEEP_OFFSETS: [f64; 5] = [200.0, 1000.0, 3000.0, 6000.0, 10000.0];

/// `empymod.dipole([10, 20, 100], receiver, [0, 130, 1175, 1215], [1e8, 0.3, 1, 100, 1], 0.5, ab=ab,
/// aniso=[1, 1, 2, 1, 2])` for `ab` in 11, 21, ... 61.
const SHALLOW: [[(f64, f64); 6]; 2] = [
    [
        (2.2632e-11, -3.4114e-11),
        (1.1971e-10, -8.1990e-11),
        (1.2232e-11, -3.7475e-12),
        (8.9438e-09, -4.6048e-09),
        (-1.6202e-08, 1.0114e-08),
        (1.0401e-08, -2.2638e-08),
    ],
    [
        (-2.9050e-13, -2.1164e-14),
        (-1.4831e-13, 4.5784e-13),
        (-3.1136e-14, -2.9346e-14),
        (9.9311e-11, -3.2276e-10),
        (1.1876e-10, 3.2486e-11),
        (2.4519e-11, 2.0770e-11),
    ],
];

/// `empymod.dipole([0, 0, 0.001], [x, y, 0.001], [0, 500], [1e8, 10, 100], 1, ab=ab)` for `ab` in 11, 21, 61.
const LAND: [[(f64, f64); 3]; 2] = [
    [(3.9642e-09, -4.1449e-10), (3.0243e-09, -6.0971e-11), (3.7752e-08, -3.4505e-09)],
    [(4.6807e-11, -5.2221e-11), (1.4932e-10, -4.7675e-11), (2.3384e-09, -1.6518e-09)],
];

#[track_caller]
fn assert_matches<const N: usize>(solution: &Solution, components: [usize; N], table: &[[(f64, f64); N]]) {
    assert_eq!(solution.fields.len(), table.len());
    for (fields, row) in solution.fields.iter().zip(table) {
        for (component, &(re, im)) in components.into_iter().zip(row) {
            assert_near(fields[component], Complex64::new(re, im), 0.01);
        }
    }
}

fn deep_sea(half_width: f64) -> Solution {
    let conductivity = |[x, y, z]: [f64; 3]| match z {
        ..1000.0 => [1.0 / 0.3; 2],
        2000.0..2100.0 if x.abs().max(y.abs()) < half_width => [0.01; 2],
        _ => [1.0; 2],
    };
    run(&earth(&conductivity), along_x([0.0, 0.0, 950.0]), 0.25, &DEEP_OFFSETS.map(|x| [x, 0.0, 1000.0]))
}

#[test]
fn a_reservoir_under_a_deep_sea() {
    assert_matches(&deep_sea(f64::INFINITY), [0, 2, 4], &DEEP);
}

/// The reservoir ends too far away to matter, but is not one of the flat layers, so the iteration must find it.
#[test]
fn the_same_reservoir_as_a_secondary_field() {
    let solution = deep_sea(25_000.0);
    assert!((10..200).contains(&solution.iterations), "{}", solution.iterations);
    assert_matches(&solution, [0, 2, 4], &DEEP);
}

#[test]
fn a_shallow_sea_with_anisotropy_interfaces_between_nodes_and_air_in_the_model() {
    let conductivity = |[_, _, z]: [f64; 3]| match z {
        ..0.0 => [0.0; 2],
        ..130.0 => [1.0 / 0.3; 2],
        1175.0..1215.0 => [0.01; 2],
        _ => [1.0, 0.25],
    };
    let earth = Earth { origin: [-3e4, -3e4, -200.0], has_air: false, ..earth(&conductivity) };
    let solution = run(&earth, along_x([10.0, 20.0, 100.0]), 0.5, &[[900.0, 700.0, 130.0], [4000.0, -3000.0, 130.0]]);
    assert_matches(&solution, [0, 1, 2, 3, 4, 5], &SHALLOW);
}

#[test]
fn a_source_on_land() {
    let conductivity = |[_, _, z]: [f64; 3]| [if z < 500.0 { 0.1 } else { 0.01 }; 2];
    let solution = run(&earth(&conductivity), along_x([0.0; 3]), 1.0, &[[800.0, 300.0, 0.0], [3000.0, 2000.0, 0.0]]);
    assert_matches(&solution, [0, 1, 5], &LAND);
}
