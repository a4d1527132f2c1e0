//! A farm's folder and its mirror are copied, moved, lost and replaced.

use crate::support::{Call, PASSWORD, Postgres, Running, Scratch, wait_until};
use rustix::process::Signal;
use std::fs::{self, File};
use std::process::Command;

fn sod(scratch: &Scratch, end: f64) -> Call {
    scratch.farm(1).args(["--brick", "40"]).set(format!("time.end={end}"))
}

fn shell(scratch: &Scratch, script: &str) {
    assert!(Command::new("sh").args(["-ec", script]).current_dir(scratch.path("")).status().unwrap().success());
}

#[test]
fn a_copy_leaves_the_original_s_mirror_alone() {
    let (scratch, alone) = (Scratch::bundled("sod"), Scratch::bundled("sod"));
    [0.01, 0.0105, 0.02].into_iter().for_each(|end| drop(sod(&alone, end).succeed()));
    sod(&scratch, 0.01).args(["--mirror", "mirror"]).succeed();
    shell(&scratch, "cp -r case.out copy; cp -r case.out other");
    scratch.rheon(["farm", "worker", "copy"]).exit(2).mentions(&["moved or copied"]);

    sod(&scratch, 0.0105).succeed();
    sod(&scratch, 0.0103).args(["--out", "copy"]).succeed();
    sod(&scratch, 0.01).args(["--out", "other", "--fresh"]).succeed();
    shell(&scratch, "rm case.out/farm/*/round*/brick*");
    sod(&scratch, 0.02).succeed().mentions(&["its mirror was read"]);
    alone.last().assert_same_bits(&scratch.last(), "from the mirror");
}

#[test]
fn a_copy_leaves_the_schema_of_an_original_that_has_moved_alone() {
    let Some(server) = Postgres::start() else { return };
    let (scratch, url) = (Scratch::bundled("sod"), server.url(PASSWORD));
    let run = |end: f64, out| scratch.farm(1).args([&url, "--out", out]).set(format!("time.end={end}"));
    run(0.01, "first").succeed();
    shell(&scratch, "cp -r first copy; mv first moved");
    run(0.02, "moved").succeed();
    run(0.03, "copy").exit(2).mentions(&["is a copy of", "moved"]);
    run(0.01, "copy").args(["--fresh"]).succeed();
    assert_eq!(run(0.03, "moved").args(["--json"]).succeed().json()["time"], 0.03);
}

#[test]
fn a_mirror_may_be_lost_changed_and_dropped() {
    let scratch = Scratch::bundled("sod");
    let has_bricks = |folder| !scratch.files(folder).is_empty();
    sod(&scratch, 0.01).args(["--mirror", "first"]).succeed();
    shell(&scratch, "rm -r first");
    sod(&scratch, 0.02).succeed();
    assert!(has_bricks("first"));
    sod(&scratch, 0.03).args(["--mirror", "second"]).succeed();
    assert!(has_bricks("second") && !has_bricks("first"));
    sod(&scratch, 0.04).args(["--no-mirror"]).succeed().mentions(&["no longer uses"]);

    // Nothing goes for a mirror that cannot be made, and an ordinary run replaces all of a farm.
    sod(&scratch, 0.05).args(["--mirror", "third"]).succeed();
    sod(&scratch, 0.01).args(["--fresh", "--mirror", "case.toml/below"]).exit(2);
    assert_eq!(scratch.finding("/time"), 0.05);
    scratch.run().succeed();
    assert!(!has_bricks("third"));
    assert!(!sod(&scratch, 0.01).args(["--mirror", "postgres://me:hush@db"]).exit(2).err.contains("hush"));
}

#[test]
fn a_moved_project_goes_on_with_another_output_and_then_a_later_end() {
    let scratch = Scratch::bundled("sod");
    shell(&scratch, "mkdir old; mv case.toml old; printf 'x,y,z\\n0.5,0,0\\n' > old/points.csv");
    let run = |folder: &str, end: f64| {
        let (case, out) = (format!("{folder}/case.toml"), format!("{folder}/out"));
        let call = scratch.rheon(["run", &case, "--out", &out, "--device", "cpu", "--farm"]);
        call.set("sample=[{ name = 'middle', points = { file = 'points.csv' } }]").set(format!("time.end={end}"))
    };
    run("old", 0.01).succeed();
    shell(&scratch, "mv old new");
    for end in [0.01, 0.02] {
        let outputs = "output=[{ name = 'fields', format = 'vtk' }, { name = 'more', format = 'vtk' }]";
        assert_eq!(run("new", end).set(outputs).args(["--json"]).succeed().json()["time"], end);
    }
}

#[test]
fn a_worker_that_freezes_in_writing_results_is_woken_before_they_are_replaced() {
    let scratch = Scratch::bundled("sod");
    let launch = || scratch.farm(0).set("time.end=1e6").set("output[0].every_steps=2");
    launch().args(["--wall-time", "1s"]).exit(75);
    let worker = Running::start(scratch.worker());
    let is_held = || File::open(scratch.path("case.out/.rheon.results.lock")).unwrap().try_lock_shared().is_err();
    wait_until(|| {
        worker.signal(Signal::CONT);
        let was_held = is_held();
        worker.signal(Signal::STOP);
        was_held && is_held()
    });

    scratch.run().set("initial.density=5").succeed();
    let files = || Vec::from_iter(scratch.files("case.out/fields.vtk").iter().map(|path| fs::read(path).unwrap()));
    let (before, summary) = (files(), scratch.summary());
    worker.signal(Signal::CONT);
    worker.exit(1);
    assert!(before == files() && summary == scratch.summary());
}

#[test]
fn results_that_another_machine_holds_are_not_replaced() {
    let scratch = Scratch::bundled("sod");
    sod(&scratch, 0.01).succeed();
    let path = scratch.path("case.out/.rheon.results.lock");
    fs::write(&path, r#"{ "host": "far", "kernel": "", "pid": 7 }"#.to_owned() + "\n").unwrap();
    let held = File::open(path).unwrap();
    held.lock().unwrap();
    assert!(scratch.steer("status").succeed().out.contains("held by process 7 on far"));
    scratch.run().exit(2).mentions(&["process 7 on far"]);
    assert_eq!(scratch.finding("/time"), 0.01);
}
