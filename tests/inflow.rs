//! Measured waveforms and synthetic turbulence at inlets.

use crate::support::{Call, Frame, Scratch, assert_close, has_feature, lacks_gpu};
use std::f64::consts::TAU;
use std::fs;

const CHANNEL: &str = "[domain]\nsize = [0.25, 1]\ncell_size = 0.0625\n[time]\nend = 2.5\nsample_every = 0.02\n\
    [flow]\nviscosity = 0.01\ndensity = 1\n\
    [boundary]\nx_min = { type = 'inlet', waveform = 'flow.csv' }\nx_max = 'outlet'\ny = 'slip'\n";
const BEAT: &str = "time,flow\n0,0.25\n0.2,1.5\n0.4,0.75\n0.6,0.5\n0.8,0.25\n";

fn with_file(case: &str, file: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::with_fields(case);
    fs::write(scratch.path("flow.csv"), file).unwrap();
    scratch
}

/// One cycle of a second, whose last sample does not repeat the first.
fn sampled(heading: &str, wave: impl Fn(f64) -> f64) -> String {
    (0..50)
        .fold(format!("t (ms),{heading}\n"), |text, row| text + &format!("{},{}\n", 20 * row, wave(0.02 * row as f64)))
}

fn understood(scratch: &Scratch, keys: &str) -> serde_json::Value {
    let setting = format!("boundary.x_min.waveform={{ file = 'flow.csv', {keys} }}");
    scratch.check().set(setting).succeed().json()["waveforms"]["x_min"].take()
}

#[test]
fn the_flow_rate_follows_a_waveform_through_a_ramp_and_then_again_or_holds_its_end() {
    let wave = |time: f64| 1. + 0.5 * (TAU * time).sin();
    let scratch = with_file(CHANNEL, sampled("flow", wave));
    for (repeat, until) in [(true, f64::MAX), (false, 0.98)] {
        let waveform = format!("boundary.x_min.waveform={{ file = 'flow.csv', scale = 2, repeat = {repeat} }}");
        scratch
            .run()
            .set(waveform)
            .set("time.dt=0.001")
            .set("boundary.x_min.flow_rate=0.25")
            .set("boundary.x_min.ramp=0.5")
            .succeed();
        let rows = scratch.column("openings", "time").into_iter().zip(scratch.column("openings", "flow_rate"));
        for (time, rate) in rows.step_by(2).filter(|&(time, _)| time > 0.) {
            let ramp = if time < 0.5 { 2. * time - (2. * TAU * time).sin() / TAU } else { 1. };
            assert!((rate - 0.5 * ramp * wave(time.min(until))).abs() < 0.005, "{rate} at {time}");
        }
        assert_eq!(scratch.summary()["case"]["boundary"]["x_max"]["absorb"], false);
    }
}

#[test]
fn a_waveform_drives_womersley_flow_as_its_formula_does() {
    let scratch = Scratch::bundled("womersley");
    fs::write(scratch.path("p.csv"), sampled("p [Pa]", |time| 0.5 * (TAU * time).sin())).unwrap();
    let run = || scratch.run().set("domain.cell_size=0.0004").set("time.end=1.5");
    run().succeed();
    let formula = scratch.last();
    // Sucking differs from blowing by the change of density.
    let outlet = "boundary.x_max={ type = 'outlet', pressure = -1, waveform = 'p.csv' }";
    for settings in
        [["boundary.x_min.pressure=1", "boundary.x_min.waveform=p.csv"], ["boundary.x_min.pressure=0", outlet]]
    {
        run().set(settings[0]).set(settings[1]).succeed();
        assert_close(scratch.last().at("velocity_x", [2, 10, 10]), formula.at("velocity_x", [2, 10, 10]), 0.01);
    }
}

