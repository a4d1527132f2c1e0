//! Migration and inversion, and shots as tasks that outlive their workers.

use crate::support::*;
use rustix::process::{Pid, Signal, kill_process};

const MIGRATION: &str = "
domain = { size = [1200, 600], cell_size = 10 }
wave = { physics = 'acoustic', vp = 2000, task = 'migrate', observed = 'observed.sgy' }
time.end = 0.9
source = [{ from = [200, 20], to = [1000, 20], count = 6, ricker = 14 }]
receiver = [{ from = [0, 20], to = [1190, 20], count = 60 }]";
/// Its reflector lies midway between two samples.
const LAYERS: &str = "if(y < 345, 2000, 2200)";

const INVERSION: &str = "
domain = { size = [700, 500], cell_size = 10 }
wave = { physics = 'acoustic', vp = 2000, task = 'invert', observed = 'observed.sgy', mask = 'y > 55' }
inversion = { frequencies = [10, 25], iterations = 4, vp = [1950, 2400] }
time.end = 0.55
source = [{ from = [60, 20], to = [640, 20], count = 4, ricker = 14 }]
receiver = [{ from = [10, 470], to = [680, 470], count = 20 }, { from = [10, 20], to = [680, 20], count = 20 }]";
const BLOB: &str = "2000 + 200 * exp(-((x - 350)^2 + (y - 250)^2) / 80^2)";

fn observed(case: &str, vp: &str) -> Scratch {
    let scratch = Scratch::new(case);
    scratch.observe(vp);
    scratch
}

fn solid(case: &str) -> String {
    case.replace("'acoustic'", "'elastic', vs = 1200, density = 2000")
        .replace("count = 20", "count = 20, components = ['vx', 'vz']")
}

/// The depth of a column's strongest value below the sources, and that value.
fn strongest(column: &[f32]) -> (usize, f32) {
    column
        .iter()
        .enumerate()
        .skip(15)
        .map(|(z, value)| (10 * z, *value))
        .max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))
        .unwrap()
}

#[test]
fn migration_puts_a_reflector_at_its_depth_with_its_sign() {
    for (case, vp, sign) in [
        (MIGRATION.into(), LAYERS, 1.),
        (MIGRATION.into(), "if(y < 345, 2000, 1850)", -1.),
        (solid(MIGRATION), LAYERS, 1.),
    ] {
        let scratch = observed(&case, vp);
        scratch.run().succeed();
        for (depth, value) in scratch.traces("image")[40..80].iter().map(|column| strongest(column)) {
            assert!([340, 350].contains(&depth) && sign * value > 0., "{vp}: {value} at {depth} m");
        }
        assert!(scratch.result("image.png").starts_with(b"\x89PNG"));
    }
}

#[test]
fn inversion_finds_an_anomaly_within_its_bounds_and_its_mask() {
    for case in [INVERSION.into(), solid(INVERSION)] {
        let scratch = observed(&case, BLOB);
        scratch.run().succeed();
        let (misfits, vp) = (scratch.column("misfit", "misfit"), scratch.traces("vp"));
        assert!(misfits.len() == 9 && misfits[8] < misfits[0] / 10., "{misfits:?}");
        let truth = |x: usize, z: usize| 200. * (-((x as f32 - 35.).powi(2) + (z as f32 - 25.).powi(2)) / 64.).exp();
        let samples = || (0..70).flat_map(|x| (0..50).map(move |z| (x, z)));
        let left = samples().map(|(x, z)| (vp[x][z] - 2000. - truth(x, z)).powi(2)).sum::<f32>()
            / samples().map(|(x, z)| truth(x, z).powi(2)).sum::<f32>();
        assert!(left.sqrt() < 0.6, "{left}");
        assert!(samples().all(|(x, z)| (1950. ..=2400.).contains(&vp[x][z]) && (z > 5 || vp[x][z] == 2000.)));
    }
}

