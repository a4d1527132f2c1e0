//! `check`, `new`, `info` and `bench`.

use crate::bad_input::CHANNEL;
use crate::support::{Call, INFO, Scratch, assert_close, lacks_feature, lacks_gpu};
use serde_json::{Value, json};

#[test]
fn check_names_the_limit_that_sets_the_time_step() {
    let scratch = Scratch::new(CHANNEL);
    let plan =
        |settings: &[&str]| settings.iter().fold(scratch.check(), |call, setting| call.set(setting)).succeed().json();
    let number = |plan: &Value, key: &str| plan[key].as_f64().unwrap();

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
    assert!(list.contains(scratch.rheon(["new", "--json"]).succeed().json()["cases"]["cylinder"].as_str().unwrap()));
    let names = || list.lines().map(|line| line.split(' ').next().unwrap());
    names().for_each(|name| drop(scratch.rheon(["new", name]).succeed()));
    // Two others need its traces.
    scratch.rheon(["run", "seismic-shots.toml", "--device", "cpu"]).succeed();
    for name in names() {
        let plan = scratch.rheon(["check", &format!("{name}.toml"), "--json"]).succeed().json();
        assert!(plan["steps"].as_u64().or(plan["shots"].as_u64()) > Some(0));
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

fn bench(scratch: &Scratch, device: &str, arguments: &str) -> Call {
    scratch.rheon(["bench", "--duration", "10ms", "--device", device]).args(arguments.split(' '))
}

/// One key of every row of a benchmark's report.
fn column(report: &Value, key: &str) -> Value {
    report["rows"].as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

fn numbers(report: &Value, key: &str) -> Vec<f64> {
    serde_json::from_value(column(report, key)).unwrap()
}

#[test]
fn bench_reports_each_rate_and_its_share_of_the_copy_bandwidth() {
    let scratch = Scratch::new("");
    let report = bench(&scratch, "cpu", "--size 24x16x16 --json").succeed().json();
    assert_eq!(column(&report, "geometry"), json!(["box", "channel", "box", "channel"]));
    let [mlups, bytes, share] = ["mlups", "bytes_per_update", "bandwidth_share"].map(|key| numbers(&report, key));
    for row in 0..4 {
        assert_close(
            share[row] * report["copy_bytes_per_second"].as_f64().unwrap(),
            1e6 * mlups[row] * bytes[row],
            1e-9,
        );
    }
    let text = bench(&scratch, "cpu", "--size 24x16").succeed().out;
    assert!(text.contains("GB/s") && text.matches("% of the bandwidth").count() == 2, "{text}");
}

#[test]
fn bench_measures_a_gpu() {
    if lacks_gpu() {
        return;
    }
    let report = bench(&Scratch::new(""), "gpu", "--size 32x8 --geometry box --json").succeed().json();
    assert!(report["device"] == "gpu" && numbers(&report, "bandwidth_share")[0] > 0., "{report}");
}

#[test]
fn bench_has_a_packing_and_a_pipe() {
    for size in ["48x40x36", "200x160"] {
        let arguments = format!("--size {size} --collision trt --geometry box,porous,pipe --json");
        let report = bench(&Scratch::new(""), "cpu", &arguments).succeed().json();
        for (fraction, expected) in numbers(&report, "fluid_fraction").into_iter().zip([1., 0.5, 0.15]) {
            assert_close(fraction, expected, 0.1);
        }
    }
}

#[test]
fn bench_hands_the_storage_to_the_case() {
    bench(&Scratch::new(""), "cpu", "--size 16 --storage nonsense").exit(2).mentions(&["flow.storage"]);
    let report = bench(&Scratch::new(""), "cpu", "--size 16 --precision f16 --geometry box --json").succeed().json();
    assert_eq!(column(&report, "bytes_per_update"), json!([40]));
}

#[test]
fn bench_times_a_gas_in_its_own_default_precision() {
    for (arguments, bytes) in [("--size 12", 80), ("--size 24x12 --precision f32", 40)] {
        let report = bench(&Scratch::new(""), "cpu", &format!("--gas --json {arguments}")).succeed().json();
        assert_eq!([column(&report, "solver"), column(&report, "bytes_per_update")], [json!(["gas"]), json!([bytes])]);
    }
    bench(&Scratch::new(""), "cpu", "--gas --lattice D3Q19").exit(2).mentions(&["--lattice"]);
}

#[test]
fn scaling_says_how_to_get_more_than_one_rank() {
    let said = bench(&Scratch::new(""), "cpu", "--scaling weak").exit(2);
    said.mentions(&["mpirun -n"]);
    assert_eq!(said.err.contains("./x build"), !cfg!(feature = "mpi"));
}

#[test]
fn scaling_runs_on_more_and_more_ranks() {
    if lacks_feature("mpi") {
        return;
    }
    let scratch = Scratch::new("");
    let call = |arguments: &str| {
        bench(&scratch, "cpu", "--size 16 --lattice D3Q19 --collision srt --geometry box").args(arguments.split(' '))
    };
    let weak = call("--scaling weak --json").ranks(5).succeed().json();
    assert_eq!(column(&weak, "ranks"), json!([1, 2, 4, 5]));
    assert_eq!(column(&weak, "grid"), json!([[16, 16, 16], [16, 16, 32], [16, 32, 32], [16, 16, 80]]));
    let mlups = numbers(&weak, "mlups");
    assert_close(numbers(&weak, "efficiency")[3], mlups[3] / mlups[0] / 5., 1e-9);

    let strong = call("--scaling strong --json").ranks(2).succeed().json();
    assert_eq!(column(&strong, "grid"), json!([[16, 16, 16], [16, 16, 16]]));
    assert_eq!(column(&strong, "blocks"), json!([[1, 1, 1], [1, 1, 2]]));
    // Two faces, and 5 of the 19 directions.
    assert_eq!(column(&strong, "bytes_sent_per_step"), json!([0, 2 * 16 * 16 * 5 * 4]));
    let exchange = numbers(&strong, "exchange_share");
    assert!(exchange[0] == 0. && exchange[1] > 0., "{strong}");

    let text = call("--scaling strong").ranks(2).succeed().out;
    assert!(text.matches("efficiency").count() == 1 && text.contains("1 x 1 x 2"), "{text}");
}
