//! How ranks share a node, and how they fail together.

use crate::bad_input::CHANNEL;
use crate::support::{INFO, Said, Scratch, lacks_feature};

#[track_caller]
fn assert_one_error(said: &Said, about: &str) {
    said.mentions(&[about]);
    assert_eq!(said.err.lines().filter(|line| line.starts_with("error: ")).count(), 1, "{}", said.err);
}

#[test]
fn an_error_ends_every_rank_with_one_message() {
    if lacks_feature("mpi") {
        return;
    }
    let scratch = Scratch::new(CHANNEL);
    let run = || scratch.run().ranks(4);
    assert_one_error(&run().set("flow.viscosity=0").exit(2), "greater than 0");
    assert_one_error(&run().set("domain.size=[0.05, 0.15]").exit(2), "4 blocks");
    assert_one_error(&run().args(["--out", "case.toml/out"]).exit(2), "cannot make the folder");
    assert_one_error(&run().set("boundary.x_max=wall").set("time.steps=100000").exit(1), "diverged");

    // Only the last two ranks meet these cells.
    let some_ranks =
        run().set("initial.velocity=['sqrt(1.2 - x)', 0]").set("body=[{ sphere = { center = [1, 0], radius = 0.1 } }]");
    assert_one_error(&some_ranks.exit(2), "initial.velocity is not a finite number");
}

#[test]
fn ranks_share_the_cores_of_their_node() {
    if lacks_feature("mpi") {
        return;
    }
    let scratch = Scratch::new(CHANNEL);
    scratch.run().ranks(2).succeed();
    assert_eq!(scratch.summary()["threads"], (INFO["threads"].as_u64().unwrap() / 2).max(1));
}
