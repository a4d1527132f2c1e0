//! The PTX kernels, on a GPU or under cudasim. The variables `CUDASIM_*` mean nothing to a real GPU.

use crate::bad_input::CHANNEL;
use crate::same_bits::compare;
use crate::support::{
    INFO, Running, Scratch, assert_close, lacks, lacks_feature, lacks_gpu, lacks_program, moment_case, population_case,
    random_cases, skip, wait_until,
};
use rheon_kernels::flow::PTX;
use serde_json::Value;
use std::process::Command;

const PERIODIC_BOX: &str = "[domain]\nsize = [128, 16, 8]\ncell_size = 1\n[time]\nsteps = 2\n\
    [flow]\nviscosity = 0.1\ndensity = 1\n[initial]\nvelocity = ['sin(y)', 0, 0]\n\
    [boundary]\nx = 'periodic'\ny = 'periodic'\nz = 'periodic'";

/// Some tests need the simulator's counts or faults.
fn lacks_simulator() -> bool {
    let simulated = std::env::var("LD_LIBRARY_PATH").is_ok_and(|path| path.contains("cudasim"));
    if !lacks_gpu() && !simulated {
        skip("cudasim in place of a real GPU");
    }
    !simulated || INFO["gpus"][0].is_null()
}

#[test]
fn the_gpu_gives_the_same_bits_as_the_cpu() {
    if lacks_gpu() {
        return;
    }
    for seed in 0..12 {
        compare(&population_case(seed), |scratch| {
            let way = |order: &str| (format!("GPU, {order}"), scratch.run_on("gpu").env("CUDASIM_ORDER", order));
            ["forward", "reverse"].map(way).into()
        });
    }
}

#[test]
fn moments_have_the_same_bits_in_any_tiles_and_any_order() {
    if lacks_gpu() {
        return;
    }
    let ways =
        [("forward", None), ("reverse", Some("32x4x5")), ("serial", Some("8x64x7")), ("serial-reverse", Some("14x3"))];
    // These reach each kind of march.
    for seed in [0, 1, 2, 3, 4, 6, 8, 12, 14, 54, 84] {
        compare(&moment_case(seed), |scratch| {
            let way = |(order, tile): (&str, Option<&str>)| {
                let call = scratch.run_on("gpu").args(tile.map(|tile| format!("--gpu-tile={tile}")));
                (format!("GPU, {order}, {tile:?}"), call.env("CUDASIM_ORDER", order))
            };
            ways.map(way).into()
        });
    }
}

#[test]
fn both_exchange_routes_give_the_same_bits() {
    if lacks_gpu() || lacks_feature("mpi") {
        return;
    }
    // With a real GPU the direct route needs an MPI that is really CUDA-aware.
    let aware = Scratch::new("").rheon(["info", "--json"]).ranks(2).succeed().json()["cuda_aware_mpi"] == true;
    let routes = if aware || !lacks_simulator() { &["host", "device"][..] } else { &["host"] };
    for (case, ranks) in random_cases([0, 1, 2, 4, 6]).zip([2, 3, 8, 8, 3, 2, 3, 2, 8, 8]) {
        compare(&case, |scratch| {
            let ways = routes.iter().flat_map(|route| ["forward", "reverse"].map(|order| (route, order)));
            let way = |(&route, order): (&&str, &str)| {
                let call = scratch
                    .run_on("gpu")
                    .args(["--exchange", route, "--gpu-tile", if order == "forward" { "16x4x3" } else { "32x9x6" }])
                    .ranks(ranks)
                    .env("CUDASIM_ORDER", order);
                let call = call
                    .env("CUDASIM_DEVICES", "2")
                    .env("CUDASIM_HOST_VISIBLE", if route == "device" { "1" } else { "0" });
                (format!("{ranks} GPU ranks, {route}, {order}"), call)
            };
            ways.map(way).collect()
        });
    }
}

/// The statistics of each launch of a kernel whose name starts with `prefix`.
fn launches(scratch: &Scratch, prefix: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(scratch.path("launches")).unwrap();
    let all = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    all.filter(|launch| launch["kernel"].as_str().unwrap().starts_with(prefix)).collect()
}

