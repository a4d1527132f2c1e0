//! Early stops, and the lock on a run's folder.

use crate::bad_input::CHANNEL;
use crate::support::{Said, Scratch, lacks_feature, wait_until};
use rustix::process::{Pid, Signal, kill_process};
use std::process::Child;
use std::time::SystemTime;

const STOPPED: i32 = 75;

fn endless() -> Scratch {
    Scratch::new(&CHANNEL.replace("steps = 20", "steps = 100000000000\nsample_every = 100"))
}

fn start(scratch: &Scratch, ranks: usize) -> Child {
    let child = scratch.resume().ranks(ranks).spawn();
    wait_until(|| scratch.path("case.out/summary.json").exists() && scratch.summary()["status"] == "running");
    child
}

fn stop(child: Child, signal: Signal) -> Said {
    kill_process(Pid::from_child(&child), signal).unwrap();
    Said::of(child.wait_with_output().unwrap(), STOPPED)
}

#[test]
fn each_signal_leaves_a_checkpoint_and_no_extra_frame() {
    let (scratch, mut reached) = (endless(), None);
    for (signal, name) in [(Signal::TERM, "SIGTERM"), (Signal::USR1, "SIGUSR1"), (Signal::INT, "Ctrl-C")] {
        stop(start(&scratch, 1), signal).mentions(&[name, "checkpoint"]);
        let summary = scratch.summary();
        assert_eq!((&summary["status"], summary["resumed_from"].as_u64()), (&"stopped".into(), reached));
        assert!(summary["steps"].as_u64() > reached && scratch.frames("fields").len() == 1);
        reached = summary["steps"].as_u64();
    }
}

#[test]
fn mpirun_passes_a_request_to_stop_on_to_its_ranks() {
    if !lacks_feature("mpi") {
        let scratch = endless();
        stop(start(&scratch, 2), Signal::USR1).mentions(&["SIGUSR1"]);
        assert!(scratch.finding("/seconds/exchange") > 0.);
    }
}

#[test]
fn the_wall_time_and_the_end_of_a_slurm_job_stop_a_run() {
    let scratch = endless();
    scratch.resume().args(["--wall-time", "300ms"]).exit(STOPPED).mentions(&["wall time"]);
    let soon = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() + 5;
    scratch.resume().env("SLURM_JOB_END_TIME", &soon.to_string()).exit(STOPPED).mentions(&["resuming", "Slurm job"]);
    scratch.resume().args(["--wall-time", "30"]).exit(2).mentions(&["10min"]);
}

#[test]
fn a_second_run_is_kept_out_until_the_first_is_dead() {
    let scratch = endless();
    let mut first = start(&scratch, 1);
    scratch.run().exit(2).mentions(&["another run is using"]);
    first.kill().unwrap();
    first.wait().unwrap();
    scratch.resume().args(["--wall-time", "1ms"]).exit(STOPPED);
}

#[test]
fn tasks_that_slurm_started_without_mpi_are_refused() {
    let said = Scratch::new(CHANNEL).run().env("SLURM_STEP_NUM_TASKS", "4").env("SLURM_PROCID", "0").exit(2);
    said.mentions(&[if cfg!(feature = "mpi") { "--mpi=pmix" } else { "no MPI" }]);
}
