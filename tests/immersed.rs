//! Immersed bodies against published values, exact solutions and conservation.

use crate::support::{Scratch, assert_close, lacks_feature};
use std::f64::consts::PI;

#[test]
fn each_kernel_gives_schaefer_and_turek_s_drag_without_slip() {
    let scratch = Scratch::bundled("immersed-cylinder");
    for kernel in ["hat", "roma", "peskin"] {
        let call = scratch.run().set(format!("immersed.kernel={kernel}"));
        call.set("output=[{ name = 'surface', points = 'markers' }]").succeed();
        assert_close(scratch.finding("/bodies/cylinder/cx/last"), 5.5795, 0.03);
        let markers = scratch.points("surface").pop().unwrap();
        let slip =
            markers.arrays["slip_x"].iter().zip(&markers.arrays["slip_y"]).map(|(u, v)| u.hypot(*v)).fold(0., f64::max);
        assert_close(slip, scratch.column("motion", "slip").pop().unwrap(), 1e-5);
        assert!(slip < 0.01 * 0.3, "{slip} with {kernel}");
        assert_close(markers.arrays["force_x"].iter().sum(), scratch.finding("/bodies/cylinder/fx/last"), 1e-3);
    }
}

#[test]
fn the_slip_that_is_reported_is_that_of_the_fields() {
    let scratch = Scratch::bundled("towed-cylinder");
    let outputs = "output=[{ name = 'fields', format = 'vtk' }, { name = 'surface', points = 'markers' }]";
    scratch.run().set("domain.cell_size=0.001").set("time.end=4").set("immersed.kernel=hat").set(outputs).succeed();
    let (frame, markers) = (scratch.last(), scratch.points("surface").pop().unwrap());
    for (number, [x, y, _]) in markers.positions.iter().enumerate() {
        let weight = |[a, b, _]: [f64; 3]| (1. - (a - x).abs() / 0.001).max(0.) * (1. - (b - y).abs() / 0.001).max(0.);
        let speed: f64 = frame.fluid("velocity_y").into_iter().map(|(at, value)| weight(at) * value).sum();
        assert_close(speed, markers.arrays["velocity_y"][number] + markers.arrays["slip_y"][number], 1e-3);
    }
}

#[test]
fn a_force_does_not_jump_at_a_border_between_ranks() {
    if lacks_feature("mpi") {
        return;
    }
    let scratch = Scratch::bundled("towed-cylinder");
    let drags = [1, 2].map(|ranks| {
        scratch
            .run()
            .set("domain.cell_size=0.001")
            .set("time.end=26")
            .set("time.sample_every=1e-9")
            .ranks(ranks)
            .succeed();
        scratch.column("forces", "cy")
    });
    assert_eq!(drags[0], drags[1]);
    assert!(scratch.column("motion", "y").pop().unwrap() > 0.13);
    drags[1][drags[1].len() / 2..].windows(2).for_each(|pair| assert_close(pair[1], pair[0], 0.02));
}

#[test]
fn a_turning_cylinder_feels_couette_s_torque() {
    let scratch = Scratch::new(
        "[domain]\nsize = [2.2, 2.2]\norigin = [-1.1, -1.1]\ncell_size = 0.025\n[flow]\nviscosity = 0.1\ndensity = 1\n\
         [boundary]\nx = 'wall'\ny = 'wall'\n[time]\nend = 4\n\
         [[body]]\nname = 'rotor'\nsphere = { center = [0, 0], radius = 0.5 }\nwalls = 'immersed'\nangular_velocity = [0, 0, 1]\n\
         [[body]]\nname = 'stator'\nsphere = { center = [0, 0], radius = 1 }\ncontainer = true",
    );
    scratch.run().succeed();
    assert_close(scratch.finding("/bodies/rotor/tz/last"), -4. * PI * 0.1 / 3., 0.02);
    assert_close(scratch.finding("/bodies/stator/tz/last"), 4. * PI * 0.1 / 3., 0.02);
    assert_close(scratch.column("motion", "wz").pop().unwrap(), 1., 1e-6);
}