#[test]
fn a_step_moves_each_population_once_each_way() {
    if lacks_simulator() {
        return;
    }
    for (lattice, collision, published) in [("D3Q19", "srt", 153.), ("D3Q27", "cumulant", 217.)] {
        let scratch = Scratch::new(PERIODIC_BOX);
        let call = scratch
            .run_on("gpu")
            .set("flow.storage=populations")
            .set(format!("flow.lattice={lattice}"))
            .set(format!("flow.collision={collision}"));
        call.env("CUDASIM_STATS", "launches").succeed();
        let steps = launches(&scratch, "collide");
        assert_eq!(steps.len(), 2);
        for step in steps {
            let per_cell = |keys: [&str; 2]| keys.iter().map(|key| step[key].as_f64().unwrap()).sum::<f64>() / 16384.;
            assert_eq!(32. * per_cell(["distinct_sectors_read", "distinct_sectors_written"]), published - 1.);
            assert_eq!(per_cell(["global_load_bytes", "global_store_bytes"]), published - 1.);
            assert_eq!(step["local_bytes"], 0);
        }
    }
}

#[test]
fn only_populations_that_cross_a_face_are_sent() {
    if lacks_simulator() || lacks_feature("mpi") {
        return;
    }
    let scratch = Scratch::new(PERIODIC_BOX);
    scratch
        .run_on("gpu")
        .set("flow.lattice=D3Q19")
        .set("flow.collision=srt")
        .ranks(2)
        .env("CUDASIM_STATS", "launches")
        .succeed();
    let packs = launches(&scratch, "pack");
    // Two ranks pack and unpack in two steps: two faces of 16 x 8 cells, and 5 of the 19 directions.
    assert_eq!(packs.len(), 8);
    assert!(packs.iter().all(|pack| pack["global_store_bytes"] == 2 * 16 * 8 * 5 * 4), "{packs:?}");
}

/// The traffic of each step's kernels, in bytes a cell.
fn moment_traffic(scratch: &Scratch, precision: &str) -> f64 {
    let traffic = |steps: usize| {
        let _ = std::fs::remove_file(scratch.path("launches"));
        let call = scratch.run_on("gpu").set(format!("time.steps={steps}")).set(format!("flow.precision={precision}"));
        call.set("time.sample_every=1e9").args(["--gpu-tile", "32x64x48"]).env("CUDASIM_STATS", "launches").succeed();
        let sectors = |launch: &Value| {
            ["distinct_sectors_read", "distinct_sectors_written"].map(|key| launch[key].as_f64().unwrap())
        };
        assert!(launches(scratch, "").iter().all(|launch| launch["local_bytes"] == 0));
        32. * launches(scratch, "").iter().flat_map(sectors).sum::<f64>()
    };
    (traffic(2) - traffic(1)) / scratch.finding("/cells")
}

/// `bench/gpu_counts.py` has the figures for a larger grid.
#[test]
fn a_step_moves_ten_moments_each_way_and_two_planes_more_for_each_slab() {
    if lacks_simulator() {
        return;
    }
    let scratch = Scratch::new(&PERIODIC_BOX.replace("[128, 16, 8]", "[24, 8, 96]"));
    for (precision, bytes) in [("f32", 40.), ("f16", 20.)] {
        assert_close(moment_traffic(&scratch, precision), bytes * (2. + 2. / 48.), 0.002);
    }
}

#[test]
fn moments_take_at_most_50_bytes_a_cell_and_27_in_16_bits() {
    let scratch = Scratch::new(&format!("{PERIODIC_BOX}\n[[output]]\nname = 'small'\nplane = {{ z = 1 }}"));
    for (precision, most) in [("f32", 50.), ("f16", 27.)] {
        let plan = scratch
            .check()
            .set("domain.size=[256, 256, 256]")
            .set(format!("flow.precision={precision}"))
            .succeed()
            .json();
        assert!(plan["gpu_memory_bytes"].as_f64().unwrap() <= most * 256f64.powi(3), "{plan}");
    }
}

#[test]
fn a_rank_sends_one_layer_of_moments() {
    if lacks_gpu() || lacks_feature("mpi") {
        return;
    }
    let arguments =
        "bench --device gpu --size 24 --collision cumulant --geometry box --duration 1ms --gpu-tile 32x4x4 --json";
    let report = Scratch::new("").rheon(arguments.split(' ')).ranks(8).succeed().json();
    let blocks: [usize; 3] = serde_json::from_value(report["rows"][0]["blocks"].clone()).unwrap();
    let with_ghosts: usize = blocks.iter().map(|&count| 24 / count + if count > 1 { 2 } else { 0 }).product();
    assert_eq!(report["rows"][0]["bytes_sent_per_step"], 40 * (with_ghosts - 24 * 24 * 24 / 8));
}

