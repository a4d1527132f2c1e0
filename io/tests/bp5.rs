//! BP5 output on one rank. The end-to-end tests read the values back with ADIOS2's own reader.

#![cfg(feature = "adios2")]

use rheon_comm::World;
use rheon_io::{Array, Dataset, Element, Format, Frame, Piece, Writer};
use std::fs;

fn dataset() -> Dataset {
    let names = ["velocity_x", "velocity_y", "velocity_z", "flux_x"];
    Dataset {
        name: "volume".into(),
        format: Format::Bp5,
        points: [4, 3, 2],
        origin: [0.5; 3],
        spacing: 1.0,
        arrays: names.map(|name| Array { name: name.into(), unit: "m/s".into(), element: Element::F32 }).into(),
        pieces: vec![Piece { start: [0; 3], size: [4, 3, 2] }],
        attributes: Vec::new(),
        settings: Default::default(),
    }
}

#[test]
fn the_file_holds_the_values_and_both_schemas() {
    let dir = tempfile::tempdir().unwrap();
    let values: Vec<u8> = (0..24).flat_map(|index| (index as f32).to_ne_bytes()).collect();
    let mut writer = Writer::create(dir.path(), dataset(), &World::alone()).unwrap();
    writer.write(&Frame { step: 0, time: 0.0, arrays: &[&values[..]; 4] }).unwrap();
    writer.close().unwrap();

    let count = |file: &str, wanted: &[u8]| {
        let bytes = fs::read(dir.path().join("volume.bp").join(file)).unwrap();
        bytes.windows(wanted.len()).filter(|&window| window == wanted).count()
    };
    assert_eq!(count("data.0", &values), 4);
    assert_ne!(count("md.0", br#"WholeExtent="0 1 0 2 0 3""#), 0);
    assert_ne!(count("md.0", br#""name":"velocity","#), 0);
    assert_eq!(count("md.0", br#""name":"velocity_"#), 0);
    assert_ne!(count("md.0", br#""name":"flux_x","#), 0);
}

#[test]
fn a_file_that_cannot_be_made_is_named() {
    let not_a_folder = tempfile::NamedTempFile::new().unwrap();
    let error = Writer::create(not_a_folder.path(), dataset(), &World::alone()).err().unwrap();
    assert!(error.to_string().contains("volume.bp"), "{error}");
}
