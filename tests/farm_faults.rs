//! A farm gives the same bits whatever happens to its workers and its database.

use crate::farm::assert_same_frames;
use crate::support::{Call, Frame, PASSWORD, Postgres, Running, Scratch};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use std::fs;
use std::sync::LazyLock;

const TURBULENCE: &str = "[domain]\nsize = [1, 1]\ncells = [120, 120]\n[gas]\ngamma = 1.4\n[time]\nsteps = 160\n\
    [initial]\ndensity = 1.4\npressure = 1\nstirring = 1\n[boundary]\nx = 'periodic'\ny = 'periodic'\n\
    [[output]]\nname = 'fields'\nformat = 'vtk'\nevery = 0.05\n";

fn launch(scratch: &Scratch, workers: usize, url: Option<&str>) -> Call {
    scratch.farm(workers).args(url).args(["--brick", "40", "--farm-set", "lease=1s"])
}

fn results(scratch: &Scratch) -> (Vec<Frame>, String) {
    (scratch.frames("fields"), fs::read_to_string(scratch.path("case.out/history.csv")).unwrap())
}

#[track_caller]
fn assert_undisturbed(scratch: &Scratch) {
    static WITH_ONE_WORKER: LazyLock<(Vec<Frame>, String)> = LazyLock::new(|| {
        let scratch = Scratch::new(TURBULENCE);
        launch(&scratch, 1, None).succeed();
        results(&scratch)
    });
    let (frames, history) = results(scratch);
    assert_same_frames(&WITH_ONE_WORKER.0, &frames, "disturbed");
    assert!(frames.len() > 4 && history == WITH_ONE_WORKER.1 && scratch.summary()["status"] == "finished");
}

fn tasks_done(status: &Value) -> u64 {
    assert_eq!(status["tasks"]["done"], status["tasks_done"]);
    status["tasks_done"].as_u64().unwrap()
}

fn workers(status: &Value) -> impl Iterator<Item = &Value> {
    status["workers"].as_array().unwrap().iter().filter(|worker| worker["role"] == "worker")
}

/// Kills, freezes, wakes and adds workers until the farm has finished. `upset` is called at each turn.
fn disturb(scratch: &Scratch, worker: impl Fn() -> Call, mut upset: impl FnMut(u64)) {
    let (mut random, mut frozen) = (fastrand::Rng::with_seed(8), Vec::<Running>::new());
    let (mut awake, mut done) = (Vec::from_iter((0..3).map(|_| Running::start(worker()))), 0);
    for turn in 0.. {
        let status = scratch.await_status(|status| tasks_done(status) > done + 40 || status["state"] != "running");
        if status["state"] != "running" {
            break;
        }
        let victim = awake.swap_remove(random.usize(..awake.len()));
        if turn % 2 == 0 {
            victim.signal(Signal::STOP);
            frozen.push(victim);
        } else {
            drop(victim);
        }
        // The first stays frozen to the end, and the others wake long after their tasks have gone to others.
        awake.push(if frozen.len() > 2 { frozen.remove(1) } else { Running::start(worker()) });
        awake[awake.len() - 1].signal(Signal::CONT);
        upset(turn);
        done = tasks_done(&status);
    }
    frozen.iter().for_each(|worker| worker.signal(Signal::CONT));
    frozen.into_iter().chain(awake).for_each(|worker| assert!(!worker.exit(0).err.contains("hush")));
}

#[test]
fn four_workers_give_the_bits_of_one() {
    let scratch = Scratch::new(TURBULENCE);
    launch(&scratch, 4, None).succeed();
    assert_undisturbed(&scratch);
}

#[test]
fn workers_may_be_killed_frozen_and_added() {
    let scratch = Scratch::new(TURBULENCE);
    let run = Running::start(launch(&scratch, 0, None));
    disturb(&scratch, || scratch.worker(), drop);
    run.exit(0);
    assert_undisturbed(&scratch);
}

