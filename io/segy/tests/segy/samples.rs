//! segyio's test files, against the values that segyio reads.

use crate::contents;
use rheon_segy::{Reader, TraceHeader};
use std::io::Write;
use std::path::PathBuf;

fn folder(test: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("RHEON_TEST_DATA").map(|data| PathBuf::from(data).join("segy"));
    let folder = folder.filter(|folder| folder.is_dir());
    if folder.is_none() {
        let need = format!("{test}: needs the folder segy in RHEON_TEST_DATA");
        assert!(std::env::var_os("RHEON_TEST_NO_SKIP").is_none(), "{need}");
        // `eprintln!` would be captured.
        std::io::stderr().write_all(format!("skipped {need}\n").as_bytes()).unwrap();
    }
    folder
}

#[test]
fn every_sample_file_has_its_known_values() {
    let Some(folder) = folder("every_sample_file_has_its_known_values") else { return };
    let plain = TraceHeader { is_live: true, ..Default::default() };
    let (x, y) = (620_606.7, 6_074_794.5);
    let f3 = TraceHeader { shot: 133, source: [x, y, 0.], midpoint: [x, y], lines: [133, 892], delay: 0.004, ..plain };
    let small = TraceHeader { lines: [5, 24], ..plain };
    let gather = TraceHeader { shot: 8, channel: 36, ..plain };
    let delayed = TraceHeader { midpoint: [467_093.36, 6_557_701.67], lines: [2500, 1883], delay: 1., ..plain };
    for (name, shape, interval, sum, last) in [
        ("f3", (414, 75), 0.004, 780_251., f3),
        ("Format1msb", (414, 75), 0.004, 780_251., f3),
        ("Format1lsb", (414, 75), 0.004, 780_251., f3),
        ("Format5msb", (414, 75), 0.004, 780_251., f3),
        ("small", (25, 50), 0.004, 4025.30585, small),
        ("small-lsb", (25, 50), 0.004, 4025.30585, small),
        ("shot-gather", (61, 25), 0.001, 8987.49973, gather),
        ("delay-scalar", (1, 251), 0.004, 31_375., delayed),
        ("interval-neg-bin-pos-trace", (1, 1), 0.004, 0., plain),
    ] {
        let reader = Reader::open(&folder.join(format!("{name}.sgy"))).unwrap();
        assert_eq!((reader.traces(), reader.samples()), shape, "{name}");
        let file = contents(&reader);
        assert_eq!(file.interval.unwrap(), interval, "{name}");
        let total: f64 = file.values.into_iter().map(f64::from).sum();
        assert!((total - sum).abs() < 1e-5, "{name}: {total}");
        let headers: Vec<_> = file.headers.into_iter().map(Result::unwrap).collect();
        assert_eq!(headers.last(), Some(&last), "{name}");
    }
}
