//! Fields that have a formula.

use crate::{along_x, assert_near, earth, run};
use rheon_em::{Complex64, Dipole, Earth};
use std::array::from_fn;
use std::f64::consts::{PI, TAU};

/// E and H at `offset` from a dipole of this `moment`, in a whole space.
fn whole_space(conductivity: f64, frequency: f64, moment: [f64; 3], offset: [f64; 3]) -> [Complex64; 6] {
    let r = offset.iter().map(|x| x * x).sum::<f64>().sqrt();
    let unit = offset.map(|x| x / r);
    let radial: f64 = (0..3).map(|i| moment[i] * unit[i]).sum();
    let g = Complex64::new(0.0, TAU * frequency * 4e-7 * PI * conductivity).sqrt() * r;
    let decay = (-g).exp() / (4.0 * PI * r * r);
    from_fn(|i| match [(i + 1) % 3, (i + 2) % 3] {
        _ if i < 3 => {
            decay / (conductivity * r) * (radial * unit[i] * (g * g + 3.0 * g + 3.0) - moment[i] * (g * g + g + 1.0))
        }
        [j, k] => decay * (g + 1.0) * (moment[j] * unit[k] - moment[k] * unit[j]),
    })
}

#[test]
fn a_slanted_dipole_in_a_whole_space() {
    let earth = Earth { has_air: false, ..earth(&|_| [1.0; 2]) };
    let dipole = Dipole { at: [13.0, -41.0, 1007.0], direction: [2.0, -1.0, 0.5] };
    let offsets = [[3.0, 4.0, 5.0], [-150.0, 200.0, 90.0], [1200.0, 700.0, -400.0], [-2000.0, -900.0, 600.0]];
    let solution = run(&earth, dipole, 0.5, &offsets.map(|offset| from_fn(|i| dipole.at[i] + offset[i])));
    for (found, offset) in solution.fields.iter().zip(offsets) {
        for (found, expected) in found.iter().zip(whole_space(1.0, 0.5, dipole.direction, offset)) {
            assert_near(*found, expected, 0.02);
        }
    }
}

/// The contact is vertical, so the layers know nothing of it. A steady current sees an image of the source in it.
#[test]
fn a_steady_current_beside_a_vertical_contact() {
    let (near, far, contact) = (1.0, 0.2, 600.0);
    let conductivity = |[x, _, _]: [f64; 3]| [if x < contact { near } else { far }; 2];
    let earth = Earth { has_air: false, ..earth(&conductivity) };
    let receivers = [[-800.0, 600.0, 1000.0], [1300.0, 500.0, 1000.0]];
    let solution = run(&earth, along_x([0.0, 0.0, 1000.0]), 1e-5, &receivers);

    let reflection = (near - far) / (near + far);
    let field = |moment: f64, x: f64, at: [f64; 3]| whole_space(near, 0.0, [moment, 0.0, 0.0], [at[0] - x, at[1], 0.0]);
    let (direct, image) = (field(1.0, 0.0, receivers[0]), field(-reflection, 2.0 * contact, receivers[0]));
    let transmitted = field(1.0 + reflection, 0.0, receivers[1]);
    for component in 0..2 {
        assert_near(solution.fields[0][component], direct[component] + image[component], 0.01);
        assert_near(solution.fields[1][component], transmitted[component], 0.01);
    }
}

/// Turning the earth and the survey together changes nothing, but the floor then cuts the cells.
#[test]
fn a_sloping_floor_is_a_flat_one_turned() {
    let solve_at = |slope: f64| {
        let (sin, cos) = slope.atan().sin_cos();
        let conductivity = |[x, _, z]: [f64; 3]| [if z < 2000.0 + slope * x { 1.0 / 0.3 } else { 1.0 }; 2];
        let earth = Earth { has_air: false, ..earth(&conductivity) };
        let dipole = Dipole { at: [50.0 * sin, 0.0, 2000.0 - 50.0 * cos], direction: [cos, 0.0, sin] };
        let [ex, _, ez, _, hy, _] = run(&earth, dipole, 0.5, &[[1500.0 * cos, 0.0, 2000.0 + 1500.0 * sin]]).fields[0];
        [ex * cos + ez * sin, ez * cos - ex * sin, hy]
    };
    for (sloping, flat) in solve_at(0.05).into_iter().zip(solve_at(0.0)) {
        assert_near(sloping, flat, 0.03);
    }
}