#[test]
fn the_time_step_allows_for_the_narrowest_peak_and_for_gusts() {
    let scratch = with_file(CHANNEL, "0,1\n0.3,1\n0.30001,8\n0.30002,1\n1,1\n");
    let dt = |call: Call| call.succeed().json()["dt"].as_f64().unwrap();
    let steady = dt(scratch.check().set("boundary.x_min={ type = 'inlet', flow_rate = 8 }"));
    assert_close(dt(scratch.check().set("boundary.x_min.ramp=1")), steady, 1e-9);
    let gusty = scratch.check().set("boundary.x_min.turbulence={ intensity = 0.1, length = 0.25 }");
    assert_close(dt(gusty), steady / 1.3, 1e-9);
}

#[test]
fn files_as_people_save_them_give_the_same_waveform() {
    let clean = understood(&with_file(CHANNEL, BEAT), "");
    assert_eq!(clean["period"], 0.8);
    let (rows, german) = (BEAT.split_once('\n').unwrap().1, BEAT.replace(',', ";").replace('.', ","));
    let in_ms = "0,0.25\n200,1.5\n400,0.75\n600,0.5\n800,0.25\n";
    let wide = format!("\u{feff}{}", BEAT.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        (format!("\u{feff}{}", german.replace('\n', "\r\n\r\n")), ""),
        (format!("Patient 7, at rest\nHeart rate,75\n\n{BEAT},\n"), ""),
        (rows.replace('\n', "\r"), ""),
        (format!("Time,Flow\nms,m^2/s\n{in_ms}"), ""),
        (format!("# time_ms, flow\n{in_ms}"), ""),
        (BEAT.replace('\n', ",checked\n"), ""),
        (in_ms.into(), "time_unit = 'ms'"),
        (format!("t,FLOW [ml/s],p\n{}", rows.replace('\n', ",n/a\n")), "column = 'flow', scale = 1"),
        (BEAT.replace("0.8,0.25\n", ""), "period = 0.8"),
    ];
    for (file, keys) in texts.map(|(text, keys)| (text.into_bytes(), keys)).into_iter().chain([(wide, "")]) {
        let read = understood(&with_file(CHANNEL, &file), keys);
        assert_eq!(read["file_checksum"], clean["file_checksum"], "{}", String::from_utf8_lossy(&file));
    }
    let open = understood(&with_file(CHANNEL, BEAT.replace("0.8,0.25", "0.8,0.3")), "");
    assert_close(open["period"].as_f64().unwrap(), 1., 1e-12);
}

#[test]
fn a_bad_waveform_is_refused_with_its_cause_file_and_row() {
    let files: [(&str, &[&str]); 13] = [
        ("", &["no row of two"]),
        ("t,q\n0,1\n", &["one row"]),
        ("t,q\r\n\r\n0,1\r\n\r\n1,2\r\n1,1\r\n", &["row 6 of", "not after 1"]),
        ("t,q\n0,1\n1,NaN\n2,1\n", &["row 3 of", "`NaN`"]),
        ("t,q\n0,\n1,2\n2,1\n", &["row 2 of", "nothing in column `q`"]),
        ("t,q\n0,1\n0,5,1,5\n", &["row 3 of", "semicolons"]),
        ("t;q\n0;900\n1;1,250\n2;900\n", &["row 3 of", "thousands"]),
        ("t,q,p\n0,1,1\n1,1,1\n", &["set `column`", "`q`, `p`"]),
        ("frame,phase,q\n0,1,1\n1,2,1\n", &["set `time_column`"]),
        ("t,flow [ml/s]\n0,1\n1,1\n", &["`ml/s`", "`scale`"]),
        ("t,flow_L_min\n0,1\n1,1\n", &["`l/min`", "`scale`"]),
        ("time (%),q\n0,1\n1,1\n", &["set `time_unit`"]),
        ("t,q\n0,0\n1,1\n2,2\n", &["repeat = false"]),
    ];
    for (file, parts) in files {
        with_file(CHANNEL, file).check().exit(2).mentions(&[parts, &["flow.csv", "boundary.x_min.waveform"]].concat());
    }
    let scratch = with_file(CHANNEL, BEAT.replace("time", "time (s)"));
    for (setting, part) in [
        ("x_min.waveform=none.csv", "cannot read"),
        ("x_min.waveform={ file = 'flow.csv', column = 'flwo' }", "did you mean `flow`"),
        ("x_min.waveform={ file = 'flow.csv', time_unit = 'ms' }", "gives its times in s"),
        ("x_min.waveform={ file = 'flow.csv', period = 0.5 }", "shorter than the 0.8 s"),
        ("y={ type = 'wall', waveform = 'flow.csv' }", "which is 0"),
    ] {
        scratch.check().set(format!("boundary.{setting}")).exit(2).mentions(&[part]);
    }
}

