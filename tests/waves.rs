//! Seismic shots on every kind of machine. `host/wave` holds them against exact solutions.

use crate::support::*;

const PLANE: &str = "
domain = { size = [330, 410], cell_size = 10 }
wave = { physics = 'acoustic', vp = '2000 + y + 100 * sin(x / 40)', density = '1200 + 900 * (y > 150 + x / 5)' }
boundary = { y_min = 'free', x_min = { type = 'sponge', cells = 9 } }
time = { end = 0.2, sample_interval = 0.002 }
source = [{ at = [153, 24], ricker = 18 }]
receiver = [{ from = [0, 15], to = [330, 400], count = 9 }]";

const SPACE: &str = "
domain = { size = [70, 150, 180], cell_size = 10 }
wave = { physics = 'acoustic', vp = '2500 + z + 100 * sin(y / 40)' }
boundary = { x = { type = 'absorbing', cells = 8 }, y = { type = 'absorbing', cells = 8 }, z_min = 'free', z_max = { type = 'sponge', cells = 8 } }
time = { end = 0.06, sample_interval = 0.002 }
source = [{ at = [33, 76, 84], ricker = 28 }]
receiver = [{ from = [0, 0, 15], to = [70, 150, 175], count = 7 }]";

const SOLID: [&str; 4] = [
    "wave.physics=elastic",
    "wave.vs='1600 * (x + y > 60)'",
    "wave.density=2000",
    "receiver[0].components=['pressure', 'vx', 'vz']",
];

/// Cases and their settings: each physics and precision, with and without absorbing layers.
fn kinds() -> Vec<(&'static str, Vec<&'static str>)> {
    let sponges = "boundary={ x = { type = 'sponge', cells = 8 }, y = { type = 'sponge', cells = 8 } }";
    vec![
        (PLANE, vec!["wave.memory=300kB"]),
        (PLANE, vec![sponges, "wave.precision=f64"]),
        (PLANE, [&SOLID[..], &["source[0].force=[1, 2]", "wave.precision=f64"]].concat()),
        (PLANE, [&SOLID[..], &["wave.physics=viscoelastic", "wave.q='20 + y'", sponges]].concat()),
        (SPACE, vec!["wave.memory=2MB"]),
        (SPACE, [&SOLID[..], &["source[0].ricker=21"]].concat()),
    ]
}

fn with(call: Call, settings: &[&str]) -> Call {
    settings.iter().fold(call, Call::set)
}

/// The traces that each of `calls` models, and then the image that it makes of others, are the same.
fn assert_same_bits(kinds: &[(&str, Vec<&str>)], calls: &[&dyn Fn(&Scratch) -> Call]) {
    for (case, settings) in kinds {
        let scratch = Scratch::new(case);
        let results = |more: &[&str], name: &str| {
            let first =
                with(with(scratch.run().args(["--threads", "1", "--tile-steps", "1"]), settings), more).succeed();
            let expected = scratch.traces(name);
            assert!(expected.iter().flatten().any(|value| value.abs() > 0.), "{}", first.err);
            for (number, call) in calls.iter().enumerate() {
                with(with(call(&scratch), settings), more).succeed();
                assert!(scratch.traces(name) == expected, "{name} of call {number}: {settings:?}");
            }
        };
        results(&[], "shots");
        if !settings.contains(&"wave.physics=viscoelastic") {
            scratch.write("observed.sgy", scratch.result("shots.sgy"));
            results(&["wave.task=migrate", "wave.observed=observed.sgy", "wave.vp=2600"], "image");
        }
    }
}

#[test]
fn threads_and_tiles_leave_no_trace() {
    assert_same_bits(
        &kinds(),
        &[&|it| it.run().args(["--threads", "3"]), &|it| it.run().args(["--threads", "2", "--tile-steps", "5"])],
    );
}

