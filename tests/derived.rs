//! Gradients, wall stress and probes.

use crate::results::GRADIENTS;
use crate::support::{Scratch, assert_close};
use std::f64::consts::PI;

const OUTPUT: &str = "[[output]]\nname = 'fields'\nformat = 'vtk'\n\
    fields = ['vorticity', 'q_criterion', 'strain_rate', 'wall_shear_stress']";

#[test]
fn a_taylor_green_vortex_has_the_exact_vorticity_strain_and_q() {
    let scratch = Scratch::new(&format!(
        "[domain]\nsize = [2, 2]\ncells = [64, 64]\n[time]\nend = 0.2\n[flow]\nviscosity = 0.05\ndensity = 1\n\
         [initial]\nvelocity = ['sin(pi * x) * cos(pi * y)', '-cos(pi * x) * sin(pi * y)']\n\
         pressure = '(cos(2 * pi * x) + cos(2 * pi * y)) / 4'\n[boundary]\nx = 'periodic'\ny = 'slip'\n{OUTPUT}"
    ));
    scratch.run().succeed();
    let frame = scratch.last();
    let size = PI * (-0.1 * PI * PI * frame.time).exp();
    let spin = |[x, y, _]: [f64; 3]| size * (PI * x).sin() * (PI * y).sin();
    let stretch = |[x, y, _]: [f64; 3]| size * (PI * x).cos() * (PI * y).cos();
    assert!(frame.error("vorticity_z", |at| 2. * spin(at)) < 0.005);
    assert!(frame.error("strain_rate", |at| 2. * stretch(at).abs()) < 0.005);
    assert!(frame.error("q_criterion", |at| spin(at).powi(2) - stretch(at).powi(2)) < 0.01);
}

#[test]
fn flat_and_curved_walls_feel_the_stress_that_balances_the_force() {
    let scratch = Scratch::new(&format!(
        "[domain]\nsize = [0.1, 2.4, 2.4]\norigin = [0, -1.2, -1.2]\ncell_size = 0.1\n[time]\nend = 6\n[flow]\nviscosity = 1\n\
         density = 3\nreference_velocity = 1\nacceleration = [1, 0, 0]\n[boundary]\nx = 'periodic'\ny = 'wall'\nz = 'slip'\n{OUTPUT}"
    ));
    let stresses = || {
        scratch.last().arrays["wall_shear_stress_x"].iter().copied().filter(|&stress| stress != 0.).collect::<Vec<_>>()
    };
    scratch.run().succeed();
    assert!(scratch.last().error("vorticity_z", |[_, y, _]| y) < 1e-3);
    assert_eq!(stresses().len(), 2 * 24);
    stresses().into_iter().for_each(|stress| assert_close(stress, 3. * 1.2, 1e-3));

    scratch
        .run()
        .set("body=[{ container = true, cylinder = { from = [-1, 0, 0.02], to = [1, 0, 0.02], radius = 1 } }]")
        .succeed();
    assert!(stresses().len() > 50);
    assert_close(stresses().iter().sum::<f64>() / stresses().len() as f64, 3. * 0.5, 0.02);
    stresses().into_iter().for_each(|stress| assert_close(stress, 3. * 0.5, 0.1));
}

#[test]
fn probes_read_a_linear_field_exactly_between_cells_at_corners_and_on_a_body() {
    let scratch = Scratch::new(&format!(
        "{GRADIENTS}[[body]]\nsphere = {{ center = [1.6, -1.65, 3.25], radius = 0.15 }}\n\
         [[probe]]\nname = 'surface'\nat = [1.75, -1.65, 3.25]\n\
         [[probe]]\nname = 'diagonal'\nfrom = [1, -2, 3]\nto = [2.2, -1.9, 3.5]\ncount = 9"
    ));
    scratch.run().succeed();
    let [x, y, z, v, p] = ["x", "y", "z", "velocity_y", "pressure"].map(|column| scratch.column("probes", column));
    assert_eq!((x[0], x[5], x[9]), (1.75, 1.6, 2.2));
    for point in 0..10 {
        assert_close(v[point], y[point], 1e-5);
        assert_close(p[point], x[point] + 10. * y[point] + 100. * z[point], 1e-5);
    }
    let inside = scratch.check().set("body[0].sphere.radius=0.34").set("probe[0].at=[1.6, -1.65, 3.25]");
    inside.exit(2).mentions(&["inside a body"]);
}

#[test]
fn a_gap_of_one_cell_between_halfway_walls_has_couette_s_stress() {
    let scratch = Scratch::new(
        "[domain]\nsize = [4, 5]\ncell_size = 1\n[flow]\nviscosity = 1\ndensity = 1\n[time]\nend = 20\n\
         [boundary]\nx = 'periodic'\ny = 'wall'\n[[output]]\nname = 'fields'\nformat = 'vtk'\nfields = ['wall_shear_stress']\n\
         [[body]]\nwalls = 'halfway'\nbox = { min = [-9, -1], max = [13, 2] }\n\
         [[body]]\nwalls = 'halfway'\nbox = { min = [-9, 3], max = [13, 6] }\nvelocity = [0.1, 0]",
    );
    scratch.run().succeed();
    assert_close(scratch.last().at("wall_shear_stress_x", [1, 2, 0]).abs(), 0.1, 0.01);
}