#[test]
fn a_run_does_not_go_on_with_a_changed_waveform() {
    let scratch = with_file(CHANNEL, BEAT);
    scratch.run().set("time.end=1").succeed();
    fs::write(scratch.path("flow.csv"), BEAT.replace("0.75", "0.7")).unwrap();
    scratch.resume().exit(2).mentions(&["waveform.file_checksum"]);
}

/// A stream of 1 m/s through cells of 1 m, with gusts of 5% that are 6 m long.
fn stream(size: &str, velocity: &str, faces: [&str; 3], end: usize) -> Scratch {
    let [inlet, outlet, others] = faces;
    Scratch::new(&format!(
        "[domain]\nsize = {size}\ncell_size = 1\n[time]\nend = {end}\n[flow]\nviscosity = 0.005\ndensity = 1\n\
         [initial]\nvelocity = {velocity}\n[[output]]\nname = 'fields'\nformat = 'vtk'\nevery = 6\n[boundary]\n{others}\n\
         {outlet} = 'outlet'\n{inlet} = {{ type = 'inlet', velocity = {velocity}, \
         turbulence = {{ intensity = 0.05, length = 6 }} }}"
    ))
}

/// The mean product of a gust in a layer across z, or y in 2-D, with the same component `lag` cells further along x.
fn covariance(frames: &[Frame], array: &str, mean: f64, layer: usize, lag: usize) -> f64 {
    let [width, rows, planes] = frames[0].size;
    let cell = |index: usize, x: usize| if planes > 1 { [x, index / width, layer] } else { [x, layer, 0] };
    let count = if planes > 1 { width * rows } else { width };
    let product = |frame: &Frame, index: usize| {
        [index, index + lag].map(|x| frame.at(array, cell(index, x % width)) - mean).iter().product::<f64>()
    };
    let sum: f64 = frames.iter().flat_map(|frame| (0..count).map(move |index| product(frame, index))).sum();
    sum / (frames.len() * count) as f64
}

#[test]
fn gusts_have_their_intensity_and_length_and_keep_them_downstream() {
    let flat = stream("[512, 24]", "[0, 1]", ["y_min", "y_max", "x = 'periodic'"], 300);
    let solid = stream("[48, 48, 16]", "[0, 0, -1]", ["z_max", "z_min", "x = 'periodic'\ny = 'periodic'"], 200);
    for (scratch, means, layers) in [(flat, &[0., 1.][..], [0, 1, 12]), (solid, &[0., 0., -1.], [15, 14, 8])] {
        scratch.run().succeed();
        let frames = &scratch.frames("fields")[5..];
        for (layer, tolerance) in layers.into_iter().zip([0.05, 0.05, 0.15]) {
            for (axis, &mean) in ["x", "y", "z"].iter().zip(means) {
                assert_close(covariance(frames, &format!("velocity_{axis}"), mean, layer, 0).sqrt(), 0.05, tolerance);
            }
            let along = |lag| covariance(frames, "velocity_x", 0., layer, lag);
            assert_close((0..15).map(along).sum::<f64>() / along(0) - 0.5, 6., 0.15);
        }
    }
}

