//! Bad cases get a message that names the cause, and runs that go wrong stop.

use crate::support::{Scratch, assert_close};

pub const CHANNEL: &str = r#"[domain]
size = [2.0, 0.5]
cell_size = 0.05

[flow]
viscosity = 0.01
density = 1.0

[boundary]
x_min = { type = "inlet", velocity = [1, 0] }
x_max = { type = "outlet", pressure = 0 }
y = "wall"

[time]
steps = 20

[[output]]
name = "fields"
format = "vtk"
"#;

#[test]
fn mistakes_are_located_and_explained_before_anything_is_written() {
    for (from, to, expected) in [
        ("viscosity = 0.01", "viscocity = 0.01", &["case.toml:6", "viscosity"][..]),
        ("viscosity = 0.01", "viscosity = -1", &["case.toml:6", "greater than 0"]),
        ("viscosity = 0.01", "", &["case.toml:5", "dynamic_viscosity"]),
        ("density = 1.0", "density = 1.0\nlattice = 'D3Q19'", &["case.toml:8", "use D2Q9"]),
        ("density = 1.0", "density = 1.0\ncollision = 'cumulent'", &["case.toml:8", "cumulant"]),
        ("y = \"wall\"", "y_min = \"wall\"", &["case.toml:9", "y_max is not set"]),
        ("y = \"wall\"", "y = \"wal\"", &["case.toml:12", "wall"]),
        ("y = \"wall\"", "y_min = 'wall'\ny_max = 'periodic'", &["case.toml:13", "opposite"]),
        ("y = \"wall\"", "y = { type = 'wall', velocity = [0, 1] }", &["case.toml:12", "inlet"]),
        ("y = \"wall\"", "y = { type = 'slip', pressure = 1 }", &["case.toml:12", "means nothing"]),
        ("y = \"wall\"", "y = 'wall'\nz = 'wall'", &["case.toml:13", "no z faces"]),
        ("[1, 0]", "[1]", &["case.toml:10", "[x, y]"]),
        ("[1, 0]", "[1, 0, 1]", &["case.toml:10", "no z component"]),
        ("[1, 0]", "['sqrt(y - 1)', 0]", &["case.toml:10", "not a finite number"]),
        ("[1, 0]", "['sine(y)', 0]", &["case.toml:10", "sin"]),
        ("[1, 0]", "[0, 0]", &["case.toml:5", "reference_velocity"]),
        ("0.05", "0.03", &["case.toml:3", "0.03125 or 0.029411765"]),
        ("0.05", "1e-12", &["case.toml:3", "limit"]),
        ("cell_size = 0.05", "cells = [10, 10]", &["case.toml:3", "cubes"]),
        ("steps = 20", "steps = 20\ndt = 0.05", &["case.toml:16", "Mach"]),
        ("steps = 20", "end = 1e30", &["case.toml:14", "limit"]),
        ("[time]", "[tiem]", &["case.toml:14", "time"]),
        ("\"fields\"", "'../up'", &["case.toml:18", "cannot be a name"]),
        ("\"fields\"", "'History'", &["case.toml:18", "another name"]),
        ("format = \"vtk\"", "fields = ['presure']", &["case.toml:19", "did you mean `pressure`"]),
        ("format = \"vtk\"", "plane = { y = 3 }", &["case.toml:19", "runs from 0 to 0.5"]),
        ("[time]", "[[body]]\nsphere = { center = [50, 9], radius = 1 }\n[time]", &["case.toml:14", "domain"]),
        ("[time]", "[[body]]\nname = 'none'\n[time]", &["case.toml:14", "one shape"]),
    ] {
        assert!(CHANNEL.contains(from));
        let scratch = Scratch::new(&CHANNEL.replace(from, to));
        scratch.run().exit(2).mentions(expected);
        scratch.check().exit(2).mentions(expected);
        assert!(!scratch.path("case.out").exists());
    }
    Scratch::new("").rheon(["run", "absent.toml"]).exit(2).mentions(&["absent.toml"]);
    Scratch::new(CHANNEL).run().set("flow.densty=2").exit(2).mentions(&["--set", "density"]);
}

#[test]
fn a_case_saved_on_windows_or_typed_in_other_letter_case_is_the_same_case() {
    let typed = format!("\u{feff}{}", CHANNEL.replace("wall", "Wall").replace("inlet", "INLET").replace('\n', "\r\n"));
    assert_eq!(Scratch::new(&typed).check().succeed().json(), Scratch::new(CHANNEL).check().succeed().json());
}

#[test]
fn a_case_too_large_for_memory_is_planned_but_not_run() {
    let scratch = Scratch::new(CHANNEL);
    let plan = scratch.check().set("domain.cell_size=1e-6").succeed().json();
    assert_eq!(plan["cells"], 1_000_000_000_000u64);
    assert_close(plan["memory_bytes"].as_f64().unwrap(), 1e12 * (24. + 2. * 20.), 0.01);
    scratch.run().set("domain.cell_size=1e-6").exit(2).mentions(&["TiB of memory", "free"]);
    assert!(!scratch.path("case.out").exists());
}

#[test]
fn a_run_that_blows_up_stops_says_where_and_why_and_leaves_its_fields() {
    let scratch = Scratch::new(&format!("{CHANNEL}[[body]]\nbox = {{ min = [0.4, 0.1], max = [0.6, 0.3] }}"));
    let unstable = || scratch.run().set("flow.viscosity=1e-7").set("flow.collision=srt").set("time.steps=100000");
    unstable().exit(1).mentions(&["diverged at step", "cell [", "too coarse", "cumulant"]);
    let summary = scratch.summary();
    assert_eq!((&summary["status"], &summary["time"]), (&"diverged".into(), &scratch.last().time.into()));
    assert!(summary["steps"].as_u64().unwrap() < 10_000);

    unstable().set("output=").exit(1);
    assert!(["bp", "pvd"].iter().any(|ending| scratch.path(&format!("case.out/diverged.{ending}")).exists()));
}

#[test]
fn a_flow_that_outruns_its_time_step_is_stopped_with_the_key_to_set() {
    let scratch = Scratch::new(CHANNEL);
    let forced = scratch.run().set("boundary={ x = 'periodic', y = 'slip' }").set("flow.acceleration=[1, 0]");
    forced
        .set("flow.reference_velocity=1")
        .set("time.steps=100000")
        .exit(1)
        .mentions(&["raise flow.reference_velocity"]);
    scratch
        .run()
        .set("boundary.x_max=wall")
        .set("time.steps=100000")
        .exit(1)
        .mentions(&["density", "no face is an outlet"]);
}
