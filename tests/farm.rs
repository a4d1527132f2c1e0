//! A gas on a farm gives an ordinary run's results.

use crate::support::{Call, Frame, Scratch, assert_close, lacks_feature, lacks_gpu, lacks_program};
use serde_json::Value;
use std::fs;
use std::process::Command;

/// Every kind of face and force, repairs, and frames and samples in the middle of rounds.
const EVERYTHING: &str = "[domain]\nsize = [33, 23, 21]\ncell_size = 1\n[time]\nsteps = 11\ndt = 0.04\nsample_every = 0.12\n\
    [gas]\ngamma = 1.3\ngravity = [0, -0.1, 0]\nstirring = { acceleration = 0.2, correlation_time = 0.3 }\n\
    [initial]\ndensity = 'if(y < 9, 1, 1e-8)'\npressure = 1e-12\nvelocity = ['9 * sign(x - 12)', 'sin(z)', 0]\nstirring = 1\n\
    [boundary]\nx_max = 'outflow'\ny = 'wall'\nz = 'periodic'\n\
    x_min = { type = 'inlet', density = '2 + sin(y + z + t)', velocity = [3, 1, 0], pressure = 1, material = 1 }\n\
    [[output]]\nname = 'fields'\nformat = 'vtk'\nevery_steps = 5\nfields = ['density', 'velocity', 'pressure', 'material', 'vorticity']\n\
    [[output]]\nname = 'cut'\nformat = 'vtk'\nplane = { y = 15 }\nstride = 3\n\
    [[cluster]]\nname = 'dense'\nfield = 'density'\nabove = 1.5\n";

#[track_caller]
pub fn assert_same_frames(exact: &[Frame], frames: &[Frame], way: &str) {
    assert_eq!(exact.len(), frames.len(), "{way}");
    exact.iter().zip(frames).for_each(|(exact, frame)| exact.assert_same_bits(frame, way));
}

fn read(scratch: &Scratch, name: &str) -> Vec<u8> {
    fs::read(scratch.path("case.out").join(name)).unwrap()
}

#[test]
fn a_fixed_step_gives_the_bits_of_an_ordinary_run() {
    let (ordinary, farmed) = (Scratch::new(EVERYTHING), Scratch::new(EVERYTHING));
    for precision in ["gas.precision=f64", "gas.precision=f32"] {
        ordinary.run().set(precision).succeed();
        let compare = |way: &str, call: Call| {
            let summary = call.set(precision).args(["--fresh", "--json"]).succeed().json();
            assert_eq!(
                (&summary, &summary["repaired_cells"]),
                (&farmed.summary(), &ordinary.summary()["repaired_cells"])
            );
            ["fields", "cut"]
                .into_iter()
                .for_each(|name| assert_same_frames(&ordinary.frames(name), &farmed.frames(name), way));
            ["dense.csv", "fields.png", "cut.png"]
                .into_iter()
                .for_each(|name| assert!(read(&ordinary, name) == read(&farmed, name), "{name}"));
            for column in ["time", "step", "mass", "energy", "max_speed", "min_pressure", "dt"] {
                let [exact, values] = [&ordinary, &farmed].map(|scratch| scratch.column("history", column));
                assert_eq!(exact.len(), values.len());
                assert!(
                    exact.iter().zip(values).all(|(exact, value)| (value - exact).abs() <= 1e-12 * exact),
                    "{column}"
                );
            }
        };
        compare("12 bricks", farmed.farm(3).args(["--brick", "10"]));
        assert_eq!(farmed.summary()["farm"]["bricks"], 12);
        compare("slabs", farmed.farm(1).args(["--brick", "17x99x99"]));
        if !lacks_gpu() {
            compare("GPU", farmed.rheon(["run", "case.toml", "--device", "gpu", "--brick", "17x99x11", "--farm"]));
            assert_eq!(farmed.summary()["device"], "gpu");
        }
    }
    assert!(ordinary.finding("/repaired_cells") > 0.);
}

