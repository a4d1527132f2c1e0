//! The wall function against the law of the wall.

use crate::support::{Scratch, assert_close};

/// A channel whose friction velocity is 1, and whose middle is mixed by a large eddy viscosity.
const CHANNEL: &str = "[domain]\nsize = [0.125, 2]\ncell_size = 0.125\n[flow]\nviscosity = 1e-4\ndensity = 1\n\
    acceleration = [1, 0]\nreference_velocity = 30\nwall_function = true\nturbulence = 'smagorinsky'\nturbulence_constant = 0.2\n\
    [initial]\nvelocity = [21, 0]\n[boundary]\nx = 'periodic'\ny = 'wall'\n[time]\nend = 150\n";

/// Spalding's y+.
fn height(speed: f64) -> f64 {
    let k = 0.41 * speed;
    speed + (-0.41f64 * 5.2).exp() * (k.exp() - 1. - k - k * k / 2. - k * k * k / 6.)
}

#[test]
fn a_wall_cell_moves_as_the_law_of_the_wall_says() {
    let scratch = Scratch::with_fields(CHANNEL);
    for storage in ["moments", "populations"] {
        let fields = "output[0].fields=['velocity', 'wall_shear_stress']";
        scratch.run().set(format!("flow.storage={storage}")).set(fields).set("flow.reference_velocity=60").succeed();
        let frame = scratch.last();
        // The stress at the cell is 15/16 of the wall's. A part in 100 of the speed is 8 of the height.
        let friction = (15f64 / 16.).sqrt();
        assert_close(height(frame.at("velocity_x", [0, 0, 0]) / friction), 625. * friction, 0.1);
        assert_close(frame.at("wall_shear_stress_x", [0, 15, 0]), 15. / 16., 0.03);
    }
}

#[test]
fn a_slanted_plate_has_the_friction_of_a_flat_one() {
    // Along the diagonal of a periodic box, between two strips.
    let strip = |name: &str, shift: f64| {
        format!(
            "[[body]]\nname = '{name}'\ncylinder = {{ from = [{}, -4], to = [{}, 8], radius = 0.414 }}\n",
            shift - 4.,
            shift + 8.
        )
    };
    let bodies = strip("middle", 0.) + &strip("below", 4.) + &strip("above", -4.);
    let scratch = Scratch::with_fields(&format!("{CHANNEL}{bodies}"));
    for walls in ["interpolated", "halfway"] {
        let call = scratch.run().set("domain.size=[4, 4]").set("boundary.y='periodic'").set("time.end=60");
        let call = (0..3).fold(call, |call, body| call.set(format!("body[{body}].walls={walls}")));
        let call = call.set("flow.acceleration=[0.7071, 0.7071]").set("initial.velocity=[20, 20]");
        call.set("flow.reference_velocity=60").succeed();
        let frame = scratch.last();
        let distance = |[x, y, _]: [f64; 3]| 1. - (((x - y).rem_euclid(4.) - 2.).abs() / 2f64.sqrt());
        let cells = frame.fluid("velocity_x").into_iter().zip(frame.fluid("velocity_y"));
        for ((at, u), (_, v)) in cells.filter(|&((at, _), _)| (0.1..0.13).contains(&distance(at))) {
            assert_close(u.hypot(v), 20.8, 0.1);
            assert!((u - v).abs() < 0.01 * u, "{u} and {v} at {at:?} lead through the wall");
        }
    }
}

#[test]
fn a_resolved_wall_is_left_alone() {
    let scratch = Scratch::bundled("duct");
    scratch.run().set("time.steady=").set("time.end=").set("time.steps=200").succeed();
    let plain = scratch.last();
    scratch.run().set("time.steady=").set("time.end=").set("time.steps=200").set("flow.wall_function=true").succeed();
    let middle = plain.size.map(|cells| cells / 2);
    assert_close(scratch.last().at("velocity_x", middle), plain.at("velocity_x", middle), 1e-3);
}

#[test]
fn it_needs_a_wall_of_steady_speed() {
    let scratch = Scratch::new(CHANNEL);
    scratch.check().set("boundary.y='slip'").exit(2).mentions(&["there are none"]);
    scratch
        .check()
        .set("boundary.y={ type = 'wall', velocity = ['t', 0] }")
        .exit(2)
        .mentions(&["cannot change its speed"]);
}
