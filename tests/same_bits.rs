//! Fields do not depend on ranks, threads or tiles.

use crate::support::{Call, Scratch, lacks_feature, moment_case, random_cases};

/// Runs a random case plainly, and then in each of the given ways.
pub fn compare(case: &str, ways: impl Fn(&Scratch) -> Vec<(String, Call)>) {
    let fields = ["velocity", "pressure", "vorticity", "q_criterion", "strain_rate", "wall_shear_stress"];
    let scratch = Scratch::new(&format!("{case}[[output]]\nname = 'fields'\nformat = 'vtk'\nfields = {fields:?}"));
    let sums = || {
        let columns = [("history", "kinetic_energy"), ("forces", "fx"), ("forces", "tz"), ("probes", "pressure")];
        let openings =
            [("openings", "flow_rate"), ("openings", "pressure")].into_iter().filter(|_| case.contains("let'"));
        columns
            .into_iter()
            .chain(openings)
            .flat_map(|(table, column)| scratch.column(table, column))
            .collect::<Vec<_>>()
    };
    scratch.run().args(["--threads", "1", "--tile-steps", "1"]).succeed();
    let (plain, plain_sums) = (scratch.last(), sums());
    assert!(plain.arrays.values().flatten().all(|value| value.is_finite()));

    for (way, call) in ways(&scratch) {
        call.succeed();
        let what = format!("{way}\n{case}");
        plain.assert_same_bits(&scratch.last(), &what);
        let close = |(a, b): (&f64, f64)| (a - b).abs() < 1e-10 * (1. + a.abs()) || (a.is_nan() && b.is_nan());
        assert!(plain_sums.len() == sums().len() && plain_sums.iter().zip(sums()).all(close), "{what}");
    }
}

#[test]
fn threads_and_tiles_change_nothing() {
    for case in random_cases(0..30) {
        compare(&case, |scratch| {
            let way = |(threads, depth)| {
                (
                    format!("{threads} threads, {depth} deep"),
                    scratch.run().args(["--threads", threads, "--tile-steps", depth]),
                )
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
    for case in random_cases(0..10) {
        compare(&case, |scratch| {
            let way = |ranks| (format!("{ranks} ranks"), scratch.run().args(["--tile-steps", "3"]).ranks(ranks));
            [2, 3, 8].map(way).into()
        });
    }
}

#[test]
fn some_of_the_cases_cut_a_cpus_rows() {
    let blocks =
        |seed| Scratch::new(&moment_case(seed)).check().args(["--ranks", "8"]).succeed().json()["blocks"].take();
    let cut = (0..12).filter(|&seed| blocks(seed)[0] != 1).count();
    assert!((3..12).contains(&cut), "{cut} of 12");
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
    for storage in ["flow.storage=moments", "flow.storage=populations"] {
        scratch.run().set(storage).succeed();
        let alone = scratch.last();
        scratch.run().set(storage).ranks(12).succeed();
        alone.assert_same_bits(&scratch.last(), storage);
    }
}
