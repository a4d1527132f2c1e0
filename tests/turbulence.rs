//! The fourth-order collision, the eddy viscosities, and flows that the grid does not resolve.

use crate::support::{Scratch, assert_close};
use std::f64::consts::PI;

/// The error of the viscosity that a shear wave decays with.
fn viscosity_error(collision: &str, cells: f64, velocity: &str, wavenumber_squared: f64) -> f64 {
    let scratch = Scratch::new(&format!(
        "[domain]\nsize = [1, 1, {size}]\ncell_size = {size}\n[time]\ndt = {}\nend = 2\nsample_every = 1\n\
         [flow]\nviscosity = 0.01\ndensity = 1\ncollision = '{collision}'\nprecision = 'f64'\n\
         [initial]\nvelocity = {velocity}\n[boundary]\nx = 'periodic'\ny = 'periodic'\nz = 'periodic'",
        cells.powi(-2),
        size = 1. / cells,
    ));
    scratch.run().succeed();
    let energy = scratch.column("history", "kinetic_energy");
    ((energy[1] / energy[2]).ln() / (2. * 0.01 * wavenumber_squared * (2. * PI).powi(2)) - 1.).abs()
}

#[test]
fn the_parametrised_cumulant_diffuses_at_well_above_second_order() {
    let wave = "1e-6 * sin(2 * pi * (x + y))";
    let waves = [
        ("[0, '1e-6 * sin(2 * pi * x)', 0]".into(), 1.),
        (format!("[0, 0, '{wave}']"), 2.),
        (format!("['{wave}', '-{wave}', 0]"), 2.),
    ];
    for (velocity, wavenumber_squared) in waves {
        let errors = [24., 48.].map(|cells| viscosity_error("cumulant4", cells, &velocity, wavenumber_squared));
        assert!(errors[1] < 1e-4 && (errors[0] / errors[1]).log2() > 3.2, "{errors:?} for {velocity}");
    }
}

/// The mean viscosity with which a small field loses energy, in cells and steps.
fn effective_viscosity(velocity: &str, wavenumber_squared: f64, settings: &[&str]) -> f64 {
    let scratch = Scratch::new(&format!(
        "[domain]\nsize = [32, 32, 1]\ncell_size = 1\n[time]\ndt = 1\nsteps = 600\nsample_every = 200\n\
         [flow]\nviscosity = 0.005\ndensity = 1\nprecision = 'f64'\n[initial]\n{velocity}\n\
         [boundary]\nx = 'periodic'\ny = 'periodic'\nz = 'periodic'"
    ));
    settings.iter().fold(scratch.run(), |call, setting| call.set(setting)).succeed();
    let energy = scratch.column("history", "kinetic_energy");
    (energy[1] / energy[2]).ln() / (2. * wavenumber_squared * 200.)
}

#[test]
fn smagorinsky_adds_its_viscosity_to_a_shear_wave_and_wale_adds_none() {
    let k = PI / 16.;
    let wave = |settings: &[&str]| effective_viscosity("velocity = ['0.02 * sin(pi * y / 16)', 0, 0]", k * k, settings);
    for collision in ["cumulant", "cumulant4", "srt"] {
        let collision = &format!("flow.collision={collision}")[..];
        let plain = wave(&[collision]);
        // C^2 <|S|^3> / <|S|^2>, at the amplitude that is left halfway.
        let eddies = 0.09 * 8. / (3. * PI) * k * 0.02 * (-plain * k * k * 300.).exp();
        assert_close(
            wave(&[collision, "flow.turbulence=smagorinsky", "flow.turbulence_constant=0.3"]) - plain,
            eddies,
            0.02,
        );
        assert_close(wave(&[collision, "flow.turbulence=wale"]), plain, 1e-4);
    }
}

#[test]
fn wale_adds_its_viscosity_to_a_vortex() {
    let k = PI / 16.;
    let velocity = "velocity = ['0.02 * sin(pi * x / 16) * cos(pi * y / 16)', '-0.02 * cos(pi * x / 16) * sin(pi * y / 16)', 0]\n\
                    pressure = '1e-4 * (cos(pi * x / 8) + cos(pi * y / 8))'";
    let vortex = |settings: &[&str]| effective_viscosity(velocity, 2. * k * k, settings);
    // In a plane S:S = 2 a^2 and Sd:Sd = 2/3 (a^2 - w^2)^2, for the stretch a and the spin w.
    let (mut weighted, mut total) = (0., 0.);
    for [i, j, _] in rheon_kernels::grid::Region::whole([32, 32, 1]).iter() {
        let [x, y] = [i, j].map(|n| (n as f64 + 0.5) * k);
        let (stretch, spin) = (x.cos() * y.cos(), x.sin() * y.sin());
        let (s, d) = (2. * stretch * stretch, 2. / 3. * (stretch * stretch - spin * spin).powi(2));
        (weighted, total) = (weighted + s * d.powf(1.5) / (s.powf(2.5) + d.powf(1.25)), total + s);
    }
    let eddies = 0.325f64.powi(2) * k * 0.02 * (-vortex(&[]) * 2. * k * k * 300.).exp() * weighted / total;
    assert_close(vortex(&["flow.turbulence=wale"]) - vortex(&[]), eddies, 0.05);
}

#[test]
fn flow_past_a_sphere_at_re_one_million_stays_stable() {
    let scratch = Scratch::bundled("sphere-re-1e6");
    for settings in [
        &[][..],
        &["initial.velocity=[0, 0, 0]", "boundary.y=wall"],
        &["flow.collision=cumulant4", "flow.turbulence=wale"],
    ] {
        settings.iter().fold(scratch.run().set("domain.cell_size=0.125"), |call, setting| call.set(setting)).succeed();
        assert!((0.05..1.5).contains(&scratch.finding("/bodies/sphere/cx/mean")), "{settings:?}");
    }
}
