//! Scalars, immersed bodies, statistics and tracers do not depend on threads, ranks, restarts or the device.

use crate::support::{Call, Scratch, has_feature, lacks_feature, lacks_gpu, random_cases, rider_case};

const OUTPUTS: &str = "[[output]]\nname = 'fields'\nformat = 'vtk'\n[[output]]\nname = 'markers'\npoints = 'markers'\n";
const COLUMNS: [(&str, &str); 9] = [
    ("scalars", "total"),
    ("scalars", "min"),
    ("fluxes", "heat"),
    ("probes", "dye"),
    ("forces", "fy"),
    ("forces", "tz"),
    ("motion", "x"),
    ("motion", "slip"),
    ("tracer_counts", "present"),
];

/// Runs a case plainly, and then by each way.
fn compare(seed: u64, ways: &[&dyn Fn(&Scratch)]) {
    let case = rider_case(seed);
    let scratch = Scratch::new(&format!("{case}{OUTPUTS}"));
    let results = || {
        let last = |(table, column)| *scratch.column(table, column).last().unwrap();
        (scratch.last(), ["tracers", "markers"].map(|output| scratch.points(output).pop().unwrap()), COLUMNS.map(last))
    };
    scratch.run().args(["--threads", "1"]).succeed();
    let (fields, points, sums) = results();
    assert!(fields.arrays.values().flatten().all(|value| value.is_finite()), "{case}");
    assert!(fields.arrays.contains_key("mean_heat") && points.iter().all(|frame| frame.ids.len() > 20), "{case}");

    for (number, way) in ways.iter().enumerate() {
        way(&scratch);
        let (other, what) = (results(), format!("way {number} of seed {seed}\n{case}"));
        fields.assert_same_bits(&other.0, &what);
        assert!(points == other.1, "the points differ in {what}");
        let close = |(a, b): (&f64, f64)| (a - b).abs() < 1e-9 * (1. + a.abs()) || (a.is_nan() && b.is_nan());
        assert!(sums.iter().zip(other.2).all(close), "{sums:?} against {:?} in {what}", other.2);
    }
}

/// Stops a run after some steps, and takes it on to its end.
fn in_two_parts(scratch: &Scratch, steps: u64, first: Call, second: Call) {
    first
        .set(format!("time.steps={steps}"))
        .set(format!("time.planned_for={}", scratch.finding("/case/time/planned_for")))
        .succeed();
    second.succeed();
}

#[test]
fn threads_and_restarts_change_nothing() {
    for seed in 0..24 {
        let threaded = |scratch: &Scratch| drop(scratch.run().args(["--threads", "3", "--tile-steps", "3"]).succeed());
        compare(seed, &[&threaded, &|scratch| in_two_parts(scratch, 7 + seed % 6, scratch.run(), scratch.resume())]);
    }
}

#[test]
fn ranks_change_nothing() {
    if lacks_feature("mpi") {
        return;
    }
    for seed in 0..12 {
        let split = |scratch: &Scratch| drop(scratch.run().ranks(8).succeed());
        compare(
            seed,
            &[&split, &|scratch| in_two_parts(scratch, 9, scratch.run().ranks(3), scratch.resume().ranks(2))],
        );
    }
}

#[test]
fn the_gpu_gives_the_same_bits() {
    if lacks_gpu() || lacks_feature("mpi") {
        return;
    }
    for seed in [0, 1, 2, 4, 5, 7, 11, 12, 13] {
        let gpu = |scratch: &Scratch| {
            scratch.run_on("gpu").env("CUDASIM_ORDER", ["forward", "reverse"][seed as usize / 2 % 2])
        };
        let resumed = |scratch: &Scratch| in_two_parts(scratch, 9, gpu(scratch).ranks(2), scratch.resume());
        compare(seed, &[&|scratch| drop(gpu(scratch).succeed()), &resumed]);
    }
}

#[test]
fn the_time_tiles_of_passive_scalars_change_nothing() {
    let scalar = "[[scalar]]\nname = 'dye'\ndiffusivity = 0.05\ninitial = 'sin(x * y + z)'\n\
        boundary = { body1 = { value = 2 }, body3 = { diffusivity = 0.2 } }";
    for (case, number) in random_cases(0..10).zip(0..) {
        let scratch = Scratch::with_fields(&format!("{case}{scalar}"));
        scratch.run().args(["--threads", "1", "--tile-steps", "1"]).succeed();
        let (plain, ranks) = (scratch.last(), if has_feature("mpi") { [2, 3, 8][number % 3] } else { 1 });
        scratch.run().args(["--threads", "3", "--tile-steps", "3"]).succeed();
        plain.assert_same_bits(&scratch.last(), &case);
        let tiled = |call: Call| call.args(["--tile-steps", "8"]);
        in_two_parts(&scratch, 8 + number as u64 % 3, tiled(scratch.run()), tiled(scratch.resume()).ranks(ranks));
        plain.assert_same_bits(&scratch.last(), &case);
    }
}
