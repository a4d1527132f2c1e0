//! What inlets bring in, and what outlets let out.

use crate::support::{Frame, Scratch, assert_close};

const STREAM: &str = "[domain]\nsize = [2, 1]\ncell_size = 0.02\n[flow]\nviscosity = 1e-4\ndensity = 1\n\
    reference_velocity = 1.4\n[boundary]\nx_min = { type = 'inlet', velocity = [1, 0] }\nx_max = 'outlet'\ny = 'slip'\n";
/// With this reference velocity.
const SOUND_SPEED: f64 = 14.;

fn largest(frame: &Frame, array: &str, level: f64) -> f64 {
    frame.arrays[array].iter().map(|value| (value - level).abs()).fold(0., f64::max)
}

#[test]
fn sound_leaves_through_an_outlet_unless_it_is_told_to_hold_its_pressure() {
    let pulse = "exp(-(x - 1.5)^2 / 0.01)";
    let scratch = Scratch::with_fields(&format!(
        "{STREAM}[time]\nend = 0.08\n[initial]\nvelocity = ['1 + {pulse} / {SOUND_SPEED} / 2', 0]\npressure = '{pulse} / 2'"
    ));
    scratch.run().succeed();
    assert!(largest(&scratch.last(), "pressure", 0.) < 0.05 * 0.5);
    scratch.run().set("boundary.x_max={ type = 'outlet', absorb = false }").succeed();
    assert!(largest(&scratch.last(), "pressure", 0.) > 0.5 * 0.5);
}

const VORTEX: &str = "[initial]\npressure = '-0.125 * exp(-((x - 1.2)^2 + (y - 0.5)^2) / 0.01)'\nvelocity = [\
    '1 - 5 * (y - 0.5) * exp(-((x - 1.2)^2 + (y - 0.5)^2) / 0.02)', '5 * (x - 1.2) * exp(-((x - 1.2)^2 + (y - 0.5)^2) / 0.02)']\n";

#[test]
fn a_vortex_leaves_through_an_outlet_with_little_trace() {
    let scratch = Scratch::with_fields(&format!("{STREAM}{VORTEX}[time]\nend = 1.5"));
    scratch.run().succeed();
    let [first, last] = &scratch.frames("fields")[..] else { panic!("two frames") };
    assert!(largest(last, "velocity_y", 0.) < 0.02 * largest(first, "velocity_y", 0.));
    assert!(largest(last, "pressure", 0.) < 0.05 * 0.125);
}

#[test]
fn a_sponge_damps_a_vortex_inside_it_and_leaves_the_rest_alone() {
    let scratch = Scratch::with_fields(&format!("{STREAM}{VORTEX}"));
    let swirl = |end: f64, sponge: &str| {
        scratch
            .run()
            .set(format!("time.end={end}"))
            .set(format!("boundary.x_max={{ type = 'outlet'{sponge} }}"))
            .succeed();
        largest(&scratch.last(), "velocity_y", 0.)
    };
    assert_close(swirl(0.05, ", sponge = 0.5"), swirl(0.05, ""), 1e-3);
    assert!(swirl(0.7, ", sponge = 0.5") < 0.6 * swirl(0.7, ""));
}

#[test]
fn a_ramp_starts_from_rest_without_a_bang() {
    let scratch = Scratch::new(&format!("{STREAM}[time]\nend = 4\nsample_every = 0.01"));
    let loudest = || scratch.column("openings", "pressure").into_iter().fold(0., f64::max);
    scratch.run().succeed();
    let sudden = loudest();
    scratch.run().set("boundary.x_min.ramp=3").succeed();
    assert!(sudden > 0.9 * SOUND_SPEED && loudest() < 0.3 * sudden, "{} against {sudden}", loudest());
    assert_close(scratch.finding("/openings/x_min/flow_rate"), 1., 1e-3);
}

/// Hagen and Poiseuille: dp/dz = 8 mu Q / (pi R^4).
#[test]
fn a_pipe_takes_its_flow_rate_whatever_the_profile_or_gives_it_for_a_pressure() {
    let scratch = Scratch::new(
        "[domain]\nsize = [2.2, 2.2, 4]\norigin = [-1.1, -1.1, 0]\ncell_size = 0.1\n[time]\nend = 50\nsteady = 1e-4\n\
         [flow]\nviscosity = 0.5\ndensity = 2\nreference_velocity = 1\n[boundary]\nx = 'wall'\ny = 'wall'\nz_min = 'outlet'\n\
         [[body]]\ncylinder = { from = [0, 0, 0], to = [0, 0, 4], radius = 1 }\ncontainer = true",
    );
    let drop = 8. / std::f64::consts::PI * 4.;
    for (inlet, tolerance) in [
        // A uniform inflow costs extra pressure where it meets the wall.
        ("flow_rate = 1".into(), 0.4),
        ("flow_rate = 1, velocity = [0, 0, 'x^2 + y^2 - 1']".into(), 0.02),
        (format!("pressure = {drop}"), 0.02),
    ] {
        scratch.run().set(format!("boundary.z_max={{ type = 'inlet', {inlet} }}")).succeed();
        let [flow, pressure] = ["flow_rate", "pressure"].map(|key| scratch.finding(&format!("/openings/z_max/{key}")));
        assert_close(
            -scratch.finding("/openings/z_min/flow_rate"),
            1.,
            if inlet.contains("flow_rate") { 0.003 } else { 0.02 },
        );
        assert_close(-scratch.finding("/openings/z_min/flow_rate"), flow, 0.005);
        assert_close(pressure, drop, tolerance);
    }
}