#[test]
fn postgres_may_be_restarted_and_its_password_shows_nowhere() {
    let Some(server) = Postgres::start() else { return };
    let (scratch, url) = (Scratch::new(TURBULENCE), server.url(PASSWORD));
    let refused = launch(&scratch, 0, Some(&server.url("hush-wrong"))).exit(2);
    refused.mentions(&["password authentication failed"]);

    let run = Running::start(launch(&scratch, 0, Some(&url)).args(["--log", "debug"]));
    scratch.await_status(|status| status["state"] == "running");
    let by_url = || scratch.rheon(["farm", "worker", &url, "--device", "cpu", "--threads", "1"]);
    disturb(&scratch, by_url, |turn| [1, 4].into_iter().filter(|&due| due == turn).for_each(|_| server.restart()));
    let (ran, status) = (run.exit(0), scratch.rheon(["farm", "status", &url]).succeed());
    assert_undisturbed(&scratch);

    // The workers that the command starts get the password too, and a fresh farm replaces the old schema.
    let again = Running::start(launch(&scratch, 1, Some(&url)).args(["--fresh"]).set("time.steps=1000000"));
    let listed = scratch.await_status(|status| status["state"] == "running" && workers(status).count() == 1);
    let arguments = fs::read_to_string(format!("/proc/{}/cmdline", workers(&listed).next().unwrap()["pid"])).unwrap();
    again.signal(Signal::TERM);
    let files = [again.exit(75).err, refused.err, ran.err, status.out, listed.to_string(), arguments].into_iter();
    let texts = files
        .chain(scratch.files("case.out").iter().map(|path| String::from_utf8_lossy(&fs::read(path).unwrap()).into()))
        .collect::<Vec<_>>();
    assert!(texts.iter().all(|text| !text.contains("hush")));
}

#[test]
fn everything_may_be_killed_and_workers_alone_finish_the_run() {
    let (scratch, mut done) = (Scratch::new(TURBULENCE), 0);
    for _ in 0..3 {
        let all = [launch(&scratch, 0, None), scratch.worker(), scratch.worker()].map(Running::start);
        done =
            tasks_done(&scratch.await_status(|status| tasks_done(status) > done + 70 || status["state"] == "finished"));
        drop(all);
    }
    [scratch.worker(), scratch.worker()].map(Running::start).into_iter().for_each(|worker| drop(worker.exit(0)));
    assert_undisturbed(&scratch);
    launch(&scratch, 1, None).succeed().mentions(&["finished 160 steps"]);
}

#[test]
fn a_farm_is_paused_drained_and_stopped_and_a_killed_worker_replaced() {
    let scratch = Scratch::new(&TURBULENCE.replace("steps = 160", "steps = 1000000"));
    let start = || Running::start(scratch.farm(2).args(["--brick", "40"]));
    let run = start();
    let status = scratch.await_status(|status| workers(status).count() == 2 && tasks_done(status) > 0);
    let victim = workers(&status).next().unwrap();
    kill_process(Pid::from_raw(victim["pid"].as_i64().unwrap() as i32).unwrap(), Signal::KILL).unwrap();
    scratch.await_status(|status| workers(status).filter(|worker| worker["name"] != victim["name"]).count() == 2);

    scratch.steer("pause").succeed();
    let paused = scratch.await_status(|status| status["tasks"]["running"] == 0);
    let set = scratch.steer("set").args(["retries=7", "time_limit=2h", "--json"]).succeed().json();
    assert_eq!(
        (&set["state"], &set["retries"], &set["time_limit_seconds"]),
        (&"paused".into(), &7.into(), &7200.0.into())
    );
    assert_eq!((tasks_done(&set), workers(&set).count()), (tasks_done(&paused), 2));
    scratch.steer("resume").succeed();
    scratch.await_status(|status| tasks_done(status) > tasks_done(&paused));

    scratch.steer("drain").args(["--worker", "nobody"]).exit(2).mentions(&["no worker has that name"]);
    scratch.steer("drain").succeed();
    run.exit(75).mentions(&["a drain", "starting another"]);
    let drained = scratch.await_status(|_| true);
    assert!(
        drained["tasks"]["running"] == 0 && workers(&drained).count() == 0 && scratch.summary()["status"] == "stopped"
    );
    scratch.farm(1).set("time.steps=2000000").exit(2).mentions(&["under way"]);

    let run = start();
    scratch.await_status(|status| tasks_done(status) > tasks_done(&drained));
    run.signal(Signal::TERM);
    run.exit(75).mentions(&["SIGTERM"]);
    scratch.farm(1).args(["--wall-time", "1s"]).exit(75).mentions(&["the wall time"]);
}
