//! Exact solutions and published values.

use crate::support::{Frame, Scratch, assert_close, assert_second_order};
use std::f64::consts::PI;

/// The errors at each resolution, with a time step that falls as the square of the cell size.
fn errors(
    scratch: &Scratch,
    settings: &[String],
    resolve: impl Fn(f64) -> Vec<String>,
    error: impl Fn(&Frame) -> f64,
) -> Vec<f64> {
    let at = |cells: f64| {
        settings.iter().cloned().chain(resolve(cells)).fold(scratch.run(), |call, setting| call.set(setting)).succeed();
        error(&scratch.last())
    };
    [8., 16., 32.].map(at).into()
}

fn methods(lattices: &[&str]) -> Vec<Vec<String>> {
    let method = |lattice, collision| vec![format!("flow.lattice={lattice}"), format!("flow.collision={collision}")];
    lattices.iter().flat_map(|lattice| ["cumulant", "srt", "trt"].map(|collision| method(lattice, collision))).collect()
}

/// Taylor and Green (1937), carried along by a uniform flow.
#[test]
fn the_taylor_green_vortex_converges_at_second_order() {
    let scratch = Scratch::with_fields(
        "[domain]\nsize = [2, 2]\n[time]\nend = 0.5\n[flow]\nviscosity = 0.05\ndensity = 3\n\
         [initial]\nvelocity = ['0.5 + sin(pi * x) * cos(pi * y)', '-cos(pi * x) * sin(pi * y)', 0]\n\
         pressure = '0.75 * (cos(2 * pi * x) + cos(2 * pi * y))'\n[boundary]\nx = 'periodic'\ny = 'periodic'\nz = 'periodic'",
    );
    for method in methods(&["D2Q9", "D3Q19", "D3Q27"]) {
        let resolve = |cells: f64| {
            let depth = if method[0].ends_with("D2Q9") { String::new() } else { format!(", {}", 1. / cells) };
            let dt = 0.25 / (cells * cells);
            vec![
                format!("domain.size=[2, 2{depth}]"),
                format!("domain.cell_size={}", 1. / cells),
                format!("time.dt={dt}"),
            ]
        };
        let errors = errors(&scratch, &method, resolve, |frame| {
            let (t, decay) = (frame.time, (-2. * 0.05 * PI * PI * frame.time).exp());
            frame.error("velocity_y", |[x, y, _]| -(PI * (x - 0.5 * t)).cos() * (PI * y).sin() * decay)
        });
        assert_second_order(&errors);
        assert!(errors[2] < 3e-3, "{method:?}: {errors:?}");
    }
}

/// Boussinesq's series for a duct of half-width 1, with acceleration over viscosity 1.
fn duct_velocity(x: f64, y: f64) -> f64 {
    let term = |n: i32| {
        let k = f64::from(2 * n + 1) * PI / 2.;
        (-1f64).powi(n) * 2. / k.powi(3) * (k * x).cos() * (k * y).cosh() / k.cosh()
    };
    0.5 * (1. - x * x) - (0..200).map(term).sum::<f64>()
}

#[test]
fn the_square_duct_converges_at_second_order() {
    assert_close(duct_velocity(0., 0.), 0.294685, 2e-6);
    let scratch = Scratch::with_fields(
        "[domain]\norigin = [-1, -1, 0]\n[time]\nend = 3.5\n[boundary]\nx = 'wall'\ny = 'wall'\nz = 'periodic'\n\
         [flow]\nviscosity = 1\ndensity = 1\nreference_velocity = 0.3\nacceleration = [0, 0, 1]\nprecision = 'f64'",
    );
    for method in methods(&["D3Q19", "D3Q27"]) {
        let resolve = |cells: f64| {
            let size = 2. / cells;
            vec![
                format!("domain.size=[2, 2, {size}]"),
                format!("domain.cell_size={size}"),
                format!("time.dt={}", size * size / 20.),
            ]
        };
        let errors =
            errors(&scratch, &method, resolve, |frame| frame.error("velocity_z", |[x, y, _]| duct_velocity(x, y)));
        assert_second_order(&errors);
        assert!(errors[2] < 3e-3, "{method:?}: {errors:?}");
    }
}

