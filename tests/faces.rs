//! Each kind of face, on each axis, and where they meet.

use crate::support::{Scratch, assert_close};
use std::f64::consts::PI;

const AXES: [&str; 3] = ["x", "y", "z"];

/// Three values, with the first on `axis` and the others following in turn.
fn turned<V: Clone>(axis: usize, values: [V; 3]) -> [V; 3] {
    std::array::from_fn(|at| values[(at + 3 - axis) % 3].clone())
}

#[test]
fn a_uniform_stream_passes_through_every_edge_and_corner() {
    let stream = "velocity = [0.6, 0.3, -0.2]";
    let (inlet, outlet) = (format!("{{ type = 'inlet', {stream} }}"), "{ type = 'outlet', pressure = 7 }");
    for faces in [
        format!("x = {inlet}\ny = {inlet}\nz = {inlet}\n"),
        format!(
            "x_min = {inlet}\nx_max = {outlet}\ny_min = {inlet}\ny_max = {outlet}\nz_min = {outlet}\nz_max = {inlet}"
        ),
        format!("x_min = {inlet}\nx_max = {outlet}\ny = {outlet}\nz = 'periodic'"),
    ] {
        let scratch = Scratch::with_fields(&format!(
            "[domain]\nsize = [7, 6, 5]\ncell_size = 1\n[time]\nsteps = 3001\n[flow]\nviscosity = 0.7\ndensity = 1\ncollision = 'trt'\n\
             precision = 'f64'\n[initial]\n{stream}\npressure = 7\n[boundary]\n{faces}"
        ));
        for lattice in ["D3Q19", "D3Q27"] {
            scratch.run().set(format!("flow.lattice={lattice}")).succeed();
            let frame = scratch.last();
            for (array, exact) in [("velocity_x", 0.6), ("velocity_y", 0.3), ("velocity_z", -0.2), ("pressure", 7.)] {
                assert!(frame.error(array, |_| exact) < 1e-9, "{array} on {lattice} with {faces}");
            }
        }
    }
}

/// Half a channel: a wall on one side and its mirror on the other.
#[test]
fn a_parabolic_inflow_is_kept_up_to_the_outlet_along_every_axis_either_way() {
    for (axis, sign) in [(0, 1.), (1, -1.), (2, 1.), (0, -1.)] {
        let [along, across, deep] = [0, 1, 2].map(|offset| AXES[(axis + offset) % 3]);
        let velocity = turned(axis, [format!("{sign} * {across} * (2 - {across})"), "0".into(), "0".into()]);
        let [upstream, downstream] = if sign > 0. { ["min", "max"] } else { ["max", "min"] };
        let scratch = Scratch::with_fields(&format!(
            "[domain]\nsize = {:?}\ncell_size = 0.0625\n[time]\nend = 6\n[flow]\nviscosity = 0.5\ndensity = 2\n[boundary]\n\
             {along}_{upstream} = {{ type = 'inlet', velocity = {velocity:?} }}\n{along}_{downstream} = 'outlet'\n\
             {across}_min = 'wall'\n{across}_max = 'slip'\n{deep} = 'slip'",
            turned(axis, [2., 1., 0.125])
        ));
        scratch.run().succeed();
        let frame = scratch.last();
        let error =
            frame.error(&format!("velocity_{along}"), |at| sign * at[(axis + 1) % 3] * (2. - at[(axis + 1) % 3]));
        assert!(error < 5e-3, "{error} along {along}");
        let error = frame.error("pressure", |at| 2. * (1. - sign * (at[axis] - 1.)));
        assert!(error < 0.01, "{error} in the pressure along {along}");
    }
}

/// Stokes's second problem. The wall's motion is written as a product, and as a sum that does not split.
#[test]
fn an_oscillating_wall_drags_a_decaying_wave() {
    let k = (PI / 0.02).sqrt();
    for motion in ["cos(2 * pi * t)", "cos(2 * pi * t + 1e-12 * x)"] {
        let scratch = Scratch::with_fields(&format!(
            "[domain]\nsize = [0.02, 0.6]\ncell_size = 0.005\n[time]\nend = 1.3\n[flow]\nviscosity = 0.02\ndensity = 1\n\
             [initial]\nvelocity = ['exp(-{k} * y) * cos({k} * y)', 0]\n\
             [boundary]\nx = 'periodic'\ny_min = {{ type = 'wall', velocity = ['{motion}', 0] }}\ny_max = 'slip'"
        ));
        scratch.run().succeed();
        let frame = scratch.last();
        let error = frame.error("velocity_x", |[_, y, _]| (-k * y).exp() * (2. * PI * frame.time - k * y).cos());
        assert!(error < 3e-3, "{error} with {motion}");
    }
}

/// With slip walls the fluid moves as one, by du/dt = dp / (rho L).
#[test]
fn outlets_hold_a_pressure_that_varies_in_time() {
    let scratch = Scratch::new(
        "[domain]\nsize = [1, 0.1]\ncell_size = 0.025\n[time]\nend = 2\n[flow]\nviscosity = 0.01\ndensity = 4\n\
         reference_velocity = 1\n[boundary]\nx_min = { type = 'outlet', pressure = '1e5 + 4 * sin(t)' }\n\
         x_max = { type = 'outlet', pressure = 1e5 }\ny = 'slip'",
    );
    scratch.run().set("flow.reference_velocity=2").succeed();
    let (time, velocity) = (scratch.column("history", "time"), scratch.column("history", "mean_velocity_x"));
    assert_close(*velocity.last().unwrap(), 1. - time.last().unwrap().cos(), 0.005);
}

#[test]
fn a_fluid_under_gravity_starts_and_stays_at_rest() {
    for lid in ["'wall'", "{ type = 'outlet', pressure = 101325 }"] {
        let scratch = Scratch::with_fields(&format!(
            "[domain]\nsize = [0.4, 1]\ncell_size = 0.025\n[time]\nsteps = 500\n[flow]\nviscosity = 1e-3\ndensity = 1000\n\
             reference_velocity = 1\nacceleration = [0, -9.81]\n[boundary]\nx = 'wall'\ny_min = 'wall'\ny_max = {lid}"
        ));
        scratch.run().succeed();
        let frame = scratch.last();
        assert!(scratch.column("history", "max_speed").iter().all(|&speed| speed < 2e-3), "with {lid}");
        assert_close(frame.at("pressure", [3, 0, 0]) - frame.at("pressure", [3, 39, 0]), 9810. * 0.975, 0.01);
    }
}

#[test]
fn a_round_body_wraps_around_periodic_faces() {
    let scratch = Scratch::with_fields(
        "[domain]\nsize = [16, 16, 16]\ncell_size = 1\n[time]\nsteps = 40\n[boundary]\nx = 'periodic'\ny = 'periodic'\n\
         z = 'periodic'\n[flow]\nviscosity = 0.1\ndensity = 1\n[initial]\nvelocity = [1, 0.2, 0]\n\
         [[body]]\nsphere = { center = [8.25, 8, 8], radius = 5 }",
    );
    let energy = |centre: &str| {
        scratch.run().set(format!("body[0].sphere.center={centre}")).succeed();
        *scratch.column("history", "kinetic_energy").last().unwrap()
    };
    assert_close(energy("[0.25, 15, 1]"), energy("[8.25, 8, 8]"), 1e-6);
}
