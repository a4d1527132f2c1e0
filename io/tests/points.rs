//! Output of points, parsed back.

mod common;

use common::{Actor, orders};
use rheon_comm::{Session, World};
use rheon_io::{Array, Element, Error, PointDataset, PointFrame, PointWriter, Reader};
use roxmltree::Document;
use std::fs;
use std::io::Read;
use std::path::Path;

fn dataset(compress: bool) -> PointDataset {
    let array = |(name, element): (&str, _)| Array { name: name.into(), unit: "N".into(), element };
    let (float, others) = (Element::F32, [("age", Element::F64), ("body", Element::I32)]);
    let arrays = [("force_x", float), ("force_y", float), ("force_z", float)].into_iter().chain(others).map(array);
    PointDataset {
        name: "dots".into(),
        set: "tracers".into(),
        format: rheon_io::Format::Vtk,
        arrays: arrays.collect(),
        attributes: Vec::new(),
        compress,
        triangles: Vec::new(),
    }
}

fn frame(step: u64, ids: &[u64]) -> PointFrame {
    let numbers = || ids.iter().map(|&id| (id % 1000) as f64);
    PointFrame {
        step,
        time: step as f64 / 4.0,
        ids: ids.into(),
        positions: numbers().map(|number| [number, 0.1, -1.0]).collect(),
        values: numbers().flat_map(|number| [number, 0.5, -number, number / 3.0, number + 1.0]).collect(),
    }
}

/// Keeps some frames, and adds one for each list of ids.
fn extend(dir: &Path, compress: bool, kept: u64, frames: &[&[u64]]) -> Result<(), Error> {
    let mut writer = PointWriter::resume(dir, dataset(compress), kept, &World::alone())?;
    (kept..).zip(frames).try_for_each(|(step, ids)| writer.write(&frame(step, ids)))?;
    writer.sync()
}

fn file(dir: &Path, frame: usize) -> Vec<u8> {
    fs::read(dir.join(format!("dots.vtk/{frame:06}.vtp"))).unwrap()
}

/// An array of less than one compressed block.
fn array<T: bytemuck::Pod>(file: &[u8], name: &str) -> Vec<T> {
    let marker = b"\"raw\">_";
    let (head, raw) = file.split_at(file.windows(marker.len()).position(|at| at == marker).unwrap() + marker.len());
    let text = format!("{}</AppendedData></VTKFile>", str::from_utf8(head).unwrap());
    let document = Document::parse(&text).unwrap();
    let node = document.descendants().find(|node| node.attribute("Name") == Some(name)).unwrap();
    let (first, rest) = raw[node.attribute("offset").unwrap().parse().unwrap()..].split_first_chunk().unwrap();
    let mut bytes = Vec::new();
    match u64::from_ne_bytes(*first) as usize {
        1 if text.contains("compressor") => {
            flate2::read::ZlibDecoder::new(&rest[24..]).read_to_end(&mut bytes).unwrap();
        }
        length => bytes.extend(&rest[..length]),
    }
    bytemuck::pod_collect_to_vec(&bytes)
}

#[test]
fn points_come_back_in_the_order_of_their_ids() {
    const LARGE: u64 = 9_000_000_000_000_000_007;
    for compress in [false, true] {
        let dir = tempfile::tempdir().unwrap();
        extend(dir.path(), compress, 0, &[&[], &[LARGE, 2, 5]]).unwrap();
        let (empty, full) = (file(dir.path(), 0), file(dir.path(), 1));
        assert!(array::<u64>(&empty, "id").is_empty() && array::<i64>(&empty, "offsets").is_empty());
        assert_eq!(array::<u64>(&full, "id"), [2, 5, LARGE]);
        assert_eq!(array::<[f64; 3]>(&full, "position"), [2.0, 5.0, 7.0].map(|x| [x, 0.1, -1.0]));
        assert_eq!(array::<[f32; 3]>(&full, "force"), [2.0, 5.0, 7.0].map(|x| [x, 0.5, -x]));
        assert_eq!(array::<f64>(&full, "age"), [2.0, 5.0, 7.0].map(|x| x / 3.0));
        assert_eq!(array::<i32>(&full, "body"), [3, 6, 8]);
        assert_eq!(["connectivity", "offsets"].map(|name| array::<i64>(&full, name)), [[0, 1, 2], [1, 2, 3]]);
    }
}

