//! Running means against those of every step's output, and over a million samples.

use crate::support::{Scratch, assert_close};

const STIRRED: &str = "[domain]\nsize = [9, 7, 6]\ncell_size = 1\n[flow]\nviscosity = 0.05\ndensity = 2\n[time]\nsteps = 60\n\
    [initial]\nvelocity = ['sin(y)', 'cos(x + z)', 'sin(x * y)']\n\
    [boundary]\nx_min = { type = 'inlet', velocity = ['1 + 0.3 * sin(9 * t)', 0, 0] }\n\
    x_max = { type = 'outlet', pressure = 101325 }\ny = 'wall'\nz = 'periodic'\n\
    [[body]]\nsphere = { center = [4, 3, 3], radius = 1.6 }\nangular_velocity = [0, 0, 0.3]\n\
    [[scalar]]\nname = 'dye'\ndiffusivity = 0.1\ninitial = '5 + sin(x)'\n[statistics]\nfrom = 0.3\n";

#[test]
fn means_and_stresses_are_those_of_the_frames() {
    let scratch = Scratch::with_fields(STIRRED);
    for (every, precision, tolerance) in [(1, "f32", 2e-6), (3, "f64", 1e-13)] {
        let call = scratch.run().set("output[0].every_steps=1").set(format!("statistics.every_steps={every}"));
        call.set(format!("flow.precision={precision}")).succeed();
        let (all, first) = (scratch.frames("fields"), (0.3 / scratch.finding("/dt")).round() as usize);
        let (frames, last) = (all[first..].iter().step_by(every), scratch.last());
        assert!(first > 3 && all[first - 1].arrays["mean_velocity_x"][0] == 0.);
        let mean =
            |of: &dyn Fn(&crate::support::Frame) -> f64| frames.clone().map(of).sum::<f64>() / frames.len() as f64;
        for cell in 0..9 * 7 * 6 {
            let own = |name: &str| mean(&|frame| frame.arrays[name][cell]);
            for (name, scale) in
                [("velocity_x", 1.), ("velocity_y", 1.), ("velocity_z", 1.), ("dye", 5.), ("pressure", 1e4)]
            {
                assert!(
                    (last.arrays[&format!("mean_{name}")][cell] - own(name)).abs() < scale * tolerance,
                    "{name} of cell {cell}"
                );
            }
            for pair in ["xx", "yy", "zz", "yz", "xz", "xy"] {
                let [a, b] = [&pair[..1], &pair[1..]].map(|axis| format!("velocity_{axis}"));
                let covariance = mean(&|frame| frame.arrays[&a][cell] * frame.arrays[&b][cell]) - own(&a) * own(&b);
                assert!(
                    (last.arrays[&format!("reynolds_stress_{pair}")][cell] - covariance).abs() < tolerance,
                    "{pair} of cell {cell}"
                );
            }
        }
    }
}

#[test]
fn a_million_samples_in_single_precision_keep_a_small_stress() {
    // A thousand periods of u = 1 + 0.01 sin(w t), which a uniform force keeps exact.
    let scratch = Scratch::with_fields(
        "[domain]\nsize = [1, 1]\ncell_size = 1\n[flow]\nviscosity = 0.1\ndensity = 1\n\
         acceleration = ['0.01 * pi / 25 * cos(pi * t / 25)', 0]\n[initial]\nvelocity = [1, 0]\n[statistics]\n\
         [boundary]\nx = 'periodic'\ny = 'periodic'\n[time]\ndt = 0.05\nsteps = 1003000\nsample_every = 0.85",
    );
    scratch.run().args(["--threads", "1"]).succeed();
    // Every 17th step covers the period's 1,000 evenly, and shows what rounding does to the flow itself.
    let (frame, mut speeds) = (scratch.last(), scratch.column("history", "mean_velocity_x"));
    speeds.truncate(59_000);
    let mean = speeds.iter().sum::<f64>() / 59e3;
    assert_close(frame.at("mean_velocity_x", [0; 3]), mean, 2e-6);
    assert_close(
        frame.at("reynolds_stress_xx", [0; 3]),
        speeds.iter().map(|u| (u - mean).powi(2)).sum::<f64>() / 59e3,
        1e-4,
    );
    assert_eq!(frame.at("reynolds_stress_zz", [0; 3]), 0.);
}
