//! Curved walls and the loads on them. These are coarse versions of `./x validate`.

use crate::support::{Scratch, assert_close, assert_second_order};
use std::f64::consts::PI;

fn pressure_drop(scratch: &Scratch) -> f64 {
    let pressure = scratch.column("probes", "pressure");
    pressure[pressure.len() - 2] - pressure[pressure.len() - 1]
}

/// Schäfer and Turek (1996), with the later digits of John and Matthies (2001).
#[test]
fn steady_flow_past_a_cylinder_has_the_published_drag_at_any_ambient_pressure() {
    let scratch = Scratch::bundled("schaefer-turek-2d1");
    for outlet in ["outlet", "{ type = 'outlet', pressure = 101325 }"] {
        scratch.run().set("domain.cell_size=0.005").set(format!("boundary.x_max={outlet}")).succeed();
        assert_eq!(scratch.summary()["steady"], true);
        assert_close(scratch.finding("/bodies/cylinder/cx/last"), 5.579535, 0.005);
        assert_close(scratch.finding("/bodies/cylinder/fx/last"), 5.579535 * 0.5 * 0.04 * 0.1, 0.005);
        assert_close(pressure_drop(&scratch), 0.117520, 0.02);
        assert_close(scratch.finding("/openings/x_min/flow_rate"), 0.082, 1e-4);
        assert_close(scratch.finding("/openings/x_max/flow_rate"), -0.082, 1e-4);
    }
}

#[test]
fn a_cylinder_sheds_vortices_at_the_published_rate() {
    let scratch = Scratch::bundled("schaefer-turek-2d2");
    scratch.run().set("domain.cells=[440, 82]").succeed().mentions(&["cylinder, from t = ", "Strouhal number 0.3"]);
    assert_close(scratch.finding("/bodies/cylinder/strouhal"), 0.30184, 0.01);
    assert_close(scratch.finding("/bodies/cylinder/cx/max"), 3.22739, 0.02);
    assert!(scratch.path("case.out/forces.png").exists());
}

#[test]
fn a_cylinder_in_a_duct_has_the_published_drag() {
    let scratch = Scratch::bundled("schaefer-turek-3d1z");
    scratch.run().set("domain.cell_size=0.01").set("domain.size=[1.2, 0.41, 0.41]").set("time={ end = 6 }").succeed();
    assert_close(scratch.finding("/bodies/cylinder/cx/last"), 6.18533, 0.03);
}

/// Zick and Homsy (1982): K = 4.292 at a solid fraction of 1/8.
#[test]
fn an_array_of_spheres_has_the_published_permeability_and_balances_its_force() {
    let scratch = Scratch::bundled("sphere-array");
    scratch.run().set("domain.cells=[24, 24, 24]").succeed().mentions(&["permeability 4.0"]);
    assert_close(scratch.finding("/permeability"), 1e-9 / (6. * PI * 3.1018e-4 * 4.292), 0.02);
    assert_close(scratch.finding("/bodies/sphere/fx/last"), 1000. * 1e-4 * 1e-9 * scratch.finding("/porosity"), 1e-3);
}

#[test]
fn a_tilted_pipe_converges_at_second_order() {
    let scratch = Scratch::bundled("tilted-pipe");
    let error = |cells: f64| {
        let call = scratch.run().set(format!("domain.cell_size={}", 1. / cells)).set("time.end=0.5");
        call.set(format!("time.dt={}", 0.1 / (cells * cells))).succeed();
        scratch.last().error("velocity_x", |[x, y, z]| {
            4. / 17f64.sqrt() * (1. - ((4. * y - 2. - x).powi(2) / 17. + (z - 0.5).powi(2)) / 0.16)
        })
    };
    assert_second_order(&[12., 24.].map(error));
}