#[test]
fn adios2_reads_the_frames_that_were_written_brick_by_brick() {
    if lacks_feature("adios2") || lacks_feature("mpi") || lacks_program("python") {
        return;
    }
    let scratch = Scratch::new(EVERYTHING);
    let written = |call: Call| {
        call.set("output[0].format=bp5").set("output[0].fields=['density']").succeed();
        let read = Command::new("python")
            .args(["-c", include_str!("read_bp.py")])
            .arg(scratch.path("case.out/fields.bp"))
            .output();
        serde_json::from_slice::<Vec<Value>>(&read.unwrap().stdout).unwrap()
    };
    let exact = written(scratch.run());
    assert!(exact.len() == 4 && exact == written(scratch.farm(2).args(["--fresh", "--brick", "10"])));
    scratch.rheon(["view", "case.out/fields.bp"]).succeed();
}

/// At t = 0.05 the inlet starts a jet that is ten times as fast as any signal before it.
const JET: &str = "[domain]\nsize = [1]\ncells = [60]\n[gas]\ngamma = 1.4\n[time]\nend = 0.08\n\
    [initial]\ndensity = 1.4\npressure = 1\n[boundary]\nx_max = 'outflow'\n\
    x_min = { type = 'inlet', density = 1.4, pressure = 1, velocity = ['if(t > 0.05, 10, 0)'] }\n";

#[test]
fn a_step_that_proves_too_long_is_rolled_back() {
    let scratch = Scratch::with_fields(JET);
    let run = |workers, brick| {
        scratch.farm(workers).args(["--fresh", "--brick", brick]).set("time.sample_every=1e-6").succeed();
        (scratch.frames("fields"), scratch.column("history", "dt"), scratch.finding("/farm/rollbacks"))
    };
    let ((frames, steps, rollbacks), again) = (run(1, "60"), run(4, "10"));
    assert_same_frames(&frames, &again.0, "6 bricks");
    assert!(rollbacks >= 1. && (&steps, rollbacks) == (&again.1, again.2));

    // No step that counts was too long for the jet, and none is missing or counted twice.
    let times = scratch.column("history", "time");
    assert_eq!((times.len() as f64, times[times.len() - 1]), (scratch.finding("/steps") + 1., 0.08));
    assert!(times.windows(2).all(|pair| pair[0].midpoint(pair[1]) <= 0.05 || (pair[1] - pair[0]) * 11. * 60. <= 1.));
    let gained = |scratch: &Scratch| scratch.column("history", "mass").pop().unwrap() - 1.4;
    let farmed = gained(&scratch);
    scratch.run().set("time.dt=0.0005").succeed();
    assert_close(farmed, gained(&scratch), 0.05);
}

#[test]
fn a_finished_farm_goes_on_to_a_later_end_and_from_its_mirror() {
    let scratch = Scratch::new(EVERYTHING);
    scratch.run().set("time.steps=15").succeed();
    let exact = scratch.last();
    scratch.farm(1).exit(2).mentions(&["another case", "farm"]);
    scratch.farm(2).args(["--fresh", "--brick", "17", "--mirror", "mirror"]).set("time.steps=5").succeed();
    scratch.resume().exit(2).mentions(&["another case", "add --farm to go on"]);
    scratch.farm(1).set("time.steps=4").exit(2).mentions(&["past this case's end"]);
    scratch.farm(1).set("gas.gamma=1.4").exit(2).mentions(&["gas.gamma was 1.3"]);

    // Only the last round is left.
    let bricks = |folder| {
        Vec::from_iter(scratch.files(folder).into_iter().filter(|path| path.to_string_lossy().contains("brick-")))
    };
    let damage = |path: &std::path::PathBuf| {
        let mut bytes = fs::read(path).unwrap();
        bytes[999] ^= 1;
        fs::write(path, bytes).unwrap();
    };
    let (own, mirrored) = (bricks("case.out"), bricks("mirror"));
    assert_eq!([own.len(), mirrored.len()], [8; 2]);
    damage(&own[0]);
    fs::write(&own[1], "short").unwrap();
    fs::remove_file(&own[2]).unwrap();
    mirrored.iter().for_each(damage);
    let further = || scratch.farm(2).args(["--farm-set", "retries=0"]).set("time.steps=15");
    further().exit(1).mentions(&["failed for good", "fails its checksum"]);
    assert_eq!(scratch.summary()["status"], "failed");

    mirrored.iter().for_each(damage);
    further().succeed().mentions(&["its mirror was read"]);
    exact.assert_same_bits(&scratch.last(), "from the mirror");
    further().succeed().mentions(&["finished 15 steps"]);
    assert_eq!(scratch.frames("fields").len(), 4);

    fs::write(scratch.path("case.out/notes.txt"), "mine").unwrap();
    scratch.farm(1).args(["--fresh"]).set("time.steps=0").succeed();
    assert!(scratch.files("mirror").is_empty() && scratch.path("case.out/notes.txt").exists());
}