#[test]
fn a_pressure_inlet_stays_stable_at_a_high_reynolds_number() {
    let scratch =
        Scratch::new(&format!("{STREAM}[time]\nend = 40\n[[body]]\nbox = {{ min = [0.7, -1], max = [0.75, 0.62] }}"));
    scratch.run().set("boundary.x_min={ type = 'inlet', pressure = 0.5 }").set("boundary.y=wall").succeed();
    assert!(scratch.finding("/openings/x_min/flow_rate") > 0.1);
}

#[test]
fn an_absorbing_outlet_is_stable_with_every_method() {
    let scratch = Scratch::new(
        "[domain]\nsize = [16, 16, 16]\ncell_size = 1\n[time]\nsteps = 4000\n[flow]\ndensity = 1\n\
         [initial]\nvelocity = ['1 + 0.01 * sin(77 * x * y + 33 * z * z)', 0, 0]\n\
         [boundary]\nx_min = { type = 'inlet', velocity = [1, 0, 0] }\nx_max = 'outlet'\ny = 'wall'\nz = 'wall'",
    );
    for (lattice, viscosity) in [("D3Q19", 0.3), ("D3Q19", 1.), ("D3Q27", 0.3)] {
        for collision in ["srt", "trt", "cumulant"] {
            let call = scratch.run().set(format!("flow.lattice={lattice}")).set(format!("flow.collision={collision}"));
            call.set(format!("flow.viscosity={viscosity}")).succeed();
            assert!(*scratch.column("history", "max_speed").last().unwrap() < 2.2);
            assert!(
                scratch.finding("/openings/x_max/pressure").abs() < 0.02 * scratch.finding("/openings/x_min/pressure")
            );
        }
    }
}

#[test]
fn an_outlet_is_stable_when_nothing_damps_the_sound() {
    let scratch = Scratch::new(&format!("{STREAM}[time]\nsteps = 40000"));
    scratch.run().set("flow.viscosity=1e-7").set("domain.size=[4, 0.02]").set("boundary.y=periodic").succeed();
    assert!(scratch.finding("/openings/x_min/pressure").abs() < 1e-3);
}

#[test]
fn gravity_along_an_outlet_only_adds_the_weight_of_the_fluid() {
    let scratch = Scratch::new(&format!("{STREAM}[time]\nend = 3\n[initial]\nvelocity = [1, 0]"));
    scratch
        .run()
        .set("flow.acceleration=[0, -0.5]")
        .set("boundary.x_max={ type = 'outlet', absorb = false }")
        .succeed();
    assert_close(*scratch.column("history", "max_speed").last().unwrap(), 1., 0.01);
}

#[test]
fn the_time_step_allows_for_an_orifice_and_a_closed_way_is_refused() {
    let scratch = Scratch::new(&format!(
        "{STREAM}[time]\nend = 1\n[[body]]\nbox = {{ min = [0.5, 0], max = [0.6, 0.4] }}\n\
         [[body]]\nbox = {{ min = [0.5, 0.6], max = [0.6, 1] }}"
    ));
    scratch.run().set("flow.viscosity=0.02").succeed();
    assert!(*scratch.column("history", "max_speed").last().unwrap() > 5.);
    scratch.check().set("body[0].box.max=[0.6, 0.7]").exit(2).mentions(&["no way through"]);
}

/// Interpolated walls gain mass in the outlet's layer, which must not count as flow along the face.
#[test]
fn an_absorbing_outlet_holds_its_pressure_where_a_body_cuts_it() {
    let scratch = Scratch::new(
        "[domain]\nsize = [24, 16, 12]\ncell_size = 1\n[time]\nsteps = 20000\n[flow]\nviscosity = 0.03\ndensity = 1\n\
         [boundary]\nx_min = { type = 'inlet', flow_rate = 20 }\nx_max = 'outlet'\ny = 'wall'\nz = 'wall'\n\
         [[body]]\ncontainer = true\ncylinder = { from = [-24, 8.1, 6.2], to = [48, 8.1, 6.2], radius = 3.6 }",
    );
    for storage in ["flow.storage=moments", "flow.storage=populations"] {
        scratch.run().set(storage).succeed();
        let [inlet, outlet] = ["x_min", "x_max"].map(|name| scratch.finding(&format!("/openings/{name}/pressure")));
        assert!(outlet.abs() < 0.008 * inlet, "{outlet} Pa at the outlet, and {inlet} Pa at the inlet");
    }
}
