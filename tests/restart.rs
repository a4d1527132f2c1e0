//! Checkpoints: a run that is interrupted ends exactly as one that is not.

use crate::bad_input::CHANNEL;
use crate::support::{Scratch, assert_close, has_feature, lacks_gpu, lacks_namespaces, random_cases, wait_until};
use rheon_io::{Piece, Reader};
use rustix::process::{Pid, Signal, kill_process};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The step and every array's bits, of each frame.
fn frames(path: &Path) -> Vec<(u64, Vec<Vec<u64>>)> {
    let mut reader = Reader::open(path).unwrap();
    let (arrays, whole) = (reader.arrays().to_vec(), Piece { start: [0; 3], size: reader.points() });
    let mut frames = Vec::new();
    while let Some(stamp) = reader.next_frame().unwrap() {
        let bits =
            |array: &rheon_io::Array| reader.read(&array.name, whole).unwrap().into_iter().map(f64::to_bits).collect();
        frames.push((stamp.step, arrays.iter().map(bits).collect()));
    }
    frames
}

fn checkpoints(scratch: &Scratch) -> Vec<PathBuf> {
    let entries = fs::read_dir(scratch.path("case.out/checkpoints")).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with("step-"))
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}

/// `leader` and every process that it started.
fn family(leader: i32) -> Vec<i32> {
    let threads = fs::read_dir(format!("/proc/{leader}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    children.split_whitespace().flat_map(|child| family(child.parse().unwrap())).chain([leader]).collect()
}

/// `RHEON_TEST_KILLS=50` makes this the long version.
#[test]
fn a_run_that_is_killed_at_random_moments_ends_with_the_same_results() {
    let kills: usize = std::env::var("RHEON_TEST_KILLS").map_or(8, |kills| kills.parse().unwrap());
    let case = format!(
        "{}[[body]]\nsphere = {{ center = [0.6, 0.23], radius = 0.1 }}\n[[probe]]\nname = 'wake'\nat = [1, 0.2]\n\
         [[output]]\nname = 'default'\nfields = ['vorticity', 'pressure']\nevery_steps = 13\n[checkpoint]\nevery_steps = 31\n",
        CHANNEL
            .replace("steps = 20", &format!("steps = {}", 400 * kills))
            .replace("0.05", "0.01")
            .replace("\"vtk\"", "'vtk'\nevery_steps = 20"),
    );
    let (calm, killed) = (Scratch::new(&case), Scratch::new(&case));
    calm.run().succeed();

    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..kills {
        let ranks = if has_feature("mpi") { random.usize(1..=4) } else { 1 };
        let summary = killed.path("case.out/summary.json");
        let before = fs::metadata(&summary).and_then(|data| data.modified()).ok();
        let mut child = killed.resume().ranks(ranks).spawn();
        // The clock starts once the run has its folder, so that the kills fall on its work and not on MPI's.
        wait_until(|| {
            fs::metadata(&summary).and_then(|data| data.modified()).ok() != before
                || child.try_wait().unwrap().is_some()
        });
        std::thread::sleep(Duration::from_micros(random.u64(0..120_000)));
        for id in family(child.id() as i32) {
            // It may have ended by itself.
            let _ = kill_process(Pid::from_raw(id).unwrap(), Signal::KILL);
        }
        let said = String::from_utf8_lossy(&child.wait_with_output().unwrap().stderr).into_owned();
        assert!(!said.lines().any(|line| line.starts_with("error: ")), "{said}");
        println!("killed {ranks} ranks after the checkpoint {:?}", checkpoints(&killed).last());
    }
    killed.resume().succeed();

    let default = if has_feature("adios2") { "default.bp" } else { "default.pvd" };
    for dataset in ["fields.pvd", default].map(|name| format!("case.out/{name}")) {
        assert!(frames(&calm.path(&dataset)) == frames(&killed.path(&dataset)), "{dataset} differs");
    }
    for (table, column) in [("history", "step"), ("forces", "fx"), ("probes", "velocity_x"), ("openings", "flow_rate")]
    {
        assert_eq!(calm.column(table, "time"), killed.column(table, "time"));
        let pairs = calm.column(table, column).into_iter().zip(killed.column(table, column));
        assert!(pairs.into_iter().all(|(a, b)| (a - b).abs() <= 1e-10 * (1. + a.abs())), "{table}");
    }
    assert_eq!(checkpoints(&killed).len(), 2);
}

fn extend(seeds: std::ops::Range<u64>, legs: &[(&str, usize)]) {
    for case in random_cases(seeds) {
        // The plan covers the whole run from the start, as it would if the first leg had been interrupted.
        let scratch = Scratch::with_fields(&case.replace("[time]", "[time]\nplanned_for = 4"));
        scratch.run().set(format!("time.steps={}", 23 * legs.len())).succeed();
        let direct = scratch.last();
        for (leg, &(device, ranks)) in legs.iter().enumerate() {
            let call =
                if leg == 0 { scratch.run_on(device) } else { scratch.rheon(["run", "case.toml", "--device", device]) };
            call.set(format!("time.steps={}", 23 * (leg + 1)))
                .ranks(if has_feature("mpi") { ranks } else { 1 })
                .succeed();
        }
        direct.assert_same_bits(&scratch.last(), &case);
        assert_eq!(scratch.frames("fields").len(), legs.len() + 1);
    }
}

#[test]
fn a_later_end_extends_a_run_on_any_rank_count() {
    extend(0..6, &[("cpu", 3), ("cpu", 1), ("cpu", 4)]);
}

#[test]
fn a_run_goes_on_from_the_gpu_on_the_cpu_and_back() {
    if !lacks_gpu() {
        extend(2..4, &[("gpu", 2), ("cpu", 1), ("gpu", 1)]);
    }
}

#[test]
fn a_finished_run_is_left_as_it_is_and_a_changed_one_is_refused_by_key() {
    let scratch = Scratch::new(&CHANNEL.replace("[1, 0]", "['1 + t', 0]").replace("steps = 20", "end = 0.2"));
    scratch.resume().succeed();
    let (history, dt) = (scratch.column("history", "step"), scratch.finding("/dt"));
    scratch.resume().succeed();
    assert_eq!((scratch.column("history", "step"), scratch.frames("fields").len()), (history, 2));

    scratch
        .resume()
        .set("boundary.x_min.velocity=[2, 0]")
        .exit(2)
        .mentions(&["boundary.x_min.velocity was", "--fresh"]);
    scratch.resume().set("output[0].stride=2").exit(2).mentions(&["`fields`", "new name"]);
    scratch.resume().set("time.end=0.1").exit(2).mentions(&["past this case's end"]);
    scratch.resume().set("time.end=9").exit(2).mentions(&["time step was chosen for 1.2 m/s"]);
    scratch.resume().set("time.end=0.4").set("output[0].name=later").succeed();
    assert_eq!((scratch.finding("/dt"), scratch.frames("fields").len(), scratch.frames("later").len()), (dt, 2, 2));

    scratch.run().set("checkpoint.every=never").succeed();
    assert!(checkpoints(&scratch).is_empty());
    scratch.resume().set("checkpoint.every=never").exit(2).mentions(&["no checkpoint", "--fresh"]);
}

#[test]
fn a_run_goes_on_in_the_storage_that_it_began_in() {
    let scratch = Scratch::new(CHANNEL);
    scratch.run().set("flow.storage=populations").succeed();
    scratch.resume().set("time.steps=30").succeed().mentions(&["at step 20"]);
    assert_eq!(scratch.summary()["case"]["flow"]["storage"], "populations");
    scratch.resume().set("time.steps=40").set("flow.storage=moments").exit(2).mentions(&["flow.storage was"]);
}

#[test]
fn a_damaged_checkpoint_gives_way_to_the_one_before() {
    let scratch = Scratch::new(&format!("{CHANNEL}[checkpoint]\nevery_steps = 15"));
    scratch.run().succeed();
    let sound = scratch.last();
    type Damage = fn(&mut Vec<u8>);
    let damages: [(&str, Damage); 5] = [
        ("rank-000000.bin", |bytes| bytes[1000] ^= 1),
        ("rank-000000.bin", |bytes| bytes.truncate(bytes.len() - 32)),
        ("rank-000000.bin", Vec::clear),
        ("header.json", |bytes| bytes.truncate(100)),
        ("header.json", |bytes| *bytes = String::from_utf8_lossy(bytes).replace("\"step\": 20", "\"step\": 21").into()),
    ];
    for (file, damage) in damages {
        let path = checkpoints(&scratch)[1].join(file);
        let mut bytes = fs::read(&path).unwrap();
        damage(&mut bytes);
        fs::write(path, bytes).unwrap();
        scratch.resume().succeed().mentions(&["is damaged", file, "at step 15"]);
        sound.assert_same_bits(&scratch.last(), file);
        assert_eq!(scratch.frames("fields").len(), 2);
    }
    checkpoints(&scratch).iter().for_each(|path| fs::remove_file(path.join("rank-000000.bin")).unwrap());
    scratch.resume().exit(1).mentions(&["none before it"]);
    assert_eq!(scratch.frames("fields").len(), 2);
}

#[test]
fn a_full_disk_is_a_clear_error_and_the_run_goes_on_once_there_is_room() {
    if lacks_namespaces() {
        return;
    }
    let case = CHANNEL.replace("steps = 20", "steps = 400").replace("format = \"vtk\"", "every_steps = 2");
    let (calm, scratch) = (Scratch::new(&case), Scratch::new(&format!("{case}[checkpoint]\nevery_steps = 20")));
    let dataset = if has_feature("adios2") { "case.out/fields.bp" } else { "case.out/fields.pvd" };
    let said = scratch.isolated(
        "mkdir small; mount -t tmpfs -o size=600k none small\n\
         $RHEON run case.toml --device cpu --out small || echo status $?\ncp -a small case.out",
    );
    said.mentions(&["No space left on device", "small/"]);
    assert_eq!(said.out, "status 1\n");

    calm.run().succeed();
    let (written, all) = (frames(&scratch.path(dataset)), frames(&calm.path(dataset)));
    assert!(written.len() > 10 && all.starts_with(&written));
    scratch.resume().succeed().mentions(&["resuming"]);
    assert!(frames(&scratch.path(dataset)) == all);
}

#[test]
fn a_case_starts_from_a_coarser_runs_fields() {
    let scratch = Scratch::new(&CHANNEL.replace("pressure = 0", "pressure = 1000"));
    scratch.run().set("time={ end = 8 }").args(["--out", "coarse"]).succeed();
    for from in ["coarse", "coarse/fields.pvd"] {
        let finer = scratch.run().set("domain.cell_size=0.025").set("boundary.x_max.pressure=0");
        finer.set(format!("initial.from={from}")).succeed();
        // By here the flow is Poiseuille's, with a pressure gradient of 12 mu U / H^2.
        let first = &scratch.frames("fields")[0];
        assert_close(first.at("velocity_x", [70, 10, 0]), 1.5, 0.03);
        assert_close(first.at("pressure", [60, 10, 0]), 0.48 * 0.4875, 0.1);
    }
    scratch
        .check()
        .set("initial.from=coarse")
        .set("domain.size=[4, 0.5]")
        .exit(2)
        .mentions(&["initial.from", "whole domain"]);
}

/// `stored/` holds a run for each released format version. Never rewrite one: add the next beside it.
#[test]
fn runs_stored_by_earlier_releases_go_on() {
    static STORED: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/../../tests/stored");
    assert!(STORED.dirs().count() > 0);
    for release in STORED.dirs() {
        let scratch = Scratch::new("");
        STORED.extract(scratch.path("")).unwrap();
        let at = |name: &str| scratch.path("").join(release.path()).join(name);
        fs::rename(at("case.toml"), scratch.path("case.toml")).unwrap();
        fs::rename(at("results"), scratch.path("case.out")).unwrap();

        scratch.resume().set("time.steps=140").succeed().mentions(&["at step 71"]);
        let resumed = scratch.frames("fields");
        scratch.run().set("time.steps=140").succeed();
        assert_eq!(resumed.len(), 3);
        let exact = scratch.last();
        let pairs = resumed[2].arrays["velocity_x"].iter().zip(&exact.arrays["velocity_x"]);
        assert!(pairs.into_iter().all(|(a, b)| (a - b).abs() < 1e-4));
    }
}
