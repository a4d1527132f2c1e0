//! Non-Newtonian fluids against their exact profiles in a channel.

use crate::support::{Scratch, assert_close};

/// The velocity at a distance from the middle of a channel, given the shear rate at which the stress is `stress`.
fn profile(distance: f64, half_width: f64, gradient: f64, stress: impl Fn(f64) -> f64) -> f64 {
    let shear_rate = |wanted: f64| {
        let halve = |[low, high]: [f64; 2], _| {
            let middle = 0.5 * (low + high);
            if stress(middle) < wanted { [middle, high] } else { [low, middle] }
        };
        (0..60).fold([0., 1e4], halve)[0]
    };
    let slice = (half_width - distance) / 200.;
    (0..200).map(|number| slice * shear_rate(gradient * (distance + (f64::from(number) + 0.5) * slice))).sum()
}

#[test]
fn power_law_fluids_have_their_profiles() {
    let scratch = Scratch::bundled("power-law-channel");
    for (index, consistency, storage) in [(0.5, 0.1, "moments"), (0.3, 0.2, "populations"), (1.6, 0.005, "moments")] {
        let law = format!("flow.rheology={{ model = 'power_law', consistency = {consistency}, index = {index} }}");
        scratch
            .run()
            .set("domain.cells=[1, 20]")
            .set("domain.size=[0.0005, 0.01]")
            .set(law)
            .set(format!("flow.storage={storage}"))
            .succeed();
        let (frame, stress) = (scratch.last(), |rate: f64| consistency * rate.powf(index));
        let error = frame.error("velocity_x", |[_, y, _]| profile((y - 0.005).abs(), 0.005, 100., stress));
        assert!(error < 0.01, "{error} at the index {index}");
    }
}

#[test]
fn a_casson_fluid_has_its_plug() {
    let scratch = Scratch::bundled("casson-channel");
    scratch.run().set("output[0].fields=['velocity', 'viscosity', 'strain_rate']").succeed();
    let (frame, stress) = (scratch.last(), |rate: f64| (0.005f64.sqrt() + (0.0035 * rate).sqrt()).powi(2));
    assert!(frame.error("velocity_x", |[_, y, _]| profile((y - 0.002).abs(), 0.002, 1060. * 0.0118, stress)) < 0.003);
    assert_close(frame.at("velocity_x", [0, 17, 0]), frame.at("velocity_x", [0, 20, 0]), 1e-3);
    let rate = frame.at("strain_rate", [0, 3, 0]);
    assert_close(frame.at("viscosity", [0, 3, 0]) * rate, stress(rate), 1e-3);
}

#[test]
fn carreau_yasuda_blood_has_its_profile_in_three_dimensions() {
    let scratch = Scratch::with_fields(
        "[domain]\nsize = [0.0002, 0.0002, 0.004]\ncell_size = 0.0002\n[flow]\ndensity = 1060\nacceleration = [0, 0.1, 0]\n\
         reference_velocity = 0.05\n[flow.rheology]\nmodel = 'carreau_yasuda'\nzero_shear_viscosity = 0.056\n\
         infinite_shear_viscosity = 0.0035\ntime_constant = 1.902\nindex = 0.22\ntransition = 1.25\n\
         [boundary]\nx = 'periodic'\ny = 'periodic'\nz = 'wall'\n[time]\nend = 5",
    );
    scratch.run().succeed();
    let stress = |rate: f64| rate * (0.0035 + 0.0525 * (1. + (1.902 * rate).powf(1.25)).powf(-0.78 / 1.25));
    assert!(scratch.last().error("velocity_y", |[.., z]| profile((z - 0.002).abs(), 0.002, 106., stress)) < 0.005);
}

#[test]
fn mistakes_are_named() {
    let scratch = Scratch::bundled("power-law-channel");
    for (setting, words) in [
        ("viscosity=1", "keep one of the two"),
        ("turbulence='wale'", "cannot be used with WALE"),
        ("rheology.index=", "`index` is missing"),
        ("rheology.index=3", "at most 2"),
        ("rheology.consistency=-1", "greater than 0"),
        ("rheology.yield_stress=1", "means nothing to this model"),
    ] {
        scratch.check().set(format!("flow.{setting}")).exit(2).mentions(&[words]);
    }
}