#[test]
fn triangles_take_the_place_of_vertices() {
    let dir = tempfile::tempdir().unwrap();
    let surface = PointDataset { triangles: vec![[0, 1, 2], [3, 2, 1]], ..dataset(false) };
    let mut writer = PointWriter::resume(dir.path(), surface, 0, &World::alone()).unwrap();
    writer.write(&frame(0, &[9, 2, 5, 7])).unwrap();
    let file = file(dir.path(), 0);
    assert_eq!(array::<i64>(&file, "connectivity"), [0, 1, 2, 3, 2, 1]);
    assert_eq!(array::<i64>(&file, "offsets"), [3, 6]);
    let text = String::from_utf8_lossy(&file);
    assert!(text.contains(r#"NumberOfPolys="2""#) && text.contains("<Polys>") && !text.contains("Verts"));
    let error = writer.write(&frame(1, &[1, 2, 3])).unwrap_err();
    assert!(error.to_string().contains("uses point 3, but there are 3"), "{error}");
}

#[test]
fn resuming_keeps_the_first_frames_and_drops_the_rest() {
    let [whole, resumed] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    extend(whole.path(), false, 0, &[&[1], &[1, 2], &[2, 3]]).unwrap();
    extend(resumed.path(), false, 0, &[&[1], &[2, 1], &[8], &[9]]).unwrap();
    extend(resumed.path(), false, 2, &[&[3, 2]]).unwrap();
    assert_eq!(fs::read_dir(resumed.path().join("dots.vtk")).unwrap().count(), 3);
    assert!((0..3).all(|frame| file(whole.path(), frame) == file(resumed.path(), frame)));
    let [expected, index] = [whole, resumed].map(|dir| fs::read_to_string(dir.path().join("dots.pvd")).unwrap());
    assert_eq!(index, expected);
    assert!(index.contains(r#"timestep="0.5" file="dots.vtk/000002.vtp""#), "{index}");
}

#[test]
fn frames_that_a_checkpoint_counts_on_must_be_whole() {
    let dir = tempfile::tempdir().unwrap();
    extend(dir.path(), false, 0, &[&[1], &[2], &[3]]).unwrap();
    let refusal = |kept| extend(dir.path(), false, kept, &[]).unwrap_err().to_string();
    assert!(refusal(4).contains("holds 3 frames, and should hold 4"));
    fs::write(dir.path().join("dots.vtk/000001.vtp"), &file(dir.path(), 1)[..900]).unwrap();
    assert!(refusal(2).contains("000001.vtp is cut short"));
    fs::remove_file(dir.path().join("dots.vtk/000000.vtp")).unwrap();
    assert!(refusal(3).contains("000000.vtp is gone"));
}

#[test]
fn inconsistent_input_is_refused() {
    let (dir, world) = (tempfile::tempdir().unwrap(), World::alone());
    let mut clashing = dataset(false);
    clashing.arrays[3].name = "id".into();
    assert!(PointWriter::resume(dir.path(), clashing, 0, &world).err().unwrap().to_string().contains("reserved"));
    let mut writer = PointWriter::resume(dir.path(), dataset(false), 0, &world).unwrap();
    let error = writer.write(&PointFrame { values: vec![0.0], ..frame(0, &[1, 2]) }).unwrap_err();
    assert!(error.to_string().contains("2 points have 2 positions and 1 values"), "{error}");
}

#[test]
fn the_reader_of_fields_says_that_these_are_points() {
    let dir = tempfile::tempdir().unwrap();
    extend(dir.path(), false, 0, &[&[1]]).unwrap();
    let error = Reader::open(&dir.path().join("dots.pvd")).err().unwrap();
    assert!(error.is_bad_input() && error.to_string().contains("holds points"), "{error}");
}

#[test]
fn points_that_ranks_have_traded_give_the_same_file() {
    let [alone, together] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    extend(alone.path(), false, 0, &[&[0, 1, 2, 3, 4, 5, 6]]).unwrap();
    Actor::start("trader", if cfg!(feature = "mpi") { 3 } else { 1 }, &[together.path().to_str().unwrap()]).finish();
    assert!(file(alone.path(), 0) == file(together.path(), 0));
}

#[test]
#[ignore = "a role for another test"]
fn trader() {
    let Some([dir]) = orders() else { return };
    let session = Session::start().unwrap();
    let world = session.world();
    let (rank, ranks) = (world.rank() as u64, world.size() as u64);
    // Of three ranks, the last gets nothing.
    let parcel = |from: u64, to: u64| (0..7).filter(move |id| id % ranks == from && id / 4 % ranks == to);
    let mine = world.deliver(&(0..ranks).map(|to| parcel(rank, to).collect()).collect::<Vec<_>>());
    assert_eq!(mine, (0..ranks).flat_map(|from| parcel(from, rank)).collect::<Vec<_>>());
    let mut totals = [mine.len() as i64, -(1 << 60) - 1];
    world.sum_integers(&mut totals);
    assert_eq!(totals, [7, ranks as i64 * (-(1 << 60) - 1)]);

    let mut writer = PointWriter::resume(dir.as_ref(), dataset(false), 0, &world).unwrap();
    writer.write(&frame(0, &world.gather(&mine).concat())).unwrap();
    writer.sync().unwrap();
}