#[test]
fn a_small_grid_replays_graphs_and_keeps_its_bits() {
    if lacks_gpu() {
        return;
    }
    let scratch = Scratch::new(&CHANNEL.replace("[1, 0]", "['1 + 0.1 * sin(9 * t) + 0.1 * sin(y - t)', 0]"));
    for setting in ["flow.precision=f16", "flow.storage=populations"] {
        let run = |device| scratch.run_on(device).set("time.steps=150").set("time.sample_every=0.02").set(setting);
        run("cpu").succeed();
        let exact = scratch.last();
        let said = run("gpu").args(["--log", "trace"]).succeed();
        assert!(said.err.matches("[replay]").count() > 5, "{}", said.err);
        exact.assert_same_bits(&scratch.last(), setting);
    }
}

#[test]
fn a_gpu_skips_solid_tiles() {
    if lacks_simulator() {
        return;
    }
    let scratch = Scratch::new(&format!(
        "{}\n[[body]]\ncontainer = true\ncylinder = {{ from = [15, 15, -9], to = [15, 15, 99], radius = 9 }}",
        PERIODIC_BOX.replace("[128, 16, 8]", "[128, 96, 8]")
    ));
    for (storage, kernel, bytes) in [("moments", "march", 40.), ("populations", "collide", 108.)] {
        scratch
            .run_on("gpu")
            .set(format!("flow.storage={storage}"))
            .args(["--gpu-tile", "32x8"])
            .env("CUDASIM_STATS", "launches")
            .succeed();
        let stored = launches(&scratch, kernel)[0]["global_store_bytes"].as_f64().unwrap();
        assert!((0.02..0.2).contains(&(stored / bytes / scratch.finding("/cells"))), "{storage}: {stored}");
    }
}

#[test]
fn steps_and_samples_do_not_wait_for_the_gpu() {
    if lacks_gpu() {
        return;
    }
    let scratch = Scratch::new(
        "[domain]\nsize = [8, 4]\ncell_size = 1\n[time]\nsample_every = 1e-9\n[flow]\nviscosity = 0.1\ndensity = 1\n\
         [boundary]\nx_min = { type = 'inlet', velocity = ['cos(t) * y', 0] }\nx_max = 'outlet'\ny = 'wall'\n\
         [[body]]\nsphere = { center = [4, 2], radius = 1 }",
    );
    let waits = |steps: usize| {
        let said = scratch.run_on("gpu").set(format!("time.steps={steps}")).args(["--log", "trace"]).succeed();
        said.err.matches("[wait for device]").count()
    };
    // However slow the machine, the host looks at most once in 12 steps.
    let (few, many) = (waits(20), waits(100));
    assert!(few > 0 && many <= few + 100 / 12, "{few} waits in 20 steps, {many} in 100");
}

#[test]
fn auto_takes_the_cpu_only_where_there_is_no_gpu() {
    if lacks_simulator() {
        return;
    }
    let scratch = Scratch::new(PERIODIC_BOX);
    scratch.run_on("auto").succeed();
    assert_eq!(scratch.summary()["device"], "gpu");
    scratch.run_on("auto").env("CUDASIM_DEVICES", "0").succeed().mentions(&["running on the CPU", "no GPU"]);
    assert_eq!(scratch.summary()["device"], "cpu");
    scratch.run_on("gpu").env("CUDASIM_DEVICES", "0").exit(2).mentions(&["no GPU"]);
    scratch.run_on("auto").env("CUDASIM_MEMORY_MB", "1").exit(2).mentions(&["GPU memory"]);
    scratch.run_on("auto").env("CUDASIM_WATCHDOG", "10").exit(1).mentions(&["GPU"]);
}

/// What ptxas says of each kernel.
fn assemble(ptx: &str) -> String {
    let scratch = Scratch::new("");
    std::fs::write(scratch.path("all.ptx"), ptx).unwrap();
    let output =
        Command::new("ptxas").args(["-arch=sm_90", "-v", "all.ptx"]).current_dir(scratch.path("")).output().unwrap();
    let report = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{report}");
    report
}

