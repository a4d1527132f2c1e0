//! The ways to give a model, a survey and a wavelet, and what is refused.

use crate::support::*;

const CASE: &str = "
domain = { size = [300, 200], origin = [1000, 0], cell_size = 10 }
wave = { physics = 'acoustic', vp = '2000 + 2 * y + (x - 1000)' }
time = { end = 0.3, sample_interval = 0.002 }
source = [{ at = [1050, 25], ricker = 15 }, { at = [1203.5, 20], ricker = 15 }]
receiver = [{ from = [1000, 30], to = [1290, 30], count = 3 }]";

fn traces_with(scratch: &Scratch, settings: &[&str]) -> Vec<Vec<f32>> {
    settings.iter().fold(scratch.run(), Call::set).succeed();
    scratch.traces("shots")
}

#[test]
fn every_kind_of_model_file_gives_the_formulas_traces() {
    if lacks_segyio() {
        return;
    }
    let scratch = Scratch::new(CASE);
    scratch.python(
        "import numpy as np, segyio
x, z = np.meshgrid(10 * np.arange(30), 10 * np.arange(20), indexing='ij')
vp = 2000 + 2 * z + x
np.save('xz.npy', vp), np.save('zx.npy', vp.T.astype('>f4', order='C')), np.save('fortran.npy', np.asfortranarray(vp, 'f8'))
np.save('square.npy', vp[:20]), np.save('coarse.npy', 2000 + 2 * z[:16, :11] * 2 + x[:16, :11] * 2)
vp.astype('<f4').tofile('down.bin'), (vp.T / 1000).astype('>f8').tofile('across.raw')
segyio.tools.from_array2D('model.SGY', vp.astype('f4'))",
    );
    let expected = traces_with(&scratch, &[]);
    for file in [
        "xz.npy",
        "zx.npy",
        "fortran.npy",
        "model.SGY",
        "{ file = 'down.bin', shape = [30, 20], order = 'depth-fastest' }",
        "{ file = 'across.raw', shape = [30, 20], order = 'x-fastest', scale = 1000, big_endian = true }",
        "{ file = 'coarse.npy', spacing = 20, order = 'depth-fastest' }",
    ] {
        assert!(traces_with(&scratch, &[&format!("wave.vp={file}")]) == expected, "{file}");
    }
    let spanned = scratch.check().set("wave.vp=xz.npy").set("domain.size=[290, 190]").succeed().json();
    assert_eq!(spanned["grid"], serde_json::json!([30, 20]));
    scratch.check().set("wave.vp=square.npy").set("domain.size=[200, 200]").exit(2).mentions(&["which axis is depth"]);
    scratch.check().set("wave.vp=square.npy").exit(2).mentions(&["20 x 20 samples", "30 x 20 cells"]);
    scratch.check().set("wave.vp=down.bin").exit(2).mentions(&["needs `shape` and `order`"]);
    scratch
        .check()
        .set("wave.vp={ file = 'down.bin', shape = [30, 21], order = 'x-fastest' }")
        .exit(2)
        .mentions(&["2400 bytes"]);
}

#[test]
fn a_survey_from_headers_or_a_table_gives_the_same_traces() {
    let scratch = Scratch::new(CASE);
    let expected = traces_with(&scratch, &[]);
    scratch.write("old.sgy", scratch.result("shots.sgy"));
    let rows = |separator: &str| {
        let pairs = [("1050", "25"), ("1203.5", "20")]
            .into_iter()
            .flat_map(|(x, z)| ["1000", "1145", "1290"].map(|at| [x, z, at, "30"]));
        String::from_iter(pairs.map(|row| row.join(separator) + "\r\n"))
    };
    scratch.write("plain.csv", format!("source_x,source_z,receiver_x,receiver_z\n{}", rows(",")));
    scratch.write(
        "saved.csv",
        format!("\u{feff}Line 7\r\n\r\nSX (m);Source Depth;GX (m);Rec-Depth\r\n{}", rows(";").replace('.', ",")),
    );
    for file in ["old.sgy", "plain.csv", "saved.csv"] {
        let survey = format!("survey={{ file = '{file}', ricker = 15 }}");
        assert!(traces_with(&scratch, &["source=", "receiver=", &survey]) == expected, "{file}");
    }
    scratch.write("short.csv", "source_x,source_z,receiver_x\n1050,25,1000\n");
    let call = scratch.check().set("source=").set("receiver=").set("survey={ file = 'short.csv', ricker = 15 }");
    call.exit(2).mentions(&["no column `receiver_z`"]);
    for (rows, message) in [
        ("1050,0,25,1000,900,30", "900 m to the side"),
        ("1050,0,25,1000,0,30\n1090,0,25,1000,0,30\n1050,0,25,1100,0,30", "an earlier shot"),
    ] {
        scratch.write("short.csv", format!("sx,sy,sz,gx,gy,gz\n{rows}\n"));
        let call = scratch.check().set("source=").set("receiver=").set("survey={ file = 'short.csv', ricker = 15 }");
        call.set("wave.task=migrate").set("wave.observed=old.sgy").exit(2).mentions(&[message]);
    }
}