#[test]
fn a_sphere_settles_as_ten_cate_measured_and_lands() {
    let scratch = Scratch::bundled("settling-sphere");
    scratch.run().set("domain.cell_size=0.002").set("time.end=1.7").succeed();
    assert_close(scratch.column("motion", "vz").into_iter().fold(0., f64::min), -0.12224, 0.07);
    let [x, z, speed] = ["x", "z", "vz"].map(|column| scratch.column("motion", column).pop().unwrap());
    assert!((x - 0.05).abs() < 1e-5 && (0.007..0.009).contains(&z) && speed.abs() < 3e-3, "{x}, {z} at {speed}");
}

/// A periodic square of still fluid, with one free disc.
const POND: &str = "[domain]\nsize = [48, 48]\ncell_size = 1\n[flow]\nviscosity = 0.5\ndensity = 1\nreference_velocity = 1\n\
    [boundary]\nx = 'periodic'\ny = 'periodic'\n[time]\nend = 800\n\
    [[body]]\nname = 'disc'\nsphere = { center = [40, 24], radius = 6 }\ndensity = 5\nvelocity = [1, 0]\n";

#[test]
fn a_free_body_of_any_density_shares_its_momentum_with_the_fluid() {
    let (scratch, area) = (Scratch::new(POND), 36. * PI);
    for density in [0.1, 1., 5., 100.] {
        // A force on everything gives it all one speed, whatever the disc's mass.
        let call = scratch.run().set("body[0].velocity=").set(format!("body[0].density={density}"));
        call.set("flow.acceleration=['0.01 * (t < 50)', 0]").set("time.end=100").succeed();
        assert_close(scratch.column("motion", "vx").pop().unwrap(), 0.5, 0.003);

        let call = scratch.run().set(format!("body[0].density={density}")).set("time.end=1500");
        call.set("initial.velocity=['hypot(x - 40, y - 24) < 6', 0]").succeed();
        let (shared, speeds) = (density * area / (2304. + (density - 1.) * area), scratch.column("motion", "vx"));
        assert!((speeds.last().unwrap() - shared).abs() < 0.003 + 0.02 * shared, "{speeds:?} against {shared}");
    }
}

#[test]
fn a_free_disc_in_shear_turns_at_half_the_shear_rate() {
    let scratch = Scratch::new(POND);
    let call = scratch
        .run()
        .set("body[0].velocity=")
        .set("body[0].sphere.radius=4")
        .set("flow.viscosity=10")
        .set("time.end=200");
    call.set("boundary.y={ type = 'wall', velocity = ['y / 24 - 1', 0] }")
        .set("initial.velocity=['y / 24 - 1', 0]")
        .succeed();
    assert_close(scratch.column("motion", "wz").pop().unwrap(), -1. / 48., 0.03);
}

#[test]
fn heavy_bodies_meet_and_do_not_pass_through_each_other() {
    let other = "[[body]]\nname = 'other'\nsphere = { center = [10, 24], radius = 6 }\ndensity = 200\n";
    let scratch = Scratch::new(&format!("{POND}{other}"));
    scratch.run().set("body[0].density=200").set("time.end=20").set("time.sample_every=0.1").succeed();
    // They meet across the periodic face.
    let [first, second] = ["disc", "other"].map(|body| scratch.series("motion", body, "x"));
    let nearest = first.iter().zip(second).map(|(first, second)| second + 48. - first).fold(f64::INFINITY, f64::min);
    assert!((11.3..12.7).contains(&nearest), "{nearest}");
    assert!(scratch.series("motion", "other", "vx").pop().unwrap() > 0.5);
}

#[test]
fn a_bubble_rises_out_of_the_domain() {
    let scratch = Scratch::new(POND);
    let call = scratch.run().set("body[0].velocity=").set("body[0].density=0.1").set("flow.gravity=[0, -0.05]");
    call.set("boundary.y=").set("boundary.y_min='wall'").set("boundary.y_max='outlet'").set("time.end=400").succeed();
    assert!(scratch.column("motion", "y").pop().unwrap() > 54.);
    assert!(scratch.column("motion", "vy").iter().all(|speed| (0.0..2.).contains(speed)));
}

#[test]
fn what_sticks_out_of_the_domain_adds_no_load() {
    let scratch = Scratch::new(POND);
    let loads = [-8, -40].map(|bottom| {
        let shape = format!("box = {{ min = [20, {bottom}], max = [26, 12] }}");
        let call = scratch.run().set(format!("body=[{{ {shape}, motion = {{ translation = ['0.01 * t^2', 0] }} }}]"));
        call.set("boundary.y='slip'").set("time.end=10").succeed();
        scratch.finding("/bodies/body1/fx/last")
    });
    assert_close(loads[1], loads[0], 0.03);
}