/// Only a walk that takes the nearer child first has a stack in local memory.
#[test]
fn every_search_kernel_fits_in_registers() {
    if lacks("the feature cuda", !PTX.is_empty()) || lacks_program("ptxas") {
        return;
    }
    let report = assemble(rheon_kernels::search::PTX);
    let kernels: Vec<_> = report.split("Compiling entry function '").skip(1).collect();
    assert!(kernels.len() > 100);
    for kernel in kernels {
        let ordered = ["collect", "nearest", "dbscan_cores", "boruvka_shortlist", "boruvka_seek"];
        let frame = if ordered.iter().any(|name| kernel.starts_with(name)) { "" } else { " 0 bytes stack frame," };
        assert!(kernel.contains(&format!("{frame} 0 bytes spill stores, 0 bytes spill loads")), "{kernel}");
    }
}

#[test]
fn an_acoustic_step_moves_under_17_bytes_a_point() {
    if lacks_simulator() {
        return;
    }
    let sponge = "{ type = 'sponge', cells = 8 }";
    // All its steps would take the simulator minutes, so it is ended after the first.
    let scratch = Scratch::new(&format!(
        "domain = {{ size = [1440, 1280, 1120], cell_size = 10 }}\nwave = {{ physics = 'acoustic', vp = 2000 }}
         boundary = {{ x = {sponge}, y = {sponge}, z = {sponge} }}\ntime = {{ end = 0.002, sample_interval = 0.002 }}
         source = [{{ at = [0, 0, 0], ricker = 26 }}]\nreceiver = [{{ at = [1430, 1270, 1110] }}]"
    ));
    let run = Running::start(scratch.run_on("gpu").env("CUDASIM_STATS", "launches"));
    let first = || {
        std::fs::read_to_string(scratch.path("launches"))
            .is_ok_and(|text| text.matches("wave_pressure").count() > 1 && text.ends_with('\n'))
    };
    wait_until(first);
    drop(run);
    let text = std::fs::read_to_string(scratch.path("launches")).unwrap();
    let step: Value =
        serde_json::from_str(text.lines().find(|line| line.contains("wave_pressure_plain_space_f32")).unwrap())
            .unwrap();
    let sectors = step["distinct_sectors_read"].as_f64().unwrap() + step["distinct_sectors_written"].as_f64().unwrap();
    assert!((16. ..17.).contains(&(32. * sectors / (160. * 144. * 128.))), "{step}");
}

#[test]
fn every_wave_kernel_fits_in_registers() {
    if lacks("the feature cuda", !PTX.is_empty()) || lacks_program("ptxas") {
        return;
    }
    let report = assemble(rheon_kernels::wave::PTX);
    assert_eq!(report.matches("Compiling entry function 'wave_").count(), 28);
    assert_eq!(
        report.matches(" 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads").count(),
        report.matches("Compiling entry").count()
    );
}

#[test]
fn every_gas_kernel_fits_in_registers() {
    if lacks("the feature cuda", !PTX.is_empty()) || lacks_program("ptxas") {
        return;
    }
    let report = assemble(rheon_kernels::gas::PTX);
    assert_eq!(report.matches("Compiling entry function 'gas_sweep").count(), 4);
    for kernel in report.split("Compiling entry function").skip(1) {
        assert!(kernel.contains(" 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"), "{kernel}");
    }
}

#[test]
fn every_kernel_fits_in_registers() {
    const BLOCK_THREADS: usize = 128;
    if lacks("the feature cuda", !PTX.is_empty()) || lacks_program("ptxas") {
        return;
    }
    let report = assemble(PTX);
    let kernels: Vec<_> = report.split("Compiling entry function").skip(1).collect();
    assert!(kernels.iter().filter(|kernel| kernel.starts_with(" 'collide")).count() >= 20);
    for kernel in kernels {
        assert!(kernel.contains(" 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"), "{kernel}");
        let registers: usize = kernel.split("Used ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
        let entry = PTX.split(".entry ").find(|entry| entry.split('(').next() == kernel.split('\'').nth(1)).unwrap();
        let warps =
            entry.split(".maxntid 32, ").nth(1).map(|rest| rest.split(',').next().unwrap().parse::<usize>().unwrap());
        // A kernel without bounds must fit two blocks.
        assert!(registers * warps.map_or(2 * BLOCK_THREADS, |warps| 32 * warps) <= 65536, "{kernel}");
    }
}
