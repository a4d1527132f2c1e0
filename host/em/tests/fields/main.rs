//! The solver against known answers, and its refusals.

mod empymod;
mod exact;
mod failures;
mod symmetry;

use rheon_comm::World;
use rheon_em::{Complex64, Dipole, Earth, Settings, Solution, solve};

/// A box 60 km wide and 4 km deep, under air.
fn earth(conductivity: &(dyn Fn([f64; 3]) -> [f64; 2] + Sync)) -> Earth<'_> {
    Earth { origin: [-3e4, -3e4, 0.0], size: [6e4, 6e4, 4000.0], cell_size: 100.0, has_air: true, conductivity }
}

fn along_x(at: [f64; 3]) -> Dipole {
    Dipole { at, direction: [1.0, 0.0, 0.0] }
}

fn run(earth: &Earth, dipole: Dipole, frequency: f64, receivers: &[[f64; 3]]) -> Solution {
    solve(earth, &dipole, frequency, receivers, &Settings::default(), &World::alone(), &|| false).unwrap()
}

/// A sea floor at 1000 m, over a resistive block that is off centre.
fn block([x, y, z]: [f64; 3]) -> [f64; 2] {
    let is_inside = (200.0..1330.0).contains(&x) && (-300.0..500.0).contains(&y) && (1200.0..1300.0).contains(&z);
    match z {
        ..1000.0 => [1.0 / 0.3; 2],
        _ if is_inside => [0.01; 2],
        _ => [1.0, 0.5],
    }
}

#[track_caller]
fn assert_near(found: Complex64, expected: Complex64, tolerance: f64) {
    let error = (found / expected - 1.0).norm();
    assert!(error < tolerance, "{found:e} is {error:.1e} from {expected:e}");
}