#[test]
fn a_body_in_warm_fluid_has_less_buoyancy() {
    let warm = "[[scalar]]\nname = 'heat'\ndiffusivity = 0.1\ninitial = 10\nreference = 0\nexpansion = 1e-3";
    let scratch = Scratch::new(&format!("{POND}{warm}"));
    let call = scratch.run().set("body=[{ sphere = { center = [24, 24], radius = 6 }, walls = 'immersed' }]");
    call.set("boundary.y='wall'").set("flow.gravity=[0, -0.1]").set("flow.viscosity=2").set("time.end=400").succeed();
    assert_close(scratch.finding("/bodies/body1/fy/mean"), -1e-3 * 36. * PI, 0.05);
}

#[test]
fn a_mesh_follows_its_path() {
    let corners = (0..8).map(|n| format!("v {} {} {}\n", n & 1, n >> 1 & 1, n >> 2)).collect::<String>();
    let scratch = Scratch::new(
        "[domain]\nsize = [20, 20, 20]\ncell_size = 1\n[flow]\nviscosity = 1\ndensity = 1\n[time]\nend = 3\n\
         [boundary]\nx = 'wall'\ny = 'wall'\nz = 'wall'\n[[output]]\nname = 'surface'\npoints = 'markers'\n\
         [[body]]\nname = 'cube'\nmesh = { file = 'cube.obj', scale = 6, translate = [5, 7, 7] }\n\
         motion = { translation = ['0.1 * t^2', 0, 0], rotation = ['0.02 * t^2', 0, 0] }",
    );
    std::fs::write(
        scratch.path("cube.obj"),
        corners + "f 1 2 4 3\nf 5 6 8 7\nf 1 2 6 5\nf 3 4 8 7\nf 1 3 7 5\nf 2 4 8 6\n",
    )
    .unwrap();
    scratch.run().succeed();
    let [first, last] = &scratch.points("surface")[..] else { panic!("two frames") };
    let (sin, cos) = (0.02 * last.time.powi(2)).sin_cos();
    for ([x, y, z], now) in first.positions.iter().zip(&last.positions) {
        let exact = [
            x + 0.1 * last.time.powi(2),
            10. + cos * (y - 10.) - sin * (z - 10.),
            10. + sin * (y - 10.) + cos * (z - 10.),
        ];
        assert!(exact.iter().zip(now).all(|(exact, now)| (exact - now).abs() < 1e-5), "{now:?} against {exact:?}");
    }
    assert!(scratch.finding("/bodies/cube/fx/last") < 0. && scratch.finding("/bodies/cube/tx/last") < 0.);
    let slip = scratch.column("motion", "slip").pop().unwrap();
    scratch.run().set("immersed.iterations=50").succeed();
    let less = scratch.column("motion", "slip").pop().unwrap();
    assert!(slip < 0.04 && less < 0.5 * slip, "{slip} and {less}");
}

#[test]
fn mistakes_are_named() {
    let scratch = Scratch::new(POND);
    for (setting, words) in [
        ("body[0].motion={ translation = ['t', 0] }", "`motion` prescribes"),
        ("body[0].walls='halfway'", "only immersed walls"),
        ("body[0].container=true", "cannot be immersed"),
        ("body[0].center=[1, 1]", "centre of mass"),
        ("body[0].density=0", "greater than 0"),
        ("body[0].sphere.radius=25", "longer than the periodic axis x"),
        ("immersed.iterations=0", "from 1 to"),
        ("body=[{ sphere = { center = [9, 9], radius = 3 }, motion = { translation = ['x', 0] } }]", "not with x"),
        (
            "body=[{ sphere = { center = [9, 9], radius = 3 }, motion = { translation = ['sqrt(9 - t)', 0] } }]",
            "not a finite",
        ),
    ] {
        scratch.check().set(setting).exit(2).mentions(&[words]);
    }
    scratch.check().set("body=[]").set("immersed.iterations=3").exit(2).mentions(&["no body is immersed"]);
}