#[test]
fn ranks_leave_no_trace() {
    if !lacks_feature("mpi") {
        assert_same_bits(&kinds(), &[&|it| it.run().args(["--threads", "1"]).ranks(4)]);
        Scratch::new(PLANE).run().ranks(7).exit(2).mentions(&["cannot be split over 7 ranks"]);
    }
}

#[test]
fn a_gpu_leaves_no_trace() {
    if !lacks_gpu() {
        // The simulator is slow.
        let small =
            ["domain.size=[20, 70, 50]", "source[0].at=[13, 36, 24]", "receiver[0].to=[20, 70, 45]", "wave.memory=1GB"];
        let mut kinds = kinds();
        kinds.iter_mut().filter(|(case, _)| *case == SPACE).for_each(|(_, settings)| settings.extend(small));
        assert_same_bits(&kinds, &[&|it| it.run_on("gpu")]);
        if has_feature("mpi") {
            assert_same_bits(
                &kinds[..1],
                &[&|it| it.run_on("gpu").args(["--exchange", "host"]).ranks(2).env("CUDASIM_ORDER", "reverse")],
            );
        }
    }
}

/// A receiver in the far corner makes the shot take the whole model.
#[test]
fn a_shot_leaves_out_only_what_it_cannot_feel() {
    let scratch = Scratch::new(
        "domain = { size = [6000, 3000], cell_size = 10 }
         wave = { physics = 'acoustic', vp = '2000 + 300 * sin(x / 70) * sin(y / 50)' }
         time.end = 1
         source = [{ at = [3000, 1500], ricker = 12 }]
         receiver = [{ from = [2800, 1400], to = [3400, 1400], count = 4 }]",
    );
    scratch.run().succeed();
    let (cropped, updates) = (scratch.traces("shots"), scratch.finding("/updates"));
    scratch.run().set("receiver[1]={ from = [0, 0], to = [5990, 2990], count = 2 }").succeed();
    assert!(updates < 0.6 * scratch.finding("/updates"));
    for (cropped, whole) in cropped.iter().zip(scratch.traces("shots")) {
        let peak = whole.iter().fold(0., |peak: f32, value| peak.max(value.abs()));
        assert!(cropped.iter().zip(whole).all(|(a, b)| (a - b).abs() < 1e-4 * peak));
    }
}

#[test]
fn segyio_reads_the_shots_and_the_images() {
    if lacks_segyio() {
        return;
    }
    let scratch = Scratch::new(SPACE);
    scratch.run().set("source[1]={ at = [10.25, 20.5, 30.75], ricker = 20 }").succeed();
    scratch.write("ours.raw", bytemuck::cast_slice(&scratch.traces("shots").concat()));
    scratch.python(
        "import numpy as np, segyio
from segyio import TraceField as T
file = segyio.open('case.out/shots.sgy', ignore_geometry=True)
assert segyio.tools.dt(file) == 2000 and np.array_equal(file.trace.raw[:], np.fromfile('ours.raw', 'f4').reshape(14, 31))
header = file.header[8]
across, down = (-1 / header[key] for key in (T.SourceGroupScalar, T.ElevationScalar))
assert [header[key] for key in (T.FieldRecord, T.TraceNumber, T.TRACE_SAMPLE_COUNT, T.TraceIdentificationCode)] == [2, 2, 31, 11]
assert np.allclose([header[key] * across for key in (T.SourceX, T.SourceY, T.GroupX, T.GroupY)], [10.25, 20.5, 70 / 6, 25])
assert np.allclose([header[key] * down for key in (T.SourceDepth, T.ReceiverGroupElevation)], [30.75, -15 - 160 / 6])",
    );
    scratch.observe("2700");
    scratch.run().set("wave.task=migrate").set("wave.observed=observed.sgy").succeed();
    scratch.python(
        "import numpy as np, segyio
image = np.load('case.out/image.npy')
assert image.shape == (7, 15, 18) and np.abs(image).max() == 1
assert np.array_equal(segyio.tools.cube('case.out/image.sgy'), image)",
    );
}
