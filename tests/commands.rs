//! `check`, `new`, `info` and `bench`.

use crate::bad_input::CHANNEL;
use crate::support::{INFO, Scratch, assert_close};

#[test]
fn check_names_the_limit_that_sets_the_time_step() {
    let scratch = Scratch::new(CHANNEL);
    let plan =
        |settings: &[&str]| settings.iter().fold(scratch.check(), |call, setting| call.set(setting)).succeed().json();
    let number = |plan: &serde_json::Value, key: &str| plan[key].as_f64().unwrap();

    let fast = plan(&["flow.viscosity=1e-3"]);
    assert_eq!((&fast["dt_limit"], &fast["cells"]), (&"mach".into(), &400.into()));
    assert_close(number(&fast, "dt"), 0.1 * 0.05 / 3f64.sqrt(), 1e-12);
    assert_close(number(&fast, "reynolds"), 500., 1e-12);
    assert_close(number(&fast, "tau"), 0.5 + 3e-3 * number(&fast, "dt") / 0.0025, 1e-12);

    let viscous = plan(&["flow.viscosity=100"]);
    assert_eq!(viscous["dt_limit"], "tau");
    assert_close(number(&viscous, "tau"), 0.875, 1e-12);

    let pressed = plan(&["boundary.x_min={ type = 'outlet', pressure = 300 }", "flow.reference_velocity=1"]);
    assert_eq!(pressed["dt_limit"], "pressure");
    assert_close(300. / (0.05 / number(&pressed, "dt")).powi(2) * 3., 0.01, 1e-12);

    let pulsing =
        plan(&["flow.viscosity=1e-3", "time={ end = 256 }", "boundary.x_min.velocity=['4 * sin(2 * pi * t)', 0]"]);
    assert_close(number(&pulsing, "dt"), number(&fast, "dt") / 4., 0.01);

    let text = scratch.rheon(["check", "case.toml"]).succeed().out;
    for heading in ["cells", "time step", "Reynolds number", "Mach number", "relaxation time", "memory", "disk"] {
        assert!(text.contains(heading), "{text}");
    }
}

#[test]
fn every_bundled_case_can_be_written_and_checked_but_never_overwrites() {
    let scratch = Scratch::new("");
    let list = scratch.rheon(["new"]).succeed().out;
    assert!(list.contains("cylinder"));
    for name in list.lines().map(|line| line.split(' ').next().unwrap()) {
        scratch.rheon(["new", name]).succeed();
        assert!(
            scratch.rheon(["check", &format!("{name}.toml"), "--json"]).succeed().json()["steps"].as_u64() > Some(0)
        );
    }
    scratch.rheon(["new", "cylinder"]).exit(2).mentions(&["cylinder.toml"]);
    scratch.rheon(["new", "cylindre"]).exit(2).mentions(&["cylinder"]);
}

#[test]
fn info_lists_what_was_built_in() {
    assert_eq!(INFO["rheon"], env!("CARGO_PKG_VERSION"));
    assert_eq!(INFO["mpi"].is_string(), cfg!(feature = "mpi"));
    assert_eq!(INFO["adios2"].is_string(), cfg!(feature = "adios2"));
}

#[test]
fn what_was_not_built_in_is_refused_with_the_way_to_get_it() {
    let scratch = Scratch::new(CHANNEL);
    let status = |built_in: bool| if built_in { 0 } else { 2 };
    let said = scratch.run().set("output[0].format=bp5").exit(status(cfg!(feature = "adios2")));
    assert_eq!(said.err.contains("./x build"), !cfg!(feature = "adios2"));
    if !cfg!(feature = "cuda") {
        scratch.run_on("gpu").exit(2).mentions(&["./x build"]);
    }
    if !cfg!(feature = "mpi") {
        scratch.run().env("OMPI_COMM_WORLD_SIZE", "4").exit(2).mentions(&["no MPI"]);
    }
}

#[test]
fn bench_reports_a_rate_for_each_row() {
    let arguments = ["bench", "--size", "24x16x16", "--duration", "10ms", "--device", "cpu", "--json"];
    let report = Scratch::new("").rheon(arguments).succeed().json();
    let rows = report["rows"].as_array().unwrap();
    assert!(rows.len() == 4 && rows.iter().all(|row| row["mlups"].as_f64() > Some(0.)), "{report}");
}
