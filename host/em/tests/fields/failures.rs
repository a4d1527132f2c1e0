//! What is an error.

use crate::{along_x, block, earth};
use rheon_comm::World;
use rheon_em::{Dipole, Earth, Error, Settings, plan, solve};
use std::assert_matches;
use std::cell::Cell;

const SOURCE: [f64; 3] = [0.0, 0.0, 950.0];
const RECEIVER: [f64; 3] = [1500.0, 0.0, 1000.0];

fn failure(earth: &Earth, settings: Settings, should_stop: &dyn Fn() -> bool) -> Error {
    solve(earth, &along_x(SOURCE), 0.5, &[RECEIVER], &settings, &World::alone(), should_stop).unwrap_err()
}

#[test]
fn too_few_iterations() {
    let error = failure(&earth(&block), Settings { most_iterations: 3, ..Settings::default() }, &|| false);
    assert_matches!(error, Error::NotConverged { iterations: 3, residual, .. } if residual > 1e-6);
}

#[test]
fn a_tolerance_below_rounding() {
    let error = failure(&earth(&block), Settings { tolerance: 1e-30, most_iterations: 200 }, &|| false);
    assert_matches!(error, Error::NotConverged { iterations: 200, residual: 1e-20..1e-10, .. });
}

#[test]
fn a_stop_between_iterations() {
    let asked = Cell::new(0);
    let error = failure(&earth(&block), Settings::default(), &|| asked.replace(asked.get() + 1) == 4);
    assert_eq!((error, asked.get()), (Error::Stopped, 5));
}

#[test]
fn a_conductivity_that_is_not_physical() {
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        let conductivity = |[x, _, z]: [f64; 3]| [1.0, if x > 500.0 && z > 1200.0 { bad } else { 1.0 }];
        let error = failure(&earth(&conductivity), Settings::default(), &|| false);
        assert_matches!(error, Error::BadConductivity { depth: 1100.0..1300.0 });
    }
}

#[test]
fn arguments_that_make_no_sense() {
    let (earth, dipole) = (earth(&block), along_x(SOURCE));
    for result in [
        plan(&Earth { cell_size: 0.0, ..earth }, &dipole, 1.0, &[RECEIVER]),
        plan(&Earth { size: [1.0, f64::NAN, 1.0], ..earth }, &dipole, 1.0, &[RECEIVER]),
        plan(&earth, &Dipole { direction: [0.0; 3], ..dipole }, 1.0, &[RECEIVER]),
        plan(&earth, &dipole, 0.0, &[RECEIVER]),
        plan(&earth, &dipole, 1.0, &[]),
        plan(&earth, &dipole, 1.0, &[SOURCE]),
        plan(&earth, &dipole, 1.0, &[[1e300, 0.0, 0.0]]),
    ] {
        assert_matches!(result, Err(Error::BadInput(_)));
    }
    assert_matches!(
        failure(&earth, Settings { tolerance: f64::NAN, ..Settings::default() }, &|| false),
        Error::BadInput(_)
    );
    assert_matches!(plan(&earth, &dipole, 1.0, &[[0.0, 1e6, 0.0]]), Err(Error::TooLarge { axis: 'y', .. }));
    assert_matches!(plan(&earth, &dipole, 1.0, &[[0.0, 0.0, 1e5]]), Err(Error::TooLarge { axis: 'z', .. }));
}