#[test]
fn a_grid_four_times_the_memory_runs_within_it() {
    const CAP: usize = 96 << 20;
    if lacks_program("prlimit") {
        return;
    }
    let scratch = Scratch::bundled("mach-1-turbulence");
    let settings = ["domain.cells=[216, 216, 216]", "time.end=", "time.steps=2", "output[0].fields=['density']"];
    assert!(216usize.pow(3) * 40 > 4 * CAP - (1 << 20));
    let run = settings.into_iter().fold(scratch.farm(0).args(["--memory", "96MiB"]), Call::set);
    // The limit is on all that a process has mapped for writing, stacks too, whether it uses that or not.
    let limited = |call: Call| {
        call.env("MALLOC_ARENA_MAX", "1")
            .command(&["timeout", "180", "prlimit", &format!("--data={CAP}")])
            .spawn()
            .unwrap()
    };
    let processes = [limited(run), limited(scratch.worker())];
    assert_eq!(processes.map(|mut process| process.wait().unwrap().code()), [Some(0); 2]);
    let mass = scratch.column("history", "mass");
    assert_close(mass[mass.len() - 1], 1.4, 1e-9);
    assert_close(scratch.last().arrays["density"].iter().sum::<f64>() / 216f64.powi(3), 1.4, 1e-9);
}

#[test]
fn what_a_farm_cannot_do_is_named() {
    let scratch = Scratch::bundled("sod");
    for (arguments, part) in [
        (&["--brick", "9"][..], "at least 10 cells"),
        (&["--brick", "20x20"], "one for each"),
        (&["--memory", "1MB"], "raise --memory"),
        (&["--farm-set", "lease=0s"], "between 100ms"),
        (&["--farm-set", "tries=1"], "retries=3"),
        (&["--set", "time.steady=1e-3"], "time.steady"),
        (&["--set", "domain.cells=[1000000]", "--brick", "10"], "the limit is 16384"),
        (&["--mirror", "case.toml"], "cannot make the folder"),
        (&["mysql://me:hush@127.0.0.1/runs"], "postgres://USER"),
    ] {
        scratch.farm(1).args(arguments).exit(2).mentions(&[part]);
    }
    for arguments in [
        &["run", "postgres://me:hush@db"][..],
        &["farm", "status", ".", "postgres://me:hush@db"],
        &["farm", "status", "me:hush@db"],
    ] {
        assert!(!scratch.rheon(arguments).exit(2).err.contains("hush"));
    }
    scratch.resume().args(["--workers", "2"]).exit(2).mentions(&["--farm"]);
    scratch.steer("status").exit(2).mentions(&["no farm in case.out"]);
    Scratch::bundled("cavity").farm(1).exit(2).mentions(&["only a gas", "--sweep"]);
    if !crate::support::has_feature("postgres") {
        scratch.farm(1).args(["postgres://127.0.0.1/runs"]).exit(2).mentions(&["--features postgres"]);
    }

    scratch.farm(1).args(["--fresh"]).set("time.dt=0.003").exit(1).mentions(&["Courant number", "time.dt"]);
    assert_eq!(scratch.summary()["status"], "diverged");
    let inlet = "boundary.x_min={ type = 'inlet', density = '1 - 100 * t', pressure = 1 }";
    scratch.farm(1).args(["--fresh"]).set(inlet).exit(2).mentions(&["failed for good", "boundary.x_min.density"]);
}
