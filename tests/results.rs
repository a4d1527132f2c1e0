//! What a run leaves in its folder.

use crate::bad_input::CHANNEL;
use crate::support::{Scratch, assert_close, has_feature, lacks_feature, lacks_program};
use std::fs;
use std::process::Command;

/// A state that can be told apart at every cell, on a grid that is no cube.
pub const GRADIENTS: &str = "[domain]\nsize = [1.2, 0.7, 0.5]\ncell_size = 0.1\norigin = [1, -2, 3]\n\
    [flow]\nviscosity = 0.01\ndensity = 2\nreference_velocity = 10\n[time]\nend = 0.01\n\
    [initial]\nvelocity = ['x', 'y', 'z']\npressure = 'x + 10 * y + 100 * z'\n[boundary]\nx = 'wall'\ny = 'slip'\nz = 'periodic'\n";

#[test]
fn cuts_hold_the_right_cells_at_the_right_places_and_times() {
    let scratch = Scratch::new(&format!(
        "{GRADIENTS}[[output]]\nname = 'box'\nformat = 'vtk'\nbox = {{ min = [1.2, -2, 3.1], max = [1.95, 0, 3.4] }}\nstride = 2\n\
         every = 0.003\n[[output]]\nname = 'plane'\nformat = 'vtk'\nplane = {{ y = -1.42 }}\nevery_steps = 10\nfields = ['Pressure']"
    ));
    for ranks in [1, 6].into_iter().filter(|&ranks| ranks == 1 || has_feature("mpi")) {
        scratch.run().set("time.dt=0.0004").ranks(ranks).succeed();
        let (cut, plane) = (scratch.frames("box"), scratch.frames("plane"));
        let steps =
            |frames: &[crate::support::Frame]| frames.iter().map(|f| (f.time / 0.0004).round()).collect::<Vec<_>>();
        assert_eq!((steps(&cut), steps(&plane)), (vec![0., 8., 15., 23., 25.], vec![0., 10., 20., 25.]));
        assert_eq!((cut[0].size, plane[0].size), ([4, 4, 2], [12, 1, 5]));
        assert_close(cut[0].centre([0; 3])[0], 1.25, 1e-12);
        assert_close(plane[0].centre([0; 3])[1], -1.45, 1e-12);
        assert_eq!(plane[0].arrays.keys().collect::<Vec<_>>(), ["cell_type", "pressure"]);
        assert!(plane[0].error("pressure", |[x, y, z]| x + 10. * y + 100. * z) < 1e-6);
        for (axis, name) in ["velocity_x", "velocity_y", "velocity_z"].into_iter().enumerate() {
            assert!(cut[0].error(name, |at| at[axis]) < 1e-6);
        }
    }
}

#[test]
fn the_adios2_python_reader_finds_the_same_fields_as_the_vtk_files_hold() {
    if lacks_feature("adios2") || lacks_feature("mpi") || lacks_program("python") {
        return;
    }
    let scratch = Scratch::with_fields(&format!("{GRADIENTS}[[output]]\nname = 'volume'"));
    for ranks in [1, 3] {
        scratch.run().ranks(ranks).succeed();
        let read = Command::new("python")
            .args(["-c", include_str!("read_bp.py")])
            .arg(scratch.path("case.out/volume.bp"))
            .output()
            .unwrap();
        assert!(read.status.success(), "{}", String::from_utf8_lossy(&read.stderr));
        let steps: Vec<serde_json::Value> = serde_json::from_slice(&read.stdout).unwrap();
        assert_eq!(steps.len(), 2);
        assert_eq!(steps[1]["step"], scratch.summary()["steps"]);
        for (step, frame) in steps.iter().zip(scratch.frames("fields")) {
            assert_eq!(step["time"], frame.time);
            for (name, values) in &frame.arrays {
                let array: Vec<Vec<Vec<f64>>> = serde_json::from_value(step[name].clone()).unwrap();
                assert_eq!([array.len(), array[0].len(), array[0][0].len()], [5, 7, 12]);
                assert_eq!(&array.concat().concat(), values);
            }
        }
    }
}

#[test]
fn history_summary_and_pictures_describe_the_run() {
    let scratch = Scratch::new(CHANNEL);
    let call = scratch.run().set("initial.velocity=[1, 0]").set("boundary.y=slip").set("flow.density=3");
    assert_eq!(call.args(["--json"]).succeed().json()["steps"], 20);
    let summary = scratch.summary();
    assert_eq!(
        (&summary["status"], &summary["cells"], &summary["ranks"]),
        (&"finished".into(), &400.into(), &1.into())
    );
    assert_eq!(summary["case"]["flow"]["collision"], "cumulant");
    // The flow crosses the channel's width in 173 steps, and is sampled 20 times meanwhile.
    assert_eq!(scratch.column("history", "step"), [0., 9., 17., 20.]);
    for (column, exact) in [("mass", 3.), ("kinetic_energy", 1.5), ("max_speed", 1.)] {
        scratch.column("history", column).into_iter().for_each(|value| assert_close(value, exact, 1e-5));
    }
    for picture in ["fields", "history"] {
        assert!(fs::read(scratch.path(&format!("case.out/{picture}.png"))).unwrap().starts_with(b"\x89PNG"));
    }
}

#[test]
fn nothing_is_replaced_without_fresh_and_then_only_what_rheon_wrote() {
    let scratch = Scratch::new(CHANNEL);
    let again = || scratch.rheon(["run", "case.toml", "--device", "cpu"]);
    again().succeed();
    let history = fs::read(scratch.path("case.out/history.csv")).unwrap();
    again().set("flow.viscosity=0.02").exit(2).mentions(&["flow.viscosity was 0.01", "--fresh"]);
    // A run that cannot start leaves the last one's results.
    scratch.run().set("initial.from=nowhere.out").exit(2).mentions(&["initial.from", "nowhere.out"]);
    assert_eq!(fs::read(scratch.path("case.out/history.csv")).unwrap(), history);

    fs::write(scratch.path("case.out/notes.png"), "mine").unwrap();
    let theirs =
        ["fields.bp", "diverged.pvd", "checkpoints/kept"].map(|name| scratch.path(&format!("case.out/{name}")));
    theirs.iter().for_each(|path| fs::write(path, "mine").unwrap());
    scratch.run().set("output[0].name=other").succeed();
    assert!(theirs.iter().all(|path| path.exists()));
    assert!(scratch.path("case.out/other.pvd").exists() && !scratch.path("case.out/fields.pvd").exists());
    scratch.run().set("output[0].name=notes").exit(2).mentions(&["notes.png", "did not write"]);
    assert_eq!(fs::read(scratch.path("case.out/notes.png")).unwrap(), b"mine");
}

#[test]
fn a_run_needs_no_environment() {
    let scratch = Scratch::new(&CHANNEL.replace("format = \"vtk\"", ""));
    assert!(scratch.run().command(&[]).env_remove("HOME").output().unwrap().status.success());
}
