//! VTK output, parsed back.

use rheon_comm::World;
use rheon_io::{Array, Dataset, Element, Format, Frame, Piece, Writer};
use roxmltree::{Document, Node};
use std::fs;
use std::path::Path;

const AWKWARD: &str = "a<b> & \"c\"";

fn dataset(name: &str) -> Dataset {
    let array = |name: &str, element| Array { name: name.into(), unit: "Pa".into(), element };
    Dataset {
        name: name.into(),
        format: Format::Vtk,
        points: [3, 2, 1],
        origin: [1.25, 2.25, 0.25],
        spacing: 0.5,
        arrays: vec![array("pressure", Element::F64), array(AWKWARD, Element::I32)],
        pieces: vec![Piece { start: [0; 3], size: [3, 2, 1] }],
        attributes: vec![("case".into(), AWKWARD.into())],
        settings: Default::default(),
    }
}

fn write(writer: &mut Writer, step: u64) -> Result<(), rheon_io::Error> {
    let pressure = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(|value| value + step as f64);
    let arrays = [bytemuck::cast_slice(&pressure), bytemuck::cast_slice(&[1, 0, 0, 0, 0, -1])];
    writer.write(&Frame { step, time: step as f64 / 10.0, arrays: &arrays })
}

fn named<'a>(document: &'a Document, name: &str) -> Node<'a, 'a> {
    document.descendants().find(|node| [node.attribute("Name"), node.attribute("name")].contains(&Some(name))).unwrap()
}

/// The times and files in an index.
fn listed(index: &Path) -> Vec<(f64, String)> {
    let text = fs::read_to_string(index).unwrap();
    let document = Document::parse(&text).unwrap();
    assert_eq!(named(&document, "case").text(), Some(AWKWARD));
    let entry = |node: Node| Some((node.attribute("timestep")?.parse().unwrap(), node.attribute("file")?.to_owned()));
    document.descendants().filter_map(entry).collect()
}

#[test]
fn values_and_geometry_come_back() {
    let dir = tempfile::tempdir().unwrap();
    let mut writer = Writer::create(dir.path(), dataset("r&d.1"), &World::alone()).unwrap();
    write(&mut writer, 0).unwrap();
    write(&mut writer, 30).unwrap();
    writer.close().unwrap();

    let mut entries: Vec<_> = fs::read_dir(&dir).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    entries.sort();
    assert_eq!(entries, ["r&d.1.pvd", "r&d.1.vtk"]);
    assert_eq!(Format::Vtk.paths("r&d.1"), ["r&d.1.pvd", "r&d.1.vtk"]);

    let (time, file) = &listed(&dir.path().join("r&d.1.pvd"))[1];
    assert_eq!(*time, 3.0);
    let bytes = fs::read(dir.path().join(file)).unwrap();
    let marker = b"\"raw\">_";
    let (head, raw) = bytes.split_at(bytes.windows(marker.len()).position(|at| at == marker).unwrap() + marker.len());
    let text = format!("{}</AppendedData></VTKFile>", str::from_utf8(head).unwrap());
    let document = Document::parse(&text).unwrap();
    let image = document.root_element().first_element_child().unwrap();
    assert_eq!(image.attribute("WholeExtent"), Some("0 3 0 2 0 1"));
    assert_eq!(image.attribute("Origin"), Some("1.0 2.0 0.0"));
    assert_eq!(named(&document, "time").text(), Some("3.0"));
    assert_eq!(named(&document, "step").text(), Some("30"));

    let values = |name| {
        let offset: usize = named(&document, name).attribute("offset").unwrap().parse().unwrap();
        let (length, rest) = raw[offset..].split_first_chunk().unwrap();
        &rest[..u64::from_ne_bytes(*length) as usize]
    };
    assert_eq!(bytemuck::pod_collect_to_vec::<_, f64>(values("pressure")), [30.0, 31.0, 32.0, 33.0, 34.0, 35.0]);
    assert_eq!(bytemuck::pod_collect_to_vec::<_, i32>(values(AWKWARD)), [1, 0, 0, 0, 0, -1]);
}

#[test]
fn the_index_lists_exactly_the_whole_frames() {
    let dir = tempfile::tempdir().unwrap();
    let index = dir.path().join("volume.pvd");
    let mut writer = Writer::create(dir.path(), dataset("volume"), &World::alone()).unwrap();
    let mut expected = Vec::new();
    for step in 0..5 {
        assert_eq!(listed(&index), expected);
        write(&mut writer, step).unwrap();
        expected.push((step as f64 / 10.0, format!("volume.vtk/{step:06}.vti")));
    }
    fs::create_dir(dir.path().join("volume.vtk/000005.vti")).unwrap();
    let error = write(&mut writer, 5).unwrap_err().to_string();
    assert!(error.contains("volume.vtk/000005.vti: Is a directory"), "{error}");
    drop(writer);
    assert_eq!(listed(&index), expected);
}

#[test]
fn inconsistent_input_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    let refusal = |change: fn(&mut Dataset)| {
        let mut dataset = dataset("volume");
        change(&mut dataset);
        let writer = Writer::create(dir.path(), dataset, &World::alone());
        writer.and_then(|mut writer| write(&mut writer, 0)).unwrap_err().to_string()
    };
    assert!(refusal(|dataset| dataset.name = "a/b".into()).contains("not a plain file name"));
    assert!(refusal(|dataset| dataset.pieces.clear()).contains("0 pieces for 1 ranks"));
    assert!(refusal(|dataset| dataset.pieces[0].start[0] = 1).contains("do not tile"));
    assert!(refusal(|dataset| dataset.arrays[0].name = "time".into()).contains("reserved"));
    assert!(refusal(|dataset| dataset.arrays[0].element = Element::F32).contains("48 bytes, not 24"));
}

#[test]
fn vtk_is_the_default_only_without_adios2() {
    assert_eq!(Format::default() == Format::Bp5, cfg!(feature = "adios2"));
    if let Err(error) = Format::Bp5.check_built_in() {
        assert!(error.to_string().contains("--features adios2"));
    }
}