/// Circular Couette flow, with the torque 4 pi mu w a^2 b^2 / (b^2 - a^2) on each cylinder.
#[test]
fn a_turning_cylinder_feels_the_exact_torque_and_leaks_no_mass() {
    let scratch = Scratch::with_fields(
        "[domain]\nsize = [4.2, 4.2]\norigin = [-2.13, -2.09]\ncell_size = 0.07\n[time]\nsteps = 200000\n\
         [flow]\nviscosity = 0.1\ndensity = 3\n[boundary]\nx = 'periodic'\ny = 'periodic'\n\
         [[body]]\nname = 'rotor'\nsphere = { center = [0, 0], radius = 1 }\nangular_velocity = [0, 0, 0.5]\n\
         [[body]]\nname = 'stator'\nsphere = { center = [0, 0], radius = 2 }\ncontainer = true",
    );
    scratch.run().succeed();
    let torque = 4. * PI * 0.3 * 0.5 * 4. / 3.;
    assert_close(scratch.finding("/bodies/rotor/tz/last"), -torque, 0.01);
    assert_close(scratch.finding("/bodies/stator/tz/last"), torque, 0.01);
    let (frame, mass) = (scratch.last(), scratch.column("history", "mass"));
    assert!(frame.error("velocity_y", |[x, y, _]| 0.5 / 3. * (4. / (x * x + y * y) - 1.) * x) < 0.005);
    assert_close(frame.at("velocity_y", [35, 30, 0]), 0.5 * frame.centre([35, 30, 0])[0], 1e-6);
    mass.iter().for_each(|&later| assert_close(later, mass[0], 1e-5));
}

#[test]
fn a_body_that_moves_with_the_stream_feels_nothing() {
    let scratch = Scratch::new(
        "[domain]\nsize = [20, 16, 16]\ncell_size = 1\n[time]\nsteps = 300\n[flow]\nviscosity = 0.3\ndensity = 1\n\
         collision = 'trt'\n[initial]\nvelocity = [1, 0.5, 0]\n[boundary]\nx = 'periodic'\ny = 'periodic'\nz = 'periodic'\n\
         [[body]]\nname = 'ball'\nsphere = { center = [9.3, 8.1, 7.7], radius = 4 }\nvelocity = [1, 0.5, 0]",
    );
    scratch.run().succeed();
    assert!(scratch.finding("/bodies/ball/cx/last").abs() < 1e-3);
}

#[test]
fn a_body_across_periodic_faces_has_the_loads_of_one_in_the_middle() {
    let scratch = Scratch::new(
        "[domain]\nsize = [32, 32]\ncell_size = 1\n[time]\nsteps = 200\n[flow]\nviscosity = 0.5\ndensity = 1\n\
         [initial]\nvelocity = [1, 0]\n[boundary]\nx = 'periodic'\ny = 'periodic'\n\
         [[body]]\nname = 'disc'\nsphere = { center = [0, 0], radius = 6.4 }\nangular_velocity = [0, 0, 0.1]",
    );
    let loads = |centre: &str| {
        scratch.run().set(format!("body[0].sphere.center={centre}")).succeed();
        ["cx", "cy", "tz"].map(|load| scratch.finding(&format!("/bodies/disc/{load}/last")))
    };
    let middle = loads("[16.2, 16]");
    for centre in ["[4.2, 16]", "[0.2, 29]"] {
        loads(centre).into_iter().zip(middle).for_each(|(load, exact)| assert_close(load, exact, 1e-4));
    }
}

#[test]
fn the_force_on_a_body_on_the_floor_does_not_depend_on_the_ambient_pressure() {
    let scratch = Scratch::new(
        "[domain]\nsize = [40, 16]\ncell_size = 1\n[time]\nsteps = 500\n[flow]\nviscosity = 1\ndensity = 1\n\
         reference_velocity = 1\n[boundary]\ny = 'wall'\n[[body]]\nname = 'step'\nbox = { min = [10, 0], max = [18, 5] }",
    );
    let lift = |ambient: f64| {
        let call = scratch.run().set(format!("boundary.x_min={{ type = 'inlet', pressure = {} }}", ambient + 1.));
        call.set(format!("boundary.x_max={{ type = 'outlet', pressure = {ambient} }}")).succeed();
        scratch.finding("/bodies/step/fy/last")
    };
    assert_close(lift(101325.), lift(0.), 1e-5);
}
