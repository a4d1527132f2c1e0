//! What must not change the field of a 3-D earth.

use crate::{along_x, assert_near, block, earth, run};
use rheon_em::{Dipole, Earth};

#[test]
fn source_and_receiver_can_trade_places() {
    let a = Dipole { at: [-30.0, 10.0, 960.0], direction: [1.0, 0.3, -0.2] };
    let b = Dipole { at: [1500.0, 420.0, 1080.0], direction: [0.4, -1.0, 0.7] };
    let voltage = |from: Dipole, to: Dipole| {
        let field = run(&earth(&block), from, 0.5, &[to.at]).fields[0];
        (0..3).map(|i| field[i] * to.direction[i]).sum()
    };
    // The two meshes differ in depth.
    assert_near(voltage(a, b), voltage(b, a), 1e-3);
}

#[test]
fn x_and_y_can_trade_places() {
    let mirrored = |[x, y, z]: [f64; 3]| block([y, x, z]);
    let a = run(&earth(&block), along_x([0.0, 0.0, 950.0]), 0.5, &[[1500.0, 300.0, 1000.0]]).fields[0];
    let along_y = Dipole { at: [0.0, 0.0, 950.0], direction: [0.0, 1.0, 0.0] };
    let b = run(&earth(&mirrored), along_y, 0.5, &[[300.0, 1500.0, 1000.0]]).fields[0];
    for (a, b) in a.into_iter().zip([b[1], b[0], b[2], -b[4], -b[3], -b[5]]) {
        assert_near(a, b, 1e-5);
    }
}

#[test]
fn threads_do_not_change_a_bit() {
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| run(&earth(&block), along_x([0.0, 0.0, 950.0]), 0.5, &[[1500.0, 300.0, 1000.0]]).fields)
    };
    assert_eq!(on(1), on(3));
}

#[test]
fn the_model_is_only_asked_about_its_box() {
    let inside = |point: [f64; 3]| {
        assert!(point.iter().all(|value| (0.0..=1500.0).contains(value)), "{point:?}");
        block(point)
    };
    let earth = Earth { origin: [0.0; 3], size: [1500.0; 3], ..earth(&inside) };
    run(&earth, along_x([0.0, 0.0, 950.0]), 0.5, &[[2000.0, 0.0, 1000.0], [100.0, 0.0, -50.0]]);
}

/// The block's rim is beside the line, where cells would be stretched if only the receivers counted.
#[test]
fn more_receivers_do_not_change_the_field() {
    let conductivity = |[x, y, z]: [f64; 3]| block([x / 3.0, y / 2.0, z]);
    let at =
        |receivers: &[[f64; 3]]| run(&earth(&conductivity), along_x([0.0, 0.0, 950.0]), 0.5, receivers).fields[0][0];
    let inline = [3500.0, 0.0, 1000.0];
    assert_near(at(&[inline]), at(&[inline, [0.0, 1500.0, 1000.0], [0.0, -1500.0, 1000.0]]), 2e-3);
}