#[test]
fn a_wavelet_from_a_file_is_rickers() {
    let scratch = Scratch::new(CASE);
    let expected = traces_with(&scratch, &[]);
    let row = |sample: i32| {
        let square = (std::f64::consts::PI * (0.015 * f64::from(sample) - 1.5)).powi(2);
        format!("{sample}\t{:e}\n", (1. - 2. * square) * (-square).exp())
    };
    scratch.write(
        "wavelet.txt",
        String::from_iter(["Time (ms)\tAmplitude\n".into()].into_iter().chain((0..250).map(row))),
    );
    let found = traces_with(&scratch, &["source[0]={ at = [1050, 25], wavelet = 'wavelet.txt' }"]);
    for (found, expected) in found.iter().zip(&expected) {
        let peak = expected.iter().fold(0., |peak: f32, value| peak.max(value.abs()));
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-3 * peak));
    }
}

#[test]
fn check_gives_the_points_per_wavelength() {
    let scratch = Scratch::new(CASE);
    let plan = scratch.check().succeed().json();
    assert_close(plan["points_per_wavelength"].as_f64().unwrap(), 2000. / (2.5 * 15.) / 10., 1e-9);
    // On a solid's surface, a trace 600 m away is 21% from that of cells an eighth the size.
    let land = [
        "wave={ physics = 'elastic', vp = 2600, vs = 1500, density = 2000 }",
        "boundary.y_min=free",
        "source[0].ricker=10",
        "source[1].ricker=10",
    ];
    let said = land.iter().fold(scratch.check(), Call::set).succeed();
    assert_close(said.json()["accurate_distance"].as_f64().unwrap(), 600. / 21., 0.2);
    assert_eq!((&plan["shots"], &plan["traces"], &plan["samples"]), (&2.into(), &6.into(), &151.into()));
}

#[test]
fn mistakes_are_named() {
    let scratch = Scratch::new(CASE);
    scratch.run().succeed();
    let whole = scratch.result("shots.sgy");
    scratch.write("whole.sgy", &whole);
    scratch.write("cut.sgy", &whole[..whole.len() - 1000]);
    let (solid, migrate) = ("wave.physics=elastic", "wave.task=migrate");
    for (settings, message) in [
        (&["wave.vp=2.5"][..], "looks like km/s"),
        (&[solid, "wave.vs=1.2", "wave.density=2000"], "looks like km/s"),
        (&[solid, "wave.vs=1500", "wave.density=2.2"], "g/cm^3"),
        (&[solid, "wave.vs=1900", "wave.density=2000"], "1900.0 at (1000, 0) m is over 0.86 of vp"),
        (&[solid, "wave.vs=1000"], "needs `density`"),
        (&["wave.vs=1000"], "would have no effect"),
        (&["wave.vp='2000 / (y - 50)^0 / (y != 50)'"], "inf at (1000, 50) m is not a finite number"),
        (&["wave.density='if(y < 20, 1.2, 2000)'"], "tenfold"),
        (&["source[1].ricker=40"], "too coarse for the source: 2 points per wavelength"),
        (&["source[1].ricker=0.015"], "peaks at 100 s does not suit a record of 0.3 s"),
        (&["time.dt=0.004"], "time.dt: is over"),
        (&["time.end=3e5"], "the limit of each is 1e7"),
        (&["receiver[0].to=[1400, 30]"], "(1400, 30) m is outside the model"),
        (&["receiver[0].count=9999999"], "2^22"),
        (&["receiver[0].components=['vz']"], "acoustic traces are pressure"),
        (&["source=[{ at = [50, 25], ricker = 15 }]"], "no shot can be modelled"),
        (&["source=[{ at = [1050, 0], ricker = 15 }]", "boundary.y_min=free"], "on the free surface"),
        (&["boundary.x=free"], "only the top"),
        (&["output=[{ name = 'a' }]"], "unknown key"),
        (&[migrate], "needs traces"),
        (&[migrate, "wave.observed=cut.sgy"], "trace 5"),
        (&[migrate, "wave.observed=whole.sgy", "receiver[0].count=4"], "has 6 traces, and the case 8"),
        (
            &[migrate, "wave.observed=whole.sgy", "source[1].at=[1250, 20]"],
            "trace 4 of ./whole.sgy has its source at (1203.5, 20) m",
        ),
        (&[migrate, "wave.observed=whole.sgy", "time.end=1"], "past the observed file's 0.3 s"),
        (&[migrate, "wave.observed=whole.sgy", "wave.memory=1kB"], "a shot needs at least"),
    ] {
        settings.iter().fold(scratch.run(), Call::set).exit(2).mentions(&[message]);
        assert!(scratch.result("shots.sgy") == whole);
    }
}