#[test]
fn an_inversion_goes_on_from_anywhere_as_if_it_had_not_stopped() {
    let scratch = observed(INVERSION, BLOB);
    scratch.run().succeed();
    let (results, gradients) =
        (|| ["vp.npy", "misfit.csv"].map(|name| scratch.result(name)), scratch.finding("/gradients"));
    let expected = results();
    std::fs::remove_dir_all(scratch.path("case.out")).unwrap();

    scratch.resume().set("inversion.frequencies=[10]").set("inversion.iterations=2").succeed();
    for (signal, iterations) in [(Signal::KILL, 3), (Signal::TERM, 5)] {
        let run = Running::start(scratch.resume());
        wait_until(|| scratch.column("misfit", "misfit").len() > iterations);
        run.signal(signal);
        if signal == Signal::TERM {
            run.exit(75).mentions(&["the same command goes on"]);
        }
    }
    scratch.resume().succeed();
    assert!(results() == expected);
    assert_eq!(scratch.finding("/gradients"), gradients);
    scratch.resume().set("wave.vp=2010").exit(2).mentions(&["another case", "wave.vp"]);
}

#[test]
fn an_image_has_the_same_bits_with_workers_killed_and_added() {
    let scratch = observed(&MIGRATION.replace("count = 6,", "count = 40,"), LAYERS);
    scratch.run().succeed();
    let expected = scratch.result("image.sgy");

    std::fs::remove_dir_all(scratch.path("case.out")).unwrap();

    // Its disk holds only a few shots at once.
    let run = Running::start(scratch.farm(1).args(["--farm-set", "lease=2s"]).set("wave.disk=600kB"));
    let holder = |status: &serde_json::Value| {
        let mut workers = status["workers"].as_array().unwrap().iter();
        let holder = workers.find(|worker| worker["role"] == "worker" && worker["tasks"][0].is_string());
        holder.map(|worker| Pid::from_raw(worker["pid"].as_i64().unwrap() as i32).unwrap())
    };
    let mut added = Vec::new();
    for done in [1, 8, 16] {
        let status = scratch.await_status(|status| {
            status["state"] == "finished" || (status["tasks_done"].as_u64() >= Some(done) && holder(status).is_some())
        });
        if holder(&status).is_some_and(|holder| kill_process(holder, Signal::KILL).is_ok()) {
            added.push(Running::start(scratch.worker()));
        }
    }
    assert!(!added.is_empty());
    run.exit(0);
    assert!(scratch.result("image.sgy") == expected);
    assert!(scratch.files("case.out/farm").iter().all(|file| !file.to_string_lossy().contains("/shots/")));

    if has_feature("mpi") {
        std::fs::remove_dir_all(scratch.path("case.out")).unwrap();
        let run = Running::start(scratch.farm(0));
        scratch.worker().args(["--together"]).ranks(2).succeed();
        run.exit(0);
        assert!(scratch.result("image.sgy") == expected && scratch.finding("/ranks") == 2.);
    }
}

#[test]
fn a_damaged_result_is_computed_again() {
    let scratch = observed(&MIGRATION.replace("count = 6,", "count = 40,"), LAYERS);
    scratch.run().succeed();
    let expected = scratch.result("image.sgy");
    std::fs::remove_dir_all(scratch.path("case.out")).unwrap();
    let run = Running::start(scratch.resume().args(["--threads", "1"]));
    scratch.await_status(|status| status["tasks_done"].as_u64() > Some(2));
    run.signal(Signal::TERM);
    run.exit(75);
    let results = Vec::from_iter(
        scratch.files("case.out/farm").into_iter().filter(|file| file.extension().is_some_and(|it| it == "result")),
    );
    std::fs::write(&results[0], "damaged").unwrap();
    std::fs::remove_file(&results[1]).unwrap();
    scratch.resume().succeed().mentions(&["will be computed again"]);
    assert!(scratch.result("image.sgy") == expected);
}

