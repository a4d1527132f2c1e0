//! A dipole over a sea floor.

use crate::support::*;

const CASE: &str = "
domain = { origin = [-2000, -2000, 0], size = [9000, 4000, 2500], cell_size = 100 }
wave = { physics = 'electromagnetic', resistivity = 'if(z < 1000, 0.3, if((z > 2000) * (z < 2100), 100, 1))', frequencies = [0.25, 1] }
boundary.z_min = 'free'
source = [{ at = [0, 0, 950] }]
receiver = [{ at = [1000, 0, 1000] }, { at = [3000, 0, 1000] }, { at = [6000, 0, 1000] }]";
const BLOCK: &str = "wave.resistivity='if(z < 1000, 0.3, if((z > 1500) * (z < 1700) * (abs(x - 2000) < 800) * (abs(y) < 500), 100, 1))'";

fn field(scratch: &Scratch, name: &str) -> Vec<(f64, f64)> {
    scratch
        .column("fields", &format!("{name}_real"))
        .into_iter()
        .zip(scratch.column("fields", &format!("{name}_imag")))
        .collect()
}

#[track_caller]
fn assert_within(found: &[(f64, f64)], right: &[(f64, f64)], share: f64) {
    assert_eq!(found.len(), right.len());
    for (found, right) in found.iter().zip(right) {
        assert!(
            (found.0 - right.0).hypot(found.1 - right.1) < share * right.0.hypot(right.1),
            "{found:?} is not {right:?}"
        );
    }
}

/// From empymod 2.6.1: `dipole([0, 0, 950], [x, 0, 1000], [0, 1000, 2000, 2100], [2e14, 0.3, 1, 100, 1], f, ab=11 or 51)`.
#[test]
fn a_layered_sea_floor_gives_empymods_fields() {
    let scratch = Scratch::new(CASE);
    scratch.run().succeed();
    #[rustfmt::skip]
    let [ex, hy] = [
        [(3.28739e-11, -3.16453e-11), (1.44767e-14, -7.48775e-13), (-5.49288e-14, -9.01983e-14),
         (5.27877e-13, -1.94462e-11), (-1.32043e-13, 1.5613e-13), (1.82834e-15, 1.16085e-14)],
        [(-2.36015e-8, 1.91999e-8), (7.26871e-10, 1.14841e-9), (1.3803e-10, 4.90454e-11),
         (3.09074e-9, 1.55589e-8), (-1.78841e-11, -1.40554e-10), (-6.2744e-12, -4.78753e-12)],
    ];
    assert_within(&field(&scratch, "ex"), &ex, 0.02);
    assert_within(&field(&scratch, "hy"), &hy, 0.02);
    assert!(scratch.result("fields.png").starts_with(b"\x89PNG"));
}

#[test]
fn ranks_agree_and_a_solve_that_does_not_converge_fails() {
    let scratch = Scratch::new(&CASE.replace("[0.25, 1]", "[0.5]"));
    scratch.run().set(BLOCK).succeed();
    let (alone, ranks) = (field(&scratch, "ex"), if has_feature("mpi") { 3 } else { 1 });
    scratch.run().set(BLOCK).args(["--threads", "1"]).ranks(ranks).succeed();
    assert_within(&field(&scratch, "ex"), &alone, 1e-6);
    scratch.run().set(BLOCK).set("wave.most_iterations=3").ranks(ranks).exit(1).mentions(&["did not converge"]);
    assert!(!scratch.path("case.out/fields.csv").exists());
    scratch.resume().set(BLOCK).succeed();
    assert_eq!(field(&scratch, "ex"), alone);
}
