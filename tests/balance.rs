//! How the grid is split among the ranks.

use crate::bad_input::CHANNEL;
use crate::support::{Scratch, lacks_feature, lacks_gpu};
use serde_json::{Value, json};

/// A tilted pipe near one edge of its box.
const OFF_CENTRE_PIPE: &str = "[domain]\nsize = [40, 48, 44]\ncell_size = 1\n[time]\nsteps = 14\n\
    [flow]\nviscosity = 0.4\ndensity = 1\n[initial]\nvelocity = ['0.3 * sin(y)', '0.2 * cos(x + z)', 0]\n\
    [boundary]\nx_min = { type = 'inlet', velocity = [0.5, 0, 0] }\nx_max = 'outlet'\ny = 'wall'\nz = 'wall'\n\
    [[body]]\ncontainer = true\ncylinder = { from = [-10, 11, 11], to = [50, 14, 13], radius = 10 }";

fn plan(scratch: &Scratch, ranks: &str, settings: &[&str]) -> Value {
    settings.iter().fold(scratch.check().args(["--ranks", ranks]), |call, setting| call.set(setting)).succeed().json()
}

#[test]
fn a_cpu_keeps_rows_whole_while_blocks_stay_thick() {
    let scratch = Scratch::new(CHANNEL);
    let (fine, coarse) = (plan(&scratch, "4", &["domain.cell_size=0.01"]), plan(&scratch, "4", &[]));
    assert_eq!((&fine["blocks"], &fine["gpu_blocks"]), (&json!([1, 4, 1]), &json!([4, 1, 1])));
    assert_eq!((&coarse["blocks"], &coarse["imbalance"]), (&json!([4, 1, 1]), &json!(1.)));
}

#[test]
fn check_plans_for_the_largest_block_of_a_balanced_split() {
    let scratch = Scratch::new(OFF_CENTRE_PIPE);
    let fine = "domain.cell_size=0.25";
    let (pipe, empty) = (plan(&scratch, "4", &[fine]), plan(&scratch, "4", &[fine, "body=[]"]));
    assert!(pipe["imbalance"].as_f64() < Some(1.15) && pipe["gpu_imbalance"].as_f64() < Some(1.15), "{pipe}");
    assert!(pipe["memory_bytes"].as_f64().unwrap() > 1.5 * empty["memory_bytes"].as_f64().unwrap(), "{pipe}");
}

#[test]
fn an_image_is_balanced_too() {
    let scratch = Scratch::new(&format!(
        "{}[[body]]\nvoxels = {{ file = 'rock.raw', shape = [40, 48, 44] }}",
        OFF_CENTRE_PIPE.split("[[body]]").next().unwrap()
    ));
    let solid: Vec<u8> = (0..40 * 48 * 44).map(|cell| u8::from(cell / 40 % 48 >= 20 || cell / 40 / 48 < 24)).collect();
    std::fs::write(scratch.path("rock.raw"), solid).unwrap();
    let plan = plan(&scratch, "2", &[]);
    assert!(plan["blocks"][0] == 1 && plan["imbalance"].as_f64() < Some(1.1), "{plan}");
}

/// Runs the pipe on one rank of the CPU, and then on several of `device`.
fn compare_balanced(device: &str, rank_counts: &[usize]) {
    let scratch = Scratch::with_fields(OFF_CENTRE_PIPE);
    scratch.run().succeed();
    let (alone, picture) = (scratch.last(), std::fs::read(scratch.path("case.out/fields.png")).unwrap());
    assert_eq!(scratch.finding("/imbalance"), 1.);
    for &ranks in rank_counts {
        scratch.run_on(device).ranks(ranks).succeed();
        alone.assert_same_bits(&scratch.last(), &format!("{ranks} ranks"));
        assert!(picture == std::fs::read(scratch.path("case.out/fields.png")).unwrap());

        let (summary, plan) = (scratch.summary(), plan(&scratch, &ranks.to_string(), &[]));
        let planned = |key: &str| &plan[format!("{}{key}", if device == "gpu" { "gpu_" } else { "" })];
        assert_eq!((&summary["blocks"], &summary["imbalance"]), (planned("blocks"), planned("imbalance")));
        assert!(scratch.finding("/imbalance") < 1.25, "{summary}");
    }
}

#[test]
fn a_balanced_split_changes_nothing() {
    if !lacks_feature("mpi") {
        compare_balanced("cpu", &[2, 3, 4, 8]);
    }
}

#[test]
fn a_balanced_split_changes_nothing_on_gpus() {
    if !lacks_gpu() && !lacks_feature("mpi") {
        compare_balanced("gpu", &[6]);
    }
}

#[test]
fn a_run_goes_on_under_another_balanced_split() {
    if lacks_feature("mpi") {
        return;
    }
    let scratch = Scratch::with_fields(OFF_CENTRE_PIPE);
    scratch.run().succeed();
    let unbroken = scratch.last();
    scratch.run().set("time.steps=7").ranks(4).succeed();
    scratch.resume().ranks(3).succeed();
    assert_eq!(scratch.summary()["resumed_from"], 7);
    unbroken.assert_same_bits(&scratch.last(), "4 ranks, then 3");
}
