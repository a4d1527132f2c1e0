//! Meshes and images, from the file to the flow.

use crate::support::{Scratch, assert_close, sample};
use std::fmt::Write;
use std::fs;

/// The unit cube as an OBJ file.
const CUBE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1\n\
    f 1 2 3 4\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\n";
const STREAM: &str = "[domain]\nsize = [0.24, 0.16, 0.16]\ncell_size = 0.01\n[time]\nsteps = 60\n\
    [flow]\nviscosity = 1e-3\ndensity = 1\n[initial]\nvelocity = [1, 0, 0]\n\
    [boundary]\nx = 'periodic'\ny = 'slip'\nz = 'wall'\n[[body]]\nname = 'part'\n";

#[test]
fn a_mesh_is_scaled_turned_and_moved_into_the_same_body_as_a_box() {
    let scratch =
        Scratch::with_fields(&format!("{STREAM}box = {{ min = [0.052, 0.043, 0.064], max = [0.102, 0.093, 0.114] }}"));
    scratch.run().succeed();
    let (boxed, drag) = (scratch.last(), scratch.finding("/bodies/part/cx/last"));

    fs::write(scratch.path("cube.obj"), CUBE).unwrap();
    let mesh = "body[0].mesh={ file = 'cube.obj', unit = 'mm', scale = 50, rotate = [90, 0, 90], translate = [0.052, 0.043, 0.064] }";
    scratch.run().set("body[0].box=").set(mesh).succeed();
    assert_eq!(scratch.last().arrays["cell_type"], boxed.arrays["cell_type"]);
    assert_close(scratch.finding("/bodies/part/cx/last"), drag, 1e-4);

    let plan = scratch.check().set("body[0].box=").set(mesh).succeed().json();
    assert_eq!((&plan["bodies"][0]["triangles"], &plan["bodies"][0]["open_edges"]), (&12.into(), &0.into()));
    assert_close(plan["bodies"][0]["max"][2].as_f64().unwrap(), 0.114, 1e-5);
    assert_close(plan["bodies"][0]["blockage"].as_f64().unwrap(), 25. / 256., 1e-4);
    assert!(fs::read(scratch.path("case.geometry.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn a_mesh_in_the_wrong_unit_or_a_broken_file_is_refused_by_name() {
    let scratch = Scratch::new(&format!("{STREAM}mesh = {{ file = 'cube.obj', translate = [-0.1, -0.1, -0.1] }}"));
    let refused = |settings: &[&str], parts: &[&str]| {
        for call in [scratch.check(), scratch.run()] {
            settings.iter().fold(call, |call, setting| call.set(setting)).exit(2).mentions(parts);
        }
    };
    refused(&[], &["cube.obj", "case.toml:17"]);
    fs::write(scratch.path("cube.obj"), "").unwrap();
    refused(&[], &["cube.obj"]);
    fs::write(scratch.path("cube.obj"), CUBE).unwrap();
    refused(&[], &["cover the whole domain", "`unit`"]);
    refused(&["body[0].mesh.translate=[5, 0, 0]"], &["misses the domain", "5 to 6", "0 to 0.24"]);
    refused(&["body[0].mesh.translate=[0.1, 0.1, 0.1]", "body[0].mesh.unit=mm"], &["smaller than a cell"]);
}

#[test]
fn a_slanted_sheet_with_no_thickness_stops_the_flow_and_bears_the_pressure() {
    let scratch = Scratch::new(
        "[domain]\nsize = [0.24, 0.08, 0.08]\ncell_size = 0.01\n[time]\nsteps = 6000\n[flow]\nviscosity = 1e-2\ndensity = 1\n\
         reference_velocity = 0.1\n[boundary]\nx_min = { type = 'inlet', pressure = 2 }\nx_max = 'outlet'\ny = 'slip'\n\
         z = 'slip'\n[[body]]\nname = 'sheet'\nmesh = { file = 'sheet.obj' }",
    );
    fs::write(
        scratch.path("sheet.obj"),
        "v 0.07 -0.1 -0.1\nv 0.15 0.2 -0.1\nv 0.18 0.2 0.2\nv 0.1 -0.1 0.2\nf 1 2 3 4\n",
    )
    .unwrap();
    scratch.run().succeed();
    assert!(scratch.finding("/openings/x_max/flow_rate").abs() < 1e-7);
    assert_close(scratch.finding("/bodies/sheet/fx/last"), 2. * 0.08 * 0.08, 0.01);
    assert_eq!(scratch.check().succeed().json()["bodies"][0]["open_edges"], 4);
}

#[test]
fn what_flows_into_the_t_pipe_flows_out() {
    let Some(mesh) = sample("meshes/t_pipe_fluid.stl") else { return };
    let scratch = Scratch::new(&format!(
        "[domain]\nsize = [0.01728, 0.06, 0.00432]\norigin = [-0.01, -0.03, -0.00216]\ncell_size = 0.00048\n\
         [time]\nend = 60\nsteady = 1e-3\n[flow]\nviscosity = 3e-6\ndensity = 1060\n[boundary]\n\
         x_min = {{ type = 'inlet', flow_rate = 2e-7, name = 'stem', ramp = 0.1 }}\nx_max = 'wall'\nz = 'wall'\n\
         y_min = {{ type = 'outlet', name = 'left' }}\ny_max = {{ type = 'outlet', name = 'right' }}\n\
         [[body]]\nmesh = {{ file = {mesh:?}, unit = 'mm' }}\ncontainer = true"
    ));
    scratch.run().succeed();
    let [stem, left, right] =
        ["stem", "left", "right"].map(|name| scratch.finding(&format!("/openings/{name}/flow_rate")));
    assert_close(stem, 2e-7, 0.005);
    assert_close(-left - right, stem, 0.005);
    let pressure = |name: &str| scratch.finding(&format!("/openings/{name}/pressure"));
    assert!(left < 0. && right < 0. && pressure("left").abs() < 1e-3 * pressure("stem"));
}

/// Seeded grains in a box of 16^3 voxels, as raw bytes.
fn grains() -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(7);
    let centres: Vec<[usize; 3]> = (0..24).map(|_| [0; 3].map(|_| random.usize(0..16))).collect();
    let apart = |a: usize, b: usize| a.abs_diff(b).min(16 - a.abs_diff(b)).pow(2);
    let cells = rheon_kernels::grid::Region::whole([16; 3]).iter();
    cells
        .map(|cell| centres.iter().any(|centre| (0..3).map(|a| apart(cell[a], centre[a])).sum::<usize>() < 10).into())
        .collect()
}

#[test]
fn permeability_does_not_depend_on_the_viscosity() {
    let scratch = Scratch::new(
        "[domain]\nsize = [16, 16, 16]\ncell_size = 1\n[time]\nend = 1e6\ndt = 1\nsteady = 1e-4\n[flow]\ndensity = 1\n\
         reference_velocity = 1e-3\nacceleration = [0, 1e-7, 0]\n[boundary]\nx = 'periodic'\ny = 'periodic'\nz = 'periodic'\n\
         [[body]]\nvoxels = { file = 'grains.raw', shape = [16, 16, 16] }",
    );
    fs::write(scratch.path("grains.raw"), grains()).unwrap();
    let permeability = |viscosity: f64| {
        scratch.run().set(format!("flow.viscosity={viscosity}")).succeed();
        scratch.finding("/permeability")
    };
    assert_close(permeability(0.005), permeability(0.5), 1e-3);
    assert_eq!(scratch.summary()["case"]["flow"]["collision"], "trt");
}

/// A slit of width h, in a period H, has the permeability h^3 / 12 H.
#[test]
fn a_slit_in_an_image_has_the_exact_permeability_under_a_force_or_a_pressure() {
    let mut case = "[domain]\nsize = [2e-5, 1.6e-5]\ncell_size = 1e-6\n[time]\nend = 1\nsteady = 1e-5\n".to_owned();
    write!(case, "[[body]]\nvoxels = {{ file = 'slit.raw', shape = [10, 8], voxel_size = 2e-6 }}\n").unwrap();
    case += "[flow]\nviscosity = 1e-6\ndensity = 1000\nreference_velocity = 1e-4\n";
    for drive in [
        "acceleration = [5, 0]\n[boundary]\nx = 'periodic'",
        "[boundary]\nx_min = { type = 'inlet', pressure = 0.1 }\nx_max = 'outlet'",
    ] {
        let scratch = Scratch::new(&format!("{case}{drive}\ny = 'periodic'"));
        fs::write(scratch.path("slit.raw"), [vec![1; 20], vec![0; 60]].concat()).unwrap();
        scratch.run().succeed();
        assert_close(scratch.finding("/permeability"), 12e-6f64.powi(3) / 12. / 16e-6, 0.005);
        assert_close(scratch.finding("/porosity"), 0.75, 1e-4);
    }
}