/// A pipe whose ramped flow rate follows a waveform, with gusts.
fn pipe() -> Scratch {
    with_file(
        "[domain]\nsize = [6, 22, 22]\ncell_size = 1\n[time]\nsteps = 150\ndt = 0.02\nsample_every = 0.1\n\
         [flow]\nviscosity = 0.2\ndensity = 1\nreference_velocity = 2\n\
         [[body]]\ncylinder = { from = [-9, 11, 11], to = [19, 11, 11], radius = 10 }\ncontainer = true\n\
         [boundary]\nx_max = 'outlet'\ny = 'wall'\nz = 'periodic'\n[boundary.x_min]\ntype = 'inlet'\nflow_rate = 200\nramp = 1\n\
         velocity = ['1 - ((y - 11)^2 + (z - 11)^2) / 100', 0, 0]\nwaveform = 'flow.csv'\n\
         turbulence = { intensity = 0.1, length = 4, seed = 3 }",
        BEAT,
    )
}

#[test]
fn gusts_leave_the_flow_rate_alone_and_change_with_the_seed() {
    let scratch = pipe();
    let run = |setting: &str| {
        scratch.run().set(format!("boundary.x_min.{setting}")).succeed();
        (scratch.column("openings", "flow_rate"), scratch.last().at("velocity_y", [0, 11, 11]))
    };
    let [calm, gusty, other] = ["turbulence=", "turbulence.seed=3", "turbulence.seed=4"].map(run);
    for (calm, gusty) in calm.0.iter().zip(&gusty.0).step_by(2) {
        assert!((calm - gusty).abs() < 0.3, "{calm} and {gusty}");
    }
    assert!((gusty.1 - calm.1).abs() > 1e-3 && (gusty.1 - other.1).abs() > 1e-3);
}

#[test]
fn inflow_has_the_same_bits_on_any_threads_and_ranks_and_across_a_restart() {
    let stream = stream("[70, 26, 5]", "[0, 0, 1]", ["z_min", "z_max", "x = 'periodic'\ny = 'slip'"], 1);
    let travelling = "boundary.z_min.velocity=[0.1, 0, '1 + 0.1 * sin(x - t)']";
    let ranks = |count| if has_feature("mpi") { count } else { 1 };
    for (scratch, setting) in [(pipe(), "time.steps=150"), (stream, travelling)] {
        for storage in ["flow.storage=moments", "flow.storage=populations"] {
            let until = |call: Call, steps: usize| {
                call.set(setting).set(storage).set(format!("time={{ steps = {steps}, dt = 0.02, planned_for = 3 }}"))
            };
            until(scratch.run(), 150).args(["--threads", "1", "--tile-steps", "1"]).succeed();
            let plain = scratch.last();
            until(scratch.run(), 61).ranks(ranks(4)).succeed();
            until(scratch.resume(), 150).args(["--threads", "3"]).succeed();
            assert_eq!(scratch.finding("/resumed_from"), 61.);
            plain.assert_same_bits(&scratch.last(), storage);
        }
    }
}

#[test]
fn inflow_has_the_same_bits_on_a_gpu() {
    if lacks_gpu() {
        return;
    }
    let scratch = pipe();
    scratch.run().succeed();
    let cpu = scratch.last();
    scratch.run_on("gpu").succeed();
    cpu.assert_same_bits(&scratch.last(), "a GPU");
}

#[test]
fn impossible_turbulence_is_refused_with_its_fix() {
    let scratch = pipe();
    for (setting, part) in [
        ("x_min.turbulence.length=2", "cells of at most 0.5 m, or a length of 4"),
        ("x_min.turbulence.length=9", "at most 4.4"),
        ("x_min.turbulence.intensity=5", "0.05 for 5%"),
        ("x_max={ type = 'outlet', turbulence = { intensity = 0.1, length = 4 } }", "means nothing"),
    ] {
        scratch.check().set(format!("boundary.{setting}")).exit(2).mentions(&[part]);
    }
}