#[test]
fn a_bad_shot_is_reported_and_the_rest_go_on() {
    let (scratch, outside) = (observed(INVERSION, BLOB), "source[1]={ at = [900, 20], ricker = 14 }");
    scratch.run().set("wave.task=model").set("wave.observed=").set(outside).exit(1).mentions(&[
        "1 of 5 shots failed",
        "shot 5",
        "outside the model",
    ]);
    assert_eq!((scratch.traces("shots").len(), &scratch.summary()["status"]), (4 * 40, &"failed".into()));
    let updates = scratch.finding("/updates");
    scratch
        .resume()
        .set("wave.task=model")
        .set("wave.observed=")
        .set(outside)
        .set("wave.skip_bad_shots=true")
        .succeed();
    assert_eq!((scratch.traces("shots").len(), scratch.finding("/updates")), (4 * 40, updates));
    scratch.run().set("wave.task=migrate").set(outside).exit(1);
    assert!(scratch.traces("image").iter().flatten().any(|value| value.abs() == 1.));
    scratch.run().set(outside).exit(2).mentions(&["needs every shot", "skip_bad_shots"]);

    // A value that only the shot's own task comes across.
    let mut file = std::fs::read(scratch.path("observed.sgy")).unwrap();
    file.last_chunk_mut::<4>().unwrap().copy_from_slice(&f32::NAN.to_be_bytes());
    scratch.write("observed.sgy", file);
    scratch.run().exit(1).mentions(&["shot 4: trace 160", "not a finite number"]);
    assert!(!scratch.path("case.out/vp.npy").exists());
    scratch
        .resume()
        .set("wave.skip_bad_shots=true")
        .set("inversion.iterations=1")
        .succeed()
        .mentions(&["without 1 bad"]);
    assert_eq!(scratch.summary()["failed_shots"][0]["shot"], 4);
}

#[test]
fn a_survey_can_be_swept() {
    let scratch = observed(MIGRATION, LAYERS);
    scratch.resume().args(["--sweep", "wave.vp=1950,2000"]).succeed();
    let depths = [0, 1].map(|run| strongest(&scratch.traces(&format!("runs/run-{run}/image"))[60]).0);
    assert!(depths[0] < depths[1], "{depths:?}");
}

#[test]
fn a_run_never_replaces_what_it_reads() {
    let scratch = Scratch::new(MIGRATION);
    scratch.run().set("wave.task=model").set("wave.observed=").succeed();
    let shots = scratch.result("shots.sgy");
    scratch.run().set("wave.observed=case.out/shots.sgy").exit(2).mentions(&["shots.sgy, which its run would replace"]);
    assert!(scratch.result("shots.sgy") == shots);
}

#[test]
fn migration_takes_traces_of_any_size_with_or_without_their_direct_wave() {
    let scratch = Scratch::new(MIGRATION);
    let [direct, whole] = ["2000", LAYERS].map(|vp| {
        scratch.observe(vp);
        std::fs::read(scratch.path("observed.sgy")).unwrap()
    });
    scratch.run().succeed();
    let (expected, trace_bytes) = (scratch.traces("image").concat(), (whole.len() - 3600) / (6 * 60));
    for (gain, muted) in [(1e4, 0.), (1e-3, 1.)] {
        let mut file = whole.clone();
        let words = file.as_chunks_mut::<4>().0.iter_mut().zip(direct.as_chunks::<4>().0).skip(900).enumerate();
        for (_, (word, direct)) in words.filter(|(number, _)| 4 * number % trace_bytes >= 240) {
            *word = (gain * (f32::from_be_bytes(*word) - muted * f32::from_be_bytes(*direct))).to_be_bytes();
        }
        scratch.write("observed.sgy", file);
        scratch.resume().exit(2).mentions(&["observed_fingerprint"]);
        scratch.run().succeed();
        let image = scratch.traces("image").concat();
        assert!(image.iter().zip(&expected).all(|(found, expected)| (found - expected).abs() < 0.05), "{gain}");
    }
}
