//! Fields do not depend on ranks, threads or tiles.

use crate::support::{Call, Scratch, lacks_feature, random_case};

/// Runs a random case plainly, and then in each of the given ways.
pub fn compare(seed: u64, ways: impl Fn(&Scratch) -> Vec<(String, Call)>) {
    let case = random_case(seed);
    let scratch = Scratch::with_fields(&case);
    scratch.run().args(["--threads", "1", "--tile-steps", "1"]).succeed();
    let (plain, energy) = (scratch.last(), scratch.column("history", "kinetic_energy"));
    assert!(plain.arrays["velocity_x"].iter().all(|value| value.is_finite()) && energy.len() > 2);

    for (way, call) in ways(&scratch) {
        call.succeed();
        plain.assert_same_bits(&scratch.last(), &format!("{way}, seed {seed}\n{case}"));
        let other = scratch.column("history", "kinetic_energy");
        assert!(other.len() == energy.len() && other.iter().zip(&energy).all(|(a, b)| (a / b - 1.).abs() < 1e-12));
    }
}

#[test]
fn threads_and_tiles_change_nothing() {
    for seed in 0..36 {
        compare(seed, |scratch| {
            let way = |(threads, depth)| {
                (format!("{threads} threads, {depth} deep"), scratch.run().args(["--threads", threads, "--tile-steps", depth]))
            };
            [("1", "7"), ("2", "1"), ("2", "3"), ("5", "2")].map(way).into()
        });
    }
}

#[test]
fn ranks_change_nothing() {
    if lacks_feature("mpi") {
        return;
    }
    for seed in 0..12 {
        compare(seed, |scratch| {
            let way = |ranks| (format!("{ranks} ranks"), scratch.run().args(["--tile-steps", "3"]).ranks(ranks));
            [2, 3, 8].map(way).into()
        });
    }
}

#[test]
fn blocks_one_cell_thick_change_nothing() {
    if lacks_feature("mpi") {
        return;
    }
    let scratch = Scratch::with_fields(
        "[domain]\nsize = [2, 2, 3]\ncell_size = 1\n[time]\nsteps = 9\n[flow]\nviscosity = 0.1\ndensity = 1\n\
         [initial]\nvelocity = ['sin(y + z)', 'cos(x * z)', 'x - y']\n[boundary]\nx = 'periodic'\ny = 'slip'\nz = 'periodic'",
    );
    scratch.run().succeed();
    let alone = scratch.last();
    scratch.run().ranks(12).succeed();
    alone.assert_same_bits(&scratch.last(), "12 ranks");
}
