//! Parameter sweeps on a farm.

use crate::support::{Running, Scratch, wait_until};
use rustix::process::Signal;
use std::collections::HashMap;

fn table(scratch: &Scratch) -> Vec<HashMap<String, String>> {
    csv::Reader::from_path(scratch.path("case.out/sweep.csv")).unwrap().deserialize().map(Result::unwrap).collect()
}

#[test]
fn a_sweep_of_a_flow_gathers_what_the_runs_alone_give() {
    let scratch = Scratch::new(crate::bad_input::CHANNEL);
    let sweep =
        || scratch.farm(2).args(["--sweep", "flow.collision=srt,trt", "--sweep", "time.steps=10, 20, 30", "--json"]);
    assert_eq!(sweep().succeed().json()["runs"], 6);
    let rows = table(&scratch);
    sweep().succeed();
    assert!(rows.len() == 6 && rows == table(&scratch) && scratch.path("case.out/runs/run-4/history.csv").exists());
    // The table does not depend on the runs' folders.
    std::fs::remove_dir_all(scratch.path("case.out/runs")).unwrap();
    std::fs::remove_file(scratch.path("case.out/sweep.csv")).unwrap();
    scratch.worker().succeed();
    assert_eq!(rows, table(&scratch));
    scratch.farm(1).args(["--sweep", "time.steps=1,2"]).exit(2).mentions(&["another case"]);
    scratch
        .farm(1)
        .args(["--fresh", "--sweep", "flow.collision=srt,tart"])
        .exit(2)
        .mentions(&["with flow.collision=tart"]);

    scratch.run().set("flow.collision=trt").set("time.steps=20").succeed();
    let found = ["flow.collision", "status", "steps"].map(|column| &*rows[4][column]);
    assert_eq!(found, ["trt", "finished", "20"]);
    let energy = scratch.column("history", "kinetic_energy").pop().unwrap();
    crate::support::assert_close(rows[4]["history.kinetic_energy"].parse().unwrap(), energy, 1e-12);
    assert!(!scratch.path("case.out/sweep.csv").exists());
}

#[test]
fn runs_that_diverge_or_run_out_of_time_are_listed_and_text_stays_text() {
    let scratch = Scratch::bundled("sod");
    let sweep =
        ["--sweep", "time.dt=0.001,0.003", "--sweep", "initial.velocity=[0]", "--sweep", "initial.material=-0*x"];
    scratch.farm(2).args(sweep).exit(1).mentions(&["1 of 2 runs did not finish"]);
    let rows = table(&scratch);
    assert_eq!(
        [&rows[0]["status"], &rows[1]["status"], &rows[0]["initial.material"]],
        ["finished", "diverged", "'-0*x"]
    );
    assert!(rows[1]["reason"].contains("Courant number"));

    let endless = ["--fresh", "--sweep", "time.end=1e6", "--farm-set", "time_limit=300ms", "--farm-set", "retries=1"];
    scratch.farm(1).args(endless).exit(1).mentions(&["run-0, at attempt 2", "time_limit of 300ms"]);
    assert_eq!(
        [&table(&scratch)[0]["status"], &table(&scratch)[0]["reason"]],
        ["failed", "it ran past the time_limit of 300ms"]
    );
    assert!(scratch.steer("retry").succeed().out.contains("again: 1"));
}

#[test]
fn a_stopped_run_goes_on_from_its_checkpoint() {
    let scratch = Scratch::bundled("sod");
    let summary = |attempt: &str| {
        let farm =
            std::fs::read_dir(scratch.path("case.out/farm")).ok()?.flatten().find(|entry| entry.path().is_dir())?;
        serde_json::from_slice::<serde_json::Value>(
            &std::fs::read(farm.path().join(attempt).join("summary.json")).ok()?,
        )
        .ok()
    };
    for attempt in ["run-0.1", "run-0.2"] {
        let sweep = Running::start(scratch.farm(1).args(["--sweep", "time.end=1e6"]));
        wait_until(|| summary(attempt).is_some_and(|summary| summary["status"] == "running"));
        sweep.signal(Signal::TERM);
        sweep.exit(75);
    }
    assert!(summary("run-0.2").unwrap()["resumed_from"].as_u64().unwrap() > 0);
}