/// The extrema on the centre lines are those of Marchi, Suero and Araki (2009).
#[test]
fn the_cavity_at_re_100_is_within_one_percent() {
    const CELLS: usize = 65;
    let scratch = Scratch::with_fields(&format!(
        "[domain]\nsize = [1, 1]\ncells = [{CELLS}, {CELLS}]\n[time]\nend = 25\n[flow]\nviscosity = 0.01\ndensity = 1\n\
         [boundary]\nx = 'wall'\ny_min = 'wall'\ny_max = {{ type = 'wall', velocity = [1, 0] }}"
    ));
    for method in methods(&["D2Q9"]) {
        scratch.run().set(&method[1]).succeed();
        let frame = scratch.last();
        let u = (0..CELLS).map(|n| frame.at("velocity_x", [CELLS / 2, n, 0]));
        let v = (0..CELLS).map(|n| frame.at("velocity_y", [n, CELLS / 2, 0]));
        assert_close(u.fold(0., f64::min), -0.2140417, 0.005);
        assert_close(v.clone().fold(0., f64::max), 0.1795728, 0.005);
        assert_close(v.fold(0., f64::min), -0.2538030, 0.005);
    }
}

/// Water in a channel 16 um wide at Re 0.001, where the time step's default matters most.
#[test]
fn a_creeping_channel_is_within_one_percent_at_any_ambient_pressure() {
    let (width, length, viscosity, peak) = (16e-6, 64e-6, 1e-6, 6.25e-5);
    let gradient = 8. * viscosity * peak / (width * width);
    let drop = 1000. * gradient * length;
    let fluid = format!(
        "[domain]\nsize = [{length}, {width}]\ncell_size = 1e-6\n[time]\nend = 4e-4\n\
         [flow]\ndynamic_viscosity = 1e-3\ndensity = 1000\nreference_velocity = {peak}\n"
    );
    for ambient in [0., 101325.] {
        let forced =
            format!("acceleration = [{gradient}, 0]\n[initial]\npressure = {ambient}\n[boundary]\nx = 'periodic'");
        let pressed = format!(
            "[boundary]\nx_min = {{ type = 'outlet', pressure = {} }}\nx_max = {{ type = 'outlet', pressure = {ambient} }}",
            ambient + drop
        );
        for (drive, drop) in [(forced, 0.), (pressed, drop)] {
            let scratch = Scratch::with_fields(&format!("{fluid}{drive}\ny = 'wall'"));
            scratch.run().succeed();
            let frame = scratch.last();
            let error = frame.error("velocity_x", |[_, y, _]| 4. * peak * y * (width - y) / (width * width));
            assert!(error < 1e-3, "{error} with {drive}");
            for ([x, ..], pressure) in frame.fluid("pressure") {
                assert!((pressure - ambient - drop * (1. - x / length)).abs() < 1e-4, "{pressure} at {x} with {drive}");
            }
        }
    }
}

#[test]
fn closed_boxes_keep_their_mass() {
    let scratch = Scratch::new(
        "[domain]\nsize = [1.7, 1.3, 1.1]\ncell_size = 0.1\n[time]\nsteps = 3000\n[flow]\nviscosity = 0.02\ndensity = 1\n\
         acceleration = [0, -0.2, 0.1]\n[boundary]\nx_min = 'slip'\nx_max = { type = 'wall', velocity = [0, 0.3, 'y / 3'] }\n\
         y_min = 'wall'\ny_max = { type = 'wall', velocity = ['0.4 * x * cos(t)', 0, 0.5] }\nz_min = 'slip'\nz_max = 'wall'\n\
         [[body]]\nsphere = { center = [0.8, 0.6, 0.15], radius = 0.33 }",
    );
    for method in methods(&["D3Q19", "D3Q27"]) {
        for (precision, tolerance) in [("f32", 1e-7), ("f64", 1e-14)] {
            scratch.run().set(&method[0]).set(&method[1]).set(format!("flow.precision={precision}")).succeed();
            let mass = scratch.column("history", "mass");
            assert!(*scratch.column("history", "kinetic_energy").last().unwrap() > 1e-3);
            mass.iter().for_each(|&later| assert_close(later, mass[0], tolerance));
        }
    }
}
