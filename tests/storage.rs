//! Moment storage, in 32 bits and in 16.

use crate::bad_input::CHANNEL;
use crate::support::{Scratch, assert_close, moment_case};
use std::f64::consts::PI;

#[test]
fn moments_and_populations_give_the_same_flow_but_for_rounding() {
    for seed in 0..42 {
        let scratch = Scratch::with_fields(&moment_case(seed));
        let [moments, populations] = ["moments", "populations"].map(|storage| {
            scratch.run().set("flow.precision=f64").set(format!("flow.storage={storage}")).succeed();
            let mut frame = scratch.last();
            frame.arrays.extend(["fx", "ty"].map(|column| (column.into(), scratch.column("forces", column))));
            frame.arrays
        });
        for (name, values) in &moments {
            let worst = values
                .iter()
                .zip(&populations[name])
                .map(|(a, b)| (a - b).abs() / (1. + a.abs()))
                .max_by(f64::total_cmp);
            assert!(worst.unwrap() < 1e-10, "{name} is {worst:?} off with seed {seed}");
        }
    }
}

#[test]
fn moments_are_the_default_where_they_are_exact() {
    let scratch = Scratch::new(CHANNEL);
    for (collision, storage) in
        [("cumulant", "moments"), ("regularised", "moments"), ("srt", "populations"), ("trt", "populations")]
    {
        assert_eq!(scratch.check().set(format!("flow.collision={collision}")).succeed().json()["storage"], storage);
    }
    scratch.check().set("flow.collision=trt").set("flow.storage=moments").exit(2).mentions(&["flow.storage", "trt"]);
    scratch.check().set("flow.collision=srt").set("flow.precision=f16").exit(2).mentions(&["flow.precision", "srt"]);
    scratch.check().set("flow.storage=populations").set("flow.precision=f16").exit(2).mentions(&["only moments"]);
}

/// On the lattice, as cells are 1 m across and steps 1 s long.
fn shear_wave(size: &str, tau: f64, speed: f64) -> Scratch {
    let viscosity = (tau - 0.5) / 3.;
    let steps = (0.5 / (viscosity * (2. * PI / 64.).powi(2))) as u64;
    Scratch::new(&format!(
        "[domain]\nsize = {size}\ncell_size = 1\n[time]\nsteps = {steps}\ndt = 1\n\
         [flow]\nviscosity = {viscosity}\ndensity = 1\nprecision = 'f16'\n\
         [initial]\nvelocity = ['{speed} * sin(2 * pi * y / 64)', 0, 0]\n[boundary]\nx = 'periodic'\ny = 'periodic'\nz = 'periodic'"
    ))
}

/// Rounded to the nearest, the slower of these would not decay at all.
#[test]
fn a_shear_wave_in_16_bits_has_its_viscosity() {
    for (size, tau, speed) in
        [("[32, 64, 2]", 0.51, 0.05), ("[48, 64]", 0.505, 0.05), ("[32, 64]", 0.55, 2e-5), ("[8, 64, 8]", 0.875, 0.01)]
    {
        let scratch = shear_wave(size, tau, speed);
        scratch.run().succeed();
        let energy = scratch.column("history", "kinetic_energy");
        let decay = (energy[0] / energy.last().unwrap()).ln() / scratch.finding("/time");
        assert_close(decay / (2. * (2. * PI / 64.).powi(2)), (tau - 0.5) / 3., 0.02);
    }
}

/// Each step's force is a third of the velocity's last digit.
#[test]
fn a_duct_in_16_bits_has_its_flow() {
    let scratch = Scratch::new(
        "[domain]\nsize = [2, 2, 0.25]\ncell_size = 0.03125\n[time]\nend = 2\ndt = 5e-5\n[boundary]\nx = 'wall'\ny = 'wall'\nz = 'periodic'\n\
         [flow]\nviscosity = 1\ndensity = 1\nreference_velocity = 0.3\nacceleration = [0, 0, 1]\nprecision = 'f16'",
    );
    scratch.run().succeed();
    assert_close(*scratch.column("history", "mean_velocity_z").last().unwrap(), 0.140577, 0.005);
}

#[test]
fn flows_that_16_bits_cannot_resolve_are_refused() {
    let refused = |scratch: Scratch, why: &str| scratch.check().exit(2).mentions(&["flow.precision", why, "f32"]);
    refused(shear_wave("[8, 64]", 0.501, 0.05), "relaxation time");
    refused(shear_wave("[8, 64]", 0.6, 1e-6), "this slow");
    let weak = shear_wave("[8, 64]", 0.6, 0.);
    weak.check()
        .set("flow.reference_velocity=0.05")
        .set("flow.acceleration=[1e-11, 0]")
        .exit(2)
        .mentions(&["weakly driven"]);
    let pressed = shear_wave("[8, 64]", 0.6, 1e-4);
    pressed.check().set("initial.pressure=1e-3 * sin(x)").exit(2).mentions(&["flow.precision", "pressure differences"]);
    shear_wave("[8, 64]", 0.501, 0.05).check().set("flow.turbulence=smagorinsky").succeed();
}

#[test]
fn a_value_past_the_range_of_16_bits_stops_the_run() {
    let scratch = Scratch::new(
        "[domain]\nsize = [200, 200]\ncell_size = 1\n[time]\nsteps = 1\ndt = 1\n[flow]\nviscosity = 0.1\ndensity = 1\n\
         reference_velocity = 0.05\nprecision = 'f16'\n[initial]\npressure = 'if(abs(x - 3.5) + abs(y - 3.5) < 0.1, 1.5, 0)'\n\
         [boundary]\nx = 'periodic'\ny = 'periodic'",
    );
    scratch.run().exit(1).mentions(&["not a number", "cell [3, 3]", "f16"]);
    assert_eq!(scratch.summary()["status"], "diverged");
}

#[test]
fn a_flow_in_16_bits_is_found_steady_through_its_noise() {
    let scratch = Scratch::bundled("schaefer-turek-2d1");
    let [half, single] = ["f16", "f32"].map(|precision| {
        scratch.run().set("domain.cell_size=0.01").set(format!("flow.precision={precision}")).succeed();
        assert_eq!(scratch.summary()["steady"], true, "{precision}");
        scratch.finding("/bodies/cylinder/cx/last")
    });
    assert_close(half, single, 0.01);
}
